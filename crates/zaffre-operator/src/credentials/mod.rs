//! Which credential an object uses: the Secret that it names, else its namespace's, else the global one.

mod identity;
mod scoped;
mod service_account;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use k8s_openapi::api::core::v1::Secret;
use kube::Client;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use zaffre_arm::{Arm, Credential, Host, Session, SignInMethod};
use zaffre_kube::ApiServer;
use zaffre_model::names::setting::{CREDENTIAL_FROM, USE_GLOBAL_CREDENTIAL};
use zaffre_model::{Pace, Problem, Reason};
use zaffre_object::membership::named_in;
use zaffre_object::{ApiError, Key, Named, if_found, is_object_name};
use zaffre_pass::sign_in::{Choice, Data, Identity, Resolved, SignIn, needs_secret};

pub use self::scoped::{DEFAULT_SERVICE_ACCOUNT, SERVICE_ACCOUNT};
use self::service_account::ServiceAccountToken;

/// The operator's settings that bear on credential Secrets.
#[derive(Clone, Debug)]
pub struct Options {
    /// What the operator's environment lends to them.
    pub host: Host,
    /// `ZAFFRE_STRICT_CREDENTIALS`.
    pub strict: bool,
    /// Whether `AZURE_WORKLOAD_IDENTITY_AUTH_MODE` is `relaxed`. It loosens nothing that `strict` forbids.
    pub relaxed_workload_identity: bool,
    /// `ALLOW_MULTI_ENV_MANAGEMENT`.
    pub allow_multi_env: bool,
    /// `ZAFFRE_CLUSTER_SERVICE_ACCOUNT`, as its namespace and name.
    pub cluster_account: Option<(String, String)>,
}

/// The sessions of all credentials in use.
pub struct Credentials {
    arm: Arm,
    api: ApiServer,
    global: Option<Session>,
    options: Options,
    secrets: Mutex<HashMap<(String, String), Slot>>,
    /// By identity and subscription.
    identities: Mutex<HashMap<(Named, String), (identity::Makings, Session)>>,
}

/// Locked while its Secret is read, so that a thousand woken objects cause one read.
type Slot = Arc<tokio::sync::Mutex<Option<Loaded>>>;

struct Loaded {
    /// The version that the watch showed and the one that was read, which may be ahead of it.
    versions: [String; 2],
    data: Data,
    is_being_deleted: bool,
    session: Result<Session, Problem>,
}

impl Credentials {
    /// Strict mode leaves `global` unused.
    pub fn new(arm: Arm, client: Client, global: Option<Credential>, options: Options) -> Self {
        if options.strict && global.is_some() {
            tracing::warn!("ZAFFRE_STRICT_CREDENTIALS is on, so the credential in the environment is not used");
        }
        let global = global.filter(|_| !options.strict).map(|credential| arm.session(credential));
        Self {
            arm,
            api: ApiServer::new(client),
            global,
            options,
            secrets: Mutex::default(),
            identities: Mutex::default(),
        }
    }

    pub(crate) fn arm(&self) -> &Arm {
        &self.arm
    }

    /// Finds an object's credential. `versions` gives the `resourceVersion` of a Secret of the namespace, if it exists.
    pub async fn resolve(
        &self,
        namespace: &str,
        choice: Choice<'_>,
        versions: impl Fn(&str) -> Option<String>,
    ) -> Result<Resolved, Problem> {
        let name = choice.secret();
        if !is_object_name(name) {
            return Err(Problem::error(
                Reason::InvalidCredential,
                format!("{CREDENTIAL_FROM} is {name:?}; it must be the bare name of a Secret in namespace {namespace}"),
            ));
        }
        let may_leave = choice.from.is_none() && choice.may_use_global;
        if let Some(version) = versions(name) {
            let slot = self.slots().entry((namespace.to_owned(), name.to_owned())).or_default().clone();
            let mut slot = slot.lock().await;
            if !slot.as_ref().is_some_and(|loaded| loaded.versions.contains(&version)) {
                *slot = self.load(namespace, name, version, slot.as_ref()).await?;
            }
            // A Secret that is being deleted stays for as long as objects use it, so those that may leave do.
            let is_left = |loaded: &Loaded| loaded.is_being_deleted && may_leave && self.global.is_some();
            if let Some(loaded) = slot.as_ref().filter(|loaded| !is_left(loaded)) {
                return Ok(Resolved { session: loaded.session.clone()?, secret: Some(name.to_owned()) });
            }
        }
        self.without_secret(namespace, choice)
    }

    /// The session of an AzureCluster's AzureClusterIdentity, whose Secret is read here. For commands.
    pub async fn of_cluster(&self, cluster: &Value, identity: &Value, subscription: &str) -> Result<Session, String> {
        let (spec, namespace) = (&identity["spec"], identity["metadata"]["namespace"].as_str().unwrap_or_default());
        let name = (namespace.into(), identity["metadata"]["name"].as_str().unwrap_or_default().into());
        let mut secret = None;
        if let Some((namespace, name)) = named_in(&spec["clientSecret"], namespace).filter(|_| needs_secret(spec)) {
            let read = self.read_secret(&namespace, &name).await;
            let found = read.map_err(|error| format!("cannot read Secret {namespace}/{name}: {error}"))?;
            secret = found.ok_or_else(|| format!("Secret {namespace}/{name} does not exist"))?.data;
        }
        let cloud = cluster["spec"]["azureEnvironment"].as_str();
        self.session_of(&Identity { name: &name, spec, secret: secret.as_ref(), subscription, cloud })
    }

    /// The same identity, proved by a token of this service account. For commands, which run outside its pod.
    pub fn as_service_account(&self, session: &Session, namespace: &str, name: &str) -> Session {
        self.arm.session(self.proved_by_account(session.credential().clone(), namespace, name))
    }

    fn proved_by_account(&self, credential: Credential, namespace: &str, name: &str) -> Credential {
        let token = ServiceAccountToken::new(
            self.api.client().clone(),
            namespace,
            name,
            credential.cloud.federation_audience(),
        );
        Credential { method: SignInMethod::Assertion(Arc::new(token)), ..credential }
    }

    /// Drops what is kept of a Secret that is gone.
    pub fn forget(&self, namespace: &str, name: &str) {
        self.slots().remove(&(namespace.to_owned(), name.to_owned()));
    }

    fn without_secret(&self, namespace: &str, choice: Choice<'_>) -> Result<Resolved, Problem> {
        let name = choice.secret();
        let advice = match &self.global {
            _ if choice.from.is_some() => format!("create it, or correct {CREDENTIAL_FROM}"),
            None if self.options.strict => {
                format!("strict mode has no global credential, so create it, or name another in {CREDENTIAL_FROM}")
            }
            None => format!(
                "the operator has no global credential (AZURE_SUBSCRIPTION_ID is unset), so create it, or name another \
                 in {CREDENTIAL_FROM}"
            ),
            Some(_) if choice.pinned == Some(name) && !choice.may_use_global => format!(
                "this object has used it so far, so restore it, or set {USE_GLOBAL_CREDENTIAL} to \"true\" to use the \
                 global credential"
            ),
            Some(session) => return Ok(Resolved { session: session.clone(), secret: None }),
        };
        Err(Problem::waiting(
            Reason::SecretNotFound,
            format!("credential Secret {namespace}/{name} does not exist; {advice}"),
        ))
    }

    async fn load(
        &self,
        namespace: &str,
        name: &str,
        watched_version: String,
        previous: Option<&Loaded>,
    ) -> Result<Option<Loaded>, Problem> {
        let read = self.read_secret(namespace, name).await.map_err(|why| {
            Problem::warning(
                Reason::Failed,
                format!("cannot read credential Secret {namespace}/{name}: {why}"),
                Pace::Fast,
            )
        });
        let Some(secret) = read? else { return Ok(None) };
        let data = secret.data.unwrap_or_default();
        for key in zaffre_pass::variables::unknown_variables(data.keys()) {
            tracing::warn!(namespace, name, key, "a key of a credential Secret has no effect in this release");
        }
        let session = match previous.filter(|previous| previous.data == data) {
            Some(unchanged) => unchanged.session.clone(),
            None => scoped::credential(&data, namespace, self.api.client(), &self.options)
                .map(|credential| self.arm.session(credential))
                .map_err(|error| {
                    Problem::error(Reason::InvalidCredential, format!("Secret {namespace}/{name}: {error}"))
                }),
        };
        Ok(Some(Loaded {
            versions: [watched_version, secret.metadata.resource_version.unwrap_or_default()],
            data,
            is_being_deleted: secret.metadata.deletion_timestamp.is_some(),
            session,
        }))
    }

    async fn read_secret(&self, namespace: &str, name: &str) -> Result<Option<Secret>, ApiError> {
        let found = if_found(self.api.get(&format!("/api/v1/namespaces/{namespace}/secrets/{name}")).await)?;
        Ok(found.and_then(|secret| serde_json::from_value(secret).ok()))
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<(String, String), Slot>> {
        self.secrets.lock()
    }
}

#[async_trait]
impl SignIn for Credentials {
    async fn of_object(&self, key: &Key, choice: Choice<'_>, version: Option<u64>) -> Result<Resolved, Problem> {
        self.resolve(&key.namespace, choice, |_| version.map(|version| version.to_string())).await
    }

    fn of_identity(&self, identity: &Identity<'_>) -> Result<Session, String> {
        self.session_of(identity)
    }

    fn default_subscription(&self) -> Option<&str> {
        self.global.as_ref().map(Session::subscription)
    }

    fn forget_identity(&self, name: &Named) {
        self.identities.lock().retain(|(own, _), _| own != name);
    }
}
