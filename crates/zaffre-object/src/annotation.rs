//! The operator's verdict on a single annotation or label, for checking manifests before they are applied.

use zaffre_capi::contract::Part;
use zaffre_capi::{pool, zone};
use zaffre_model::Problem;

use crate::annotations::{INHERITED, OBJECT_ONLY};
use crate::{Annotations, Controls, Defaults};

/// What an annotation stands on.
#[derive(Clone, Copy)]
pub enum Holder {
    /// A Namespace.
    Namespace,
    /// An object that stands for one ARM resource.
    Resource,
    /// An object of Cluster API.
    Part(Part),
}

/// Refuses an annotation that would give `InvalidPolicy`.
pub fn check(holder: Holder, name: &str, value: &str) -> Result<(), Problem> {
    weigh(holder, &Annotations::pick([(name, value)], []))
}

/// Refuses a label that would give `InvalidPolicy`.
pub fn check_label(holder: Holder, name: &str) -> Result<(), Problem> {
    weigh(holder, &Annotations::pick([], [name]))
}

fn weigh(holder: Holder, given: &Annotations) -> Result<(), Problem> {
    let none = &Annotations::default();
    let (part, object, namespace) = match holder {
        Holder::Namespace => (None, none, given),
        Holder::Resource => (None, given, none),
        Holder::Part(part) => (Some(part), given, none),
    };
    Controls::of(part, object, namespace, &Defaults::default()).map(drop)
}

/// The names of all annotations that users set.
pub fn names() -> impl Iterator<Item = &'static str> {
    INHERITED.into_iter().chain(OBJECT_ONLY).chain(zone::ANNOTATIONS).chain([pool::REPLACE_ON_EDIT])
}
