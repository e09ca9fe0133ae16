//! Reads that must not be older than the moment of asking, shared by all who ask while one is under way.

use std::time::Instant;

use zaffre_pass::Slots;

/// A thousand new objects of a namespace thus cause a few reads of it, and nothing is kept once they have their answers.
///
/// Each slot holds the last answer, and when its request began.
pub(crate) struct FreshReads<T>(Slots<Option<(Instant, T)>>);

impl<T> Default for FreshReads<T> {
    fn default() -> Self {
        Self(Slots::default())
    }
}

impl<T: Clone> FreshReads<T> {
    /// Failures are shared too, or each asker would wait out a timeout of its own, one after the other.
    pub async fn read(&self, path: &str, request: impl Future<Output = T>) -> T {
        let asked = Instant::now();
        let mut last = self.0.lock(path).await;
        if let Some((_, answer)) = last.as_ref().filter(|(begun, _)| *begun > asked) {
            return answer.clone();
        }
        let begun = Instant::now();
        last.insert((begun, request.await)).1.clone()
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
