//! From an AzureClusterIdentity to a session.

use std::collections::BTreeMap;

use serde_json::Value;
use zaffre_arm::{Cloud, CloudFile, Host, Session, SignInMethod};
use zaffre_capi::CLOUD_FROM_FILE;
use zaffre_pass::sign_in::{Data, Identity};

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
    /// None for the operator's own.
    cloud: Option<Cloud>,
    /// In strict mode, workload identity means a service account of this namespace.
    namespace: Option<String>,
}

fn text<'a>(spec: &'a Value, field: &str) -> Option<&'a str> {
    spec[field].as_str().filter(|text| !text.is_empty())
}

impl Makings {
    fn of(identity: &Identity<'_>, options: &Options) -> Result<Self, String> {
        let is_strict = options.strict;
        let (data, certificate_path) = (identity.as_secret()?, identity.certificate_path().map(str::to_owned));
        if is_strict && certificate_path.is_some() {
            return Err(ScopedError::Borrowed("certPath").to_string());
        }
        Ok(Self {
            data,
            certificate_path,
            cloud: Self::cloud(identity, &options.host)?,
            namespace: is_strict.then(|| identity.name.0.to_string()),
        })
    }

    fn cloud(identity: &Identity<'_>, host: &Host) -> Result<Option<Cloud>, String> {
        if identity.cloud.is_some_and(|name| name.eq_ignore_ascii_case(CLOUD_FROM_FILE)) {
            let lack =
                || format!("the azureEnvironment {CLOUD_FROM_FILE} needs the operator's {}", CloudFile::VARIABLE);
            return host.cloud_file.as_ref().map(|file| Some(file.cloud.clone())).ok_or_else(lack);
        }
        let settings = |endpoint: &str| BTreeMap::from([("AZURE_RESOURCE_MANAGER_ENDPOINT".into(), endpoint.into())]);
        let cloud = Self::endpoint(identity)?.map(|endpoint| Cloud::from_settings(&settings(endpoint)));
        cloud.transpose().map_err(|error| error.to_string())
    }

    fn endpoint(identity: &Identity<'_>) -> Result<Option<&'static str>, String> {
        let cloud = identity.cloud.filter(|name| !name.is_empty()).unwrap_or(DEFAULT_CLOUD);
        let Some((_, short_name, endpoint)) = CLOUDS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(cloud)) else {
            let known = CLOUDS.map(|(name, ..)| name).join(", ");
            return Err(format!(
                "it cannot sign in to the azureEnvironment {cloud:?}; use one of {known}, {CLOUD_FROM_FILE}"
            ));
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
        let makings = Makings::of(identity, &self.options)?;
        let mut sessions = self.identities.lock();
        let known = sessions.values().find(|(known, _)| *known == makings).map(|(_, session)| session.clone());
        let session = known.map_or_else(|| self.sign_in(&makings, &identity.name.0), Ok)?;
        sessions.insert((identity.name.clone(), identity.subscription.to_owned()), (makings, session.clone()));
        Ok(session)
    }

    fn sign_in(&self, makings: &Makings, namespace: &str) -> Result<Session, String> {
        // The mode governs credential Secrets only. An identity has `allowedNamespaces` to keep teams apart.
        let mut options = Options { relaxed_workload_identity: true, ..self.options.clone() };
        if let Some(cloud) = &makings.cloud {
            options.host = options.host.in_cloud(cloud.clone());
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
