//! The values that a user gives, in files and as `--set`, merged as Helm does.

use std::path::Path;

use anyhow::{Context as _, bail, ensure};
use serde_json::{Value, json};

/// What is to replace the chart's defaults.
pub struct Values(Value);

impl Default for Values {
    fn default() -> Self {
        Self(json!({}))
    }
}

impl Values {
    /// Adds a YAML file.
    pub fn read(&mut self, path: &Path) -> anyhow::Result<()> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        // The lines around a mistake may hold a secret.
        let options = serde_saphyr::options! { with_snippet: false };
        match serde_saphyr::from_str_with_options(&text, options).with_context(|| path.display().to_string())? {
            Value::Null => {}
            map @ Value::Object(_) => merge(&mut self.0, map),
            _ => bail!("{} must hold a map of values", path.display()),
        }
        Ok(())
    }

    /// Adds `a.b=1,list={x,y}`. Unless they are `all_text`, whole numbers, booleans and null are taken as such.
    pub fn set(&mut self, assignments: &str, all_text: bool) -> anyhow::Result<()> {
        let scalar = |text: &str| if all_text { unescaped(text).into() } else { typed(unescaped(text)) };
        let mut rest = assignments;
        while !rest.is_empty() {
            let (key, after) = cut(rest, '=').context("expected KEY=VALUE; write a comma in a value as \\,")?;
            ensure!(!key.contains('['), "{key} has an index; give a list as {{a,b}}, or in a file");
            let value;
            (value, rest) = if let Some(opened) = after.strip_prefix('{') {
                let (items, after) = cut(opened, '}').with_context(|| format!("the list of {key} has no }}"))?;
                let items = split(items, ',').into_iter().filter(|item| !item.is_empty());
                (items.map(scalar).collect(), after.strip_prefix(',').unwrap_or(after))
            } else {
                let (text, after) = cut(after, ',').unwrap_or((after, ""));
                (scalar(text), after)
            };
            let path = split(key, '.').into_iter().rev();
            merge(&mut self.0, path.fold(value, |inner, field| json!({ unescaped(field): inner })));
        }
        Ok(())
    }

    pub(super) fn over(self, mut defaults: Value) -> Value {
        merge(&mut defaults, self.0);
        drop_nulls(&mut defaults);
        defaults
    }
}

fn merge(base: &mut Value, changes: Value) {
    match (base, changes) {
        (Value::Object(base), Value::Object(changes)) => {
            for (key, change) in changes {
                merge(base.entry(key).or_insert(Value::Null), change);
            }
        }
        (base, change) => *base = change,
    }
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(map) = value {
        map.retain(|_, inner| !inner.is_null());
        map.values_mut().for_each(drop_nulls);
    }
}

/// Like `split_once`, but passes over what a backslash escapes.
fn cut(text: &str, sign: char) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    text.split_once(|character| {
        let is_it = character == sign && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_it
    })
}

fn split(mut text: &str, sign: char) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some((part, rest)) = cut(text, sign) {
        parts.push(part);
        text = rest;
    }
    parts.push(text);
    parts
}

fn unescaped(text: &str) -> String {
    text.split(r"\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join(r"\")
}

fn typed(text: String) -> Value {
    match (text.to_lowercase().as_str(), text.parse::<i64>()) {
        ("true", _) => true.into(),
        ("false", _) => false.into(),
        ("null", _) => Value::Null,
        (_, Ok(number)) if text == "0" || !text.starts_with('0') => number.into(),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assignments_are_read_as_helm_reads_them() {
        let mut values = Values::default();
        values.set(r"a.b=1,a.c={x,007},gone=null,d\.e=k=v\,w,f=", false).unwrap();
        values.set("g=true", true).unwrap();
        let expected = json!({"a": {"b": 1, "c": ["x", "007"], "z": 2}, "d.e": "k=v,w", "f": "", "g": "true"});
        assert_eq!(values.over(json!({"a": {"b": 0, "z": 2}, "gone": 1})), expected);
        for text in ["a", "a=1,b", "a[0]=1", "a={x"] {
            assert!(Values::default().set(text, false).is_err(), "{text}");
        }
    }
}
