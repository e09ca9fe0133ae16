//! The rules of the Entra kinds, one by one, against a Graph that is slow to show each write.

use std::time::Duration;

use serde_json::{Value, json};
use zaffre_emulator::{CLIENT_ID, Effect, Fault, Refusal};
use zaffre_model::json::{items, text};
use zaffre_pass::{Place, Sort};

use crate::diary::Diary;
use crate::estate::object_at;
use crate::judge::ready_of;
use crate::play::Play;
use crate::seeds::on_paused_clock;
use crate::story::{CONSENT, Cascade, RESOURCE_ID, Story, Weather};

const DELAY: Duration = Duration::from_secs(20);
const ANN: &str = "00000000-0000-4000-8000-00000000000a";
const BOB: &str = "00000000-0000-4000-8000-00000000000b";
/// The only id that the emulator knows no object for.
const NOBODY: &str = "00000000-0000-0000-0000-000000000000";

fn scene(script: impl AsyncFnOnce(&mut Play)) {
    fastrand::seed(0);
    on_paused_clock(async {
        let mut play = Play::new(&Story { seed: 0, weather: Weather::default(), steps: Vec::new() }, Diary::new(true));
        play.azure.cloud().settings.graph_delay = DELAY;
        script(&mut play).await;
    });
}

fn at(kind: &'static str, namespace: &str, name: &str) -> Place {
    Sort::Own("entra.azure.com", kind).at(namespace, name)
}

fn group(name: &str) -> Place {
    at("SecurityGroup", "shop", name)
}

/// The spec of a group called `admins`, with these changes.
fn admins(changes: Value) -> Value {
    let mut spec = json!({ "displayName": "admins", "mailNickname": "admins" });
    json_patch::merge(&mut spec, &{ changes });
    spec
}

fn in_mode(mode: &str) -> Value {
    admins(json!({ "operatorSpec": { "creationMode": mode } }))
}

fn relatives(ids: &[&str]) -> Value {
    ids.iter().map(|id| json!({ "objectID": id })).collect()
}

impl Play {
    fn put(&self, place: &Place, spec: Value) {
        self.server.add(&object_at(&Sort::Namespace.at("", &place.namespace), json!({})));
        if !self.server.add(&object_at(place, json!({ "spec": spec }))) {
            self.server.edit(place, |object| object["spec"] = spec);
        }
    }

    async fn until(&mut self, what: &str, is_so: impl Fn(&Self) -> bool) {
        for _ in 0..3600 {
            if is_so(self) {
                return;
            }
            self.wait(Duration::from_millis(250)).await;
        }
        panic!("waited in vain for {what}\n{}\n{:#?}", self.diary.text(), self.writes());
    }

    /// Waits for a reason, and gives the object.
    async fn shows(&mut self, place: &Place, reason: &str) -> Value {
        self.until(reason, |play| play.server.find(place).is_some_and(|it| ready_of(&it)["reason"] == reason)).await;
        Value::clone(&self.server.find(place).unwrap())
    }

    /// Waits for Ready, and gives the object id.
    async fn ready(&mut self, place: &Place) -> String {
        text(&self.shows(place, "Succeeded").await["status"]["entraID"]).to_owned()
    }

    async fn applied(&mut self, place: &Place, spec: Value) -> String {
        self.put(place, spec);
        self.ready(place).await
    }

    async fn removed(&mut self, place: &Place) {
        self.delete(place, Cascade::Background);
        self.until("the deletion", |play| play.server.find(place).is_none()).await;
    }

    /// A new operator checks every object at once.
    async fn recheck(&mut self) {
        self.wait(DELAY).await;
        self.operator = None;
        self.wait(Duration::from_mins(5)).await;
    }

    async fn assert_quiet(&mut self) {
        let before = self.writes();
        self.recheck().await;
        self.wait(Duration::from_hours(2)).await;
        assert_eq!(self.writes(), before, "{}", self.diary.text());
    }

    fn writes(&self) -> Vec<String> {
        self.azure.cloud().writes().iter().map(|it| format!("{} {} {}", it.method, it.path, it.status)).collect()
    }

    fn get(&self, path: &str) -> Value {
        self.principals.graph("GET", path, &Value::Null)
    }

    fn ids(&self, path: &str) -> Vec<String> {
        items(&self.get(path)["value"]).iter().map(|it| text(&it["id"]).to_owned()).collect()
    }

    fn exported(&self, key: &str) -> Value {
        self.server.find(&Sort::ConfigMap.at("shop", "ids")).unwrap()["data"][key].clone()
    }

    async fn made_outside(&mut self, name: &str) -> String {
        let body = admins(json!({ "displayName": name, "mailEnabled": false, "securityEnabled": true }));
        let made = self.principals.graph("POST", "/groups", &body);
        self.wait(DELAY).await;
        text(&made["id"]).to_owned()
    }
}

#[test]
fn a_group_follows_its_spec_from_creation_to_deletion() {
    scene(async |play| {
        let (own, export) = (group("a"), json!({ "configmaps": { "entraID": { "name": "ids", "key": "group" } } }));
        let first = json!({ "description": "d", "owners": relatives(&[ANN]), "members": relatives(&[ANN]), "operatorSpec": export });
        let id = play.applied(&own, admins(first)).await;
        let [members, owners] = ["members", "owners"].map(|list| format!("/groups/{id}/{list}"));
        assert_eq!((play.exported("group"), play.writes().len()), (json!(id), 1));
        assert_eq!([play.ids(&members), play.ids(&owners)], [[ANN], [ANN]]);
        play.assert_quiet().await;

        let second = admins(json!({ "displayName": "root", "members": relatives(&[&BOB.to_uppercase()]) }));
        assert_eq!(play.applied(&own, second).await, id);
        let shown = play.get(&format!("/groups/{id}"));
        assert_eq!((&shown["displayName"], &shown["description"]), (&json!("root"), &Value::Null));
        assert_eq!([play.ids(&members), play.ids(&owners)], [[BOB], [ANN]]);
        play.assert_quiet().await;

        play.principals.graph(
            "POST",
            &format!("{members}/$ref"),
            &json!({ "@odata.id": format!("/directoryObjects/{ANN}") }),
        );
        play.recheck().await;
        assert_eq!(play.ids(&members), [BOB]);
        play.applied(&own, admins(json!({ "members": [] }))).await;
        assert!(play.ids(&members).is_empty());
        play.removed(&own).await;
        assert!(play.ids("/groups").is_empty());
    });
}

#[test]
fn an_edit_that_is_taken_back_at_once_is_not_left_in_entra() {
    scene(async |play| {
        let (own, first) = (group("a"), admins(json!({ "members": relatives(&[ANN]) })));
        let members = format!("/groups/{}/members", play.applied(&own, first.clone()).await);
        play.put(&own, admins(json!({ "members": relatives(&[ANN, BOB]) })));
        play.until("the new member", |play| play.ids(&members).len() == 2).await;
        play.applied(&own, first).await;
        assert_eq!(play.ids(&members), [ANN], "{}", play.diary.text());
    });
}

#[test]
fn more_relatives_than_a_create_takes_arrive_over_several_pages() {
    scene(async |play| {
        play.azure.cloud().settings.page_size = 7;
        let many: Value = (1..=20).map(|n| json!({ "objectID": format!("00000000-0000-4000-8000-{n:012}") })).collect();
        let id = play.applied(&group("a"), admins(json!({ "owners": relatives(&[ANN, BOB]), "members": many }))).await;
        play.assert_quiet().await;
        play.azure.cloud().settings.page_size = 100;
        assert_eq!(play.ids(&format!("/groups/{id}/members")).len(), 20);
    });
}

#[test]
fn a_mistyped_owner_is_named_and_the_former_one_stays() {
    scene(async |play| {
        let id = play.applied(&group("a"), admins(json!({ "owners": relatives(&[ANN]) }))).await;
        play.put(&group("a"), admins(json!({ "owners": relatives(&[NOBODY]) })));
        let object = play.shows(&group("a"), "GraphRelationshipReconcileFailed").await;
        assert!(text(&ready_of(&object)["message"]).contains(NOBODY));
        assert_eq!(play.ids(&format!("/groups/{id}/owners")), [ANN]);
        play.put(&group("a"), admins(json!({ "isAssignableToRole": true })));
        play.shows(&group("a"), "FieldCannotChange").await;
        assert_eq!(play.applied(&group("a"), admins(json!({ "isAssignableToRole": false }))).await, id);
    });
}

#[test]
fn a_group_that_is_deleted_outside_is_made_again_once() {
    for is_adopted in [false, true] {
        scene(async |play| {
            if is_adopted {
                play.made_outside("admins").await;
            }
            let mut id = play.applied(&group("a"), admins(json!({}))).await;
            for _ in 0..2 {
                play.principals.graph("DELETE", &format!("/groups/{id}"), &Value::Null);
                play.recheck().await;
                id = play.ready(&group("a")).await;
                assert_eq!(play.ids("/groups"), [&*id], "{}", play.diary.text());
            }
            play.removed(&group("a")).await;
            assert!(play.ids("/groups").is_empty());
        });
    }
}

#[test]
fn an_object_that_is_deleted_and_applied_at_once_gets_a_new_group() {
    scene(async |play| {
        for _ in 0..3 {
            let id = play.applied(&group("a"), admins(json!({}))).await;
            assert_eq!(play.ids("/groups"), [id], "{}", play.diary.text());
            play.removed(&group("a")).await;
        }
    });
}

#[test]
fn a_deletion_before_entra_shows_the_group_leaves_nothing() {
    scene(async |play| {
        play.put(&group("a"), admins(json!({})));
        play.until("the create", |play| !play.ids("/groups").is_empty()).await;
        play.removed(&group("a")).await;
        assert!(play.ids("/groups").is_empty(), "{}", play.diary.text());
    });
}

#[test]
fn a_crash_at_any_moment_of_a_create_makes_no_second_group() {
    for (mode, moment) in ["AdoptOrCreate", "AlwaysCreate"].into_iter().cycle().zip((0..600).step_by(12)) {
        scene(async |play| {
            play.put(&group("a"), in_mode(mode));
            play.wait(Duration::from_millis(moment)).await;
            play.operator = None;
            let id = play.ready(&group("a")).await;
            assert_eq!(play.ids("/groups"), [id], "{}", play.diary.text());
            play.removed(&group("a")).await;
            assert!(play.ids("/groups").is_empty(), "{}", play.diary.text());
        });
    }
}

#[test]
fn an_adopted_group_is_deleted_only_with_consent() {
    scene(async |play| {
        let name = "O'Brien's \"a+b\" & c/d %20 #1 ' or ''=' 組";
        let (id, other) = (play.made_outside(name).await, play.made_outside("O").await);
        assert_eq!(play.applied(&group("a"), admins(json!({ "displayName": name }))).await, id);
        play.delete(&group("a"), Cascade::Background);
        play.shows(&group("a"), "DeletionNeedsConsent").await;
        assert!(play.writes().is_empty());
        play.annotate(&group("a"), (CONSENT, "adopted"));
        play.removed(&group("a")).await;
        assert_eq!(play.ids("/groups"), [other]);
    });
}

#[test]
fn adopt_only_never_writes_and_always_create_never_adopts() {
    scene(async |play| {
        play.put(
            &group("reader"),
            admins(json!({ "description": "d", "operatorSpec": { "creationMode": "AdoptOnly" } })),
        );
        play.shows(&group("reader"), "AzureResourceNotFound").await;
        let theirs = play.made_outside("admins").await;
        assert_eq!(play.ready(&group("reader")).await, theirs);
        assert!(play.writes().is_empty());
        for name in ["a", "b"] {
            play.applied(&group(name), in_mode("AlwaysCreate")).await;
        }
        assert_eq!(play.ids("/groups").len(), 3);
        for name in ["reader", "a", "b"] {
            play.removed(&group(name)).await;
        }
        assert_eq!(play.ids("/groups"), [theirs]);
    });
}

#[test]
fn an_ambiguous_name_waits_for_the_annotation_that_its_message_names() {
    scene(async |play| {
        let (_, second) = (play.made_outside("admins").await, play.made_outside("Admins").await);
        play.put(&group("a"), admins(json!({ "displayName": "Admins" })));
        let message = ready_of(&play.shows(&group("a"), "AmbiguousName").await)["message"].to_string();
        assert!(message.contains(&second) && message.contains(RESOURCE_ID), "{message}");
        play.annotate(&group("a"), (RESOURCE_ID, ANN));
        play.shows(&group("a"), "AzureResourceNotFound").await;
        play.annotate(&group("a"), (RESOURCE_ID, &second));
        assert_eq!(play.ready(&group("a")).await, second);
        assert!(play.writes().is_empty());
    });
}

#[test]
fn an_annotation_cannot_aim_an_object_at_another_group() {
    scene(async |play| {
        let theirs = play.made_outside("others").await;
        play.applied(&group("a"), admins(json!({}))).await;
        play.annotate(&group("a"), (RESOURCE_ID, &theirs));
        play.recheck().await;
        play.removed(&group("a")).await;
        assert_eq!(
            (play.ids("/groups"), &play.get(&format!("/groups/{theirs}"))["displayName"]),
            (vec![theirs], &json!("others"))
        );
    });
}

#[test]
fn objects_with_one_display_name_share_a_group_that_goes_with_the_last() {
    scene(async |play| {
        let twins = [group("a"), at("SecurityGroup", "blue", "a")];
        for twin in &twins {
            play.put(twin, admins(json!({})));
        }
        let id = play.ready(&twins[0]).await;
        assert_eq!(play.ready(&twins[1]).await, id);
        play.put(&group("other"), admins(json!({ "members": relatives(&[BOB]) })));
        play.shows(&group("other"), "DuplicateResource").await;
        play.removed(&group("other")).await;
        play.removed(&twins[0]).await;
        assert_eq!((play.ids(&format!("/groups/{id}/members")), play.ids("/groups")), (vec![], vec![id]));
        play.removed(&twins[1]).await;
        assert!(play.ids("/groups").is_empty());
    });
}

#[test]
fn objects_that_shared_a_deleted_group_share_its_successor() {
    scene(async |play| {
        let twins = [group("a"), at("SecurityGroup", "blue", "a")];
        play.applied(&twins[0], admins(json!({}))).await;
        let id = play.applied(&twins[1], admins(json!({}))).await;
        play.principals.graph("DELETE", &format!("/groups/{id}"), &Value::Null);
        play.recheck().await;
        for twin in &twins {
            let id = play.ready(twin).await;
            assert_eq!(play.ids("/groups"), [id], "{}", play.diary.text());
        }
    });
}

#[test]
fn a_group_that_entra_shows_after_its_deletion_is_not_ready_for_long() {
    scene(async |play| {
        let id = play.made_outside("admins").await;
        play.principals.graph("DELETE", &format!("/groups/{id}"), &Value::Null);
        play.put(&group("a"), admins(json!({})));
        play.wait(Duration::from_mins(3)).await;
        let id = play.ready(&group("a")).await;
        assert_eq!(play.ids("/groups"), [id], "{}", play.diary.text());
    });
}

#[test]
fn the_former_name_of_a_renamed_group_gives_a_new_group() {
    scene(async |play| {
        play.applied(&group("a"), admins(json!({}))).await;
        let renamed = play.applied(&group("a"), admins(json!({ "displayName": "root" }))).await;
        assert_ne!(play.applied(&group("b"), admins(json!({}))).await, renamed);
        play.assert_quiet().await;
    });
}

#[test]
fn throttling_is_waited_out_and_a_missing_permission_is_named() {
    scene(async |play| {
        let throttle = Effect::Refuse(Refusal::new(429, "TooManyRequests", "").retry_after(90));
        play.azure.cloud().inject(Fault::new("PATCH", "*", throttle).times(1));
        play.applied(&group("a"), admins(json!({}))).await;
        let requests = play.azure.cloud().requests().to_vec();
        let refused = requests.iter().position(|it| it.status == 429).unwrap();
        assert!(requests[refused + 1].time.duration_since(requests[refused].time).as_secs() >= 90);

        play.azure.cloud().deny(CLIENT_ID, "/v1.0/applications");
        let application = at("Application", "shop", "a");
        play.put(&application, json!({ "displayName": "web" }));
        play.shows(&application, "GraphPermissionDenied").await;
        play.removed(&application).await;
    });
}

#[test]
fn an_application_its_credentials_and_its_principal_follow_their_specs() {
    scene(async |play| {
        let [application, principal] = ["Application", "ServicePrincipal"].map(|kind| at(kind, "shop", "web"));
        let entry = |key| json!({ "name": "ids", "key": key });
        let export = |field: &str, key| json!({ "configmaps": { field: entry(key) } });
        let trusting =
            |name, subject| json!([{ "name": name, "issuer": "https://issuer.example", "subject": subject }]);
        let plain = json!({ "displayName": "web", "operatorSpec": export("appId", "app") });
        let mut spec = plain.clone();
        (spec["tags"], spec["web"]) = (json!(["b", "a"]), json!({ "redirectUris": ["https://web.example"] }));
        let own_export = json!({ "configmaps": { "entraID": { "name": "principal", "key": "id" } } });
        play.put(&principal, json!({ "appIdFromConfig": entry("app"), "operatorSpec": own_export }));
        play.put(
            &group("a"),
            admins(json!({ "members": [{ "objectIDFromConfig": { "name": "principal", "key": "id" } }] })),
        );
        let mut path = String::new();
        for (name, subject) in [("pod", "one"), ("pod", "two"), ("job", "two")] {
            spec["federatedIdentityCredentials"] = trusting(name, subject);
            path = format!("/applications/{}", play.applied(&application, spec.clone()).await);
            let held = play.get(&format!("{path}/federatedIdentityCredentials"))["value"].take();
            assert_eq!(
                (&held[0]["name"], &held[0]["subject"], &held[1]),
                (&json!(name), &json!(subject), &Value::Null)
            );
        }
        let (member, team) = (play.ready(&principal).await, play.ready(&group("a")).await);
        assert_eq!(play.get(&format!("/servicePrincipals/{member}"))["appId"], play.exported("app"));
        assert_eq!(play.ids(&format!("/groups/{team}/members")), [member]);
        play.assert_quiet().await;

        play.applied(&application, plain).await;
        assert_eq!([&play.get(&path)["tags"], &play.get(&path)["web"]["redirectUris"]], [&json!([]); 2]);
        assert!(play.ids(&format!("{path}/federatedIdentityCredentials")).is_empty());
        play.assert_quiet().await;
        play.removed(&principal).await;
        assert!(play.ids("/servicePrincipals").is_empty());
        play.removed(&application).await;
        assert!(play.ids("/applications").is_empty());
    });
}

#[test]
fn a_service_principal_is_made_once_and_an_adopted_one_waits_for_consent() {
    scene(async |play| {
        let [made, adopted] = ["made", "adopted"].map(|name| at("ServicePrincipal", "shop", name));
        let theirs =
            play.principals.graph("POST", "/servicePrincipals", &json!({ "appId": BOB, "displayName": "Bob" }));
        // The search comes too early to see it, and the create is refused.
        assert_eq!(play.applied(&adopted, json!({ "appId": BOB })).await, theirs["id"]);
        play.delete(&adopted, Cascade::Background);
        play.shows(&adopted, "DeletionNeedsConsent").await;

        play.put(&made, json!({ "appId": ANN }));
        play.until("the create", |play| play.ids("/servicePrincipals").len() == 2).await;
        play.operator = None;
        play.ready(&made).await;
        play.put(&made, json!({ "appId": BOB }));
        play.shows(&made, "ResourceIdChanged").await;
        play.applied(&made, json!({ "appId": ANN })).await;
        play.removed(&made).await;
        assert_eq!(play.ids("/servicePrincipals"), [text(&theirs["id"])]);
    });
}

#[test]
fn an_edit_of_an_adopted_application_keeps_what_others_have_set() {
    scene(async |play| {
        let (own, uris) = (at("Application", "shop", "web"), json!({ "redirectUris": ["https://web.example"] }));
        let theirs =
            json!({ "displayName": "web", "tags": ["t"], "spa": uris, "signInAudience": "AzureADMultipleOrgs" });
        let path = format!("/applications/{}", text(&play.principals.graph("POST", "/applications", &theirs)["id"]));
        let credentials = format!("{path}/federatedIdentityCredentials");
        let credential =
            |name| json!({ "name": name, "issuer": "https://issuer.example", "subject": name, "audiences": ["a"] });
        play.principals.graph("POST", &credentials, &credential("theirs"));
        play.wait(DELAY).await;
        let mut expected = play.get(&path);
        expected["description"] = "d".into();
        for (listed, count) in [(json!([credential("ours")]), 2), (json!([]), 1), (json!([credential("ours")]), 2)] {
            play.applied(
                &own,
                json!({ "displayName": "web", "description": "d", "federatedIdentityCredentials": listed }),
            )
            .await;
            assert_eq!((play.get(&path), play.ids(&credentials).len()), (expected.clone(), count));
        }
        play.applied(&own, json!({ "displayName": "web", "description": "d" })).await;
        assert_eq!(play.get(&credentials)["value"][0]["name"], "theirs");
        assert_eq!(play.ids(&credentials).len(), 1);
    });
}
