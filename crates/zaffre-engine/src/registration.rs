//! Registering a resource provider in a subscription when Azure asks for that, as Azure's SDKs do.

use std::collections::HashMap;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;
use zaffre_arm::{ArmError, Method};
use zaffre_model::{ArmId, AzureError, Pace, Problem, Reason};

use crate::resource::Resource;
use crate::{End, Ledger, Setback};

const API_VERSION: &str = "2021-04-01";
const CODES: [&str; 3] =
    ["MissingSubscriptionRegistration", "MissingRegistrationForResourceProvider", "SubscriptionNotRegistered"];
/// How long one request to register stands for all the objects that meet the same refusal.
const ASKED_FOR: Duration = Duration::from_mins(2);
/// A registration mostly takes seconds, and seldom some minutes.
const DONE_WITHIN: Duration = Duration::from_mins(20);

/// When each provider was first and last asked for, by the path of its registration.
#[derive(Default)]
pub(crate) struct Registrations(Mutex<HashMap<String, (Instant, Instant)>>);

/// The providers that a refusal asks to be registered. That may be another one than the resource's own.
pub(crate) fn missing_providers(error: &AzureError, arm_type: &str) -> Vec<String> {
    if !CODES.iter().any(|code| error.has_code(code)) {
        return Vec::new();
    }
    let is_name = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric());
    let is_provider = |word: &&str| word.contains('.') && word.split('.').all(is_name);
    let mut named: Vec<_> = error.targets.iter().map(String::as_str).filter(is_provider).collect();
    if named.is_empty() {
        named.extend(
            error.message.split('\'').skip(1).step_by(2).flat_map(|quoted| quoted.split(',')).filter(is_provider),
        );
    }
    if named.is_empty() {
        named.extend(arm_type.split('/').next().filter(is_provider));
    }
    named.dedup();
    named.into_iter().map(str::to_owned).collect()
}

impl<L: Ledger> Resource<'_, L> {
    /// Turns a refusal for lack of a provider into the wait for its registration.
    pub(crate) async fn register_if_asked(&mut self, result: Result<End, Setback>) -> Result<End, Setback> {
        let rules = self.job.rules;
        let subscription = self.id.subscription().and_then(|id| ArmId::of_subscription(id).ok());
        let (Err(refusal), Some(subscription)) = (&result, subscription) else { return result };
        if refusal.unregistered.is_empty() || rules.only_read() || rules.hold.is_some() {
            return result;
        }
        let mut setbacks = Vec::new();
        for provider in &refusal.unregistered {
            setbacks.push(self.register(&subscription, provider).await);
        }
        let setback =
            setbacks.into_iter().min_by_key(|it| it.problem.reason == self.progress).expect("one was asked for");
        if let Some(failure) = &mut self.memory.outcome.failure {
            failure.problem = setback.problem.clone();
        }
        Err(setback)
    }

    async fn register(&self, subscription: &ArmId, provider: &str) -> Setback {
        let path = format!("{}/providers/{provider}/register", subscription.url_path());
        let lacks = format!("The subscription is not registered for {provider}");
        let by_hand = format!("az provider register --namespace {provider} --subscription {}", subscription.name());
        // The lock is held during the request, so that a thousand new objects send one.
        let mut asked = self.engine.registrations.0.lock().await;
        asked.retain(|_, (_, last)| last.elapsed() < DONE_WITHIN);
        let (key, now) = (path.to_lowercase(), Instant::now());
        if asked.get(&key).is_none_or(|(_, last)| last.elapsed() >= ASKED_FOR) {
            match self.job.send_write(self.job.write_request(Method::POST, path, API_VERSION), &[], None).await {
                Ok(_) => asked.entry(key.clone()).or_insert((now, now)).1 = now,
                Err(ArmError::Azure(error)) if matches!(error.status, Some(401 | 403)) => {
                    let message =
                        format!("{lacks}, and this identity may not register it. Have someone who may run: {by_hand}");
                    return Problem::warning(Reason::ProviderNotRegistered, message, Pace::Slow).into();
                }
                Err(error) => {
                    return self.setback(&error).advising(Some(format!("{lacks}, and registering it has failed")));
                }
            }
        }
        let age = asked[&key].0.elapsed();
        if age >= DONE_WITHIN {
            let message =
                format!("{lacks}, although zaffre keeps asking for that. Look at its state with: {by_hand} --wait");
            return Problem::warning(Reason::ProviderNotRegistered, message, Pace::Slow).into();
        }
        let wait = (age / 2).clamp(Duration::from_secs(2), Duration::from_secs(30));
        Setback::progress(self.progress.clone(), format!("{lacks}, so zaffre has asked Azure to register it"), wait)
    }
}
