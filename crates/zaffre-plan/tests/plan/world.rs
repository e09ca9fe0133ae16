//! A namespace in memory, for the tests of rendering.

use std::collections::HashMap;

use serde_json::{Value, json};
use zaffre_model::{ArmId, Desired, Problem, Reason};
use zaffre_plan::{Context, Input, Located, Lookup, Mode, ObjectRecipe, ObjectRef, Subject, locate};

pub const GROUP: &str = "/subscriptions/s/resourceGroups/g";
pub const CONTEXT: Context = Context { subscription: "s", allow_other_subscriptions: false };

/// Objects by kind and name, and inputs by name. The resource group `g` is always there.
#[derive(Default)]
pub struct World {
    objects: HashMap<(String, String), ArmId>,
    secrets: HashMap<String, Input>,
    config_maps: HashMap<String, Input>,
}

impl World {
    pub fn new() -> Self {
        Self::default().with_object("ResourceGroup", "g", GROUP)
    }

    pub fn with_object(mut self, kind: &str, name: &str, id: &str) -> Self {
        self.objects.insert((kind.into(), name.into()), id.parse().unwrap());
        self
    }

    pub fn with_secret(mut self, name: &str, uid: &str, data: &[(&str, &str)]) -> Self {
        self.secrets.insert(name.into(), input(uid, data));
        self
    }

    pub fn with_config_map(mut self, name: &str, data: &[(&str, &str)]) -> Self {
        self.config_maps.insert(name.into(), input("", data));
        self
    }

    pub fn locate(&self, object: &Value) -> Result<Located, Problem> {
        locate(&subject(object), self, &CONTEXT)
    }

    pub fn recipe(&self, object: &Value, mode: Mode) -> Result<ObjectRecipe, Problem> {
        ObjectRecipe::new(&subject(object), self.locate(object)?.id, self, mode)
    }

    pub fn render(&self, object: &Value) -> Result<Desired, Problem> {
        Ok(self.recipe(object, Mode::Write)?.preview().clone())
    }

    fn find(&self, object: &ObjectRef, reason: &str) -> Result<ArmId, Problem> {
        let id = self.objects.get(&(object.kind.clone(), object.name.clone()));
        id.cloned().ok_or_else(|| Problem::waiting(Reason::read(reason), format!("{object} does not exist")))
    }
}

fn input(uid: &str, data: &[(&str, &str)]) -> Input {
    Input { uid: uid.into(), data: data.iter().map(|&(key, value)| (key.into(), value.into())).collect() }
}

impl Lookup for World {
    fn owner(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        self.find(object, "WaitingForOwner")
    }

    fn reference(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        self.find(object, "ReferenceNotFound")
    }

    fn secret(&self, name: &str) -> Option<&Input> {
        self.secrets.get(name)
    }

    fn config_map(&self, name: &str) -> Option<&Input> {
        self.config_maps.get(name)
    }
}

/// An object called `x`, of a kind given as `group/version/Kind` without `.azure.com`. Its owner is `g` by default.
pub fn object(kind: &str, mut spec: Value) -> Value {
    let [group, version, kind] = kind.split('/').collect::<Vec<_>>().try_into().unwrap();
    let group = if group.contains('.') { group.to_owned() } else { format!("{group}.azure.com") };
    spec.as_object_mut().unwrap().entry("owner").or_insert(json!({"name": "g"}));
    json!({
        "apiVersion": format!("{group}/{version}"),
        "kind": kind,
        "metadata": {"name": "x", "namespace": "ns", "uid": "u"},
        "spec": spec,
    })
}

/// An `ArmResource` of a type that the catalog does not know, unless `spec` gives another.
pub fn generic(mut spec: Value) -> Value {
    let fields = spec.as_object_mut().unwrap();
    fields.entry("type").or_insert("Example.Things/things".into());
    fields.entry("apiVersion").or_insert("2024-01-01".into());
    object("zaffre.dev/v1/ArmResource", spec)
}

pub fn annotated(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["annotations"][key] = value.into();
    object
}

pub fn subject(object: &Value) -> Subject<'_> {
    let (group, version) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    let kind = zaffre_catalog::kind(group, object["kind"].as_str().unwrap()).unwrap();
    Subject { kind, version: kind.version(version).unwrap(), object }
}

/// The id of something in the group `g`.
pub fn in_group(rest: &str) -> String {
    format!("{GROUP}/providers/{rest}")
}

#[track_caller]
pub fn assert_problem<T>(result: Result<T, Problem>, reason: &str, start: &str) {
    let Err(problem) = result else { panic!("expected {reason}: {start}") };
    assert!(
        problem.reason.as_str() == reason && problem.message.starts_with(start),
        "expected {start}, got {problem:?}"
    );
}
