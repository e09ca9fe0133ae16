//! A change to a fixed field is refused in a way that makes no tool delete the object, unless it is a correction.

use kube::api::{Patch, PatchParams};
use zaffre_catalog::crd::{DIGEST, RELEASE};
use zaffre_emulator::{Effect, Fault, Refusal};
use zaffre_model::names::record::{INTENT, RESOURCE_ID};

use crate::harness::clusters::*;
use crate::harness::*;

const POLICY: &str = "resources.zaffre.dev";
const WARNING: &str = "an admission policy may not be in force";

/// The message with which a dry run of the patch is refused, if it is. Flux acts on its code and on its words.
pub(crate) async fn refusal(world: &World, object: &Value, patch: &Value) -> Option<String> {
    let (api, dry_run) = (world.api(object).await, PatchParams::default().dry_run());
    let error = api.patch(name_of(object), &dry_run, &Patch::Merge(patch)).await.err()?;
    let kube::Error::Api(status) = error else { panic!("{error}") };
    assert_eq!((status.code, status.reason.as_str()), (403, "Forbidden"), "{}", status.message);
    assert!(!status.message.contains("immutable"), "{}", status.message);
    Some(status.message)
}

fn renaming() -> Value {
    json!({"spec": {"azureName": "other"}})
}

fn crd(name: &str) -> Value {
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name}})
}

#[tokio::test]
async fn a_forced_apply_of_another_owner_deletes_nothing() {
    let world = World::start().await;
    let network = vnet("net", "rg");
    world.kubectl_apply(&[], [&group("rg"), &network]).await;
    let (uid, mark) = (world.wait_ready(&network).await["metadata"]["uid"].take(), world.mark());

    let (input, namespace) = (vnet("net", "gr").to_string(), format!("--namespace={}", world.namespace));
    let run = world.kubectl_with_input(&["apply", "--force", &namespace, "-f-"], &input).await;
    assert!(run.stderr.contains("(Forbidden)") && run.stderr.contains("spec.owner: cannot change"), "{run:?}");
    let metadata = world.get(&network).await["metadata"].take();
    assert_eq!((&metadata["uid"], &metadata["deletionTimestamp"]), (&uid, &Value::Null));
    assert_eq!(world.writes_since(mark), NOTHING);
}

#[tokio::test]
async fn either_the_status_or_the_annotations_tell_that_an_object_has_reached_azure() {
    let world = World::start().await;
    let original = group("rg");
    world.apply_ready([&original]).await;
    world.stop_operator().await;

    let annotations = world.get(&original).await["metadata"]["annotations"].take();
    let restored = group("restored").with("/metadata/annotations", annotations).with("/spec/azureName", "rg");
    world.apply(&restored).await;
    assert!(refusal(&world, &restored, &renaming()).await.is_some());

    world.patch(&original, json!({"metadata": {"annotations": {INTENT: null, RESOURCE_ID: null}}})).await;
    assert!(refusal(&world, &original, &renaming()).await.is_some());
}

#[tokio::test]
async fn a_name_that_azure_refused_can_be_corrected() {
    let world = World::start().await;
    let taken = Refusal::new(400, "InvalidResourceName", "That is no name.");
    world.cloud().inject(Fault::new("PUT", "mistyped", Effect::Refuse(taken)));
    world.apply(&group("rg").with("/spec/azureName", "mistyped")).await;
    world.wait_reason(&group("rg"), "InvalidResourceName").await;
    world.apply_ready([&group("rg").with("/spec/azureName", "right")]).await;
    assert!(world.exists(&group_id("right")));
}

#[tokio::test]
async fn a_cluster_can_be_corrected_until_it_has_reached_azure() {
    let world = World::setup().clusters().start().await;
    let nowhere = Refusal::new(400, "LocationNotAvailableForResourceGroup", "There is no such location.");
    world.cloud().inject(Fault::new("PUT", "mistyped", Effect::Refuse(nowhere)));
    let right = azure_cluster("oak");
    let wrong = (&right).with("/spec/location", "westeurop").with("/spec/resourceGroup", "mistyped");
    world.apply_login().await;
    world.apply_owned([&wrong]).await;
    world.wait_condition(&wrong, "the refusal", |ready| ready.message.contains("no such location")).await;

    world.apply_ready([&right]).await;
    let spec = world.get(&right).await["spec"].take();
    assert!(spec["controlPlaneEndpoint"]["host"].as_str().unwrap().contains(".westeurope."), "{spec}");
    assert_eq!(spec["networkSpec"]["vnet"]["resourceGroup"], "oak");

    world.stop_operator().await;
    let moving = json!({"spec": {"location": "eastus"}});
    assert!(refusal(&world, &right, &moving).await.is_some());
    world.patch(&right, json!({"metadata": {"annotations": null, "finalizers": null}})).await;
    assert!(refusal(&world, &right, &moving).await.is_some(), "a replacement keeps the status");
}

#[tokio::test]
async fn an_upgrade_has_the_policy_in_force_and_the_old_rules_gone_when_it_is_ready() {
    let world = World::setup().private_cluster().without_operator().crds("resources.azure.com/*").start().await;
    let printed = world.zaffre(&["crds", "--crd-pattern=resources.azure.com/*", "--admission-policies"]).await.ok();
    let older = |object: &Value| object.annotated(RELEASE, "0.0.1").annotated(DIGEST, "older");
    let [mut groups, policy, binding, _, _] = yaml(&printed).try_into().unwrap();
    groups["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["x-kubernetes-validations"] =
        json!([{"rule": "self.spec == oldSelf.spec"}]);
    let lenient = policy.with("/spec/validations", json!([{"expression": "true"}]));
    world.apply_all(&[&groups, &lenient, &binding].map(older)).await;
    world.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]).await;
    let settled = group("rg").annotated(RESOURCE_ID, &group_id("rg")).annotated(INTENT, "{}");
    world.apply(&settled).await;

    // This one only keeps the CRDs, so it is ready as early as can be.
    world.second_operator(&[("AZURE_OPERATOR_MODE", "webhooks")], &[]).await;
    assert!(refusal(&world, &settled, &renaming()).await.is_some());
    assert!(!world.get(&groups).await["spec"].to_string().contains("oldSelf"));
    assert!(!world.log().contains(WARNING));
    assert_eq!(world.list(&groups).await.len(), 1, "the probe leaves no CRD");

    // The policy names every kind, but leaves alone one whose CRD is still ASO's.
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let network = vnet("net", "rg").with("/status/id", network_id("rg", "virtualNetworks/net"));
    let version = network["apiVersion"].as_str().unwrap().rsplit('/').next();
    let of_aso = json!({
        "group": "network.azure.com",
        "scope": "Namespaced",
        "names": {"kind": "VirtualNetwork", "plural": "virtualnetworks"},
        "versions": [{"name": version, "served": true, "storage": true, "schema": {"openAPIV3Schema": anything}}],
    });
    world.apply(&crd("virtualnetworks.network.azure.com").with("/spec", of_aso)).await;
    world.eventually("the kind to be served", async || world.try_apply(&network).await.ok()).await;
    assert_eq!(refusal(&world, &network, &renaming()).await, None);
}

#[tokio::test]
async fn without_the_policies_the_operator_warns_and_moves_no_cluster() {
    let world = World::setup().clusters().private_cluster().without_operator().start().await;
    let pattern = "--crd-pattern=infrastructure.cluster.x-k8s.io/*;resources.azure.com/*";
    world.kubectl_with_input(&["create", "-f-"], &world.zaffre(&["crds", pattern]).await.ok()).await.ok();
    world.set_flags(&["--crd-management=none"]);
    world.start_operator().await;
    assert!(world.log().lines().any(|line| line.contains(WARNING) && line.contains(POLICY)));

    let (oak, node) =
        (azure_cluster("oak").with("/spec/networkSpec/apiServerLB/type", "Internal"), azure_machine("node", "oak"));
    world.apply_login().await;
    world.apply(&bootstrap_secret("bootstrap")).await;
    world.provision([&oak, &node]).await;
    let (mut spec, mark) = (world.get(&oak).await["spec"].take(), world.mark());
    spec["networkSpec"]["privateDNSZoneName"] = Value::Null;
    for (field, change) in [
        ("apiServerLB cannot", json!({"networkSpec": {"apiServerLB": {"name": "other"}}})),
        ("privateDNSZoneName", json!({"networkSpec": {"privateDNSZoneName": "other.example"}})),
        ("resourceGroup or", json!({"resourceGroup": "other"})),
    ] {
        world.patch(&oak, json!({"spec": spec})).await;
        world.patch(&oak, json!({"spec": change})).await;
        let is_refused = |ready: &Condition| ready.reason == "InvalidSpec" && ready.message.contains(field);
        world.wait_condition(&oak, field, is_refused).await;
    }
    world.check_now(&node).await;
    world.wait_reason(&node, "InvalidSpec").await;

    world.patch(&oak, json!({"spec": spec})).await;
    world.wait_all_ready([&oak, &node]).await;
    assert_eq!(world.writes_since(mark), NOTHING);
}
