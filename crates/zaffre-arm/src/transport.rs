//! One HTTP exchange.

use std::collections::BTreeMap;
use std::error::Error;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::HeaderValue;
use reqwest::{Client, ClientBuilder, NoProxy, Proxy};

use crate::SettingError;
use crate::settings::{Settings, value};

const CA_FILE: &str = "SSL_CERT_FILE";
const PROXY: &str = "HTTPS_PROXY";
const USER_AGENT_SUFFIX: &str = "AZURE_USER_AGENT_SUFFIX";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// ARM gives a provider 60 seconds and then answers for it.
const TIMEOUT: Duration = Duration::from_secs(75);
/// Azure's load balancers drop an idle connection after four minutes without a word.
const KEEP_ALIVE: Duration = Duration::from_secs(30);
/// Four times what ARM allows a provider.
const MAX_ANSWER_MIB: usize = 32;

/// Sends one request and reads its whole answer, with no retry and no redirect.
#[async_trait]
pub trait Transport: Send + Sync {
    /// Makes the exchange. The request's URI is absolute.
    async fn exchange(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>, TransportError>;
}

/// An exchange that gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct TransportError {
    /// Whether the server may have received the request.
    pub may_have_arrived: bool,
    /// What went wrong, without the URL.
    pub message: String,
}

/// Marks a request for a service of this machine, which no proxy can reach.
#[derive(Clone, Copy)]
pub(crate) struct Unproxied;

/// The transport that uses the network.
#[derive(Clone, Debug)]
pub struct HttpTransport {
    client: Client,
    unproxied: Client,
}

impl HttpTransport {
    /// Reads `SSL_CERT_FILE`, `HTTPS_PROXY`, `NO_PROXY` and `AZURE_USER_AGENT_SUFFIX`.
    pub fn from_settings(environment: &BTreeMap<String, String>) -> Result<Self, SettingError> {
        let (roots, user_agent) = (roots(environment)?, user_agent(environment)?);
        let builder = || {
            Client::builder()
                .user_agent(user_agent.clone())
                .tls_certs_merge(roots.clone())
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .connect_timeout(CONNECT_TIMEOUT)
                .timeout(TIMEOUT)
                .http2_keep_alive_interval(KEEP_ALIVE)
                .no_proxy()
        };
        let build = |builder: ClientBuilder| {
            builder.build().map_err(|error| {
                SettingError::new(CA_FILE, format!("or the system must supply CA certificates: {}", chain(&error)))
            })
        };
        let unproxied = build(builder())?;
        let client = match proxy(environment)? {
            Some(proxy) => build(builder().proxy(proxy))?,
            None => unproxied.clone(),
        };
        Ok(Self { client, unproxied })
    }
}

#[async_trait]
impl Transport for HttpTransport {
    async fn exchange(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>, TransportError> {
        let client = if request.extensions().get::<Unproxied>().is_some() { &self.unproxied } else { &self.client };
        let host = request.uri().host().unwrap_or_default().to_owned();
        let failed = |error: reqwest::Error| TransportError {
            may_have_arrived: !error.is_connect() && !error.is_builder(),
            message: format!("{host}: {}", chain(&error.without_url())),
        };
        let mut answer = client.execute(request.try_into().map_err(failed)?).await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = answer.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > MAX_ANSWER_MIB << 20 {
                let message = format!("{host}: the answer is larger than {MAX_ANSWER_MIB} MiB");
                return Err(TransportError { may_have_arrived: true, message });
            }
            body.extend_from_slice(&chunk);
        }
        let mut response = http::Response::new(body.into());
        *response.status_mut() = answer.status();
        *response.headers_mut() = std::mem::take(answer.headers_mut());
        Ok(response)
    }
}

fn roots(environment: &Settings) -> Result<Vec<reqwest::Certificate>, SettingError> {
    let Some(path) = value(environment, CA_FILE) else { return Ok(Vec::new()) };
    let unusable = |why: &dyn std::fmt::Display| SettingError::new(CA_FILE, format!("names {path}: {why}"));
    let text = std::fs::read(path).map_err(|error| unusable(&error))?;
    let roots = reqwest::Certificate::from_pem_bundle(crate::answer::without_mark(&text))
        .map_err(|error| unusable(&chain(&error)))?;
    if roots.is_empty() { Err(unusable(&"it holds no PEM certificate")) } else { Ok(roots) }
}

fn user_agent(environment: &Settings) -> Result<HeaderValue, SettingError> {
    let suffix = value(environment, USER_AGENT_SUFFIX).unwrap_or_default();
    HeaderValue::from_str(format!("zaffre/{} {suffix}", env!("CARGO_PKG_VERSION")).trim_end())
        .map_err(|_| SettingError::new(USER_AGENT_SUFFIX, "must be one line of printable characters"))
}

fn proxy(environment: &Settings) -> Result<Option<Proxy>, SettingError> {
    let either_case = |key: &str| value(environment, key).or_else(|| value(environment, &key.to_ascii_lowercase()));
    let Some(url) = either_case(PROXY) else { return Ok(None) };
    let proxy = Proxy::https(url).map_err(|_| SettingError::new(PROXY, "is not a URL such as http://proxy:3128"))?;
    // The library takes an empty entry, as a trailing comma leaves, to match every host.
    let exempt = either_case("NO_PROXY").unwrap_or_default().split(',').filter(|entry| !entry.trim().is_empty());
    let exempt = exempt.collect::<Vec<_>>().join(",");
    Ok(Some(proxy.no_proxy(NoProxy::from_string(&exempt).filter(|_| !exempt.is_empty()))))
}

fn chain(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
