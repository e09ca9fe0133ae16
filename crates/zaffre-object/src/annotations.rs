//! The annotations of an object or a Namespace that users set for zaffre.

use std::collections::BTreeMap;

use serde_json::Value;
use zaffre_capi::contract::Part;
use zaffre_capi::{aks, pool, zone};
use zaffre_model::names::{label, record, setting};
use zaffre_model::{Mistake, MistakeKind, Problem, Reason};

use crate::{Meta, near_miss};

/// The policies, which may stand on a Namespace too.
pub(crate) const INHERITED: [&str; 7] = [
    setting::RECONCILE_POLICY,
    setting::DRIFT,
    setting::ADOPTION,
    setting::DELETION_PROTECTION,
    setting::DELETION_DELAY,
    setting::DELETE_FOREIGN,
    setting::SYNC_PERIOD,
];
pub(crate) const OBJECT_ONLY: [&str; 9] = [
    setting::CREDENTIAL_FROM,
    setting::USE_GLOBAL_CREDENTIAL,
    setting::IGNORE_FIELDS,
    setting::OMIT_FIELDS,
    setting::READY_STATES,
    setting::CHECK_NOW,
    setting::DELETE_RELEASED_CHILDREN,
    setting::TAKE_OVER_FROM,
    setting::IMPORTED,
];
const ONE_RESOURCE_ONLY: [&str; 3] = [setting::CREDENTIAL_FROM, setting::USE_GLOBAL_CREDENTIAL, setting::IGNORE_FIELDS];
/// For all else, an instance of a pool follows the pool.
const OF_POOL_MACHINE: [&str; 3] = [setting::RECONCILE_POLICY, setting::DELETION_PROTECTION, setting::CHECK_NOW];
/// The annotations and labels that zaffre itself writes.
const RECORDS: [&str; 15] = [
    record::DIRECTORY_ID,
    record::INTENT,
    record::VERSION,
    record::CREDENTIAL,
    record::RELEASED_CHILDREN,
    record::GENERATED_NAME,
    record::LINK_NAME,
    record::RESOURCE_ID,
    record::OPERATOR_NAMESPACE,
    record::LATEST_GENERATION,
    label::OWNER_NAME,
    label::OWNER_GROUP_KIND,
    label::OWNER_UID,
    label::LAST_RECONCILED_VERSION,
    aks::MARK,
];

/// The settings, with whatever looks like one and is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Annotations {
    settings: BTreeMap<String, String>,
    /// The name of a label that looks like a policy.
    misplaced: Option<Box<str>>,
}

fn is_known(name: &str) -> bool {
    INHERITED.contains(&name) || OBJECT_ONLY.contains(&name)
}

fn invalid(fault: impl Into<Mistake>, advice: &str) -> Problem {
    Problem::error(Reason::InvalidPolicy, Mistake::advised(fault, advice))
}

impl Annotations {
    /// Keeps the known annotations, and those that may be misspelt ones so that they can be reported.
    pub fn pick<'a>(
        annotations: impl IntoIterator<Item = (&'a str, &'a str)>,
        labels: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let is_record = |name: &str| RECORDS.contains(&name) || zaffre_capi::RECORDS.contains(&name);
        let is_like_a_policy = |name: &str| !is_record(name) && near_miss::meant(name, &INHERITED).is_some();
        let is_setting = |name: &str| {
            is_known(name) || if name.starts_with("zaffre.dev/") { !is_record(name) } else { is_like_a_policy(name) }
        };
        let settings = annotations.into_iter().filter(|(name, _)| is_setting(name));
        Self {
            settings: settings.map(|(name, value)| (name.into(), value.into())).collect(),
            misplaced: labels.into_iter().find(|name| is_like_a_policy(name)).map(Box::from),
        }
    }

    /// Those of a whole object, which may be null. The creation mode `AdoptOnly` is the policy `skip` by another name.
    pub fn of(object: &Value) -> Self {
        let meta = Meta::of(object);
        let only_reads =
            zaffre_plan::principals::directory::only_adopts(object).then_some((setting::RECONCILE_POLICY, "skip"));
        Self::pick(meta.annotations().chain(only_reads), meta.labels().map(|(name, _)| name))
    }

    /// The value of one.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(String::as_str)
    }

    /// Those of a Cluster API object that govern it as they would any other. The rest is for its recipe, or refused.
    pub fn for_part(&self, part: Part) -> Result<Self, Problem> {
        let is_misplaced = |name: &&str| match part {
            Part::PoolMachine => is_known(name) && !OF_POOL_MACHINE.contains(name),
            _ => ONE_RESOURCE_ONLY.contains(name),
        };
        if let Some(name) = self.settings.keys().map(String::as_str).find(is_misplaced) {
            let is_holder = Part::HOLDERS.contains(&part);
            let place = if is_holder { "object of an AKS cluster's own kinds" } else { part.kind().name };
            return Err(invalid(format!("The annotation {name} has no meaning on an {place}"), "remove it"));
        }
        let mut common = self.clone();
        common.settings.retain(|name, _| part != Part::Cluster || !zone::ANNOTATIONS.contains(&name.as_str()));
        common.settings.retain(|name, _| part != Part::Pool || name != pool::REPLACE_ON_EDIT);
        Ok(common)
    }

    /// A misspelt or misplaced protection must not pass for none.
    pub(crate) fn refuse_doubts(&self, is_of_namespace: bool) -> Result<(), Problem> {
        let place = if is_of_namespace { "a Namespace" } else { "an object" };
        // ASO passes over the credential on a Namespace, so manifests written for it may have it there.
        let is_at_home = |name: &str| {
            if is_of_namespace { INHERITED.contains(&name) || name == setting::CREDENTIAL_FROM } else { is_known(name) }
        };
        if let Some(name) = self.settings.keys().find(|name| !is_at_home(name)) {
            let meant = near_miss::meant(name, &INHERITED);
            let fault = format!("{name} is not an annotation that zaffre knows on {place}");
            let to = meant.map(|meant| format!(" to {meant},")).unwrap_or_default();
            let kind = meant.map_or(MistakeKind::Other, MistakeKind::SlipFor);
            return Err(invalid(Mistake::of_kind(kind, fault), &format!("correct it{to} or remove it")));
        }
        let Some(label) = &self.misplaced else { return Ok(()) };
        let meant = near_miss::meant(label, &INHERITED).unwrap_or(label);
        let advice = format!("remove it, and set the annotation {meant}");
        Err(invalid(format!("The label {label} has no effect on {place}"), &advice))
    }
}
