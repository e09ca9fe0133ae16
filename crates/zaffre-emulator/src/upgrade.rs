//! Brings the resources of a state file into the form that this release keeps them in.

use crate::schema::UnknownFields;
use crate::store::{Presence, Store};
use crate::{json, providers};

/// Release 0.1.0 lacked most settings that always exist, and kept a site's `siteConfig` and Cosmos DB's `options` in the
/// parent's body. A store that is up to date is left as it is.
pub(crate) fn upgrade(store: &mut Store) {
    let resources: Vec<_> = store.all().cloned().collect();
    for mut parent in resources {
        store.supply_settings(&parent);
        let body = parent.body.clone();
        let handed = providers::of(parent.id.kind()).hand_down(store, &mut parent, &body, UnknownFields::Kept);
        // An outsider may have stored what no definition allows, and that must not keep the file from opening.
        if let Ok(Some(mut child)) = handed {
            let is_later = child.presence == Presence::Written && child.revision > parent.revision;
            if let Some(stored) = store.get(&child.id).filter(|_| is_later) {
                let from_parent = std::mem::replace(&mut child.body, stored.body.clone());
                json::fill(&mut child.body, from_parent);
            }
            store.insert(child);
        }
        if let Some(stored) = store.get_mut(&parent.id).filter(|_| parent.body != body) {
            stored.body = parent.body;
        }
    }
}
