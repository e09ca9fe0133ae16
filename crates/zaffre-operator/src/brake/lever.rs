//! The user's side of the brake: finds the installations and freezes or thaws them.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt as _};

use super::{CONFIG_MAP, Freezes, GLOBAL_KEY, LABEL, NAMESPACE_KEY_PREFIX, serves};

/// The state of one installation's brake.
#[derive(Clone, Debug)]
pub struct Installation {
    /// The operator's namespace.
    pub namespace: String,
    /// What is frozen.
    pub freezes: Freezes,
}

/// Why a freeze or a thaw did not happen.
#[derive(Debug, thiserror::Error)]
pub enum LeverError {
    /// No operator has announced itself.
    #[error(
        "found no zaffre installation in {place}; an operator keeps ConfigMap {CONFIG_MAP} in its POD_NAMESPACE, \
         so that namespace must exist"
    )]
    NoInstallation {
        /// Where it was looked for.
        place: String,
    },
    /// The namespace is likely mistyped.
    #[error("namespace {0} does not exist")]
    NoNamespace(String),
    /// The namespace is outside every installation's targets.
    #[error("no zaffre installation serves namespace {0}; see AZURE_TARGET_NAMESPACES")]
    NotServed(String),
    /// The search failed.
    #[error("cannot list ConfigMaps named {CONFIG_MAP}")]
    Search(#[source] Box<kube::Error>),
    /// The change failed.
    #[error("cannot change ConfigMap {namespace}/{CONFIG_MAP}")]
    Change {
        /// The operator's namespace.
        namespace: String,
        /// What Kubernetes said.
        source: Box<kube::Error>,
    },
}

/// Freezes and thaws one namespace, or everything.
pub struct Lever {
    /// The cluster.
    pub client: Client,
    /// The one installation to act on; none for all.
    pub operator_namespace: Option<String>,
    /// The namespace to act on; none for the global freeze.
    pub namespace: Option<String>,
}

impl Lever {
    /// Freezes, and gives what became of each installation. One that fails does not keep the others from freezing.
    pub async fn freeze(&self, reason: Option<&str>) -> Result<Vec<Result<Installation, LeverError>>, LeverError> {
        let mut brakes = self.find().await?;
        if let Some(namespace) = &self.namespace {
            // Someone who may pull the brake need not be allowed to read namespaces, so only a sure miss counts.
            if let Ok(None) = Api::<Namespace>::all(self.client.clone()).get_metadata_opt(namespace).await {
                return Err(LeverError::NoNamespace(namespace.clone()));
            }
            brakes.retain(|brake| serves(brake, namespace));
            if brakes.is_empty() {
                return Err(LeverError::NotServed(namespace.clone()));
            }
        }
        let now = format!("since {:.0}", Timestamp::now());
        let mut results = Vec::new();
        for brake in &brakes {
            let earlier = brake.data.as_ref().and_then(|data| data.get(&self.key()));
            let note = match (reason, earlier) {
                (Some(reason), _) => format!("{now}: {reason}"),
                (None, earlier) => earlier.unwrap_or(&now).clone(),
            };
            results.push(self.set(brake, Some(note)).await);
        }
        Ok(results)
    }

    /// Thaws, and gives what became of each installation.
    pub async fn thaw(&self) -> Result<Vec<Result<Installation, LeverError>>, LeverError> {
        let mut results = Vec::new();
        for brake in &self.find().await? {
            results.push(self.set(brake, None).await);
        }
        Ok(results)
    }

    /// What is frozen in each installation. It changes nothing.
    pub async fn look(&self) -> Result<Vec<Installation>, LeverError> {
        let state = |brake: &ConfigMap| Installation {
            namespace: brake.namespace().unwrap_or_default(),
            freezes: Freezes::of(brake),
        };
        Ok(self.find().await?.iter().map(state).collect())
    }

    fn key(&self) -> String {
        self.namespace.as_ref().map_or_else(|| GLOBAL_KEY.to_owned(), |name| format!("{NAMESPACE_KEY_PREFIX}{name}"))
    }

    async fn find(&self) -> Result<Vec<ConfigMap>, LeverError> {
        let (api, place) = match &self.operator_namespace {
            Some(namespace) => (Api::namespaced(self.client.clone(), namespace), format!("namespace {namespace}")),
            None => (Api::all(self.client.clone()), "this cluster".to_owned()),
        };
        let selector = ListParams::default().labels(LABEL).fields(&format!("metadata.name={CONFIG_MAP}"));
        let found = api.list(&selector).await.map_err(|error| LeverError::Search(error.into()))?.items;
        if found.is_empty() { Err(LeverError::NoInstallation { place }) } else { Ok(found) }
    }

    async fn set(&self, brake: &ConfigMap, note: Option<String>) -> Result<Installation, LeverError> {
        let namespace = brake.namespace().unwrap_or_default();
        match super::set(&Api::namespaced(self.client.clone(), &namespace), &self.key(), note).await {
            Ok(changed) => Ok(Installation { namespace, freezes: Freezes::of(&changed) }),
            Err(error) => Err(LeverError::Change { namespace, source: error.into() }),
        }
    }
}
