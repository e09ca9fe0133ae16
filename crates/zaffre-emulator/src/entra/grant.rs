//! The two places that give out tokens.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request};
use jiff::Timestamp;
use serde_json::json;

use super::assertion::Assertion;
use super::{Caller, Entra, IDENTITY_HEADER, Proof, SYSTEM_IDENTITY_CLIENT_ID, SignIn, TENANT_ID};
use crate::id::guid;
use crate::log;
use crate::reply::Answer;

const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

#[derive(Clone, Copy)]
pub(crate) enum Endpoint<'a> {
    ClientCredentials { tenant: &'a str },
    ManagedIdentity,
}

impl<'a> Endpoint<'a> {
    pub(crate) const MANAGED_IDENTITY_PATH: &'static str = "/msi/token";

    pub(crate) fn at(path: &'a str) -> Option<Self> {
        if path == Self::MANAGED_IDENTITY_PATH {
            return Some(Self::ManagedIdentity);
        }
        let tenant = path.strip_prefix('/')?.strip_suffix("/oauth2/v2.0/token")?;
        (!tenant.contains('/')).then_some(Self::ClientCredentials { tenant })
    }
}

/// Why there is no token, in Entra's terms.
pub(super) struct Denial {
    error: &'static str,
    number: u32,
    reason: String,
}

impl Denial {
    fn new(error: &'static str, number: u32, reason: impl Into<String>) -> Self {
        Self { error, number, reason: reason.into() }
    }

    pub(super) fn invalid_client(number: u32, reason: impl Into<String>) -> Self {
        Self::new("invalid_client", number, reason)
    }

    fn description(&self) -> String {
        format!("AADSTS{}: {}", self.number, self.reason)
    }
}

struct Parameters(BTreeMap<String, String>);

impl Parameters {
    fn parse(encoded: &[u8]) -> Self {
        Self(url::form_urlencoded::parse(encoded).into_owned().collect())
    }

    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }
}

impl Entra {
    pub(crate) fn sign_in(
        &mut self,
        endpoint: Endpoint<'_>,
        request: &Request<Bytes>,
        lifetime: u32,
        now: Timestamp,
    ) -> Answer {
        let (mut attempt, verdict) = match endpoint {
            Endpoint::ClientCredentials { tenant } => self.judge_credentials(tenant, request, now),
            Endpoint::ManagedIdentity => self.judge_identity(request, now),
        };
        let answer = match verdict {
            Ok(()) => {
                let expiry = now.checked_add(Duration::from_secs(lifetime.into())).unwrap_or(Timestamp::MAX);
                let token = self.issue(&attempt, expiry);
                let mut body = json!({ "token_type": "Bearer", "access_token": token });
                if let Endpoint::ManagedIdentity = endpoint {
                    body["expires_on"] = expiry.as_second().to_string().into();
                    body["resource"] = attempt.scope.as_str().into();
                    body["client_id"] = attempt.client_id.as_str().into();
                } else {
                    body["expires_in"] = lifetime.into();
                    body["ext_expires_in"] = lifetime.into();
                }
                Answer::json(200, &body)
            }
            Err(denial) => {
                attempt.error = Some(denial.description());
                let status = if denial.error == "invalid_client" { 401 } else { 400 };
                let body = match endpoint {
                    Endpoint::ManagedIdentity => json!({ "statusCode": status, "message": denial.reason }),
                    Endpoint::ClientCredentials { .. } => {
                        json!({ "error": denial.error, "error_description": attempt.error, "error_codes": [denial.number] })
                    }
                };
                Answer::json(status, &body)
            }
        };
        log::append(&mut self.sign_ins, attempt);
        answer
    }

    fn issue(&mut self, attempt: &SignIn, expiry: Timestamp) -> String {
        self.issued += 1;
        // The end of a token tells its audience, unless that is ARM or unknown.
        let audience = ["graph", "ossrdbms", "database"]
            .into_iter()
            .find(|host| attempt.scope.starts_with(&format!("https://{host}")));
        let audience = audience.map(|host| format!("-{host}")).unwrap_or_default();
        let token = format!("emulator-token-{}{audience}", guid(&format!("token {}", self.issued)));
        let caller =
            Caller { client_id: attempt.client_id.clone(), tenant: attempt.tenant.to_lowercase(), ..Caller::default() };
        self.tokens.insert(token.clone(), (caller, expiry));
        token
    }

    fn judge_credentials(
        &self,
        tenant: &str,
        request: &Request<Bytes>,
        now: Timestamp,
    ) -> (SignIn, Result<(), Denial>) {
        let form = Parameters::parse(request.body());
        let assertion = Assertion::parse(form.get("client_assertion"));
        let proof = match &assertion {
            Some(assertion) => assertion.proof(),
            None if form.get("client_secret").is_empty() => Proof::None,
            None => Proof::Secret,
        };
        let attempt = SignIn {
            time: now,
            tenant: tenant.to_owned(),
            client_id: form.get("client_id").to_owned(),
            scope: form.get("scope").to_owned(),
            proof,
            error: None,
        };
        let verdict = check_form(request.method(), &form)
            .and_then(|()| self.check_credentials(&attempt, &form, assertion.as_ref()));
        (attempt, verdict)
    }

    fn check_credentials(
        &self,
        attempt: &SignIn,
        form: &Parameters,
        assertion: Option<&Assertion>,
    ) -> Result<(), Denial> {
        let SignIn { tenant, client_id, .. } = attempt;
        let in_tenant = |tenants: &[String]| tenants.iter().any(|known| known.eq_ignore_ascii_case(tenant));
        if tenant != TENANT_ID && !self.principals.values().any(|principal| in_tenant(&principal.tenants)) {
            return Err(Denial::new("invalid_request", 90_002, format!("Tenant '{tenant}' not found.")));
        }
        let Some(principal) = self.principals.get(&client_id.to_lowercase()).filter(|known| in_tenant(&known.tenants))
        else {
            let reason =
                format!("Application with identifier '{client_id}' was not found in the directory '{tenant}'.");
            return Err(Denial::new("unauthorized_client", 700_016, reason));
        };
        match (assertion, form.get("client_secret")) {
            (Some(assertion), _) => assertion.check(principal, attempt),
            (None, "") if form.get("client_assertion").is_empty() => {
                Err(Denial::invalid_client(7_000_216, "'client_assertion' or 'client_secret' is required."))
            }
            (None, "") => Err(Denial::invalid_client(50_027, "JWT token is invalid or malformed.")),
            (None, secret) if principal.secrets.iter().any(|known| known == secret) => Ok(()),
            (None, _) => {
                Err(Denial::invalid_client(7_000_215, format!("Invalid client secret provided for app '{client_id}'.")))
            }
        }
    }

    fn judge_identity(&self, request: &Request<Bytes>, now: Timestamp) -> (SignIn, Result<(), Denial>) {
        let query = Parameters::parse(request.uri().query().unwrap_or_default().as_bytes());
        let named = ["client_id", "principal_id", "object_id", "mi_res_id"].iter().find_map(|name| query.0.get(*name));
        let client_id = named.map_or(SYSTEM_IDENTITY_CLIENT_ID, String::as_str);
        let principal = self.principals.get(&client_id.to_lowercase()).filter(|principal| principal.managed);
        let verdict = if request.headers().get("x-identity-header").is_none_or(|header| header != IDENTITY_HEADER) {
            Err(Denial::invalid_client(7_000_215, "The X-IDENTITY-HEADER header is missing or wrong."))
        } else if query.get("resource").is_empty() {
            Err(Denial::new("invalid_request", 900_144, "The query must contain the parameter 'resource'."))
        } else if principal.is_none() {
            Err(Denial::new("invalid_request", 700_016, format!("No managed identity '{client_id}' is assigned.")))
        } else {
            Ok(())
        };
        let attempt = SignIn {
            time: now,
            tenant: principal.and_then(|known| known.tenants.first()).map_or(TENANT_ID, String::as_str).to_owned(),
            client_id: client_id.to_owned(),
            scope: query.get("resource").to_owned(),
            proof: Proof::ManagedIdentity,
            error: None,
        };
        (attempt, verdict)
    }
}

fn check_form(method: &Method, form: &Parameters) -> Result<(), Denial> {
    let missing = |name| Denial::new("invalid_request", 900_144, format!("The request body must contain '{name}'."));
    if method != Method::POST {
        return Err(Denial::new("invalid_request", 900_561, "The endpoint only accepts POST requests."));
    }
    if let Some(name) = ["grant_type", "client_id", "scope"].into_iter().find(|name| form.get(name).is_empty()) {
        return Err(missing(name));
    }
    if form.get("grant_type") != "client_credentials" {
        return Err(Denial::new("unsupported_grant_type", 70_003, "The grant type is not supported."));
    }
    if !form.get("scope").split(' ').any(|scope| scope.ends_with("/.default")) {
        return Err(Denial::new("invalid_scope", 1_002_012, "The scope of this grant must end in /.default."));
    }
    if !form.get("client_assertion").is_empty() && form.get("client_assertion_type") != JWT_BEARER {
        return Err(missing("client_assertion_type"));
    }
    Ok(())
}
