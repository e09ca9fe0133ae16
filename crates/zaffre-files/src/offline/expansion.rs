//! The ARM resources that clusters and machines stand for, as far as the files alone can tell.

use std::collections::HashMap;

use serde_json::Value;
use zaffre_model::names::setting;
use zaffre_model::{Desired, Severity, Updates};

use super::assumed::{AssumedAzure, GUESSES};
use super::{Findings, Provision, Resource};

const MANAGED_BY: &str = "cluster.x-k8s.io/managed-by";

/// Each resource once, with the first object that wants it. Expects clusters before their machines.
pub fn expand<'a>(provisions: &'a [Provision], findings: &mut Findings) -> Vec<(&'a Resource, Desired)> {
    let mut azures = GUESSES.map(AssumedAzure::new);
    let (mut expanded, mut makers) = (Vec::new(), HashMap::new());
    for provision in provisions {
        let resource = &provision.resource;
        let [(wanted, report), (otherwise, _)] = match azures.each_mut().map(|azure| azure.provide(provision)) {
            [Ok(first), Ok(second)] => [first, second],
            [Err(problem), _] | [_, Err(problem)] => {
                findings.errors.push(resource.say(problem));
                continue;
            }
        };
        let mut warn = |message: String| findings.warnings.push(resource.say(message));
        for one in one_sided(&wanted, &otherwise).chain(one_sided(&otherwise, &wanted)) {
            warn(format!("{} is left out, since only Azure can tell whether the region needs it", title(one)));
        }
        for mut desired in wanted {
            let Some(other) = otherwise.iter().find(|other| other.id == desired.id) else { continue };
            if let Some(first) = makers.get(&desired.id) {
                if desired.updates != Updates::Nothing {
                    warn(format!("{} is shown for {first}; whichever comes second only borrows it", title(&desired)));
                }
                continue;
            }
            let unknown = keep_common(&mut desired.body, &other.body, "");
            if !unknown.is_empty() {
                warn(format!("{} lacks what the files cannot tell: {}", title(&desired), unknown.join(", ")));
            }
            makers.insert(desired.id.clone(), resource);
            expanded.push((resource, desired));
        }
        for event in report.events {
            warn(event.message);
        }
        if resource.annotation(MANAGED_BY).is_some() || resource.annotation(setting::RECONCILE_POLICY) == Some("skip") {
            warn("it is managed elsewhere or its policy is skip, so the requests would not be sent".to_owned());
        }
        match report.problem {
            Some(problem) if problem.severity == Severity::Error => findings.errors.push(resource.say(problem)),
            Some(problem) => warn(format!("it would not be ready after these requests: {problem}")),
            None if !report.is_done => warn("it may need further requests, which only Azure can tell".to_owned()),
            None => {}
        }
    }
    expanded
}

fn one_sided<'a>(wanted: &'a [Desired], others: &[Desired]) -> impl Iterator<Item = &'a Desired> {
    wanted.iter().filter(|one| !others.iter().any(|other| other.id == one.id))
}

fn title(desired: &Desired) -> String {
    format!("{}/{}", desired.id.arm_type().rsplit('/').next().unwrap_or_default(), desired.id.name())
}

/// Removes the fields that differ in `other`, and gives their JSON Pointers, with those of the fields that only it has.
fn keep_common(body: &mut Value, other: &Value, pointer: &str) -> Vec<String> {
    let mut unknown = Vec::new();
    match (body, other) {
        (body, other) if body == other => {}
        (Value::Object(fields), Value::Object(others)) => {
            unknown
                .extend(others.keys().filter(|key| !fields.contains_key(*key)).map(|key| format!("{pointer}/{key}")));
            fields.retain(|key, value| {
                let pointer = format!("{pointer}/{key}");
                let found = keep_common(value, others.get(key).unwrap_or(&Value::Null), &pointer);
                let is_kept = !found.contains(&pointer);
                unknown.extend(found);
                is_kept
            });
        }
        (Value::Array(items), Value::Array(others))
            if items.len() == others.len() && items.iter().all(Value::is_object) =>
        {
            for (index, (item, other)) in items.iter_mut().zip(others).enumerate() {
                unknown.extend(keep_common(item, other, &format!("{pointer}/{index}")));
            }
        }
        _ => unknown.push(pointer.to_owned()),
    }
    unknown
}
