//! What there is to say about the files, each thing once and at its place.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Display};
use std::sync::Arc;

use zaffre_manifest::{Error, Manifest, Place};

/// How much a finding weighs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// Kubernetes or the operator would refuse it.
    Mistake,
    /// It needs something that the files lack, and that a cluster may have.
    Outside,
    /// It would be accepted, but is hardly what was meant.
    Doubt,
    /// It explains what is rendered, and is no fault of the files.
    Aside,
}

/// One thing that there is to say about the files.
pub struct Finding {
    /// How much the finding weighs.
    pub level: Level,
    /// The file and the line, unless the finding is about the files as a whole.
    pub place: Option<Place>,
    /// Of a syntax error.
    pub column: Option<u64>,
    /// The kind and name.
    pub object: Option<String>,
    /// The keys and list positions that lead to the field.
    pub steps: Vec<String>,
    /// The words, which begin with the path of the field if there is one.
    pub message: String,
}

impl Finding {
    /// Placed at the field whose path the message starts with, or else at the object.
    pub(super) fn about(manifest: &Manifest, level: Level, message: impl Display) -> Self {
        let message = message.to_string();
        let steps = steps_in(&message).unwrap_or_default();
        Self {
            level,
            place: Some(manifest.place_of(&steps)),
            column: None,
            object: Some(title(manifest)),
            steps,
            message,
        }
    }

    fn general(level: Level, message: String) -> Self {
        Self { level, place: None, column: None, object: None, steps: Vec::new(), message }
    }

    /// The file, line and object, as far as it has them.
    pub fn heading(&self) -> Option<String> {
        let column = self.column.map(|column| format!(":{column}")).unwrap_or_default();
        let object = self.object.as_ref().map(|object| format!(": {object}")).unwrap_or_default();
        self.place.as_ref().map(|place| format!("{place}{column}{object}"))
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        let place = error.place().cloned();
        let (column, message) = match error {
            Error::Syntax { column, problem, .. } => (Some(column), problem),
            other => (None, format!("{:#}", anyhow::Error::new(other))),
        };
        let bare = place.as_ref().and_then(|place| message.strip_prefix(&format!("{place}: ")));
        Self { place, column, ..Self::general(Level::Mistake, bare.unwrap_or(&message).to_owned()) }
    }
}

impl Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.heading() {
            Some(heading) => write!(formatter, "{heading}: {}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}

fn title(manifest: &Manifest) -> String {
    manifest.name().map_or_else(|| manifest.kind().to_owned(), |name| format!("{} {name}", manifest.kind()))
}

/// The path, such as `spec.rules[0].tags["a.b"]`, that stands before a message's first colon.
fn steps_in(message: &str) -> Option<Vec<String>> {
    if let Some(rest) = message.strip_prefix("annotation ") {
        return Some(["metadata", "annotations", rest.split_once(": ")?.0].map(str::to_owned).into());
    }
    let (mut steps, mut rest) = (Vec::new(), message);
    while !rest.starts_with(": ") {
        let (step, after) = if let Some(quoted) = rest.strip_prefix("[\"") {
            quoted.split_once("\"]")?
        } else if let Some(index) = rest.strip_prefix('[') {
            index.split_once(']')?
        } else {
            let key = rest.strip_prefix('.').unwrap_or(rest);
            key.split_at(key.find(['.', '[', ':', ' ']).filter(|end| *end > 0)?)
        };
        steps.push(step.to_owned());
        rest = after;
    }
    Some(steps)
}

/// The path of the field `key` in the one at `holder`.
pub(super) fn child(holder: &str, key: &str) -> String {
    let is_plain = !key.is_empty() && key.chars().all(|sign| sign.is_ascii_alphanumeric() || "_-".contains(sign));
    match (is_plain, holder) {
        (true, "") => key.to_owned(),
        (true, _) => format!("{holder}.{key}"),
        (false, _) => format!("{holder}[{key:?}]"),
    }
}

#[derive(Default)]
pub(super) struct Review {
    pub findings: Vec<Finding>,
    /// The fields of each object that have a mistake.
    faults: HashMap<(Arc<str>, u64, String), BTreeSet<Vec<String>>>,
    notes: BTreeSet<String>,
}

impl Review {
    /// Drops a finding in or around a field that has a mistake already, since it most likely follows from that one.
    pub fn add(&mut self, manifest: &Manifest, level: Level, message: impl Display) {
        let finding = Finding::about(manifest, level, message);
        if self.has_fault_near(manifest, &finding.steps) {
            return;
        }
        if level == Level::Mistake {
            self.faults.entry(identity(manifest)).or_default().insert(finding.steps.clone());
        }
        self.findings.push(finding);
    }

    pub fn refuse(&mut self, manifest: &Manifest, message: impl Display) {
        self.add(manifest, Level::Mistake, message);
    }

    /// kubectl takes the later value without a word, so this is only for objects that zaffre reads.
    pub fn refuse_repeated_keys(&mut self, manifest: &Manifest) {
        self.findings.extend(manifest.repeated_keys().into_iter().map(Finding::from));
    }

    /// Adds, once, a finding that is about no object.
    pub fn note(&mut self, level: Level, message: String) {
        if self.notes.insert(message.clone()) {
            self.findings.push(Finding::general(level, message));
        }
    }

    pub fn is_faulty(&self, manifest: &Manifest) -> bool {
        self.faults.contains_key(&identity(manifest))
    }

    pub fn has_fault_near(&self, manifest: &Manifest, steps: &[String]) -> bool {
        self.faults.get(&identity(manifest)).filter(|_| !steps.is_empty()).is_some_and(|faults| {
            (1..steps.len()).any(|length| faults.contains(&steps[..length]))
                || faults.range(steps.to_vec()..).next().is_some_and(|fault| fault.starts_with(steps))
        })
    }

    pub fn stops_rendering(&self) -> bool {
        self.findings.iter().any(|finding| matches!(finding.level, Level::Mistake | Level::Outside))
    }
}

fn identity(manifest: &Manifest) -> (Arc<str>, u64, String) {
    (manifest.place.file.clone(), manifest.place.line, title(manifest))
}
