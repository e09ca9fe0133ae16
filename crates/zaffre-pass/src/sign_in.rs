//! Who signs the requests of an object. The operator goes by Secrets and identities, and a command signs in as its user.

use std::collections::BTreeMap;

use async_trait::async_trait;
use k8s_openapi::ByteString;
use serde_json::Value;
use zaffre_arm::Session;
use zaffre_model::Problem;
use zaffre_model::names::HAS_NO_KEY;
use zaffre_object::{Key, Named};

/// The Secret that serves a whole namespace.
pub const NAMESPACE_SECRET: &str = "aso-credential";

/// The data of a Secret.
pub type Data = BTreeMap<String, ByteString>;

/// Gives passes their sessions.
#[async_trait]
pub trait SignIn: Send + Sync {
    /// The credential of an object of one resource. `version` is that of the Secret which `choice` names, if that exists.
    async fn of_object(&self, key: &Key, choice: Choice<'_>, version: Option<u64>) -> Result<Resolved, Problem>;

    /// The session of an AzureClusterIdentity. An error says what is wrong with the identity.
    fn of_identity(&self, identity: &Identity<'_>) -> Result<Session, String>;

    /// The session that signs for an AzureCluster in place of all its identities, if there is one.
    fn in_place_of_identities(&self, _azure_cluster: &Value) -> Option<Session> {
        None
    }

    /// The subscription of the clusters whose specs name none.
    fn default_subscription(&self) -> Option<&str>;

    /// Drops what is kept of an identity that no cluster uses.
    fn forget_identity(&self, _name: &Named) {}
}

/// What an object says about its credential.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice<'a> {
    /// The Secret in its `credential-from` annotation.
    pub from: Option<&'a str>,
    /// The Secret that it has used so far.
    pub pinned: Option<&'a str>,
    /// Whether it may leave its namespace's Secret for the global credential.
    pub may_use_global: bool,
}

impl<'a> Choice<'a> {
    /// The Secret whose coming, change or going can alter the result, and so must wake the object.
    pub fn secret(self) -> &'a str {
        self.from.unwrap_or(NAMESPACE_SECRET)
    }
}

/// The credential that an object is to use.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// Shared by all objects of that credential.
    pub session: Session,
    /// The Secret that holds it; none for the global one.
    pub secret: Option<String>,
}

/// An identity, and what it is asked to sign in to.
pub struct Identity<'a> {
    /// Its namespace and name.
    pub name: &'a Named,
    /// Its spec.
    pub spec: &'a Value,
    /// The data of its Secret, if it needs one.
    pub secret: Option<&'a Data>,
    /// The subscription of the cluster.
    pub subscription: &'a str,
    /// The cluster's `azureEnvironment`.
    pub cloud: Option<&'a str>,
}

impl Identity<'_> {
    /// What a credential Secret would hold to sign in alike. A certificate that lies in a file is left out.
    pub fn as_secret(&self) -> Result<Data, String> {
        let required = |field: &str| {
            let text = self.spec[field].as_str().filter(|text| !text.is_empty());
            text.ok_or_else(|| format!("spec.{field} is required"))
        };
        let in_secret = |key: &str| self.secret.and_then(|data| data.get(key)).map(|ByteString(bytes)| &bytes[..]);
        let no_key = || format!("its Secret {HAS_NO_KEY} clientSecret");
        let mut entries = vec![
            ("AZURE_SUBSCRIPTION_ID", self.subscription.as_bytes()),
            ("AZURE_TENANT_ID", required("tenantID")?.as_bytes()),
            ("AZURE_CLIENT_ID", required("clientID")?.as_bytes()),
        ];
        match required("type")? {
            "ServicePrincipal" | "ManualServicePrincipal" => {
                entries.push(("AZURE_CLIENT_SECRET", in_secret("clientSecret").ok_or_else(no_key)?));
            }
            "ServicePrincipalCertificate" if needs_secret(self.spec) => {
                let certificate = in_secret("clientSecret").or_else(|| in_secret("certificate")).ok_or_else(no_key)?;
                entries.push(("AZURE_CLIENT_CERTIFICATE", certificate));
                entries.extend(in_secret("password").map(|password| ("AZURE_CLIENT_CERTIFICATE_PASSWORD", password)));
            }
            "ServicePrincipalCertificate" => {}
            "WorkloadIdentity" => entries.push(("AUTH_MODE", b"workloadidentity")),
            "UserAssignedMSI" => entries.push(("AUTH_MODE", b"podidentity")),
            "UserAssignedIdentityCredential" => {
                let path = required("userAssignedIdentityCredentialsPath")?;
                entries.push(("AZURE_USER_ASSIGNED_IDENTITY_CREDENTIALS", path.as_bytes()));
            }
            other => return Err(format!("spec.type cannot be {other:?}")),
        }
        Ok(entries.into_iter().map(|(key, value)| (key.to_owned(), ByteString(value.to_vec()))).collect())
    }

    /// The file of the operator's that holds the identity's certificate, if it has one there.
    pub fn certificate_path(&self) -> Option<&str> {
        let is_in_file = self.spec["type"] == "ServicePrincipalCertificate" && !needs_secret(self.spec);
        self.spec["certPath"].as_str().filter(|_| is_in_file)
    }
}

/// Whether an identity with this spec signs in with the content of a Secret.
pub fn needs_secret(spec: &Value) -> bool {
    match spec["type"].as_str() {
        Some("ServicePrincipal" | "ManualServicePrincipal") => true,
        Some("ServicePrincipalCertificate") => spec["certPath"].as_str().is_none_or(str::is_empty),
        _ => false,
    }
}
