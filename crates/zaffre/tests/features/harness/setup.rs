//! Starting a test's world.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;
use zaffre_catalog::Contract;
use zaffre_emulator::{Emulator, Options, Settings};
use zaffre_sandbox::{Cluster, CoreStandIn, Programs};

use super::{RealCore, Workload, World};

const DEFAULT_CRDS: &str = "resources.azure.com/*;network.azure.com/*";
const CLUSTER_CRDS: &str = "infrastructure.cluster.x-k8s.io/*;resources.azure.com/*;network.azure.com/PrivateDnsZone";
const AKS_CRDS: &str = "containerservice.azure.com/ManagedCluster*;containerservice.azure.com/MaintenanceConfiguration;\
    network.azure.com/VirtualNetwork;network.azure.com/VirtualNetworksSubnet;kubernetesconfiguration.azure.com/Extension";

/// Never dropped: their watchdogs end them when the test binary exits.
static SHARED: OnceCell<Arc<Cluster>> = OnceCell::const_new();
static SHARED_FOR_CLUSTERS: OnceCell<Arc<Cluster>> = OnceCell::const_new();
/// CRDs declare one contract, so each contract has its own. So do the Nodes, since one test may run under both.
static SHARED_WITH_CORE: [OnceCell<(Arc<Cluster>, Arc<RealCore>)>; 2] = [const { OnceCell::const_new() }; 2];
static WORKLOAD: [OnceCell<Arc<Cluster>>; 2] = [const { OnceCell::const_new() }; 2];
static CORE_IN_WORKLOAD: OnceCell<Arc<RealCore>> = OnceCell::const_new();
static WORLDS: AtomicUsize = AtomicUsize::new(0);

#[must_use]
pub struct Setup {
    settings: BTreeMap<String, String>,
    flags: Vec<String>,
    crds: String,
    namespaces: usize,
    namespace: Option<String>,
    emulator: Settings,
    azure: Option<Arc<Emulator>>,
    private: bool,
    operator: bool,
    core: Core,
    contract: Contract,
}

/// What does the work of Cluster API's core.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Core {
    None,
    StandIn,
    Real,
}

impl World {
    /// A world with the defaults, whose operator is ready.
    pub async fn start() -> Self {
        Self::setup().start().await
    }

    pub fn setup() -> Setup {
        Setup {
            settings: BTreeMap::new(),
            flags: Vec::new(),
            crds: DEFAULT_CRDS.to_owned(),
            namespaces: 1,
            namespace: None,
            emulator: Settings::instant(),
            azure: None,
            private: false,
            operator: true,
            core: Core::None,
            contract: Contract::V1Beta1,
        }
    }

    /// A second management cluster for a world with the real core: its workload cluster, as after a pivot. It has the
    /// same namespace, settings and Azure, and a core, an operator and stand-ins of its own.
    pub async fn pivot_target(&self) -> Self {
        let (cluster, namespaces) = (self.workload().cluster.clone(), self.namespaces.clone());
        let (settings, flags) = (self.settings.lock().unwrap().clone(), self.flags.lock().unwrap().clone());
        let mut target = Self::new(cluster, namespaces, self.emulator.clone(), settings, flags).await;
        let core = CORE_IN_WORKLOAD.get_or_init(async || Arc::new(target.start_real_core().await)).await.clone();
        target.start_operator().await;
        target.join(core, Contract::V1Beta1).await;
        target
    }

    async fn new(
        cluster: Arc<Cluster>,
        namespaces: Vec<String>,
        emulator: Arc<Emulator>,
        settings: BTreeMap<String, String>,
        flags: Vec<String>,
    ) -> Self {
        let objects = cluster.objects().await.unwrap();
        for namespace in &namespaces {
            objects.ensure_namespace(namespace).await.unwrap();
        }
        Self {
            namespace: namespaces[0].clone(),
            namespaces,
            emulator,
            objects,
            operators: Mutex::default(),
            operator: Mutex::default(),
            settings: Mutex::new(settings),
            flags: Mutex::new(flags),
            kinds: Mutex::default(),
            stand_ins: Mutex::default(),
            core: None,
            workload: None,
            cluster,
        }
    }

    /// Takes up the core that runs on its API server, and starts what stands in for the rest.
    async fn join(&mut self, core: Arc<RealCore>, contract: Contract) {
        let cluster = WORKLOAD[contract as usize].get_or_init(new_cluster).await.clone();
        self.workload = Some(Workload { objects: cluster.objects().await.unwrap(), cluster });
        self.core = Some(core);
        self.start_kubeadm_stand_in().await;
        self.start_aks_nodes().await;
    }
}

impl Setup {
    /// An environment variable of the operator. An empty value removes one that the harness sets.
    pub fn setting(mut self, name: &str, value: &str) -> Self {
        self.settings.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Rechecks every second, where the default is every hour.
    pub fn fast_resync(self) -> Self {
        self.setting("AZURE_SYNC_PERIOD", "1s")
    }

    /// A further argument of `zaffre run`.
    pub fn flag(mut self, flag: &str) -> Self {
        self.flags.push(flag.to_owned());
        self
    }

    /// The whole `--crd-pattern`. On the shared API server, the garbage collector takes up to 30 s to see new kinds.
    pub fn crds(self, pattern: &str) -> Self {
        Self { crds: pattern.to_owned(), ..self }
    }

    /// Adds to the `--crd-pattern`.
    pub fn more_crds(self, pattern: &str) -> Self {
        Self { crds: format!("{};{pattern}", self.crds), ..self }
    }

    /// The CRDs of Cluster API, of resource groups and of private zones, and the stand-in for Cluster API's core.
    pub fn clusters(self) -> Self {
        Self { core: Core::StandIn, ..self.crds(CLUSTER_CRDS) }
    }

    /// Those CRDs and AKS's, under the real core. Stand-ins make the control planes, the bootstrap data and the Nodes.
    /// Nodes are shared between tests, so give the clusters names of their own.
    pub fn real_core(self) -> Self {
        Self { core: Core::Real, ..self.crds(CLUSTER_CRDS).more_crds(AKS_CRDS) }
    }

    /// The contract that the real core finds declared, where the default is `v1beta1`.
    pub fn contract(self, contract: Contract) -> Self {
        Self { contract, ..self }
    }

    /// How many namespaces the test gets.
    pub fn namespaces(self, count: usize) -> Self {
        Self { namespaces: count, ..self }
    }

    /// A fixed name for the one namespace, on a private API server.
    pub fn namespace(self, name: &str) -> Self {
        Self { namespace: Some(name.to_owned()), ..self }
    }

    /// An emulator that is running already, such as another world's.
    pub fn azure(self, emulator: Arc<Emulator>) -> Self {
        Self { azure: Some(emulator), ..self }
    }

    /// How the emulator behaves, where the default is [`Settings::instant`].
    pub fn emulator(self, settings: Settings) -> Self {
        Self { emulator: settings, ..self }
    }

    /// An API server of the test's own, with no CRDs until the operator starts. The operator watches all namespaces.
    pub fn private_cluster(self) -> Self {
        Self { private: true, ..self }
    }

    /// Leaves it to the test to call `start_operator`.
    pub fn without_operator(self) -> Self {
        Self { operator: false, ..self }
    }

    pub async fn start(self) -> World {
        if self.core == Core::Real {
            assert!(!self.private, "the real core is always shared");
            let contract = self.contract;
            let shared = SHARED_WITH_CORE[contract as usize].get_or_init(|| shared_with_core(contract));
            let (cluster, core) = shared.await.clone();
            let mut world = self.start_on(cluster).await;
            world.join(core, contract).await;
            return world;
        }
        let cluster = if self.private {
            new_cluster().await
        } else if self.core == Core::StandIn {
            SHARED_FOR_CLUSTERS.get_or_init(|| shared_cluster(World::setup().clusters())).await.clone()
        } else {
            SHARED.get_or_init(|| shared_cluster(World::setup())).await.clone()
        };
        self.start_on(cluster).await
    }

    async fn start_on(self, cluster: Arc<Cluster>) -> World {
        let number = WORLDS.fetch_add(1, Ordering::Relaxed);
        let numbered = || ('a'..='z').take(self.namespaces).map(|letter| format!("test-{number}{letter}")).collect();
        let namespaces = self.namespace.map_or_else(numbered, |name| vec![name]);
        let emulator = match self.azure {
            Some(running) => running,
            None => Arc::new(Emulator::start(Options { settings: self.emulator, ..Options::default() }).await.unwrap()),
        };

        let mut settings: BTreeMap<_, _> =
            emulator.environment().into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        settings.insert("POD_NAMESPACE".into(), namespaces[0].clone());
        if !self.private {
            settings.insert("AZURE_TARGET_NAMESPACES".into(), namespaces.join(","));
        }
        settings.extend(self.settings);
        let flags = [format!("--crd-pattern={}", self.crds)].into_iter().chain(self.flags).collect();

        let world = World::new(cluster, namespaces, emulator, settings, flags).await;
        if self.core == Core::StandIn && !world.cluster.has_controllers() {
            CoreStandIn::install(&world.objects).await.unwrap();
        }
        if self.operator {
            world.start_operator().await;
        }
        if self.core == Core::StandIn {
            world.start_stand_in();
        }
        world
    }
}

async fn new_cluster() -> Arc<Cluster> {
    // OpenShift has this plugin on. It asks more of an operator that runs with the chart's rights.
    let flags = vec!["--enable-admission-plugins=OwnerReferencesPermissionEnforcement".to_owned()];
    let started =
        async { Cluster::start_with_flags(Programs::find_or_install(|line| eprintln!("{line}")).await?, flags).await };
    Arc::new(started.await.unwrap_or_else(|error| panic!("{:#}", anyhow::Error::new(error))))
}

/// A first world installs the CRDs, and so starts the controllers.
async fn shared_cluster(first: Setup) -> Arc<Cluster> {
    first.start_on(new_cluster().await).await.cluster.clone()
}

/// The operator comes last, since the garbage collector starts with it and should find every CRD.
/// Those of the tests keep the contract that it has declared.
async fn shared_with_core(contract: Contract) -> (Arc<Cluster>, Arc<RealCore>) {
    let first = World::setup().real_core().flag(&format!("--provider-contract={contract}"));
    let first = first.without_operator().start_on(new_cluster().await).await;
    let core = first.start_real_core().await;
    first.start_operator().await;
    (first.cluster.clone(), Arc::new(core))
}
