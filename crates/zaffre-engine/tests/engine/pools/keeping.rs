//! Instances that the pool may not give up.

use serde_json::json;
use zaffre_capi::pool::Departure;
use zaffre_model::names::OWNER_TAG;

use super::{Workers, puts, set_id};
use crate::rig::{Notebook, on_paused_clock};

#[test]
fn a_rollout_and_a_scale_down_pass_over_a_kept_instance_and_say_so() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        let oldest = pool.instances().pop_first().unwrap();
        pool.members.insert(oldest.clone(), Departure::Kept);
        pool.resize(2);
        assert_eq!(pool.replaced(&rig).await, 1);

        pool.edit(&json!({ "template": { "vmSize": "Standard_D4s_v3" } }));
        for _ in 0..30 {
            pool.pass(&rig).await;
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        }
        let message = pool.pass(&rig).await.problem.unwrap().message;
        assert_eq!(message, "1 of 2 instances are outdated: 0; kept by a pause or a policy of their own: 0");
        pool.members.insert(oldest, Departure::Staying);
        assert_eq!((pool.replaced(&rig).await, pool.extremes), (1, (2, 3)));
    });
}

#[test]
fn the_instances_of_another_installations_scale_set_stay_until_it_is_taken_over() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        rig.azure.cloud().patch(&set_id(), json!({ "tags": { OWNER_TAG: "blue" } })).unwrap();
        pool.resize(1);
        assert_eq!(pool.pass(&rig).await.problem.unwrap().reason.as_str(), "OwnedByAnotherInstallation");
        let report = pool.delete_instance(&rig, pool.instances().first().unwrap()).await;
        assert_eq!((report.events[0].reason, rig.azure.take_writes().len()), ("ResourceKept", 0));
        pool.rules.takes_over_from = Some("blue".to_owned());
        assert_eq!(pool.replaced(&rig).await, 2);
    });
}

#[test]
fn a_scale_set_that_may_not_be_adopted_keeps_its_instances() {
    on_paused_clock(async {
        let (rig, mut pool) = Workers::provisioned(json!({})).await;
        (pool.notebook, pool.rules.adopts) = (Notebook::default(), false);
        pool.resize(1);
        let report = pool.pass(&rig).await;
        assert!(report.conditions.iter().flat_map(|it| &it.problem).any(|it| it.reason.as_str() == "AdoptionRefused"));
        assert_eq!((report.census, report.is_usable, rig.azure.take_writes().len()), (None, false, 0));
        pool.rules.adopts = true;
        assert_eq!((pool.replaced(&rig).await, puts(&rig).len()), (2, 0));
    });
}
