//! The resources that are tested, one of each type.

use anyhow::Context as _;
use serde::Deserialize;
use serde_json::Value;
use zaffre_model::ArmId;

use super::client::Resource;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sample {
    #[serde(rename = "type")]
    pub arm_type: String,
    /// The names of its parents and its own, apart by slashes.
    name: String,
    body: Value,
}

/// What the placeholders of the samples stand for in this run.
pub(super) struct Words<'a> {
    pub group: ArmId,
    pub location: &'a str,
    pub unique: &'a str,
}

pub(super) fn families() -> anyhow::Result<Vec<Vec<Sample>>> {
    serde_saphyr::from_str(include_str!("samples.yaml")).context("cannot read samples.yaml")
}

impl Sample {
    pub fn fill(&self, words: &Words, principal: &str) -> anyhow::Result<(Resource, Value)> {
        let guid = uuid::Uuid::new_v4().to_string();
        let values = [
            ("<group>", words.group.as_str()),
            ("<location>", words.location),
            ("<unique>", words.unique),
            ("<principal>", principal),
            ("<guid>", &guid),
        ];
        let fill = |text: &str| values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value));
        let (provider, types) = self.arm_type.split_once('/').context("a type begins with its provider")?;
        let levels: Vec<_> = types.split('/').zip(self.name.split('/')).flat_map(<[_; 2]>::from).collect();
        let id = fill(&format!("<group>/providers/{provider}/{}", levels.join("/"))).parse()?;
        Ok((Resource::new(id)?, serde_json::from_str(&fill(&self.body.to_string()))?))
    }
}
