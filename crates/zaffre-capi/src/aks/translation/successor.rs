//! The `AzureASOManaged…` objects that stand for the same resources as the deprecated ones.

use serde_json::{Value, json};
use zaffre_model::Mistake;

use super::{Around, CLUSTER, GROUP, SUBNET, VNET, translate};
use crate::contract::Part;

/// The kind that replaces a deprecated one, or its template.
pub fn successor_of(kind: &str) -> Option<String> {
    let rest = kind.strip_prefix("AzureManaged")?;
    let is_known = ["Cluster", "ControlPlane", "MachinePool"].contains(&rest.trim_end_matches("Template"));
    is_known.then(|| format!("AzureASOManaged{rest}"))
}

/// The `spec.resources` of an object's successor.
///
/// The group and the network go from the control plane, which `around` must hold, to the successor of the cluster.
pub fn successor_resources(part: Part, holder: &Value, around: Around<'_>) -> Result<Vec<Value>, Mistake> {
    if part == Part::ManagedPool {
        return translate(part, holder, around);
    }
    let mut manifests = translate(Part::ManagedControlPlane, around.control_plane, around)?;
    let is_ground = |manifest: &Value| [GROUP, VNET, SUBNET].iter().any(|target| manifest["kind"] == target.1);
    manifests.retain(|manifest| is_ground(manifest) == (part == Part::ManagedCluster));
    // A successor takes these from Cluster API, and would refuse a later edit there that contradicts its list.
    let (version, blocks) = (&holder["spec"]["version"], &around.cluster["spec"]["clusterNetwork"]);
    let version = json!(version.as_str().map(|version| version.trim_start_matches('v')));
    let taken = [
        ("/spec", "kubernetesVersion", &version),
        ("/spec/networkProfile", "podCidr", &blocks["pods"]["cidrBlocks"][0]),
        ("/spec/networkProfile", "serviceCidr", &blocks["services"]["cidrBlocks"][0]),
    ];
    for manifest in manifests.iter_mut().filter(|manifest| manifest["kind"] == CLUSTER.1) {
        for (parent, field, value) in taken {
            if let Some(Value::Object(fields)) = manifest.pointer_mut(parent) {
                fields.retain(|name, own| name != field || own != value);
            }
        }
    }
    Ok(manifests)
}
