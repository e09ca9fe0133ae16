//! Values that only a child of the resource shows.

use super::*;
use crate::rig::on_paused_clock;

#[test]
fn a_write_of_a_site_keeps_what_others_set_in_a_block_and_takes_back_a_list() {
    on_paused_clock(async {
        let rules = json!([{"name": "office", "ipAddress": "10.0.0.0/8"}]);
        let config = json!({"cors": {"allowedOrigins": ["https://a.example"]}, "ipSecurityRestrictions": rules});
        let spec = json!({"location": "westus2", "siteConfig": config});
        let mut site = Object::new("web/v1api20220301/Site", spec).applied().await;
        let child = format!("{}/config/web", site.id());
        site.rig.azure.cloud().patch(&child, json!({"properties": {"cors": {"supportCredentials": true}}})).unwrap();

        site.edit(&json!({"siteConfig": {"ipSecurityRestrictions": null}}));
        site.apply().await.unwrap();
        let shown = site.rig.azure.cloud().get(&child).unwrap()["properties"].take();
        assert_eq!(
            [&shown["cors"]["supportCredentials"], &shown["ipSecurityRestrictions"]],
            [&json!(true), &json!([])]
        );
    });
}

/// A database with a fixed throughput, and the id of the child that shows it.
async fn database() -> (Object, String) {
    let account = in_group("Microsoft.DocumentDB/databaseAccounts/cosmos");
    let spec = json!({"owner": {"armId": account}, "resource": {"id": "subject"}, "options": {"throughput": 400}});
    let database = Object::new("documentdb/v1api20231115/SqlDatabase", spec);
    database.put(&account, located());
    let child = format!("{}/throughputSettings/default", database.id());
    (database.applied().await, child)
}

#[test]
fn a_write_of_a_database_leaves_the_throughput_to_an_object_of_its_own() {
    on_paused_clock(async {
        let (mut database, child) = database().await;
        database.put(&child, json!({"properties": {"resource": {"throughput": 20000}}}));
        database.children_with_objects.push(child.parse().unwrap());
        database.edit(&json!({"tags": {"team": "blue"}}));
        database.apply().await.unwrap();
        assert_eq!(database.rig.azure.cloud().get(&child).unwrap()["properties"]["resource"]["throughput"], 20000);
    });
}

#[test]
fn a_throughput_in_the_other_mode_is_a_difference() {
    on_paused_clock(async {
        let (mut database, child) = database().await;
        let scaling = json!({"throughput": 400, "autoscaleSettings": {"maxThroughput": 4000}});
        database.put(&child, json!({"properties": {"resource": scaling}}));
        database.rules.repairs_drift = false;
        let problem = database.apply().await.unwrap_err();
        assert!(problem.message.contains("properties.options.throughput"), "{problem}");
    });
}
