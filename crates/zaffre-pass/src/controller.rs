//! All that the passes of one process share.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;
use zaffre_catalog::Kind;
use zaffre_engine::{Backend, Engine};
use zaffre_object::{Key, Named, Scope, World};

use zaffre_principals::Databases;

use crate::deletion_limit::DeletionLimit;
use crate::pass::Carryover;
use crate::settings::Settings;
use crate::{Host, Queue, SignIn, Slots, Store, Witness};

/// Everything outside that a controller is connected to.
pub struct Edges {
    /// Where the objects are kept.
    pub host: Arc<dyn Host>,
    /// Where the requests for Azure go.
    pub backend: Arc<dyn Backend>,
    /// Where the statements for database users go.
    pub databases: Arc<dyn Databases>,
    /// Who signs the requests for Azure.
    pub sign_in: Arc<dyn SignIn>,
    /// Who hears of what the passes do.
    pub witness: Arc<dyn Witness>,
    /// The engine, which has the clock.
    pub engine: Engine,
}

/// How the passes of a command differ from those of the operator.
///
/// A command runs its objects in an order of its own, so its passes wait for no other object. No Cluster API runs beside it,
/// so a cluster's owners may be missing, and nothing is written for a node. A Secret may be unknown, and its values are then left out.
#[derive(Clone, Copy)]
pub struct Command {
    /// The objects have the operator's memory. Objects of files have none, so whatever they name counts as made.
    pub is_remembered: bool,
    /// A resource that exists is taken to hold its write-only values already.
    pub vouches_for_secrets: bool,
}

impl Command {
    /// For objects that are only in files. With no memory every resource looks newly adopted, and would be sent its secrets.
    pub fn of_files(resends_secrets: bool) -> Self {
        Self { is_remembered: false, vouches_for_secrets: !resends_secrets }
    }
}

/// Runs passes over the objects of one [`Host`].
pub struct Controller {
    /// What governs this installation.
    pub settings: Settings,
    /// The kinds that it serves.
    pub kinds: Vec<&'static Kind>,
    /// What the watches have shown.
    pub store: Store,
    /// The objects that are due for a pass.
    pub queue: Arc<Queue>,
    /// Once this is cancelled, no pass starts and no write leaves for Azure.
    pub shutdown: CancellationToken,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) databases: Arc<dyn Databases>,
    pub(crate) sign_in: Arc<dyn SignIn>,
    pub(crate) witness: Arc<dyn Witness>,
    pub(crate) engine: Engine,
    /// None in the operator.
    pub(crate) command: Option<Command>,
    pub(crate) carryover: Carryover,
    /// This lock is held while the finalizer of a credential Secret or of an identity is changed.
    pub(crate) retention: Mutex<()>,
    /// The store reports here each credential Secret that may no longer be needed.
    pub(crate) unused_credentials: Mutex<mpsc::UnboundedReceiver<Named>>,
    /// The lock of a resource's folded id is held over the pass of an object that may write or delete that resource.
    pub(crate) turns: Slots<()>,
    /// The lock of an object is held while a released child is noted on it.
    pub(crate) noting: Slots<()>,
    /// The lock of a namespace is held while the export expressions of one of its objects are evaluated.
    pub(crate) evaluating: Slots<()>,
    pub(crate) deletion_limit: DeletionLimit,
}

impl Controller {
    /// A controller with an empty store. `command` is none for the operator.
    pub fn new(settings: Settings, kinds: Vec<&'static Kind>, edges: Edges, command: Option<Command>) -> Self {
        let Edges { host, backend, databases, sign_in, witness, engine } = edges;
        let scope = Scope {
            operator: Some(settings.pod_namespace.clone()),
            allows_other_subscriptions: settings.allow_other_subscriptions,
            subscription: sign_in.default_subscription().map(str::to_owned),
        };
        let queue = Arc::new(Queue::new(settings.max_concurrent));
        let (report_unused, unused_credentials) = mpsc::unbounded_channel();
        Self {
            store: Store::new(World::new(settings.defaults.clone(), scope), queue.clone(), report_unused),
            settings,
            kinds,
            queue,
            shutdown: CancellationToken::new(),
            host,
            backend,
            databases,
            sign_in,
            witness,
            engine,
            command,
            carryover: Carryover::default(),
            retention: Mutex::default(),
            unused_credentials: Mutex::new(unused_credentials),
            turns: Slots::default(),
            noting: Slots::default(),
            evaluating: Slots::default(),
            deletion_limit: DeletionLimit::default(),
        }
    }

    /// The present, by the engine's clock.
    pub fn now(&self) -> Timestamp {
        self.engine.now()
    }

    /// Gives up the turns at Azure that an object holds or waits for, since it will get no further pass.
    pub fn abandon(&self, key: &Key) {
        self.engine.leave_lanes(&key.to_string());
        self.carryover.forget(key);
    }

    pub(crate) fn is_command(&self) -> bool {
        self.command.is_some()
    }

    /// Whether the objects' own memory tells what zaffre has made.
    pub(crate) fn is_remembered(&self) -> bool {
        self.command.is_none_or(|command| command.is_remembered)
    }
}
