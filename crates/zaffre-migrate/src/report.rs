//! What the migration has found, for people.

use std::fmt::{Display, Write as _};
use std::io;

use serde_json::Value;

use zaffre_command::terminal::{self, Screen};
use zaffre_files::live::{name_of, title};

#[derive(Default)]
pub(super) struct Report {
    pub found: Vec<String>,
    pub changes: Vec<String>,
    pub leftovers: Vec<String>,
    pub notes: Vec<String>,
    pub blockers: Vec<String>,
}

/// A line about an object.
pub(super) fn about(object: &Value, news: impl Display) -> String {
    format!("{}: {news}", title(&name_of(object)))
}

/// Such as `1 CRD` or `2 CRDs`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Report {
    /// Returns whether nothing blocks.
    pub fn print(&self, is_confirmed: bool) -> anyhow::Result<bool> {
        let sections = [
            ("Found", &self.found),
            ("Changes", &self.changes),
            ("Leftovers, which zaffre leaves as Azure has them", &self.leftovers),
            ("Notes", &self.notes),
            ("Blockers", &self.blockers),
        ];
        // In a log each line stays whole, so that it can be found.
        let is_terminal = io::IsTerminal::is_terminal(&io::stdout());
        let screen =
            if is_terminal { Screen::of(&io::stdout()) } else { Screen { width: usize::MAX, ..Screen::PLAIN } };
        let mut text = String::new();
        for (heading, lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            let rows: Vec<_> = lines.iter().flat_map(|line| screen.wrap("  - ", "    ", line)).collect();
            writeln!(text, "{heading}:\n{}\n", rows.join("\n"))?;
        }
        match self.blockers.len() {
            0 if is_confirmed => {}
            0 => writeln!(text, "Nothing blocks this, and nothing was changed. Add --yes to go ahead.")?,
            count => writeln!(text, "{}, so nothing was changed.", counted(count, "blocker"))?,
        }
        terminal::print(text).map(|()| self.blockers.is_empty())
    }
}
