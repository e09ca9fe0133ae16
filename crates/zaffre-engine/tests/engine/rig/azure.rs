//! The emulator as a transport, which misbehaves at random and notes what each write did.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use fastrand::Rng;
use http::{Method, Request, Response, StatusCode};
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::{Instant, sleep};
use zaffre_arm::{Credential, SignInMethod, Transport, TransportError};
use zaffre_emulator::{CLIENT_SECRET, Cloud, Effect, Fault, Refusal, Settings, TENANT_ID};
use zaffre_model::ArmId;

const EPOCH: Timestamp = Timestamp::constant(1_800_000_000, 0);
const LAG: Duration = Duration::from_secs(30);

/// What goes wrong with one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    NeverArrives,
    /// Refused with this status, to no effect.
    Refused(u16),
    AnswerLost,
    /// It takes effect, and is answered with this status all the same. A provider's own 500 hides no running create.
    AnswerSpoilt(u16),
    OperationFails,
    /// The first read of what it creates finds nothing, if it comes within [`LAG`].
    ShowsLate,
    /// The connection breaks, and the create takes effect many seconds later.
    ArrivesLate,
}

const OF_READS: [Mishap; 4] = [Mishap::NeverArrives, Mishap::Refused(429), Mishap::Refused(500), Mishap::AnswerLost];
const OF_WRITES: [Mishap; 13] = [
    Mishap::NeverArrives,
    Mishap::Refused(409),
    Mishap::Refused(429),
    Mishap::Refused(500),
    Mishap::Refused(503),
    Mishap::AnswerLost,
    Mishap::AnswerLost,
    Mishap::AnswerSpoilt(500),
    Mishap::AnswerSpoilt(504),
    Mishap::OperationFails,
    Mishap::OperationFails,
    Mishap::ShowsLate,
    Mishap::ArrivesLate,
];

/// A PUT, a DELETE or a PATCH of tags that reached Azure.
#[derive(Debug)]
pub struct Write {
    pub method: Method,
    pub id: ArmId,
    pub body: Value,
    /// Azure's own answer, whatever the client got.
    pub status: u16,
    pub mishap: Option<Mishap>,
    /// Whether the resource was there before.
    pub existed: bool,
    pub arrived: Instant,
    /// Every resource that was there before.
    pub before: Vec<String>,
    /// The resources that went at once.
    pub removed: Vec<String>,
}

impl Write {
    /// Whether it was sent by a pass that has long ended.
    pub fn is_late(&self) -> bool {
        self.mishap == Some(Mishap::ArrivesLate)
    }

    /// Whether Azure accepted it, and was not made to fail it afterwards.
    pub fn is_applied(&self) -> bool {
        self.status < 300 && self.mishap != Some(Mishap::OperationFails)
    }
}

/// The emulator on tokio's clock.
pub struct Azure {
    started: Instant,
    cloud: Mutex<Cloud>,
    traffic: Mutex<Traffic>,
}

struct Traffic {
    rng: Rng,
    percent_of_mishaps: u8,
    percent_of_delays: u8,
    /// The method and the end of the path of a request that is to arrive so much later.
    stall: Option<(Method, String, Duration)>,
    foretold: VecDeque<Mishap>,
    redact: Option<fn(&mut Value)>,
    writes: Vec<Write>,
    /// Creates that are still on their way. A later write of the same resource takes their place.
    late: HashMap<ArmId, Instant>,
    /// When the resources that show late were created, by URL path.
    lagging: HashMap<String, Instant>,
}

impl Azure {
    pub(super) fn new(settings: Settings, seed: u64) -> Self {
        let traffic = Traffic {
            rng: Rng::with_seed(seed),
            percent_of_mishaps: 0,
            percent_of_delays: 0,
            stall: None,
            foretold: VecDeque::new(),
            redact: None,
            writes: Vec::new(),
            late: HashMap::new(),
            lagging: HashMap::new(),
        };
        Self { started: Instant::now(), cloud: Mutex::new(Cloud::new(settings)), traffic: Mutex::new(traffic) }
    }

    pub fn now(&self) -> Timestamp {
        EPOCH + self.started.elapsed()
    }

    /// The cloud as it is now, to look at or to change as an outsider.
    pub fn cloud(&self) -> MutexGuard<'_, Cloud> {
        let mut cloud = self.cloud.lock().unwrap();
        cloud.advance(self.now());
        cloud
    }

    /// Makes this share of the writes go wrong, and a third as many reads.
    pub fn misbehave(&self, percent: u8) {
        self.traffic().percent_of_mishaps = percent;
    }

    /// Delays this share of the requests and answers by seconds, so that whole passes of others fit in between.
    pub fn dawdle(&self, percent: u8) {
        self.traffic().percent_of_delays = percent;
    }

    /// Keeps the next such request on its way for so long.
    pub fn stall(&self, method: Method, path_end: &str, time: Duration) {
        self.traffic().stall = Some((method, path_end.to_owned(), time));
    }

    /// Whether the request to be stalled has yet to be sent.
    pub fn awaits_stall(&self) -> bool {
        self.traffic().stall.is_some()
    }

    /// Lets every read show what exists, as it does by the time that someone else has found it.
    pub fn catch_up(&self) {
        self.traffic().lagging.clear();
    }

    /// Makes the next writes go wrong in these ways, one each.
    pub fn foretell(&self, mishaps: &[Mishap]) {
        self.traffic().foretold.extend(mishaps);
    }

    /// Changes each resource in each answer from now on, as by leaving out what Azure need not show.
    pub fn redact(&self, change: fn(&mut Value)) {
        self.traffic().redact = Some(change);
    }

    /// The writes since the last call.
    pub fn take_writes(&self) -> Vec<Write> {
        std::mem::take(&mut self.traffic().writes)
    }

    /// Whether a write of the resource is on its way or running.
    pub fn is_busy_with(&self, id: &ArmId) -> bool {
        let is_running = self.cloud().busy_ids().iter().any(|busy| busy.eq_ignore_ascii_case(id.as_str()));
        is_running || self.traffic().late.contains_key(id)
    }

    fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().unwrap()
    }

    fn draw_mishap(&self, is_write: bool) -> Option<Mishap> {
        let Traffic { rng, percent_of_mishaps, foretold, .. } = &mut *self.traffic();
        if is_write && !foretold.is_empty() {
            return foretold.pop_front();
        }
        let (mishaps, out_of) = if is_write { (&OF_WRITES[..], 100) } else { (&OF_READS[..], 300) };
        (rng.u16(..out_of) < u16::from(*percent_of_mishaps)).then(|| mishaps[rng.usize(..mishaps.len())])
    }

    async fn travel(&self) {
        let time = {
            let Traffic { rng, percent_of_delays, .. } = &mut *self.traffic();
            let is_delayed = *percent_of_delays > 0 && rng.u8(..100) < *percent_of_delays;
            Duration::from_millis(rng.u64(1..if is_delayed { 4000 } else { 40 }))
        };
        sleep(time).await;
    }

    fn handle(&self, request: Request<Bytes>, mishap: Option<Mishap>) -> Response<Bytes> {
        let mut cloud = self.cloud();
        let path = request.uri().path().to_owned();
        let is_hidden = request.method() == Method::GET
            && self.traffic().lagging.remove(&path).is_some_and(|created| created.elapsed() < LAG);
        let effect = match mishap {
            _ if is_hidden => Some(Effect::Refuse(Refusal::new(404, "ResourceNotFound", ""))),
            Some(Mishap::Refused(429)) => Some(Effect::Refuse(Refusal::new(429, "TooManyRequests", "").retry_after(5))),
            Some(Mishap::Refused(status)) => Some(Effect::Refuse(Refusal::new(status, "Injected", ""))),
            Some(Mishap::OperationFails) => Some(Effect::FailOperation(Refusal::new(400, "InjectedFailure", ""))),
            _ => None,
        };
        let fault = effect.map(|effect| cloud.inject(Fault::new("*", "*", effect).times(1)));
        let written = target_of_write(&request).map(|id| (request.method().clone(), id, cloud.ids()));
        let mut response = cloud.handle(request, self.now()).response;
        if let Some(change) = self.traffic().redact
            && let Ok(mut body) = serde_json::from_slice::<Value>(response.body())
        {
            body.get_mut("value").and_then(Value::as_array_mut).into_iter().flatten().for_each(change);
            change(&mut body);
            *response.body_mut() = body.to_string().into();
        }
        if let Some(fault) = fault {
            cloud.clear_fault(fault);
        }
        if let Some((method, id, before)) = written {
            let existed = before.iter().any(|other| other.eq_ignore_ascii_case(id.as_str()));
            let after: HashSet<_> = cloud.ids().into_iter().collect();
            let removed = before.iter().filter(|id| !after.contains(*id)).cloned().collect();
            let body = cloud.requests().last().unwrap().body.clone();
            let mut traffic = self.traffic();
            traffic.late.remove(&id);
            let status = response.status().as_u16();
            if mishap == Some(Mishap::ShowsLate) && method == Method::PUT && !existed && status < 300 {
                traffic.lagging.insert(path, Instant::now());
            }
            traffic.writes.push(Write {
                method,
                id,
                body,
                status,
                mishap,
                existed,
                arrived: Instant::now(),
                before,
                removed,
            });
        }
        response
    }

    fn deliver_late(self: Arc<Self>, id: ArmId, request: Request<Bytes>) {
        let arrival = Instant::now() + Duration::from_secs(self.traffic().rng.u64(1..20));
        self.traffic().late.insert(id.clone(), arrival);
        tokio::spawn(async move {
            tokio::time::sleep_until(arrival).await;
            let is_current = self.traffic().late.get(&id) == Some(&arrival);
            if is_current {
                self.handle(request, Some(Mishap::ArrivesLate));
            }
        });
    }
}

/// The credential of a principal that has the usual secret.
pub(super) fn credential(subscription: &str, client: &str) -> Credential {
    let cloud =
        zaffre_arm::Cloud::new("https://localhost/", "https://management.core.windows.net/", "https://localhost/");
    Credential {
        cloud: cloud.unwrap(),
        subscription: subscription.into(),
        tenant: TENANT_ID.into(),
        client: client.into(),
        additional_tenants: Vec::new(),
        method: SignInMethod::Secret(CLIENT_SECRET.into()),
    }
}

fn target_of_write(request: &Request<Bytes>) -> Option<ArmId> {
    let path = request.uri().path().trim_end_matches("/providers/Microsoft.Resources/tags/default");
    matches!(*request.method(), Method::PUT | Method::PATCH | Method::DELETE).then(|| path.parse().unwrap())
}

pub(super) struct Line(pub Arc<Azure>);

#[async_trait]
impl Transport for Line {
    async fn exchange(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        let azure = &self.0;
        let broken = |may_have_arrived| Err(TransportError { may_have_arrived, message: "connection broke".into() });
        let target = target_of_write(&request);
        let mishap = azure.draw_mishap(target.is_some());
        azure.travel().await;
        let stall = (azure.traffic().stall)
            .take_if(|(method, path_end, _)| method == request.method() && request.uri().path().ends_with(&*path_end));
        if let Some((.., time)) = stall {
            sleep(time).await;
        }
        match (mishap, target.clone()) {
            (Some(Mishap::NeverArrives), _) => return broken(false),
            (Some(Mishap::ArrivesLate), Some(id)) => {
                let is_create = azure.cloud().get(id.as_str()).is_none() && request.method() == Method::PUT;
                if is_create && !azure.is_busy_with(&id) {
                    azure.clone().deliver_late(id, request);
                }
                return broken(true);
            }
            _ => {}
        }
        let mut response = azure.handle(request, mishap);
        let is_shown = || target.is_none_or(|id| azure.cloud().get(id.as_str()).is_some());
        let mishap = mishap.filter(|mishap| *mishap != Mishap::AnswerSpoilt(500) || is_shown());
        azure.travel().await;
        match mishap {
            Some(Mishap::AnswerLost) => return broken(true),
            Some(Mishap::AnswerSpoilt(status)) => {
                response = Response::default();
                *response.status_mut() = StatusCode::from_u16(status).unwrap();
            }
            _ => {}
        }
        Ok(response)
    }
}
