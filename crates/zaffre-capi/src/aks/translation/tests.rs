use serde_json::{Value, json};

use super::*;
use crate::aks::Embedded;

fn holder(kind: &str, name: &str, spec: &Value) -> Value {
    let metadata = json!({ "name": name, "namespace": "team", "labels": { CLUSTER_NAME: "oak" } });
    json!({ "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": kind, "metadata": metadata, "spec": spec })
}

fn control_plane(more: &Value) -> Value {
    let mut spec = json!({ "location": "westus2", "version": "v1.34.1", "subscriptionID": "sub" });
    json_patch::merge(&mut spec, more);
    holder("AzureManagedControlPlane", "brain", &spec)
}

/// The objects, which must all be valid.
fn objects(holder: &Value, control_plane: &Value) -> Vec<Value> {
    let network = json!({ "services": { "cidrBlocks": ["192.168.0.0/16"] } });
    let cluster = &json!({ "metadata": { "name": "oak" }, "spec": { "clusterNetwork": network } });
    let embedded = Embedded::around(holder, Around { cluster, control_plane, subscription: None });
    let of_specs = embedded.entries.iter().flat_map(crate::aks::Entry::check);
    assert_eq!(embedded.mistakes.iter().cloned().chain(of_specs).collect::<Vec<_>>(), []);
    embedded.entries.into_iter().map(|entry| entry.object).collect()
}

fn titles(objects: &[Value]) -> Vec<String> {
    objects.iter().map(|one| format!("{} {}", one["kind"], one["metadata"]["name"]).replace('"', "")).collect()
}

#[test]
fn a_plain_control_plane_has_the_names_and_defaults_of_capz() {
    let plain = control_plane(&json!({}));
    let all = objects(&plain, &plain);
    let expected =
        ["ResourceGroup oak", "VirtualNetwork brain", "VirtualNetworksSubnet brain-brain", "ManagedCluster brain"];
    assert_eq!(titles(&all), expected);
    let spec = &all[3]["spec"];
    assert_eq!([&spec["nodeResourceGroup"], &spec["kubernetesVersion"]], ["MC_oak_brain_westus2", "1.34.1"]);
    assert_eq!(spec["networkProfile"]["dnsServiceIP"], "192.168.0.10");
    assert_eq!(spec["tags"]["sigs.k8s.io_cluster-api-provider-azure_cluster_oak"], "owned");
    assert_eq!(spec["operatorSpec"]["secrets"]["adminCredentials"]["name"], "oak-aso-kubeconfig");
    assert_eq!(all[2]["spec"]["addressPrefix"], "10.240.0.0/16");
}

#[test]
fn every_block_of_a_control_plane_reaches_a_valid_object() {
    let identity =
        "/subscriptions/sub/resourceGroups/ids/providers/Microsoft.ManagedIdentity/userAssignedIdentities/me";
    let link = json!({ "name": "c", "privateLinkServiceID": identity, "groupIDs": ["blob"] });
    let endpoint = json!({ "name": "Door", "privateLinkServiceConnections": [link] });
    for is_preview in [false, true] {
        let rich = control_plane(&json!({
            "enablePreviewFeatures": is_preview,
            "aadProfile": { "managed": true, "adminGroupObjectIDs": ["a"] },
            "addonProfiles": [{ "name": "azurepolicy", "enabled": true, "config": { "a": "b" } }],
            "apiServerAccessProfile": { "enablePrivateCluster": true, "privateDNSZone": "System", "authorizedIPRanges": ["1.2.3.4/32"] },
            "autoUpgradeProfile": { "upgradeChannel": "patch" },
            "autoscalerProfile": {},
            "disableLocalAccounts": true,
            "extensions": [{ "name": "flux", "extensionType": "microsoft.flux", "plan": { "product": "p", "publisher": "q" } }],
            "fleetsMember": { "managerName": "fleet", "managerResourceGroup": "fleets" },
            "httpProxyConfig": { "httpProxy": "http://proxy", "noProxy": ["a"], "trustedCa": "ca" },
            "identity": { "type": "UserAssigned", "userAssignedIdentityResourceID": identity },
            "kubeletUserAssignedIdentity": identity,
            "loadBalancerProfile": { "outboundIPs": [identity], "idleTimeoutInMinutes": 5 },
            "oidcIssuerProfile": { "enabled": true },
            "securityProfile": {
                "azureKeyVaultKms": { "enabled": true, "keyID": "k", "keyVaultResourceID": identity },
                "defender": { "logAnalyticsWorkspaceResourceID": identity, "securityMonitoring": { "enabled": true } },
                "imageCleaner": { "enabled": true, "intervalHours": 48 },
                "workloadIdentity": { "enabled": true },
            },
            "sshPublicKey": "c3NoLXJzYSBB",
            "virtualNetwork": { "name": "Hub_Net", "resourceGroup": "net", "subnet": { "name": "a", "privateEndpoints": [endpoint] } },
        }));
        let all = objects(&rich, &rich);
        let ground =
            ["ResourceGroup oak", "ResourceGroup net", "VirtualNetwork hub-net", "VirtualNetworksSubnet hub-net-a"];
        let upper = ["ManagedCluster brain", "PrivateEndpoint door", "FleetsMember oak", "Extension flux"];
        assert_eq!(titles(&all), [ground, upper].concat());
        let spec = &all[4]["spec"];
        assert_eq!(spec["autoScalerProfile"].as_object().unwrap().len(), 17);
        assert_eq!(spec["operatorSpec"]["secrets"].get("adminCredentials"), None);
        assert_eq!(spec["linuxProfile"]["ssh"]["publicKeys"][0]["keyData"], "ssh-rsa A");
    }
}

#[test]
fn a_pool_has_its_taints_its_price_and_its_patches() {
    let spec = json!({
        "mode": "User", "name": "spot", "sku": "Standard_D2s_v3", "spotMaxPrice": "500m", "osDiskSizeGB": 0,
        "scaling": { "minSize": 1, "maxSize": 3 },
        "taints": [{ "key": "k", "value": "v", "effect": "NoSchedule" }],
        "kubeletConfig": { "cpuCfsQuota": true, "containerLogMaxSizeMB": 10 },
        "linuxOSConfig": { "swapFileSizeMB": 1500, "sysctls": { "fsAioMaxNr": 65536, "netIpv4TCPFinTimeout": 60 } },
        "asoManagedClustersAgentPoolPatches": ["spec: {maxCount: 9}"],
    });
    let pool = objects(&holder("AzureManagedMachinePool", "hands", &spec), &control_plane(&json!({}))).remove(0);
    let spec = &pool["spec"];
    assert_eq!(
        [&spec["nodeTaints"][0], &spec["azureName"], &spec["owner"]["name"]],
        ["k=v:NoSchedule", "spot", "brain"]
    );
    assert_eq!((&spec["spotMaxPrice"], &spec["maxCount"], spec.get("osDiskSizeGB")), (&json!(0.5), &json!(9), None));
    assert_eq!(spec["vnetSubnetReference"]["name"], "brain-brain");
}

#[test]
fn a_patch_that_is_no_object_or_renames_is_refused_at_its_place() {
    for patch in ["[", "7", r#"{"metadata": {"name": "other"}}"#] {
        let mistakes = Embedded::of(&control_plane(&json!({ "asoManagedClusterPatches": [patch] }))).mistakes;
        assert_eq!(mistakes[0].path.as_str(), "spec.asoManagedClusterPatches[0]", "{patch}");
    }
}
