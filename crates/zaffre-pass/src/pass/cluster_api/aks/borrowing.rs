//! The entries of a holder that only read a resource which is not their cluster's.

use serde_json::Value;
use zaffre_capi::aks::{self, Embedded, Entry, Tenure};
use zaffre_capi::contract::CLUSTER_NAME;
use zaffre_catalog::Owner;
use zaffre_model::Problem;
use zaffre_object::{Key, Meta};

use super::objects;
use crate::pass::tracked::Tracked;

/// Gives each such entry the policies that fit what its object has found in Azure.
pub(super) fn govern(tracked: &Tracked<'_>, embedded: &mut Embedded, cluster_name: &str) {
    for entry in embedded.entries.iter_mut().filter(|entry| entry.may_borrow) {
        let has_tags = entry.version.spec.field("tags").is_some();
        let network = match (entry.kind.owner, entry.object["spec"]["owner"]["name"].as_str()) {
            (Owner::Kind(owner), Some(name)) if !has_tags => {
                zaffre_catalog::kind(owner.group, owner.kind).map(|kind| objects::find(tracked, kind, name))
            }
            _ => None,
        };
        let object = objects::find(tracked, entry.kind, entry.name());
        Tenure::of(&object, &network.unwrap_or_default(), cluster_name).govern(entry);
    }
}

/// Whether the entry's object is another cluster's or a user's own. It is then used as it is, and never changed.
pub(super) fn is_anothers(tracked: &Tracked<'_>, key: &Key, entry: &Entry) -> Result<bool, Problem> {
    let store = &tracked.controller.store;
    let is_elsewhere = |holder: Option<&Key>| entry.may_borrow && holder != Some(&tracked.record.key);
    let Some(record) = store.get(key).filter(|record| is_elsewhere(record.holder.as_deref())) else { return Ok(false) };
    let (object, own_label) = (record.object(), Meta::of(&entry.object).label(CLUSTER_NAME));
    let meta = Meta::of(&object);
    let was_embedded =
        meta.annotation(aks::MARK).is_some() || own_label.is_some() && meta.label(CLUSTER_NAME) == own_label;
    if was_embedded && aks::controller_of(&object).is_none() {
        return Ok(false);
    }
    if let Some(holder) = record.holder.as_deref() {
        objects::remind(tracked, holder, key);
    }
    let azure_name = |object: &Value| object["spec"]["azureName"].as_str().unwrap_or(&key.name).to_lowercase();
    if azure_name(&object) != azure_name(&entry.object) || object["spec"]["owner"] != entry.object["spec"]["owner"] {
        let why = format!("differs from that of {}, which exists and is not this cluster's", objects::title(key));
        return Err(Problem::invalid(entry.mistake("name or owner in Azure", why)));
    }
    Ok(true)
}
