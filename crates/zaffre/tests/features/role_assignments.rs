//! A role assignment cannot be updated, and so is replaced.

use crate::harness::*;

const OBJECTS: &str = "
apiVersion: managedidentity.azure.com/v1api20230131
kind: UserAssignedIdentity
metadata: {name: app}
spec:
  owner: {name: rg}
  location: westeurope
  operatorSpec: {configMaps: {principalId: {name: app, key: principalId}}}
---
apiVersion: authorization.azure.com/v1api20220401
kind: RoleAssignment
metadata: {name: reader}
spec:
  owner: {group: resources.azure.com, kind: ResourceGroup, name: rg}
  principalIdFromConfig: {name: app, key: principalId}
  roleDefinitionReference: {wellKnownName: Reader}
";

fn assignments(world: &World) -> Vec<String> {
    world.cloud().ids().into_iter().filter(|id| id.contains("/roleAssignments/")).collect()
}

#[tokio::test]
async fn a_role_follows_an_identity_that_was_made_again_and_goes_with_its_object() {
    let kinds = "managedidentity.azure.com/UserAssignedIdentity;authorization.azure.com/RoleAssignment";
    let world = World::setup().more_crds(kinds).start().await;
    let [identity, role] = yaml(OBJECTS).try_into().unwrap();
    world.apply_ready([&group("rg"), &identity, &role]).await;
    let old = world.in_azure(&role).await["properties"]["principalId"].clone();

    let id = world.id(&identity).await;
    world.cloud().delete(&id).unwrap();
    world.check_now(&identity).await;
    let has_moved = |object: &Value| {
        object["status"]["principalId"] != old && Condition::ready(object).is_some_and(|ready| ready.status == "True")
    };
    let moved = world.wait_for(&role, "the role to have the new principal", has_moved).await;
    assert_eq!(moved["status"]["principalId"], world.in_azure(&identity).await["properties"]["principalId"]);
    assert_eq!(assignments(&world), [moved["status"]["id"].as_str().unwrap()]);

    world.remove(&role).await;
    assert_eq!(assignments(&world), NOTHING);
}
