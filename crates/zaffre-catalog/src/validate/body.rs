//! Checks a body of ARM against the definition of its type.
//!
//! It allows all that ARM does: keys and choices in any case, read-only properties, and one scalar for another that it
//! converts to. Patterns are left to Azure, since those of the definitions are often narrower than its own.

use serde_json::{Map, Value};
use zaffre_model::Mistake;

use super::{Checker, likely_word, type_of};
use crate::arm::{Object, ResourceType, Shape};

/// Everything that is wrong with a body, which lies at `path` in its object. A null stands for a value that comes later.
pub fn validate_body(definition: &ResourceType, body: &Value, path: &str) -> Vec<Mistake> {
    let mut checker = Checker { version: definition.api_version, path: path.to_owned(), mistakes: Vec::new() };
    let mut body = body.clone();
    // These come from the URL, and Azure passes over what a body says of them.
    if let Some(fields) = body.as_object_mut() {
        fields.extend(["apiVersion", "id", "name", "type"].map(|name| (name.to_owned(), Value::Null)));
    }
    checker.arm_value(Shape::Object(definition.body), &body);
    checker.mistakes
}

impl Checker {
    fn arm_value(&mut self, shape: Shape, value: &Value) {
        match (shape, value) {
            (Shape::Any, _) | (_, Value::Null) | (Shape::Boolean, Value::Bool(_)) => {}
            (Shape::Boolean, Value::String(text)) if text.to_lowercase().parse::<bool>().is_ok() => {}
            (Shape::Number(limits), Value::Number(number)) => self.number(limits, number),
            (Shape::Number(limits), Value::String(text)) if let Ok(number) = text.parse() => {
                self.number(limits, &number);
            }
            (Shape::String(_), Value::Number(_) | Value::Bool(_)) => self.arm_value(shape, &value.to_string().into()),
            (Shape::String(limits), Value::String(text)) => {
                let choices = || limits.values.iter().filter_map(Value::as_str);
                if !limits.open && !limits.values.is_empty() && !choices().any(|it| it.eq_ignore_ascii_case(text)) {
                    self.not_a_choice(limits, likely_word(text, choices()));
                }
                self.count(text.chars().count(), limits.min_length, limits.max_length, "character");
            }
            (Shape::Array(item, limits), Value::Array(items)) => {
                self.count(items.len(), limits.min_items, limits.max_items, "item");
                for (index, value) in items.iter().enumerate() {
                    self.at(format_args!("[{index}]"), |checker| checker.arm_value(*item, value));
                }
            }
            (Shape::Map(entry), Value::Object(entries)) => {
                for (key, value) in entries {
                    self.at_key(key, |checker| checker.arm_value(*entry, value));
                }
            }
            (Shape::Object(object), Value::Object(given)) => self.arm_object(object.get(), given),
            _ => self.report(format!("must be {}, not {}", expected(shape), type_of(value))),
        }
    }

    fn arm_object(&mut self, base: &'static Object, given: &Map<String, Value>) {
        let find = |name: &str| given.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        let variant = base.discriminator.and_then(|name| base.variant(find(name)?.as_str()?));
        // Azure adds variants within an api-version, and nothing tells which properties such a one has.
        let is_open = base.discriminator.is_some() && variant.is_none();
        let object = variant.unwrap_or(base);
        for (key, value) in given.iter().filter(|(_, value)| !value.is_null()) {
            self.at_key(key, |checker| match (object.property(key), object.additional) {
                (Some(property), _) if !property.read_only => checker.arm_value(property.shape, value),
                (None, Some(shape)) => checker.arm_value(shape, value),
                (None, None) if !is_open => {
                    let likely = likely_word(key, object.properties.iter().map(|property| property.name));
                    checker.report(Mistake::suggesting(
                        format!("is not a field of api-version {}", checker.version),
                        likely,
                    ));
                }
                _ => {}
            });
        }
        let required = object.properties.iter().filter(|property| property.required && !property.read_only);
        let names = required.map(|property| property.name).chain(base.discriminator.filter(|_| is_open));
        for name in names.filter(|name| find(name).is_none()) {
            self.at_key(name, |checker| checker.report(Mistake::missing()));
        }
    }
}

fn expected(shape: Shape) -> &'static str {
    match shape {
        Shape::Boolean => "true or false",
        Shape::Number(_) => "a number",
        Shape::String(_) => "a string",
        Shape::Array(..) => "a list",
        Shape::Any | Shape::Map(_) | Shape::Object(_) => "an object",
    }
}
