//! What Azure accepted, the emulator accepts.

use serde_json::{Value, json};

use super::{items, path, read, text, unzip};
use crate::client::{Azure, GROUP, id};

/// Tries every request again and again until none more succeeds, and gives the last verdicts of the rest.
fn in_dependency_order<'a>(mut pending: Vec<&'a Value>, mut attempt: impl FnMut(&'a Value) -> String) -> Vec<String> {
    loop {
        let mut failures = Vec::new();
        let before = pending.len();
        pending.retain(|request| {
            let verdict = attempt(request);
            let failed = verdict != "done";
            failures.extend(failed.then(|| format!("{}: {verdict}", request["path"])));
            failed
        });
        if pending.len() == before {
            return failures;
        }
    }
}

fn url(request: &Value) -> String {
    format!("{}?api-version={}", text(&request["path"]), text(&request["apiVersion"]))
}

/// The request, less what the recorded client had learnt from a subscription that was not empty.
fn own_request(object: &Value) -> Value {
    let mut request = object["request"].clone();
    for ignored in items(&object["ignore"]).iter().filter(|ignored| ignored["reason"] == "extension") {
        match request["body"].pointer_mut(text(&ignored["path"])) {
            Some(Value::Array(children)) => children.clear(),
            Some(create_mode) if create_mode == "recover" => *create_mode = "default".into(),
            _ => {}
        }
    }
    request
}

fn run_case(case: &Value) -> Vec<String> {
    let requests: Vec<_> = items(&case["objects"]).iter().map(own_request).collect();
    let mut azure = Azure::empty();
    let mut failures = in_dependency_order(requests.iter().collect(), |request| {
        let answer = azure.send("PUT", &url(request), &request["body"]);
        match azure.finish(&answer) {
            done if done == "done" => done,
            verdict => format!("PUT {verdict} {}", answer.body["error"]["message"]),
        }
    });

    failures.extend(requests.iter().filter_map(|request| azure.echo(&url(request)).err()));

    // Deepest first, and what has no DELETE is left to go with its parent.
    let mut deepest_first: Vec<_> = requests.iter().collect();
    deepest_first.sort_by_key(|request| std::cmp::Reverse(text(&request["path"]).matches('/').count()));
    let groups = deepest_first.extract_if(.., |request| !text(&request["path"]).contains("/providers/")).collect();
    for batch in [deepest_first, groups] {
        failures.extend(in_dependency_order(batch, |request| match azure.delete(&url(request)) {
            verdict if verdict.starts_with("404") || verdict.starts_with("405") => "done".to_owned(),
            verdict => verdict,
        }));
    }
    failures.extend(azure.cloud.ids().into_iter().map(|id| format!("{id} remains")));
    failures
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_golden_case_is_accepted_and_deleted_without_remains() {
    let folders = std::fs::read_dir(path("golden-requests")).unwrap().map(Result::unwrap);
    let names = folders.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name().into_string().unwrap());
    let cases: Vec<_> = names.map(|name| read(&format!("golden-requests/{name}/expected.json"))).collect();
    assert_eq!(cases.len(), 112);
    let failures: Vec<_> = cases.iter().flat_map(run_case).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_type_beyond_aso_is_created_read_and_deleted() {
    let selection = read("arm-types/selection.json");
    assert_eq!(items(&selection["beyondAso"]).len(), 14);
    for entry in items(&selection["beyondAso"]) {
        let (type_name, version) = text(entry).split_once('@').unwrap();
        let mut segments = type_name.split('/');
        let namespace = segments.next().unwrap();
        let in_tenant = namespace == "Microsoft.Management";
        let mut azure = Azure::with_group();
        let mut path = if in_tenant { format!("/providers/{namespace}") } else { id(&namespace["Microsoft.".len()..]) };
        let mut url = String::new();
        for segment in segments {
            path = format!("{path}/{segment}/example");
            url = format!("{path}?api-version={version}");
            let body = json!({ "location": "westus2", "properties": { "level": "CanNotDelete" } });
            assert_eq!(azure.make(&url, &body)["id"], path);
        }
        assert_eq!(azure.delete(&url), "done", "{entry}");
        assert_eq!(azure.get(&url).status, if in_tenant { 403 } else { 404 }, "{entry}");
        assert_eq!(azure.delete(GROUP), "done", "{entry}");
    }
}

/// Only the checks of a body apply, since a pair comes without the resources around it.
#[test]
#[ignore = "needs ../shared/reference"]
fn no_body_that_azure_accepted_is_refused_as_malformed() {
    let mut failures = Vec::new();
    let mut checked = 0;
    for line in unzip("settled/pairs.jsonl.gz").lines() {
        let pair: Value = serde_json::from_str(line).unwrap();
        let (path, mut azure) = (text(&pair["id"]), Azure::empty());
        azure.cloud.settings.accept_unknown_types = true;
        let parent =
            json!({ "location": "westus2", "properties": { "addressSpace": { "addressPrefixes": ["0.0.0.0/0"] } } });
        for (end, _) in path.match_indices('/') {
            // Every other prefix is no id, and some parents are only valid as global.
            let made = azure.cloud.put(&path[..end], parent.clone());
            drop(made.or_else(|_| azure.cloud.put(&path[..end], json!({ "location": "global" }))));
        }
        let answer = azure.send("PUT", &format!("{path}?api-version={}", text(&pair["apiVersion"])), &pair["put"]);
        let lacks_neighbour = ["NotFound", "InvalidResourceReference", "FailedIdentityOperation", "DoesNotExist"]
            .iter()
            .any(|code| answer.verdict().ends_with(code));
        checked += usize::from(answer.status < 300);
        if answer.status >= 300 && !lacks_neighbour {
            failures.push(format!("{} {}: {}", pair["type"], pair["apiVersion"], answer.body));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(checked > 900, "only {checked} were accepted");
}
