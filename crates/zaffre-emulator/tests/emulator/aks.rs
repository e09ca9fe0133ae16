//! The versions and credentials of AKS clusters.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::client::{Azure, id};

fn body(properties: &Value) -> Value {
    json!({ "location": "westus2", "properties": properties })
}

#[test]
fn a_cluster_goes_up_one_minor_version_at_a_time_and_its_pools_follow_it() {
    let (mut azure, cluster) = (Azure::with_group(), id("ContainerService/managedClusters/aks"));
    let shown =
        azure.make(&cluster, &body(&json!({ "agentPoolProfiles": [{ "name": "system" }] })))["properties"].take();
    assert_eq!([&shown["kubernetesVersion"], &shown["currentKubernetesVersion"]], ["1.33", "1.33.5"]);
    assert_eq!(shown["agentPoolProfiles"][0]["currentOrchestratorVersion"], "1.33.5");

    let (pool, newer) =
        (format!("{cluster}/agentPools/system"), json!({ "properties": { "orchestratorVersion": "1.34.1" } }));
    assert_eq!(azure.put(&pool, &newer), "400 NodePoolMcVersionIncompatible");
    let patched = json!({ "properties": { "orchestratorVersion": "1.33.6" } });
    assert_eq!(azure.put(&pool, &patched), "400 NodePoolMcVersionIncompatible");
    for (version, expected) in
        [("1.35.0", "400 OperationNotAllowed"), ("1.33.4", "400 OperationNotAllowed"), ("1.34.1", "done")]
    {
        assert_eq!(azure.put(&cluster, &body(&json!({ "kubernetesVersion": version }))), expected, "{version}");
    }
    assert_eq!(azure.get(&pool).body["properties"]["currentOrchestratorVersion"], "1.33.5");
    assert_eq!(azure.make(&pool, &newer)["properties"]["currentOrchestratorVersion"], "1.34.1");
}

#[test]
fn without_local_accounts_there_is_only_a_kubeconfig_that_names_a_plugin() {
    let (mut azure, cluster) = (Azure::with_group(), id("ContainerService/managedClusters/aks"));
    azure.make(&cluster, &body(&json!({ "aadProfile": { "managed": true }, "disableLocalAccounts": true })));
    let mut list = |whose| azure.send("POST", &format!("{cluster}/listCluster{whose}Credential"), &Value::Null);
    assert_eq!(list("Admin").verdict(), "400 BadRequest");
    let text = BASE64_STANDARD.decode(list("User").body["kubeconfigs"][0]["value"].as_str().unwrap()).unwrap();
    let user = serde_saphyr::from_slice::<Value>(&text).unwrap()["users"][0]["user"].take();
    assert_eq!((&user["exec"]["command"], &user["token"]), (&json!("kubelogin"), &Value::Null));
}

#[test]
fn an_update_names_the_version_of_all_pools_or_of_none() {
    const REFUSED: &str = "400 NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged";
    let with = |control_plane: &str, [first, second]: [Option<&str>; 2]| {
        let pools =
            json!([{ "name": "a", "orchestratorVersion": first }, { "name": "b", "orchestratorVersion": second }]);
        body(&json!({ "kubernetesVersion": control_plane, "agentPoolProfiles": pools }))
    };
    let (mut made, cluster) = (Azure::with_group(), id("ContainerService/managedClusters/aks"));
    made.make(&cluster, &with("1.33.2", [None, Some("1.32.1")]));
    let cases = [
        ([None, None], "done"),
        ([Some("1.33.2"), Some("1.32.1")], "done"),
        ([Some("1.34.1"), Some("1.32.1")], "done"),
        ([None, Some("1.32.1")], REFUSED),
        ([Some("1.33.2"), Some("1.33.2")], REFUSED),
    ];
    for (pools, expected) in cases {
        assert_eq!(made.clone().put(&cluster, &with("1.34.1", pools)), expected, "{pools:?}");
    }
}
