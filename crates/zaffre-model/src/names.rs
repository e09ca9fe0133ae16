//! The annotations, labels, finalizers and tags that users and stored objects depend on.

/// The API group of zaffre's own kinds.
pub const GROUP: &str = "zaffre.dev";
/// The field manager of everything that zaffre writes to Kubernetes.
pub const FIELD_MANAGER: &str = "zaffre";
/// Keeps an object until its resource is deleted or released.
pub const FINALIZER: &str = "serviceoperator.azure.com/finalizer";
/// Keeps a credential Secret while objects need it.
pub const CREDENTIAL_FINALIZER: &str = "zaffre.dev/credential-in-use";
/// The Azure tag that names the installation which manages a resource.
pub const OWNER_TAG: &str = "zaffre-installation";
/// The Azure tag that names, as `namespace/name`, the cluster for which zaffre created a resource.
pub const CLUSTER_TAG: &str = "zaffre-cluster";

/// Stands in the message of a condition where a Secret or a ConfigMap exists and lacks a key.
///
/// The condition's reason is the same as for an absent one, so `zaffre tree` has only these words to tell the two apart.
pub const HAS_NO_KEY: &str = "has no key";

/// Whether Kubernetes allows this name for a Secret or most other objects. Any other could leave the namespace in a URL.
pub fn is_object_name(name: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    let is_label = |label: &str| {
        label.starts_with(is_plain) && label.ends_with(is_plain) && label.chars().all(|own| is_plain(own) || own == '-')
    };
    name.len() <= 253 && name.split('.').all(is_label)
}

/// Annotations that users set.
pub mod setting {
    /// Which requests zaffre may send: `manage`, `skip` or `detach-on-delete`.
    pub const RECONCILE_POLICY: &str = "serviceoperator.azure.com/reconcile-policy";
    /// The credential Secret.
    pub const CREDENTIAL_FROM: &str = "serviceoperator.azure.com/credential-from";
    /// `true` lets an object leave its namespace's credential for the global one.
    pub const USE_GLOBAL_CREDENTIAL: &str = "zaffre.dev/use-global-credential";
    /// Spec paths that are set on create and then left alone.
    pub const IGNORE_FIELDS: &str = "zaffre.dev/ignore-fields";
    /// Paths of ARM's body that a write does not carry over from what Azure shows.
    pub const OMIT_FIELDS: &str = "zaffre.dev/omit-fields";
    /// States of the resource that count as done although zaffre does not know them so.
    pub const READY_STATES: &str = "zaffre.dev/ready-states";
    /// What zaffre does about a change that was made in Azure: `repair` or `report`.
    pub const DRIFT: &str = "zaffre.dev/drift";
    /// Whether a resource that zaffre did not create may be taken on: `allow` or `refuse`.
    pub const ADOPTION: &str = "zaffre.dev/adoption";
    /// Whether the object is protected from deletion: `true` or `false`.
    pub const DELETION_PROTECTION: &str = "zaffre.dev/deletion-protection";
    /// `true`, `adopted` or `false`: what a deletion may take although zaffre did not make it.
    pub const DELETE_FOREIGN: &str = "zaffre.dev/delete-foreign";
    /// A Go duration, or `off`.
    pub const DELETION_DELAY: &str = "zaffre.dev/deletion-delay";
    /// A Go duration, or `never`.
    pub const SYNC_PERIOD: &str = "zaffre.dev/sync-period";
    /// Any new value starts a check.
    pub const CHECK_NOW: &str = "zaffre.dev/check-now";
    /// `true` lets a deletion take skipped and detached children with it.
    pub const DELETE_RELEASED_CHILDREN: &str = "zaffre.dev/delete-released-children";
    /// The installation to take a resource over from or, on an AzureCluster, its namesake as `namespace/name`.
    pub const TAKE_OVER_FROM: &str = "zaffre.dev/take-over-from";
    /// `true` says that the resource holds its secret inputs already.
    pub const IMPORTED: &str = "zaffre.dev/imported";
}

/// Annotations that the operator writes.
pub mod record {
    /// The ARM id, stored before the first write.
    pub const RESOURCE_ID: &str = "serviceoperator.azure.com/resource-id";
    /// Takes the place of [`RESOURCE_ID`] on an Entra object, where that holds the object id as it does under ASO.
    pub const DIRECTORY_ID: &str = "zaffre.dev/directory-id";
    /// The annotations that may hold the id of an object's resource, in the order in which they count.
    pub const IDS: [&str; 2] = [DIRECTORY_ID, RESOURCE_ID];
    /// When the generated password in a Secret was set.
    pub const PASSWORD_SET: &str = "zaffre.dev/password-set";

    /// The annotation in which this id is stored.
    pub fn for_id(id: &crate::ArmId) -> &'static str {
        if crate::Principal::of(id).is_some_and(|it| !it.is_user()) { DIRECTORY_ID } else { RESOURCE_ID }
    }

    /// The namespace of the installation that looks after the object.
    pub const OPERATOR_NAMESPACE: &str = "serviceoperator.azure.com/operator-namespace";
    /// The generation that was last written or found to match.
    pub const LATEST_GENERATION: &str = "serviceoperator.azure.com/latest-reconciled-generation";
    /// The name that was read from a ConfigMap.
    pub const AZURE_NAME_FROM_CONFIG: &str = "serviceoperator.azure.com/azure-name-from-config";
    /// The name that zaffre has generated and filled in as `spec.azureName`, which tells it from one that a user gave.
    pub const GENERATED_NAME: &str = "zaffre.dev/generated-name";
    /// The name of the link that a cluster had made to the object's VNet, and that the object stands for.
    pub const LINK_NAME: &str = "zaffre.dev/link-name";
    /// The id under which the object's children lie, where that is not its own.
    pub const CHILD_ID_OVERRIDE: &str = "serviceoperator.azure.com/child-resource-id-override";
    /// The intent, as JSON.
    pub const INTENT: &str = "zaffre.dev/intent";
    /// The version that the object was applied at, and by which field manager.
    pub const VERSION: &str = "zaffre.dev/version";
    /// The credential Secret in use.
    pub const CREDENTIAL: &str = "zaffre.dev/credential";
    /// On a Secret or ConfigMap: the object whose export it is, as JSON.
    pub const EXPORT: &str = "zaffre.dev/export";
    /// Resources under this one whose objects went and left them in Azure.
    pub const RELEASED_CHILDREN: &str = "zaffre.dev/released-children";
}

/// Labels that the operator writes.
pub mod label {
    /// The owner's name, cut to 63 characters.
    pub const OWNER_NAME: &str = "serviceoperator.azure.com/owner-name";
    /// The owner's `Kind.group`, cut to 63 characters.
    pub const OWNER_GROUP_KIND: &str = "serviceoperator.azure.com/owner-group-kind";
    /// The owner's UID.
    pub const OWNER_UID: &str = "serviceoperator.azure.com/owner-uid";
    /// The version of the operator that claimed the object.
    pub const LAST_RECONCILED_VERSION: &str = "serviceoperator.azure.com/last-reconciled-version";
}
