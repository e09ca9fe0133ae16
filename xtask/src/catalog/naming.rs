//! The rules that give Kubernetes names to ARM's. They reproduce the names of Azure Service Operator.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a valid constant")
}

/// The API group of an overlay file.
pub fn group(file_stem: &str) -> String {
    format!("{file_stem}.azure.com")
}

/// The provider of an ARM type, in lower case.
pub fn provider(arm_type: &str) -> String {
    arm_type.split_once('/').map_or(arm_type, |(provider, _)| provider).to_lowercase()
}

/// The type that an ARM type is nested in.
pub fn parent_type(arm_type: &str) -> Option<&str> {
    arm_type.rsplit_once('/').map(|(parent, _)| parent).filter(|parent| parent.contains('/'))
}

pub fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|end| kind.ends_with(end)) => format!("{kind}es"),
        _ => format!("{kind}s"),
    }
}

/// The word of a kind's name for one segment of an ARM type, such as `AuthorizationRule` for `authorizationRules`.
pub fn kind_word(segment: &str) -> String {
    static KEPT: LazyLock<Regex> = LazyLock::new(|| regex("(?i)(ss|us|is|dns|series|alias)$"));
    static LONG_ENDING: LazyLock<Regex> = LazyLock::new(|| regex("(?i)(ss|x|[^a]ch|sh|alias|status)es$"));
    let singular = match segment.strip_suffix("ies") {
        _ if KEPT.is_match(segment) => segment.to_owned(),
        Some(stem) => format!("{stem}y"),
        None if LONG_ENDING.is_match(segment) => segment[..segment.len() - 2].to_owned(),
        None => segment.strip_suffix('s').unwrap_or(segment).to_owned(),
    };
    capitalized(&singular)
}

/// The letters and digits of a text, with a capital at the start of each word.
fn capitalized(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.flat_map(|word| [word[..1].to_ascii_uppercase(), word[1..].to_owned()]).collect()
}

/// The api-version that a Kubernetes version stands for.
pub fn api_version(version: &str) -> Result<String> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| regex(r"^v(?:1api)?(\d{4})(\d\d)(\d\d)([a-z]+)?$"));
    let parts = VERSION
        .captures(version)
        .with_context(|| format!("{version} is not a version such as v20240301 or v1api20240301preview"))?;
    Ok(parts.iter().skip(1).flatten().map(|part| part.as_str()).collect::<Vec<_>>().join("-"))
}

/// Whether a string holds an ARM id. The type files do not say, so this goes by their wording.
pub fn is_reference(name: &str, description: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| regex("^id$|(?i-u:(resource|arm|subnet)ids?)$"));
    static DESCRIPTION: LazyLock<Regex> =
        LazyLock::new(|| regex("(?i-u)/subscriptions/|ARM (resource )?ID|resource ?ID|resource identifier"));
    NAME.is_match(name) || DESCRIPTION.is_match(description)
}

pub fn is_password(name: &str) -> bool {
    name.to_lowercase().ends_with("password")
}

/// The field that takes a reference in place of an ARM id.
pub fn reference(name: &str, several: bool) -> String {
    if name.eq_ignore_ascii_case("id") {
        return "reference".to_owned();
    }
    let stem = ["Ids", "IDs", "Id", "ID"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    format!("{stem}{}", if several { "References" } else { "Reference" })
}

/// The field of a variant: its discriminator value in camel case.
pub fn variant(value: &str) -> String {
    let mut name = capitalized(value);
    let capitals = name.bytes().take_while(u8::is_ascii_uppercase).count();
    // In `HDInsight`, the last of the capitals starts the second word.
    let starts_word = capitals > 1 && name.as_bytes().get(capitals).is_some_and(u8::is_ascii_lowercase);
    name[..capitals - usize::from(starts_word)].make_ascii_lowercase();
    name
}

/// The name of a flattened field whose own name is taken.
pub fn displaced(container: &str, name: &str) -> String {
    let mut letters = name.chars();
    let first = letters.next().map(|first| first.to_ascii_lowercase());
    format!("{container}_{}", first.into_iter().chain(letters).collect::<String>())
}
