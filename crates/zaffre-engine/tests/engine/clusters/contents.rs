//! What a cluster's own group may take along, and what keeps it.

use serde_json::{Value, json};

use super::{Cluster, id, rig};
use crate::rig::{Rig, group, on_paused_clock};

fn put(rig: &Rig, path: &str, tags: &Value) -> String {
    let id = format!("{}/providers/Microsoft.{path}", group("ab"));
    let body = json!({ "location": "westus2", "tags": tags, "sku": { "name": "Standard_LRS" }, "kind": "StorageV2" });
    rig.azure.cloud().put(&id, body).unwrap();
    id
}

/// Makes what the cloud provider and the storage drivers do, and gives the ids of the volumes.
fn run_workloads(rig: &Rig) -> [String; 2] {
    let subnet = json!({ "id": id("ab", "virtualNetworks/ab-vnet/subnets/ab-node-subnet") });
    let properties = json!({ "frontendIPConfigurations": [{ "name": "service", "properties": { "subnet": subnet } }] });
    let balancer = json!({ "location": "westus2", "properties": properties });
    rig.azure.cloud().put(&id("ab", "loadBalancers/ab-internal"), balancer).unwrap();
    let tags = json!({ "k8s-azure-cluster-name": "ab", "k8s-azure-service": "default/web" });
    rig.azure
        .cloud()
        .put(&id("ab", "publicIPAddresses/ab-a1b2"), json!({ "location": "westus2", "tags": tags }))
        .unwrap();
    [
        put(rig, "Compute/disks/pvc-1", &json!({ "k8s-azure-created-by": "kubernetes-azure-dd" })),
        put(rig, "Storage/storageAccounts/f0123", &json!({ "k8s-azure-created-by": "azure" })),
    ]
}

fn left_in_group(rig: &Rig) -> Vec<String> {
    let mut ids = rig.azure.cloud().ids();
    ids.retain(|id| id.matches('/').count() == 8);
    ids
}

#[test]
fn the_group_goes_with_what_the_clusters_workloads_made() {
    on_paused_clock(async {
        let (rig, mut cluster) = (rig(), Cluster::new("ab", &json!({})));
        cluster.provision(&rig).await;
        run_workloads(&rig);
        assert_eq!(cluster.delete(&rig).await.events, []);
        assert_eq!(rig.azure.cloud().ids(), [""; 0]);
    });
}

#[test]
fn anything_foreign_keeps_the_group_which_is_emptied_of_all_but_the_volumes() {
    let of_namesake =
        json!({ "sigs.k8s.io_cluster-api-provider-azure_cluster_ab": "owned", "zaffre-cluster": "other/ab" });
    let foreign = [
        ("Storage/storageAccounts/backups", json!({})),
        ("Compute/disks/of-another-cluster", json!({ "sigs.k8s.io_cluster-api-provider-azure_cluster_cd": "owned" })),
        ("Compute/disks/of-a-namesake", of_namesake),
    ];
    for (path, tags) in foreign {
        on_paused_clock(async {
            let (rig, mut cluster) = (rig(), Cluster::new("ab", &json!({})));
            cluster.provision(&rig).await;
            let mut staying = Vec::from(run_workloads(&rig));
            staying.push(put(&rig, path, &tags));
            staying.sort();
            let event = cluster.delete(&rig).await.events.remove(0);
            assert!(
                event.reason == "ResourceGroupKept" && event.message.contains(path) && event.message.contains("pvc-1")
            );
            assert_eq!(left_in_group(&rig), staying);
        });
    }
}

#[test]
fn an_ingress_record_keeps_the_zone_unless_external_dns_vouches_for_it_and_never_holds_the_deletion_up() {
    for is_vouched_for in [false, true] {
        on_paused_clock(async {
            let network = json!({ "apiServerLB": { "type": "Internal" }, "privateDNSZoneName": "ab.example.com" });
            let (rig, mut cluster) = (rig(), Cluster::new("ab", &json!({ "networkSpec": network })));
            cluster.provision(&rig).await;
            run_workloads(&rig);
            let zone = id("ab", "privateDnsZones/ab.example.com");
            let record = json!({ "properties": { "aRecords": [{ "ipv4Address": "10.1.0.4" }] } });
            rig.azure.cloud().put(&format!("{zone}/A/ingress"), record).unwrap();
            let entry = if is_vouched_for { "a-ingress" } else { "a-other-ingress" };
            let texts = json!([{ "value": ["heritage=external-dns,external-dns/owner=default"] }]);
            rig.azure
                .cloud()
                .put(&format!("{zone}/TXT/{entry}"), json!({ "properties": { "txtRecords": texts } }))
                .unwrap();
            cluster.delete(&rig).await;
            let network: Vec<_> =
                left_in_group(&rig).into_iter().filter(|id| id.contains("Microsoft.Network")).collect();
            assert_eq!(network, Vec::from_iter((!is_vouched_for).then_some(zone)));
        });
    }
}

#[test]
fn a_namesake_of_another_management_cluster_is_refused_and_deletes_nothing_until_it_takes_over() {
    on_paused_clock(async {
        let (rig, mut first, mut second) = (rig(), Cluster::new("ab", &json!({})), Cluster::new("ab", &json!({})));
        first.provision(&rig).await;
        rig.azure.take_writes();
        second.object["metadata"]["namespace"] = "other".into();
        let problem = second.run(&rig, false).await.problem.unwrap();
        assert!(problem.message.ends_with("zaffre.dev/take-over-from=default/ab"), "{problem}");
        second.delete(&rig).await;
        second.object["metadata"]["annotations"]["zaffre.dev/take-over-from"] = "default/ab".into();
        second.provision(&rig).await;
        assert_eq!(rig.azure.take_writes().len(), 0);
        second.delete(&rig).await;
        assert_eq!(rig.azure.cloud().ids(), [""; 0]);
    });
}

#[test]
fn a_cluster_uses_neither_the_load_balancer_nor_the_record_of_another_whose_object_has_the_same_name() {
    on_paused_clock(async {
        let private = json!({ "networkSpec": { "apiServerLB": { "type": "Internal" } } });
        let (rig, mut first, mut second) = (rig(), Cluster::new("ab", &private), Cluster::new("ab", &private));
        first.provision(&rig).await;
        rig.azure.take_writes();
        second.owner["metadata"]["name"] = "other".into();
        let problem = second.run(&rig, false).await.problem.unwrap();
        assert!(problem.message.contains(r#"belongs to the cluster "ab""#), "{problem}");
        second.delete(&rig).await;
        assert_eq!(rig.azure.take_writes().len(), 0);
    });
}
