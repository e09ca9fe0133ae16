//! What forbids a change is in the admission policies, and says nothing that makes a tool delete the object.

use zaffre_catalog::{Contract, KindName, Role, crd, kind, kind_names};

#[test]
fn no_crd_has_a_rule_and_every_refusal_is_forbidden() {
    let kinds = || kind_names().iter().map(KindName::load);
    for kind in kinds() {
        assert!(!crd::definition(kind, Contract::default()).to_string().contains("x-kubernetes-validations"));
    }
    for policy in crd::admission_policies(kinds()) {
        let [rules, binding] = &policy.objects;
        // The variables may list fields that have the word in their names.
        let said = format!("{}{}{binding}", rules["metadata"], rules["spec"]["validations"]);
        assert!(!said.to_lowercase().contains("immutable"), "{}", policy.name);
        assert_eq!(rules["spec"]["failurePolicy"], "Ignore");
        assert!(rules["spec"]["validations"].as_array().unwrap().iter().all(|rule| rule["reason"] == "Forbidden"));
    }
}

#[test]
fn a_policy_is_the_same_whichever_kinds_ask_for_it() {
    let [group, network] = [("resources.azure.com", "ResourceGroup"), ("network.azure.com", "VirtualNetwork")]
        .map(|(group, name)| kind(group, name).unwrap());
    let [alone, together] =
        [&[group][..], &[network, group]].map(|kinds| crd::admission_policies(kinds.iter().copied()));
    assert_eq!((alone.len(), together.len()), (2, 3));
    assert!(alone.iter().all(|one| together.iter().any(|other| one.objects == other.objects)));
}

/// One policy serves all these kinds by the names of their fields, and tells ASO's CRDs by a field that they lack.
#[test]
fn the_fields_that_give_the_id_are_spelled_alike_in_every_kind() {
    let roles =
        [("owner", Role::Owner), ("azureName", Role::AzureName), ("azureNameFromConfig", Role::AzureNameFromConfig)];
    for kind in kind_names().iter().map(KindName::load).filter(|kind| !kind.is_cluster_api()) {
        for version in kind.versions {
            assert!(version.status.field("observedGeneration").is_none(), "{}", kind.name);
            for (field, (name, role)) in version.spec.fields.iter().flat_map(|field| roles.map(|role| (field, role))) {
                assert_eq!(field.name == name, field.role == Some(role), "{} {}", kind.name, field.name);
            }
        }
    }
}
