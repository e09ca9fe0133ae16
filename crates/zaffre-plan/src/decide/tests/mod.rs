//! Tables of decisions, over one resource group.

mod converging;
mod removing;
mod stored_format;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use zaffre_model::names::OWNER_TAG;
use zaffre_model::{Desired, Hold, Memory, Policy, Reason, Rules};

use super::{Situation, Step, Write, aftermath, converge};

const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

/// A resource, and all that is known of it.
#[derive(Clone)]
struct Case {
    desired: Desired,
    live: Option<Value>,
    rules: Rules,
    memory: Memory,
    now: Timestamp,
}

impl Case {
    fn absent() -> Self {
        let body = json!({"location": "westus2", "managedBy": "us", "tags": {"team": "a"}});
        let desired = Desired::new("/subscriptions/s/resourceGroups/g".parse().unwrap(), "2020-06-01", body);
        Self { desired, live: None, rules: Rules::default(), memory: Memory::default(), now: START }
    }

    /// It matches the spec, and was never seen before.
    fn found() -> Self {
        let case = Self::absent();
        Self { live: Some(case.desired.body.clone()), ..case }
    }

    /// We created it, and have seen it match.
    fn settled() -> Self {
        Self::absent().written().decided()
    }

    fn decide(&mut self) -> Step {
        let situation =
            Situation { desired: &self.desired, live: self.live.as_ref(), rules: &self.rules, now: self.now };
        let decision = converge(situation, self.memory.clone());
        self.memory = decision.memory;
        decision.step
    }

    fn decided(mut self) -> Self {
        self.decide();
        self
    }

    /// Stores the intent of the write that is due.
    fn announce(&mut self) -> Write {
        let step = self.decide();
        let Step::Write(write) = step else { panic!("expected a write, got {step:?}") };
        self.memory.intent = Some(write.intent.clone());
        *write
    }

    fn announced(mut self) -> Self {
        self.announce();
        self
    }

    /// Azure has accepted the write that is due, with an answer that shows nothing, and holds its body.
    fn written(mut self) -> Self {
        let write = self.announce();
        aftermath::accepted(&mut self.memory, &self.desired, &write, &Value::Null, None, self.now);
        Self { live: Some(write.body), ..self }
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn wanting(self, key: &str, value: Value) -> Self {
        self.with(|case| case.desired.body[key] = value)
    }

    fn showing(self, key: &str, value: Value) -> Self {
        self.with(|case| case.live.as_mut().unwrap()[key] = value)
    }

    fn drifted(self) -> Self {
        self.showing("managedBy", json!("them"))
    }

    fn in_state(self, state: &str) -> Self {
        self.showing("properties", json!({"provisioningState": state}))
    }

    fn owned_by(self, installation: &str) -> Self {
        self.with(|case| case.live.as_mut().unwrap()["tags"][OWNER_TAG] = installation.into())
    }

    fn gone(self) -> Self {
        Self { live: None, ..self }
    }

    fn after(self, seconds: i64) -> Self {
        Self { now: self.now + SignedDuration::from_secs(seconds), ..self }
    }

    fn without_status(self) -> Self {
        self.with(|case| case.memory = Memory { intent: case.memory.intent.take(), ..Memory::default() })
    }

    fn installed_as(self, installation: &str) -> Self {
        self.with(|case| case.rules.installation = Some(installation.into()))
    }

    fn taking_over_from(self, installation: &str) -> Self {
        self.with(|case| case.rules.takes_over_from = Some(installation.into()))
    }

    fn skipped(self) -> Self {
        self.with(|case| case.rules.policy = Policy::Skip)
    }

    fn reporting(self) -> Self {
        self.with(|case| case.rules.repairs_drift = false)
    }

    fn not_adopting(self) -> Self {
        self.with(|case| case.rules.adopts = false)
    }

    fn frozen(self) -> Self {
        self.with(|case| case.rules.hold = Some(Hold { reason: Reason::Frozen, message: "Frozen".into() }))
    }
}
