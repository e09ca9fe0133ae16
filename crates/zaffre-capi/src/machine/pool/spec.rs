//! An AzureMachinePool's spec. Its template, with its identity and tags, reads as the spec of a machine.

use serde::Deserialize;
use serde_json::{Map, Value};
use zaffre_model::names::OWNER_TAG;
use zaffre_model::{Problem, Rules};
use zaffre_plan::decide;

use super::rollout::{Amount, DeletePolicy, Strategy};
use super::{Pool, SCALE_SET, id_in};
use crate::Context;
use crate::cluster::{Layout, id_under};
use crate::machine::spec::Spec;
use crate::machine::subject::{self, Subject};
use crate::machine::{defaults, items, text};

const ROLE: &str = "systemAssignedIdentityRole";
const BESIDE_TEMPLATE: [&str; 6] =
    ["providerID", "additionalTags", "identity", "userAssignedIdentities", "roleAssignmentName", ROLE];
/// Azure adds six characters to it, and Windows takes fifteen.
const LONGEST_WINDOWS_PREFIX: usize = 9;

pub(super) const MISFIT: &str = "does not fit the schema of an AzureMachinePool";

/// The fields that no machine has.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Own {
    pub location: String,
    orchestration_mode: String,
    pub platform_fault_domain_count: Option<i64>,
    pub zone_balance: Option<bool>,
    pub template: Template,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Template {
    /// How many minutes an instance is warned before its deletion.
    pub terminate_notification_timeout: Option<i64>,
}

impl Own {
    pub fn is_flexible(&self) -> bool {
        self.orchestration_mode == "Flexible"
    }
}

/// A pool with every default filled in.
pub(super) struct ScaleSet {
    pub subject: Subject,
    pub own: Own,
    pub zones: Vec<String>,
    /// The spec gives an SSH key.
    pub has_key: bool,
    /// For each network interface, whether the spec gives its subnet.
    pub names_subnet: Vec<bool>,
}

impl ScaleSet {
    pub fn new(context: Context<'_>, pool: Pool<'_>) -> Result<Self, Problem> {
        let (layout, stored) = (Layout::new(context)?, &pool.azure_machine_pool["spec"]);
        let (mut spec, own) = parse(stored).ok_or_else(|| Problem::invalid(format!("The spec {MISFIT}")))?;
        layout.refuse_unless_in_group(id_in(&spec.provider_id).as_ref())?;
        // CAPZ leaves the caching of a scale set's data disks to Azure.
        for (disk, given) in spec.profile.data_disks.iter_mut().zip(items(&stored["template"]["dataDisks"])) {
            text(&given["cachingType"]).clone_into(&mut disk.caching_type);
        }
        let id = id_under(&layout.group, SCALE_SET, &name(text(&pool.azure_machine_pool["metadata"]["name"]), &spec))?;
        let mut zones: Vec<_> = items(&pool.machine_pool["spec"]["failureDomains"]).iter().map(text).collect();
        zones.sort_unstable();
        zones.dedup();
        let (zones, has_key) =
            (zones.into_iter().map(str::to_owned).collect(), !spec.profile.ssh_public_key.is_empty());
        let names_subnet = spec.network_interfaces.iter().map(|interface| !interface.subnet_name.is_empty()).collect();
        Ok(Self { subject: Subject::of_scale_set(layout, spec, id), own, zones, has_key, names_subnet })
    }

    /// The other installation that manages the scale set, and so its instances, whatever their own tags say.
    pub fn rival<'a>(&self, live: &'a Value, rules: &Rules) -> Option<&'a str> {
        let is_set_by_spec = self.subject.additional_tags().keys().any(|name| name.eq_ignore_ascii_case(OWNER_TAG));
        decide::other_installation(live, rules).filter(|_| !is_set_by_spec)
    }

    pub fn provider_id(&self) -> String {
        self.subject.provider_id_of(&format!("virtualMachineScaleSets/{}", self.subject.name()))
    }
}

fn as_machine(spec: &Value) -> Value {
    let mut fields = spec["template"].as_object().cloned().unwrap_or_default();
    fields.extend(BESIDE_TEMPLATE.iter().filter_map(|field| Some(((*field).to_owned(), spec.get(field)?.clone()))));
    fields.into()
}

/// Reads a pool's spec, and fills in the defaults that follow from the spec alone.
pub(super) fn parse(spec: &Value) -> Option<(Spec, Own)> {
    let mut machine = subject::parse(&as_machine(spec)).ok()?;
    defaults::apply_own(&mut machine);
    Some((machine, Own::deserialize(spec).ok()?))
}

fn name(object_name: &str, spec: &Spec) -> String {
    if let Some(id) = id_in(&spec.provider_id) {
        return id.name().to_owned();
    }
    let is_too_long = spec.profile.is_windows() && object_name.len() > LONGEST_WINDOWS_PREFIX;
    match object_name.get(object_name.len().saturating_sub(5)..) {
        Some(end) if is_too_long => format!("win-{end}"),
        _ => object_name.to_owned(),
    }
}

/// The strategy, or the field of `rollingUpdate` that is no amount.
pub(super) fn strategy(spec: &Value) -> Result<Strategy, &'static str> {
    let given = &spec["strategy"]["rollingUpdate"];
    let amount = |field: &'static str, default| {
        let amount = match &given[field] {
            Value::Null => Some(Amount::Count(default)),
            Value::String(text) => text.strip_suffix('%').and_then(|digits| digits.parse().ok()).map(Amount::Percent),
            number => u32::deserialize(number).ok().map(Amount::Count),
        };
        amount.ok_or(field)
    };
    let delete_policy = match text(&given["deletePolicy"]) {
        "Newest" => DeletePolicy::Newest,
        "Random" => DeletePolicy::Random,
        _ => DeletePolicy::Oldest,
    };
    Ok(Strategy { max_surge: amount("maxSurge", 1)?, max_unavailable: amount("maxUnavailable", 0)?, delete_policy })
}

/// The defaults worth storing that the spec lacks, as a merge patch. See [`machine_defaults`](crate::machine_defaults).
pub fn pool_defaults(context: Context<'_>, pool: Pool<'_>) -> Result<Map<String, Value>, Problem> {
    let stored = as_machine(&pool.azure_machine_pool["spec"]);
    let mut template = defaults::worth_storing(ScaleSet::new(context, pool)?.subject.spec, &stored);
    let mut patch = Map::from_iter(template.remove_entry(ROLE));
    patch.extend((!template.is_empty()).then(|| ("template".to_owned(), template.into())));
    Ok(patch)
}
