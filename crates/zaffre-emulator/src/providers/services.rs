//! Types that have a rule or two.

use super::{Draft, Provider};
use crate::Refusal;
use crate::arm::Call;
use crate::id::Id;
use crate::json::{items, text};
use crate::store::{Resource, Store};

pub(super) struct ResourceGroup;

impl Provider for ResourceGroup {
    fn check_name(&self, name: &str) -> Result<(), Refusal> {
        let is_allowed = |character: char| character.is_alphanumeric() || "_-.()".contains(character);
        if name.chars().all(is_allowed) && !name.ends_with('.') && name.chars().count() <= 90 {
            return Ok(());
        }
        let message = format!(
            "The resource group name '{name}' must be at most 90 letters, digits and '_-.()', and not end in '.'."
        );
        Err(Refusal::gateway(400, "InvalidResourceGroup", message))
    }
}

pub(super) struct StorageAccount;

impl Provider for StorageAccount {
    fn check_name(&self, name: &str) -> Result<(), Refusal> {
        if (3..=24).contains(&name.len()) && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9')) {
            return Ok(());
        }
        let message = format!("{name} is not a valid storage account name: use 3 to 24 digits and lower-case letters.");
        Err(Refusal::new(400, "AccountNameInvalid", message))
    }

    fn not_provisioned(&self, _: &Id) -> Refusal {
        let message = "The storage account provisioning state must be 'Succeeded' before executing the operation.";
        Refusal::new(409, "StorageAccountIsNotProvisioned", message)
    }
}

/// A container app or a job. The refusal is from <https://github.com/pulumi/pulumi-azure-native/issues/2673>.
pub(super) struct ContainerApp;

impl Provider for ContainerApp {
    fn admit(&self, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        let lacking: Vec<_> = items(&draft.named["properties"]["configuration"]["secrets"])
            .iter()
            .filter(|secret| {
                let has = |field| !text(&secret[field]).is_empty();
                !(has("value") || (has("keyVaultUrl") && has("identity")))
            })
            .map(|secret| text(&secret["name"]))
            .collect();
        if lacking.is_empty() {
            return Ok(());
        }
        let message = format!(
            "Container app secret(s) with name(s) '{}' are invalid: value or keyVaultUrl and identity should be provided.",
            lacking.join(", ")
        );
        Err(Refusal::new(400, "ContainerAppSecretInvalid", message))
    }
}

/// An API Management product.
pub(super) struct ApiProduct;

fn subscriptions_to(store: &Store, product: &Id) -> Vec<Id> {
    let scope = format!("/products/{}", product.name().to_lowercase());
    let subscriptions = store.children(&product.parent(), "subscriptions");
    let to_product = subscriptions.filter(|it| text(&it.properties()["scope"]).to_lowercase().ends_with(&scope));
    to_product.map(|subscription| subscription.id.clone()).collect()
}

impl Provider for ApiProduct {
    fn admit_delete(&self, store: &Store, product: &Resource, call: &Call) -> Result<(), Refusal> {
        let cascades = call.parameter("deleteSubscriptions").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        if cascades || subscriptions_to(store, &product.id).is_empty() {
            return Ok(());
        }
        Err(Refusal::new(400, "ValidationError", "Product cannot be deleted since it has existing subscriptions."))
    }

    fn removed(&self, store: &mut Store, product: &Resource, _: &[Resource]) {
        for subscription in subscriptions_to(store, &product.id) {
            store.remove(&subscription);
        }
    }
}
