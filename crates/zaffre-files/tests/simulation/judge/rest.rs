//! What must hold once nothing happens any more: nothing has leaked, Ready is true, and every wait has its cause.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use zaffre_model::ArmId;
use zaffre_pass::{Place, Sort};

use super::view::{Policy, View, views};
use super::{Duty, INSTALLATION, Judge, OWNER_TAG, Verdict, ensure};
use crate::estate::{PASSWORD_SECRET, Stack, Thing};
use crate::server::{FOREGROUND, is_deleting, listed};
use crate::story::{ADOPTION, DRIFT};

/// The reasons with which a deletion waits for a person.
const LOUD: [&str; 9] = [
    "DeletionNeedsConsent",
    "DeletionBlockedByUse",
    "DeletionBlockedByChildren",
    "DeletionProtected",
    "InvalidPolicy",
    "InvalidSpec",
    "ResourceIdChanged",
    "CannotDeleteResource",
    "VNetInUse",
];

fn as_shown(value: &Value) -> Value {
    if value == "6" { json!("6.0") } else { value.clone() }
}

fn password(view: View) -> Option<Value> {
    let secret = view
        .all
        .get(&Sort::Secret.at(&view.place.namespace, PASSWORD_SECRET))
        .filter(|_| matches!(view.thing, Thing::Database | Thing::Login))?;
    Some(String::from_utf8(BASE64_STANDARD.decode(secret["data"]["value"].as_str()?).unwrap()).unwrap().into())
}

/// All that an object asks of its resource.
fn wish(view: View) -> Value {
    let mut spec = view.object["spec"].clone();
    json_patch::merge(&mut spec, &json!({ "owner": null, "azureName": null, "operatorSpec": null }));
    json!([spec, password(view)])
}

/// Whether an object shows a reason with which the operator cannot tell what it asks.
fn may_be_unrendered(view: View) -> bool {
    let has_input = matches!(view.thing, Thing::Database | Thing::Login);
    matches!(view.reason(), "InvalidSpec" | "InvalidPolicy")
        || has_input && matches!(view.reason(), "WaitingForOwner" | "SecretNotFound")
}

/// The other objects that may write the resource of this one.
fn sharers(view: View<'_>) -> impl Iterator<Item = View<'_>> + Clone {
    views(view.all)
        .filter(move |other| other.place != view.place && other.may_name(view.thing) && other.policy() != Policy::Skip)
}

impl Judge {
    pub fn at_rest(&mut self) -> Verdict {
        let ids: Vec<ArmId> = self.azure.cloud().ids().iter().map(|id| id.parse().unwrap()).collect();
        for (thing, resource) in self.resources.iter().filter(|(thing, _)| !thing.is_of_cluster()) {
            let is_orphan = self.live(thing.id()).is_some() && !views(self.present()).any(|view| view.may_name(*thing));
            ensure(!is_orphan || resource.duty == Duty::None, || format!("{} has leaked", thing.name()))?;
        }
        self.check_leaks_of_clusters(&ids)?;
        self.check_marks()?;
        for view in views(self.present()) {
            let verdict = if view.is_deleting() {
                self.check_deletion(view)
            } else if view.is_ready() {
                self.check_ready(view)
            } else {
                ensure(self.has_cause_to_wait(view), || format!("rests at {}", view.reason()))
            };
            verdict.map_err(|complaint| format!("{} {complaint}", view.title()))?;
        }
        Ok(())
    }

    fn check_deletion(&self, view: View) -> Verdict {
        let lacks_admin =
            |view: View| view.thing == Thing::Login && view.reason() == "SecretNotFound" && password(view).is_none();
        let is_loud = |view: View| view.is_deleting() && (LOUD.contains(&view.reason()) || lacks_admin(view));
        let may_wait_for_another =
            view.reason() == "Deleting" || view.with_owners().any(|it| it.has_finalizer(FOREGROUND));
        let is_explained = is_loud(view) || may_wait_for_another && views(view.all).any(is_loud);
        ensure(is_explained, || format!("never goes, and shows {}", view.reason()))?;
        let is_made = view.thing != Thing::Group && self.resources[&view.thing].duty == Duty::Made;
        ensure(!is_made || view.reason() != "DeletionNeedsConsent", || {
            "asks for consent to delete what zaffre has made".to_owned()
        })
    }

    fn check_ready(&self, view: View) -> Verdict {
        let resource = &self.resources[&view.thing];
        // To a new reader, a DELETE whose object was told to let go is as an outsider's, which only the next check shows.
        if view.policy() == Policy::Skip && resource.was_deleted && resource.was_released {
            return Ok(());
        }
        let live = self.live(view.thing.id()).ok_or("is Ready, and its resource does not exist")?;
        if let Some(name) = view.object["spec"]["operatorSpec"]["secrets"]["key1"]["name"].as_str() {
            ensure(view.all.contains_key(&Sort::Secret.at(&view.place.namespace, name)), || {
                "is Ready without its export".to_owned()
            })?;
        }
        if view.policy() == Policy::Skip {
            return Ok(());
        }
        ensure(view.policy() != Policy::InDoubt, || "is Ready with a mistyped policy".to_owned())?;
        ensure(live["properties"]["provisioningState"] != "Failed", || {
            "is Ready, and its resource has failed".to_owned()
        })?;
        for field in view.thing.fields() {
            let (wanted, shown) = (view.object["spec"].pointer(field.in_spec), live.pointer(field.in_azure));
            let is_shown = |value| shown == Some(&as_shown(value));
            let may_linger = !resource.has_one_author
                || view.thing.is_of_cluster()
                || view.thing == Thing::Cache
                || field.in_spec == "/members";
            let is_right = wanted.map_or(may_linger || !field.values.iter().any(is_shown), is_shown);
            ensure(is_right, || format!("is Ready, and Azure has {} for {}", json!(shown), json!(wanted)))?;
        }
        let has_password = resource.password.is_none() || resource.password == password(view);
        ensure(has_password, || "is Ready, and Azure has another password".to_owned())?;
        let needs_tag = self.tags_its_own
            && view.thing.body().get("location").is_some()
            && !view.thing.is_of_cluster()
            && !resource.is_rivals;
        ensure(!needs_tag || live["tags"][OWNER_TAG] == INSTALLATION || view.setting(DRIFT).is_some(), || {
            "lacks the owner tag".to_owned()
        })
    }

    /// An object that asks for the same as the writer of its resource shows what holds the writer up.
    fn has_cause_to_wait(&self, view: View) -> bool {
        let is_its_writer = |other: &View| other.reason() == view.reason() && view.reason() != "DuplicateResource";
        self.has_own_cause(view) || sharers(view).filter(is_its_writer).any(|writer| self.has_own_cause(writer))
    }

    fn has_own_cause(&self, view: View) -> bool {
        let resource = &self.resources[&view.thing];
        let is_missing = |thing: Thing| self.live(thing.id()).is_none();
        let is_held_up = |other: View| other.is_deleting() || !other.is_ready();
        match view.reason() {
            "InvalidPolicy" => view.policy() == Policy::InDoubt,
            "InvalidSpec" | "ResourceIdChanged" => view.is_astray() || !view.place.name.ends_with(view.thing.name()),
            "VMProvisionFailed" => is_missing(view.thing),
            "AzureResourceNotFound" => {
                view.policy() == Policy::Skip && (is_missing(view.thing) || view.thing.is_of_cluster())
            }
            "SecretNotFound" => password(view).is_none(),
            "Drifted" => view.setting(DRIFT) == Some("report"),
            "AdoptionRefused" => {
                view.setting(ADOPTION) == Some("refuse") && !resource.has_one_author && !is_missing(view.thing)
            }
            "OwnedByAnotherInstallation" => resource.is_rivals && !is_missing(view.thing),
            "DuplicateResource" if view.thing.is_of_cluster() => {
                let is_refused = |other: View| other.thing == Thing::Cluster && other.reason() == "DuplicateResource";
                sharers(view).next().is_some()
                    || [view.thing.id().clone()]
                        .into_iter()
                        .chain(view.thing.id().parent())
                        .any(|id| self.cluster_of(&id).is_some())
                    || view.thing == Thing::Machine && views(view.all).any(is_refused)
            }
            "DuplicateResource" => {
                // Of three objects, one that waits for its owner keeps its turn against the second, which keeps it against the third.
                let has_waiting_writer = sharers(view).any(|other| other.reason() == "WaitingForOwner");
                let differs = |other: View| wish(other) != wish(view) || may_be_unrendered(other);
                sharers(view)
                    .any(|other| differs(other) && (other.reason() != "DuplicateResource" || has_waiting_writer))
            }
            "Creating" | "Updating" if view.thing == Thing::Guest => {
                views(view.all).any(|other| other.thing == Thing::Group && is_held_up(other))
            }
            "WaitingForOwner" | "WaitingForClusterInfrastructure" if view.thing.is_of_cluster() => {
                view.cluster().is_none_or(is_deleting)
                    || listed(view.object, "ownerReferences").is_empty()
                        && !view
                            .all
                            .contains_key(&Place { sort: Stack::Shop.handle(view.thing).sort, ..view.place.clone() })
                    || views(view.all).any(|other| other.thing == Thing::Group && is_held_up(other))
                    || view.thing == Thing::Machine
                        && View::at(view.all, &Thing::Cluster.sort().at(&view.place.namespace, "demo"))
                            .is_none_or(is_held_up)
            }
            "WaitingForOwner" => view.thing.owner().is_some() && view.owner().is_none_or(is_held_up),
            "ResourceGroupNotFound" | "ParentResourceNotFound" | "ResourceNotFound" => {
                view.thing.owner().is_some_and(is_missing) && view.with_owners().skip(1).any(is_held_up)
            }
            // A subnet that was misnamed before it reached Azure has taken the addresses of its sibling.
            "NetcfgSubnetRangesOverlap" => true,
            _ => false,
        }
    }
}
