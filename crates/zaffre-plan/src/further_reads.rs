//! What must be read beside a resource's own body to compare it truly.
//!
//! Some values show only in a child, as a site's settings do in `config/web`. Others may differ because another
//! resource lets Azure change them, as an autoscale setting does. None of these reads needs a right: without an answer,
//! the value counts as one that Azure does not show, or that may not change.

use std::borrow::Cow;

use serde_json::Value;
use zaffre_catalog::quirks::{self, Elsewhere, Growth, ShownIn};
use zaffre_model::{Answer, ArmId, Desired, FieldPath, Query, QueryKind};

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
        Self { desired, live, child, switch }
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
        if let Some((rule, query)) = &self.child {
            let child = bodies.next().unwrap_or(&Value::Null);
            // A child that has an object of its own is that object's to keep, or the two would undo each other's writes.
            if self.desired.spared_children.iter().any(|own| own.url_path().eq_ignore_ascii_case(&query.path)) {
                desired.to_mut().defaults.extend(places_shown_by(rule, child));
            } else {
                self.add_what_child_shows(rule, child, live.to_mut());
            }
        }
        if self.switch.as_ref().is_some_and(|(rule, _)| bodies.any(|body| self.is_turned_on_by(rule, body))) {
            desired.to_mut().is_grown_elsewhere = true;
        }
        (desired, live)
    }

    fn add_what_child_shows(&self, rule: &ShownIn, child: &Value, live: &mut Value) {
        let shown = |in_child: &str| child.pointer(in_child).unwrap_or(&Value::Null);
        let mode = rule.places.iter().find(|(_, in_child)| rule.are_modes && !shown(in_child).is_null());
        for (place, in_child) in &rule.places {
            match self.desired.body.pointer(place) {
                Some(wanted) if mode.is_some_and(|(in_force, _)| in_force != place) => {
                    add(live, place, &zeroed(wanted));
                }
                Some(_) => add(live, place, shown(in_child)),
                None => {}
            }
        }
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

/// The places in a resource whose values are the child's.
fn places_shown_by(rule: &ShownIn, child: &Value) -> Vec<FieldPath> {
    let of_place = |(place, in_child): (&String, &String)| {
        let keys = || place.split('/').skip(1);
        let Some(Value::Object(fields)) = child.pointer(in_child).filter(|_| !rule.are_modes) else {
            return vec![FieldPath::of_keys(keys())];
        };
        let shown = fields.iter().filter(|(_, value)| !value.is_null());
        shown.map(|(key, _)| FieldPath::of_keys(keys().chain([key.as_str()]))).collect()
    };
    rule.places.iter().flat_map(of_place).collect()
}

/// The numbers of a mode as they stand while another mode is in force.
fn zeroed(wanted: &Value) -> Value {
    wanted.as_object().map_or(0.into(), |fields| fields.iter().map(|(key, value)| (key, zeroed(value))).collect())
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
