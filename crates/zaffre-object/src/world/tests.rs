use serde_json::json;
use zaffre_capi::contract::MOVE_HIERARCHY;

use crate::scene::*;

#[test]
fn claims_follow_the_specs_of_the_owners_in_any_order() {
    let [group, network, subnet] = [group(), network(), subnet()];
    let mut world = scene([subnet.clone(), network.clone()]).world();
    assert_eq!(world.at(&subnet.id).count(), 0);
    world.put(group.record());
    assert_eq!(
        (world.at(&subnet.id).count(), world.under(&group.id).count(), world.over(&subnet.id).count()),
        (1, 2, 2)
    );

    world.put(group.clone().with(&json!({ "spec": { "azureName": "rg2" } })).record());
    assert_eq!(world.under(&group.id).count(), 0);

    // What an object has seen, it claims with or without its owner.
    world.put(network.clone().made().record());
    world.remove(&group.record().key);
    assert_eq!(world.under(&group.id).count(), 2);
    world.remove(&network.record().key);
    assert_eq!(world.under(&group.id).count(), 0);
}

#[test]
fn an_owner_whose_resource_would_stay_takes_nothing_along() {
    let moving = || group().detached().made().meta(&json!({ "labels": { MOVE_HIERARCHY: "" } }));
    let rows = [
        (scene([group().made().deleted()]), true, true),
        (scene([group().made()]), true, false),
        (scene([group().skipped().made().deleted()]), false, false),
        (scene([group().detached().made().deleted()]), false, false),
        (scene([group().made().deleted(), group().of_namespace("b")]), false, false),
        (scene([group().made().deleted(), group().of_namespace("b").skipped()]), true, true),
        (scene([moving().deleted()]), true, false),
    ];
    for (row, (scene, is_owner, takes_along)) in rows.into_iter().enumerate() {
        let (mut world, child) = (scene.world(), account().made().record());
        world.put(child.clone());
        let found = (world.is_owner_in_kubernetes(&scene.objects[0].record()), world.is_taken_along(&child));
        assert_eq!(found, (is_owner, takes_along), "row {row}");
    }
}
