//! The join token in the bootstrap data, which changes every few minutes.

use serde_json::{Value, json};

use super::{Workers, puts, set_id};
use crate::rig::on_paused_clock;

const SECOND_TOKEN: &str = "c2Vjb25kIHRva2Vu";

fn data_in(bodies: &[Value]) -> Vec<&Value> {
    bodies.iter().map(|body| &body["properties"]["virtualMachineProfile"]["osProfile"]["customData"]).collect()
}

#[test]
fn a_new_token_is_sent_with_the_next_instance_and_replaces_none() {
    for system in ["Linux", "Windows"] {
        on_paused_clock(async {
            let (rig, mut pool) = Workers::provisioned(json!({ "template": { "osDisk": { "osType": system } } })).await;
            pool.edit(&json!({ "template": { "vmSize": "Standard_D4s_v3" } }));
            assert_eq!((pool.replaced(&rig).await, puts(&rig).len()), (3, 4));

            pool.bootstrap = "second token".into();
            assert_eq!((pool.replaced(&rig).await, puts(&rig).len()), (0, 0));
            pool.resize(4);
            assert_eq!(pool.replaced(&rig).await, 0);
            assert_eq!(data_in(&puts(&rig)), [SECOND_TOKEN]);
        });
    }
}

#[test]
fn an_autoscaler_always_finds_the_new_token() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        pool.machine_pool["metadata"] = json!({ "annotations": { "cluster.x-k8s.io/replicas-managed-by": "" } });
        pool.bootstrap = "second token".into();
        assert_eq!(pool.replaced(&rig).await, 0);
        pool.move_away();
        pool.settle(&rig).await;
        assert_eq!(data_in(&puts(&rig)), [SECOND_TOKEN]);
    });
}

#[test]
fn a_token_that_changes_on_every_pass_adds_nothing_to_a_rollout() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        pool.edit(&json!({ "template": { "vmSize": "Standard_D4s_v3" } }));
        for number in 0..60 {
            pool.bootstrap = format!("token {number}");
            pool.pass(&rig).await;
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
        assert_eq!(pool.replaced(&rig).await, 0);
        assert_eq!(pool.instances().iter().map(|id| id.name().to_owned()).collect::<Vec<_>>(), ["3", "4", "5"]);
    });
}

#[test]
fn a_pool_grows_past_azures_limit_of_models() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        for size in 4..=16 {
            pool.bootstrap = format!("token {size}");
            pool.resize(size);
            assert_eq!((pool.replaced(&rig).await, pool.members.len()), (0, size));
        }
        let tags = |number: u32| {
            rig.azure.cloud().get(&format!("{}/virtualMachines/{number}", set_id())).unwrap()["tags"].take()
        };
        assert!(tags(0) == tags(11) && tags(11) != tags(12), "the instances are upgraded once, at the limit");
    });
}
