//! Why a pass ended before everything was done.

use std::time::Duration;

use zaffre_arm::ArmError;
use zaffre_catalog::quirks;
use zaffre_model::{AzureError, Pace, Problem, Reason, Secrets, Severity};

use crate::registration::missing_providers;

/// Conditions are read in tables, and a stack trace from Azure helps nobody there.
const LONGEST_MESSAGE: usize = 2000;
const LONGEST_REASON: usize = 128;

/// What kind of setback it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// Things are taking their course.
    Progress,
    /// Something is wrong.
    Failure,
    /// A read failed while no change was due, which says nothing against the resource.
    Unchecked {
        /// Whether the read was throttled.
        is_throttled: bool,
    },
}

/// Why a pass ended before everything was done, and when to try again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setback {
    /// What to show.
    pub problem: Problem,
    /// What kind of setback it is.
    pub nature: Nature,
    /// When to look again during progress; otherwise the least wait that Azure asks for.
    pub retry_after: Option<Duration>,
    /// The resource providers for which Azure says that the subscription is not registered.
    pub unregistered: Vec<String>,
}

impl Setback {
    pub(crate) fn progress(reason: Reason, message: impl Into<String>, retry_after: Duration) -> Self {
        Self { retry_after: Some(retry_after), ..Problem::info(reason, message).into() }
    }

    /// A request that failed. `progress` is the reason of the work that it was a part of.
    pub(crate) fn of_request(error: &ArmError, arm_type: &str, progress: Reason, secrets: &Secrets) -> Self {
        let failure = |reason, message: &str, pace| Problem::warning(reason, tidy(message, secrets), pace).into();
        match error {
            ArmError::Azure(error) => Self::of_azure(error, arm_type, secrets),
            ArmError::Throttled { retry_after } => {
                Self::progress(progress, "Waiting for a turn under Azure's request limits", *retry_after)
            }
            ArmError::Withheld => Self::progress(progress, "A write was held back at the last moment", Duration::ZERO),
            ArmError::Service { problem, retry_after, .. } => {
                let reason = if error.is_wait() { progress } else { problem.reason.clone() };
                let problem = Problem::new(reason, tidy(&problem.message, secrets), problem.severity, problem.pace);
                Self { retry_after: *retry_after, ..problem.into() }
            }
            ArmError::SignIn { code, .. } => failure(word(code), &error.to_string(), Pace::Normal),
            ArmError::NoAnswer { .. } => failure(Reason::AzureUnreachable, &error.to_string(), Pace::Fast),
            ArmError::Invalid { .. } => failure(Reason::Failed, &error.to_string(), Pace::Slow),
        }
    }

    pub(crate) fn of_azure(error: &AzureError, arm_type: &str, secrets: &Secrets) -> Self {
        let pace = quirks::error_pace(arm_type, error);
        let severity = if pace == Pace::Slowest { Severity::Error } else { Severity::Warning };
        let code = tidy(&error.code, secrets);
        let message =
            AzureError { code: code.clone(), message: tidy(&error.message, secrets), ..error.clone() }.to_string();
        let problem = Problem::new(word(&code), message, severity, pace);
        Self {
            problem,
            nature: Nature::Failure,
            retry_after: error.retry_after,
            unregistered: missing_providers(error, arm_type),
        }
    }

    /// The same setback, with a sentence on its cause ahead of Azure's words.
    pub(crate) fn advising(mut self, advice: Option<String>) -> Self {
        self.problem.message.insert_str(0, &advice.map(|advice| format!("{advice}. ")).unwrap_or_default());
        self
    }

    /// The same setback, met by a read on which no change depended.
    pub(crate) fn while_checking(self, error: &ArmError) -> Self {
        let is_throttled = match error {
            ArmError::Azure(error) => error.status == Some(429),
            ArmError::Service { retry_after, .. } => retry_after.is_some(),
            _ => matches!(error, ArmError::Throttled { .. }),
        };
        Self { nature: Nature::Unchecked { is_throttled }, ..self }
    }
}

impl From<Problem> for Setback {
    fn from(problem: Problem) -> Self {
        let nature = if problem.severity == Severity::Info { Nature::Progress } else { Nature::Failure };
        Self { problem, nature, retry_after: None, unregistered: Vec::new() }
    }
}

/// Azure's text as one line of bounded length. Secrets go first, so that no cut leaves a part of one.
fn tidy(text: &str, secrets: &Secrets) -> String {
    let struck = secrets.strike_from(text);
    let words: Vec<_> =
        struck.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()).collect();
    let line = words.join(" ");
    match line.char_indices().nth(LONGEST_MESSAGE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn word(code: &str) -> Reason {
    let word: String =
        code.chars().filter(|c| c.is_ascii_alphanumeric() || "_.-".contains(*c)).take(LONGEST_REASON).collect();
    if word.is_empty() { Reason::Failed } else { Reason::Azure(word.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn azure_text_is_struck_before_it_is_cut_and_keeps_its_request_id() {
        let secrets = Secrets { fields: Vec::new(), values: vec!["hunter2-hunter2".to_owned()] };
        let error = AzureError {
            status: Some(400),
            code: "Bad Request".to_owned(),
            message: format!("\u{1b}{}\r\nhunter2-hunter2 {}", "x".repeat(LONGEST_MESSAGE - 8), "y".repeat(50)),
            request_id: Some("r-1".to_owned()),
            ..AzureError::default()
        };
        let problem = Setback::of_azure(&error, "P/t", &secrets).problem;
        assert_eq!(problem.reason.as_str(), "BadRequest");
        assert!(problem.message.starts_with("Bad Request: xxx"));
        assert!(problem.message.ends_with("x *** yyy… (request id r-1)"), "{}", problem.message);
    }
}
