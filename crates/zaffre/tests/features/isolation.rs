//! Objects and installations of unusual size, which must hold up no others.

use crate::harness::*;

fn allowing_any_type() -> Setup {
    World::setup().more_crds("zaffre.dev/ArmResource").setting("ZAFFRE_ARM_RESOURCE_TYPES", "Microsoft.*")
}

fn security_group(name: &str, properties: &Value) -> Value {
    json!({
        "apiVersion": "zaffre.dev/v1", "kind": "ArmResource", "metadata": {"name": name},
        "spec": {
            "type": "Microsoft.Network/networkSecurityGroups", "apiVersion": "2024-03-01", "owner": {"name": "rg"},
            "body": {"location": "westus2", "properties": properties},
        },
    })
}

#[tokio::test]
async fn an_object_nested_past_what_can_be_parsed_says_so_and_stops_no_other() {
    // No other test's operator or client could list the kind meanwhile.
    let world = allowing_any_type().private_cluster().start().await;
    let nested = (0..200).fold(json!(1), |inner, _| json!({ "a": inner }));
    world.kubectl_with_input(&["create", "-f", "-"], &security_group("deep", &nested).to_string()).await.ok();
    world.restart_operator().await;
    world.apply_ready(&[group("rg"), security_group("plain", &json!({}))]).await;

    let message = ["get", "armresource/deep", "-o", "jsonpath={.status.conditions[0].message}"];
    let says_why = async || world.kubectl(&message).await.contains("deeper than the limit of 64").then_some(());
    world.eventually("the deep object's condition", says_why).await;
    world.kubectl(&["delete", "armresource/deep", "--timeout=60s"]).await;
}

#[tokio::test]
async fn a_thousand_rules_fit_beside_the_copy_that_kubectl_apply_keeps() {
    let world = allowing_any_type().start().await;
    let rule = |number: usize| {
        json!({"name": format!("allow-partner-rule-{number}"), "properties": {
            "access": "Deny", "direction": "Inbound", "priority": 100 + number, "protocol": "*", "sourcePortRange": "*",
            "destinationPortRange": "80", "destinationAddressPrefix": "*", "sourceAddressPrefix": "10.0.0.0/8",
        }})
    };
    world.apply_ready([&group("rg")]).await;
    for count in [1000, 999] {
        let guard = security_group("guard", &json!({"securityRules": (0..count).map(rule).collect::<Value>()}));
        world.kubectl_apply(&[], [&guard]).await;
        world.wait_ready(&guard).await;
        assert_eq!(world.in_azure(&guard).await["properties"]["securityRules"].as_array().unwrap().len(), count);
    }
}

#[tokio::test]
async fn the_watches_of_many_namespaces_share_a_few_connections() {
    let world = World::setup().namespaces(20).start().await;
    world.apply_ready([&group("rg").in_namespace(&world.namespaces[19])]).await;
    let open_files = std::fs::read_dir(format!("/proc/{}/fd", world.operator().process().id())).unwrap().count();
    assert!(open_files < 60, "{open_files}");
}
