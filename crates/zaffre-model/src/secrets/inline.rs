//! Secrets inside longer text: in a connection string, a URL, a command line, quoted JSON or PEM.

use std::ops::Range;

use super::Secrets;
use super::naming::{Naming, is_placeholder, looks_generated};

/// A text that needs more readings than this is built to stall the operator, and the rest of it is masked unread.
const MOST_READINGS: usize = 32;
const PEM_KEY: &str = "PRIVATE KEY-----";

/// `text` with a mask for each value that it names as a secret.
pub(super) fn masked(text: &str) -> String {
    let mut scanner = Scanner { text, label: "", read: 0 };
    let (mut shown, mut copied) = (String::new(), 0);
    for (at, sign) in text.match_indices(['=', ':', '-']) {
        let secret = match sign {
            _ if at < copied => None,
            _ if scanner.read > MOST_READINGS * text.len() => Some(at..text.len()),
            "=" => scanner.assigned(at),
            ":" => scanner.in_url(at).or_else(|| scanner.in_json(at)),
            _ => scanner.in_pem(at),
        };
        if let Some(secret) = secret.filter(|secret| !secret.is_empty()) {
            shown.extend([&text[copied..secret.start], Secrets::MASK]);
            copied = secret.end;
        }
    }
    shown + &text[copied..]
}

/// Each of its methods is given the place of a separator, and finds the secret that follows it.
struct Scanner<'a> {
    text: &'a str,
    /// The last `"name"` in quoted JSON, which tells what the next `"value"` is.
    label: &'a str,
    /// The length of all values that were looked at. They may overlap.
    read: usize,
}

impl<'a> Scanner<'a> {
    /// As in `AccountKey=…;`, `?sig=…&` or `--password="…"`.
    fn assigned(&mut self, at: usize) -> Option<Range<usize>> {
        let (lead, name) = split_name(&self.text[..at]);
        let (is_in_query, is_in_list) = (lead.ends_with(['?', '&']), lead.ends_with(';'));
        // A bare `Key` is the secret of a connection string, and `code` that of a function's URL.
        let is_code = is_in_query && name == "code";
        let naming =
            Naming::of(if is_code || is_in_list && name.eq_ignore_ascii_case("key") { "accessKey" } else { name });
        let rest = &self.text[at + 1..];
        if !naming.may_be_secret() || rest.starts_with('=') {
            return None;
        }
        let value = self.quoted(at + 1).unwrap_or_else(|| {
            let is_closing = |sign: char| ";\"\n".contains(sign) || is_in_query && "&'".contains(sign);
            // Between two semicolons, a space belongs to the value.
            let is_enclosed = is_in_list && rest.find(is_closing).is_some_and(|end| rest[end..].starts_with(';'));
            let word = rest
                .split(|sign: char| is_closing(sign) || !is_enclosed && sign.is_whitespace())
                .next()
                .unwrap_or_default();
            at + 1..at + 1 + word.trim_end_matches('\\').len()
        });
        self.read += value.len();
        let text = &self.text[value.clone()];
        (naming.is_secret(text) && (!is_code || looks_generated(text))).then_some(value)
    }

    /// As in `postgres://user:…@host`.
    fn in_url(&self, at: usize) -> Option<Range<usize>> {
        let rest = self.text[at..].strip_prefix("://")?;
        let authority = rest.split(|sign: char| sign.is_whitespace() || "/\",;".contains(sign)).next()?;
        let (login, _) = authority.rsplit_once('@')?;
        let start = at + "://".len();
        let (user, password) = login.split_once(':')?;
        (!is_placeholder(password)).then(|| start + user.len() + 1..start + login.len())
    }

    /// As in `"password": "…"`, however often the quotes are escaped.
    fn in_json(&mut self, at: usize) -> Option<Range<usize>> {
        let (_, name) = split_name(self.text[..at].strip_suffix(['"', '\''])?.trim_end_matches('\\'));
        let value = self.quoted(self.text.len() - self.text[at + 1..].trim_start().len())?;
        self.read += value.len();
        let text: &'a str = &self.text[value.clone()];
        let label = std::mem::take(&mut self.label);
        if name.eq_ignore_ascii_case("name") || name.eq_ignore_ascii_case("key") {
            self.label = text;
        }
        Naming::of(name).labelled(label).is_secret(text).then_some(value)
    }

    /// From the line that begins a private key to the one that ends it.
    fn in_pem(&self, at: usize) -> Option<Range<usize>> {
        let title = self.text[at..].strip_prefix("-----BEGIN ")?;
        let length = title.find("-----")? + "-----".len();
        let (start, is_key) = (self.text.len() - title.len() + length, title[..length].ends_with(PEM_KEY));
        is_key.then(|| start..self.text[start..].find("-----END").map_or(self.text.len(), |end| start + end))
    }

    /// The inside of the quotation that opens at `at`. One that was cut off reaches to the end.
    fn quoted(&self, at: usize) -> Option<Range<usize>> {
        let rest = &self.text[at..];
        let escapes = rest.len() - rest.trim_start_matches('\\').len();
        let quote = rest[escapes..].chars().next().filter(|sign| "\"'".contains(*sign))?;
        let (start, inside) = (at + escapes + 1, &rest[escapes + 1..]);
        // Each round of escaping doubles the backslashes before a quote, and adds one.
        let closes = |end: &usize| (end - inside[..*end].trim_end_matches('\\').len()) % (2 * escapes + 2) == escapes;
        let end = inside.match_indices(quote).map(|(end, _)| end).find(closes);
        Some(start..start + end.map_or(inside.len(), |end| end - escapes))
    }
}

/// What comes before the name at the end of `text`, and that name.
fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(|sign: char| sign.is_ascii_alphanumeric() || "_-.".contains(sign)).len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_secret_is_masked() {
        let cases = [
            ("AccountName=shop;AccountKey=§;EndpointSuffix=core.windows.net", "a+b/c=="),
            ("Endpoint=sb://shop/;SharedAccessKeyName=root;SharedAccessKey=§", "abc="),
            ("Server=db;User ID=me;Password=§;Encrypt=True", "two words&more"),
            ("Server=db;Pwd='§';Port=1", "a;b"),
            ("Host=main;Key=§", "k"),
            ("https://shop.blob.core.windows.net/c?sv=2022&sig=§&se=2030", "a%2Bb"),
            ("https://shop.azurewebsites.net/api/hook?code=§", "0123456789abcdefghij=="),
            ("postgres://me:§@db:5432/shop", "p@ss"),
            ("run --api-key=§ --fast", "größe"),
            (r#"{"user":"me","password": "§","port":"1"}"#, r#"a\"b\\"#),
            (r#"bad body "{\"token\":\"§\",\"a\":\"b\"}""#, r#"a\\\"b"#),
            (r#"[{"name":"DB_PASSWORD","value":"§"},{"name":"MODE","value":"fast"}]"#, "x"),
            (r#"cut off in {"secret":"§"#, "half"),
            ("-----BEGIN RSA PRIVATE KEY-----§-----END RSA PRIVATE KEY-----", "\nMIIE=\n"),
        ];
        for (text, secret) in cases {
            let expected = text.replace('§', Secrets::MASK);
            assert_eq!(masked(&text.replace('§', secret)), expected);
            assert_eq!(masked(&expected), expected);
        }
    }

    #[test]
    fn overlapping_values_are_not_read_without_end() {
        assert!(masked(&"key=.".repeat(10_000)).ends_with(Secrets::MASK));
    }

    #[test]
    fn text_that_only_speaks_of_secrets_stays() {
        for text in [
            "The password: it is too short",
            "key=value:NoSchedule",
            "where token=='a'",
            "InstrumentationKey=00000000-0000-0000-0000-00000000000a;IngestionEndpoint=https://in.example/",
            "https://me@host:443/a:b@c?code=404&api-version=2024-01-01",
            "-----BEGIN CERTIFICATE-----\nMIIE=\n-----END CERTIFICATE-----",
            r#"=:"":"#,
            "password=",
            "mongodb+srv://<user>:<password>@shop.example/?tls=true",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
