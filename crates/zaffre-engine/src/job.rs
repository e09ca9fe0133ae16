//! What a pass is given.

use std::sync::Arc;

use serde_json::Value;
use zaffre_arm::{ArmError, Method, Permit, Priority, Request, Response, Session};
use zaffre_catalog::quirks;
use zaffre_model::{
    Action, Answer, ArmId, AzureError, Desired, Intent, Memory, Problem, Purpose, Query, QueryKind, Removal, Rules,
    Secrets,
};
use zaffre_plan::decide::Write;

use crate::{Backend, Claimant, Peers, Recent, Setback};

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

    /// Hears of each write that has left for Azure, once its answer is there or has failed to come.
    fn after_write(&self, _receipt: &Receipt<'_>) {}

    /// Hears of an action that a recipe starts beside the writes of its resources.
    fn before_action(&self, _action: &Action) {}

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
#[derive(Clone)]
pub struct Notice<'a> {
    /// The resource.
    pub id: &'a ArmId,
    /// What kind of write it is.
    pub purpose: Purpose,
    /// What it does, such as `update tags.team`.
    pub summary: String,
    /// The paths that were changed outside, if it is a repair.
    pub repairs: Option<&'a [String]>,
    /// Who made the change that a repair undoes and when, in brackets after a space, where Azure shows that.
    pub last_editor: String,
    /// What Azure shows and the write takes away or leaves out.
    pub removes: &'a [String],
    /// The id that the request goes to, which is another one than `id` only around a replacement.
    pub target: &'a ArmId,
    /// What Azure shows there, if anything.
    pub live: Option<&'a Value>,
    /// The PUT, if the write is one.
    pub put: Option<Put<'a>>,
    /// The action, if the write is one.
    pub action: Option<&'a Action>,
    /// Why a resource whose object stays is deleted all the same.
    pub replaced_since: Option<&'a str>,
}

/// A PUT, with what it was composed from.
#[derive(Clone, Copy)]
pub struct Put<'a> {
    /// What is wanted.
    pub desired: &'a Desired,
    /// What is sent.
    pub write: &'a Write,
    /// What was remembered of the resource before this write.
    pub earlier: Option<&'a Intent>,
}

impl<'a> Notice<'a> {
    /// What the write does, for a line that names the resource already.
    pub fn brief(&self) -> &str {
        match (self.purpose, self.replaced_since) {
            (Purpose::Create, _) => "create",
            (Purpose::Delete, None) => "delete",
            _ => &self.summary,
        }
    }

    pub(crate) fn new(id: &'a ArmId, purpose: Purpose, summary: String) -> Self {
        Self {
            id,
            purpose,
            summary,
            repairs: None,
            last_editor: String::new(),
            removes: &[],
            target: id,
            live: None,
            put: None,
            action: None,
            replaced_since: None,
        }
    }
}

/// A write that has been sent, as one would look for it in Azure's activity log.
#[derive(Clone, Debug)]
pub struct Receipt<'a> {
    /// The HTTP method.
    pub method: &'a str,
    /// The URL's path.
    pub path: &'a str,
    /// The paths of the body that an update was for.
    pub paths: &'a [String],
    /// The HTTP status; none if no answer came.
    pub status: Option<u16>,
    /// The id that Azure's support asks for.
    pub request_id: Option<&'a str>,
    /// The id that Azure's activity log groups the request's effects by.
    pub correlation_id: Option<&'a str>,
}

/// The circumstances of one pass.
pub struct Job<'a, L> {
    /// Where the requests go.
    pub backend: &'a dyn Backend,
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
#[derive(Clone, Copy)]
pub struct Delegate<'a> {
    /// Who signs.
    pub session: &'a Session,
    /// Whether a request, by its URL path, is for this credential.
    pub covers: &'a (dyn Fn(&str) -> bool + Sync),
}

impl<L: Ledger> Job<'_, L> {
    /// Sends a request that changes something, and tells the ledger of it.
    pub(crate) async fn send_write(
        &self,
        request: Request,
        paths: &[String],
        permit: Option<Permit>,
    ) -> Result<Response, ArmError> {
        let (method, path) = (request.method.clone(), request.path.clone());
        let result = self.backend.send(self.session_for(&path), request, Priority::Change, permit).await;
        let (status, request_id, correlation_id) = match &result {
            Ok(answer) => (Some(answer.status), answer.request_id.as_deref(), answer.correlation_id.as_deref()),
            Err(ArmError::Azure(error)) => (error.status, error.request_id.as_deref(), error.correlation_id.as_deref()),
            Err(ArmError::NoAnswer { .. } | ArmError::Service { has_effect: true, .. }) => (None, None, None),
            Err(_) => return result,
        };
        self.ledger.after_write(&Receipt {
            method: method.as_str(),
            path: &path,
            paths,
            status,
            request_id,
            correlation_id,
        });
        result
    }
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

    /// The same, with absence as a 404 however Azure has told it.
    pub(crate) async fn fetch(
        &self,
        id: &ArmId,
        api_version: &str,
        has_get: bool,
        priority: Priority,
    ) -> Result<Response, ArmError> {
        let request = Request::new(if has_get { Method::GET } else { Method::HEAD }, id.url_path(), api_version);
        let not_found = |error| ArmError::Azure(AzureError { status: Some(404), ..error });
        let mut response = match self.backend.send(self.session_for(&request.path), request, priority, None).await {
            Err(ArmError::Azure(error))
                if error.status == Some(403) && quirks::is_forbidden_when_absent(&id.arm_type()) =>
            {
                return Err(not_found(error));
            }
            Ok(response) if has_get && response.shows_nothing => {
                return Err(not_found(AzureError { code: "NotFound".to_owned(), ..AzureError::default() }));
            }
            result => result?,
        };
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
            QueryKind::List | QueryKind::PostList => {
                self.backend.list(session, request, self.priority).await.map(Value::Array)
            }
            _ => match self.backend.send(session, request, self.priority, None).await {
                Ok(response) if query.kind == QueryKind::Get && response.shows_nothing => return Ok(Answer::NotFound),
                result => result.map(|response| response.body),
            },
        };
        match body {
            Err(ArmError::Azure(error)) if query.may_be_forbidden && is_denied(&error) => Ok(Answer::NotFound),
            body => Ok(query.answer(unless_missing(body)?)),
        }
    }
}

/// Whether the identity may not read it, or the resource has no such thing, as a serverless database has no throughput.
fn is_denied(error: &AzureError) -> bool {
    error.status == Some(403) || error.status == Some(400) && error.has_code("BadRequest")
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
