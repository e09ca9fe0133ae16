//! The test's Azure, and what it has been asked.

use parking_lot::MutexGuard;
use serde_json::Value;
use zaffre_emulator::{Cloud, LoggedRequest, SUBSCRIPTION_ID};

use super::World;

/// What `writes_since` gives when nothing was written.
pub const NOTHING: [&str; 0] = [];

/// A point in the request log.
#[derive(Clone, Copy, Debug)]
pub struct Mark(u64);

impl Mark {
    pub const START: Self = Self(0);
}

/// The ARM id of a resource group.
pub fn group_id(name: &str) -> String {
    format!("/subscriptions/{SUBSCRIPTION_ID}/resourceGroups/{name}")
}

impl World {
    /// For faults, outside edits and settings. Azure stands still while the guard lives: use one in a statement.
    pub fn cloud(&self) -> MutexGuard<'_, Cloud> {
        self.emulator.cloud()
    }

    /// The ARM id in the object's status, once it is there.
    pub async fn id(&self, object: &Value) -> String {
        let found = self.wait_for(object, "status.id", |now| now["status"]["id"].is_string()).await;
        found["status"]["id"].as_str().unwrap().to_owned()
    }

    /// The object's resource as Azure shows it. It must exist.
    pub async fn in_azure(&self, object: &Value) -> Value {
        let id = self.id(object).await;
        let resource = self.cloud().get(&id);
        resource.unwrap_or_else(|| panic!("Azure has no {id}"))
    }

    pub fn mark(&self) -> Mark {
        Mark(self.cloud().requests().last().map_or(0, |request| request.sequence))
    }

    pub fn requests_since(&self, mark: Mark) -> Vec<LoggedRequest> {
        self.cloud().requests().iter().filter(|request| request.sequence > mark.0).cloned().collect()
    }

    /// Each PUT, PATCH and DELETE, accepted or not, as `PUT /subscriptions/…`.
    pub fn writes_since(&self, mark: Mark) -> Vec<String> {
        let writes = self.requests_since(mark).into_iter().filter(LoggedRequest::is_write);
        writes.map(|request| format!("{} {}", request.method, request.path)).collect()
    }

    /// Waits for a request with this method whose path ends so, in any case, and gives the first.
    pub async fn wait_request(&self, since: Mark, method: &str, path_end: &str) -> LoggedRequest {
        let is_it = |r: &LoggedRequest| r.method == method && r.path.to_lowercase().ends_with(&path_end.to_lowercase());
        self.eventually(&format!("{method} {path_end}"), async || self.requests_since(since).into_iter().find(is_it))
            .await
    }

    /// Waits until Azure is as `test` wants it.
    pub async fn wait_azure(&self, what: &str, test: impl Fn(&Cloud) -> bool) {
        self.eventually(what, async || test(&self.cloud()).then_some(())).await;
    }

    /// Waits until each resource has been read this many more times, by itself, in a list or inside its parent.
    ///
    /// After two reads, whatever the first one led to has been done, so this proves quiet. It needs `fast_resync`,
    /// or something else that causes the reads.
    pub async fn wait_reads(&self, ids: impl IntoIterator<Item = impl AsRef<str>>, times: usize) {
        let mark = self.mark();
        for id in ids {
            let paths = self.paths_that_show(id.as_ref());
            let shows = |r: &&LoggedRequest| {
                matches!(r.method.as_str(), "GET" | "HEAD") && paths.contains(&r.path.to_lowercase())
            };
            let look = async || (self.requests_since(mark).iter().filter(shows).count() >= times).then_some(());
            self.eventually(&format!("{times} more reads of {}", id.as_ref()), look).await;
        }
    }

    fn paths_that_show(&self, id: &str) -> Vec<String> {
        let id = id.to_lowercase();
        let above = |path: &str| path.rsplit_once('/').map_or("", |(above, _)| above).to_owned();
        let list = above(&id);
        let parent = above(&list);
        let mut paths = vec![id.clone(), list.clone(), format!("{parent}/all"), format!("{parent}/recordsets")];
        // An extension, such as a role assignment, is in these lists too, whatever it is attached to.
        if let ["", "subscriptions", subscription, "resourcegroups", group, .., "providers", provider, kind] =
            list.split('/').collect::<Vec<_>>()[..]
        {
            let of_type = |scope: &str| format!("/subscriptions/{subscription}{scope}/providers/{provider}/{kind}");
            paths.extend([of_type(""), of_type(&format!("/resourcegroups/{group}"))]);
        }
        let parent_body = self.cloud().get(&parent);
        if parent_body.is_some_and(|body| body.to_string().to_lowercase().contains(&format!("\"{id}\""))) {
            paths.extend(self.paths_that_show(&parent));
        }
        paths
    }
}
