//! Requests to the API server, on plain JSON so that no field is lost to a type.
//!
//! Each request has a deadline, which the `kube` crate's client lacks, and only so many are under way at once.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use http::{Method, header};
use kube::Client;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use zaffre_model::names::FIELD_MANAGER;
use zaffre_object::{ApiError, if_found};

use crate::parse_cut;

const DEADLINE: Duration = Duration::from_secs(30);
/// Each request takes a connection of its own, whose buffers stay afterwards.
const REQUESTS_AT_ONCE: usize = 16;
/// A write that takes longer waits for an admission webhook, most likely, and from then on counts only against its own kind.
const USUAL_WRITE: Duration = Duration::from_millis(200);
/// The metadata of an object can hold a whole CRD, in kubectl's last-applied annotation.
const PAGE: &str = "100";
const JSON: &str = "application/json";

/// How much of each object a read asks for.
#[derive(Clone, Copy)]
pub enum Detail {
    /// The whole object.
    Whole,
    /// Only its `metadata`.
    Metadata,
}

impl Detail {
    fn media(self, is_list: bool) -> &'static str {
        match (self, is_list) {
            (Self::Whole, _) => JSON,
            (Self::Metadata, false) => "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
            (Self::Metadata, true) => "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
        }
    }
}

/// A change to a part of an object.
pub enum Patch {
    /// A JSON Merge Patch.
    Merge(Value),
    /// A list of JSON Patch operations.
    Operations(Value),
}

/// A cluster's API server. Clones share the limit on requests.
#[derive(Clone)]
pub struct ApiServer {
    client: Client,
    places: Arc<Semaphore>,
    /// The places for the writes of each kind, by its group and its plural name.
    places_of_kinds: Arc<Mutex<HashMap<String, Arc<Semaphore>>>>,
    deadline: Duration,
    cuts_deep_values: bool,
}

/// The group and the plural name in a URL such as `/apis/GROUP/VERSION/namespaces/NAMESPACE/PLURAL/NAME`.
fn kind_in(url: &str) -> String {
    match url.split(['/', '?']).collect::<Vec<_>>()[..] {
        ["", "api", _, "namespaces", _, plural, ..] => plural.to_owned(),
        ["", "apis", group, _, "namespaces", _, plural, ..] => format!("{plural}.{group}"),
        _ => String::new(),
    }
}

/// Nobody reads the warnings about unknown fields, for which the server would parse each write once more.
fn managed(path: &str) -> String {
    format!("{path}?fieldManager={FIELD_MANAGER}&fieldValidation=Ignore")
}

/// The server's own words. The `kube` crate's error would print them three times, once inside a dump of the whole answer.
pub fn api_error(error: kube::Error) -> ApiError {
    match error {
        kube::Error::Api(status) if status.code == 404 => ApiError::NotFound,
        kube::Error::Api(status) if status.code == 409 => ApiError::Conflict,
        kube::Error::Api(status) => ApiError::Refused { status: status.code, message: status.message },
        other => ApiError::NoAnswer(other.to_string()),
    }
}

impl ApiServer {
    /// The server that this client reaches.
    pub fn new(client: Client) -> Self {
        let places = Semaphore::new(REQUESTS_AT_ONCE).into();
        Self { client, places, places_of_kinds: Arc::default(), deadline: DEADLINE, cuts_deep_values: false }
    }

    /// The same server, whose answers are read by [`parse_cut`]. This is not for a caller that stores whole objects again.
    pub fn cutting_deep_values(self) -> Self {
        Self { cuts_deep_values: true, ..self }
    }

    /// The same server with another deadline for each request.
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// The client underneath, for watches and for other requests that are not about one object.
    pub fn client(&self) -> &Client {
        &self.client
    }

    async fn send(
        &self,
        method: Method,
        url: &str,
        accept: &str,
        body: Option<(&str, String)>,
    ) -> Result<Value, ApiError> {
        let of_kind = (method != Method::GET).then(|| {
            let mut all = self.places_of_kinds.lock();
            all.entry(kind_in(url)).or_insert_with(|| Semaphore::new(REQUESTS_AT_ONCE).into()).clone()
        });
        let mut request = http::Request::builder().method(method).uri(url).header(header::ACCEPT, accept);
        if let Some((content_type, _)) = &body {
            request = request.header(header::CONTENT_TYPE, *content_type);
        }
        let bytes = body.map(|(_, body)| body.into_bytes()).unwrap_or_default();
        let request = request.body(bytes).map_err(|error| ApiError::NoAnswer(error.to_string()))?;
        let _place_in_kind = OptionFuture::from(of_kind.as_deref().map(Semaphore::acquire)).await;
        let place = self.places.acquire().await;
        // Were the wait in line part of the deadline, a slow server would leave no request the time to finish.
        let mut answer = pin!(timeout(self.deadline, self.client.request_text(request)));
        let early = timeout(if of_kind.is_some() { USUAL_WRITE } else { self.deadline }, &mut answer).await;
        drop(place);
        let answer = if let Ok(answer) = early { answer } else { answer.await };
        let text = answer.map_err(|_| ApiError::NoAnswer("the API server did not answer in time".to_owned()))?;
        let text = text.map_err(api_error)?;
        let value = if self.cuts_deep_values { parse_cut(&text) } else { serde_json::from_str(&text) };
        value.map_err(|error| ApiError::NoAnswer(format!("the API server's answer cannot be read: {error}")))
    }

    /// Reads what lies at a path.
    pub async fn get(&self, path: &str) -> Result<Value, ApiError> {
        self.read(path, Detail::Whole).await
    }

    /// Reads so much of one object.
    pub async fn read(&self, path: &str, detail: Detail) -> Result<Value, ApiError> {
        self.send(Method::GET, path, detail.media(false), None).await
    }

    /// Reads all pages of a collection under query parameters such as `labelSelector`. Each object gets its `apiVersion` and `kind`.
    pub async fn list(
        &self,
        collection: &str,
        detail: Detail,
        parameters: &[(&str, &str)],
    ) -> Result<Vec<Value>, ApiError> {
        self.list_as(collection, detail, parameters, Some).await
    }

    /// Like [`Self::list`], but keeps only what `reduce` makes of each object, so that no more than one page is held whole.
    pub async fn list_as<T>(
        &self,
        collection: &str,
        detail: Detail,
        parameters: &[(&str, &str)],
        reduce: impl Fn(Value) -> Option<T>,
    ) -> Result<Vec<T>, ApiError> {
        let (mut all, mut token) = (Vec::new(), String::new());
        loop {
            let paging = [("limit", PAGE), ("continue", &token)].into_iter().filter(|(_, value)| !value.is_empty());
            let query = url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(parameters)
                .extend_pairs(paging)
                .finish();
            let mut page = self.send(Method::GET, &format!("{collection}?{query}"), detail.media(true), None).await?;
            for mut object in page["items"].as_array_mut().map(std::mem::take).unwrap_or_default() {
                object["apiVersion"] = page["apiVersion"].clone();
                object["kind"] = page["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).into();
                all.extend(reduce(object));
            }
            page["metadata"]["continue"].as_str().unwrap_or_default().clone_into(&mut token);
            if token.is_empty() {
                return Ok(all);
            }
        }
    }

    /// The first of these `apiVersion`s at which the server has a resource of this plural name.
    pub async fn version_serving(&self, api_versions: &[String], plural: &str) -> Result<Option<String>, ApiError> {
        for api_version in api_versions {
            let served = if_found(self.get(&format!("/apis/{api_version}")).await)?.unwrap_or_default();
            if served["resources"].as_array().into_iter().flatten().any(|resource| resource["name"] == plural) {
                return Ok(Some(api_version.clone()));
            }
        }
        Ok(None)
    }

    /// Changes an object, and gives it as it then is.
    pub async fn patch(&self, path: &str, change: Patch) -> Result<Value, ApiError> {
        let body = match change {
            Patch::Merge(changes) => ("application/merge-patch+json", changes.to_string()),
            Patch::Operations(operations) => ("application/json-patch+json", operations.to_string()),
        };
        self.send(Method::PATCH, &managed(path), JSON, Some(body)).await
    }

    /// Creates an object from its JSON, and gives so much of it.
    pub async fn create(&self, collection: &str, json: String, detail: Detail) -> Result<Value, ApiError> {
        self.send(Method::POST, &managed(collection), detail.media(false), Some((JSON, json))).await
    }

    /// Replaces an object, provided that it is still at the `resourceVersion` that `object` names.
    pub async fn replace(&self, path: &str, object: &Value) -> Result<Value, ApiError> {
        self.send(Method::PUT, &managed(path), JSON, Some((JSON, object.to_string()))).await
    }

    /// Replaces an object like [`Self::replace`], and has the server refuse the write if it would prune a field.
    pub async fn replace_strictly(&self, path: &str, object: &Value) -> Result<Value, ApiError> {
        let url = format!("{path}?fieldManager={FIELD_MANAGER}&fieldValidation=Strict");
        self.send(Method::PUT, &url, JSON, Some((JSON, object.to_string()))).await
    }

    /// Deletes the object with this UID, and not a later one of its name. Without a UID, any object at the path is meant.
    pub async fn delete(&self, path: &str, uid: Option<&str>) -> Result<(), ApiError> {
        let options = json!({ "preconditions": { "uid": uid }, "propagationPolicy": "Background" });
        self.send(Method::DELETE, path, JSON, Some((JSON, options.to_string()))).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use kube::client::Body;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_slow_server_answers_every_request_of_a_long_line() {
        let slow = tower::service_fn(|_| async {
            tokio::time::sleep(DEADLINE / 3).await;
            http::Response::builder().body(Body::from(b"{}".to_vec()))
        });
        let api = ApiServer::new(Client::new(slow, "default"));
        let answers = futures::future::join_all((0..5 * REQUESTS_AT_ONCE).map(|_| api.get("/api"))).await;
        assert!(answers.iter().all(Result::is_ok), "{answers:?}");
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_webhook_slows_only_the_writes_of_its_kind() {
        let server = tower::service_fn(|request: http::Request<Body>| async move {
            if request.uri().path().contains("/vaults") {
                tokio::time::sleep(DEADLINE / 3).await;
            }
            http::Response::builder().body(Body::from(b"{}".to_vec()))
        });
        let (api, start) = (ApiServer::new(Client::new(server, "default")), tokio::time::Instant::now());
        let write = async |plural| {
            api.replace(&format!("/apis/g/v1/namespaces/a/{plural}/x"), &Value::Null).await.unwrap();
            start.elapsed()
        };
        let times = futures::future::join_all(["vaults"; 100].into_iter().chain(["zones"]).map(write)).await;
        assert_eq!(times[100], USUAL_WRITE);
    }
}
