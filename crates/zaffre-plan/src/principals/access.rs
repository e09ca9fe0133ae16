//! What a user's spec says beside the account: who administers the server, and where a generated password goes.

use std::time::Duration;

use serde_json::Value;
use zaffre_model::{Pace, Problem, Reason};

use super::user::azure_name;
use crate::render::{Entry, Lookup, Store, Subject, text};

/// What it takes to reach a user and to create it.
#[derive(Clone)]
pub struct Access {
    /// The name that the admin signs in with.
    pub admin: String,
    /// The admin's password, or why it is not to be had; none if the admin signs in by token.
    pub admin_password: Option<Result<String, Problem>>,
    /// The name of the user's principal in Entra.
    pub entra_name: String,
    /// That principal is a `service`, a `user` or a `group`.
    pub principal_type: String,
}

impl Access {
    /// Takes any spec, since a deletion must work with whatever is left of the user's surroundings.
    pub fn of(subject: &Subject, lookup: &dyn Lookup) -> Self {
        const FIELD: &str = "spec.localUser.serverAdminPassword";
        let read = |given| {
            let entry = Entry::one(Store::Secret, given, FIELD)?;
            let (value, _) = entry.read(lookup, FIELD).map_err(|problem| match problem.reason {
                // The server may go meanwhile, which makes the password needless and may wake nobody.
                Reason::SecretNotFound => Problem { pace: Pace::Normal, ..problem },
                _ => problem,
            })?;
            Ok(value.as_str().unwrap_or_default().to_owned())
        };
        Self {
            admin: admin(subject).to_owned(),
            admin_password: admin_password(subject).map(read),
            entra_name: azure_name(subject).to_owned(),
            principal_type: principal_type(subject).to_owned(),
        }
    }

    /// Whether the admin has a password, so that the object needs no Azure credential of its own.
    pub fn is_by_password(subject: &Subject) -> bool {
        admin_password(subject).is_some()
    }
}

pub(super) fn admin<'a>(subject: &Subject<'a>) -> &'a str {
    let name = |block| text(&subject.spec()[block], "serverAdminUsername");
    name("localUser").or(name("aadUser")).unwrap_or_default()
}

pub(super) fn principal_type<'a>(subject: &Subject<'a>) -> &'a str {
    text(&subject.spec()["aadUser"], "principalType").unwrap_or("service")
}

fn admin_password<'a>(subject: &Subject<'a>) -> Option<&'a Value> {
    subject.spec()["localUser"].get("serverAdminPassword").filter(|given| !given.is_null())
}

/// The wish for a password that zaffre makes.
pub struct Generation {
    /// The Secret to keep it in.
    pub secret: String,
    /// Its key there.
    pub key: String,
    /// How long a password is used; none for ever.
    pub period: Option<Duration>,
}

impl Generation {
    pub(crate) fn destination<'a>(subject: &Subject<'a>) -> Option<&'a Value> {
        let local = &subject.spec()["localUser"];
        (local["generatePassword"].is_object() && subject.kind.principal().is_some()).then(|| &local["password"])
    }

    /// None if the user brings its own password, or has none.
    pub fn of(subject: &Subject) -> Option<Self> {
        let (given, wish) = (Self::destination(subject)?, &subject.spec()["localUser"]["generatePassword"]);
        let seconds = |period: &str| {
            let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)];
            units
                .into_iter()
                .find_map(|(unit, length)| period.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(length))
        };
        Some(Self {
            secret: text(given, "name")?.to_owned(),
            key: text(given, "key")?.to_owned(),
            period: text(wish, "rotateEvery").and_then(seconds).map(Duration::from_secs),
        })
    }
}
