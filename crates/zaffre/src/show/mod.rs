//! A plan for people, for a pull request and for programs.

mod json;
mod lines;
pub mod manifests;

use clap::builder::styling::{AnsiColor, Style};

use self::lines::{Line, lines};
use zaffre_command::terminal::{self, Screen};
use zaffre_files::{Action, Plan};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

/// Prints the plan, and its findings on standard error.
pub fn print(plan: &Plan, format: Format) -> anyhow::Result<()> {
    for (severity, finding) in findings(plan) {
        terminal::tell(format_args!("{severity}: {finding}"));
    }
    terminal::print(match format {
        Format::Text => text(plan, Screen::of(&std::io::stdout())),
        Format::Json => terminal::json(&json::document(plan))?,
        Format::Markdown => markdown(plan),
    })
}

fn findings(plan: &Plan) -> impl Iterator<Item = (&str, &String)> {
    let warnings = plan.findings.warnings.iter().chain(&plan.obstacles).map(|warning| ("warning", warning));
    warnings.chain(plan.findings.errors.iter().map(|error| ("error", error)))
}

fn summary(plan: &Plan) -> String {
    if !plan.findings.errors.is_empty() {
        return "The plan is incomplete, because of errors.".to_owned();
    }
    let counts = [
        (Action::Create, "to create"),
        (Action::Update, "to update"),
        (Action::Delete, "to delete"),
        (Action::Keep, "to keep"),
        (Action::None, "unchanged"),
    ];
    let counts = counts.into_iter().map(|(action, words)| (plan.count(action), words)).filter(|(count, _)| *count > 0);
    let counts = counts.map(|(count, words)| format!("{count} {words}")).collect::<Vec<_>>().join(", ");
    match (plan.has_changes(), counts.is_empty()) {
        (true, _) => format!("Plan: {counts}."),
        (false, false) => format!("No changes: {counts}."),
        (false, true) => "No changes.".to_owned(),
    }
}

fn text(plan: &Plan, screen: Screen) -> String {
    let mut text = String::new();
    for Line { sign, indent, words } in lines(plan) {
        let style = match sign {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            Some('~') => AnsiColor::Yellow.on_default(),
            Some('!') => AnsiColor::Red.on_default().bold(),
            _ => Style::new(),
        };
        let lead = format!("{:indent$}{}", "", sign.map(|sign| format!("{sign} ")).unwrap_or_default());
        let rows = screen.wrap(&lead, &" ".repeat(lead.len() + 2), &words);
        text.extend(rows.iter().map(|row| screen.paint(style, row) + "\n"));
    }
    text + &summary(plan) + "\n"
}

/// Users' text stands only in code blocks, where it can neither mention anybody nor load anything.
fn markdown(plan: &Plan) -> String {
    let row = |Line { sign, indent, words }| {
        let sign = sign.map_or(' ', |sign| if sign == '~' { '!' } else { sign });
        format!("{sign} {:indent$}{}", "", terminal::escape_line(&words)).trim_end().to_owned() + "\n"
    };
    let changes: String = lines(plan).into_iter().map(row).collect();
    let findings: Vec<_> = findings(plan).map(|(severity, finding)| format!("{severity}: {finding}")).collect();
    format!("**{}**\n{}{}", summary(plan), block("diff", &changes), block("text", &findings.join("\n")))
}

fn block(language: &str, content: &str) -> String {
    if content.is_empty() {
        return String::new();
    }
    let longest = content.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("\n{fence}{language}\n{}\n{fence}\n", terminal::escape(content.trim_end()))
}

/// Writes the warnings and the errors to standard error.
pub fn note_findings(findings: &zaffre_files::Findings) {
    for (severity, lines) in [("warning", &findings.warnings), ("error", &findings.errors)] {
        for line in lines {
            terminal::note(format_args!("{severity}: {line}"));
        }
    }
}
