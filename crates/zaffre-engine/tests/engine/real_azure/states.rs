//! States that are not done, and resources that are of no use.

use serde_json::json;
use zaffre_model::{Reason, Rules};
use zaffre_plan::{Mode, ObjectRecipe};

use super::{Inputs, Object, POSTGRES, VNET, in_group, located, vnet_spec};
use crate::rig::{lone_claimant, on_paused_clock};

#[test]
fn a_resource_that_is_unfinished_or_in_an_unknown_state_is_not_done_and_a_failed_one_is_written_again() {
    let cases =
        [("Created", Some(Reason::Reconciling)), ("Halfway", Some(Reason::UnknownState)), ("UpgradeFailed", None)];
    for (state, reason) in cases {
        on_paused_clock(async {
            let bus = Object::new("servicebus/v1api20240101/Namespace", located());
            bus.put(bus.id().as_str(), located());
            bus.patch(json!({"properties": {"provisioningState": state}}));
            let recipe = ObjectRecipe::new(&bus.subject(), bus.id(), &Inputs::new(), Mode::Write).unwrap();
            let result = async |rules| {
                bus.rig.pass(&recipe, &rules, &bus.ledger, &lone_claimant(), None).await.resources.remove(0).result
            };
            let first = result(Rules::default()).await;
            assert_eq!(bus.writes().len(), usize::from(reason.is_none()), "{state}");
            if let Some(reason) = reason {
                assert_eq!(first.unwrap_err().problem.reason, reason);
                assert!(result(Rules { ready_states: vec![state.to_owned()], ..Rules::default() }).await.is_ok());
            }
        });
    }
}

#[test]
fn a_stopped_server_says_so_and_holds_up_only_writes() {
    on_paused_clock(async {
        let mut server = Object::new(POSTGRES, located()).applied().await;
        server.patch(json!({"properties": {"state": "Stopped"}}));
        assert_eq!(server.pass().await.report.notes, ["The resource is Stopped, and must be started to be of use"]);
        server.edit(&json!({"tags": {"a": "b"}}));
        assert_eq!(server.apply().await.unwrap_err().reason, Reason::ResourceStopped);

        let spec = json!({"owner": {"armId": server.id()}, "azureName": "max_connections", "value": "200", "source": "user-override"});
        let manifest =
            json!({"kind": format!("{POSTGRES}sConfiguration"), "metadata": {"name": "setting"}, "spec": spec});
        let id = server.id();
        let setting = Object { manifest, ..server };
        assert!(setting.apply().await.unwrap_err().message.starts_with("The parent subject is Stopped"));
        assert_eq!(setting.writes().len(), 0);
        setting.rig.azure.cloud().patch(id.as_str(), json!({"properties": {"state": "Ready"}})).unwrap();
        assert!(setting.pass().await.report.notes[0].starts_with("a restart is pending"));
    });
}

#[test]
fn a_peering_is_not_ready_once_its_other_side_has_gone() {
    on_paused_clock(async {
        let hub = Object::new(VNET, vnet_spec()).applied().await;
        let (own, spoke) = (hub.id(), in_group("Microsoft.Network/virtualNetworks/spoke"));
        hub.put(
            &spoke,
            json!({"location": "westus2", "properties": {"addressSpace": {"addressPrefixes": ["10.1.0.0/16"]}}}),
        );
        let spec = json!({"owner": {"armId": own}, "remoteVirtualNetwork": {"reference": {"armId": spoke}}});
        let manifest =
            json!({"kind": format!("{VNET}sVirtualNetworkPeering"), "metadata": {"name": "out"}, "spec": spec});
        let peering = Object { manifest, ..hub }.applied().await;
        peering.put(
            &format!("{spoke}/virtualNetworkPeerings/back"),
            json!({"properties": {"remoteVirtualNetwork": {"id": own}}}),
        );
        peering.apply().await.unwrap();
        peering.rig.azure.cloud().delete(&spoke).unwrap();
        assert!(peering.apply().await.unwrap_err().message.starts_with("the peering is Disconnected"));
    });
}
