//! Operations whose polls never tell of an end.

use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;
use zaffre_emulator::{Effect, Fault, Refusal, Settings};
use zaffre_engine::{End, Ledger, Setback};
use zaffre_model::{Desired, Operation, Poll, Reason, Rules};

use crate::rig::{Fixed, Notebook, Rig, group, lone_claimant, on_paused_clock};

/// A group whose create Azure has accepted.
struct Creation {
    rig: Rig,
    ledger: Notebook,
}

impl Creation {
    /// Has it polled in this way at this path.
    async fn start(effect: Effect, poll: Poll, path: &str) -> Self {
        let creation = Self { rig: Rig::new(Settings::default(), 0), ledger: Notebook::default() };
        creation.rig.azure.cloud().inject(Fault::new("PUT", "*", effect).times(1));
        creation.rig.azure.cloud().inject(Fault::new(
            "GET",
            "/broken",
            Effect::Refuse(Refusal::new(500, "Broken", "")),
        ));
        creation.pass_after(0).await.unwrap_err();
        let mut memory = creation.ledger.recall(&group("one"));
        let url = format!("https://localhost{path}?api-version=2020-06-01");
        memory.outcome.in_flight.as_mut().unwrap().operation = Some(Operation { poll, url });
        creation.ledger.store(&group("one"), &memory).await;
        assert_eq!(creation.writes(), 1);
        creation
    }

    async fn pass_after(&self, seconds: u64) -> Result<End, Setback> {
        sleep(Duration::from_secs(seconds)).await;
        let present = vec![Desired::new(group("one"), "2020-06-01", json!({"location": "westus2"}))];
        let recipe = Fixed { present, ..Fixed::default() };
        self.rig.pass(&recipe, &Rules::default(), &self.ledger, &lone_claimant(), None).await.resources.remove(0).result
    }

    fn show(&self, state: &str) {
        let patch = json!({"properties": {"provisioningState": state}});
        self.rig.azure.cloud().patch(group("one").as_str(), patch).unwrap();
    }

    fn writes(&self) -> usize {
        self.rig.azure.take_writes().len()
    }
}

#[test]
fn a_failure_that_its_url_gives_as_500_is_reported_and_then_written_again() {
    on_paused_clock(async {
        let fails = Effect::FailOperation(Refusal::new(500, "Broken", ""));
        let creation = Creation::start(fails, Poll::Location, "/broken").await;
        assert_eq!(creation.pass_after(60).await.unwrap_err().problem.reason.as_str(), "Broken");
        assert_eq!(creation.pass_after(1).await, Ok(End::Settled));
        assert_eq!(creation.writes(), 1);
    });
}

#[test]
fn a_broken_url_ends_an_operation_only_once_the_resource_shows_its_end() {
    on_paused_clock(async {
        let creation = Creation::start(Effect::HoldOperation, Poll::Location, "/broken").await;
        creation.show("Creating");
        assert_eq!(creation.pass_after(7200).await.unwrap_err().problem.reason.as_str(), "Broken");
        creation.show("Succeeded");
        assert_eq!(creation.pass_after(1).await, Ok(End::Settled));
        assert_eq!(creation.writes(), 0);
    });
}

#[test]
fn a_state_that_never_ends_is_told_of_and_holds_no_write_up_for_ever() {
    on_paused_clock(async {
        let creation = Creation::start(Effect::HoldOperation, Poll::Resource, group("one").as_str()).await;
        creation.show("Running");
        assert_eq!(creation.pass_after(700).await.unwrap_err().problem.reason, Reason::Reconciling);
        let stuck = creation.pass_after(5 * 3600).await.unwrap_err().problem;
        assert!(stuck.reason == Reason::OperationStuck && stuck.message.ends_with("ready-states=Running"), "{stuck}");
        assert_eq!(creation.writes(), 0);
        creation.rig.azure.cloud().patch(group("one").as_str(), json!({"location": "elsewhere"})).unwrap();
        creation.pass_after(1).await.unwrap_err();
        assert_eq!(creation.writes(), 1);
    });
}
