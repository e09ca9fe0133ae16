//! Managed clusters and their agent pools.

mod credentials;
pub(super) mod node_group;
mod versions;

use serde_json::Value;

use super::{Draft, Provider};
use crate::arm::Call;
use crate::id::Id;
use crate::json::{self, text};
use crate::store::{Resource, Store};
use crate::{Refusal, Settings};

pub(super) struct Cluster;

impl Provider for Cluster {
    fn admit(&self, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        let id = &draft.resource.id;
        let mut pools = draft.store.children(id, "agentPools");
        if let Some(pool) = pools.find(|pool| draft.operations.on(&pool.id).is_some()) {
            return Err(self.collision(id, &pool.id));
        }
        if draft.resource.properties()["apiServerAccessProfile"]["enablePrivateCluster"] == true {
            let host = draft.resource.subject().expand(&"<root>-<hash host>.privatelink.<location>.azmk8s.io".into());
            json::set(&mut draft.resource.body, "/properties/privateFQDN", host);
        }
        versions::of_cluster(draft)
    }

    fn act(&self, settings: &Settings, cluster: &Resource, action: &str) -> Option<Result<Value, Refusal>> {
        credentials::list(settings, cluster, action)
    }

    fn collision(&self, _: &Id, busy: &Id) -> Refusal {
        let message = format!("Operation is not allowed because another is in progress on '{}'.", busy.name());
        Refusal::new(409, "OperationNotAllowed", message)
    }
}

pub(super) struct AgentPool;

impl Provider for AgentPool {
    fn admit(&self, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        let cluster = draft.resource.id.parent();
        if draft.family.is_empty() && draft.operations.on(&cluster).is_some() {
            return Err(self.collision(&draft.resource.id, &cluster));
        }
        let before = draft.previous.map_or("", |previous| text(&previous.properties()["vmSize"]));
        let after = text(&draft.resource.properties()["vmSize"]);
        if !before.is_empty() && !after.is_empty() && !before.eq_ignore_ascii_case(after) {
            let message = "Changing property 'agentPoolProfile.vmSize' is not allowed.";
            return Err(Refusal::new(400, "PropertyChangeNotAllowed", message));
        }
        versions::of_pool(draft)
    }

    fn admit_delete(&self, store: &Store, pool: &Resource, _: &Call) -> Result<(), Refusal> {
        let is_system = |pool: &&Resource| pool.properties()["mode"] == "System";
        if is_system(&pool) && store.children(&pool.id.parent(), "agentPools").filter(is_system).count() == 1 {
            return Err(Refusal::new(400, "OperationNotAllowed", "There has to be at least one system agent pool."));
        }
        Ok(())
    }

    fn collision(&self, id: &Id, busy: &Id) -> Refusal {
        Cluster.collision(id, busy)
    }
}
