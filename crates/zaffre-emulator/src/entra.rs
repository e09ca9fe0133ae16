//! Who a client is, and what ARM lets it do.

mod assertion;
mod discovery;
mod grant;

use std::collections::BTreeMap;

use http::HeaderMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::discovery::discover;
pub(crate) use self::grant::Endpoint;
use crate::arm::Call;
use crate::id::{PROVIDER, Target, is_guid};
use crate::{Cloud, Refusal};

/// The subscription of [`Emulator::environment`](crate::Emulator::environment). Every other GUID works too.
pub const SUBSCRIPTION_ID: &str = "00000000-0000-0000-0000-000000000000";
/// The default tenant.
pub const TENANT_ID: &str = "00000000-0000-0000-0000-000000000000";
/// The client id of the default service principal.
pub const CLIENT_ID: &str = "11111111-1111-1111-1111-111111111111";
/// The secret of the default service principal.
pub const CLIENT_SECRET: &str = "emulator-client-secret";
/// The client id of the managed identity that signs in when none is named.
pub const SYSTEM_IDENTITY_CLIENT_ID: &str = "22222222-2222-2222-2222-222222222222";
/// What the managed identity endpoint expects in `X-IDENTITY-HEADER`.
pub const IDENTITY_HEADER: &str = "emulator-identity-header";

/// An application or managed identity, with its credentials.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Principal {
    client_id: String,
    #[serde(default = "default_tenants")]
    tenants: Vec<String>,
    #[serde(default)]
    secrets: Vec<String>,
    #[serde(default)]
    subjects: Vec<String>,
    #[serde(default)]
    certificates: Vec<String>,
    #[serde(default)]
    managed: bool,
}

fn default_tenants() -> Vec<String> {
    vec![TENANT_ID.to_owned()]
}

impl Principal {
    /// A principal of the default tenant, with no credential yet.
    pub fn new(client_id: &str) -> Self {
        Self {
            client_id: client_id.to_owned(),
            tenants: default_tenants(),
            secrets: Vec::new(),
            subjects: Vec::new(),
            certificates: Vec::new(),
            managed: false,
        }
    }

    /// Places it in these tenants only.
    pub fn in_tenants(self, tenants: &[&str]) -> Self {
        Self { tenants: tenants.iter().map(|&tenant| tenant.to_owned()).collect(), ..self }
    }

    /// Adds a client secret.
    pub fn with_secret(mut self, secret: &str) -> Self {
        self.secrets.push(secret.to_owned());
        self
    }

    /// Trusts JWTs with this subject, such as `system:serviceaccount:NAMESPACE:NAME`, whoever signed them.
    pub fn with_subject(mut self, subject: &str) -> Self {
        self.subjects.push(subject.to_owned());
        self
    }

    /// Trusts assertions signed with the RSA key of this PEM certificate.
    pub fn with_certificate(mut self, pem: &str) -> Self {
        self.certificates.push(pem.to_owned());
        self
    }

    /// Lets it sign in at the managed identity endpoint.
    pub fn managed(self) -> Self {
        Self { managed: true, ..self }
    }
}

/// One request for a token.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SignIn {
    /// When it arrived.
    pub time: Timestamp,
    /// The tenant that was asked.
    pub tenant: String,
    /// Who the client claimed to be.
    pub client_id: String,
    /// The `scope`, or a managed identity's `resource`.
    pub scope: String,
    /// What it offered as proof.
    pub proof: Proof,
    /// Why it was refused, if it was.
    pub error: Option<String>,
}

/// How a client tried to prove who it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Proof {
    /// With nothing usable.
    None,
    /// With a client secret.
    Secret,
    /// With an assertion that names a certificate.
    Certificate,
    /// With another issuer's token.
    Federated {
        /// The token's `sub`.
        subject: String,
    },
    /// By reaching the managed identity endpoint.
    ManagedIdentity,
}

/// The holder of a valid token.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Caller {
    pub client_id: String,
    pub tenant: String,
    #[serde(skip)]
    pub auxiliary_tenants: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Entra {
    principals: BTreeMap<String, Principal>,
    tokens: BTreeMap<String, (Caller, Timestamp)>,
    issued: u64,
    #[serde(skip)]
    sign_ins: Vec<SignIn>,
    /// Client ids, each with a scope that is closed to it.
    denials: Vec<(String, String)>,
    subscription_tenants: BTreeMap<String, String>,
}

impl Default for Entra {
    fn default() -> Self {
        let principals =
            [Principal::new(CLIENT_ID).with_secret(CLIENT_SECRET), Principal::new(SYSTEM_IDENTITY_CLIENT_ID).managed()];
        Self {
            principals: principals.into_iter().map(|principal| (principal.client_id.clone(), principal)).collect(),
            tokens: BTreeMap::new(),
            issued: 0,
            sign_ins: Vec::new(),
            denials: Vec::new(),
            subscription_tenants: BTreeMap::new(),
        }
    }
}

impl Entra {
    /// A copy without the sign-ins and the expired tokens.
    pub(crate) fn lasting(&self, now: Timestamp) -> Self {
        let valid = self.tokens.iter().filter(|(_, (_, expiry))| now < *expiry);
        Self {
            principals: self.principals.clone(),
            tokens: valid.map(|(token, grant)| (token.clone(), grant.clone())).collect(),
            issued: self.issued,
            sign_ins: Vec::new(),
            denials: self.denials.clone(),
            subscription_tenants: self.subscription_tenants.clone(),
        }
    }

    pub(crate) fn issued(&self) -> u64 {
        self.issued
    }

    pub(crate) fn authenticate(
        &self,
        headers: &HeaderMap,
        accept_any: bool,
        now: Timestamp,
    ) -> Result<Caller, Refusal> {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let authorization = header("authorization")
            .ok_or_else(|| Refusal::gateway(401, "AuthenticationFailed", "The 'Authorization' header is missing."))?;
        let mut caller = self.holder(authorization, accept_any, now)?;
        for auxiliary in header("x-ms-authorization-auxiliary").into_iter().flat_map(|list| list.split([',', ';'])) {
            caller.auxiliary_tenants.push(self.holder(auxiliary.trim(), accept_any, now)?.tenant);
        }
        Ok(caller)
    }

    fn holder(&self, authorization: &str, accept_any: bool, now: Timestamp) -> Result<Caller, Refusal> {
        let invalid = || Refusal::gateway(401, "InvalidAuthenticationToken", "The access token is invalid.");
        let (_, token) = authorization
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(invalid)?;
        match self.tokens.get(token) {
            Some((caller, expiry)) if now < *expiry => Ok(caller.clone()),
            Some((_, expiry)) => Err(Refusal::gateway(
                401,
                "ExpiredAuthenticationToken",
                format!("The access token expired at {expiry}."),
            )),
            None if accept_any => {
                Ok(Caller { client_id: token.to_owned(), tenant: TENANT_ID.to_owned(), ..Caller::default() })
            }
            None => Err(invalid()),
        }
    }

    pub(crate) fn authorize(&self, call: &Call, target: &Target) -> Result<(), Refusal> {
        let id = target.id();
        let Caller { client_id, tenant, .. } = &call.caller;
        if let Some(subscription) = id.subscription() {
            if !is_guid(subscription) {
                let message = format!("The provided subscription identifier '{subscription}' is malformed or invalid.");
                return Err(Refusal::gateway(400, "InvalidSubscriptionId", message));
            }
            if let Some(home) = self.subscription_tenants.get(subscription).filter(|home| *home != tenant) {
                let message = format!("The access token is from tenant '{tenant}'; the subscription is in '{home}'.");
                return Err(Refusal::gateway(401, "InvalidAuthenticationTokenTenant", message));
            }
        }
        let (path, type_name) = match target.registered_namespace() {
            Some(namespace) => {
                (format!("{}/providers/{namespace}/register/", id.key()), format!("{namespace}/register"))
            }
            // Reading a registration is a right on the subscription, whatever is denied of that provider.
            None if id.kind() == PROVIDER => (format!("{}/", id.parent().key()), id.type_name().to_owned()),
            None => (format!("{}/", id.key()), id.type_name().to_owned()),
        };
        let path = path.to_lowercase();
        if self.denials_of(client_id).any(|scope| path.starts_with(scope)) {
            return Err(call.forbidden(&type_name, id));
        }
        Ok(())
    }

    /// The scopes that are closed to a principal, in lower case and with a slash at the end.
    pub(crate) fn denials_of(&self, client_id: &str) -> impl Iterator<Item = &str> {
        let own = self.denials.iter().filter(move |(denied, _)| denied.eq_ignore_ascii_case(client_id));
        own.map(|(_, scope)| scope.as_str())
    }
}

impl Cloud {
    /// Adds a principal, or replaces its credentials, which rotates them. Tokens already issued stay valid.
    pub fn register(&mut self, principal: Principal) {
        self.entra.principals.insert(principal.client_id.to_lowercase(), principal);
    }

    /// Removes a principal. Tokens already issued stay valid.
    pub fn unregister(&mut self, client_id: &str) {
        self.entra.principals.remove(&client_id.to_lowercase());
    }

    /// Makes ARM refuse every token issued so far, as expired.
    pub fn expire_tokens(&mut self) {
        for (_, expiry) in self.entra.tokens.values_mut() {
            *expiry = self.now;
        }
    }

    /// Makes ARM answer 403 `AuthorizationFailed` to a principal at and below a scope; `/` is everywhere.
    pub fn deny(&mut self, client_id: &str, scope: &str) {
        self.entra.denials.push((client_id.to_owned(), format!("{}/", scope.trim_end_matches('/').to_lowercase())));
    }

    /// Lifts all of a principal's denials.
    pub fn allow(&mut self, client_id: &str) {
        self.entra.denials.retain(|(denied, _)| !denied.eq_ignore_ascii_case(client_id));
    }

    /// Makes a subscription take tokens of one tenant only. Until then it takes those of any.
    pub fn assign_subscription(&mut self, subscription: &str, tenant: &str) {
        self.entra.subscription_tenants.insert(subscription.to_lowercase(), tenant.to_lowercase());
    }

    /// Whether Entra has issued this token for a service whose host begins so, such as `ossrdbms`, and it is still good.
    pub fn is_token_for(&self, service: &str, token: &str) -> bool {
        token.ends_with(&format!("-{service}"))
            && self.entra.tokens.get(token).is_some_and(|(_, expiry)| self.now < *expiry)
    }

    /// Every request for a token, oldest first.
    pub fn sign_ins(&self) -> &[SignIn] {
        &self.entra.sign_ins
    }
}
