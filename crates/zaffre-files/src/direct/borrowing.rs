//! The groups and networks that AKS clusters lie in without owning them. A command asks Azure whose they are.

use std::sync::Arc;

use futures::future::join_all;
use serde_json::Value;
use zaffre_capi::aks::{self, Tenure};
use zaffre_model::names::setting::RECONCILE_POLICY;
use zaffre_model::{Answer, ArmId, Policy, Problem, Query, Secrets};

use super::azure::Azure;
use super::work::{Task, Work};
use crate::offline::Findings;

impl Work {
    /// Turns to `skip` each object that may borrow and finds someone else's resource.
    ///
    /// Gives none if `findings` has gained an error.
    pub(super) async fn borrowing(work: Option<Self>, azure: &Azure, findings: &mut Findings) -> Option<Self> {
        let mut work = work?;
        let mut candidates: Vec<_> =
            work.tasks.iter_mut().filter(|task| task.resource.embedding.borrower.is_some()).collect();
        if candidates.is_empty() {
            return Some(work);
        }
        let verdicts = join_all(candidates.iter().map(|task| is_borrowed(task, azure))).await;
        for (task, verdict) in candidates.iter_mut().zip(verdicts) {
            match verdict {
                Ok(false) => {}
                Ok(true) => {
                    if !task.is_live && task.record.version.spec.field("tags").is_none() {
                        let doubt = "the subnet exists in a borrowed network, so it is only read, even if an earlier apply made it";
                        findings.warnings.push(task.resource.say(doubt));
                    }
                    let manifest = &mut Arc::make_mut(&mut task.resource).manifest;
                    manifest.object["metadata"]["annotations"][RECONCILE_POLICY] = "skip".into();
                    task.controls.rules.policy = Policy::Skip;
                }
                Err(problem) => findings.errors.push(task.resource.say(problem)),
            }
        }
        work.arrange();
        findings.errors.is_empty().then_some(work)
    }
}

async fn is_borrowed(task: &Task, azure: &Azure) -> Result<bool, Problem> {
    let cluster = task.resource.embedding.borrower.as_deref().unwrap_or_default();
    let is_remembered = task.is_live && Tenure::of(&task.record.object(), &Value::Null, cluster) == Tenure::Own;
    let Some(wanted) = task.preview().filter(|wanted| wanted.id.is_known() && !is_remembered) else { return Ok(false) };
    let read = async |id: &ArmId| {
        let query = Query::get(id, &wanted.api_version);
        // One stale 404 would have the command write to a resource that is someone else's.
        for _ in 0..2 {
            if let Answer::Found(body) = azure.read(&query, &Secrets::default()).await? {
                return Ok(Some(body));
            }
        }
        Ok::<_, Problem>(None)
    };
    let Some(mut body) = read(&wanted.id).await? else { return Ok(false) };
    // A subnet has no tags, and is its network's.
    if let Some(network) = wanted.id.parent().filter(|_| task.record.version.spec.field("tags").is_none()) {
        body = read(&network).await?.unwrap_or_default();
    }
    Ok(!aks::is_tagged_for(cluster, &body))
}
