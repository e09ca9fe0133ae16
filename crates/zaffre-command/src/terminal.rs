//! Output that survives a closed pipe, and that a manifest or a server cannot use to drive the terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::fd::AsFd;

use anyhow::Context;
use clap::builder::styling::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// What a line keeps for its words, however deep it is indented.
const LEAST_ROOM: usize = 20;

/// How text is laid out for one stream.
#[derive(Clone, Copy)]
pub struct Screen {
    /// The number of columns.
    pub width: usize,
    /// Text may be coloured.
    pub has_colour: bool,
}

impl Screen {
    /// For a file or a pipe.
    pub const PLAIN: Self = Self { width: 80, has_colour: false };

    /// The screen behind a stream, which is plain unless that is a terminal.
    pub fn of(stream: &(impl AsFd + IsTerminal)) -> Self {
        let width = terminal_size::terminal_size_of(stream).map_or(Self::PLAIN.width, |(width, _)| width.0.into());
        let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let shows_colour = stream.is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        Self { width, has_colour: wants_colour && shows_colour }
    }

    /// The text in a style, if the screen shows colour.
    pub fn paint(self, style: Style, text: &str) -> String {
        if self.has_colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    /// Escapes `words` and puts them on lines that fit, the first after `lead` and the others after `hanging`.
    ///
    /// Breaks after a space where there is one, else after a slash, a comma or a dot, else anywhere.
    pub fn wrap(self, lead: &str, hanging: &str, words: &str) -> Vec<String> {
        let escaped = escape_line(words);
        let (mut rows, mut lead, mut words) = (Vec::new(), lead, escaped.trim_end());
        while let Some(limit) = overflow(words, self.width.saturating_sub(lead.width()).max(LEAST_ROOM)) {
            let fitting = &words[..limit];
            let after = |signs: &[char]| fitting.rfind(signs).map(|at| at + 1);
            let end = if words[limit..].starts_with(' ') { None } else { after(&[' ']).or(after(&['/', ',', '.'])) };
            let (row, rest) = words.split_at(end.unwrap_or(limit));
            rows.push(format!("{lead}{}", row.trim_end()));
            (lead, words) = (hanging, rest.trim_start());
        }
        rows.push(format!("{lead}{words}"));
        rows
    }
}

/// Where the first character begins that does not fit into so many columns.
fn overflow(text: &str, room: usize) -> Option<usize> {
    let mut taken = 0;
    text.char_indices().find_map(|(at, character)| {
        taken += character.width().unwrap_or_default();
        (taken > room).then_some(at)
    })
}

/// Writes `text` to standard output exactly as it is. A reader that has left, as `head` does, is no error.
pub fn print(text: impl Display) -> anyhow::Result<()> {
    print_to_reader(text).map(drop)
}

/// As [`print`], and returns whether the reader is still there.
pub fn print_to_reader(text: impl Display) -> anyhow::Result<bool> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.to_string().as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        result => result.map(|()| true).context("cannot write to standard output"),
    }
}

/// Writes a line for people to standard error, with its control characters escaped.
pub fn note(line: impl Display) {
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", escape(&line.to_string()));
}

/// As [`note`], broken to fit if standard error is a terminal. In a log each line stays whole, so that it can be found.
pub fn tell(news: impl Display) {
    if !io::stderr().is_terminal() {
        return note(news);
    }
    let screen = Screen::of(&io::stderr());
    note(news.to_string().lines().flat_map(|line| screen.wrap("", "  ", line)).collect::<Vec<_>>().join("\n"));
}

/// Such as `1 error` or `2 errors`.
pub fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}

/// As [`escape`], on one line, so that the text cannot pass for lines of our own.
pub fn escape_line(text: &str) -> String {
    escape(&text.replace("\r\n", " ").replace('\n', " "))
}

/// Spells out control characters other than line feeds, and the marks that reorder text.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if drives_terminal(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// JSON, with escapes also for the characters that it allows in a string but that drive a terminal.
pub fn json(value: &impl serde::Serialize) -> anyhow::Result<String> {
    let mut text = String::new();
    for character in serde_json::to_string_pretty(value).context("cannot write JSON")?.chars() {
        if drives_terminal(character) {
            write!(text, "\\u{:04x}", u32::from(character))?;
        } else {
            text.push(character);
        }
    }
    Ok(text + "\n")
}

/// Whether [`escape`] spells the character out.
pub fn drives_terminal(character: char) -> bool {
    let reorders = matches!(character, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (character.is_control() && character != '\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_broken_by_the_columns_that_they_take() {
        let cases: [(&str, &[&str]); 5] = [
            ("twenty columns, just", &["> twenty columns, just"]),
            ("twenty columns, just and\nmore", &["> twenty columns, just", "  and more"]),
            ("one/path/that/is/too/long", &["> one/path/that/is/", "  too/long"]),
            ("資源資源資源資源資源資源", &["> 資源資源資源資源資源", "  資源"]),
            ("\u{1b}[2Jabcdefghijklm", &["> \\u{1b}[2Jabcdefghijk", "  lm"]),
        ];
        for (words, expected) in cases {
            assert_eq!(Screen { width: 22, has_colour: false }.wrap("> ", "  ", words), expected, "{words}");
        }
    }

    #[test]
    fn only_characters_that_drive_a_terminal_are_escaped() {
        assert_eq!(escape("\"é\"\n\u{1b}[2J\r\u{9b}\u{202e}"), "\"é\"\n\\u{1b}[2J\\r\\u{9b}\\u{202e}");
    }
}
