//! Intents and outcomes lie in users' clusters and backups. Every later release must read the JSON here, and take it
//! to mean the same: add cases, and change none.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use zaffre_model::{
    Desired, Difference, Digest, Failure, FieldPath, Fingerprint, InFlight, Intent, Operation, Outcome, Pace, Poll,
    Problem, Purpose, Reason, Repairs, Severity,
};

use super::START;
use crate::compare;

const TIME: &str = "2027-01-15T08:00:00Z";
/// The digest of `{}`.
const DIGEST: &str = "44136fa355b3678a";

fn digest() -> Digest {
    Digest::of(&json!({}))
}

#[track_caller]
fn assert_stored_as<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(value: &T, stored: Value) {
    assert_eq!(json!(value), stored);
    assert_eq!(serde_json::from_value::<T>(stored).unwrap(), *value);
}

fn bare_intent() -> Intent {
    let fingerprint = Fingerprint {
        digest: digest(),
        fields: [].into(),
        write_only: None,
        deep: String::new(),
        deep_write_only: String::new(),
    };
    Intent::new(fingerprint)
}

#[test]
fn an_intent_keeps_its_form() {
    assert_stored_as(&bare_intent(), json!({"digest": DIGEST}));
    let fingerprint = Fingerprint {
        digest: digest(),
        fields: ["tags.a".into()].into(),
        write_only: Some(digest()),
        deep: String::new(),
        deep_write_only: String::new(),
    };
    assert_stored_as(
        &Intent { unsent: ["tags.b".into()].into(), created: Some(START), ..Intent::new(fingerprint) },
        json!({"digest": DIGEST, "fields": ["tags.a"], "writeOnly": DIGEST, "unsent": ["tags.b"], "created": TIME}),
    );
}

#[test]
fn an_outcome_keeps_its_form() {
    assert_stored_as(&Outcome::default(), json!({}));
    let difference = |path: &str| vec![Difference { path: path.into(), sent: digest(), returned: digest() }];
    let operation = Some(Operation { poll: Poll::Status, url: "https://arm.example/operation".into() });
    let outcome = Outcome {
        confirmed: Some(digest()),
        create_answered: Some(START),
        in_flight: Some(InFlight { digest: Some(digest()), ..InFlight::new(Purpose::Update, operation, START) }),
        failure: Some(Failure {
            purpose: Purpose::Create,
            problem: Problem::warning(Reason::read("Conflict"), "No", Pace::Slow),
        }),
        leftovers: difference("sku.name"),
        suspects: difference("kind"),
        repairs: Some(Repairs { paths: vec!["tags.a".into()], count: 2, last: START }),
        held_since: Some(START),
        ..Outcome::default()
    };
    let stored = json!({
        "confirmed": DIGEST,
        "createAnswered": TIME,
        "inFlight": {
            "purpose": "Update",
            "operation": {"poll": "Status", "url": "https://arm.example/operation"},
            "since": TIME,
            "digest": DIGEST,
        },
        "failure": {"purpose": "Create", "reason": "Conflict", "message": "No", "severity": "Warning", "pace": "Slow"},
        "leftovers": [{"path": "sku.name", "sent": DIGEST, "returned": DIGEST}],
        "suspects": [{"path": "kind", "sent": DIGEST, "returned": DIGEST}],
        "repairs": {"paths": ["tags.a"], "count": 2, "last": TIME},
        "heldSince": TIME,
    });
    assert_stored_as(&outcome, stored);
    let ended = InFlight::new(Purpose::Create, None, START);
    assert_stored_as(&ended, json!({"purpose": "Create", "since": TIME}));
}

#[test]
fn every_stored_word_keeps_its_spelling() {
    let purposes = [Purpose::Create, Purpose::Update, Purpose::Delete, Purpose::Act];
    assert_stored_as(&purposes, json!(["Create", "Update", "Delete", "Act"]));
    let polls = [Poll::Status, Poll::Location, Poll::Resource, Poll::Removal];
    assert_stored_as(&polls, json!(["Status", "Location", "Resource", "Removal"]));
    assert_stored_as(&[Severity::Info, Severity::Warning, Severity::Error], json!(["Info", "Warning", "Error"]));
    let paces = [Pace::Fast, Pace::Normal, Pace::Slow, Pace::Slowest, Pace::OnChange];
    assert_stored_as(&paces, json!(["Fast", "Normal", "Slow", "Slowest", "OnChange"]));
}

#[test]
fn fields_of_a_later_release_do_not_keep_a_rollback_from_reading() {
    assert_eq!(serde_json::from_value::<Intent>(json!({"digest": DIGEST, "later": 1})).unwrap(), bare_intent());
    assert_eq!(serde_json::from_value::<Outcome>(json!({"later": 1})).unwrap(), Outcome::default());
}

/// Were it to change, an upgrade would take every object for edited.
#[test]
fn a_body_keeps_its_fingerprint() {
    let body = json!({
        "location": "westus2",
        "tags": {"cost center": "7"},
        "properties": {"password": "any", "ports": [443, 80], "rules": [{"name": "ssh", "priority": 1}]},
    });
    let id = "/subscriptions/s/resourceGroups/g/providers/Example.Things/things/t".parse().unwrap();
    let mut desired = Desired::new(id, "2024-01-01", body);
    desired.secrets.fields.push((FieldPath::of_keys(["properties", "password"]), digest()));
    let fields = [
        "properties.password =2642beebebbaa088",
        "properties.ports[] *2",
        "properties.rules[ssh].priority",
        r#"tags."cost center""#,
    ];
    let stored = json!({"digest": "207683bdf76b08c3", "fields": fields, "writeOnly": "0bb50636c0e3272b"});
    assert_stored_as(&compare::fingerprint(&desired), stored);
}
