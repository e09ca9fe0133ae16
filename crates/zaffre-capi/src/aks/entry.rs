//! The objects that a holder embeds.

use serde_json::{Map, Value};
use zaffre_catalog::{Kind, Version};
use zaffre_model::Mistake;
use zaffre_model::names::{label, record, setting};

use super::borrowing::BORROW;
use super::live::{BEFORE_PAUSE, MARK};
use super::translation::{Around, translate};
use crate::contract::{self, Part};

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
const RECORDS: [&str; 18] = [
    record::DIRECTORY_ID,
    record::RESOURCE_ID,
    record::OPERATOR_NAMESPACE,
    record::LATEST_GENERATION,
    record::AZURE_NAME_FROM_CONFIG,
    record::GENERATED_NAME,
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
    /// The object's index in its holder's `spec.resources`; none if it is translated.
    pub position: Option<usize>,
    /// It only reads a resource that exists and is not its cluster's.
    pub may_borrow: bool,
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
    /// Reads the list. Of translated objects, only the kinds, the names and the policies can be relied on.
    pub fn of(holder: &Value) -> Self {
        Self::around(holder, Around::NOTHING)
    }

    /// Reads or translates the list. The objects get the holder's namespace and policies, and none of its other metadata.
    pub fn around(holder: &Value, around: Around<'_>) -> Self {
        let mut embedded = Self::default();
        let part = Part::of_holder(holder).filter(|_| contract::is_translated(holder));
        let manifests = match part.map(|part| translate(part, holder, around)) {
            Some(Ok(manifests)) => manifests,
            Some(Err(mistake)) => return Self { mistakes: vec![mistake], ..embedded },
            None => holder["spec"]["resources"].as_array().cloned().unwrap_or_default(),
        };
        for (index, mut object) in manifests.into_iter().enumerate() {
            let position = part.is_none().then_some(index);
            // The API server drops them too, so they would differ for ever.
            zaffre_plan::drop_nulls(&mut object);
            match kind_of(&object) {
                Ok((kind, version)) => {
                    let entry = Entry { position, may_borrow: false, kind, version, object, inherited: Vec::new() };
                    embedded.add(entry, &holder["metadata"]);
                }
                Err(mistake) => embedded.mistakes.push(as_of_holder(position, "object", mistake)),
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
        self.entry(kind, name).is_some()
    }

    /// The entry for this object.
    pub fn entry(&self, kind: &Kind, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| std::ptr::eq(entry.kind, kind) && entry.name() == name)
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
        let (given, position, kind) = (entry.object.take(), entry.position, entry.kind.name);
        let mistake_at = |field: &str, what: Mistake| as_of_holder(position, kind, Mistake::new(field, what));
        let mut refuse = |field: String, what: Mistake| self.mistakes.push(mistake_at(&field, what));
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
                    self.ignored.push(mistake_at(&field, "has no effect, since the operator sets it".into()));
                } else if key == BORROW && section == "annotations" {
                    entry.may_borrow = value == "true";
                    if value != "true" && value != "false" {
                        refuse(field, r#"must be "true" or "false", in quotes"#.into());
                    }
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
        as_of_holder(self.position, self.kind.name, Mistake::new(field, message))
    }

    /// Whether it follows from the fields of a deprecated kind.
    pub fn is_translated(&self) -> bool {
        self.position.is_none()
    }

    /// What is wrong with its spec.
    pub fn check(&self) -> Vec<Mistake> {
        let mistakes = zaffre_catalog::validate(self.version, &self.object["spec"]);
        mistakes.into_iter().map(|found| as_of_holder(self.position, self.kind.name, found)).collect()
    }

    /// Whether its policy is `skip`.
    pub fn is_skipped(&self) -> bool {
        self.annotation(setting::RECONCILE_POLICY) == Some("skip")
    }

    pub(super) fn annotation(&self, name: &str) -> Option<&str> {
        self.object["metadata"]["annotations"][name].as_str()
    }

    /// Sets a field of the spec to what Cluster API says in `source`. The manifest may repeat it, but not contradict it.
    ///
    /// A patch of a translated object has the last word, as in CAPZ.
    pub(super) fn take_from(&mut self, source: &str, path: &[&str], value: Value) -> Result<(), Mistake> {
        let (position, kind, field) = (self.position, self.kind.name, format!("spec.{}", path.join(".")));
        let refuse = |what: Mistake| Err(as_of_holder(position, kind, Mistake::new(&field, what)));
        let mut slot = &mut self.object["spec"];
        for step in path {
            if !slot.is_null() && !slot.is_object() {
                return refuse("lies in a field that must be an object".into());
            }
            slot = &mut slot[step];
        }
        if slot.is_null() {
            *slot = value;
        } else if *slot != value && position.is_some() {
            return refuse(Mistake::advised(format!("contradicts {source}, which gives {value}"), "remove it"));
        }
        Ok(())
    }

    /// Has a field sent on create, and then left as Azure has it.
    pub(super) fn set_only_on_create(&mut self, path: &str) {
        let paths = self.annotation(setting::IGNORE_FIELDS).map_or(path.to_owned(), |own| format!("{own}, {path}"));
        self.object["metadata"]["annotations"][setting::IGNORE_FIELDS] = paths.into();
    }
}

/// A mistake in an embedded object of this kind, as a mistake in its holder.
fn as_of_holder(position: Option<usize>, kind: &str, mistake: Mistake) -> Mistake {
    if let Some(position) = position {
        return mistake.under(&format!("spec.resources[{position}]"));
    }
    let message = format!("gives a {kind} whose {} {}", mistake.path.as_str(), mistake.message);
    Mistake::new("spec", Mistake { message, ..mistake })
}

/// The kind and version of an embedded object, or the mistake in its `apiVersion` or its `kind`.
fn kind_of(object: &Value) -> Result<(&'static Kind, &'static Version), Mistake> {
    let text = |field| object[field].as_str().ok_or_else(|| Mistake::new(field, Mistake::missing()));
    let (api_version, name) = (text("apiVersion")?, text("kind")?);
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let kind = zaffre_catalog::kind(group, name).filter(|kind| !kind.is_cluster_api()).ok_or_else(|| {
        let other = format!("{name:?} of {api_version:?} is no kind of Azure resource, so it cannot be embedded");
        Mistake::new("kind", other)
    })?;
    Ok((kind, kind.served(version)?))
}
