//! The objects that go, and what the operator would delete for them.

use std::collections::{BTreeSet, HashMap};

use serde_json::json;
use zaffre_model::{ArmId, Desired, Policy, Secrets};
use zaffre_operator::settings::Settings;

use super::involved::{cluster_of, infrastructure_of};
use super::objects::{Name, Object, Objects, as_manifest, core_name, title};
use crate::direct::plan::{Action, Change};
use crate::direct::work::{Shape, Task};
use crate::direct::{Azure, Plan, Work};
use crate::offline::{Absent, Batch, Findings, Resource, Source};

impl Objects {
    /// Finds what is pruned or being deleted, and all that Kubernetes and Cluster API delete after it.
    pub fn mark_going(&mut self, prunes: bool, findings: &mut Findings) {
        let is_deleting = |object: &Object| zaffre_operator::is_deleting(&object.value);
        let first = self
            .all
            .iter()
            .filter(|(_, object)| prunes && object.is_prunable || object.is_in_files && is_deleting(object));
        let mut going: BTreeSet<_> = first.map(|(name, _)| name.clone()).collect();
        loop {
            let followers = self.followers(&going);
            if followers.is_empty() {
                break;
            }
            for (name, cause) in followers {
                if self.all[&name].is_in_files && self.all[&name].live.is_some() {
                    let (own, cause) = (title(&name), title(&cause));
                    findings.errors.push(format!("{own} is in the files, but would be deleted along with {cause}"));
                }
                going.insert(name);
            }
        }
        for name in going.iter().filter(|name| self.all[name].is_in_files && is_deleting(&self.all[name])) {
            findings.warnings.push(format!("{} is being deleted, which applying it does not stop", title(name)));
        }
        self.going = going;
    }

    /// The further objects that go once those of `going` do, each with one cause.
    fn followers(&self, going: &BTreeSet<Name>) -> Vec<(Name, Name)> {
        let gone = || going.iter().map(|name| (name, &self.all[name].value));
        let by_uid: HashMap<_, _> =
            gone().filter_map(|(name, value)| Some((value["metadata"]["uid"].as_str()?, name))).collect();
        let by_infrastructure: HashMap<_, _> =
            gone().filter_map(|(name, value)| Some((infrastructure_of(name, value)?, name))).collect();
        let cause = |name: &Name, object: &Object| {
            let references = object.value["metadata"]["ownerReferences"].as_array().into_iter().flatten();
            // The garbage collector keeps an object as long as one owner is left.
            let owners: Option<Vec<_>> = references.map(|owner| by_uid.get(owner["uid"].as_str()?).copied()).collect();
            let holders = [Some(core_name("Namespace", "", &name.0)), cluster_of(name, &object.value)];
            let holder = holders.into_iter().flatten().find(|holder| going.contains(holder));
            owners.and_then(|mut all| all.pop()).or(by_infrastructure.get(name).copied()).cloned().or(holder)
        };
        let staying = self.all.iter().filter(|(name, _)| !going.contains(name));
        staying.filter_map(|(name, object)| Some((name.clone(), cause(name, object)?))).collect()
    }
}

/// `staying` is the work for the objects that are applied first.
pub(super) async fn plan(
    azure: &Azure,
    source: &Source,
    objects: &Objects,
    staying: &Work,
    settings: &Settings,
) -> anyhow::Result<Plan> {
    if objects.going.is_empty() {
        return Ok(Plan::default());
    }
    let mut findings = Findings::default();
    let Some(mut work) = work(source, objects, settings, &mut findings)? else {
        return Ok(Plan::default().after(findings));
    };
    objects.lend_memory(&mut work);
    let heirs: HashMap<_, _> = staying.tasks.iter().filter_map(|task| Some((task.managed_id()?, task))).collect();
    // Protection is weighed before an heir is.
    let heir_of = |task: &Task| heirs.get(task.managed_id()?).filter(|_| !task.controls.is_protected);
    let has_work = |task: &Task| task.controls.is_protected || task.live.iter().any(|one| !one.has_nothing_in_azure());
    let is_going = |task: &Task| objects.is_going(&task.key()) && has_work(task) && heir_of(task).is_none();
    let mut plan = Plan::of_removing(azure, &work, is_going).await;
    weigh_children(&mut plan, azure, objects, &work, settings).await;
    for (task, heir, id) in work.tasks.iter().filter_map(|task| Some((task, heir_of(task)?, task.managed_id()?))) {
        let note = format!("It stays, since {} takes it over.", heir.resource);
        plan.add(&task.resource, vec![Change::new(Action::Keep, id).noting(note)]);
    }
    plan.tidy_contents();
    Ok(plan.after(findings))
}

/// The spec of an object of one resource is not rendered, since a deletion needs neither its inputs nor its owner.
fn work(
    source: &Source,
    objects: &Objects,
    settings: &Settings,
    findings: &mut Findings,
) -> anyhow::Result<Option<Work>> {
    let is_single = |name: &Name| objects.all[name].live.iter().any(|live| !live.subject().kind.is_cluster_api());
    let (singles, mut others): (Vec<_>, Vec<_>) = objects.going.iter().cloned().partition(is_single);
    others.extend(singles.iter().map(|(namespace, _)| core_name("Namespace", "", namespace)));
    let mut batch = Batch::default();
    for name in objects.with_needs(others, |name| !is_single(name)) {
        batch.manifests.push(as_manifest(&objects.all[&name].value)?);
    }
    let mut unrendered = Vec::new();
    for (name, position) in singles.iter().zip(batch.manifests.len()..) {
        let object = &objects.all[name];
        let id = object.live.as_ref().and_then(|live| live.stored_id().filter(|_| !live.has_nothing_in_azure()));
        if let Some((resource, id)) = Resource::of(as_manifest(&object.value)?, position).zip(id) {
            let bare = Desired::new(id, resource.subject().api_version(), json!({}));
            unrendered.push((resource, Shape::Single(Box::new(bare))));
        }
    }
    // Its warnings are about writing.
    let mut of_rendering = Findings::default();
    let contents = source.render_batch(batch, Absent::Secrets, &mut of_rendering);
    findings.errors.extend(of_rendering.errors);
    Ok(contents.and_then(|contents| Work::of(contents, unrendered, settings, findings)))
}

/// Reports each DELETE that the operator would hold back, and adds to the others the resources of objects that stay.
async fn weigh_children(plan: &mut Plan, azure: &Azure, objects: &Objects, work: &Work, settings: &Settings) {
    let tasks: HashMap<_, _> = work.tasks.iter().map(|task| (task.resource.position, task)).collect();
    let placed: Vec<_> = objects.live().filter_map(|(name, live)| Some((name, live, live.existing_id()?))).collect();
    for entry in plan.entries.iter_mut().filter(|entry| entry.change.action == Action::Delete) {
        let (task, id) = (tasks[&entry.resource.position], &entry.change.id);
        let Some(live) = task.live.as_ref().filter(|_| task.controls.rules.policy == Policy::Manage) else { continue };
        let is_under = |child: &ArmId| child != id && child.lies_under(id);
        let under = placed.iter().filter(|(_, _, child)| is_under(child));
        let weighed =
            under.clone().map(|(name, live, _)| (*live, objects.controls(name, settings), objects.is_going(name)));
        let ask = async |query: &_| azure.read(query, &Secrets::default()).await;
        let verdict = live.allow_deleting(id, &task.controls, weighed, ask).await;
        plan.findings.errors.extend(verdict.err().map(|problem| entry.resource.say(problem)));
        let taken: Vec<_> = under.map(|(_, _, child)| child.to_string()).collect();
        entry.change.takes.extend(taken);
    }
}
