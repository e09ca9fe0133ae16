//! A story as data. A step that cannot be taken when its turn comes is skipped, so any step can be left out.

use std::fmt;

use crate::estate::{Stack, Thing};

#[derive(Clone)]
pub struct Story {
    /// It decides how long each request takes, and which ones go wrong.
    pub seed: u64,
    pub weather: Weather,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Weather {
    /// The percentage of the writes to Azure that go wrong.
    pub azure_faults: u8,
    /// The percentage of the operator's requests to Kubernetes that go wrong.
    pub server_faults: u8,
    /// The most milliseconds by which a watch or the garbage collector is behind.
    pub lag: u64,
    /// The seconds that an operation takes in Azure.
    pub operation: u32,
    /// The operator has an installation id.
    pub tags_its_own: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Applies a manifest in one of its editions.
    Apply(Stack, Thing, u8),
    /// `kubectl replace` with such a manifest.
    Replace(Stack, Thing, u8),
    /// Deletes the object, waits for it to go, and applies such a manifest.
    Force(Stack, Thing, u8),
    /// Exports the first object, and applies the export with the name and the spec of the second one.
    Copy(Stack, Thing, Stack, Thing),
    /// Changes `azureName` to that of the sibling, which only an admission policy would refuse.
    Misname(Stack, Thing),
    /// Changes the annotation with the resource's id to that of the sibling.
    Misdirect(Stack, Thing),
    Annotate(Stack, Thing, Setting),
    AnnotateNamespace(Stack, Setting),
    /// Changes the password in the Secret of the database server.
    Rotate(Stack),
    Delete(Stack, Thing, Cascade),
    DeleteNamespace(Stack),
    /// Does what the message of each waiting deletion advises.
    Follow(Wish),
    /// Does to the objects of a namespace what `clusterctl move` does to them on its source and then on its target.
    Clusterctl(Stack),
    Backup,
    /// Stops the operator, and restores the last backup into an empty cluster. With no backup, it takes one first.
    Restore,
    /// Freezes the operator until the story next settles.
    Freeze,

    /// An outsider creates the resource, if no object names it.
    Make(Thing),
    /// Another installation does the same.
    MakeAsRival(Thing),
    /// An outsider puts a resource of their own into this one.
    Intrude(Thing),
    /// An outsider sets a tag and a field that no spec sets.
    Mark(Thing),
    /// An outsider changes what specs set.
    Drift(Thing),
    /// An outsider deletes the resource.
    Remove(Thing),

    /// The operator stops wherever it is, and stays away until the story next waits.
    Crash,
    /// So many milliseconds pass.
    Wait(u64),
    /// Time passes until all is at rest.
    Settle,
    /// Settles, plans the steps that follow as far as a plan can express them, takes them, and compares.
    Plan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cascade {
    Background,
    Foreground,
    Orphan,
}

/// Which of a message's two ways out its reader takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    GoOn,
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Manage,
    Skip,
    Detach,
    Mistyped,
    Protect,
    Unprotect,
    ConsentToAdopted,
    ConsentToAll,
    Waive,
    RefuseAdoption,
    ReportDrift,
}

pub const POLICY: &str = "serviceoperator.azure.com/reconcile-policy";
pub const PROTECTION: &str = "zaffre.dev/deletion-protection";
pub const CONSENT: &str = "zaffre.dev/delete-foreign";
pub const WAIVER: &str = "zaffre.dev/delete-released-children";
pub const ADOPTION: &str = "zaffre.dev/adoption";
pub const DRIFT: &str = "zaffre.dev/drift";
pub const RESOURCE_ID: &str = "serviceoperator.azure.com/resource-id";

impl Setting {
    pub fn annotation(self) -> (&'static str, &'static str) {
        match self {
            Self::Manage => (POLICY, "manage"),
            Self::Skip => (POLICY, "skip"),
            Self::Detach => (POLICY, "detach-on-delete"),
            Self::Mistyped => (POLICY, "detach"),
            Self::Protect => (PROTECTION, "true"),
            Self::Unprotect => (PROTECTION, "false"),
            Self::ConsentToAdopted => (CONSENT, "adopted"),
            Self::ConsentToAll => (CONSENT, "true"),
            Self::Waive => (WAIVER, "true"),
            Self::RefuseAdoption => (ADOPTION, "refuse"),
            Self::ReportDrift => (DRIFT, "report"),
        }
    }
}

impl fmt::Display for Story {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "holds({}, {:?}, &{:?});", self.seed, self.weather, self.steps)
    }
}
