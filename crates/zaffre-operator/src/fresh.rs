//! Reads that must not be older than the moment of asking, shared by all who ask while one is under way.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Instant;

/// The last answer, and when its request began.
type Slot<T> = tokio::sync::Mutex<Option<(Instant, T)>>;

/// A thousand new objects of a namespace thus cause a few reads of it, and nothing is kept once they have their answers.
pub(crate) struct FreshReads<T>(Mutex<HashMap<String, Weak<Slot<T>>>>);

impl<T> Default for FreshReads<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> FreshReads<T> {
    /// Failures are shared too, or each asker would wait out a timeout of its own, one after the other.
    pub async fn read(&self, path: &str, request: impl Future<Output = T>) -> T {
        let asked = Instant::now();
        let slot = self.slot(path);
        let mut last = slot.lock().await;
        if let Some((_, answer)) = last.as_ref().filter(|(begun, _)| *begun > asked) {
            return answer.clone();
        }
        let begun = Instant::now();
        last.insert((begun, request.await)).1.clone()
    }

    fn slot(&self, path: &str) -> Arc<Slot<T>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slots.get(path).and_then(Weak::upgrade).unwrap_or_else(|| {
            slots.retain(|_, slot| slot.strong_count() > 0);
            let slot = Arc::default();
            slots.insert(path.to_owned(), Arc::downgrade(&slot));
            slot
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[tokio::test]
    async fn those_who_ask_during_a_read_share_the_next_one() {
        let (reads, requests) = (FreshReads::default(), AtomicU32::new(0));
        let ask = || {
            reads.read("path", async {
                let number = requests.fetch_add(1, Ordering::Relaxed) + 1;
                tokio::task::yield_now().await;
                number
            })
        };
        assert_eq!(futures::future::join_all([ask(), ask(), ask(), ask()]).await, [1, 2, 2, 2]);
        assert_eq!(ask().await, 3);
    }
}
