//! The ValidatingAdmissionPolicies that refuse mistakes and forbid changing a field.
//!
//! A CRD's rule would answer 422, upon which `kubectl apply --force` and Flux delete the object and create it anew.
//! A policy answers 403. Flux also looks for the word "immutable", so no message has it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zaffre_model::Digest;
use zaffre_model::names::GROUP;

use super::{DIGEST, RELEASE, identity, immutability, mistakes};
use crate::Kind;

/// The label by which users find the policies and their bindings.
const LABEL: (&str, &str) = ("app.kubernetes.io/name", "zaffre");

/// What a policy says. Expressions are CEL.
pub(super) struct Terms {
    /// Lists of API groups, each with the plurals of its kinds.
    pub kinds: Vec<(Vec<String>, Vec<&'static str>)>,
    pub operations: &'static [&'static str],
    /// A request is judged only if all of these hold. Each has a name.
    pub conditions: Vec<(&'static str, String)>,
    pub variables: Vec<(String, String)>,
    pub rules: Vec<Rule>,
}

pub(super) struct Rule {
    pub holds: String,
    pub message: String,
    /// An expression that gives a more exact message.
    pub details: Option<String>,
}

impl Rule {
    /// A rule about the field with this path, as in `spec.owner`.
    pub fn new(holds: String, path: &str, message: &str) -> Self {
        Self { holds, message: format!("{path}: {message}"), details: None }
    }
}

/// A policy with its binding. It is the same whichever kinds are installed, so installations can share it.
#[derive(Debug)]
pub struct AdmissionPolicy {
    /// The name of both objects.
    pub name: String,
    /// The ValidatingAdmissionPolicy, then its binding.
    pub objects: [Value; 2],
    /// A CRD that exists only to be created in a dry run, since no status tells that a policy is in force.
    pub probe: Value,
    /// The words with which this very revision of the policy refuses the probe.
    pub answer_to_probe: String,
}

/// The policies that complete the CRDs of these kinds.
///
/// Each API group has one against mistakes. One against changes serves all kinds but those of Cluster API.
pub fn admission_policies<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> Vec<AdmissionPolicy> {
    let (mut seen, mut policies) = (BTreeSet::new(), Vec::new());
    for kind in kinds {
        let subject = if kind.is_cluster_api() { kind.plural } else { "resources" };
        if seen.insert(subject.to_owned()) {
            let terms = if kind.is_cluster_api() { immutability::terms(kind) } else { Some(identity::terms()) };
            policies.extend(terms.map(|terms| AdmissionPolicy::new(subject, terms)));
        }
        let subject = mistakes::subject(kind);
        if seen.insert(subject.clone()) {
            policies.push(AdmissionPolicy::new(&subject, mistakes::terms(kind)));
        }
    }
    policies
}

impl AdmissionPolicy {
    fn new(subject: &str, terms: Terms) -> Self {
        let (name, probe) = (format!("{subject}.{GROUP}"), probe(subject));
        let mut policy = spec(terms, &probe["metadata"]["name"]);
        let answer_to_probe = format!("revision {} is in force", Digest::of(&policy).as_str());
        // The API server reports the first validation that fails.
        if let Some(validations) = policy["validations"].as_array_mut() {
            validations.insert(0, validation(&format!("!({IS_PROBE})"), &answer_to_probe));
        }
        let binding = json!({"policyName": name, "validationActions": ["Deny"]});
        let object = |(kind, spec): (&str, Value)| {
            let annotations = json!({DIGEST: Digest::of(&spec), RELEASE: env!("CARGO_PKG_VERSION")});
            json!({
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": kind,
                "metadata": {"name": name, "labels": {LABEL.0: LABEL.1}, "annotations": annotations},
                "spec": spec,
            })
        };
        let objects =
            [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)].map(object);
        Self { name, objects, probe, answer_to_probe }
    }
}

/// The probe is the only CRD that a policy matches.
const IS_PROBE: &str = "request.resource.group == 'apiextensions.k8s.io'";

fn spec(Terms { kinds, operations, conditions, variables, rules }: Terms, probe_name: &Value) -> Value {
    let matching = |operations: &[&str], groups: &[String], plurals: &[&str]| json!({"operations": operations, "apiGroups": groups, "apiVersions": ["*"], "resources": plurals});
    let mut probes = matching(&["CREATE"], &["apiextensions.k8s.io".to_owned()], &["customresourcedefinitions"]);
    probes["resourceNames"] = json!([probe_name]);
    let matched = kinds.iter().map(|(groups, plurals)| matching(operations, groups, plurals)).chain([probes]);

    // Most updates are the operator's own, and leave the spec alone.
    let spec_changes = ("the-spec-changes", "oldObject == null || object.?spec != oldObject.?spec".to_owned());
    let conditions = [spec_changes].into_iter().chain(conditions);
    let named = |(name, expression): (String, String)| json!({"name": name, "expression": expression});
    let conditions = conditions.map(|(name, holds)| named((name.to_owned(), format!("{IS_PROBE} || ({holds})"))));
    let rules = rules.into_iter().map(|Rule { holds, message, details }| {
        let mut rule = validation(&holds, &message);
        if let Some(details) = details {
            rule["messageExpression"] = details.into();
        }
        rule
    });
    json!({
        // Under `Fail`, an expression that cannot be evaluated is answered with 422, whatever its reason says.
        "failurePolicy": "Ignore",
        "matchConstraints": {"resourceRules": matched.collect::<Value>()},
        "matchConditions": conditions.collect::<Value>(),
        "variables": variables.into_iter().map(named).collect::<Value>(),
        "validations": rules.collect::<Value>(),
    })
}

fn validation(holds: &str, message: &str) -> Value {
    json!({"expression": holds, "reason": "Forbidden", "message": message})
}

/// Whoever installs the policies may create CRDs, but may have no right to any object.
fn probe(subject: &str) -> Value {
    let group = format!("{subject}.{GROUP}");
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("probes.{group}")},
        "spec": {"group": group, "scope": "Cluster", "names": {"kind": "Probe", "plural": "probes"}, "versions": [version]},
    })
}
