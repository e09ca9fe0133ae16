//! The children that a parent's body lists, and that a write could so take away.

use serde_json::Value;
use zaffre_catalog::quirks::{self, FieldTrait};
use zaffre_model::{ArmId, Desired, FieldPath, Step};

use super::path;

fn lists_of(id: &ArmId) -> impl Iterator<Item = &'static FieldPath> + use<> {
    let fields = quirks::body_quirks(&id.arm_type()).into_iter().flat_map(|quirks| &quirks.fields);
    fields
        .filter(|(_, is)| matches!(is, FieldTrait::Children | FieldTrait::ChildrenKeptIfOmitted))
        .map(|(path, _)| path)
}

/// Whether the body of this resource can list children.
pub fn lists_children(id: &ArmId) -> bool {
    lists_of(id).next().is_some()
}

/// The ids of the children that a body lists.
pub fn children_in(id: &ArmId, live: &Value) -> Vec<String> {
    let children = lists_of(id).filter_map(|list| live.pointer(&crate::pointer(list))?.as_array()).flatten();
    children.filter_map(|child| child["id"].as_str()).map(str::to_owned).collect()
}

/// Whether an [unseen change](super::unseen_changes) is the removal of a child that is to stay.
pub fn is_spared_child(change: &str, desired: &Desired) -> bool {
    if desired.spared_children.is_empty() {
        return false;
    }
    let steps = path::folded(&path::read(change).0);
    let [above @ .., Step::Key(list), Step::Named(name)] = &steps[..] else { return false };
    let is_it = |child: &ArmId| {
        let collection = child.levels().last().map(|level| level.collection.to_lowercase()).unwrap_or_default();
        // A list is not always named as its type is: agentPoolProfiles holds agentPools, and endpoints azureEndpoints.
        let is_of_list = list.starts_with(collection.trim_end_matches('s')) || collection.ends_with(list);
        is_of_list && path::same_word(child.name(), name)
    };
    lists_of(&desired.id).any(|own| path::folded(&own.0) == steps[..=above.len()])
        && desired.spared_children.iter().any(is_it)
}
