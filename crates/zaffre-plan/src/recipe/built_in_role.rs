//! A role given by its name, which ARM wants as the id of its definition.

use serde_json::Value;
use zaffre_model::{Answer, Desired, Facts, Problem, Query, QueryKind, Reason};

use super::{Stop, text_at};
use crate::render::remove;

const DEFINITIONS: &str = "/providers/Microsoft.Authorization/roleDefinitions";
const API_VERSION: &str = "2022-04-01";

pub(super) struct BuiltInRole {
    place: &'static str,
    name: String,
}

impl BuiltInRole {
    /// Takes the name out of the body, if it has one in place of an id.
    pub(super) fn take_from(desired: &mut Desired, place: &'static str) -> Option<Self> {
        let name = text_at(&desired.body, place).filter(|value| !value.starts_with('/'))?.to_owned();
        remove(&mut desired.body, place);
        Some(Self { place, name })
    }

    pub(super) fn place(&self) -> &str {
        self.place
    }

    pub(super) fn put_into(&self, desired: &mut Desired, facts: &Facts) -> Result<(), Stop> {
        let scope = desired.id.subscription().map(|id| format!("/subscriptions/{id}")).unwrap_or_default();
        let id = format!("{scope}{DEFINITIONS}/{}", self.guid(facts)?);
        *self.place.split('/').skip(1).fold(&mut desired.body, |holder, key| &mut holder[key]) = id.into();
        Ok(())
    }

    fn guid<'a>(&self, facts: &'a Facts) -> Result<&'a str, Stop> {
        let all = Query::new(QueryKind::List, DEFINITIONS, API_VERSION);
        let filter = format!("roleName eq '{}'", self.name.replace('\'', "''"));
        // The whole list is megabytes long, so it is read only when the filter misses, as it may on another case.
        for query in [Query { parameters: vec![("$filter".into(), filter)], ..all.clone() }, all] {
            let roles = match facts.answer(&query).ok_or(Stop::Ask(query))? {
                Answer::Found(Value::Array(roles)) => roles.as_slice(),
                _ => &[],
            };
            if let Some(guid) = roles.iter().find(|role| self.is(role)).and_then(|role| role["name"].as_str()) {
                return Ok(guid);
            }
        }
        let message = format!("Azure has no built-in role {:?}; correct the name, or give the role's armId", self.name);
        Err(Stop::Refuse(Problem::error(Reason::InvalidSpec, message)))
    }

    /// Anyone may give a custom role a familiar name, so those never count.
    fn is(&self, role: &Value) -> bool {
        let has =
            |pointer, expected: &str| text_at(role, pointer).is_some_and(|own| own.eq_ignore_ascii_case(expected));
        (has("/properties/roleName", &self.name) || has("/name", &self.name)) && !has("/properties/type", "CustomRole")
    }
}
