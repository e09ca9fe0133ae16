//! Paths as text, such as `properties.rules[ssh].priority` and `tags."cost center"`. They are stored, so the way
//! they are written must never change.

use std::fmt::Write as _;

use serde_json::Value;
use zaffre_model::{FieldPath, Step};

/// The steps as text. A key or a name that could be misread is quoted as JSON.
pub(super) fn write(steps: &[Step]) -> String {
    let quoted = |word: &str, reserved: &str| {
        let is_plain = !word.is_empty() && !word.contains(|c: char| c.is_control() || reserved.contains(c));
        if is_plain { word.to_owned() } else { Value::from(word).to_string() }
    };
    let mut text = String::new();
    for step in steps {
        let dot = if text.is_empty() { "" } else { "." };
        // Writing to a string cannot fail.
        _ = match step {
            Step::Key(key) => write!(text, "{dot}{}", quoted(key, ".[]\" ")),
            Step::Named(name) => write!(text, "[{}]", quoted(name, "]\"")),
            Step::Index(index) => write!(text, "[{index}]"),
            Step::Each => write!(text, "[]"),
        };
    }
    text
}

/// The steps at the start of `text`, and what follows them from a space on. An index is read as a name.
pub(super) fn read(mut text: &str) -> (Vec<Step>, &str) {
    let mut steps = Vec::new();
    while !text.is_empty() && !text.starts_with(' ') {
        if let Some(rest) = text.strip_prefix("[]") {
            steps.push(Step::Each);
            text = rest;
        } else if let Some(rest) = text.strip_prefix('[') {
            let (name, rest) = word(rest, &[']']);
            steps.push(Step::Named(name));
            text = rest.strip_prefix(']').unwrap_or(rest);
        } else {
            let (key, rest) = word(text.strip_prefix('.').unwrap_or(text), &['.', '[', ' ']);
            steps.push(Step::Key(key));
            text = rest;
        }
    }
    (steps, text)
}

/// The paths that a user has listed, one after each comma or on each line. `[*]` stands for every item, as `[]` does.
pub fn parse_paths(text: &str) -> Result<Vec<FieldPath>, String> {
    let parse = |typed: &str| {
        let (steps, rest) = read(typed);
        let is_blank = |step: &Step| matches!(step, Step::Key(key) if key.is_empty());
        let is_of_body = matches!(steps.first(), Some(Step::Key(key)) if key != "spec");
        if !rest.is_empty() || steps.iter().any(is_blank) || !is_of_body {
            return Err(
                "expected paths of Azure's body, such as properties.networkAcls, with commas between them".to_owned()
            );
        }
        let any_item = |step| match step {
            Step::Named(name) if name == "*" || name.parse::<usize>().is_ok() => Step::Each,
            other => other,
        };
        Ok(FieldPath(steps.into_iter().map(any_item).collect()))
    };
    text.split([',', '\n']).map(str::trim).filter(|typed| !typed.is_empty()).map(parse).collect()
}

fn word<'a>(text: &'a str, ends: &[char]) -> (String, &'a str) {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    if text.starts_with('"')
        && let Some(Ok(word)) = strings.next()
    {
        return (word, &text[strings.byte_offset()..]);
    }
    let (word, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
    (word.to_owned(), rest)
}

/// The steps in lower case, by which paths of different times are compared.
pub(super) fn folded(steps: &[Step]) -> Vec<Step> {
    let fold = |step: &Step| match step {
        Step::Key(key) => Step::Key(key.to_lowercase()),
        Step::Named(name) => Step::Named(name.to_lowercase()),
        other => other.clone(),
    };
    steps.iter().map(fold).collect()
}

/// Whether two keys or names are the same but for case.
pub(super) fn same_word(one: &str, other: &str) -> bool {
    if one.is_ascii() && other.is_ascii() {
        one.eq_ignore_ascii_case(other)
    } else {
        one.to_lowercase() == other.to_lowercase()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_is_pinned() {
        let key = |key: &str| Step::Key(key.into());
        let steps = [key("rules"), Step::Named("a.b".into()), key("ports"), Step::Each, key("x.io/y")];
        assert_eq!(write(&steps), r#"rules[a.b].ports[]."x.io/y""#);
    }

    #[test]
    fn any_key_and_name_is_read_back() {
        for word in ["plain", "", "a.b", "a b", " =1", "a]b", "[]", "\"", "\\", "line\nbreak", "größe"] {
            let steps = vec![Step::Key(word.into()), Step::Named(word.into()), Step::Each, Step::Key(word.into())];
            let text = format!("{} *2", write(&steps));
            assert_eq!(read(&text), (steps, " *2"), "{word:?}");
        }
    }
}
