//! The metrics, and the alerts and the dashboard that rest on them.

use std::collections::BTreeSet;
use std::path::Path;

use zaffre_emulator::{Effect, Fault, Refusal};
use zaffre_model::names::setting::SYNC_PERIOD;

use crate::harness::*;

fn read(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

/// The texts under this key, at any depth.
fn texts<'a>(value: &'a Value, key: &str) -> Vec<&'a str> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| texts(item, key)).collect(),
        Value::Object(fields) => {
            fields.values().flat_map(|field| texts(field, key)).chain(value[key].as_str()).collect()
        }
        _ => Vec::new(),
    }
}

/// Of the words of a query, only metrics, functions and Grafana's variables have an underscore.
fn metrics_in(query: &str) -> impl Iterator<Item = &str> {
    let ends_word = |character: char| !character.is_ascii_alphanumeric() && !"_$".contains(character);
    let words = query.split_inclusive(ends_word).filter(|word| !word.ends_with('(') && !word.starts_with('$'));
    words.map(move |word| word.trim_end_matches(ends_word)).filter(|word| word.contains('_'))
}

async fn wait_metric(world: &World, name: &str, labels: &[&str], expected: &str) {
    let is_so = async || (world.metric(name, labels).await.to_string() == expected).then_some(());
    world.eventually(&format!("{name}{labels:?} to be {expected}"), is_so).await;
}

#[tokio::test]
async fn metrics_tell_of_trouble_while_it_lasts_and_are_those_that_the_alerts_and_the_dashboard_name() {
    let world = World::start().await;
    let (group, slow, orphan) = (group("rg"), vnet("slow", "rg"), zone("orphan", "missing"));
    let throttled = Refusal::new(429, "SubscriptionRequestsThrottled", "Too many requests.").retry_after(1);
    world.cloud().inject(Fault::new("PUT", "/rg", Effect::Refuse(throttled)).times(1));
    world.cloud().inject(Fault::new("GET", "/slow", Effect::LoseAnswer).times(1));
    world.cloud().inject(Fault::new("PUT", "/slow", Effect::HoldOperation));
    world.apply_all([&group, &slow, &orphan]).await;

    wait_metric(&world, "zaffre_operations", &["kind=\"VirtualNetwork\""], "1").await;
    wait_metric(&world, "zaffre_objects", &["\"VirtualNetwork\",state=\"working\",reason=\"Reconciling\""], "1").await;
    wait_metric(&world, "zaffre_objects", &["\"PrivateDnsZone\"", "reason=\"WaitingForOwner\""], "1").await;
    wait_metric(&world, "zaffre_objects", &["group=\"resources.azure.com\"", "state=\"ready\""], "1").await;
    wait_metric(&world, "zaffre_throttled_requests_total", &["bucket=\"write\",limiter=\"arm\""], "1").await;
    wait_metric(&world, "zaffre_budget_size_requests", &["bucket=\"write\""], "200").await;
    let passes = async |labels: &[&str]| world.metric("controller_runtime_reconcile_total", labels).await;
    let has_waited = async || (passes(&["privatednszone", "requeue_after"]).await > 0.0).then_some(());
    world.eventually("the orphan's wait to be counted", has_waited).await;
    assert_eq!(passes(&["privatednszone", "error"]).await.abs().to_string(), "0", "a wait is no error");

    let page = world.metrics().await;
    let served: BTreeSet<_> = page.lines().filter_map(|line| line.split(['{', ' ']).next()).collect();
    let alerts: Value = serde_saphyr::from_str(&read("charts/zaffre/files/alerts.yaml")).unwrap();
    let dashboard: Value = serde_json::from_str(&read("charts/zaffre/files/dashboard.json")).unwrap();
    let queries = [texts(&alerts, "expr"), texts(&dashboard, "expr"), texts(&dashboard, "query")].concat();
    let named: BTreeSet<_> = queries.into_iter().flat_map(metrics_in).collect();
    assert!(named.contains("zaffre_leader") && named.contains("azure_requests_time_seconds_bucket"), "{named:?}");
    let manual = read("docs/monitoring.md");
    for name in named.difference(&served) {
        assert!(name.starts_with("process_") && !cfg!(target_os = "linux"), "{name} is not served");
    }
    for name in served.into_iter().filter(|name| name.starts_with("zaffre_")).chain(texts(&alerts, "alert")) {
        assert!(manual.contains(&format!("`{name}`")), "{name} is not in the manual");
    }

    world.cloud().clear_faults();
    world.remove(&orphan).await;
    wait_metric(&world, "zaffre_objects", &["state=\"ready\""], "2").await;
    wait_metric(&world, "zaffre_objects", &[], "2").await;
    let page = world.metrics().await;
    assert!(!page.contains("zaffre_operations") && !page.contains("zaffre_objects_oldest"), "{page}");

    world.cloud().inject(Fault::new("PUT", "/slow", Effect::Refuse(Refusal::new(500, "Broken", ""))).times(2));
    let id = world.id(&slow).await;
    world.cloud().delete(&id).unwrap();
    world.annotate(&slow, SYNC_PERIOD, "1s").await;
    world.wait_azure("a repair", |cloud| cloud.ids().contains(&id)).await;
    let repairs = world.metric("zaffre_drift_repairs_total", &[]).await;
    assert_eq!(repairs.to_string(), "1", "a repair that took three tries");
    assert!(passes(&["virtualnetwork", "error"]).await >= 2.0);
}
