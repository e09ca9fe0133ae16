//! From a Kubernetes object to the ARM id and body that it stands for.
//!
//! ```text
//! Subject ─> Template (a body with holes) ─> dependencies
//!               └─ filled through a Lookup ─> Desired
//! ```

mod fill;
mod ignored;
mod locate;
mod lookup;
mod source;
mod subject;
mod survey;
mod template;

use zaffre_model::{ArmId, Desired, Mistake, Problem};

use fill::Filled;
pub use fill::pointer;
pub(crate) use fill::{Gap, remove};
pub(crate) use locate::spare_id;
pub use locate::{Above, Context, LINK_TYPE, Located, Site, locate, site};
pub use lookup::{Dependency, Input, Lookup, ObjectRef};
pub(crate) use source::{Entry, Store};
pub use subject::Subject;
pub use survey::{Need, Survey};
pub(crate) use template::Template;

/// The other objects that locating and rendering will ask for, each once, the owner first.
///
/// A mistake in the spec hides only the dependency that it is in.
pub fn dependencies(subject: &Subject) -> Vec<Dependency> {
    let mut all = locate::dependencies(subject);
    all.extend(Template::of(subject).holes.iter().filter_map(|hole| hole.source.dependency()));
    all.sort();
    all.dedup();
    all
}

/// What ARM's definition says against the body of an `ArmResource` or a typed kind, if that api-version is known.
pub fn body_mistakes(subject: &Subject) -> Vec<Mistake> {
    let is_checked = subject.kind.is_unreviewed() && subject.spec()["checkBody"] != false;
    let definition = is_checked.then(|| zaffre_catalog::arm::resource_type(subject.arm_type(), subject.api_version()));
    let Some(definition) = definition.flatten().filter(|it| !it.is_borrowed) else { return Vec::new() };
    let path = if subject.kind.is_generic() { "spec.body" } else { "spec" };
    zaffre_catalog::validate_body(definition, &Template::of(subject).body, path)
}

/// The resource as the spec describes it, and what its body still lacks.
pub(crate) fn render(subject: &Subject, id: ArmId, lookup: &dyn Lookup) -> Result<(Desired, Vec<Gap>), Problem> {
    let ignored = ignored::paths(subject)?;
    let mut template = Template::of(subject);
    let (emptied, unset) = (std::mem::take(&mut template.emptied), std::mem::take(&mut template.unset));
    let Filled { mut body, secrets, gaps } = template.fill(lookup)?;
    if !subject.kind.is_generic() {
        body["name"] = id.name().into();
    }
    let plain = Desired::new(id, subject.api_version(), body);
    let desired = Desired { secrets, ignored, emptied, unset, has_get: subject.has_get(), is_of_spec: true, ..plain };
    crate::principals::reshape(subject, desired, gaps)
}

/// A mistake in the field with this path.
pub(crate) fn invalid(field: &str, what: impl Into<Mistake>) -> Problem {
    Problem::invalid(Mistake::new(field, what))
}

/// A problem of another object, as met by the field that names it.
fn met_at(field: &str, problem: Problem) -> Problem {
    let (reason, severity, pace) = (problem.reason.clone(), problem.severity, problem.pace);
    Problem::new(reason, Mistake::new(field, problem), severity, pace)
}

/// The string under `key`, unless it is empty: a template that renders nothing means the field to be unset.
pub(crate) fn text<'a>(object: &'a serde_json::Value, key: &str) -> Option<&'a str> {
    object[key].as_str().filter(|text| !text.is_empty())
}
