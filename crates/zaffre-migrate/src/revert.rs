//! The way back: the objects as they are now, under the CRDs and webhooks of the backup.
//!
//! Each object is stored at the version that it was written for. ASO's webhook converts from there when it is read,
//! and so fills the property bags itself.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context as _;
use serde_json::{Value, json};
use zaffre_catalog::{Contract, Kind, crd};
use zaffre_model::names::{CREDENTIAL_FINALIZER, record};
use zaffre_model::{ArmId, names};

use super::api::{Api, each};
use super::backup::Backup;
use super::crds::{Crd, Stage};
use super::managers::Passage;
use super::object::{self, Converted, ORIGINAL_VERSION};
use super::operators::{self, ADMISSION, Product};
use super::report::{Report, about, counted};
use super::survey::Survey;
use super::{annotation, contract, items, owners, plan, remove, remove_finalizers, rights, text};
use zaffre_command::terminal;

/// Under the old operator these would go stale, and mislead a later take-over.
const RECORDS: [&str; 4] = [record::INTENT, record::DIRECTORY_ID, record::CREDENTIAL, record::RELEASED_CHILDREN];
/// Without these, the old operator would write or delete what zaffre has been told not to.
const SAFEGUARDS: [&str; 4] = [
    names::setting::DELETION_PROTECTION,
    names::setting::DELETION_DELAY,
    names::setting::IGNORE_FIELDS,
    names::setting::DRIFT,
];

const POLICIES: [&str; 2] = ["validatingadmissionpolicybindings", "validatingadmissionpolicies"];

/// One CRD that goes back.
struct Returning<'a> {
    crd: &'a Crd,
    kind: &'static Kind,
    /// The backup's.
    old: Crd,
    /// The objects of one resource, by the version to store them at.
    by_version: BTreeMap<&'static str, Vec<&'a Value>>,
}

pub(super) struct Revert<'a> {
    survey: &'a Survey,
    backup: &'a Backup,
    crds: Vec<Returning<'a>>,
    /// Those that the cluster lacks.
    webhooks: Vec<Value>,
}

impl<'a> Revert<'a> {
    pub async fn of(api: &Api, survey: &'a Survey, backup: &'a Backup, report: &mut Report) -> anyhow::Result<Self> {
        let mut crds = Vec::new();
        for (crd, kind) in
            survey.crds.iter().filter(|crd| crd.stage != Stage::Old).filter_map(|crd| Some((crd, crd.kind?)))
        {
            let Some(old) = backup.crd(&crd.name)?.map(Crd::new) else {
                let news = "the backup has no CRD for it; delete it, with detach-on-delete to keep its resource";
                report.blockers.extend(crd.objects.iter().map(|object| about(object, news)));
                continue;
            };
            let mut returning = Returning { crd, kind, old, by_version: BTreeMap::new() };
            crd.objects.iter().for_each(|object| returning.add(object, report));
            crds.push(returning);
        }
        let mut webhooks = backup.webhooks()?;
        let is_same = |one: &Value, other: &Value| {
            one["kind"] == other["kind"] && one["metadata"]["name"] == other["metadata"]["name"]
        };
        webhooks.retain(|saved| !survey.webhooks.iter().any(|(_, present)| is_same(saved, present)));
        if !crds.is_empty() {
            report.blockers.extend(
                operators::running(api, &survey.operators, &[Product::Zaffre, Product::Aso, Product::Capz]).await?,
            );
            let to_admission = [rights::to_webhooks("create"), POLICIES.map(|plural| ["delete", plural])].concat();
            rights::check(api, crds.iter().map(|one| one.crd), &to_admission, report).await?;
        }
        let objects = crds.iter().map(|one| one.crd.objects.len()).sum();
        report.changes.push(format!(
            "Restore {}, and keep their {}",
            counted(crds.len(), "CRD"),
            counted(objects, "object")
        ));
        report.changes.push(format!("Restore {}", counted(webhooks.len(), "webhook configuration")));
        report.notes.push("When ASO starts, it writes every resource that it manages, as on any start".to_owned());
        Ok(Self { survey, backup, crds, webhooks })
    }

    pub async fn run(&self, api: &Api) -> anyhow::Result<()> {
        let successor = |group: &str, kind: &str, version: &str| {
            let owner = self.crds.iter().find(|one| (one.kind.group, one.kind.name) == (group, kind))?;
            owner.old.versions().all(|served| served != version).then(|| owner.old.storage.clone())
        };
        let drops_claims = plan::claims(self.survey).len() == 1;
        // They go first, since a run that finds every CRD restored no longer knows of them.
        for policy in crd::admission_policies(self.crds.iter().map(|one| one.kind)) {
            for plural in POLICIES {
                api.delete(&format!("{ADMISSION}/{plural}/{}", policy.name), &Value::Null).await?;
            }
        }
        terminal::note("Rewriting the objects");
        // Every owner is served at its old version before a reference names that.
        each(&self.crds, async |one| one.open(api, &one.crd.storage).await).await?;
        each(&self.crds, async |one| one.rewrite(api, self.backup, &successor, drops_claims).await).await?;
        owners::repoint_others(api, self.survey, &successor).await?;
        let is_held = |(_, store): &&(String, Value)| {
            items(&store["metadata"]["finalizers"]).contains(&json!(CREDENTIAL_FINALIZER))
        };
        each(self.survey.stores.iter().filter(is_held), async |(path, _)| api.rewrite([path; 2], forget).await).await?;

        terminal::note("Restoring the CRDs and the webhooks");
        each(&self.crds, async |one| one.close(api, self.backup).await).await?;
        for saved in &self.webhooks {
            let mut new = saved.clone();
            new["metadata"] = ["name", "labels", "annotations"]
                .into_iter()
                .map(|field| (field, saved["metadata"][field].clone()))
                .collect();
            api.create(&format!("{ADMISSION}/{}s", text(&saved["kind"]).to_lowercase()), &new).await?;
        }
        Ok(())
    }
}

impl<'a> Returning<'a> {
    fn add(&mut self, object: &'a Value, report: &mut Report) {
        let memory = &object["status"]["zaffre"];
        let mut outcomes = memory["resources"].as_object().into_iter().flat_map(|all| all.values()).chain([memory]);
        if outcomes.any(|outcome| outcome["inFlight"]["operation"].is_object()) {
            report.blockers.push(about(object, "an operation is in flight; let zaffre end it"));
        }
        for name in SAFEGUARDS.into_iter().filter(|name| annotation(object, name).is_some()) {
            report.notes.push(about(object, format!("the old operator ignores {name}")));
        }
        // An interrupted take-over has not reached it, so it is as ASO left it.
        if self.kind.is_cluster_api() || object["spec"].get(ORIGINAL_VERSION).is_some() {
            return;
        }
        match Converted::of(self.crd, self.kind, object) {
            Ok(one) if self.old.versions().any(|served| served == one.version.name) => {
                // One object that ASO's webhook cannot read makes every list of its kind fail.
                let mistakes = zaffre_catalog::validate(one.version, &one.object["spec"]);
                report.blockers.extend(mistakes.iter().map(|mistake| about(object, mistake)));
                let beyond = zaffre_plan::principals::field_beyond_aso(&one.subject());
                report.blockers.extend(beyond.map(|field| about(object, format!("ASO lacks spec.{field}"))));
                self.by_version.entry(one.version.name).or_default().push(object);
            }
            Ok(one) => report.blockers.push(about(object, format!("the old CRD lacks version {}", one.version.name))),
            Err(why) => report.blockers.push(about(object, why)),
        }
    }

    async fn open(&self, api: &Api, storage: &str) -> anyhow::Result<()> {
        let versions: BTreeSet<_> = self.crd.versions().chain(self.old.versions()).collect();
        self.crd.open(api, self.kind, versions, storage).await
    }

    async fn close(&self, api: &Api, backup: &Backup) -> anyhow::Result<()> {
        let Self { crd, kind, .. } = *self;
        if kind.is_cluster_api() {
            contract::restate(api, crd, Contract::V1Beta1).await?;
            self.passage(backup)?.carry_all(api, crd, &self.old.storage).await?;
        }
        crd.close(api, &self.saved(backup)?).await
    }

    /// The whole CRD of the backup.
    fn saved(&self, backup: &Backup) -> anyhow::Result<Value> {
        backup.crd(&self.crd.name)?.context("the backup has changed")
    }

    fn passage(&self, backup: &Backup) -> anyhow::Result<Passage> {
        Ok(Passage::between(&crd::definition(self.kind, Contract::V1Beta1), &self.saved(backup)?))
    }

    async fn rewrite(
        &self,
        api: &Api,
        backup: &Backup,
        successor: owners::Successor<'_>,
        drops_claims: bool,
    ) -> anyhow::Result<()> {
        let Self { crd, kind, .. } = *self;
        if kind.is_cluster_api() {
            let paths = crd.objects.iter().map(|object| crd.path_of(object, &crd.storage));
            return each(paths, async |path| api.rewrite([&path; 2], forget).await).await.map(drop);
        }
        let passage = self.passage(backup)?;
        for (&version, objects) in &self.by_version {
            self.open(api, version).await?;
            let store = |stored: &mut Value| {
                forget(stored)?;
                as_aso_needs_it(stored, kind, version);
                if drops_claims {
                    remove(stored, "/metadata/annotations", record::OPERATOR_NAMESPACE);
                }
                owners::repoint(stored, successor);
                object::mark(stored, kind, version, &passage);
                Ok(())
            };
            let finish = |stored: &mut Value| {
                object::unmark(stored, kind, version);
                Ok(())
            };
            let rewrite_one = async |object: &&Value| {
                let paths = [&crd.storage, version].map(|version| crd.path_of(object, version));
                api.rewrite([&paths[0], &paths[1]], store).await?;
                api.rewrite([&paths[0], &paths[1]], finish).await
            };
            each(objects, rewrite_one).await?;
        }
        Ok(())
    }
}

#[expect(clippy::unnecessary_wraps, reason = "it is given to rewrite")]
fn forget(object: &mut Value) -> anyhow::Result<()> {
    for name in RECORDS {
        remove(object, "/metadata/annotations", name);
    }
    remove_finalizers(object, |name| name == CREDENTIAL_FINALIZER);
    Ok(())
}

fn as_aso_needs_it(object: &mut Value, kind: &Kind, version: &str) {
    // ASO's webhook fills in the name when an object is made, and its controller relies on that.
    let takes_name = kind.version(version).is_some_and(|version| version.spec.field("azureName").is_some());
    if takes_name && text(&object["spec"]["azureName"]).is_empty() && object["spec"]["azureNameFromConfig"].is_null() {
        let id = annotation(object, record::RESOURCE_ID).and_then(|id| id.parse::<ArmId>().ok());
        // The id of a user may have more than its name, such as a host.
        let id = id.filter(|_| kind.principal().is_none());
        object["spec"]["azureName"] = id.as_ref().map_or(text(&object["metadata"]["name"]), ArmId::name).into();
    }
    object["metadata"]["annotations"][record::VERSION] = version.into();
    remove(object, "/status", "zaffre");
}
