//! Access tokens: getting them, keeping them, and putting them on requests.

mod azure_cli;
mod cache;
mod certificate;
mod files;
mod grant;

use std::sync::Arc;
use std::time::Duration;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use tokio::time::Instant;
use zaffre_model::Secrets;

pub use self::azure_cli::ask_azure_cli;
use self::cache::{Token, TokenCache};
pub use self::certificate::Certificate;
use crate::{ArmError, Credential, SignInMethod, Transport};

/// Entra issues nothing shorter, and a stand-in such as `secret` may be a word that the answer needs.
const MIN_SECRET_BYTES: usize = 12;

/// The tokens of one credential: for its own tenant, then for each additional one.
pub(crate) struct Tokens(Vec<TokenCache>);

/// The tokens that one request carries, in the same order.
pub(crate) struct Authorization(Vec<Arc<Token>>);

impl Tokens {
    pub fn new(credential: &Credential) -> Self {
        Self((0..=credential.additional_tenants.len()).map(|_| TokenCache::default()).collect())
    }

    pub async fn authorize(
        &self,
        credential: &Credential,
        transport: &dyn Transport,
    ) -> Result<Authorization, ArmError> {
        let mut tokens = Vec::with_capacity(self.0.len());
        for (index, cache) in self.0.iter().enumerate() {
            let additional_tenant = index.checked_sub(1).map(|index| credential.additional_tenants[index].as_str());
            // Boxed, so that the rare sign-in does not enlarge the future of every request.
            tokens.push(cache.get(|| Box::pin(grant::sign_in(credential, additional_tenant, transport))).await?);
        }
        Ok(Authorization(tokens))
    }

    /// Forgets tokens that ARM did not accept.
    pub fn evict(&self, rejected: &Authorization) {
        for (cache, token) in self.0.iter().zip(&rejected.0) {
            cache.evict(token);
        }
    }
}

/// A new token for another service than ARM, and how long it may be used.
pub(crate) async fn token_for(
    audience: &str,
    credential: &Credential,
    transport: &dyn Transport,
) -> Result<(SecretString, Duration), ArmError> {
    let credential = Credential { cloud: credential.cloud.with_audience(audience), ..credential.clone() };
    let token = Box::pin(grant::sign_in(&credential, None, transport)).await?;
    Ok((token.text, token.discard_at.saturating_duration_since(Instant::now())))
}

impl Authorization {
    /// The token for the credential's own tenant.
    pub fn into_token(self) -> SecretString {
        self.0[0].text.clone()
    }

    /// The text of a refusal, without the tokens and the client secret, which a gateway may quote.
    pub fn strike_from(&self, body: &[u8], credential: &Credential) -> String {
        let client_secret = if let SignInMethod::Secret(secret) = &credential.method { Some(secret) } else { None };
        let values = self.0.iter().map(|token| &token.text).chain(client_secret).map(ExposeSecret::expose_secret);
        let values = values.filter(|value| value.len() >= MIN_SECRET_BYTES).map(str::to_owned).collect();
        Secrets { values, ..Secrets::default() }.strike_values_from(&String::from_utf8_lossy(body))
    }

    pub fn add_to(&self, headers: &mut HeaderMap) -> Result<(), ArmError> {
        let (own, additional) = self.0.split_at(1);
        headers.insert(AUTHORIZATION, bearers(own)?);
        if !additional.is_empty() {
            headers.insert("x-ms-authorization-auxiliary", bearers(additional)?);
        }
        Ok(())
    }
}

fn bearers(tokens: &[Arc<Token>]) -> Result<HeaderValue, ArmError> {
    let bearers: Vec<_> = tokens.iter().map(|token| format!("Bearer {}", token.text.expose_secret())).collect();
    let mut value = HeaderValue::try_from(bearers.join(", "))
        .map_err(|_| ArmError::sign_in("InvalidToken", "the token holds characters that no header may"))?;
    value.set_sensitive(true);
    Ok(value)
}
