//! AzureMachinePool: a scale set of workers, and one AzureMachinePoolMachine for each of its instances.
//!
//! ```text
//! spec ─> model ─┬───────────────────────┬─> request ─> scale set ─> role assignment
//!                └─> instances ─> rollout ┴─> census ─> the operator makes and retires members
//! ```
//!
//! The capacity is only ever raised. An instance goes when its member is deleted, after Cluster API has drained it.

mod census;
mod checks;
mod instances;
mod model;
mod recipe;
mod request;
mod roles;
mod rollout;
mod spec;
mod status;
mod teardown;

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use zaffre_model::{ArmId, Policy, Rules};

pub use self::census::{Census, POOL_LABEL, Seen, id_in, label_value, member_labels};
pub use self::checks::check_pool;
pub use self::recipe::PoolRecipe;
pub use self::rollout::Departure;
pub use self::spec::pool_defaults;
pub use self::teardown::{InstanceTeardown, PoolTeardown};
use super::Bootstrap;

/// The annotation that holds an autoscaled pool's size during a rollout, when its capacity does not tell it.
pub const HELD_SIZE: &str = "zaffre.dev/size-before-surge";
/// With this annotation `true`, any edit of the template replaces the instances, not only one of the size or the image.
pub const REPLACE_ON_EDIT: &str = "zaffre.dev/replace-instances-on-edit";
/// The condition that tells whether the scale set is as wanted.
pub const RUNNING: &str = "ScaleSetRunning";

const SCALE_SET: &str = "Microsoft.Compute/virtualMachineScaleSets";

/// The objects of one pool, whole and as stored.
#[derive(Clone, Copy)]
pub struct Pool<'a> {
    /// Cluster API's MachinePool; null once it is gone.
    pub machine_pool: &'a Value,
    /// Its AzureMachinePool.
    pub azure_machine_pool: &'a Value,
    /// None while the Secret cannot be read.
    pub bootstrap: Option<Bootstrap<'a>>,
}

/// What Kubernetes knows of a pool's instances. Without it nobody can drain one, and so none is replaced.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    /// The instances that have a member.
    pub members: BTreeMap<ArmId, Departure>,
    /// The instances whose Node is ready; none if the cluster has no kubeconfig, so that Azure's word has to do.
    pub ready: Option<HashSet<ArmId>>,
    /// `ready` is only what was last known, on which no instance is given up.
    pub is_stale: bool,
    /// What governs the pool.
    pub rules: Rules,
}

impl Roster {
    /// Whether the scale set is taken as it is.
    fn only_observes(&self) -> bool {
        self.rules.policy == Policy::Skip
    }
}
