//! Judges the CRDs and the admission policies.

use std::collections::BTreeSet;

use zaffre_catalog::Kind;
use zaffre_command::terminal::count;
use zaffre_files::Use;
use zaffre_operator::{Audit, CrdState};

use super::Check;
use super::check::some_of;

const CRDS: &str = "crds";
const POLICIES: &str = "admission";

/// The gravest finding comes first, since mending it often mends the others.
pub(super) fn of_crds(audit: &Audit, uses: &[Use]) -> Check {
    let title = |kind: &Kind| format!("{}/{}", kind.group, kind.name);
    let in_state = |wanted| -> BTreeSet<_> {
        audit.crds.iter().filter(|(_, state)| *state == wanted).map(|(kind, _)| title(kind)).collect()
    };
    let [foreign, terminating, outdated, newer] =
        [CrdState::Foreign, CrdState::Terminating, CrdState::Outdated, CrdState::Newer].map(in_state);
    let own: BTreeSet<_> = audit.own_kinds().map(title).collect();
    let missing: BTreeSet<_> = uses.iter().map(|one| title(one.kind)).filter(|kind| !own.contains(kind)).collect();
    let of_others = || format!("Not installed by zaffre, so it leaves their objects alone: {}", some_of(&foreign));
    let migrate = "Take them over with `zaffre migrate`";

    if !foreign.is_empty() && (own.is_empty() || !missing.is_disjoint(&foreign)) {
        Check::failed(CRDS, of_others(), migrate)
    } else if own.is_empty() {
        Check::failed(CRDS, "The cluster has no CRD of zaffre", "Install the operator, with a --crd-pattern")
    } else if !missing.is_empty() {
        let message = format!("The files use kinds that are not installed: {}", some_of(missing));
        Check::failed(CRDS, message, "Add them to the operator's --crd-pattern")
    } else if !terminating.is_empty() {
        let message = format!("Being deleted: {}", some_of(terminating));
        Check::failed(CRDS, message, "Wait until their objects have gone, then restart the operator")
    } else if !outdated.is_empty() {
        let message = format!("Not as in release {}: {}", env!("CARGO_PKG_VERSION"), some_of(outdated));
        Check::failed(CRDS, message, "Upgrade or restart the operator, or apply what `zaffre crds` prints")
    } else if !newer.is_empty() {
        let message = format!("Installed by a later release: {}", some_of(newer));
        Check::warning(CRDS, message, "Check them with that release of this command")
    } else if !foreign.is_empty() {
        Check::warning(CRDS, of_others(), format!("{migrate}, unless another operator is to keep them"))
    } else {
        Check::ok(CRDS, format!("This release has installed {}", count(own.len(), "CRD")))
    }
}

pub(super) fn of_policies(audit: &Audit) -> Check {
    let flaws: Vec<_> =
        audit.policies.iter().filter_map(|(name, flaw)| Some(format!("{name} ({})", flaw.as_ref()?))).collect();
    if audit.policies.is_empty() {
        Check::skipped(POLICIES, "No CRD calls for an admission policy")
    } else if flaws.is_empty() {
        Check::ok(POLICIES, format!("Installed and bound: {}", some_of(audit.policies.iter().map(|(name, _)| name))))
    } else {
        let message = format!("The API server may accept changes to fixed fields: {}", some_of(flaws));
        Check::failed(POLICIES, message, "Apply what `zaffre crds --admission-policies` prints")
    }
}
