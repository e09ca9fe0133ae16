//! Writes the file of Cluster API's group, from the facts in CAPZ's CRD files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::read_to_string;
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::Value;
use zaffre_model::json::{items, text};

use super::fields::{Content, Field};
use super::naming;
use super::table::Summary;
use super::text::{self, Limits, Line, Objects};

pub const GROUP: &str = "infrastructure.cluster.x-k8s.io";

/// The keywords that are carried over or, like `description`, left out on purpose. Any other needs a decision.
const KEYWORDS: &str = "additionalProperties anyOf default description enum format items maxItems maxLength maximum \
    minItems minLength minimum nullable pattern properties required type x-kubernetes-int-or-string \
    x-kubernetes-list-map-keys x-kubernetes-list-type x-kubernetes-map-type x-kubernetes-preserve-unknown-fields";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overlay {
    kinds: Vec<String>,
    /// The corrections, by `<Kind>.spec.<path>`, where a leading `*` matches any beginning.
    #[serde(default)]
    fields: BTreeMap<String, Correction>,
    /// The schemas of fields that CAPZ's files lack, by their paths in the same form.
    #[serde(default)]
    added: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Correction {
    optional: bool,
    default: Option<Value>,
    list_keys: Vec<String>,
}

/// The text of the group, and its kinds.
pub fn generate(overlay: &Overlay, crd_files: &Path) -> Result<(String, Vec<Summary>)> {
    let mut walk = Walk { overlay, objects: Objects::default(), used: BTreeSet::new(), version: String::new() };
    let (mut blocks, mut summaries) = (vec![text::HEADER.to_owned()], Vec::new());
    for name in &overlay.kinds {
        let plural = naming::plural(name);
        let crd = read(&crd_files.join(format!("{GROUP}_{plural}.yaml")))?;
        let lines = walk.kind(name, &crd["spec"])?;
        blocks.push(format!("\nkind {name}\n{}", text::body(lines)));
        summaries.push(Summary {
            group: GROUP.to_owned(),
            name: name.clone(),
            plural,
            arm_type: String::new(),
            owner: None,
            versions: served(&crd["spec"]).map(|version| text(&version["name"]).to_owned()).collect(),
        });
    }
    if let Some(unused) =
        overlay.fields.keys().chain(overlay.added.keys()).find(|key| !walk.used.contains(key.as_str()))
    {
        bail!("the entry {unused} matches no field");
    }
    blocks.push(walk.objects.text());
    Ok((blocks.concat(), summaries))
}

fn read(path: &Path) -> Result<Value> {
    let zipped = || read_to_string(GzDecoder::new(File::open(path.with_extension("yaml.gz"))?));
    let context = || format!("cannot read {}", path.display());
    let text = fs::read_to_string(path).or_else(|_| zipped()).with_context(context)?;
    serde_saphyr::from_str(&text).with_context(context)
}

struct Walk<'a> {
    overlay: &'a Overlay,
    objects: Objects,
    used: BTreeSet<&'a str>,
    version: String,
}

impl<'a> Walk<'a> {
    fn kind(&mut self, name: &str, crd: &Value) -> Result<Vec<Line>> {
        let stored = served(crd).find(|version| version["storage"] == true);
        let version = stored.with_context(|| format!("{name} has no storage version"))?;
        text(&version["name"]).clone_into(&mut self.version);
        let resource = Line::new("!resource").value("storage", &self.version);
        let short_name = crd["names"]["shortNames"][0].as_str();
        let mut lines = vec![short_name.into_iter().fold(resource, |line, short| line.value("shortName", short))];
        for version in served(crd) {
            let mut line = Line::new(text(&version["name"]));
            for part in ["spec", "status"] {
                let path = format!("{name}.{part}");
                let schema = &version["schema"]["openAPIV3Schema"]["properties"][part];
                line = line.value(part, self.object(&path, &path, schema)?);
            }
            lines.push(line);
        }
        lines.extend(items(&version["additionalPrinterColumns"]).iter().map(|column| {
            let line = Line::new("!column").word(text(&column["name"])).value("type", text(&column["type"]));
            line.value("path", text(&column["jsonPath"])).flag("wide", column["priority"] == 1)
        }));
        Ok(lines)
    }

    /// Adds an object to the group's text, and returns its id.
    fn object(&mut self, name: &str, path: &str, schema: &Value) -> Result<String> {
        let mut fields = Vec::new();
        let mut properties: BTreeMap<_, _> =
            schema["properties"].as_object().into_iter().flatten().map(|(name, it)| (name.as_str(), it)).collect();
        for (key, property) in &self.overlay.added {
            if let Some((_, name)) = key.rsplit_once('.').filter(|(parent, _)| matches(parent, path)) {
                self.used.insert(key);
                properties.insert(name, property);
            }
        }
        for (name, property) in properties {
            let is_required = items(&schema["required"]).iter().any(|required| required == name);
            fields.push(self.field(name, &format!("{path}.{name}"), property, is_required)?);
        }
        Ok(self.objects.add(name, &self.version, Content::from(fields).text()?))
    }

    fn field(&mut self, name: &str, path: &str, schema: &Value, is_required: bool) -> Result<Field> {
        let correction = self.correction(path);
        let default = correction.and_then(|correction| correction.default.as_ref()).or(schema.get("default"));
        let is_optional = default.is_some() || correction.is_some_and(|correction| correction.optional);
        let keys = match correction.filter(|correction| !correction.list_keys.is_empty()) {
            Some(correction) => correction.list_keys.join(","),
            None => items(&schema["x-kubernetes-list-map-keys"]).iter().map(text).collect::<Vec<_>>().join(","),
        };
        let element = element(schema);
        let is_int_or_string = element["x-kubernetes-int-or-string"] == true;
        let is_quantity = is_int_or_string && element["pattern"].is_string();
        let format = match (is_quantity, is_int_or_string) {
            (true, _) => Some("quantity"),
            (_, true) => Some("intOrString"),
            _ => element["format"].as_str(),
        };
        let facts = [
            ("default", default.map(Value::to_string)),
            ("listKeys", Some(keys).filter(|keys| !keys.is_empty())),
            ("merge", (schema["x-kubernetes-list-type"] == "set").then(|| "set".to_owned())),
            ("merge", (schema["x-kubernetes-map-type"] == "atomic").then(|| "atomic".to_owned())),
            ("format", format.map(str::to_owned)),
        ];
        let field = Field::local(name, &self.shape(name, path, schema)?).required(is_required && !is_optional);
        let field = if is_quantity { field } else { field.limited(limits(schema, element)) };
        Ok(facts.iter().fold(field, |field, (key, fact)| fact.iter().fold(field, |field, fact| field.with(key, fact))))
    }

    fn correction(&mut self, path: &str) -> Option<&'a Correction> {
        let (key, correction) = self.overlay.fields.iter().find(|(key, _)| matches(key, path))?;
        self.used.insert(key);
        Some(correction)
    }

    fn shape(&mut self, name: &str, path: &str, schema: &Value) -> Result<String> {
        let mut keywords = schema.as_object().into_iter().flat_map(serde_json::Map::keys);
        if let Some(keyword) = keywords.find(|keyword| !KEYWORDS.split(' ').any(|known| known == *keyword)) {
            bail!("{path} has {keyword}, which the catalog cannot express");
        }
        Ok(match (text(&schema["type"]), &schema["additionalProperties"]) {
            ("", _) => "any".to_owned(),
            ("object", _) if schema["x-kubernetes-preserve-unknown-fields"] == true => "{any}".to_owned(),
            ("array", _) => format!("[{}]", self.shape(name, path, &schema["items"])?),
            ("object", Value::Null) => self.object(name, path, schema)?,
            ("object", entry) => format!("{{{}}}", self.shape(name, path, entry)?),
            (scalar, _) => scalar.to_owned(),
        })
    }
}

/// Whether a key of the overlay stands for this path.
fn matches(key: &str, path: &str) -> bool {
    key.strip_prefix('*').map_or(key == path, |end| path.ends_with(end))
}

fn served(crd: &Value) -> impl Iterator<Item = &Value> {
    items(&crd["versions"]).iter().filter(|version| version["served"] == true)
}

fn element(schema: &Value) -> &Value {
    schema.get("items").or(schema.get("additionalProperties")).map_or(schema, element)
}

fn limits(schema: &Value, element: &Value) -> Limits {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Limits {
        values: items(&element["enum"]).iter().map(plain).collect(),
        pattern: element["pattern"].as_str().map(str::to_owned),
        minimum: element["minimum"].as_number().cloned(),
        maximum: element["maximum"].as_number().cloned(),
        min_length: element["minLength"].as_u64(),
        max_length: element["maxLength"].as_u64(),
        min_items: schema["minItems"].as_u64(),
        max_items: schema["maxItems"].as_u64(),
        ..Limits::default()
    }
}
