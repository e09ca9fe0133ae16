//! The databases with their users and roles, and what each statement does to them.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::login::Login;
use super::statements::{Statement, Verb, parse};
use super::{Refusal, Row, refuse};

const FIXED_ROLES: [&str; 9] = [
    "db_accessadmin",
    "db_backupoperator",
    "db_datareader",
    "db_datawriter",
    "db_ddladmin",
    "db_denydatareader",
    "db_denydatawriter",
    "db_owner",
    "db_securityadmin",
];

/// Names are compared without case and without the spaces at their end.
fn key(name: &str) -> String {
    name.trim_end_matches(' ').to_lowercase()
}

#[derive(Default)]
pub(super) struct Catalog {
    pub admin: Option<(String, String)>,
    pub writes: u64,
    databases: BTreeMap<String, Database>,
}

#[derive(Clone, Default)]
struct Database {
    users: BTreeMap<String, User>,
    /// The name of each as it was spelled.
    roles: BTreeMap<String, String>,
    /// The key of each one's owner.
    schemas: BTreeMap<String, String>,
}

#[derive(Clone, Default)]
struct User {
    name: String,
    /// S has a password, E is a user or an application in Entra, and X is a group there.
    sort: char,
    sid: Vec<u8>,
    password: Option<String>,
    properties: BTreeMap<String, String>,
    roles: BTreeSet<String>,
}

pub(super) struct Session {
    pub database: String,
    /// It is none for an admin.
    user: Option<String>,
    is_of_entra: bool,
    aborts_on_error: bool,
}

impl Session {
    pub fn of_entra_admin(database: &str) -> Self {
        Self { database: database.to_owned(), user: None, is_of_entra: true, aborts_on_error: false }
    }
}

impl Catalog {
    pub fn add_database(&mut self, name: &str) {
        let roles = FIXED_ROLES.map(|role| (role.to_owned(), role.to_owned())).into();
        self.databases.entry(key(name)).or_insert(Database { roles, ..Database::default() });
    }

    pub fn remove_database(&mut self, name: &str) {
        self.databases.remove(&key(name));
    }

    fn database(&mut self, name: &str) -> Result<&mut Database, Refusal> {
        self.databases.get_mut(&key(name)).map_or_else(|| refuse(4060, format!("There is no database {name:?}")), Ok)
    }

    pub fn sign_in(&mut self, login: &Login, has_good_token: bool) -> Result<Session, Refusal> {
        let Login { user, password, database, .. } = login;
        let session = Session { is_of_entra: has_good_token, ..Session::of_entra_admin(database) };
        if has_good_token || self.admin.as_ref().is_some_and(|admin| key(&admin.0) == key(user) && admin.1 == *password)
        {
            return self.database(database).map(|_| session);
        }
        let found = self.databases.get(&key(database)).and_then(|database| database.users.get(&key(user)));
        match found.filter(|found| found.password.as_ref() == Some(password)) {
            Some(found) => Ok(Session { user: Some(found.name.clone()), ..session }),
            None if login.token.is_some() => refuse(18_456, "The token is not valid"),
            None => refuse(18_456, format!("Login failed for user '{user}'")),
        }
    }

    /// The batch ends at its first error. A transaction cannot outlast it.
    pub fn run(&mut self, session: &mut Session, batch: &str) -> Result<Vec<Vec<Row>>, Refusal> {
        let (mut results, mut before) = (Vec::new(), None);
        for statement in parse(batch)? {
            let database = self.database(&session.database)?;
            match &statement {
                (Verb::Ignore, _) => {}
                (Verb::AbortOnError, _) => session.aborts_on_error = true,
                (Verb::Begin, _) => before = before.or_else(|| Some(database.clone())),
                (Verb::Commit, _) if before.is_none() => return refuse(3902, "No transaction has begun"),
                (Verb::Commit, _) => before = None,
                (Verb::WhoAmI, _) => results.push(vec![vec![Some(session.user.clone().unwrap_or("dbo".into()))]]),
                (Verb::ReadUser, [property, name, _]) => results.push(database.read(name, property)),
                _ => {
                    let outcome = database.change(session, &statement);
                    if let Some(before) = before.take_if(|_| outcome.is_err() && session.aborts_on_error) {
                        *database = before;
                    }
                    self.writes += 1;
                    outcome?;
                }
            }
        }
        let Some(before) = before else { return Ok(results) };
        *self.database(&session.database)? = before;
        refuse(266, "The batch has left a transaction open, so the stand-in has rolled it back")
    }
}

impl Database {
    /// One row for each role of the user, or one with no role.
    fn read(&self, name: &str, property: &str) -> Vec<Row> {
        let Some(user) = self.users.get(&key(name)) else { return Vec::new() };
        let identity = format!("{}{}", user.sort, hex::encode_upper(&user.sid));
        let roles = user.roles.iter().cloned().map(Some).chain(user.roles.is_empty().then_some(None));
        roles.map(|role| vec![Some(identity.clone()), user.properties.get(&key(property)).cloned(), role]).collect()
    }

    fn user(&mut self, name: &str) -> Result<&mut User, Refusal> {
        self.users.get_mut(&key(name)).map_or_else(|| refuse(15_151, format!("There is no user '{name}'")), Ok)
    }

    fn ensure_free(&self, name: &str) -> Result<(), Refusal> {
        let key = key(name);
        let is_built_in = ["dbo", "guest", "public", "sys", "information_schema"].contains(&&*key);
        if is_built_in || self.users.contains_key(&key) || self.roles.contains_key(&key) {
            return refuse(15_023, format!("The database already has a user or a role '{name}'"));
        }
        Ok(())
    }

    fn create(&mut self, name: &str, sort: char, sid: Uuid, password: Option<String>) -> Result<(), Refusal> {
        self.ensure_free(name)?;
        let sid = sid.into_bytes().to_vec();
        if self.users.values().any(|user| user.sid == sid) {
            return refuse(15_063, "That principal already has a user under another name");
        }
        self.users.insert(key(name), User { name: name.to_owned(), sort, sid, password, ..User::default() });
        Ok(())
    }

    fn change(&mut self, session: &Session, (verb, [first, second, third]): &Statement) -> Result<(), Refusal> {
        let is_owner = |name: &String| self.users.get(&key(name)).is_some_and(|user| user.roles.contains("db_owner"));
        if !session.user.as_ref().is_none_or(is_owner) {
            return refuse(15_247, "Only an admin or a member of db_owner may do that");
        }
        match verb {
            Verb::CreateLocal => self.create(first, 'S', Uuid::new_v4(), Some(checked(second)?))?,
            Verb::CreateBySid => match (Uuid::try_parse(second), third.to_uppercase().parse()) {
                (Ok(sid), Ok(sort @ ('E' | 'X'))) => self.create(first, sort, sid, None)?,
                _ => return refuse(15_419, "The SID must have 16 bytes, and the type must be E or X"),
            },
            Verb::CreateByName if !session.is_of_entra => {
                return refuse(33_159, "Only who has signed in through Entra can look up a principal there");
            }
            // There is no directory to ask, so every name is taken to be in it.
            Verb::CreateByName => self.create(first, 'E', Uuid::new_v5(&Uuid::nil(), key(first).as_bytes()), None)?,
            Verb::CreateRole => {
                self.ensure_free(first)?;
                self.roles.insert(key(first), first.clone());
            }
            Verb::CreateSchema => {
                self.user(second)?;
                self.schemas.insert(key(first), key(second));
            }
            Verb::DropSchema => drop(self.schemas.remove(&key(first))),
            Verb::AddProperty => {
                let properties = &mut self.user(third)?.properties;
                if properties.contains_key(&key(first)) {
                    return refuse(15_233, format!("The user already has the property '{first}'"));
                }
                properties.insert(key(first), second.clone());
            }
            Verb::AddMember | Verb::DropMember => {
                let Some(role) = self.roles.get(&key(first)).cloned() else {
                    return refuse(15_151, format!("There is no role '{first}'"));
                };
                let roles = &mut self.user(second)?.roles;
                roles.remove(&role);
                roles.extend((*verb == Verb::AddMember).then_some(role));
            }
            Verb::SetPassword => match &mut self.user(first)?.password {
                Some(password) => *password = checked(second)?,
                None => return refuse(33_234, "A user of Entra cannot have a password"),
            },
            Verb::DropUser | Verb::DropUserIfExists => {
                if *verb == Verb::DropUser {
                    self.user(first)?;
                }
                if self.schemas.values().any(|owner| *owner == key(first)) {
                    return refuse(15_138, "The user owns a schema, so it cannot be dropped");
                }
                self.users.remove(&key(first));
            }
            _ => {}
        }
        Ok(())
    }
}

/// Azure SQL has no way to turn its policy for passwords off.
fn checked(password: &str) -> Result<String, Refusal> {
    let sorts: [fn(char) -> bool; 4] =
        [char::is_uppercase, char::is_lowercase, char::is_numeric, |sign| !sign.is_alphanumeric()];
    let is_mixed = sorts.into_iter().filter(|&sort| password.contains(sort)).count() >= 3;
    if !is_mixed || !(8..=128).contains(&password.encode_utf16().count()) {
        return refuse(
            15_118,
            "A password needs 8 to 128 characters, and three of: capitals, small letters, digits, signs",
        );
    }
    Ok(password.to_owned())
}
