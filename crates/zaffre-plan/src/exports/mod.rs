//! The Secrets and ConfigMaps that `spec.operatorSpec` asks for.
//!
//! ```text
//! Subject ─> Requests ─ collect(live, Facts) ─> queries still needed, or Gathered ─ evaluate ─> Exports
//! ```

mod expression;
mod outputs;
mod request;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde_json::Value;
use zaffre_catalog::{Kind, Version};
use zaffre_model::{Desired, Facts, Mistake, Pace, Problem, Query, Reason, Severity};

use self::expression::{Evaluator, Yield};
use self::outputs::Resource;
pub(crate) use self::request::mistakes;
use self::request::{Request, Source, Store};
pub use self::request::{export_targets, exported_keys_of};
use crate::read_back::{read_back, unmasked_status};
use crate::render::{Lookup, Subject, invalid};

/// What Kubernetes allows the values of one Secret or ConfigMap.
const MAX_BYTES: usize = 1024 * 1024;

/// Everything that one object exports.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exports {
    /// The Secrets to write, by name.
    pub secrets: BTreeMap<String, Export>,
    /// The ConfigMaps to write, by name.
    pub config_maps: BTreeMap<String, Export>,
}

/// One Secret or ConfigMap.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Export {
    /// All its values.
    pub data: BTreeMap<String, String>,
    /// The labels that the spec gives it.
    pub labels: BTreeMap<String, String>,
    /// The annotations that the spec gives it.
    pub annotations: BTreeMap<String, String>,
}

impl fmt::Debug for Export {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The values may be secret.
        formatter.debug_struct("Export").field("keys", &self.data.keys()).finish_non_exhaustive()
    }
}

impl Exports {
    fn of(&mut self, request: &Request) -> &mut Export {
        let exports = match request.store {
            Store::Secret => &mut self.secrets,
            Store::ConfigMap => &mut self.config_maps,
        };
        exports.entry(request.name.clone()).or_default()
    }
}

/// How far collecting has come.
pub(crate) enum Collected {
    /// Azure must answer these queries first.
    Needs(Vec<Query>),
    Done(Box<Gathered>),
}

/// All that the exports are made of. Their expressions are not yet evaluated, so that the caller can choose the thread for that.
pub struct Gathered {
    /// Each request, with the outputs that it reads by their keys.
    wanted: Vec<(Arc<Request>, Value)>,
    targets: Exports,
    evaluator: Evaluator,
}

impl Gathered {
    /// Whether [`Self::evaluate`] may take long.
    pub fn has_expressions(&self) -> bool {
        self.wanted.iter().any(|(request, _)| matches!(request.source, Source::Expression(_)))
    }

    /// Works out the Secrets and ConfigMaps.
    pub fn evaluate(self) -> Result<Exports, Problem> {
        let Self { wanted, targets: mut exports, evaluator } = self;
        for (request, outputs) in &wanted {
            values_of(request, outputs, &evaluator)
                .and_then(|values| store(exports.of(request), request, values, evaluator.holds_secrets))
                .map_err(|what| failure(request, &what))?;
        }
        Ok(exports)
    }
}

/// What an object asks to have exported, checked as far as that is possible without Azure.
pub(crate) struct Requests {
    kind: &'static Kind,
    version: &'static Version,
    /// The object that expressions read; null if it asks for no export.
    object: Value,
    wanted: Vec<Arc<Request>>,
    /// The targets with their labels and annotations, and no data yet.
    targets: Exports,
}

impl Requests {
    pub(crate) fn of(subject: &Subject) -> Result<Self, Problem> {
        let wanted: Vec<_> = request::all(subject)?.into_iter().map(Arc::new).collect();
        let mut targets = Exports::default();
        let mut keys = BTreeSet::new();
        for request in &wanted {
            if let Some(key) = request.key.as_ref().filter(|key| !keys.insert((request.store, &request.name, *key))) {
                return Err(invalid(&request.field, format!("key {key:?} of {} is already taken", request.target())));
            }
            let target = targets.of(request);
            let pairs = [
                ("label", &request.labels, &mut target.labels),
                ("annotation", &request.annotations, &mut target.annotations),
            ];
            for (what, given, merged) in pairs {
                for (key, value) in given {
                    if merged.insert(key.clone(), value.clone()).is_some_and(|other| other != *value) {
                        let clash = format!("{what} {key:?} of {} is given another value elsewhere", request.target());
                        return Err(invalid(&request.field, clash));
                    }
                }
            }
        }
        let object = if wanted.is_empty() { Value::Null } else { subject.object.clone() };
        Ok(Self { kind: subject.kind, version: subject.version, object, wanted, targets })
    }

    /// The exports of the resource `desired`, whose body in Azure is `live`. Only what is asked for is queried.
    pub(crate) fn collect(&self, desired: &Desired, live: &Value, facts: &Facts) -> Collected {
        if self.wanted.is_empty() {
            return Collected::Needs(Vec::new());
        }
        let subject = Subject { kind: self.kind, version: self.version, object: &self.object };
        let status = unmasked_status(&subject, &desired.id, live).into();
        let resource = Resource { desired, live, status: &status, facts };
        let mut queries = Vec::new();
        for query in
            self.wanted.iter().flat_map(|request| request.outputs()).filter_map(|output| resource.query(output))
        {
            if !facts.answers.contains_key(&query) && !queries.contains(&query) {
                queries.push(query);
            }
        }
        if !queries.is_empty() {
            return Collected::Needs(queries);
        }

        let holds_secrets = status != Value::from(read_back(&subject, &desired.id, live, &desired.secrets));
        let evaluator = Evaluator::new(self.version, self.as_seen_by_expressions(desired, &status), holds_secrets);
        let with_outputs = |request: &Arc<Request>| {
            let outputs = request.outputs().filter_map(|output| Some((output.key, resource.value(output)?)));
            (request.clone(), outputs.collect())
        };
        let wanted = self.wanted.iter().map(with_outputs).collect();
        Collected::Done(Gathered { wanted, targets: self.targets.clone(), evaluator }.into())
    }

    /// The object at the version that it was applied at, with its present status and its name in Azure.
    fn as_seen_by_expressions(&self, desired: &Desired, status: &Value) -> Value {
        let mut object = self.object.clone();
        let conditions = object["status"]["conditions"].take();
        object["apiVersion"] = format!("{}/{}", self.kind.group, self.version.name).into();
        object["kind"] = self.kind.name.into();
        object["spec"]["azureName"] = desired.id.name().into();
        object["status"] = status.clone();
        object["status"]["conditions"] = conditions;
        object
    }
}

/// What the object's Secrets hold of the answers to key actions. Endpoints and the like are in its status anyway.
pub(crate) fn exported_keys(subject: &Subject, lookup: &dyn Lookup) -> Vec<String> {
    let requests = request::all(subject).unwrap_or_default();
    let is_key = |output| outputs::is_key(subject.arm_type(), output);
    (requests.iter())
        .filter(|request| request.store == Store::Secret && request.outputs().any(is_key))
        .filter_map(|request| lookup.secret(&request.name)?.data.get(request.key.as_ref()?))
        .map(|value| String::from_utf8_lossy(value).into_owned())
        .collect()
}

fn values_of(request: &Request, outputs: &Value, evaluator: &Evaluator) -> Result<BTreeMap<String, String>, String> {
    let result = match &request.source {
        Source::Output(output) => {
            Yield::Text(outputs[output.key].as_str().ok_or("Azure gives no value for it")?.into())
        }
        Source::Expression(expression) => evaluator.evaluate(expression, outputs)?,
    };
    match (result, &request.key) {
        (Yield::Text(text), Some(key)) => Ok([(key.clone(), text)].into()),
        (Yield::Map(values), None) => Ok(values),
        (Yield::Text(_), None) => Err("the expression gives a string, so it needs a key".into()),
        (Yield::Map(_), Some(_)) => Err("the expression gives a map, which brings its own keys; remove key".into()),
    }
}

fn store(
    export: &mut Export,
    request: &Request,
    values: BTreeMap<String, String>,
    status_holds_secrets: bool,
) -> Result<(), String> {
    for (key, value) in values {
        // An expression can make a key of a secret value.
        let is_public = request.key.is_some() || (request.outputs().next().is_none() && !status_holds_secrets);
        let shown = if is_public { format!("key {key:?}") } else { "a key".to_owned() };
        if !request::is_key(&key) {
            return Err(format!("{shown} {}", request::KEY_RULE));
        }
        if export.data.insert(key, value).is_some() {
            return Err(format!("{shown} of {} is already taken", request.target()));
        }
    }
    if export.data.values().map(String::len).sum::<usize>() > MAX_BYTES {
        return Err(format!("{} would be larger than the 1 MiB that Kubernetes allows", request.target()));
    }
    Ok(())
}

/// The cause may lie in Azure, where no change wakes the object, so it is retried.
fn failure(request: &Request, what: &str) -> Problem {
    let (severity, pace) = match request.source {
        Source::Output(_) => (Severity::Warning, Pace::Normal),
        Source::Expression(_) => (Severity::Error, Pace::Slow),
    };
    Problem::new(Reason::FailedWritingAdditionalKubernetesObjects, Mistake::new(&request.field, what), severity, pace)
}
