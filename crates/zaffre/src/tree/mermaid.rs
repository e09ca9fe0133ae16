//! An outline as a Mermaid flowchart.

use std::collections::{BTreeMap, HashMap};

use zaffre_command::terminal::escape_line;

use super::outline::{Item, Outline, Relation};
use super::state::Health;

impl Outline {
    pub fn mermaid(&self) -> String {
        let mut chart = Chart::default();
        for cause in &self.causes {
            chart.notes.insert(cause.items[0].id, cause.notes.first().map_or("", String::as_str));
        }
        for (namespace, rows) in &self.sections {
            if let Some(name) = namespace {
                chart.lines.push(format!("subgraph s{}[\"{}\"]", chart.numbers.len(), quoted(name)));
            }
            let mut path = Vec::new();
            for row in rows {
                path.truncate(row.depth);
                let own = chart.node(&row.item);
                chart.edges.extend(path.last().map(|above| match row.relation {
                    Relation::Owned => format!("n{above} --> n{own}"),
                    Relation::Used => format!("n{above} -. uses .-> n{own}"),
                    Relation::User => format!("n{own} -. uses .-> n{above}"),
                }));
                path.push(own);
            }
            chart.lines.extend(namespace.iter().map(|_| "end".to_owned()));
        }
        // A cause may lie outside of what was asked for.
        for item in self.causes.iter().flat_map(|cause| &cause.items) {
            chart.node(item);
        }
        let classes = chart.classes.iter().map(|(name, style)| format!("classDef {name} {style}"));
        let lines = chart.lines.into_iter().chain(chart.edges).chain(classes);
        lines.fold("flowchart LR\n".to_owned(), |text, line| text + "  " + &line + "\n")
    }
}

#[derive(Default)]
struct Chart<'a> {
    lines: Vec<String>,
    edges: Vec<String>,
    classes: BTreeMap<&'static str, &'static str>,
    /// Names never serve as Mermaid's ids, which take few characters and not `end`.
    numbers: HashMap<usize, usize>,
    notes: HashMap<usize, &'a str>,
}

impl Chart<'_> {
    fn node(&mut self, item: &Item) -> usize {
        if let Some(number) = self.numbers.get(&item.id) {
            return *number;
        }
        let number = self.numbers.len();
        self.numbers.insert(item.id, number);
        let (class, style) = match item.health {
            Health::Stuck => ("stuck", "stroke:#d1242f,stroke-width:3px"),
            Health::Waiting => ("waiting", "stroke:#bf8700,stroke-width:2px"),
            Health::Working => ("working", "stroke:#0969da,stroke-width:2px"),
            Health::Ready => ("ready", "stroke:#1a7f37"),
            Health::Silent => ("silent", "stroke:#8c959f"),
        };
        self.classes.insert(class, style);
        let parts = [&item.label, &item.reason, self.notes.get(&item.id).copied().unwrap_or_default()];
        let label = parts.into_iter().filter(|part| !part.is_empty()).map(quoted).collect::<Vec<_>>().join("<br>");
        let (open, close) = if item.is_resource { ('(', ')') } else { ('[', ']') };
        self.lines.push(format!("n{number}{open}\"{label}\"{close}:::{class}"));
        number
    }
}

/// Anything that could mean something to Mermaid, Markdown or HTML becomes an entity.
fn quoted(text: &str) -> String {
    let spell = |sign: char| match sign {
        _ if sign.is_alphanumeric() || " ./-,'".contains(sign) => sign.to_string(),
        _ => format!("#{};", u32::from(sign)),
    };
    // Mermaid finds the statement `direction LR` even between quotes.
    escape_line(text).chars().map(spell).collect::<String>().replace("direction ", "direction#32;")
}
