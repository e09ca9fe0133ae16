//! A thread for the Lease and the probes, which must not wait for the passes.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

/// A main thread that stands still for this long is stuck, and must not keep the Lease from a standby for ever.
const LONGEST_STANDSTILL: Duration = Duration::from_mins(2);
const PULSE: Duration = Duration::from_secs(10);

/// The thread, which ends when this is dropped.
pub(crate) struct Aside {
    pub runtime: Handle,
    _end: oneshot::Sender<()>,
}

impl Aside {
    pub fn start() -> io::Result<Self> {
        let (runtime, (end, ended)) = (Builder::new_current_thread().enable_all().build()?, oneshot::channel());
        let aside = Self { runtime: runtime.handle().clone(), _end: end };
        std::thread::Builder::new().name("lease-and-probes".to_owned()).spawn(move || runtime.block_on(ended))?;
        Ok(aside)
    }

    /// Starts work on the thread. Dropping the returned future stops that work.
    pub fn run<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> impl Future<Output = T> {
        let task = AbortOnDropHandle::new(self.runtime.spawn(work));
        async { task.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())) }
    }
}

/// Gives a check, for any thread, of whether the calling thread still runs its tasks.
pub(crate) fn pulse() -> impl Fn() -> bool + Clone + Send + Sync {
    let last_beat = Arc::new(Mutex::new(Instant::now()));
    let own = last_beat.clone();
    tokio::spawn(async move {
        loop {
            sleep(PULSE).await;
            *own.lock() = Instant::now();
        }
    });
    move || last_beat.lock().elapsed() < LONGEST_STANDSTILL
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_aside_goes_on_while_the_main_thread_is_blocked() {
        let (aside, (sender, receiver)) = (Aside::start().unwrap(), std::sync::mpsc::channel());
        let _work = aside.run(async move { sender.send("renewed") });
        assert_eq!(receiver.recv(), Ok("renewed"));
    }
}
