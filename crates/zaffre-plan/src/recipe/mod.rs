//! The recipes of an object that stands for one ARM resource.

mod built_in_role;
mod name_rules;
mod readiness;
mod removal;
mod soft_delete;

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zaffre_catalog::quirks::{self, Mechanisms};
use zaffre_model::{ArmId, Desired, Digest, Facts, Problem, Query, Recipe, Secrets, Wants};

use self::built_in_role::BuiltInRole;
pub use self::removal::RemovalRecipe;
use self::soft_delete::Revival;
use crate::exports::{Collected, Gathered, Requests};
use crate::known_secrets;
use crate::render::{Gap, Lookup, Subject, pointer, render, spare_id};

/// Whether the resource may be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The whole spec is rendered.
    Write,
    /// Only the id is used, so that no input or reference is needed and no action is wanted.
    Observe,
}

/// What an [`ObjectRecipe`] makes of the facts.
#[derive(Default)]
pub struct Report {
    /// Why the object is not Ready although no write is due: the resource is of no use yet, or cannot be described.
    pub problem: Option<Problem>,
    /// What is worth knowing of a resource that is Ready, such as that a restart is pending.
    pub notes: Vec<String>,
    /// The id under which what the object owns lies, where that is not its own.
    pub child_scope: Option<ArmId>,
    /// What the Secrets and ConfigMaps to write are made of, if there are any and all their values are known.
    pub exports: Option<Box<Gathered>>,
}

/// Why a mechanism cannot finish its part of the body.
enum Stop {
    Ask(Query),
    Refuse(Problem),
}

/// The recipe of an object whose resource should exist.
pub struct ObjectRecipe {
    desired: Desired,
    gaps: Vec<Gap>,
    mode: Mode,
    mechanisms: &'static Mechanisms,
    role: Option<BuiltInRole>,
    revival: Option<Revival>,
    exports: Requests,
    wish: Digest,
}

impl ObjectRecipe {
    /// Renders the object for the resource at `id`.
    pub fn new(subject: &Subject, id: ArmId, lookup: &dyn Lookup, mode: Mode) -> Result<Self, Problem> {
        let mechanisms = quirks::mechanisms(subject.arm_type());
        let (mut desired, gaps) = match mode {
            Mode::Write => render(subject, id, lookup)?,
            Mode::Observe => {
                let bare = Desired::new(id, subject.api_version(), json!({}));
                (Desired { has_get: subject.has_get(), ..bare }, Vec::new())
            }
        };
        desired.spare_id = spare_id(subject, &desired.id);
        desired.secrets.values = known_secrets(subject, lookup);
        name_rules::check(mechanisms, &desired)?;
        let wish = wish_of(&desired);
        let role = mechanisms.built_in_role.as_deref().and_then(|place| BuiltInRole::take_from(&mut desired, place));
        let revival = mechanisms.soft_delete.as_ref().and_then(|rule| Revival::take_from(&mut desired, rule));
        Ok(Self { desired, gaps, mode, mechanisms, role, revival, exports: Requests::of(subject)?, wish })
    }

    /// The same for all objects that ask the same of a resource. It covers secret values, and so is never stored.
    pub fn wish(&self) -> &Digest {
        &self.wish
    }

    /// Puts in the password that zaffre has generated and stored in the Secret with this UID.
    pub fn fill_password(&mut self, secret_uid: &str, password: &str) {
        crate::principals::fill_password(&mut self.desired, &mut self.gaps, secret_uid, password);
        self.wish = wish_of(&self.desired);
    }

    /// Keeps these children when the spec stops listing them.
    pub fn spare(&mut self, children: Vec<ArmId>) {
        self.desired.spared_children = children;
    }

    /// The secret inputs and exported keys, to be struck from whatever Azure says.
    pub fn secrets(&self) -> &Secrets {
        &self.desired.secrets
    }

    /// The resource as far as it is known without Azure.
    pub fn preview(&self) -> &Desired {
        &self.desired
    }

    /// The preview's body, with a mask in place of each secret value.
    pub fn masked_body(&self) -> Value {
        masked(&self.desired.body, self.secrets())
    }

    /// The JSON Pointers of the values that only Azure can tell, and that the preview lacks.
    pub fn known_later(&self) -> impl Iterator<Item = &str> {
        (self.gaps.iter().map(|gap| gap.pointer.as_str()))
            .chain(self.role.iter().map(BuiltInRole::place))
            .chain(self.revival.iter().map(Revival::place))
    }

    /// Lets a plan go on without the inputs that are not known, as if Azure had them right. Gives their JSON Pointers.
    pub fn pass_over_gaps(&mut self) -> Vec<String> {
        self.desired.ignored.extend(self.gaps.iter().map(|gap| gap.path.clone()));
        self.gaps.drain(..).map(|gap| gap.pointer).collect()
    }

    fn complete(&self, facts: &Facts) -> Result<Desired, Stop> {
        if let Some(gap) = self.gaps.first() {
            return Err(Stop::Refuse(gap.problem.clone()));
        }
        let mut desired = self.desired.clone();
        if let Some(role) = &self.role {
            role.put_into(&mut desired, facts)?;
        }
        if let Some(revival) = &self.revival {
            desired.on_create = revival.preparation(&desired, facts)?;
        }
        Ok(desired)
    }
}

impl Recipe for ObjectRecipe {
    type Report = Report;

    fn wants(&self, facts: &Facts) -> Wants<Report> {
        let mut wants = Wants::<Report>::default();
        match self.complete(facts) {
            Ok(desired) => wants.present.push(desired),
            Err(Stop::Ask(query)) => wants.queries.push(query),
            Err(Stop::Refuse(problem)) => wants.report.problem = Some(problem),
        }
        if let Some(live) = facts.settled.get(&self.desired.id) {
            wants.report.child_scope = subscription_in(self.mechanisms, live);
            match self.exports.collect(&self.desired, live, facts) {
                Collected::Needs(queries) => wants.queries.extend(queries),
                Collected::Done(exports) => wants.report.exports = Some(exports),
            }
            wants.report.notes = readiness::notes(&self.desired.id, live, self.secrets());
            if let Some(unready) = readiness::check(&self.desired.id, live) {
                wants.report.problem = Some(unready.problem(self.secrets()));
                wants.actions.extend(unready.remedy(&self.desired).filter(|_| self.mode == Mode::Write));
            }
        }
        wants
    }
}

fn wish_of(desired: &Desired) -> Digest {
    // Azure takes a name in any case, and a location as it is shown, too.
    let location = desired.body["location"].as_str().map(|location| location.replace(' ', "").to_lowercase());
    let fields = desired.body.as_object().into_iter().flatten();
    let rest: Vec<_> = fields.filter(|(key, _)| !["name", "location"].contains(&key.as_str())).collect();
    let ignored: BTreeSet<_> = desired.ignored.iter().map(|path| &path.0).collect();
    Digest::of(&json!([location, rest, format!("{ignored:?}")]))
}

/// The subscription that a resource stands for.
fn subscription_in(mechanisms: &Mechanisms, live: &Value) -> Option<ArmId> {
    ArmId::of_subscription(text_at(live, mechanisms.subscription.as_ref()?)?).ok()
}

fn text_at<'a>(body: &'a Value, pointer: &str) -> Option<&'a str> {
    body.pointer(pointer)?.as_str()
}

/// A body with a mask in place of each secret value.
pub fn masked(body: &Value, secrets: &Secrets) -> Value {
    let mut body = body.clone();
    for (path, _) in &secrets.fields {
        match body.pointer_mut(&pointer(path)) {
            Some(Value::Object(entries)) => entries.values_mut().for_each(|value| *value = Secrets::MASK.into()),
            Some(value) => *value = Secrets::MASK.into(),
            None => {}
        }
    }
    body
}
