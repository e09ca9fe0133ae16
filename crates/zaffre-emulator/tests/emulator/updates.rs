//! What an update may and may not say.

use serde_json::{Value, json};
use zaffre_catalog::arm;

use crate::client::{Azure, GROUP, id};

fn with(properties: &Value) -> Value {
    json!({ "location": "westus2", "properties": properties })
}

#[test]
fn every_type_takes_its_own_body_back_and_stays_as_it_is() {
    let (mut failures, mut checked) = (Vec::new(), 0);
    for name in arm::type_names() {
        let (mut azure, mut segments) = (Azure::with_group(), name.split('/'));
        let mut path = format!("{GROUP}/providers/{}", segments.next().unwrap());
        let version = arm::api_versions(name).last().unwrap();
        let definition = arm::resource_type(name, version).unwrap();
        let fixed = definition.name_limits.values.first().and_then(Value::as_str);
        // These definitions contradict themselves: a name is a number, or a location is required and never shown.
        let is_hidden = definition.body.property("location").is_some_and(|location| location.write_only);
        if is_hidden || name.ends_with("/updateDomains") {
            continue;
        }
        for (index, segment) in segments.enumerate() {
            let is_last = index + 1 == name.matches('/').count();
            path = format!("{path}/{segment}/{}", fixed.filter(|_| is_last).unwrap_or("example"));
            // A type that needs more than a location is left to the test of recorded deployments.
            drop(azure.cloud.put(&path, json!({ "location": "westus2" })));
        }
        let url = format!("{path}?api-version={version}");
        if azure.put(&url, &with(&json!({}))) == "done" {
            checked += 1;
            failures.extend(azure.echo(&url).err());
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(checked > 250, "only {checked} were made");
}

#[test]
fn an_unchangeable_field_refuses_only_another_value() {
    let (mut azure, address) = (Azure::with_group(), id("Network/publicIPAddresses/a"));
    let body = |zones: Value, version: Value| json!({ "location": "West US 2", "zones": zones, "properties": { "publicIPAddressVersion": version } });
    azure.make(&address, &body(json!(["1", "2"]), Value::Null));
    let cases = [
        (json!(["2", "1"]), json!("ipv4"), "done"),
        (Value::Null, Value::Null, "done"),
        (json!(["1"]), Value::Null, "400 PropertyChangeNotAllowed"),
        (Value::Null, json!("IPv6"), "400 PropertyChangeNotAllowed"),
    ];
    for (zones, version, expected) in cases {
        let body = body(zones, version);
        assert_eq!(azure.clone().put(&address, &body), expected, "{body}");
    }
}

#[test]
fn a_default_does_not_replace_an_unchangeable_field_that_is_left_out() {
    let (mut azure, address) = (Azure::with_group(), id("Network/publicIPAddresses/a"));
    azure.make(&address, &with(&json!({ "publicIPAddressVersion": "IPv6" })));
    assert_eq!(azure.make(&address, &with(&json!({})))["properties"]["publicIPAddressVersion"], "IPv6");
}

#[test]
fn fields_that_exclude_each_other_are_refused_unless_one_is_empty() {
    let (mut azure, group) = (Azure::with_group(), id("Network/networkSecurityGroups/g"));
    azure.make(&group, &with(&json!({})));
    for (prefixes, expected) in [(json!([]), "done"), (json!(["10.0.0.0/8"]), "400 InvalidParameter")] {
        let properties = json!({ "priority": 100, "sourceAddressPrefix": "*", "sourceAddressPrefixes": prefixes });
        let rule = json!({ "name": "r", "properties": properties });
        assert_eq!(azure.put(&format!("{group}/securityRules/r"), &rule), expected);
        assert_eq!(azure.put(&group, &with(&json!({ "securityRules": [rule] }))), expected);
    }
}

#[test]
fn a_container_app_needs_the_value_of_each_secret_that_a_write_names() {
    let (mut azure, app) = (Azure::with_group(), id("App/containerApps/api"));
    let holding = |secret: Value| with(&json!({ "configuration": { "secrets": [secret] } }));
    azure.make(&app, &holding(json!({ "name": "token", "keyVaultUrl": "https://v.test/s", "identity": "system" })));
    let shown = azure.make(&app, &holding(json!({ "name": "token", "value": "made-up" })));
    assert_eq!(azure.put(&app, &shown), "400 ContainerAppSecretInvalid");
    let patched = azure.send("PATCH", &app, &json!({ "tags": { "a": "b" } }));
    assert_eq!(azure.finish(&patched), "done");
}
