//! Checks values against the chart's JSON Schema.

use anyhow::bail;
use regex::Regex;
use serde_json::Value;

use super::functions::text;

/// Each names its place and never a value, which may be a secret.
pub(super) fn mistakes(schema: &Value, values: &Value) -> anyhow::Result<Vec<String>> {
    let mut mistakes = Vec::new();
    check(schema, values, "", &mut mistakes)?;
    Ok(mistakes)
}

fn check(schema: &Value, value: &Value, place: &str, mistakes: &mut Vec<String>) -> anyhow::Result<()> {
    let inside = |key: &str| if place.is_empty() { key.to_owned() } else { format!("{place}.{key}") };
    if *schema == false {
        mistakes.push(format!("{place}: there is no such value"));
    }
    for (keyword, rule) in schema.as_object().into_iter().flatten() {
        if let Some(expected) = unmet(keyword, rule, value)? {
            mistakes.push(format!("{place}: expected {expected}"));
        }
    }
    for key in schema["required"].as_array().into_iter().flatten().map(text) {
        if value.as_object().is_some_and(|map| !map.contains_key(&key)) {
            mistakes.push(format!("{}: expected a value, but it is missing or null", inside(&key)));
        }
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        let of_inner = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
        check(of_inner, inner, &inside(key), mistakes)?;
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        check(&schema["items"], item, &format!("{place}[{index}]"), mistakes)?;
    }
    Ok(())
}

/// What a rule expects, if the value is not that.
fn unmet(keyword: &str, rule: &Value, value: &Value) -> anyhow::Result<Option<String>> {
    let choices = rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice);
    let listed = || choices.iter().map(text).collect::<Vec<_>>().join(" or ");
    Ok(match keyword {
        "type" => (!choices.iter().any(|name| has_type(value, &text(name)))).then(listed),
        "enum" => (!choices.contains(value)).then(|| format!("one of {rule}")),
        "minimum" => (value.is_number() && value.as_f64() < rule.as_f64()).then(|| format!("at least {rule}")),
        "maximum" => (value.as_f64() > rule.as_f64()).then(|| format!("at most {rule}")),
        "pattern" => {
            let pattern = Regex::new(&text(rule))?;
            value.as_str().is_some_and(|given| !pattern.is_match(given)).then(|| format!("a match of {pattern}"))
        }
        "$schema" | "additionalProperties" | "description" | "items" | "properties" | "required" => None,
        _ => bail!("the schema's keyword {keyword} is not supported"),
    })
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || name == "integer" && !number.is_f64(),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}
