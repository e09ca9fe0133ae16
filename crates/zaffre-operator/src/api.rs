//! The requests that passes send to the API server. Each has a deadline, which the client lacks.

use std::sync::Arc;
use std::time::Duration;

use http::{Method, header};
use kube::Client;
use kube::api::ObjectMeta;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use zaffre_catalog::Kind;
use zaffre_model::names::FIELD_MANAGER;
use zaffre_model::{Pace, Problem, Reason};
use zaffre_object::Key;

use crate::fresh::FreshReads;

const DEADLINE: Duration = Duration::from_secs(30);
/// Each takes a connection of its own, whose buffers stay.
const REQUESTS_AT_ONCE: usize = 16;
const JSON: &str = "application/json";
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

/// A request to the API server that failed.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ApiError {
    #[error("it does not exist")]
    NotFound,
    #[error("it was changed meanwhile")]
    Conflict,
    #[error("{0}")]
    Other(String),
}

impl ApiError {
    /// As a problem of the object whose pass tried to `act`.
    pub fn while_trying_to(&self, act: &str) -> Problem {
        Problem::warning(Reason::Failed, format!("Cannot {act}: {self}"), Pace::Fast)
    }
}

/// Turns "does not exist" into none.
pub(crate) fn if_found<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(ApiError::NotFound) => Ok(None),
        other => other.map(Some),
    }
}

/// The URL path of an object. Its name came from the API server, and so needs no escaping.
pub(crate) fn path_of(key: &Key) -> String {
    format!("{}/{}", collection_of(key), key.name)
}

/// The URL path at which it is created.
pub(crate) fn collection_of(key: &Key) -> String {
    collection_in(&key.namespace, key.kind)
}

/// The URL path of the objects of one kind in a namespace.
pub(crate) fn collection_in(namespace: &str, kind: &Kind) -> String {
    format!("/apis/{}/{}/namespaces/{namespace}/{}", kind.group, kind.storage.name, kind.plural)
}

/// The URL path of a Secret, a ConfigMap or the like.
pub(crate) fn core_path(namespace: &str, plural: &str, name: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/{plural}/{name}")
}

#[derive(Clone)]
pub(crate) struct ApiServer {
    client: Client,
    places: Arc<Semaphore>,
    metadata_reads: Arc<FreshReads<Result<Value, ApiError>>>,
}

impl ApiServer {
    pub fn new(client: Client) -> Self {
        Self { client, places: Semaphore::new(REQUESTS_AT_ONCE).into(), metadata_reads: Arc::default() }
    }

    async fn send(
        &self,
        method: Method,
        url: String,
        accept: &str,
        body: Option<(&str, String)>,
    ) -> Result<Value, ApiError> {
        let mut request = http::Request::builder().method(method).uri(url).header(header::ACCEPT, accept);
        if let Some((content_type, _)) = &body {
            request = request.header(header::CONTENT_TYPE, *content_type);
        }
        let bytes = body.map(|(_, body)| body.into_bytes()).unwrap_or_default();
        let request = request.body(bytes).map_err(|error| ApiError::Other(error.to_string()))?;
        // Were the wait in line part of the deadline, a slow server would leave no request the time to finish.
        let _place = self.places.acquire().await;
        match tokio::time::timeout(DEADLINE, self.client.request(request)).await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(kube::Error::Api(status))) => Err(match status.code {
                404 => ApiError::NotFound,
                409 => ApiError::Conflict,
                _ => ApiError::Other(status.message),
            }),
            Ok(Err(error)) => Err(ApiError::Other(error.to_string())),
            Err(_) => Err(ApiError::Other("the API server did not answer in time".to_owned())),
        }
    }

    pub async fn get(&self, path: String) -> Result<Value, ApiError> {
        self.send(Method::GET, path, JSON, None).await
    }

    pub async fn metadata(&self, path: String) -> Result<ObjectMeta, ApiError> {
        metadata_in(self.metadata_reads.read(&path, self.send(Method::GET, path.clone(), METADATA_ONLY, None)).await?)
    }

    /// The objects of a collection that have a label. `value` is a label's, and so needs no escaping.
    pub async fn labelled(&self, collection: &str, label: &str, value: &str) -> Result<Vec<Value>, ApiError> {
        let mut list = self.get(format!("{collection}?labelSelector={label}%3D{value}")).await?;
        Ok(list["items"].as_array_mut().map(std::mem::take).unwrap_or_default())
    }

    /// By a list, which the server answers from its cache and as freshly; for a GET it decodes the whole CRD anew.
    pub async fn crd_metadata(&self, name: &str) -> Result<Option<ObjectMeta>, ApiError> {
        let url =
            format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions?fieldSelector=metadata.name%3D{name}");
        let mut list = self.metadata_reads.read(&url, self.send(Method::GET, url.clone(), METADATA_LIST, None)).await?;
        list.pointer_mut("/items/0").map(|crd| metadata_in(crd.take())).transpose()
    }

    /// Merges `changes` into an object, provided that it is still at `resource_version`.
    pub async fn patch(&self, path: &str, resource_version: &str, mut changes: Value) -> Result<Value, ApiError> {
        changes["metadata"]["resourceVersion"] = resource_version.into();
        self.send(Method::PATCH, managed(path), JSON, Some(("application/merge-patch+json", changes.to_string()))).await
    }

    /// The same for its metadata.
    pub async fn patch_metadata(&self, path: &str, resource_version: &str, changes: Value) -> Result<Value, ApiError> {
        self.patch(path, resource_version, json!({ "metadata": changes })).await
    }

    /// Replaces the status, of this object and not of a later one with its name.
    pub async fn replace_status(&self, key: &Key, uid: &str, status: Value) -> Result<Value, ApiError> {
        let patch = json!([
            { "op": "test", "path": "/metadata/uid", "value": uid },
            { "op": "add", "path": "/status", "value": status },
        ]);
        let url = managed(&format!("{}/status", path_of(key)));
        self.send(Method::PATCH, url, JSON, Some(("application/json-patch+json", patch.to_string()))).await
    }

    pub async fn create(&self, collection: &str, json: impl ToString) -> Result<(), ApiError> {
        self.send(Method::POST, managed(collection), METADATA_ONLY, Some((JSON, json.to_string()))).await.map(drop)
    }

    /// Replaces an object, provided that it is still at the `resourceVersion` that it names.
    pub async fn replace(&self, path: &str, object: &Value) -> Result<Value, ApiError> {
        self.send(Method::PUT, managed(path), JSON, Some((JSON, object.to_string()))).await
    }

    pub async fn delete(&self, key: &Key, uid: &str) -> Result<(), ApiError> {
        self.delete_at(path_of(key), uid).await
    }

    /// Deletes this object, and not a later one with its name.
    pub async fn delete_at(&self, path: String, uid: &str) -> Result<(), ApiError> {
        let options = json!({ "preconditions": { "uid": uid } });
        self.send(Method::DELETE, path, JSON, Some((JSON, options.to_string()))).await.map(drop)
    }
}

pub(crate) fn metadata_in(mut object: Value) -> Result<ObjectMeta, ApiError> {
    serde_json::from_value(object["metadata"].take()).map_err(|error| ApiError::Other(error.to_string()))
}

/// Nobody reads the warnings about unknown fields, for which the server would parse each write once more.
fn managed(path: &str) -> String {
    format!("{path}?fieldManager={FIELD_MANAGER}&fieldValidation=Ignore")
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
        let answers = futures::future::join_all((0..5 * REQUESTS_AT_ONCE).map(|_| api.get("/api".to_owned()))).await;
        assert!(answers.iter().all(Result::is_ok), "{answers:?}");
    }
}
