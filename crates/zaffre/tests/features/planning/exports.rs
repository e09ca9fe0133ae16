//! Commands on objects that pass values or names on through exports.

use zaffre_emulator::{Effect, Fault, Refusal};

use super::Azure;
use crate::harness::*;

fn exporting(object: impl Edit, key: &str, expression: &str) -> Value {
    object.with("/spec/operatorSpec/configMapExpressions", json!([{"name": "facts", "key": key, "value": expression}]))
}

pub(super) fn reader(name: &str, key: &str) -> Value {
    record(name, "z", "").with("/spec/aRecords", json!([{"ipv4AddressFromConfig": {"name": "facts", "key": key}}]))
}

pub(super) fn source(name: &str, address: &str) -> Value {
    exporting(record(name, "z", address), name, "self.status.aRecords[0].ipv4Address")
}

/// A group, and a zone that is named after a tag of that group.
fn named_after(stage: &str) -> [Value; 2] {
    let group = group("rg").with_policy("detach-on-delete").with("/spec/tags/stage", stage);
    let spec = json!({
        "type": "Microsoft.Network/privateDnsZones", "apiVersion": "2024-06-01", "owner": {"name": "rg"},
        "body": {"location": "global"}, "azureNameFromConfig": {"name": "facts", "key": "zone"},
    });
    let zone =
        json!({"apiVersion": "zaffre.dev/v1", "kind": "ArmResource", "metadata": {"name": "named"}, "spec": spec});
    [exporting(group, "zone", "self.status.tags.stage + '.example'"), zone]
}

#[tokio::test]
async fn delete_takes_an_exported_name_from_azure_as_it_is_or_fails() {
    let azure = Azure::start().await;
    azure.apply(&named_after("test").each_ref()).await;
    let foreign = format!("{}/providers/Microsoft.Network/privateDnsZones/prod.example", group_id("rg"));
    azure.0.cloud().put(&foreign, json!({"location": "global"})).unwrap();
    let edited = named_after("prod");
    for unreadable in ["/resourceGroups/rg", "/test.example"] {
        let refusal = Effect::Refuse(Refusal::new(403, "AuthorizationFailed", "No."));
        azure.0.cloud().inject(Fault::new("GET", unreadable, refusal));
        assert_eq!(azure.run(&["delete", "--yes"], &edited.each_ref()).await.ending_with(1).writes, NOTHING);
        azure.0.cloud().clear_faults();
    }
    assert_eq!(
        azure.run(&["delete", "--yes"], &edited.each_ref()).await.ending_with(0).writes,
        ["DELETE test.example"]
    );
}

#[tokio::test]
async fn exports_join_the_other_keys_of_their_config_map() {
    let (azure, given) = (Azure::start().await, config_map("facts", &[("given", "10.0.0.9")]));
    let mut objects = vec![group("rg"), zone("z", "rg"), given, source("one", "10.0.0.1"), source("two", "10.0.0.2")];
    objects.extend(["given", "one", "two"].map(|key| reader(&format!("of-{key}"), key)));
    let objects = Vec::from_iter(&objects);
    assert_eq!(azure.apply(&objects).await.saying("exports to the same place").writes.len(), 7);
    assert!(!azure.plan(&[], &objects).await.ending_with(0).stderr.contains("cannot verify"));
}

#[tokio::test]
async fn a_value_that_is_known_only_later_is_not_written_where_adoption_is_refused() {
    let (azure, group, zone) = (Azure::start().await, group("rg"), zone("z", "rg"));
    azure.apply(&[&group, &zone, &record("web", "z", "10.0.0.9")]).await;
    let refusing = reader("web", "new").annotated("zaffre.dev/adoption", "refuse");
    let run = azure.run(&["apply", "--yes"], &[&group, &zone, &source("new", "10.0.0.1"), &refusing]).await;
    assert_eq!(run.ending_with(1).saying("adoption is refused").writes, ["PUT new"]);
}

#[tokio::test]
async fn what_a_second_object_exports_of_a_new_resource_is_known_later() {
    let follower = record("twin", "z", "10.0.0.1").with("/spec/azureName", "one");
    let objects = [
        group("rg"),
        zone("z", "rg"),
        record("one", "z", "10.0.0.1"),
        exporting(follower, "fqdn", "self.status.fqdn"),
        reader("web", "fqdn"),
    ];
    Azure::start().await.plan(&[], &objects.each_ref()).await.ending_with(2).saying("(known later)");
}
