//! Imported objects as YAML, in one text or a file each.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Context;
use serde_json::Value;
use zaffre_command::terminal;
use zaffre_plan::import::Imported;

pub fn yaml(imported: &[Imported]) -> anyhow::Result<String> {
    Ok(imported.iter().map(|one| document(&one.object)).collect::<anyhow::Result<Vec<_>>>()?.join("---\n"))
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

fn document(object: &Value) -> anyhow::Result<String> {
    let text = serde_saphyr::to_string(object).context("cannot write YAML")?;
    let reads_back =
        || zaffre_manifest::parse("", &text).is_ok_and(|read| read.iter().map(|own| &own.object).eq([object]));
    if !text.contains(terminal::drives_terminal) && reads_back() {
        return Ok(text);
    }
    // JSON is YAML too, and can escape any text.
    let mut escaped = String::new();
    for character in format!("{object:#}\n").chars() {
        if terminal::drives_terminal(character) {
            write!(escaped, "\\u{:04x}", u32::from(character))?;
        } else {
            escaped.push(character);
        }
    }
    Ok(escaped)
}
