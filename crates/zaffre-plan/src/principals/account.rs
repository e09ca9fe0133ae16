//! A database user as a body has it under `properties`, whether it is wanted or found.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use zaffre_model::{Principal, Problem};

/// How a user signs in, and what it may do. A set that is none is not looked at.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Account {
    /// How it signs in.
    pub sign_in: SignIn,
    /// The GUID by which the server knows the Entra principal.
    #[serde(rename = "entraID", skip_serializing_if = "Option::is_none")]
    pub entra_id: Option<String>,
    /// No server shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    /// The attributes of a role of PostgreSQL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role_options: Option<RoleOptions>,
    /// The roles of which it is a direct member.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roles: Option<Names>,
    /// The privileges on a whole MySQL server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub privileges: Option<Names>,
    /// Each is a [`Grant`] on a database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub database_privileges: Option<Names>,
    /// Each is a [`Grant`] on a schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema_privileges: Option<Names>,
}

impl Account {
    /// The account in a whole body. The parser's message is left out, since it could quote the password.
    pub fn in_body(body: &Value) -> Result<Self, Problem> {
        Self::deserialize(&body["properties"]).map_err(|_| Problem::invalid("The spec does not give a whole user"))
    }
}

/// What a user proves itself with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SignIn {
    /// A password that the server keeps.
    #[default]
    Local,
    /// A token of Entra.
    Entra,
}

/// The attributes of a role of PostgreSQL, which the fields are named after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(missing_docs, clippy::struct_excessive_bools, reason = "they are PostgreSQL's own switches")]
pub struct RoleOptions {
    pub login: bool,
    pub create_role: bool,
    pub create_db: bool,
    pub replication: bool,
}

impl Default for RoleOptions {
    fn default() -> Self {
        Self { login: true, create_role: false, create_db: false, replication: false }
    }
}

/// A set, which a body has as a list of items with a `name`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Item>", into = "Vec<Item>")]
pub struct Names(pub BTreeSet<String>);

#[derive(Serialize, Deserialize)]
struct Item {
    name: String,
}

impl From<Vec<Item>> for Names {
    fn from(items: Vec<Item>) -> Self {
        items.into_iter().map(|item| item.name).collect()
    }
}

impl From<Names> for Vec<Item> {
    fn from(names: Names) -> Self {
        names.0.into_iter().map(|name| Item { name }).collect()
    }
}

impl<T: ToString> FromIterator<T> for Names {
    fn from_iter<I: IntoIterator<Item = T>>(names: I) -> Self {
        Self(names.into_iter().map(|name| name.to_string()).collect())
    }
}

impl Names {
    /// The names in a set that may be none.
    pub fn of(set: Option<&Self>) -> impl Iterator<Item = &str> {
        set.into_iter().flat_map(|set| &set.0).map(String::as_str)
    }

    /// The names that `one` has and `other` lacks.
    pub fn only_in<'a>(one: Option<&'a Self>, other: Option<&'a Self>) -> impl Iterator<Item = &'a str> {
        Self::of(one).filter(move |name| other.is_none_or(|other| !other.0.contains(*name)))
    }
}

/// One privilege on a database, or on a schema in it. It is written as `USAGE on shop.public`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grant {
    /// The database.
    pub database: String,
    /// The schema, unless the grant is on the database.
    pub schema: Option<String>,
    /// The privilege, in upper case.
    pub privilege: String,
}

impl Grant {
    /// Reads what [`Display`](fmt::Display) has written.
    pub fn read(text: &str) -> Self {
        let (privilege, place) = text.split_once(" on ").unwrap_or((text, ""));
        let mut names = place.split('.').map(Principal::unescape);
        Self { database: names.next().unwrap_or_default(), schema: names.next(), privilege: privilege.to_owned() }
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escape = |name: &String| Principal::escape(name, |sign| sign == '.');
        let place: Vec<_> = [&self.database].into_iter().chain(&self.schema).map(escape).collect();
        write!(formatter, "{} on {}", self.privilege, place.join("."))
    }
}
