//! Registration of providers, and the list of a caller's permissions.

use serde_json::{Value, json};

use crate::client::{Azure, GROUP, SUBSCRIPTION, id};

fn without_network() -> Azure {
    let mut azure = Azure::with_group();
    azure.cloud.settings.unregistered_providers = vec!["microsoft.network".to_owned()];
    azure
}

fn state(azure: &mut Azure, subscription: &str) -> Value {
    azure.get(&format!("{subscription}/providers/Microsoft.Network")).body["registrationState"].take()
}

#[test]
fn a_provider_takes_writes_once_the_subscription_has_registered_it() {
    let (mut azure, table, body) = (without_network(), id("Network/routeTables/t"), json!({ "location": "westus2" }));
    let refused = azure.send("PUT", &table, &body);
    assert_eq!(refused.verdict(), "409 MissingSubscriptionRegistration");
    assert_eq!(refused.body["error"]["details"][0]["target"], "Microsoft.Network");
    assert_eq!(azure.get(&table).status, 404);
    let all = azure.get(&format!("{SUBSCRIPTION}/providers")).body["value"].take();
    let lacking: Vec<_> = all.as_array().unwrap().iter().filter(|it| it["registrationState"] != "Registered").collect();
    assert_eq!((lacking.len(), &lacking[0]["namespace"]), (1, &json!("Microsoft.Network")));

    let register = format!("{SUBSCRIPTION}/providers/Microsoft.Network/register");
    assert_eq!(azure.send("POST", &register, &Value::Null).body["registrationState"], "Registering");
    assert_eq!(state(&mut azure, SUBSCRIPTION), "Registering");
    assert_eq!(azure.put(&table, &body), "409 MissingSubscriptionRegistration");
    assert_eq!(state(&mut azure, SUBSCRIPTION), "Registered");
    assert_eq!(azure.put(&table, &body), "done");
    assert_eq!(azure.send("POST", &register, &Value::Null).body["registrationState"], "Registered");
    assert_eq!(state(&mut azure, &SUBSCRIPTION.replace("0000-0", "1111-0")), "NotRegistered");
    assert_eq!(azure.cloud.ids(), [GROUP, &table]);
    assert_eq!(azure.get(&format!("{SUBSCRIPTION}/providers/No.Such")).verdict(), "404 InvalidResourceNamespace");
}

#[test]
fn registering_needs_a_right_that_the_list_of_permissions_tells_of() {
    let provider = format!("{SUBSCRIPTION}/providers/Microsoft.Network");
    let register = format!("{provider}/register");
    let permissions = |scope: &str| format!("{scope}/providers/Microsoft.Authorization/permissions");
    for (denied, pattern) in [(&provider, "microsoft.network/*"), (&register, "microsoft.network/register/action")] {
        let mut azure = without_network();
        azure.cloud.deny("tester", denied);
        let refused = azure.send("POST", &register, &Value::Null);
        assert_eq!(refused.verdict(), "403 AuthorizationFailed");
        assert!(refused.body.to_string().contains("'Microsoft.Network/register/action'"), "{}", refused.body);
        assert_eq!(state(&mut azure, SUBSCRIPTION), "NotRegistered");
        let role = azure.get(&permissions(SUBSCRIPTION)).body["value"][0].take();
        assert_eq!((&role["actions"], &role["notActions"]), (&json!(["*"]), &json!([pattern])));
        assert_eq!(azure.get(&permissions(GROUP)).body["value"][0]["notActions"], json!([]));
        assert_eq!(azure.get(&permissions(&format!("{GROUP}2"))).verdict(), "404 ResourceGroupNotFound");
        azure.cloud.deny("tester", GROUP);
        assert_eq!(azure.get(&permissions(GROUP)).verdict(), "403 AuthorizationFailed");
    }
}
