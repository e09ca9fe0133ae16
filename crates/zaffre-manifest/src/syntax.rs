//! From text to documents, read as kubectl reads them.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_saphyr::granit_parser::{ErrorKind, Event, Marker, Options, Parser, ScanError};
use zaffre_model::Mistake;

use crate::node::{Flaw, Node};
use crate::outline::{Fault, Outline, Spot};
use crate::{Error, MAX_DOCUMENTS};

/// Each document of a file, or why it cannot be read. A file that is past a limit gives only that error.
pub fn documents(file: &Arc<str>, text: &str) -> Vec<Result<Node, Error>> {
    let mut scan = Scan::default();
    if let Err((spot, problem)) = scan.file(text) {
        return vec![Err(Error::syntax(file, spot, problem))];
    }
    let built = scan.outline.roots.iter().map(|root| Node::at(&scan.outline, *root));
    let all = scan.flaws.into_iter().map(Err).chain(built);
    all.map(|node| node.map_err(|(spot, problem)| Error::syntax(file, spot, problem))).collect()
}

#[derive(Default)]
struct Scan {
    outline: Outline,
    flaws: Vec<Flaw>,
    lines_above: usize,
}

impl Scan {
    /// Takes all documents of a file. Fails only if the file is past a limit.
    fn file(&mut self, text: &str) -> Result<(), Flaw> {
        for mut rest in json_values(text).unwrap_or_else(|| vec![text]) {
            while !rest.is_empty() {
                let (done, next) = rest.split_at(self.up_to_flaw(rest)?);
                self.lines_above += done.matches('\n').count();
                rest = next;
            }
        }
        Ok(())
    }

    /// Takes documents until one has a flaw, and tells where the next one starts.
    fn up_to_flaw(&mut self, text: &str) -> Result<usize, Flaw> {
        let (mut started, mut roots) = (0, self.outline.roots.len());
        let mut options = Options::default();
        options.set_emit_comments(false);
        let failure = Parser::new_from_str_with_options(text, options).find_map(|next| match next {
            Ok((event, span)) => {
                if matches!(event, Event::DocumentStart { .. }) {
                    (started, roots) = (span.start.byte_offset().unwrap_or(started), self.outline.roots.len());
                }
                let spot = self.spot(span.start);
                self.outline.take(event, spot).err().map(|fault| (span.start, fault))
            }
            Err(error) => Some((*error.marker(), describe(&error))),
        });
        let Some((marker, fault)) = failure else { return Ok(text.len()) };
        let spot = self.spot(marker);
        match (fault, self.outline.abandon_document()) {
            (Fault::Limit(problem), _) | (_, Err(Fault::Limit(problem))) => return Err((spot, problem)),
            (Fault::Syntax(problem), _) => {
                let cause = likely_cause(text, marker.line());
                self.flaws.push((spot, cause.into_iter().fold(problem, Mistake::advised)));
            }
        }
        self.outline.roots.truncate(roots);
        // The flaw may be met only at the mark that ends its document.
        let from = marker.byte_offset().map_or(text.len(), |offset| offset.saturating_sub(1).max(started));
        Ok(next_document(text.as_bytes(), from))
    }

    fn spot(&self, marker: Marker) -> Spot {
        let small = |number: usize| number.try_into().unwrap_or(u32::MAX);
        Spot { line: small(self.lines_above + marker.line()), column: small(marker.col() + 1) }
    }
}

/// The start of the first `---` line after `from`, or else the end.
fn next_document(text: &[u8], from: usize) -> usize {
    let is_mark =
        |at: &usize| text[*at..].starts_with(b"\n---") && text.get(at + 4).is_none_or(u8::is_ascii_whitespace);
    (from..text.len()).find(is_mark).map_or(text.len(), |at| at + 1)
}

/// Cuts up JSON values that follow each other, as `jq` prints them. Each is YAML, but together they are not.
fn json_values(text: &str) -> Option<Vec<&str>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut values, mut start) = (Vec::new(), 0);
    while values.len() <= MAX_DOCUMENTS
        && let Some(value) = stream.next()
    {
        value.ok()?;
        values.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    Some(values)
}

/// Text from a web page or a template looks right, and its error is met on the same line or the next.
fn likely_cause(text: &str, line: usize) -> Option<&'static str> {
    let nearby: Vec<_> = text.lines().zip(1..=line).filter(|(_, number)| number + 1 >= line).collect();
    if nearby.iter().any(|(text, _)| text.contains('\u{a0}')) {
        Some("there is a no-break space (U+00A0) on this line or the one above, which YAML does not take for a space")
    } else if nearby.last().is_some_and(|(text, _)| text.contains("${")) {
        Some("if the ${…} on this line is an unfilled variable, fill it first, as --var NAME=VALUE does")
    } else if text.trim_start().starts_with("```") {
        Some("remove the Markdown fence around the text")
    } else if text.lines().zip(0..line).any(|(text, _)| text.trim_start().starts_with("//")) {
        Some("// does not start a comment in YAML or JSON")
    } else {
        None
    }
}

/// The parser's words hold no part of a value.
fn describe(error: &ScanError) -> Fault {
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => Fault::too_deep(),
        ErrorKind::UnknownAnchor => {
            Fault::Syntax(Mistake::advised("this alias names no anchor", "quote text that starts with *"))
        }
        _ => Fault::Syntax(format!("invalid YAML or JSON: {}", error.info()).into()),
    }
}
