//! What an update sends, and what it takes for drift.

use http::Method;
use serde_json::json;
use zaffre_emulator::{Effect, Refusal, SUBSCRIPTION_ID, Settings};
use zaffre_model::Reason;
use zaffre_plan::compare::parse_paths;

use super::{Object, POSTGRES, VNET, in_group, located, vnet_spec};
use crate::rig::on_paused_clock;

fn vault() -> Object {
    let properties = json!({"tenantId": SUBSCRIPTION_ID, "sku": {"family": "A", "name": "standard"}});
    let vault = Object::new("keyvault/v1api20230701/Vault", json!({"location": "westus2", "properties": properties}));
    let policy = json!({"tenantId": SUBSCRIPTION_ID, "objectId": SUBSCRIPTION_ID, "permissions": {"secrets": ["get"]}});
    vault.put(vault.id().as_str(), json!({"location": "westus2", "properties": properties}));
    let firewall = json!({"defaultAction": "Deny", "ipRules": [{"value": "203.0.113.0/24"}]});
    vault.patch(json!({"properties": {"accessPolicies": [policy], "networkAcls": firewall}}));
    vault
}

#[test]
fn a_tag_on_an_adopted_vault_leaves_its_policies_and_its_firewall_and_an_empty_list_clears_only_itself() {
    on_paused_clock(async {
        let mut vault = vault().applied().await;
        let before = vault.shown();
        vault.edit(&json!({"tags": {"team": "blue"}}));
        vault.apply().await.unwrap();
        assert_eq!((vault.writes(), &vault.shown()["properties"]), (vec![Method::PUT], &before["properties"]));

        vault.edit(&json!({"properties": {"networkAcls": {"ipRules": []}}}));
        vault.apply().await.unwrap();
        let shown = vault.shown()["properties"].take();
        assert_eq!(
            (&shown["networkAcls"]["defaultAction"], &shown["networkAcls"]["ipRules"]),
            (&json!("Deny"), &json!([]))
        );
        assert_eq!((vault.writes().len(), &shown["accessPolicies"]), (1, &before["properties"]["accessPolicies"]));
    });
}

#[test]
fn an_upgrade_from_the_first_release_does_not_clear_a_list_that_the_spec_has_always_given_as_empty() {
    on_paused_clock(async {
        let mut vault = vault().applied().await;
        let mut memory = vault.memory();
        memory.intent.as_mut().unwrap().is_of_first_release = true;
        vault.ledger.store(&vault.id(), &memory).await;
        vault.edit(&json!({"properties": {"accessPolicies": []}}));
        vault = vault.applied().await;
        vault.edit(&json!({"tags": {"team": "blue"}}));
        vault.apply().await.unwrap();
        assert_eq!(vault.shown()["properties"]["accessPolicies"].as_array().unwrap().len(), 1);
    });
}

#[test]
fn a_refusal_of_a_carried_field_names_it_and_the_annotation_that_leaves_it_out() {
    for is_late in [false, true] {
        on_paused_clock(async {
            let mut network = Object::new(VNET, vnet_spec()).applied().await;
            network.patch(json!({"properties": {"dhcpOptions": {"dnsServers": ["10.0.0.4"]}}}));
            network.edit(&json!({"tags": {"team": "blue"}}));
            let refusal = Refusal::new(400, "InvalidValue", "The DNS servers are out of range.");
            network.inject(
                "PUT",
                "/subject",
                if is_late { Effect::FailOperation(refusal) } else { Effect::Refuse(refusal) },
            );
            let message = network.apply().await.unwrap_err().message;
            assert!(message.contains("zaffre.dev/omit-fields=properties.dhcpOptions.dnsServers. "), "{message}");

            network.rig.azure.cloud().clear_faults();
            network.rules.omitted = parse_paths("properties.dhcpOptions.dnsServers").unwrap();
            network.apply().await.unwrap();
            assert!(network.shown()["properties"]["dhcpOptions"]["dnsServers"][0].is_null());
        });
    }
}

#[test]
fn a_refusal_does_not_repeat_a_secret_that_the_write_has_only_carried() {
    for effect in [Effect::Refuse, Effect::FailOperation] {
        on_paused_clock(async {
            let mut network = Object::new(VNET, vnet_spec()).applied().await;
            network.patch(json!({"tags": {"adminPassword": "hunter2"}, "properties": {"flowTimeoutInMinutes": 9}}));
            network.edit(&json!({"tags": {"team": "blue"}}));
            network.inject("PUT", "/subject", effect(Refusal::new(400, "InvalidValue", "'hunter2' is too short.")));
            let message = network.apply().await.unwrap_err().message;
            assert!(message.contains("'***' is too short"), "{message}");
        });
    }
}

#[test]
fn an_empty_block_clears_in_the_edit_that_empties_it_and_in_no_other() {
    on_paused_clock(async {
        let mut network = Object::new(VNET, vnet_spec());
        network.edit(&json!({"dhcpOptions": {}}));
        network = network.applied().await;
        network.patch(json!({"properties": {"dhcpOptions": {"dnsServers": ["10.0.0.4"]}}}));
        network.edit(&json!({"tags": {"team": "blue"}}));
        network.apply().await.unwrap();
        assert_eq!(network.shown()["properties"]["dhcpOptions"]["dnsServers"][0], "10.0.0.4");

        network.edit(&json!({"dhcpOptions": null}));
        network.apply().await.unwrap();
        network.patch(json!({"properties": {"dhcpOptions": {"dnsServers": ["10.0.0.4"]}}}));
        network.edit(&json!({"dhcpOptions": {}}));
        network.apply().await.unwrap();
        assert!(network.shown()["properties"]["dhcpOptions"]["dnsServers"][0].is_null());
    });
}

#[test]
fn the_children_of_others_cannot_be_omitted() {
    on_paused_clock(async {
        let mut network = Object::new(VNET, vnet_spec()).applied().await;
        network
            .put(&format!("{}/subnets/theirs", network.id()), json!({"properties": {"addressPrefix": "10.0.1.0/24"}}));
        network.rules.omitted = parse_paths("properties.subnets[]").unwrap();
        network.edit(&json!({"tags": {"team": "blue"}}));
        network.apply().await.unwrap();
        assert_eq!(network.shown()["properties"]["subnets"][0]["name"], "theirs");
    });
}

#[test]
fn a_replica_is_edited_without_its_source_unless_its_create_has_failed() {
    on_paused_clock(async {
        let source = in_group("Microsoft.DBforPostgreSQL/flexibleServers/main");
        let spec =
            json!({"location": "westus3", "createMode": "Replica", "sourceServerResourceReference": {"armId": source}});
        let mut replica = Object::new(POSTGRES, spec);
        replica.put(&source, located());
        replica.inject(
            "PUT",
            "/subject",
            Effect::FailOperation(Refusal::new(500, "InternalServerError", "Try again.")),
        );
        replica.apply().await.unwrap_err();
        replica.rig.azure.cloud().clear_faults();
        replica.apply().await.unwrap();
        replica.edit(&json!({"tags": {"team": "blue"}}));
        replica.apply().await.unwrap();
        let writes = replica.rig.azure.take_writes();
        let modes: Vec<_> = writes.iter().map(|write| write.body["properties"]["createMode"].as_str()).collect();
        assert_eq!(modes, [Some("Replica"), Some("Replica"), None]);
    });
}

#[test]
fn a_plan_under_an_autoscale_setting_keeps_its_size_until_the_spec_changes_it() {
    on_paused_clock(async {
        let spec = json!({"location": "westus2", "sku": {"name": "S1", "capacity": 2}});
        let mut plan = Object::new("web/v1api20220301/ServerFarm", spec).applied().await;
        let setting = in_group("Microsoft.Insights/autoscalesettings/scale");
        for (is_enabled, writes) in [(false, 1), (true, 0)] {
            let properties = json!({"enabled": is_enabled, "targetResourceUri": plan.id(), "profiles": []});
            plan.put(&setting, json!({"location": "westus2", "properties": properties}));
            plan.patch(json!({"sku": {"capacity": 7}}));
            plan.apply().await.unwrap();
            assert_eq!(plan.writes().len(), writes);
        }
        for (edit, capacity) in [(json!({"tags": {"a": "b"}}), 7), (json!({"sku": {"capacity": 3}}), 3)] {
            plan.edit(&edit);
            plan.apply().await.unwrap();
            assert_eq!((plan.writes().len(), &plan.shown()["sku"]["capacity"]), (1, &json!(capacity)));
        }
    });
}

#[test]
fn a_sites_settings_are_compared_where_azure_shows_them_and_sent_once_where_it_does_not() {
    for version in ["v1api20220301", "v20250501"] {
        on_paused_clock(async {
            let spec = json!({"location": "westus2", "siteConfig": {"minTlsVersion": "1.2"}});
            let site = Object::new(&format!("web/{version}/Site"), spec).applied().await;
            let config = format!("{}/config/web", site.id());
            site.put(&config, json!({"properties": {"minTlsVersion": "1.0", "ftpsState": "Disabled"}}));
            site.apply().await.unwrap();
            let shown = site.rig.azure.cloud().get(&config).unwrap()["properties"].take();
            assert_eq!(
                (site.writes().len(), &shown["minTlsVersion"], &shown["ftpsState"]),
                (1, &json!("1.2"), &json!("Disabled"))
            );

            let mut adopter = Object { ledger: crate::rig::Notebook::default(), ..site };
            adopter.apply().await.unwrap();
            assert_eq!(adopter.writes().len(), 0);
            adopter.edit(&json!({"siteConfig": {"appSettings": [{"name": "MODE", "value": "new"}]}}));
            for (is_imported, writes) in [(true, 0), (false, 1)] {
                (adopter.ledger, adopter.rules.is_imported) = (crate::rig::Notebook::default(), is_imported);
                adopter.apply().await.unwrap();
                adopter.apply().await.unwrap();
                assert_eq!(adopter.writes().len(), writes, "{version}");
            }
        });
    }
}

#[test]
fn an_edit_of_a_fixed_field_says_that_it_cannot_change() {
    on_paused_clock(async {
        let spec =
            json!({"location": "westus2", "kind": "StorageV2", "sku": {"name": "Standard_LRS"}, "isHnsEnabled": false});
        let mut account = Object::new("storage/v1api20230101/StorageAccount", spec).applied().await;
        account.edit(&json!({"isHnsEnabled": true}));
        let message = account.apply().await.unwrap_err().message;
        assert!(message.starts_with("properties.isHnsEnabled cannot change once the resource exists"), "{message}");
        assert_eq!(account.writes(), [Method::PUT]);
    });
}

#[test]
fn a_provider_is_registered_when_azure_asks_or_else_the_object_says_who_must() {
    on_paused_clock(async {
        let settings =
            Settings { unregistered_providers: ["Microsoft.Network".to_owned()].into(), ..Settings::default() };
        let network = Object::under(settings, VNET, vnet_spec());
        network.inject("POST", "/register", Effect::Refuse(Refusal::new(403, "AuthorizationFailed", "No.")));
        let problem = network.apply().await.unwrap_err();
        assert_eq!(problem.reason, Reason::ProviderNotRegistered);
        assert!(problem.message.contains("az provider register --namespace Microsoft.Network"), "{problem}");
        network.rig.azure.cloud().clear_faults();
        network.apply().await.unwrap();
    });
}

#[test]
fn a_provider_that_refuses_every_precondition_gets_its_writes_without() {
    on_paused_clock(async {
        let settings =
            Settings { refuses_preconditions: ["Microsoft.Network".to_owned()].into(), ..Settings::default() };
        let mut network = Object::under(settings, VNET, vnet_spec());
        for team in ["blue", "green"] {
            network.edit(&json!({"tags": {"team": team}}));
            for _ in 0..4 {
                assert!(network.apply().await.unwrap_err().reason.is_code("PreconditionFailed"));
            }
            network.apply().await.unwrap();
            assert_eq!(network.shown()["tags"]["team"], team);
        }
    });
}
