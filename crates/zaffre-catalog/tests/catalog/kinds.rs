//! Looking up kinds, and what holds for all of them.

use zaffre_catalog::{GroupKind, Object, Owner, Pattern, Role, Scope, Shape, Version, kind, kind_names};

fn all_versions() -> impl Iterator<Item = (String, &'static Version)> {
    kind_names().iter().filter(|name| !name.load().is_cluster_api()).flat_map(|name| {
        name.load()
            .versions
            .iter()
            .map(move |version| (format!("{}/{} {}", name.group, name.kind, version.name), version))
    })
}

fn for_each_object(object: &'static Object, visit: &mut impl FnMut(&'static Object)) {
    visit(object);
    for inner in object.fields.iter().filter_map(|field| field.shape.element().as_object()) {
        for_each_object(inner, visit);
    }
}

#[test]
fn a_kind_gives_its_placement_and_the_arm_path_of_each_field() {
    let subnet = kind("network.azure.com", "VirtualNetworksSubnet").unwrap();
    assert_eq!(subnet.scope, Scope::ResourceGroup);
    assert_eq!(subnet.owner, Owner::Kind(GroupKind { group: "network.azure.com", kind: "VirtualNetwork" }));

    let version = subnet.version("v1api20201101").unwrap();
    assert_eq!((version.arm_type, version.api_version), ("Microsoft.Network/virtualNetworks/subnets", "2020-11-01"));
    let route_table = version.spec.field("routeTable").unwrap();
    assert_eq!(route_table.arm, Some(&["properties", "routeTable"][..]));
    let reference = route_table.shape.as_object().unwrap().field("reference").unwrap();
    assert_eq!((reference.role, reference.arm), (Some(Role::Reference), Some(&["id"][..])));
}

#[test]
fn names_are_looked_up_exactly() {
    assert!(kind("network.azure.com", "virtualnetwork").is_none());
    assert!(kind("nowhere.azure.com", "VirtualNetwork").is_none());
    assert!(kind("network.azure.com", "VirtualNetwork").unwrap().version("v1").is_none());
}

#[test]
fn a_group_with_short_names_has_one_for_each_long_name() {
    let groups = ["containerregistry", "dbforpostgresql", "devices", "eventhub", "servicebus", "sql", "storage"];
    for name in kind_names().iter().filter(|name| groups.contains(&name.group.trim_end_matches(".azure.com"))) {
        for long in name.load().versions {
            let short = name.load().version(&long.name.replace("v1api", "v"));
            assert!(short.is_some_and(|short| std::ptr::eq(short.spec, long.spec)), "{name:?} {}", long.name);
        }
    }
}

#[test]
fn every_owner_is_a_kind() {
    for name in kind_names() {
        if let Owner::Kind(owner) = name.load().owner {
            assert!(kind(owner.group, owner.kind).is_some(), "{name:?}");
        }
    }
}

#[test]
fn every_status_has_an_id_and_conditions() {
    for (name, version) in all_versions() {
        assert!(version.status.field("id").is_some(), "{name}");
        assert_eq!(version.status.field("conditions").unwrap().role, Some(Role::Conditions), "{name}");
    }
}

#[test]
fn every_output_copied_from_status_names_a_status_field() {
    for (name, version) in all_versions() {
        for path in version.outputs.config_maps.iter().filter_map(|output| output.from_status) {
            let step = |shape: Shape, name: &&str| Some(shape.as_object()?.field(name)?.shape);
            assert!(path.iter().try_fold(Shape::Object(version.status), step).is_some(), "{name} {path:?}");
        }
    }
}

#[test]
fn twins_feed_the_same_arm_path() {
    // A generated password stands in for a given one, and neither goes to ARM.
    for (name, version) in all_versions().filter(|(name, _)| !name.contains("sql.azure.com/User ")) {
        for_each_object(version.spec, &mut |object| {
            for field in object.fields {
                if let Some(twin) = field.exclusive_with.or(field.overridden_by) {
                    assert_eq!(object.field(twin).map(|twin| twin.arm), Some(field.arm), "{name} {}", field.name);
                }
            }
        });
    }
}

#[test]
fn only_database_users_and_entra_objects_bypass_arm() {
    let principals = kind_names().iter().filter(|name| name.load().principal().is_some());
    let mut names: Vec<_> = principals.map(|name| format!("{}.{}", name.kind, name.group)).collect();
    names.sort();
    let entra = ["Application", "SecurityGroup", "ServicePrincipal"].map(|name| format!("{name}.entra.azure.com"));
    let users = ["dbformysql", "dbforpostgresql", "sql"].map(|group| format!("User.{group}.azure.com"));
    assert_eq!(names, [entra, users].concat());
}

#[test]
fn a_pattern_selects_kinds_without_regard_to_case() {
    let cases: [(&str, &[&str]); 5] = [
        ("", &[]),
        ("resources.azure.com/*", &["ResourceGroup"]),
        (" KEYVAULT.azure.com/vault ; resources*;", &["Vault", "ResourceGroup"]),
        ("network.azure.com/RouteTable*", &["RouteTable", "RouteTablesRoute"]),
        ("*/VirtualNetwork", &["VirtualNetwork"]),
    ];
    for (text, expected) in cases {
        let kinds: Vec<_> = text.parse::<Pattern>().unwrap().kinds().map(|name| name.kind).collect();
        assert_eq!(kinds, expected, "{text:?}");
    }
    assert_eq!("*".parse::<Pattern>().unwrap().kinds().count(), kind_names().len() - 1);
}

#[test]
fn the_generic_kind_is_selected_only_by_name() {
    assert!(kind("zaffre.dev", "ArmResource").unwrap().is_generic());
    assert!(kind_names().is_sorted_by_key(|name| (name.group, name.kind)));
    let cases = [("*", false), ("*/*", false), ("*/A*", false), ("*;zaffre.dev/*", true), ("*/armresource", true)];
    for (text, expected) in cases {
        assert_eq!(text.parse::<Pattern>().unwrap().kinds().any(|name| name.kind == "ArmResource"), expected, "{text}");
    }
}

#[test]
fn a_pattern_reports_globs_that_are_broken_or_match_nothing() {
    let pattern: Pattern = "resources.azure.com/*;netwrok.azure.com/*".parse().unwrap();
    assert_eq!(pattern.unmatched(), ["netwrok.azure.com/*"]);
    let error = "resources.azure.com/*;network[".parse::<Pattern>().unwrap_err();
    assert!(error.to_string().starts_with("\"network[\" is not a valid pattern"), "{error}");
}
