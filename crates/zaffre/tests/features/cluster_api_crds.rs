//! The CRDs of Cluster API's kinds: contracts, what cannot change, and applying a manifest again.

use std::fs;
use std::path::{Path, PathBuf};

use kube::api::{Patch, PatchParams, PostParams};
use zaffre_catalog::CLUSTER_API_GROUP;
use zaffre_model::names::record::INTENT;

use crate::fixed_fields::refusal;
use crate::harness::*;

const PATTERN: &str = "infrastructure.cluster.x-k8s.io/*";

/// An API server with the CRDs, where nothing but the test writes.
async fn with_crds() -> World {
    let world = World::setup().private_cluster().crds(PATTERN).start().await;
    world.stop_operator().await;
    world
}

fn object(kind: &str, spec: Value) -> Value {
    json!({"apiVersion": format!("{CLUSTER_API_GROUP}/v1beta1"), "kind": kind, "metadata": {"name": "oak"}})
        .with("/spec", spec)
}

/// Only such an object has fixed fields, unless it is a template or an identity.
fn having_reached_azure(object: &Value) -> Value {
    object.annotated(INTENT, r#"{"/subscriptions/s/resourceGroups/oak":{"digest":"0"}}"#)
}

fn cluster() -> Value {
    let network = json!({
        "vnet": {"peerings": [{"remoteVnetName": "hub"}]},
        "subnets": [{"role": "control-plane"}, {"role": "node"}, {"name": "apps", "role": "node"}],
        "apiServerLB": {"type": "Internal"},
        "nodeOutboundLB": {},
    });
    object("AzureCluster", json!({"location": "westus2", "networkSpec": network, "bastionSpec": {"azureBastion": {}}}))
}

/// [`cluster`] with the kinds of default that CAPZ stores.
fn defaulted_cluster() -> Value {
    let apps = json!({
        "name": "apps",
        "role": "node",
        "cidrBlocks": ["10.2.0.0/16"],
        "securityGroup": {"name": "oak-node-nsg"},
        "routeTable": {"name": "oak-node-routetable"},
        "natGateway": {"name": "oak-node-natgw-2", "ip": {"name": "pip-oak-node-natgw-2"}},
    });
    cluster()
        .with("/spec/resourceGroup", "oak")
        .with("/spec/controlPlaneEndpoint", json!({"host": "apiserver.oak.capz.io", "port": 6443}))
        .with("/spec/bastionSpec/azureBastion/name", "oak-azure-bastion")
        .with("/spec/bastionSpec/azureBastion/subnet/routeTable/name", "")
        .with("/spec/networkSpec/vnet/tags/sigs.k8s.io_cluster-api-provider-azure_cluster_oak", "owned")
        .with("/spec/networkSpec/vnet/peerings", json!([{"remoteVnetName": "hub", "resourceGroup": "oak"}]))
        .with("/spec/networkSpec/subnets", json!([{"role": "control-plane"}, {"role": "node"}, apps]))
        .with("/spec/networkSpec/apiServerLB/name", "oak-internal-lb")
        .with("/spec/networkSpec/apiServerLB/frontendIPs", json!([{"name": "front", "privateIP": "10.0.0.100"}]))
        .with("/spec/networkSpec/nodeOutboundLB/frontendIPs", json!([{"name": "oak-frontEnd"}]))
}

fn machine() -> Value {
    let spec = json!({
        "vmSize": "Standard_B2s",
        "osDisk": {"diskSizeGB": 64},
        "dataDisks": [{"nameSuffix": "etcd", "diskSizeGB": 8}],
        "spotVMOptions": {"maxPrice": 0.25},
        "allocatePublicIP": false,
    });
    object("AzureMachine", spec)
}

fn defaulted_machine() -> Value {
    machine()
        .without("/spec/allocatePublicIP")
        .with("/spec/dataDisks", json!([{"nameSuffix": "etcd", "diskSizeGB": 8, "lun": 0, "cachingType": "ReadWrite"}]))
        .with("/spec/spotVMOptions/evictionPolicy", "Deallocate")
        .with("/spec/sshPublicKey", "a2V5")
        .with("/spec/networkInterfaces", json!([{"subnetName": "apps", "privateIPConfigs": 1}]))
}

fn template_of(object: &Value) -> Value {
    self::object(
        &format!("{}Template", object["kind"].as_str().unwrap()),
        json!({"template": {"spec": object["spec"]}}),
    )
}

/// Stores `defaulted` as another manager would have, and applies `original` over it in each way. Leaves nothing behind.
async fn assert_applies_again(world: &World, original: &Value, defaulted: &Value) {
    let (original, defaulted) = (&having_reached_azure(original), &having_reached_azure(defaulted));
    let (api, name) = (world.api(original).await, original["metadata"]["name"].as_str().unwrap());
    let creation = PostParams { field_manager: Some("capz".into()), dry_run: false };
    api.create(&creation, &serde_json::from_value(defaulted.clone()).unwrap()).await.unwrap();
    let unforced = PatchParams::apply("gitops").validation_strict();
    if let Err(refusal) = api.patch(name, &unforced, &Patch::Apply(original)).await {
        // No schema avoids these two: interfaces have no key to be merged by, and CAPZ respells a price.
        let refusal = refusal.to_string();
        let is_unavoidable = refusal.contains(".spec.networkInterfaces") || refusal.contains(".maxPrice");
        assert!(refusal.contains("1 conflict") && is_unavoidable, "{name}: {refusal}");
        api.patch(name, &unforced.force(), &Patch::Apply(original)).await.unwrap();
    }
    // kubectl's client-side apply sends a merge patch, which replaces lists.
    api.patch(name, &PatchParams::default(), &Patch::Merge(original)).await.unwrap();
    world.delete(original).await;
    // One manager stores the defaults, strips them and stores them again.
    world.apply(defaulted).await;
    if let Err(refusal) = world.try_apply(original).await {
        // The API server makes a null of an object that an apply empties, before any rule is asked.
        let is_emptied = |field| refusal.contains(&format!(r#"{field} in body must be of type object: "null""#));
        assert!(is_emptied("spotVMOptions") || is_emptied("azureBastion"), "{name}: {refusal}");
        let stripped = world.get(original).await.with("/spec", original["spec"].clone());
        api.replace(
            name,
            &PostParams { dry_run: true, field_manager: None },
            &serde_json::from_value(stripped).unwrap(),
        )
        .await
        .unwrap();
    }
    world.apply(defaulted).await;
    world.delete(original).await;
}

/// The topology controller marks its dry runs with an annotation. Neither is enough by itself.
async fn assert_only_a_topology_may_try_a_change(world: &World, template: &Value) {
    let change = json!({}).with("/spec/template/spec/vmSize", "Standard_B4ms");
    let marked = (&change).annotated("topology.cluster.x-k8s.io/dry-run", "");
    let (api, dry_run) = (world.api(template).await, PatchParams::default().dry_run());
    let send = async |options, patch| api.patch(name_of(template), options, &Patch::Merge(patch)).await;
    send(&dry_run, &change).await.unwrap_err();
    send(&dry_run, &marked).await.unwrap();
    assert!(send(&PatchParams::default(), &marked).await.unwrap_err().to_string().contains("cannot change"));
}

/// A rule that cannot be evaluated admits the change, so only the API server's metrics tell of it.
async fn failed_evaluations(world: &World) -> Vec<String> {
    let metrics = world.kubectl(&["get", "--raw", "/metrics"]).await;
    let checks = metrics.lines().filter(|line| line.starts_with("apiserver_validating_admission_policy_check_total"));
    checks.filter(|line| line.contains(r#""allow""#) && !line.contains("no_error")).map(str::to_owned).collect()
}

#[tokio::test]
async fn defaults_may_come_and_go_but_fixed_fields_do_not_change() {
    let world = with_crds().await;
    assert_applies_again(&world, &cluster(), &defaulted_cluster()).await;
    assert_applies_again(&world, &machine(), &defaulted_machine()).await;
    assert_applies_again(&world, &template_of(&machine()), &template_of(&defaulted_machine())).await;

    let identity =
        object("AzureClusterIdentity", json!({"type": "WorkloadIdentity", "clientID": "a", "tenantID": "b"}));
    let cluster_template = template_of(&object("AzureCluster", json!({"location": "westus2"})))
        .with("/spec/template/spec/identityRef", json!({"kind": "AzureClusterIdentity", "namespace": "one"}));
    let (cluster, machine, bare) = (defaulted_cluster(), defaulted_machine(), cluster().with("/metadata/name", "elm"));
    let unzoned = (&cluster).with("/metadata/name", "ash");
    let [cluster, bare] = [cluster, bare].map(|it| it.with("/spec/networkSpec/privateDNSZoneName", "oak.example"));
    let machine_template = template_of(&machine);
    world.apply_all(&[&cluster, &machine, &bare, &unzoned].map(having_reached_azure)).await;
    let fresh = (&machine).with("/metadata/name", "fresh");
    world.apply_all([&fresh, &identity, &cluster_template, &machine_template]).await;
    assert_only_a_topology_may_try_a_change(&world, &machine_template).await;
    let apps = |fields: Value| json!([fields.with("/name", "apps").with("/role", "node")]);
    let disk = |field: &str, value: Value| json!([machine["spec"]["dataDisks"][0].clone().with(field, value)]);
    let (refused, allowed) = (true, false);
    let cases = [
        (&cluster, "location", json!("eastus"), refused),
        (&bare, "resourceGroup", json!("other"), refused),
        (&cluster, "azureEnvironment", json!("AzureChinaCloud"), refused),
        (&cluster, "controlPlaneEndpoint.host", json!("other"), refused),
        (&bare, "controlPlaneEndpoint.host", json!("first"), allowed),
        (&cluster, "bastionSpec.azureBastion", Value::Null, refused),
        (&unzoned, "networkSpec.apiServerLB", Value::Null, refused),
        (&bare, "networkSpec.apiServerLB.frontendIPs", json!([{"name": "a", "privateIP": "10.0.0.9"}]), refused),
        (&cluster, "networkSpec.controlPlaneOutboundLB", json!({}), refused),
        (&cluster, "networkSpec.nodeOutboundLB.frontendIPs", json!([{"name": "other"}]), refused),
        (&cluster, "networkSpec.nodeOutboundLB.frontendIPsCount", json!(2), allowed),
        (&cluster, "networkSpec.privateDNSZoneResourceGroup", json!("dns"), refused),
        (&bare, "networkSpec.privateDNSZoneResourceGroup", json!("dns"), allowed),
        (&cluster, "networkSpec.subnets", apps(json!({"cidrBlocks": ["10.9.0.0/16"]})), refused),
        (&bare, "networkSpec.subnets", apps(json!({"securityGroup": {"name": "other"}})), refused),
        (&cluster, "networkSpec.subnets", json!([{"name": "more", "role": "node"}]), allowed),
        (&cluster, "additionalTags.team", json!("a"), allowed),
        (&machine, "dataDisks", disk("/diskSizeGB", json!(16)), refused),
        (&machine, "dataDisks", disk("/nameSuffix", json!("other")), refused),
        (&machine, "dataDisks", Value::Null, refused),
        (&machine, "image.id", json!("/image"), refused),
        (&fresh, "image.id", json!("/image"), allowed),
        (&machine, "allocatePublicIP", json!(true), refused),
        (&machine, "networkInterfaces", json!([{"subnetName": "other"}]), refused),
        (&machine, "networkInterfaces", json!([{}, {}]), refused),
        (&machine, "spotVMOptions", Value::Null, refused),
        (&machine, "sshPublicKey", json!("b3RoZXI="), refused),
        (&machine, "vmSize", json!("Standard_B4ms"), allowed),
        (&machine, "providerID", json!("azure:///vm"), allowed),
        (&identity, "type", json!("ServicePrincipal"), refused),
        (&identity, "clientID", json!("c"), allowed),
        (&cluster_template, "template.spec.identityRef.namespace", json!("other"), refused),
        (&cluster_template, "template.spec.additionalTags", json!({"team": "a"}), refused),
        (&cluster_template, "template.spec.networkSpec.apiServerLB.type", json!("Public"), allowed),
        (&machine_template, "template.spec.vmSize", json!("Standard_B4ms"), refused),
        (&machine_template, "template.spec.dataDisks", disk("/diskSizeGB", json!(16)), refused),
        (&machine_template, "template.spec.networkInterfaces", json!([{}, {}]), refused),
        (&machine_template, "template.spec.additionalTags", json!({"team": "a"}), refused),
        (&machine_template, "template.spec.spotVMOptions", Value::Null, refused),
        (&machine_template, "template.spec.sshPublicKey", Value::Null, allowed),
        (&machine_template, "template.metadata.labels.team", json!("a"), allowed),
    ];
    for (object, path, value, is_refused) in cases {
        let patch = path.rsplit('.').chain(["spec"]).fold(value, |inner, field| json!({field: inner}));
        let refusal = refusal(&world, object, &patch).await;
        assert_eq!(refusal.is_some(), is_refused, "{patch}: {refusal:?}");
        if let Some(message) = refusal {
            assert!(message.contains(&format!("spec.{path}")) && message.contains("cannot change"), "{message}");
        }
    }
    assert_eq!(failed_evaluations(&world).await, NOTHING);
}

#[tokio::test]
async fn the_contract_decides_the_label_and_only_the_first_start_writes_the_policies() {
    let world = World::setup().private_cluster().without_operator().crds(PATTERN).start().await;
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"})
        .with("/metadata/name", "azureclusters.infrastructure.cluster.x-k8s.io");
    for (flags, contract) in [(&[][..], "v1beta1"), (&["--provider-contract=v1beta2"], "v1beta2")] {
        world.second_operator(&[], flags).await.process().kill();
        let installed = world.get(&crd).await;
        let labels = json!({
            format!("cluster.x-k8s.io/{contract}"): "v1beta1",
            "cluster.x-k8s.io/provider": "infrastructure-azure",
            "clusterctl.cluster.x-k8s.io": "",
        });
        assert_eq!(installed["metadata"]["labels"], labels);
    }
    let printed = world.zaffre(&["crds", "--crd-pattern=*/AzureMachineTemplate", "--admission-policies"]).await.ok();
    let [_, policies @ ..] = &yaml(&printed)[..] else { panic!("{printed}") };
    assert!(policies.len() >= 2, "{printed}");
    for object in policies {
        assert_eq!(world.get(object).await["metadata"]["annotations"], object["metadata"]["annotations"]);
    }
    let stored =
        world.kubectl(&["get", "validatingadmissionpolicies,validatingadmissionpolicybindings", "--output=name"]).await;
    let written = world.log().matches("installed an admission policy").count();
    assert_eq!(written, stored.lines().count(), "only the first start writes them");
    let operator = world.spawn_operator(&[], &["--crd-management=none", "--provider-contract=v1beta1"]);
    world.eventually("the operator to exit", async || operator.process().status()).await;
    assert!(operator.process().log().contains("declares another contract"));
}

pub(crate) fn reference(folder: &str) -> impl Iterator<Item = PathBuf> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference");
    let root = std::env::var_os("ZAFFRE_REFERENCE").map_or_else(beside, PathBuf::from);
    fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

/// The objects of served kinds in a file, with clusterctl's variables filled in.
fn served_objects(file: &Path) -> Vec<Value> {
    let mut text = fs::read_to_string(file).unwrap();
    while let Some(start) = text.rfind("${") {
        let end = start + text[start..].find('}').unwrap();
        let variable = &text[start + 2..end];
        let made_up = if variable == "KUBERNETES_VERSION" { "v1.34.1" } else { "oak" };
        let default = variable.split_once(":=").or(variable.split_once(":-")).map_or(made_up, |(_, default)| default);
        text = format!("{}{default}{}", &text[..start], &text[end + 1..]);
    }
    let is_served =
        |object: &&Value| zaffre_catalog::kind(CLUSTER_API_GROUP, object["kind"].as_str().unwrap()).is_some();
    yaml(&text).iter().filter(is_served).map(|object| object.without("/metadata/namespace")).collect()
}

#[tokio::test]
#[ignore = "needs ../shared/reference"]
async fn the_templates_of_capz_and_what_it_stored_are_accepted() {
    let world = with_crds().await;
    let (mut templates, mut recordings) = (0, 0);
    for object in reference("capz/templates").filter(|path| path.is_file()).flat_map(|file| served_objects(&file)) {
        assert_applies_again(&world, &object, &object).await;
        templates += 1;
    }
    for case in reference("capz-state").filter(|path| path.is_dir()) {
        let recorded: Value = serde_json::from_slice(&fs::read(case.join("objects.json")).unwrap()).unwrap();
        for original in served_objects(&case.join("manifests.yaml")) {
            let key = [&original["kind"], &original["metadata"]["name"]].map(|part| part.as_str().unwrap()).join("/");
            let stored = recorded.get(&key).inspect(|_| recordings += 1).unwrap_or(&original);
            assert_applies_again(&world, &original, &original.clone().with("/spec", stored["spec"].clone())).await;
        }
    }
    assert!(templates > 50 && recordings > 30, "{templates} and {recordings}");
    assert_eq!(failed_evaluations(&world).await, NOTHING);
}
