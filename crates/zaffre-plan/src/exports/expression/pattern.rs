//! CEL's `matches`, which is defined by RE2. The `cel` crate compiles the pattern at every call, and in Rust's dialect.

use std::collections::HashMap;

use cel::ExecutionError;
use parking_lot::Mutex;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use super::budget::Budget;

/// The most bytes that a compiled pattern may take.
const LARGEST: usize = 8 * 1024 * 1024;
/// At worst, each byte of the text visits every state of the automaton, and a state takes about this many bytes.
const BYTES_PER_STATE: usize = 64;

/// The patterns that one evaluation has used.
#[derive(Default)]
pub(super) struct Patterns(Mutex<HashMap<String, Regex>>);

impl Patterns {
    pub(super) fn is_match(&self, text: &str, pattern: &str, budget: &Budget) -> Result<bool, ExecutionError> {
        let mut compiled = self.0.lock();
        if !compiled.contains_key(pattern) {
            compiled.insert(pattern.to_owned(), compile(pattern, budget)?);
        }
        let regex = &compiled[pattern];
        budget.spend(|| text.len().saturating_mul(regex.memory_usage() / BYTES_PER_STATE))?;
        Ok(regex.is_match(text))
    }
}

fn compile(pattern: &str, budget: &Budget) -> Result<Regex, ExecutionError> {
    // Parsing a class such as `\pL` builds a table of some kilobytes from three bytes.
    budget.spend(|| pattern.len().saturating_mul(1024))?;
    let limits = Regex::config().nfa_size_limit(Some(LARGEST)).dfa(false).onepass(false);
    let built = Regex::builder().configure(limits).syntax(syntax::Config::new().octal(true)).build(&from_re2(pattern));
    budget.spend(|| built.as_ref().map_or(LARGEST, Regex::memory_usage))?;
    built.map_err(|error| {
        let why = if error.size_limit().is_some() { "is too large" } else { "is not valid RE2" };
        ExecutionError::function_error("matches", format!("the pattern {pattern:?} {why}"))
    })
}

/// The pattern in Rust's dialect, whose `\w` and `\b` know all of Unicode, and which gives more signs a meaning.
fn from_re2(pattern: &str) -> String {
    let (mut translated, mut rest, mut is_in_class) = (String::new(), pattern, false);
    while let Some(sign) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let second = rest[sign.len_utf8()..].chars().next();
        let (length, meaning) = match (sign, second) {
            ('\\', Some('Q')) => {
                let quoted = &rest[2..through(r"\E")];
                (2 + quoted.len(), Some(literal(quoted.strip_suffix(r"\E").unwrap_or(quoted))))
            }
            ('\\', Some('p')) if rest[2..].starts_with("{^") => {
                (through("}"), Some(format!(r"\P{{{}", &rest[4..through("}")])))
            }
            ('\\', Some('p' | 'P' | 'x')) if rest[2..].starts_with('{') => (through("}"), None),
            ('\\', Some(letter)) => {
                // In RE2, the dash of `[\w-.]` is a dash.
                let has_dash = is_in_class && "wWdDsS".contains(letter) && rest[2..].starts_with('-');
                let meaning = escape(letter).map(|meaning| meaning + if has_dash { r"\-" } else { "" });
                (1 + letter.len_utf8() + usize::from(has_dash), meaning)
            }
            ('[', _) if !is_in_class => {
                is_in_class = true;
                let opening = if second == Some('^') { 2 } else { 1 };
                (opening + usize::from(rest[opening..].starts_with(']')), None)
            }
            ('[', Some(':')) if rest.contains(":]") => (through(":]"), None),
            (']', _) => {
                is_in_class = false;
                (1, None)
            }
            ('[' | '&' | '~', _) if is_in_class => (1, Some(literal(&rest[..1]))),
            ('-', Some('-')) if is_in_class => (2, Some(r"-\-".to_owned())),
            ('{', _) if !is_in_class && !is_repetition(&rest[..through("}")]) => (1, Some(literal("{"))),
            _ => (sign.len_utf8(), None),
        };
        translated.push_str(meaning.as_deref().unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    translated
}

/// What RE2 means by a backslash and this sign; none if Rust means the same.
fn escape(sign: char) -> Option<String> {
    let negation = if sign.is_ascii_uppercase() { "^" } else { "" };
    match sign.to_ascii_lowercase() {
        'w' => Some(format!("[{negation}0-9A-Za-z_]")),
        'd' => Some(format!("[{negation}0-9]")),
        's' => Some(format!(r"[{negation}\t\n\f\r ]")),
        'b' => Some(format!(r"(?-u:\{sign})")),
        '<' | '>' => Some(sign.to_string()),
        _ => None,
    }
}

fn literal(text: &str) -> String {
    text.chars().flat_map(char::escape_unicode).collect()
}

fn is_repetition(text: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let Some(bounds) = text[1..].strip_suffix('}') else { return false };
    let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
    is_number(least) && (most.is_empty() || is_number(most))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_means_what_it_means_to_re2() {
        let rows = [
            (r"^[\w-]{1,256}$", "my-group_1", "grün"),
            (r"^[\w-.]+$", "a-b.c", "a,b"),
            (r"^\d\s\D\W$", "1 x-", "١ x-"),
            (r"\bé", "aé", " é"),
            (r"^\Qa.b(\E+$", "a.b((", "axb("),
            (r"^{a}{,2}\<$", "{a}{,2}<", "a"),
            (r"^[]a[&&~~]+$", "][a&~", "b"),
            (r"^[+--]$", ",", "."),
            (r"^[^[:digit:]\s]\p{^Greek}\x{41}\101$", "aaAA", "aαAA"),
        ];
        for (pattern, fitting, other) in rows {
            let is_match = |text| Patterns::default().is_match(text, pattern, &Budget::new()).unwrap();
            assert!(is_match(fitting) && !is_match(other), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_is_paid_for_once_and_a_search_by_its_size() {
        let (patterns, budget, pattern) = (Patterns::default(), Budget::new(), r"^\w{1,200}$");
        assert!((0..1000).all(|_| patterns.is_match("costly", pattern, &budget).is_ok()));
        assert!(patterns.is_match(&"a".repeat(1 << 20), pattern, &budget).is_err());
    }

    #[test]
    fn any_text_is_translated() {
        let mut random = fastrand::Rng::with_seed(1);
        let signs: Vec<_> = r"\\\[]{}^-:pQEwx1,é".chars().collect();
        for _ in 0..20_000 {
            let pattern: String = (0..random.usize(1..8)).map(|_| signs[random.usize(..signs.len())]).collect();
            assert!(!from_re2(&pattern).is_empty() || pattern.starts_with(r"\Q"), "{pattern}");
        }
    }
}
