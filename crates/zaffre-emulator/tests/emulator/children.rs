//! Children that come with their parent: settings, a site's `config/web`, and Cosmos DB's throughput.

use serde_json::{Value, json};
use zaffre_emulator::Form;

use crate::client::{Azure, GROUP, id};

fn with(properties: &Value) -> Value {
    json!({ "location": "westus2", "properties": properties })
}

#[test]
fn a_setting_exists_as_long_as_its_parent_and_a_delete_only_resets_it() {
    for form in [Form::Sync, Form::Accepted] {
        let (mut azure, server) = (Azure::with_group(), id("Sql/servers/s"));
        azure.cloud.settings.form = Some(form);
        let (only, database) =
            (format!("{server}/azureADOnlyAuthentications/default"), format!("{server}/databases/d"));
        let encryption = format!("{database}/transparentDataEncryption/current");
        azure.make(&server, &with(&json!({})));
        azure.make(&database, &with(&json!({})));
        assert_eq!(azure.get(&encryption).body["properties"]["state"], "Enabled");
        assert_eq!(azure.delete(&encryption), "405 MethodNotAllowed");

        let default = azure.get(&only).body;
        assert_eq!(default["properties"]["azureADOnlyAuthentication"], false);
        azure.make(&only, &json!({ "properties": { "azureADOnlyAuthentication": true } }));
        azure.make(&server, &with(&json!({})));
        assert_eq!(azure.get(&only).body["properties"]["azureADOnlyAuthentication"], true);
        assert_eq!(azure.delete(&only), "done");
        assert_eq!(azure.get(&only).body, default);
        assert_eq!(azure.cloud.ids(), [GROUP, &server, &database]);
        azure.delete(&server);
        assert_eq!(azure.cloud.get(&only), None);
    }
}

#[test]
fn a_sites_settings_live_in_config_web_at_every_version() {
    for version in ["2022-03-01", "2025-03-01", "2025-05-01"] {
        let (mut azure, path) = (Azure::with_group(), id("Web/sites/shop"));
        let (site, config) =
            (format!("{path}?api-version={version}"), format!("{path}/config/web?api-version={version}"));
        let secret = json!([{ "name": "A", "value": "hush", "connectionString": "hush" }]);
        let settings = json!({
            "linuxFxVersion": "NODE|22-lts", "minTlsVersion": "1.3", "appSettings": secret, "connectionStrings": secret,
        });
        let shown = azure.make(&site, &with(&json!({ "siteConfig": settings })))["properties"]["siteConfig"].take();
        assert_eq!((&shown["linuxFxVersion"], &shown["alwaysOn"]), (&json!("NODE|22-lts"), &json!(false)));
        assert_eq!(shown.get("minTlsVersion"), Some(&Value::Null));

        azure.make(&site, &with(&json!({ "siteConfig": { "ftpsState": "disabled" } })));
        let whole = azure.make(&config, &json!({ "properties": { "alwaysOn": true, "appSettings": secret } }));
        assert_eq!([&whole["properties"]["minTlsVersion"], &whole["properties"]["ftpsState"]], ["1.3", "Disabled"]);
        let shown = azure.get(&site).body;
        assert_eq!(shown["properties"]["siteConfig"]["alwaysOn"], true);
        assert!(!format!("{whole}{shown}").contains("hush"));
        assert_eq!((azure.echo(&site), azure.echo(&config)), (Ok(()), Ok(())));
        assert_eq!(azure.get(&config).body, whole);
        assert_eq!(azure.delete(&config), "405 MethodNotAllowed");
    }
}

#[test]
fn an_outsider_changes_a_sites_settings_through_the_site_or_its_child() {
    let (mut azure, site) = (Azure::with_group(), id("Web/sites/shop"));
    let config = format!("{site}/config/web");
    azure.cloud.put(&site, with(&json!({}))).unwrap();
    azure.cloud.put(&config, json!({ "properties": { "minTlsVersion": "1.0" } })).unwrap();
    let patch = json!({ "properties": { "siteConfig": { "linuxFxVersion": "NODE|18-lts" } } });
    assert_eq!(azure.cloud.patch(&site, patch).unwrap()["properties"]["siteConfig"]["linuxFxVersion"], "NODE|18-lts");
    let shown = azure.get(&config).body["properties"].take();
    assert_eq!([&shown["minTlsVersion"], &shown["linuxFxVersion"]], ["1.0", "NODE|18-lts"]);
}

#[test]
fn the_options_of_a_cosmos_database_become_its_throughput() {
    let (mut azure, account) = (Azure::with_group(), id("DocumentDB/databaseAccounts/books"));
    azure.make(&account, &with(&json!({})));
    let scaling = json!({ "maxThroughput": 4000 });
    let cases = [
        (json!({}), Value::Null),
        (json!({ "throughput": 500 }), json!({ "throughput": 500 })),
        (json!({ "autoscaleSettings": scaling }), json!({ "throughput": 400, "autoscaleSettings": scaling })),
    ];
    for (options, expected) in cases {
        let (mut azure, database) = (azure.clone(), format!("{account}/sqlDatabases/d"));
        let shown = azure.make(&database, &json!({ "properties": { "resource": { "id": "d" }, "options": options } }));
        assert_eq!(shown["properties"].get("options"), None);
        assert_eq!(azure.echo(&database), Ok(()));
        let throughput = azure.get(&format!("{database}/throughputSettings/default"));
        assert_eq!(throughput.status, if expected.is_null() { 404 } else { 200 });
        assert_eq!(throughput.body["properties"]["resource"], expected);
    }
}
