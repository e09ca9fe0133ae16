//! Saves the cloud before a client hears of a change.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::body::Body;
use axum::extract::{Request, State as Extract};
use axum::middleware::Next;
use axum::response::Response;
use http::Method;
use parking_lot::Mutex;

use super::Shared;
use super::state_file::{State, StateFile};
use super::tls::Certificates;
use crate::Refusal;
use crate::reply::Answer;
use crate::snapshot::Progress;

#[derive(Debug)]
pub(super) struct Keeper {
    port: u16,
    tls: Certificates,
    /// Counts the requests that may have changed anything, so that no provider has to report its changes.
    writes: AtomicU64,
    disk: Mutex<Disk>,
}

#[derive(Debug)]
struct Disk {
    /// None once the emulator has stopped.
    file: Option<StateFile>,
    saved: Option<(u64, Progress)>,
}

impl Keeper {
    pub(super) fn new(file: StateFile, port: u16, tls: Certificates) -> Self {
        Self { port, tls, writes: AtomicU64::new(0), disk: Mutex::new(Disk { file: Some(file), saved: None }) }
    }

    /// Brings the file up to date. Requests that wait here behind one save share the next.
    pub(super) fn save(&self, cloud: &Shared) -> io::Result<()> {
        let mut disk = self.disk.lock();
        let cloud = cloud.lock();
        let current = Some((self.writes.load(Ordering::SeqCst), cloud.progress()));
        if disk.saved == current {
            return Ok(());
        }
        let mut contents = serde_json::to_vec_pretty(&State::new(self.port, self.tls.clone(), cloud.snapshot()))?;
        drop(cloud);
        contents.push(b'\n');
        let file = disk.file.as_mut().ok_or_else(|| io::Error::other("the emulator has stopped"))?;
        file.write(&contents)
            .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", file.path().display())))?;
        disk.saved = current;
        Ok(())
    }

    /// Lets the save in progress end, and leaves the file to the next emulator.
    pub(super) fn release(&self) {
        self.disk.lock().file = None;
    }
}

impl Shared {
    /// Saves what a request has done or seen. If that fails, gives the answer that replaces the request's own.
    pub(super) async fn keep(&self, method: &Method) -> Option<Response> {
        let keeper = Arc::clone(self.keeper.as_ref()?);
        if !method.is_safe() {
            keeper.writes.fetch_add(1, Ordering::SeqCst);
        }
        let cloud = self.clone();
        let saving = tokio::task::spawn_blocking(move || keeper.save(&cloud));
        let error = saving.await.unwrap_or_else(|error| Err(error.into())).err()?;
        let refusal =
            Refusal::new(500, "EmulatorStateNotSaved", format!("The emulator cannot save its state: {error}"));
        Some(Answer::from(refusal).into_response().map(Body::from))
    }
}

/// Middleware that answers only once the request's effect is saved.
pub(super) async fn keep_after(Extract(cloud): Extract<Shared>, request: Request, next: Next) -> Response {
    let method = request.method().clone();
    let response = next.run(request).await;
    cloud.keep(&method).await.unwrap_or(response)
}
