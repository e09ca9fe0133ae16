//! Ten objects that belong together: a group, a network with three subnets, a private zone, its link and three records.

use serde_json::{Value, json};

pub const SIZE: u32 = 10;

const NETWORK: &str = "network.azure.com/v1api20201101";
const PRIVATE_DNS: &str = "network.azure.com/v1api20240601";

#[derive(Clone, Debug)]
pub struct Member {
    pub manifest: Value,
    /// The ARM id after `/subscriptions/ID`, in lower case.
    pub path: String,
}

pub fn group(name: &str) -> Value {
    json!({
        "apiVersion": "resources.azure.com/v1api20200601",
        "kind": "ResourceGroup",
        "metadata": {"name": name},
        "spec": {"location": "westeurope"},
    })
}

pub fn secret(namespace: &str, name: &str, values: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "stringData": values})
}

/// The group comes first, and the network second.
pub fn members(name: &str) -> Vec<Member> {
    let child = |api_version: &str, kind: &str, own_name: &str, mut spec: Value, path: String| {
        spec["owner"] = json!({"name": name});
        let manifest = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": own_name}, "spec": spec});
        Member { manifest, path: format!("/resourcegroups/{name}/providers/microsoft.network/{path}") }
    };
    let (network, zone) = (format!("virtualnetworks/{name}"), format!("privatednszones/{name}.internal"));
    let network_spec = json!({"location": "westeurope", "addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}});
    let zone_spec = json!({"azureName": format!("{name}.internal"), "location": "global"});
    let reference = json!({"group": "network.azure.com", "kind": "VirtualNetwork", "name": name});
    let link_spec =
        json!({"location": "global", "registrationEnabled": false, "virtualNetwork": {"reference": reference}});

    let mut members = vec![
        Member { manifest: group(name), path: format!("/resourcegroups/{name}") },
        child(NETWORK, "VirtualNetwork", name, network_spec, network.clone()),
        child(PRIVATE_DNS, "PrivateDnsZone", name, zone_spec, zone.clone()),
        child(
            PRIVATE_DNS,
            "PrivateDnsZonesVirtualNetworkLink",
            name,
            link_spec,
            format!("{zone}/virtualnetworklinks/{name}"),
        ),
    ];
    for number in 1..=3 {
        let own = format!("{name}-{number}");
        let subnet = json!({"addressPrefix": format!("10.0.{number}.0/24")});
        let record = json!({"ttl": 300, "aRecords": [{"ipv4Address": format!("10.0.{number}.4")}]});
        members.push(child(NETWORK, "VirtualNetworksSubnet", &own, subnet, format!("{network}/subnets/{own}")));
        members.push(child(PRIVATE_DNS, "PrivateDnsZonesARecord", &own, record, format!("{zone}/a/{own}")));
    }
    members
}

pub fn manifests(number: u32) -> Vec<Value> {
    members(&format!("unit{number}")).into_iter().map(|member| member.manifest).collect()
}
