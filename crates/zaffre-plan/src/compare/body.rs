//! One body, with all that the catalog and the recipe say of places in it.

use std::sync::LazyLock;

use zaffre_catalog::arm::{self, ResourceType};
use zaffre_catalog::quirks::{self, FieldTrait, Respelling, Way};
use zaffre_model::{Desired, Digest, FieldPath, Step};

use super::place::{Place, Segment};
use super::{autoscaler, growth};

static ROOT_TAGS: LazyLock<FieldPath> = LazyLock::new(|| FieldPath::of_keys(["tags"]));

/// The definition of the resource's type at its api-version or, failing that, at the nearest one.
pub(super) fn definition(desired: &Desired) -> Option<&'static ResourceType> {
    let arm_type = desired.id.arm_type();
    arm::resource_type(&arm_type, &desired.api_version).or_else(|| {
        let versions = arm::api_versions(&arm_type);
        let nearest = versions.iter().find(|version| **version > desired.api_version.as_str()).or(versions.last())?;
        arm::resource_type(&arm_type, nearest)
    })
}

/// What a path says of the place where it ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark<'a> {
    Secret(&'a Digest),
    Ignored,
    Autoscaled,
    Emptied,
    Unset,
    Trait(FieldTrait),
    Respelt(&'a Respelling),
    CreateOnly,
    KeptIfOmitted,
    /// A write replaces only the fields of this block that it names.
    Patched,
    HidesSecret,
    /// Azure may change the value in this way.
    Growing(Way),
    /// Under some spec, Azure may change the value and an edit may set it back.
    CanBeSetBack,
}

/// Owns what the places of one body borrow.
pub(super) struct Body<'a> {
    desired: &'a Desired,
    autoscaled: Vec<FieldPath>,
    growing: Vec<(FieldPath, Way)>,
    is_as_rendered: bool,
}

impl<'a> Body<'a> {
    pub(super) fn new(desired: &'a Desired) -> Self {
        Self { growing: growth::growing(desired), is_as_rendered: false, ..Self::as_rendered(desired) }
    }

    /// The body as a fingerprint sees it: defaults count like any other value, and what a read may leave out is hidden.
    pub(super) fn as_rendered(desired: &'a Desired) -> Self {
        Self { desired, autoscaled: autoscaler::counts(desired), growing: Vec::new(), is_as_rendered: true }
    }

    pub(super) fn root(&self) -> Place<'_> {
        let (desired, arm_type) = (self.desired, self.desired.id.arm_type());
        let quirks = quirks::body_quirks(&arm_type);
        let traits =
            quirks.into_iter().flat_map(|quirks| &quirks.fields).map(|(path, field_trait)| match field_trait {
                FieldTrait::ComparedIfShown if self.is_as_rendered => (path, Mark::Trait(FieldTrait::WriteOnly)),
                _ => (path, Mark::Trait(*field_trait)),
            });
        let respellings = quirks.into_iter().flat_map(|quirks| &quirks.respellings);
        let of_updates = quirks::update_rules(&arm_type).flat_map(|rules| {
            let lists = [
                (&rules.create_only, Mark::CreateOnly),
                (&rules.kept_if_omitted, Mark::KeptIfOmitted),
                (&rules.patched, Mark::Patched),
                (&rules.hides_secret, Mark::HidesSecret),
            ];
            let set_back = rules.grows.iter().filter(|rule| rule.can_be_set_back());
            let listed = lists.into_iter().flat_map(|(list, mark)| list.iter().map(move |pattern| (&pattern.0, mark)));
            listed.chain(set_back.map(|rule| (&rule.field.0, Mark::CanBeSetBack)))
        });
        let defaults = desired.defaults.iter().filter(|_| !self.is_as_rendered);
        let marks = (desired.secrets.fields.iter().map(|(path, digest)| (path, Mark::Secret(digest))))
            .chain(desired.ignored.iter().chain(defaults).map(|path| (path, Mark::Ignored)))
            .chain(desired.emptied.iter().map(|path| (path, Mark::Emptied)))
            .chain(desired.unset.iter().map(|path| (path, Mark::Unset)))
            .chain(desired.shared_lists.iter().map(|path| (path, Mark::Trait(FieldTrait::Children))))
            .chain(self.autoscaled.iter().map(|path| (path, Mark::Autoscaled)))
            .chain(self.growing.iter().map(|(path, way)| (path, Mark::Growing(*way))))
            .chain(traits)
            .chain(of_updates)
            .chain(respellings.map(|respelling| (&respelling.path, Mark::Respelt(respelling))))
            .chain([(&*ROOT_TAGS, Mark::Trait(FieldTrait::Tags))]);
        Place::root(desired, marks.map(|(path, mark)| (path.0.as_slice(), mark)).collect())
    }

    /// Whether an update leaves the place that `steps` lead to as Azure has it. The place need not be in the body.
    pub(super) fn leaves_alone(&self, steps: &[Step]) -> bool {
        let matches = |(pattern, step): (&Step, &Step)| match step {
            Step::Key(key) => Segment::Key(key).matches(pattern),
            Step::Named(name) => Segment::Item(None, Some(name)).matches(pattern),
            Step::Index(_) | Step::Each => *pattern == Step::Each,
        };
        let create_only = quirks::update_rules(&self.desired.id.arm_type()).flat_map(|rules| &rules.create_only);
        (self.desired.ignored.iter().chain(&self.desired.defaults).chain(&self.autoscaled))
            .chain(create_only.map(|pattern| &pattern.0))
            .any(|pattern| pattern.0.len() <= steps.len() && pattern.0.iter().zip(steps).all(matches))
    }
}
