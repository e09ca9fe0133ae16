//! Whose a resource is: owner tags, and the refusal to adopt.

use std::borrow::Cow;

use serde_json::Value;
use zaffre_model::names::{OWNER_TAG, setting};
use zaffre_model::{Desired, Memory, Origin, Pace, Principal, Problem, Reason, Rules, Updates, tag};

use super::list_paths;
use crate::compare;

/// Azure refuses a resource with more tags.
const MOST_TAGS: usize = 50;

fn owner_tag(body: &Value) -> Option<&str> {
    tag(body, OWNER_TAG)
}

/// Whether a path of a body is that of the owner tag.
pub fn is_owner_tag(path: &str) -> bool {
    path.strip_prefix("tags.").is_some_and(|name| name.eq_ignore_ascii_case(OWNER_TAG))
}

/// The installation that the resource's owner tag names, unless it is this one or one that this one takes over from.
pub fn other_installation<'a>(live: &'a Value, rules: &Rules) -> Option<&'a str> {
    owner_tag(live)
        .filter(|&owner| ![&rules.installation, &rules.takes_over_from].iter().any(|id| id.as_deref() == Some(owner)))
}

/// The other installation to give way to. A spec that sets the tag itself makes it a tag like any other.
pub(super) fn rival<'a>(desired: &Desired, live: &'a Value, rules: &Rules) -> Option<&'a str> {
    other_installation(live, rules)
        .filter(|_| owner_tag(&desired.body).is_none() && desired.updates != Updates::Nothing)
}

/// `desired` with this installation's owner tag, where it can and may have one.
pub(super) fn marked<'a>(desired: &'a Desired, live: Option<&Value>, rules: &Rules) -> Cow<'a, Desired> {
    let Some(installation) = &rules.installation else { return Cow::Borrowed(desired) };
    let tag_count = |body: &Value| body["tags"].as_object().map_or(0, serde_json::Map::len);
    let has_room =
        live.and_then(owner_tag).is_some() || tag_count(&desired.body).max(live.map_or(0, tag_count)) < MOST_TAGS;
    let is_taken =
        owner_tag(&desired.body).is_some() || live.is_some_and(|live| other_installation(live, rules).is_some());
    if is_taken || !has_room || desired.updates == Updates::Nothing || !compare::takes_tags(desired) {
        return Cow::Borrowed(desired);
    }
    let mut marked = desired.clone();
    if let Some(body) = marked.body.as_object_mut() {
        let mut tags = body.get("tags").and_then(Value::as_object).cloned().unwrap_or_default();
        tags.insert(OWNER_TAG.to_owned(), installation.as_str().into());
        body.insert("tags".to_owned(), tags.into());
    }
    Cow::Owned(marked)
}

/// The path of the owner tag, where an installation with no id takes over and so must remove it.
pub(super) fn stale_tag(body: &Value, rules: &Rules) -> Option<String> {
    let is_stale = rules.installation.is_none()
        && owner_tag(body).is_some_and(|owner| rules.takes_over_from.as_deref() == Some(owner));
    is_stale.then(|| format!("tags.{OWNER_TAG}"))
}

pub(super) fn drop_stale_tag(body: &mut Value, rules: &Rules) {
    if stale_tag(body, rules).is_some()
        && let Some(tags) = body["tags"].as_object_mut()
    {
        tags.retain(|name, _| !name.eq_ignore_ascii_case(OWNER_TAG));
    }
}

/// Whether the resource carries this installation's owner tag.
pub fn is_marked_as_ours(live: &Value, rules: &Rules) -> bool {
    rules.installation.is_some() && owner_tag(live) == rules.installation.as_deref()
}

/// A principal that zaffre has made bears its mark. One without it is another of the same name, with another password.
pub(super) fn forget_if_remade(live: Option<&Value>, memory: &mut Memory) {
    if live.is_some_and(Principal::is_unmarked) && memory.intent.as_ref().is_some_and(|it| it.created.is_some()) {
        *memory = Memory::default();
    }
}

/// Notes how the object came by a resource that it sees. Only a tag that was there before any write of ours tells.
pub(super) fn note_origin(live: &Value, memory: &mut Memory, rules: &Rules) {
    let is_made = memory.is_made() || memory.intent.is_none() && is_marked_as_ours(live, rules);
    memory.origin = memory.origin.max(Some(if is_made { Origin::Made } else { Origin::Found }));
}

/// Whether the resource is a setting that Azure made along with a parent of ours, and so is nobody else's.
pub(super) fn came_with_own_parent(desired: &Desired, rules: &Rules) -> bool {
    rules.has_own_parent && zaffre_catalog::quirks::is_setting(&desired.id.arm_type())
}

pub(super) fn refuses_adoption(desired: &Desired, live: &Value, memory: &Memory, rules: &Rules) -> Option<Problem> {
    let is_known = memory.intent.is_some()
        || memory.is_made()
        || memory.outcome.confirmed.is_some()
        || is_marked_as_ours(live, rules)
        || came_with_own_parent(desired, rules);
    (!is_known && !rules.adopts && desired.updates != Updates::Nothing).then(|| {
        let message = format!(
            "{} exists already and zaffre did not create it. To manage it, annotate this object with {}=allow",
            desired.id,
            setting::ADOPTION
        );
        Problem { pace: Pace::Slowest, ..Problem::error(Reason::AdoptionRefused, message) }
    })
}

pub(super) fn conflict(owner: &str, paths: &[String]) -> Problem {
    let state = match paths {
        [] => "its last operation failed".to_owned(),
        _ => format!("it differs from this spec in {}", list_paths(paths)),
    };
    let message = format!(
        "The tag {OWNER_TAG} says that installation {owner:?} manages the resource, and {state}. \
         To take it over, annotate this object with {}={owner}",
        setting::TAKE_OVER_FROM
    );
    Problem::warning(Reason::OwnedByAnotherInstallation, message, Pace::Slow)
}
