//! The routes of Microsoft Graph for groups, applications and service principals.
//!
//! The statuses and the limits are those of Graph's documentation. The wording of most errors is model-labelled.

mod lists;
mod objects;
mod replicas;

use std::collections::{BTreeMap, VecDeque};

use http::{HeaderMap, Method};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use self::objects::Sort;
pub(crate) use self::replicas::Directory;
use crate::arm::Call;
use crate::reply::Answer;
use crate::{Cloud, Refusal};

/// How many requests one application may send to a small tenant, and within what time.
const LIMIT_ON_ALL: (usize, SignedDuration) = (3500, SignedDuration::from_secs(10));
const LIMIT_ON_WRITES: (usize, SignedDuration) = (3000, SignedDuration::from_secs(150));

/// The times of the recent requests of each application, by whether they were writes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Limits(BTreeMap<(String, bool), VecDeque<Timestamp>>);

pub(crate) fn is_for_graph(path: &str) -> bool {
    path.starts_with("/v1.0/") || path.starts_with("/beta/")
}

fn not_found(what: &str) -> Refusal {
    let message =
        format!("Resource '{what}' does not exist or one of its queried reference-property objects are not present.");
    Refusal::new(404, "Request_ResourceNotFound", message)
}

fn bad_request(message: impl Into<String>) -> Refusal {
    Refusal::new(400, "Request_BadRequest", message)
}

/// One request, as the rules see it.
struct Ask<'a> {
    call: &'a Call,
    sort: Sort,
    /// Reads show the directory as it was at this time.
    as_of: Timestamp,
    page_size: usize,
}

impl Ask<'_> {
    fn page(&self, items: Vec<Value>) -> Answer {
        let Call { origin, path, .. } = self.call;
        let start = self.call.parameter("$skiptoken").and_then(|token| token.parse().ok()).unwrap_or(0_usize);
        let end = start.saturating_add(self.page_size);
        let mut link = url::form_urlencoded::Serializer::new(String::new());
        link.extend_pairs(self.call.parameter("$filter").map(|filter| ("$filter", filter)));
        let next = (end < items.len())
            .then(|| format!("{origin}{path}?{}", link.append_pair("$skiptoken", &end.to_string()).finish()));
        let mut page = json!({ "value": items.into_iter().take(end).skip(start).collect::<Vec<_>>() });
        if let Some(link) = next {
            page["@odata.nextLink"] = link.into();
        }
        Answer::json(200, &page)
    }
}

impl Cloud {
    pub(crate) fn serve_graph(&mut self, call: &Call, headers: &HeaderMap) -> Result<Answer, Refusal> {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        if !self.settings.accept_any_token && !header("authorization").ends_with("-graph") {
            return Err(Refusal::new(
                401,
                "InvalidAuthenticationToken",
                "Access token validation failure. Invalid audience.",
            ));
        }
        if self
            .entra
            .denials_of(&call.caller.client_id)
            .any(|scope| format!("{}/", call.path.to_lowercase()).starts_with(scope))
        {
            return Err(Refusal::new(
                403,
                "Authorization_RequestDenied",
                "Insufficient privileges to complete the operation.",
            ));
        }
        self.count_towards_limits(call)?;
        let as_of = self.now.checked_sub(self.settings.graph_delay).unwrap_or(Timestamp::MIN);
        self.directory.forget_before(as_of);
        self.route_graph(call, as_of, header("prefer") == "create-if-missing")
    }

    fn count_towards_limits(&mut self, call: &Call) -> Result<(), Refusal> {
        let limits = [(false, LIMIT_ON_ALL), (true, LIMIT_ON_WRITES)].into_iter();
        for (of_writes, (most, window)) in
            limits.filter(|(of_writes, _)| self.settings.throttle && !(*of_writes && call.method.is_safe()))
        {
            let recent = self.graph_limits.0.entry((call.caller.client_id.clone(), of_writes)).or_default();
            while recent.pop_front_if(|time| *time + window <= self.now).is_some() {}
            if let Some(oldest) = recent.front().filter(|_| recent.len() >= most) {
                let seconds = u32::try_from((*oldest + window).duration_since(self.now).as_secs()).unwrap_or(0) + 1;
                return Err(Refusal::new(429, "TooManyRequests", "Too many requests.").retry_after(seconds));
            }
            recent.push_back(self.now);
        }
        Ok(())
    }

    fn route_graph(&mut self, call: &Call, as_of: Timestamp, may_create: bool) -> Result<Answer, Refusal> {
        let segments: Vec<_> = call.path.split('/').skip(2).collect();
        let (collection, key) =
            segments[0].split_once('(').map_or((segments[0], None), |(name, key)| (name, Some(key)));
        let unknown =
            || Refusal::new(400, "BadRequest", format!("Resource not found for the segment '{}'.", segments.join("/")));
        let ask = &Ask {
            call,
            sort: Sort::named(collection).ok_or_else(unknown)?,
            as_of,
            page_size: self.settings.page_size,
        };
        let (directory, now) = (&mut self.directory, self.now);
        if let Some(key) = key {
            let (field, value) = key.strip_suffix("')").and_then(|key| key.split_once("='")).ok_or_else(unknown)?;
            let time = if may_create { now } else { as_of };
            let found =
                directory.all(ask, time).find(|entry| entry.body[field] == value).map(|entry| entry.id().to_owned());
            return match found {
                Some(id) => directory.serve_object(&Ask { as_of: time, ..*ask }, &id, now),
                None if may_create && call.method == Method::PATCH => directory.create(ask, Some((field, value)), now),
                None => Err(not_found(value)),
            };
        }
        match (&segments[1..], &call.method) {
            ([], &Method::GET) => directory.search(ask),
            ([], &Method::POST) => directory.create(ask, None, now),
            ([], _) => Err(unknown()),
            ([id], _) => directory.serve_object(ask, id, now),
            ([id, list, rest @ ..], _) => directory.serve_list(ask, id, (list, rest), now),
        }
    }

    /// Asks Graph as someone else would, with no delay and no entry in the log. Gives the body, or null for none.
    pub fn ask_graph(&mut self, method: &str, path: &str, body: &Value) -> Result<Value, Refusal> {
        let request = http::Request::builder().method(method).uri(format!("/beta{path}")).body(body.to_string().into());
        let mut call = Call::read(&request.map_err(|error| bad_request(error.to_string()))?);
        crate::TENANT_ID.clone_into(&mut call.caller.tenant);
        Ok(serde_json::from_slice(self.route_graph(&call, self.now, false)?.into_response().body()).unwrap_or_default())
    }
}
