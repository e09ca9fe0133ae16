//! The ManagedCluster of a control plane.

use serde_json::{Map, Value, json};
use zaffre_catalog::Shape;
use zaffre_model::Mistake;
use zaffre_model::names::record;

use super::Entry;

const POOLS: &str = "agentPoolProfiles";
/// The first that a manifest exports becomes Cluster API's kubeconfig.
const EXPORTS: [&str; 2] = ["adminCredentials", "userCredentials"];

/// Adds what the control plane and its Cluster, which may be null, say.
pub fn complete_cluster(entry: &mut Entry, control_plane: &Value, cluster: &Value) -> Result<(), Mistake> {
    if let Some(version) = control_plane["spec"]["version"].as_str().filter(|version| !version.is_empty()) {
        entry.take_from("the holder's spec.version", &["kubernetesVersion"], version.trim_start_matches('v').into())?;
    }
    for (network, field) in [("services", "serviceCidr"), ("pods", "podCidr")] {
        if let Some(block) = cluster["spec"]["clusterNetwork"][network]["cidrBlocks"].get(0)
            && !entry.is_translated()
        {
            let source = format!("the Cluster's spec.clusterNetwork.{network}");
            entry.take_from(&source, &["networkProfile", field], block.clone())?;
        }
    }
    let path = format!("spec.{POOLS}");
    if !entry.object["spec"][POOLS].is_null() {
        return Err(entry.mistake(&path, Mistake::advised("must not be set", "give each pool a MachinePool")));
    }
    entry.object["spec"][POOLS] = Value::Null;
    // Otherwise, taking the first pools out of the spec would ask Azure to delete them.
    entry.set_only_on_create(&path);
    Ok(())
}

/// AKS creates no cluster without pools, so the first ones go into the cluster's own request.
pub fn set_first_pools(entry: &mut Entry, pools: &[Entry]) {
    let Some(shape) = entry.version.spec.field(POOLS).map(|field| field.shape.element()) else { return };
    let profile = |pool: &Entry| {
        let mut whole = pool.object["spec"].as_object()?.clone();
        let name = whole.remove("azureName").unwrap_or_else(|| pool.name().into());
        whole.retain(|key, _| key != "owner" && key != "operatorSpec");
        whole.insert("name".to_owned(), name);
        let whole = Value::from(whole);
        // A pool of a newer version than its cluster is better made by its own request, if the cluster can do without.
        Some(within(shape, &whole)).filter(|profile| *profile == whole || whole["mode"] != "User")
    };
    let is_due = |pool: &&Entry| !pool.is_skipped() && pool.object["spec"]["owner"]["name"] == entry.name();
    let profiles: Vec<_> = pools.iter().filter(is_due).filter_map(profile).collect();
    if !profiles.is_empty() {
        entry.object["spec"][POOLS] = profiles.into();
    }
}

/// While the create of `cluster`, the object in Kubernetes, is under way, its spec tells which pools that will make.
///
/// Returns whether the create is under way.
pub fn keep_first_pools(entry: &mut Entry, cluster: &Value) -> bool {
    let is_sent = cluster["metadata"]["annotations"][record::INTENT].is_string();
    let is_kept = is_sent && cluster["status"]["zaffre"]["failure"].is_null() && cluster["spec"][POOLS].is_array();
    if is_kept {
        entry.object["spec"][POOLS] = cluster["spec"][POOLS].clone();
    }
    is_kept
}

/// Whether Azure would refuse to create the cluster for want of a system pool.
pub fn awaits_pools(entry: &Entry) -> bool {
    let spec = &entry.object["spec"];
    let has_system_pool = spec[POOLS].as_array().into_iter().flatten().any(|pool| pool["mode"] != "User");
    !has_system_pool && !entry.is_skipped() && spec["sku"]["name"] != "Automatic"
}

/// The part of a value that a shape has fields for.
fn within(shape: Shape, value: &Value) -> Value {
    match (shape, value) {
        (Shape::Object(object), Value::Object(fields)) => (fields.iter())
            .filter_map(|(key, field)| Some((key.clone(), within(object.field(key)?.shape, field))))
            .collect::<Map<_, _>>()
            .into(),
        (Shape::Array(item, _), Value::Array(items)) => items.iter().map(|one| within(*item, one)).collect(),
        _ => value.clone(),
    }
}

/// Where a ManagedCluster exports its kubeconfig.
#[derive(Debug, PartialEq, Eq)]
pub struct Credentials {
    /// The name of the Secret.
    pub secret: String,
    /// The key in it.
    pub key: String,
}

/// Has the cluster export a kubeconfig, unless its manifest does so already.
pub fn export_credentials(entry: &mut Entry, cluster_name: &str) -> Result<Credentials, Mistake> {
    let has_local_accounts = entry.object["spec"]["disableLocalAccounts"] != true;
    let is_given = |export: &&str| !entry.object["spec"]["operatorSpec"]["secrets"][*export].is_null();
    let given: Vec<_> = EXPORTS.into_iter().filter(is_given).collect();
    let chosen = given.first().copied().unwrap_or(EXPORTS[usize::from(!has_local_accounts)]);
    if given.is_empty() {
        let destination = json!({ "name": format!("{cluster_name}-aks-credentials"), "key": "value" });
        entry.take_from("the default", &["operatorSpec", "secrets", chosen], destination)?;
    }
    let (secrets, reserved) = (&entry.object["spec"]["operatorSpec"]["secrets"], format!("{cluster_name}-kubeconfig"));
    let refuse = |export, why: Mistake| Err(entry.mistake(&format!("spec.operatorSpec.secrets.{export}"), why));
    if chosen == EXPORTS[0] && !has_local_accounts {
        let fault = "does not exist while local accounts are disabled";
        return refuse(chosen, Mistake::advised(fault, "export userCredentials"));
    }
    // An export replaces all of its Secret, so it can share Cluster API's only by being just what that must hold.
    if secrets[chosen]["name"] == *reserved && (!has_local_accounts || secrets[chosen]["key"] != "value") {
        return refuse(chosen, format!("needs another Secret than {reserved}, which Cluster API reads").into());
    }
    if secrets[chosen]["name"] != *reserved && secrets[EXPORTS[1]]["name"] == *reserved {
        return refuse(EXPORTS[1], format!("needs another Secret than {reserved}, which gets the {chosen}").into());
    }
    let text = |field: &str| secrets[chosen][field].as_str().unwrap_or_default().to_owned();
    Ok(Credentials { secret: text("name"), key: text("key") })
}

/// Whether, by a ManagedCluster's status, only a token from Entra gets into the cluster.
pub fn needs_token(status: &Value) -> bool {
    status["aadProfile"]["managed"] == true && status["disableLocalAccounts"] == true
}

/// The host and port of the API server, by a ManagedCluster's status.
pub fn endpoint_of(status: &Value) -> Option<Value> {
    let host = ["privateFQDN", "fqdn"].into_iter().find_map(|field| status[field].as_str().filter(|it| !it.is_empty()));
    host.map(|host| json!({ "host": host, "port": 443 }))
}
