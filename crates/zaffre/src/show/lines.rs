//! The lines of a plan, before they are wrapped or coloured.

use serde_json::Value;
use zaffre_plan::compare::Edit;

use zaffre_files::{Action, Entry, Plan};
use zaffre_model::KNOWN_LATER;

const INDENT: usize = 4;

#[derive(Default)]
pub(super) struct Line {
    pub sign: Option<char>,
    pub indent: usize,
    pub words: String,
}

fn detail(sign: Option<char>, words: impl Into<String>) -> Line {
    Line { sign, indent: INDENT, words: words.into() }
}

pub(super) fn lines(plan: &Plan) -> Vec<Line> {
    let (mut lines, mut subscription) = (Vec::new(), None);
    for Entry { resource, change } in plan.entries() {
        let (sign, verb) = match change.action {
            Action::Create => ('+', "create"),
            Action::Update => ('~', "update"),
            Action::Delete => ('-', "delete"),
            Action::Keep => ('=', "keep"),
            Action::None => continue,
        };
        if let Some(own) = change.id.subscription().filter(|own| subscription.replace(*own) != Some(*own)) {
            lines.extend([Line { words: format!("In subscription {own}:"), ..Line::default() }, Line::default()]);
        }
        lines.push(Line { sign: Some(sign), indent: 0, words: format!("{verb} {resource}") });
        lines.push(detail(None, within_subscription(change.id.as_str())));
        let (left_out, certain): (Vec<_>, Vec<_>) = change.edits.iter().partition(|edit| edit.is_left_out);
        lines.extend(certain.into_iter().map(edit));
        lines.extend(change.known_later.iter().map(|pointer| {
            detail(Some(sign), format!("{}: {KNOWN_LATER}", pointer.trim_start_matches('/').replace('/', ".")))
        }));
        if !left_out.is_empty() {
            lines.push(detail(None, "The write leaves these out, so Azure may drop or reset them:"));
        }
        lines.extend(left_out.into_iter().map(edit));
        if !change.takes.is_empty() {
            lines.push(detail(None, "These go with it:"));
        }
        lines.extend(
            change
                .takes
                .iter()
                .map(|id| detail(Some('-'), id.split_once("/providers/").map_or(&**id, |(_, rest)| rest))),
        );
        lines.extend(change.notes.iter().map(|note| detail(None, note)));
        lines.push(Line::default());
    }
    lines
}

fn within_subscription(id: &str) -> &str {
    id.strip_prefix("/subscriptions/").and_then(|rest| rest.split_once('/')).map_or(id, |(_, rest)| rest)
}

fn edit(Edit { path, old, new, is_immutable, .. }: &Edit) -> Line {
    let (sign, values) = match (old, new) {
        (Value::Null, new) => ('+', new.to_string()),
        (old, Value::Null) => ('-', old.to_string()),
        (old, new) => ('~', format!("{old} -> {new}")),
    };
    if *is_immutable {
        detail(Some('!'), format!("{path}: {values} (immutable: Azure will refuse)"))
    } else {
        detail(Some(sign), format!("{path}: {values}"))
    }
}
