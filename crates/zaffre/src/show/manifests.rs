//! Objects as the YAML that users keep.

use std::fmt::Write;

use anyhow::Context;
use serde_json::Value;
use zaffre_command::terminal;

pub fn yaml<'a>(objects: impl IntoIterator<Item = &'a Value>) -> anyhow::Result<String> {
    Ok(objects.into_iter().map(document).collect::<anyhow::Result<Vec<_>>>()?.join("---\n"))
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
