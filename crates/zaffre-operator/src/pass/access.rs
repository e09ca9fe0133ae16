//! What an object may do, and as whom.

use zaffre_arm::Session;
use zaffre_model::names::{record, setting};
use zaffre_model::{Pace, Policy, Problem, Reason};
use zaffre_plan::Context;

use super::draft::Draft;
use super::tracked::Tracked;
use crate::api::{core_path, if_found};
use crate::controls::{Annotations, Controls};
use crate::credentials::Choice;
use crate::events::Level;
use crate::operate::Shared;
use crate::store::{InputKind, Link};
use crate::watch::{annotations_of, stamp_of};

/// Whether a watch is recent enough, or the API server must be asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Read {
    Cached,
    Fresh,
}

/// The defaults that a Namespace sets.
pub(super) async fn namespace_annotations(
    shared: &Shared,
    namespace: &str,
    read: Read,
) -> Result<Annotations, Problem> {
    if let Some(annotations) = shared.store.namespace(namespace).filter(|_| read == Read::Cached) {
        return Ok(annotations);
    }
    let metadata = shared.api.metadata(format!("/api/v1/namespaces/{namespace}")).await.map_err(|error| {
        let message =
            format!("Cannot read Namespace {namespace}, whose annotations may forbid writing or deleting: {error}");
        Problem::warning(Reason::NamespaceUnreadable, message, Pace::Fast)
    })?;
    Ok(annotations_of(&metadata))
}

impl Tracked<'_> {
    pub async fn controls(&self, read: Read) -> Result<Controls, Problem> {
        let (shared, record) = (self.shared, &self.record);
        let only_reads =
            record.annotations.get(setting::RECONCILE_POLICY).is_some_and(|text| text.parse() == Ok(Policy::Skip));
        let namespace = match namespace_annotations(shared, &record.key.namespace, read).await {
            // Nothing that the Namespace could say would make this object write.
            Err(_) if only_reads => Annotations::default(),
            other => other?,
        };
        let mut controls = record.controls(&namespace, &shared.settings)?;
        controls.rules.hold = shared.brake.hold(&record.key.namespace);
        self.set_sync_period(controls.rules.sync_period);
        Ok(controls)
    }
}

impl Draft<'_> {
    /// `ArmResource` bypasses RBAC by kind, so the operator's settings say which types it may reach.
    pub fn check_type(&self) -> Result<(), Problem> {
        let arm_type = self.subject().arm_type();
        if !self.record.key.kind.is_generic() || self.shared.settings.arm_resource_types.allows(arm_type) {
            return Ok(());
        }
        let message = format!("The type {arm_type:?} is not in the operator's setting ZAFFRE_ARM_RESOURCE_TYPES");
        Err(Problem::error(Reason::TypeNotAllowed, message))
    }

    fn choice(&self, may_use_global: bool) -> Choice<'_> {
        let from = self.record.annotations.get(setting::CREDENTIAL_FROM).filter(|name| !name.is_empty());
        Choice { from, pinned: self.record.credential.as_deref(), may_use_global }
    }

    pub fn credential_link(&self) -> Link {
        Link::Credential((self.record.key.namespace.clone(), self.choice(false).secret().into()))
    }

    pub async fn session(&self, controls: &Controls, read: Read) -> Result<Session, Problem> {
        let (shared, namespace) = (self.shared, &self.record.key.namespace);
        let choice = self.choice(controls.may_use_global_credential);
        let name = choice.secret();
        let mut stamp = shared.store.stamp(InputKind::Secret, &(namespace.clone(), name.into()));
        // A Secret applied along with the object may not have reached the watch, and the global credential must not step in.
        if stamp.is_none() && choice.from.is_none() && read == Read::Fresh {
            let found = if_found(shared.api.metadata(core_path(namespace, "secrets", name)).await);
            stamp =
                found.map_err(|error| error.while_trying_to(&format!("read Secret {name}")))?.as_ref().map(stamp_of);
        }
        let version = stamp.map(|stamp| stamp.resource_version.to_string());
        let resolved = shared.credentials.resolve(namespace, choice, |_| version.clone()).await?;
        if let Some(secret) = resolved.secret.as_deref().filter(|&secret| choice.pinned != Some(secret)) {
            self.emit(Level::Normal, "CredentialFrom", &format!("Using the credential in Secret {namespace}/{secret}"));
        }
        self.annotate(record::CREDENTIAL, resolved.secret);
        Ok(resolved.session)
    }

    pub fn context<'s>(&self, session: &'s Session) -> Context<'s> {
        Context {
            subscription: session.subscription(),
            allow_other_subscriptions: self.shared.settings.allow_other_subscriptions,
        }
    }
}
