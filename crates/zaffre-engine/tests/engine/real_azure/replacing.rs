//! Edits of fields that only a new resource can have.

use http::Method;
use serde_json::{Value, json};
use zaffre_emulator::{Effect, Refusal};
use zaffre_engine::End;
use zaffre_model::Reason;

use super::{Object, in_group, located};
use crate::rig::{Notebook, crashing_after, on_paused_clock};

const ROLES: [&str; 3] = ["Reader", "Contributor", "Owner"];

async fn assignment() -> Object {
    let mut object = Object::new("authorization/v1api20220401/RoleAssignment", json!({}));
    let identity = in_group("Microsoft.ManagedIdentity/userAssignedIdentities/app");
    let principal = object.rig.azure.cloud().put(&identity, located()).unwrap()["properties"]["principalId"].take();
    object.edit(&json!({"principalId": principal}));
    give_role(&mut object, 0);
    object.applied().await
}

fn give_role(object: &mut Object, role: usize) {
    object.edit(&json!({"roleDefinitionReference": {"wellKnownName": ROLES[role]}}));
}

/// The role definitions that are assigned.
fn granted(object: &Object) -> Vec<Value> {
    let cloud = object.rig.azure.cloud();
    let ids = cloud.ids().into_iter().filter(|id| id.contains("/roleAssignments/"));
    ids.map(|id| cloud.get(&id).unwrap()["properties"]["roleDefinitionId"].take()).collect()
}

#[test]
fn a_role_assignment_is_replaced_with_the_new_one_first_and_goes_under_either_name() {
    for edits in 1..=2 {
        on_paused_clock(async {
            let mut object = assignment().await;
            for role in 1..=edits {
                let before = granted(&object);
                give_role(&mut object, role);
                object.apply().await.unwrap();
                assert_eq!(object.writes(), [Method::PUT, Method::DELETE]);
                assert!(granted(&object).len() == 1 && granted(&object) != before);
            }
            let restored = Object { ledger: Notebook::default(), ..object };
            restored.apply().await.unwrap();
            assert_eq!(restored.writes().len(), 0);
            assert_eq!((restored.delete().await, granted(&restored)), (Ok(End::Settled), Vec::new()));
        });
    }
}

#[test]
fn the_old_assignment_stays_while_the_new_one_is_refused_and_is_taken_up_again_with_its_spec() {
    on_paused_clock(async {
        let mut object = assignment().await;
        let before = granted(&object);
        object.inject("PUT", "/roleAssignments/*", Effect::Refuse(Refusal::new(403, "AuthorizationFailed", "No.")));
        give_role(&mut object, 1);
        object.apply().await.unwrap_err();
        give_role(&mut object, 0);
        object.apply().await.unwrap();
        assert_eq!((object.writes(), granted(&object)), (vec![Method::PUT], before));
    });
}

#[test]
fn a_crash_at_any_step_of_a_replacement_leaves_no_gap_and_in_the_end_no_old_grant() {
    for (steps, is_deleted) in (0..24).flat_map(|steps| [(steps, false), (steps, true)]) {
        on_paused_clock(async {
            let mut object = assignment().await;
            for role in 1..=2 {
                let before = granted(&object);
                give_role(&mut object, role);
                crashing_after(steps, object.apply()).await;
                assert!(!granted(&object).is_empty(), "{steps}");
                if is_deleted && role == 2 {
                    assert_eq!((object.delete().await, granted(&object)), (Ok(End::Settled), Vec::new()), "{steps}");
                } else {
                    object.apply().await.unwrap();
                    assert!(granted(&object).len() == 1 && granted(&object) != before, "{steps}");
                }
            }
        });
    }
}

#[test]
fn a_link_goes_first_since_it_has_a_name_but_not_for_a_network_that_is_missing() {
    on_paused_clock(async {
        let zone = in_group("Microsoft.Network/privateDnsZones/privatelink.blob.core.windows.net");
        let [one, other] = ["one", "other"].map(|name| in_group(&format!("Microsoft.Network/virtualNetworks/{name}")));
        let network =
            json!({"location": "westus2", "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}});
        let to = |vnet: &str| json!({"virtualNetwork": {"reference": {"armId": vnet}}});
        let spec = json!({"owner": {"armId": zone}, "location": "global", "registrationEnabled": false});
        let mut link = Object::new("network/v1api20240601/PrivateDnsZonesVirtualNetworkLink", spec);
        link.put(&zone, json!({"location": "global"}));
        link.put(&one, network.clone());
        link.edit(&to(&one));
        link = link.applied().await;

        link.edit(&to(&other));
        assert_eq!(
            (link.apply().await.unwrap_err().reason, link.writes()),
            (Reason::AzureResourceNotFound, Vec::new())
        );
        link.put(&other, network);
        link.patch(json!({"tags": {"team": "theirs"}, "properties": {"resolutionPolicy": "NxDomainRedirect"}}));
        link.apply().await.unwrap();
        let shown = link.shown();
        assert_eq!([&shown["tags"]["team"], &shown["properties"]["resolutionPolicy"]], ["theirs", "NxDomainRedirect"]);
        assert_eq!(link.writes(), [Method::DELETE, Method::PUT]);
        assert_eq!(link.shown()["properties"]["virtualNetwork"]["id"], other);
    });
}
