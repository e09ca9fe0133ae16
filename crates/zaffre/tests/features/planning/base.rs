//! `zaffre plan --base`, where the two revisions differ in more than their specs.

use super::{Azure, Run, save};
use crate::harness::clusters::{azure_cluster, cluster};
use crate::harness::*;

pub(super) async fn plan_after(azure: &Azure, base: &[&Value], objects: &[&Value]) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    save(file.path(), base);
    azure.plan(&["--base", file.path().to_str().unwrap()], objects).await
}

#[tokio::test]
async fn a_former_secret_is_masked_although_its_object_is_renamed_and_its_value_is_unknown() {
    let spec = json!({
        "type": "Microsoft.Network/privateDnsZones", "apiVersion": "2024-06-01", "owner": {"name": "rg"},
        "azureName": "z.example", "body": {"location": "global"},
    });
    let zone = json!({"apiVersion": "zaffre.dev/v1", "kind": "ArmResource", "metadata": {"name": "old"}, "spec": spec});
    let former = zone.clone().with("/spec/secrets", json!({"/tags/key": {"name": "s", "key": "k"}}));
    let (azure, group) = (Azure::start().await, group("rg"));
    azure.apply(&[&group, &former, &secret("s", &[("k", "hidden words")])]).await;
    let plain = zone.with("/metadata/name", "new").with("/spec/body/tags/key", "plain");
    plan_after(&azure, &[&group, &former], &[&group, &plain]).await.saying(r#""***" -> "plain""#);
}

#[tokio::test]
async fn a_renamed_azure_cluster_does_not_hide_the_changes_of_its_cluster() {
    let (azure, base) = (Azure::start().await, [&cluster("oak"), &azure_cluster("oak")]);
    azure.apply(&base).await;
    let renamed = azure_cluster("oak").with("/metadata/name", "ground").with("/spec/additionalTags/team", "shop");
    let cluster = cluster("oak").with("/spec/infrastructureRef/name", "ground");
    assert_ne!(plan_after(&azure, &base, &[&cluster, &renamed]).await.code, 0);
}

#[tokio::test]
async fn the_policy_of_a_namespace_that_only_the_base_has_is_told_of() {
    let (azure, group) = (Azure::start().await, group("rg"));
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}});
    azure.apply(&[&group]).await;
    let run = plan_after(&azure, &[&namespace.with_policy("skip"), &group], &[&group]).await;
    run.saying("only the base has the Namespace default");
}
