//! Finds the type file that defines an ARM type.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::read_to_string;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use walkdir::WalkDir;

use super::definitions::{Resource, TypeFile, writable_in};
use super::naming;
use super::supplement::Supplement;

/// The type files under a folder. Each is read when first needed, as upstream has thousands.
#[derive(Default)]
pub struct Library {
    /// By the names of their two enclosing folders: the provider in lower case, and the api-version.
    files: BTreeMap<(String, String), Vec<LazyFile>>,
}

type LazyFile = (PathBuf, OnceCell<TypeFile>);

impl Library {
    pub fn scan(folder: &Path) -> Result<Self> {
        let mut library = Self::default();
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry.with_context(|| format!("cannot list {}", folder.display()))?.into_path();
            let mut names = path.iter().rev().map(|name| name.to_string_lossy().to_lowercase());
            if let (Some(file), Some(api_version), Some(provider)) = (names.next(), names.next(), names.next())
                && matches!(file.as_str(), "types.json" | "types.json.gz")
            {
                library.files.entry((provider, api_version)).or_default().push((path, OnceCell::new()));
            }
        }
        Ok(library)
    }

    /// Adds our own definitions, which count only where no type file has the type.
    pub fn add(&mut self, supplement: &Supplement) -> Result<()> {
        let Supplement { provider, api_version, .. } = supplement;
        let file = supplement.type_file().with_context(|| format!("the supplement for {provider}@{api_version}"))?;
        let key = (provider.to_lowercase(), api_version.to_lowercase());
        self.files.entry(key).or_default().push((PathBuf::new(), file.into()));
        Ok(())
    }

    pub fn find(&self, arm_type: &str, api_version: &str) -> Result<Option<Resource<'_>>> {
        let key = (naming::provider(arm_type), api_version.to_lowercase());
        for (path, cell) in self.files.get(&key).into_iter().flatten() {
            let file = if let Some(file) = cell.get() {
                file
            } else {
                let file = read(path, str::parse)?;
                cell.get_or_init(|| file)
            };
            if let Some(resource) = file.resource(arm_type, api_version) {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }

    /// Each `type@api-version` that a type file defines as writable.
    pub fn writable(&self) -> Result<Vec<String>> {
        let paths = self.files.values().flatten().map(|(path, _)| path).filter(|path| path.is_file());
        Ok(paths.map(|path| read(path, writable_in)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn get(&self, arm_type: &str, api_version: &str) -> Result<Resource<'_>> {
        self.find(arm_type, api_version)?.with_context(|| format!("no type file defines {arm_type}@{api_version}"))
    }
}

fn read<T>(path: &Path, parse: fn(&str) -> Result<T>) -> Result<T> {
    let text = if path.extension().is_some_and(|extension| extension == "gz") {
        File::open(path).and_then(|file| read_to_string(GzDecoder::new(file)))
    } else {
        fs::read_to_string(path)
    };
    text.map_err(Into::into).and_then(|text| parse(&text)).with_context(|| format!("cannot read {}", path.display()))
}
