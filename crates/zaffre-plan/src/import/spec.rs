//! The spec of a kind, from the writable part of a live body.

use serde_json::{Map, Value, json};
use zaffre_catalog::{Field, Object, Role, Shape, Version, validate};

use super::Draft;
use crate::compare::is_blank;
use crate::drop_nulls;

const CREATE_MODE: &str = "createMode";
/// Settings that turn sign-in by password off, as JSON Pointers from the object that holds the login.
const PASSWORDLESS: [&str; 3] = [
    "/administrators/azureADOnlyAuthentication",
    "/azureADOnlyAuthentication",
    "/linuxConfiguration/disablePasswordAuthentication",
];

/// A valid spec with the `given` fields, or the reason why there is none.
pub(super) fn of_kind(
    version: &Version,
    given: Map<String, Value>,
    body: &Value,
    draft: &mut Draft,
) -> Result<Value, String> {
    Inverse { version, draft }.object(version.spec, given, body, "")
}

struct Inverse<'a, 'b> {
    version: &'a Version,
    draft: &'a mut Draft<'b>,
}

impl Inverse<'_, '_> {
    fn object(
        &mut self,
        object: &'static Object,
        mut spec: Map<String, Value>,
        live: &Value,
        pointer: &str,
    ) -> Result<Value, String> {
        // Azure forgets how a resource was created, and the plain way needs nothing that it does not show.
        if object.discriminator == Some(CREATE_MODE) && live[CREATE_MODE].is_null() {
            let mut plain = live.clone();
            plain[CREATE_MODE] = "Default".into();
            return self.object(object, spec, &plain, pointer);
        }
        let case = object.discriminator.and_then(|key| entry(live, key)?.as_str());
        for field in object.fields {
            let Some(arm) = field.arm else { continue };
            let is_other_case = |own: &str| !case.is_some_and(|case| case.eq_ignore_ascii_case(own));
            if matches!(field.role, Some(Role::Variant(own)) if is_other_case(own)) {
                continue;
            }
            let here = arm.iter().fold(pointer.to_owned(), |way, key| format!("{way}/{key}"));
            match self.field(field, arm, live, &here) {
                Ok(value) => spec.extend(value.map(|value| (field.name.to_owned(), value))),
                Err(why) if field.required || arm.is_empty() => return Err(why),
                Err(why) => self.leave_out(&here, &why),
            }
        }
        if object.discriminator.is_some()
            && !object.fields.iter().any(|own| is_variant(own) && spec.contains_key(own.name))
        {
            return Err(format!("the kind has no case for {}", if pointer.is_empty() { "it" } else { pointer }));
        }
        // Of two fields for one place, the reference or the Secret says more than the plain text.
        for field in object.fields.iter().filter(|field| field.role.is_none()) {
            if field.exclusive_with.or(field.overridden_by).is_some_and(|rival| spec.contains_key(rival)) {
                spec.remove(field.name);
            }
        }
        self.without_mistakes(object, spec.into(), pointer)
    }

    /// The spec less the optional fields whose values the kind refuses.
    fn without_mistakes(&mut self, object: &'static Object, mut spec: Value, pointer: &str) -> Result<Value, String> {
        for mistake in validate(&Version { spec: object, ..*self.version }, &spec) {
            let field =
                object.fields.iter().find(|field| mistake.path.steps().get(1).is_some_and(|key| key == field.name));
            let arm = field.and_then(|field| field.arm).unwrap_or_default();
            let here = arm.iter().fold(pointer.to_owned(), |way, key| format!("{way}/{key}"));
            let Some(field) = field.filter(|field| !field.required && !arm.is_empty()) else {
                let place = if arm.is_empty() { mistake.path.as_str() } else { &here };
                return Err(format!("{place} {}", mistake.words()));
            };
            // Azure shows zero for a number that was never set, even where zero is not allowed.
            if spec.as_object_mut().and_then(|fields| fields.remove(field.name)).is_some_and(|value| value != 0) {
                // The advice is for the author of a manifest, so it is not repeated.
                self.leave_out(&here, &format!("it {}", mistake.message));
            }
        }
        Ok(spec)
    }

    fn leave_out(&mut self, pointer: &str, why: &str) {
        self.draft
            .secret_keys
            .retain(|place, _| !place.strip_prefix(pointer).is_some_and(|rest| rest.starts_with('/')));
        self.draft.warnings.push(format!("{pointer} is left out, since {why}"));
    }

    fn field(&mut self, field: &Field, arm: &[&str], live: &Value, pointer: &str) -> Result<Option<Value>, String> {
        let at = |path: &[&str]| path.iter().try_fold(live, |value, key| entry(value, key));
        let shown = at(arm).filter(|value| !is_blank(value) || field.required);
        let is_implied = || arm.split_last().is_some_and(|(key, way)| at(way).is_some_and(|own| has_login(own, key)));
        let value = match (field.role, shown) {
            (Some(Role::ConfigMapInput), _) => return Ok(None),
            (Some(Role::Secret), None) if field.required || is_implied() => self.draft.secret(pointer),
            (_, None) if field.required && !matches!(field.shape, Shape::String(_)) => match field.shape {
                Shape::Array(..) => json!([]),
                _ => self.value(field.shape, field.role, &json!({}), pointer)?,
            },
            (_, None) => return Ok(None),
            (role, Some(shown)) => self.value(field.shape, role, shown, pointer)?,
        };
        Ok((field.required || is_variant(field) || !is_blank(&value)).then_some(value))
    }

    fn value(&mut self, shape: Shape, role: Option<Role>, live: &Value, pointer: &str) -> Result<Value, String> {
        Ok(match (shape, role, live) {
            (Shape::Object(_), Some(Role::Secret), _) => self.draft.secret(pointer),
            (Shape::Object(_), Some(Role::SecretMap), _) => {
                let name = format!("{}-{}", self.draft.secret_name, super::names::word(pointer));
                self.draft.warnings.push(format!("{pointer} needs a Secret {name:?} with all of its entries"));
                json!({"name": name})
            }
            (_, _, Value::Null) => return Err("it is secret or write-only".into()),
            (_, Some(Role::IdentityMap), Value::Object(identities)) => {
                identities.keys().map(|id| json!({"reference": (self.draft.refer)(id)})).collect()
            }
            (Shape::Object(_), Some(Role::WellKnownReference), Value::String(name)) if !name.starts_with('/') => {
                json!({"wellKnownName": name})
            }
            (Shape::Object(_), Some(Role::Reference | Role::WellKnownReference), Value::String(id)) => {
                (self.draft.refer)(id)
            }
            (Shape::Object(object), _, Value::Object(_)) => self.object(object, Map::new(), live, pointer)?,
            (Shape::Array(shape, _), _, Value::Array(items)) => {
                let item = |(at, item)| self.value(*shape, role, item, &format!("{pointer}/{at}"));
                items.iter().enumerate().map(item).collect::<Result<_, _>>()?
            }
            (Shape::Map(shape), _, Value::Object(entries)) => {
                let mut spec = Map::new();
                for (key, value) in entries {
                    let here = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
                    match self.value(*shape, role, value, &here) {
                        Ok(value) => drop(spec.insert(key.clone(), value)),
                        Err(why) => self.leave_out(&here, &why),
                    }
                }
                spec.into()
            }
            (Shape::String(limits), _, Value::String(text)) if !limits.values.contains(live) => {
                let squeezed = |text: &str| text.replace(' ', "").to_ascii_lowercase();
                let is_meant = |value: &&Value| value.as_str().is_some_and(|own| squeezed(own) == squeezed(text));
                limits.values.iter().find(is_meant).unwrap_or(live).clone()
            }
            // Some providers write whole numbers as `30.0`.
            (Shape::Integer(_), _, Value::Number(number)) if number.is_f64() => {
                number.as_f64().and_then(|own| own.to_string().parse::<i64>().ok()).map_or(live.clone(), Value::from)
            }
            _ => {
                let mut plain = live.clone();
                drop_nulls(&mut plain);
                plain
            }
        })
    }
}

fn is_variant(field: &Field) -> bool {
    matches!(field.role, Some(Role::Variant(_)))
}

/// The value under a key in any case, as ARM reads keys.
fn entry<'a>(object: &'a Value, key: &str) -> Option<&'a Value> {
    let entries = object.as_object()?;
    entries.get(key).or_else(|| entries.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| value))
}

/// Whether Azure shows the login that goes with this password, which it never shows.
fn has_login(holder: &Value, password: &str) -> bool {
    let Some(stem) = password.strip_suffix("Password") else { return false };
    [stem.to_owned(), format!("{stem}Username")].iter().any(|key| entry(holder, key).is_some_and(Value::is_string))
        && !PASSWORDLESS.iter().any(|switch| holder.pointer(switch) == Some(&Value::Bool(true)))
}
