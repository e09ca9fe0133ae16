//! A ledger in memory that, like an object's annotations and status, stores the two halves of a memory apart.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;
use zaffre_engine::{Ledger, Notice, Permission, Setback};
use zaffre_model::{ArmId, Memory, Problem, Removal, Rules};
use zaffre_object::guard::title;

const WRITE_TIME: Duration = Duration::from_millis(3);

/// The memory of one object's resources.
#[derive(Default)]
pub struct Notebook(Mutex<Pages>);

#[derive(Default)]
struct Pages {
    /// As JSON, so that what does not survive being stored is lost here too.
    intents: HashMap<ArmId, Value>,
    outcomes: HashMap<ArmId, Value>,
    rules: Rules,
}

impl Notebook {
    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap()
    }

    /// Says what governs the object, for the deletions to come.
    pub fn set_rules(&self, rules: &Rules) {
        self.pages().rules = rules.clone();
    }

    /// Loses every outcome, as a restore from a backup does.
    pub fn lose_status(&self) {
        self.pages().outcomes.clear();
    }

    /// All that is remembered.
    pub fn memories(&self) -> BTreeMap<ArmId, Memory> {
        let ids: Vec<_> = self.pages().intents.keys().cloned().collect();
        ids.into_iter().map(|id| (id.clone(), self.recall(&id))).collect()
    }

    /// Forgets the other resources.
    pub fn retain(&self, is_kept: impl Fn(&ArmId) -> bool) {
        let mut pages = self.pages();
        pages.intents.retain(|id, _| is_kept(id));
        pages.outcomes.retain(|id, _| is_kept(id));
    }

    /// Stores the two halves one after the other, so that a crash can come between them.
    pub async fn store(&self, id: &ArmId, memory: &Memory) {
        self.store_half(id, json!([memory.intent, memory.origin]), |pages| &mut pages.intents).await;
        self.store_half(id, json!(memory.outcome), |pages| &mut pages.outcomes).await;
    }

    async fn store_half(&self, id: &ArmId, half: Value, place: fn(&mut Pages) -> &mut HashMap<ArmId, Value>) {
        if place(&mut self.pages()).get(id) != Some(&half) {
            sleep(WRITE_TIME).await;
            place(&mut self.pages()).insert(id.clone(), half);
        }
    }
}

impl Ledger for Notebook {
    fn recall(&self, id: &ArmId) -> Memory {
        let pages = self.pages();
        let first_half = pages.intents.get(id).map(|half| serde_json::from_value(half.clone()).unwrap());
        let (intent, origin) = first_half.unwrap_or_default();
        Memory {
            intent,
            origin,
            outcome: pages
                .outcomes
                .get(id)
                .map(|half| serde_json::from_value(half.clone()).unwrap())
                .unwrap_or_default(),
        }
    }

    async fn before_write(&self, notice: &Notice<'_>, memory: &Memory) -> Result<(), Problem> {
        self.store(notice.id, memory).await;
        sleep(WRITE_TIME).await;
        Ok(())
    }

    /// With no other objects around, all that the guard has to weigh is the object's own right.
    async fn may_remove(
        &self,
        removal: &Removal,
        live: Option<&Value>,
        memory: &Memory,
    ) -> Result<Permission, Setback> {
        let right = title::of(removal, live, memory, &self.pages().rules, false);
        Ok(right.map_or_else(|kept| Permission::Denied(kept.words()), |_| Permission::Granted))
    }
}
