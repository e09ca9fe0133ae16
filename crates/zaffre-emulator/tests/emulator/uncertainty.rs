//! Answers that do not tell a client what it asked: polls, preconditions and absence, and the ids to report them by.

use serde_json::{Value, json};
use zaffre_emulator::Polls;

use crate::client::{Azure, SUBSCRIPTION, id};

fn body() -> Value {
    json!({ "location": "westus2" })
}

#[test]
fn an_operation_ends_even_if_its_polls_do_not_say_so() {
    let cases = [
        (Polls::Forbidden, "403 AuthorizationFailed", "403 AuthorizationFailed"),
        (Polls::Expired, "404 NotFound", "404 NotFound"),
        (Polls::Blank, "200", "202"),
    ];
    for (polls, of_status, of_location) in cases {
        let (mut azure, server) = (Azure::with_group(), id("Sql/servers/s"));
        azure.cloud.settings.polls = polls;
        let begun = azure.send("PUT", &server, &body());
        let status = azure.get(begun.header("azure-asyncoperation").unwrap());
        assert_eq!((status.verdict().as_str(), status.body.get("status")), (of_status, None));
        assert_eq!(azure.get(begun.header("location").unwrap()).verdict(), of_location);
        azure.wait(1);
        assert_eq!(azure.get(&server).status, 200);
    }
}

#[test]
fn a_denial_of_a_providers_locations_forbids_only_its_polls() {
    let (mut azure, server) = (Azure::with_group(), id("Sql/servers/s"));
    azure.cloud.deny("tester", &format!("{SUBSCRIPTION}/providers/Microsoft.Sql/locations"));
    assert_eq!(azure.put(&server, &body()), "403 AuthorizationFailed");
    assert_eq!(azure.get(&server).status, 200);
}

#[test]
fn a_provider_can_refuse_even_a_precondition_that_holds() {
    let (mut azure, table) = (Azure::with_group(), id("Network/routeTables/t"));
    azure.cloud.settings.refuses_preconditions = vec!["microsoft.network".to_owned()];
    let only_new = [("if-none-match", "*")];
    assert_eq!(azure.send_with("PUT", &table, &only_new, &body()).verdict(), "412 PreconditionFailed");
    assert_eq!(azure.send_with("PUT", &id("Sql/servers/s"), &only_new, &body()).status, 202);
    let shown = azure.make(&table, &body());
    let unchanged = [("if-match", shown["etag"].as_str().unwrap())];
    for method in ["PUT", "DELETE"] {
        assert_eq!(azure.send_with(method, &table, &unchanged, &body()).verdict(), "412 PreconditionFailed");
    }
}

#[test]
fn absence_is_not_always_404() {
    let mut azure = Azure::with_group();
    azure.cloud.settings.accept_unknown_types = true;
    let connection = id("DBforMySQL/servers/db/privateEndpointConnections/c");
    assert_eq!(azure.get(&connection).status, 404);
    azure.make(&id("DBforMySQL/servers/db"), &body());
    let group = "/providers/Microsoft.Management/managementGroups/teams";
    for (url, expected) in [(group, "403 AuthorizationFailed"), (&connection, "204")] {
        assert_eq!(azure.get(url).verdict(), expected);
        assert_eq!(azure.make(url, &json!({}))["id"], url);
    }
}

#[test]
fn every_answer_has_two_ids_that_the_log_holds_too() {
    let mut azure = Azure::with_group();
    let table = id("Network/routeTables/t");
    let answers =
        [azure.get(&table), azure.send("PUT", &table, &body()), azure.exchange("GET", &table, &[], String::new())];
    for (answer, logged) in answers.iter().zip(azure.cloud.requests()) {
        assert_eq!(answer.header("x-ms-request-id"), Some(logged.request_id.as_str()));
        assert_eq!(answer.header("x-ms-correlation-request-id"), Some(logged.correlation_id.as_str()));
        assert_ne!(logged.request_id, logged.correlation_id);
    }
}
