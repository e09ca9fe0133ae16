//! One object with an Azure of its own, and the judge of what each of its specs writes.

use http::Method;
use serde_json::{Value, json};
use zaffre_catalog::{Kind, Version, quirks};
use zaffre_emulator::{SUBSCRIPTION_ID, Settings};
use zaffre_engine::End;
use zaffre_model::{Problem, Rules};
use zaffre_plan::{Context, Mode, ObjectRecipe, Subject, locate};

use super::Tally;
use super::leaves::{Leaf, leaves, lies_in, without};
use super::specs::Author;
use super::surroundings::{self, Inputs};
use crate::rig::{Notebook, Rig, Write};

pub struct Trial {
    kind: &'static Kind,
    version: &'static Version,
    pub object: Value,
    pub rig: Rig,
    pub ledger: Notebook,
    /// The body of the last spec that was applied.
    applied: Option<Value>,
    /// What Azure showed after it.
    pub shown: Value,
    /// The body of the last write.
    pub sent: Value,
}

impl Trial {
    pub fn new(kind: &'static Kind, version: &'static Version, author: &mut Author) -> Self {
        let mut trial = Self::with_spec(kind, version, author.spec(version.spec));
        if let Some(owner) = surroundings::make_owner(&mut trial.rig.azure.cloud(), kind) {
            trial.object["spec"]["owner"] = json!({"armId": owner});
        }
        trial
    }

    /// The spec still needs its owner.
    pub fn with_spec(kind: &'static Kind, version: &'static Version, spec: Value) -> Self {
        let rig = Rig::new(Settings::default(), 0);
        surroundings::make_identities(&mut rig.azure.cloud());
        let mut object = json!({"metadata": {"namespace": "tests", "name": "subject", "uid": "uid"}});
        object["spec"] = spec;
        Self {
            kind,
            version,
            object,
            rig,
            ledger: Notebook::default(),
            applied: None,
            shown: Value::Null,
            sent: Value::Null,
        }
    }

    /// None if the spec is refused.
    pub fn recipe(&self) -> Option<ObjectRecipe> {
        self.render().ok()
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { kind: self.kind, version: self.version, object: &self.object }
    }

    fn render(&self) -> Result<ObjectRecipe, Problem> {
        let (subject, inputs) = (self.subject(), Inputs::new());
        let context = Context { subscription: SUBSCRIPTION_ID, allow_other_subscriptions: false };
        ObjectRecipe::new(&subject, locate(&subject, &inputs, &context)?.id, &inputs, Mode::Write)
    }

    /// The leaves of a body without those that count only at creation.
    fn kept_up(&self, body: &Value) -> Vec<Leaf> {
        let create_only = quirks::update_rules(self.kind.arm_type).flat_map(|rules| &rules.create_only);
        let mut all = leaves(body);
        all.retain(|leaf| !create_only.clone().any(|pattern| lies_in(leaf, pattern)));
        all
    }

    /// Applies the spec and judges the writes; false if the spec is refused.
    pub async fn apply(&mut self, tally: &mut Tally, story: &mut Vec<String>) -> Result<bool, String> {
        let Ok(recipe) = self.render().inspect_err(|problem| story.push(problem.to_string())) else { return Ok(false) };
        let rendered = &recipe.preview().body;
        if self.applied.is_none() {
            self.shown = self.rig.azure.cloud().get(recipe.preview().id.as_str()).unwrap_or_default();
        }
        let pass = self.rig.settle(&recipe, &Rules::default(), &self.ledger).await;
        let mut writes = self.rig.azure.take_writes();
        story.extend(writes.iter().map(|write| format!("  {} {} {}", write.method, write.status, write.body)));
        let Some(standing) = pass.resources.first() else { return Ok(false) };
        // A replacement is one deletion and one create.
        writes.retain(|write| write.method != Method::DELETE || !quirks::is_replaced(self.kind.arm_type));
        match &standing.result {
            Ok(End::Settled) => {}
            Err(setback) if writes.len() <= 1 => {
                story.insert(0, setback.problem.to_string());
                return Ok(false);
            }
            other => return Err(format!("{} writes, and then {other:?}", writes.len())),
        }
        let id = writes.last().map_or(&standing.id, |write| &write.id);
        let live = self.rig.azure.cloud().get(id.as_str()).unwrap_or_default();
        story.push(format!("  shown as {live}"));
        let is_held =
            |live: &Value| without(&self.kept_up(rendered), &leaves(live)).iter().all(|(path, _)| path == ".name");
        let is_nothing_due = match &self.applied {
            Some(applied) => self.kept_up(applied) == self.kept_up(rendered),
            None => is_held(&self.shown),
        };
        match writes.as_slice() {
            [] if is_nothing_due => {}
            [_] => {}
            [_, _] if !standing.memory.outcome.leftovers.is_empty() && !is_held(&live) => tally.second_writes += 1,
            _ => return Err(format!("{} writes", writes.len())),
        }
        if let Some(write) = writes.first().filter(|_| recipe.known_later().next().is_none()) {
            self.judge(write, rendered)?;
            self.sent = write.body.clone();
        }
        (self.applied, self.shown) = (Some(rendered.clone()), live);

        self.rig.restart();
        let pass = self.rig.settle(&recipe, &Rules::default(), &self.ledger).await;
        match (self.rig.azure.take_writes().len(), &pass.resources[0]) {
            (0, again) if again.result == Ok(End::Settled) && again.memory == standing.memory => Ok(true),
            (writes, again) => Err(format!("a recheck made {writes} writes, and ended in {again:?}")),
        }
    }

    /// A write holds the spec, and beside it only what Azure showed and no earlier spec has set.
    fn judge(&self, write: &Write, rendered: &Value) -> Result<(), String> {
        let (sent, all) = (leaves(&write.body), leaves(rendered));
        let lacking = without(&if write.existed { self.kept_up(rendered) } else { all.clone() }, &sent);
        let extra = without(&sent, &all);
        let mut unfounded =
            without(&extra, &without(&leaves(&self.shown), &self.applied.as_ref().map(leaves).unwrap_or_default()));
        let fills_in = quirks::update_rules(self.kind.arm_type).flat_map(|rules| rules.all_or_none.keys());
        unfounded.retain(|leaf| !fills_in.clone().any(|pattern| lies_in(leaf, pattern)));
        let wrong: Vec<_> = lacking.iter().chain(&unfounded).filter(|(path, _)| path != ".name").collect();
        if wrong.is_empty() { Ok(()) } else { Err(format!("the write lacks {lacking:?} and adds {unfounded:?}")) }
    }
}
