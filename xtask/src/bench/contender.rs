//! What is measured: zaffre, or a peer that a folder describes.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};
use serde::Deserialize;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([A-Za-z_]+)\}").expect("it is a constant"));

/// The contents of a `peer.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contender {
    pub name: String,
    pub programs: Vec<Program>,
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub command: PathBuf,
    #[serde(default)]
    pub manifests: Vec<PathBuf>,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

impl Program {
    pub fn serves_webhooks(&self) -> bool {
        self.args.iter().chain(self.env.values()).any(|text| text.contains("{webhook_port}"))
    }
}

impl Contender {
    pub fn zaffre(binary: &Path, flags: &[&str], settings: &[(String, String)]) -> Self {
        let args = ["run", "--health-addr=127.0.0.1:{health_port}"].iter().chain(flags).map(ToString::to_string);
        let mut env = BTreeMap::from([("AZURE_SYNC_PERIOD".to_owned(), "{sync_period}".to_owned())]);
        env.extend(settings.iter().cloned());
        let program = Program { command: binary.to_owned(), manifests: Vec::new(), args: args.collect(), env };
        Self { name: "zaffre".to_owned(), programs: vec![program], folder: PathBuf::new() }
    }

    pub fn peer(folder: &Path) -> Result<Self> {
        let file = folder.join("peer.yaml");
        let read = || -> Result<Self> {
            let peer: Self = serde_saphyr::from_str(&std::fs::read_to_string(&file)?)?;
            ensure!(!peer.programs.is_empty(), "it has no programs");
            Ok(Self { folder: path::absolute(folder)?, ..peer })
        };
        read().with_context(|| format!("cannot use {}", file.display()))
    }
}

/// The values of `{name}` in a program's arguments, environment and manifests.
pub struct Placeholders(pub BTreeMap<String, String>);

impl Placeholders {
    pub fn fill(&self, text: &str) -> Result<String> {
        for found in PLACEHOLDER.captures_iter(text) {
            ensure!(self.0.contains_key(&found[1]), "{text:?} has the unknown placeholder {}", &found[0]);
        }
        Ok(self.fill_known(text))
    }

    /// Leaves other braces alone, of which the descriptions in CRDs have many.
    pub fn fill_known(&self, text: &str) -> String {
        let value = |found: &Captures| self.0.get(&found[1]).map_or(&found[0], String::as_str).to_owned();
        PLACEHOLDER.replace_all(text, value).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_placeholder_is_refused_in_arguments_and_kept_in_manifests() {
        let values = Placeholders([("port".to_owned(), "{port}80".to_owned())].into());
        assert_eq!(values.fill("--at=:{port}").unwrap(), "--at=:{port}80");
        assert_eq!(values.fill("{prot}").unwrap_err().to_string(), r#""{prot}" has the unknown placeholder {prot}"#);
        assert_eq!(values.fill_known("/{id}/{port}/{}"), "/{id}/{port}80/{}");
    }
}
