//! The ManagedClustersAgentPool of an AzureManagedMachinePool. Its size and its version come from its MachinePool.

use serde_json::{Value, json};
use zaffre_model::Mistake;

use super::{POOL, Setting, defaults, items, network, object_name, shaping};

/// These have ASO's names, give or take letter case.
const COPIED: [&str; 17] = [
    "availabilityZones",
    "enableEncryptionAtHost",
    "enableFIPS",
    "enableNodePublicIP",
    "enableUltraSSD",
    "kubeletConfig",
    "kubeletDiskType",
    "linuxOSConfig",
    "maxPods",
    "mode",
    "nodeLabels",
    "nodePublicIPPrefixID",
    "osDiskSizeGB",
    "osDiskType",
    "osType",
    "scaleDownMode",
    "scaleSetPriority",
];

pub(super) fn agent_pool(setting: &Setting<'_>, pool: &Value) -> Result<Value, Mistake> {
    let (given, usual_subnet) = (defaults::of_pool(pool), setting.text("/virtualNetwork/subnet/name"));
    let subnet = given["subnetName"].as_str().filter(|name| !name.is_empty()).unwrap_or(usual_subnet);
    let taint = |one: &Value| {
        let [key, value, effect] = ["key", "value", "effect"].map(|field| one[field].as_str().unwrap_or_default());
        format!("{key}={value}:{effect}")
    };
    let mut spec = json!({
        "azureName": given["name"],
        "owner": { "name": object_name(setting.name) },
        "type": "VirtualMachineScaleSets",
        "vmSize": given["sku"],
        "enableAutoScaling": given["scaling"].is_object(),
        "minCount": given["scaling"]["minSize"],
        "maxCount": given["scaling"]["maxSize"],
        "nodeTaints": items(&given["taints"]).map(taint).collect::<Value>(),
        "tags": given["additionalTags"],
        "spotMaxPrice": price(&given["spotMaxPrice"])?,
        "vnetSubnetReference": (!setting.name.is_empty()).then(|| network::subnet_id(setting, subnet)),
    });
    // A size of 0 asks for Azure's default, as no size does.
    for field in COPIED.into_iter().filter(|field| (*field, &given[field]) != ("osDiskSizeGB", &json!(0))) {
        spec[field] = given[field].clone();
    }
    let manifest = setting.manifest(setting.of_aks(POOL), pool["metadata"]["name"].as_str().unwrap_or_default(), &spec);
    // The patches were written for CAPZ's object, which has the id.
    let mut manifest = shaping::patched(manifest, &given, "asoManagedClustersAgentPoolPatches")?;
    if manifest["spec"]["vnetSubnetReference"] == json!({ "armId": network::subnet_id(setting, usual_subnet) }) {
        manifest["spec"]["vnetSubnetReference"] = network::own_subnet(setting);
    }
    Ok(manifest)
}

/// The number that a quantity stands for. Kubernetes writes a fraction such as 0.5 as `500m`.
fn price(quantity: &Value) -> Result<Value, Mistake> {
    let Some(text) = quantity.as_str() else { return Ok(quantity.clone()) };
    let scaled = |(suffix, power)| Some(format!("{}e{power}", text.strip_suffix(suffix)?));
    let number = [('n', -9), ('u', -6), ('m', -3)].into_iter().find_map(scaled).unwrap_or(text.to_owned());
    let price = number.parse::<f64>().ok().filter(|price| price.is_finite());
    price.map(Value::from).ok_or_else(|| Mistake::new("spec.spotMaxPrice", "must be a price such as 0.05, or -1"))
}
