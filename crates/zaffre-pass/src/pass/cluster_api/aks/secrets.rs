//! What CAPZ publishes for an AzureManagedControlPlane beside its kubeconfig.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use k8s_openapi::ByteString;
use serde_json::{Value, json};
use zaffre_capi::aks;
use zaffre_capi::contract::CLUSTER_NAME;
use zaffre_model::Problem;

use super::kubeconfig::{KEY, read, value_in};
use super::objects::controlled_by;
use crate::Sort;
use crate::pass::cluster_api::workload;
use crate::pass::tracked::Tracked;
use crate::sign_in::Data;

/// Cluster API takes a CA only with a key, and AKS gives out none.
const NO_KEY: &[u8] = b"AKS keeps the key";

/// Makes a Secret of the control plane hold `data`, and returns whether that took a write.
///
/// One that another controller has, or that lacks the labels, is the user's own and is left alone.
pub(super) async fn keep(
    tracked: &Tracked<'_>,
    name: &str,
    labels: &Value,
    data: &Data,
    may_create: bool,
) -> Result<bool, Problem> {
    let (host, key, owner) = (&tracked.controller.host, &tracked.record.key, controlled_by(&tracked.record));
    let written = if let Some(found) = read(tracked, name).await? {
        let (old, mut changes) = (json!(found), json!({ "data": data }));
        let has_labels =
            || labels.as_object().into_iter().flatten().all(|(key, it)| old["metadata"]["labels"][key] == *it);
        let is_named = |controller: &Value| ["kind", "name"].iter().all(|field| controller[field] == owner[field]);
        if !aks::controller_of(&old).map_or_else(has_labels, is_named) || found.data.as_ref() == Some(data) {
            return Ok(false);
        }
        for stale in found.data.iter().flat_map(Data::keys).filter(|key| !data.contains_key(*key)) {
            changes["data"][stale] = Value::Null;
        }
        let version = found.metadata.resource_version.unwrap_or_default();
        host.patch(&Sort::Secret.at(&key.namespace, name), version, changes).await.map(drop)
    } else if may_create {
        let metadata = json!({ "name": name, "labels": labels, "ownerReferences": [owner] });
        host.create(Sort::Secret, &key.namespace, &json!({ "metadata": metadata, "data": data })).await
    } else {
        return Ok(false);
    };
    written.map(|()| true).map_err(|error| error.while_trying_to(&format!("write Secret {name}")))
}

/// Writes the user's kubeconfig and the CA. `user_export` is the Secret to which the ManagedCluster exports the former.
///
/// Returns whether the CA is new.
pub(super) async fn publish(tracked: &Tracked<'_>, cluster: &str, user_export: Option<&str>) -> Result<bool, Problem> {
    let labels = json!({ CLUSTER_NAME: cluster });
    if let Some(export) = user_export
        && let Some(text) = value_in(read(tracked, export).await?.as_ref(), KEY)
    {
        let data = Data::from([(KEY.to_owned(), ByteString(text))]);
        keep(tracked, &format!("{cluster}-kubeconfig-user"), &labels, &data, true).await?;
    }
    let server = server_of(tracked, cluster).await?;
    let certificate = server["certificate-authority-data"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
    let Some(certificate) = certificate else { return Ok(false) };
    let data = [("tls.crt", certificate), ("tls.key", NO_KEY.to_vec())];
    let data = data.map(|(key, bytes)| (key.to_owned(), ByteString(bytes))).into();
    keep(tracked, &format!("{cluster}-ca"), &labels, &data, true).await
}

/// Tells kubeadm, in the workload cluster, where that cluster is and whom to trust.
pub(super) async fn publish_cluster_info(tracked: &Tracked<'_>, cluster: &str) -> Result<(), Problem> {
    let server = server_of(tracked, cluster).await?;
    let server =
        json!({ "server": server["server"], "certificate-authority-data": server["certificate-authority-data"] });
    let kubeconfig = json!({ "apiVersion": "v1", "kind": "Config", "clusters": [{ "name": "", "cluster": server }] });
    workload::set_cluster_info(tracked, cluster, &kubeconfig.to_string()).await
}

async fn server_of(tracked: &Tracked<'_>, cluster: &str) -> Result<Value, Problem> {
    let text = value_in(read(tracked, &format!("{cluster}-kubeconfig")).await?.as_ref(), KEY).unwrap_or_default();
    Ok(serde_saphyr::from_slice::<Value>(&text).unwrap_or_default()["clusters"][0]["cluster"].clone())
}
