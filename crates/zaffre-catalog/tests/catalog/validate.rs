//! Specs are checked against their own version.

use serde_json::{Value, json};
use zaffre_catalog::{kind, validate};

/// The mistakes of a spec that has an owner, a location and these fields.
fn mistakes(service: &str, name: &str, version: &str, fields: &Value) -> Vec<String> {
    let version = kind(&format!("{service}.azure.com"), name).and_then(|kind| kind.version(version));
    let mut spec = json!({"owner": {"name": "rg"}, "location": "westeurope"});
    for (name, value) in fields.as_object().into_iter().flatten() {
        spec[name] = value.clone();
    }
    validate(version.expect("the version is served"), &spec).iter().map(ToString::to_string).collect()
}

#[test]
fn each_mistake_has_its_path_and_says_what_to_do() {
    let id = "/subscriptions/s/resourceGroups/g";
    let plan = |reference: Value| json!({"ddosProtectionPlan": {"reference": reference}});
    let cases = [
        (
            json!({"adressSpace": {}}),
            "spec.adressSpace: is not a field of version v1api20201101; did you mean addressSpace?",
        ),
        (json!({"flowTimeoutInMinutes": 4}), "spec.flowTimeoutInMinutes: is not a field of version v1api20201101"),
        (json!({"tags": {"a.b": 1}}), r#"spec.tags["a.b"]: must be a string, not a number; put it in quotes"#),
        (json!({"tags": []}), "spec.tags: must be an object, not a list"),
        (
            json!({"addressSpace": {"addressPrefixes": ["a", null]}}),
            "spec.addressSpace.addressPrefixes[1]: must be a string, not null",
        ),
        (
            json!({"extendedLocation": {"name": "n", "type": "edgezone"}}),
            r#"spec.extendedLocation.type: must be one of "EdgeZone"; did you mean "EdgeZone"?"#,
        ),
        (json!({"owner": null}), "spec.owner: is required"),
        (json!({"owner": {"name": ""}}), "spec.owner: needs one of name, armId"),
        (json!({"owner": {"name": "rg", "armId": id}}), "spec.owner: takes only one of name, armId"),
        (
            json!({"owner": {"armId": "rg"}}),
            "spec.owner.armId: must be an ARM id, such as /subscriptions/ID/resourceGroups/NAME",
        ),
        (
            plan(json!({"name": "n", "kind": "K"})),
            "spec.ddosProtectionPlan.reference.group: is required together with name",
        ),
        (
            plan(json!({"armId": id, "kind": "K"})),
            "spec.ddosProtectionPlan.reference.kind: cannot be set together with armId",
        ),
    ];
    for (fields, expected) in cases {
        assert_eq!(mistakes("network", "VirtualNetwork", "v1api20201101", &fields), [expected]);
    }
}

#[test]
fn limits_are_named_and_values_are_not() {
    let account = |name: &str| {
        let fields = json!({"azureName": name, "kind": "StorageV2", "sku": {"name": "Standard_LRS"}, "tags": null});
        mistakes("storage", "StorageAccount", "v1api20230101", &fields)
    };
    assert_eq!(account("ab"), ["spec.azureName: must have at least 3 characters, not 2"]);
    assert_eq!(account(&"x".repeat(25)), ["spec.azureName: must have at most 24 characters, not 25"]);
    assert_eq!(account(""), [""; 0]);

    let long_key = mistakes("network", "VirtualNetwork", "v1api20201101", &json!({"\u{1b}".repeat(9999): 1}));
    assert!(long_key[0].len() < 500 && !long_key[0].contains('\u{1b}'), "{long_key:?}");
}

#[test]
fn rivals_cannot_both_be_set() {
    let fields = json!({"location": null, "owner": {"armId": "/subscriptions/s"}, "principalId": "p",
        "principalIdFromConfig": {"name": "n", "key": "k"}, "roleDefinitionReference": {"wellKnownName": "Reader"}});
    assert_eq!(
        mistakes("authorization", "RoleAssignment", "v1api20220401", &fields),
        ["spec.principalId: cannot be set together with principalIdFromConfig"]
    );
    let fields = json!({"properties": {"aks": {"computeType": "AKS"}, "amlCompute": {"computeType": "AmlCompute"}}});
    assert_eq!(
        mistakes("machinelearningservices", "WorkspacesCompute", "v1api20240401", &fields),
        ["spec.properties: takes only one of aks, amlCompute"]
    );
}

#[test]
fn a_spec_past_the_limit_on_size_is_refused_for_that_alone() {
    let tags = |length: usize| json!({"tags": {"a": "x".repeat(length)}});
    assert_eq!(mistakes("network", "VirtualNetwork", "v1api20201101", &tags(1_000_000)), [""; 0]);
    let found = mistakes("network", "VirtualNetwork", "v1api20201101", &tags(1 << 20));
    assert_eq!(found, ["spec: it is larger than the limit of 1 MiB"]);
}
