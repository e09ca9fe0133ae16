//! Where two bodies of one resource differ.

use std::collections::BTreeSet;

use serde_json::Value;

/// These tell of the last write, and not of the resource. They are in lower case.
pub(super) const TRACES_OF_A_WRITE: [&str; 8] =
    ["etag", "systemdata", "changedtime", "lastmodifiedtime", "modifieddate", "updatedat", "updatedby", "updatedon"];

/// `equal`, or the JSON Pointers of what differs outside the fields with an `ignored` name.
pub(super) fn describe(one: &Value, other: &Value, ignored: &[&str]) -> String {
    let found = pointers(one, other, "", ignored);
    if found.is_empty() { "equal".to_owned() } else { format!("differs at {}", found.join(", ")) }
}

fn pointers(one: &Value, other: &Value, at: &str, ignored: &[&str]) -> Vec<String> {
    match (one, other) {
        (Value::Object(ones), Value::Object(others)) => {
            let keys: BTreeSet<_> = ones.keys().chain(others.keys()).collect();
            let keys = keys.into_iter().filter(|key| !ignored.contains(&key.to_lowercase().as_str()));
            keys.flat_map(|key| pointers(&one[key], &other[key], &format!("{at}/{key}"), ignored)).collect()
        }
        (Value::Array(ones), Value::Array(others)) if ones.len() == others.len() => {
            let pairs = ones.iter().zip(others).enumerate();
            pairs.flat_map(|(index, (one, other))| pointers(one, other, &format!("{at}/{index}"), ignored)).collect()
        }
        // Providers respell the case of ids freely, and zaffre expects that.
        (Value::String(one), Value::String(other)) if one.starts_with('/') && one.eq_ignore_ascii_case(other) => {
            Vec::new()
        }
        _ if one == other => Vec::new(),
        _ => vec![at.to_owned()],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_ignored_fields_and_the_case_of_ids_may_differ() {
        let body = json!({"id": "/a", "etag": "1", "rules": [{"name": "a"}]});
        let cases = [
            (json!({"id": "/A", "eTag": "2", "rules": [{"name": "a"}], "tags": null}), "equal"),
            (json!({"id": "/a", "rules": [{"name": "A"}], "sku": 1}), "differs at /rules/0/name, /sku"),
            (json!({"rules": []}), "differs at /id, /rules"),
        ];
        for (other, expected) in cases {
            assert_eq!(describe(&body, &other, &["etag"]), expected, "{other}");
        }
    }
}
