//! The first server-side apply after a take-over, and after the way back.

use zaffre_catalog::{Contract, crd};
use zaffre_sandbox::CoreStandIn;

use super::old::{aso_crd, crd_of, kind_of, set_status};
use crate::harness::clusters::*;
use crate::harness::*;

const TOPOLOGY: &str = "capi-topology";

/// The CRD of the object's kind with CAPZ's rules of merging, and with a version that CAPZ once had.
fn capz_crd(object: &Value) -> Value {
    fn merge_as_capz(schema: &mut Value) {
        for (name, inner) in schema.as_object_mut().into_iter().flatten() {
            match (name.as_str(), inner.as_object_mut()) {
                ("subnets", Some(list)) => list["x-kubernetes-list-map-keys"] = json!(["name"]),
                ("dataDisks" | "frontendIPs" | "peerings", Some(list)) => {
                    list.retain(|keyword, _| !keyword.starts_with("x-kubernetes-list"));
                }
                _ => {}
            }
            merge_as_capz(inner);
        }
    }
    let mut crd = crd::definition(kind_of(object), Contract::V1Beta1).without("/metadata/annotations");
    let mut stored = crd["spec"]["versions"][0].take();
    merge_as_capz(&mut stored);
    let earlier = stored.clone().with("/name", "v1alpha4").with("/storage", false);
    crd.with("/spec/versions", json!([stored, earlier]))
}

fn network(rules: &[&str], peers: &[&str], workers: &[&str]) -> Value {
    let rule = |(name, priority)| json!({"name": name, "protocol": "Tcp", "action": "Allow", "direction": "Inbound", "priority": priority});
    let rules: Value = rules.iter().zip(200..).map(rule).collect();
    let guarded = json!({"name": "api", "role": "control-plane", "securityGroup": {"securityRules": rules}});
    let workers = workers.iter().map(|name| json!({"name": name, "role": "node"}));
    let peerings: Value = peers.iter().map(|name| json!({"remoteVnetName": name})).collect();
    azure_cluster("oak")
        .with("/spec/networkSpec/subnets", [guarded].into_iter().chain(workers).collect::<Value>())
        .with("/spec/networkSpec/vnet/peerings", peerings)
}

fn template(name: &str, disks: &Value) -> Value {
    let spec = azure_machine("", "")["spec"].take().with("/dataDisks", disks.clone());
    infrastructure("AzureMachineTemplate", name, json!({"template": {"spec": spec}}))
}

fn at(object: &Value, version: &str) -> Value {
    object.with("/apiVersion", format!("{}/{version}", kind_of(object).group))
}

async fn assert_applies_exactly(world: &World, manifest: &Value, place: &str) {
    assert_eq!(world.apply(manifest).await.pointer(place), manifest.pointer(place), "{place}");
}

#[tokio::test]
async fn the_first_apply_after_a_take_over_and_after_the_way_back_removes_what_it_leaves_out() {
    let world = World::setup().private_cluster().without_operator().start().await;
    let folder = tempfile::tempdir().unwrap();
    let migrate = async |flags: &[&str]| {
        world.zaffre(&[&["migrate", "--yes", "--backup", folder.path().to_str().unwrap()], flags].concat()).await.ok()
    };
    let disk = |name: &str| json!({"nameSuffix": name, "diskSizeGB": 8});
    let first = network(&["vendor", "office", "ssh"], &["hub", "lab", "shop"], &["blue", "green", "red"]);
    let disks = template("disks", &json!([disk("etcd"), disk("logs")]));
    let defaulted = template("cloned", &json!([disk("etcd").with("/lun", 0).with("/cachingType", "ReadWrite")]));
    let tagged = group("shop").with("/spec/tags", json!({"team": "shop", "stage": "test"}));
    let of_groups = ["v1beta20200601", "v1api20200601", "v1api20200601storage"];
    world.apply(&aso_crd("resources.azure.com", "ResourceGroup", "resourcegroups", &of_groups)).await;
    world.apply_all([&capz_crd(&first), &capz_crd(&disks)]).await;
    // This Cluster API has ended v1beta1, so the take-over changes the contract too.
    CoreStandIn::install(&world.objects).await.unwrap();
    crate::clusters::contracts::stop_serving_v1beta1(&world).await;
    world.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]).await;
    world.apply_all([&first, &at(&disks, "v1alpha4"), &at(&tagged, "v1beta20200601")]).await;
    let defaulted = world.objects.apply(&defaulted.in_namespace(&world.namespace), TOPOLOGY).await.unwrap();
    let domains = json!({"1": {"controlPlane": true}});
    set_status(&world, &first, json!({"failureDomains": domains})).await;

    assert!(migrate(&[]).await.contains("Declare Cluster API's contract v1beta2"));
    assert!(world.get(&crd_of(&first)).await["metadata"]["labels"][Contract::V1Beta2.label()].is_string());
    assert_eq!(world.get(&first).await["status"]["failureDomains"], json!([{"name": "1", "controlPlane": true}]));
    let second = network(&["office", "ssh"], &["hub", "shop"], &["blue", "red"]);
    assert_applies_exactly(&world, &second, "/spec/networkSpec").await;
    assert_applies_exactly(&world, &template("disks", &json!([disk("etcd")])), "/spec/template/spec/dataDisks").await;
    assert_applies_exactly(&world, &tagged.without("/spec/tags/stage"), "/spec/tags").await;
    // A topology would replace its machines if it saw CAPZ's defaults go.
    let as_wanted = template("cloned", &json!([disk("etcd")])).in_namespace(&world.namespace);
    assert_eq!(world.objects.apply(&as_wanted, TOPOLOGY).await.unwrap()["spec"], defaulted["spec"]);

    migrate(&["--revert"]).await;
    let is_served = async || world.objects.get(&at(&disks, "v1alpha4").in_namespace(&world.namespace)).await.ok()?;
    world.eventually("the old CRDs", is_served).await;
    assert_eq!(world.get(&first).await["status"]["failureDomains"], domains);
    assert_applies_exactly(&world, &network(&["ssh"], &["hub"], &["blue"]), "/spec/networkSpec").await;
}
