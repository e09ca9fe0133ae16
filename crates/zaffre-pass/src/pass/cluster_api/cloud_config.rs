//! The `-azure-json` Secrets, from which a node's cloud provider learns where it runs.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use serde_json::{Value, json};
use zaffre_capi::{Context, SignedIn, cloud_provider_config, user_identity_query};
use zaffre_model::{Answer, Problem};

use super::family::read_secret;
use super::identity::Access;
use crate::Sort;
use crate::pass::metadata::reference_to;
use crate::pass::tracked::Tracked;

const OWNED: &str = "owned";

/// Writes the object's Secret where it differs. One without the cluster's label is the user's own, and is left alone.
pub(super) async fn write(
    tracked: &Tracked<'_>,
    context: Context<'_>,
    access: &Access,
    machine_spec: &Value,
) -> Result<(), Problem> {
    let (api, key) = (&tracked.controller.host, &tracked.record.key);
    // A command signs in as its user, whose credential no node may get.
    let Some(identity) = &access.identity else { return Ok(()) };
    let credential = access.session.credential();
    let password = identity.secret.as_ref().filter(|_| identity.spec["type"] != "ServicePrincipalCertificate");
    let secret = password.and_then(|data| str::from_utf8(&data.get("clientSecret")?.0).ok()).map(str::trim);
    let signed_in = SignedIn { tenant: &credential.tenant, client: &credential.client, secret };
    let answers = match tracked.read(&access.session, &Vec::from_iter(user_identity_query(machine_spec)?)).await {
        // A check that fails says nothing against a healthy machine, nor against its Secret.
        Err(_) if tracked.record.is_ready => return Ok(()),
        other => other.map_err(|setback| setback.problem)?,
    };
    let user_identity = if let [Answer::Found(body)] = answers.as_slice() { Some(body) } else { None };
    let data: BTreeMap<_, _> = (cloud_provider_config(context, &signed_in, machine_spec, user_identity)?.into_iter())
        .map(|(file, text)| (file, ByteString(text.into_bytes())))
        .collect();

    let (name, cluster, owner) =
        (format!("{}-azure-json", key.name), context.cluster_name(), reference_to(&tracked.record));
    let written = match read_secret(tracked, &(key.namespace.clone(), name.as_str().into())).await? {
        None => {
            let metadata = json!({ "name": name, "labels": { cluster: OWNED }, "ownerReferences": [owner] });
            api.create(Sort::Secret, &key.namespace, &json!({ "metadata": metadata, "data": data })).await
        }
        Some(found) => {
            let label = found.metadata.labels.as_ref().and_then(|labels| labels.get(cluster));
            let mut owners = found.metadata.owner_references.unwrap_or_default();
            let has_owner = owners.iter().any(|known| known.uid == owner.uid);
            let old = found.data.unwrap_or_default();
            let is_current = data.iter().all(|(file, new)| old.get(file).is_some_and(|old| says_the_same(old, new)));
            if label.is_none_or(|label| label != OWNED) || has_owner && is_current {
                return Ok(());
            }
            owners.extend((!has_owner).then_some(owner));
            let changes = json!({ "metadata": { "ownerReferences": owners }, "data": data });
            let version = found.metadata.resource_version.unwrap_or_default();
            api.patch(&Sort::Secret.at(&key.namespace, &name), &version, changes).await.map(drop)
        }
    };
    written.map_err(|error| error.while_trying_to(&format!("write Secret {name}")))
}

/// CAPZ lays the same JSON out differently.
fn says_the_same(one: &ByteString, other: &ByteString) -> bool {
    let parse = |ByteString(bytes): &ByteString| serde_json::from_slice::<Value>(bytes).ok();
    parse(one) == parse(other)
}
