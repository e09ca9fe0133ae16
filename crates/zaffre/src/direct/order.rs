//! Which task waits for which, and running them side by side in that order.

use std::collections::{BTreeSet, HashMap, HashSet};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use zaffre_model::ArmId;
use zaffre_plan::{Dependency, dependencies};

use super::work::{Shape, Work};

const MOST_AT_ONCE: usize = 64;

/// By task, those that it waits for. It has no cycle.
#[derive(Default)]
pub(super) struct Order(Vec<BTreeSet<usize>>);

impl Order {
    pub fn of(work: &Work) -> Self {
        let tasks = || work.tasks.iter().enumerate();
        let clusters = tasks().filter(|(_, task)| task.preview().is_none());
        let makers: HashMap<_, _> = (clusters.flat_map(|(index, task)| task.ids.iter().map(move |id| (id, index))))
            .chain(tasks().filter_map(|(index, task)| Some((task.managed_id()?, index))))
            .collect();
        // In a cycle somebody must go first, so what cannot be done without is added before what can.
        let [mut leads, mut needs, mut references, mut surroundings] = [const { Vec::new() }; 4];
        for (index, task) in tasks() {
            let namespace = task.resource.namespace();
            let after = |other: usize| (index, other);
            match &task.shape {
                Shape::Single(preview) => {
                    leads.extend(task.leader.map(after));
                    for dependency in dependencies(&task.resource.subject()) {
                        match dependency {
                            Dependency::Owner(owner) => needs.extend(work.position(namespace, &owner).map(after)),
                            Dependency::Object(other) => references.extend(work.position(namespace, &other).map(after)),
                            store => {
                                needs.extend(work.exporters_of(&(namespace.into(), store)).iter().copied().map(after));
                            }
                        }
                    }
                    let above = preview.id.ancestors().chain([preview.id.clone()]);
                    needs.extend(above.filter_map(|id| makers.get(&id).copied()).map(after));
                    let named = ids_in(&preview.body).into_iter().filter_map(|id| makers.get(&id).copied());
                    references.extend(named.map(after));
                }
                Shape::Many(provision) => {
                    for (other, candidate) in tasks() {
                        match &candidate.shape {
                            // A cluster names the groups, networks and identities that it borrows by their Azure names.
                            Shape::Single(_) => surroundings.push(after(other)),
                            Shape::Many(earlier) if earlier.node.is_some() => {}
                            Shape::Many(earlier) if earlier.azure_cluster == provision.azure_cluster => {
                                needs.push(after(other));
                            }
                            // Clusters can share a zone or be peered, and a plan must see what the earlier one makes.
                            Shape::Many(_) if other < index && provision.node.is_none() => {
                                references.push(after(other));
                            }
                            Shape::Many(_) => {}
                        }
                    }
                }
            }
        }
        let mut order = Self(vec![BTreeSet::new(); work.tasks.len()]);
        for (task, other) in [leads, needs, references, surroundings].concat() {
            if !order.leads(other, task) {
                order.0[task].insert(other);
            }
        }
        order
    }

    fn leads(&self, from: usize, to: usize) -> bool {
        let (mut seen, mut next) = (HashSet::new(), vec![from]);
        while let Some(task) = next.pop() {
            if task == to {
                return true;
            }
            next.extend(self.0[task].iter().filter(|other| seen.insert(**other)));
        }
        false
    }

    /// The order for deleting.
    pub fn reversed(&self) -> Self {
        let mut reversed = vec![BTreeSet::new(); self.0.len()];
        for (task, needs) in self.0.iter().enumerate() {
            for other in needs {
                reversed[*other].insert(task);
            }
        }
        Self(reversed)
    }

    /// Runs each task once all that it waits for have succeeded. Gives none for one that never got its turn.
    pub async fn walk(&self, run: impl AsyncFn(usize) -> bool) -> Vec<Option<bool>> {
        let (followers, run) = (self.reversed().0, &run);
        let mut awaited: Vec<_> = self.0.iter().map(BTreeSet::len).collect();
        let mut ready: BTreeSet<_> = (0..awaited.len()).filter(|task| awaited[*task] == 0).collect();
        let (mut running, mut results) = (FuturesUnordered::new(), vec![None; awaited.len()]);
        loop {
            while running.len() < MOST_AT_ONCE
                && let Some(task) = ready.pop_first()
            {
                running.push(async move { (task, run(task).await) });
            }
            let Some((task, has_succeeded)) = running.next().await else { return results };
            results[task] = Some(has_succeeded);
            for follower in followers[task].iter().filter(|_| has_succeeded) {
                awaited[*follower] -= 1;
                ready.extend((awaited[*follower] == 0).then_some(*follower));
            }
        }
    }
}

/// The ARM ids that a body holds, as values or as keys.
fn ids_in(body: &serde_json::Value) -> Vec<ArmId> {
    let fields = body.as_object().into_iter().flatten();
    let texts = fields.clone().map(|(key, _)| key.as_str()).chain(body.as_str());
    let below = fields.map(|(_, value)| value).chain(body.as_array().into_iter().flatten());
    texts
        .filter(|text| text.starts_with('/'))
        .filter_map(|text| text.parse().ok())
        .chain(below.flat_map(ids_in))
        .collect()
}
