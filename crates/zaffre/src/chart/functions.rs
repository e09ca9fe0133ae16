//! The functions of Helm's templates that the chart uses.

use anyhow::bail;
use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

pub(super) fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_on) => *is_on,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty(),
    }
}

/// A value as a template prints it.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(super) fn call(name: &str, arguments: &[Value]) -> anyhow::Result<Value> {
    use Value::{Array, Null, Object, String as Text};
    Ok(match (name, arguments) {
        (".Files.Get", [Text(path)]) => super::file(path)?.into(),
        ("fail", [Text(message)]) => bail!("{message}"),

        ("not", [value]) => (!is_true(value)).into(),
        ("eq", [left, right]) => (left == right).into(),
        ("ne", [left, right]) => (left != right).into(),
        ("default", [fallback, value]) => if is_true(value) { value } else { fallback }.clone(),

        ("print", values) => values.iter().map(text).collect::<String>().into(),
        ("contains", [Text(part), Text(whole)]) => whole.contains(part).into(),
        ("join", [Text(separator), Array(items)]) => items.iter().map(text).collect::<Vec<_>>().join(separator).into(),
        ("join", [Text(_), single]) => text(single).into(),
        ("replace", [Text(old), Text(new), Text(whole)]) => whole.replace(old, new).into(),
        // As in Helm, what is no regular expression matches nothing.
        ("regexMatch", [Text(pattern), Text(whole)]) => Regex::new(pattern).is_ok_and(|it| it.is_match(whole)).into(),
        ("nindent", [Value::Number(width), Text(lines)]) => {
            let new_line = format!("\n{}", " ".repeat(width.to_string().parse::<u8>()?.into()));
            format!("\n{lines}").replace('\n', &new_line).into()
        }
        ("b64enc", [Text(plain)]) => BASE64_STANDARD.encode(plain).into(),
        ("sha256sum", [Text(plain)]) => hex::encode(Sha256::digest(plain)).into(),
        ("toJson", [value]) => value.to_string().into(),
        ("fromJson" | "fromJsonArray", [Text(json)]) => serde_json::from_str(json)?,

        ("list", items) => items.into(),
        ("uniq", [Array(items)]) => {
            items.iter().enumerate().filter(|(at, item)| !items[..*at].contains(item)).map(|it| it.1.clone()).collect()
        }
        ("without", [Array(items), unwanted]) => items.iter().filter(|item| *item != unwanted).cloned().collect(),
        ("sortAlpha", [Array(items)]) => {
            let mut texts: Vec<_> = items.iter().map(text).collect();
            texts.sort();
            texts.into()
        }

        ("dict", pairs) => pairs.chunks_exact(2).map(|pair| (text(&pair[0]), pair[1].clone())).collect(),
        ("get", [Object(map), Text(key)]) => map.get(key).cloned().unwrap_or_default(),
        ("keys", [Object(map)]) => map.keys().cloned().collect(),
        ("omit", [Object(map), Text(key)]) => map.clone().into_iter().filter(|(own, _)| own != key).collect(),
        // The chart merges only flat maps.
        ("merge", [Object(winner), other @ (Object(_) | Null)]) => {
            other.as_object().cloned().unwrap_or_else(Map::new).into_iter().chain(winner.clone()).collect()
        }
        _ => bail!("only Helm can call {name}, or its arguments are wrong"),
    })
}
