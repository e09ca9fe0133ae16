//! What is asked of the scale set in one pass.
//!
//! The bootstrap data changes every few minutes, and Azure counts each change as a new model. So at rest the data is
//! left alone, and it is sent along with a write that makes or prepares new instances. Whether Azure has it is told by
//! CAPZ's tag, which outlasts a move, as a digest keyed with the Secret's UID would not.

use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use zaffre_model::{Desired, Difference, Digest, Expectation, FieldPath, Intent, Memory, Secrets, Step};
use zaffre_plan::compare::{self, WRITE_ONLY_FIELDS};
use zaffre_plan::decide;

use super::instances::OUTDATED_UNTIL;
use super::model::in_profile;
use crate::machine::interfaces::POOLS;
use crate::machine::profile::FirstBoot;
use crate::machine::subject::Subject;
use crate::machine::{Bootstrap, items};

const DATA_HASH: &str = "capz-custom-data-hash";
const PROFILE: &str = "properties.virtualMachineProfile.";

/// The bootstrap data, ready to be sent.
pub(super) struct Boot {
    data: FirstBoot,
    pub secrets: Secrets,
    hash: String,
}

impl Boot {
    pub fn new(subject: &Subject, bootstrap: Bootstrap<'_>) -> Self {
        let data = FirstBoot::new(subject, bootstrap);
        let secrets = data.secrets(&["properties", "virtualMachineProfile", "osProfile"], bootstrap);
        let hash = Sha256::digest(&data.custom_data).iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>();
        Self { data, secrets, hash: hash.concat() }
    }

    /// `annotations` are those of the AzureMachinePool, where CAPZ kept the hash until its release 1.21.
    pub fn is_in(&self, live: &Value, annotations: &Value) -> bool {
        let earlier_place = &annotations["sigs.k8s.io/cluster-api-provider-azure-vmss-custom-data-hash"];
        *live["tags"].get(DATA_HASH).unwrap_or(earlier_place) == self.hash
    }
}

/// The forms in which one model is asked for.
pub(super) struct Forms<'a> {
    pub model: &'a Desired,
    pub boot: Option<&'a Boot>,
    /// Null for a scale set that does not exist.
    pub live: &'a Value,
    /// Any edit of the template outdates the instances, not only one of the size or the image.
    pub replaces_on_edit: bool,
}

/// How the scale set stands to the model.
pub(super) struct Gap {
    /// The request that Azure is still working on.
    pub under_way: Option<Desired>,
    /// Azure shows instances to be made otherwise than the model says, or lacks an edit of that kind.
    pub has_other_model: bool,
    /// Azure lacks an edit of the spec.
    pub is_edited: bool,
    /// That edit outdates the instances.
    pub outdates: bool,
    /// The paths of that edit which the running instances do not get, if it does not outdate them.
    pub for_new_instances: Vec<String>,
}

impl Forms<'_> {
    /// Leaves the capacity and the bootstrap data as Azure has them.
    pub fn resting(&self) -> Desired {
        let mut desired = self.model.clone();
        desired.ignored.extend(["osProfile.customData", "osProfile.adminPassword"].map(in_profile));
        let at_top = [["sku", "capacity"], ["tags", DATA_HASH], ["tags", OUTDATED_UNTIL]];
        desired.ignored.extend(at_top.map(FieldPath::of_keys));
        desired
    }

    /// Sends the bootstrap data, and perhaps raises the capacity or outdates the instances made up to a mark.
    pub fn sending(&self, capacity: Option<u32>, outdated_until: Option<&str>) -> Option<Desired> {
        let (boot, mut desired) = (self.boot?, self.model.clone());
        let body = &mut desired.body;
        for (field, value) in boot.data.fields() {
            body["properties"]["virtualMachineProfile"]["osProfile"][field] = value.as_str().into();
        }
        body["tags"][DATA_HASH] = boot.hash.as_str().into();
        if let Some(mark) = outdated_until.or(self.live["tags"][OUTDATED_UNTIL].as_str()) {
            body["tags"][OUTDATED_UNTIL] = mark.into();
        }
        if let Some(capacity) = capacity {
            body["sku"]["capacity"] = capacity.into();
            // A capacity below one that was raised meanwhile would delete instances that nobody has drained.
            desired.expects = self.live["etag"].as_str().map(|etag| Expectation::ETag(etag.to_owned()));
        } else {
            desired.ignored.push(FieldPath::of_keys(["sku", "capacity"]));
        }
        desired.secrets = boot.secrets.clone();
        Some(desired)
    }

    /// Whether the last request was for this very capacity, and has ended well. An instance has gone since, and the
    /// same request again would be taken for a repair of drift, which may be forbidden or rationed.
    pub fn has_reached(&self, capacity: u32, memory: &Memory) -> bool {
        let is_last = |(form, last): (Desired, &Intent)| compare::fingerprint(&form).digest == last.fingerprint.digest;
        let has_ended_well = memory.outcome.in_flight.is_none() && memory.outcome.failure.is_none();
        has_ended_well && self.sending(Some(capacity), None).zip(memory.intent.as_ref()).is_some_and(is_last)
    }

    pub fn creating(&self, capacity: u32) -> Option<Desired> {
        let mut desired = self.sending(None, None)?;
        desired.body["sku"]["capacity"] = capacity.into();
        Some(desired)
    }

    /// `capacity` is the one that Azure shows.
    pub fn gap(&self, capacity: u32, memory: &Memory) -> Gap {
        let (resting, outcome) = (self.resting(), &memory.outcome);
        let forms = [Some(resting.clone()), self.sending(None, None), self.sending(Some(capacity), None)];
        let forms = forms.into_iter().flatten().map(|form| (compare::fingerprint(&form).digest, form));
        let forms: Vec<_> = forms.collect();
        let form_with = |digest: &Digest| forms.iter().find(|(own, _)| own == digest).map(|(_, form)| form);

        let is_rewritten = |one: &Difference| outcome.leftovers.contains(one) || outcome.suspects.contains(one);
        let inherited = decide::inherited(&resting, self.live, memory.intent.as_ref());
        let visible = compare::differences(&decide::sparing(&resting, &inherited), self.live);
        let visible = visible.into_iter().filter(|one| !is_rewritten(one));
        let mut paths: Vec<_> = visible.map(|difference| difference.path).collect();
        let shows_difference = !paths.is_empty();
        // With no intent, or with that of the same model, a difference is someone else's doing.
        let earlier = memory.intent.as_ref().filter(|intent| form_with(&intent.fingerprint.digest).is_none());
        let mut asks_for_replacement = paths.iter().any(|path| self.asks_for_replacement(path));
        if let Some(intent) = earlier {
            let unseen = self.unseen_edits(&resting, intent, outcome.in_flight.is_some());
            // Every edit of the network that the pool's own spec makes can be seen.
            let is_own =
                |path: &&String| shapes_instances(path) && !path.starts_with(&format!("{PROFILE}networkProfile"));
            asks_for_replacement |= self.replaces_on_edit && unseen.iter().any(|path| is_own(&path));
            paths.extend(unseen);
        }
        paths.retain(|path| shapes_instances(path));
        let (has_other_model, outdates) = (!paths.is_empty(), earlier.is_some() && asks_for_replacement);
        Gap {
            under_way: outcome.in_flight.as_ref().and_then(|written| form_with(written.digest.as_ref()?)).cloned(),
            has_other_model,
            is_edited: earlier.is_some() && (shows_difference || has_other_model),
            outdates,
            for_new_instances: if earlier.is_some() && !outdates { paths } else { Vec::new() },
        }
    }

    /// Whether an edit at this path is one for which the instances are replaced. One of the cluster never is.
    fn asks_for_replacement(&self, path: &str) -> bool {
        let follows_the_cluster = path.contains(POOLS) || path.contains("[ipConfigv6]");
        is_size_or_image(path) || self.replaces_on_edit && shapes_instances(path) && !follows_the_cluster
    }

    /// Whether Azure lacks an edit that CAPZ would have written too, so that it is no leftover of CAPZ's.
    pub fn lacks_edit_that_capz_writes(&self) -> bool {
        let is_written =
            |path: &str| is_size_or_image(path) || path.starts_with("identity") || path.starts_with("zones");
        compare::differences(&self.resting(), self.live).iter().any(|difference| is_written(&difference.path))
    }

    /// The edits since `intent` that no read shows. One that Azure refused and that was then undone is none.
    fn unseen_edits(&self, resting: &Desired, intent: &Intent, is_being_sent: bool) -> Vec<String> {
        let now = compare::fingerprint(resting);
        let new = compare::unseen_changes(&intent.fingerprint, &now, resting, self.live).into_iter();
        let new = new.filter(|path| compare::may_be_in_azure(path, &intent.fingerprint, self.live));
        // The write-only fields that are unsent may be no more than the bootstrap data.
        let is_due =
            |path: &&String| *path != WRITE_ONLY_FIELDS && !now.fields.iter().any(|set| set.starts_with(*path));
        new.chain(intent.unsent.iter().filter(|_| !is_being_sent).filter(is_due).cloned()).collect()
    }
}

/// Marks the protected settings of extensions as secrets, so that they are masked where the body is shown.
///
/// The operator cannot: it writes the secret inputs of what it adopts, and would replace the instances with them.
pub(super) fn mask_protected_settings(desired: &mut Desired) {
    let extensions = items(&desired.body["properties"]["virtualMachineProfile"]["extensionProfile"]["extensions"]);
    for (index, extension) in extensions.iter().enumerate() {
        let Some(settings) = extension["properties"].get("protectedSettings") else { continue };
        let mut path = in_profile("extensionProfile.extensions");
        path.0.push(Step::Index(index));
        path.0.extend(FieldPath::of_keys(["properties", "protectedSettings"]).0);
        desired.secrets.fields.push((path, Digest::of(&json!([desired.id, settings]))));
    }
}

fn is_size_or_image(path: &str) -> bool {
    path == "sku.name" || path.starts_with(&format!("{PROFILE}storageProfile.imageReference"))
}

/// Whether an instance keeps the value at this path from when it was made.
fn shapes_instances(path: &str) -> bool {
    let starts =
        ["sku.name", "plan", "identity.userAssignedIdentities", "properties.additionalCapabilities", WRITE_ONLY_FIELDS];
    // In a large body the `osProfile` is remembered as a whole, which changes with the bootstrap data.
    path.strip_prefix(PROFILE).is_some_and(|rest| rest != "osProfile") || starts.iter().any(|it| path.starts_with(it))
}
