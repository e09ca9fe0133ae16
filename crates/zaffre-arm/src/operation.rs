//! Long-running operations: whether an answer starts one, and what a poll says about it.

use std::time::Duration;

use http::{Method, StatusCode};
use serde_json::Value;
use url::Url;
use zaffre_catalog::quirks::{self, Phase};
use zaffre_model::{AzureError, Operation, Poll};

use crate::answer::Answer;
use crate::{ArmError, Cloud};

/// What a poll showed.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// Not finished.
    Running {
        /// When Azure wants the next poll.
        retry_after: Option<Duration>,
    },
    /// Finished, with the resource if the poll was the resource's own GET.
    Succeeded(Option<Value>),
    /// Ended badly.
    Failed(AzureError),
}

/// The operation that a successful answer leaves running, if any.
pub(crate) fn started(
    cloud: &Cloud,
    method: &Method,
    url: &Url,
    answer: &Answer,
) -> Result<Option<Operation>, ArmError> {
    let is_accepted = answer.status == StatusCode::ACCEPTED;
    let is_upsert = matches!(*method, Method::PUT | Method::PATCH);
    let state = provisioning_state(&answer.body);
    let has_succeeded = is_upsert && !is_accepted && state.is_some_and(is_success);
    if method.is_safe() || has_succeeded || answer.status == StatusCode::NO_CONTENT {
        return Ok(None);
    }
    // Beside any other status, a Location is merely the resource's own URL.
    let links = [
        (Poll::Status, answer.header("azure-asyncoperation")),
        (Poll::Location, answer.header("location").filter(|_| is_accepted)),
    ];
    let mut refusal = None;
    for (poll, link) in links {
        match link.map(|link| cloud.own_url(link)) {
            Some(Ok(url)) => return Ok(Some(Operation { poll, url: url.into() })),
            Some(Err(error)) => refusal = Some(error),
            None => {}
        }
    }
    let watch = |poll| Ok(Some(Operation { poll, url: url.to_string() }));
    match (state, refusal) {
        _ if is_accepted && *method == Method::DELETE => watch(Poll::Removal),
        _ if is_accepted && is_upsert => watch(Poll::Resource),
        (Some(state), _) if is_upsert && is_failure(state) => Err(ArmError::Azure(answer.failure(state))),
        (Some(state), _) if is_upsert && is_busy(&answer.body, state) => watch(Poll::Resource),
        (_, Some(refusal)) if is_accepted => Err(ArmError::unusable(format!("the action was accepted, but {refusal}"))),
        _ => Ok(None),
    }
}

/// Reads the answer to a poll. An error is a failed read, which says nothing about the operation.
pub(crate) fn progress(poll: Poll, answer: Answer) -> Result<Progress, ArmError> {
    if !answer.status.is_success() {
        let error = answer.refusal();
        return match poll {
            Poll::Removal if answer.status == StatusCode::NOT_FOUND => Ok(Progress::Succeeded(None)),
            Poll::Location if is_verdict(answer.status, &error) => Ok(Progress::Failed(error)),
            _ => Err(ArmError::Azure(error)),
        };
    }
    let running = Progress::Running { retry_after: answer.retry_after() };
    let is_accepted = answer.status == StatusCode::ACCEPTED;
    let status = answer.body["status"].as_str();
    let state = provisioning_state(&answer.body);
    Ok(match poll {
        Poll::Status => match status.or(state) {
            Some(word) if is_success(word) => Progress::Succeeded(None),
            Some(word) if is_failure(word) => Progress::Failed(answer.failure(word)),
            Some(_) => running,
            None if is_accepted => running,
            None if answer.body["error"].is_object() => Progress::Failed(answer.failure("Failed")),
            None if answer.status == StatusCode::NO_CONTENT => Progress::Succeeded(None),
            None => return Err(ArmError::unusable("the operation's status is missing from the answer")),
        },
        _ if is_accepted => running,
        // A `Location` may lead to a status document, which answers 200 while it runs.
        Poll::Location if state.is_none() && status.is_some_and(|word| word.eq_ignore_ascii_case("InProgress")) => {
            running
        }
        Poll::Location => match state.or(status).filter(|word| is_failure(word)) {
            Some(word) => Progress::Failed(answer.failure(word)),
            None => Progress::Succeeded(None),
        },
        Poll::Resource | Poll::Removal if state.is_some_and(|state| is_busy(&answer.body, state)) => running,
        Poll::Removal if answer.shows_nothing() => Progress::Succeeded(None),
        Poll::Resource => match state.filter(|word| is_failure(word)) {
            Some(word) => Progress::Failed(answer.failure(word)),
            None => Progress::Succeeded((answer.body.is_object() && !answer.shows_nothing()).then_some(answer.body)),
        },
        Poll::Removal => Progress::Failed(AzureError {
            code: "DeletionNotFinished".to_owned(),
            message: "Azure accepted the deletion, but the resource is still there".to_owned(),
            ..AzureError::default()
        }),
    })
}

/// Whether an error from a `Location` is the operation's result, not trouble with the poll itself.
fn is_verdict(status: StatusCode, error: &AzureError) -> bool {
    status.is_client_error()
        && !matches!(status.as_u16(), 401 | 404 | 408 | 429)
        && !error.has_code("AuthorizationFailed")
}

fn provisioning_state(body: &Value) -> Option<&str> {
    body["properties"]["provisioningState"].as_str().or_else(|| body["provisioningState"].as_str())
}

fn is_success(word: &str) -> bool {
    ["Succeeded", "Completed"].iter().any(|known| word.eq_ignore_ascii_case(known))
}

fn is_failure(word: &str) -> bool {
    quirks::phase_of_word("", word) == Phase::Failed
}

/// Whether a provisioning state speaks of work. A word that the catalog lacks is left to whoever reads the resource.
fn is_busy(body: &Value, state: &str) -> bool {
    let arm_type = body["type"].as_str().unwrap_or_default();
    quirks::phase_of_word(arm_type, state).is_at_work()
}
