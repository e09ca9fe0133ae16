//! One table for each condition. A row goes through the gate first, as every deletion does.

use serde_json::{Value, json};
use zaffre_model::names::setting::{
    ADOPTION, DELETE_FOREIGN, DELETE_RELEASED_CHILDREN, DELETION_DELAY, DELETION_PROTECTION, RECONCILE_POLICY,
};
use zaffre_model::names::{FINALIZER, OWNER_TAG, record};
use zaffre_model::{Answer, Facts, Origin, Query, QueryKind, Removal};

use super::{Case, Kept, Ruling, Sight, guard, heir_of_kept, spared_children};
use crate::gate::{Circumstances, Gate, gate};
use crate::released::{Child, Released};
use crate::scene::*;
use crate::{Consent, memory};

const NOW: i64 = 100;
const CONSENT: &str = "wait: DeletionNeedsConsent";
const CHILDREN: &str = "wait: DeletionBlockedByChildren";
const USED: &str = "wait: DeletionBlockedByUse";
const DISK: &str = "Microsoft.Compute/disks/os";
const VAULT: &str = "Microsoft.KeyVault/vaults/theirs";

fn answer(scene: &Scene, query: &Query) -> Answer {
    if query.kind == QueryKind::List {
        return Answer::Found(scene.azure().collect());
    }
    let is_stale = scene.stale.iter().any(|id| id.as_str() == query.path);
    scene.azure().find(|body| body["id"] == *query.path && !is_stale).map_or(Answer::NotFound, Answer::Found)
}

/// What becomes of the first object's resource, in a word or two.
fn fate(scene: &Scene, is_remembered: bool) -> String {
    let (world, own, now) = (scene.world(), &scene.objects[0], at(NOW));
    let record = &*own.record();
    let (deleted, oversight, controls) = (Some(at(10)), Ok(world.oversight(record)), world.controls(record));
    let id = record.stored_id().unwrap_or(&own.id);
    let vicinity = &world.vicinity(record, id, &subscription_of);
    let controls = &match gate(record, Circumstances { deleted, is_crd_going: false, oversight, controls, now }) {
        Gate::Remove(controls) => controls,
        Gate::Wait(problem) => return format!("wait: {}", problem.reason),
        Gate::Release(_) if heir_of_kept(&vicinity.on).is_err() => return "wait: Deleting".to_owned(),
        Gate::Release(_) => return "released".to_owned(),
        other => panic!("{other:?}"),
    };
    let (removal, memory) = (&Removal::new(id.clone(), "2020-01-01"), &memory::of(&record.object()));
    let live: Option<Value> = scene.azure().find(|body| body["id"] == json!(id) && !scene.stale.contains(id));
    let (mut sight, mut facts) = (Sight::Unread, Facts::default());
    loop {
        match guard(&Case { record, controls, removal, sight, memory, is_remembered, vicinity, now }, &facts) {
            Ruling::Look => sight = live.as_ref().map_or(Sight::Absent, Sight::Present),
            Ruling::Ask(queries) => {
                facts.answers.extend(queries.into_iter().map(|query| (query.clone(), answer(scene, &query).into())));
            }
            Ruling::Delete(_) => return "delete".to_owned(),
            Ruling::Keep(Kept::HandedOver(heir)) => return format!("to {}", heir.key.namespace),
            Ruling::Keep(Kept::Spared(_)) => return "spared".to_owned(),
            Ruling::Keep(Kept::NotOurs(_)) => return "not ours".to_owned(),
            Ruling::Wait(problem) => return format!("wait: {}", problem.reason),
            Ruling::Delay(_, end) => return format!("at {}", end.as_second()),
        }
    }
}

#[track_caller]
fn assert_fates<const N: usize>(rows: [(Scene, &str); N]) {
    let found = rows.into_iter().enumerate().map(|(row, (scene, expected))| (row, fate(&scene, true), expected));
    let wrong: Vec<_> = found.filter(|(_, found, expected)| found != expected).collect();
    assert!(wrong.is_empty(), "as row, found, expected: {wrong:?}");
}

fn going(object: Object) -> Object {
    object.made().deleted()
}

fn in_foreground(object: Object) -> Object {
    object.meta(&json!({ "finalizers": [FINALIZER, "foregroundDeletion"] }))
}

#[test]
fn it_was_asked_for() {
    let tied = || going(account()).tied_to(&group());
    let rescued = going(group()).detached().with(&json!({ "status": { "zaffre": { "heldSince": at(11) } } }));
    let failure =
        json!({ "purpose": "Delete", "reason": "ScopeLocked", "message": "", "severity": "Warning", "pace": "Slow" });
    let refused = json!({ "status": { "zaffre": { "failure": failure } } });
    let mut of_first_release = tied();
    of_first_release.value["metadata"]["ownerReferences"][0]["blockOwnerDeletion"] = false.into();
    assert_fates([
        (scene([going(account()), group().made()]), "delete"),
        (scene([going(account()), group().skipped().seen(None)]), "delete"),
        // Helm deletes all at once, a group under `skip` among them.
        (scene([going(account()), group().skipped().seen(None).deleted()]), "delete"),
        (scene([tied(), going(group())]), "delete"),
        // The collector has deleted it, and the owner's resource tells whether that was meant.
        (scene([tied()]).holding("", json!({})), "spared"),
        (scene([tied()]), "spared"),
        (scene([tied()]).lacking(&account()), "not ours"),
        (scene([of_first_release, going(group().detached())]), "wait: Deleting"),
        (scene([tied(), in_foreground(going(group())).with(&refused)]), "delete"),
        (scene([going(account()), rescued.clone()]), "wait: Deleting"),
        (scene([group().of_namespace("b").made().deleted_at(20), rescued.clone()]), "to a"),
        (scene([tied(), in_foreground(going(group()))]), "wait: Deleting"),
        (scene([tied().deleted_at(5), in_foreground(going(group()))]), "delete"),
        (scene([tied(), rescued]), "wait: Deleting"),
    ]);
}

#[test]
fn it_is_the_right_one() {
    let theirs = id("Microsoft.Storage/storageAccounts/theirs");
    let aimed = || going(account()).annotated(record::RESOURCE_ID, theirs.as_str());
    let named = |name: &str| json!({ "spec": { "azureName": name } });
    let unsigned = going(group()).annotated(record::INTENT, &json!({ "origin": Origin::Made }).to_string());
    assert_fates([
        (scene([aimed(), group().made()]), "wait: InvalidSpec"),
        (scene([aimed().with(&named("theirs")), group().made()]), "wait: InvalidSpec"),
        (scene([going(account()).with(&named("other")), group().made()]), "wait: InvalidSpec"),
        (scene([going(account()).with(&named("FILES")), group().made()]), "delete"),
        (scene([going(account()).with(&json!({ "spec": { "owner": { "name": "typo" } } }))]), "wait: InvalidSpec"),
        (scene([going(account()), group().with(&named("elsewhere"))]), "wait: ResourceIdChanged"),
        // A copy of an export has the original's memory, which under another name or namespace counts as none.
        (scene([going(group()).meta(&json!({ "name": "copy" }))]), "not ours"),
        (scene([going(group()).of_namespace("b")]), "not ours"),
        (scene([unsigned.clone()]), "delete"),
        (scene([unsigned.meta(&json!({ "name": "copy" })).with(&json!({ "status": null }))]), "not ours"),
    ]);
}

#[test]
fn it_is_ours() {
    let adopted = || account().adopted().deleted();
    let tagged = |owner: &str| json!({ "tags": { OWNER_TAG: owner } });
    let created_at = |seconds| {
        let intent = json!({ "digest": zaffre_model::Digest::of(&Value::Null), "created": at(seconds) });
        going(account()).annotated(record::INTENT, &intent.to_string())
    };
    let installed = |scene: &mut Scene| scene.defaults.installation_id = Some("blue".into());
    let files = "Microsoft.Storage/storageAccounts/files";
    assert_fates([
        (scene([going(account())]), "delete"),
        (scene([account().seen(Some(Origin::Found)).deleted()]), "not ours"),
        (scene([account().seen(None).deleted()]), "not ours"),
        (scene([network().adopted().deleted()]), "delete"),
        (scene([adopted()]), CONSENT),
        (scene([adopted()]).with(|scene| scene.stale.push(account().id)), CONSENT),
        (scene([created_at(5000)]).holding(files, json!({ "systemData": { "createdAt": at(4990) } })), "delete"),
        (scene([created_at(5000)]).holding(files, json!({ "systemData": { "createdAt": at(1) } })), CONSENT),
        (scene([adopted()]).lacking(&account()), "not ours"),
        (scene([adopted().annotated(DELETE_FOREIGN, "true")]), "delete"),
        (scene([adopted().annotated(DELETE_FOREIGN, "adopted")]), "delete"),
        (scene([adopted()]).namespace_annotated(DELETE_FOREIGN, "true"), "delete"),
        (scene([adopted().annotated(DELETE_FOREIGN, "false")]).namespace_annotated(DELETE_FOREIGN, "true"), CONSENT),
        (scene([adopted()]).with(|scene| scene.defaults.consent = Consent::Adopted), "delete"),
        (scene([blob_service().adopted().deleted(), account().made()]), "delete"),
        (scene([blob_service().adopted().deleted(), account().adopted()]), CONSENT),
        (scene([going(account())]).holding(files, tagged("green")).with(installed), "spared"),
        (scene([going(account())]).holding(files, tagged("blue")).with(installed), "delete"),
        (
            scene([subnet().adopted().deleted()])
                .holding("Microsoft.Network/virtualNetworks/net", tagged("green"))
                .with(installed),
            "spared",
        ),
        // Whoever hands a resource over passes the right to it on.
        (scene([adopted(), account().of_namespace("b").made().deleted_at(5)]), "delete"),
    ]);
}

#[test]
fn with_no_memory_what_is_named_counts_as_made() {
    let files = "Microsoft.Storage/storageAccounts/files";
    let with_disk = machine().made().with(&json!({ "spec": { "storageProfile": { "osDisk": { "name": "os" } } } }));
    let rows = [
        (scene([account()]), "delete"),
        (scene([going(group()), with_disk]).holding(DISK, json!({})), "delete"),
        (scene([going(group()), machine().made()]).holding(DISK, json!({})), CONSENT),
        (scene([account().annotated(ADOPTION, "refuse")]), "not ours"),
        (scene([account()]).holding(files, json!({ "tags": { OWNER_TAG: "green" } })), "spared"),
    ];
    for (row, (scene, expected)) in rows.iter().enumerate() {
        assert_eq!(fate(scene, false), *expected, "row {row}");
    }
}

#[test]
fn nobody_else_claims_it() {
    let other = |object: Object| object.of_namespace("b");
    let holder = part("AzureASOManagedCluster");
    let waiving = || going(group()).annotated(DELETE_RELEASED_CHILDREN, "true");
    assert_fates([
        (scene([going(group()), other(group()).made()]), "to b"),
        // A claim counts from the moment that specs tell its id, although the operator has not got to it.
        (scene([going(account()), other(account()), other(group())]), "to b"),
        (scene([going(account()), other(account())]), "delete"),
        (scene([going(group()), group().of_namespace(STRANGERS)]), "delete"),
        (scene([going(group()), other(group()).made().deleted_at(20)]), "to b"),
        (scene([going(group()), other(group()).made().deleted_at(5)]), "delete"),
        (scene([going(group()), going(other(group()).detached())]), "to b"),
        (scene([going(group().detached()), other(group()).made().deleted_at(5)]), "wait: Deleting"),
        (scene([going(group().detached()), other(group()).made()]), "released"),
        (scene([going(account()), other(account()).by_id().skipped().seen(None)]), USED),
        (scene([going(account()), other(account()).by_id().skipped().seen(None).deleted()]), "delete"),
        (scene([waiving(), other(group()).skipped().seen(None)]), "delete"),
        (scene([going(group()), other(account()).by_id().made()]), CHILDREN),
        (scene([going(group()), other(account()).by_id()]), CHILDREN),
        (scene([waiving().annotated(DELETE_FOREIGN, "true"), other(account()).by_id().made()]), CHILDREN),
        (scene([going(group()), going(other(account()).by_id())]), "delete"),
        (scene([going(group()), account().made().tied_to(&group())]), "delete"),
        (scene([going(group()), account().made().tied_to(&holder), holder.clone()]), CHILDREN),
        (scene([going(group()), account().made().tied_to(&holder), holder.clone().deleted()]), "delete"),
        (scene([going(network()), other(subnet()).by_id().skipped().seen(None)]), CHILDREN),
    ]);
}

#[test]
fn nothing_foreign_goes_with_it() {
    let consenting = |value| going(group()).annotated(DELETE_FOREIGN, value);
    let of_machine = || json!({ "managedBy": machine().id });
    let mut left = Released::default();
    left.add_by_products(&[id(DISK)]);
    let interface = "Microsoft.Network/networkInterfaces/nic";
    assert_fates([
        (scene([group().adopted().deleted()]), "delete"),
        (scene([going(group())]).holding(VAULT, json!({})), CONSENT),
        (scene([consenting("adopted")]).holding(VAULT, json!({})), CONSENT),
        (scene([consenting("true")]).holding(VAULT, json!({})), "delete"),
        (scene([going(group()), account().adopted()]), CONSENT),
        (scene([consenting("adopted"), account().adopted()]), "delete"),
        (scene([going(group()), network().adopted()]), "delete"),
        (scene([going(group()), account().seen(Some(Origin::Found))]), CONSENT),
        (scene([going(group()), machine().made()]).holding(DISK, of_machine()), "delete"),
        (scene([going(group()), machine().made()]).holding(DISK, json!({})), CONSENT),
        (scene([going(group())]).holding(DISK, of_machine()), CONSENT),
        (
            scene([going(group()).annotated(record::RELEASED_CHILDREN, &left.annotation())]).holding(DISK, json!({})),
            "delete",
        ),
        // The list shows what a stale read of the account itself does not.
        (scene([going(group()), account().detached().made()]).with(|scene| scene.stale.push(account().id)), CONSENT),
        (scene([going(group())]).holding(interface, json!({})), CONSENT),
        (
            scene([going(account())])
                .holding("Microsoft.Storage/storageAccounts/files/blobServices/default", json!({})),
            "delete",
        ),
    ]);
}

#[test]
fn nothing_is_protected_or_in_doubt() {
    let lifting = || going(group()).annotated(DELETE_FOREIGN, "true").annotated(DELETE_RELEASED_CHILDREN, "true");
    let protected = |object: Object| object.annotated(DELETION_PROTECTION, "true");
    let mut released = Released::default();
    released.add(&Child::of(&account().record(), &account().id).unwrap());
    let noting = || going(group()).annotated(record::RELEASED_CHILDREN, &released.annotation());
    let misspelt = |object: Object| object.annotated("serviceoperator.azure.com/reconcile_policy", "skip");
    assert_fates([
        (scene([protected(lifting())]), "wait: DeletionProtected"),
        (scene([lifting(), protected(account().made())]), CHILDREN),
        (scene([lifting(), protected(account().made())]).lacking(&account()), CHILDREN),
        (scene([going(account()), protected(going(group()))]), "wait: DeletionProtected"),
        (scene([going(account()), protected(group().made())]), "delete"),
        (scene([misspelt(going(group()))]), "wait: InvalidPolicy"),
        (scene([going(group()).meta(&json!({ "labels": { RECONCILE_POLICY: "skip" } }))]), "wait: InvalidPolicy"),
        (scene([lifting(), misspelt(account().made())]), CHILDREN),
        (scene([going(group()), account().detached().made()]), CHILDREN),
        (scene([going(group()), account().detached().made()]).lacking(&account()), "delete"),
        (scene([lifting(), account().detached().made()]), "delete"),
        (scene([noting()]).holding("Microsoft.Storage/storageAccounts/files", json!({})), CHILDREN),
        (scene([noting()]), "delete"),
        (scene([going(account().detached())]), "released"),
    ]);
}

#[test]
fn what_is_not_replaceable_waits_out_the_delay() {
    let delayed = |object: Object, delay| object.annotated(DELETION_DELAY, delay);
    assert_fates([
        (scene([delayed(going(account()), "2m")]), "at 130"),
        (scene([delayed(going(account()), "1m")]), "delete"),
        (scene([delayed(going(account()), "2m").detached()]), "released"),
        (scene([delayed(going(network()), "2m")]), "delete"),
        (scene([delayed(going(group()), "2m"), network().made()]), "delete"),
        (scene([delayed(going(group()), "2m"), account().made()]), "at 130"),
        (scene([delayed(going(group()), "2m"), delayed(account().made(), "3m")]), "at 190"),
        (scene([going(account()), delayed(going(group()), "2m")]), "at 130"),
        (scene([going(account()), delayed(group().made(), "2m")]), "delete"),
        (scene([going(account())]).namespace_annotated(DELETION_DELAY, "2m"), "at 130"),
        (scene([delayed(going(account()), "off")]).namespace_annotated(DELETION_DELAY, "2m"), "delete"),
    ]);
}

#[test]
fn a_write_spares_the_children_that_others_stand_for() {
    let (own, world) = (network().made(), scene([network().made(), subnet()]).world());
    let vicinity = world.vicinity(&own.record(), &own.id, &subscription_of);
    assert_eq!(spared_children(&own.id, &vicinity), [subnet().id]);
}
