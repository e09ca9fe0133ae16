//! The checks of Azure, with no cluster.

use zaffre_emulator::{Effect, Emulator, Fault, Options, Refusal, SUBSCRIPTION_ID, Settings};

use super::{Checks, command, doctor};
use crate::harness::*;

async fn start() -> Emulator {
    Emulator::start(Options { settings: Settings::instant(), ..Options::default() }).await.unwrap()
}

async fn check(azure: &Emulator, objects: &[&Value]) -> Checks {
    doctor(azure, command(azure, &[]), objects).await
}

fn answer(azure: &Emulator, path: &str, body: &Value) {
    azure.cloud().inject(Fault::new("GET", path, Effect::Raw { status: 200, body: body.to_string() }));
}

/// Gives the identity one role at the scope that ends so.
fn grant(azure: &Emulator, scope: &str, actions: &[&str], not_actions: &[&str]) {
    let path = format!("{scope}/providers/Microsoft.Authorization/permissions");
    answer(azure, &path, &json!({"value": [{"actions": actions, "notActions": not_actions}]}));
}

fn role_assignment() -> Value {
    let role = "/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7";
    json!({
        "apiVersion": "authorization.azure.com/v1api20220401",
        "kind": "RoleAssignment",
        "metadata": {"name": "reader"},
        "spec": {"owner": {"armId": group_id("rg")}, "principalId": SUBSCRIPTION_ID, "roleDefinitionReference": {"armId": role}},
    })
}

#[tokio::test]
async fn an_owner_passes_every_check_and_the_cluster_is_skipped() {
    let azure = start().await;
    let general = check(&azure, &[]).await;
    general.is_well().has("registering", "ok", "").has("cluster", "skipped", "no kubeconfig");
    let of_files = check(&azure, &[&group("rg"), &vnet("net", "rg"), &role_assignment()]).await;
    of_files.is_well().has("role-assignments", "ok", "").has("providers", "ok", "Microsoft.Network");
}

#[tokio::test]
async fn a_wrong_secret_or_a_wrong_file_fails() {
    let azure = start().await;
    let mut wrong = command(&azure, &[]);
    wrong.env("AZURE_CLIENT_SECRET", "wrong");
    doctor(&azure, wrong, &[]).await.has("sign-in", "failed", "invalid_client").has("subscription", "skipped", "");
    check(&azure, &[&group("rg").with("/spec/locaton", "x")]).await.has("manifests", "failed", "locaton");
}

#[tokio::test]
async fn a_subscription_must_be_readable_and_enabled() {
    let azure = start().await;
    let refusal = Effect::Refuse(Refusal::new(403, "AuthorizationFailed", "no role"));
    let fault = azure.cloud().inject(Fault::new("GET", SUBSCRIPTION_ID, refusal));
    check(&azure, &[]).await.has("subscription", "failed", "no role").has("rights", "skipped", "");
    azure.cloud().clear_fault(fault);

    answer(&azure, SUBSCRIPTION_ID, &json!({"displayName": "a\u{1b}[2J\nb", "state": "Disabled"}));
    let run = Run::of(command(&azure, &[]), "").await;
    let line =
        format!("failed   subscription      a\\u{{1b}}[2J b ({SUBSCRIPTION_ID}) is Disabled. Azure refuses writes");
    assert!(run.code == Some(1) && run.stdout.lines().any(|each| each.starts_with(&line)), "{}", run.stdout);
}

#[tokio::test]
async fn a_reader_may_only_use_what_is_skipped() {
    let azure = start().await;
    grant(&azure, "", &["*/read"], &[]);
    let general = check(&azure, &[]).await;
    general.has("rights", "failed", "Microsoft.Resources/subscriptions/resourceGroups/write").has(
        "registering",
        "warning",
        "",
    );
    let mut skipped = group("rg");
    skipped["metadata"]["annotations"] = json!({"serviceoperator.azure.com/reconcile-policy": "skip"});
    check(&azure, &[&skipped]).await.is_well();
}

#[tokio::test]
async fn a_contributor_fails_only_on_files_that_assign_roles() {
    let azure = start().await;
    grant(&azure, "", &["*"], &["Microsoft.Authorization/*/Write", "Microsoft.Authorization/*/Delete"]);
    check(&azure, &[]).await.has("rights", "ok", "").has("role-assignments", "warning", "");
    check(&azure, &[&group("rg")]).await.is_well();
    let checks = check(&azure, &[&role_assignment()]).await;
    checks.has("role-assignments", "failed", "Microsoft.Authorization/roleAssignments/write in group rg");
}

#[tokio::test]
async fn each_group_is_judged_by_its_own_roles_and_a_missing_one_by_those_of_the_subscription() {
    let azure = start().await;
    grant(&azure, "/resourceGroups/ours", &["*"], &[]);
    grant(
        &azure,
        "/resourceGroups/narrow",
        &["*/resourceGroups/*", "*/virtualNetworks/*"],
        &["Microsoft.Network/*/delete"],
    );
    grant(&azure, SUBSCRIPTION_ID, &[], &[]);
    check(&azure, &[&group("ours"), &vnet("net", "ours")]).await.is_well();
    let narrow = check(&azure, &[&group("narrow"), &vnet("net", "narrow")]).await;
    narrow.has("rights", "failed", "lacks Microsoft.Network/virtualNetworks/delete in group narrow");
    narrow.has("operations", "failed", "Microsoft.Network/locations/operations/read");
    check(&azure, &[&group("new")]).await.has("rights", "failed", "resourceGroups/write in subscription");
}

#[tokio::test]
async fn rights_that_azure_does_not_tell_are_not_taken_for_granted() {
    let azure = start().await;
    azure.cloud().inject(Fault::new("GET", "/permissions", Effect::Refuse(Refusal::new(404, "NotFound", ""))));
    check(&azure, &[]).await.has("rights", "failed", "does not tell");
}

#[tokio::test]
async fn an_unregistered_provider_fails_only_without_the_right_to_register_it() {
    let azure = start().await;
    azure.cloud().settings.unregistered_providers = vec!["Microsoft.Network".to_owned()];
    let objects = [&group("rg"), &vnet("net", "rg")];
    check(&azure, &objects).await.is_well().has("providers", "ok", "Not registered yet");
    grant(&azure, "", &["*"], &["*/register/action"]);
    check(&azure, &objects).await.has("providers", "failed", "--namespace Microsoft.Network");
    check(&azure, &objects[..1]).await.is_well();
}
