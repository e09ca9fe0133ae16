//! Whether the names around a value say that it is a key, a password, a token or a connection string.

use serde_json::Value;

use super::{Secrets, inline};

/// How the names of secrets end, without case and separators.
const ENDINGS: [&str; 26] = [
    "accesskey",
    "accountkey",
    "adminkey",
    "apikey",
    "authkey",
    "authorization",
    "connectionstring",
    "connectionstrings",
    "connstr",
    "connstring",
    "kubeconfig",
    "masterkey",
    "passphrase",
    "passwd",
    "password",
    "passwords",
    "pfx",
    "pfxblob",
    "primarykey",
    "privatekey",
    "secondarykey",
    "secret",
    "secretkey",
    "securevalue",
    "sharedkey",
    "token",
];
/// Words at the end of a name that say which secret it is or in what form, as in `passwordValue` or `keyBase64`.
const TRAILERS: [&str; 13] = [
    "base",
    "data",
    "dev",
    "primary",
    "prod",
    "production",
    "qa",
    "secondary",
    "staging",
    "string",
    "test",
    "text",
    "value",
];
/// Words before `key` or `token` that make it an identifier. Azure documents an instrumentation key as one.
const IDENTIFYING: [&str; 21] = [
    "cache",
    "consumer",
    "continuation",
    "creation",
    "foreign",
    "idempotency",
    "instrumentation",
    "label",
    "next",
    "object",
    "page",
    "partition",
    "pub",
    "public",
    "routing",
    "row",
    "shard",
    "skip",
    "sort",
    "tag",
    "topology",
];
/// Last words of the fields that describe a secret beside them.
const DESCRIBING: [&str; 9] = ["etag", "id", "ids", "name", "names", "ref", "thumbprint", "type", "version"];
/// The fields that hold what the object around them is named for.
const CONTENTS: [&str; 6] = ["currentValue", "defaultValue", "primary", "secondary", "value", "values"];
/// The fields that name the value beside them.
const LABELS: [&str; 5] = ["name", "key", "keyName", "Name", "Key"];
/// Maps whose keys people choose in order to sort things.
const SORTING: [&str; 3] = ["labels", "selector", "tags"];
const SWITCHES: [&str; 9] = ["disabled", "enabled", "false", "no", "none", "off", "on", "true", "yes"];
/// How a value starts that only says where a secret is, or that is the public half of a key.
const POINTERS: [&str; 6] =
    ["/subscriptions/", "@Microsoft.KeyVault(", "@parameters(", "[parameters(", "ssh-ed25519 ", "ssh-rsa "];
/// How a placeholder starts and ends. Azure shows some connection strings with `<password>` in them.
const PLACEHOLDERS: [(&str, &str); 4] = [("<", ">"), ("{{", "}}"), ("${", "}"), ("$(", ")")];
const SHORTEST_GENERATED: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    Plain,
    /// Such as `key` or `secrets`, which may as well hold the name of a label or a list of permissions.
    Doubtful,
    Secret,
}

/// The names around a value in a body. The default is that of a value with no name.
#[derive(Clone, Copy, Default)]
pub struct Naming<'a> {
    /// Its key, or that of the list that it is in.
    name: &'a str,
    /// The same of the object that holds it.
    holder: &'a str,
    /// What that object calls itself, as the pairs in a list of settings do.
    label: &'a str,
}

impl<'a> Naming<'a> {
    /// That of a value of which only its key is known.
    pub fn of(name: &'a str) -> Self {
        Self { name, ..Self::default() }
    }

    /// That of the field `name` of `object`, which is the value that this naming is of.
    pub fn field(self, name: &'a str, object: &'a Value) -> Self {
        let is_secure = object["type"].as_str().is_some_and(|given| given.eq_ignore_ascii_case("SecureString"));
        let label = LABELS.iter().find_map(|key| object.get(key)?.as_str()).unwrap_or_default();
        Self { name, holder: self.name, label: if is_secure { "secret" } else { label } }
    }

    /// The items of a list, each with its naming. In a command line, that is the flag before it.
    fn items(self, items: &'a [Value]) -> impl Iterator<Item = (Self, &'a Value)> {
        let flag = |item: &'a Value| item.as_str().filter(|text| text.starts_with('-') && !text.contains('='));
        let flags = [None].into_iter().chain(items.iter().map(flag));
        flags
            .zip(items)
            .map(move |(before, item)| (before.filter(|_| flag(item).is_none()).map_or(self, Self::of), item))
    }

    pub(super) fn labelled(self, label: &'a str) -> Self {
        Self { label, ..self }
    }

    /// Whether `text` is a secret here, or holds one.
    pub fn reveals(self, text: &str) -> bool {
        self.is_secret(text) || inline::masked(text) != text
    }

    /// The strings in the value that are secrets as a whole.
    pub fn secrets_in(self, value: &'a Value) -> Vec<&'a str> {
        match value {
            Value::String(text) if self.is_secret(text) => vec![text],
            Value::Array(items) => self.items(items).flat_map(|(naming, item)| naming.secrets_in(item)).collect(),
            Value::Object(fields) => {
                fields.iter().flat_map(|(key, inner)| self.field(key, value).secrets_in(inner)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The value with a mask for each secret in it.
    pub fn masked(self, value: &'a Value) -> Value {
        match value {
            Value::String(text) if self.is_secret(text) => Secrets::MASK.into(),
            Value::String(text) => inline::masked(text).into(),
            Value::Array(items) => self.items(items).map(|(naming, item)| naming.masked(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, inner)| (key.clone(), self.field(key, value).masked(inner))).collect()
            }
            other => other.clone(),
        }
    }

    /// Whether the field holds what the object around it is named for, so that its own name says nothing.
    pub fn is_content(self) -> bool {
        CONTENTS.iter().any(|name| name.eq_ignore_ascii_case(self.name))
    }

    pub(super) fn may_be_secret(self) -> bool {
        self.meaning() != Meaning::Plain
    }

    pub(super) fn is_secret(self, text: &str) -> bool {
        match self.meaning() {
            Meaning::Plain => false,
            Meaning::Doubtful => looks_generated(text) && !is_harmless(text),
            Meaning::Secret => !is_harmless(text),
        }
    }

    fn meaning(self) -> Meaning {
        let (own, holder) = (words(self.name), words(self.holder));
        if holder == ["protected", "settings"] {
            return Meaning::Secret;
        }
        if self.is_content() {
            let of_holder = meaning_of(&holder);
            // The values in a list of `secrets` or of `keys` are what the list is named for, whatever their labels.
            let is_listed = of_holder == Meaning::Doubtful && !self.label.is_empty();
            return if is_listed { Meaning::Secret } else { of_holder.max(meaning_of(&words(self.label))) };
        }
        if ends_in(&holder, &SORTING) && !has_secret_ending(&own) {
            return if own.len() > 1 { meaning_of(&own).min(Meaning::Doubtful) } else { Meaning::Plain };
        }
        let describes = ends_in(&own, &DESCRIBING) || own.iter().any(|word| IDENTIFYING.contains(&word.as_str()));
        let inherited = if describes { Meaning::Plain } else { meaning_of(&holder).min(Meaning::Doubtful) };
        meaning_of(&own).max(inherited)
    }
}

fn meaning_of(words: &[String]) -> Meaning {
    let Some((last, before)) = words.split_last() else { return Meaning::Plain };
    match last.as_str() {
        "key" | "keys" | "token" | "tokens" if ends_in(before, &IDENTIFYING) => Meaning::Plain,
        _ if has_secret_ending(words) => Meaning::Secret,
        // The settings of .NET spell a section first, as in `ConnectionStrings__Orders`.
        _ if words.concat().starts_with("connectionstrings") => Meaning::Secret,
        "key" | "pass" | "pwd" if !before.is_empty() => Meaning::Secret,
        "pwd" | "sas" | "sig" => Meaning::Secret,
        "credential" | "credentials" | "key" | "keys" | "secrets" | "tokens" => Meaning::Doubtful,
        number if number.starts_with(|sign: char| sign.is_ascii_digit()) => meaning_of(before),
        trailer if TRAILERS.contains(&trailer) => meaning_of(before),
        _ => Meaning::Plain,
    }
}

fn has_secret_ending(words: &[String]) -> bool {
    let squeezed = words.concat();
    ENDINGS.iter().any(|ending| squeezed.ends_with(ending))
}

fn ends_in(words: &[String], listed: &[&str]) -> bool {
    words.last().is_some_and(|last| listed.contains(&last.as_str()))
}

/// The words and numbers of a name in any style, in lower case: `DB_PASSWORD`, `accessSAS`, `APIKey2`.
fn words(name: &str) -> Vec<String> {
    /// No name of a secret is longer, and text that is called a name may be of any length.
    const LONGEST: usize = 128;

    let name = &name.as_bytes()[name.len().saturating_sub(LONGEST)..];
    let mut words = Vec::<String>::new();
    for (at, sign) in name.iter().enumerate().filter(|(_, sign)| sign.is_ascii_alphanumeric()) {
        let goes_on = at.checked_sub(1).map(|at| name[at]).is_some_and(|before| match sign {
            b'0'..=b'9' => before.is_ascii_digit(),
            b'a'..=b'z' => before.is_ascii_alphabetic(),
            _ => before.is_ascii_uppercase() && !name.get(at + 1).is_some_and(u8::is_ascii_lowercase),
        });
        let sign = char::from(sign.to_ascii_lowercase());
        match words.last_mut().filter(|_| goes_on) {
            Some(word) => word.push(sign),
            None => words.push(sign.into()),
        }
    }
    words
}

/// Whether the text could be a random key in hex or in base64.
pub(super) fn looks_generated(text: &str) -> bool {
    let has = |class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
    text.len() >= SHORTEST_GENERATED
        && text.bytes().all(|sign| sign.is_ascii_alphanumeric() || b"+/=_-~%".contains(&sign))
        && has(u8::is_ascii_alphabetic)
        && (has(u8::is_ascii_digit) || text.ends_with('='))
}

pub(super) fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.iter().any(|(start, end)| text.starts_with(start) && text.ends_with(end))
}

fn is_harmless(text: &str) -> bool {
    let starts_with = |start: &&str| text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    let host = text.strip_prefix("https://").and_then(|rest| rest.split('/').next()).unwrap_or_default();
    let is_in_vault = [".vault.", ".managedhsm."].iter().any(|part| host.contains(part)) && !text.contains(['?', '@']);
    text.is_empty()
        || is_in_vault
        || is_placeholder(text)
        || POINTERS.iter().any(starts_with)
        || SWITCHES.iter().any(|word| word.eq_ignore_ascii_case(text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const KEY: &str = "c2VjcmV0LWtleS0x4f9d02c7==";

    #[test]
    fn a_name_says_whether_its_value_is_secret() {
        let secret = "password adminPassword DB_PASSWORD DB_PASS pwd client-secret primaryKey STRIPE_KEY APIKEY apiKey2 \
            sasToken accessSAS connectionString primaryConnectionString ConnectionStrings__Orders secretValue \
            privateKeyData privateKeyBase64 secureValue Authorization x-api-key";
        let plain = "keyVaultId keyName keySource keyData partitionKey publicKey sshPublicKey publicKeyData key keys \
            InstrumentationKey topologyKey secretName secretRef tokenEndpoint creationToken skipToken bypass monkey \
            passwordPolicy sharedAccessKeyName secrets value name";
        for (names, expected) in [(secret, true), (plain, false)] {
            for name in names.split_whitespace() {
                assert_eq!(Naming::of(name).reveals("hunter2"), expected, "{name}");
            }
        }
    }

    #[test]
    fn the_names_around_a_value_count_too() {
        let body = |hidden: &str, generated: &str| {
            json!({
                "env": [{"name": "DB_PASSWORD", "value": hidden}, {"name": "MODE", "value": "fast"}],
                "headers": [{"key": "x-api-key", "value": hidden}],
                "keys": [{"keyName": "first", "value": hidden, "permissions": "FULL"}],
                "secrets": [{"name": "registry-login-2024-01", "value": hidden}],
                "password": {"type": "SecureString", "value": hidden},
                "functionKeys": {"default": generated, "keyVersion": "0123456789abcdef0123"},
                "args": ["--user", "me", "--password", hidden, "--token", "--fast"],
                "parameters": {"login": {"type": "SecureString", "value": hidden}},
                "protectedSettings": {"commandToExecute": hidden},
                "DB_PASSWORD_PROD": hidden,
                "key": generated,
                "key1": generated,
                "tags": {"key": KEY, "costKey": "sales", "token": hidden},
                "permissions": {"keys": ["get"], "secrets": ["list"]},
                "taints": [{"key": "kubernetes.io/arch64", "value": "arm"}],
            })
        };
        assert_eq!(Naming::default().masked(&body("hunter2", KEY)), body("***", "***"));
    }

    #[test]
    fn a_switch_or_a_pointer_to_a_secret_is_none() {
        let body = json!({
            "allowSharedKey": true,
            "requirePassword": "Disabled",
            "token": "",
            "encryptionKey": "https://shop.vault.azure.net/keys/disk/1",
            "signingKey": "/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/v/keys/k",
            "DB_PASSWORD": "@Microsoft.KeyVault(VaultName=shop;SecretName=db)",
        });
        assert_eq!(Naming::default().masked(&body), body);
    }
}
