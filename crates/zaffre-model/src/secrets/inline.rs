//! Secrets inside longer text: in a connection string, a URL, a command line, YAML, quoted JSON or PEM.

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
            ":" => scanner.in_url(at).or_else(|| scanner.in_json(at)).or_else(|| scanner.in_yaml(at)),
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
        let before = self.text[..at].trim_end_matches(' ');
        // Spaces stand on both sides of the sign or on neither, so that an empty value does not take the next word.
        let spaces = |text: &str| text.len() - text.trim_start_matches(' ').len();
        let at = if before.len() < at { at + spaces(&self.text[at + 1..]) } else { at };
        let (lead, name) = split_name(before);
        let lead = lead.trim_end_matches(' ');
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
    fn in_url(&mut self, at: usize) -> Option<Range<usize>> {
        let rest = self.text[at..].strip_prefix("://")?;
        let url = rest.split(|sign: char| sign.is_whitespace() || "\",;?".contains(sign)).next()?;
        self.read += url.len();
        let authority = url.split('/').next()?;
        // A password in base64 may hold a slash, and is told from a port by its letters.
        let has_password = authority
            .split_once(':')
            .is_some_and(|(host, rest)| !host.starts_with('[') && rest.contains(char::is_alphabetic));
        let (login, _) = authority.rsplit_once('@').or_else(|| url.split_once('@').filter(|_| has_password))?;
        let start = at + "://".len();
        match login.split_once(':') {
            Some((user, password)) => (!is_placeholder(password)).then(|| start + user.len() + 1..start + login.len()),
            // Git takes a token in place of the user. The URL of a blob store has the container there.
            None => (self.text[..at].ends_with("https") && looks_generated(login)).then(|| start..start + login.len()),
        }
    }

    /// As in a line `password: …` of a file.
    fn in_yaml(&mut self, at: usize) -> Option<Range<usize>> {
        let (lead, name) = split_name(&self.text[..at]);
        let (lead, rest) = (lead.trim_end_matches([' ', '-']), self.text[at + 1..].strip_prefix(' ')?);
        if !Naming::of(name).may_be_secret() || !(lead.ends_with('\n') || lead.is_empty() && rest.contains('\n')) {
            return None;
        }
        let value =
            self.quoted(at + 2).unwrap_or_else(|| at + 2..at + 2 + rest.lines().next().unwrap_or_default().len());
        self.read += value.len();
        Naming::of(name).is_secret(&self.text[value.clone()]).then_some(value)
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
            ("Server=db; Password = §; Port=1", "two words"),
            ("mongodb://me:§@db:10255/?ssl=true", "ab/c=="),
            ("https://§@git.example/a/b", "ghp_0123456789abcdefghij"),
            ("db:\n  user: me\n  password: §\n", "two words"),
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
            "https://registry.example:5000/app@sha256:abc",
            "mongodb+srv://<user>:<password>@shop.example/?tls=true",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
