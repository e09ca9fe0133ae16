//! How commands sign in to Azure: with the environment's credential, else with the Azure CLI's login.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use serde_json::Value;
use zaffre_arm::{Arm, Cloud, Credential, HttpTransport, Session, SignInMethod, Source, ask_azure_cli};

use crate::runtime;

const SUBSCRIPTION: &str = "AZURE_SUBSCRIPTION_ID";
const ENDPOINT: &str = "AZURE_RESOURCE_MANAGER_ENDPOINT";
/// Each selects a way to sign in. With none the operator asks the metadata address, which a laptop does not have.
const PROOFS: [&str; 7] = [
    "AZURE_CLIENT_SECRET",
    "AZURE_CLIENT_CERTIFICATE",
    "AZURE_CLIENT_CERTIFICATE_PATH",
    "AZURE_FEDERATED_TOKEN_FILE",
    "AZURE_USER_ASSIGNED_IDENTITY_CREDENTIALS",
    "AUTH_MODE",
    "IDENTITY_ENDPOINT",
];

type Settings = BTreeMap<String, String>;

/// A session in this subscription; by default in the environment's, or else in the Azure CLI's current one.
pub fn session(subscription: Option<&str>) -> anyhow::Result<Session> {
    let mut settings = environment();
    settings.extend(subscription.map(|id| (SUBSCRIPTION.to_owned(), id.to_owned())));
    let credential = if names_a_proof(&settings) {
        Credential::from_settings(&settings, Source::Environment)?
    } else {
        // On a thread of its own, since the caller may be in a runtime already.
        std::thread::scope(|scope| scope.spawn(|| runtime::block_on(azure_cli_login(&settings))).join())
            .map_err(|_| anyhow!("cannot ask the Azure CLI"))?
            .context("the environment holds no credential; set AZURE_CLIENT_SECRET and its ids, or run `az login`")?
    };
    Ok(Arm::new(Arc::new(HttpTransport::from_settings(&settings)?)).session(credential))
}

/// The variables that have a value.
pub fn environment() -> Settings {
    std::env::vars_os()
        .filter_map(|(key, value)| Some((key.into_string().ok()?, value.into_string().ok()?)))
        .filter(|(_, value)| !value.trim().is_empty())
        .collect()
}

fn names_a_proof(settings: &Settings) -> bool {
    let is_off = |value: &String| matches!(value.trim().to_lowercase().as_str(), "false" | "f" | "0");
    PROOFS.iter().any(|key| settings.contains_key(*key))
        || settings.get("USE_WORKLOAD_IDENTITY_AUTH").is_some_and(|value| !is_off(value))
}

async fn azure_cli_login(settings: &Settings) -> anyhow::Result<Credential> {
    let mut arguments = vec!["account", "show"];
    arguments.extend(settings.get(SUBSCRIPTION).into_iter().flat_map(|id| ["--subscription", id.trim()]));
    let account = ask_azure_cli(&arguments).await?;
    let cloud = if settings.contains_key(ENDPOINT) || account["environmentName"] == "AzureCloud" {
        Cloud::from_settings(settings)?
    } else {
        let endpoints = &ask_azure_cli(&["cloud", "show"]).await?["endpoints"];
        let audience = text(endpoints, "activeDirectoryResourceId")?;
        Cloud::new(text(endpoints, "resourceManager")?, audience, text(endpoints, "activeDirectory")?)?
    };
    let additional_tenants = settings.get("AZURE_ADDITIONAL_TENANTS").into_iter().flat_map(|list| list.split(','));
    Ok(Credential {
        cloud,
        subscription: text(&account, "id")?.to_owned(),
        tenant: text(&account, "tenantId")?.to_owned(),
        client: String::new(),
        additional_tenants: additional_tenants.map(str::trim).filter(|id| !id.is_empty()).map(Into::into).collect(),
        method: SignInMethod::AzureCli,
    })
}

fn text<'a>(answer: &'a Value, key: &str) -> anyhow::Result<&'a str> {
    answer[key].as_str().with_context(|| format!("az printed no {key}"))
}
