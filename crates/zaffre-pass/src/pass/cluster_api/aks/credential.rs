//! The objects of an AzureManagedControlPlane and of its pools sign in with its AzureClusterIdentity.
//!
//! Like CAPZ's, they name the Secret `<cluster>-aso-secret`. That is written for the objects that users add beside them.

use std::sync::Arc;

use serde_json::{Value, json};
use zaffre_arm::Session;
use zaffre_capi::aks::{self, CREDENTIAL_SUFFIX};
use zaffre_capi::contract::Part;
use zaffre_model::Problem;
use zaffre_model::names::setting::CREDENTIAL_FROM;
use zaffre_object::Record;
use zaffre_object::membership::named_in;

use super::secrets;
use crate::pass::cluster_api::identity::Access;
use crate::pass::tracked::Tracked;
use crate::sign_in::Identity;
use crate::store::Link;

/// None for every other object, which goes by the Secret that it names.
pub(in crate::pass) async fn session_of_translated(tracked: &Tracked<'_>) -> Result<Option<Session>, Problem> {
    let Some(control_plane) = control_plane_over(tracked) else { return Ok(None) };
    tracked.controller.store.add_link(&tracked.record.key, Link::Edits(control_plane.key.clone()));
    Box::pin(Access::of(tracked, &control_plane.object())).await.map(|access| Some(access.session))
}

fn control_plane_over(tracked: &Tracked<'_>) -> Option<Arc<Record>> {
    let (controller, record) = (tracked.controller, &tracked.record);
    let cluster = record.annotations.get(CREDENTIAL_FROM)?.strip_suffix(CREDENTIAL_SUFFIX)?;
    // In a foreground deletion, Kubernetes takes the holder off each object that has another owner too.
    let is_held = record.holder.is_some() || record.face.is_deleting;
    aks::condition_of(record.key.kind).filter(|_| is_held && !controller.is_command())?;
    let mut candidates = controller.store.members_of(Part::ManagedControlPlane, &record.key.namespace, cluster);
    candidates.retain(|one| one.has_finalizer && one.membership.as_ref().is_some_and(|its| its.is_translated));
    let position = candidates.iter().position(|one| record.holder.as_deref() == Some(&one.key));
    candidates.into_iter().nth(position.unwrap_or_default())
}

/// Writes the Secret, unless it would copy a password or a key out of another namespace.
///
/// A copy that CAPZ has made is kept up to date, since it has given that away already.
pub(super) async fn publish(tracked: &Tracked<'_>, cluster_name: &str, access: &Access) -> Result<(), Problem> {
    let Some(granted) = &access.identity else { return Ok(()) };
    let (name, spec, secret) = (&granted.name, &granted.spec, granted.secret.as_ref());
    let identity = Identity { name, spec, secret, subscription: access.session.subscription(), cloud: None };
    let Some(data) = identity.as_secret().ok().filter(|_| identity.certificate_path().is_none()) else { return Ok(()) };
    let source = named_in(&spec["clientSecret"], &name.0).filter(|_| secret.is_some());
    let may_create = source.is_none_or(|(namespace, _)| namespace == tracked.record.key.namespace);
    let labels: Value = json!({ cluster_name: "owned" });
    secrets::keep(tracked, &format!("{cluster_name}{CREDENTIAL_SUFFIX}"), &labels, &data, may_create).await.map(drop)
}
