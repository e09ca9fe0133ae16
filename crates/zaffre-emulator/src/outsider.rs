//! Changes by somebody else, as if in the portal. They take no time, ignore locks and are not in the request log.

use serde_json::Value;
use zaffre_catalog::arm;

use crate::arm::{Author, Checks};
use crate::id::{Id, SUBSCRIPTION};
use crate::store::Presence;
use crate::{Cloud, Refusal, TENANT_ID};

/// Whom `systemData` names after an outsider's change.
pub const OUTSIDER: &str = "outsider@example.com";

impl Cloud {
    /// The body that a GET would give.
    pub fn get(&self, id: &str) -> Option<Value> {
        self.store.get(&Id::parse(id).ok()?).map(|resource| self.store.view(resource))
    }

    /// The id of every resource, in order, but for those that Azure makes by itself, such as a zone's SOA record.
    pub fn ids(&self) -> Vec<String> {
        let written = self.store.all().filter(|resource| resource.presence != Presence::Implicit);
        written.map(|resource| resource.id.text().to_owned()).collect()
    }

    /// Creates or replaces a resource, under the rules of a PUT, and returns how it shows.
    pub fn put(&mut self, id: &str, body: Value) -> Result<Value, Refusal> {
        let id = Id::parse(id)?;
        if matches!(id.kind(), "" | SUBSCRIPTION) {
            return Err(Refusal::new(400, "InvalidResourceId", "The tenant and subscriptions cannot be written."));
        }
        self.check_scope_exists(&id.parent(), id.kind())?;
        self.write_as_outsider(&id, body, Checks::Outsider)
    }

    /// Changes the body that a GET gives, with no checks, so that it can also set what only Azure sets.
    pub fn edit(&mut self, id: &str, change: impl FnOnce(&mut Value)) -> Result<Value, Refusal> {
        let id = Id::parse(id)?;
        let mut body = self.store.view(self.existing(&id)?);
        change(&mut body);
        self.write_as_outsider(&id, body, Checks::None)
    }

    /// An [`edit`](Self::edit) by JSON merge patch.
    pub fn patch(&mut self, id: &str, patch: Value) -> Result<Value, Refusal> {
        self.edit(id, move |body| json_patch::merge(body, &patch))
    }

    /// Removes a resource and everything in it, even if it is in use. A setting that always exists is only reset.
    pub fn delete(&mut self, id: &str) -> Result<(), Refusal> {
        let id = Id::parse(id)?;
        self.existing(&id)?;
        self.store.remove(&id);
        Ok(())
    }

    fn write_as_outsider(&mut self, id: &Id, body: Value, checks: Checks) -> Result<Value, Refusal> {
        let newest = arm::api_versions(id.type_name()).last();
        let definition = newest.and_then(|version| arm::resource_type(id.type_name(), version));
        let change =
            self.stage(id, body, definition, Author { name: OUTSIDER, tenant: TENANT_ID, checks, patch: None })?;
        Ok(self.commit(change))
    }
}
