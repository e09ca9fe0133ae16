//! Which Azure cloud to talk to.

use std::collections::BTreeMap;

use url::{Host, Url};

use crate::settings::value;
use crate::{ArmError, SettingError};

const ENDPOINT: &str = "AZURE_RESOURCE_MANAGER_ENDPOINT";
const AUDIENCE: &str = "AZURE_RESOURCE_MANAGER_AUDIENCE";
const AUTHORITY: &str = "AZURE_AUTHORITY_HOST";

struct KnownCloud {
    endpoint: &'static str,
    audience: &'static str,
    authority: &'static str,
    federation_audience: &'static str,
    graph: &'static str,
    database_domain: &'static str,
}

const PUBLIC: KnownCloud = KnownCloud {
    endpoint: "https://management.azure.com/",
    audience: "https://management.core.windows.net/",
    authority: "https://login.microsoftonline.com/",
    federation_audience: "api://AzureADTokenExchange",
    graph: "https://graph.microsoft.com",
    database_domain: "database.windows.net",
};

const SOVEREIGN: [KnownCloud; 2] = [
    KnownCloud {
        endpoint: "https://management.usgovcloudapi.net/",
        audience: "https://management.core.usgovcloudapi.net",
        authority: "https://login.microsoftonline.us/",
        federation_audience: "api://AzureADTokenExchangeUSGov",
        graph: "https://graph.microsoft.us",
        database_domain: "database.usgovcloudapi.net",
    },
    KnownCloud {
        endpoint: "https://management.chinacloudapi.cn/",
        audience: "https://management.core.chinacloudapi.cn",
        authority: "https://login.chinacloudapi.cn/",
        federation_audience: "api://AzureADTokenExchangeChina",
        graph: "https://microsoftgraph.chinacloudapi.cn",
        database_domain: "database.chinacloudapi.cn",
    },
];

/// The addresses of ARM and Entra. The default is the public cloud.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cloud {
    endpoint: Url,
    audience: String,
    authority: Url,
}

impl Default for Cloud {
    fn default() -> Self {
        Self::new(PUBLIC.endpoint, PUBLIC.audience, PUBLIC.authority).expect("the public cloud's URLs are valid")
    }
}

impl Cloud {
    pub(crate) const KEYS: [&str; 3] = [ENDPOINT, AUDIENCE, AUTHORITY];

    /// A cloud from ARM's URL, the audience of its tokens and Entra's URL.
    pub fn new(endpoint: &str, audience: &str, authority: &str) -> Result<Self, SettingError> {
        Ok(Self {
            endpoint: service_url(ENDPOINT, endpoint)?,
            audience: audience.to_owned(),
            authority: service_url(AUTHORITY, authority)?,
        })
    }

    /// Reads the three endpoint settings. One that is unset follows the cloud that the others name.
    pub fn from_settings(settings: &BTreeMap<String, String>) -> Result<Self, SettingError> {
        let [endpoint, audience, authority] = Self::KEYS.map(|key| value(settings, key));
        let names = |given: Option<&str>, known: &str| {
            given.is_some_and(|given| given.trim_end_matches('/').eq_ignore_ascii_case(known.trim_end_matches('/')))
        };
        let known = SOVEREIGN
            .iter()
            .find(|known| names(endpoint, known.endpoint) || names(authority, known.authority))
            .unwrap_or(&PUBLIC);
        Self::new(
            endpoint.unwrap_or(known.endpoint),
            audience.unwrap_or(known.audience),
            authority.unwrap_or(known.authority),
        )
    }

    /// ARM's URL, without a final slash.
    pub fn endpoint(&self) -> &str {
        self.endpoint.as_str().trim_end_matches('/')
    }

    /// The audience that this cloud's Entra expects in a Kubernetes service account token.
    pub fn federation_audience(&self) -> &'static str {
        self.known().unwrap_or(&PUBLIC).federation_audience
    }

    /// The domain in the audiences of tokens for databases, such as `database.windows.net`.
    pub fn database_domain(&self) -> &'static str {
        self.known().unwrap_or(&PUBLIC).database_domain
    }

    /// The URL of Microsoft Graph, and the audience of its tokens. An Entra on loopback is an emulator, which serves it too.
    pub(crate) fn graph(&self) -> Result<(Url, &'static str), ArmError> {
        match self.known() {
            Some(known) => Ok((known.graph.parse().expect("the known URLs are valid"), known.graph)),
            None if is_loopback(&self.authority) => Ok((self.authority.clone(), PUBLIC.graph)),
            None => Err(ArmError::invalid(format!("zaffre knows no Microsoft Graph beside {}", self.authority))),
        }
    }

    fn known(&self) -> Option<&'static KnownCloud> {
        SOVEREIGN.iter().chain([&PUBLIC]).find(|known| known.authority == self.authority.as_str())
    }

    pub(crate) fn audience(&self) -> &str {
        &self.audience
    }

    /// The same Entra, for tokens to another service.
    pub(crate) fn with_audience(&self, audience: &str) -> Self {
        Self { audience: audience.to_owned(), ..self.clone() }
    }

    pub(crate) fn authority(&self) -> &Url {
        &self.authority
    }

    /// Resolves a URL that came from an answer or from storage, and refuses one that lies outside ARM.
    pub(crate) fn own_url(&self, text: &str) -> Result<Url, ArmError> {
        let url = self.endpoint.join(text).map_err(|error| ArmError::invalid(format!("a link is no URL: {error}")))?;
        if url.origin() == self.endpoint.origin() && url.username().is_empty() && url.password().is_none() {
            return Ok(url);
        }
        let (origin, endpoint) = (url.origin().ascii_serialization(), self.endpoint());
        Err(ArmError::invalid(format!("a link leads to {origin}, and tokens go only to {endpoint}")))
    }

    /// The part of a URL's path that follows the endpoint's own.
    pub(crate) fn path_of<'a>(&self, url: &'a Url) -> &'a str {
        url.path().strip_prefix(self.endpoint.path().trim_end_matches('/')).unwrap_or(url.path())
    }
}

/// Checks the URL of a service that is sent secrets.
pub(crate) fn service_url(key: &'static str, text: &str) -> Result<Url, SettingError> {
    let url = Url::parse(text).map_err(|error| SettingError::new(key, format!("is not an https URL: {error}")))?;
    if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(&url)) {
        return Err(SettingError::new(key, "must start with https://, since secrets are sent there"));
    }
    if url.query().is_some() || url.fragment().is_some() || !url.username().is_empty() || url.password().is_some() {
        return Err(SettingError::new(key, "must be a URL without a user, a query or a fragment"));
    }
    Ok(url)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
