//! Builds a type file and an overlay for the provider `Microsoft.Toys`.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::catalog::{Files, GENERATED, generate};

pub const REQUIRED: u8 = 1;
pub const READ_ONLY: u8 = 2;
pub const RESOURCE_GROUP: u8 = 8;

/// The nodes of a type file.
#[derive(Default)]
pub struct Types(Vec<Value>);

impl Types {
    /// Returns a property of the new type.
    pub fn add(&mut self, node: Value) -> Value {
        self.0.push(node);
        property_of(self.0.len() - 1)
    }

    /// A property of the type that is added next, for one that contains itself.
    pub fn next(&self) -> Value {
        property_of(self.0.len())
    }

    pub fn string(&mut self) -> Value {
        self.add(json!({"$type": "StringType"}))
    }

    pub fn integer(&mut self) -> Value {
        self.add(json!({"$type": "IntegerType"}))
    }

    pub fn literal(&mut self, value: &str) -> Value {
        self.add(json!({"$type": "StringLiteralType", "value": value}))
    }

    pub fn array(&mut self, item: &Value) -> Value {
        self.add(json!({"$type": "ArrayType", "itemType": item["type"]}))
    }

    pub fn map(&mut self, value: &Value) -> Value {
        self.add(json!({"$type": "ObjectType", "name": "Map", "properties": {}, "additionalProperties": value["type"]}))
    }

    pub fn object(&mut self, name: &str, properties: &Value) -> Value {
        self.add(json!({"$type": "ObjectType", "name": name, "properties": properties}))
    }

    /// Adds `Microsoft.Toys/<name>`.
    pub fn resource(&mut self, name: &str, scopes: u8, properties: &Value) {
        let body = self.object("Body", properties);
        let name = format!("Microsoft.Toys/{name}");
        self.add(json!({"$type": "ResourceType", "name": name, "body": body["type"], "writableScopes": scopes}));
    }

    /// The kind `Kite`, with these top-level properties and field entries.
    pub fn kite(mut self, properties: &Value, entries: &str) -> Result<Output> {
        self.resource("kites@2024-01-01", RESOURCE_GROUP, properties);
        self.generate(&format!("kinds: {{Kite: {{{KITE}, fields: {{{entries}}}}}}}"))
    }

    pub fn generate(&self, overlay: &str) -> Result<Output> {
        let folder = tempfile::tempdir()?;
        let root = folder.path();
        let mut resources = Self::default();
        let body = resources.object("Body", &json!({}));
        let name = "Microsoft.Resources/resourceGroups@2024-01-01";
        resources.add(json!({"$type": "ResourceType", "name": name, "body": body["type"], "writableScopes": 4}));

        write(&root.join("types/microsoft.resources/2024-01-01/types.json"), &json!(resources.0).to_string());
        for api_version in ["2024-01-01", "2025-01-01"] {
            write(&root.join(format!("types/microsoft.toys/{api_version}/types.json")), &json!(self.0).to_string());
        }
        write(&root.join("xtask/arm-types.yaml"), "[]");
        write(&root.join("crates/zaffre-catalog/generated/typed.txt"), "");
        write(&root.join("xtask/supplements.yaml"), SUPPLEMENTS);
        write(&root.join("xtask/overlay/resources.yaml"), RESOURCES);
        write(&root.join("xtask/overlay/toys.yaml"), overlay);
        write(&root.join("xtask/cluster-api.yaml"), "kinds: []");
        generate(root, &root.join("types"), root).map(Output)
    }
}

pub const KITE: &str = "type: Microsoft.Toys/kites, versions: [v20240101], storage: v20240101";

const RESOURCES: &str =
    "kinds: {ResourceGroup: {type: Microsoft.Resources/resourceGroups, versions: [v20240101], storage: v20240101}}";

/// Defines `Microsoft.Toys/yoyos`, which no type file has.
const SUPPLEMENTS: &str = "
- provider: Microsoft.Toys
  apiVersion: '2024-01-01'
  resources: {yoyos: Yoyo}
  objects:
    Yoyo: {cords: '[Cord] required maxItems=2', spin: integer readOnly, tags: '{string}'}
    Cord: {colour: string openEnum=Red|Blue, metres: integer minimum=1}
";

fn property_of(position: usize) -> Value {
    json!({"type": {"$ref": format!("#/{position}")}, "flags": 0})
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// The property with one more key, such as its flags or its description.
pub fn with(property: &Value, key: &str, value: impl Into<Value>) -> Value {
    let mut property = property.clone();
    property[key] = value.into();
    property
}

#[derive(Debug)]
pub struct Output(pub Files);

impl Output {
    pub fn kinds_file(&self) -> &str {
        &self.0[&format!("{GENERATED}/kinds/toys.azure.com.txt")]
    }

    pub fn arm_file(&self) -> &str {
        &self.0[&format!("{GENERATED}/arm/microsoft.toys.txt")]
    }

    /// The lines of an object of 2024-01-01, without the fields that every kind has.
    pub fn object(&self, name: &str) -> Vec<&str> {
        let is_common = |line: &&str| {
            ["azureName", "conditions", "operatorSpec", "owner"]
                .iter()
                .any(|role| line.ends_with(&format!("role={role}")))
        };
        block(self.kinds_file(), &format!("object {name}@2024-01-01"))
            .into_iter()
            .filter(|line| !is_common(line))
            .collect()
    }

    pub fn spec(&self) -> Vec<&str> {
        self.object("Kite.spec")
    }

    pub fn status(&self) -> Vec<&str> {
        self.object("Kite.status")
    }
}

pub fn block<'a>(file: &'a str, heading: &str) -> Vec<&'a str> {
    assert!(file.lines().any(|line| line == heading), "no {heading:?} in:\n{file}");
    file.lines().skip_while(|line| *line != heading).skip(1).map_while(|line| line.strip_prefix("  ")).collect()
}
