//! What lies beyond ARM: the way to the emulator's Graph, and a database server with room for one user.
//!
//! Both go wrong at random, and tell the judge of their writes in the form of ARM's.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use fastrand::Rng;
use http::{Method, Request, Response};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use zaffre_arm::{Transport, TransportError};
use zaffre_model::json::{items, text};
use zaffre_model::{ArmId, Pace, Problem, Reason};
use zaffre_plan::principals::{Account, Names};
use zaffre_principals::{Databases, Held, Login, Mark, User};

use crate::azure::{Azure, Line, Mishap, Write};
use crate::estate::Thing;
use crate::judge::OWNER_TAG;

const MISHAPS: [Mishap; 4] = [Mishap::NeverArrives, Mishap::Refused(429), Mishap::Refused(500), Mishap::AnswerLost];

pub struct Principals {
    pub azure: Arc<Azure>,
    user: Mutex<Option<Held>>,
    writes: Mutex<Vec<Write>>,
    rng: Mutex<Rng>,
    percent_of_mishaps: Mutex<u8>,
}

impl Principals {
    pub fn new(azure: Arc<Azure>, seed: u64) -> Self {
        let (user, writes, percent_of_mishaps) = Default::default();
        Self { azure, user, writes, rng: Rng::with_seed(seed).into(), percent_of_mishaps }
    }

    pub fn misbehave(&self, percent: u8) {
        *self.percent_of_mishaps.lock() = percent;
    }

    /// The writes to ARM, to Graph and to the database since the last call.
    pub fn take_writes(&self) -> Vec<Write> {
        let mut writes = self.azure.take_writes();
        if self.user.lock().is_some() {
            for write in &mut writes {
                write.before.push(Thing::Login.id().to_string());
            }
        }
        writes.append(&mut self.writes.lock());
        writes.sort_by_key(|write| write.arrived);
        writes
    }

    /// Any resource as it is now. The fields of a group or a user are spelt as in a spec.
    pub fn live(&self, id: &ArmId) -> Option<Value> {
        match Thing::at(id) {
            Some(Thing::Team) => self.teams().pop().map(|team| json!({ "properties": team })),
            Some(Thing::Login) => self.user().as_ref().map(|held| {
                json!({ "properties": { "privileges": Names::of(held.account.privileges.as_ref()).collect::<Value>() } })
            }),
            _ => self.azure.cloud().get(id.as_str()),
        }
    }

    /// Every group that has the display name of [`Thing::Team`].
    pub fn teams(&self) -> Vec<Value> {
        let mut teams = items(&self.graph("GET", "/groups", &Value::Null)["value"]).to_vec();
        teams.retain(|group| group["displayName"] == Thing::Team.name());
        for team in &mut teams {
            let members = self.graph("GET", &format!("/groups/{}/members", text(&team["id"])), &Value::Null);
            team["members"] = items(&members["value"]).iter().map(|it| json!({ "objectID": it["id"] })).collect();
        }
        teams
    }

    /// Asks Graph as an outsider.
    pub fn graph(&self, method: &str, path: &str, body: &Value) -> Value {
        self.azure.cloud().ask_graph(method, path, body).unwrap()
    }

    /// Creates a resource as an outsider. This and the next two return whether that has worked.
    pub fn make(&self, thing: Thing, mut body: Value) -> bool {
        let has_server = self.has_server();
        match thing {
            Thing::Team => {
                json_patch::merge(&mut body["properties"], &json!({ "mailEnabled": false, "securityEnabled": true }));
                self.graph("POST", "/groups", &body["properties"]).is_object()
            }
            Thing::Login => {
                *self.user() = has_server.then(|| new_user(Mark::Absent));
                has_server
            }
            _ => {
                drop(self.user());
                self.azure.cloud().put(thing.id().as_str(), body).is_ok()
            }
        }
    }

    pub fn remove(&self, thing: Thing) -> bool {
        match thing {
            Thing::Team => self.change_team("DELETE", &Value::Null),
            Thing::Login => self.user().take().is_some(),
            _ => self.azure.cloud().delete(thing.id().as_str()).is_ok(),
        }
    }

    /// Sets the first field of a group or a user.
    pub fn drift(&self, thing: Thing, value: &Value) -> bool {
        if thing == Thing::Team {
            return self.change_team("PATCH", &json!({ "description": value }));
        }
        self.user()
            .as_mut()
            .map(|held| held.account.privileges = Some(items(value).iter().map(text).collect()))
            .is_some()
    }

    fn change_team(&self, method: &str, body: &Value) -> bool {
        self.teams().pop().map(|team| self.graph(method, &format!("/groups/{}", text(&team["id"])), body)).is_some()
    }

    fn has_server(&self) -> bool {
        self.azure.cloud().get(Thing::Database.id().as_str()).is_some()
    }

    /// The user goes with its server.
    fn user(&self) -> MutexGuard<'_, Option<Held>> {
        let mut user = self.user.lock();
        user.take_if(|_| !self.has_server());
        user
    }

    fn note(&self, thing: Thing, (existed, exists): (bool, bool), body: Value) {
        let (method, id) = (if exists { Method::PUT } else { Method::DELETE }, thing.id().clone());
        let (arrived, before, removed) = (Instant::now(), Vec::new(), Vec::new());
        self.writes.lock().push(Write {
            method,
            id,
            body,
            status: 200,
            mishap: None,
            existed,
            arrived,
            before,
            removed,
        });
    }

    /// Carries one request there and back.
    async fn carry<T>(&self, is_write: bool, serve: impl FnOnce() -> T) -> Result<T, Mishap> {
        let (there, back, mishap) = {
            let (mut rng, percent) = (self.rng.lock(), *self.percent_of_mishaps.lock());
            let goes_wrong = rng.u16(..if is_write { 100 } else { 300 }) < percent.into();
            (rng.u64(1..40), rng.u64(1..40), rng.choice(MISHAPS).filter(|_| goes_wrong))
        };
        sleep(Duration::from_millis(there)).await;
        let answer = mishap.filter(|mishap| *mishap != Mishap::AnswerLost).map_or_else(|| Ok(serve()), Err);
        sleep(Duration::from_millis(back)).await;
        mishap.map_or(answer, Err)
    }

    /// Runs a statement, which gives none if the server refuses it. `written` is what it sends, unless it only reads.
    async fn run<T>(
        &self,
        written: Option<Value>,
        statement: impl FnOnce(&mut Option<Held>) -> Option<T>,
    ) -> Result<T, Problem> {
        let is_write = written.is_some();
        let serve = || {
            let mut user = self.has_server().then(|| self.user())?;
            let (existed, answer) = (user.is_some(), statement(&mut user));
            if let Some(body) = written.filter(|_| answer.is_some()) {
                self.note(Thing::Login, (existed, user.is_some()), body);
            }
            Some(answer)
        };
        let failure = |reason| Problem::warning(reason, "The statement has failed", Pace::Normal);
        let answer = self.carry(is_write, serve).await.ok().flatten();
        answer.ok_or_else(|| failure(Reason::ServerUnreachable))?.ok_or_else(|| failure(Reason::StatementRefused))
    }
}

fn new_user(mark: Mark) -> Held {
    let (privileges, database_privileges) = (Some(Names::default()), Some(Names::default()));
    Held { account: Account { privileges, database_privileges, ..Account::default() }, mark, ..Held::default() }
}

#[async_trait]
impl Databases for Principals {
    async fn read(&self, _: &Login, _: &User) -> Result<Option<Held>, Problem> {
        self.run(None, |held| Some(held.clone())).await
    }

    async fn create(&self, _: &Login, user: &User, new: &Account) -> Result<(), Problem> {
        let body = json!({ "properties": { "password": new.password }, "tags": { OWNER_TAG: user.installation } });
        self.run(Some(body), |held| held.is_none().then(|| *held = Some(new_user(Mark::read(&user.mark()))))).await
    }

    async fn change(&self, _: &Login, _: &User, _: &Held, new: &Account) -> Result<(), Problem> {
        let body = json!({ "properties": { "privileges": new.privileges } });
        self.run(Some(body), |held| held.as_mut().map(|held| held.account.privileges.clone_from(&new.privileges))).await
    }

    async fn set_password(&self, _: &Login, _: &User, password: &str) -> Result<(), Problem> {
        self.run(Some(json!({ "properties": { "password": password } })), |held| held.as_ref().map(drop)).await
    }

    async fn remove(&self, _: &Login, _: &User) -> Result<(), Problem> {
        self.run(Some(Value::Null), |held| Some(held.take())).await.map(drop)
    }
}

#[async_trait]
impl Transport for Principals {
    async fn exchange(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        if !["/v1.0/", "/beta/"].iter().any(|version| request.uri().path().starts_with(version)) {
            // The request may create the server anew, and the new one has no user.
            drop(self.user());
            return Line(self.azure.clone()).exchange(request).await;
        }
        let is_write = !request.method().is_safe();
        let serve = || {
            let (before, body) = (self.teams().len(), serde_json::from_slice(request.body()).unwrap_or_default());
            let response = self.azure.cloud().handle(request, self.azure.now()).response;
            let after = self.teams().len();
            if is_write && response.status().is_success() && before + after > 0 {
                self.note(Thing::Team, (before >= after, after >= before), body);
            }
            response
        };
        match self.carry(is_write, serve).await {
            Ok(response) => Ok(response),
            Err(Mishap::Refused(status)) => Ok(Response::builder().status(status).body(Bytes::new()).unwrap()),
            Err(mishap) => Err(TransportError {
                may_have_arrived: mishap == Mishap::AnswerLost,
                message: "connection broke".into(),
            }),
        }
    }
}
