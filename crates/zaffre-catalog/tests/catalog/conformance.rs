//! Compares the catalog with tables of Azure Service Operator's interface.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::read_to_string;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use zaffre_catalog::{
    DefaultName, Field, Kind, Limits, Object, Output, Owner, Role, Scope, Shape, Version, WhenUnset, arm, kind,
    kind_names,
};

/// The type files and the tables spell the same check differently.
const OUR_UUID: &str = "^[0-9a-fA-F]{8}-([0-9a-fA-F]{4}-){3}[0-9a-fA-F]{12}$";
const THEIR_UUID: &str = "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$";

pub(crate) fn reference() -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference");
    std::env::var_os("ZAFFRE_REFERENCE").map_or_else(beside, PathBuf::from)
}

fn read_json(path: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(reference().join(path)).expect(path)).expect(path)
}

fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The tables are of v2.20. Adds the twins that v2.21 gave to fields of an Event Grid version that they hold.
fn add_later_twins(defs: &mut Value) {
    for def in defs.as_object_mut().expect("an object").values_mut() {
        for name in ["azureActiveDirectoryApplicationIdOrUri", "queueName"] {
            // Only in a spec is the discriminator required.
            if def["fields"]["endpointType"]["required"] == true && def["fields"].get(name).is_some() {
                let (fields, twin) = (&mut def["fields"], format!("{name}FromConfig"));
                let arm = fields[name]["arm"].clone();
                fields[&twin] = json!({"type": "object", "def": "$ConfigMapKey", "role": "configMapInput", "arm": arm, "exclusiveWith": name});
                fields[name]["exclusiveWith"] = twin.into();
            }
        }
    }
}

/// Runs a check on each of the 770 versions in the tables, and fails with all that it found.
fn for_each_version(check: impl Fn(&mut Comparison, &Value, &Kind, &Version)) {
    let index = read_json("aso-interface/index.json");
    let (mut faults, mut versions) = (Vec::new(), 0);
    for file in list(&index).iter().map(|row| text(&row["file"])).collect::<BTreeSet<_>>() {
        let zipped = File::open(reference().join("aso-interface").join(file)).expect(file);
        let mut group: Value = serde_json::from_str(&read_to_string(GzDecoder::new(zipped)).expect(file)).expect(file);
        if file == "eventgrid.json.gz" {
            add_later_twins(&mut group["defs"]);
        }
        for row in list(&group["kinds"]) {
            let name = format!("{}/{} {}", text(&row["group"]), text(&row["kind"]), text(&row["version"]));
            let kind = kind(text(&row["group"]), text(&row["kind"])).expect(&name);
            let mut comparison = Comparison { defs: &group["defs"], faults: Vec::new() };
            check(&mut comparison, row, kind, kind.version(text(&row["version"])).expect(&name));
            faults.extend(comparison.faults.iter().map(|fault| format!("{name}: {fault}")));
            versions += 1;
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    assert_eq!(versions, 770);
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Spec,
    Status,
}

struct Comparison<'a> {
    defs: &'a Value,
    faults: Vec<String>,
}

impl Comparison<'_> {
    fn same(&mut self, what: &str, ours: &Value, theirs: &Value) {
        if ours != theirs {
            self.faults.push(format!("{what} is {ours}, not {theirs}"));
        }
    }

    fn object(&mut self, path: &str, ours: &Object, def: &Value, side: Side) {
        let theirs = &self.defs[text(def)];
        self.same(&format!("{path} discriminator"), &json!(ours.discriminator), &theirs["discriminator"]);
        for child_list in list(&theirs["armOnly"]) {
            if !ours.arm_only.iter().any(|path| json!(path) == child_list["arm"]) {
                self.faults.push(format!("{path} lacks the child list {child_list}"));
            }
        }
        let fields = theirs["fields"].as_object().expect("an object");
        for (name, field) in fields {
            match ours.field(name) {
                Some(ours) => self.field(&format!("{path}.{name}"), ours, field, side),
                None => self.faults.push(format!("{path}.{name} is missing")),
            }
        }
        // The operator needs these in every status, and a few of theirs lack them.
        let is_identity = |name| path == "status" && matches!(name, "id" | "name" | "type");
        // By these, any owner can be an ArmResource.
        let is_owner_kind = |name| path == "spec.owner" && matches!(name, "group" | "kind");
        let added = ours.fields.iter().map(|field| field.name).filter(|name| !fields.contains_key(*name));
        let extra = added.filter(|name| !is_identity(*name) && !is_owner_kind(*name));
        self.faults.extend(extra.map(|name| format!("{path}.{name} is extra")));
    }

    fn field(&mut self, path: &str, ours: &Field, theirs: &Value, side: Side) {
        let (role, variant) = match ours.role {
            Some(Role::Variant(value)) => (Some("variant".to_owned()), Some(value)),
            role => (role.map(|role| lower_first(&format!("{role:?}"))), None),
        };
        let when_unset = match ours.when_unset {
            WhenUnset::Omit => None,
            WhenUnset::Null => Some("null"),
            WhenUnset::Empty => Some("empty"),
        };
        let facts = [
            ("role", json!(role)),
            ("discriminatorValue", json!(variant)),
            // A status field that they never fill has no path in their tables.
            ("arm", json!(ours.arm.filter(|_| theirs["neverSet"].is_null()))),
            ("whenUnset", json!(when_unset)),
            ("exclusiveWith", json!(ours.exclusive_with)),
            ("overriddenBy", json!(ours.overridden_by)),
        ];
        for (key, fact) in facts {
            self.same(&format!("{path} {key}"), &fact, &theirs[key]);
        }
        // A status need not require what theirs does: it holds whatever Azure answered.
        if side == Side::Spec || ours.required {
            self.same(&format!("{path} required"), &json!(ours.required.then_some(true)), &theirs["required"]);
        }
        self.shape(path, ours.shape, theirs, side);
    }

    fn shape(&mut self, path: &str, ours: Shape, theirs: &Value, side: Side) {
        self.limits(path, ours.limits(), theirs);
        match (ours, text(&theirs["type"])) {
            (Shape::Any, "any")
            | (Shape::Boolean, "boolean")
            | (Shape::Integer(_), "integer")
            | (Shape::Number(_), "number")
            | (Shape::String(_), "string") => {}
            (Shape::Array(items, _), "array") => self.shape(path, *items, &theirs["items"], side),
            (Shape::Map(values), "map") => self.shape(path, *values, &theirs["values"], side),
            (Shape::Object(object), "object") => self.object(path, object, &theirs["def"], side),
            (_, other) => self.faults.push(format!("{path} is not of type {other}")),
        }
    }

    /// We may accept more than they do, but never less.
    fn limits(&mut self, path: &str, ours: &Limits, theirs: &Value) {
        let their_values = list(&theirs["enum"]);
        let allows_theirs = !their_values.is_empty() && their_values.iter().all(|value| ours.values.contains(value));
        if !ours.values.is_empty() && !allows_theirs {
            self.faults.push(format!("{path} allows only {:?}", ours.values));
        }
        if ours.pattern == Some(OUR_UUID) && theirs["pattern"] == THEIR_UUID {
            return;
        }
        let limits = [
            ("pattern", json!(ours.pattern)),
            ("minimum", json!(ours.minimum)),
            ("maximum", json!(ours.maximum)),
            ("multipleOf", json!(ours.multiple_of)),
            ("minLength", json!(ours.min_length.filter(|least| *least > 0))),
            ("maxLength", json!(ours.max_length)),
            ("minItems", json!(ours.min_items.filter(|least| *least > 0))),
            ("maxItems", json!(ours.max_items)),
        ];
        for (key, limit) in limits.iter().filter(|(_, limit)| !limit.is_null()) {
            self.same(&format!("{path} {key}"), limit, &theirs[key]);
        }
    }
}

fn lower_first(name: &str) -> String {
    name[..1].to_lowercase() + &name[1..]
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_version_has_the_same_names_owner_and_verbs() {
    for_each_version(|comparison, row, kind, version| {
        let scope = match kind.scope {
            Scope::ResourceGroup => "resourceGroup",
            Scope::Subscription => "location",
            Scope::Tenant => "tenant",
            Scope::Extension => "extension",
        };
        let owner = match kind.owner {
            Owner::Kind(owner) => json!({"group": owner.group, "kind": owner.kind}),
            Owner::None | Owner::Any => Value::Null,
        };
        let default_name = match version.default_name {
            DefaultName::MetadataName => "metadataName",
            DefaultName::Uuid => "uuid",
        };
        let verbs = version.verbs;
        let verbs = [("DELETE", verbs.delete), ("GET", verbs.get), ("HEAD", verbs.head), ("PUT", verbs.put)];
        let verbs: Vec<_> = verbs.into_iter().filter_map(|(verb, offered)| offered.then_some(verb)).collect();
        let facts = [
            ("plural", json!(kind.plural)),
            ("scope", json!(scope)),
            ("owner", owner),
            ("isExtension", json!(kind.owner == Owner::Any)),
            ("armType", json!(version.arm_type)),
            ("armApiVersion", json!(version.api_version)),
            ("operations", json!(verbs)),
            ("fixedAzureName", json!(version.fixed_name)),
            ("azureNameDefault", json!(version.fixed_name.is_none().then_some(default_name))),
        ];
        for (key, fact) in facts {
            comparison.same(key, &fact, &row[key]);
        }
    });
    assert!(kind_names().len() >= 287);
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_spec_has_exactly_their_fields_and_no_stricter_check() {
    for_each_version(|comparison, row, _, version| comparison.object("spec", version.spec, &row["spec"], Side::Spec));
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_status_has_exactly_their_fields() {
    for_each_version(|comparison, row, _, version| {
        comparison.object("status", version.status, &row["status"], Side::Status);
    });
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_version_has_the_same_outputs() {
    let table = |outputs: &[Output]| {
        let source = |output: &Output| {
            output.from_status.map_or(json!({"handWritten": true}), |path| json!({"fromStatus": path}))
        };
        outputs.iter().map(|output| (output.key, source(output))).collect::<Value>()
    };
    for_each_version(|comparison, row, _, version| {
        for (key, ours) in [("secrets", version.outputs.secrets), ("configMaps", version.outputs.config_maps)] {
            comparison.same(key, &table(ours), row["outputs"].get(key).unwrap_or(&json!({})));
        }
    });
}

#[test]
#[ignore = "needs ../shared/reference"]
fn arm_facts_cover_the_selected_types_that_have_no_kind() {
    let selection = read_json("arm-types/selection.json");
    let names: Vec<_> = list(&selection["clusterApi"]).iter().chain(list(&selection["beyondAso"])).map(text).collect();
    assert_eq!(names.len(), 37);
    for name in names {
        let (arm_type, api_version) = name.split_once('@').unwrap();
        assert!(arm::resource_type(arm_type, api_version).is_some(), "{name}");
    }
}
