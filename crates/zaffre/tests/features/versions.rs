//! An object keeps its fields and its ARM api-version, through whichever version it is read and written.

use std::process::Command;

use zaffre_model::names::record::VERSION;
use zaffre_model::names::setting::CHECK_NOW;

use crate::harness::*;

/// A version of VirtualNetwork, with its ARM api-version.
type At = (&'static str, &'static str);

const OLD: At = ("v1api20201101", "2020-11-01");
const NEW: At = ("v1api20240301", "2024-03-01");
/// The one that kubectl prefers.
const NEWEST: At = ("v20250301", "2025-03-01");
/// Only [`NEW`] and [`NEWEST`] have it.
const NEW_FIELD: &str = "/spec/flowTimeoutInMinutes";

const CLIENT_SIDE: &[&str] = &["apply", "-f-"];
const SERVER_SIDE: &[&str] = &["apply", "--server-side", "-f-"];
const AS_FLUX: &[&str] = &["apply", "--server-side", "--field-manager=kustomize-controller", "-f-"];
const CREATE: &[&str] = &["create", "-f-"];

fn network(name: &str, at: At) -> Value {
    vnet(name, "rg").with("/apiVersion", format!("network.azure.com/{}", at.0)).with("/spec/tags/team", "red")
}

fn resource(at: At, name: &str) -> String {
    format!("virtualnetworks.{}.network.azure.com/{name}", at.0)
}

async fn world() -> World {
    let world = World::start().await;
    world.apply_ready([&group("rg")]).await;
    world
}

async fn send(world: &World, command: &[&str], manifest: &Value) {
    world.kubectl_with_input(command, &manifest.to_string()).await.ok();
}

async fn export(world: &World, at: At, name: &str) -> Value {
    serde_json::from_str(&world.kubectl(&["get", &resource(at, name), "-o=json"]).await).unwrap()
}

/// Asks for a check, and expects the pass that follows all changes so far to read Azure at this version.
async fn assert_version(world: &World, object: &Value, at: At) {
    let is_recorded = |now: &Value| {
        now["metadata"]["annotations"][VERSION]
            .as_str()
            .is_some_and(|record| record.contains(&format!("\"version\":\"{}\"", at.0)))
    };
    world.wait_for(object, at.0, is_recorded).await;
    let ready = world.wait_ready(object).await;
    let mark = world.mark();
    world.annotate(object, CHECK_NOW, ready["metadata"]["resourceVersion"].as_str().unwrap()).await;
    let read = world.wait_request(mark, "GET", &world.id(object).await).await;
    assert_eq!(read.api_version.as_deref(), Some(at.1), "{}", object["metadata"]["name"]);
}

fn api_versions_of_writes(world: &World, since: Mark) -> Vec<String> {
    let writes = world.requests_since(since).into_iter().filter(|request| request.method == "PUT");
    let mut versions: Vec<_> = writes.filter_map(|request| request.api_version).collect();
    versions.dedup();
    versions
}

#[tokio::test]
async fn edits_through_other_versions_keep_the_fields_and_the_version() {
    let world = world().await;
    let mark = world.mark();
    for (name, command) in [("client", CLIENT_SIDE), ("server", SERVER_SIDE), ("created", CREATE)] {
        let manifest = network(name, NEW).with(NEW_FIELD, 10);
        send(&world, command, &manifest).await;
        world.wait_ready(&manifest).await;

        world.kubectl(&["annotate", &resource(OLD, name), "note=seen"]).await;
        world.kubectl(&["patch", &resource(NEWEST, name), "--type=merge", r#"-p={"spec":{"tags":{"b":"1"}}}"#]).await;
        let mut edit = Command::new(world.cluster.kubectl().unwrap());
        edit.env("KUBE_EDITOR", "sed -i.old s/red$/blue/").env("KUBECONFIG", world.cluster.kubeconfig());
        edit.args(["edit", "--cache-dir=", "--namespace", &world.namespace, &resource(OLD, name)]);
        Run::of(edit, "").await.ok();
        let part = json!({"kind": "VirtualNetwork", "apiVersion": network(name, OLD)["apiVersion"]});
        send(&world, AS_FLUX, &part.with("/metadata/name", name).with("/spec/tags/c", "2")).await;
        world.wait_ready(&manifest).await;
        let written_back = export(&world, OLD, name).await.without("/metadata/resourceVersion");
        send(&world, &["replace", "-f-"], &written_back.with("/spec/tags/d", "3")).await;

        assert_version(&world, &manifest, NEW).await;
        let in_azure = world.in_azure(&manifest).await;
        assert_eq!(in_azure["tags"], json!({"team": "blue", "b": "1", "c": "2", "d": "3"}), "{name}");
        assert_eq!(in_azure["properties"]["flowTimeoutInMinutes"], 10, "{name}");
        assert_eq!(world.get(&manifest).await["status"]["flowTimeoutInMinutes"], 10, "{name}");
    }
    assert_eq!(api_versions_of_writes(&world, mark), [NEW.1]);
}

#[tokio::test]
async fn edits_before_the_operator_first_sees_an_object_do_not_choose_its_version() {
    let world = world().await;
    world.stop_operator().await;
    let commands = [("client", CLIENT_SIDE), ("server", SERVER_SIDE), ("created", CREATE)];
    for (name, command) in commands {
        send(&world, command, &network(name, OLD)).await;
        let tags: Value = ('a'..='z').map(|key| (key, "1")).collect();
        world.patch(&network(name, NEWEST), json!({"spec": {"tags": tags}})).await;
    }
    let mark = world.mark();
    world.start_operator().await;
    for (name, _) in commands {
        world.wait_ready(&network(name, OLD)).await;
    }
    assert_eq!(api_versions_of_writes(&world, mark), [OLD.1]);
}

#[tokio::test]
async fn an_export_at_any_version_can_be_created_again() {
    let world = world().await;
    let cases = [
        ("a", CLIENT_SIDE, OLD, CREATE),
        ("b", CLIENT_SIDE, NEWEST, CLIENT_SIDE),
        ("c", SERVER_SIDE, NEWEST, CREATE),
        ("d", SERVER_SIDE, OLD, SERVER_SIDE),
        ("e", CREATE, NEWEST, AS_FLUX),
    ];
    for (name, first, read_at, second) in cases {
        let manifest = network(name, NEW).with(NEW_FIELD, 10).with_policy("detach-on-delete");
        send(&world, first, &manifest).await;
        world.wait_ready(&manifest).await;
        let exported =
            export(&world, read_at, name).await.without("/metadata/resourceVersion").without("/metadata/uid");
        world.delete(&manifest).await;
        world.wait_gone(&manifest).await;

        let mark = world.mark();
        send(&world, second, &exported).await;
        assert_version(&world, &manifest, NEW).await;
        assert_eq!(world.get(&manifest).await["spec"], (&manifest["spec"]).with("/azureName", name), "{name}");
        assert_eq!(world.writes_since(mark), NOTHING, "{name}");

        let newer = network(name, NEWEST).with(NEW_FIELD, 10).with_policy("detach-on-delete");
        send(&world, if second == CREATE { first } else { second }, &newer).await;
        assert_version(&world, &manifest, NEWEST).await;
    }
}

#[tokio::test]
async fn applying_at_another_version_changes_the_api_version() {
    let world = world().await;
    let cases = [
        ("client", [CLIENT_SIDE, CLIENT_SIDE, CLIENT_SIDE]),
        ("server", [SERVER_SIDE, SERVER_SIDE, SERVER_SIDE]),
        ("mixed", [SERVER_SIDE, CLIENT_SIDE, SERVER_SIDE]),
        ("handed-over", [CREATE, CLIENT_SIDE, AS_FLUX]),
    ];
    for (name, commands) in cases {
        for (command, at) in commands.into_iter().zip([OLD, NEW, NEWEST]) {
            send(&world, command, &network(name, at)).await;
            assert_version(&world, &network(name, at), at).await;
        }
        send(&world, commands[2], &network(name, OLD)).await;
        assert_version(&world, &network(name, OLD), OLD).await;
    }

    world.restart_operator().await;
    for (name, _) in cases {
        assert_version(&world, &network(name, OLD), OLD).await;
    }
}

#[tokio::test]
async fn a_field_that_the_version_lacks_moves_the_object_to_one_that_has_it() {
    let world = world().await;
    let manifest = network("net", OLD);
    world.apply_ready([&manifest]).await;

    world.patch(&manifest, json!({"spec": {"flowTimeoutInMinutes": 7}})).await;
    assert_version(&world, &manifest, NEW).await;
    assert_eq!(world.in_azure(&manifest).await["properties"]["flowTimeoutInMinutes"], 7);

    world.patch(&manifest, json!({"spec": {"flowTimeoutInMinutes": null}})).await;
    world.annotate(&manifest, VERSION, OLD.0).await;
    assert_version(&world, &manifest, OLD).await;
}

#[tokio::test]
async fn a_field_that_no_version_has_is_refused_at_every_version() {
    let world = World::start().await;
    for at in [OLD, NEW, NEWEST] {
        let refusal = world.try_apply(&network("net", at).with("/spec/adressSpace", json!({}))).await.unwrap_err();
        assert!(refusal.contains("adressSpace"), "{refusal}");
    }
}

#[tokio::test]
async fn name_and_owner_cannot_change_once_the_resource_exists() {
    let world = World::start().await;
    world.apply(&vnet("net", "mistyped").with("/spec/azureName", "wrong")).await;
    world.wait_reason(&vnet("net", "rg"), "WaitingForOwner").await;
    world.apply_ready([&group("rg"), &vnet("net", "rg")]).await;

    for at in [OLD, NEW, NEWEST] {
        let manifest = network("net", at);
        let by_id = json!({"armId": group_id("rg")});
        let changes = [("azureName", json!("other")), ("owner", json!({"name": "other"})), ("owner", by_id)];
        for (field, value) in changes {
            let refusal = world.try_apply(&(&manifest).with(&format!("/spec/{field}"), value)).await.unwrap_err();
            assert!(refusal.contains(&format!("spec.{field}: cannot change")), "{refusal}");
        }
        for same in ["net", ""] {
            world.apply(&(&manifest).with("/spec/azureName", same)).await;
        }
    }

    let named = zone("zone", "rg");
    world.apply_ready([&named]).await;
    let refusal = world.try_apply(&named.without("/spec/azureName")).await.unwrap_err();
    assert!(refusal.contains("spec.azureName: cannot change"), "{refusal}");
}
