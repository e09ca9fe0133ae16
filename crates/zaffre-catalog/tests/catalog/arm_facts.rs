//! The facts about ARM types.

use std::collections::HashSet;

use zaffre_catalog::arm::{self, Object, Shape};
use zaffre_catalog::{KindName, kind_names};

/// The object at a path of properties, through arrays and maps.
fn object_at(shape: Shape, path: &[&str]) -> Option<&'static Object> {
    match (shape, path) {
        (Shape::Array(inner, _) | Shape::Map(inner), _) => object_at(*inner, path),
        (Shape::Object(object), []) => Some(object.get()),
        (Shape::Object(object), [name, rest @ ..]) => object_at(object.property(name)?.shape, rest),
        _ => None,
    }
}

fn body(name: &str, api_version: &str) -> Shape {
    Shape::Object(arm::resource_type(name, api_version).expect(name).body)
}

#[test]
fn types_are_found_in_any_case() {
    let vnet = arm::resource_type("microsoft.network/VIRTUALNETWORKS", "2020-11-01").unwrap();
    assert_eq!(vnet.name, "Microsoft.Network/virtualNetworks");
    assert!(vnet.scopes.resource_group && !vnet.scopes.tenant);
    assert!(arm::api_versions("microsoft.network/virtualnetworks").contains(&"2023-05-01"));
    assert!(
        arm::child_types("microsoft.network/virtualnetworks").contains(&"Microsoft.Network/virtualNetworks/subnets")
    );

    assert!(arm::resource_type("Microsoft.Network/virtualNetworks", "1999-01-01").is_none());
    assert!(arm::resource_type("Nonsense", "2020-11-01").is_none());
    assert!(arm::api_versions("Microsoft.Network/nonsense").is_empty());
}

#[test]
fn a_type_gives_its_name_rules_and_actions() {
    let account = arm::resource_type("Microsoft.Storage/storageAccounts", "2023-01-01").unwrap();
    assert_eq!((account.name_limits.min_length, account.name_limits.max_length), (Some(3), Some(24)));
    assert!(object_at(account.action("listkeys").unwrap().output, &["keys"]).unwrap().property("keyName").is_some());

    let service = arm::resource_type("Microsoft.Storage/storageAccounts/blobServices", "2023-01-01").unwrap();
    assert_eq!((account.fixed_name, service.fixed_name), (None, Some("default")));
}

#[test]
fn the_overlay_does_not_reach_the_facts() {
    let vault = object_at(body("Microsoft.KeyVault/vaults", "2023-07-01"), &["properties"]).unwrap();
    let create_mode = vault.property("createMode").unwrap();
    assert!(create_mode.write_only);
    assert!(matches!(create_mode.shape, Shape::String(limits) if limits.values == ["recover", "default"]));

    let vnet = object_at(body("Microsoft.Network/virtualNetworks", "2020-11-01"), &["properties"]).unwrap();
    assert!(!vnet.property("subnets").unwrap().read_only);
    assert!(vnet.property("provisioningState").unwrap().read_only);
}

#[test]
fn a_variant_holds_the_shared_properties_and_the_discriminator() {
    let server = object_at(body("Microsoft.DBforMariaDB/servers", "2018-06-01"), &["properties"]).unwrap();
    assert_eq!(server.discriminator, Some("createMode"));
    let replica = server.variant("replica").unwrap();
    for name in ["createMode", "sourceServerId", "sslEnforcement"] {
        assert!(replica.property(name).is_some(), "{name}");
    }
}

#[test]
fn every_served_version_has_facts() {
    for version in kind_names()
        .iter()
        .map(KindName::load)
        .filter(|kind| !kind.arm_type.is_empty() && kind.principal().is_none())
        .flat_map(|kind| kind.versions)
    {
        let facts = arm::resource_type(version.arm_type, version.api_version).expect(version.arm_type);
        assert_eq!(facts.fixed_name, version.fixed_name, "{}", version.arm_type);
    }
}

#[test]
fn every_object_of_every_type_parses() {
    let mut pending = Vec::new();
    for name in arm::type_names() {
        for api_version in arm::api_versions(name) {
            pending.push(body(name, api_version));
            pending.extend(arm::resource_type(name, api_version).unwrap().actions.iter().map(|action| action.output));
        }
    }
    let mut seen = HashSet::new();
    while let Some(shape) = pending.pop() {
        match shape {
            Shape::Array(inner, _) | Shape::Map(inner) => pending.push(*inner),
            Shape::Object(object) if seen.insert(std::ptr::from_ref(object.get())) => {
                // A few definitions name a discriminator and no variant.
                assert!(object.discriminator.is_some() || object.variants.is_empty(), "{object:?}");
                pending.extend(object.properties.iter().map(|property| property.shape).chain(object.additional));
                pending.extend(object.variants.iter().map(|variant| Shape::Object(variant.object)));
            }
            _ => {}
        }
    }
    assert!(seen.len() > 1000, "{}", seen.len());
}
