//! Azure as it would be after writes that are never sent. A plan is an ordinary pass over this backend.

use std::collections::HashMap;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use zaffre_arm::{ArmError, Bucket, Method, Permit, Priority, Progress, Request, Response, Session};
use zaffre_model::{Action, ArmId, AzureError, KNOWN_LATER, Operation};

use super::{Backend, Overlay, Patient};
use crate::job::unless_missing;

/// Reads Azure, takes each write as done at once, and lays those writes over later reads. It sends only GET and HEAD.
#[derive(Default)]
pub struct Shadow {
    overlay: Mutex<Overlay>,
    /// What each read has last shown, by its path in lower case. The engine reads a resource before it writes it.
    shown: Mutex<HashMap<String, Value>>,
}

fn not_found() -> ArmError {
    ArmError::Azure(AzureError { status: Some(404), code: "NotFound".to_owned(), ..AzureError::default() })
}

fn answer(body: Value) -> Response {
    Response { status: 200, etag: body["etag"].as_str().map(str::to_owned), body, ..Response::default() }
}

impl Shadow {
    async fn read(&self, session: &Session, request: Request, priority: Priority) -> Result<Response, ArmError> {
        let (path, is_covered) = (request.path.clone(), self.overlay.lock().covers(&request.path));
        let today = if is_covered { Err(not_found()) } else { Patient.send(session, request, priority, None).await };
        let shown = today.as_ref().ok().map(|response| response.body.clone());
        let shown = self.overlay.lock().read(&path, shown);
        self.shown.lock().insert(path.to_lowercase(), shown.clone().unwrap_or_default());
        match (shown, today) {
            (Some(body), Ok(response)) if body["etag"] == response.body["etag"] => Ok(Response { body, ..response }),
            (Some(body), _) => Ok(answer(body)),
            (None, today) => Err(today.err().unwrap_or_else(not_found)),
        }
    }
}

#[async_trait]
impl Backend for Shadow {
    async fn send(
        &self,
        session: &Session,
        request: Request,
        priority: Priority,
        _: Option<Permit>,
    ) -> Result<Response, ArmError> {
        if request.method.is_safe() {
            return self.read(session, request, priority).await;
        }
        let tagged = Action::tagged_by(&request.path);
        let id = ArmId::from_url_path(tagged.unwrap_or(&request.path));
        let (Some(id), false) = (id, request.method == Method::POST) else { return Ok(answer(Value::Null)) };
        let sent = request.body.unwrap_or_default();
        if request.method == Method::DELETE {
            self.overlay.lock().delete(&id);
            return Ok(answer(Value::Null));
        }
        let live = self.shown.lock().remove(&id.url_path().to_lowercase()).filter(Value::is_object);
        let mut overlay = self.overlay.lock();
        Ok(answer(match live {
            Some(live) if tagged.is_some() => overlay.update(&id, &live, &with_tags(&live, &sent), KNOWN_LATER),
            Some(live) => overlay.update(&id, &live, &sent, KNOWN_LATER),
            None if tagged.is_some() => Value::Null,
            None => overlay.create(&id, sent, KNOWN_LATER),
        }))
    }

    async fn list(&self, session: &Session, request: Request, priority: Priority) -> Result<Vec<Value>, ArmError> {
        // A list that is a POST reads keys, which takes more than the Reader role.
        let (path, is_covered) =
            (request.path.clone(), !request.method.is_safe() || self.overlay.lock().covers(&request.path));
        let today = if is_covered { None } else { unless_missing(Patient.list(session, request, priority).await)? };
        self.overlay.lock().list(&path, today).ok_or_else(not_found)
    }

    /// A plan shows what follows once the operation that is running has ended.
    async fn poll(&self, _: &Session, _: &Operation) -> Result<Progress, ArmError> {
        Ok(Progress::Succeeded(None))
    }

    async fn reserve(&self, _: &Session, _: Bucket) -> Result<Option<Permit>, ArmError> {
        Ok(None)
    }

    fn is_shadow(&self) -> bool {
        true
    }
}

/// A resource's body after a request to the Tags API.
fn with_tags(live: &Value, request: &Value) -> Value {
    let mut tags = live["tags"].as_object().cloned().filter(|_| request["operation"] != "Replace").unwrap_or_default();
    let named = request["properties"]["tags"].as_object().cloned().unwrap_or_default();
    if request["operation"] == "Delete" {
        tags.retain(|name, _| !named.contains_key(name));
    } else {
        tags.extend(named);
    }
    let mut body = live.clone();
    body["tags"] = tags.into();
    body
}
