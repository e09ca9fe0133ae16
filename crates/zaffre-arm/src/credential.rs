//! Who signs in and how, read from ASO's settings.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use secrecy::SecretString;
use url::Url;

use crate::settings::{Settings, flag, identifier, value};
use crate::{Certificate, Cloud, CloudFile, SettingError};

const SUBSCRIPTION: &str = "AZURE_SUBSCRIPTION_ID";
const TENANT: &str = "AZURE_TENANT_ID";
const CLIENT: &str = "AZURE_CLIENT_ID";
const ADDITIONAL_TENANTS: &str = "AZURE_ADDITIONAL_TENANTS";
const CLIENT_SECRET: &str = "AZURE_CLIENT_SECRET";
const CERTIFICATE: &str = "AZURE_CLIENT_CERTIFICATE";
const CERTIFICATE_PATH: &str = "AZURE_CLIENT_CERTIFICATE_PATH";
const CERTIFICATE_PASSWORD: &str = "AZURE_CLIENT_CERTIFICATE_PASSWORD";
const CREDENTIAL_FILE: &str = "AZURE_USER_ASSIGNED_IDENTITY_CREDENTIALS";
const AUTH_MODE: &str = "AUTH_MODE";
const TOKEN_FILE: &str = "AZURE_FEDERATED_TOKEN_FILE";
const IDENTITY_ENDPOINT: &str = "IDENTITY_ENDPOINT";

/// Where ASO's chart projects the service account token.
const DEFAULT_TOKEN_FILE: &str = "/var/run/secrets/tokens/azure-identity";
/// ARM accepts no more auxiliary tokens than this.
const MAX_ADDITIONAL_TENANTS: usize = 3;

/// An identity, its proof, and the subscription that it works in.
#[derive(Clone, Debug)]
pub struct Credential {
    /// The cloud that the identity lives in.
    pub cloud: Cloud,
    /// The subscription of the resources.
    pub subscription: String,
    /// The identity's tenant. A managed identity or a credential file needs none.
    pub tenant: String,
    /// The identity's client id; empty for a system-assigned managed identity.
    pub client: String,
    /// Other tenants that hold resources which requests refer to.
    pub additional_tenants: Vec<String>,
    /// The proof.
    pub method: SignInMethod,
}

/// How an identity proves itself. Files are read anew at each sign-in.
#[derive(Clone, Debug)]
pub enum SignInMethod {
    /// A client secret.
    Secret(SecretString),
    /// A client certificate.
    Certificate(Certificate),
    /// A client certificate in a file.
    CertificateFile {
        /// The PEM or PKCS#12 file.
        path: PathBuf,
        /// The password of a PKCS#12 file.
        password: SecretString,
    },
    /// The federated token in this file.
    WorkloadIdentity(PathBuf),
    /// A federated token that is made on demand.
    Assertion(Arc<dyn Assertion>),
    /// The machine's identity, from this endpoint or else from the instance metadata service.
    ManagedIdentity(Option<IdentityEndpoint>),
    /// The JSON file in which a hosting service keeps a managed identity's certificate.
    CredentialFile(PathBuf),
    /// Whoever is logged in to the Azure CLI. No setting selects it, so the operator never runs a program.
    AzureCli,
}

/// Makes federated tokens.
#[async_trait]
pub trait Assertion: fmt::Debug + Send + Sync {
    /// A fresh token, or a sentence that says why there is none.
    async fn assertion(&self) -> Result<SecretString, String>;

    /// What to do if there is no token, or if the identity does not trust it.
    fn advice(&self) -> Option<String> {
        None
    }
}

/// A managed identity endpoint of the kind that App Service and Container Apps offer.
#[derive(Clone, Debug)]
pub struct IdentityEndpoint {
    pub(crate) url: Url,
    pub(crate) header: SecretString,
}

/// What the process's environment lends to every credential.
#[derive(Clone, Debug)]
pub struct Host {
    cloud: Cloud,
    token_file: PathBuf,
    identity_endpoint: Option<IdentityEndpoint>,
    /// The file that `AZURE_ENVIRONMENT_FILEPATH` names.
    pub cloud_file: Option<CloudFile>,
}

impl Host {
    /// Reads the cloud, `AZURE_FEDERATED_TOKEN_FILE`, `IDENTITY_ENDPOINT` and `IDENTITY_HEADER`.
    pub fn from_settings(environment: &BTreeMap<String, String>) -> Result<Self, SettingError> {
        let identity_endpoint = match (value(environment, IDENTITY_ENDPOINT), value(environment, "IDENTITY_HEADER")) {
            (Some(url), Some(header)) => Some(IdentityEndpoint {
                url: Url::parse(url)
                    .map_err(|error| SettingError::new(IDENTITY_ENDPOINT, format!("is not a URL: {error}")))?,
                header: header.into(),
            }),
            _ => None,
        };
        Ok(Self {
            cloud: Cloud::from_settings(environment)?,
            token_file: value(environment, TOKEN_FILE).unwrap_or(DEFAULT_TOKEN_FILE).into(),
            identity_endpoint,
            cloud_file: value(environment, CloudFile::VARIABLE).map(CloudFile::read).transpose()?,
        })
    }

    /// The same host, lending another cloud.
    pub fn in_cloud(self, cloud: Cloud) -> Self {
        Self { cloud, ..self }
    }

    fn workload_identity(&self) -> SignInMethod {
        SignInMethod::WorkloadIdentity(self.token_file.clone())
    }

    fn managed_identity(&self) -> SignInMethod {
        SignInMethod::ManagedIdentity(self.identity_endpoint.clone())
    }
}

/// Where a credential's settings come from.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// The process's environment.
    Environment,
    /// A Secret, with binary values in base64.
    Secret {
        /// What the environment lends.
        host: &'a Host,
        /// `ALLOW_MULTI_ENV_MANAGEMENT`: whether the Secret may name its own cloud.
        may_choose_cloud: bool,
    },
}

impl Credential {
    /// The environment's credential; none if it names no subscription.
    pub fn global(environment: &BTreeMap<String, String>) -> Result<Option<Self>, SettingError> {
        value(environment, SUBSCRIPTION).map(|_| Self::from_settings(environment, Source::Environment)).transpose()
    }

    /// Reads a credential by ASO's keys and in ASO's order.
    pub fn from_settings(settings: &BTreeMap<String, String>, source: Source<'_>) -> Result<Self, SettingError> {
        let id = |key, is_required| match value(settings, key) {
            Some(text) => identifier(key, text),
            None if is_required => Err(SettingError::new(key, "is missing or empty")),
            None => Ok(String::new()),
        };
        let subscription = id(SUBSCRIPTION, true)?;
        let (cloud, method) = match source {
            Source::Environment => {
                let host = Host::from_settings(settings)?;
                let method = global_method(settings, &host)?;
                (host.cloud, method)
            }
            Source::Secret { host, may_choose_cloud } => {
                (scoped_cloud(settings, host, may_choose_cloud)?, scoped_method(settings, host)?)
            }
        };
        let needs_ids = matches!(source, Source::Secret { .. })
            || !matches!(method, SignInMethod::ManagedIdentity(_) | SignInMethod::CredentialFile(_));
        Ok(Self {
            cloud,
            subscription,
            tenant: id(TENANT, needs_ids)?,
            client: id(CLIENT, needs_ids)?,
            additional_tenants: additional_tenants(settings, &method)?,
            method,
        })
    }
}

fn global_method(settings: &Settings, host: &Host) -> Result<SignInMethod, SettingError> {
    if flag(settings, "USE_WORKLOAD_IDENTITY_AUTH")? {
        return Ok(host.workload_identity());
    }
    Ok(match (named_method(settings, host)?, value(settings, CERTIFICATE_PATH)) {
        (Some(method), _) => method,
        (None, Some(path)) => SignInMethod::CertificateFile { path: path.into(), password: password(settings).into() },
        (None, None) if value(settings, TOKEN_FILE).is_some() => host.workload_identity(),
        (None, None) => host.managed_identity(),
    })
}

fn scoped_method(settings: &Settings, host: &Host) -> Result<SignInMethod, SettingError> {
    if let Some(key) = [CERTIFICATE_PATH, TOKEN_FILE].into_iter().find(|key| value(settings, key).is_some()) {
        return Err(SettingError::new(key, "can be set only in the operator's environment, not in a Secret"));
    }
    if let Some(method) = named_method(settings, host)? {
        return Ok(method);
    }
    // Whoever left one of these empty did not mean to sign in with the operator's own token.
    match [CLIENT_SECRET, CERTIFICATE, CREDENTIAL_FILE].into_iter().find(|key| settings.contains_key(*key)) {
        Some(key) => Err(SettingError::new(key, "is empty; fill it in, or remove it to use workload identity")),
        None => Ok(host.workload_identity()),
    }
}

fn named_method(settings: &Settings, host: &Host) -> Result<Option<SignInMethod>, SettingError> {
    if let Some(secret) = value(settings, CLIENT_SECRET) {
        return Ok(Some(SignInMethod::Secret(secret.into())));
    }
    if let Some(text) = value(settings, CERTIFICATE) {
        let certificate = Certificate::parse(text.as_bytes(), password(settings))
            .map_err(|error| SettingError::new(CERTIFICATE, error.to_string()))?;
        return Ok(Some(SignInMethod::Certificate(certificate)));
    }
    if let Some(path) = value(settings, CREDENTIAL_FILE) {
        return Ok(Some(SignInMethod::CredentialFile(path.into())));
    }
    match value(settings, AUTH_MODE).map(str::to_ascii_lowercase).as_deref() {
        Some("podidentity") => Ok(Some(host.managed_identity())),
        Some("workloadidentity") => Ok(Some(host.workload_identity())),
        Some(_) => Err(SettingError::new(AUTH_MODE, "must be workloadidentity or podidentity")),
        None => Ok(None),
    }
}

/// Spaces may belong to a password; a line end does not.
fn password(settings: &Settings) -> &str {
    settings
        .get(CERTIFICATE_PASSWORD)
        .map_or("", |text| text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']))
}

fn scoped_cloud(settings: &Settings, host: &Host, may_choose: bool) -> Result<Cloud, SettingError> {
    let (set, unset): (Vec<_>, Vec<_>) = Cloud::KEYS.into_iter().partition(|key| value(settings, key).is_some());
    match (set.first(), unset.first()) {
        (None, _) => Ok(host.cloud.clone()),
        (Some(key), _) if !may_choose => Err(SettingError::new(
            key,
            "is allowed in a Secret only if the operator has ALLOW_MULTI_ENV_MANAGEMENT=true",
        )),
        (Some(set), Some(key)) => Err(SettingError::new(key, format!("must be set together with {set}"))),
        (Some(_), None) => Cloud::from_settings(settings),
    }
}

fn additional_tenants(settings: &Settings, method: &SignInMethod) -> Result<Vec<String>, SettingError> {
    let listed = value(settings, ADDITIONAL_TENANTS).unwrap_or_default().split(',').map(str::trim);
    let tenants: Vec<_> = listed
        .filter(|tenant| !tenant.is_empty())
        .map(|tenant| identifier(ADDITIONAL_TENANTS, tenant))
        .collect::<Result<_, _>>()?;
    if tenants.len() > MAX_ADDITIONAL_TENANTS {
        return Err(SettingError::new(
            ADDITIONAL_TENANTS,
            format!("may name {MAX_ADDITIONAL_TENANTS} tenants at most"),
        ));
    }
    if !tenants.is_empty() && matches!(method, SignInMethod::ManagedIdentity(_)) {
        return Err(SettingError::new(
            ADDITIONAL_TENANTS,
            "cannot be used with a managed identity, which has one tenant",
        ));
    }
    Ok(tenants)
}
