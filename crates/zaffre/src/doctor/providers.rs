//! Whether a subscription has registered the resource providers that are needed.

use futures::future::join_all;
use zaffre_files::Azure;
use zaffre_model::{Answer, ArmId, Query, QueryKind, Secrets};

use super::Check;
use super::check::all_of;
use super::permissions::Permissions;

const PROVIDERS: &str = "providers";
const API_VERSION: &str = "2021-04-01";

#[derive(PartialEq)]
enum Standing {
    Registered,
    /// It is being registered, or zaffre will have that done at the first write.
    Coming,
    /// It is not registered, and the identity is not known to have the right to change that.
    Barred,
    NoSuchProvider,
    Unreadable(String),
}

pub(super) async fn examine(
    azure: &Azure,
    subscription: &ArmId,
    needed: &[String],
    permissions: Option<&Permissions>,
) -> Check {
    if needed.is_empty() {
        return Check::skipped(PROVIDERS, "No manifest and no object of a cluster needs one yet");
    }
    let standings = join_all(needed.iter().map(|provider| standing(azure, subscription, provider, permissions))).await;
    let those = |wanted: Standing| {
        let found = needed.iter().zip(&standings).filter(|(_, standing)| **standing == wanted);
        Some(found.map(|(provider, _)| provider).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let unreadable =
        standings.iter().find_map(|one| if let Standing::Unreadable(why) = one { Some(why) } else { None });
    if let Some(unknown) = those(Standing::NoSuchProvider) {
        let message = format!("Azure knows no provider {}", all_of(unknown));
        Check::failed(PROVIDERS, message, "Correct the type, or check that this cloud offers it")
    } else if let Some(barred) = those(Standing::Barred) {
        let command = format!("az provider register --subscription {} --namespace {}", subscription.name(), barred[0]);
        let message = format!("Not registered, and the identity may not register: {}", all_of(barred));
        Check::failed(PROVIDERS, message, format!("Have an owner register each, as in `{command}`"))
    } else if let Some(why) = unreadable {
        Check::warning(PROVIDERS, why, "Ask an owner of the subscription whether it is registered")
    } else if let Some(coming) = those(Standing::Coming) {
        Check::ok(PROVIDERS, format!("Not registered yet, which zaffre sees to at the first write: {}", all_of(coming)))
    } else {
        Check::ok(PROVIDERS, format!("Registered: {}", all_of(needed)))
    }
}

async fn standing(azure: &Azure, subscription: &ArmId, provider: &str, permissions: Option<&Permissions>) -> Standing {
    // An ArmResource may name any text as its type, and that must not lead to another path.
    if provider.is_empty() || !provider.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-_".contains(letter)) {
        return Standing::NoSuchProvider;
    }
    let query = Query::new(QueryKind::Get, format!("{}/providers/{provider}", subscription.url_path()), API_VERSION);
    let body = match azure.read(&query, &Secrets::default()).await {
        Ok(Answer::Found(body)) => body,
        Ok(Answer::NotFound) => return Standing::NoSuchProvider,
        Err(problem) => return Standing::Unreadable(format!("Cannot read {provider}: {}", problem.message)),
    };
    match body["registrationState"].as_str().unwrap_or_default().to_lowercase().as_str() {
        "registered" => Standing::Registered,
        _ if body["registrationPolicy"] == "RegistrationFree" => Standing::Registered,
        "registering" => Standing::Coming,
        _ if permissions.is_some_and(|permissions| permissions.may_register(provider)) => Standing::Coming,
        _ => Standing::Barred,
    }
}
