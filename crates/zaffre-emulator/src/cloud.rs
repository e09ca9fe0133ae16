//! The state machine behind the emulator, and the way of a request through it.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request};
use jiff::Timestamp;

use crate::arm::Call;
use crate::entra::{self, Endpoint, Entra};
use crate::faults::{Faults, Occasion};
use crate::graph;
use crate::id::{Target, guid};
use crate::operations::Operations;
use crate::providers::PrivateDnsLimits;
use crate::reply::Answer;
use crate::store::Store;
use crate::throttle::Throttle;
use crate::{Delivery, Effect, Fault, FaultId, LoggedRequest, Refusal, Reply, Settings, log};

/// ARM and Entra. The same requests at the same times always give the same replies.
#[derive(Clone, Debug, Default)]
pub struct Cloud {
    /// How the cloud behaves.
    pub settings: Settings,
    pub(crate) now: Timestamp,
    pub(crate) entra: Entra,
    pub(crate) store: Store,
    pub(crate) operations: Operations,
    pub(crate) faults: Faults,
    pub(crate) directory: graph::Directory,
    pub(crate) graph_limits: graph::Limits,
    throttle: Throttle,
    private_dns_limits: PrivateDnsLimits,
    requests: Vec<LoggedRequest>,
    received: u64,
}

impl Cloud {
    /// A cloud with no resources, which knows the default service principal and a system-assigned identity.
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Answers a request to ARM or Entra that arrives at `now`. URLs in the answer have the request's origin.
    #[expect(clippy::needless_pass_by_value, reason = "a request is handled once")]
    pub fn handle(&mut self, request: Request<Bytes>, now: Timestamp) -> Reply {
        self.advance(now);
        if let Some(answer) = entra::discover(&request) {
            return Reply { response: answer.into_response(), delivery: Delivery::After(Duration::ZERO) };
        }
        match Endpoint::at(request.uri().path()) {
            Some(endpoint) => self.handle_sign_in(endpoint, &request),
            None => self.handle_arm(&request),
        }
    }

    /// Moves the clock, which never runs backwards, and ends the operations that are due.
    pub fn advance(&mut self, now: Timestamp) {
        self.now = self.now.max(now);
        self.end_due_operations();
    }

    /// Makes requests go wrong. Of several faults that match, the oldest strikes.
    pub fn inject(&mut self, fault: Fault) -> FaultId {
        self.faults.add(fault)
    }

    /// Ends a fault and releases what it holds. Returns whether it was there.
    pub fn clear_fault(&mut self, id: FaultId) -> bool {
        self.faults.active.remove(&id).is_some()
    }

    /// Ends every fault and releases all that is held.
    pub fn clear_faults(&mut self) {
        self.faults.active.clear();
    }

    /// The faults that have not been cleared.
    pub fn faults(&self) -> &BTreeMap<FaultId, Fault> {
        &self.faults.active
    }

    /// What ARM has been asked, oldest first.
    pub fn requests(&self) -> &[LoggedRequest] {
        &self.requests
    }

    /// The PUTs, PATCHes and DELETEs among the requests, accepted or not.
    pub fn writes(&self) -> Vec<LoggedRequest> {
        self.requests.iter().filter(|request| request.is_write()).cloned().collect()
    }

    /// Empties the request log.
    pub fn clear_requests(&mut self) {
        self.requests.clear();
    }

    fn handle_sign_in(&mut self, endpoint: Endpoint<'_>, request: &Request<Bytes>) -> Reply {
        let occasion = Occasion { method: request.method().as_str(), path: request.uri().path(), for_token: true };
        let answer = match self.injected_answer(occasion, request) {
            Some(answer) => answer,
            None => self.entra.sign_in(endpoint, request, self.settings.token_lifetime, self.now),
        };
        Reply { response: answer.into_response(), delivery: self.delivery(occasion, Duration::ZERO) }
    }

    fn handle_arm(&mut self, request: &Request<Bytes>) -> Reply {
        let mut call = Call::read(request);
        let mut principal = None;
        let answer = match self.entra.authenticate(request.headers(), self.settings.accept_any_token, self.now) {
            Ok(caller) => {
                principal = Some(caller.client_id.clone());
                call.caller = caller;
                self.serve(&call, request).unwrap_or_else(Answer::from)
            }
            Err(refusal) => Answer::from(refusal).header("www-authenticate", r#"Bearer error="invalid_token""#),
        };

        self.received += 1;
        let request_id = guid(&format!("request {}", self.received));
        // The two differ, so that a test can tell when a client takes one for the other.
        let correlation_id = guid(&format!("correlation {}", self.received));
        let answer =
            answer.header("x-ms-request-id", &request_id).header("x-ms-correlation-request-id", &correlation_id);
        let mut response = answer.into_response();
        if call.method == Method::HEAD {
            response.body_mut().clear();
        }
        let delivery = self.delivery(call.occasion(), self.settings.latency);
        let entry = LoggedRequest {
            sequence: self.received,
            time: self.now,
            method: call.method.to_string(),
            api_version: call.parameter("api-version").map(str::to_owned),
            path: call.path,
            query: request.uri().query().unwrap_or_default().to_owned(),
            if_match: call.if_match,
            if_none_match: call.if_none_match,
            body: call.body,
            principal,
            auxiliary_tenants: call.caller.auxiliary_tenants,
            status: response.status().as_u16(),
            request_id,
            correlation_id,
        };
        log::append(&mut self.requests, entry);
        Reply { response, delivery }
    }

    fn serve(&mut self, call: &Call, request: &Request<Bytes>) -> Result<Answer, Refusal> {
        if let Some(answer) = self.injected_answer(call.occasion(), request) {
            return Ok(answer);
        }
        if graph::is_for_graph(&call.path) {
            return self.serve_graph(call, request.headers());
        }
        let target = Target::from_url_path(request.uri().path())?;
        self.entra.authorize(call, &target)?;
        let mut ticket = self.throttle.take(call, target.id().subscription(), &self.settings, self.now);
        let outcome = match ticket.refusal.take() {
            Some(refusal) => Err(refusal),
            None if self.settings.private_dns_limits => {
                self.private_dns_limits.admit(call, &target, self.now).and_then(|()| self.dispatch(call, &target))
            }
            None => self.dispatch(call, &target),
        };
        Ok(ticket.stamp(outcome.unwrap_or_else(Answer::from)))
    }

    fn injected_answer(&mut self, occasion: Occasion<'_>, request: &Request<Bytes>) -> Option<Answer> {
        self.faults.strike(occasion, |_, effect| match effect {
            Effect::Refuse(refusal) => Some(refusal.clone().into()),
            Effect::EchoBody(refusal) => {
                let mut refusal = refusal.clone();
                refusal.message = format!("{} {}", refusal.message, String::from_utf8_lossy(request.body()));
                Some(refusal.into())
            }
            Effect::Raw { status, body } => Some(Answer::text(*status, body.clone())),
            _ => None,
        })
    }

    fn delivery(&mut self, occasion: Occasion<'_>, latency: Duration) -> Delivery {
        let injected = self.faults.strike(occasion, |id, effect| match effect {
            Effect::HoldAnswer => Some(Delivery::Held(id)),
            Effect::LoseAnswer => Some(Delivery::Lost),
            Effect::Delay(delay) => Some(Delivery::After(latency + *delay)),
            _ => None,
        });
        injected.unwrap_or(Delivery::After(latency))
    }
}
