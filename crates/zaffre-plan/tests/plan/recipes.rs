//! The mechanisms that a few types need.

use serde_json::{Value, json};
use zaffre_model::{Answer, Facts, Query, Recipe, Removal, Wants};
use zaffre_plan::{Mode, RemovalRecipe, Report};

use crate::world::{GROUP, World, assert_problem, in_group, object, subject};

const DELETED_VAULT: &str = "/subscriptions/s/providers/Microsoft.KeyVault/locations/westeurope/deletedVaults/x";
const ALIAS: &str = "/providers/Microsoft.Subscription/aliases/x";

/// What the recipe wants once Azure has answered its queries, and those queries. No answer is a 404.
fn ask<R: Recipe>(recipe: &R, azure: impl Fn(&Query) -> Option<Value>) -> (Wants<R::Report>, Vec<Query>) {
    let (mut facts, mut asked) = (Facts::default(), Vec::new());
    loop {
        let wants = recipe.wants(&facts);
        if wants.queries.is_empty() {
            return (wants, asked);
        }
        assert!(wants.present.is_empty() && wants.absent.is_empty(), "a write is wanted before the answers");
        for query in wants.queries {
            let answer = azure(&query).map_or(Answer::NotFound, Answer::Found);
            assert!(facts.answers.insert(query.clone(), answer.into()).is_none(), "{query:?} is asked twice");
            asked.push(query);
        }
    }
}

fn when_settled(object: &Value, mode: Mode, live: Value) -> Wants<Report> {
    let recipe = World::new().recipe(object, mode).unwrap();
    recipe.wants(&Facts { settled: [(recipe.preview().id.clone(), live)].into(), ..Facts::default() })
}

#[test]
fn observing_needs_no_input_and_asks_nothing() {
    let spec =
        json!({"properties": {"createMode": "purgeThenCreate", "tenantIdFromConfig": {"name": "c", "key": "k"}}});
    let recipe = World::new().recipe(&object("keyvault/v1api20230701/Vault", spec), Mode::Observe).unwrap();
    let (wants, asked) = ask(&recipe, |_| None);
    assert_eq!((&wants.present[0].body, asked), (&json!({}), Vec::new()));
}

#[test]
fn a_name_must_agree_with_the_body() {
    let service = in_group("Microsoft.Communication/emailServices/e");
    let cases = [
        ("Domain", service.clone(), "domainManagement", "AzureManaged", "azuremanageddomain"),
        ("SenderUsername", format!("{service}/domains/d"), "username", "Sales", "sales"),
    ];
    for (kind, owner, field, value, fitting) in cases {
        let version = zaffre_catalog::kind("communication.azure.com", kind).unwrap().storage.name;
        let named = |name| {
            let spec = json!({"owner": {"armId": owner}, "azureName": name, field: value});
            World::new().render(&object(&format!("communication/{version}/{kind}"), spec))
        };
        assert_eq!(named(fitting).unwrap().id.name(), fitting);
        assert_problem(named("other"), "InvalidSpec", "spec.azureName: must");
    }
}

fn assignment(role: &Value, azure: impl Fn(&Query) -> Option<Value>) -> (Wants<Report>, Vec<Query>) {
    let spec = json!({"owner": {"armId": GROUP}, "roleDefinitionReference": role});
    ask(&World::new().recipe(&object("authorization/v20220401/RoleAssignment", spec), Mode::Write).unwrap(), azure)
}

#[test]
fn a_built_in_role_is_found_by_name_in_any_case() {
    let roles = json!([
        {"name": "impostor", "properties": {"roleName": "Reader", "type": "CustomRole"}},
        {"name": "guid", "properties": {"roleName": "Reader", "type": "BuiltInRole"}},
    ]);
    let id = "/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/guid";
    let exact_filter = |query: &Query| {
        let matches = query.parameters.iter().all(|(_, filter)| filter == "roleName eq 'Reader'");
        Some(if matches { roles.clone() } else { json!([]) })
    };
    let cases =
        [(json!({"armId": id}), 0), (json!({"wellKnownName": "Reader"}), 1), (json!({"wellKnownName": "reader"}), 2)];
    for (role, reads) in cases {
        let (wants, asked) = assignment(&role, exact_filter);
        assert_eq!(
            (&wants.present[0].body["properties"]["roleDefinitionId"], asked.len()),
            (&json!(id), reads),
            "{role}"
        );
    }

    let (wants, asked) = assignment(&json!({"wellKnownName": "a' or 'b"}), exact_filter);
    assert_eq!(asked[0].parameters[0].1, "roleName eq 'a'' or ''b'");
    assert_eq!((wants.present.len(), wants.report.problem.unwrap().reason.as_str()), (0, "InvalidSpec"));
}

fn vault(mode: &str, azure: impl Fn(&Query) -> Option<Value>) -> (Wants<Report>, Vec<Query>) {
    let spec = json!({"location": "West Europe", "properties": {"createMode": mode}});
    ask(&World::new().recipe(&object("keyvault/v1api20230701/Vault", spec), Mode::Write).unwrap(), azure)
}

fn deleted_from(group: &str) -> impl Fn(&Query) -> Option<Value> {
    let id = format!("/subscriptions/s/resourcegroups/{group}/providers/Microsoft.KeyVault/vaults/x");
    move |query| (query.path == DELETED_VAULT).then(|| json!({"properties": {"vaultId": id}}))
}

#[test]
fn a_soft_deleted_vault_is_recovered_or_purged_as_asked() {
    let cases = [
        ("createOrRecover", true, "recover", None),
        ("createOrRecover", false, "default", None),
        ("purgeThenCreate", true, "default", Some(format!("{DELETED_VAULT}/purge"))),
        ("purgeThenCreate", false, "default", None),
    ];
    for (mode, is_deleted, sent, action) in cases {
        let desired = vault(mode, |query| deleted_from("g")(query).filter(|_| is_deleted)).0.present.remove(0);
        assert_eq!(desired.body["properties"].get("createMode"), None, "{mode}");
        assert_eq!(desired.on_create.overrides, [("/properties/createMode".into(), sent.into())], "{mode}");
        assert_eq!(desired.on_create.action.map(|action| action.path), action, "{mode}");
        assert_eq!(desired.on_create.is_partial, sent == "recover", "{mode}");
    }
}

#[test]
fn a_vault_of_another_group_is_not_recovered() {
    let (wants, _) = vault("createOrRecover", deleted_from("elsewhere"));
    assert!(wants.present.is_empty() && wants.report.problem.unwrap().message.contains("/elsewhere/"));
}

#[test]
fn deleted_vaults_are_not_read_for_a_live_vault_or_a_plain_mode() {
    for mode in ["purgeThenCreate", "recover"] {
        let (wants, asked) = vault(mode, |_| Some(json!({})));
        assert!(asked.iter().all(|query| query.path != DELETED_VAULT), "{mode}");
        assert_eq!(wants.present[0].on_create.action, None, "{mode}");
    }
}

#[test]
fn a_private_endpoint_waits_for_every_approval() {
    let problem = |states: &[&str]| {
        let connection =
            |state| json!({"name": "c", "properties": {"privateLinkServiceConnectionState": {"status": state}}});
        let connections: Vec<_> = states.iter().map(connection).collect();
        let live = json!({"properties": {"manualPrivateLinkServiceConnections": connections}});
        let endpoint = object("network/v1api20240301/PrivateEndpoint", json!({}));
        when_settled(&endpoint, Mode::Write, live).report.problem.map(|problem| problem.message)
    };
    assert_eq!((problem(&[]), problem(&["approved"])), (None, None));
    assert!(problem(&["Approved", "Pending"]).unwrap().starts_with(r#"the connection "c" is Pending, not Approved."#));
}

#[test]
fn a_backup_instance_is_synced_after_a_user_error_unless_only_observed() {
    let owner = json!({"armId": in_group("Microsoft.DataProtection/backupVaults/b")});
    let instance = object("dataprotection/v20231101/BackupVaultsBackupInstance", json!({"owner": owner}));
    let sync = in_group("Microsoft.DataProtection/backupVaults/b/backupInstances/x/sync");
    let cases = [
        ("ProtectionConfigured", "", Mode::Write, false, None),
        ("ConfiguringProtection", "", Mode::Write, true, None),
        ("ProtectionError", "InternalError", Mode::Write, true, None),
        ("ProtectionError", "UserErrorMissingRole", Mode::Write, true, Some(&sync)),
        ("ProtectionError", "UserErrorMissingRole", Mode::Observe, true, None),
    ];
    for (state, code, mode, waits, action) in cases {
        let live = json!({"properties": {"protectionStatus": {"status": state, "errorDetails": {"code": code}}}});
        let wants = when_settled(&instance, mode, live);
        let found = (wants.report.problem.is_some(), wants.actions.first().map(|action| &action.path));
        assert_eq!(found, (waits, action), "{state} {code} {mode:?}");
    }
}

#[test]
fn what_an_alias_owns_lies_in_its_subscription() {
    let live = json!({"properties": {"subscriptionId": "new"}});
    let scope = |kind| when_settled(&object(kind, json!({})), Mode::Write, live.clone()).report.child_scope;
    assert_eq!(scope("subscription/v20211001/Alias").unwrap().as_str(), "/subscriptions/new");
    assert_eq!(scope("network/v1api20240301/VirtualNetwork"), None);
}

fn removal(kind: &str, id: &str, azure: impl Fn(&Query) -> Option<Value>) -> Removal {
    let object = object(kind, json!({"owner": {"name": "gone"}}));
    ask(&RemovalRecipe::new(&subject(&object), id.parse().unwrap()), azure).0.absent.remove(0)
}

#[test]
fn a_removal_needs_only_the_id_and_carries_what_its_type_needs() {
    let id = in_group("microsoft.apimanagement/service/a/products/p");
    let product = removal("apimanagement/v1api20220801/Product", &id, |_| None);
    assert_eq!(product.query, [("deleteSubscriptions".into(), "true".into())]);
    assert_eq!(product.if_match.as_deref(), Some("*"));

    let id = in_group("Microsoft.Storage/storageAccounts/a/blobServices/default");
    assert_eq!(
        removal("storage/v1api20230101/StorageAccountsBlobService", &id, |_| None),
        Removal { has_delete: false, ..Removal::new(id.parse().unwrap(), "2023-01-01") },
    );
}

#[test]
fn an_alias_cancels_its_subscription_once() {
    let cancel = "/subscriptions/new/providers/Microsoft.Subscription/cancel";
    for (state, expected) in [(Some("Enabled"), Some(cancel)), (Some("Disabled"), None), (None, None)] {
        let alias = removal("subscription/v20211001/Alias", ALIAS, |query| match query.path.as_str() {
            ALIAS => Some(json!({"properties": {"subscriptionId": "new"}})),
            _ => state.map(|state| json!({"state": state})),
        });
        assert_eq!(alias.first.map(|action| action.path).as_deref(), expected, "{state:?}");
    }
}
