//! A resource that has gone with its parent.

use serde_json::json;
use zaffre_emulator::Settings;
use zaffre_engine::End;
use zaffre_model::{Desired, Rules};

use crate::rig::{Fixed, Notebook, Rig, group, on_paused_clock};

#[test]
fn it_is_repaired_only_once_the_parent_is_back() {
    on_paused_clock(async {
        let rig = Rig::new(Settings::instant(), 0);
        let (rules, ledger, group) = (Rules::default(), Notebook::default(), group("ours"));
        let make_group = || rig.azure.cloud().put(group.as_str(), json!({"location": "westus2"})).unwrap();
        let id = format!("{group}/providers/Microsoft.Network/privateDnsZones/a.example").parse().unwrap();
        let zone = Desired::new(id, "2024-06-01", json!({"location": "global"}));
        let recipe = Fixed { present: vec![zone], absent: vec![] };
        make_group();
        rig.settle(&recipe, &rules, &ledger).await;
        assert_eq!(rig.azure.take_writes().len(), 1);

        rig.azure.cloud().delete(group.as_str()).unwrap();
        let pass = rig.settle(&recipe, &rules, &ledger).await;
        assert_eq!(pass.resources[0].result.as_ref().unwrap_err().problem.reason.as_str(), "ResourceGroupNotFound");
        assert_eq!(rig.azure.take_writes().len(), 0);

        make_group();
        assert_eq!(rig.settle(&recipe, &rules, &ledger).await.resources[0].result, Ok(End::Settled));
        assert_eq!(rig.azure.take_writes().len(), 1);
    });
}
