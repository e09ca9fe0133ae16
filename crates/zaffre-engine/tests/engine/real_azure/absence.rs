//! Absence that is not a 404, and reads that an identity may not make.

use http::Method;
use serde_json::{Value, json};
use zaffre_emulator::{Effect, Fault, Refusal, SUBSCRIPTION_ID};
use zaffre_engine::End;
use zaffre_model::{Desired, Reason, Removal, Rules};

use super::{Object, VNET, in_group, located, vnet_spec};
use crate::rig::{Fixed, on_paused_clock};

#[test]
fn a_read_that_shows_nothing_is_an_absence() {
    for (status, body) in [(204, ""), (200, ""), (200, "{}")] {
        on_paused_clock(async {
            let network = Object::new(VNET, vnet_spec());
            let effect = serde_json::from_value(json!({"raw": {"status": status, "body": body}})).unwrap();
            network.rig.azure.cloud().inject(Fault::new("GET", "/subject", effect).times(1));
            network.apply().await.unwrap();
            assert!(network.memory().is_made() && network.shown() != Value::Null, "{status} {body}");
        });
    }
}

#[test]
fn a_management_group_is_created_and_deleted_although_its_absence_is_forbidden_to_read() {
    on_paused_clock(async {
        let Object { rig, ledger, .. } = Object::new(VNET, vnet_spec());
        let id: zaffre_model::ArmId = "/providers/Microsoft.Management/managementGroups/teams".parse().unwrap();
        let present = vec![Desired::new(id.clone(), "2023-04-01", json!({"properties": {"displayName": "Teams"}}))];
        let absent = vec![Removal::new(id, "2023-04-01")];
        for recipe in [Fixed { present, ..Fixed::default() }, Fixed { absent, ..Fixed::default() }] {
            assert_eq!(rig.settle(&recipe, &Rules::default(), &ledger).await.resources[0].result, Ok(End::Settled));
            assert_eq!(rig.azure.take_writes().len(), 1);
        }
    });
}

#[test]
fn a_setting_is_no_adoption_under_our_own_parent_and_goes_once_it_is_reset() {
    on_paused_clock(async {
        let server = in_group("Microsoft.Sql/servers/ledger");
        let spec = json!({"owner": {"armId": server}, "azureADOnlyAuthentication": true});
        let mut setting = Object::new("sql/v1api20211101/ServersAzureADOnlyAuthentication", spec);
        setting.put(&server, located());
        (setting.rules.adopts, setting.rules.repairs_drift) = (false, false);
        assert_eq!(setting.apply().await.unwrap_err().reason, Reason::AdoptionRefused);
        setting.rules.has_own_parent = true;
        setting.apply().await.unwrap();
        assert_eq!(setting.delete().await, Ok(End::Settled));
        assert_eq!(setting.writes(), [Method::PUT, Method::DELETE]);
        assert_eq!(setting.shown()["properties"]["azureADOnlyAuthentication"], false);
    });
}

#[test]
fn a_vault_is_created_without_the_right_to_see_deleted_ones() {
    on_paused_clock(async {
        let properties = json!({"createMode": "purgeThenCreate", "tenantId": SUBSCRIPTION_ID, "sku": {"family": "A", "name": "standard"}});
        let vault =
            Object::new("keyvault/v1api20230701/Vault", json!({"location": "westus2", "properties": properties}));
        vault.inject("GET", "/deletedVaults/*", Effect::Refuse(Refusal::new(403, "AuthorizationFailed", "No.")));
        vault.apply().await.unwrap();
        assert_eq!(vault.writes(), [Method::PUT]);
    });
}
