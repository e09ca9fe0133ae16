//! The kinds that every writable ARM type has.

use std::collections::HashSet;

use serde_json::json;
use zaffre_catalog::{Contract, Object, Pattern, arm, crd, typed, validate_body};

/// What etcd stores, with room for the API server's own additions.
const LARGEST: usize = 1_400_000;

fn assert_names_differ(object: &Object, kind: &str) {
    let names: HashSet<_> = object.fields.iter().map(|field| field.name).collect();
    assert_eq!(names.len(), object.fields.len(), "{kind}");
    for inner in object.fields.iter().filter_map(|field| field.shape.element().as_object()) {
        assert_names_differ(inner, kind);
    }
}

#[test]
fn every_type_has_a_kind_whose_crd_has_sound_names_and_fits_in_etcd() {
    let (mut names, mut types) = (HashSet::new(), HashSet::new());
    for name in typed::groups().flat_map(|group| typed::names_in(&group)) {
        let kind = name.load();
        assert!(names.insert((name.group, name.plural.to_owned())) && types.insert(name.arm_type), "{name:?}");
        assert!(name.kind.len() + "List".len() <= 63 && name.plural.len() <= 63, "{name:?}");
        assert!(
            names.insert((name.group, name.kind.to_lowercase())) || name.plural == name.kind.to_lowercase(),
            "{name:?}"
        );
        kind.versions.iter().for_each(|version| assert_names_differ(version.spec, name.kind));
        assert!(crd::definition(kind, Contract::default()).to_string().len() < LARGEST, "{name:?}");
    }
    assert!(types.len() >= 2535, "{}", types.len());
}

#[test]
fn a_pattern_selects_a_typed_kind_only_by_its_provider() {
    let count =
        |text: &str| text.parse::<Pattern>().unwrap().kinds().filter(|name| typed::is_group(name.group)).count();
    for text in ["*", "*/*", "*.zaffre.dev/*", "microsoft.*/*", "*/Namespace", "zaffre.dev/*"] {
        assert_eq!(count(text), 0, "{text}");
    }
    assert_eq!(["Microsoft.Relay/namespaces", "microsoft.relay.zaffre.dev/Namespace"].map(count), [1, 1]);
    assert!(count("microsoft.relay/*") > 3 && count("microsoft.relay/*") == count("microsoft.relay.zaffre.dev/*"));
}

#[test]
fn a_body_is_checked_as_leniently_as_arm_reads_it() {
    let relay = typed::name_of("Microsoft.Relay/namespaces").unwrap().load().storage;
    let definition = arm::resource_type(relay.arm_type, relay.api_version).unwrap();
    let check =
        |body| validate_body(definition, &body, "spec.body").iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(
        check(json!({"Location": "westus2", "id": 7, "tags": {"a": 1}, "properties": {"metricId": []}})),
        [""; 0]
    );
    let mistakes = check(json!({"location": "westus2", "propertys": {}, "tags": []}));
    assert!(
        mistakes[0].contains("did you mean properties?") && mistakes[1].contains("spec.body.tags: must be an object")
    );
}
