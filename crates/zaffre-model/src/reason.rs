//! The reasons of conditions. Each is stored and shown under the name of its variant, so none may be renamed.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! reasons {
    ($($(#[$doc:meta])+ $name:ident,)+) => {
        /// Why a condition is as it is.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(from = "String", into = "String")]
        pub enum Reason {
            $($(#[$doc])+ $name,)+
            /// An error code of Azure or of Entra, or any other word that zaffre did not choose.
            Azure(Box<str>),
        }

        impl Reason {
            /// The word that a condition shows.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$name => stringify!($name),)+
                    Self::Azure(code) => code,
                }
            }

            /// The reason that a stored condition shows.
            pub fn read(word: &str) -> Self {
                match word {
                    $(stringify!($name) => Self::$name,)+
                    _ => Self::Azure(word.into()),
                }
            }
        }
    };
}

reasons! {
    /// Azure matches the spec.
    Succeeded,
    /// A create or an update is under way.
    Reconciling,
    /// A deletion is under way.
    Deleting,
    /// Under `skip`, the resource is missing.
    AzureResourceNotFound,
    /// Azure differs from the spec, and the object asks only to be told.
    Drifted,
    /// The same fields needed repair again and again.
    DriftConflict,
    /// The resource exists, zaffre did not create it, and the object refuses to adopt.
    AdoptionRefused,
    /// The owner tag names someone else, and the specs differ.
    OwnedByAnotherInstallation,
    /// A write was accepted, and the resource then showed as failed.
    ProvisioningFailed,
    /// A write has succeeded, and Azure shows another value than it was sent.
    EditNotApplied,
    /// A write was accepted, and neither its operation nor the resource tells how it ended.
    OutcomeUnknown,
    /// The edit needs a new resource, and this one may not be replaced.
    FieldCannotChange,
    /// The resource takes no write, or is of no use, until someone starts or enables it.
    ResourceStopped,
    /// The resource shows a state that zaffre does not know.
    UnknownState,
    /// The resource has shown an operation for longer than any should take.
    OperationStuck,
    /// The subscription lacks a resource provider, and zaffre cannot register it.
    ProviderNotRegistered,
    /// ARM has no DELETE for the type.
    DeletionNotSupportedInAzure,
    /// The object is protected from deletion.
    DeletionProtected,
    /// The deletion would take a child that must stay.
    DeletionBlockedByChildren,
    /// Another object manages the same resource.
    DuplicateResource,
    /// The spec now names another resource than the one that the object holds.
    ResourceIdChanged,
    /// The owner is missing, not Ready or being deleted.
    WaitingForOwner,
    /// A referenced object is missing, or its resource does not exist yet.
    ReferenceNotFound,
    /// An input Secret is missing.
    SecretNotFound,
    /// An input ConfigMap is missing.
    ConfigMapNotFound,
    /// The resource lies outside the credential's subscription.
    SubscriptionMismatch,
    /// A credential Secret, or its name, has a mistake.
    InvalidCredential,
    /// The spec has a mistake.
    InvalidSpec,
    /// An annotation that governs the object has a mistake.
    InvalidPolicy,
    /// The operator's allow-list does not have an ArmResource's type.
    TypeNotAllowed,
    /// Azure gave no answer.
    AzureUnreachable,
    /// Anything else, such as a request to Kubernetes that failed.
    Failed,
    /// The Namespace, which may set policies, cannot be read.
    NamespaceUnreadable,
    /// A write is due, and `zaffre freeze` forbids it.
    Frozen,
    /// A write is due, and the operator runs with `--read-only`.
    ReadOnly,
    /// The deletion would take a resource that zaffre did not make.
    DeletionNeedsConsent,
    /// Another object still uses the resource.
    DeletionBlockedByUse,
    /// The policy `deletion-delay` has not run out.
    DeletionDelayed,
    /// An export cannot be made or written.
    FailedWritingAdditionalKubernetesObjects,
    /// The resource exists, and is not yet of use.
    PostReconciliationFailure,
    /// The database server gives no answer.
    ServerUnreachable,
    /// The database server offers no TLS, or its certificate is not to be trusted.
    ServerNotTrusted,
    /// The database server does not let the admin in.
    AdminRefused,
    /// The database server has refused a statement.
    StatementRefused,
    /// The database server has taken the statements, and the user's rights still differ.
    RightsNotApplied,
    /// The user cannot be dropped while it owns something, or has rights that its spec cannot name.
    UserStillNeeded,
    /// The user is locked on its server, or its password has expired.
    UserLocked,
    /// Several Entra objects have the display name.
    AmbiguousName,
    /// A deleted Entra object holds the key under which the new one was to be made.
    UniqueNameTaken,
    /// The credential lacks a permission of Microsoft Graph.
    GraphPermissionDenied,
    /// An owner or a member cannot be added or removed.
    GraphRelationshipReconcileFailed,
    /// Cluster API has paused the object.
    Paused,
    /// A part of a cluster is being made.
    Creating,
    /// A part of a cluster is being changed.
    Updating,
    /// A part of a cluster is gone.
    Deleted,
    /// Azure refuses to delete a part of a cluster.
    DeletionFailed,
    /// The machine's cluster is not provisioned.
    WaitingForClusterInfrastructure,
    /// The machine has nothing to boot with yet.
    WaitingForBootstrapData,
    /// The control plane of an AKS cluster is not there yet.
    WaitingForControlPlane,
    /// An AKS cluster has no pool to be created with.
    WaitingForMachinePools,
    /// A pool of AKS lacks some of its Nodes.
    WaitingForNodes,
    /// Someone else must set the cluster's endpoint.
    ExternallyManagedControlPlane,
    /// The identity does not serve the cluster's namespace.
    NamespaceNotAllowedByIdentity,
    /// The cluster's own API server cannot be asked.
    WorkloadClusterUnreachable,
    /// Others still use the cluster's own VNet.
    VNetInUse,
    /// The private DNS zone is missing, and is not the cluster's to make.
    ZoneNotFound,
    /// The VNet is linked to another zone of that name.
    ZoneNameConflict,
    /// The record's name is someone else's.
    RecordConflict,
    /// The link's name is someone else's.
    LinkNameConflict,
    /// A resource of the machine's or pool's name is someone else's.
    NameInUse,
    /// The size is not offered, or lacks what the spec asks of it.
    UnsupportedVMSize,
    /// A VM is being made.
    VMCreating,
    /// A VM is being changed.
    VMUpdating,
    /// A VM is being deleted.
    VMDeleting,
    /// A VM has failed or vanished.
    VMProvisionFailed,
    /// All SSH ports of the API load balancer are taken.
    NoFreeSSHPort,
    /// A machine's bootstrap data maps another name to loopback than the cluster's endpoint.
    EndpointNotMapped,
    /// A user-assigned identity is missing.
    UserAssignedIdentityMissing,
    /// The VM has no identity of its own.
    SystemAssignedIdentityMissing,
    /// Another identity has a role assignment of that name.
    RoleAssignmentConflict,
    /// The bootstrap extension is running.
    BootstrapInProgress,
    /// The bootstrap extension has failed.
    BootstrapFailed,
    /// A scale set is being made.
    ScaleSetCreating,
    /// A scale set is being deleted.
    ScaleSetDeleting,
    /// A pool has too few instances.
    ScaleSetScalingUp,
    /// A pool has too many instances.
    ScaleSetScalingDown,
    /// A pool's model or instances are outdated.
    ScaleSetModelOutOfDate,
    /// An instance's Node has not joined.
    NodeProvisioning,
    /// An instance's Node is not ready.
    NodeConditionsFailed,
}

impl Reason {
    /// Whether Azure has refused with this code.
    pub fn is_code(&self, code: &str) -> bool {
        matches!(self, Self::Azure(own) if **own == *code)
    }

    /// Whether it tells of a wait for another object of the same namespace.
    pub fn awaits_an_object(&self) -> bool {
        matches!(self, Self::WaitingForOwner | Self::ReferenceNotFound | Self::SecretNotFound | Self::ConfigMapNotFound)
    }

    /// Whether it tells that the guard holds a deletion up.
    pub fn holds_a_deletion(&self) -> bool {
        matches!(
            self,
            Self::DeletionProtected
                | Self::DeletionBlockedByChildren
                | Self::DeletionBlockedByUse
                | Self::DeletionNeedsConsent
                | Self::DeletionDelayed
        )
    }

    /// Whether it tells of work or of a wait for another object, and of nothing that went wrong.
    pub fn is_passing(&self) -> bool {
        self.awaits_an_object()
            || matches!(
                self,
                Self::Reconciling
                    | Self::WaitingForClusterInfrastructure
                    | Self::WaitingForBootstrapData
                    | Self::WaitingForControlPlane
                    | Self::WaitingForMachinePools
                    | Self::WaitingForNodes
            )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl From<String> for Reason {
    fn from(word: String) -> Self {
        Self::read(&word)
    }
}

impl From<Reason> for String {
    fn from(reason: Reason) -> Self {
        reason.as_str().to_owned()
    }
}
