//! Every form of long-running operation.

use serde_json::{Value, json};
use zaffre_emulator::Form;

use crate::client::{Azure, GROUP, id};

fn disk() -> (String, Value) {
    (id("Compute/disks/d"), json!({ "location": "westus2" }))
}

#[test]
fn each_form_has_its_status_and_headers() {
    let cases = [
        (Form::Sync, 201, false, false, json!("Succeeded")),
        (Form::SyncWithLocation, 201, false, true, json!("Succeeded")),
        (Form::AsyncOperation, 201, true, false, json!("Creating")),
        (Form::Accepted, 202, true, true, Value::Null),
        (Form::Location, 202, false, true, json!("Creating")),
        (Form::ProvisioningState, 201, false, false, json!("Creating")),
    ];
    let (url, body) = disk();
    for (form, status, has_status_url, has_location, state) in cases {
        let mut azure = Azure::with_group();
        azure.cloud.settings.form = Some(form);
        let answer = azure.send("PUT", &url, &body);
        let headers = (answer.header("azure-asyncoperation").is_some(), answer.header("location").is_some());
        assert_eq!((answer.status, headers), (status, (has_status_url, has_location)), "{form:?}");
        assert_eq!(azure.get(&url).body["properties"]["provisioningState"], state, "{form:?}");
        assert_eq!(azure.finish(&answer), "done", "{form:?}");
        assert_eq!(azure.get(&url).body["properties"]["provisioningState"], "Succeeded", "{form:?}");
        assert_eq!(azure.delete(&url), "done", "{form:?}");
        assert_eq!(azure.send("HEAD", &url, &Value::Null).status, 404, "{form:?}");
    }
}

#[test]
fn an_identity_names_its_own_location_only_when_it_is_made() {
    let (mut azure, url) = (Azure::with_group(), id("ManagedIdentity/userAssignedIdentities/i"));
    for expected in [(201, Some(url.as_str())), (200, None)] {
        let answer = azure.send("PUT", &url, &json!({ "location": "westus2" }));
        assert_eq!((answer.status, answer.header("location")), expected);
    }
}

#[test]
fn both_poll_urls_follow_the_operation() {
    let (mut azure, (url, body)) = (Azure::with_group(), disk());
    azure.cloud.settings.retry_after = 7;
    let answer = azure.send("PUT", &url, &body);
    let (status, result) = (answer.header("azure-asyncoperation").unwrap(), answer.header("location").unwrap());
    assert_eq!(azure.get(status).body["status"], "InProgress");
    assert_eq!((azure.get(result).status, azure.get(result).header("retry-after")), (202, Some("7")));
    assert_eq!(azure.cloud.busy_ids(), [url.as_str()]);
    azure.wait(1);
    assert_eq!(azure.get(status).body["status"], "Succeeded");
    assert_eq!(azure.get(result).body["id"], url);
}

#[test]
fn a_busy_resource_takes_no_other_write() {
    let (mut azure, (url, body)) = (Azure::with_group(), disk());
    azure.send("PUT", &url, &body);
    assert_eq!(azure.send("PUT", &url, &body).verdict(), "409 Conflict");
    assert_eq!(azure.send("DELETE", &url, &Value::Null).verdict(), "409 Conflict");
}

#[test]
fn a_group_that_is_being_deleted_takes_nothing_new_and_cancels_what_runs() {
    let (mut azure, (url, body)) = (Azure::with_group(), disk());
    azure.cloud.settings.operation_duration *= 100;
    let creation = azure.send("PUT", &url, &body);
    azure.cloud.settings.operation_duration /= 10;
    let first = azure.send("DELETE", GROUP, &Value::Null);
    assert_eq!(azure.send("DELETE", GROUP, &Value::Null).header("location"), first.header("location"));
    assert_eq!(azure.send("PUT", &id("Compute/disks/e"), &body).verdict(), "409 ResourceGroupBeingDeleted");
    azure.wait(3);
    assert_eq!(azure.cloud.ids(), [GROUP]);
    azure.wait(60);
    assert_eq!(azure.get(creation.header("azure-asyncoperation").unwrap()).body["status"], "Canceled");
    assert!(azure.cloud.ids().is_empty());
}
