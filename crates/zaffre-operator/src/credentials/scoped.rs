//! From a Secret's data to a credential.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s_openapi::ByteString;
use kube::Client;
use zaffre_arm::{Credential, SettingError, SignInMethod, Source};
use zaffre_pass::sign_in::Data;

use super::service_account::ServiceAccountToken;
use super::{Options, is_object_name};

const CERTIFICATE: &str = "AZURE_CLIENT_CERTIFICATE";
/// The key of a credential Secret that names the service account to sign in as.
pub const SERVICE_ACCOUNT: &str = "AZURE_WORKLOAD_IDENTITY_SERVICE_ACCOUNT";
/// The service account of a Secret that names none.
pub const DEFAULT_SERVICE_ACCOUNT: &str = "aso-workload";

#[derive(Debug, thiserror::Error)]
pub(super) enum ScopedError {
    #[error(transparent)]
    Setting(SettingError),
    #[error("{0} is not UTF-8 text")]
    NotText(String),
    #[error("{SERVICE_ACCOUNT} must be the bare name of a service account in the Secret's namespace")]
    ServiceAccountName,
    #[error("{SERVICE_ACCOUNT} is for workload identity, but the Secret names another way to sign in; remove one")]
    ServiceAccountUnused,
    #[error(
        "strict mode refuses {0}, which borrows from the operator's pod; use workload identity, a secret or a certificate"
    )]
    Borrowed(&'static str),
}

pub(super) fn credential(
    data: &Data,
    namespace: &str,
    client: &Client,
    options: &Options,
) -> Result<Credential, ScopedError> {
    let settings = as_text(data)?;
    let source = Source::Secret { host: &options.host, may_choose_cloud: options.allow_multi_env };
    let mut credential = Credential::from_settings(&settings, source).map_err(ScopedError::Setting)?;
    let account = settings.get(SERVICE_ACCOUNT).map(|name| name.trim()).filter(|name| !name.is_empty());
    let is_asked_for = options.strict || account.is_some();
    match credential.method {
        SignInMethod::WorkloadIdentity(_) if is_asked_for || !options.relaxed_workload_identity => {
            let name = account.unwrap_or(DEFAULT_SERVICE_ACCOUNT);
            if !is_object_name(name) {
                return Err(ScopedError::ServiceAccountName);
            }
            let audience = credential.cloud.federation_audience();
            let token = ServiceAccountToken::new(client.clone(), namespace, name, audience);
            let token = if is_asked_for { token } else { token.required_by_mode() };
            credential.method = SignInMethod::Assertion(Arc::new(token));
        }
        _ if account.is_some() => return Err(ScopedError::ServiceAccountUnused),
        SignInMethod::ManagedIdentity(_) if options.strict => {
            return Err(ScopedError::Borrowed("AUTH_MODE=podidentity"));
        }
        SignInMethod::CredentialFile(_) | SignInMethod::CertificateFile { .. } if options.strict => {
            return Err(ScopedError::Borrowed("a credential file"));
        }
        _ => {}
    }
    Ok(credential)
}

fn as_text(data: &Data) -> Result<BTreeMap<String, String>, ScopedError> {
    let mut settings = BTreeMap::new();
    for (key, ByteString(bytes)) in data {
        let text = match str::from_utf8(bytes) {
            Ok(text) => text.to_owned(),
            Err(_) if key == CERTIFICATE => BASE64_STANDARD.encode(bytes),
            Err(_) if key.starts_with("AZURE_") || key == "AUTH_MODE" => return Err(ScopedError::NotText(key.clone())),
            // The Secret may serve other programs too.
            Err(_) => continue,
        };
        settings.insert(key.clone(), text);
    }
    Ok(settings)
}
