//! `zaffre migrate`, from what blocks it to the way back.

mod applying;
mod entra;
mod old;

use base64::prelude::{BASE64_STANDARD, Engine};
use zaffre_catalog::Contract;
use zaffre_emulator::{CLIENT_ID, Principal, SUBSCRIPTION_ID, TENANT_ID};
use zaffre_model::names::{record, setting};

use self::old::{ASO_NAMESPACE, Old, aso_crd, crd_of, kind_of, reference_to, set_status, webhooks};
use crate::harness::clusters::{identity, network_id};
use crate::harness::*;

const MODE: &str = "AZURE_WORKLOAD_IDENTITY_AUTH_MODE";
const FEDERATED: &str = "22222222-2222-2222-2222-222222222222";
const OWN_LOGIN: &str = "cannot be tried from here, so your own login reads";

#[tokio::test]
async fn an_installation_is_taken_over_with_no_write_and_given_back() {
    let setup = World::setup().clusters().crds("resources.azure.com/ResourceGroup");
    let world = setup.private_cluster().without_operator().start().await;
    let folder = tempfile::tempdir().unwrap();
    let migrate = async |flags: &[&str]| {
        world.zaffre(&[&["migrate", "--backup", folder.path().to_str().unwrap()], flags].concat()).await
    };
    let old = Old::build(&world).await;
    let [shop, aks, server, _, routes] = &old.manifests[..] else { panic!("the manifests have changed") };
    let export =
        secret("export", &[("key", "value")]).with("/metadata/ownerReferences", json!([reference_to(&old.stored[0])]));
    world.apply(&export).await;
    let server_id = format!("{}/providers/Microsoft.Sql/servers/orders", group_id("shop"));
    world.cloud().patch(&server_id, json!({"properties": {"minimalTlsVersion": "1.3"}})).unwrap();
    let mark = world.mark();

    let refusing = world.spawn_operator(&[], &[]);
    assert!(!refusing.process().ended().await.success());
    assert!(refusing.process().log().contains("`zaffre migrate`"));
    every_blocker_is_named_and_nothing_changes(&world, &old, migrate).await;
    old.stop(&world).await;
    let foreign = webhooks(&world, "policy", "cache.azure.com");
    world.apply(&foreign).await;

    assert!(migrate(&[]).await.ok().contains(OWN_LOGIN));
    federate_the_old_account(&world).await;
    a_reader_is_stopped_before_the_first_write(&world, migrate).await;
    a_second_object_for_a_resource_is_noted(&world, &old, migrate).await;
    relaxed_is_planned_once_a_secret_relies_on_it(&world, migrate).await;
    let report = migrate(&[]).await.ok();
    for line in [
        "ASO v2.20.0: 7 objects of 6 CRDs",
        "Store 7 objects at zaffre's versions, 5 with the memory",
        "/orders: properties.minimalTlsVersion\n",
        "/fleet-vnet, which CAPZ made for itself; its resource stays",
        "/fleet, which CAPZ made for itself, to skip, since RouteTable",
    ] {
        assert!(report.contains(line), "{line} is not in:\n{report}");
    }
    assert!(!report.contains("zaffre will") && !report.contains(OWN_LOGIN), "{report}");
    an_interrupted_run_leaves_the_crds_open(&world, aks, migrate).await;
    migrate(&["--yes"]).await.ok();
    assert!(migrate(&["--yes"]).await.ok().contains("no CRD of ASO or CAPZ"));
    let carried = world.get(&settings(CLIENT_ID, ("", ""))).await["data"][MODE].take();
    assert_eq!(carried, BASE64_STANDARD.encode("relaxed"));
    world.apply(&lent_credential().with("/stringData/AZURE_CLIENT_SECRET", "password")).await;

    for manifest in &old.manifests {
        let now = world.get(manifest).await;
        assert_eq!(now["spec"], manifest["spec"].clone().with("/azureName", name_of(manifest)));
        assert_eq!(Condition::ready(&now).unwrap().status, "True");
        assert!(!now.to_string().contains("storage\""), "a storage version is still named in {now}");
        let crd = world.get(&crd_of(manifest)).await;
        assert_eq!(crd["status"]["storedVersions"], json!([kind_of(manifest).storage.name]));
        assert!(!crd["metadata"]["annotations"].to_string().contains("cert-manager"));
    }
    assert_eq!(world.get(&export).await["metadata"]["ownerReferences"][0]["apiVersion"], shop["apiVersion"]);
    assert_eq!(world.list(&foreign).await.len(), 1);
    assert_eq!(world.find(&vnet("fleet-vnet", "fleet")).await, None);
    assert_eq!(world.get(&group("fleet")).await["metadata"]["annotations"][setting::RECONCILE_POLICY], "skip");
    let status = world.get(&old.cluster).await["status"].take();
    assert_eq!((&status["ready"], &status["failureDomains"]["2"]), (&json!(true), &json!({"controlPlane": true})));
    assert!(world.get(&crd_of(&old.cluster)).await["metadata"]["labels"][Contract::V1Beta1.label()].is_string());

    world.start_operator().await;
    world.wait_all_ready([&old.cluster, &old.machine]).await;
    for manifest in &old.manifests {
        let is_claimed = |now: &Value| now["metadata"]["annotations"][record::OPERATOR_NAMESPACE] == world.namespace;
        let now = world.wait_for(manifest, "a pass", is_claimed).await;
        assert_eq!(zaffre_object::version::written_version(kind_of(manifest), &now).name, version_of(manifest));
    }
    world.wait_all_ready(&old.manifests).await;
    assert_eq!(world.writes_since(mark), NOTHING);

    // Whoever applied a field that lay in a bag can still take it out.
    let applied = world.apply(&aks.without("/spec/enableNamespaceResources")).await;
    assert_eq!(applied["spec"].get("enableNamespaceResources"), None);
    for object in [server, routes] {
        world.remove(object).await;
    }
    world.annotate(&old.cluster, setting::DELETE_RELEASED_CHILDREN, "true").await;
    assert!(world.cloud().get(&network_id("fleet", "virtualNetworks/fleet-vnet")).is_some());
    world.remove_cluster("fleet").await;
    assert_eq!([&server_id, &group_id("fleet")].map(|id| world.cloud().get(id)), [None, None]);

    world.remove(&identity("login")).await;

    let later = vnet("later", "shop");
    world.apply_ready([&later]).await;
    world.wait_ready(aks).await;
    world.stop_operator().await;
    migrate(&["--revert", "--yes"]).await.ok();
    // With ASO's webhook down, an object can be read only at the version that it is stored at.
    let unreadable = async || world.objects.get(&old.stored[0]).await.err();
    world.eventually("the old CRDs", unreadable).await;
    assert_eq!(world.get(aks).await["spec"], applied["spec"]);
    assert_eq!(world.get(&later).await["spec"], later["spec"].clone().with("/azureName", "later"));
    assert_eq!(world.get(shop).await["metadata"]["annotations"].get(record::INTENT), None);
    assert_eq!(world.list(&foreign).await.len(), 3);
    let policies = ["get", "validatingadmissionpolicies,validatingadmissionpolicybindings", "--output=name"];
    assert!(!world.kubectl(&policies).await.contains("zaffre.dev"));
}

fn settings(client: &str, proof: (&str, &str)) -> Value {
    let values = [
        ("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION_ID),
        ("AZURE_TENANT_ID", TENANT_ID),
        ("AZURE_CLIENT_ID", client),
        proof,
    ];
    secret("aso-controller-settings", &values).in_namespace(ASO_NAMESPACE)
}

async fn federate_the_old_account(world: &World) {
    let (client, account) = (FEDERATED, "azureserviceoperator-default");
    let subject = format!("system:serviceaccount:{ASO_NAMESPACE}:{account}");
    world.cloud().register(Principal::new(client).with_secret("password").with_subject(&subject));
    let metadata = json!({"name": account, "namespace": ASO_NAMESPACE});
    world.apply(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})).await;
    world.apply(&settings(client, ("USE_WORKLOAD_IDENTITY_AUTH", "true"))).await;
}

fn lent_credential() -> Value {
    let ids =
        [("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION_ID), ("AZURE_TENANT_ID", TENANT_ID), ("AZURE_CLIENT_ID", FEDERATED)];
    secret("aso-credential", &ids)
}

async fn relaxed_is_planned_once_a_secret_relies_on_it(world: &World, migrate: impl AsyncFn(&[&str]) -> Run) {
    assert!(!migrate(&[]).await.ok().contains(MODE), "the global credential does not depend on the mode");
    world.apply(&lent_credential()).await;
    let report = migrate(&[]).await.ok();
    assert!(report.contains(&format!("Set {MODE}=relaxed in Secret {ASO_NAMESPACE}/")), "{report}");
    assert!(report.contains(&format!("{MODE}=relaxed: {}/aso-credential.", world.namespace)), "{report}");
}

fn version_of(manifest: &Value) -> &str {
    manifest["apiVersion"].as_str().unwrap().rsplit('/').next().unwrap()
}

async fn every_blocker_is_named_and_nothing_changes(world: &World, old: &Old, migrate: impl AsyncFn(&[&str]) -> Run) {
    world.objects.ensure_namespace(ASO_NAMESPACE).await.unwrap();
    world.apply(&aso_crd("helm.toolkit.fluxcd.io", "HelmRelease", "helmreleases", &["v2"])).await;
    world.apply(&aso_crd("argoproj.io", "Application", "applications", &["v1alpha1"])).await;
    world.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]).await;
    world.apply(&settings(CLIENT_ID, ("AZURE_CLIENT_SECRET", "wrong"))).await;
    let obstacles = world.apply_yaml(include_str!("obstacles.yaml")).await;
    let poller = "serviceoperator.azure.com/poller-resume-token";
    world.annotate(&old.stored[0], poller, "token").await;
    let operation = json!({"serviceName": "disks", "name": "data", "type": "DELETE", "data": ""});
    set_status(world, &old.machine, json!({"longRunningOperationStates": [operation]})).await;

    let before = world.get(&crd_of(&old.stored[0])).await;
    let run = migrate(&["--yes"]).await;
    for line in [
        "/ancient: zaffre lacks version v1beta20200601. Upgrade ASO if need be, and while it runs apply one of v1api",
        "/odd: zaffre's version v1api20200601 has no place for spec.$propertyBag.Colour",
        "/shop: an operation is in flight",
        "/node: an operation on disks data is in flight",
        "The global credential in azureserviceoperator-system cannot sign in",
        "/lost cannot sign in",
        "ASO is still running. Stop it: kubectl -n azureserviceoperator-system scale deployment aso --replicas=0",
        "CAPZ is still running: laptop holds its Lease",
        "/aso: Flux would put the old operator back",
        "/platform: Argo CD would put the old operator back",
        "Helm release azureserviceoperator-system/aso would put the old operator back",
        "11 blockers, so nothing was changed",
    ] {
        assert!(run.stdout.contains(line), "{line} is not in:\n{}{}", run.stdout, run.stderr);
    }
    assert_eq!((run.code, world.get(&before).await), (Some(1), before.clone()));

    for obstacle in &obstacles {
        world.delete(obstacle).await;
    }
    world.delete(&settings(CLIENT_ID, ("AZURE_CLIENT_SECRET", "wrong"))).await;
    world.remove_annotation(&old.stored[0], poller).await;
    set_status(world, &old.machine, json!({"longRunningOperationStates": null})).await;
}

async fn a_reader_is_stopped_before_the_first_write(world: &World, migrate: impl AsyncFn(&[&str]) -> Run) {
    let account = format!("--serviceaccount={}:reader", world.namespace);
    world.kubectl(&["create", "serviceaccount", "reader"]).await;
    world.kubectl(&["create", "clusterrole", "reader", "--verb=get,list", "--resource=*.*"]).await;
    world.kubectl(&["create", "clusterrolebinding", "reader", "--clusterrole=reader", &account]).await;
    let token = world.kubectl(&["create", "token", "reader"]).await;
    let kubeconfig = world.cluster.supervisor().write("reader", world.cluster.kubeconfig_for(token.trim())).unwrap();
    let run = migrate(&["--yes", "--kubeconfig", kubeconfig.to_str().unwrap()]).await;
    assert!(run.stdout.contains("You may not update customresourcedefinitions,"), "{run:?}");
    assert!(run.stdout.contains("so nothing was changed"), "{run:?}");
}

async fn a_second_object_for_a_resource_is_noted(world: &World, old: &Old, migrate: impl AsyncFn(&[&str]) -> Run) {
    let first = world.get(&old.stored[0]).await;
    let twin =
        first.clone().with("/metadata", json!({"name": "twin", "annotations": first["metadata"]["annotations"]}));
    world.apply(&twin).await;
    set_status(world, &twin, first["status"].clone()).await;
    let report = migrate(&[]).await.ok();
    assert!(report.contains("/twin manage one resource"), "{report}");
    world.delete(&twin).await;
}

/// The run is stopped between the two writes of an object.
async fn an_interrupted_run_leaves_the_crds_open(world: &World, aks: &Value, migrate: impl AsyncFn(&[&str]) -> Run) {
    let policy = world.apply_yaml(include_str!("interruption.yaml")).await;
    let is_refused = async || world.try_apply(&config_map("probe", &[])).await.err();
    world.eventually("the policy to take effect", is_refused).await;
    let run = migrate(&["--yes"]).await;
    assert!(run.stderr.contains("run the same command again") && run.stderr.contains("not now"), "{run:?}");
    assert_eq!(world.get(&crd_of(aks)).await["metadata"]["annotations"].get(zaffre_catalog::crd::DIGEST), None);
    for part in &policy {
        world.delete(part).await;
    }
    world.eventually("the policy to go", async || world.try_apply(&config_map("probe", &[])).await.ok()).await;
}
