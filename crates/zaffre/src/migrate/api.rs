//! The migration's requests to the API server, on plain JSON so that no field is lost to a type.

use std::time::Duration;

use anyhow::{Context as _, anyhow, ensure};
use futures::{StreamExt as _, TryStreamExt as _, stream};
use http::{Method, header};
use kube::Client;
use serde_json::{Value, json};
use tokio::time::Instant;
use zaffre_model::names::FIELD_MANAGER;

use super::{items, text};
use crate::kubernetes::plainly;

const JSON: &str = "application/json";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
/// Metadata can hold a whole CRD, in kubectl's last-applied annotation.
const PAGE: u32 = 100;
const AT_ONCE: usize = 8;
const DEADLINE: Duration = Duration::from_secs(90);
/// How long a changed CRD or a deleted webhook may take to reach every API server.
const SETTLING: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(250);
const NOT_FOUND: u16 = 404;

pub struct Api(pub Client);

impl Api {
    /// The outer error is that no answer came.
    async fn send(&self, method: Method, url: &str, media: &str, body: &Value) -> anyhow::Result<kube::Result<Value>> {
        let request = http::Request::builder().method(method).uri(url);
        let request = match body {
            Value::Null => request.header(header::ACCEPT, media).body(Vec::new()),
            _ => request.header(header::CONTENT_TYPE, media).body(body.to_string().into_bytes()),
        };
        let answer = tokio::time::timeout(DEADLINE, self.0.request(request?)).await;
        answer.map_err(|_| anyhow!("the API server did not answer for {url}"))
    }

    async fn read(&self, url: &str, media: &str) -> anyhow::Result<Option<Value>> {
        unless_missing(self.send(Method::GET, url, media, &Value::Null).await?)
            .with_context(|| format!("cannot read {}", url.split('?').next().unwrap_or_default()))
    }

    pub async fn find(&self, path: &str) -> anyhow::Result<Option<Value>> {
        self.read(path, JSON).await
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<Value> {
        self.find(path).await?.with_context(|| format!("{path} does not exist"))
    }

    /// A Secret, a ConfigMap or the like. None for a name that no object can have.
    pub async fn find_core(&self, namespace: &str, plural: &str, name: &str) -> anyhow::Result<Option<Value>> {
        if ![namespace, name].into_iter().all(zaffre_object::is_object_name) {
            return Ok(None);
        }
        self.find(&format!("/api/v1/namespaces/{namespace}/{plural}/{name}")).await
    }

    /// The objects of a collection, each with its `apiVersion` and `kind`.
    pub async fn list(&self, path: &str) -> anyhow::Result<Vec<Value>> {
        self.pages(path, JSON).await
    }

    pub async fn list_metadata(&self, path: &str) -> anyhow::Result<Vec<Value>> {
        self.pages(path, METADATA_LIST).await
    }

    /// The objects of a kind that the cluster may lack, at the most preferred version that has it.
    pub async fn list_if_served(&self, group: &str, plural: &str) -> anyhow::Result<Vec<Value>> {
        let discovered = self.find(&format!("/apis/{group}")).await?.unwrap_or_default();
        for version in items(&discovered["versions"]) {
            let path = format!("/apis/{}", text(&version["groupVersion"]));
            if items(&self.get(&path).await?["resources"]).iter().any(|resource| resource["name"] == plural) {
                return self.list(&format!("{path}/{plural}")).await;
            }
        }
        Ok(Vec::new())
    }

    async fn pages(&self, path: &str, media: &str) -> anyhow::Result<Vec<Value>> {
        let (mut all, mut token) = (Vec::new(), String::new());
        loop {
            let page = self.read(&format!("{path}?limit={PAGE}&continue={token}"), media).await?;
            let mut page = page.with_context(|| format!("the API server does not serve {path}"))?;
            for mut object in page["items"].as_array_mut().map(std::mem::take).unwrap_or_default() {
                object["apiVersion"] = page["apiVersion"].clone();
                object["kind"] = text(&page["kind"]).strip_suffix("List").into();
                all.push(object);
            }
            text(&page["metadata"]["continue"]).clone_into(&mut token);
            if token.is_empty() {
                return Ok(all);
            }
        }
    }

    /// Reads an object at `from`, and unless `edit` leaves it as it is, replaces it at `to`. One that is gone is fine.
    ///
    /// A server that would prune a field refuses the write, as one does that has not yet seen a new CRD.
    pub async fn rewrite(
        &self,
        [from, to]: [&str; 2],
        edit: impl Fn(&mut Value) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let url = format!("{to}?fieldManager={FIELD_MANAGER}&fieldValidation=Strict");
        let deadline = Instant::now() + SETTLING;
        loop {
            let mut answer = self.send(Method::GET, from, JSON, &Value::Null).await?;
            if let Ok(old) = &answer {
                let mut new = old.clone();
                edit(&mut new)?;
                if new != *old {
                    answer = self.send(Method::PUT, &url, JSON, &new).await?;
                }
            } else if is_missing(&answer) {
                return Ok(());
            }
            match answer {
                Err(kube::Error::Api(status)) if !matches!(status.code, 401 | 403) && Instant::now() < deadline => {
                    tokio::time::sleep(PAUSE).await;
                }
                ended => return ended.map(drop).map_err(plainly).with_context(|| format!("cannot write {to}")),
            }
        }
    }

    /// Rewrites an object until it is stored as `edit` wants it, where the server may undo the edit without a word.
    pub async fn insist(&self, path: &str, edit: impl Fn(&mut Value) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let deadline = Instant::now() + SETTLING;
        loop {
            self.rewrite([path; 2], &edit).await?;
            let Some(stored) = self.find(path).await? else { return Ok(()) };
            let mut wanted = stored.clone();
            edit(&mut wanted)?;
            if wanted == stored {
                return Ok(());
            }
            ensure!(Instant::now() < deadline, "the API server does not keep what is written to {path}");
            tokio::time::sleep(PAUSE).await;
        }
    }

    pub async fn create(&self, collection: &str, object: &Value) -> anyhow::Result<Value> {
        let answer = self.send(Method::POST, collection, JSON, object).await?;
        answer.map_err(plainly).with_context(|| format!("cannot create an object in {collection}"))
    }

    /// Deletes the object at a path, unless it is a later one than that with this UID. Without one, any is meant.
    pub async fn delete(&self, path: &str, uid: &Value) -> anyhow::Result<()> {
        let options = json!({ "preconditions": { "uid": uid }, "propagationPolicy": "Background" });
        let answer = self.send(Method::DELETE, path, JSON, &options).await?;
        unless_missing(answer).map(drop).with_context(|| format!("cannot delete {path}"))
    }
}

fn is_missing(answer: &kube::Result<Value>) -> bool {
    matches!(answer, Err(kube::Error::Api(status)) if status.code == NOT_FOUND)
}

fn unless_missing(answer: kube::Result<Value>) -> anyhow::Result<Option<Value>> {
    if is_missing(&answer) { Ok(None) } else { answer.map(Some).map_err(plainly) }
}

/// Does the work for several at a time, and stops at the first failure.
pub(super) async fn each<T, U>(
    all: impl IntoIterator<Item = T>,
    work: impl AsyncFn(T) -> anyhow::Result<U>,
) -> anyhow::Result<Vec<U>> {
    stream::iter(all).map(|one| work(one)).buffered(AT_ONCE).try_collect().await
}
