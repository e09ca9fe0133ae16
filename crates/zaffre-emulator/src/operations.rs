//! Long-running operations, and the two URLs that each is polled at.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::arm::Call;
use crate::id::{GROUP, Id, guid};
use crate::reply::Answer;
use crate::store::Presence;
use crate::{Cloud, Effect, FaultId, Form, Polls, Refusal};

/// How many ended operations can still be polled after a restart.
const ENDED_KEPT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Work {
    Create,
    Update,
    Delete,
    /// The operation changes no resource when it ends.
    Nothing,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Operation {
    name: String,
    pub target: Id,
    pub work: Work,
    /// The serial of the resource when the operation began.
    serial: Option<u64>,
    started: Timestamp,
    due: Timestamp,
    plan: Plan,
}

/// How an accepted write will go.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Plan {
    pub form: Form,
    pub failure: Option<Refusal>,
    /// A restart ends every fault, and so every hold.
    #[serde(skip)]
    hold: Option<FaultId>,
}

impl Plan {
    pub(crate) fn is_sync(&self) -> bool {
        matches!(self.form, Form::Sync | Form::SyncWithLocation)
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Operations {
    running: Vec<Operation>,
    /// The operations that have ended, in the order of their ends.
    ended: Vec<Operation>,
}

impl Operations {
    pub(crate) fn running(&self) -> impl Iterator<Item = &Operation> {
        self.running.iter()
    }

    /// The operations that run, and the last ones to end.
    pub(crate) fn recent(&self) -> Self {
        let ended = self.ended[self.ended.len().saturating_sub(ENDED_KEPT)..].to_vec();
        Self { running: self.running.clone(), ended }
    }

    /// The operation that is changing a resource.
    pub(crate) fn on(&self, id: &Id) -> Option<&Operation> {
        self.running().find(|operation| operation.work != Work::Nothing && operation.target.key() == id.key())
    }
}

impl Operation {
    /// Adds the headers that tell a client where and when to poll.
    pub(crate) fn announce(&self, answer: Answer, call: &Call, retry_after: u32) -> Answer {
        let (status, result) = (self.url(call, "operations"), self.url(call, "operationResults"));
        let answer = match self.plan.form {
            Form::AsyncOperation => answer.header("azure-asyncoperation", status),
            Form::Accepted => answer.header("azure-asyncoperation", status).header("location", result),
            Form::ProvisioningState if call.method == http::Method::PUT => answer,
            _ => answer.header("location", result),
        };
        answer.header("retry-after", retry_after.to_string())
    }

    fn url(&self, call: &Call, segment: &str) -> String {
        let scope = self.target.subscription().map(|id| format!("/subscriptions/{id}")).unwrap_or_default();
        let version = call.parameter("api-version").unwrap_or_default();
        let (origin, namespace, name) = (&call.origin, self.target.namespace(), &self.name);
        format!("{origin}{scope}/providers/{namespace}/locations/global/{segment}/{name}?api-version={version}")
    }
}

impl Cloud {
    /// The ids that have an operation running, oldest first.
    pub fn busy_ids(&self) -> Vec<String> {
        self.operations.running().map(|operation| operation.target.text().to_owned()).collect()
    }

    /// Decides how a write goes, from the type's own form, the settings and the faults.
    pub(crate) fn plan(&mut self, call: &Call, own_form: Form, failure: Option<Refusal>) -> Plan {
        let hold =
            self.faults.strike(call.occasion(), |id, effect| matches!(effect, Effect::HoldOperation).then_some(id));
        let failure = failure.or_else(|| {
            self.faults.strike(call.occasion(), |_, effect| match effect {
                Effect::FailOperation(refusal) => Some(refusal.clone()),
                _ => None,
            })
        });
        let mut plan = Plan { form: self.settings.form.unwrap_or(own_form), failure, hold };
        let cannot_tell_why = plan.failure.is_some() && plan.form == Form::ProvisioningState;
        if cannot_tell_why || (plan.is_sync() && (plan.failure.is_some() || hold.is_some())) {
            plan.form = Form::AsyncOperation;
        }
        plan
    }

    /// Decides how a POST goes, which keeps its own form.
    pub(crate) fn plan_action(&mut self, call: &Call, form: Form) -> Plan {
        Plan { form, ..self.plan(call, form, None) }
    }

    /// Starts an operation, and adds its headers to the answer.
    pub(crate) fn start(&mut self, call: &Call, target: &Id, work: Work, plan: Plan, answer: Answer) -> Answer {
        let operation = Operation {
            name: guid(&format!("operation {}", self.store.tick())),
            target: target.clone(),
            work,
            serial: self.store.get_mut(target).map(|resource| resource.serial),
            started: self.now,
            due: self.now.checked_add(self.settings.operation_duration).unwrap_or(Timestamp::MAX),
            plan,
        };
        let answer = operation.announce(answer, call, self.settings.retry_after);
        self.operations.running.push(operation);
        answer
    }

    /// A resource group that is being deleted loses its contents halfway, and only later goes itself.
    fn empty_doomed_groups(&mut self) {
        for operation in &self.operations.running {
            let is_doomed = operation.work == Work::Delete && operation.plan.failure.is_none();
            let is_halfway = self.now.duration_since(operation.started) >= operation.due.duration_since(self.now);
            if is_doomed && is_halfway && operation.target.kind() == GROUP {
                let contents: Vec<_> =
                    self.store.below(&operation.target).map(|resource| resource.id.clone()).collect();
                for id in contents {
                    self.store.remove(&id);
                }
            }
        }
    }

    pub(crate) fn end_due_operations(&mut self) {
        self.empty_doomed_groups();
        let is_held =
            |operation: &Operation| operation.plan.hold.is_some_and(|id| self.faults.active.contains_key(&id));
        let due: Vec<_> = self
            .operations
            .running
            .extract_if(.., |operation| operation.due <= self.now && !is_held(operation))
            .collect();
        for mut operation in due {
            self.end(&mut operation);
            self.operations.ended.push(operation);
        }
    }

    fn end(&mut self, operation: &mut Operation) {
        let target = &operation.target;
        let resource = self.store.get_mut(target).filter(|resource| Some(resource.serial) == operation.serial);
        match (operation.work, resource, &operation.plan.failure) {
            (Work::Nothing, ..) | (Work::Delete, None, _) => {}
            (_, None, _) => {
                let message = format!("The resource '{}' was deleted while it was being written.", target.text());
                operation.plan.failure = Some(Refusal::new(409, CANCELED, message));
            }
            (Work::Delete, Some(_), None) => self.store.remove(target),
            (Work::Delete, Some(resource), Some(_)) => resource.set_state("Succeeded"),
            (_, Some(resource), failure) => {
                resource.set_state(if failure.is_some() { "Failed" } else { "Succeeded" });
                resource.presence = Presence::Written;
                self.store.touch(target);
            }
        }
    }

    /// Answers a GET of one of an operation's URLs, if the id is one.
    pub(crate) fn poll(&self, call: &Call, id: &Id) -> Option<Result<Answer, Refusal>> {
        let wants_status = id.kind().ends_with("/locations/operations");
        if !wants_status && !id.kind().ends_with("/locations/operationresults") {
            return None;
        }
        let unknown = || Refusal::new(404, "NotFound", format!("The operation '{}' was not found.", id.name()));
        match self.settings.polls {
            Polls::Forbidden => return Some(Err(call.forbidden(id.type_name(), id))),
            Polls::Expired => return Some(Err(unknown())),
            Polls::Blank if wants_status => return Some(Ok(Answer::json(200, &json!({})))),
            Polls::Blank | Polls::Normal => {}
        }
        let retry_after = self.settings.retry_after.to_string();
        if let Some(operation) = self.operations.running().find(|operation| operation.name == id.name()) {
            let answer = if wants_status {
                // Private DNS answers 202 here, which a client must not take for the end.
                let status = if operation.target.kind().contains("/privatednszones") { 202 } else { 200 };
                Answer::json(
                    status,
                    &json!({ "name": id.name(), "status": "InProgress", "startTime": operation.started }),
                )
            } else {
                Answer::empty(202).header("location", operation.url(call, "operationResults"))
            };
            return Some(Ok(answer.header("retry-after", retry_after)));
        }
        let Some(operation) = self.operations.ended.iter().rfind(|operation| operation.name == id.name()) else {
            return Some(Err(unknown()));
        };
        Some(if wants_status { Ok(final_status(operation)) } else { self.final_result(operation) })
    }

    fn final_result(&self, operation: &Operation) -> Result<Answer, Refusal> {
        match (&operation.plan.failure, operation.work, self.store.get(&operation.target)) {
            (Some(failure), ..) => Err(failure.clone()),
            (None, Work::Create | Work::Update, Some(resource)) => {
                Ok(Answer::resource(200, &self.store.view(resource)))
            }
            _ => Ok(Answer::empty(200)),
        }
    }
}

const CANCELED: &str = "OperationCanceled";

fn final_status(operation: &Operation) -> Answer {
    let mut body = json!({ "name": operation.name, "status": "Succeeded", "startTime": operation.started });
    if let Some(failure) = &operation.plan.failure {
        body["status"] = if failure.code == CANCELED { "Canceled" } else { "Failed" }.into();
        body["error"] = failure.to_json();
    }
    Answer::json(200, &body)
}
