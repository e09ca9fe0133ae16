//! An Azure that is only assumed: it starts empty, and each resource that a recipe wants appears as it was asked for.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};
use zaffre_capi::{Memories, Report};
use zaffre_model::{Answer, ArmId, Desired, Facts, Problem, Query, QueryKind};
use zaffre_plan::Input;

use super::Provision;

/// Clusters share these. Of all else, what another cluster wants most likely exists already, which nobody here can tell.
const SHARED_TYPE: &str = "microsoft.network/privatednszones";

/// One answer to each thing that the files do not say.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    zones: &'static [&'static str],
    can_accelerate: &'static str,
    architecture: &'static str,
    fault_domains: &'static str,
    principal: &'static str,
    kubernetes_version: &'static str,
    bootstrap: &'static str,
}

/// They differ in everything, so what comes out the same under both does not rest on a guess.
pub(super) const GUESSES: [Guess; 2] = [
    Guess {
        zones: &["1", "2", "3"],
        can_accelerate: "True",
        architecture: "x64",
        fault_domains: "3",
        principal: "first",
        kubernetes_version: "v1.34.0",
        bootstrap: "first",
    },
    Guess {
        zones: &[],
        can_accelerate: "False",
        architecture: "Arm64",
        fault_domains: "2",
        principal: "second",
        kubernetes_version: "v1.34.1",
        bootstrap: "second",
    },
];

pub(super) struct AssumedAzure {
    guess: Guess,
    bodies: HashMap<Key, Value>,
    children: HashMap<Key, BTreeSet<ArmId>>,
}

/// The cluster that alone sees a resource, and the path of its URL.
type Key = (Option<String>, String);

fn key(cluster: &str, path: &str) -> Key {
    let path = path.to_lowercase();
    ((!path.contains(SHARED_TYPE)).then(|| cluster.to_owned()), path)
}

fn cluster_of(provision: &Provision) -> String {
    format!("{}/{}", provision.resource.namespace(), provision.azure_cluster["metadata"]["name"])
}

impl AssumedAzure {
    pub fn new(guess: Guess) -> Self {
        Self { guess, bodies: HashMap::new(), children: HashMap::new() }
    }

    /// Runs a recipe to its end, and gives what it wanted, in order.
    pub fn provide(&mut self, provision: &Provision) -> Result<(Vec<Desired>, Report), Problem> {
        let (provision, memories) = (self.completed(provision), Memories::new());
        let recipe = provision.recipe(&memories)?;
        let (mut facts, mut wanted) = (Facts::default(), Vec::new());
        loop {
            let known = facts.answers.len() + facts.settled.len();
            let wants = recipe.wants(&facts);
            for query in wants.queries {
                facts.answers.entry(query).or_insert_with_key(|query| self.answer(query, &provision).into());
            }
            for desired in wants.present {
                if let Entry::Vacant(settled) = facts.settled.entry(desired.id.clone()) {
                    let body = settled.insert(self.as_created(&desired)).clone();
                    self.store(&cluster_of(&provision), &desired.id, body);
                    wanted.push(desired);
                }
            }
            if known == facts.answers.len() + facts.settled.len() {
                return Ok((wanted, wants.report));
            }
        }
    }

    /// The objects as they are just before the first pass, once other controllers have done their part.
    fn completed(&self, provision: &Provision) -> Provision {
        let mut provision = provision.clone();
        let Some(node) = &mut provision.node else { return provision };
        provision.resource.manifest.object["spec"].as_object_mut().and_then(|spec| spec.remove("providerID"));
        if node.machine.is_null() {
            node.machine = json!({"spec": {"version": self.guess.kubernetes_version}});
            node.machine["spec"]["template"] = node.machine.clone();
        }
        let data = BTreeMap::from([("value".to_owned(), self.guess.bootstrap.into())]);
        node.bootstrap.get_or_insert(Input { uid: String::new(), data });
        provision
    }

    fn as_created(&self, desired: &Desired) -> Value {
        let mut body = desired.body.clone();
        body["id"] = desired.id.as_str().into();
        body["name"] = desired.id.name().into();
        body["type"] = desired.id.arm_type().into();
        body["etag"] = "assumed".into();
        body["properties"]["provisioningState"] = "Succeeded".into();
        if body["identity"].is_object() {
            body["identity"]["principalId"] = self.guess.principal.into();
        }
        body
    }

    fn answer(&self, query: &Query, provision: &Provision) -> Answer {
        if query.path.ends_with("/Microsoft.Compute/skus") {
            return Answer::Found(self.skus(provision));
        }
        let (path, cluster) = (&query.path, cluster_of(provision));
        let children = |path: &str| {
            let all = self.children.get(&key(&cluster, path)).into_iter().flatten();
            let collection = |id: &ArmId| id.as_str().rsplit('/').nth(1).unwrap_or_default().to_owned();
            all.map(|id| (collection(id), self.bodies[&key(&cluster, &id.url_path())].clone())).collect::<Vec<_>>()
        };
        if query.kind == QueryKind::List {
            let (parent, collection) = query.path.rsplit_once('/').unwrap_or_default();
            let listed = children(parent).into_iter().filter(|(own, _)| collection == "ALL" || own == collection);
            return Answer::Found(listed.map(|(_, body)| body).collect());
        }
        let Some(mut body) = self.bodies.get(&key(&cluster, path)).cloned() else { return Answer::NotFound };
        for (collection, child) in children(path) {
            match &mut body["properties"][collection] {
                Value::Array(list) => list.push(child),
                other => *other = json!([child]),
            }
        }
        Answer::Found(body)
    }

    fn store(&mut self, cluster: &str, id: &ArmId, body: Value) {
        self.bodies.insert(key(cluster, &id.url_path()), body);
        let is_child = id.levels().last().is_some_and(|level| level.provider.is_none());
        if let Some(parent) = id.parent().filter(|_| is_child) {
            self.children.entry(key(cluster, &parent.url_path())).or_default().insert(id.clone());
        }
    }

    /// A region that offers the machine's size, with all that a spec can ask of it.
    fn skus(&self, provision: &Provision) -> Value {
        let (guess, spec) = (self.guess, &provision.resource.manifest.object["spec"]);
        let capabilities = [
            ("vCPUs", "64"),
            ("MemoryGB", "256"),
            ("ConfidentialComputingType", "SNP"),
            ("EncryptionAtHostSupported", "True"),
            ("EphemeralOSDiskSupported", "True"),
            ("UltraSSDAvailable", "True"),
            ("AcceleratedNetworkingEnabled", guess.can_accelerate),
            ("CpuArchitectureType", guess.architecture),
            ("MaximumPlatformFaultDomainCount", guess.fault_domains),
        ]
        .map(|(name, value)| json!({"name": name, "value": value}));
        let size = spec.get("template").unwrap_or(spec).get("vmSize");
        let place = json!({
            "location": provision.azure_cluster["spec"]["location"],
            "zones": guess.zones,
            "zoneDetails": [{"capabilities": capabilities}],
        });
        json!([
            {"resourceType": "virtualMachines", "name": size, "capabilities": capabilities, "locationInfo": [place]},
            {"resourceType": "availabilitySets", "name": "Aligned", "capabilities": capabilities},
        ])
    }
}
