//! Where the engine's requests go: to Azure itself, or to a [`Shadow`] of Azure that takes each write as done.

mod overlay;
mod patient;
mod shadow;

use async_trait::async_trait;
use serde_json::Value;
use zaffre_arm::{ArmError, Bucket, Permit, Priority, Progress, Request, Response, Session};
use zaffre_model::Operation;

pub use self::overlay::Overlay;
pub use self::patient::Patient;
pub use self::shadow::Shadow;

/// All that the engine asks of Azure. The session says who asks. Each method's default sends the request as it is.
#[async_trait]
pub trait Backend: Send + Sync {
    /// Sends one request.
    async fn send(
        &self,
        session: &Session,
        request: Request,
        priority: Priority,
        permit: Option<Permit>,
    ) -> Result<Response, ArmError> {
        session.send(request, priority, permit).await
    }

    /// Reads the items of all pages of a list.
    async fn list(&self, session: &Session, request: Request, priority: Priority) -> Result<Vec<Value>, ArmError> {
        session.list(request, priority).await
    }

    /// Asks once how a long-running operation stands.
    async fn poll(&self, session: &Session, operation: &Operation) -> Result<Progress, ArmError> {
        session.poll(operation, Priority::Change).await
    }

    /// Sets aside one write from the session's budget of requests, if writes cost anything here.
    async fn reserve(&self, session: &Session, bucket: Bucket) -> Result<Option<Permit>, ArmError> {
        if session.has_service() {
            return Ok(None);
        }
        session.reserve(bucket, Priority::Change).await.map(Some)
    }

    /// Whether writes are only taken as done. A pass over such a backend is a *rehearsal*, which waits for nothing.
    fn is_shadow(&self) -> bool {
        false
    }
}

/// Azure Resource Manager itself.
pub struct Direct;

impl Backend for Direct {}
