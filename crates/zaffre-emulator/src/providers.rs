//! The rules of single providers that need code.

mod aks;
mod authorization;
mod backup;
mod compute;
mod cosmos;
mod flexible_server;
mod key_vault;
mod network;
mod permissions;
mod private_dns;
mod registration;
mod services;
mod subscription;
mod web;

use jiff::Timestamp;
use serde_json::Value;

pub use self::aks::node_group::NodePool;
pub(crate) use self::private_dns::Limits as PrivateDnsLimits;
use crate::arm::Call;
use crate::id::{GROUP, Id, Target};
use crate::operations::Operations;
use crate::reply::{Answer, Origin};
use crate::schema::UnknownFields;
use crate::store::{Resource, Store};
use crate::{Cloud, Refusal, Settings};

/// A resource about to be written, and what a rule may look at.
pub(crate) struct Draft<'a> {
    pub resource: &'a mut Resource,
    pub previous: Option<&'a Resource>,
    /// The body as it was sent, with the fields that are never shown.
    pub sent: &'a Value,
    /// The same, but for a PATCH only the fields that it named.
    pub named: &'a Value,
    /// The children that the same request writes; for one of those, the parent too.
    pub family: &'a [Resource],
    pub store: &'a Store,
    pub operations: &'a Operations,
}

/// Where a type departs from what ARM does for all.
pub(crate) trait Provider {
    fn check_name(&self, _name: &str) -> Result<(), Refusal> {
        Ok(())
    }

    /// Refuses a write, or fills in what the provider works out.
    fn admit(&self, _draft: &mut Draft<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    /// Takes out of a body what Azure keeps in a child, and gives that child as it is to be stored.
    fn hand_down(
        &self,
        _store: &Store,
        _resource: &mut Resource,
        _sent: &Value,
        _unknown: UnknownFields,
    ) -> Result<Option<Resource>, Refusal> {
        Ok(None)
    }

    fn admit_delete(&self, _store: &Store, _resource: &Resource, _call: &Call) -> Result<(), Refusal> {
        Ok(())
    }

    /// The lower-case ids of what the resource keeps from being deleted.
    fn uses(&self, _resource: &Resource) -> Vec<String> {
        Vec::new()
    }

    /// Makes what comes with a write.
    fn written(&self, _store: &mut Store, _resource: &Resource) {}

    /// The same for what depends on the time.
    fn follow_up(&self, _store: &mut Store, _resource: &Resource, _now: Timestamp) {}

    /// Cleans up after a resource, which went as part of `batch`.
    fn removed(&self, _store: &mut Store, _resource: &Resource, _batch: &[Resource]) {}

    /// Adds to a GET what depends on other resources.
    fn show(&self, _store: &Store, _resource: &Resource, _view: &mut Value) {}

    /// Answers a lower-case action whose result depends on more than a template can say.
    fn act(&self, _settings: &Settings, _resource: &Resource, _action: &str) -> Option<Result<Value, Refusal>> {
        None
    }

    fn spell_name(&self, name: &str) -> String {
        name.to_owned()
    }

    fn precondition_origin(&self) -> Origin {
        Origin::Provider
    }

    /// The answer to a write of `id` while an operation runs on `busy`.
    fn collision(&self, _id: &Id, busy: &Id) -> Refusal {
        Refusal::new(409, "Conflict", format!("Another operation is in progress on '{}'.", busy.text()))
    }

    /// The answer to an action on a resource that is still being made.
    fn not_provisioned(&self, id: &Id) -> Refusal {
        self.collision(id, id)
    }
}

struct Plain;

impl Provider for Plain {}

/// The rules of a lower-case type.
pub(crate) fn of(kind: &str) -> &'static dyn Provider {
    match kind {
        GROUP => &services::ResourceGroup,
        "microsoft.apimanagement/service/products" => &services::ApiProduct,
        "microsoft.app/containerapps" | "microsoft.app/jobs" => &services::ContainerApp,
        "microsoft.authorization/locks" => &authorization::Lock,
        "microsoft.authorization/roleassignments" => &authorization::RoleAssignment,
        "microsoft.compute/availabilitysets" => &compute::AvailabilitySet,
        "microsoft.compute/disks" => &compute::Disk,
        compute::MACHINE => &compute::Machine,
        "microsoft.compute/virtualmachinescalesets" => &compute::scale_set::ScaleSet,
        compute::scale_set::INSTANCE => &compute::scale_set::Instance,
        "microsoft.containerservice/managedclusters" => &aks::Cluster,
        "microsoft.containerservice/managedclusters/agentpools" => &aks::AgentPool,
        "microsoft.storage/storageaccounts" => &services::StorageAccount,
        "microsoft.web/sites" | "microsoft.web/sites/slots" => &web::Site,
        "microsoft.web/sites/config" | "microsoft.web/sites/slots/config" => &web::Config,
        flexible_server::POSTGRES | flexible_server::MYSQL => &flexible_server::Server,
        key_vault::VAULT => &key_vault::Vault,
        private_dns::ZONE => &private_dns::Zone,
        private_dns::LINK => &private_dns::Link,
        _ if cosmos::has_throughput(kind) => &cosmos::Provisioned,
        _ if kind.starts_with(flexible_server::POSTGRES) => &flexible_server::Part,
        _ if kind.starts_with(private_dns::ZONE) => &private_dns::RecordSet,
        _ if kind.starts_with("microsoft.network/dnszones") => &Plain,
        _ if kind.starts_with("microsoft.network/") => &network::Network,
        _ => &Plain,
    }
}

/// Answers the requests that are not about a stored resource.
pub(crate) fn serve_special(cloud: &mut Cloud, call: &Call, target: &Target) -> Option<Result<Answer, Refusal>> {
    subscription::serve(cloud, call, target)
        .or_else(|| registration::serve(cloud, call, target))
        .or_else(|| permissions::serve(cloud, call, target))
        .or_else(|| authorization::serve_role_definitions(cloud, call, target))
        .or_else(|| aks::node_group::serve(cloud, call, target))
        .or_else(|| backup::serve_sync(cloud, call, target))
        .or_else(|| compute::scale_set::serve(cloud, call, target))
        .or_else(|| compute::serve_skus(cloud, call, target))
        .or_else(|| compute::serve_instance_view(cloud, call, target))
        .or_else(|| flexible_server::serve_power(cloud, call, target))
        .or_else(|| key_vault::serve_deleted(cloud, call, target))
        .or_else(|| private_dns::serve_record_lists(cloud, call, target))
}
