//! What other objects have to do with a cluster's resources, as the index of claims tells it.

use zaffre_model::ArmId;

/// The other objects' claims on and around a cluster's resources, and what the cluster's policies allow it to take.
#[derive(Clone, Debug, Default)]
pub struct Neighbours {
    /// The claims and uses. Those of the cluster's own machines are not among them.
    pub claims: Vec<Neighbour>,
    /// The resources of skipped or detached objects that the cluster's deletion has been allowed to take.
    pub waived: Vec<ArmId>,
    /// There is consent to delete what no object stands for.
    pub may_take_foreign: bool,
}

/// One other object's claim on one resource, or its use of it.
#[derive(Clone, Debug)]
pub struct Neighbour {
    /// The resource.
    pub id: ArmId,
    /// The object, as a message names it.
    pub name: String,
    /// The name of its Cluster, if the object is a cluster, a machine or a pool.
    pub cluster: Option<String>,
    /// How much the object has to do with the resource.
    pub stake: Stake,
    /// What is to become of the object.
    pub outlook: Outlook,
    /// The VNet that the resource leads to, if it is the link of a private DNS zone.
    pub linked_vnet: Option<ArmId>,
}

/// How much an object has to do with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stake {
    /// It reads or borrows the resource.
    Uses,
    /// It would keep the resource, but does not keep this cluster from writing it.
    Shares,
    /// It manages the resource, which this cluster may then only borrow.
    Manages,
}

/// What is to become of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// It stays, or it goes and leaves its resources.
    Stays,
    /// It is being deleted, and is to take its resources along.
    Departs,
    /// It is being deleted, and may have asked Azure to delete its resources already.
    IsBeingRemoved,
}

impl Neighbours {
    /// Those of a cluster that is alone.
    pub const NONE: &Self = &Self { claims: Vec::new(), waived: Vec::new(), may_take_foreign: false };

    /// The claims on exactly this resource.
    pub(crate) fn on<'a>(&'a self, id: &ArmId) -> impl Iterator<Item = &'a Neighbour> {
        self.claims.iter().filter(move |claim| claim.id == *id)
    }

    /// The object that manages the resource, so that the cluster must not write it.
    pub(crate) fn manager_of(&self, id: &ArmId) -> Option<&Neighbour> {
        self.on(id).find(|claim| claim.stake == Stake::Manages)
    }

    /// An object of one resource that takes this one over when the cluster goes.
    pub(crate) fn heir_of(&self, id: &ArmId) -> Option<&Neighbour> {
        self.on(id).find(|claim| claim.stays() && claim.cluster.is_none() && claim.stake > Stake::Uses)
    }
}

impl Neighbour {
    pub(crate) fn stays(&self) -> bool {
        self.outlook == Outlook::Stays
    }
}
