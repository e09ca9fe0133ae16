//! What the type files cannot say: which kinds to serve, and where the rules give the wrong field.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::naming;
use super::tweaks::{Key, Tweak};

pub struct Overlay {
    /// By file stem, which is the group without `.azure.com`.
    pub groups: BTreeMap<String, Group>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Group {
    /// Send `null` for every unset list and map.
    #[serde(default)]
    pub null_when_unset: bool,
    pub kinds: BTreeMap<String, Kind>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Kind {
    #[serde(rename = "type")]
    pub arm_type: String,
    pub plural: Option<String>,
    /// The type whose kind is the owner, where the parent type has no kind.
    pub owner: Option<String>,
    pub versions: Vec<String>,
    pub storage: String,
    /// For an api-version that has no type file, the one whose definitions stand in.
    #[serde(default)]
    pub borrow: BTreeMap<String, String>,
    #[serde(default = "usual_verbs")]
    pub verbs: Vec<Verb>,
    /// ARM takes only a UUID as the name.
    #[serde(default)]
    pub uuid_name: bool,
    /// The spec has `operatorSpec.namingConvention`.
    #[serde(default)]
    pub naming_convention: bool,
    /// Further keys of `operatorSpec`, each with the values that zaffre honours.
    #[serde(default)]
    pub options: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    pub secrets: Vec<Key>,
    /// Each key with the path in status that it copies, unless a quirk supplies it.
    #[serde(default)]
    pub config_maps: BTreeMap<Key, Option<String>>,
    #[serde(default)]
    pub fields: BTreeMap<Key, Vec<Tweak>>,
    /// Some versions were taken out after reading, so an entry may match no field.
    #[serde(skip)]
    pub is_partial: bool,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub enum Verb {
    Get,
    Head,
    Put,
    Delete,
}

fn usual_verbs() -> Vec<Verb> {
    vec![Verb::Get, Verb::Put, Verb::Delete]
}

impl Overlay {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut groups = BTreeMap::new();
        for entry in fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
            let path = entry?.path();
            if let Some(stem) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".yaml")) {
                groups.insert(stem.to_owned(), read_yaml(&path)?);
            }
        }
        Ok(Self { groups })
    }

    /// The kind that serves an ARM type, as `<group>/<Kind>`.
    pub fn kind_of(&self, arm_type: &str) -> Option<String> {
        self.groups.iter().find_map(|(stem, group)| {
            let (name, _) = group.kinds.iter().find(|(_, kind)| kind.arm_type.eq_ignore_ascii_case(arm_type))?;
            Some(format!("{}/{name}", naming::group(stem)))
        })
    }
}

pub fn read_yaml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let context = || format!("cannot read {}", path.display());
    serde_saphyr::from_str(&fs::read_to_string(path).with_context(context)?).with_context(context)
}
