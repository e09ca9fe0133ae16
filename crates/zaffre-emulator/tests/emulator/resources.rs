//! What ARM does for every type.

use serde_json::{Value, json};
use zaffre_emulator::OUTSIDER;

use crate::client::{Azure, GROUP, SUBSCRIPTION, id};

fn located() -> Value {
    json!({ "location": "westus2" })
}

fn identity(name: &str) -> String {
    id(&format!("ManagedIdentity/userAssignedIdentities/{name}"))
}

#[test]
fn a_404_names_the_outermost_thing_that_is_missing() {
    let mut azure = Azure::with_group();
    let cases = [
        (identity("a").replace("/rg/", "/other/"), "404 ResourceGroupNotFound"),
        (identity("a"), "404 ResourceNotFound"),
        (identity("a/federatedIdentityCredentials/b"), "404 ParentResourceNotFound"),
        (id("Network/virtualNetworks/a/subnets/b"), "404 ResourceNotFound"),
        (id("Authorization/locks/a"), "404 LockNotFound"),
    ];
    for (url, expected) in cases {
        assert_eq!(azure.get(&url).verdict(), expected, "{url}");
    }
    assert_eq!(azure.send("DELETE", &identity("a"), &Value::Null).status, 204);
}

#[test]
fn bad_requests_are_refused_and_leave_nothing() {
    let disk = id("Compute/disks/d");
    let with = |key: &str, value: Value| json!({ "location": "westus2", key: value });
    let cases = [
        (format!("{disk}?x=1"), located(), "400 MissingApiVersionParameter"),
        (format!("{disk}?api-version=v1"), located(), "400 InvalidApiVersionParameter"),
        (format!("{disk}?api-version=1999-01-01"), located(), "400 NoRegisteredProviderFound"),
        (format!("{disk}?api-version=2099-01-01"), located(), "400 NoRegisteredProviderFound"),
        (id("Compute/discs/d"), located(), "404 InvalidResourceType"),
        (id("Komputer/disks/d"), located(), "404 InvalidResourceNamespace"),
        (format!("{SUBSCRIPTION}/providers/Microsoft.Compute/disks/d"), located(), "404 InvalidResourceType"),
        ("/subscriptions/mine/resourceGroups/g".to_owned(), located(), "400 InvalidSubscriptionId"),
        (format!("{GROUP}!"), located(), "400 InvalidResourceGroup"),
        (id("Storage/storageAccounts/Not-Valid"), located(), "400 AccountNameInvalid"),
        (disk.clone(), json!([]), "400 InvalidRequestContent"),
        (disk.clone(), json!({}), "400 LocationRequired"),
        (disk.clone(), json!({ "location": "atlantis" }), "400 LocationNotAvailableForResourceType"),
        (disk.clone(), with("properties", json!({ "diskSizeGB": "large" })), "400 InvalidRequestContent"),
        (disk.clone(), with("zones", json!("1")), "400 InvalidRequestContent"),
        (disk.clone(), with("tags", json!({ "a/b": "c" })), "400 InvalidTagNameCharacters"),
        (disk.clone(), with("tags", json!({ "a": "1", "A": "2" })), "400 InvalidRequestContent"),
    ];
    for (url, body, expected) in cases {
        let mut azure = Azure::with_group();
        assert_eq!(azure.put(&url, &body), expected, "{url} {body}");
        assert_eq!(azure.cloud.ids(), [GROUP]);
    }
}

#[test]
fn a_version_that_the_catalog_lacks_is_held_to_the_nearest_and_keeps_unknown_fields() {
    let others = ["2017-10-01", "2024-05-01", "2026-05-01-preview"].map(|version| (version, json!(1)));
    for (version, kept) in others.into_iter().chain([("2024-03-01", Value::Null)]) {
        let mut azure = Azure::with_group();
        let url = format!("{}?api-version={version}", id("Network/routeTables/t"));
        let with = |properties: Value| json!({ "location": "westus2", "properties": properties });
        assert_eq!(azure.put(&url, &with(json!({ "routes": 1 }))), "400 InvalidRequestContent", "{version}");
        assert_eq!(azure.make(&url, &with(json!({ "novelty": 1 })))["properties"]["novelty"], kept, "{version}");
    }
}

#[test]
fn a_filter_narrows_the_list_of_resources_or_is_refused() {
    let mut azure = Azure::with_group();
    azure.make(&identity("a"), &json!({ "location": "eastus", "tags": { "Team": "it's a and b" } }));
    azure.make(&id("Network/routeTables/b"), &json!({ "location": "westus2", "tags": { "team": "c" } }));
    let cases = [
        ("tagName eq 'TEAM'", "200 a b"),
        ("tagName eq 'team' and tagValue eq 'it''s a and b'", "200 a"),
        ("resourceType eq 'Microsoft.Network/routeTables'", "200 b"),
        ("location eq 'East US' AND name eq 'b'", "200"),
        ("tagValue eq 'c'", "400 InvalidFilterInQueryString"),
        ("name eq 'a' or name eq 'b'", "400 InvalidFilterInQueryString"),
        ("name eq 'a", "400 InvalidFilterInQueryString"),
    ];
    for (filter, expected) in cases {
        let answer = azure.get(&format!("{GROUP}/resources?api-version=2021-04-01&$filter={filter}"));
        let verdict = answer.verdict();
        let names = answer.body["value"].as_array().into_iter().flatten().map(|item| item["name"].as_str().unwrap());
        assert_eq!([verdict.as_str()].into_iter().chain(names).collect::<Vec<_>>().join(" "), expected, "{filter}");
    }
}

#[test]
fn no_list_ignores_a_filter() {
    let mut azure = Azure::with_group();
    azure.make(&id("Network/routeTables/a"), &json!({ "location": "westus2" }));
    azure.make(&id("Network/routeTables/b"), &json!({ "location": "eastus" }));
    azure.make(&id("Network/privateDnsZones/z.internal"), &json!({ "location": "global" }));
    let role = "/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7";
    let principal = "a".repeat(32);
    let assignment = json!({ "properties": { "principalId": principal, "roleDefinitionId": role } });
    azure.make(&id(&format!("Authorization/roleAssignments/{}", "1".repeat(32))), &assignment);
    let lists = [
        ("Network/routeTables?api-version=2024-03-01", "location eq 'eastus'", 1),
        ("Network/privateDnsZones/z.internal/ALL?api-version=2024-06-01", "name eq 'www'", 0),
        ("Authorization/roleAssignments?api-version=2022-04-01", "principalId eq 'other'", 0),
        (
            "Authorization/roleAssignments?api-version=2022-04-01",
            &format!("atScope() and principalId eq '{principal}'"),
            1,
        ),
        ("Authorization/roleDefinitions?api-version=2022-04-01", "type eq 'BuiltInRole' and roleName eq 'Reader'", 1),
        ("Authorization/locks?api-version=2020-05-01", "atScope()", 0),
        ("Compute/skus?api-version=2021-07-01", "location eq 'nowhere'", 0),
        ("KeyVault/deletedVaults?api-version=2023-07-01", "name eq 'a'", 0),
    ];
    for (list, filter, count) in lists {
        let mut get = |filter: &str| azure.get(&format!("{}&$filter={filter}", id(list)));
        assert_eq!(get(filter).body["value"].as_array().map(Vec::len), Some(count), "{list}");
        for refused in ["startswith(name, 'a')", "colour eq 'red'", &format!("{filter} and")] {
            assert_eq!(get(refused).verdict(), "400 InvalidFilterInQueryString", "{list}: {refused}");
        }
    }
}

#[test]
fn unknown_types_are_served_on_request() {
    let mut azure = Azure::with_group();
    azure.cloud.settings.accept_unknown_types = true;
    let shown = azure.make(&id("Contoso/widgets/w"), &json!({ "properties": { "size": 3 } }));
    assert_eq!(shown["properties"], json!({ "size": 3, "provisioningState": "Succeeded" }));
}

#[test]
fn a_location_may_be_respelt_but_not_changed() {
    let mut azure = Azure::with_group();
    azure.make(&identity("a"), &located());
    assert_eq!(azure.make(&identity("A"), &json!({ "location": "West US 2" }))["location"], "westus2");
    assert_eq!(azure.put(&identity("a"), &json!({ "location": "eastus" })), "409 InvalidResourceLocation");
    assert_eq!(azure.put(GROUP, &json!({ "location": "eastus" })), "409 InvalidResourceGroupLocation");
}

#[test]
fn a_get_differs_from_the_put_as_in_azure() {
    let mut azure = Azure::with_group();
    let sent = json!({ "redisVersion": "6", "publicNetworkAccess": "disabled", "hostName": "mine", "madeUp": 1 });
    let redis = azure.make(&id("Cache/redis/r"), &json!({ "location": "westus2", "properties": sent }));
    assert_eq!(redis["location"], "West US 2");
    assert_eq!(redis["properties"]["redisVersion"], "6.0");
    assert_eq!(redis["properties"]["publicNetworkAccess"], "Disabled");
    assert_eq!(redis["properties"]["hostName"], "r.redis.cache.windows.net");
    assert_eq!(redis["properties"].get("madeUp"), None);

    let login = json!({ "administratorLogin": "admin", "administratorLoginPassword": "hunter2" });
    let server = azure.make(&id("Sql/servers/s"), &json!({ "location": "westus2", "properties": login }));
    assert_eq!(server["properties"]["administratorLogin"], "admin");
    assert!(!server.to_string().contains("hunter2"));
    assert_eq!(azure.make(&identity("a"), &located())["id"], identity("a").replace("resourceGroups", "resourcegroups"));
}

#[test]
fn pages_skip_nothing_when_an_item_goes_between_them() {
    let mut azure = Azure::with_group();
    azure.cloud.settings.page_size = 2;
    let other_group = format!("{GROUP}2");
    azure.make(&other_group, &located());
    for url in [identity("a"), identity("b"), identity("c"), identity("d").replace(GROUP, &other_group)] {
        azure.make(&url, &located());
    }
    let names =
        |page: &Value| page["value"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect::<Vec<_>>();
    for (scope, rest) in [(GROUP, vec!["c"]), (SUBSCRIPTION, vec!["c", "d"])] {
        let mut azure = azure.clone();
        let first = azure.get(&format!("{scope}/providers/Microsoft.ManagedIdentity/userAssignedIdentities")).body;
        assert_eq!(names(&first), ["a", "b"]);
        azure.delete(&identity("a"));
        let second = azure.get(first["nextLink"].as_str().unwrap()).body;
        assert_eq!(names(&second), rest);
        assert_eq!(second.get("nextLink"), None);
    }
    assert_eq!(names(&azure.get(&format!("{other_group}/resources")).body), ["d"]);
    assert_eq!(names(&azure.get(&format!("{SUBSCRIPTION}/resourcegroups")).body), ["rg", "rg2"]);
}

#[test]
fn tags_change_by_patch_and_by_the_tags_api() {
    let mut azure = Azure::with_group();
    azure.make(&identity("a"), &json!({ "location": "westus2", "tags": { "old": "1" } }));
    azure.send("PATCH", &identity("a"), &json!({ "tags": { "new": "2" } }));
    assert_eq!(azure.get(&identity("a")).body["tags"], json!({ "new": "2" }));

    let tags = identity("a/providers/Microsoft.Resources/tags/default");
    let steps = [
        ("Merge", json!({ "new": "2", "x": "3" })),
        ("Delete", json!({ "new": "2" })),
        ("Replace", json!({ "x": "3" })),
    ];
    for (operation, expected) in steps {
        azure.send("PATCH", &tags, &json!({ "operation": operation, "properties": { "tags": { "x": "3" } } }));
        assert_eq!(azure.get(&identity("a")).body["tags"], expected, "{operation}");
    }
}

#[test]
fn deleting_a_group_takes_its_children_and_extensions_and_nothing_else() {
    let mut azure = Azure::with_group();
    azure.make(&format!("{GROUP}-2"), &located());
    azure.make(&identity("a"), &located());
    azure.make(&identity("a/federatedIdentityCredentials/child"), &json!({}));
    azure.make(&identity("a/providers/Microsoft.Insights/diagnosticSettings/d"), &json!({}));
    assert_eq!(azure.delete(GROUP), "done");
    assert_eq!(azure.cloud.ids(), [format!("{GROUP}-2")]);
}

#[test]
fn a_lock_guards_what_is_above_and_below_it() {
    let mut azure = Azure::with_group();
    let (child, lock) =
        (identity("a/federatedIdentityCredentials/child"), identity("a/providers/Microsoft.Authorization/locks/l"));
    azure.make(&identity("a"), &located());
    azure.make(&child, &json!({}));
    azure.make(&lock, &json!({ "properties": { "level": "CanNotDelete" } }));
    for url in [GROUP, &identity("a"), &child] {
        let answer = azure.send("DELETE", url, &Value::Null);
        assert_eq!(answer.verdict(), "409 ScopeLocked");
        assert!(answer.body["error"]["message"].as_str().unwrap().contains(&format!("locked: '{}'", identity("a"))));
        assert_eq!(azure.get(&format!("{url}/providers/Microsoft.Authorization/locks")).body["value"][0]["name"], "l");
    }
    assert_eq!(azure.put(&child, &json!({})), "done");
    azure.make(&lock, &json!({ "properties": { "level": "ReadOnly" } }));
    assert_eq!(azure.put(&child, &json!({})), "409 ScopeLocked");
    assert_eq!(azure.delete(&lock), "done");
    assert_eq!(azure.delete(GROUP), "done");
}

#[test]
fn an_outsider_leaves_its_name_and_no_entry_in_the_log() {
    let mut azure = Azure::with_group();
    azure.make(&identity("a"), &located());
    azure.cloud.clear_requests();
    let shown = azure.cloud.patch(&identity("a"), json!({ "tags": { "team": "b" } })).unwrap();
    assert_eq!(
        (&shown["systemData"]["createdBy"], &shown["systemData"]["lastModifiedBy"]),
        (&json!("tester"), &json!(OUTSIDER))
    );
    assert!(azure.cloud.requests().is_empty());
    assert_eq!(azure.get(&identity("a")).body, shown);
    assert_eq!(azure.cloud.delete(&identity("b")).unwrap_err().status, 404);
    assert_eq!(azure.cloud.put("/", json!({})).unwrap_err().code, "InvalidResourceId");
}

#[test]
fn the_same_requests_give_the_same_answers() {
    let run = || Azure::with_group().make(&identity("a"), &located());
    assert_eq!(run(), run());
}
