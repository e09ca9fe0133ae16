//! An outline for a terminal.

use clap::builder::styling::{AnsiColor, Style};
use zaffre_command::terminal::{Screen, escape_line};

use super::outline::{Item, Outline, Relation, Row};
use super::state::Health;

impl Outline {
    pub fn text(&self, screen: Screen) -> String {
        let mut blocks = Vec::new();
        for (namespace, rows) in &self.sections {
            let heading = namespace.iter().map(|name| heading(&format!("Namespace {name}"), screen));
            let rows = rows.iter().zip(guides(rows)).flat_map(|(row, guides)| row_lines(row, &guides, screen));
            blocks.push(heading.chain(rows).collect::<Vec<_>>());
        }
        if !self.causes.is_empty() {
            let mut lines = vec![heading("Root causes", screen)];
            for cause in &self.causes {
                lines.extend(cause.items.iter().flat_map(|item| item_lines(item, "", "", "  ", screen)));
                lines.extend(cause.notes.iter().flat_map(|note| screen.wrap("  ", "    ", note)));
            }
            blocks.push(lines);
        }
        let counts: Vec<_> = self.counts.iter().map(|(health, count)| format!("{count} {}", health.word())).collect();
        blocks.push(screen.wrap("", "  ", &format!("Objects: {}.", counts.join(", "))));
        blocks.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
    }
}

fn heading(text: &str, screen: Screen) -> String {
    screen.paint(Style::new().bold(), &escape_line(text))
}

/// What stands before a row, and before the lines that continue it.
struct Guides {
    first: String,
    further: String,
}

/// From the last row upwards, since a line is drawn only where another row follows at that depth.
fn guides(rows: &[Row]) -> Vec<Guides> {
    let (mut all, mut goes_on) = (Vec::new(), Vec::new());
    for row in rows.iter().rev() {
        goes_on.resize(row.depth + 2, false);
        let bars = |levels: &[bool]| levels.iter().map(|on| if *on { "│ " } else { "  " }).collect::<String>();
        let first = match row.depth {
            0 => String::new(),
            depth => bars(&goes_on[1..depth]) + if goes_on[depth] { "├─" } else { "└─" },
        };
        all.push(Guides { first, further: bars(&goes_on[1..]) });
        goes_on.pop();
        goes_on[row.depth] = true;
    }
    all.reverse();
    all
}

fn row_lines(Row { relation, item, note, .. }: &Row, guides: &Guides, screen: Screen) -> Vec<String> {
    let relation = match relation {
        Relation::Owned => "",
        Relation::Used => "uses ",
        Relation::User => "used by ",
    };
    let mut lines = item_lines(item, relation, &guides.first, &guides.further, screen);
    if !note.is_empty() {
        lines.extend(screen.wrap(&guides.further, &format!("{}  ", guides.further), note));
    }
    lines
}

fn item_lines(item: &Item, relation: &str, first: &str, further: &str, screen: Screen) -> Vec<String> {
    let (mark, style) = match item.health {
        Health::Stuck => ("✗", AnsiColor::Red.on_default().bold()),
        Health::Waiting => ("…", AnsiColor::Yellow.on_default()),
        Health::Working => ("~", AnsiColor::Cyan.on_default()),
        Health::Ready => ("✓", AnsiColor::Green.on_default()),
        Health::Silent => ("·", Style::new()),
    };
    let words = format!("{relation}{}  {}", item.label, item.reason);
    let mut lines = screen.wrap(&format!("{first}{mark} "), &format!("{further}  "), &words);
    lines[0] = lines[0].replacen(mark, &screen.paint(style, mark), 1);
    let reason = escape_line(&item.reason);
    if let Some(last) = lines.last_mut()
        && let Some(start) = last.strip_suffix(&reason).filter(|_| !reason.is_empty())
    {
        *last = format!("{start}{}", screen.paint(style, &reason));
    }
    lines
}
