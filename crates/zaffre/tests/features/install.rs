//! Starting `zaffre run`: CRDs, flags, probes and metrics.

use zaffre_catalog::crd::{DIGEST, RELEASE};
use zaffre_model::names::record::VERSION;

use crate::harness::*;

const GROUPS: &str = "resourcegroups.resources.azure.com";
const TEMPLATES: &str = "azuremachinetemplates.infrastructure.cluster.x-k8s.io";
const ZONES: &str = "privatednszones.network.azure.com";

fn crd(name: &str) -> Value {
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name}})
}

async fn empty_cluster(pattern: &str) -> World {
    World::setup().private_cluster().without_operator().crds(pattern).start().await
}

async fn installed(world: &World) -> Vec<String> {
    let crds = world.list(&crd(GROUPS)).await;
    crds.iter().map(|crd| crd["metadata"]["name"].as_str().unwrap().to_owned()).collect()
}

/// The log of an operator that must refuse to start.
async fn refusal(world: &World, settings: &[(&str, &str)], flags: &[&str]) -> String {
    let operator = world.spawn_operator(settings, flags);
    let status = world.eventually("the operator to exit", async || operator.process().status()).await;
    assert_eq!(status.code(), Some(1), "{flags:?}");
    operator.process().log()
}

#[tokio::test]
async fn the_pattern_adds_kinds_and_a_restart_writes_no_crd() {
    let world = empty_cluster("RESOURCES.azure.com/*; network.azure.com/privatednszon?;nothing.azure.com/*").await;
    assert!(refusal(&world, &[], &["--crd-pattern="]).await.contains("no CRD of zaffre is installed"));
    assert!(refusal(&world, &[], &["--crd-management=none"]).await.contains("--crd-management is none"));
    assert_eq!(installed(&world).await, NOTHING);

    let together = [world.spawn_operator(&[], &[]), world.spawn_operator(&[], &[]), world.spawn_operator(&[], &[])];
    for operator in together {
        operator.ready().await.unwrap();
        assert!(operator.process().log().contains("\"nothing.azure.com/*\" in --crd-pattern matches no kind"));
        operator.process().kill();
    }
    assert_eq!(installed(&world).await, [ZONES, GROUPS]);

    let before = world.list(&crd(GROUPS)).await;
    let operator = world.second_operator(&[], &["--crd-pattern="]).await;
    world.apply_ready([&group("rg"), &zone("zone", "rg")]).await;
    assert_eq!(world.list(&crd(GROUPS)).await, before);
    assert!(!operator.process().log().contains(" a CRD"));
}

#[tokio::test]
async fn a_crd_is_upgraded_but_never_downgraded_nor_taken_from_aso() {
    let world = empty_cluster("resources.azure.com/*").await;
    let printed = world.zaffre(&["crds", "--crd-pattern", "*/ResourceGroup;*/PrivateDnsZone"]).await.ok();
    world.kubectl_with_input(&["apply", "-f-"], &printed).await.ok();
    let current = world.get(&crd(ZONES)).await;
    let made_by = |release: Value, digest: Value| {
        let annotations = json!({RELEASE: release, DIGEST: digest, "note": "kept"});
        json!({"metadata": {"annotations": annotations}, "spec": {"names": {"categories": ["other"]}}})
    };

    world.start_operator().await;
    assert!(!world.log().contains(" a CRD"), "what `zaffre crds` prints is what the operator installs");

    world.patch(&crd(ZONES), made_by(json!("0.0.1"), json!("older"))).await;
    world.set_flags(&["--crd-management=none"]);
    world.restart_operator().await;
    assert_eq!(world.get(&crd(ZONES)).await["metadata"]["annotations"][DIGEST], "older");

    world.set_flags(&["--crd-labels=team=platform"]);
    world.restart_operator().await;
    let upgraded = world.get(&crd(ZONES)).await;
    assert_eq!(upgraded["spec"], current["spec"]);
    assert_eq!(upgraded["metadata"]["annotations"]["note"], "kept");
    assert_eq!(world.get(&crd(GROUPS)).await["metadata"]["labels"]["team"], "platform");

    let newer = world.patch(&crd(ZONES), made_by(json!("999.0.0"), json!("newer"))).await;
    roll_back(&world).await;

    world.patch(&crd(ZONES), made_by(Value::Null, Value::Null)).await;
    let log = refusal(&world, &[], &["--crd-pattern=network.azure.com/*"]).await;
    assert!(log.contains(&format!("CRD {ZONES} was not installed by zaffre")), "{log}");
    assert!(log.contains("`zaffre migrate`"), "{log}");
    world.restart_operator().await;
    assert!(world.log().contains("leaving alone CRDs that zaffre did not install"));
    assert_eq!(installed(&world).await, [TEMPLATES, ZONES, GROUPS]);
    assert_eq!(world.get(&crd(ZONES)).await["spec"], newer["spec"]);
}

/// Starts the operator on what a later release may leave: other rules, a withdrawn version and a new one.
async fn roll_back(world: &World) {
    let printed = world.zaffre(&["crds", "--crd-pattern=*/AzureMachineTemplate", "--admission-policies"]).await.ok();
    let mut newer = Vec::new();
    for object in yaml(&printed) {
        let mut object = object.annotated(RELEASE, "999.0.0").annotated(DIGEST, "newer");
        if let Some(name) = object.pointer_mut("/spec/versions/0/name") {
            *name = "v9".into();
        }
        newer.push(world.apply(&object).await);
    }
    world.restart_operator().await;
    for words in ["keeping CRDs that a newer", "keeping an admission policy that a newer", "no longer serves"] {
        assert!(world.log().contains(words), "{words}");
    }
    for object in newer {
        let now = world.get(&object).await;
        assert_eq!((&now["spec"], &now["metadata"]["annotations"][DIGEST]), (&object["spec"], &json!("newer")));
    }

    let (zone, record) = (zone("zone", "rg"), r#"{"version":"v29990101","appliedBy":{"test":"v1api20240601"}}"#);
    world.apply_ready([&group("rg"), &zone]).await;
    let mark = world.mark();
    world.patch(&zone, json!({"metadata": {"annotations": {VERSION: record}}, "spec": {"tags": {"a": "b"}}})).await;
    assert!(world.wait_reason(&zone, "InvalidSpec").await.message.contains("v29990101"));
    assert_eq!(world.get(&zone).await["metadata"]["annotations"][VERSION], record);
    assert_eq!(world.writes_since(mark), NOTHING);
    world.apply_ready([&zone.with("/apiVersion", "network.azure.com/v1api20180901")]).await;
}

#[tokio::test]
async fn objects_are_served_at_every_version_while_the_operator_is_down() {
    let world = World::start().await;
    let network = vnet("net", "rg");
    world.apply_ready([&group("rg"), &network]).await;
    assert!(world.stop_operator().await.success());

    let stored = world.get(&network).await;
    for version in zaffre_catalog::kind("network.azure.com", "VirtualNetwork").unwrap().versions {
        let read = world.get(&(&network).with("/apiVersion", format!("network.azure.com/{}", version.name))).await;
        assert_eq!((&read["spec"], &read["status"]), (&stored["spec"], &stored["status"]), "{}", version.name);
    }
    let table = world.kubectl(&["get", "virtualnetworks"]).await;
    let words: Vec<_> = table.split_whitespace().take(8).collect();
    assert_eq!(words, ["NAME", "READY", "SEVERITY", "REASON", "MESSAGE", "net", "True", "Succeeded"]);

    world.apply(&group("unseen")).await;
    assert_eq!(world.get(&group("unseen")).await["status"], json!({"observedGeneration": -1}));
}

#[tokio::test]
async fn bad_settings_stop_the_start() {
    let world = World::setup().without_operator().start().await;
    let log = refusal(&world, &[("AZURE_SYNC_PERIOD", "15")], &["--json-logging"]).await;
    let line: Value = serde_json::from_str(&log).unwrap();
    assert!(line["message"].as_str().unwrap().starts_with("AZURE_SYNC_PERIOD cannot be \"15\""), "{log}");
    assert!(refusal(&world, &[], &["--leader-elect-lease-duration=5s"]).await.contains("must be longer"));
    assert!(refusal(&world, &[], &["--crd-labels=team"]).await.contains("expected key=value"));
}

#[tokio::test]
async fn flags_as_asos_chart_writes_them_give_probes_and_metrics() {
    let world = World::setup().without_operator().start().await;
    world.set_flags(&[
        "--secure-metrics=false",
        "--profiling-metrics=false",
        "--enable-leader-election=false",
        "--webhook-port=9443",
        "--v=9",
        "--json-logging",
    ]);
    world.start_operator().await;
    world.apply_ready([&group("rg")]).await;

    assert_eq!(world.http_get(&world.operator().health_url("/healthz")).await.0, 200);
    let puts = ["resource=\"Microsoft.Resources/resourceGroups\"", "requestType=\"PUT\""];
    for name in ["azure_successful_requests_total", "azure_requests_time_seconds_count"] {
        assert_eq!(world.metric(name, &puts).await.to_string(), "1", "{name}");
    }
    for name in ["controller_runtime_reconcile_total", "controller_runtime_reconcile_time_seconds_count"] {
        let is_counted =
            async || (world.metric(name, &["controller=\"resources_resourcegroup\""]).await > 0.0).then_some(());
        world.eventually(name, is_counted).await;
    }
    assert!(world.metrics().await.contains("\nworkqueue_depth{"));

    assert!(world.stop_operator().await.success());
    let lines: Vec<Value> = world.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["message"] == "--webhook-port has no effect: zaffre has no webhooks"));
}

#[tokio::test]
async fn an_operator_that_is_still_starting_is_alive_but_not_ready() {
    let world = World::setup().without_operator().start().await;
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let kubeconfig = json!({
        "current-context": "silent",
        "contexts": [{"name": "silent", "context": {"cluster": "silent"}}],
        "clusters": [{"name": "silent", "cluster": {"server": format!("http://{}", silent.local_addr().unwrap())}}],
    });
    let path = world.cluster.supervisor().write("silent-kubeconfig", kubeconfig.to_string()).unwrap();
    let operator = world.spawn_operator(&[("KUBECONFIG", path.to_str().unwrap())], &[]);
    world.eventually("probes", async || operator.process().log().contains("serving probes").then_some(())).await;

    assert_eq!(world.http_get(&operator.health_url("/healthz")).await.0, 200);
    assert_eq!(world.http_get(&operator.health_url("/readyz")).await.0, 503);
    operator.process().terminate();
    assert!(world.eventually("the operator to exit", async || operator.process().status()).await.success());
}

#[tokio::test]
async fn the_flags_of_capz_take_effect_or_are_noted_or_refused() {
    let world = World::setup().without_operator().start().await;
    let flags = "--diagnostics-address=0 --insecure-diagnostics=false --sync-period=1s --azuremachine-concurrency 10 \
        --profiler-address=:6060 --logtostderr --leader-election-namespace=capz-system \
        --tls-min-version=VersionTLS12 --disable-controllers-or-webhooks=DisableASOSecretController";
    let _operator = world.second_operator(&[], &flags.split(' ').collect::<Vec<_>>()).await;
    world.apply_ready([&group("rg")]).await;
    world.wait_reads([group_id("rg")], 2).await;
    assert!(
        ["--azuremachine-concurrency has no", "--profiler-address has no"].iter().all(|it| world.log().contains(it))
    );
    for flag in ["--tls-cipher-suites=A", "--disable-controllers-or-webhooks=B"] {
        let run = world.zaffre(&["run", flag]).await;
        assert!(run.code == Some(1) && run.stderr.contains("zaffre"), "{run:?}");
    }
}

#[tokio::test]
async fn secure_metrics_are_for_those_whom_kubernetes_allows() {
    let world = World::setup().without_operator().start().await;
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("tls.crt"), own.cert.pem()).unwrap();
    std::fs::write(folder.path().join("tls.key"), own.signing_key.serialize_pem()).unwrap();
    let flags =
        ["--secure-metrics", "--tls-min-version=VersionTLS13", "--metrics-cert-dir", folder.path().to_str().unwrap()];
    let url = world.second_operator(&[], &flags).await.metrics_url().replace("http:", "https:");

    let mut tokens = Vec::new();
    for account in ["scraper", "stranger"] {
        world.kubectl(&["create", "serviceaccount", account]).await;
        tokens.push(world.kubectl(&["create", "token", account]).await);
    }
    let (role, scraper) = (&world.namespace, format!("--serviceaccount={}:scraper", world.namespace));
    world.kubectl(&["create", "clusterrole", role, "--verb=get", "--non-resource-url=/metrics"]).await;
    world.kubectl(&["create", "clusterrolebinding", role, "--clusterrole", role, &scraper]).await;

    let root = reqwest::Certificate::from_der(own.cert.der()).unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([root.clone()]).build().unwrap();
    let scrape = async |token: &str| client.get(&url).bearer_auth(token.trim()).send().await.unwrap().status();
    world.eventually("the scraper to get in", async || (scrape(&tokens[0]).await == 200).then_some(())).await;
    assert_eq!(scrape(&tokens[1]).await, 403);
    assert_eq!(scrape("unknown").await, 401);
    assert_eq!(client.get(&url).send().await.unwrap().status(), 401);
    let older =
        reqwest::Client::builder().no_proxy().tls_certs_only([root]).tls_version_max(reqwest::tls::Version::TLS_1_2);
    assert!(older.build().unwrap().get(&url).send().await.is_err());
}
