//! Keeps a stored status in the shape of the contract, also where no recipe runs.
//!
//! The contract may have changed since the status was written, or someone else may have written it for the other one.

use serde_json::{Map, Value};
use zaffre_model::Problem;

use crate::pass::tracked::Tracked;
use zaffre_object::if_found;

pub(super) async fn run(tracked: &Tracked<'_>) -> Result<(), Problem> {
    let stored = tracked.patch_status(|old| {
        let mut new = old.clone();
        zaffre_capi::restate(&mut new, tracked.controller.settings.contract);
        let names = [old, &new].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
        names.filter(|name| old[name] != new[name]).map(|name| (name.clone(), new[name].clone())).collect()
    });
    if_found(stored.await).map(drop).map_err(|error| error.while_trying_to("give the status the contract's shape"))
}
