//! What was expected of Azure, and what was seen.

use std::cell::RefCell;
use std::fmt;

use zaffre_command::terminal::escape_line;

use super::client::Outcome;

/// The table is in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Sample,
    IfNoneMatch,
    IfMatch,
    SentBack,
    List,
    Zone,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Holds,
    Differs,
    /// The test could not be carried out.
    Error,
    /// There is no test, or nothing to test.
    Skipped,
}

pub(super) struct Seen {
    verdict: Verdict,
    words: String,
}

struct Row {
    topic: Topic,
    subject: String,
    assumption: String,
    expected: String,
    seen: Seen,
}

/// Tests fill it as they go, so that an interrupted run still has its results.
#[derive(Default)]
pub(super) struct Table(RefCell<Vec<Row>>);

/// A row that waits for what is seen.
#[must_use]
pub(super) struct Claim<'a> {
    table: &'a Table,
    topic: Topic,
    subject: &'a str,
    assumption: &'a str,
    expected: &'a str,
}

impl Seen {
    pub fn new(holds: bool, words: impl Into<String>) -> Self {
        Self { verdict: if holds { Verdict::Holds } else { Verdict::Differs }, words: words.into() }
    }

    pub fn skipped(why: &str) -> Self {
        Self { verdict: Verdict::Skipped, words: why.to_owned() }
    }
}

impl Claim<'_> {
    pub fn judge(self, seen: anyhow::Result<Seen>) {
        let seen = seen.unwrap_or_else(|error| Seen { verdict: Verdict::Error, words: format!("{error:#}") });
        let [subject, assumption, expected] = [self.subject, self.assumption, self.expected].map(str::to_owned);
        self.table.0.borrow_mut().push(Row { topic: self.topic, subject, assumption, expected, seen });
    }

    /// It holds if the words are the expected ones.
    pub fn compare(self, words: anyhow::Result<impl Into<String>>) {
        let seen = words.map(Into::into).map(|words| Seen::new(words == self.expected, words));
        self.judge(seen);
    }

    /// It holds if the write was `accepted` as expected, or refused with the expected code.
    pub fn outcome(self, outcome: anyhow::Result<Outcome>) {
        let seen = outcome.map(|outcome| match outcome {
            Outcome::Refused(error) if error.has_code(self.expected) => Seen::new(true, error.code),
            Outcome::Refused(error) => Seen::new(false, error.to_string()),
            Outcome::Accepted => Seen::new(self.expected == outcome.to_string(), outcome.to_string()),
        });
        self.judge(seen);
    }
}

impl Table {
    pub fn claim<'a>(&'a self, topic: Topic, subject: &'a str, assumption: &'a str, expected: &'a str) -> Claim<'a> {
        Claim { table: self, topic, subject, assumption, expected }
    }

    pub fn is_clear(&self) -> bool {
        self.count(Verdict::Differs) + self.count(Verdict::Error) == 0
    }

    fn count(&self, verdict: Verdict) -> usize {
        self.0.borrow().iter().filter(|row| row.seen.verdict == verdict).count()
    }
}

impl Row {
    fn cells(&self) -> [String; 5] {
        let verdict = match self.seen.verdict {
            Verdict::Holds => "holds",
            Verdict::Differs => "DIFFERS",
            Verdict::Error => "ERROR",
            Verdict::Skipped => "skipped",
        };
        [verdict, &self.subject, &self.assumption, &self.expected, &self.seen.words].map(escape_line)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.0.borrow();
        if rows.is_empty() {
            return Ok(());
        }
        let mut sorted: Vec<_> = rows.iter().collect();
        sorted.sort_by_key(|row| (row.topic, &row.subject));
        let titles = ["Result", "Of", "Assumption", "Expected", "Seen"].map(str::to_owned);
        let lines: Vec<_> = std::iter::once(titles).chain(sorted.into_iter().map(Row::cells)).collect();
        let width = |column: usize| lines.iter().map(|cells| cells[column].len()).max().unwrap_or_default();
        let widths = [0, 1, 2, 3].map(width);
        for [padded @ .., seen] in &lines {
            for (cell, width) in padded.iter().zip(widths) {
                write!(formatter, "{cell:width$}  ")?;
            }
            writeln!(formatter, "{seen}")?;
        }
        let [held, differed, errors, skipped] =
            [Verdict::Holds, Verdict::Differs, Verdict::Error, Verdict::Skipped].map(|verdict| self.count(verdict));
        writeln!(formatter, "\nHeld: {held}. Differed: {differed}. Errors: {errors}. Skipped: {skipped}.")
    }
}
