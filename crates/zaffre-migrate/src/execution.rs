//! The writes of a take-over, in an order that is safe to stop at any point.

use std::collections::HashMap;

use anyhow::{anyhow, ensure};
use serde_json::Value;
use zaffre_capi::contract::Part;
use zaffre_catalog::{CLUSTER_API_GROUP, Kind, crd};
use zaffre_model::names::record;
use zaffre_object::Meta;

use super::api::{Api, each};
use super::backup::Backup;
use super::crds::{Crd, MARK, Stage};
use super::managers::Passage;
use super::object::{self, Converted, is_packed};
use super::plan::Plan;
use super::release::Release;
use super::report::about;
use super::survey::Survey;
use super::{contract, owners, remove, remove_finalizers, workload_identity};
use zaffre_command::terminal;
use zaffre_files::live::name_of;

pub(super) async fn run(api: &Api, survey: &Survey, plan: &Plan, backup: &Backup) -> anyhow::Result<()> {
    let crds: Vec<_> = survey.to_take_over().filter_map(|crd| Some((crd, crd.kind?))).collect();
    let (of_capz, of_aso): (Vec<_>, Vec<_>) = crds.iter().copied().partition(|(crd, _)| crd.is_of_capz());
    let objects = || of_aso.iter().flat_map(|&(crd, kind)| crd.objects.iter().map(move |object| (crd, kind, object)));
    let mut passages = HashMap::new();
    for (crd, kind) in crds.iter().filter(|(crd, _)| !crd.objects.is_empty()) {
        // After an interrupted run, only the backup has the old schemas.
        let old = backup.crd(&crd.name)?.unwrap_or_default();
        passages.insert(&crd.name, Passage::between(&old, &crd::definition(kind, plan.contract)));
    }

    // First, since the objects lose the claims that tell a later run which installation is theirs.
    each(&plan.relaxed, async |namespace| workload_identity::relax(api, namespace).await).await?;

    // With their operator stopped, they refuse every write.
    terminal::note("Deleting the webhooks");
    each(&survey.webhooks, async |(path, webhooks)| api.delete(path, &webhooks["metadata"]["uid"]).await).await?;

    terminal::note("Rewriting the objects");
    each(&of_aso, async |(crd, kind)| crd.open(api, kind, crd.versions(), kind.storage.name).await).await?;
    each(objects(), async |(crd, kind, one)| rewrite(api, crd, kind, one, plan, &passages[&crd.name]).await).await?;
    owners::repoint_others(api, survey, &successor).await?;
    let identities = of_capz.iter().filter(|(_, kind)| Part::of(kind) == Some(Part::Identity));
    let identities = identities.flat_map(|(crd, _)| crd.each_object()).map(|(crd, one)| crd.path_of(one, &crd.storage));
    each(identities, async |path| api.rewrite([&path; 2], release_identity).await).await?;

    // Only now that all of them are disarmed, since the garbage collector deletes those under the first that goes.
    let released =
        objects().filter(|(.., object)| matches!(plan.releases.get(&name_of(object)), Some(Release::Delete)));
    let delete = async |(crd, kind, object): (&Crd, &Kind, &Value)| {
        api.delete(&crd.path_of(object, kind.storage.name), &object["metadata"]["uid"]).await
    };
    each(released, delete).await?;

    // No version goes before every object has left it, and no longer names it in an owner reference.
    terminal::note("Replacing the CRDs");
    each(&of_aso, async |(crd, kind)| ensure_rewritten(api, crd, kind).await).await?;
    let close = async |&(crd, kind): &(&Crd, &Kind)| {
        // Only now, so that Cluster API finds a status in the other contract's shape for as short a time as can be.
        if kind.is_cluster_api() && !crd.objects.is_empty() {
            crd.open(api, kind, crd.versions(), kind.storage.name).await?;
            contract::restate(api, crd, plan.contract).await?;
            passages[&crd.name].carry_all(api, crd, kind.storage.name).await?;
        }
        crd.close(api, &crd::definition(kind, plan.contract)).await
    };
    each(&crds, close).await.map(drop)
}

fn successor(group: &str, kind: &str, version: &str) -> Option<String> {
    let kind = zaffre_catalog::kind(group, kind).filter(|kind| kind.version(version).is_none())?;
    Some(kind.storage.name.to_owned())
}

/// Earlier releases of CAPZ hold an identity by a finalizer for each cluster, which nobody would take off.
#[expect(clippy::unnecessary_wraps, reason = "it is given to rewrite")]
fn release_identity(identity: &mut Value) -> anyhow::Result<()> {
    // One that is being deleted would go at once, though its clusters need it.
    if !Meta::of(identity).is_deleting() {
        remove_finalizers(identity, |name| {
            name.starts_with("azure") && name.contains(&format!(".{CLUSTER_API_GROUP}/"))
        });
    }
    Ok(())
}

async fn rewrite(
    api: &Api,
    crd: &Crd,
    kind: &'static Kind,
    surveyed: &Value,
    plan: &Plan,
    passage: &Passage,
) -> anyhow::Result<()> {
    let (name, version) = (name_of(surveyed), kind.storage.name);
    // A server that has not yet seen the interim CRD prunes nothing at the version that the old one stored.
    let [from, to] = [&crd.storage, version].map(|version| crd.path_of(surveyed, version));
    let convert = |stored: &mut Value| {
        let is_as_planned =
            stored["metadata"]["uid"] == surveyed["metadata"]["uid"] && stored["spec"] == surveyed["spec"];
        ensure!(is_as_planned, about(surveyed, "it was changed meanwhile"));
        *stored = Converted::of(crd, kind, stored).map_err(|why| anyhow!(about(surveyed, why)))?.object;
        if let Some(memory) = plan.memories.get(&name) {
            object::remember(stored, memory);
        }
        if let Some(release) = plan.releases.get(&name) {
            release.disarm(stored);
        }
        if plan.drops_claims {
            remove(stored, "/metadata/annotations", record::OPERATOR_NAMESPACE);
        }
        owners::repoint(stored, &successor);
        object::mark(stored, kind, version, passage);
        Ok(())
    };
    if is_packed(crd.stage, surveyed) || !is_finished(surveyed) || plan.releases.contains_key(&name) {
        api.rewrite([&from, &to], convert).await?;
    }
    let finish = |stored: &mut Value| {
        object::unmark(stored, kind, version);
        Ok(())
    };
    api.rewrite([&from, &to], finish).await
}

fn is_finished(object: &Value) -> bool {
    !is_packed(Stage::Interim, object) && object.get(MARK).is_none() && !owners::is_outdated(object, &successor)
}

/// Catches an object that was made after the survey.
async fn ensure_rewritten(api: &Api, crd: &Crd, kind: &Kind) -> anyhow::Result<()> {
    for object in api.list(&crd.collection(kind.storage.name)).await? {
        ensure!(is_finished(&object), about(&object, "it was made or changed meanwhile"));
    }
    Ok(())
}
