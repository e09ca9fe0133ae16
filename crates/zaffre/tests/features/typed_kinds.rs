//! The kinds that are derived from ARM's definitions, on a real API server.

use kube::api::PostParams;
use zaffre_catalog::{Contract, crd, typed};

use crate::harness::*;

const SAMPLE: usize = 40;

#[tokio::test]
async fn a_typed_kind_is_gated_then_written_once_exported_from_and_deleted() {
    let world = World::setup().private_cluster().more_crds("Microsoft.Relay/namespaces").start().await;
    let export = json!([{"name": "relay", "key": "sku", "value": "self.status.sku.name"}]);
    let spec = json!({"owner": {"name": "rg"}, "location": "westeurope", "sku": {"name": "Standard"}});
    let relay = json!({"apiVersion": "microsoft.relay.zaffre.dev/v20260101", "kind": "Namespace"})
        .with("/metadata/name", "teal-relay")
        .with("/spec", spec.with("/operatorSpec/configMapExpressions", export));
    world.apply_all([&group("rg"), &relay]).await;
    world.wait_reason(&relay, "TypeNotAllowed").await;

    world.set("ZAFFRE_ARM_RESOURCE_TYPES", "Microsoft.Relay/*");
    world.restart_operator().await;
    world.wait_ready(&relay).await;
    assert_eq!(world.get(&config_map("relay", &[])).await["data"]["sku"], "Standard");
    assert!(world.try_apply(&(&relay).with("/spec/azureName", "other")).await.unwrap_err().contains("cannot change"));
    world.assert_quiet(&[group("rg"), relay.clone()], "1s").await;
    world.remove(&relay).await;
    assert_eq!((world.writes_since(Mark::START).len(), world.cloud().ids()), (3, vec![group_id("rg")]));
}

/// `ZAFFRE_TYPED_SAMPLE` gives another size of the sample, such as one that takes in every type.
#[tokio::test]
async fn the_api_server_accepts_the_crds_of_a_sample_of_all_types() {
    let world = World::setup().without_operator().start().await;
    let mut names: Vec<_> = typed::groups().flat_map(|group| typed::names_in(&group)).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut names);
    names.truncate(std::env::var("ZAFFRE_TYPED_SAMPLE").map_or(SAMPLE, |size| size.parse().unwrap()));
    let (dry_run, mut refusals) = (PostParams { dry_run: true, field_manager: None }, Vec::new());
    for name in names {
        let definition = crd::definition(name.load(), Contract::default());
        let created = world.api(&definition).await.create(&dry_run, &serde_json::from_value(definition).unwrap()).await;
        let refusal = created.err().filter(|error| !matches!(error, kube::Error::Api(status) if status.code == 409));
        refusals.extend(refusal.map(|error| format!("{}: {:.400}", name.arm_type, error.to_string())));
    }
    assert!(refusals.is_empty(), "{}", refusals.join("\n"));
}
