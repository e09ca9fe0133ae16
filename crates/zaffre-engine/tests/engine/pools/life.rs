//! Scaling, replacing and deleting instances.

use serde_json::{Value, json};
use zaffre_emulator::SUBSCRIPTION_ID;

use super::{Workers, in_group, puts, set_id};
use crate::rig::{Notebook, Rig, for_each_seed, on_paused_clock};

const INTERFACE: &str = "/properties/virtualMachineProfile/networkProfile/networkInterfaceConfigurations/0";

fn extension(password: &str) -> Value {
    json!([{ "name": "Agent", "publisher": "Example", "version": "1.0", "protectedSettings": { "key": password } }])
}

fn assignments(rig: &Rig) -> Vec<Value> {
    let ids = rig.azure.cloud().ids().into_iter().filter(|id| id.contains("/roleAssignments/"));
    ids.map(|id| rig.azure.cloud().get(&id).unwrap()["properties"]["roleDefinitionId"].take()).collect()
}

#[test]
fn on_request_each_edit_of_the_template_replaces_every_instance_once_within_the_bounds() {
    let edits = [
        json!({ "vmSize": "Standard_D4s_v3" }),
        json!({ "image": { "marketplace": { "publisher": "p", "offer": "o", "sku": "s", "version": "latest" } } }),
        json!({ "dataDisks": [{ "nameSuffix": "data", "diskSizeGB": 8 }], "vmExtensions": extension("old") }),
        json!({ "vmExtensions": extension("new") }),
        json!({ "terminateNotificationTimeout": 5, "networkInterfaces": [{ "privateIPConfigs": 2 }, {}] }),
        json!({ "vmExtensions": null }),
        json!({ "dataDisks": null }),
    ];
    for mode in ["Uniform", "Flexible"] {
        on_paused_clock(async {
            let (rig, mut pool) = Workers::provisioned(json!({ "orchestrationMode": mode })).await;
            pool.replace_on_edit();
            for edit in &edits {
                pool.edit(&json!({ "template": edit }));
                assert_eq!((pool.replaced(&rig).await, pool.extremes), (3, (3, 4)), "{mode} {edit}");
                assert_eq!(puts(&rig).len(), 4, "the model, and a surge for each instance: {mode} {edit}");
                pool.move_away();
                assert_eq!((pool.replaced(&rig).await, puts(&rig).len()), (0, 0), "{mode} {edit}");
            }
            pool.delete(&rig).await;
            assert!(pool.instances().iter().all(|id| rig.azure.cloud().get(id.as_str()).is_none()));
        });
    }
}

#[test]
fn a_rollout_needs_no_etag_no_time_and_no_size_of_an_instance_and_outlasts_the_loss_of_the_status() {
    let be_terse = |body: &mut Value| {
        let is_instance = body.get("instanceId").is_some();
        let Some(fields) = body.as_object_mut() else { return };
        fields.retain(|name, _| name != "etag" && !(is_instance && name == "sku"));
        if let Some(properties) = fields.get_mut("properties").and_then(Value::as_object_mut) {
            properties.retain(|name, _| name != "timeCreated" && name != "hardwareProfile");
        }
    };
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        rig.azure.redact(be_terse);
        pool.rules.repairs_drift = false;
        pool.replace_on_edit();
        pool.edit(&json!({ "template": { "vmSize": "Standard_D4s_v3" } }));
        assert_eq!((pool.replaced(&rig).await, pool.extremes, puts(&rig).len()), (3, (3, 4), 4));

        pool.edit(&json!({ "template": { "osDisk": { "diskSizeGB": 64 } } }));
        for number in 0..60 {
            pool.bootstrap = format!("token {number}");
            pool.pass(&rig).await;
            pool.move_away();
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
        pool.settle(&rig).await;
        assert_eq!(pool.instances().iter().map(|id| id.name().to_owned()).collect::<Vec<_>>(), ["6", "7", "8"]);
    });
}

#[test]
fn tags_sizes_and_the_work_of_others_replace_nothing() {
    // With so many tags, the intent is cut down to digests.
    for count in [1, 40] {
        on_paused_clock(async {
            let tags: Value = (0..count).map(|number| (format!("{number:0>200}"), "value")).collect();
            let (rig, mut pool) = Workers::provisioned(json!({ "additionalTags": tags })).await;
            let backend = in_group("Network/loadBalancers/kubernetes/backendAddressPools/all");
            let balancer =
                json!({ "location": "westus2", "properties": { "backendAddressPools": [{ "name": "all" }] } });
            rig.azure.cloud().put(&in_group("Network/loadBalancers/kubernetes"), balancer).unwrap();
            let address = format!("{INTERFACE}/properties/ipConfigurations/0/properties");
            let join = |set: &mut Value| {
                set.pointer_mut(&address).unwrap()["loadBalancerBackendAddressPools"] = json!([{ "id": backend }]);
            };
            rig.azure.cloud().edit(&set_id(), join).unwrap();
            let by_policy = json!({ "name": "Monitor", "properties": { "publisher": "Example", "type": "Monitor" } });
            let extend = |set: &mut Value| {
                let list = &mut set["properties"]["virtualMachineProfile"]["extensionProfile"]["extensions"];
                *list = list.as_array().into_iter().flatten().chain([&by_policy]).cloned().collect();
            };
            rig.azure.cloud().edit(&set_id(), extend).unwrap();
            assert_eq!((pool.replaced(&rig).await, puts(&rig).len()), (0, 0));

            pool.edit(&json!({ "additionalTags": { "team": "a" } }));
            pool.resize(5);
            assert_eq!((pool.replaced(&rig).await, pool.members.len()), (0, 5));
            pool.edit(&json!({ "additionalTags": { "team": null } }));
            assert_eq!(pool.replaced(&rig).await, 0);
            let set = rig.azure.cloud().get(&set_id()).unwrap();
            assert_eq!(set.pointer(&address).unwrap()["loadBalancerBackendAddressPools"][0]["id"], backend);
            assert_eq!(set["tags"].get("team"), None);
            assert!(set.to_string().contains("Monitor"), "another's extension is kept");

            puts(&rig);
            pool.resize(0);
            assert_eq!((pool.replaced(&rig).await, puts(&rig).len()), (5, 0));
        });
    }
}

#[test]
fn an_edit_that_capz_replaces_nothing_for_reaches_only_new_instances_and_says_so() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        pool.edit(&json!({ "template": { "osDisk": { "diskSizeGB": 64 } } }));
        let events = pool.pass(&rig).await.events;
        assert!(
            events[0].message.contains("Only new instances") && events[0].message.contains("diskSizeGB"),
            "{events:?}"
        );
        assert_eq!((pool.replaced(&rig).await, puts(&rig).len()), (0, 1));
    });
}

#[test]
fn an_edit_of_the_cluster_replaces_no_instance_even_where_any_edit_of_the_template_would() {
    // With so many tags, the intent is cut down to digests.
    for count in [1, 40] {
        on_paused_clock(async {
            let tags: Value = (0..count).map(|number| (format!("{number:0>200}"), "value")).collect();
            let (rig, mut pool) = Workers::provisioned(json!({ "additionalTags": tags })).await;
            pool.replace_on_edit();
            let properties = json!({ "backendAddressPools": [{ "name": "c-outboundBackendPool" }] });
            let balancer = json!({ "location": "westus2", "properties": properties });
            rig.azure.cloud().put(&in_group("Network/loadBalancers/c"), balancer).unwrap();
            pool.azure_cluster["spec"]["networkSpec"] = json!({ "nodeOutboundLB": {} });
            assert_eq!(pool.replaced(&rig).await, 0);
            assert!(rig.azure.cloud().get(&set_id()).unwrap().to_string().contains("c-outboundBackendPool"));
        });
    }
}

#[test]
fn a_take_over_keeps_what_capz_never_wrote_and_the_instances_of_an_earlier_size() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        let as_capz = |set: &mut Value| {
            set["tags"].as_object_mut().unwrap().remove("zaffre-cluster");
            set["sku"]["name"] = "Standard_D4s_v3".into();
            set.pointer_mut(INTERFACE).unwrap()["name"] = "p".into();
        };
        rig.azure.cloud().edit(&set_id(), as_capz).unwrap();
        pool.edit(&json!({ "template": { "vmSize": "Standard_D4s_v3", "terminateNotificationTimeout": 5 } }));
        (pool.notebook, pool.azure_cluster["status"]) = (Notebook::default(), json!({ "ready": true }));
        assert_eq!((pool.replaced(&rig).await, puts(&rig).len()), (0, 0));

        pool.move_away();
        pool.resize(4);
        assert_eq!((pool.replaced(&rig).await, pool.members.len()), (0, 4));
        assert_eq!(rig.azure.cloud().get(&set_id()).unwrap().pointer(INTERFACE).unwrap()["name"], "p");
    });
}

#[test]
fn a_pool_that_was_edited_while_empty_grows_with_no_surge() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        pool.resize(0);
        pool.edit(&json!({ "template": { "osDisk": { "diskSizeGB": 64 } } }));
        pool.settle(&rig).await;
        puts(&rig);
        pool.resize(2);
        assert_eq!((pool.replaced(&rig).await, pool.extremes.1, puts(&rig).len()), (0, 2, 1));
    });
}

#[test]
fn an_edit_that_azure_refused_and_that_is_undone_replaces_nothing() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        pool.edit(&json!({ "orchestrationMode": "Flexible", "template": { "terminateNotificationTimeout": 5 } }));
        for _ in 0..3 {
            let report = pool.pass(&rig).await;
            assert!(
                report
                    .conditions
                    .iter()
                    .flat_map(|it| &it.problem)
                    .any(|it| it.reason.as_str() == "PropertyChangeNotAllowed")
            );
            assert!(report.conditions.iter().any(|it| it.kind == "ScaleSetModelUpdated" && it.problem.is_some()));
        }
        pool.edit(&json!({ "orchestrationMode": null, "template": { "terminateNotificationTimeout": null } }));
        assert_eq!(pool.replaced(&rig).await, 0);
    });
}

#[test]
fn a_rollout_ends_within_its_surge_though_requests_and_instances_fail() {
    for_each_seed(0..4, async |seed| {
        let (rig, mut pool) = Workers::provisioned_with(seed, json!({})).await;
        rig.azure.misbehave(15);
        pool.edit(&json!({ "template": { "vmSize": "Standard_D4s_v3" } }));
        let outcome = (pool.replaced(&rig).await, pool.members.len(), pool.extremes.1);
        if outcome == (3, 3, 4) { Ok(()) } else { Err(format!("replaced, left and most instances: {outcome:?}")) }
    });
}

#[test]
fn evicted_spot_instances_are_made_again_as_often_as_it_takes() {
    on_paused_clock(async {
        let (rig, mut pool) =
            Workers::provisioned(json!({ "template": { "spotVMOptions": { "evictionPolicy": "Delete" } } })).await;
        pool.rules.repairs_drift = false;
        for _ in 0..6 {
            rig.azure.cloud().delete(pool.instances().first().unwrap().as_str()).unwrap();
            assert_eq!((pool.replaced(&rig).await, pool.members.len()), (1, 3));
        }
    });
}

#[test]
fn an_autoscaled_pool_keeps_the_autoscalers_size_through_a_rollout() {
    for (surge, unavailable, extremes) in [(2, 0, (5, 7)), (0, 2, (3, 5))] {
        on_paused_clock(async {
            let update = json!({ "maxSurge": surge, "maxUnavailable": unavailable });
            let (rig, mut pool) = Workers::provisioned(json!({ "strategy": { "rollingUpdate": update } })).await;
            pool.machine_pool["metadata"] = json!({ "annotations": { "cluster.x-k8s.io/replicas-managed-by": "" } });
            rig.azure.cloud().patch(&set_id(), json!({ "sku": { "capacity": 5 } })).unwrap();
            assert_eq!((pool.settle(&rig).await.census.unwrap().size, puts(&rig).len()), (5, 0));

            pool.machine_pool["spec"]["template"]["spec"]["version"] = "v1.35.0".into();
            assert_eq!((pool.replaced(&rig).await, pool.extremes, pool.members.len()), (5, extremes, 5));
            assert_eq!(pool.object["metadata"]["annotations"].get("zaffre.dev/size-before-surge"), None);
        });
    }
}

#[test]
fn with_the_gate_outdated_instances_stay() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        pool.gates.keeps_outdated_instances = true;
        pool.edit(&json!({ "template": { "vmSize": "Standard_D4s_v3" } }));
        assert_eq!((pool.replaced(&rig).await, pool.extremes, puts(&rig).len()), (0, (3, 3), 1));
    });
}

#[test]
fn a_role_follows_the_spec_and_goes_with_the_identity() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({ "identity": "SystemAssigned" })).await;
        let definitions = format!("/subscriptions/{SUBSCRIPTION_ID}/providers/Microsoft.Authorization/roleDefinitions");
        let reader = format!("{definitions}/acdd72a7-3385-48ef-bd42-f606fba81ae7");
        for role in [json!({ "definitionID": reader }), json!({ "scope": crate::rig::group("c") })] {
            pool.edit(&json!({ "systemAssignedIdentityRole": role }));
            assert_eq!((pool.replaced(&rig).await, assignments(&rig)), (0, vec![json!(reader)]));
        }
        pool.edit(&json!({ "identity": "None", "systemAssignedIdentityRole": null }));
        assert_eq!((pool.replaced(&rig).await, assignments(&rig)), (0, vec![]));
        assert!(puts(&rig).iter().any(|body| body["identity"]["type"] == "None"));
    });
}

#[test]
fn a_machine_that_is_not_the_pools_is_neither_counted_nor_deleted() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({ "orchestrationMode": "Flexible" })).await;
        let joined = json!({ "virtualMachineScaleSet": { "id": set_id() } });
        for (name, properties) in [("lone", json!({})), ("guest", joined)] {
            let id = in_group(&format!("Compute/virtualMachines/{name}"));
            let body = json!({ "location": "westus2", "tags": { "Name": name }, "properties": properties });
            rig.azure.cloud().put(&id, body).unwrap();
            assert_eq!(pool.delete_instance(&rig, &id.parse().unwrap()).await.events[0].reason, "ResourceKept");
        }
        rig.azure.cloud().patch(&set_id(), json!({ "sku": { "capacity": 4 } })).unwrap();
        assert_eq!((pool.replaced(&rig).await, pool.members.len(), rig.azure.take_writes().len()), (0, 3, 0));
    });
}
