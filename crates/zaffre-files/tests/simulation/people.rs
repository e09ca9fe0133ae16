//! What people do with kubectl and their other tools.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use json_patch::merge;
use serde_json::{Map, Value, json};
use zaffre_pass::{CoreKind, Place, Sort};

use crate::estate::{PASSWORD_SECRET, Stack, Thing};
use crate::play::Play;
use crate::server::{listed, uid};
use crate::story::{Cascade, RESOURCE_ID, Step};

/// A tool waits so many seconds for the operator before it gives up.
const TOOL_PATIENCE: usize = 60;

/// The set of fields that `managedFields` would list for a value.
fn field_set(value: &Value) -> Value {
    let fields = value.as_object().into_iter().flatten();
    fields.map(|(name, value)| (format!("f:{name}"), field_set(value))).collect::<Map<_, _>>().into()
}

/// A manifest as the server stores it after a server-side apply.
fn as_applied(mut manifest: Value) -> Value {
    let fields = json!({ "f:spec": field_set(&manifest["spec"]) });
    manifest["metadata"]["managedFields"] =
        json!([{ "manager": "flux", "operation": "Apply", "apiVersion": manifest["apiVersion"], "fieldsV1": fields }]);
    manifest
}

/// Whether a finalizer is one that no part of Kubernetes itself has set.
fn is_of_operator(finalizer: &Value) -> bool {
    finalizer.as_str().is_some_and(|name| name.contains('.'))
}

impl Play {
    pub async fn act(&mut self, step: Step) {
        match step {
            Step::Apply(stack, thing, edition) => self.apply(stack, thing, edition),
            Step::Replace(stack, thing, edition) if !thing.is_of_cluster() => self.replace(stack, thing, edition),
            Step::Force(stack, thing, edition) => {
                self.delete(&stack.handle(thing), Cascade::Background);
                if self.wait_until(|play| play.server.find(&stack.handle(thing)).is_none()).await {
                    self.apply(stack, thing, edition);
                }
            }
            Step::Copy(stack, thing, to, as_thing) if !thing.is_of_cluster() => {
                self.copy(&stack.place(thing), to, as_thing);
            }
            Step::Misname(stack, thing) | Step::Misdirect(stack, thing) => {
                let Some(sibling) = thing.sibling() else { return };
                if matches!(step, Step::Misname(..)) {
                    self.server.edit(&stack.place(thing), |object| {
                        object["spec"]["azureName"] = sibling.name().into();
                        *object = as_applied(object.take());
                    });
                } else {
                    self.annotate(&stack.place(thing), (RESOURCE_ID, sibling.id().as_str()));
                }
            }
            Step::Annotate(stack, thing, setting) => self.annotate(&stack.place(thing), setting.annotation()),
            Step::AnnotateNamespace(stack, setting) => {
                self.annotate(&Sort::Namespace.at("", stack.namespace()), setting.annotation());
            }
            Step::Rotate(stack) => {
                let password = BASE64_STANDARD.encode(format!("changed-at-{}", self.azure.now().as_millisecond()));
                self.server.merge(
                    &Sort::Secret.at(stack.namespace(), PASSWORD_SECRET),
                    &json!({ "data": { "value": password } }),
                );
            }
            Step::Delete(stack, thing, cascade) => {
                // Cluster API supports no other deletion of its objects than the usual one.
                self.delete(&stack.handle(thing), if thing.is_of_cluster() { Cascade::Background } else { cascade });
            }
            Step::DeleteNamespace(stack) => {
                self.delete(&Sort::Namespace.at("", stack.namespace()), Cascade::Background);
            }
            Step::Follow(wish) => self.follow_advice(wish),
            Step::Backup => {
                self.server.judge().hear_of_backup();
                self.backup = Some(self.export_all());
            }
            Step::Restore => self.restore(),
            _ => {}
        }
    }

    pub fn annotate(&self, place: &Place, (name, value): (&str, &str)) {
        self.server.merge(place, &json!({ "metadata": { "annotations": { name: value } } }));
    }

    pub fn delete(&self, place: &Place, cascade: Cascade) {
        self.server.judge().hear_of_request(place);
        self.server.dismiss(place, cascade);
    }

    fn apply(&self, stack: Stack, thing: Thing, edition: u8) {
        for companion in stack.companions(thing) {
            self.server.add(&as_applied(companion));
        }
        let manifest = as_applied(stack.manifest(thing, edition));
        if self.server.add(&manifest) {
            return;
        }
        self.server.edit(&stack.place(thing), |object| {
            // The defaults that the operator has stored in a cluster's spec stay.
            let gone = if thing.is_of_cluster() { json!({ "additionalTags": null }) } else { Value::Null };
            merge(object, &json!({ "spec": gone }));
            merge(object, &manifest);
        });
    }

    fn replace(&self, stack: Stack, thing: Thing, edition: u8) {
        self.server.judge().hear_of_replacement(&stack.place(thing));
        self.server.edit(&stack.place(thing), |object| {
            let version = object["metadata"]["resourceVersion"].take();
            *object = as_applied(stack.manifest(thing, edition));
            object["metadata"]["resourceVersion"] = version;
        });
    }

    fn copy(&self, original: &Place, stack: Stack, thing: Thing) {
        let Some(original) = self.server.find(original) else { return };
        let mut copy = as_applied(stack.manifest(thing, 0));
        for kept in ["annotations", "labels", "finalizers"] {
            merge(&mut copy["metadata"], &json!({ kept: original["metadata"][kept] }));
        }
        copy["metadata"]["finalizers"] =
            listed(&original, "finalizers").iter().filter(|it| is_of_operator(it)).cloned().collect();
        for companion in stack.companions(thing) {
            self.server.add(&companion);
        }
        self.server.add(&copy);
    }

    async fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) -> bool {
        for _ in 0..TOOL_PATIENCE {
            if is_done(self) {
                return true;
            }
            self.wait(Duration::from_secs(1)).await;
        }
        false
    }

    /// Every object as the manual's command backs it up, Namespaces first.
    fn export_all(&self) -> Vec<Value> {
        let export = |object: &Value| {
            let mut object = object.clone();
            let finalizers: Vec<_> =
                listed(&object, "finalizers").iter().filter(|it| is_of_operator(it)).cloned().collect();
            merge(&mut object, &json!({ "metadata": { "ownerReferences": null, "finalizers": finalizers } }));
            object
        };
        self.server.objects().values().map(|object| export(object)).collect()
    }

    fn restore(&mut self) {
        self.operator = None;
        let is_old = self.backup.is_some();
        let backup = self.backup.take().unwrap_or_else(|| self.export_all());
        self.server.judge().begin_transfer();
        self.server.objects().keys().for_each(|place| self.server.erase(place));
        for object in &backup {
            self.server.add(object);
        }
        self.server.judge().end_transfer(is_old);
    }

    /// One server and one operator play both the source and the target, so the originals go before the copies come.
    pub async fn move_with_clusterctl(&mut self, stack: Stack) {
        let objects = || self.server.objects().into_iter().filter(|(place, _)| *place.namespace == *stack.namespace());
        let clusters: Vec<_> =
            objects().map(|(place, _)| place).filter(|it| it.sort == Sort::Core(CoreKind::Cluster)).collect();
        if self.server.objects().values().any(|object| crate::server::is_deleting(object)) {
            return;
        }
        let pause = |play: &Self, is_paused: bool| {
            for cluster in &clusters {
                play.server.merge(cluster, &json!({ "spec": { "paused": is_paused } }));
            }
        };
        pause(self, true);
        let blocks = |(place, object): (Place, std::sync::Arc<Value>)| {
            *place.namespace == *stack.namespace()
                && object["metadata"]["annotations"].get("clusterctl.cluster.x-k8s.io/block-move").is_some()
        };
        if self.wait_until(|play| !play.server.objects().into_iter().any(blocks)).await {
            self.server.judge().begin_transfer();
            let mut originals = self.server.objects();
            originals.retain(|place, _| *place.namespace == *stack.namespace());
            for place in originals.keys() {
                let mark = json!({ "clusterctl.cluster.x-k8s.io/delete-for-move": "" });
                self.server.edit(place, |object| object["metadata"]["annotations"] = mark);
                self.server.dismiss(place, Cascade::Background);
            }
            for place in originals.keys() {
                self.server.erase(place);
            }
            self.wait(Duration::from_secs(5)).await;
            self.create_owners_first(
                originals.into_iter().map(|(place, object)| (place, Value::clone(&object))).collect(),
            );
            self.server.judge().end_transfer(false);
        }
        pause(self, false);
    }

    /// Creates copies of objects, whose references lead to the copies of their owners.
    fn create_owners_first(&self, mut originals: Vec<(Place, Value)>) {
        let mut new_uids = BTreeMap::<String, Value>::new();
        let owner_of =
            |object: &Value| listed(object, "ownerReferences").first().map(|it| it["uid"].as_str().unwrap().to_owned());
        while let Some(next) =
            originals.iter().position(|(_, it)| owner_of(it).is_none_or(|owner| new_uids.contains_key(&owner)))
        {
            let (place, mut object) = originals.remove(next);
            if let Some(owner) = owner_of(&object) {
                object["metadata"]["ownerReferences"][0]["uid"] = new_uids[&owner].clone();
            }
            self.server.add(&object);
            new_uids.insert(uid(&object).to_owned(), uid(&self.server.find(&place).unwrap()).into());
        }
    }
}
