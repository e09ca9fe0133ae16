//! Keeps one token fresh.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use secrecy::SecretString;
use tokio::time::Instant;

use crate::ArmError;

const RENEW_BEFORE_END: Duration = Duration::from_mins(5);
/// A token must outlast the request's wait and its way to ARM.
const DISCARD_BEFORE_END: Duration = Duration::from_secs(30);
const MAX_LIFETIME: Duration = Duration::from_hours(24);
const FIRST_BACK_OFF: Duration = Duration::from_secs(1);
const MAX_BACK_OFF: Duration = Duration::from_secs(30);
/// If ARM rejects fresh tokens too, a sign-in for every request would only add Entra's throttling to the trouble.
const MIN_TIME_BETWEEN_EVICTIONS: Duration = Duration::from_secs(10);

pub(super) struct Token {
    pub text: SecretString,
    renew_at: Instant,
    pub discard_at: Instant,
}

impl Token {
    pub fn new(text: SecretString, issued: Instant, lifetime: Duration) -> Self {
        let lifetime = lifetime.min(MAX_LIFETIME);
        let end = issued + lifetime;
        Self {
            text,
            renew_at: end - RENEW_BEFORE_END.min(lifetime / 2),
            discard_at: end - DISCARD_BEFORE_END.min(lifetime / 10),
        }
    }
}

#[derive(Default)]
pub(super) struct TokenCache {
    state: Mutex<State>,
    /// Held by the one caller who signs in.
    signing_in: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    token: Option<Arc<Token>>,
    failure: Option<Failure>,
    evicted_at: Option<Instant>,
}

struct Failure {
    error: ArmError,
    at: Instant,
    back_off: Duration,
}

impl State {
    fn valid_token(&self) -> Option<Arc<Token>> {
        self.token.clone().filter(|token| Instant::now() < token.discard_at)
    }

    /// The result to give, unless it is time to sign in.
    fn settled(&self) -> Option<Result<Arc<Token>, ArmError>> {
        let recent_failure = self.failure.as_ref().filter(|failure| failure.at.elapsed() < failure.back_off);
        match (self.valid_token(), recent_failure) {
            (Some(token), failure) if failure.is_some() || Instant::now() < token.renew_at => Some(Ok(token)),
            (None, Some(failure)) => Some(Err(failure.error.clone())),
            _ => None,
        }
    }
}

impl TokenCache {
    pub async fn get<F>(&self, sign_in: impl FnOnce() -> F) -> Result<Arc<Token>, ArmError>
    where
        F: Future<Output = Result<Token, ArmError>>,
    {
        if let Some(result) = self.state().settled() {
            return result;
        }
        let valid_token = self.state().valid_token();
        let _signing_in = match (self.signing_in.try_lock(), valid_token) {
            (Ok(lock), _) => lock,
            (Err(_), Some(token)) => return Ok(token),
            (Err(_), None) => self.signing_in.lock().await,
        };
        if let Some(result) = self.state().settled() {
            return result;
        }
        let result = sign_in().await;
        let mut state = self.state();
        match result {
            Ok(token) => {
                state.failure = None;
                Ok(state.token.insert(Arc::new(token)).clone())
            }
            Err(error) => {
                tracing::warn!(%error, "sign-in failed");
                let back_off =
                    state.failure.as_ref().map_or(FIRST_BACK_OFF, |last| MAX_BACK_OFF.min(last.back_off * 2));
                state.failure = Some(Failure { error: error.clone(), at: Instant::now(), back_off });
                state.valid_token().ok_or(error)
            }
        }
    }

    /// Forgets this token, but not one that has replaced it meanwhile.
    pub fn evict(&self, rejected: &Arc<Token>) {
        let mut state = self.state();
        let is_current = state.token.as_ref().is_some_and(|token| Arc::ptr_eq(token, rejected));
        if is_current && state.evicted_at.is_none_or(|last| last.elapsed() >= MIN_TIME_BETWEEN_EVICTIONS) {
            state.token = None;
            state.evicted_at = Some(Instant::now());
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}
