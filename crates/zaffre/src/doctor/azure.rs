//! The sign-in, and each subscription that is in use.

use std::collections::BTreeMap;

use zaffre_arm::{Credential, SignInMethod};
use zaffre_files::{Azure, Use};
use zaffre_model::{Answer, ArmId, Query, Secrets};

use super::needs::{self, Need};
use super::permissions::Permissions;
use super::{Check, Status, providers, rights};

const SIGN_IN: &str = "sign-in";
const SUBSCRIPTION: &str = "subscription";
const API_VERSION: &str = "2022-12-01";

pub(super) async fn examine(azure: anyhow::Result<Azure>, uses: &[Use], in_cluster: &[Need]) -> Vec<Check> {
    let signed_in = async {
        let azure = azure?;
        azure.session().sign_in().await?;
        anyhow::Ok(azure)
    };
    let azure = match signed_in.await {
        Ok(azure) => azure,
        Err(error) => {
            let advice = "Correct the AZURE_ variables of the environment, or unset them and run `az login`";
            let skipped = Check::skipped(SUBSCRIPTION, "Nothing in Azure can be checked without a sign-in");
            return vec![Check::failed(SIGN_IN, format!("{error:#}"), advice), skipped];
        }
    };
    let mut checks = vec![Check::ok(SIGN_IN, format!("Signed in {}", who(azure.session().credential())))];
    let own = azure.subscription().to_lowercase();
    let mut by_subscription = BTreeMap::<_, Vec<_>>::new();
    for one in uses {
        if let Some(subscription) = one.id.subscription() {
            by_subscription.entry(subscription.to_lowercase()).or_default().push(one);
        }
    }
    by_subscription.entry(own.clone()).or_default();
    for (subscription, in_it) in &by_subscription {
        // An object of another subscription has a credential of its own, of which this one says nothing.
        let is_here = |need: &&Need| need.subscription.as_ref().unwrap_or(&own).eq_ignore_ascii_case(subscription);
        let of_objects = in_cluster.iter().filter(is_here).map(|need| need.provider.clone());
        let needed = needs::distinct(in_it.iter().map(|one| needs::provider_of(&one.id.arm_type())).chain(of_objects));
        if uses.is_empty() || !needed.is_empty() {
            checks.extend(of_subscription(&azure, subscription, (!uses.is_empty()).then_some(in_it), &needed).await);
        }
    }
    checks
}

/// Without `uses`, rights are checked in general.
async fn of_subscription(azure: &Azure, name: &str, uses: Option<&[&Use]>, needed: &[String]) -> Vec<Check> {
    let id = match ArmId::of_subscription(name) {
        Ok(id) => id,
        Err(error) => return vec![Check::failed(SUBSCRIPTION, error.to_string(), "Correct the subscription's id")],
    };
    let mut checks = vec![state(azure, &id).await];
    if checks[0].status == Status::Failed {
        checks.push(Check::skipped(rights::RIGHTS, "Rights and providers need a subscription that can be used"));
        return checks;
    }
    let permissions = Permissions::read(azure, &id, uses.unwrap_or_default()).await;
    match &permissions {
        Ok(permissions) => checks.extend(rights::examine(permissions, uses)),
        Err(why) => {
            let advice = "Give the identity a role that has Microsoft.Authorization/permissions/read";
            checks.push(Check::failed(rights::RIGHTS, why, advice));
        }
    }
    checks.push(providers::examine(azure, &id, needed, permissions.as_ref().ok()).await);
    checks
}

async fn state(azure: &Azure, id: &ArmId) -> Check {
    let advice = "Check AZURE_SUBSCRIPTION_ID or --subscription, and give the identity a role there";
    let body = match azure.read(&Query::get(id, API_VERSION), &Secrets::default()).await {
        Ok(Answer::Found(body)) => body,
        Ok(Answer::NotFound) => {
            return Check::failed(SUBSCRIPTION, format!("The identity sees no subscription {}", id.name()), advice);
        }
        Err(problem) => {
            return Check::failed(SUBSCRIPTION, format!("Cannot read {}: {}", id.name(), problem.message), advice);
        }
    };
    let state = body["state"].as_str().unwrap_or("in an unknown state");
    let message = format!("{} ({}) is {state}", body["displayName"].as_str().unwrap_or("The subscription"), id.name());
    match state.to_lowercase().as_str() {
        "enabled" => Check::ok(SUBSCRIPTION, message),
        "pastdue" => Check::warning(SUBSCRIPTION, message, "Pay its bill before Azure disables it"),
        _ => Check::failed(SUBSCRIPTION, message, "Azure refuses writes until its owner enables it again"),
    }
}

fn who(credential: &Credential) -> String {
    let proof = match credential.method {
        SignInMethod::AzureCli => return "with the login of the Azure CLI".to_owned(),
        SignInMethod::Secret(_) => "a client secret",
        SignInMethod::Certificate(_) | SignInMethod::CertificateFile { .. } => "a certificate",
        SignInMethod::WorkloadIdentity(_) | SignInMethod::Assertion(_) => "a federated token",
        SignInMethod::ManagedIdentity(_) | SignInMethod::CredentialFile(_) => "a managed identity",
    };
    match credential.client.as_str() {
        "" => format!("with {proof}"),
        client => format!("as {client}, with {proof}"),
    }
}
