//! What the overlay changes, and how mistakes in it are reported.

use serde_json::json;

use super::fixture::{KITE, REQUIRED, RESOURCE_GROUP, Types, block, with};

#[test]
fn entries_correct_a_string() {
    let cases: [(&str, &[&str]); 10] = [
        ("plain", &["lineSubnetId string required"]),
        ("plain, optional, {name: line}", &["line string arm=lineSubnetId"]),
        ("plain, {sentAs: LineId}", &["LineId string required"]),
        ("plain, {type: '[string]'}, emptyWhenUnset", &["lineSubnetId [string] required whenUnset=empty"]),
        ("secret", &["lineSubnetId KeyOf required role=secret"]),
        ("wellKnown", &["lineSubnetReference WellKnownReference required arm=lineSubnetId role=wellKnownReference"]),
        ("notInSpec", &[]),
        ("childList", &["!armOnly arm=lineSubnetId"]),
        (
            "keepPlain",
            &[
                "lineSubnetId string required overriddenBy=lineSubnetReference",
                "lineSubnetReference Reference required arm=lineSubnetId role=reference",
            ],
        ),
        (
            "plain, fromConfig",
            &[
                "lineSubnetId string exclusiveWith=lineSubnetIdFromConfig",
                "lineSubnetIdFromConfig KeyOf arm=lineSubnetId role=configMapInput exclusiveWith=lineSubnetId",
            ],
        ),
    ];
    for (tweaks, expected) in cases {
        let mut types = Types::default();
        let line = with(&types.string(), "flags", REQUIRED);
        let output = types.kite(&json!({"lineSubnetId": line}), &format!("lineSubnetId: [{tweaks}]")).unwrap();
        assert_eq!(output.spec(), expected, "{tweaks}");
    }
}

#[test]
fn a_value_that_may_come_from_a_secret_stays_out_of_status() {
    let mut types = Types::default();
    let text = types.string();
    let output = types.kite(&json!({"hook": text}), "hook: [fromSecret]").unwrap();
    assert_eq!(output.spec()[1], "hookFromSecret KeyOf arm=hook role=secret exclusiveWith=hook");
    assert_eq!(output.status(), [""; 0]);
}

#[test]
fn entries_reach_nested_and_added_fields() {
    let mut types = Types::default();
    let number = types.integer();
    let properties = types.object("Size", &json!({"span": number, "days": number}));
    let entries =
        "properties: [nested], '*.span': [float], properties.days: [floatInStatus], properties.extra: [{add: '{any}'}]";
    let output = types.kite(&json!({"properties": properties}), entries).unwrap();
    assert_eq!(output.spec(), ["properties Size@2024-01-01"]);
    assert_eq!(output.object("Size"), ["days integer", "extra {any}", "span number"]);
    assert_eq!(output.object("Size.status"), ["days number", "extra {any}", "span number"]);
    assert_eq!(block(output.arm_file(), "object Size@2024-01-01"), ["days number", "span number"]);
}

#[test]
fn a_range_limits_an_entry_or_an_output_to_some_versions() {
    let mut types = Types::default();
    let properties = json!({"span": types.integer()});
    types.resource("kites@2024-01-01", RESOURCE_GROUP, &properties);
    let overlay = "
        kinds:
          Kite:
            type: Microsoft.Toys/kites
            versions: [v20240101, v20250101]
            storage: v20240101
            borrow: {'2025-01-01': '2024-01-01'}
            configMaps: {span@..2024-01-01: span}
            fields: {span@2025-01-01..: [float]}";
    let output = types.generate(overlay).unwrap();
    assert_eq!(output.spec(), ["span integer"]);
    assert!(block(output.kinds_file(), "object Kite.spec@2025-01-01").contains(&"span number"));
    assert_eq!(output.object("Kite.configMaps"), ["span Destination local role=configMapOutput fromStatus=span"]);
    assert!(!block(output.kinds_file(), "object Kite.operatorSpec@2025-01-01").concat().contains("configMaps "));
}

#[test]
fn a_group_can_send_null_for_unset_collections() {
    let mut types = Types::default();
    let text = types.string();
    let properties = json!({"tags": types.map(&text), "colour": text});
    types.resource("kites@2024-01-01", RESOURCE_GROUP, &properties);
    let output = types.generate(&format!("{{nullWhenUnset: true, kinds: {{Kite: {{{KITE}}}}}}}")).unwrap();
    assert_eq!(output.spec(), ["colour string", "tags {string} whenUnset=null"]);
}

#[test]
fn mistakes_are_reported_with_their_place() {
    let cases = [
        (format!("{KITE}, fields: {{colur: [secret]}}"), "toys/Kite has entries that match no field: colur"),
        (format!("{KITE}, fields: {{colour: [secrte]}}"), "secrte"),
        (format!("{KITE}, fields: {{colour@2024: [secret]}}"), "colour@2024 needs a range"),
        (format!("{KITE}, fields: {{colour: [{{name: owner}}]}}"), "toys/Kite v20240101: two fields are named owner"),
        (KITE.replace("storage: v2024", "storage: v2025"), "toys/Kite does not serve its storage version"),
        (KITE.replace("[v2024", "[v2025"), "toys/Kite: no type file defines Microsoft.Toys/kites@2025-01-01"),
        (KITE.replace("kites", "kites/tails"), "toys/Kite: its owner, Microsoft.Toys/kites, has no kind"),
    ];
    for (kind, expected) in cases {
        let mut types = Types::default();
        let properties = json!({"colour": types.string()});
        types.resource("kites@2024-01-01", RESOURCE_GROUP, &properties);
        types.resource("kites/tails@2024-01-01", RESOURCE_GROUP, &properties);
        let error = format!("{:#}", types.generate(&format!("kinds: {{Kite: {{{kind}}}}}")).unwrap_err());
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_added_field_may_hold_lists_and_objects_or_have_an_enum() {
    let entries = "tail: [{add: {bows: [{colours: [string]}]}}], wood: [{add: string}, {alsoAllow: [Ash]}]";
    let output = Types::default().kite(&json!({}), entries).unwrap();
    assert_eq!(output.spec(), ["tail tail@2024-01-01", "wood string enum=Ash"]);
    assert_eq!(output.status(), ["tail tail.status@2024-01-01", "wood string"]);
    assert_eq!(output.object("tail"), ["bows [bows@2024-01-01]"]);
    assert_eq!(output.object("bows"), ["colours [string]"]);
}

#[test]
fn a_supplement_defines_a_type_that_has_no_type_file() {
    let overlay = "kinds: {Yoyo: {type: Microsoft.Toys/yoyos, versions: [v20240101], storage: v20240101}}";
    let output = Types::default().generate(overlay).unwrap();
    assert_eq!(output.object("Yoyo.spec"), ["cords [Cord@2024-01-01] required maxItems=2", "tags {string}"]);
    assert_eq!(output.object("Cord"), ["colour string enum=Red|Blue", "metres integer minimum=1"]);
    assert!(block(output.arm_file(), "object Yoyo@2024-01-01").contains(&"spin number readOnly"));
}
