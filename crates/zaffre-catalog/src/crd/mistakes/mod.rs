//! Rules that refuse at apply what the webhooks of ASO and CAPZ do.
//!
//! They refuse only what a pass or Azure would, so they break no manifest that works, and nothing depends on them.

mod fields;
mod listed;

use zaffre_model::names::GROUP;

use super::admission::{Rule, Terms};
use crate::{Kind, KindName, kind_names, typed};

/// The first labels of the name of the policy for this kind's group. The typed kinds share that of `ArmResource`.
pub(super) fn subject(kind: &Kind) -> String {
    let service = match kind.group.strip_suffix(".azure.com") {
        Some(service) => service,
        None if kind.is_cluster_api() => "cluster-api",
        None => "arm",
    };
    format!("{service}.mistakes")
}

/// The terms for every kind of this kind's group.
pub(super) fn terms(kind: &Kind) -> Terms {
    let group = if kind.is_unreviewed() { GROUP } else { kind.group };
    let kinds: Vec<_> = kind_names().iter().filter(|name| name.group == group).map(KindName::load).collect();
    let mut terms = Terms {
        kinds: vec![(vec![group.to_owned()], kinds.iter().map(|kind| kind.plural).collect())],
        operations: &["CREATE", "UPDATE"],
        conditions: vec![("it-stays", "!has(object.metadata.deletionTimestamp)".to_owned())],
        variables: vec![("spec".to_owned(), "dyn(object.?spec.orValue({}))".to_owned())],
        rules: Vec::new(),
    };
    if kind.is_unreviewed() {
        terms.kinds.push((typed::groups().collect(), vec!["*"]));
    }
    if !kind.is_cluster_api() {
        fields::add(&mut terms, &kinds);
        terms.rules.extend([exports("secrets", "secretExpressions"), exports("configMaps", "configMapExpressions")]);
    }
    terms.rules.extend(listed::rules(group));
    terms
}

/// No two exports may go to the same key of the same Secret or ConfigMap.
fn exports(outputs: &str, expressions: &str) -> Rule {
    let outputs = format!("variables.spec.?operatorSpec.?{outputs}.orValue({{}})");
    let all = format!("{outputs}.map(name, {outputs}[name]) + variables.spec.?operatorSpec.?{expressions}.orValue([])");
    let places = format!("({all}).filter(it, it.?key.orValue('') != '').map(it, it.name + '/' + it.key)");
    let holds = format!("[{places}].all(places, places.all(a, places.exists_one(b, a == b)))");
    Rule::new(holds, "spec.operatorSpec", "two exports have the same name and key")
}
