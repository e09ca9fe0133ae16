//! Carries `managedFields` from one CRD over to another, so that the next server-side apply removes what it leaves out.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use zaffre_model::names::FIELD_MANAGER;

use super::api::{Api, each};
use super::crds::Crd;
use super::field_sets::Manager;
use super::{group_and_version, items, text};

/// The field manager of Cluster API's topology controller.
const TOPOLOGY: &str = "capi-topology";
/// CAPZ's webhook fills these into data disks, whose list has one owner there. If the topology controller owned them,
/// its next dry run would strip them, and it would take that for a new template and replace every machine.
const DISK_DEFAULTS: [&str; 2] = ["cachingType", "lun"];

/// The way of one kind from one CRD to another. Each has the schema of the spec, by version.
pub(super) struct Passage {
    from: BTreeMap<String, Value>,
    to: BTreeMap<String, Value>,
}

impl Passage {
    pub fn between(from: &Value, to: &Value) -> Self {
        let specs = |crd: &Value| {
            let spec = |version: &Value| version["schema"]["openAPIV3Schema"]["properties"]["spec"].clone();
            items(&crd["spec"]["versions"]).iter().map(|one| (text(&one["name"]).to_owned(), spec(one))).collect()
        };
        Self { from: specs(from), to: specs(to) }
    }

    /// The entries as the new CRD needs them, without zaffre's own.
    ///
    /// An entry at a version that is gone would make every later apply fail. That of an applier moves to `successor`,
    /// and any other is dropped, since only an applier removes what it owns.
    pub fn carry(&self, entries: &Value, spec: &Value, successor: &str) -> Vec<Value> {
        let carry = |entry: &Value| {
            let ((group, old), is_applier) = (group_and_version(entry), entry["operation"] == "Apply");
            let (new, to) =
                self.to.get_key_value(old).or_else(|| self.to.get_key_value(successor).filter(|_| is_applier))?;
            let from = self.from.get(old).or(self.from.get(new)).unwrap_or(&Value::Null);
            let disowned: &[_] = if entry["manager"] == TOPOLOGY { &DISK_DEFAULTS } else { &[] };
            let mut carried = entry.clone();
            carried["apiVersion"] = format!("{group}/{new}").into();
            if let Some(set) = carried.pointer_mut("/fieldsV1/f:spec") {
                *set = Manager { is_applier, disowned }.refit(set, spec, [from, to]);
            }
            Some(carried)
        };
        items(entries).iter().filter(|entry| entry["manager"] != FIELD_MANAGER).filter_map(carry).collect()
    }

    /// Rewrites the entries of CAPZ's objects. Their CRD must be the interim one, which serves every version.
    pub async fn carry_all(&self, api: &Api, crd: &Crd, successor: &str) -> anyhow::Result<()> {
        let edit = |object: &mut Value| {
            let entries = &object["metadata"]["managedFields"];
            let carried = self.carry(entries, &object["spec"], successor);
            if carried != items(entries) {
                set(object, &carried);
            }
            Ok(())
        };
        // A server that has not yet seen the interim CRD folds the items of a list back into one.
        each(&crd.objects, async |object| api.insist(&crd.path_of(object, &crd.storage), edit).await).await.map(drop)
    }
}

/// Readies an object for a write that gives it these entries.
pub(super) fn set(object: &mut Value, entries: &[Value]) {
    // An empty list would leave them as they are.
    object["metadata"]["managedFields"] = if entries.is_empty() { json!([{}]) } else { entries.into() };
}
