//! Sizes that an autoscaler owns.

use serde_json::Value;
use zaffre_catalog::quirks::{self, Autoscaler};
use zaffre_model::{Desired, FieldPath, Step};

use super::patterns::select;

fn autoscaler(desired: &Desired) -> Option<&'static Autoscaler> {
    quirks::body_quirks(&desired.id.arm_type())?.autoscaler.as_ref()
}

fn is_on(autoscaler: &Autoscaler, pool: &Value) -> bool {
    select(pool, &autoscaler.switch.0).iter().any(|(_, switch)| **switch == true)
}

/// The paths of the sizes whose autoscaler the body turns on.
pub(super) fn counts(desired: &Desired) -> Vec<FieldPath> {
    let Some(autoscaler) = autoscaler(desired) else { return Vec::new() };
    (select(&desired.body, &autoscaler.within.0).into_iter())
        .filter(|(_, pool)| is_on(autoscaler, pool))
        .map(|(path, _)| FieldPath([path, autoscaler.count.0.clone()].concat()))
        .collect()
}

/// The rendered body, in which each autoscaled pool without a size has its minimum.
pub(super) fn with_starting_counts(desired: &Desired) -> Value {
    fn fill(value: &mut Value, within: &[Step], autoscaler: &Autoscaler) {
        match (within, autoscaler.count.0.as_slice(), &autoscaler.minimum) {
            ([Step::Key(key), rest @ ..], ..) => value.get_mut(key).into_iter().for_each(|v| fill(v, rest, autoscaler)),
            ([_, rest @ ..], ..) => value.as_array_mut().into_iter().flatten().for_each(|v| fill(v, rest, autoscaler)),
            ([], [Step::Key(count)], Some(minimum))
                if is_on(autoscaler, value) && value[count].is_null() && !value[minimum].is_null() =>
            {
                value[count] = value[minimum].clone();
            }
            _ => {}
        }
    }
    let mut body = desired.body.clone();
    if let Some(autoscaler) = autoscaler(desired) {
        fill(&mut body, &autoscaler.within.0, autoscaler);
    }
    body
}
