//! A pass over a recipe that reads and decides as the engine does, and takes each write as done instead of sending it.

use std::cell::RefCell;

use futures::future::try_join_all;
use jiff::Timestamp;
use serde_json::{Value, json};
use zaffre_capi::Memories;
use zaffre_catalog::quirks;
use zaffre_model::{
    Answer, ArmId, Desired, Facts, Memory, Problem, Query, QueryKind, Reason, Recipe, Removal, Rules, Secrets, Severity,
};
use zaffre_object::guard::{Ruling, title};
use zaffre_plan::compare::{self, Edit};
use zaffre_plan::decide::{self, Absence, Situation, Step, Write, list_paths};

use super::azure::{Azure, label};
use super::foreseen::Foreseen;
use super::hearing::Hearing;
use super::plan::{Action, Change};
use super::sighting::Sighting;

const MAY_BE_REWRITTEN: &str = "Azure may have rewritten a value that differs; only the operator remembers which.";

pub(super) struct Rehearsal<'a> {
    pub azure: &'a Azure,
    pub foreseen: &'a RefCell<Foreseen>,
    pub rules: &'a Rules,
    pub secrets: &'a Secrets,
    pub memories: &'a Memories,
    /// The memories are the operator's own, so that what they lack has not happened.
    pub is_remembered: bool,
    /// None to learn only what the object has a right to, whatever others say.
    pub hearing: Option<Hearing<'a>>,
}

#[derive(Default)]
pub(super) struct Rehearsed {
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
    /// What differs in a cluster's resources since before zaffre had them, and stays so.
    pub leftovers: Vec<String>,
    /// A resource is busy, missing or left as it is.
    pub is_unsettled: bool,
    facts: Facts,
}

impl Rehearsed {
    fn hold_up(&mut self, id: &ArmId, problem: &Problem) {
        self.warnings.push(format!("{}: {problem}", label(id)));
        self.is_unsettled = true;
    }
}

impl Azure {
    /// The writes that an operator with no memory would send for a recipe and the differences that it would leave, both
    /// in words, and the recipe's report.
    pub async fn foresee<R>(
        &self,
        recipe: &dyn Recipe<Report = R>,
        rules: &Rules,
        secrets: &Secrets,
    ) -> Result<(Vec<String>, Vec<String>, R), Problem> {
        let (foreseen, memories) = (&RefCell::default(), &Memories::new());
        let rehearsal =
            Rehearsal { azure: self, foreseen, rules, secrets, memories, is_remembered: true, hearing: None };
        let (report, rehearsed) = rehearsal.run(recipe).await?;
        let in_words = |change: &Change| {
            let edits = change.edits.iter().filter(|edit| !edit.is_left_out);
            let paths: Vec<_> = edits.map(|edit| edit.path.clone()).collect();
            match change.action {
                Action::Create => format!("create {}", label(&change.id)),
                Action::Delete => format!("delete {}", label(&change.id)),
                _ if paths.is_empty() => format!("update {}", label(&change.id)),
                _ => format!("update {} ({})", label(&change.id), list_paths(&paths)),
            }
        };
        let writes = rehearsed.changes.iter().filter(|change| change.is_write()).map(in_words).collect();
        Ok((writes, rehearsed.leftovers, report))
    }
}

impl Rehearsal<'_> {
    pub async fn run<R>(&self, recipe: &dyn Recipe<Report = R>) -> Result<(R, Rehearsed), Problem> {
        let (mut done, mut seen) = (Rehearsed::default(), Vec::<ArmId>::new());
        loop {
            let mut wants = recipe.wants(&done.facts);
            // A POST that reads keys takes more than the Reader role.
            let is_plain = |query: &Query| !matches!(query.kind, QueryKind::Post | QueryKind::PostList);
            wants.queries.retain(|query| is_plain(query) && !done.facts.answers.contains_key(query));
            wants.present.retain(|desired| !seen.contains(&desired.id));
            wants.absent.retain(|removal| !seen.contains(&removal.id));
            wants.actions.retain(|action| !done.facts.started.contains(action));
            if wants.queries.len() + wants.present.len() + wants.absent.len() + wants.actions.len() == 0 {
                return Ok((wants.report, done));
            }
            let answers = try_join_all(wants.queries.iter().map(|query| self.ask(query))).await?;
            done.facts.answers.extend(wants.queries.into_iter().zip(answers.into_iter().map(Into::into)));
            for sighting in try_join_all(wants.present.iter().map(|desired| self.sight(desired))).await? {
                seen.push(sighting.desired.id.clone());
                self.keep(&sighting, &mut done).await?;
            }
            for removal in &wants.absent {
                let mut live = None;
                // One stale 404 would leave the resource out of the plan, and so in Azure.
                for id in [&removal.id, &removal.id].into_iter().chain(&removal.spare_id) {
                    if live.is_none() {
                        live = self.look(id, &removal.api_version, removal.has_get).await?;
                    }
                }
                self.remove(removal, live.as_ref(), &mut done).await?;
                seen.push(removal.id.clone());
            }
            for action in wants.actions {
                self.act(&action, &mut done);
                done.facts.started.push(action);
            }
        }
    }

    pub(super) fn memory(&self, id: &ArmId) -> Memory {
        self.memories.get(id).cloned().unwrap_or_default()
    }

    pub(super) async fn ask(&self, query: &Query) -> Result<Answer, Problem> {
        let is_covered = self.foreseen.borrow().covers(query);
        let today = if is_covered { Answer::NotFound } else { self.azure.read(query, self.secrets).await? };
        Ok(self.foreseen.borrow().amend(query, today))
    }

    /// The step once nothing holds it up, so that a reviewer sees what is at stake.
    fn decide(&self, desired: &Desired, mut live: Option<Value>, done: &mut Rehearsed) -> Step {
        let step = |live: Option<&Value>, rules: &Rules| {
            decide::converge(Situation { desired, live, rules, now: Timestamp::now() }, self.memory(&desired.id)).step
        };
        let Step::Wait(problem) = step(live.as_ref(), self.rules) else { return step(live.as_ref(), self.rules) };
        if problem.reason == Reason::AdoptionRefused {
            if self.is_remembered {
                return Step::Leave(problem);
            }
            let message = "exists, and adoption is refused: only an operator that made it will write to it";
            done.warnings.push(format!("{} {message}", label(&desired.id)));
        } else {
            done.hold_up(&desired.id, &problem);
            // A resource may show two states.
            for _ in 0..2 {
                let state = live.as_ref().map(|live| quirks::state(&desired.id.arm_type(), live).field);
                live.as_mut().zip(state).and_then(|(live, field)| live.pointer_mut(field)).map(Value::take);
            }
        }
        step(live.as_ref(), &Rules { adopts: true, ..self.rules.clone() })
    }

    async fn keep(&self, sighting: &Sighting, done: &mut Rehearsed) -> Result<(), Problem> {
        let (desired, live, id) = (&sighting.desired, sighting.live.as_ref(), &sighting.desired.id);
        let mut change = Change::new(Action::None, id);
        let mut after = live.cloned();
        let inherited = live.map(|live| decide::inherited(desired, live, self.memory(id).intent.as_ref()));
        let inherited = inherited.unwrap_or_default();
        done.leftovers.extend(inherited.iter().map(|difference| format!("{}: {}", label(id), difference.path)));
        match (self.decide(desired, live.cloned(), done), live) {
            (Step::Settled, _) => {
                if let Some(predecessor) = sighting.predecessor.as_ref().filter(|_| !self.rules.only_read()) {
                    change = Change::new(Action::Delete, predecessor).noting("It has been replaced.");
                }
                let hidden = compare::unverifiable(&desired.maintained(), live.unwrap_or(&Value::Null));
                if !hidden.is_empty() && self.memory(id).intent.is_none() {
                    done.warnings.push(format!("cannot verify what Azure never shows: {}", list_paths(&hidden)));
                }
            }
            (Step::Leave(problem), _) => {
                done.hold_up(id, &problem);
                done.facts.problems.insert(id.clone(), problem);
            }
            (Step::Wait(_), _) => {}
            // A newcomer to a zone renews its link's ETag. One that has nothing else to write has joined before.
            (Step::Write(_), Some(live))
                if desired.is_rewritten
                    && !self.is_remembered
                    && !quirks::has_failed(live)
                    && !done.changes.iter().any(Change::is_write) => {}
            (Step::Write(write), Some(_)) if !write.replaces_for.is_empty() => {
                let [first, second] = self.replace(sighting, &write).await?;
                done.changes.push(first);
                change = second;
            }
            (Step::Write(write), Some(live)) => {
                change = self.update(&decide::sparing(desired, &inherited), &write, live);
            }
            (Step::Write(write), None) => {
                change = self.create(&Desired { body: write.body.clone(), ..desired.clone() });
                after = Some(self.foreseen.borrow_mut().create(id, write.body));
            }
        }
        done.facts.settled.extend(after.map(|body| (id.clone(), body)));
        done.changes.push(change);
        Ok(())
    }

    pub fn create(&self, desired: &Desired) -> Change {
        let mut change = Change::new(Action::Create, &desired.id);
        change.edits = self.struck(compare::additions(desired));
        change.notes.extend(desired.on_create.action.as_ref().map(first));
        change
    }

    fn update(&self, desired: &Desired, write: &Write, live: &Value) -> Change {
        let mut change = Change::new(Action::Update, &desired.id);
        change.edits = self.struck(if write.is_tags_only {
            compare::edits(&desired.maintained(), &write.body, &json!({ "tags": live["tags"] }))
        } else {
            compare::edits(desired, &write.body, live)
        });
        let intent = self.memory(&desired.id).intent;
        if let Some(intent) = &intent {
            compare::conceal_former_secrets(&mut change.edits, &intent.fingerprint);
        }
        let is_shown = |path: &String| change.edits.iter().any(|edit| edit.path.starts_with(path) && !edit.is_left_out);
        let unseen: Vec<_> = write.paths.iter().filter(|path| !is_shown(path)).cloned().collect();
        if write.paths.is_empty() {
            change.notes.push("It is written again, since its last operation failed.".to_owned());
        } else if !unseen.is_empty() {
            change.notes.push(format!("The write is due for {}.", list_paths(&unseen)));
        }
        let knows_leftovers = self.is_remembered && intent.is_some();
        if knows_leftovers {
            change.notes.extend(write.is_repair.then(|| "It undoes a change made outside.".to_owned()));
        } else if change.edits.iter().any(|edit| !edit.is_left_out && !edit.path.starts_with("tags")) {
            change.notes.push(MAY_BE_REWRITTEN.to_owned());
        }
        change
    }

    /// Azure may repeat a secret in a place that nothing marks.
    fn struck(&self, mut edits: Vec<Edit>) -> Vec<Edit> {
        fn strike(value: &mut Value, secrets: &Secrets) {
            match value {
                Value::String(text) => *text = secrets.strike_from(text),
                Value::Array(items) => items.iter_mut().for_each(|item| strike(item, secrets)),
                Value::Object(fields) => fields.values_mut().for_each(|field| strike(field, secrets)),
                _ => {}
            }
        }
        for edit in &mut edits {
            strike(&mut edit.old, self.secrets);
            strike(&mut edit.new, self.secrets);
        }
        edits
    }

    async fn remove(&self, removal: &Removal, live: Option<&Value>, done: &mut Rehearsed) -> Result<(), Problem> {
        let (id, memory) = (&removal.id, self.memory(&removal.id));
        done.facts.dealt_with.insert(id.clone());
        let Some(body) = live else {
            if let Absence::Early(problem) = decide::weigh_absence(removal, &memory, Timestamp::now()) {
                done.hold_up(id, &problem);
            }
            return Ok(());
        };
        let ruling = match &self.hearing {
            Some(hearing) => hearing.rule(removal, live, &memory).await?,
            None => title::of(removal, live, &memory, self.rules, false)
                .map_or_else(Ruling::Keep, |_| Ruling::Delete(vec![])),
        };
        let hindrance = || decide::hindrance(removal, live, &mut memory.outcome.clone(), self.rules, Timestamp::now());
        let is_spare = |spare: &&ArmId| body["name"].as_str().is_some_and(|name| name == spare.name());
        let mut change = Change::new(Action::Delete, removal.spare_id.as_ref().filter(is_spare).unwrap_or(id));
        let hindrance = match ruling {
            Ruling::Keep(kept) => {
                done.facts.released.insert(id.clone());
                done.changes.push(Change::new(Action::Keep, id).noting(format!("It stays, since {}.", kept.words())));
                return Ok(());
            }
            Ruling::Wait(problem) => Some(problem),
            Ruling::Delay(_, end) => {
                change.delay(end);
                hindrance()
            }
            Ruling::Delete(_) => hindrance(),
            Ruling::Look | Ruling::Ask(_) => unreachable!("a hearing answers the guard's questions"),
        };
        match hindrance {
            Some(problem) if problem.severity == Severity::Info => done.hold_up(id, &problem),
            Some(problem) => change.needs_parent = Some(problem),
            None => change.notes.extend(removal.first.as_ref().map(first)),
        }
        change.takes = compare::children_in(id, body);
        self.foreseen.borrow_mut().delete(id);
        done.changes.push(change);
        Ok(())
    }

    fn act(&self, action: &zaffre_model::Action, done: &mut Rehearsed) {
        let (path, name) = action.path.rsplit_once('/').unwrap_or_default();
        let (path, note) = match path.rsplit_once("/providers/").filter(|_| action.is_on_tags()) {
            Some((path, _)) => (path, "Its tags are changed.".to_owned()),
            None => (path, format!("The action {name} is run on it.")),
        };
        if action.is_allowed_by(self.rules) {
            done.changes.extend(path.parse().ok().map(|id| Change::new(Action::Update, &id).noting(note)));
        }
    }
}

fn first(action: &zaffre_model::Action) -> String {
    format!("First comes POST {}.", action.path)
}
