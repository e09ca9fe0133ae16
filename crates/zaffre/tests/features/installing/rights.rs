//! The operator starts with fewer rights than it could use.

use super::{IMAGE, pod};
use crate::harness::*;

const HOME: &str = "home";

#[tokio::test]
async fn it_warns_of_policies_that_it_may_not_write_and_of_cluster_kinds_that_the_pattern_leaves_out() {
    let world = World::setup().private_cluster().without_operator().start().await;
    let crds = world.zaffre(&["crds", "--crd-pattern=*/AzureClusterIdentity"]).await.ok();
    world.kubectl_with_input(&["create", "-f-"], &crds).await.ok();
    pod::restricted_namespace(&world, HOME).await;
    let values = format!("--set=image.repositoryBase={IMAGE},crdPattern=resources.azure.com/*");
    for mut object in yaml(&world.zaffre(&["manifests", "--namespace", HOME, &values]).await.ok()) {
        if let Some(Value::Array(rules)) = object.get_mut("rules") {
            rules.retain(|rule| rule["apiGroups"][0] != "admissionregistration.k8s.io");
        }
        world.objects.apply(&object, "test").await.unwrap();
    }

    let log = pod::start(&world, HOME, &[]).await.process().log();
    for words in ["installed a CRD", "admission policy may not be in force", "leaving the kinds of Cluster API alone"] {
        assert!(log.contains(words), "{words}");
    }
}
