//! Reads our own definitions of ARM types that have no type file at any api-version.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::definitions::TypeFile;

const FLAGS: [(&str, u8); 3] = [("required", 1), ("readOnly", 2), ("deployTime", 8)];
const IN_RESOURCE_GROUP: u8 = 8;

/// Types of one provider at one api-version, all of which lie in a resource group.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Supplement {
    pub provider: String,
    pub api_version: String,
    /// The name of each type's body, by the type without its provider.
    resources: BTreeMap<String, String>,
    /// Each property is a shape with flags and limits, as in the generated facts.
    objects: BTreeMap<String, BTreeMap<String, String>>,
}

impl Supplement {
    pub fn type_file(&self) -> Result<TypeFile> {
        // The objects come first, so that their places are known before any is written.
        let mut nodes = vec![Value::Null; self.objects.len()];
        for (place, (name, members)) in self.objects.iter().enumerate() {
            let mut properties = json!({});
            for (key, line) in members {
                properties[key] = self.property(line, &mut nodes).with_context(|| format!("{name}.{key}"))?;
            }
            nodes[place] = json!({"$type": "ObjectType", "name": name, "properties": properties});
        }
        for (types, body) in &self.resources {
            let name = format!("{}/{types}@{}", self.provider, self.api_version);
            let body = self.object(body)?;
            let scopes = IN_RESOURCE_GROUP;
            nodes.push(json!({"$type": "ResourceType", "name": name, "body": body, "writableScopes": scopes}));
        }
        Value::from(nodes).to_string().parse()
    }

    fn object(&self, name: &str) -> Result<Value> {
        self.objects.keys().position(|key| key == name).map(pointer).with_context(|| format!("{name} is not defined"))
    }

    fn property(&self, line: &str, nodes: &mut Vec<Value>) -> Result<Value> {
        let mut words = line.split(' ');
        let shape = words.next().unwrap_or_default();
        let (mut flags, mut limits) = (0, json!({}));
        for word in words {
            match (word.split_once('='), FLAGS.iter().find(|(name, _)| *name == word)) {
                (Some((key @ ("openEnum" | "pattern"), text)), _) => limits[key] = text.into(),
                (
                    Some((key @ ("minimum" | "maximum" | "minLength" | "maxLength" | "minItems" | "maxItems"), text)),
                    _,
                ) => {
                    limits[key] = text.parse::<u64>()?.into();
                }
                (_, Some((_, bit))) => flags |= bit,
                _ => bail!("{word} is neither a flag nor a limit"),
            }
        }
        Ok(json!({"type": self.shape(shape, &limits, nodes)?, "flags": flags}))
    }

    fn shape(&self, shape: &str, limits: &Value, nodes: &mut Vec<Value>) -> Result<Value> {
        let inside = |open, close| shape.strip_prefix(open).and_then(|rest: &str| rest.strip_suffix(close));
        let node = if let Some(item) = inside('[', ']') {
            let (item, least, most) = (self.shape(item, limits, nodes)?, &limits["minItems"], &limits["maxItems"]);
            json!({"$type": "ArrayType", "itemType": item, "minLength": least, "maxLength": most})
        } else if let Some(entry) = inside('{', '}') {
            let entry = self.shape(entry, limits, nodes)?;
            json!({"$type": "ObjectType", "name": "Map", "properties": {}, "additionalProperties": entry})
        } else if let Some(values) = limits["openEnum"].as_str() {
            let literals = values.split('|').map(|value| json!({"$type": "StringLiteralType", "value": value}));
            let elements = literals.chain([json!({"$type": "StringType"})]).map(|node| add(nodes, node));
            json!({"$type": "UnionType", "elements": elements.collect::<Value>()})
        } else {
            match shape {
                "boolean" => json!({"$type": "BooleanType"}),
                "integer" => {
                    json!({"$type": "IntegerType", "minValue": limits["minimum"], "maxValue": limits["maximum"]})
                }
                "string" => {
                    let (pattern, least, most) = (&limits["pattern"], &limits["minLength"], &limits["maxLength"]);
                    json!({"$type": "StringType", "pattern": pattern, "minLength": least, "maxLength": most})
                }
                name => return self.object(name),
            }
        };
        Ok(add(nodes, node))
    }
}

fn add(nodes: &mut Vec<Value>, node: Value) -> Value {
    nodes.push(node);
    pointer(nodes.len() - 1)
}

fn pointer(place: usize) -> Value {
    json!({"$ref": format!("#/{place}")})
}
