//! What ARM's definitions say of an `ArmResource` or an object of a typed kind.

use zaffre_catalog::arm;
use zaffre_manifest::Manifest;
use zaffre_model::names::setting::RECONCILE_POLICY;
use zaffre_model::{Mistake, MistakeKind};
use zaffre_object::Meta;
use zaffre_plan::Subject;

use super::kinds;
use super::review::{Level, Review};

pub(super) fn check(manifest: &Manifest, subject: &Subject, review: &mut Review) {
    let arm_type = subject.arm_type();
    // Azure may have a type that is newer than the definitions, so only a likely slip is worth a word.
    if arm::api_versions(arm_type).is_empty()
        && let Some(likely) = kinds::nearest(arm_type, arm::type_names(), kinds::SLIPS)
    {
        review.add(
            manifest,
            Level::Doubt,
            Mistake::new("spec.type", Mistake::suggesting("is not a known type", Some(likely))),
        );
    }
    if Meta::of(subject.object).annotation(RECONCILE_POLICY) == Some("skip") {
        return;
    }
    for mistake in zaffre_plan::body_mistakes(subject) {
        // A resource that exists keeps what the body lacks, and the definitions require more than Azure does.
        let level = if mistake.kind == MistakeKind::Missing { Level::Doubt } else { Level::Mistake };
        review.add(manifest, level, mistake);
    }
}
