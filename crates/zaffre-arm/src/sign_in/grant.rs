//! One request for a token, to Entra or to a managed identity endpoint.

use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::time::Instant;
use url::{Url, form_urlencoded};

use super::cache::Token;
use super::{ask_azure_cli, files};
use crate::answer::{Answer, cut};
use crate::transport::Unproxied;
use crate::{ArmError, Credential, IdentityEndpoint, SignInMethod, Transport};

const INSTANCE_METADATA: &str = "http://169.254.169.254/metadata/identity/oauth2/token";
const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
const NO_ASSERTION: &str = "CredentialUnavailable";
/// How Entra's numbers begin for an identity with no federated credential that matches: 70021, 700213, 70025 and more.
const NOT_FEDERATED: &str = "AADSTS7002";
const TIMEOUT: Duration = Duration::from_secs(30);
/// For an answer that does not say when its token ends.
const ASSUMED_LIFETIME: Duration = Duration::from_mins(10);
const MAX_MESSAGE_BYTES: usize = 1024;

/// A request for a token, and the secret in it, which no error may repeat.
struct Grant {
    request: http::Result<http::Request<Bytes>>,
    secret: Option<SecretString>,
}

/// Gets a token for the credential's own tenant, or for an additional one.
pub(super) async fn sign_in(
    credential: &Credential,
    additional_tenant: Option<&str>,
    transport: &dyn Transport,
) -> Result<Token, ArmError> {
    let no_answer = |message| ArmError::sign_in("NoAnswer", message);
    let attempt = async {
        let Some(Grant { request, secret }) = grant(credential, additional_tenant).await? else {
            return from_azure_cli(credential, additional_tenant).await;
        };
        let request = request.map_err(|error| ArmError::sign_in("InvalidRequest", error.to_string()))?;
        let asked = Instant::now();
        let answer = Answer::from(transport.exchange(request).await.map_err(|error| no_answer(error.message))?);
        match answer.body["access_token"].as_str().filter(|token| answer.status.is_success() && !token.is_empty()) {
            Some(token) => Ok(Token::new(token.into(), asked, lifetime(&answer.body))),
            None => Err(refusal(&answer, secret.as_ref())),
        }
    };
    let timed_out = |_| no_answer(format!("no token came within {} seconds", TIMEOUT.as_secs()));
    tokio::time::timeout(TIMEOUT, attempt).await.map_err(timed_out)?.map_err(|error| advised(error, credential))
}

/// Adds what the source of a federated token advises, unless the failure has another cause.
fn advised(error: ArmError, credential: &Credential) -> ArmError {
    match (error, &credential.method) {
        (ArmError::SignIn { code, message }, SignInMethod::Assertion(source)) => {
            let advice = source.advice().filter(|_| code == NO_ASSERTION || message.contains(NOT_FEDERATED));
            let advised = advice.map(|advice| format!("{}. {advice}", message.trim_end_matches('.')));
            ArmError::sign_in(code, advised.unwrap_or(message))
        }
        (error, _) => error,
    }
}

async fn from_azure_cli(credential: &Credential, additional_tenant: Option<&str>) -> Result<Token, ArmError> {
    // A subscription also selects the account, where several are logged in.
    let (flag, place) = additional_tenant.map_or(("--subscription", &*credential.subscription), |id| ("--tenant", id));
    let asked = Instant::now();
    let answer =
        ask_azure_cli(&["account", "get-access-token", "--resource", credential.cloud.audience(), flag, place]).await?;
    let token = answer["accessToken"].as_str().filter(|token| !token.is_empty());
    let token = token.ok_or_else(|| ArmError::sign_in("InvalidToken", "az printed no access token"))?;
    Ok(Token::new(token.into(), asked, lifetime(&answer)))
}

/// None where the Azure CLI makes the request.
async fn grant(credential: &Credential, additional_tenant: Option<&str>) -> Result<Option<Grant>, ArmError> {
    let Credential { cloud, tenant, client, method, .. } = credential;
    let entra = Entra::new(cloud.authority(), additional_tenant.unwrap_or(tenant), client, cloud.audience());
    Ok(Some(match method {
        SignInMethod::AzureCli => return Ok(None),
        SignInMethod::Secret(secret) => entra.grant(&[("client_secret", secret.expose_secret())], secret),
        SignInMethod::Certificate(certificate) => entra.asserting(&certificate.assertion(client, &entra.url)?),
        SignInMethod::CertificateFile { path, password } => {
            let certificate = files::certificate(path, password.expose_secret()).await?;
            entra.asserting(&certificate.assertion(client, &entra.url)?)
        }
        SignInMethod::WorkloadIdentity(path) => entra.asserting(&files::federated_token(path).await?),
        SignInMethod::Assertion(source) => {
            let assertion = source.assertion().await;
            entra.asserting(&assertion.map_err(|message| ArmError::sign_in(NO_ASSERTION, message))?)
        }
        SignInMethod::CredentialFile(path) => {
            let filed = files::identity(path).await?;
            let tenant = additional_tenant.unwrap_or(&filed.tenant);
            let entra = Entra::new(&filed.authority, tenant, &filed.client, cloud.audience());
            entra.asserting(&filed.certificate.assertion(&filed.client, &entra.url)?)
        }
        SignInMethod::ManagedIdentity(endpoint) => managed_identity(endpoint.as_ref(), client, cloud.audience()),
    }))
}

/// A client's place at Entra's token endpoint.
struct Entra<'a> {
    url: String,
    client: &'a str,
    audience: &'a str,
}

impl<'a> Entra<'a> {
    fn new(authority: &Url, tenant: &str, client: &'a str, audience: &'a str) -> Self {
        let url = format!("{}/{tenant}/oauth2/v2.0/token", authority.as_str().trim_end_matches('/'));
        Self { url, client, audience }
    }

    fn asserting(&self, assertion: &SecretString) -> Grant {
        self.grant(&[("client_assertion_type", JWT_BEARER), ("client_assertion", assertion.expose_secret())], assertion)
    }

    fn grant(&self, proof: &[(&str, &str)], secret: &SecretString) -> Grant {
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("grant_type", "client_credentials")
            .append_pair("client_id", self.client)
            .append_pair("scope", &format!("{}/.default", self.audience.trim_end_matches("/.default")))
            .extend_pairs(proof)
            .finish();
        let request = http::Request::post(&self.url)
            .header(ACCEPT, "application/json")
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(form.into());
        Grant { request, secret: Some(secret.clone()) }
    }
}

fn managed_identity(endpoint: Option<&IdentityEndpoint>, client: &str, audience: &str) -> Grant {
    let (mut url, api_version, (header, value)) = match endpoint {
        Some(endpoint) => (endpoint.url.clone(), "2019-08-01", ("x-identity-header", endpoint.header.expose_secret())),
        None => (Url::parse(INSTANCE_METADATA).expect("the address is a URL"), "2018-02-01", ("metadata", "true")),
    };
    url.query_pairs_mut()
        .append_pair("api-version", api_version)
        .append_pair("resource", audience)
        .extend_pairs((!client.is_empty()).then_some(("client_id", client)));
    Grant {
        request: http::Request::get(url.as_str()).header(header, value).extension(Unproxied).body(Bytes::new()),
        secret: endpoint.map(|endpoint| endpoint.header.clone()),
    }
}

/// Managed identity endpoints give numbers as text, and some give only the time of the end.
fn lifetime(body: &Value) -> Duration {
    let seconds = |name: &str| body[name].as_i64().or_else(|| body[name].as_str()?.parse().ok());
    let left = seconds("expires_in")
        .or_else(|| Some(seconds("expires_on")?.saturating_sub(jiff::Timestamp::now().as_second())));
    left.and_then(|left| left.try_into().ok()).map_or(ASSUMED_LIFETIME, Duration::from_secs)
}

fn refusal(answer: &Answer, secret: Option<&SecretString>) -> ArmError {
    if answer.status.is_success() {
        return ArmError::sign_in("InvalidToken", "the answer holds no access token");
    }
    let general = answer.refusal();
    let code = answer.body["error"].as_str().unwrap_or(&general.code);
    let mut message = answer.body["error_description"].as_str().unwrap_or(&general.message).to_owned();
    if let Some(secret) = secret.map(ExposeSecret::expose_secret) {
        let as_sent: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        message = message.replace(secret, "***").replace(&as_sent, "***");
    }
    // What follows differs on every try, and would rewrite the status of every object each time.
    let lasting = message.split("Trace ID:").next().unwrap_or_default().trim();
    ArmError::sign_in(cut(code.to_owned(), MAX_MESSAGE_BYTES), cut(lasting.to_owned(), MAX_MESSAGE_BYTES))
}
