//! What a pass is given.

use std::sync::Arc;

use serde_json::Value;
use zaffre_arm::{ArmError, Method, Priority, Request, Response, Session};
use zaffre_model::{Action, Answer, ArmId, Memory, Problem, Purpose, Query, QueryKind, Removal, Rules, Secrets};

use crate::{Claimant, Peers, Recent, Setback};

/// Where the memory of resources is kept.
pub trait Ledger: Sync {
    /// What was remembered when the pass began.
    fn recall(&self, id: &ArmId) -> Memory;

    /// Stores `memory` durably, provided that what the pass was made from is still current. An error stops the write.
    fn before_write(&self, notice: &Notice<'_>, memory: &Memory) -> impl Future<Output = Result<(), Problem>> + Send;

    /// Asks the guard whether a resource may go. `live` is none for a 404 that is in doubt, and an error is a wait.
    fn may_remove(
        &self,
        removal: &Removal,
        live: Option<&Value>,
        memory: &Memory,
    ) -> impl Future<Output = Result<Permission, Setback>> + Send;

    /// The others that a settled resource may be rechecked along with.
    fn peers(&self) -> Option<&dyn Peers> {
        None
    }
}

/// The guard's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permission {
    /// The DELETE may be sent.
    Granted,
    /// The resource stays, for this reason.
    Denied(String),
}

/// A write that is about to be sent.
#[derive(Clone, Debug)]
pub struct Notice<'a> {
    /// The resource.
    pub id: &'a ArmId,
    /// What kind of write it is.
    pub purpose: Purpose,
    /// What it does, such as `update tags.team`.
    pub summary: String,
    /// The paths that were changed outside, if it is a repair.
    pub repairs: Option<&'a [String]>,
}

/// The circumstances of one pass.
pub struct Job<'a, L> {
    /// Who signs the requests.
    pub session: &'a Session,
    /// Who signs those for a part of Azure that has a credential of its own.
    pub delegate: Option<Delegate<'a>>,
    /// What the last passes found, for a recipe of many resources.
    pub recent: Option<&'a Recent>,
    /// What governs the recipe's resources.
    pub rules: &'a Rules,
    /// Whether anyone is waiting for the result.
    pub priority: Priority,
    /// Struck from whatever Azure says.
    pub secrets: &'a Secrets,
    /// Where memory is kept.
    pub ledger: &'a L,
    /// Who queues for lanes.
    pub claimant: &'a Claimant,
    /// Asked at the last moment before each write, since a brake may be pulled during a pass.
    pub may_write: Arc<dyn Fn() -> bool + Send + Sync>,
}

/// A second credential.
pub struct Delegate<'a> {
    /// Who signs.
    pub session: &'a Session,
    /// Whether a request, by its URL path, is for this credential.
    pub covers: &'a (dyn Fn(&str) -> bool + Sync),
}

impl<L> Job<'_, L> {
    pub(crate) fn session_for(&self, path: &str) -> &Session {
        self.delegate
            .as_ref()
            .filter(|delegate| (delegate.covers)(path))
            .map_or(self.session, |delegate| delegate.session)
    }

    /// A request that changes something.
    pub(crate) fn write_request(&self, method: Method, path: String, api_version: &str) -> Request {
        Request { guard: Some(self.may_write.clone()), ..Request::new(method, path, api_version) }
    }

    pub(crate) fn action_request(&self, action: &Action) -> Request {
        let method = if action.is_on_tags() { Method::PATCH } else { Method::POST };
        Request { body: action.body.clone(), ..self.write_request(method, action.path.clone(), &action.api_version) }
    }

    /// Reads a resource; none for a 404.
    pub(crate) async fn read(
        &self,
        id: &ArmId,
        api_version: &str,
        has_get: bool,
        priority: Priority,
    ) -> Result<Option<Response>, ArmError> {
        unless_missing(self.fetch(id, api_version, has_get, priority).await)
    }

    /// The same, with a 404 as the error that it is.
    pub(crate) async fn fetch(
        &self,
        id: &ArmId,
        api_version: &str,
        has_get: bool,
        priority: Priority,
    ) -> Result<Response, ArmError> {
        let request = Request::new(if has_get { Method::GET } else { Method::HEAD }, id.url_path(), api_version);
        let mut response = self.session_for(&request.path).send(request, priority, None).await?;
        if !response.body.is_object() {
            response.body = serde_json::json!({ "id": id });
        }
        Ok(response)
    }

    pub(crate) async fn answer(&self, query: &Query) -> Result<Answer, ArmError> {
        let method = match query.kind {
            QueryKind::Get | QueryKind::List => Method::GET,
            QueryKind::Head => Method::HEAD,
            QueryKind::Post | QueryKind::PostList => Method::POST,
        };
        let request =
            Request { query: query.parameters.clone(), ..Request::new(method, query.path.clone(), &query.api_version) };
        let session = self.session_for(&query.path);
        let body = match query.kind {
            QueryKind::List | QueryKind::PostList => session.list(request, self.priority).await.map(Value::Array),
            _ => session.send(request, self.priority, None).await.map(|response| response.body),
        };
        match body {
            Err(ArmError::Azure(error)) if query.may_be_forbidden && error.status == Some(403) => Ok(Answer::NotFound),
            body => Ok(unless_missing(body)?.map_or(Answer::NotFound, Answer::Found)),
        }
    }
}

/// A 404 that says "this resource is not there". One about the subscription or the type says nothing of the kind.
pub(crate) fn unless_missing<T>(result: Result<T, ArmError>) -> Result<Option<T>, ArmError> {
    const NOT_ABOUT_THE_RESOURCE: [&str; 3] =
        ["SubscriptionNotFound", "InvalidResourceType", "InvalidResourceNamespace"];
    match result {
        Err(ArmError::Azure(error))
            if error.status == Some(404) && !NOT_ABOUT_THE_RESOURCE.iter().any(|code| error.has_code(code)) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}
