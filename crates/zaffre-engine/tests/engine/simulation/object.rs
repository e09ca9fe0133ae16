//! A Kubernetes object as the operator treats it: a cached manifest, a memory, and a place in the queue.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;
use zaffre_engine::{Claimant, End, Setback};
use zaffre_model::{Reason, Removal, Rules, Severity};
use zaffre_plan::retry_delay;

use super::scenery::{Slot, Spec};
use crate::rig::{Fixed, Notebook, Rig};

/// What the user controls.
#[derive(Clone, PartialEq)]
pub struct Manifest {
    pub spec: Spec,
    pub rules: Rules,
    pub is_deleting: bool,
}

/// What the checks know of an object, and the engine does not.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub struct Truth {
    /// The resource was there before the object, which has no right to it.
    pub is_anothers: bool,
    /// Azure has accepted a PUT of the resource as it exists now.
    pub has_written: bool,
    /// That PUT created it.
    pub has_created: bool,
    /// The body of the last PUT that was applied.
    pub last_applied: Option<Value>,
    /// The fields whose value in Azure came from this object.
    pub fields_sent: BTreeSet<&'static str>,
    /// It was once told only to report drift, and so may have adopted the resource without a write.
    pub has_reported_only: bool,
}

pub struct Object {
    pub manifest: Manifest,
    /// The manifest as the operator's cache has it.
    pub cached: Manifest,
    pub spec_before_edit: Spec,
    pub notebook: Notebook,
    pub truth: Truth,
    pub result: Option<Result<End, Setback>>,
    due: Arc<Mutex<Option<Instant>>>,
    setbacks: u32,
}

impl Object {
    pub fn new(manifest: Manifest, truth: Truth) -> Self {
        Self {
            cached: manifest.clone(),
            spec_before_edit: manifest.spec.clone(),
            manifest,
            notebook: Notebook::default(),
            truth,
            result: None,
            due: Arc::new(Mutex::new(Some(Instant::now()))),
            setbacks: 0,
        }
    }

    pub fn due(&self) -> Option<Instant> {
        *self.due.lock().unwrap()
    }

    pub fn set_due(&self, due: Option<Instant>) {
        *self.due.lock().unwrap() = due;
    }

    pub fn wake(&self) {
        self.set_due(Some(Instant::now()));
    }

    pub fn refresh_cache(&mut self) {
        if self.cached != self.manifest {
            self.cached = self.manifest.clone();
            self.setbacks = 0;
            self.wake();
        }
    }

    /// The reason why it is not Ready, or not yet gone.
    pub fn reason(&self) -> Option<Reason> {
        match self.result.as_ref()? {
            Ok(End::Left(problem)) | Err(Setback { problem, .. }) => Some(problem.reason.clone()),
            Ok(End::Settled | End::Released(_)) => None,
        }
    }

    pub fn is_gone(&self) -> bool {
        self.cached.is_deleting && matches!(self.result, Some(Ok(_)))
    }

    /// Runs a pass, and queues the next one unless only a person can help.
    pub async fn pass(&mut self, rig: &Rig, slot: &Slot) {
        let due = self.due.clone();
        let wake = Arc::new(move || *due.lock().unwrap() = Some(Instant::now()));
        let claimant = Claimant { name: slot.id.as_str().into(), wake };
        let wish = if self.cached.is_deleting {
            Fixed { absent: vec![Removal::new(slot.id.clone(), slot.api_version)], ..Fixed::default() }
        } else {
            Fixed { present: vec![slot.desired(&self.cached.spec)], ..Fixed::default() }
        };
        self.result = None;
        self.set_due(None);
        self.notebook.set_outdated(self.cached != self.manifest);
        let standing = rig.pass(&wish, &self.cached.rules, &self.notebook, &claimant, None).await.resources.remove(0);
        let lags = self.notebook.lags_behind(&slot.id, &standing.memory);
        let wait = if lags { Some(Duration::from_secs(1)) } else { self.wait_after(&standing.result) };
        self.set_due(self.due().or(wait.map(|wait| Instant::now() + wait)));
        self.result = Some(standing.result);
    }

    fn wait_after(&mut self, result: &Result<End, Setback>) -> Option<Duration> {
        let (problem, asked) = match result {
            Ok(End::Left(problem)) if problem.reason == Reason::DriftConflict => (problem, None),
            Err(setback) if setback.problem.reason != Reason::AdoptionRefused => {
                (&setback.problem, setback.retry_after)
            }
            _ => {
                self.setbacks = 0;
                return None;
            }
        };
        if asked.is_some() && problem.severity == Severity::Info {
            return asked;
        }
        self.setbacks += 1;
        retry_delay(problem.pace, self.setbacks - 1, self.cached.rules.sync_period).max(asked)
    }
}
