//! Kubernetes stores free-form JSON 10,000 levels deep, and our parser stops at 128 to spare the stack.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

/// This is well past the limit on a spec, so a pass still finds that a cut object is too deep, and says so.
const KEPT_LEVELS: usize = 100;

/// Parses JSON of any depth, so that one object cannot make a whole list unreadable. What lies too deep becomes null.
pub fn parse_cut(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).or_else(|_| parse(text, KEPT_LEVELS))
}

fn parse(text: &str, levels: usize) -> serde_json::Result<Value> {
    let inner = |raw: &RawValue| parse(raw.get(), levels - 1);
    match text.trim_start().as_bytes().first() {
        Some(b'{' | b'[') if levels == 0 => Ok(Value::Null),
        Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(inner).collect(),
        Some(b'{') => {
            let fields = serde_json::from_str::<BTreeMap<String, &RawValue>>(text)?;
            fields.into_iter().map(|(name, raw)| Ok((name, inner(raw)?))).collect()
        }
        _ => serde_json::from_str(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_too_deep_is_cut() {
        let deep = format!("{}1{}", r#"{"a":["#.repeat(5000), "]}".repeat(5000));
        let list = parse_cut(&format!(r#" [{deep}, {{"b": "[{{"}}]"#)).unwrap();
        assert_eq!(list[1]["b"], "[{");
        assert_eq!(list.pointer(&format!("/0{}/a", "/a/0".repeat(49))), Some(&Value::Null));
        assert!(parse_cut("[1,").is_err());
    }
}
