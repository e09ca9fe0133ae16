//! Reads that many passes need and Azure rations, such as the links of a shared zone. Never shared between credentials.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use zaffre_arm::{ArmError, Session};
use zaffre_model::{Answer, Occasion, Query};

use crate::Job;

struct Reading {
    begun: Instant,
    answer: Arc<Answer>,
}

struct Slot {
    session: Session,
    /// Locked while the read is under way, so that all who ask meanwhile share the next one.
    reading: Arc<tokio::sync::Mutex<Option<Reading>>>,
    expires: Instant,
}

#[derive(Default)]
pub(crate) struct SharedAnswers(Mutex<HashMap<Query, Vec<Slot>>>);

impl SharedAnswers {
    pub(crate) async fn share<L>(&self, query: &Query, job: &Job<'_, L>) -> Result<Arc<Answer>, ArmError> {
        // A shadow lays its own writes over what lies in resource groups, so only the other answers stay true there.
        let may_be_shared = !job.backend.is_shadow() || !query.path.to_lowercase().contains("/resourcegroups/");
        let Some(most_age) = query.shared_for.filter(|_| may_be_shared) else {
            return job.answer(query).await.map(Arc::new);
        };
        let asked = Instant::now();
        let reading = self.slot(query, job.session_for(&query.path), most_age);
        let mut reading = reading.lock().await;
        if let Some(earlier) = reading.as_ref().filter(|earlier| earlier.begun + most_age > asked) {
            return Ok(earlier.answer.clone());
        }
        let begun = Instant::now();
        let answer = Arc::new(job.answer(query).await?);
        *reading = Some(Reading { begun, answer: answer.clone() });
        Ok(answer)
    }

    fn slot(&self, query: &Query, session: &Session, most_age: Duration) -> Arc<tokio::sync::Mutex<Option<Reading>>> {
        let now = Instant::now();
        let mut all = self.0.lock();
        all.retain(|_, slots| {
            slots.retain(|slot| slot.expires > now || Arc::strong_count(&slot.reading) > 1);
            !slots.is_empty()
        });
        let slots = all.entry(Query { occasion: Occasion::First, shared_for: None, ..query.clone() }).or_default();
        let place = slots.iter().position(|slot| slot.session.is_same(session)).unwrap_or_else(|| {
            slots.push(Slot { session: session.clone(), reading: Arc::default(), expires: now });
            slots.len() - 1
        });
        slots[place].expires = slots[place].expires.max(now + most_age);
        slots[place].reading.clone()
    }
}
