//! The few statements of T-SQL that the stand-in knows, read by the language's own rules for quoting.

use std::sync::LazyLock;

use super::{Refusal, refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verb {
    Ignore,
    AbortOnError,
    Begin,
    Commit,
    WhoAmI,
    ReadUser,
    CreateLocal,
    CreateBySid,
    CreateByName,
    CreateRole,
    CreateSchema,
    DropSchema,
    AddProperty,
    AddMember,
    DropMember,
    SetPassword,
    DropUserIfExists,
    DropUser,
}

/// In a form, `$name` stands for an identifier, `$text` for a string, `$hex` for bytes and `$word` for any bare word.
const FORMS: &[(Verb, &str)] = &[
    (Verb::Ignore, "SET LOCK_TIMEOUT $word"),
    (Verb::Ignore, "SET TEXTSIZE $word"),
    (Verb::AbortOnError, "SET XACT_ABORT ON"),
    (Verb::Begin, "BEGIN TRANSACTION"),
    (Verb::Commit, "COMMIT"),
    (Verb::WhoAmI, "SELECT USER_NAME()"),
    (
        Verb::ReadUser,
        "SELECT CONVERT(nvarchar(200), CONCAT(RTRIM(u.type), CONVERT(varchar(180), u.sid, 2))),
           CONVERT(nvarchar(400), m.value), r.name
         FROM sys.database_principals u
         LEFT JOIN sys.extended_properties m ON m.class = 4 AND m.major_id = u.principal_id AND m.name = $text
         LEFT JOIN sys.database_role_members l ON l.member_principal_id = u.principal_id
         LEFT JOIN sys.database_principals r ON r.principal_id = l.role_principal_id
         WHERE u.type <> 'R' AND u.name = $text",
    ),
    (Verb::CreateLocal, "CREATE USER $name WITH PASSWORD = $text"),
    (Verb::CreateBySid, "CREATE USER $name WITH SID = $hex, TYPE = $word"),
    (Verb::CreateByName, "CREATE USER $name FROM EXTERNAL PROVIDER"),
    (Verb::CreateRole, "CREATE ROLE $name"),
    (Verb::CreateSchema, "CREATE SCHEMA $name AUTHORIZATION $name"),
    (Verb::DropSchema, "DROP SCHEMA $name"),
    (
        Verb::AddProperty,
        "EXEC sp_addextendedproperty @name = $text, @value = $text, @level0type = N'USER', @level0name = $text",
    ),
    (Verb::AddMember, "ALTER ROLE $name ADD MEMBER $name"),
    (Verb::DropMember, "ALTER ROLE $name DROP MEMBER $name"),
    (Verb::SetPassword, "ALTER USER $name WITH PASSWORD = $text"),
    (Verb::DropUserIfExists, "DROP USER IF EXISTS $name"),
    (Verb::DropUser, "DROP USER $name"),
];

/// A verb, and what stood in the gaps of its form.
pub(super) type Statement = (Verb, [String; 3]);

#[derive(PartialEq, Eq)]
enum Token {
    Word(String),
    Quoted(String),
    Text(String),
    Sign(char),
}

/// As on a real server, nothing in a batch runs if any of it cannot be read.
pub(super) fn parse(batch: &str) -> Result<Vec<Statement>, Refusal> {
    static READ_FORMS: LazyLock<Vec<(Verb, Vec<Token>)>> =
        LazyLock::new(|| FORMS.iter().filter_map(|&(verb, form)| Some((verb, tokens(form).ok()?))).collect());
    let (tokens, mut statements) = (tokens(batch)?, Vec::new());
    for mut rest in tokens.split(|token| *token == Token::Sign(';')) {
        while !rest.is_empty() {
            let found = READ_FORMS.iter().find_map(|(verb, form)| Some((*verb, gaps(form, rest)?, form.len())));
            let Some((verb, gaps, length)) = found else {
                return refuse(102, "The syntax is wrong, or the stand-in for Azure SQL does not know the statement");
            };
            statements.push((verb, gaps));
            rest = &rest[length..];
        }
    }
    Ok(statements)
}

fn gaps(form: &[Token], given: &[Token]) -> Option<[String; 3]> {
    let mut gaps = Vec::new();
    for pair in form.iter().zip(given.get(..form.len())?) {
        match pair {
            (Token::Word(gap), given) if gap.starts_with('$') => gaps.push(match (gap.as_str(), given) {
                ("$name", Token::Word(word)) if word.starts_with(|it: char| it.is_alphabetic() || it == '_') => word,
                ("$name", Token::Quoted(text)) | ("$text", Token::Text(text)) | ("$word", Token::Word(text)) => text,
                ("$hex", Token::Word(word)) => word.strip_prefix("0x")?,
                _ => return None,
            }),
            (Token::Word(one), Token::Word(other)) if one.eq_ignore_ascii_case(other) => {}
            (one, other) if one == other => {}
            _ => return None,
        }
    }
    Some(std::array::from_fn(|at| gaps.get(at).copied().unwrap_or_default().to_owned()))
}

fn tokens(mut rest: &str) -> Result<Vec<Token>, Refusal> {
    let is_of_word = |sign: char| sign.is_alphanumeric() || "_@#$".contains(sign);
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let token;
        (token, rest) = match first {
            '-' if after.starts_with('-') => (None, after.split_once('\n').map_or("", |(_, rest)| rest)),
            _ if first.is_whitespace() => (None, after),
            'N' if after.starts_with('\'') => {
                let (text, rest) = quoted(&after[1..], '\'')?;
                (Some(Token::Text(text)), rest)
            }
            // With no N before it, a string loses what the database's code page lacks.
            '\'' => {
                let (text, rest) = quoted(after, '\'')?;
                (Some(Token::Text(text.replace(|sign| sign > '\u{FF}', "?"))), rest)
            }
            '[' | '"' => {
                let (name, rest) = quoted(after, if first == '[' { ']' } else { '"' })?;
                if !(1..=128).contains(&name.encode_utf16().count()) {
                    return refuse(103, "An identifier must have from 1 to 128 characters");
                }
                (Some(Token::Quoted(name)), rest)
            }
            _ if is_of_word(first) => {
                let (word, rest) = rest.split_at(rest.find(|sign| !is_of_word(sign)).unwrap_or(rest.len()));
                (Some(Token::Word(word.to_owned())), rest)
            }
            _ => (Some(Token::Sign(first)), after),
        };
        tokens.extend(token);
    }
    Ok(tokens)
}

/// What stands before the closing sign, and what follows it. That sign stands for itself when it is doubled.
fn quoted(mut rest: &str, close: char) -> Result<(String, &str), Refusal> {
    let mut text = String::new();
    loop {
        // In a string, a backslash before a line break joins the two lines.
        if let Some(next) = rest.strip_prefix("\\\n").or(rest.strip_prefix("\\\r\n")).filter(|_| close == '\'') {
            rest = next;
            continue;
        }
        let Some(sign) = rest.chars().next() else { return refuse(105, "A quotation is not closed") };
        rest = &rest[sign.len_utf8()..];
        if sign == close {
            let Some(next) = rest.strip_prefix(close) else { return Ok((text, rest)) };
            rest = next;
        }
        text.push(sign);
    }
}
