//! Values that the spec lets Azure change, such as the size of a disk that grows.

use serde_json::Value;
use zaffre_catalog::quirks::{self, Growth, Way};
use zaffre_model::{Desired, FieldPath};

use super::patterns::{beside, select};

pub(super) fn rules(desired: &Desired) -> impl Iterator<Item = &'static Growth> + use<> {
    quirks::update_rules(&desired.id.arm_type()).flat_map(|rules| &rules.grows)
}

/// The paths of the values that Azure may change now, each with the way in which it does.
pub(super) fn growing(desired: &Desired) -> Vec<(FieldPath, Way)> {
    let of_rule = |rule: &'static Growth| {
        let is_on = move |path: &Vec<_>| match (&rule.switch, rule.elsewhere) {
            (_, Some(_)) => desired.is_grown_elsewhere,
            (Some(switch), None) => {
                select(&desired.body, &beside(path, &switch.0)).iter().any(|(_, it)| rule.is_on(it))
            }
            (None, None) => true,
        };
        let set = select(&desired.body, &rule.field.0.0).into_iter().filter(|(_, value)| !value.is_null());
        set.map(|(path, _)| path).filter(is_on).map(|path| (FieldPath(path), rule.way))
    };
    rules(desired).flat_map(of_rule).collect()
}

/// Whether Azure can have got from `sent` to `live` by itself.
pub(super) fn has_grown(way: Way, sent: &Value, live: &Value) -> bool {
    let version =
        |value: &Value| value.as_str()?.split('.').map(|part| part.parse::<u64>().ok()).collect::<Option<Vec<_>>>();
    match way {
        Way::Number => sent.as_f64().zip(live.as_f64()).is_some_and(|(sent, live)| live > sent),
        Way::Version => version(sent).zip(version(live)).is_some_and(|(sent, live)| live > sent),
        Way::Any => !live.is_null() && sent != live,
    }
}

/// The rule by which another resource may explain a value that Azure shows otherwise than the spec.
pub(crate) fn grown_elsewhere(desired: &Desired, live: &Value) -> Option<&'static Growth> {
    rules(desired).filter(|rule| rule.elsewhere.is_some()).find(|rule| {
        let mut values = select(&desired.body, &rule.field.0.0).into_iter().zip(select(live, &rule.field.0.0));
        values.any(|((_, sent), (_, live))| !sent.is_null() && has_grown(rule.way, sent, live))
    })
}
