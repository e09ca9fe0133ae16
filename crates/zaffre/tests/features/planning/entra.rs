//! The Entra kinds under the commands, which have no memory and must search for them.

use super::Azure;
use super::base::plan_after;
use crate::harness::*;

const OBJECTS: &str = "
apiVersion: entra.azure.com/v1
kind: SecurityGroup
metadata: {name: admins}
spec:
  displayName: Shop's admins
  mailNickname: admins
  members: [{objectID: 00000000-0000-4000-8000-00000000000a}, {objectIDFromConfig: {name: principal, key: id}}]
---
apiVersion: entra.azure.com/v1
kind: ServicePrincipal
metadata: {name: web}
spec:
  appIdFromConfig: {name: application, key: id}
  operatorSpec: {configmaps: {entraID: {name: principal, key: id}}}
---
apiVersion: entra.azure.com/v1
kind: Application
metadata: {name: web}
spec:
  displayName: web
  federatedIdentityCredentials: [{name: pod, issuer: 'https://issuer.example', subject: web}]
  operatorSpec: {configmaps: {appId: {name: application, key: id}}}
";

#[tokio::test]
async fn entra_objects_are_planned_applied_and_deleted_from_files() {
    let (azure, objects) = (Azure::start().await, yaml(OBJECTS));
    let [group, principal, application] = &objects[..] else { panic!("the manifests have changed") };
    let all = [group, principal, application];
    let listed = |path| azure.0.cloud().ask_graph("GET", path, &Value::Null).unwrap()["value"].take();
    azure.plan(&[], &all).await.saying("3 to create");
    azure.apply(&all).await;
    assert_eq!(azure.apply(&all).await.writes, NOTHING);
    azure.plan(&[], &all).await.ending_with(0);
    plan_after(&azure, &all, &all).await.ending_with(0);

    let edited = group.with("/spec/members/0/objectID", "00000000-0000-4000-8000-00000000000b");
    let run = azure.plan(&[], &[&edited, principal, application]).await.saying("1 to update");
    for (sign, id) in [("-", "0000a"), ("+", "0000b")] {
        assert!(run.stdout.lines().any(|line| line.trim().starts_with(sign) && line.contains(id)), "{}", run.stdout);
    }
    let renamed = group.with("/spec/displayName", "root");
    let run = plan_after(&azure, &all, &[&renamed, principal, application]).await;
    run.saying(r#""Shop's admins" -> "root""#).saying("Plan: 1 to update");
    plan_after(&azure, &all, &[principal, application]).await.saying("1 to delete");

    // A namesake makes the base ambiguous, which must not fail the revision that settles it.
    let own = listed("/groups")[0]["id"].take();
    let namesake = group["spec"].clone().without("/members").with("/mailEnabled", false).with("/securityEnabled", true);
    let theirs = azure.0.cloud().ask_graph("POST", "/groups", &namesake).unwrap();
    azure.plan(&[], &all).await.ending_with(1).saying("2 objects called");
    let pinned = group.annotated("serviceoperator.azure.com/resource-id", own.as_str().unwrap());
    plan_after(&azure, &all, &[&pinned, principal, application]).await.ending_with(0);

    azure.run(&["delete", "--yes"], &[&pinned, principal, application]).await.ending_with(0);
    assert_eq!(["/applications", "/servicePrincipals"].map(listed), [json!([]), json!([])]);
    azure.run(&["delete", "--yes"], &[&group.without("/spec/members")]).await.ending_with(1).saying("--delete-foreign");
    assert_eq!(listed("/groups"), json!([theirs]));
}
