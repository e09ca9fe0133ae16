//! Requests to Microsoft Graph, and the tokens for other services than ARM.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use parking_lot::Mutex;
use secrecy::SecretString;
use serde_json::Value;
use tokio::time::Instant;
use url::Url;
use zaffre_model::{Problem, Reason};

use crate::answer::Answer;
use crate::session::{MAX_PAGES, http_request, successful};
use crate::sign_in::Tokens;
use crate::{ArmError, Credential, Request, Response, Session, TransportError};

/// How long Graph is left alone after a 429 that names no time.
const USUAL_PAUSE: Duration = Duration::from_secs(10);

/// What a credential keeps for each other service than ARM, by the audience of its tokens.
#[derive(Default)]
pub(crate) struct Audiences(Mutex<HashMap<String, Arc<Audience>>>);

struct Audience {
    credential: Credential,
    tokens: Tokens,
    paused_until: Mutex<Option<Instant>>,
}

impl Session {
    fn audience(&self, name: &str) -> Arc<Audience> {
        let new = || {
            let own = self.credential();
            let credential =
                Credential { cloud: own.cloud.with_audience(name), additional_tenants: Vec::new(), ..own.clone() };
            Arc::new(Audience { tokens: Tokens::new(&credential), credential, paused_until: Mutex::default() })
        };
        self.audiences().0.lock().entry(name.to_owned()).or_insert_with(new).clone()
    }

    /// A token for another service than ARM, which is kept for as long as it is good.
    pub async fn kept_token_for(&self, audience: &str) -> Result<SecretString, ArmError> {
        let audience = self.audience(audience);
        Ok(audience.tokens.authorize(&audience.credential, self.transport()).await?.into_token())
    }

    /// Sends a request to Graph once. Its path begins with Graph's version, and its `api_version` is not used.
    pub async fn graph(&self, request: &Request) -> Result<Response, ArmError> {
        let answer = self.ask_graph(request, &self.graph_url(request)?).await?;
        Ok(Response {
            status: answer.status.as_u16(),
            request_id: answer.request_id(),
            body: answer.body,
            ..Response::default()
        })
    }

    /// The items of all pages of one of Graph's lists.
    pub async fn graph_list(&self, request: &Request) -> Result<Vec<Value>, ArmError> {
        let (mut items, mut url) = (Vec::new(), self.graph_url(request)?);
        for _ in 0..MAX_PAGES {
            let mut page = self.ask_graph(request, &url).await?.body;
            let listed = page.get_mut("value").and_then(Value::as_array_mut);
            items.append(listed.ok_or_else(|| ArmError::unusable("the answer is not a list"))?);
            let Some(link) = page["@odata.nextLink"].as_str() else { return Ok(items) };
            let next = Url::parse(link).ok().filter(|next| next.origin() == url.origin());
            url = next.ok_or_else(|| ArmError::invalid("the link to the next page leads away from Microsoft Graph"))?;
        }
        Err(ArmError::unusable(format!("the list exceeds {MAX_PAGES} pages")))
    }

    fn graph_url(&self, request: &Request) -> Result<Url, ArmError> {
        let (mut url, _) = self.credential().cloud.graph()?;
        url.set_path(&request.path);
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&request.query).finish();
        url.set_query(Some(query.replace('+', "%20")).filter(|query| !query.is_empty()).as_deref());
        Ok(url)
    }

    async fn ask_graph(&self, request: &Request, url: &Url) -> Result<Answer, ArmError> {
        let audience = self.audience(self.credential().cloud.graph()?.1);
        let Audience { credential, tokens, paused_until } = &*audience;
        let throttled = |wait| ArmError::Service {
            problem: Problem::info(Reason::Reconciling, "Waiting for a turn under Microsoft Graph's request limits")
                .into(),
            retry_after: Some(wait),
            has_effect: false,
        };
        if let Some(wait) = paused_until
            .lock()
            .and_then(|end| end.checked_duration_since(Instant::now()))
            .filter(|wait| !wait.is_zero())
        {
            return Err(throttled(wait));
        }
        let mut message = http_request(request, url)?;
        let authorization = tokens.authorize(credential, self.transport()).await?;
        authorization.add_to(message.headers_mut())?;
        if request.guard.as_ref().is_some_and(|guard| !guard()) {
            return Err(ArmError::Withheld);
        }
        let result = self.transport().exchange(message).await;
        let status = result.as_ref().ok().map(|response| response.status().as_u16());
        tracing::debug!(method = %request.method, path = url.path(), status, "request to Graph");
        let mut response = result
            .map_err(|TransportError { may_have_arrived, message }| ArmError::NoAnswer { may_have_arrived, message })?;
        if !response.status().is_success() {
            response = response.map(|body| authorization.strike_from(&body, credential).into());
        }
        let answer = Answer::from(response);
        match answer.status {
            StatusCode::UNAUTHORIZED => tokens.evict(&authorization),
            StatusCode::OK if !answer.body.is_object() => return Err(ArmError::unusable("the answer is not JSON")),
            StatusCode::TOO_MANY_REQUESTS => {
                let wait = answer.retry_after().unwrap_or(USUAL_PAUSE);
                *paused_until.lock() = Some(Instant::now() + wait);
                return Err(throttled(wait));
            }
            _ => {}
        }
        successful(answer)
    }
}
