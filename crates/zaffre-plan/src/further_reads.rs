//! What must be read beside a resource's own body to compare it truly.
//!
//! Some values show only in a child, as a site's settings do in `config/web`. Others may differ because another
//! resource lets Azure change them, as an autoscale setting does. None of these reads needs a right: without an answer,
//! the value counts as one that Azure does not show, or that may not change.

use std::borrow::Cow;

use serde_json::Value;
use zaffre_catalog::quirks::{self, Elsewhere, Growth, ShownIn};
use zaffre_model::{Answer, ArmId, Desired, Query, QueryKind};

use crate::compare::grown_elsewhere;

const AUTOSCALE_SETTINGS: &str = "/providers/Microsoft.Insights/autoscalesettings";
const AUTOSCALE_API_VERSION: &str = "2022-10-01";

/// The further reads for one sight of a resource.
pub struct FurtherReads<'a> {
    desired: &'a Desired,
    live: &'a Value,
    child: Option<(&'static ShownIn, Query)>,
    switch: Option<(&'static Growth, Vec<Query>)>,
}

/// Whether a child shows some of the values of this resource.
pub fn is_shown_in_a_child(id: &ArmId) -> bool {
    quirks::mechanisms(&id.arm_type()).shown_in.is_some()
}

fn optional(kind: QueryKind, path: String, api_version: &str) -> Query {
    Query { may_be_forbidden: true, ..Query::new(kind, path, api_version) }
}

impl<'a> FurtherReads<'a> {
    /// Those that `live` leaves open about `desired`.
    pub fn new(desired: &'a Desired, live: &'a Value) -> Self {
        let Desired { id, api_version, .. } = desired;
        let shown_in = quirks::mechanisms(&id.arm_type()).shown_in.as_ref();
        let child = shown_in.filter(|rule| rule.places.keys().any(|place| desired.body.pointer(place).is_some()));
        let child = child
            .map(|rule| (rule, optional(QueryKind::Get, format!("{}/{}", id.url_path(), rule.child), api_version)));
        // A child that has an object of its own is that object's to keep, or the two would undo each other's writes.
        let has_object =
            |query: &Query| desired.spared_children.iter().any(|own| own.url_path().eq_ignore_ascii_case(&query.path));
        let switch = grown_elsewhere(desired, live).map(|rule| {
            let queries = if rule.elsewhere == Some(Elsewhere::Parent) {
                id.parent().iter().map(|parent| optional(QueryKind::Get, parent.url_path(), api_version)).collect()
            } else {
                // A setting may lie in any group, and an identity may have rights on its own group alone.
                let list = |scope: ArmId| {
                    optional(QueryKind::List, scope.url_path() + AUTOSCALE_SETTINGS, AUTOSCALE_API_VERSION)
                };
                id.ancestors().filter(|scope| scope.subscription().is_some()).map(list).collect()
            };
            (rule, queries)
        });
        Self { desired, live, child: child.filter(|(_, query)| !has_object(query)), switch }
    }

    /// What to ask.
    pub fn queries(&self) -> Vec<&Query> {
        let of_switch = self.switch.iter().flat_map(|(_, queries)| queries);
        self.child.iter().map(|(_, query)| query).chain(of_switch).collect()
    }

    /// What is wanted and what Azure holds, given the answers in the order of the queries.
    pub fn complete(&self, answers: &[Answer]) -> (Cow<'a, Desired>, Cow<'a, Value>) {
        let (mut desired, mut live) = (Cow::Borrowed(self.desired), Cow::Borrowed(self.live));
        let mut bodies =
            answers.iter().map(|answer| if let Answer::Found(body) = answer { body } else { &Value::Null });
        if let Some((rule, _)) = &self.child {
            let child = bodies.next().unwrap_or(&Value::Null);
            for (place, in_child) in rule.places.iter().filter(|(place, _)| self.desired.body.pointer(place).is_some())
            {
                child.pointer(in_child).into_iter().for_each(|value| add(live.to_mut(), place, value));
            }
        }
        if self.switch.as_ref().is_some_and(|(rule, _)| bodies.any(|body| self.is_turned_on_by(rule, body))) {
            desired.to_mut().is_grown_elsewhere = true;
        }
        (desired, live)
    }

    fn is_turned_on_by(&self, rule: &Growth, body: &Value) -> bool {
        if let Some(switch) = &rule.switch {
            return body.pointer(&crate::pointer(&switch.0)).is_some_and(|value| rule.is_on(value));
        }
        body.as_array().into_iter().flatten().map(|setting| &setting["properties"]).any(|setting| {
            let target = setting["targetResourceUri"].as_str().and_then(|id| id.parse::<ArmId>().ok());
            setting["enabled"] == true && target.as_ref() == Some(&self.desired.id)
        })
    }
}

/// Puts a value at a JSON Pointer. A block is added to what is there, and null adds nothing.
pub(crate) fn add(body: &mut Value, pointer: &str, value: &Value) {
    if value.is_null() {
        return;
    }
    let place = pointer.split('/').skip(1).fold(body, |holder, key| {
        if !holder.is_object() {
            *holder = serde_json::json!({});
        }
        &mut holder[key]
    });
    match (place, value) {
        (Value::Object(shown), Value::Object(more)) => {
            shown.extend(more.clone().into_iter().filter(|(_, it)| !it.is_null()));
        }
        (place, _) => *place = value.clone(),
    }
}
