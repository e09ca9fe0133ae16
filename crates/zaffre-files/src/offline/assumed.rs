//! An Azure that is only assumed: it starts empty, and each resource that a recipe wants appears as it was asked for.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use zaffre_capi::{Memories, Report};
use zaffre_engine::Overlay;
use zaffre_model::{Answer, Desired, Facts, Problem, Query, QueryKind, Round, Rounds};
use zaffre_plan::Input;

use super::Provision;

/// Clusters share these. Of all else, what another cluster wants most likely exists already, which nobody here can tell.
const SHARED_TYPE: &str = "microsoft.network/privatednszones";

/// No later recipe reads these, so they are not kept. They would take most of the memory for a large cluster.
const OF_ONE_MACHINE: [&str; 3] = [
    "Microsoft.Compute/virtualMachines",
    "Microsoft.Compute/virtualMachines/extensions",
    "Microsoft.Network/networkInterfaces",
];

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
    /// By the cluster that alone sees them, the resources that have been wanted. Those under no cluster are shared.
    overlays: HashMap<Option<String>, Overlay>,
}

impl AssumedAzure {
    pub fn new(guess: Guess) -> Self {
        Self { guess, overlays: HashMap::new() }
    }

    /// The part of Azure in which a cluster finds the resource or the list at a path.
    fn overlay(&mut self, provision: &Provision, path: &str) -> &mut Overlay {
        let cluster = format!("{}/{}", provision.resource.namespace(), provision.azure_cluster["metadata"]["name"]);
        self.overlays.entry((!path.to_lowercase().contains(SHARED_TYPE)).then_some(cluster)).or_default()
    }

    /// Runs a recipe to its end, and gives what it wanted, in order.
    pub fn provide(&mut self, provision: &Provision) -> Result<(Vec<Desired>, Report), Problem> {
        let (provision, memories, unknown) = (&self.completed(provision), Memories::new(), self.guess.principal);
        let recipe = provision.recipe(&memories)?;
        let (mut rounds, mut facts, mut wanted) = (Rounds::default(), Facts::default(), Vec::new());
        loop {
            let wants = match rounds.next(&*recipe, &facts) {
                Round::New(wants) => wants,
                Round::Last(report) => return Ok((wanted, report)),
            };
            for query in wants.queries {
                let answer = self.answer(&query, provision);
                facts.answers.insert(query, answer.into());
            }
            for desired in wants.present {
                let (id, sent) = (&desired.id, desired.body.clone());
                let body = if provision.node.is_some() && OF_ONE_MACHINE.iter().any(|own| id.is_of_type(own)) {
                    Overlay::as_created(id, sent, unknown)
                } else {
                    self.overlay(provision, id.as_str()).create(id, sent, unknown)
                };
                facts.settled.insert(desired.id.clone(), body);
                wanted.push(desired);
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

    fn answer(&mut self, query: &Query, provision: &Provision) -> Answer {
        let found = match query.kind {
            _ if query.path.ends_with("/Microsoft.Compute/skus") => Some(self.skus(provision)),
            QueryKind::List => {
                self.overlay(provision, &query.path).list(&query.path, Some(Vec::new())).map(Value::from)
            }
            _ => self.overlay(provision, &query.path).read(&query.path, None),
        };
        query.answer(found)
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
