//! Which task waits for which, and running them side by side in that order.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use futures::StreamExt as _;
use futures::stream::FuturesUnordered;
use zaffre_capi::contract::Part;
use zaffre_model::ArmId;
use zaffre_plan::{Dependency, dependencies};

use super::work::{Shape, Task, Work};

const MOST_AT_ONCE: usize = 64;

/// Why one task waits for another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    /// The task cannot succeed unless the other one has.
    Needs,
    /// The task must see what the other one does, and runs whether that succeeds or not.
    ComesAfter,
}

/// By task, the tasks that it waits for. It has no cycle.
#[derive(Default)]
pub(super) struct Order(Vec<BTreeMap<usize, Edge>>);

/// Pairs of a task and one that it should wait for. In a cycle somebody must go first, so the earlier lists count for more.
#[derive(Default)]
struct Waits {
    leads: Vec<(usize, usize)>,
    needs: Vec<(usize, usize)>,
    references: Vec<(usize, usize)>,
    neighbours: Vec<(usize, usize)>,
}

impl Waits {
    fn of_single(&mut self, work: &Work, (index, task): (usize, &Task), makers: &HashMap<&ArmId, usize>) {
        let Some(preview) = task.preview() else { return };
        let (namespace, after) = (task.resource.namespace(), |other: usize| (index, other));
        self.leads.extend(task.leader.map(after));
        for dependency in dependencies(&task.resource.subject()) {
            match dependency {
                Dependency::Owner(owner) => self.needs.extend(work.position(namespace, &owner).map(after)),
                Dependency::Object(other) => self.references.extend(work.position(namespace, &other).map(after)),
                input => self.needs.extend(work.exporters_of(&(namespace.into(), input)).iter().copied().map(after)),
            }
        }
        let above = preview.id.ancestors().chain([preview.id.clone()]);
        self.needs.extend(above.filter_map(|id| makers.get(&id).copied()).map(after));
        self.references.extend(ids_in(&preview.body).into_iter().filter_map(|id| makers.get(&id).copied()).map(after));
    }

    /// Expects clusters before their machines.
    fn of_clusters(&mut self, work: &Work, makers: &HashMap<&ArmId, usize>) {
        let singles: Vec<_> = (0..work.tasks.len()).filter(|index| work.tasks[*index].preview().is_some()).collect();
        let (mut clusters, mut last_users) = (HashMap::new(), HashMap::new());
        for (index, task) in work.tasks.iter().enumerate() {
            let Shape::Many(provision) = &task.shape else { continue };
            let (name, after) =
                ((task.resource.namespace(), &provision.azure_cluster["metadata"]["name"]), |other: usize| {
                    (index, other)
                });
            if provision.node.is_some() {
                self.needs.extend(clusters.get(&name).copied().map(after));
                continue;
            }
            clusters.insert(name, index);
            for id in zaffre_capi::footprint(Part::Cluster, &provision.azure_cluster, &provision.subscription) {
                self.references
                    .extend(makers.get(&id).copied().filter(|maker| work.tasks[*maker].preview().is_some()).map(after));
                // Clusters can share a group, a network or a zone, and a plan must see what the earlier one makes there.
                self.neighbours.extend(last_users.insert(id, index).map(after));
            }
            // A cluster and its machines also name identities and disks, which no id in the footprint shows.
            self.neighbours.extend(singles.iter().copied().map(after));
        }
    }
}

impl Order {
    pub fn of(work: &Work) -> Self {
        let tasks = || work.tasks.iter().enumerate();
        let of_clusters = tasks().flat_map(|(index, task)| task.parts.iter().map(move |part| (&part.id, index)));
        let makers = of_clusters.chain(tasks().filter_map(|(index, task)| Some((task.managed_id()?, index)))).collect();
        let mut waits = Waits::default();
        tasks().for_each(|task| waits.of_single(work, task, &makers));
        waits.of_clusters(work, &makers);
        let needs = [waits.leads, waits.needs, waits.references].concat().into_iter().map(|wait| (wait, Edge::Needs));
        let mut order = Self(vec![BTreeMap::new(); work.tasks.len()]);
        for ((task, other), edge) in needs.chain(waits.neighbours.into_iter().map(|wait| (wait, Edge::ComesAfter))) {
            if !order.0[task].contains_key(&other) && !order.leads(other, task) {
                order.0[task].insert(other, edge);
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
            next.extend(self.0[task].keys().filter(|other| seen.insert(**other)));
        }
        false
    }

    /// The order for deleting.
    pub fn reversed(&self) -> Self {
        let mut reversed = vec![BTreeMap::new(); self.0.len()];
        for (task, awaited) in self.0.iter().enumerate() {
            for (other, edge) in awaited {
                reversed[*other].insert(task, *edge);
            }
        }
        Self(reversed)
    }

    /// Runs each task once all that it waits for have ended. Gives none for a task that needs one which has not succeeded.
    pub async fn walk(&self, run: impl AsyncFn(usize) -> bool) -> Vec<Option<bool>> {
        let (followers, run) = (self.reversed().0, &run);
        let mut awaited: Vec<_> = self.0.iter().map(BTreeMap::len).collect();
        let mut ready: BTreeSet<_> = (0..awaited.len()).filter(|task| awaited[*task] == 0).collect();
        let (mut running, mut results) = (FuturesUnordered::new(), vec![None; awaited.len()]);
        loop {
            while running.len() < MOST_AT_ONCE
                && let Some(task) = ready.pop_first()
            {
                let can_run =
                    self.0[task].iter().all(|(other, edge)| *edge == Edge::ComesAfter || results[*other] == Some(true));
                running.push(async move { (task, if can_run { Some(run(task).await) } else { None }) });
            }
            let Some((task, result)) = running.next().await else { return results };
            results[task] = result;
            for follower in followers[task].keys() {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_failure_stops_the_tasks_that_need_it_and_not_those_that_only_come_after() {
        let waits = [
            vec![],
            vec![(0, Edge::Needs)],
            vec![(1, Edge::Needs)],
            vec![(0, Edge::ComesAfter), (2, Edge::ComesAfter)],
        ];
        let order = Order(waits.map(BTreeMap::from_iter).into());
        assert_eq!(order.walk(async |task| task != 0).await, [Some(false), None, None, Some(true)]);
    }
}
