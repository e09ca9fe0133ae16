//! Deleting a resource whose create no read has shown yet.

use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;
use zaffre_emulator::Settings;
use zaffre_engine::End;
use zaffre_model::{ArmId, Desired, Removal, Rules};

use crate::rig::{Fixed, Mishap, Notebook, Rig, group, lone_claimant, on_paused_clock};

const ZONE: &str = "Microsoft.Network/privateDnsZones/a.example";

#[test]
fn a_create_that_does_not_show_yet_is_not_left_behind() {
    let record = (&*format!("{ZONE}/A/record"), "2024-06-01", json!({"properties": {"ttl": 30}}));
    let server = ("Microsoft.DBforMySQL/flexibleServers/server", "2023-12-30", json!({"location": "westus2"}));
    let cases: [(_, u64, &[Mishap]); 6] = [
        (&record, 0, &[Mishap::ShowsLate]),
        (&server, 50, &[Mishap::AnswerLost]),
        (&server, 88, &[Mishap::AnswerLost]),
        (&server, 120, &[Mishap::AnswerLost]),
        (&server, 50, &[Mishap::AnswerLost, Mishap::Refused(500)]),
        (&server, 110, &[Mishap::AnswerLost, Mishap::Refused(409), Mishap::Refused(409), Mishap::Refused(409)]),
    ];
    for ((rest, api_version, body), seconds, mishaps) in cases {
        on_paused_clock(async {
            let rig = Rig::new(Settings { operation_duration: Duration::from_secs(seconds), ..Settings::default() }, 0);
            let (rules, ledger, group) = (Rules::default(), Notebook::default(), group("ours"));
            rig.azure.cloud().put(group.as_str(), json!({"location": "westus2"})).unwrap();
            rig.azure.cloud().put(&format!("{group}/providers/{ZONE}"), json!({"location": "global"})).unwrap();
            let id: ArmId = format!("{group}/providers/{rest}").parse().unwrap();

            let create = Fixed { present: vec![Desired::new(id.clone(), *api_version, body.clone())], absent: vec![] };
            rig.azure.foretell(mishaps);
            for _ in mishaps {
                rig.pass(&create, &rules, &ledger, &lone_claimant(), None).await;
                sleep(Duration::from_secs(15)).await;
            }
            assert!(rig.azure.take_writes()[0].is_applied());

            let delete = Fixed { present: vec![], absent: vec![Removal::new(id.clone(), *api_version)] };
            assert_eq!(rig.settle(&delete, &rules, &ledger).await.resources[0].result, Ok(End::Settled));
            sleep(Duration::from_mins(10)).await;
            assert_eq!(rig.azure.cloud().get(id.as_str()), None, "{mishaps:?}");
        });
    }
}
