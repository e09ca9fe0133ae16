//! The Secret `<cluster>-kubeconfig`, by which Cluster API reaches an AKS cluster.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use zaffre_capi::aks::{self, Credentials};
use zaffre_capi::contract::CLUSTER_NAME;
use zaffre_model::{Pace, Problem, Reason};
use zaffre_object::{Meta, Record, is_object_name};

use super::objects::controlled_by;
use super::waiting;
use crate::Sort;
use crate::pass::access::Read;
use crate::pass::cluster_api::family::read_secret;
use crate::pass::draft::Draft;
use crate::pass::tracked::Tracked;

/// The application that the API servers of all AKS clusters are to Entra.
const AKS_SERVER: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";
/// When the token in the Secret is due. It is kept there so that a restart need not replace the token.
const RENEW_AT: &str = "zaffre.dev/renew-at";
pub(super) const KEY: &str = "value";
const SHORTEST_USE: Duration = Duration::from_secs(2);

/// Writes it where it differs from the ManagedCluster's export. Gives the time until its token is due, if it has one.
pub(super) async fn write(
    tracked: &Tracked<'_>,
    cluster_name: &str,
    cluster: Arc<Record>,
    Credentials { secret, key }: &Credentials,
) -> Result<Option<Duration>, Problem> {
    let name = format!("{cluster_name}-kubeconfig");
    let mut text = value_in(read(tracked, secret).await?.as_ref(), key).ok_or_else(|| {
        waiting(Reason::SecretNotFound, format!("Waiting for the cluster's credentials in Secret {secret}"))
    })?;
    let found = read(tracked, &name).await?;
    let (old_text, old) = (value_in(found.as_ref(), KEY), json!(found));
    let is_ours = old["metadata"]["labels"][CLUSTER_NAME] == cluster_name
        || old["metadata"]["ownerReferences"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|owner| owner["uid"] == *cluster.uid);
    if found.is_some() && !is_ours {
        let message = format!("Secret {name} exists and lacks the label {CLUSTER_NAME}={cluster_name}; delete it");
        return Err(Problem::error(Reason::FailedWritingAdditionalKubernetesObjects, message));
    }

    let mut renew_at = None;
    // An export to this very Secret would put the plugin back.
    if needs_token(&cluster.object(), &text) && *secret != name {
        let due = Meta::of(&old).annotation(RENEW_AT).and_then(|text| text.parse::<Timestamp>().ok());
        let kept = old_text.as_deref().and_then(token_in).zip(due.filter(|due| *due > tracked.controller.now()));
        let (token, due) = match kept {
            Some(kept) => kept,
            None => sign_in(tracked, cluster).await?,
        };
        let unusable = || {
            Problem::error(
                Reason::FailedWritingAdditionalKubernetesObjects,
                format!("The key {key} of Secret {secret} is no kubeconfig"),
            )
        };
        (text, renew_at) = (with_token(&text, &token).ok_or_else(unusable)?, Some(due));
    }

    let mut new = old.clone();
    if found.is_none() {
        new = json!({ "metadata": { "name": name }, "type": "cluster.x-k8s.io/secret" });
    }
    new["data"][KEY] = json!(ByteString(text));
    new["metadata"]["labels"][CLUSTER_NAME] = cluster_name.into();
    aks::set_controller(&mut new, &controlled_by(&tracked.record));
    if renew_at.is_some() || Meta::of(&old).annotation(RENEW_AT).is_some() {
        new["metadata"]["annotations"][RENEW_AT] = json!(renew_at.map(|due| due.to_string()));
    }
    let (api, namespace) = (&tracked.controller.host, &tracked.record.key.namespace);
    let written = match old["metadata"]["resourceVersion"].as_str() {
        _ if new == old => Ok(()),
        Some(version) => api.patch(&Sort::Secret.at(namespace, &name), version, new).await.map(drop),
        None => api.create(Sort::Secret, namespace, &new).await,
    };
    written.map_err(|error| error.while_trying_to(&format!("write Secret {name}")))?;
    Ok(renew_at.map(|due| tracked.controller.now().duration_until(due).try_into().unwrap_or_default()))
}

pub(super) async fn read(tracked: &Tracked<'_>, name: &str) -> Result<Option<Secret>, Problem> {
    if !is_object_name(name) {
        return Err(Problem::error(Reason::InvalidSpec, format!("{name:?} cannot be the name of a Secret")));
    }
    read_secret(tracked, &(tracked.record.key.namespace.clone(), name.into())).await
}

pub(super) fn value_in(secret: Option<&Secret>, key: &str) -> Option<Vec<u8>> {
    Some(secret?.data.as_ref()?.get(key)?.0.clone())
}

/// Gets a token with the ManagedCluster's own credential. It is due at half its life, so that an outage can pass.
async fn sign_in(tracked: &Tracked<'_>, cluster: Arc<Record>) -> Result<(String, Timestamp), Problem> {
    let cluster = Tracked::new(tracked.controller, cluster, tracked.priority);
    let controls = cluster.controls(Read::Cached).await?;
    let session = Draft::new(&cluster, false).session(&controls, Read::Cached).await?;
    let (token, life) = session.token_for(AKS_SERVER).await.map_err(|error| {
        Problem::warning(
            Reason::FailedWritingAdditionalKubernetesObjects,
            format!("Cannot get a token for the kubeconfig: {error}"),
            Pace::Fast,
        )
    })?;
    Ok((token.expose_secret().to_owned(), tracked.controller.now() + SHORTEST_USE.max(life / 2)))
}

/// A ManagedCluster writes its export before its status. If only the status counted, Cluster API would get the plugin for a moment.
fn needs_token(cluster: &Value, export: &[u8]) -> bool {
    let has_plugin =
        || serde_saphyr::from_slice::<Value>(export).is_ok_and(|it| it["users"][0]["user"]["exec"].is_object());
    aks::needs_token(&cluster["status"]) || cluster["spec"]["disableLocalAccounts"] == true && has_plugin()
}

fn token_in(kubeconfig: &[u8]) -> Option<String> {
    let kubeconfig: Value = serde_saphyr::from_slice(kubeconfig).ok()?;
    kubeconfig["users"][0]["user"]["token"].as_str().map(str::to_owned)
}

/// Cluster API's controllers lack the plugin that AKS names.
fn with_token(kubeconfig: &[u8], token: &str) -> Option<Vec<u8>> {
    let mut kubeconfig: Value = serde_saphyr::from_slice(kubeconfig).ok()?;
    for user in kubeconfig.get_mut("users")?.as_array_mut().filter(|users| !users.is_empty())? {
        user.as_object_mut()?.insert("user".to_owned(), json!({ "token": token }));
    }
    serde_saphyr::to_string(&kubeconfig).ok().map(String::into_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_export_with_the_plugin_gets_a_token_before_the_status_says_that_local_accounts_are_off() {
        let export = |user: Value| json!({ "users": [{ "user": user }] }).to_string().into_bytes();
        let cluster = json!({ "spec": { "disableLocalAccounts": true }, "status": { "disableLocalAccounts": false } });
        assert!(needs_token(&cluster, &export(json!({ "exec": { "command": "kubelogin" } }))));
        assert!(!needs_token(&cluster, &export(json!({ "token": "of the local admin" }))));
    }
}
