//! The instances of a scale set, and which of them are outdated.

use jiff::Timestamp;
use serde_json::{Value, json};
use zaffre_catalog::quirks;
use zaffre_model::names::CLUSTER_TAG;
use zaffre_model::{Action, ArmId, Memory, Query, QueryKind, tag};

use super::spec::ScaleSet;
use crate::machine::{COMPUTE_VERSION, items, text};
use crate::round::{Round, Step, Stop};

/// The tag that outdates the instances up to the one whose [mark](Instance::mark) it holds. It is written along with
/// the model that follows theirs.
///
/// Azure's own `latestModelApplied` cannot tell, since new bootstrap data makes a new model too.
pub(super) const OUTDATED_UNTIL: &str = "zaffre-outdated-until";

/// Azure's refusal of another model has no code of its own.
const TOO_MANY_MODELS: &str = "models that may be referenced";

const IMAGE_FIELDS: [&str; 7] =
    ["id", "communityGalleryImageId", "sharedGalleryImageId", "publisher", "offer", "sku", "version"];

pub(super) struct Instance<'a> {
    pub id: ArmId,
    pub body: &'a Value,
}

/// The machines in a scale set.
pub(super) struct Listing<'a> {
    /// The oldest first.
    pub instances: Vec<Instance<'a>>,
    /// How many AzureMachines have joined it. They count towards its capacity, and are not the pool's.
    pub guests: u32,
}

/// Whether an id that an object gives is worth a read.
pub(super) fn could_be_in(group: &ArmId, id: &ArmId) -> bool {
    let types = ["Microsoft.Compute/virtualMachines", "Microsoft.Compute/virtualMachineScaleSets/virtualMachines"];
    id.lies_under(group) && types.iter().any(|arm_type| id.is_of_type(arm_type))
}

/// Whether a machine is one of a scale set's, by its id or else by its body.
pub(super) fn belongs_to(set: &ArmId, id: &ArmId, body: &Value) -> bool {
    let is_attached = text(&body["properties"]["virtualMachineScaleSet"]["id"]).eq_ignore_ascii_case(set.as_str());
    id.parent().as_ref() == Some(set) || is_attached
}

/// A machine that the scale set makes has the scale set's name in this tag.
pub(super) fn is_guest(set: &ArmId, id: &ArmId, body: &Value) -> bool {
    id.parent().as_ref() != Some(set) && body["tags"]["Name"] == id.name()
}

/// Lists the machines of a scale set. A `known` one, which has a member, is not taken for gone because a list misses it.
pub(super) fn list<'a, 'k>(
    set: &ScaleSet,
    live: &Value,
    known: impl Iterator<Item = &'k ArmId>,
    round: &mut Round<'a>,
) -> Step<Listing<'a>> {
    let (set_id, group) = (&set.subject.id, &set.subject.layout.group);
    let query = if live["properties"]["orchestrationMode"] == "Flexible" {
        let path = format!("{}/providers/Microsoft.Compute/virtualMachines", group.url_path());
        let filter = format!("'virtualMachineScaleSet/id' eq '{}'", set_id.as_str().replace('\'', "''"));
        Query { parameters: vec![("$filter".to_owned(), filter)], ..Query::new(QueryKind::List, path, COMPUTE_VERSION) }
    } else {
        Query::new(QueryKind::List, format!("{}/virtualMachines", set_id.url_path()), COMPUTE_VERSION)
    };
    let listed = items(round.read(query)?.ok_or(Stop::Pending)?).iter();
    let mut instances: Vec<_> =
        listed.filter_map(|body| Some(Instance { id: text(&body["id"]).parse().ok()?, body })).collect();
    let missed = known.filter(|id| could_be_in(group, id) && !instances.iter().any(|instance| instance.id == **id));
    let reads: Vec<_> = missed.map(|id| (id.clone(), round.read(Query::get(id, COMPUTE_VERSION)))).collect();
    for (id, read) in reads {
        instances.extend(read?.map(|body| Instance { id, body }));
    }
    instances.retain(|instance| belongs_to(set_id, &instance.id, instance.body));
    let guests = instances.extract_if(.., |instance| is_guest(set_id, &instance.id, instance.body)).count();
    // Azure numbers the instances of a uniform scale set, so a shorter name is an earlier one.
    instances.sort_by_cached_key(|instance| (instance.created(), instance.id.name().len(), instance.id.clone()));
    Ok(Listing { instances, guests: u32::try_from(guests).unwrap_or(u32::MAX) })
}

/// Once Azure refuses a further model, moves to its latest the instances that lack only newer bootstrap data.
pub(super) fn merge_models(live: &Value, instances: &[Instance<'_>], memory: &Memory, round: &mut Round<'_>) {
    let failure = memory.outcome.failure.as_ref().filter(|_| memory.outcome.in_flight.is_none());
    if !failure.is_some_and(|failure| failure.problem.message.contains(TOO_MANY_MODELS)) {
        return;
    }
    let lags = |one: &&Instance<'_>| {
        one.has_latest_model() == Some(false) && one.state() == "Succeeded" && !one.is_outdated(live)
    };
    let lagging: Vec<_> = instances.iter().filter(lags).map(|instance| &instance.id).collect();
    let Some(set) = lagging.first().and_then(|id| id.parent()) else { return };
    round.wants.actions.push(Action {
        path: format!("{}/manualupgrade", set.url_path()),
        api_version: COMPUTE_VERSION.to_owned(),
        body: Some(json!({ "instanceIds": lagging.iter().map(|id| id.name()).collect::<Vec<_>>() })),
    });
}

impl Instance<'_> {
    fn created(&self) -> Option<Timestamp> {
        text(&self.body["properties"]["timeCreated"]).parse().ok()
    }

    /// The instance's number; none in a flexible scale set.
    fn number(&self) -> Option<u64> {
        self.id.name().parse().ok()
    }

    /// The instance's place in the order of making: its time if Azure shows that, since numbers can be reused.
    pub fn mark(&self) -> Option<String> {
        self.created().map(|time| time.to_string()).or_else(|| self.number().map(|number| number.to_string()))
    }

    fn is_no_later_than(&self, mark: &str) -> bool {
        match mark.parse::<u64>() {
            Ok(last) => self.number().is_some_and(|number| number <= last),
            Err(_) => mark.parse().is_ok_and(|until| self.created().map_or(self.number().is_some(), |at| at <= until)),
        }
    }

    pub fn state(&self) -> &str {
        self.body["properties"]["provisioningState"].as_str().unwrap_or("Creating")
    }

    pub fn has_failed(&self) -> bool {
        quirks::has_failed(self.body)
    }

    pub fn has_failed_bootstrap(&self) -> bool {
        let is_watch = |extension: &&Value| text(&extension["name"]).ends_with(".Bootstrapping");
        items(&self.body["resources"]).iter().filter(is_watch).any(quirks::has_failed)
    }

    /// Whether Azure says that the instance has the latest model; none in a flexible scale set.
    pub fn has_latest_model(&self) -> Option<bool> {
        self.body["properties"]["latestModelApplied"].as_bool()
    }

    /// Whether the instance was made from an earlier model of `set`. Its image tells so even where CAPZ changed the model.
    pub fn is_outdated(&self, set: &Value) -> bool {
        let (own, model) = (&self.body["properties"], &set["properties"]["virtualMachineProfile"]);
        let size = self.body["sku"]["name"].as_str().or(own["hardwareProfile"]["vmSize"].as_str());
        // CAPZ leaves instances of an earlier size running, and so does a take-over.
        let is_ours = [CLUSTER_TAG, OUTDATED_UNTIL].iter().any(|name| tag(set, name).is_some());
        let has_other_size = is_ours && size.is_some_and(|size| !size.eq_ignore_ascii_case(text(&set["sku"]["name"])));
        let (image, wanted) = (&own["storageProfile"]["imageReference"], &model["storageProfile"]["imageReference"]);
        let differs = |field| wanted[field].as_str().is_some_and(|wanted| !is_image(wanted, text(&image[field])));
        let is_early = self.is_no_later_than(text(&set["tags"][OUTDATED_UNTIL]));
        has_other_size
            || image.is_object() && IMAGE_FIELDS.into_iter().any(differs)
            || is_early && self.has_latest_model() != Some(true)
    }
}

/// Compares a field of an image reference. An instance may show the version that Azure chose for a model with none.
fn is_image(wanted: &str, shown: &str) -> bool {
    let (wanted, shown) = (wanted.to_ascii_lowercase(), shown.to_ascii_lowercase());
    let image = wanted.strip_suffix("/versions/latest").unwrap_or(&wanted);
    let is_version_of_it = shown.strip_prefix(image).is_some_and(|rest| rest.starts_with("/versions/"));
    wanted == shown || wanted == "latest" || is_version_of_it
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_outdated(number: u32, properties: &Value, set: &Value) -> bool {
        let id = format!(
            "/subscriptions/s/resourceGroups/g/providers/{}/p/virtualMachines/{number}",
            super::super::SCALE_SET
        );
        Instance { id: id.parse().unwrap(), body: &json!({ "properties": properties }) }.is_outdated(set)
    }

    #[test]
    fn the_version_that_azure_chose_for_an_image_outdates_nothing() {
        let cases = [
            ("version", "latest", "1.2.3", false),
            ("version", "1.2.4", "1.2.3", true),
            ("id", "/images/a/Versions/latest", "/images/a/versions/1.2.3", false),
            ("id", "/images/a", "/images/a/versions/1.2.3", false),
            ("id", "/images/a", "/images/ab/versions/1.2.3", true),
            ("id", "/images/a/versions/1.2.3", "/images/a/versions/1.2.30", true),
        ];
        for (field, wanted, shown, expected) in cases {
            let profile = |value| json!({ "storageProfile": { "imageReference": { field: value } } });
            let set = json!({ "properties": { "virtualMachineProfile": profile(wanted) } });
            assert_eq!(is_outdated(0, &profile(shown), &set), expected, "{wanted} {shown}");
        }
    }

    #[test]
    fn the_tag_outdates_by_time_or_else_by_number() {
        let noon = "2026-01-01T12:00:00Z";
        let cases = [
            (noon, 9, json!({ "timeCreated": "2026-01-01T12:00:00.0000000+00:00" }), true),
            (noon, 0, json!({ "timeCreated": "2026-01-01T12:00:00.1+00:00" }), false),
            (noon, 0, json!({ "latestModelApplied": false }), true),
            ("9", 9, json!({ "latestModelApplied": false }), true),
            ("9", 9, json!({ "latestModelApplied": true }), false),
            ("9", 10, json!({ "latestModelApplied": false }), false),
            ("", 0, json!({ "latestModelApplied": false }), false),
        ];
        for (mark, number, properties, expected) in cases {
            let set = json!({ "tags": { OUTDATED_UNTIL: mark } });
            assert_eq!(is_outdated(number, &properties, &set), expected, "{mark} {number} {properties}");
        }
    }
}
