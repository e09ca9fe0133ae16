//! From an AzureClusterIdentity to a session.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use serde_json::Value;
use zaffre_arm::{Cloud, Session, SignInMethod};
use zaffre_model::names::HAS_NO_KEY;
use zaffre_pass::sign_in::{Data, Identity, needs_secret};

use super::scoped::{self, ScopedError};
use super::{Credentials, Options};

const DEFAULT_CLOUD: &str = "AzurePublicCloud";
/// Each cloud by its name in an AzureCluster, its name in an identity, and its ARM endpoint where that is not the operator's.
const CLOUDS: [(&str, &str, Option<&str>); 3] = [
    (DEFAULT_CLOUD, "public", None),
    ("AzureUSGovernmentCloud", "usgovernment", Some("https://management.usgovcloudapi.net/")),
    ("AzureChinaCloud", "china", Some("https://management.chinacloudapi.cn/")),
];

/// Everything that a session is made from.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Makings {
    /// Under the keys of ASO's credential Secrets.
    data: Data,
    certificate_path: Option<String>,
    endpoint: Option<&'static str>,
    /// In strict mode, workload identity means a service account of this namespace.
    namespace: Option<String>,
}

fn text<'a>(spec: &'a Value, field: &str) -> Option<&'a str> {
    spec[field].as_str().filter(|text| !text.is_empty())
}

impl Makings {
    fn of(identity: &Identity<'_>, is_strict: bool) -> Result<Self, String> {
        let required = |field: &str| text(identity.spec, field).ok_or_else(|| format!("spec.{field} is required"));
        let in_secret = |key: &str| identity.secret.and_then(|data| data.get(key)).map(|ByteString(bytes)| &bytes[..]);
        let no_key = || format!("its Secret {HAS_NO_KEY} clientSecret");
        let mut entries = vec![
            ("AZURE_SUBSCRIPTION_ID", identity.subscription.as_bytes()),
            ("AZURE_TENANT_ID", required("tenantID")?.as_bytes()),
            ("AZURE_CLIENT_ID", required("clientID")?.as_bytes()),
        ];
        let mut certificate_path = None;
        match required("type")? {
            "ServicePrincipal" | "ManualServicePrincipal" => {
                entries.push(("AZURE_CLIENT_SECRET", in_secret("clientSecret").ok_or_else(no_key)?));
            }
            "ServicePrincipalCertificate" if needs_secret(identity.spec) => {
                let certificate = in_secret("clientSecret").or_else(|| in_secret("certificate")).ok_or_else(no_key)?;
                entries.push(("AZURE_CLIENT_CERTIFICATE", certificate));
                entries.extend(in_secret("password").map(|password| ("AZURE_CLIENT_CERTIFICATE_PASSWORD", password)));
            }
            "ServicePrincipalCertificate" if is_strict => return Err(ScopedError::Borrowed("certPath").to_string()),
            "ServicePrincipalCertificate" => certificate_path = text(identity.spec, "certPath").map(str::to_owned),
            "WorkloadIdentity" => {}
            "UserAssignedMSI" => entries.push(("AUTH_MODE", b"podidentity")),
            "UserAssignedIdentityCredential" => {
                let path = required("userAssignedIdentityCredentialsPath")?;
                entries.push(("AZURE_USER_ASSIGNED_IDENTITY_CREDENTIALS", path.as_bytes()));
            }
            other => return Err(format!("spec.type cannot be {other:?}")),
        }
        Ok(Self {
            data: entries.into_iter().map(|(key, value)| (key.to_owned(), ByteString(value.to_vec()))).collect(),
            certificate_path,
            endpoint: Self::endpoint(identity)?,
            namespace: is_strict.then(|| identity.name.0.to_string()),
        })
    }

    fn endpoint(identity: &Identity<'_>) -> Result<Option<&'static str>, String> {
        let cloud = identity.cloud.filter(|name| !name.is_empty()).unwrap_or(DEFAULT_CLOUD);
        let Some((_, short_name, endpoint)) = CLOUDS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(cloud)) else {
            let known = CLOUDS.map(|(name, ..)| name).join(", ");
            return Err(format!("it cannot sign in to the azureEnvironment {cloud:?}; use one of {known}"));
        };
        match text(identity.spec, "userAssignedIdentityCredentialsCloudType") {
            Some(own) if !own.eq_ignore_ascii_case(short_name) => {
                Err(format!("spec.userAssignedIdentityCredentialsCloudType is {own:?}, and the cluster is in {cloud}"))
            }
            _ => Ok(*endpoint),
        }
    }
}

impl Credentials {
    /// Identities with equal contents get one session, and so share tokens and the answers about a zone.
    pub(super) fn session_of(&self, identity: &Identity<'_>) -> Result<Session, String> {
        let makings = Makings::of(identity, self.options.strict)?;
        let mut sessions = self.identities.lock();
        let known = sessions.values().find(|(known, _)| *known == makings).map(|(_, session)| session.clone());
        let session = known.map_or_else(|| self.sign_in(&makings, &identity.name.0), Ok)?;
        sessions.insert((identity.name.clone(), identity.subscription.to_owned()), (makings, session.clone()));
        Ok(session)
    }

    fn sign_in(&self, makings: &Makings, namespace: &str) -> Result<Session, String> {
        // The mode governs credential Secrets only. An identity has `allowedNamespaces` to keep teams apart.
        let mut options = Options { relaxed_workload_identity: true, ..self.options.clone() };
        if let Some(endpoint) = makings.endpoint {
            let settings = BTreeMap::from([("AZURE_RESOURCE_MANAGER_ENDPOINT".to_owned(), endpoint.to_owned())]);
            options.host = options.host.in_cloud(Cloud::from_settings(&settings).map_err(|error| error.to_string())?);
        }
        let mut credential = scoped::credential(&makings.data, namespace, self.api.client(), &options)
            .map_err(|error| error.to_string())?;
        if let Some(path) = &makings.certificate_path {
            credential.method = SignInMethod::CertificateFile { path: path.into(), password: "".into() };
        }
        if let (SignInMethod::WorkloadIdentity(_), Some((namespace, name))) =
            (&credential.method, &options.cluster_account)
        {
            credential = self.proved_by_account(credential, namespace, name);
        }
        Ok(self.arm.session(credential))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cluster_uses_the_operators_cloud_unless_it_names_another() {
        let cases = [
            (None, "", Ok(None)),
            (Some("AzurePublicCloud"), "public", Ok(None)),
            (Some("AzureChinaCloud"), "", Ok(Some("https://management.chinacloudapi.cn/"))),
            (Some("AzureGermanCloud"), "", Err(())),
            (None, "china", Err(())),
        ];
        for (cloud, of_identity, expected) in cases {
            let spec = json!({ "userAssignedIdentityCredentialsCloudType": of_identity });
            let name = ("n".into(), "i".into());
            let identity = Identity { name: &name, spec: &spec, secret: None, subscription: "s", cloud };
            assert_eq!(Makings::endpoint(&identity).map_err(drop), expected, "{cloud:?} {of_identity}");
        }
    }
}
