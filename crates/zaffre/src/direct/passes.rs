//! Passes of the engine over one object, until it is done or has failed.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use zaffre_arm::Priority;
use zaffre_engine::{Claimant, End, Job, Nature, Pass, Recent, Setback};
use zaffre_model::{Facts, Hold, Pace, Problem, Reason, Recipe, Rules, Secrets, Severity, Wants};
use zaffre_object::applying::merge;
use zaffre_plan::RemovalRecipe;

use super::hearing::Hearing;
use super::known::Known;
use super::notebook::Notebook;
use super::patience::Patience;
use super::work::{Task, is_located};
use crate::offline::Provision;

pub(super) fn claimant_name(task: &Task) -> String {
    task.resource.position.to_string()
}

/// The passes over one object.
pub(super) struct Run<'a> {
    pub rules: Rules,
    pub notebook: Notebook<'a>,
    claimant: Claimant,
    woken: Arc<Notify>,
    recent: Option<Recent>,
    pub patience: Patience,
    /// What has been said, so that a long wait does not fill the screen.
    told: Vec<String>,
    /// Why the guard has kept the last resource that was to go.
    pub kept: Option<String>,
}

struct Borrowed<'a, R>(&'a dyn Recipe<Report = R>);

impl<R> Recipe for Borrowed<'_, R> {
    type Report = R;

    fn wants(&self, facts: &Facts) -> Wants<R> {
        self.0.wants(facts)
    }
}

impl<'a> Run<'a> {
    pub fn new(hearing: Hearing<'a>, rules: Rules) -> Self {
        let woken = Arc::new(Notify::new());
        let waker = woken.clone();
        let claimant =
            Claimant { name: claimant_name(hearing.task).into(), wake: Arc::new(move || waker.notify_one()) };
        let (notebook, patience) = (Notebook::new(hearing), Patience::for_writes());
        Self { rules, notebook, claimant, woken, recent: None, patience, told: Vec::new(), kept: None }
    }

    /// Gives the report, and what keeps the resources from being done.
    async fn pass<R>(&mut self, recipe: &dyn Recipe<Report = R>, secrets: &Secrets) -> (R, Vec<Setback>) {
        let azure = self.notebook.hearing.azure;
        let job = Job {
            session: &azure.session,
            delegate: None,
            recent: self.recent.as_ref(),
            rules: &self.rules,
            priority: Priority::Change,
            secrets,
            ledger: &self.notebook,
            claimant: &self.claimant,
            may_write: Arc::new(|| true),
        };
        let Pass { report, resources, setback } = azure.engine.run(&Borrowed(recipe), &job).await;
        drop(job);
        let mut setbacks = Vec::from_iter(setback);
        for standing in resources {
            self.notebook.memories().insert(standing.id.clone(), standing.memory);
            let mut setback = match standing.result {
                Ok(End::Settled) => continue,
                Ok(End::Released(why)) => {
                    self.kept = Some(why);
                    continue;
                }
                Ok(End::Left(problem)) if problem.reason == Reason::Drifted => continue,
                Ok(End::Left(problem)) => Problem { pace: Pace::OnChange, ..problem }.into(),
                Err(setback) => setback,
            };
            setback.problem.message = self.notebook.about(&standing.id, &setback.problem.message);
            setbacks.push(setback);
        }
        (report, setbacks)
    }

    /// A failure counts only once nothing else is under way, since that may be its cause.
    async fn wait(&mut self, setbacks: &[Setback]) -> Result<(), Problem> {
        let soonest = setbacks.iter().min_by_key(|setback| (setback.nature != Nature::Progress, setback.retry_after));
        let wait = soonest.map_or(Ok(Duration::from_secs(1)), |setback| self.patience.wait_after(setback))?;
        for setback in setbacks {
            self.tell_once(&setback.problem.message);
        }
        // Both ends of the wait lead to the next pass.
        let _ = tokio::time::timeout(wait, self.woken.notified()).await;
        Ok(())
    }

    fn tell_once(&mut self, message: &str) {
        if !self.told.iter().any(|told| told == message) {
            self.notebook.tell(message);
            self.told.push(message.to_owned());
        }
    }

    pub async fn single(&mut self, index: usize, reads_keys: bool, known: &RefCell<Known<'_>>) -> Result<(), Problem> {
        let mut recipe = known.borrow_mut().recipe(index, reads_keys)?;
        if !is_located(&recipe.preview().id) {
            return Err(Problem::error(Reason::ConfigMapNotFound, "its name in Azure is not known"));
        }
        let gaps = recipe.pass_over_gaps();
        let Hearing { claims, task, .. } = self.notebook.hearing;
        claims.spare_children(&task.record, &mut recipe);
        if !gaps.is_empty() {
            let message = format!("Nothing is written without {}, whose value is not known", gaps.join(", "));
            self.rules.hold = Some(Hold { reason: Reason::SecretNotFound, message });
        }
        loop {
            let (mut report, mut setbacks) = self.pass(&recipe, recipe.secrets()).await;
            setbacks.extend(report.problem.take().filter(|_| setbacks.is_empty()).map(Setback::from));
            if setbacks.is_empty() {
                report.notes.iter().for_each(|note| self.tell_once(note));
                known.borrow_mut().learn(index, report);
                return Ok(());
            }
            self.wait(&setbacks).await?;
        }
    }

    /// Gives what has become of the resource, in words.
    pub async fn remove(&mut self, recipe: &RemovalRecipe) -> Result<String, Problem> {
        loop {
            let ((), setbacks) = self.pass(recipe, &Secrets::default()).await;
            if setbacks.is_empty() {
                return Ok(self
                    .kept
                    .as_ref()
                    .map_or_else(|| "deleted".to_owned(), |why| format!("stays, since {why}")));
            }
            self.wait(&setbacks).await?;
        }
    }

    pub async fn many(&mut self, mut provision: Provision, is_going: bool) -> Result<(), Problem> {
        let secrets = provision.secrets();
        self.recent = Some(Recent::default());
        loop {
            let memories = self.notebook.memories().clone();
            let recipe = if is_going { provision.teardown(&memories)? } else { provision.recipe(&memories)? };
            let (report, mut setbacks) = self.pass(&*recipe, &secrets).await;
            drop(recipe);
            report.events.iter().for_each(|event| self.tell_once(&event.message));
            publish(&report, &mut provision);
            if setbacks.is_empty() {
                self.recent = Some(Recent::default());
                match report.problem {
                    None if report.is_done => return Ok(()),
                    // What is left is for a controller in a cluster to do.
                    Some(problem) if problem.severity == Severity::Info && problem.pace == Pace::OnChange => {
                        return if problem.reason == Reason::ExternallyManagedControlPlane {
                            Ok(())
                        } else {
                            Err(problem)
                        };
                    }
                    problem => setbacks.extend(problem.map(Setback::from)),
                }
            }
            self.wait(&setbacks).await?;
        }
    }
}

/// Stores what the operator would store on the object for its next pass.
fn publish(report: &zaffre_capi::Report, provision: &mut Provision) {
    let object = &mut provision.resource.manifest.object;
    merge(object, &serde_json::json!({ "spec": report.spec, "metadata": { "annotations": report.annotations } }));
    if provision.node.is_none() {
        provision.azure_cluster = object.clone();
    }
}
