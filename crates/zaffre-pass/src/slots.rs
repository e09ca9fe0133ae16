//! Locks by name, which exist only while someone holds or waits for them.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

/// Locks by name, each of which guards a value.
pub struct Slots<T>(Mutex<HashMap<String, Weak<tokio::sync::Mutex<T>>>>);

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Default> Slots<T> {
    /// Those who ask for one name get their turns in the order of asking, and find what the last has left.
    pub async fn lock(&self, name: &str) -> OwnedMutexGuard<T> {
        let slot = {
            let mut slots = self.0.lock();
            slots.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
                slots.retain(|_, slot| slot.strong_count() > 0);
                let slot = Arc::default();
                slots.insert(name.to_owned(), Arc::downgrade(&slot));
                slot
            })
        };
        slot.lock_owned().await
    }
}
