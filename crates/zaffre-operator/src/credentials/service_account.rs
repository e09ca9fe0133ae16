//! Workload identity as another service account than the pod's.

use std::fmt;

use async_trait::async_trait;
use k8s_openapi::api::authentication::v1::TokenRequest;
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::api::PostParams;
use kube::{Api, Client};
use parking_lot::Mutex;
use secrecy::SecretString;
use serde_json::json;
use zaffre_arm::Assertion;
use zaffre_pass::settings::WORKLOAD_IDENTITY_MODE;

/// As long as Entra's longest access token lasts, so that the last token can still renew that one.
const LIFETIME_SECONDS: u32 = 24 * 60 * 60;

pub(super) struct ServiceAccountToken {
    client: Client,
    namespace: String,
    name: String,
    audience: &'static str,
    /// Under `relaxed` the operator's own token would be sent instead.
    is_required_by_mode: bool,
    /// A namespace that is being deleted grants no token, although its objects still have resources to delete.
    last: Mutex<Option<SecretString>>,
}

impl ServiceAccountToken {
    pub fn new(client: Client, namespace: &str, name: &str, audience: &'static str) -> Self {
        let (namespace, name) = (namespace.to_owned(), name.to_owned());
        Self { client, namespace, name, audience, is_required_by_mode: false, last: Mutex::default() }
    }

    /// The same for a credential that names no account, whose author may not know that it needs one.
    pub fn required_by_mode(self) -> Self {
        Self { is_required_by_mode: true, ..self }
    }
}

impl fmt::Debug for ServiceAccountToken {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "service account {}/{}", self.namespace, self.name)
    }
}

#[async_trait]
impl Assertion for ServiceAccountToken {
    async fn assertion(&self) -> Result<SecretString, String> {
        let request = json!({ "spec": { "audiences": [self.audience], "expirationSeconds": LIFETIME_SECONDS } });
        let api = Api::<ServiceAccount>::namespaced(self.client.clone(), &self.namespace);
        let answer =
            api.create_subresource::<_, TokenRequest>("token", &self.name, &PostParams::default(), &request).await;
        let mut last = self.last.lock();
        match answer {
            Ok(granted) => {
                *last = granted.status.map(|status| status.token.into());
                last.clone().ok_or_else(|| format!("Kubernetes gave no token for {self:?}"))
            }
            Err(kube::Error::Api(status)) if status.code == 403 && status.message.contains("being terminated") => {
                last.clone().ok_or_else(|| {
                    format!(
                        "{self:?} gets no token while its namespace is being deleted; give the Secret a client secret"
                    )
                })
            }
            Err(kube::Error::Api(status)) if status.code == 404 => {
                *last = None;
                let advice = if self.is_required_by_mode { "" } else { "; create it, or name another" };
                Err(format!("{self:?} does not exist{advice}"))
            }
            Err(kube::Error::Api(status)) => Err(format!("cannot get a token for {self:?}: {}", status.message)),
            Err(error) => Err(format!("cannot get a token for {self:?}: {error}")),
        }
    }

    fn advice(&self) -> Option<String> {
        let Self { namespace, name, .. } = self;
        self.is_required_by_mode.then(|| {
            format!(
                "Workload identity is strict, so either have the service account {name} in namespace {namespace} and \
                 give the identity a federated credential for system:serviceaccount:{namespace}:{name}, or run the \
                 operator with {WORKLOAD_IDENTITY_MODE}=relaxed (in the chart, workloadIdentityAuthMode), which lets \
                 every namespace sign in with the operator's token"
            )
        })
    }
}
