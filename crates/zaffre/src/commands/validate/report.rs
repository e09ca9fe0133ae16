//! One finding, laid out for a terminal of 80 columns.

use clap::builder::styling::{AnsiColor, Style};
use zaffre_command::terminal::escape;
use zaffre_files::Finding;

const WIDTH: usize = 80;
const INDENT: &str = "  ";
/// How much of a long line is kept before the spot that is marked.
const LEAD: usize = 20;

/// The lines of a finding, followed by an empty line.
pub fn entry(finding: &Finding, excerpt: Option<&str>, is_error: bool, has_colour: bool) -> String {
    let (label, colour) = if is_error { ("error:", AnsiColor::Red) } else { ("warning:", AnsiColor::Yellow) };
    let style = if has_colour { colour.on_default().bold() } else { Style::new() };
    let mut lines = Vec::new();
    if let Some(heading) = finding.heading() {
        let (fault, advice) = (finding.mistake.fault(), finding.mistake.advice.as_deref().unwrap_or_default());
        lines.extend(wrapped(&format!("{label} {heading}"), ""));
        lines.extend(wrapped(&fault, INDENT));
        lines.extend(excerpt.into_iter().flat_map(|line| snippet(finding, line, style)));
        lines.extend(wrapped(advice, INDENT));
    } else {
        lines.extend(wrapped(&format!("{label} {}", finding.mistake), ""));
    }
    lines.join("\n").replacen(label, &format!("{style}{label}{style:#}"), 1) + "\n\n"
}

/// Breaks text into lines. A word that is longer than a line stays whole, so that a path or an id can be copied.
fn wrapped(text: &str, first_indent: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in escape(text).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.ends_with(':') && !line.contains(' ') || width(line) + 1 + width(word) <= WIDTH => {
                line.extend([" ", word]);
            }
            Some(_) => lines.push(format!("{INDENT}{word}")),
            None => lines.push(format!("{first_indent}{word}")),
        }
    }
    lines
}

fn width(text: &str) -> usize {
    text.chars().count()
}

/// The line with its number, and a mark under the key or the column at fault.
fn snippet(finding: &Finding, line: &str, style: Style) -> Vec<String> {
    let line = escape(&line.replace('\t', " "));
    let column = finding.column.and_then(|column| usize::try_from(column).ok()?.checked_sub(1));
    let mark = match column {
        Some(column) => Some((column.min(width(&line)), 1)),
        None => {
            finding.mistake.path.steps().last().and_then(|key| Some((width(&line[..key_in(&line, key)?]), width(key))))
        }
    };
    let number = finding.place.as_ref().map(|place| place.line.to_string()).unwrap_or_default();
    let room = WIDTH - format!("{INDENT}{number} | ").len();
    let skipped =
        mark.filter(|(start, length)| start + length >= room).map_or(0, |(start, _)| start.saturating_sub(LEAD));
    let mut shown: Vec<_> = line.chars().skip(skipped).take(room).collect();
    for (sign, is_cut) in [(0, skipped > 0), (room - 1, width(&line) > skipped + room)] {
        if is_cut {
            shown[sign] = '…';
        }
    }
    let mut lines = vec![format!("{INDENT}{number} | {}", String::from_iter(shown))];
    lines.extend(mark.map(|(start, length)| {
        let (margin, start) = (" ".repeat(number.len()), start - skipped);
        format!("{INDENT}{margin} | {:start$}{style}{}{style:#}", "", "^".repeat(length.min(room - start)))
    }));
    lines
}

fn key_in(line: &str, key: &str) -> Option<usize> {
    line.match_indices(key).map(|(start, _)| start).find(|start| {
        !line[..*start].ends_with(char::is_alphanumeric)
            && line[start + key.len()..].trim_start_matches(['"', '\'', ' ']).starts_with(':')
    })
}
