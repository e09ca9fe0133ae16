//! Turns a status that was written for one provider contract into one for the other.

use serde_json::{Map, Value};

use crate::Contract;

/// The flags of `v1beta1`, each with its name under `status.initialization` in `v1beta2`.
const FLAGS: [(&str, &str); 2] = [("ready", "provisioned"), ("initialized", "controlPlaneInitialized")];

/// Gives a status the shape in which Cluster API reads it under this contract. One that has it stays as it is.
pub fn restate(status: &mut Value, contract: Contract) {
    match (contract, &status["failureDomains"]) {
        (Contract::V1Beta1, Value::Array(list)) => status["failureDomains"] = list.iter().filter_map(keyed).collect(),
        (Contract::V1Beta2, Value::Object(map)) => status["failureDomains"] = map.iter().map(named).collect(),
        _ => {}
    }
    for (old, new) in FLAGS {
        match contract {
            // An explicit false stays, since it tells of something that was provisioned and has failed since.
            Contract::V1Beta1 if status["initialization"][new] == true && status[old].is_null() => {
                status[old] = true.into();
            }
            Contract::V1Beta2 if status[old] == true => status["initialization"][new] = true.into(),
            _ => {}
        }
    }
    if let (Contract::V1Beta1, Some(fields)) = (contract, status.as_object_mut()) {
        fields.remove("failureDomain");
    }
}

fn keyed(domain: &Value) -> Option<(String, Map<String, Value>)> {
    let mut fields = domain.as_object()?.clone();
    Some((fields.remove("name")?.as_str()?.to_owned(), fields))
}

fn named((name, domain): (&String, &Value)) -> Map<String, Value> {
    let mut fields = domain.as_object().cloned().unwrap_or_default();
    fields.insert("name".to_owned(), name.as_str().into());
    fields
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Contract::{V1Beta1, V1Beta2};

    #[test]
    fn a_status_gets_what_its_contract_reads_and_is_then_left_alone() {
        let map = json!({ "failureDomains": { "1": { "controlPlane": true, "attributes": { "a": "b" } }, "2": {} } });
        let first = json!({ "name": "1", "controlPlane": true, "attributes": { "a": "b" } });
        let list = json!({ "failureDomains": [first, { "name": "2" }] });
        let provisioned = json!({ "ready": true, "initialization": { "provisioned": true } });
        let failed = json!({ "ready": false, "initialization": { "provisioned": true } });
        let initialized = json!({ "initialized": true, "initialization": { "controlPlaneInitialized": true } });
        let rows = [
            (V1Beta1, list.clone(), map.clone()),
            (V1Beta2, map, list),
            (V1Beta2, json!({ "ready": true }), provisioned.clone()),
            (V1Beta2, json!({ "initialized": true }), initialized),
            (V1Beta2, json!({ "ready": false }), json!({ "ready": false })),
            (V1Beta1, json!({ "ready": true }), json!({ "ready": true })),
            (V1Beta1, json!({ "initialization": { "provisioned": true } }), provisioned),
            (V1Beta1, failed.clone(), failed),
            (V1Beta1, json!({ "failureDomain": "2" }), json!({})),
            (V1Beta1, json!({ "failureDomains": [7] }), json!({ "failureDomains": {} })),
            (V1Beta2, json!({ "failureDomains": { "1": 7 } }), json!({ "failureDomains": [{ "name": "1" }] })),
            (V1Beta2, Value::Null, Value::Null),
        ];
        for (row, (contract, mut status, expected)) in rows.into_iter().enumerate() {
            for _ in 0..2 {
                restate(&mut status, contract);
                assert_eq!(status, expected, "row {row}");
            }
        }
    }
}
