//! The rules of single kinds, from `quirks/mistakes.yaml`, which explains them.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::crd::admission::Rule;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Section {
    group: String,
    /// Where the paths start, by kind.
    kinds: BTreeMap<String, String>,
    /// Each is a path, what must hold there, and the message.
    rules: Vec<(String, String, String)>,
}

pub(super) fn rules(group: &str) -> Vec<Rule> {
    let sections: Vec<Section> = crate::quirks::parse(include_str!("../../../quirks/mistakes.yaml"));
    let of_section = |Section { kinds, rules, .. }: Section| {
        let starts = kinds.iter().map(|(kind, start)| {
            format!("request.kind.kind == '{kind}' ? [?dyn(object).?{}] : ", start.replace('.', ".?"))
        });
        let (start, shown) = (starts.collect::<String>(), serde_json::json!(kinds));
        let rule = |(path, holds, message): (String, String, String)| {
            let first = path.split("[]").next().unwrap_or_default();
            let holds = format!("({start}[]).all(spec, {})", at_each("spec", &path, &holds));
            let details = format!("{shown}[request.kind.kind] + {}", serde_json::json!(format!(".{first}: {message}")));
            Rule { details: Some(details), ..Rule::new(holds, first, &message) }
        };
        rules.into_iter().map(rule).collect::<Vec<_>>()
    };
    sections.into_iter().filter(|section| section.group == group).flat_map(of_section).collect()
}

/// The expression that `holds` is true of each value at a path from `start`.
fn at_each(start: &str, path: &str, holds: &str) -> String {
    let optional = |path: &str| {
        path.split('.').filter(|step| !step.is_empty()).fold(start.to_owned(), |way, step| format!("{way}.?{step}"))
    };
    match path.split_once("[]") {
        Some((list, rest)) => format!("{}.orValue([]).all(item, {})", optional(list), at_each("item", rest, holds)),
        None if path.is_empty() => format!("[{start}].all(it, {holds})"),
        None => format!("[?{}].all(it, {holds})", optional(path)),
    }
}
