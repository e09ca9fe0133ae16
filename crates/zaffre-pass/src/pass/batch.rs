//! The objects that one is rechecked along with.

use std::sync::Arc;

use serde_json::Value;
use zaffre_engine::Peers;
use zaffre_model::names::setting::SYNC_PERIOD;
use zaffre_model::{ArmId, Secrets};
use zaffre_object::Record;
use zaffre_object::condition::{next_status, says_the_same};
use zaffre_plan::read_back;

use super::draft::Draft;

impl Peers for Draft<'_> {
    fn within(&self, scope: &ArmId) -> Vec<ArmId> {
        let (store, own) = (&self.controller.store, &self.record);
        let sync_period = |record: &Record| {
            let of_namespace = || store.namespace(&record.key.namespace)?.get(SYNC_PERIOD).map(str::to_owned);
            record.annotations.get(SYNC_PERIOD).map(str::to_owned).or_else(of_namespace)
        };
        let own_period = sync_period(own);
        let is_peer = |other: &&Arc<Record>| {
            other.is_ready
                && other.version.api_version == own.version.api_version
                && other.credential == own.credential
                && (own.credential.is_none() || other.key.namespace == own.key.namespace)
                && sync_period(other) == own_period
        };
        let mut records = store.descendants(scope);
        // One of these may be the scope itself.
        records.extend(own.face.id.iter().flat_map(|id| store.ancestors(id)).chain([own.clone()]));
        records.iter().filter(is_peer).filter_map(|record| record.face.id.clone()).collect()
    }

    fn is_shown_already(&self, id: &ArmId, body: &Value, secrets: &Secrets) -> bool {
        let (status, fields) = (&self.object["status"], read_back(&self.subject(), id, body, secrets));
        says_the_same(&next_status(status, Some(&fields), None, &self.memory().outcome), status)
    }
}
