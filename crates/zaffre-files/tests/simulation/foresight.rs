//! Holds `zaffre plan --cluster` to its word: it names exactly the writes that follow.

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::{Value, json};
use zaffre_emulator::SUBSCRIPTION_ID;
use zaffre_files::live::{self, Name, Scope};
use zaffre_files::{Action, Azure, Plan, Source};
use zaffre_object::ApiError;
use zaffre_pass::{Place, Sort};

use crate::estate::Thing;
use crate::judge::{Deed, ready_of};
use crate::operator::session;
use crate::play::Play;
use crate::server::{Objects, is_deleting};
use crate::story::{Cascade, Step};

/// What Azure answers to the writes that no plan can know to be in vain.
const REFUSALS: [&str; 2] = ["NetcfgSubnetRangesOverlap", "CannotDeleteResource"];

/// A cluster in which every selector matches the objects that are to be pruned.
struct Reading {
    objects: Objects,
    pruned: Vec<Place>,
}

#[async_trait]
impl live::Cluster for Reading {
    async fn objects(&self, _: Option<&str>, labels: Option<&str>) -> anyhow::Result<Vec<Value>> {
        let is_listed = |place: &Place| {
            matches!(place.sort, Sort::Own(..) | Sort::Core(_)) && (labels.is_none() || self.pruned.contains(place))
        };
        Ok(self.objects.iter().filter(|(place, _)| is_listed(place)).map(|(_, object)| Value::clone(object)).collect())
    }

    async fn namespaces(&self, _: &str) -> anyhow::Result<Vec<Value>> {
        Ok(Vec::new())
    }

    async fn get(&self, name: &Name) -> Result<Value, ApiError> {
        let found = self.objects.values().find(|object| live::name_of(object) == *name);
        found.map(|object| Value::clone(object)).ok_or(ApiError::NotFound)
    }
}

/// A deletion stands for those of all that lies in the resource, whether or not each gets a request of its own.
fn outermost(deeds: impl IntoIterator<Item = Deed>) -> BTreeSet<Deed> {
    let all: BTreeSet<_> = deeds.into_iter().collect();
    let goes_along = |deed: &Deed| matches!(deed, Deed::Delete(id) if id.ancestors().any(|above| all.contains(&Deed::Delete(above))));
    // A resource that is created may be written again, as when it gets a part that must come later.
    let completes = |deed: &Deed| matches!(deed, Deed::Update(id) if all.contains(&Deed::Create(id.clone())));
    all.iter().filter(|deed| !goes_along(deed) && !completes(deed)).cloned().collect()
}

fn deeds_of(plan: &Plan) -> impl Iterator<Item = Deed> {
    plan.entries().filter_map(|entry| {
        let id =
            Thing::at(&entry.change.id).filter(|it| *it == Thing::Team).map_or(&entry.change.id, |it| it.id()).clone();
        match entry.change.action {
            Action::Create => Some(Deed::Create(id)),
            Action::Update => Some(Deed::Update(id)),
            Action::Delete => Some(Deed::Delete(id)),
            Action::Keep | Action::None => None,
        }
    })
}

impl Play {
    /// Takes as many of the steps as one plan can express, and returns the rest.
    pub async fn plan_and_compare<'a>(&mut self, steps: &'a [Step]) -> Result<&'a [Step], String> {
        self.take(Step::Plan).await?;
        let is_alike = |step: &&Step| match (steps[0], step) {
            (Step::Apply(stack, ..), Step::Apply(other, ..)) => stack == *other,
            (Step::Delete(_, _, Cascade::Background), Step::Delete(_, _, Cascade::Background)) => true,
            _ => false,
        };
        let count =
            if matches!(steps, [Step::Annotate(..), ..]) { 1 } else { steps.iter().take_while(is_alike).count() };
        let (planned, rest) = steps.split_at(count);
        // A deletion that waits is work that was asked for earlier, and a plan of other objects does not speak of it.
        if planned.is_empty() || self.server.objects().values().any(|object| is_deleting(object)) {
            return Ok(steps);
        }
        let plan = self.plan(planned).await?;
        self.diary.note(|| format!("the plan says {:?} {:?}", plan.findings.errors, plan.findings.warnings));
        let objects = self.server.objects();
        let is_refused =
            |object: &Value| object["kind"] == "AzureCluster" && ready_of(object)["reason"] == "DuplicateResource";
        let has_refused_cluster = objects.values().any(|object| is_refused(object));
        let things: Vec<_> = objects.values().filter_map(|object| Thing::of(object)).collect();
        let has_twins = BTreeSet::from_iter(&things).len() < things.len();
        let before = self.server.judge().deeds.len();
        for step in planned {
            self.take(*step).await?;
        }
        self.settle().await?;
        let (foreseen, mut done) = (outermost(deeds_of(&plan)), outermost(self.server.judge().deeds.split_off(before)));
        if has_refused_cluster && matches!(planned[0], Step::Delete(..)) {
            // A cluster that was refused for its namesake's sake is built once that has gone, which was asked for earlier too.
            done.retain(|deed| !matches!(deed, Deed::Create(_)));
        }
        let is_held_up = |object: &Value| is_deleting(object) || ready_of(object)["status"] == "False";
        let objects = self.server.objects();
        let has_trouble = objects.values().any(|object| is_held_up(object));
        // A plan also names the writes that follow once a wait has ended, and those that Azure will refuse.
        let has_warned = plan.findings.warnings.iter().any(|warning| !warning.contains("hold no Azure object"));
        let is_refused = objects.values().any(|object| REFUSALS.iter().any(|code| ready_of(object)["reason"] == *code));
        // Where several objects with twins go at once, which one hands a resource to which depends on the order of their passes.
        let is_a_race = has_twins && matches!(planned, [Step::Delete(..), _, ..]);
        if has_twins && matches!(planned[0], Step::Delete(..)) && (has_warned || is_a_race && has_trouble) {
            done.retain(|deed| matches!(deed, Deed::Delete(_)) || foreseen.contains(deed));
        }
        let is_put_off = (has_trouble && (has_warned || is_a_race) || is_refused)
            && outermost(foreseen.union(&done).cloned()) == foreseen;
        if plan.findings.errors.is_empty() && foreseen != done && !is_put_off {
            Err(format!("the plan names {foreseen:?}, and the operator has done {done:?}"))
        } else if !plan.findings.errors.is_empty() && !has_trouble && !is_a_race {
            Err(format!("the plan fails with {:?}, and the operator has no trouble", plan.findings.errors))
        } else {
            Ok(rest)
        }
    }

    async fn plan(&self, steps: &[Step]) -> Result<Plan, String> {
        let (mut files, mut reading) = (Vec::new(), Reading { objects: self.server.objects(), pruned: Vec::new() });
        let mut file = |manifest: Value| {
            files.retain(|other| Place::of_object(other) != Place::of_object(&manifest));
            files.push(manifest);
        };
        for step in steps {
            match *step {
                Step::Apply(stack, thing, edition) => {
                    let is_new = |it: &Value| !reading.objects.contains_key(&Place::of_object(it).unwrap());
                    stack.companions(thing).into_iter().filter(is_new).for_each(&mut file);
                    file(stack.manifest(thing, edition));
                }
                Step::Annotate(stack, thing, setting) => {
                    let Some(object) = reading.objects.get(&stack.place(thing)) else { continue };
                    let (mut manifest, (name, value)) = (stack.manifest(thing, 0), setting.annotation());
                    manifest["spec"] = object["spec"].clone();
                    manifest["metadata"]["annotations"] = json!({ name: value });
                    file(manifest);
                }
                Step::Delete(stack, thing, _) => reading.pruned.push(stack.handle(thing)),
                _ => unreachable!("a plan cannot express {step:?}"),
            }
        }
        let manifests: Vec<_> = files.iter().map(|object| live::as_manifest(object).unwrap()).collect();
        let source =
            Source { namespace: "shop".into(), subscription: Some(SUBSCRIPTION_ID.into()), ..Source::default() };
        let pruned = (!reading.pruned.is_empty()).then(|| "pruned".to_owned());
        let scope = Scope { pruned, is_every_namespace: true, defaults: self.defaults() };
        let clock = self.azure.clone();
        let mut azure = Azure::with_clock(session(&self.principals), std::sync::Arc::new(move || clock.now()));
        azure.databases = self.principals.clone();
        live::plan(&azure, &reading, (&source, manifests.into()), &scope)
            .await
            .map_err(|error| format!("no plan: {error:#}"))
    }
}
