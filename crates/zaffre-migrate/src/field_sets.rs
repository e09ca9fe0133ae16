//! What one field manager owns, spelt anew for a schema that merges lists and maps by other rules.
//!
//! A set is the `fieldsV1` of an entry of `managedFields`. Its steps are `f:NAME` for a field, `k:{KEYS}` for an item of
//! a keyed list and `v:VALUE` for one of a set. `.` stands for the value itself, and so does a set with no steps.

use serde_json::{Map, Value, json};

use super::{items, text};

const ITSELF: &str = ".";

/// How server-side apply merges a value.
#[derive(PartialEq)]
enum Merge<'a> {
    AsWhole,
    ByField,
    ByKeys(&'a [Value]),
    ByValue,
}

impl<'a> Merge<'a> {
    fn of(value: &Value, schema: &'a Value) -> Self {
        match (value, text(&schema["x-kubernetes-list-type"])) {
            (Value::Array(_), "map") => Self::ByKeys(items(&schema["x-kubernetes-list-map-keys"])),
            (Value::Array(_), "set") => Self::ByValue,
            (Value::Object(_), _) if schema["x-kubernetes-map-type"] != "atomic" => Self::ByField,
            _ => Self::AsWhole,
        }
    }
}

/// What matters of the one who owns a set.
pub(super) struct Manager {
    pub is_applier: bool,
    /// The fields that it does not get when a value that it owned as a whole is split.
    pub disowned: &'static [&'static str],
}

impl Manager {
    /// The `set` that it had of `value` under the schema `from`, as the schema `to` needs it.
    pub fn refit(&self, set: &Value, value: &Value, [from, to]: [&Value; 2]) -> Value {
        let Some(steps) = set.as_object().filter(|_| !value.is_null()) else { return set.clone() };
        if Merge::of(value, to) == Merge::AsWhole || steps.is_empty() && Merge::of(value, from) == Merge::AsWhole {
            return self.all_of(value, to);
        }
        let refit = |(step, inner): (&String, &Value)| {
            if let Some(name) = step.strip_prefix("f:") {
                let mut inner = self.refit(inner, &value[name], [from, to].map(|schema| field_schema(schema, name)));
                // The server takes it for granted that an applier owns the object around its fields only where the
                // schema names that object. Elsewhere it would leave a null behind.
                if self.is_applier && to["properties"].get(name).is_none() && inner != json!({}) {
                    inner[ITSELF] = json!({});
                }
                return (step.clone(), inner);
            }
            let Some(item) = items(value).iter().find(|item| leads_to(step, item)) else {
                return (step.clone(), inner.clone());
            };
            let new_step = step_to(item, &Merge::of(value, to), &to["items"]);
            let inner = if step.starts_with("k:") && new_step.starts_with("k:") {
                self.refit(inner, item, [&from["items"], &to["items"]])
            } else {
                self.all_of(item, &to["items"])
            };
            // The server escapes more signs than we do, and its spelling must not pass for a change.
            (if parsed(step) == parsed(&new_step) { step.clone() } else { new_step }, inner)
        };
        steps.iter().map(refit).collect()
    }

    fn all_of(&self, value: &Value, schema: &Value) -> Value {
        let mut steps: Map<_, _> = match Merge::of(value, schema) {
            Merge::AsWhole => Map::new(),
            Merge::ByField => (value.as_object().into_iter().flatten())
                .filter(|(name, _)| !self.disowned.contains(&name.as_str()))
                .map(|(name, inner)| (format!("f:{name}"), self.all_of(inner, field_schema(schema, name))))
                .collect(),
            merge => (items(value).iter())
                .map(|item| (step_to(item, &merge, &schema["items"]), self.all_of(item, &schema["items"])))
                .collect(),
        };
        if !steps.is_empty() {
            steps.insert(ITSELF.to_owned(), json!({}));
        }
        steps.into()
    }
}

fn field_schema<'a>(schema: &'a Value, name: &str) -> &'a Value {
    schema["properties"].get(name).unwrap_or(&schema["additionalProperties"])
}

fn parsed(step: &str) -> Option<(&str, Value)> {
    let (sort, json) = step.split_once(':')?;
    Some((sort, serde_json::from_str(json).ok()?))
}

fn leads_to(step: &str, item: &Value) -> bool {
    match parsed(step) {
        Some(("k", Value::Object(keys))) => keys.iter().all(|(name, key)| item[name] == *key),
        Some(("v", value)) => value == *item,
        _ => false,
    }
}

fn step_to(item: &Value, merge: &Merge<'_>, schema: &Value) -> String {
    let Merge::ByKeys(names) = merge else { return format!("v:{item}") };
    let key = |name| Some((name, item.get(name).or(schema["properties"][name].get("default"))?.clone()));
    format!("k:{}", names.iter().map(text).filter_map(key).collect::<Value>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keyed(keys: &[&str]) -> Value {
        json!({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys })
    }

    #[test]
    fn a_manager_owns_the_same_under_any_rule_of_merging() {
        let (plain, atomic) = (json!({}), json!({ "x-kubernetes-map-type": "atomic" }));
        let (by_name, by_both) = (keyed(&["name"]), keyed(&["name", "role"]));
        let of_values = json!({ "x-kubernetes-list-type": "set" });
        let (list, words) = (json!([{ "name": "<a>", "role": "node", "lun": 0 }]), json!(["a"]));
        let (flat, nested) = (json!({ "a": 1 }), json!({ "a": { "b": 1 } }));
        let named = json!({ "properties": { "a": {} } });

        let (whole, item) = (json!({}), json!({ ".": {}, "f:name": {}, "f:role": {} }));
        let (old_key, new_key) = (r#"k:{"name":"<a>"}"#, r#"k:{"name":"<a>","role":"node"}"#);
        let escaped = json!({ r#"k:{"name":"\u003ca\u003e"}"#: item });
        let (gone, inner) = (json!({ r#"k:{"name":"gone"}"#: item }), json!({ "f:a": { "f:b": {} } }));
        let rows = [
            (&list, [&by_name, &by_both], &escaped, json!({ new_key: item })),
            (&list, [&by_both, &by_name], &json!({ new_key: item }), json!({ old_key: item })),
            (&list, [&by_name, &by_name], &escaped, escaped.clone()),
            (&list, [&by_name, &by_both], &gone, gone.clone()),
            (&list, [&by_name, &by_both], &whole, whole.clone()),
            (&list, [&plain, &by_name], &whole, json!({ ".": {}, old_key: item })),
            (&list, [&by_name, &plain], &escaped, whole.clone()),
            (&words, [&plain, &of_values], &whole, json!({ ".": {}, r#"v:"a""#: {} })),
            (&flat, [&atomic, &plain], &whole, json!({ ".": {}, "f:a": {} })),
            (&flat, [&plain, &atomic], &json!({ "f:a": {} }), whole.clone()),
            (&flat, [&plain, &plain], &whole, whole.clone()),
            (&nested, [&named, &plain], &inner, json!({ "f:a": { ".": {}, "f:b": {} } })),
            (&nested, [&named, &named], &inner, inner.clone()),
        ];
        let manager = Manager { is_applier: true, disowned: &["lun"] };
        for (row, (value, schemas, set, expected)) in rows.into_iter().enumerate() {
            assert_eq!(manager.refit(set, value, schemas), expected, "row {row}");
            assert_eq!(manager.refit(&expected, value, schemas), expected, "row {row}, run again");
        }
    }
}
