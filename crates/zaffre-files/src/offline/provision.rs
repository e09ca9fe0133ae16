//! An AzureCluster, AzureMachine or AzureMachinePool, with the other objects of the files that its recipe needs.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use zaffre_capi::contract::{self, CLUSTER_NAME};
use zaffre_capi::pool::{Pool, PoolRecipe, check_pool};
use zaffre_capi::{
    Bootstrap, ClusterRecipe, Context, Gates, Machine, MachineRecipe, Memories, Report, check_cluster, check_machine,
};
use zaffre_manifest::{Manifest, Variables};
use zaffre_model::{Mistake, Problem, Recipe};
use zaffre_plan::Input;

use super::review::{Level, Review};
use super::stored::Stored;
use super::{Resource, placing};

const POOL: &str = "AzureMachinePool";

/// All that one recipe is made from.
#[derive(Clone)]
pub struct Provision {
    pub resource: Resource,
    /// The Cluster; null if the files lack it.
    pub cluster: Arc<Value>,
    pub azure_cluster: Arc<Value>,
    pub subscription: String,
    pub gates: Gates,
    /// What an AzureMachine or an AzureMachinePool needs beyond its cluster.
    pub node: Option<Node>,
}

#[derive(Clone)]
pub struct Node {
    /// The Machine or the MachinePool; null if the files lack it.
    pub machine: Value,
    pub bootstrap: Option<Input>,
}

impl Provision {
    pub fn recipe<'a>(&'a self, memories: &'a Memories) -> Result<Box<dyn Recipe<Report = Report> + 'a>, Problem> {
        Ok(match self.machine() {
            Some(machine) if self.is_pool() => {
                Box::new(PoolRecipe::new(self.context(), as_pool(machine), None, memories)?)
            }
            Some(machine) => Box::new(MachineRecipe::new(self.context(), machine, memories)?),
            None => Box::new(ClusterRecipe::new(self.context(), memories)?),
        })
    }

    /// Whether the object is a machine or a pool whose bootstrap data the files do not give.
    pub fn lacks_bootstrap(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.bootstrap.is_none())
    }

    pub fn is_pool(&self) -> bool {
        self.resource.manifest.kind() == POOL
    }

    fn machine(&self) -> Option<Machine<'_>> {
        let node = self.node.as_ref()?;
        let bootstrap = node
            .bootstrap
            .as_ref()
            .and_then(|secret| Some(Bootstrap { value: secret.data.get("value")?, secret_uid: &secret.uid }));
        Some(Machine { machine: &node.machine, azure_machine: &self.resource.manifest.object, bootstrap })
    }

    pub(crate) fn context(&self) -> Context<'_> {
        let Self { cluster, azure_cluster, subscription, .. } = self;
        let context = Context::new(cluster, azure_cluster, subscription);
        Context { gates: self.gates, is_remembered: false, ..context }
    }
}

fn as_pool(Machine { machine, azure_machine, bootstrap }: Machine<'_>) -> Pool<'_> {
    Pool { machine_pool: machine, azure_machine_pool: azure_machine, bootstrap }
}

/// The objects of Cluster API in the files.
pub(super) struct Family<'a> {
    /// The objects of the catalog's kinds.
    pub resources: &'a [Resource],
    /// Clusters, Machines, MachinePools and Secrets.
    pub others: &'a [Manifest],
    /// The subscription of the clusters that name none.
    pub subscription: Option<&'a str>,
    pub variables: &'a Variables,
    pub gates: Gates,
}

/// By namespace: each Secret by its name, and each Cluster and Machine by the kind and name of its infrastructure.
type Others<'a> = HashMap<[&'a str; 4], &'a Manifest>;

/// The clusters of one namespace.
#[derive(Default)]
struct Near<'a> {
    all: Vec<&'a Provision>,
    by_name: HashMap<&'a str, &'a Provision>,
}

impl<'a> Family<'a> {
    /// The clusters, then the machines and pools. Templates are only checked.
    pub fn provisions(&self, review: &mut Review) -> Vec<Provision> {
        for resource in self.resources {
            let mistakes = match resource.manifest.kind().trim_end_matches("Template") {
                "AzureCluster" => check_cluster(&resource.manifest.object, self.gates),
                "AzureMachine" => check_machine(&resource.manifest.object, self.gates),
                POOL => check_pool(&resource.manifest.object, self.gates),
                _ => Vec::new(),
            };
            for mistake in mistakes {
                review.refuse(&resource.manifest, mistake);
            }
        }
        let others = self.index();
        let of_kind = |kind| self.resources.iter().filter(move |resource| resource.manifest.kind() == kind);
        let mut provisions: Vec<_> = of_kind("AzureCluster").map(|one| self.cluster(one, &others, review)).collect();
        let mut namespaces: HashMap<_, Near> = HashMap::new();
        for cluster in &provisions {
            let near = namespaces.entry(cluster.resource.namespace()).or_default();
            near.all.push(cluster);
            near.by_name.entry(cluster.context().cluster_name()).or_insert(cluster);
        }
        let none = Near::default();
        let machines: Vec<_> = of_kind("AzureMachine")
            .chain(of_kind(POOL))
            .filter_map(|one| self.machine(one, namespaces.get(one.namespace()).unwrap_or(&none), &others, review))
            .collect();
        provisions.extend(machines);
        provisions
    }

    fn index(&self) -> Others<'a> {
        let entry = |other: &'a Manifest| {
            let reference = contract::infrastructure_of(&other.object);
            let (kind, name) = match other.kind() {
                "Secret" => ("", other.name()?),
                _ => (reference["kind"].as_str()?, reference["name"].as_str()?),
            };
            Some(([other.namespace()?, other.kind(), kind, name], other))
        };
        self.others.iter().rev().filter_map(entry).collect()
    }

    fn cluster(&self, resource: &Resource, others: &Others, review: &mut Review) -> Provision {
        let azure_cluster = Arc::new(resource.manifest.object.clone());
        let own = azure_cluster["spec"]["subscriptionID"].as_str().filter(|id| !id.is_empty());
        let subscription = own.or(self.subscription).unwrap_or_else(|| placing::no_subscription(review)).to_owned();
        let cluster = owner("Cluster", resource, others).into();
        let provision = Provision {
            resource: resource.clone(),
            cluster,
            azure_cluster,
            subscription,
            gates: self.gates,
            node: None,
        };
        if provision.cluster.is_null() {
            let name = provision.context().cluster_name();
            review.add(&resource.manifest, Level::Aside, format!("no Cluster refers to it; assuming one named {name}"));
        }
        provision
    }

    fn machine(&self, resource: &Resource, near: &Near, others: &Others, review: &mut Review) -> Option<Provision> {
        let is_pool = resource.manifest.kind() == POOL;
        let machine = owner(if is_pool { "MachinePool" } else { "Machine" }, resource, others);
        let cluster_name = contract::cluster_through(&machine, &resource.manifest.object);
        let cluster = match (cluster_name.and_then(|name| near.by_name.get(name)), &near.all[..]) {
            (Some(cluster), _) => cluster,
            (None, [only]) if cluster_name.is_none() || only.cluster.is_null() => only,
            _ => {
                let advice = format!("add it to the files, and set the label {CLUSTER_NAME}");
                let message = match cluster_name {
                    Some(name) => {
                        format!("the files have no AzureCluster for its Cluster {name:?} in this namespace").into()
                    }
                    None => Mistake::advised("its AzureCluster is not known", advice),
                };
                review.add(&resource.manifest, Level::Outside, message);
                return None;
            }
        };
        if machine.is_null() {
            let message = if is_pool {
                "no MachinePool refers to it; assuming one with 1 replica and no failure domains"
            } else {
                "no Machine refers to it; assuming one that has its labels and no failure domain"
            };
            review.add(&resource.manifest, Level::Aside, message);
        }
        let secret_name = contract::bootstrap_secret_of(&machine);
        let secret = secret_name.and_then(|name| others.get(&[resource.namespace(), "Secret", "", name]).copied());
        let bootstrap = secret.and_then(|secret| {
            let stored = Some(Stored::of(secret, self.variables, review)).filter(|one| one.any_hidden().is_none())?;
            if !stored.input.data.contains_key("value") {
                review.refuse(secret, "has no key \"value\"");
            }
            Some(stored.input)
        });
        Some(Provision {
            resource: resource.clone(),
            cluster: cluster.cluster.clone(),
            azure_cluster: cluster.azure_cluster.clone(),
            subscription: cluster.subscription.clone(),
            gates: self.gates,
            node: Some(Node { machine, bootstrap }),
        })
    }
}

/// The Cluster, Machine or MachinePool whose infrastructure it is, or null.
fn owner(kind: &str, resource: &Resource, others: &Others) -> Value {
    let owner = others.get(&[resource.namespace(), kind, resource.manifest.kind(), resource.name()]);
    owner.map(|owner| owner.object.clone()).unwrap_or_default()
}
