//! The objects in a holder's `spec.resources`.

use serde_json::{Map, Value};
use zaffre_catalog::{Kind, Version};
use zaffre_model::Mistake;
use zaffre_model::names::{label, record, setting};

use super::live::{BEFORE_PAUSE, MARK};

/// On a holder, these cover each of its objects that does not say otherwise.
pub(super) const HANDED_DOWN: [&str; 11] = [
    setting::RECONCILE_POLICY,
    setting::DRIFT,
    setting::ADOPTION,
    setting::DELETION_PROTECTION,
    setting::DELETE_FOREIGN,
    setting::DELETION_DELAY,
    setting::SYNC_PERIOD,
    setting::CHECK_NOW,
    setting::DELETE_RELEASED_CHILDREN,
    setting::TAKE_OVER_FROM,
    setting::IMPORTED,
];
/// The operator keeps these on the object, and would have to fight a manifest that has them.
const RECORDS: [&str; 16] = [
    record::RESOURCE_ID,
    record::OPERATOR_NAMESPACE,
    record::LATEST_GENERATION,
    record::AZURE_NAME_FROM_CONFIG,
    record::LINK_NAME,
    record::CHILD_ID_OVERRIDE,
    record::INTENT,
    record::VERSION,
    record::CREDENTIAL,
    record::RELEASED_CHILDREN,
    label::OWNER_NAME,
    label::OWNER_GROUP_KIND,
    label::OWNER_UID,
    label::LAST_RECONCILED_VERSION,
    MARK,
    BEFORE_PAUSE,
];
/// Go's types print a `status` and a `creationTimestamp` even where there is none.
const OBJECT_FIELDS: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];
const METADATA_FIELDS: [&str; 5] = ["annotations", "creationTimestamp", "labels", "name", "namespace"];

/// One embedded object.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The object's index in its holder's `spec.resources`.
    pub position: usize,
    /// The object's kind.
    pub kind: &'static Kind,
    /// The version that it is written for.
    pub version: &'static Version,
    /// The object's manifest. A field that is null must be absent, whoever has set it.
    pub object: Value,
    /// The annotations in it that are its holder's.
    pub(super) inherited: Vec<&'static str>,
}

/// All that a holder embeds.
#[derive(Debug, Default)]
pub struct Embedded {
    /// The objects that have a known kind and a name.
    pub entries: Vec<Entry>,
    /// What is wrong with the list, apart from the specs in it.
    pub mistakes: Vec<Mistake>,
    /// The fields that have no effect.
    pub ignored: Vec<Mistake>,
}

impl Embedded {
    /// Reads the list. The objects get the holder's namespace and policies, and none of its other metadata.
    pub fn of(holder: &Value) -> Self {
        let mut embedded = Self::default();
        for (position, given) in holder["spec"]["resources"].as_array().into_iter().flatten().enumerate() {
            let mut object = given.clone();
            // The API server drops them too, so they would differ for ever.
            zaffre_plan::drop_nulls(&mut object);
            match kind_of(&object) {
                Ok((kind, version)) => {
                    embedded.add(Entry { position, kind, version, object, inherited: Vec::new() }, &holder["metadata"]);
                }
                Err(mistake) => embedded.mistakes.push(mistake.under(&path_of(position))),
            }
        }
        embedded
    }

    /// The entry of the kind that its holder is about.
    pub fn main(&mut self, kind: &Kind) -> Result<&mut Entry, Mistake> {
        let mut found = self.entries.iter_mut().filter(|entry| std::ptr::eq(entry.kind, kind));
        let message = format!("must hold a {} of {}", kind.name, kind.group);
        found.next().ok_or(Mistake::new("spec.resources", message))
    }

    /// Whether the list names this object.
    pub fn lists(&self, kind: &Kind, name: &str) -> bool {
        self.entries.iter().any(|entry| std::ptr::eq(entry.kind, kind) && entry.name() == name)
    }

    fn add(&mut self, mut entry: Entry, holder: &Value) {
        if entry.name().is_empty() {
            return self.mistakes.push(entry.mistake("metadata.name", Mistake::missing()));
        }
        if self.lists(entry.kind, entry.name()) {
            return self
                .mistakes
                .push(entry.mistake("metadata.name", Mistake::advised("is in the list twice", "keep one")));
        }
        let (given, position) = (entry.object.take(), entry.position);
        let mut refuse = |field: String, what: Mistake| self.mistakes.push(mistake_at(position, &field, what));
        for (fields, path, known) in [(&given, "", OBJECT_FIELDS), (&given["metadata"], "metadata.", METADATA_FIELDS)] {
            for key in fields.as_object().into_iter().flat_map(Map::keys).filter(|key| !known.contains(&key.as_str())) {
                refuse(format!("{path}{key}"), "cannot be set on an embedded object".into());
            }
        }
        let object = &mut entry.object;
        for field in ["apiVersion", "kind"] {
            object[field] = given[field].clone();
        }
        object["metadata"]["name"] = given["metadata"]["name"].clone();
        object["metadata"]["namespace"] = holder["namespace"].clone();
        object["spec"] = Map::new().into();
        match given.get("spec") {
            Some(spec @ Value::Object(_)) => object["spec"] = spec.clone(),
            Some(_) => refuse("spec".to_owned(), "must be an object".into()),
            None => {}
        }
        for name in HANDED_DOWN.into_iter().filter(|name| holder["annotations"][name].is_string()) {
            object["metadata"]["annotations"][name] = holder["annotations"][name].clone();
            entry.inherited.extend(given["metadata"]["annotations"][name].is_null().then_some(name));
        }
        for section in ["annotations", "labels"] {
            let entries = &given["metadata"][section];
            if !entries.is_null() && !entries.is_object() {
                refuse(format!("metadata.{section}"), "must be a map".into());
            }
            for (key, value) in entries.as_object().into_iter().flatten() {
                let field = format!("metadata.{section}[{key:?}]");
                if RECORDS.contains(&key.as_str()) {
                    self.ignored.push(mistake_at(position, &field, "has no effect, since the operator sets it"));
                } else if value.is_string() {
                    object["metadata"][section][key] = value.clone();
                } else {
                    refuse(field, Mistake::advised("must be a string", "put it in quotes"));
                }
            }
        }
        if given["metadata"].get("namespace").is_some_and(|own| *own != "" && *own != holder["namespace"]) {
            let message = "has no effect, since the object is made in its holder's namespace";
            self.ignored.push(entry.mistake("metadata.namespace", message));
        }
        self.entries.push(entry);
    }
}

impl Entry {
    /// The object's `metadata.name`.
    pub fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// A mistake in one of its fields, with the path from the holder.
    pub fn mistake(&self, field: &str, message: impl Into<Mistake>) -> Mistake {
        mistake_at(self.position, field, message)
    }

    /// What is wrong with its spec.
    pub fn check(&self) -> Vec<Mistake> {
        let mistakes = zaffre_catalog::validate(self.version, &self.object["spec"]);
        mistakes.into_iter().map(|found| found.under(&path_of(self.position))).collect()
    }

    pub(super) fn annotation(&self, name: &str) -> Option<&str> {
        self.object["metadata"]["annotations"][name].as_str()
    }

    /// Sets a field of the spec to what Cluster API says in `source`. The manifest may repeat it, but not contradict it.
    pub(super) fn take_from(&mut self, source: &str, path: &[&str], value: Value) -> Result<(), Mistake> {
        let (position, field) = (self.position, format!("spec.{}", path.join(".")));
        let mut slot = &mut self.object["spec"];
        for step in path {
            if !slot.is_null() && !slot.is_object() {
                return Err(mistake_at(position, &field, "lies in a field that must be an object"));
            }
            slot = &mut slot[step];
        }
        if !slot.is_null() && *slot != value {
            let mistake = Mistake::advised(format!("contradicts {source}, which gives {value}"), "remove it");
            return Err(mistake_at(position, &field, mistake));
        }
        *slot = value;
        Ok(())
    }

    /// Has a field sent on create, and then left as Azure has it.
    pub(super) fn set_only_on_create(&mut self, path: &str) {
        let paths = self.annotation(setting::IGNORE_FIELDS).map_or(path.to_owned(), |own| format!("{own}, {path}"));
        self.object["metadata"]["annotations"][setting::IGNORE_FIELDS] = paths.into();
    }
}

fn mistake_at(position: usize, field: &str, message: impl Into<Mistake>) -> Mistake {
    Mistake::new(field, message).under(&path_of(position))
}

/// The path from a holder to the object at this position of its list.
fn path_of(position: usize) -> String {
    format!("spec.resources[{position}]")
}

/// The kind and version of an embedded object, or the mistake in its `apiVersion` or its `kind`.
fn kind_of(object: &Value) -> Result<(&'static Kind, &'static Version), Mistake> {
    let text = |field| object[field].as_str().ok_or_else(|| Mistake::new(field, Mistake::missing()));
    let (api_version, name) = (text("apiVersion")?, text("kind")?);
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let kind = zaffre_catalog::kind(group, name).filter(|kind| !kind.is_cluster_api()).ok_or_else(|| {
        let other = format!("{name:?} of {api_version:?} is no kind of Azure resource, so it cannot be embedded");
        Mistake::new("kind", zaffre_catalog::unsupported(group, name).unwrap_or(other.into()))
    })?;
    Ok((kind, kind.served(version)?))
}
