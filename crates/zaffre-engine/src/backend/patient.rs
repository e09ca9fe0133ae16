//! Reads for a command, which has no later pass in which to try a failed read again.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use zaffre_arm::{ArmError, Permit, Priority, Request, Response, Session};

use super::Backend;

const TRIES: u32 = 3;
const TRIES_WHEN_THROTTLED: u32 = 10;
const PAUSE: Duration = Duration::from_millis(500);

/// A backend that sits out throttling and faults that pass. It repeats requests, so only reads may be sent through it.
pub struct Patient;

#[async_trait]
impl Backend for Patient {
    async fn send(
        &self,
        session: &Session,
        read: Request,
        priority: Priority,
        _: Option<Permit>,
    ) -> Result<Response, ArmError> {
        patiently(|| session.send(read.clone(), priority, None)).await
    }

    async fn list(&self, session: &Session, read: Request, priority: Priority) -> Result<Vec<Value>, ArmError> {
        patiently(|| session.list(read.clone(), priority)).await
    }
}

async fn patiently<T, F: Future<Output = Result<T, ArmError>>>(ask: impl Fn() -> F) -> Result<T, ArmError> {
    let mut tries = 0;
    loop {
        let error = match ask().await {
            // This is a wait for a turn under our own budget, and Azure has not been asked yet.
            Err(ArmError::Throttled { retry_after }) => {
                tokio::time::sleep(retry_after).await;
                continue;
            }
            Err(error) => error,
            answer => return answer,
        };
        tries += 1;
        let (most, asked) = match &error {
            ArmError::Azure(refusal) if refusal.status == Some(429) => (TRIES_WHEN_THROTTLED, refusal.retry_after),
            ArmError::Azure(refusal) if matches!(refusal.status, Some(408 | 500 | 502..)) => (TRIES, None),
            ArmError::NoAnswer { .. } => (TRIES, None),
            ArmError::Service { retry_after, .. } if error.is_wait() => (TRIES_WHEN_THROTTLED, *retry_after),
            _ => (1, None),
        };
        if tries >= most {
            return Err(error);
        }
        tokio::time::sleep(asked.unwrap_or(PAUSE * tries)).await;
    }
}
