//! Workload identity as another service account than the pod's.

use std::fmt;

use async_trait::async_trait;
use k8s_openapi::api::authentication::v1::TokenRequest;
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::api::PostParams;
use kube::{Api, Client};
use secrecy::SecretString;
use serde_json::json;
use zaffre_arm::Assertion;

/// The shortest that Kubernetes grants. A token is exchanged at once and never kept.
const LIFETIME_SECONDS: u32 = 600;

pub(super) struct ServiceAccountToken {
    client: Client,
    namespace: String,
    name: String,
    audience: &'static str,
}

impl ServiceAccountToken {
    pub fn new(client: Client, namespace: &str, name: &str, audience: &'static str) -> Self {
        Self { client, namespace: namespace.to_owned(), name: name.to_owned(), audience }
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
        match api.create_subresource::<_, TokenRequest>("token", &self.name, &PostParams::default(), &request).await {
            Ok(granted) => {
                let token = granted.status.map(|status| status.token);
                token.map(SecretString::from).ok_or_else(|| format!("Kubernetes gave no token for {self:?}"))
            }
            Err(kube::Error::Api(status)) if status.code == 404 => {
                Err(format!("{self:?} does not exist; create it, or name another"))
            }
            Err(kube::Error::Api(status)) => Err(format!("cannot get a token for {self:?}: {}", status.message)),
            Err(error) => Err(format!("cannot get a token for {self:?}: {error}")),
        }
    }
}
