//! Generates the catalog. `docs/catalog.md` describes the rules, the overlay and the output.

mod arm_facts;
mod cluster_api;
mod definitions;
mod fields;
mod kinds;
mod library;
mod naming;
mod overlay;
mod rules;
mod supplement;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod tweaks;
mod typed;
mod walk;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use arm_facts::Wanted;
use library::Library;
use overlay::Overlay;
use supplement::Supplement;

/// The folder that holds nothing but generated files.
const GENERATED: &str = "crates/zaffre-catalog/generated";

/// Texts by their paths in the repository.
type Files = BTreeMap<String, String>;

/// Replaces the generated files in the repository.
pub fn regenerate(repository: &Path, type_files: &Path, crd_files: &Path) -> Result<()> {
    let files = generate(repository, type_files, crd_files)?;
    let folder = repository.join(GENERATED);
    if folder.exists() {
        fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    for (path, text) in &files {
        let path = repository.join(path);
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, text))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    println!("Wrote {} files.", files.len());
    Ok(())
}

fn generate(repository: &Path, type_files: &Path, crd_files: &Path) -> Result<Files> {
    let overlay = Overlay::read(&repository.join("xtask/overlay"))?;
    let (library, mut typed) = (library(repository, type_files)?, typed_kinds(repository)?);
    typed.extend(&library)?;
    derive(repository, &overlay, &typed, &library, crd_files)
}

/// The typed kinds that are committed, which a new catalog must keep.
fn typed_kinds(repository: &Path) -> Result<typed::List> {
    let path = repository.join(GENERATED).join("typed.txt");
    typed::List::parse(&fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?)
}

fn library(repository: &Path, type_files: &Path) -> Result<Library> {
    let mut library = Library::scan(type_files)?;
    for supplement in overlay::read_yaml::<Vec<Supplement>>(&repository.join("xtask/supplements.yaml"))? {
        library.add(&supplement)?;
    }
    Ok(library)
}

fn derive(
    repository: &Path,
    overlay: &Overlay,
    typed: &typed::List,
    library: &Library,
    crd_files: &Path,
) -> Result<Files> {
    let more_types: Vec<String> = overlay::read_yaml(&repository.join("xtask/arm-types.yaml"))?;
    let mut wanted = more_types.iter().map(|name| name.parse()).collect::<Result<Vec<Wanted>>>()?;
    let mut files = Files::new();
    let mut all_kinds = Vec::new();
    for (name, group) in &overlay.groups {
        let generated = kinds::generate(name, group, overlay, library)?;
        files.insert(format!("{GENERATED}/kinds/{}.txt", naming::group(name)), generated.text);
        all_kinds.extend(generated.summaries);
        wanted.extend(generated.types);
    }
    let (text, summaries) =
        cluster_api::generate(&overlay::read_yaml(&repository.join("xtask/cluster-api.yaml"))?, crd_files)?;
    files.insert(format!("{GENERATED}/kinds/{}.txt", cluster_api::GROUP), text);
    all_kinds.extend(summaries);
    all_kinds.sort_by(|a, b| (&a.group, &a.name).cmp(&(&b.group, &b.name)));
    files.insert(format!("{GENERATED}/kinds.txt"), table::index(&all_kinds));
    files.insert("docs/kinds.md".to_owned(), table::page(&all_kinds));

    files.insert(format!("{GENERATED}/typed.txt"), typed.text());
    wanted.extend(typed.wanted()?);

    let facts = arm_facts::generate(&wanted, library)?;
    files.insert(format!("{GENERATED}/arm.txt"), facts.index);
    files.extend(facts.providers.into_iter().map(|(name, text)| (format!("{GENERATED}/arm/{name}.txt"), text)));
    Ok(files)
}
