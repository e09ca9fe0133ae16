//! Status from Azure's body.

use serde_json::{Value, json};
use zaffre_model::Secrets;
use zaffre_plan::read_back;

use crate::world::{generic, in_group, object, subject};

fn own_id() -> String {
    in_group("P/t/admin")
}

fn status(object: &Value, live: &Value, secrets: &[&str]) -> Value {
    let secrets = Secrets { fields: Vec::new(), values: secrets.iter().map(|&value| value.into()).collect() };
    read_back(&subject(object), &own_id().parse().unwrap(), live, &secrets).into()
}

#[test]
fn status_is_flattened_and_keeps_only_what_fits() {
    let live = json!({
        "Location": "l",
        "etag": 7,
        "tags": {"a": "b", "number": 1, "none": null},
        "unknown": true,
        "properties": {
            "addressSpace": {"addressPrefixes": ["10.0.0.0/8", {}]},
            "flowTimeoutInMinutes": 30.0,
            "ipAllocations": [],
            "dhcpOptions": "text",
        },
    });
    let expected = json!({
        "id": own_id(),
        "location": "l",
        "tags": {"a": "b"},
        "addressSpace": {"addressPrefixes": ["10.0.0.0/8"]},
        "flowTimeoutInMinutes": 30,
    });
    assert_eq!(status(&object("network/v1api20240301/VirtualNetwork", json!({})), &live, &[]), expected);
}

#[test]
fn the_id_is_azures_spelling_or_else_ours() {
    let vnet = object("network/v1api20240301/VirtualNetwork", json!({}));
    let respelt = own_id().to_lowercase();
    assert_eq!(status(&vnet, &json!({"id": respelt}), &[]), json!({"id": respelt}));
    for live in [Value::Null, json!([]), json!({"id": ""}), json!({"id": 1})] {
        assert_eq!(status(&vnet, &live, &[]), json!({"id": own_id()}), "{live}");
    }
}

#[test]
fn the_discriminator_picks_the_variant() {
    let live =
        json!({"properties": {"destination": {"endpointType": "storagequeue", "properties": {"queueName": "q"}}}});
    assert_eq!(
        status(&object("eventgrid/v1api20200601/EventSubscription", json!({})), &live, &[])["destination"],
        json!({"storageQueue": {"endpointType": "storagequeue", "queueName": "q"}}),
    );
}

#[test]
fn an_overlong_list_is_left_out() {
    let subnet = object("network/v1api20240301/VirtualNetworksSubnet", json!({}));
    for (length, is_shown) in [(2000, true), (2001, false)] {
        let live = json!({"properties": {"ipConfigurations": vec![json!({"id": "i"}); length]}});
        assert_eq!(status(&subnet, &live, &[]).get("ipConfigurations").is_some(), is_shown, "{length}");
    }
}

#[test]
fn echoed_secrets_are_masked_but_a_short_one_spoils_no_other_word() {
    let live = json!({"url": "https://h/?k=marked-value", "user": "admin", "host": "admin.example", "marked-value": 1});
    assert_eq!(
        status(&generic(json!({})), &live, &["marked-value\n", "admin"]),
        json!({"id": own_id(), "body": {"url": "https://h/?k=***", "user": "***", "host": "admin.example"}}),
    );
}

#[test]
fn a_place_that_a_secret_fills_is_dropped_even_when_no_secret_was_read() {
    let object = generic(json!({"body": {"list": [{}]}, "secrets": {"/list/0/value": {"name": "s", "key": "k"}}}));
    let live = json!({"List": [{"name": "added"}, {"name": "moved", "value": "old secret"}]});
    assert_eq!(status(&object, &live, &[])["body"], json!({"List": [{"name": "added"}, {"name": "moved"}]}));
}

#[test]
fn a_sensitive_field_is_dropped_at_any_api_version() {
    let live = json!({"properties": {"osProfile": {"adminUsername": "u", "adminPassword": "p"}}});
    for api_version in ["2022-03-01", "2099-01-01"] {
        let object = generic(json!({"type": "Microsoft.Compute/virtualMachines", "apiVersion": api_version}));
        assert_eq!(status(&object, &live, &[])["body"]["properties"]["osProfile"], json!({"adminUsername": "u"}));
    }
}

#[test]
fn a_short_secret_is_masked_inside_text_but_not_inside_an_id() {
    let peer = in_group("P/t/tiger");
    let live = json!({"command": "login tiger --tigers 1.2", "peer": peer});
    let expected = json!({"command": "login *** --tigers 1.2", "peer": peer});
    assert_eq!(status(&generic(json!({})), &live, &["tiger", "1"])["body"], expected);
}

#[test]
fn a_key_of_a_type_that_the_catalog_lacks_is_masked_by_its_name() {
    let body = |key: &str| {
        let url = format!("https://h/c?sig={key}&se=1");
        json!({"properties": {"primaryKey": key, "connectionString": key, "url": url, "keyName": "first", "size": 1}})
    };
    assert_eq!(status(&generic(json!({})), &body("made-up"), &[])["body"], body("***"));
}

#[test]
fn a_declared_field_keeps_its_value_and_a_setting_is_masked_by_its_label() {
    let keys =
        json!({"InstrumentationKey": "1234", "ConnectionString": "InstrumentationKey=1234;LiveEndpoint=https://h/"});
    let shown = status(&object("insights/v1api20200202/Component", json!({})), &json!({"properties": keys}), &[]);
    assert_eq!(shown["InstrumentationKey"], keys["InstrumentationKey"]);
    assert_eq!(shown["ConnectionString"], keys["ConnectionString"]);

    let config = |secret: &str| {
        json!({
            "appSettings": [{"name": "API_TOKEN", "value": secret}, {"name": "MODE", "value": "fast"}],
            "connectionStrings": [{"name": "db", "connectionString": format!("Server=db;Password={secret}")}],
        })
    };
    let live = json!({"properties": {"siteConfig": config("made-up")}});
    assert_eq!(status(&object("web/v1api20220301/Site", json!({})), &live, &[])["siteConfig"], config("***"));
}
