//! Requests that are followed to their end, and that write nowhere but in one group.

use std::fmt;
use std::time::Duration;

use anyhow::{Context as _, bail, ensure};
use serde_json::Value;
use tokio::time::{sleep, timeout};
use zaffre_arm::{ArmError, Method, Priority, Progress, Request, Response, Session};
use zaffre_model::{ArmId, AzureError};

/// A group with a dozen services in it takes the longest.
const LONGEST_WRITE: Duration = Duration::from_mins(30);
const USUAL_WAIT: Duration = Duration::from_secs(2);
const RETRIES: u32 = 4;

pub(super) struct Client {
    pub session: Session,
    pub group: ArmId,
}

/// A resource, at the api-version of zaffre's kind for it.
#[derive(Clone)]
pub(super) struct Resource {
    pub id: ArmId,
    pub api_version: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Condition<'a> {
    Always,
    /// `If-None-Match: *`.
    IfAbsent,
    IfMatch(&'a str),
}

/// What Azure made of a write, at once or at the end of its operation.
pub(super) enum Outcome {
    Accepted,
    Refused(AzureError),
}

impl Resource {
    pub fn new(id: ArmId) -> anyhow::Result<Self> {
        let kind = zaffre_catalog::kind_names().iter().find(|kind| id.is_of_type(kind.arm_type));
        let kind = kind.with_context(|| format!("zaffre has no kind for {}", id.arm_type()))?;
        Ok(Self { id, api_version: kind.load().storage.api_version })
    }

    pub fn request(&self, method: Method) -> Request {
        Request::new(method, self.id.url_path(), self.api_version)
    }
}

impl Outcome {
    /// For a write that only prepares a test.
    pub fn needed(self) -> anyhow::Result<()> {
        match self {
            Self::Accepted => Ok(()),
            Self::Refused(error) => Err(error.into()),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accepted => formatter.write_str("accepted"),
            Self::Refused(error) => formatter.write_str(&error.code),
        }
    }
}

impl Client {
    /// None if it does not exist.
    pub async fn find(&self, resource: &Resource) -> anyhow::Result<Option<Response>> {
        match patiently(|| self.session.send(resource.request(Method::GET), Priority::Change, None), true).await {
            Err(ArmError::Azure(error)) if error.status == Some(404) => Ok(None),
            answer => Ok(Some(answer?)),
        }
    }

    pub async fn get(&self, resource: &Resource) -> anyhow::Result<Response> {
        self.find(resource).await?.with_context(|| format!("{} does not exist", resource.id.name()))
    }

    pub async fn etag(&self, resource: &Resource) -> anyhow::Result<String> {
        self.get(resource).await?.etag.with_context(|| format!("{} has no ETag", resource.id.name()))
    }

    pub async fn list(&self, path: &str, api_version: &str) -> anyhow::Result<Vec<Value>> {
        let request = Request::new(Method::GET, path, api_version);
        Ok(patiently(|| self.session.list(request.clone(), Priority::Change), true).await?)
    }

    pub async fn put(&self, resource: &Resource, body: &Value, condition: Condition<'_>) -> anyhow::Result<Outcome> {
        self.write(resource, Request { body: Some(body.clone()), ..resource.request(Method::PUT) }, condition).await
    }

    pub async fn delete(&self, resource: &Resource, condition: Condition<'_>) -> anyhow::Result<Outcome> {
        self.write(resource, resource.request(Method::DELETE), condition).await
    }

    /// An error is an ending that says nothing about the request itself.
    async fn write(&self, to: &Resource, mut request: Request, condition: Condition<'_>) -> anyhow::Result<Outcome> {
        ensure!(to.id == self.group || to.id.lies_under(&self.group), "{} lies outside the group", to.id);
        request.headers.extend(match condition {
            Condition::Always => None,
            Condition::IfAbsent => Some(("If-None-Match".to_owned(), "*".to_owned())),
            Condition::IfMatch(etag) => Some(("If-Match".to_owned(), etag.to_owned())),
        });
        // A second conditional write would be refused because of the first, and that would pass for a finding.
        let may_repeat = matches!(condition, Condition::Always);
        let followed = async {
            match patiently(|| self.session.send(request.clone(), Priority::Change, None), may_repeat).await {
                Ok(response) => self.follow(response).await,
                Err(ArmError::Azure(error)) if matches!(error.status, None | Some(400 | 404 | 409 | 412 | 422)) => {
                    Ok(Outcome::Refused(error))
                }
                Err(error) => bail!(error),
            }
        };
        timeout(LONGEST_WRITE, followed).await.ok().context("the operation has not ended in time")?
    }

    async fn follow(&self, Response { operation, mut retry_after, .. }: Response) -> anyhow::Result<Outcome> {
        let Some(operation) = operation else { return Ok(Outcome::Accepted) };
        loop {
            sleep(retry_after.unwrap_or(USUAL_WAIT)).await;
            let progress = patiently(|| self.session.poll(&operation, Priority::Change), true).await;
            match progress.context("cannot follow the operation")? {
                Progress::Running { retry_after: next } => retry_after = next,
                Progress::Succeeded(_) => return Ok(Outcome::Accepted),
                Progress::Failed(error) => return Ok(Outcome::Refused(error)),
            }
        }
    }
}

/// Sits out throttling, and for a request that `may_repeat` also faults after which it may have taken effect.
async fn patiently<T, F>(send: impl Fn() -> F, may_repeat: bool) -> Result<T, ArmError>
where
    F: Future<Output = Result<T, ArmError>>,
{
    let mut retries = 0..RETRIES;
    loop {
        let answer = send().await;
        let wait = match &answer {
            Err(ArmError::Throttled { retry_after }) => Some(*retry_after),
            Err(ArmError::Azure(error)) if error.status == Some(429) || may_repeat && error.status >= Some(500) => {
                retries.next().map(|_| error.retry_after.unwrap_or(USUAL_WAIT))
            }
            Err(ArmError::NoAnswer { .. }) if may_repeat => retries.next().map(|_| USUAL_WAIT),
            _ => None,
        };
        match wait {
            Some(wait) => sleep(wait).await,
            None => return answer,
        }
    }
}
