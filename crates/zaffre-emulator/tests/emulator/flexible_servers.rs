//! Flexible servers of PostgreSQL and MySQL.

use serde_json::{Value, json};

use crate::client::{Azure, id};

fn with(properties: &Value) -> Value {
    json!({ "location": "westus2", "properties": properties })
}

fn with_server() -> (Azure, String) {
    let (mut azure, server) = (Azure::with_group(), id("DBforPostgreSQL/flexibleServers/main"));
    azure.make(&server, &with(&json!({ "storage": { "storageSizeGB": 64 } })));
    (azure, server)
}

fn post(azure: &mut Azure, url: &str) -> String {
    let answer = azure.send("POST", url, &Value::Null);
    azure.finish(&answer)
}

#[test]
fn a_mode_that_copies_a_server_is_refused_for_one_that_exists_and_has_not_failed() {
    let cases = [
        ("DBforPostgreSQL", "Replica", "400 ReadReplicaAlreadyExistWithGivenName"),
        ("DBforPostgreSQL", "Create", "done"),
        ("DBforMySQL", "PointInTimeRestore", "400 ServerNameAlreadyExists"),
    ];
    for (provider, mode, expected) in cases {
        let (mut azure, server) = (Azure::with_group(), id(&format!("{provider}/flexibleServers/copy")));
        let body = with(&json!({ "createMode": mode, "sourceServerResourceId": "source" }));
        azure.make(&server, &body);
        assert_eq!(azure.put(&server, &body), expected, "{mode}");
        assert_eq!(azure.echo(&server), Ok(()));
        assert_eq!(azure.make(&server, &with(&json!({})))["properties"]["sourceServerResourceId"], "source");
        azure.cloud.patch(&server, json!({ "properties": { "state": "Failed" } })).unwrap();
        assert_eq!(azure.put(&server, &body), "done", "{mode}");
    }
}

#[test]
fn a_disk_only_grows() {
    let (mut azure, server) = with_server();
    for (size, expected) in [(32, "400 InvalidParameterValue"), (64, "done"), (128, "done")] {
        assert_eq!(azure.put(&server, &with(&json!({ "storage": { "storageSizeGB": size } }))), expected, "{size}");
    }
}

#[test]
fn a_stopped_server_takes_no_write_until_it_is_started() {
    let (mut azure, server) = with_server();
    let database = format!("{server}/databases/d");
    azure.make(&database, &json!({}));
    assert_eq!(post(&mut azure, &format!("{server}/stop")), "done");
    let verdicts = [azure.put(&server, &with(&json!({}))), azure.put(&database, &json!({})), azure.delete(&database)];
    assert_eq!(verdicts, ["400 ServerStoppedError"; 3]);
    assert_eq!(azure.clone().delete(&server), "done");
    assert_eq!(post(&mut azure, &format!("{server}/start")), "done");
    assert_eq!(azure.delete(&database), "done");
}

#[test]
fn a_static_setting_is_pending_from_its_change_until_a_restart() {
    let (mut azure, server) = with_server();
    let is_pending = |azure: &mut Azure, name: &str| {
        let body = json!({ "properties": { "value": "200", "source": "user-override" } });
        azure.make(&format!("{server}/configurations/{name}"), &body)["properties"]["isConfigPendingRestart"] == true
    };
    assert!(!is_pending(&mut azure, "work_mem"));
    for name in ["max_connections", "max_connections", "shared_buffers"] {
        assert!(is_pending(&mut azure, name), "{name}");
    }
    assert_eq!(post(&mut azure, &format!("{server}/restart")), "done");
    assert!(!is_pending(&mut azure, "max_connections"));
}
