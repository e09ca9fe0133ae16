use serde_json::{Value, json};
use zaffre_model::names::{record, setting};

use super::*;
use crate::contract::REPLICAS_MANAGED_BY;

const POLICY: &str = setting::RECONCILE_POLICY;

fn manifest(kind: &str, spec: &Value) -> Value {
    json!({ "apiVersion": format!("{GROUP}/v1api20240901"), "kind": kind, "metadata": { "name": "n" }, "spec": spec })
}

fn embed(resources: &[Value]) -> Embedded {
    Embedded::of(&json!({ "metadata": { "namespace": "team" }, "spec": { "resources": resources } }))
}

fn cluster(spec: &Value) -> Entry {
    embed(&[manifest("ManagedCluster", spec)]).entries.remove(0)
}

fn pool(mut spec: Value) -> Entry {
    spec["owner"]["name"] = "n".into();
    embed(&[manifest("ManagedClustersAgentPool", &spec)]).entries.remove(0)
}

#[test]
fn an_object_inherits_the_policies_of_its_holder_and_nothing_else() {
    let mut own = manifest("ManagedCluster", &json!({}));
    own["metadata"]["annotations"] = json!({ setting::DRIFT: "repair", record::VERSION: "v1" });
    let metadata = json!({
        "namespace": "team",
        "labels": { "app.kubernetes.io/instance": "app", "kustomize.toolkit.fluxcd.io/name": "app" },
        "annotations": { "argocd.argoproj.io/tracking-id": "app", POLICY: "skip", setting::DRIFT: "report" },
    });
    let embedded = Embedded::of(&json!({ "metadata": metadata, "spec": { "resources": [own] } }));
    let annotations = json!({ POLICY: "skip", setting::DRIFT: "repair" });
    let expected = json!({ "name": "n", "namespace": "team", "annotations": annotations });
    assert_eq!(embedded.entries[0].object["metadata"], expected);
    assert!(embedded.ignored[0].path.as_str().contains(record::VERSION));
}

#[test]
fn a_mistake_in_the_list_has_its_place() {
    let good = manifest("ManagedCluster", &json!({}));
    let with = |field: &str, value: Value| {
        let mut other = manifest("ManagedClustersAgentPool", &json!({}));
        other[field] = value;
        other
    };
    let cases = [
        (json!("text"), "apiVersion: is required"),
        (json!({ "apiVersion": "v1", "kind": "Secret" }), "kind: \"Secret\" of \"v1\" is no kind of Azure"),
        (with("apiVersion", format!("{GROUP}/v1").into()), "apiVersion: there is no \"v1\""),
        (with("metadata", json!(7)), "metadata.name: is required"),
        (with("metadata", json!({ "name": "n", "finalizers": [] })), "metadata.finalizers: cannot be set"),
        (with("metadata", json!({ "name": "n", "labels": { "a": 1 } })), "metadata.labels[\"a\"]: must be a string"),
        (with("spec", json!([])), "spec: must be an object"),
        (good.clone(), "metadata.name: is in the list twice"),
    ];
    for (second, expected) in cases {
        let found = embed(&[good.clone(), second]).mistakes[0].to_string();
        assert!(found.starts_with(&format!("spec.resources[1].{expected}")), "{found}");
    }
}

#[test]
fn an_amendment_removes_what_the_manifest_dropped_and_keeps_what_others_set() {
    let mut object = Value::Null;
    amend(&mut object, &cluster(&json!({ "tags": { "a": "1" }, "sku": { "name": "Base" }, "dnsPrefix": "p" })));
    assert_eq!(object["metadata"]["annotations"][record::VERSION], "v1api20240901");
    object["spec"]["tags"]["theirs"] = "2".into();
    object["metadata"]["annotations"][record::VERSION] = "as the operator has rewritten it".into();

    let next = cluster(&json!({ "dnsPrefix": "q" }));
    amend(&mut object, &next);
    assert_eq!(object["spec"], json!({ "dnsPrefix": "q", "tags": { "theirs": "2" } }));
    assert_eq!(object["metadata"]["annotations"][record::VERSION], "as the operator has rewritten it");
    let settled = object.clone();
    amend(&mut object, &next);
    assert_eq!(object, settled);
}

#[test]
fn what_capz_applied_counts_as_the_last_manifest() {
    let fields =
        json!({ "f:metadata": { "f:annotations": { format!("f:{POLICY}"): {} } }, "f:spec": { "f:tags": {} } });
    let writer = json!({ "manager": "capz-manager", "operation": "Apply", "fieldsV1": fields });
    let metadata = json!({ "annotations": { POLICY: "skip" }, "managedFields": [writer] });
    let mut object = json!({ "metadata": metadata, "spec": { "tags": { "a": "1" }, "location": "x" } });
    pause(&mut object);
    amend(&mut object, &cluster(&json!({})));
    assert_eq!((&object["spec"], object["metadata"]["annotations"].get(POLICY)), (&json!({ "location": "x" }), None));
}

#[test]
fn a_pause_ends_with_the_policy_that_it_found() {
    for annotations in [json!({}), json!({ POLICY: "detach-on-delete" }), json!({ POLICY: "skip" })] {
        let before = json!({ "metadata": { "annotations": annotations } });
        let mut object = before.clone();
        pause(&mut object);
        pause(&mut object);
        assert_eq!(object["metadata"]["annotations"][POLICY], "skip");
        resume(&mut object);
        assert_eq!(object, before);
    }
}

#[test]
fn a_policy_that_is_set_during_a_pause_outlasts_it() {
    let mut object = json!({ "metadata": {} });
    pause(&mut object);
    object["metadata"]["annotations"][POLICY] = "detach-on-delete".into();
    resume(&mut object);
    assert_eq!(object["metadata"]["annotations"], json!({ POLICY: "detach-on-delete" }));
}

#[test]
fn a_policy_on_the_object_returns_when_its_holders_goes() {
    let resources = [manifest("ManagedCluster", &json!({}))];
    let under = |annotations: Value| {
        let holder = json!({ "metadata": { "annotations": annotations }, "spec": { "resources": resources } });
        Embedded::of(&holder).entries.remove(0)
    };
    for change in [amend, amend_policies] {
        for own in [json!("detach-on-delete"), Value::Null] {
            let mut object = json!({ "metadata": { "annotations": { POLICY: own } } });
            change(&mut object, &under(json!({ POLICY: "skip" })));
            let settled = object.clone();
            change(&mut object, &under(json!({ POLICY: "skip" })));
            assert_eq!((&object, &object["metadata"]["annotations"][POLICY]), (&settled, &json!("skip")));
            change(&mut object, &under(json!({})));
            assert_eq!(object["metadata"]["annotations"][POLICY], own);
        }
    }
}

#[test]
fn a_cluster_takes_its_version_and_ranges_from_cluster_api() {
    let owner = json!({ "spec": { "clusterNetwork": { "pods": { "cidrBlocks": ["10.1.0.0/16"] } } } });
    let complete = |spec: Value| {
        let mut entry = cluster(&spec);
        let completed = complete_cluster(&mut entry, &json!({ "spec": { "version": "v1.34.1" } }), &owner);
        completed.map(|()| entry.object["spec"].take()).map_err(|mistake| mistake.path)
    };
    let spec = complete(json!({ "kubernetesVersion": "1.34.1" })).unwrap();
    assert_eq!(
        (&spec["kubernetesVersion"], &spec["networkProfile"]["podCidr"]),
        (&json!("1.34.1"), &json!("10.1.0.0/16"))
    );
    for (spec, field) in [
        (json!({ "kubernetesVersion": "1.33" }), "kubernetesVersion"),
        (json!({ "networkProfile": "azure" }), "networkProfile.podCidr"),
        (json!({ "agentPoolProfiles": [] }), "agentPoolProfiles"),
    ] {
        assert_eq!(complete(spec), Err(format!("spec.resources[0].spec.{field}").into()));
    }
}

#[test]
fn a_cluster_is_created_with_the_pools_that_its_version_can_describe() {
    let mut entry = cluster(&json!({}));
    let user = pool(json!({ "azureName": "user", "mode": "User" }));
    let mut foreign = pool(json!({ "mode": "System" }));
    foreign.object["spec"]["owner"]["name"] = "another".into();
    set_first_pools(&mut entry, &[user.clone(), foreign]);
    assert!(awaits_pools(&entry));
    let newer = |mode| pool(json!({ "mode": mode, "gpuProfile": { "driver": "None" } }));
    set_first_pools(&mut entry, &[newer("System"), newer("User"), user]);
    let expected = json!([{ "name": "n", "mode": "System" }, { "name": "user", "mode": "User" }]);
    assert_eq!(entry.object["spec"]["agentPoolProfiles"], expected);
    assert!(!awaits_pools(&entry));
}

#[test]
fn the_kubeconfig_comes_from_an_export_that_can_exist() {
    let to = |name: &str, key: &str| json!({ "name": name, "key": key });
    let cases = [
        (false, json!({}), Ok("c-aks-credentials")),
        (true, json!({}), Ok("c-aks-credentials")),
        (false, json!({ "adminCredentials": to("a", "k"), "userCredentials": to("u", "k") }), Ok("a")),
        (false, json!({ "adminCredentials": to("c-kubeconfig", "value") }), Ok("c-kubeconfig")),
        (false, json!({ "adminCredentials": to("c-kubeconfig", "k") }), Err("adminCredentials")),
        (false, json!({ "adminCredentials": to("a", "k"), "userCredentials": to("c-kubeconfig", "k") }), Err("user")),
        (true, json!({ "adminCredentials": to("a", "k") }), Err("adminCredentials")),
        (true, json!({ "userCredentials": to("c-kubeconfig", "value") }), Err("userCredentials")),
    ];
    for (is_disabled, secrets, expected) in cases {
        let mut entry =
            cluster(&json!({ "disableLocalAccounts": is_disabled, "operatorSpec": { "secrets": secrets } }));
        match (export_credentials(&mut entry, "c"), expected) {
            (Ok(found), Ok(secret)) => assert_eq!(found.secret, secret),
            (Err(found), Err(export)) => assert!(found.path.as_str().contains(export), "{found}"),
            (found, _) => panic!("{secrets}: {found:?}"),
        }
    }
}

#[test]
fn the_size_of_a_pool_is_sent_only_while_no_autoscaler_owns_it() {
    let automatic = json!({ "enableAutoScaling": true, "minCount": 3, "maxCount": 5 });
    let cases = [
        (json!({}), None, true, Some((Scaler::MachinePool, json!(2)))),
        (json!({}), Some(AUTOSCALER), true, Some((Scaler::MachinePool, json!(2)))),
        (json!({ "count": 1 }), None, true, None),
        (automatic.clone(), None, false, Some((Scaler::Aks, json!(3)))),
        (automatic.clone(), Some(AUTOSCALER), true, Some((Scaler::Aks, Value::Null))),
        (automatic, Some("other"), true, None),
        (json!({}), Some("other"), false, Some((Scaler::Other, json!(2)))),
        (json!({}), Some("other"), true, Some((Scaler::Other, Value::Null))),
    ];
    for (spec, manager, exists, expected) in cases {
        let owner =
            json!({ "metadata": { "annotations": { REPLICAS_MANAGED_BY: manager } }, "spec": { "replicas": 2 } });
        let mut entry = pool(spec.clone());
        let scaler = complete_pool(&mut entry, &owner, exists).ok();
        assert_eq!(
            scaler.map(|scaler| (scaler, entry.object["spec"]["count"].clone())),
            expected,
            "{spec} {manager:?}"
        );
        assert_eq!(entry.annotation(setting::IGNORE_FIELDS).is_some(), scaler == Some(Scaler::Other));
    }
}

#[test]
fn a_pool_whose_object_has_no_name_for_azure_needs_one() {
    for (spec, is_refused) in [(json!({}), true), (json!({ "azureName": "pool0" }), false)] {
        let mut entry = pool(spec);
        entry.object["metadata"]["name"] = "oak-pool0".into();
        let path = complete_pool(&mut entry, &Value::Null, false).err().map(|mistake| mistake.path);
        assert_eq!(path, is_refused.then(|| "spec.resources[0].spec.azureName".into()));
    }
}

#[test]
fn a_pool_is_upgraded_after_its_control_plane() {
    for (wanted, reached, expected) in [
        ("1.10.2", "1.9.3", "1.9.1"),
        ("1.10.2", "1.10.2", "1.10.2"),
        ("1.9.10", "1.9.3", "1.9.1"),
        ("1.9.2", "1.9.3", "1.9.2"),
        ("1.10", "1.10.0", "1.10"),
    ] {
        let mut entry = pool(json!({ "orchestratorVersion": wanted }));
        let cluster = json!({ "status": { "currentKubernetesVersion": reached } });
        hold_back_upgrade(&mut entry, &json!({ "status": { "orchestratorVersion": "1.9.1" } }), &cluster);
        assert_eq!(entry.object["spec"]["orchestratorVersion"], expected);
    }
}

#[test]
fn a_reference_by_name_replaces_one_by_id_that_someone_else_has_stored() {
    let by_name = json!({ "group": "network.azure.com", "kind": "VirtualNetworksSubnet", "name": "nodes" });
    let mut object = json!({ "spec": { "subnetReference": { "armId": "/subscriptions/s" } } });
    amend(&mut object, &cluster(&json!({ "subnetReference": by_name })));
    assert_eq!(object["spec"]["subnetReference"], by_name);
}
