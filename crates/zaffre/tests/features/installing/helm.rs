//! The real Helm installs the chart, and the operator works with the rights that it is given.

use zaffre_emulator::{CLIENT_ID, CLIENT_SECRET, Principal, SUBSCRIPTION_ID, TENANT_ID};

use super::{IMAGE, pod, repository, with_path};
use crate::clusters::pools;
use crate::harness::clusters::*;
use crate::harness::*;

const SYSTEM: &str = "azureserviceoperator-system";
const ACCOUNT: &str = "azureserviceoperator-default";
const CLUSTERS_CLIENT: &str = "44444444-4444-4444-4444-444444444444";
const PATTERN: [&str; 6] = [
    "Microsoft.Relay/namespaces",
    "resources.azure.com/*",
    "network.azure.com/PrivateDnsZone",
    "infrastructure.cluster.x-k8s.io/AzureCluster",
    "infrastructure.cluster.x-k8s.io/AzureClusterIdentity",
    "infrastructure.cluster.x-k8s.io/AzureMachine*",
];

async fn helm(world: &World, namespace: &str, arguments: &[&str], input: &str) {
    let mut command = with_path(world.command("helm"));
    command.args(["--namespace", namespace]).args(arguments);
    Run::of(command, input).await.ok();
}

async fn install(world: &World, namespace: &str, values: Value) {
    pod::restricted_namespace(world, namespace).await;
    let chart = repository().join("charts/zaffre");
    let arguments = ["upgrade", "--install", "zaffre", chart.to_str().unwrap(), "--values=-"];
    helm(world, namespace, &arguments, &values.with("/image/repositoryBase", IMAGE).to_string()).await;
}

fn with_credential(values: Value) -> Value {
    (values.with("/azureSubscriptionID", SUBSCRIPTION_ID))
        .with("/azureTenantID", TENANT_ID)
        .with("/azureClientID", CLIENT_ID)
}

/// Creates, exports from, edits and deletes ASO objects, and a cluster with a machine and a pool.
async fn live_through(world: &World, name: &str, login: &Value) {
    let export = json!([{"name": name, "key": "id", "value": "self.status.id"}]);
    let operator_spec = json!({"configMapExpressions": export, "secretExpressions": export});
    let (group, zone) = (group("dns"), zone("zone", "dns").with("/spec/operatorSpec", operator_spec));
    let (cluster, machine) = (azure_cluster(name), azure_machine(name, name));
    let before = world.cloud().ids();
    world.apply_all([&login_secret("login"), login, &bootstrap_secret("bootstrap"), &group, &zone]).await;
    world.apply_all([&pools::azure_pool(name), &pools::machine_pool(name, name, 1)]).await;
    world.apply_owned([&cluster, &machine]).await;
    world.wait_all_ready([&group, &zone, &cluster, &machine]).await;

    let export = json!([{"name": name, "key": "id", "value": "self.status.name"}]);
    let operator_spec = json!({"configMapExpressions": export, "secretExpressions": export});
    world.apply_ready([&zone.clone().with("/spec/tags/team", "a").with("/spec/operatorSpec", operator_spec)]).await;
    assert_eq!(world.in_azure(&zone).await["tags"]["team"], "a");
    assert!(!world.events(&zone).await.is_empty());
    // A backup holds no owner references.
    for export in [secret(name, &[]), config_map(name, &[])] {
        world.patch(&export, json!({"metadata": {"ownerReferences": null}})).await;
        world.check_now(&zone).await;
        world.wait_owned(&export).await;
    }
    pools::wait_instances(world, name, &[0]).await;
    world.delete(&pools::member(&format!("{name}-0"))).await;
    pools::wait_instances(world, name, &[1]).await;

    world.remove_cluster(name).await;
    for object in [&zone, &group, login] {
        world.remove(object).await;
    }
    assert_eq!(world.cloud().ids(), before);
}

#[tokio::test]
#[ignore = "needs Helm"]
async fn the_chart_gives_rights_enough_for_all_namespaces_and_for_a_tenant_and_leaves_the_crds() {
    let world = World::setup().clusters().private_cluster().namespaces(2).without_operator().start().await;
    let (own, other) = (&world.namespaces[0], &world.namespaces[1]);

    // Each identity trusts one of the old service accounts, and no other.
    world.objects.ensure_namespace("capz-system").await.unwrap();
    world
        .cloud()
        .register(Principal::new(CLIENT_ID).with_secret(CLIENT_SECRET).with_subject(&pod::subject(SYSTEM, ACCOUNT)));
    world.cloud().register(Principal::new(CLUSTERS_CLIENT).with_subject(&pod::subject("capz-system", "capz-manager")));
    let values = json!({
        "crdPattern": PATTERN,
        "useWorkloadIdentityAuth": true,
        "clusterApi": {"serviceAccount": {"name": "capz-manager", "namespace": "capz-system"}},
        "rbac": {"aggregateToDefaultRoles": true},
        "networkPolicies": {"enable": true},
        "metrics": {"dashboard": {"enable": true}, "readers": [{"name": "capz-manager", "namespace": "capz-system"}]},
    });
    install(&world, SYSTEM, with_credential(values)).await;
    let refusals = pod::refusals(&world).await;
    let leader = pod::start(&world, SYSTEM, &[]).await;
    let standby = pod::start(&world, SYSTEM, &[]).await;
    world.cluster.start_controllers().unwrap();
    assert!(pod::scrape(&world, &leader, "capz-system", "capz-manager").await.contains("zaffre_"));
    pod::stop(&leader).await;
    let federated = (identity("login").with("/spec/type", "WorkloadIdentity").with("/spec/clientID", CLUSTERS_CLIENT))
        .without("/spec/clientSecret");
    live_through(&world, "all", &federated).await;
    pod::stop(&standby).await;

    let values = json!({"multitenant": {"enable": true}, "azureOperatorMode": "webhooks", "crdLabels": ["team=a"]});
    install(&world, SYSTEM, values.with("/crdPattern", "network.azure.com/PrivateDnsZonesARecord")).await;
    let keeper = pod::start(&world, SYSTEM, &[]).await;
    assert!(keeper.process().log().contains("installed a CRD") && keeper.process().log().contains("updated a CRD"));
    let values =
        json!({"multitenant": {"enable": true}, "azureOperatorMode": "watchers", "azureTargetNamespaces": [own]});
    install(&world, "tenant", with_credential(values).with("/azureClientSecret", CLIENT_SECRET)).await;
    let tenant = pod::start(&world, "tenant", &[]).await;
    live_through(&world, "tenant", &identity("login")).await;
    world.apply_ready([&group("kept")]).await;
    assert_eq!(pod::refusals(&world).await, refusals);

    for (namespace, verb, resource, place) in [
        ("tenant", "get", "secrets", "tenant"),
        ("tenant", "create", "customresourcedefinitions", own),
        (SYSTEM, "get", "secrets", own),
        (SYSTEM, "patch", "customresourcedefinitions/clusters.cluster.x-k8s.io", own),
    ] {
        let question =
            ["auth", "can-i", verb, resource, "--namespace", place, "--as", &pod::subject(namespace, ACCOUNT)];
        assert_eq!(world.kubectl_with_input(&question, "").await.stdout, "no\n", "{question:?}");
    }
    let as_tenant = ["get", "secrets", "--namespace", other, "--as", &pod::subject("tenant", ACCOUNT)];
    assert!(world.kubectl_with_input(&as_tenant, "").await.stderr.contains("Forbidden"));
    assert!(pod::refusals(&world).await > refusals, "a refusal is counted");

    for (namespace, operator) in [("tenant", tenant), (SYSTEM, keeper)] {
        pod::stop(&operator).await;
        helm(&world, namespace, &["uninstall", "zaffre"], "").await;
    }
    assert!(world.get(&group("kept")).await["metadata"]["deletionTimestamp"].is_null());
    assert!(!world.kubectl(&["get", "clusterroles,clusterrolebindings", "--output=name"]).await.contains("zaffre"));
}
