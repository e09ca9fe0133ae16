//! What is wrong with an object, in parts, so that nobody has to take a message apart again.

use std::fmt::{self, Display};

use crate::ArmIdError;

/// The way from the top of a Kubernetes object to one of its fields. The empty path stands for the whole object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObjectPath {
    text: String,
    steps: Vec<String>,
}

impl ObjectPath {
    /// The path of an annotation, which a message shows as `annotation NAME`.
    pub fn of_annotation(name: &str) -> Self {
        Self { text: format!("annotation {name}"), steps: ["metadata", "annotations", name].map(str::to_owned).into() }
    }

    /// The path as a message shows it.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The keys and list positions that lead to the field.
    pub fn steps(&self) -> &[String] {
        &self.steps
    }
}

/// Reads a path such as `spec.rules[0].tags["a.b"]`. Text that is no path has no steps.
impl<Text: Into<String>> From<Text> for ObjectPath {
    fn from(text: Text) -> Self {
        let text = text.into();
        Self { steps: steps_of(&text).unwrap_or_default(), text }
    }
}

fn steps_of(mut path: &str) -> Option<Vec<String>> {
    let mut steps = Vec::new();
    while !path.is_empty() {
        let (step, rest) = if let Some(quoted) = path.strip_prefix("[\"") {
            quoted.split_once("\"]")?
        } else if let Some(index) = path.strip_prefix('[') {
            index.split_once(']')?
        } else {
            let key = path.strip_prefix('.').unwrap_or(path);
            Some(key.split_at(key.find(['.', '[', ' ']).unwrap_or(key.len()))).filter(|(step, _)| !step.is_empty())?
        };
        steps.push(step.to_owned());
        path = rest;
    }
    Some(steps)
}

/// The kinds of mistake that some caller treats apart from the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MistakeKind {
    /// A required field is not set.
    Missing,
    /// A reference or an owner lacks a field that it needs to name its target.
    IncompleteReference,
    /// Another value stands where an object is expected.
    NotAnObject,
    /// A name is most likely a slip for this one, which the advice names.
    SlipFor(&'static str),
    /// Any other mistake.
    #[default]
    Other,
}

/// One thing that is wrong with an object. It is shown as `path: message; advice`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mistake {
    /// The field at fault.
    pub path: ObjectPath,
    /// What callers may decide by.
    pub kind: MistakeKind,
    /// What is wrong, as a phrase that follows the path.
    pub message: String,
    /// What to do about it.
    pub advice: Option<String>,
}

impl Mistake {
    /// A mistake in the field at `path`. `what` is its message, or a mistake that has no path yet.
    pub fn new(path: impl Into<ObjectPath>, what: impl Into<Self>) -> Self {
        Self { path: path.into(), ..what.into() }
    }

    /// A mistake with advice. Earlier advice in `what` becomes a part of the message.
    pub fn advised(what: impl Into<Self>, advice: impl Into<String>) -> Self {
        let mistake = what.into();
        Self { message: mistake.words(), advice: Some(advice.into()), ..mistake }
    }

    /// A mistake whose advice is the word that was `likely` meant, if there is one.
    pub fn suggesting(what: impl Into<Self>, likely: Option<impl Display>) -> Self {
        match likely {
            Some(likely) => Self::advised(what, format!("did you mean {likely}?")),
            None => what.into(),
        }
    }

    /// A mistake of a kind that some caller treats apart.
    pub fn of_kind(kind: MistakeKind, what: impl Into<Self>) -> Self {
        Self { kind, ..what.into() }
    }

    /// The mistake that a required field is not set.
    pub fn missing() -> Self {
        Self::of_kind(MistakeKind::Missing, "is required")
    }

    /// The same mistake as seen from an object that holds the faulty one at `path`.
    pub fn under(self, path: &str) -> Self {
        Self::new(format!("{path}.{}", self.path.text), self)
    }

    /// The message and the advice, without the path.
    pub fn words(&self) -> String {
        self.advice.iter().fold(self.message.clone(), |message, advice| format!("{message}; {advice}"))
    }

    /// The path and the message, without the advice.
    pub fn fault(&self) -> String {
        if self.path.text.is_empty() { self.message.clone() } else { format!("{}: {}", self.path.text, self.message) }
    }
}

/// A mistake that has only a message.
impl<Text: Into<String>> From<Text> for Mistake {
    fn from(message: Text) -> Self {
        Self { message: message.into(), ..Self::default() }
    }
}

impl From<ArmIdError> for Mistake {
    fn from(error: ArmIdError) -> Self {
        error.to_string().into()
    }
}

impl Display for Mistake {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.fault())?;
        self.advice.iter().try_for_each(|advice| write!(formatter, "; {advice}"))
    }
}

impl std::error::Error for Mistake {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Problem;

    #[test]
    fn a_mistake_keeps_its_parts_through_a_problem_until_that_is_reworded() {
        let mistake = Mistake::new(r#"rules[0].tags["a.b"]"#, Mistake::advised("is wrong", "mend it")).under("spec");
        assert_eq!(mistake.path.steps(), ["spec", "rules", "0", "tags", "a.b"]);
        let problem = Problem::invalid(mistake.clone());
        assert_eq!(problem.message, r#"spec.rules[0].tags["a.b"]: is wrong; mend it"#);
        assert_eq!(Mistake::from(&problem), mistake);
        assert_eq!(Mistake::from(Problem { message: "other".into(), ..problem }), "other".into());
    }
}
