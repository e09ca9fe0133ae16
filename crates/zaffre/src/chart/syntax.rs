//! Parses the part of Go's template language that the chart uses.

use std::iter::Peekable;
use std::sync::LazyLock;
use std::vec::IntoIter;

use anyhow::{Context as _, bail, ensure};
use regex::Regex;
use serde_json::Value;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[()|,]|[^\s()|,]+"#).expect("the pattern is valid"));

#[derive(Clone)]
pub(super) enum Node {
    Text(String),
    Print(Term),
    Assign(String, Term),
    Define(String, Vec<Node>),
    /// `if`, or `with` if it moves the dot.
    Branch {
        condition: Term,
        moves_dot: bool,
        then: Vec<Node>,
        otherwise: Vec<Node>,
    },
    /// `names` are those of the key and the value, if given.
    Range {
        names: Option<(String, String)>,
        over: Term,
        body: Vec<Node>,
    },
}

#[derive(Clone)]
pub(super) enum Term {
    Literal(Value),
    /// As in `.a.b` and `$name.a`. The dot is a variable with an empty name.
    Path {
        variable: String,
        fields: Vec<String>,
    },
    Call(String, Vec<Term>),
}

enum Piece<'a> {
    Text(&'a str),
    Action(Vec<&'a str>),
}

pub(super) fn parse(template: &str) -> anyhow::Result<Vec<Node>> {
    let (nodes, ending) = nodes(&mut pieces(template)?.into_iter())?;
    ensure!(ending.is_empty(), "{} closes nothing", ending.join(" "));
    Ok(nodes)
}

fn pieces(mut rest: &str) -> anyhow::Result<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    while let Some((text, opened)) = rest.split_once("{{") {
        let (action, after) = opened.split_once("}}").context("{{ is not closed")?;
        let (text, action) = action.strip_prefix('-').map_or((text, action), |action| (text.trim_end(), action));
        let (action, after) = action.strip_suffix('-').map_or((action, after), |action| (action, after.trim_start()));
        pieces.push(Piece::Text(text));
        if !action.trim_start().starts_with("/*") {
            pieces.push(Piece::Action(TOKEN.find_iter(action).map(|token| token.as_str()).collect()));
        }
        rest = after;
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

/// Also gives the `end` or `else` that it stopped at.
fn nodes<'a>(pieces: &mut IntoIter<Piece<'a>>) -> anyhow::Result<(Vec<Node>, Vec<&'a str>)> {
    let mut nodes = Vec::new();
    while let Some(piece) = pieces.next() {
        nodes.push(match piece {
            Piece::Text(text) => Node::Text(text.to_owned()),
            Piece::Action(words) if matches!(words.first(), Some(&("end" | "else"))) => return Ok((nodes, words)),
            Piece::Action(words) => action(&words, pieces)?,
        });
    }
    Ok((nodes, Vec::new()))
}

fn action(words: &[&str], pieces: &mut IntoIter<Piece<'_>>) -> anyhow::Result<Node> {
    Ok(match words {
        ["define", name] => Node::Define(serde_json::from_str(name)?, body(pieces)?),
        [keyword @ ("if" | "with"), condition @ ..] => {
            let (then, ending) = nodes(pieces)?;
            let otherwise = match &ending[..] {
                ["end"] => Vec::new(),
                ["else"] => body(pieces)?,
                ["else", branch @ ..] => vec![action(branch, pieces)?],
                _ => bail!("{keyword} has no end"),
            };
            Node::Branch { condition: term(condition)?, moves_dot: *keyword == "with", then, otherwise }
        }
        ["range", key, ",", value, ":=", over @ ..] => {
            let names = Some(((*key).to_owned(), (*value).to_owned()));
            Node::Range { names, over: term(over)?, body: body(pieces)? }
        }
        ["range", over @ ..] => Node::Range { names: None, over: term(over)?, body: body(pieces)? },
        [name, ":=", value @ ..] => Node::Assign((*name).to_owned(), term(value)?),
        _ => Node::Print(term(words)?),
    })
}

fn body(pieces: &mut IntoIter<Piece<'_>>) -> anyhow::Result<Vec<Node>> {
    let (body, ending) = nodes(pieces)?;
    ensure!(ending == ["end"], "a block has no end");
    Ok(body)
}

fn term(words: &[&str]) -> anyhow::Result<Term> {
    let mut words = words.iter().copied().peekable();
    let term = pipeline(&mut words)?;
    ensure!(words.next().is_none(), "a ) has no (");
    Ok(term)
}

/// What comes before a `|` is the last argument of the call after it.
fn pipeline<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>) -> anyhow::Result<Term> {
    let mut piped = None;
    loop {
        let mut operands = Vec::new();
        while let Some(word) = words.next_if(|word| !matches!(*word, "|" | ")")) {
            operands.push(if word == "(" { parenthesised(words)? } else { operand(word)? });
        }
        let mut operands = operands.into_iter().chain(piped);
        let command = match (operands.next(), operands.collect::<Vec<_>>()) {
            (Some(alone), rest) if rest.is_empty() => alone,
            (Some(Term::Call(name, none)), arguments) if none.is_empty() => Term::Call(name, arguments),
            _ => bail!("expected a value, or a function and its arguments"),
        };
        if words.next_if_eq(&"|").is_none() {
            return Ok(command);
        }
        piped = Some(command);
    }
}

fn parenthesised<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>) -> anyhow::Result<Term> {
    let inner = pipeline(words)?;
    ensure!(words.next() == Some(")"), "a ( has no )");
    Ok(inner)
}

fn operand(word: &str) -> anyhow::Result<Term> {
    if word.starts_with(['.', '$']) && word != ".Files.Get" {
        let mut parts = word.split('.').map(str::to_owned);
        let variable = parts.next().unwrap_or_default();
        return Ok(Term::Path { variable, fields: parts.filter(|field| !field.is_empty()).collect() });
    }
    match serde_json::from_str(word) {
        Ok(literal) => Ok(Term::Literal(literal)),
        Err(_) if word.starts_with('"') => bail!("{word} is no quoted text"),
        Err(_) => Ok(Term::Call(word.to_owned(), Vec::new())),
    }
}
