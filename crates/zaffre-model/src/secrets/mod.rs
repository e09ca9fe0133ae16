//! What must not be shown: the values that are known to be secret, and those that their names give away.

mod inline;
mod naming;

use std::cmp::Reverse;

use serde_json::Value;

pub use self::naming::Naming;
use crate::{Digest, FieldPath};

/// The secret inputs of a body.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secrets {
    /// Where each lies in the body, and the digest of its value keyed with its Secret's UID.
    pub fields: Vec<(FieldPath, Digest)>,
    /// The values, so that they can be struck from whatever Azure echoes.
    pub values: Vec<String>,
}

impl Secrets {
    /// What stands in place of a secret value.
    pub const MASK: &str = "***";

    /// `text` without the secret values, and without what it names as a secret itself, as in `AccountKey=…`.
    pub fn strike_from(&self, text: &str) -> String {
        inline::masked(&self.strike_values_from(text))
    }

    /// `text` without the secret values, whether they stand in it plainly or escaped as JSON, once or twice.
    pub fn strike_values_from(&self, text: &str) -> String {
        self.spellings().iter().fold(text.to_owned(), |text, spelling| text.replace(spelling, Self::MASK))
    }

    /// `text` without the secret values that are no part of a longer word in it.
    pub fn strike_words_from(&self, text: &str) -> String {
        self.spellings().iter().fold(text.to_owned(), |text, spelling| without_word(&text, spelling))
    }

    fn spellings(&self) -> Vec<String> {
        let escape = |plain: &str| Value::from(plain).to_string().trim_matches('"').to_owned();
        let mut spellings: Vec<String> = (self.values.iter().map(|value| value.trim()))
            .filter(|value| !value.is_empty())
            .flat_map(|value| [escape(&escape(value)), escape(value), value.to_owned()])
            .collect();
        // A value that holds another one must go first, or its rest would stay.
        spellings.sort_by_key(|spelling| Reverse(spelling.len()));
        spellings
    }
}

fn without_word(text: &str, word: &str) -> String {
    let joins =
        |left: &str, right: &str| left.ends_with(char::is_alphanumeric) && right.starts_with(char::is_alphanumeric);
    let (mut struck, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !joins(&text[..start], word) && !joins(word, &text[end..]) {
            struck.extend([&text[copied..start], Secrets::MASK]);
            copied = end;
        }
    }
    struck + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn echoed_secrets_are_struck_plain_or_escaped() {
        let secrets = Secrets { fields: Vec::new(), values: vec!["pa".into(), "pa\"ss\n".into(), String::new()] };
        assert_eq!(secrets.strike_from(r#"bad pa"ss in {"p":"pa\"ss"}"#), r#"bad *** in {"p":"***"}"#);
    }

    #[test]
    fn a_word_is_struck_only_where_it_stands_alone() {
        let secrets = Secrets { fields: Vec::new(), values: vec!["pin".into(), "#1!".into()] };
        assert_eq!(secrets.strike_words_from("pin spin pins a:pin@b x#1!y"), "*** spin pins a:***@b x***y");
    }
}
