//! Azure Service Operator's samples, from apply to deletion, in one operator that serves every kind.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use kube::api::DeleteParams;

use crate::harness::*;

const PHASE_LIMIT: Duration = Duration::from_mins(10);

/// The objects of all cases. All of Azure shares the names of storage accounts, so one that is taken gets another.
fn objects_of(cases: &[PathBuf]) -> Vec<Value> {
    let read = |case: &PathBuf| yaml(&std::fs::read_to_string(case.join("manifests.yaml")).unwrap());
    let mut objects: Vec<_> = cases.iter().flat_map(read).collect();
    let mut taken = BTreeSet::new();
    for (number, account) in objects.iter_mut().filter(|object| object["kind"] == "StorageAccount").enumerate() {
        if !taken.insert(account.pointer("/spec/azureName").unwrap_or(&account["metadata"]["name"]).to_string()) {
            account["spec"]["azureName"] = format!("sample{number}").into();
        }
    }
    objects
}

/// Waits until every object `is_done`, and otherwise names each that is not, with its condition.
async fn wait_each(world: &World, objects: &[Value], what: &str, is_done: impl Fn(Option<&Value>) -> bool) {
    let (start, mut left) = (Instant::now(), objects.to_vec());
    let look = async || {
        // Reading all of them over and over would take the CPU from the work that is waited for.
        if world.objects.get(left.last()?).await.is_ok_and(|last| !is_done(last.as_ref()))
            && start.elapsed() <= PHASE_LIMIT
        {
            return None;
        }
        let found: Vec<_> = stream::iter(&left).map(|object| world.objects.get(object)).buffered(4).collect().await;
        // An API server that is short of CPU cuts a request off now and then.
        let still_left = |(now, before): (Result<Option<Value>, _>, &Value)| match now {
            Ok(now) if is_done(now.as_ref()) => None,
            Ok(Some(now)) => Some(now),
            Ok(None) | Err(_) => Some(before.clone()),
        };
        left = found.into_iter().zip(&left).filter_map(still_left).collect();
        (left.is_empty() || start.elapsed() > PHASE_LIMIT).then_some(())
    };
    world.eventually_within(PHASE_LIMIT * 2, what, look).await;
    let line = |object: &Value| {
        let (metadata, ready) = (&object["metadata"], Condition::of(object, "Ready").unwrap_or_default());
        format!("{} {} {}: {} {}", metadata["namespace"], object["kind"], metadata["name"], ready.reason, ready.message)
    };
    let lines: Vec<_> = left.iter().map(line).collect();
    assert!(left.is_empty(), "{} objects are not {what}:\n{}", left.len(), lines.join("\n"));
    eprintln!("{} objects {what} after {:.0?}", objects.len(), start.elapsed());
}

/// Returns how many objects of Azure kinds it ran.
async fn run(world: &World, objects: Vec<Value>) -> usize {
    let namespaces: BTreeSet<_> = objects.iter().map(|o| o["metadata"]["namespace"].as_str().unwrap()).collect();
    for namespace in namespaces {
        world.objects.ensure_namespace(namespace).await.unwrap();
    }
    stream::iter(&objects).map(|object| world.apply(object)).buffered(4).count().await;
    let objects: Vec<_> = objects.into_iter().filter(|object| object["apiVersion"] != "v1").collect();
    let is_ready = |now: Option<&Value>| now.and_then(Condition::ready).is_some_and(|ready| ready.status == "True");
    wait_each(world, &objects, "Ready", is_ready).await;

    // A parent's status shows its children from its next read on.
    let mark = world.mark();
    world.restart_operator().await;
    world.wait_passes(objects.len()).await;
    world.assert_quiet(&objects, "10s").await;
    assert_eq!(world.writes_since(mark), NOTHING);

    let delete = async |object: &Value| {
        // Kubernetes begins with the children in the foreground, so half of the cases go that way.
        let is_in_foreground = object["metadata"]["namespace"].as_str().unwrap().len().is_multiple_of(2);
        let order = if is_in_foreground { DeleteParams::foreground() } else { DeleteParams::background() };
        let deleted = world.api(object).await.delete(name_of(object), &order).await;
        assert!(!matches!(deleted, Err(kube::Error::Api(status)) if status.code != 404), "{object}");
    };
    stream::iter(&objects).for_each_concurrent(4, delete).await;
    wait_each(world, &objects, "gone", |now| now.is_none()).await;
    assert_eq!(world.cloud().ids(), NOTHING);
    objects.len()
}

#[tokio::test]
#[ignore = "needs ../shared/reference"]
async fn every_case_becomes_ready_stays_quiet_and_is_deleted_without_remains() {
    let folders = reference().join("golden-requests").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut cases: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    cases.sort();
    assert_eq!(cases.len(), 112);

    let world = World::setup().private_cluster().crds("*.azure.com/*").start().await;
    let crds = world.kubectl(&["get", "customresourcedefinitions", "--output=name"]).await;
    assert_eq!(crds.lines().count(), 308);
    assert_eq!(run(&world, objects_of(&cases)).await, 869);
}
