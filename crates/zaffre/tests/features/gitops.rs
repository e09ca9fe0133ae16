//! What Argo CD and Flux make of an object in each state. `estate` checks that no tracking label is inherited.

use std::collections::BTreeMap;
use std::process::Command;

use zaffre_emulator::{Effect, Fault, Refusal};
use zaffre_model::names::setting::DELETION_PROTECTION;

use crate::documented::{read, yaml_blocks};
use crate::harness::clusters::*;
use crate::harness::*;

/// The script for each pattern of kinds.
fn scripts() -> BTreeMap<String, String> {
    let patch: Value = serde_saphyr::from_str(&read("contrib/argocd/health.yaml")).unwrap();
    let checks: BTreeMap<String, BTreeMap<String, String>> =
        serde_saphyr::from_str(patch["data"]["resource.customizations"].as_str().unwrap()).unwrap();
    checks.into_iter().map(|(pattern, check)| (pattern, check["health.lua"].clone())).collect()
}

fn script_for(group: &str, kind: &str, scripts: &BTreeMap<String, String>) -> Option<String> {
    let pattern = if group.ends_with(".azure.com") { "*.azure.com/*".to_owned() } else { format!("{group}/{kind}") };
    scripts.get(&pattern).cloned()
}

fn as_lua(value: &Value) -> String {
    let table = |fields: Vec<String>| format!("{{{}}}", fields.join(","));
    let text = |text: &str| format!("'{}'", text.bytes().map(|byte| format!("\\{byte}")).collect::<Vec<_>>().concat());
    match value {
        Value::Null => "nil".to_owned(),
        Value::String(string) => text(string),
        Value::Array(items) => table(items.iter().map(as_lua).collect()),
        Value::Object(map) => table(map.iter().map(|(key, it)| format!("[{}]={}", text(key), as_lua(it))).collect()),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

/// Runs the script without the libraries that Argo CD withholds, and gives the status and the message.
async fn argo_cd(object: &Value) -> (String, String) {
    let group = object["apiVersion"].as_str().unwrap().split_once('/').unwrap().0;
    let script = script_for(group, object["kind"].as_str().unwrap(), &scripts()).unwrap();
    let program = format!(
        "obj = {}\ngetmetatable('').__index = nil\nstring, math, io, os = nil\n\
         local health = (function()\n{script}\nend)()\nprint(health.status, health.message)",
        as_lua(object)
    );
    let mut lua = Command::new("lua");
    lua.arg("-");
    let output = Run::of(lua, &program).await.ok();
    let (status, message) = output.trim_end().split_once('\t').unwrap();
    (status.to_owned(), message.to_owned())
}

/// Flux's verdict by the expressions of the manual, in its order. One that fails to evaluate leaves it waiting.
fn flux(object: &Value) -> &'static str {
    let blocks = yaml_blocks(&read("docs/gitops.md"));
    let check = &blocks.iter().flat_map(|block| yaml(block)).find(|it| it["kind"] == "Kustomization").unwrap()["spec"]
        ["healthCheckExprs"][0];
    let mut context = cel::Context::default();
    for (name, value) in object.as_object().unwrap() {
        context.add_variable(name.as_str(), value).unwrap();
    }
    let holds = |name: &str| {
        let result = cel::Program::compile(check[name].as_str().unwrap()).unwrap().execute(&context);
        result.is_ok_and(|value| value == cel::Value::Bool(true))
    };
    let observed = &object["status"]["observedGeneration"];
    match () {
        () if !observed.is_null() && *observed != object["metadata"]["generation"] => "InProgress",
        () if holds("failed") => "Failed",
        () if holds("current") => "Current",
        () => "InProgress",
    }
}

/// Takes the objects as they are now, and gives Argo CD's last message.
async fn assert_health(world: &World, objects: &[&Value], expected: (&str, &str)) -> String {
    let mut last = String::new();
    for object in objects {
        let object = world.get(object).await;
        let (status, message) = argo_cd(&object).await;
        assert_eq!((status.as_str(), flux(&object)), expected, "{object}");
        last = message;
    }
    last
}

#[test]
fn every_kind_that_becomes_ready_has_a_health_check_and_no_other() {
    let scripts = scripts();
    for kind in zaffre_catalog::kind_names() {
        let has_ready = kind.group != zaffre_catalog::CLUSTER_API_GROUP
            || !(kind.kind.ends_with("Template") || kind.kind.ends_with("Identity"));
        assert_eq!(script_for(kind.group, kind.kind, &scripts).is_some(), has_ready, "{}", kind.kind);
    }
}

#[tokio::test]
#[ignore = "needs Lua"]
async fn argo_cd_and_flux_wait_for_ready_at_the_present_generation() {
    const WAITING: (&str, &str) = ("Progressing", "InProgress");
    let world = World::setup().clusters().without_operator().start().await;
    let (group, zone, network) = (group("rg"), zone("zone", "rg"), azure_cluster("demo"));
    world.apply_all([&zone, &network]).await;
    assert_health(&world, &[&zone, &network], WAITING).await;

    world.start_operator().await;
    for object in [&zone, &network] {
        world.wait_reason(object, "WaitingForOwner").await;
    }
    assert_health(&world, &[&zone, &network], WAITING).await;

    let held = ["/privateDnsZones/*", "/virtualNetworks/*"]
        .map(|path| world.cloud().inject(Fault::new("PUT", path, Effect::HoldOperation)));
    world.apply_login().await;
    world.apply_all([&group, &owner_of(&network)]).await;
    world.wait_reason(&zone, "Reconciling").await;
    world.wait_reason(&network, "Creating").await;
    assert_health(&world, &[&zone, &network], WAITING).await;
    for fault in held {
        world.cloud().clear_fault(fault);
    }
    world.wait_all_ready([&zone, &network]).await;
    assert_health(&world, &[&zone, &network], ("Healthy", "Current")).await;

    world.stop_operator().await;
    world.patch(&zone, json!({"spec": {"tags": {"team": "a"}}})).await;
    world.patch(&network, json!({"spec": {"additionalTags": {"team": "a"}}})).await;
    assert_health(&world, &[&zone, &network], WAITING).await;

    world.set_flags(&["--read-only"]);
    world.start_operator().await;
    world.wait_reason(&zone, "ReadOnly").await;
    world.annotate(&network, "cluster.x-k8s.io/paused", "").await;
    let is_paused = |now: &Value| Condition::of(now, "Paused").is_some_and(|paused| paused.status == "True");
    world.wait_for(&network, "the pause", is_paused).await;
    assert_health(&world, &[&zone, &network], ("Suspended", "InProgress")).await;

    let refusal = Refusal::new(403, "AuthorizationFailed", "Not \"you\".");
    world.cloud().inject(Fault::new("PUT", "/privateDnsZones/*", Effect::Refuse(refusal)));
    world.set_flags(&[]);
    world.restart_operator().await;
    world.wait_reason(&zone, "AuthorizationFailed").await;
    assert!(assert_health(&world, &[&zone], ("Degraded", "InProgress")).await.contains("Not \"you\"."));

    world.remove_annotation(&network, "cluster.x-k8s.io/paused").await;
    for object in [&zone, &network] {
        world.annotate(object, DELETION_PROTECTION, "perhaps").await;
        world.wait_reason(object, "InvalidPolicy").await;
    }
    assert_health(&world, &[&zone, &network], ("Degraded", "Failed")).await;

    world.stop_operator().await;
    world.delete(&group).await;
    assert_eq!(argo_cd(&world.get(&group).await).await.0, "Progressing");
    let external = network.annotated("cluster.x-k8s.io/managed-by", "us");
    assert_eq!(argo_cd(&external).await.0, "Progressing");
    assert_eq!(argo_cd(&external.with("/status/ready", true)).await.0, "Healthy");
    let of_another_operator = json!({"apiVersion": "other.azure.com/v1", "kind": "Thing", "metadata": {"name": "a"}});
    assert_eq!(argo_cd(&of_another_operator).await.0, "Healthy");
}
