//! The kinds and versions that the reference tables do not hold.

use serde_json::{Value, json};
use zaffre_emulator::SUBSCRIPTION_ID;

use super::Azure;

fn estate() -> Vec<Value> {
    let text = include_str!("later_kinds.yaml").replace("SUBSCRIPTION", SUBSCRIPTION_ID);
    serde_saphyr::from_multiple(&text).unwrap()
}

fn vault_key() -> Vec<Value> {
    let is_needed = |object: &Value| ["ResourceGroup", "Vault", "VaultKey"].iter().any(|kind| object["kind"] == *kind);
    estate().into_iter().filter(is_needed).collect()
}

#[tokio::test]
async fn they_are_valid_are_written_once_and_leave_nothing_to_plan() {
    let (azure, estate) = (Azure::start().await, estate());
    let objects: Vec<_> = estate.iter().collect();
    azure.run(&["validate"], &objects).await.ending_with(0).saying("0 errors");
    let writes = azure.apply(&objects).await.writes;
    assert_eq!(writes.iter().filter(|write| write.starts_with("PUT")).count(), objects.len(), "{writes:?}");
    azure.plan(&[], &objects).await.ending_with(0);
}

#[tokio::test]
async fn a_deleted_vault_key_stays_in_its_vault() {
    let (azure, estate) = (Azure::start().await, vault_key());
    azure.apply(&estate.iter().collect::<Vec<_>>()).await;
    let mut key = estate[2].clone();
    let group = format!("/subscriptions/{SUBSCRIPTION_ID}/resourceGroups/plum");
    key["spec"]["owner"] = json!({"armId": format!("{group}/providers/Microsoft.KeyVault/vaults/plum-vault")});
    let run = azure.run(&["delete", "--yes"], &[&key]).await.ending_with(0);
    assert!(run.writes.is_empty(), "{run:#?}");
}

#[tokio::test]
async fn the_modes_of_a_vault_key_that_need_the_data_plane_are_refused() {
    let azure = Azure::start().await;
    for (option, mode, allowed) in [("createMode", "createOrRecover", "default"), ("deleteMode", "delete", "detach")] {
        let mut estate = vault_key();
        estate[2]["spec"]["operatorSpec"][option] = mode.into();
        let run = azure.run(&["validate"], &estate.iter().collect::<Vec<_>>()).await;
        run.ending_with(1).saying(option).saying(allowed);
    }
}

#[tokio::test]
async fn a_field_that_only_the_newest_version_has_survives_a_write_that_does_not_name_it() {
    let azure = Azure::start().await;
    let is_needed = |object: &Value| ["ResourceGroup", "StorageAccount"].iter().any(|kind| object["kind"] == *kind);
    let mut objects: Vec<_> = estate().into_iter().filter(is_needed).collect();
    azure.apply(&objects.iter().collect::<Vec<_>>()).await;
    let whole = objects.clone();
    objects[1]["spec"].as_object_mut().unwrap().remove("allowCrossTenantDelegationSas").unwrap();
    objects[1]["spec"]["tags"] = json!({"team": "plum"});
    assert_eq!(azure.apply(&objects.iter().collect::<Vec<_>>()).await.writes.len(), 1);
    azure.plan(&[], &whole.iter().collect::<Vec<_>>()).await.ending_with(0);
}
