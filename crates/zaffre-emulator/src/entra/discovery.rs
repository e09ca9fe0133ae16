//! The documents in which Microsoft's sign-in libraries look up the token endpoint.

use bytes::Bytes;
use http::{Method, Request};
use serde_json::json;
use url::Url;

use crate::arm;
use crate::reply::Answer;

const CONFIGURATION: &str = "/v2.0/.well-known/openid-configuration";
const AUTHORIZE: &str = "/oauth2/v2.0/authorize";

/// The answer to a request for one of the documents, if it is one.
pub(crate) fn discover(request: &Request<Bytes>) -> Option<Answer> {
    match request.uri().path() {
        _ if request.method() != Method::GET => None,
        "/common/discovery/instance" => Some(instance(request.uri().query().unwrap_or_default())),
        path => configuration(&arm::origin(request), path),
    }
}

/// A tenant's OpenID configuration. An unknown tenant is refused when it signs in.
fn configuration(origin: &str, path: &str) -> Option<Answer> {
    let tenant = path.strip_prefix('/')?.strip_suffix(CONFIGURATION)?;
    let authority = format!("{origin}/{tenant}");
    let body = json!({
        "issuer": format!("{authority}/v2.0"),
        "token_endpoint": format!("{authority}/oauth2/v2.0/token"),
        // MSAL requires the field, though no user can sign in here.
        "authorization_endpoint": format!("{authority}{AUTHORIZE}"),
    });
    (!tenant.contains('/')).then(|| Answer::json(200, &body))
}

/// MSAL asks the public cloud to vouch for an authority that it does not know, as the emulator's is.
fn instance(query: &str) -> Answer {
    let endpoint = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "authorization_endpoint");
    let endpoint = endpoint.and_then(|(_, endpoint)| Url::parse(&endpoint).ok());
    let Some(authority) = endpoint.as_ref().and_then(|endpoint| endpoint.as_str().strip_suffix(AUTHORIZE)) else {
        let description = "AADSTS50049: Unknown or invalid instance.";
        return Answer::json(400, &json!({ "error": "invalid_instance", "error_description": description }));
    };
    Answer::json(200, &json!({ "tenant_discovery_endpoint": format!("{authority}{CONFIGURATION}"), "metadata": [] }))
}
