//! The records that external-dns keeps for a cluster's Services and Ingresses. A TXT record vouches for each.

use serde_json::Value;

use super::marks;

const HERITAGE: &str = "heritage=external-dns";

fn is_registry_entry(record: &Value) -> bool {
    let values = record["properties"]["txtRecords"].as_array().into_iter().flatten();
    let mut texts = values.flat_map(|value| value["value"].as_array().into_iter().flatten()).filter_map(Value::as_str);
    texts.any(|text| text.trim_start_matches('"').starts_with(HERITAGE))
}

/// Whether external-dns made the record, given all `records` of its zone.
pub(super) fn has_made(record: &Value, records: &[&Value]) -> bool {
    let name = marks::name(record).to_lowercase();
    let of_type = ["a", "aaaa", "cname"].into_iter().find(|kind| marks::is_of_type(record, &[kind]));
    let Some(kind) = of_type else { return is_registry_entry(record) };
    // An entry has the record's own name or, in newer versions, a prefix of the user's choice, the type and that name.
    let vouches = |entry: &&Value| {
        let entry = marks::name(entry).to_lowercase();
        let prefix = entry.strip_suffix(&format!("{kind}-{name}"));
        entry == name || prefix.is_some_and(|prefix| !prefix.ends_with(char::is_alphanumeric))
    };
    records.iter().filter(|entry| is_registry_entry(entry)).any(vouches)
}
