//! Turns `quirks/immutable.yaml` into the terms of admission policies, with a rule for each value that cannot change.
//!
//! Objects are compared field by field, and an empty value equals an absent one. So does a default, whether it is being
//! stored or stripped: no webhook puts it back when a manifest is applied again.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;
use zaffre_model::names::record::INTENT;

use super::admission::{Rule, Terms};
use super::schema::{self, Part};
use crate::Kind;

/// The topology controller tries a change on the existing template, and makes a new one if the result differs.
const IS_TRIED_BY_TOPOLOGY: &str = "request.?dryRun.orValue(false) && has(object.metadata.annotations) \
    && 'topology.cluster.x-k8s.io/dry-run' in object.metadata.annotations";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    /// Paths in the spec, which pass through lists. Items may come and go in a list that a path only passes through.
    fixed: Vec<String>,
    /// All of `spec.template.spec` is fixed, and paths start there.
    template: bool,
    /// The topology controller tries changes in dry runs, which are let through.
    rotated: bool,
    /// Objects stand for resources, and may be corrected in any field until they have reached Azure.
    correctable: bool,
    fields: BTreeMap<String, Entry>,
}

/// How one field is compared. In CEL, `$name` is the object's name, and `$old` and `$new` are its specs.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Entry {
    /// Whether `$it`, which only one side sets, is the default. That side has `$spec`, and `$item` in a list.
    implied: Option<String>,
    /// When it may change after all.
    unless: Option<String>,
    /// It is free until it is first set.
    once_set: bool,
    /// An empty object means something, so it can be neither added nor removed.
    presence: bool,
    zero_is_unset: bool,
    /// A list is compared item by item, by its keys or else in order, and can have this many.
    most_items: Option<usize>,
    /// A rule of its own, which must hold with either side as `$spec` and the other as `$other`.
    holds: Option<String>,
    message: Option<String>,
}

static TABLES: LazyLock<BTreeMap<String, Table>> =
    LazyLock::new(|| crate::quirks::parse(include_str!("../../quirks/immutable.yaml")));

/// None if every field of the kind may change.
pub(super) fn terms(kind: &Kind) -> Option<Terms> {
    let table = TABLES.get(kind.name)?;
    let root = table.root();
    let place = Place {
        path: String::new(),
        shown: root.join("."),
        sides: SPECS.map(|spec| Side { holder: spec.to_owned(), steps: Vec::new() }),
        before: String::new(),
        loops: 0,
        is_fixed: table.template,
    };
    let spec = schema::of(Part::Spec, kind, kind.storage);
    let mut writer = Writer { table, rules: Vec::new() };
    writer.fields(&place, root[1..].iter().fold(&spec, |schema, step| &schema["properties"][step]));

    let spec_of = |object: &str| format!("dyn({object}.?{}.orValue({{}}))", root.join(".?"));
    let is_no_trial = table.rotated.then(|| ("no-topology-is-trying-it", format!("!({IS_TRIED_BY_TOPOLOGY})")));
    let has_reached = table.correctable.then(|| ("it-has-reached-azure", has_reached_azure()));
    Some(Terms {
        kinds: vec![(vec![kind.group.to_owned()], vec![kind.plural])],
        operations: &["UPDATE"],
        conditions: is_no_trial.into_iter().chain(has_reached).collect(),
        variables: vec![("spec".to_owned(), spec_of("object")), ("oldSpec".to_owned(), spec_of("oldObject"))],
        rules: writer.rules,
    })
}

/// The new and the old spec, as the rules call them.
const SPECS: [&str; 2] = ["variables.spec", "variables.oldSpec"];

/// An empty map of intents says that zaffre has made and found nothing, as after a create that Azure refused. With no
/// map at all, a finalizer of the provider says that CAPZ has been at work. The status outlives `kubectl replace`.
fn has_reached_azure() -> String {
    format!(
        "(oldObject.metadata.?annotations[?'{INTENT}'].hasValue() ? oldObject.metadata.annotations['{INTENT}'] != '{{}}' \
         : oldObject.metadata.?finalizers.orValue([]).exists(name, name.startsWith('azure'))) \
         || oldObject.?status.?ready.orValue(false) || oldObject.?status.?initialization.?provisioned.orValue(false) \
         || oldObject.?status.?zaffre.?resources.orValue({{}}).exists(id, \
         has(oldObject.status.zaffre.resources[id].confirmed) || has(oldObject.status.zaffre.resources[id].inFlight))"
    )
}

/// Adds to the schema of a spec the limits within which the rules compare every item.
pub(super) fn limit_lists(kind: &Kind, spec: &mut Value) {
    let Some(table) = TABLES.get(kind.name) else { return };
    for (path, most) in table.fields.iter().filter_map(|(path, entry)| Some((path, entry.most_items?))) {
        let steps = table.root()[1..].iter().copied().chain(path.split('.'));
        steps.fold(&mut *spec, |schema, step| &mut schema["properties"][step])["maxItems"] = most.into();
    }
}

impl Table {
    /// The fields that lead from the object to where the paths start.
    fn root(&self) -> &'static [&'static str] {
        if self.template { &["spec", "template", "spec"] } else { &["spec"] }
    }
}

/// A value in the new or the old object: the spec or a list's item, and the fields that lead on from it.
#[derive(Clone)]
struct Side {
    holder: String,
    steps: Vec<String>,
}

impl Side {
    fn value(&self) -> String {
        self.steps.iter().fold(self.holder.clone(), |path, step| format!("{path}.{step}"))
    }

    fn is_set(&self, schema: &Value, entry: &Entry) -> String {
        let optional = self.steps.iter().fold(self.holder.clone(), |path, step| format!("{path}.?{step}"));
        let value = self.value();
        let is_filled = match schema["type"].as_str() {
            Some("string") => format!(" && {value} != ''"),
            Some("boolean") if entry.implied.is_none() => format!(" && {value}"),
            Some("integer") if entry.zero_is_unset || entry.implied.is_none() => format!(" && {value} != 0"),
            Some("array" | "object") if schema.get("properties").is_none() => format!(" && size({value}) > 0"),
            _ => String::new(),
        };
        format!("({optional}.hasValue(){is_filled})")
    }
}

#[derive(Clone)]
struct Place {
    /// As the table spells it.
    path: String,
    /// As a refusal shows it, which is no further than the first list.
    shown: String,
    /// New, then old.
    sides: [Side; 2],
    /// What a rule starts with: its exemptions, and the loops that it runs in.
    before: String,
    /// How many brackets `before` leaves open.
    loops: usize,
    is_fixed: bool,
}

struct Writer<'a> {
    table: &'a Table,
    rules: Vec<Rule>,
}

impl Writer<'_> {
    fn fields(&mut self, object: &Place, schema: &Value) {
        for (name, schema) in schema["properties"].as_object().into_iter().flatten() {
            let mut place = object.clone();
            place.path = if object.path.is_empty() { name.clone() } else { format!("{}.{name}", object.path) };
            place.is_fixed |= self.table.fixed.contains(&place.path);
            if place.loops == 0 {
                place.shown = format!("{}.{name}", object.shown);
            }
            for side in &mut place.sides {
                side.steps.push(name.clone());
            }
            self.field(place, schema);
        }
    }

    fn field(&mut self, mut place: Place, schema: &Value) {
        let plain = Entry::default();
        let entry = self.table.fields.get(&place.path).unwrap_or(&plain);
        let [new_is_set, old_is_set] = place.sides.each_ref().map(|side| side.is_set(schema, entry));
        let exemptions = entry.unless.clone().into_iter().chain(entry.once_set.then(|| format!("!{old_is_set}")));
        place.before.extend(exemptions.map(|exemption| format!("({exemption}) || ")));

        if let Some(holds) = &entry.holds {
            let seen_from = |spec, other| format!("({})", holds.replace("$spec", spec).replace("$other", other));
            self.add(&place, &format!("{} && {}", seen_from("$new", "$old"), seen_from("$old", "$new")), entry);
        } else if schema.get("properties").is_some() {
            if entry.presence {
                self.add(&place, &format!("{new_is_set} == {old_is_set}"), entry);
            }
            self.fields(&place, schema);
        } else if let Some(most) = entry.most_items {
            self.items(&place, schema, entry, most);
        } else if place.is_fixed && schema.get("type").is_some() {
            let [new, old] = place.sides.each_ref().map(Side::value);
            // A policy knows no schema, and so not that the order of such a list means nothing.
            let same = if matches!(schema["x-kubernetes-list-type"].as_str(), Some("map" | "set")) {
                format!("size({new}) == size({old}) && {new}.all(item, item in {old})")
            } else {
                format!("{new} == {old}")
            };
            self.compare(&place, schema, entry, &same);
        }
    }

    fn items(&mut self, list: &Place, schema: &Value, entry: &Entry, most: usize) {
        let [new, old] = list.sides.each_ref().map(Side::value);
        let [new_is_set, old_is_set] = list.sides.each_ref().map(|side| side.is_set(schema, entry));
        let keys: Vec<String> = Vec::deserialize(&schema["x-kubernetes-list-map-keys"]).unwrap_or_default();
        let mut same_items = format!("size({new}) == size({old})");
        let (holders, each, loops) = if keys.is_empty() {
            let positions: Vec<_> = (0..most).collect();
            let each = format!("{positions:?}.all(i, i >= size({new}) || i >= size({old}) || ");
            ([format!("{new}[i]"), format!("{old}[i]")], each, 1)
        } else {
            let pairs = keys.iter().map(|key| format!("a.{key} == b.{key}")).collect::<Vec<_>>().join(" && ");
            same_items = format!("{same_items} && {new}.all(a, {old}.exists(b, {pairs}))");
            (["a".to_owned(), "b".to_owned()], format!("{new}.all(a, {old}.all(b, !({pairs}) || "), 2)
        };
        if list.is_fixed {
            self.compare(list, schema, entry, &same_items);
        }
        let item = Place {
            sides: holders.map(|holder| Side { holder, steps: Vec::new() }),
            before: format!("{}!{new_is_set} || !{old_is_set} || {each}", list.before),
            loops: list.loops + loops,
            ..list.clone()
        };
        self.fields(&item, &schema["items"]);
    }

    /// Adds the rule that `same` holds if both sides set the field, and that it is the default if only one does.
    fn compare(&mut self, place: &Place, schema: &Value, entry: &Entry, same: &str) {
        let [new_is_set, old_is_set] = place.sides.each_ref().map(|side| side.is_set(schema, entry));
        let [new_is_implied, old_is_implied] =
            [(&place.sides[0], "$new"), (&place.sides[1], "$old")].map(|(side, spec)| {
                let implied = entry.implied.as_deref().unwrap_or("false");
                implied.replace("$item", &side.holder).replace("$it", &side.value()).replace("$spec", spec)
            });
        let rule = format!(
            "{new_is_set} ? ({old_is_set} ? {same} : ({new_is_implied})) : (!{old_is_set} || ({old_is_implied}))"
        );
        self.add(place, &rule, entry);
    }

    fn add(&mut self, place: &Place, rule: &str, entry: &Entry) {
        let rule = format!("{}({rule}){}", place.before, ")".repeat(place.loops));
        let [new, old] = SPECS;
        let subject =
            if place.loops > 0 { format!("an item's {} ", place.sides[0].steps.join(".")) } else { String::new() };
        let usual = format!("{subject}cannot change; create a new object instead");
        let holds = rule.replace("$name", "object.metadata.name").replace("$new", new).replace("$old", old);
        self.rules.push(Rule::new(holds, &place.shown, entry.message.as_ref().unwrap_or(&usual)));
    }
}
