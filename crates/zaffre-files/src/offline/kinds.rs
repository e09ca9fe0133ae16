//! Which kind of the catalog a manifest is, or was meant to be.

use zaffre_catalog::{CLUSTER_API_GROUP, Kind, Version, kind_names, typed};
use zaffre_manifest::Manifest;
use zaffre_model::Mistake;

/// The most typing slips by which a word of ours is still recognized.
pub(super) const SLIPS: usize = 3;
/// The most typing slips for a word that may well be another project's.
const SLIPS_IF_FOREIGN: usize = 2;

/// The kind and version; none for an object of another API, and an error for one that seems meant for ours.
pub(super) fn of(manifest: &Manifest) -> Result<Option<(&'static Kind, &'static Version)>, Mistake> {
    let (group, name) = (manifest.group(), manifest.kind());
    if let Some(kind) = zaffre_catalog::kind(group, name) {
        let given = manifest.api_version().rsplit('/').next().unwrap_or_default();
        return Ok(Some((kind, kind.served(given)?)));
    }
    if is_ours(manifest.api_version()) {
        return Err(Mistake::new("apiVersion", "needs a slash and a version after the group"));
    }
    let field = if is_ours(group) { "kind" } else { "apiVersion" };
    why_unserved(group, name).map_or(Ok(None), |why| Err(Mistake::new(field, why)))
}

fn is_ours(group: &str) -> bool {
    typed::is_group(group) || kind_names().iter().any(|known| known.group.eq_ignore_ascii_case(group))
}

/// What is wrong with a kind that the catalog lacks; none if it is another project's.
pub(super) fn why_unserved(group: &str, name: &str) -> Option<Mistake> {
    let no_such_kind = |advice: String| Some(Mistake::advised(format!("{group} has no such kind"), advice));
    if typed::is_group(group) {
        let likely = nearest(name, typed::names_in(group).map(|known| known.kind), SLIPS);
        return no_such_kind(
            likely.map_or("`zaffre crds --list` names the kinds".into(), |it| format!("did you mean {it}?")),
        );
    }
    let siblings = kind_names().iter().filter(|known| known.group == group).map(|known| known.kind);
    // Other providers have their kinds in this group too.
    if group == CLUSTER_API_GROUP && !name.starts_with("Azure") {
        return no_such_kind(format!("did you mean {}?", nearest(name, siblings, SLIPS_IF_FOREIGN)?));
    }
    let namesakes: Vec<_> = kind_names().iter().filter(|known| known.kind.eq_ignore_ascii_case(name)).collect();
    let is_near = nearest(group, namesakes.iter().map(|known| known.group), SLIPS_IF_FOREIGN).is_some();
    // Other projects have groups under azure.com too.
    if is_near || !namesakes.is_empty() && (is_ours(group) || group.ends_with(".azure.com")) {
        let names: Vec<_> = namesakes.iter().map(|known| format!("{} in {}", known.kind, known.group)).collect();
        return no_such_kind(format!("did you mean {}?", names.join(" or ")));
    }
    // ASO puts the parent's name before a child's.
    let longer = siblings.clone().filter(|kind| !name.is_empty() && kind.ends_with(name)).min_by_key(|kind| kind.len());
    match nearest(name, siblings, SLIPS).or(longer) {
        Some(kind) => no_such_kind(format!("did you mean {kind}?")),
        None if is_ours(group) => no_such_kind("an ArmResource can manage any ARM type".into()),
        None => None,
    }
}

/// The candidate that the fewest typing slips lead to, case aside. A short word is allowed fewer than `most`.
pub(super) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>, most: usize) -> Option<&'a str> {
    let (word, most) = (word.to_lowercase(), most.min(word.len() / 3));
    (candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= most))
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(slips, _)| *slips <= most)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The mistake of a word that is none of `candidates`, with the one that was most likely meant as its advice.
pub(super) fn misspelt<'a>(fault: String, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Mistake {
    Mistake::suggesting(fault, nearest(word, candidates, SLIPS))
}
