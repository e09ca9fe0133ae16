//! The ManagedCluster of an AzureManagedControlPlane, with its place in a fleet and its extensions.

use std::net::Ipv4Addr;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Map, Value, json};
use zaffre_model::Mistake;
use zaffre_model::names::setting::IGNORE_FIELDS;

use super::{CLUSTER, EXTENSION, MEMBER, Setting, annotated, items, object_name, reference_to, shaping};

/// These have ASO's names, give or take letter case.
const COPIED: [&str; 8] = [
    "apiServerAccessProfile",
    "autoUpgradeProfile",
    "autoscalerProfile",
    "dnsPrefix",
    "httpProxyConfig",
    "location",
    "oidcIssuerProfile",
    "securityProfile",
];

pub(super) fn managed_cluster(setting: &Setting<'_>) -> Result<Value, Mistake> {
    let (given, key) = (&setting.spec, ssh_key(setting)?);
    let addon = |one: &Value| {
        let name = one["name"].as_str().unwrap_or_default();
        (name.to_owned(), json!({ "enabled": one["enabled"], "config": one["config"] }))
    };
    let assigned = given["identity"].get("userAssignedIdentityResourceID").filter(|id| *id != "");
    let mut spec = json!({
        "azureName": setting.name,
        "owner": { "name": object_name(setting.text("/resourceGroupName")) },
        "enableRBAC": true,
        "servicePrincipalProfile": { "clientId": "msi" },
        "nodeResourceGroup": given["nodeResourceGroupName"],
        "tags": setting.tags(setting.name, Some("common")),
        "kubernetesVersion": setting.text("/version").trim_start_matches('v'),
        "sku": { "name": "Base", "tier": setting.text("/sku/tier").replace("Paid", "Standard") },
        "identity": {
            "type": given["identity"]["type"],
            "userAssignedIdentities": assigned.map(|id| json!([{ "reference": id }])),
        },
        "networkProfile": network_profile(setting),
        "addonProfiles": items(&given["addonProfiles"]).map(addon).collect::<Map<_, _>>(),
        "operatorSpec": exports(setting),
    });
    for field in COPIED {
        spec[field] = given[field].clone();
    }
    if let Some(id) = given.get("kubeletUserAssignedIdentity").filter(|id| *id != "") {
        spec["identityProfile"]["kubeletidentity"]["resourceReference"] = id.clone();
    }
    if let Value::Object(entra) = &given["aadProfile"] {
        spec["aadProfile"] = entra.clone().into();
        spec["aadProfile"]["enableAzureRBAC"] = given["aadProfile"]["managed"].clone();
        spec["disableLocalAccounts"] = given["disableLocalAccounts"].clone();
    }
    if let Some(key) = &key {
        spec["linuxProfile"] = json!({ "adminUsername": "azureuser", "ssh": { "publicKeys": [{ "keyData": key }] } });
    }
    let mut manifest = setting.manifest(setting.of_aks(CLUSTER), setting.name, &spec);
    if key.is_none() {
        // For an empty key CAPZ draws one and throws its private half away, and Azure lets no key be removed.
        manifest = annotated(manifest, IGNORE_FIELDS, "spec.linuxProfile");
    }
    shaping::patched(manifest, given, "asoManagedClusterPatches")
}

fn ssh_key(setting: &Setting<'_>) -> Result<Option<String>, Mistake> {
    let text = setting.text("/sshPublicKey");
    let decoded = BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).ok().and_then(|it| String::from_utf8(it).ok());
    match decoded {
        Some(key) => Ok(Some(key).filter(|key| !key.is_empty())),
        // Whoever reads the files reports the variable.
        None if text.contains("${") => Ok(None),
        None => Err(Mistake::new("spec.sshPublicKey", "must be a public key in base64")),
    }
}

fn network_profile(setting: &Setting<'_>) -> Value {
    let (given, balancer) = (&setting.spec, &setting.spec["loadBalancerProfile"]);
    let range = |network: &str| match setting.cluster["spec"]["clusterNetwork"][network]["cidrBlocks"].as_array() {
        Some(blocks) if blocks.len() == 1 => blocks[0].as_str(),
        _ => None,
    };
    let tenth_address = |range: &str| {
        let [first, second, third, _] = range.split_once('/')?.0.parse::<Ipv4Addr>().ok()?.octets();
        Some(Ipv4Addr::new(first, second, third, 10).to_string())
    };
    let own_address = Some(setting.text("/dnsServiceIP").to_owned()).filter(|address| !address.is_empty());
    let referred = |field: &str| items(&balancer[field]).map(|id| json!({ "reference": id })).collect::<Value>();
    let mut profile = json!({
        "loadBalancerSku": setting.text("/loadBalancerSKU").to_lowercase(),
        "podCidr": range("pods"),
        "serviceCidr": range("services"),
        "dnsServiceIP": range("services").and_then(|range| own_address.or_else(|| tenth_address(range))),
        "loadBalancerProfile": {
            "managedOutboundIPs": { "count": balancer["managedOutboundIPs"] },
            "outboundIPs": { "publicIPs": referred("outboundIPs") },
            "outboundIPPrefixes": { "publicIPPrefixes": referred("outboundIPPrefixes") },
            "allocatedOutboundPorts": balancer["allocatedOutboundPorts"],
            "idleTimeoutInMinutes": balancer["idleTimeoutInMinutes"],
        },
    });
    for field in ["networkDataplane", "networkPlugin", "networkPluginMode", "networkPolicy", "outboundType"] {
        profile[field] = given[field].clone();
    }
    profile
}

fn exports(setting: &Setting<'_>) -> Value {
    let given = &setting.spec;
    let to = |suffix: &str, key: &str| json!({ "name": format!("{}-{suffix}", setting.cluster_name), "key": key });
    let has_local_accounts = !given["aadProfile"].is_object() || given["disableLocalAccounts"] != true;
    let (has_entra, has_issuer) =
        (given["aadProfile"]["managed"] == true, given["oidcIssuerProfile"]["enabled"] == true);
    json!({
        "secrets": {
            "adminCredentials": has_local_accounts.then(|| to("aso-kubeconfig", "value")),
            "userCredentials": has_entra.then(|| to("user-aso-kubeconfig", "value")),
        },
        "configMaps": {
            "oidcIssuerProfile": has_issuer.then(|| to("aso-oidc-issuer-profile", "oidc-issuer-profile-url")),
        },
    })
}

/// The cluster's member of a fleet, and its extensions.
pub(super) fn additions(setting: &Setting<'_>) -> Vec<Value> {
    let member = setting.spec.get("fleetsMember").map(|given| {
        let [name, fleet, group] =
            ["name", "managerName", "managerResourceGroup"].map(|field| given[field].as_str().unwrap_or_default());
        let spec = json!({
            "azureName": name,
            "owner": setting.id(group, &format!("Microsoft.ContainerService/fleets/{fleet}")),
            "group": given["group"],
            "clusterResourceReference": reference_to(CLUSTER, setting.name),
        });
        setting.manifest(MEMBER, name, &spec)
    });
    member.into_iter().chain(items(&setting.spec["extensions"]).map(|given| extension(setting, given))).collect()
}

fn extension(setting: &Setting<'_>, given: &Value) -> Value {
    let name = given["name"].as_str().unwrap_or_default();
    let cluster = format!("Microsoft.ContainerService/managedClusters/{}", setting.name);
    let mut spec = json!({
        "azureName": name,
        "owner": setting.id(setting.text("/resourceGroupName"), &cluster),
        "identity": { "type": given["identity"] },
        "aksAssignedIdentity": { "type": given["aksAssignedIdentityType"] },
        "scope": {
            "cluster": { "releaseNamespace": given["scope"]["releaseNamespace"] },
            "namespace": { "targetNamespace": given["scope"]["targetNamespace"] },
        },
    });
    for field in
        ["autoUpgradeMinorVersion", "configurationSettings", "extensionType", "plan", "releaseTrain", "version"]
    {
        spec[field] = given[field].clone();
    }
    if let Some(product) = given["plan"]["product"].as_str().filter(|_| given["plan"]["name"].is_null()) {
        spec["plan"]["name"] = format!("{}-{product}", setting.name).into();
    }
    // CAPZ has never sent these two, and Azure lets neither change on an extension that exists.
    annotated(setting.manifest(EXTENSION, name, &spec), IGNORE_FIELDS, "spec.scope, spec.plan.promotionCode")
}
