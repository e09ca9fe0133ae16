//! The migration's requests to the API server, with errors that name their paths and writes that outlast a change of CRDs.

use std::time::Duration;

use anyhow::{Context as _, ensure};
use futures::{StreamExt as _, TryStreamExt as _, stream};
use serde_json::Value;
use tokio::time::Instant;
use zaffre_kube::{ApiServer, Detail};
use zaffre_object::{ApiError, if_found};

use super::{items, text};

const AT_ONCE: usize = 8;
/// A list may have to pass through a conversion webhook.
const DEADLINE: Duration = Duration::from_secs(90);
/// How long a changed CRD or a deleted webhook may take to reach every API server.
const SETTLING: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(250);

/// The API server of the cluster that is migrated.
pub struct Api(ApiServer);

impl Api {
    /// Gives each request to this server the time that a migration needs.
    pub fn new(server: ApiServer) -> Self {
        Self(server.with_deadline(DEADLINE))
    }

    pub(crate) fn client(&self) -> &kube::Client {
        self.0.client()
    }

    /// The object at a path, if there is one.
    pub async fn find(&self, path: &str) -> anyhow::Result<Option<Value>> {
        if_found(self.0.get(path).await).with_context(|| format!("cannot read {path}"))
    }

    pub(crate) async fn get(&self, path: &str) -> anyhow::Result<Value> {
        self.find(path).await?.with_context(|| format!("{path} does not exist"))
    }

    /// A Secret, a ConfigMap or the like. None for a name that no object can have.
    pub(crate) async fn find_core(&self, namespace: &str, plural: &str, name: &str) -> anyhow::Result<Option<Value>> {
        if ![namespace, name].into_iter().all(zaffre_object::is_object_name) {
            return Ok(None);
        }
        self.find(&format!("/api/v1/namespaces/{namespace}/{plural}/{name}")).await
    }

    /// The objects of a collection, each with its `apiVersion` and `kind`.
    pub(crate) async fn list(&self, path: &str) -> anyhow::Result<Vec<Value>> {
        self.0.list(path, Detail::Whole, &[]).await.with_context(|| format!("cannot read {path}"))
    }

    pub(crate) async fn list_metadata(&self, path: &str) -> anyhow::Result<Vec<Value>> {
        self.0.list(path, Detail::Metadata, &[]).await.with_context(|| format!("cannot read {path}"))
    }

    /// The objects of a kind that the cluster may lack, at the most preferred version that has it.
    pub(crate) async fn list_if_served(&self, group: &str, plural: &str) -> anyhow::Result<Vec<Value>> {
        let discovered = self.find(&format!("/apis/{group}")).await?.unwrap_or_default();
        let versions: Vec<_> =
            items(&discovered["versions"]).iter().map(|it| text(&it["groupVersion"]).to_owned()).collect();
        match self
            .0
            .version_serving(&versions, plural)
            .await
            .with_context(|| format!("cannot read the kinds of {group}"))?
        {
            Some(version) => self.list(&format!("/apis/{version}/{plural}")).await,
            None => Ok(Vec::new()),
        }
    }

    /// Reads an object at `from`, and unless `edit` leaves it as it is, replaces it at `to`. One that is gone is fine.
    ///
    /// A server that would prune a field refuses the write, as one does that has not yet seen a new CRD.
    pub(crate) async fn rewrite(
        &self,
        [from, to]: [&str; 2],
        edit: impl Fn(&mut Value) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let deadline = Instant::now() + SETTLING;
        loop {
            let Some(mut answer) = if_found(self.0.get(from).await).transpose() else { return Ok(()) };
            if let Ok(old) = &answer {
                let mut new = old.clone();
                edit(&mut new)?;
                if new != *old {
                    answer = self.0.replace_strictly(to, &new).await;
                }
            }
            let may_pass = |error: &ApiError| !matches!(error, ApiError::NoAnswer(_)) && !error.has_status(&[401, 403]);
            if !answer.as_ref().is_err_and(may_pass) || Instant::now() >= deadline {
                return answer.map(drop).with_context(|| format!("cannot write {to}"));
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Rewrites an object until it is stored as `edit` wants it, where the server may undo the edit without a word.
    pub(crate) async fn insist(
        &self,
        path: &str,
        edit: impl Fn(&mut Value) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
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

    pub(crate) async fn create(&self, collection: &str, object: &Value) -> anyhow::Result<Value> {
        let answer = self.0.create(collection, object.to_string(), Detail::Whole).await;
        answer.with_context(|| format!("cannot create an object in {collection}"))
    }

    /// Deletes the object at a path, unless it is a later one than that with this UID. Without a UID, any object is meant.
    pub(crate) async fn delete(&self, path: &str, uid: &Value) -> anyhow::Result<()> {
        if_found(self.0.delete(path, uid.as_str()).await).map(drop).with_context(|| format!("cannot delete {path}"))
    }
}

/// Does the work for several at a time, and stops at the first failure.
pub(super) async fn each<T, U>(
    all: impl IntoIterator<Item = T>,
    work: impl AsyncFn(T) -> anyhow::Result<U>,
) -> anyhow::Result<Vec<U>> {
    stream::iter(all).map(|one| work(one)).buffered(AT_ONCE).try_collect().await
}
