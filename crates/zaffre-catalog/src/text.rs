//! Reads the catalog's text format, which `docs/catalog.md` describes.
//!
//! The text is generated and compiled in, and a test reads all of it. So a fault in it is a bug, not bad input.

use std::borrow::Cow;
use std::collections::HashMap;
use std::str::FromStr;
use std::sync::OnceLock;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use serde_json::Value;

use crate::Limits;

pub const WELL_FORMED: &str = "the catalog's text is well formed";

/// The lines of a file or a block, without comments.
pub fn lines(text: &'static str) -> impl Iterator<Item = Line> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(Line::new)
}

/// The blocks with this keyword in their heading, as their name and their lines.
pub fn blocks(text: &'static str, keyword: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    text.split("\n\n").filter_map(move |block| {
        let block = block.strip_prefix(keyword)?.strip_prefix(' ')?;
        Some(block.split_once('\n').unwrap_or((block, "")))
    })
}

/// Keeps a value for the rest of the process. Each part of the catalog is parsed at most once.
pub fn keep<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// Texts by name, each with a slot for what is parsed from it.
pub type Slots<T, Text = &'static str> = HashMap<&'static str, (Text, OnceLock<T>)>;

/// A generated file, as the build script has compressed it.
pub type Packed = &'static [u8];

/// The text of a generated file, which is kept for the rest of the process.
pub fn unpack(file: Packed) -> &'static str {
    String::from_utf8(lz4_flex::block::decompress_size_prepended(file).expect(WELL_FORMED)).expect(WELL_FORMED).leak()
}

pub fn slots<T, Text>(texts: impl IntoIterator<Item = (&'static str, Text)>) -> Slots<T, Text> {
    texts.into_iter().map(|(name, text)| (name, (text, OnceLock::new()))).collect()
}

fn decode(word: &'static str) -> &'static str {
    match percent_decode_str(word).decode_utf8_lossy() {
        Cow::Borrowed(word) => word,
        Cow::Owned(word) => word.leak(),
    }
}

/// A name, followed by words that are flags or `key=value`.
pub struct Line {
    pub name: &'static str,
    words: Vec<(&'static str, Option<&'static str>)>,
}

impl Line {
    fn new(line: &'static str) -> Self {
        let mut words = line.split_ascii_whitespace();
        let name = decode(words.next().expect(WELL_FORMED));
        let split = |word: &'static str| word.split_once('=').map_or((word, None), |(key, value)| (key, Some(value)));
        Self { name, words: words.map(split).collect() }
    }

    /// The words after the name.
    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        self.words.iter().map(|(word, _)| decode(word))
    }

    /// The word after the name, which in a field is its shape.
    pub fn second(&self) -> &'static str {
        self.words().next().expect(WELL_FORMED)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.words.iter().any(|(word, value)| value.is_none() && *word == name)
    }

    pub fn value(&self, key: &str) -> Option<&'static str> {
        self.encoded(key).map(decode)
    }

    pub fn required(&self, key: &str) -> &'static str {
        self.value(key).expect(WELL_FORMED)
    }

    pub fn list(&self, key: &str) -> Option<Vec<&'static str>> {
        Some(self.encoded(key)?.split('|').map(decode).collect())
    }

    /// The limits on a string.
    pub fn string_limits(&self) -> &'static Limits {
        self.scalar_limits(Value::from)
    }

    /// The limits on a number.
    pub fn number_limits(&self) -> &'static Limits {
        self.scalar_limits(|value| Value::Number(value.parse().expect(WELL_FORMED)))
    }

    /// The limits on an array. A line gives them only for an array that is not inside another shape.
    pub fn array_limits(&self, shape: &str) -> &'static Limits {
        if shape != self.second() {
            return Limits::NONE;
        }
        shared(Limits { min_items: self.number("minItems"), max_items: self.number("maxItems"), ..Limits::UNLIMITED })
    }

    fn scalar_limits(&self, to_value: fn(&'static str) -> Value) -> &'static Limits {
        let open = self.list("openEnum");
        shared(Limits {
            open: open.is_some(),
            values: open.or_else(|| self.list("enum")).into_iter().flatten().map(to_value).collect::<Vec<_>>().leak(),
            pattern: self.value("pattern"),
            minimum: self.number("minimum"),
            maximum: self.number("maximum"),
            multiple_of: self.number("multipleOf"),
            min_length: self.number("minLength"),
            max_length: self.number("maxLength"),
            ..Limits::UNLIMITED
        })
    }

    fn number<T: FromStr<Err: std::fmt::Debug>>(&self, key: &str) -> Option<T> {
        self.encoded(key).map(|number| number.parse().expect(WELL_FORMED))
    }

    fn encoded(&self, key: &str) -> Option<&'static str> {
        self.words.iter().find_map(|(word, value)| value.filter(|_| *word == key))
    }
}

/// Keeps limits for the rest of the process. Most values have none, and so need no copy of their own.
fn shared(limits: Limits) -> &'static Limits {
    if limits == *Limits::NONE { Limits::NONE } else { keep(limits) }
}

/// The shape inside `[...]` or `{...}`.
pub fn inside(shape: &'static str) -> &'static str {
    &shape[1..shape.len() - 1]
}

/// The variant of an enum that a word of the catalog's text names.
pub fn variant_named<T: Deserialize<'static>>(word: &str) -> T {
    T::deserialize(StrDeserializer::<Error>::new(word)).expect(WELL_FORMED)
}
