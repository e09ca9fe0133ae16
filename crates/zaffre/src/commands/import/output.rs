//! Imported objects as YAML, in one text or a file each.

use std::fs;
use std::path::Path;

use anyhow::Context;
use serde_json::Value;
use zaffre_plan::import::Imported;

pub fn yaml(imported: &[Imported]) -> anyhow::Result<String> {
    crate::show::manifests::yaml(imported.iter().map(|one| &one.object))
}

pub fn to_file(imported: &[Imported], file: &Path) -> anyhow::Result<()> {
    fs::write(file, yaml(imported)?).with_context(|| format!("cannot write {}", file.display()))
}

pub fn to_folder(imported: &[Imported], folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    imported.chunks(1).try_for_each(|one| {
        let [kind, name] = ["/kind", "/metadata/name"].map(|at| one[0].object.pointer(at).and_then(Value::as_str));
        let file = format!("{}_{}.yaml", kind.unwrap_or_default().to_lowercase(), name.unwrap_or_default());
        to_file(one, &folder.join(file))
    })
}
