//! Which identity acts for an object, how it signs in, and that it never becomes a wider one by accident.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use p12_keystore::{KeyStore, KeyStoreEntry, PrivateKey, PrivateKeyChain};
use rcgen::{Certificate, CertificateParams, KeyPair, PKCS_RSA_SHA256};
use zaffre_emulator::{CLIENT_ID, Emulator, Options, Principal, Proof, SUBSCRIPTION_ID, Settings, TENANT_ID};
use zaffre_model::names::setting::{CREDENTIAL_FROM, USE_GLOBAL_CREDENTIAL};

use crate::harness::*;

const TEAM: &str = "aaaaaaaa-0000-0000-0000-000000000000";
const APP: &str = "bbbbbbbb-0000-0000-0000-000000000000";
const OTHER_SUBSCRIPTION: &str = "cccccccc-0000-0000-0000-000000000000";
const MODE: &str = "AZURE_WORKLOAD_IDENTITY_AUTH_MODE";
const PASSWORD: &str = "marked-password";
const WITH_PASSWORD: &[(&str, &str)] = &[("AZURE_CLIENT_SECRET", PASSWORD)];

fn credential(name: &str, client: &str, keys: &[(&str, &str)]) -> Value {
    let ids = [("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION_ID), ("AZURE_TENANT_ID", TENANT_ID), ("AZURE_CLIENT_ID", client)];
    secret(name, &[&ids, keys].concat())
}

/// A resource group that uses the Secret of its own name.
fn group_using(name: &str) -> Value {
    group(name).annotated(CREDENTIAL_FROM, name)
}

fn service_account(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
}

fn register_passwords(world: &World) {
    for client in [TEAM, APP] {
        world.cloud().register(Principal::new(client).with_secret(PASSWORD));
    }
}

/// The clients that have asked about a resource group, without repeats in a row.
fn callers(world: &World, group: &str) -> Vec<String> {
    let requests = world.requests_since(Mark::START).into_iter();
    let mut callers: Vec<_> =
        requests.filter(|request| request.path.ends_with(&format!("/{group}"))).filter_map(|r| r.principal).collect();
    callers.dedup();
    callers
}

async fn wait_message(world: &World, object: &Value, part: &str) -> Condition {
    world.wait_condition(object, part, |ready| ready.status == "False" && ready.message.contains(part)).await
}

fn pkcs12(key: &KeyPair, certificate: &Certificate) -> Vec<u8> {
    let key = PrivateKey::from_der(&key.serialize_der()).unwrap();
    let certificate = p12_keystore::Certificate::from_der(certificate.der()).unwrap();
    let mut store = KeyStore::new();
    store.add_entry("app", KeyStoreEntry::PrivateKeyChain(PrivateKeyChain::new(vec![1], key, [certificate])));
    store.writer(PASSWORD).encryption_iterations(1).mac_iterations(1).write().unwrap()
}

#[tokio::test]
async fn an_object_uses_its_own_credential_then_its_namespaces_then_the_global_one() {
    let world = World::setup().namespaces(2).start().await;
    register_passwords(&world);
    let secrets = [credential("aso-credential", TEAM, WITH_PASSWORD), credential("own", APP, WITH_PASSWORD)];
    let groups = [group("team"), group_using("own"), group("global").in_namespace(&world.namespaces[1])];
    world.apply_ready(secrets.iter().chain(&groups)).await;
    assert!(world.wait_event(&groups[1], "CredentialFrom").await.message.contains("/own"));

    // The Secrets go first, as they may when a namespace is deleted.
    for object in secrets.iter().chain(&groups) {
        world.delete(object).await;
    }
    for object in groups.iter().chain(&secrets) {
        world.wait_gone(object).await;
    }
    for (name, client) in [("team", TEAM), ("own", APP), ("global", CLIENT_ID)] {
        assert_eq!(callers(&world, name), [client], "{name}");
        assert_eq!(world.cloud().get(&group_id(name)), None, "{name}");
    }
}

#[tokio::test]
async fn every_method_signs_in_from_a_secret() {
    let folder = tempfile::tempdir().unwrap();
    let [token_file, identity_file] = ["token", "identity"].map(|name| folder.path().join(name).display().to_string());
    let world =
        World::setup().setting("AZURE_FEDERATED_TOKEN_FILE", &token_file).setting(MODE, "relaxed").start().await;

    let key = KeyPair::generate_for(&PKCS_RSA_SHA256).unwrap();
    let certificate = CertificateParams::default().self_signed(&key).unwrap();
    let pem = certificate.pem() + &key.serialize_pem();
    let token = ["{}", r#"{"sub":"operator"}"#, "signature"].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part));
    std::fs::write(&token_file, token.join(".")).unwrap();
    let identity = json!({
        "client_id": APP,
        "tenant_id": TENANT_ID,
        "authentication_endpoint": world.emulator.url(),
        "client_secret": BASE64_STANDARD.encode(&pem),
    });
    std::fs::write(&identity_file, identity.to_string()).unwrap();
    world.apply(&service_account("deployer")).await;
    let account = format!("system:serviceaccount:{}:deployer", world.namespace);
    let principal = Principal::new(APP).with_secret(PASSWORD).with_certificate(&pem).managed();
    world.cloud().register(principal.with_subject("operator").with_subject(&account));

    let with = |name, key, value| credential(name, APP, &[(key, value)]);
    let binary = with("pkcs12", "AZURE_CLIENT_CERTIFICATE_PASSWORD", PASSWORD)
        .with("/data/AZURE_CLIENT_CERTIFICATE", BASE64_STANDARD.encode(pkcs12(&key, &certificate)));
    let cases = [
        (with("password", "AZURE_CLIENT_SECRET", "marked-password\n"), Proof::Secret),
        (with("pem", "AZURE_CLIENT_CERTIFICATE", &pem), Proof::Certificate),
        (binary, Proof::Certificate),
        (with("managed", "AUTH_MODE", "podidentity"), Proof::ManagedIdentity),
        (with("file", "AZURE_USER_ASSIGNED_IDENTITY_CREDENTIALS", &identity_file), Proof::Certificate),
        (credential("workload", APP, &[]), Proof::Federated { subject: "operator".into() }),
        (with("account", "AZURE_WORKLOAD_IDENTITY_SERVICE_ACCOUNT", "deployer"), Proof::Federated { subject: account }),
    ];
    for (secret, proof) in cases {
        let name = secret["metadata"]["name"].as_str().unwrap();
        let earlier = world.cloud().sign_ins().len();
        world.apply_ready([&secret, &group_using(name)]).await;
        let proofs: Vec<_> = world.cloud().sign_ins()[earlier..].iter().map(|sign_in| sign_in.proof.clone()).collect();
        assert_eq!(proofs, [proof], "{name}");
        assert_eq!(callers(&world, name), [APP], "{name}");
    }
}

#[tokio::test]
async fn a_rotated_secret_takes_effect_without_a_restart() {
    let world = World::start().await;
    register_passwords(&world);
    let (secret, group) = (credential("rg", APP, WITH_PASSWORD), group_using("rg"));
    world.apply_ready([&secret, &group]).await;

    world.annotate(&secret, "note", "the data is the same").await;
    world.apply_ready([&(&group).with("/spec/tags/step", "1")]).await;
    assert_eq!(world.cloud().sign_ins().len(), 1);

    world.cloud().register(Principal::new(APP).with_secret("marked-successor"));
    world.cloud().expire_tokens();
    world.apply(&(&group).with("/spec/tags/step", "2")).await;
    let refused = wait_message(&world, &group, "AADSTS7000215").await;
    world.apply(&secret.with("/stringData/AZURE_CLIENT_SECRET", "marked-successor")).await;
    world.wait_ready(&group).await;
    assert_eq!(world.in_azure(&group).await["tags"]["step"], "2");

    let shown = format!("{refused:?} {:?} {} {}", world.events(&group).await, world.log(), world.metrics().await);
    assert!(!shown.contains("marked-") && !shown.contains("emulator-token"));
}

#[tokio::test]
async fn a_missing_or_broken_credential_never_falls_back() {
    let world = World::setup().namespaces(2).start().await;
    register_passwords(&world);
    let elsewhere = &world.namespaces[1];
    world
        .apply_all([
            &credential("aso-credential", TEAM, WITH_PASSWORD),
            &credential("aso-credential", "", WITH_PASSWORD).in_namespace(elsewhere),
            &credential("foreign", APP, WITH_PASSWORD).in_namespace(elsewhere),
            &credential("empty", APP, &[("AZURE_CLIENT_SECRET", "")]),
            &credential("cloud", APP, &[("AZURE_AUTHORITY_HOST", world.emulator.url())]),
            &credential("wrong", APP, &[("AZURE_CLIENT_SECRET", "wrong-password")]),
        ])
        .await;
    let cases = [
        (group_using("foreign"), "/foreign does not exist"),
        (group("slash").annotated(CREDENTIAL_FROM, &format!("{elsewhere}/foreign")), "bare name"),
        (group("incomplete").in_namespace(elsewhere), "AZURE_CLIENT_ID is missing"),
        (group_using("empty"), "AZURE_CLIENT_SECRET is empty"),
        (group_using("cloud"), "ALLOW_MULTI_ENV_MANAGEMENT"),
        (group_using("wrong"), "AADSTS7000215"),
    ];
    for (group, message) in &cases {
        world.apply(group).await;
        wait_message(&world, group, message).await;
    }
    assert_eq!(world.requests_since(Mark::START).len(), 0);

    world.apply(&credential("foreign", APP, WITH_PASSWORD)).await;
    world.wait_ready(&cases[0].0).await;
    // Nothing was made for the others, so they need no credential to go.
    for (group, _) in &cases[1..] {
        world.delete(group).await;
        world.wait_gone(group).await;
    }
}

#[tokio::test]
async fn an_object_leaves_its_namespaces_credential_only_when_told_to() {
    let world = World::start().await;
    register_passwords(&world);
    let secret = credential("aso-credential", TEAM, WITH_PASSWORD);
    let (willing, bound) = (group("willing").annotated(USE_GLOBAL_CREDENTIAL, "true"), group("bound"));
    world.apply_ready([&secret, &willing]).await;
    world.delete(&secret).await;
    world.wait_gone(&secret).await;
    world.apply_ready([&willing.with("/spec/tags/a", "b")]).await;
    assert_eq!(callers(&world, "willing"), [TEAM, CLIENT_ID]);

    world.apply_ready([&secret, &bound]).await;
    world.stop_operator().await;
    world.patch(&secret, json!({"metadata": {"finalizers": null}})).await;
    world.delete(&secret).await;
    world.apply(&(&bound).with("/spec/tags/a", "b")).await;
    world.start_operator().await;
    assert_eq!(wait_message(&world, &bound, USE_GLOBAL_CREDENTIAL).await.reason, "SecretNotFound");
    assert_eq!(callers(&world, "bound"), [TEAM]);

    world.annotate(&bound, USE_GLOBAL_CREDENTIAL, "true").await;
    world.wait_ready(&bound).await;
    assert_eq!(callers(&world, "bound"), [TEAM, CLIENT_ID]);
}

#[tokio::test]
async fn in_strict_mode_a_team_cannot_sign_in_as_another() {
    let setup = World::setup().namespaces(2).setting("ZAFFRE_STRICT_CREDENTIALS", "true");
    let world = setup.setting(MODE, "relaxed").start().await;
    let subject = format!("system:serviceaccount:{}:aso-workload", world.namespace);
    world.cloud().register(Principal::new(TEAM).with_subject(&subject).managed());
    let climbing = format!("../../{}/serviceaccounts/aso-workload", world.namespace);
    let account = |name| [("AZURE_WORKLOAD_IDENTITY_SERVICE_ACCOUNT", name)];
    let cases: [(_, &[_], _); 5] = [
        ("same-client", &[], "AADSTS700213"),
        ("no-account", &account("absent"), "/absent does not exist"),
        ("other-account", &account(&climbing), "bare name"),
        ("managed", &[("AUTH_MODE", "podidentity")], "strict mode refuses"),
        ("file", &[("AZURE_USER_ASSIGNED_IDENTITY_CREDENTIALS", "identity.json")], "strict mode refuses"),
    ];
    let other = &world.namespaces[1];
    world.apply_all([&service_account("aso-workload"), &service_account("aso-workload").in_namespace(other)]).await;
    for (name, keys, message) in cases {
        let group = group_using(name).in_namespace(other);
        world.apply_all([&credential(name, TEAM, keys).in_namespace(other), &group]).await;
        wait_message(&world, &group, message).await;
    }
    let own = group("own");
    world.apply(&own).await;
    wait_message(&world, &own, "strict mode has no global credential").await;
    assert_eq!(world.requests_since(Mark::START).len(), 0);

    world.apply_ready([&credential("aso-credential", TEAM, &[]), &own]).await;
    assert_eq!(callers(&world, "own"), [TEAM]);
}

/// A world whose global credential is a workload identity, and in which `TEAM` trusts the operator's token too.
async fn start_with_operators_token() -> World {
    let setup = World::setup().setting("USE_WORKLOAD_IDENTITY_AUTH", "true");
    let world = setup.without_operator().start().await;
    let token = ["{}", r#"{"sub":"operator"}"#, "signature"].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part));
    let file = world.cluster.supervisor().write(&format!("{}-token", world.namespace), token.join(".")).unwrap();
    world.set("AZURE_FEDERATED_TOKEN_FILE", file.to_str().unwrap());
    for client in [CLIENT_ID, TEAM] {
        world.cloud().register(Principal::new(client).with_subject("operator"));
    }
    world.start_operator().await;
    world
}

/// Waits for a failure that gives both ways out, and returns the subject that it asks the identity to trust.
async fn wait_both_ways_out(world: &World, object: &Value, cause: &str) -> String {
    let message = wait_message(world, object, cause).await.message;
    assert!(message.contains(&format!("{MODE}=relaxed")), "{message}");
    let (_, rest) = message.split_once("a federated credential for ").unwrap();
    rest.split(',').next().unwrap().to_owned()
}

#[tokio::test]
async fn by_default_a_secret_signs_in_only_as_an_account_of_its_own_namespace() {
    let world = start_with_operators_token().await;
    let own = group_using("own");
    world.apply_ready([&group("global")]).await;
    world.apply_all([&credential("own", TEAM, &[]), &own]).await;
    wait_both_ways_out(&world, &own, "/aso-workload does not exist").await;
    world.apply(&service_account("aso-workload")).await;
    world.restart_operator().await;
    let subject = wait_both_ways_out(&world, &own, "AADSTS700213").await;
    assert_eq!(callers(&world, "own"), NOTHING);

    world.cloud().register(Principal::new(TEAM).with_subject(&subject));
    world.wait_ready(&own).await;
    assert_eq!(subject, format!("system:serviceaccount:{}:aso-workload", world.namespace));
}

#[tokio::test]
async fn the_relaxed_mode_lends_a_secret_the_operators_token() {
    let world = start_with_operators_token().await;
    let own = group_using("own");
    world.apply_all([&credential("own", TEAM, &[]), &own]).await;
    wait_both_ways_out(&world, &own, "/aso-workload does not exist").await;
    world.set(MODE, "relaxed");
    world.restart_operator().await;
    world.wait_ready(&own).await;
    assert_eq!(callers(&world, "own"), [TEAM]);
}

#[tokio::test]
async fn a_namespace_that_is_being_deleted_still_signs_in_as_its_account() {
    let world = World::start().await;
    let subject = format!("system:serviceaccount:{}:aso-workload", world.namespace);
    world.cloud().register(Principal::new(TEAM).with_subject(&subject));
    world.apply_ready([&service_account("aso-workload"), &credential("aso-credential", TEAM, &[]), &group("rg")]).await;
    world.cloud().expire_tokens();
    world.remove(&world.namespace_object()).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn an_operator_without_a_global_credential_serves_scoped_ones() {
    let world = World::setup().setting("AZURE_SUBSCRIPTION_ID", "").start().await;
    register_passwords(&world);
    let group = group("rg");
    world.apply(&group).await;
    wait_message(&world, &group, "no global credential").await;
    world.apply_ready([&credential("aso-credential", TEAM, WITH_PASSWORD), &group]).await;
}

#[tokio::test]
async fn a_credential_acts_only_in_its_own_subscription() {
    let world = World::start().await;
    register_passwords(&world);
    let secret = credential("far", APP, WITH_PASSWORD).with("/stringData/AZURE_SUBSCRIPTION_ID", OTHER_SUBSCRIPTION);
    let (far, near) = (group_using("far"), group_using("near"));
    world.apply_ready([&secret, &far, &credential("near", APP, WITH_PASSWORD), &near]).await;
    assert_eq!(world.id(&far).await, format!("/subscriptions/{OTHER_SUBSCRIPTION}/resourceGroups/far"));

    let mark = world.mark();
    let child = vnet("vnet", "far");
    world.apply(&child).await;
    world.wait_reason(&child, "SubscriptionMismatch").await;
    // An object that holds a resource neither makes a second one nor lets go of the first.
    world.annotate(&near, CREDENTIAL_FROM, "far").await;
    world.wait_reason(&near, "SubscriptionMismatch").await;
    world.delete(&near).await;
    world
        .wait_for(&near, "a blocked deletion", |now| {
            now["metadata"]["deletionTimestamp"].is_string()
                && Condition::ready(now).is_some_and(|ready| ready.reason == "SubscriptionMismatch")
        })
        .await;
    assert_eq!(world.writes_since(mark), NOTHING);

    world.annotate(&near, CREDENTIAL_FROM, "near").await;
    world.wait_gone(&near).await;
    world.annotate(&child, CREDENTIAL_FROM, "far").await;
    world.wait_ready(&child).await;
}

#[tokio::test]
async fn a_secret_may_name_its_own_cloud_where_that_is_allowed() {
    let second = Emulator::start(Options { settings: Settings::instant(), ..Options::default() }).await.unwrap();
    second.cloud().register(Principal::new(APP).with_secret(PASSWORD));
    let world = World::setup().setting("ALLOW_MULTI_ENV_MANAGEMENT", "true").without_operator().start().await;
    let authorities = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&authorities, [world.emulator.ca_pem(), second.ca_pem()].concat()).unwrap();
    world.set("SSL_CERT_FILE", authorities.path().to_str().unwrap());
    world.start_operator().await;

    let keys = [
        WITH_PASSWORD[0],
        ("AZURE_RESOURCE_MANAGER_ENDPOINT", second.url()),
        ("AZURE_RESOURCE_MANAGER_AUDIENCE", "https://second.test"),
        ("AZURE_AUTHORITY_HOST", second.url()),
    ];
    world.apply_ready([&credential("rg", APP, &keys), &group_using("rg")]).await;
    assert!(second.cloud().get(&group_id("rg")).is_some());
    assert_eq!(second.cloud().sign_ins()[0].scope, "https://second.test/.default");
    assert_eq!(world.requests_since(Mark::START).len(), 0);
}
