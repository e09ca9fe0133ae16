//! What taking over would change, and what blocks it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::Value;
use zaffre_catalog::{Contract, crd};
use zaffre_model::names::record;
use zaffre_object::Meta;

use super::access::Access;
use super::api::{Api, each};
use super::crds::{Crd, Stage};
use super::object::{Converted, Remembered, is_packed};
use super::operators::{self, Product};
use super::release::{self, Release};
use super::report::{Report, about, counted};
use super::survey::Survey;
use super::{annotation, clusters, contract, items, keepers, memory, rights, text, workload_identity};
use zaffre_files::live::{Name, name_of, title};

/// The minor releases of ASO v2 whose stored objects are known.
const ASO_RELEASES: RangeInclusive<u32> = 8..=22;
const SUPPORTED: &str =
    "ASO v2.8 to v2.22 with its objects at versions of v2.20 or later, and CAPZ up to v1.28 at v1beta1";
const POLLER: &str = "serviceoperator.azure.com/poller-resume-token";
/// A webhook that is down may keep the API server waiting for 30 s.
const WEBHOOK_PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Plan {
    pub contract: Contract,
    pub memories: HashMap<Name, Remembered>,
    pub releases: BTreeMap<Name, Release>,
    /// One installation has claimed every object, so its claims can go, and zaffre may run in any namespace.
    pub drops_claims: bool,
    /// The namespaces of the installations whose settings must say that workload identity is relaxed.
    pub relaxed: Vec<String>,
    pub next_step: String,
}

/// The namespaces of the installations that have claimed objects.
pub(super) fn claims(survey: &Survey) -> BTreeSet<&str> {
    let all = survey.objects().filter_map(|(_, object)| annotation(object, record::OPERATOR_NAMESPACE));
    all.filter(|namespace| !namespace.is_empty()).collect()
}

impl Plan {
    pub async fn of(api: &Api, survey: &Survey, report: &mut Report) -> anyhow::Result<Self> {
        describe(survey, report);
        survey.crds.iter().filter(|crd| crd.stage != Stage::Zaffre).for_each(|crd| check_crd(crd, report));
        let converted = convert(survey, report);
        let running = operators::running(api, &survey.operators, &[Product::Aso, Product::Capz]).await?;
        if compare_with_webhook(api, survey, &converted, report).await? && running.is_empty() {
            report.blockers.push("ASO is still running: its conversion webhook answers. Stop it".to_owned());
        }
        report.blockers.extend(running);
        report.notes.extend(operators::unknown_settings(api, &survey.operators).await?);
        keepers::check(api, survey, report).await?;
        rights::check(api, survey.to_take_over(), &rights::to_webhooks("delete"), report).await?;

        let releases = release::plan(survey, &converted);
        let packed = survey.objects().filter(|(crd, object)| is_packed(crd.stage, object));
        let packed: Vec<_> =
            packed.map(|(_, object)| name_of(object)).filter(|name| converted.contains_key(name)).collect();
        let (mut access, staying) =
            (Access::new(api, survey), packed.iter().filter(|name| !releases.contains_key(name)));
        let memories = memory::gather((api, survey, &mut access), &converted, staying, report).await?;
        clusters::check(api, survey, &mut access, report).await?;
        let kept = converted.iter().filter(|(name, _)| !matches!(releases.get(name), Some(Release::Delete)));
        let relaxed = workload_identity::plan(api, &mut access, kept.map(|(_, one)| &one.object), report).await?;

        let (contract, claims) = (contract::choose(api, survey).await?, claims(survey));
        let next_step = next_step(&claims);
        let plan = Self { contract, memories, releases, drops_claims: claims.len() == 1, relaxed, next_step };
        plan.tell(survey, packed.len(), report);
        Ok(plan)
    }

    fn tell(&self, survey: &Survey, packed: usize, report: &mut Report) {
        let changes = &mut report.changes;
        changes.push("Back up the old CRDs, webhooks and objects".to_owned());
        changes.extend(self.relaxed.iter().map(|namespace| workload_identity::change(namespace)));
        if !survey.webhooks.is_empty() {
            changes.push(format!("Delete {}", counted(survey.webhooks.len(), "webhook configuration")));
        }
        if packed > 0 {
            let count = counted(packed, "object");
            let remembered = self.memories.values().filter(|it| it.memory.intent.is_some()).count();
            changes.push(format!("Store {count} at zaffre's versions, {remembered} with the memory of a write"));
        }
        for (name, release) in &self.releases {
            changes.push(match release {
                Release::Delete => format!("Delete {}, which CAPZ made for itself; its resource stays", title(name)),
                Release::Keep(why) => format!(
                    "Set {}, which CAPZ made for itself, to skip, since {why}; its resource will outlast the cluster, or hold up its deletion",
                    title(name)
                ),
            });
        }
        changes.push(format!("Replace {}", counted(survey.to_take_over().count(), "CRD")));
        if survey.to_take_over().any(Crd::is_of_capz) {
            changes.push(format!("Declare Cluster API's contract {}", self.contract));
        }
    }
}

fn describe(survey: &Survey, report: &mut Report) {
    for product in [Product::Aso, Product::Capz] {
        let crds: Vec<_> = survey.to_take_over().filter(|crd| crd.is_of_capz() == (product == Product::Capz)).collect();
        let objects = crds.iter().map(|crd| crd.objects.len()).sum();
        let releases = crds.iter().filter_map(|crd| crd.outline["metadata"]["labels"][crd::LABELS[1].0].as_str());
        let minor = |release: &&str| release.strip_prefix("v2.")?.split('.').next()?.parse::<u32>().ok();
        let release = releases.max_by_key(minor).filter(|_| product == Product::Aso);
        if let Some(release) = release.filter(|it| minor(it).is_none_or(|minor| !ASO_RELEASES.contains(&minor))) {
            report.notes.push(format!("ASO {release} is not a supported source, though its objects are checked alike"));
        }
        if !crds.is_empty() {
            let release = release.map(|release| format!(" {release}")).unwrap_or_default();
            let [objects, crds] = [counted(objects, "object"), counted(crds.len(), "CRD")];
            report.found.push(format!("{product}{release}: {objects} of {crds}"));
        }
    }
    let unserved = survey.crds.iter().filter(|crd| crd.kind.is_none()).map(|crd| crd.name.as_str());
    let unserved = unserved.collect::<Vec<_>>().join(", ");
    report
        .notes
        .extend((!unserved.is_empty()).then(|| format!("These CRDs stay, and nothing will serve them: {unserved}")));
    if survey.crds.iter().any(|crd| crd.stage == Stage::Interim) {
        report.found.push("An unfinished migration, which goes on where it stopped".to_owned());
    }
    report.found.push(format!("Supported sources are {SUPPORTED}"));
}

fn check_crd(crd: &Crd, report: &mut Report) {
    let name = &crd.name;
    let Some(kind) = crd.kind else {
        return report.blockers.extend(crd.objects.iter().map(|object| about(object, "zaffre lacks this kind")));
    };
    if Meta::of(&crd.outline).is_deleting() {
        report.blockers.push(format!("CRD {name} is being deleted"));
    }
    // CAPZ's objects are not written anew, so they must be stored at a version that stays.
    let stored = items(&crd.outline["status"]["storedVersions"]).iter().map(text);
    for version in stored.filter(|version| kind.is_cluster_api() && kind.version(version).is_none()) {
        report.blockers.push(format!("CRD {name} may store objects at {version}, which zaffre lacks; upgrade CAPZ"));
    }
}

/// Every object of one resource, as zaffre will read it.
fn convert(survey: &Survey, report: &mut Report) -> BTreeMap<Name, Converted> {
    let mut all = BTreeMap::new();
    for (crd, object) in survey.objects().filter(|(crd, _)| !crd.is_of_capz()) {
        let Some(kind) = crd.kind else { continue };
        match Converted::of(crd, kind, object) {
            Ok(one) => {
                if is_packed(crd.stage, object) {
                    let mistakes = zaffre_catalog::validate(one.version, &one.object["spec"]);
                    report.blockers.extend(mistakes.iter().map(|mistake| about(object, mistake)));
                    let is_at_work = annotation(object, POLLER).is_some_and(|token| !token.is_empty());
                    report
                        .blockers
                        .extend(is_at_work.then(|| about(object, "an operation is in flight; let ASO end it")));
                }
                all.insert(name_of(object), one);
            }
            Err(why) => report.blockers.push(about(object, why)),
        }
    }
    all
}

/// While ASO runs, each spec is held to what ASO itself makes of it. Returns whether its webhook answers.
async fn compare_with_webhook(
    api: &Api,
    survey: &Survey,
    converted: &BTreeMap<Name, Converted>,
    report: &mut Report,
) -> anyhow::Result<bool> {
    let served = survey.objects().filter(|(crd, _)| crd.has_webhook()).filter_map(|(crd, object)| {
        let one = converted.get(&name_of(object)).filter(|one| one.version.name != crd.storage)?;
        Some((crd.path_of(object, one.version.name), &one.object))
    });
    let served: Vec<_> = served.collect();
    let Some((first, _)) = served.first() else { return Ok(false) };
    if !matches!(tokio::time::timeout(WEBHOOK_PATIENCE, api.get(first)).await, Ok(Ok(_))) {
        return Ok(false);
    }
    let differs = async |(path, ours): &(String, &Value)| {
        let theirs = api.find(path).await.ok().flatten().unwrap_or_default();
        let is_same_object = theirs["metadata"]["resourceVersion"] == ours["metadata"]["resourceVersion"];
        let news = "zaffre and ASO read different specs from what is stored; apply it at ASO's newest stable version";
        Ok((is_same_object && theirs["spec"] != ours["spec"]).then(|| about(ours, news)))
    };
    report.blockers.extend(each(&served, differs).await?.into_iter().flatten());
    Ok(true)
}

fn next_step(claims: &BTreeSet<&str>) -> String {
    match claims.iter().copied().collect::<Vec<_>>().as_slice() {
        [] => "Install zaffre in ASO's namespace, with the same settings.".to_owned(),
        [namespace] => format!("Install zaffre in namespace {namespace}, with ASO's settings."),
        several => format!("Install one zaffre in each of the namespaces {}, with ASO's settings.", several.join(", ")),
    }
}
