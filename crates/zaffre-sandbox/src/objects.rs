//! Objects of any kind, as JSON.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use kube::api::{Api, ApiResource, DynamicObject, Patch, PatchParams};
use kube::core::GroupVersionKind;
use kube::discovery::{Scope, pinned_kind};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::Error;

const POLL: Duration = Duration::from_millis(100);
const CRD_TIMEOUT: Duration = Duration::from_mins(5);

/// Reads and writes objects. Each is named by a value with its `apiVersion`, `kind` and `metadata`.
pub struct Objects {
    client: kube::Client,
    kinds: Mutex<HashMap<GroupVersionKind, (ApiResource, Scope)>>,
}

impl Objects {
    pub(crate) fn new(client: kube::Client) -> Self {
        Self { client, kinds: Mutex::default() }
    }

    /// The client underneath.
    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    /// The collection that the object belongs to. With no namespace given, that is in `default`.
    pub async fn api(&self, object: &Value) -> Result<Api<DynamicObject>, Error> {
        let (resource, scope) = self.discover(text(&object["apiVersion"]), text(&object["kind"])).await?;
        Ok(match (scope, text(&object["metadata"]["namespace"])) {
            (Scope::Cluster, _) => Api::all_with(self.client(), &resource),
            (Scope::Namespaced, "") => Api::default_namespaced_with(self.client(), &resource),
            (Scope::Namespaced, namespace) => Api::namespaced_with(self.client(), segment(namespace)?, &resource),
        })
    }

    /// Applies the object on the server, refusing unknown fields, and gives what was stored.
    pub async fn apply(&self, object: &Value, field_manager: &str) -> Result<Value, Error> {
        let options = PatchParams::apply(field_manager).force().validation_strict();
        Ok(json!(self.api(object).await?.patch(name(object)?, &options, &Patch::Apply(object)).await?))
    }

    /// The object as it is stored now, if it is.
    pub async fn get(&self, object: &Value) -> Result<Option<Value>, Error> {
        Ok(self.api(object).await?.get_opt(name(object)?).await?.map(|found| json!(found)))
    }

    /// Creates a namespace unless it exists.
    pub async fn ensure_namespace(&self, name: &str) -> Result<(), Error> {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        if self.get(&namespace).await?.is_none() {
            self.apply(&namespace, "zaffre-sandbox").await?;
        }
        Ok(())
    }

    /// Applies a CRD, and waits until its kind is served.
    pub async fn install_crd(&self, crd: &Value) -> Result<(), Error> {
        self.apply(crd, "zaffre-sandbox").await?;
        let (spec, deadline) = (&crd["spec"], Instant::now() + CRD_TIMEOUT);
        for version in spec["versions"].as_array().into_iter().flatten().filter(|version| version["served"] == true) {
            let api_version = format!("{}/{}", text(&spec["group"]), text(&version["name"]));
            while let Err(error) = self.discover(&api_version, text(&spec["names"]["kind"])).await {
                if !matches!(error, Error::UnknownKind { .. }) || Instant::now() > deadline {
                    return Err(error);
                }
                tokio::time::sleep(POLL).await;
            }
        }
        Ok(())
    }

    async fn discover(&self, api_version: &str, kind: &str) -> Result<(ApiResource, Scope), Error> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let key = GroupVersionKind::gvk(group, version, kind);
        let kinds = || self.kinds.lock();
        if let Some(known) = kinds().get(&key) {
            return Ok(known.clone());
        }
        let unknown = || Error::UnknownKind { api_version: api_version.to_owned(), kind: kind.to_owned() };
        if api_version.splitn(2, '/').any(|part| segment(part).is_err()) {
            return Err(unknown());
        }
        let found = match pinned_kind(&self.client, &key).await {
            Ok((resource, capabilities)) => (resource, capabilities.scope),
            Err(kube::Error::Discovery(_)) => return Err(unknown()),
            Err(kube::Error::Api(status)) if status.code == 404 => return Err(unknown()),
            Err(error) => return Err(error.into()),
        };
        kinds().insert(key, found.clone());
        Ok(found)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn name(object: &Value) -> Result<&str, Error> {
    segment(text(&object["metadata"]["name"]))
}

/// kube puts names into URLs as they are.
fn segment(name: &str) -> Result<&str, Error> {
    let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || "-._:@".contains(character));
    if is_plain && !matches!(name, "" | "." | "..") { Ok(name) } else { Err(Error::BadName { name: name.to_owned() }) }
}
