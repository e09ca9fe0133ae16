//! Other services than ARM, behind ARM's requests.

use async_trait::async_trait;

use crate::{ArmError, Request, Response};

/// Answers in ARM's place for some paths, with bodies in the shape of ARM's. Each write has ended when it is answered.
#[async_trait]
pub trait Service: Send + Sync {
    /// Whether a request with this path is for the service.
    fn covers(&self, path: &str) -> bool;

    /// Serves one request. The body of a list is an array of all its items.
    async fn send(&self, request: Request) -> Result<Response, ArmError>;
}
