//! From the spec of a database user to its name and its [`Account`].

use serde::Deserialize;
use serde_json::{Value, json};
use zaffre_model::json::{items, text as text_of};
use zaffre_model::names::setting::IGNORE_FIELDS;
use zaffre_model::{ArmId, Desired, Mistake, ObjectPath, Principal, Problem, Reason};

use super::access::{admin, principal_type};
use super::{Account, Generation, Grant, Names, RoleOptions, SignIn, guid, property};
use crate::render::{Gap, Subject, invalid, text};

const ANY_HOST: &str = "%";
/// What `ALL` stands for on a database of MySQL 5.7 to 9.
const ALL_ON_MYSQL_DATABASE: &str = "ALTER,ALTER ROUTINE,CREATE,CREATE ROUTINE,CREATE TEMPORARY TABLES,CREATE VIEW,DELETE,\
    DROP,EVENT,EXECUTE,INDEX,INSERT,LOCK TABLES,REFERENCES,SELECT,SHOW VIEW,TRIGGER,UPDATE";

/// What a server calls a user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserName {
    /// The name.
    pub name: String,
    /// The hosts that the account is for, which only MySQL has.
    pub host: String,
}

pub(super) fn azure_name<'a>(subject: &Subject<'a>) -> &'a str {
    text(subject.spec(), "azureName").unwrap_or(subject.metadata("name"))
}

impl UserName {
    pub(super) fn of(subject: &Subject) -> Self {
        let name = text(&subject.spec()["aadUser"], "alias").unwrap_or(azure_name(subject));
        Self { name: name.to_owned(), host: text(subject.spec(), "hostname").unwrap_or(ANY_HOST).to_lowercase() }
    }

    /// Ids have no case, so capitals are escaped where the server tells names apart by them.
    pub(super) fn in_id(&self, principal: Principal) -> String {
        let is_capital = |sign: char| principal != Principal::SqlUser && !sign.to_lowercase().eq([sign]);
        let name =
            Principal::escape(&self.name, |sign| is_capital(sign) || sign == '@' && principal == Principal::MySqlUser);
        if self.host == ANY_HOST { name } else { format!("{name}@{}", Principal::escape(&self.host, |_| false)) }
    }

    /// The user that an id stands for.
    pub fn at(id: &ArmId) -> Self {
        let with_host = id.name().split_once('@').filter(|_| Principal::of(id) == Some(Principal::MySqlUser));
        let (name, host) =
            with_host.map_or((id.name(), ANY_HOST.to_owned()), |(name, host)| (name, Principal::unescape(host)));
        Self { name: Principal::unescape(name), host }
    }
}

pub(super) fn reshape(
    principal: Principal,
    subject: &Subject,
    desired: &mut Desired,
    gaps: &mut Vec<Gap>,
) -> Result<(), Problem> {
    let (spec, filled) = (subject.spec(), &desired.body["properties"]);
    check_user(principal, subject)?;
    if desired.ignored.iter().any(|path| path.0.len() > 2 && !path.0.starts_with(&property("roleOptions").0)) {
        let fault = "can name a user's roles or privileges only as a whole";
        return Err(Problem::invalid(Mistake::new(ObjectPath::of_annotation(IGNORE_FIELDS), fault)));
    }
    let password = filled["password"].as_str();
    if password.is_some_and(|password| password.is_empty() || password.contains('\0')) {
        return Err(invalid("spec.localUser.password", "the password is empty, or has a NUL character"));
    }
    let (is_mysql, is_postgres) = (principal == Principal::MySqlUser, principal == Principal::PostgresUser);
    let roles = items(&spec["roles"]).iter().map(|role| checked(principal, text_of(role), "spec.roles"));
    let account = Account {
        sign_in: if spec["aadUser"].is_null() { SignIn::Local } else { SignIn::Entra },
        entra_id: filled["entraID"].as_str().map(|id| guid(id, "spec.aadUser")).transpose()?,
        password: password.map(str::to_owned),
        role_options: is_postgres.then(|| RoleOptions::deserialize(&spec["roleOptions"]).unwrap_or_default()),
        roles: (!is_mysql).then(|| roles.collect()).transpose()?,
        privileges: is_mysql.then(|| privileges(&spec["privileges"], "ALL").into_iter().collect()),
        database_privileges: (is_mysql || !spec["databasePrivileges"].is_null())
            .then(|| on_databases(principal, &spec["databasePrivileges"]))
            .transpose()?,
        schema_privileges: spec["schemaPrivileges"].as_object().map(on_schemas).transpose()?,
    };
    desired.body["properties"] = json!(account);
    desired.emptied.clear();
    // The admin's password only opens the way, so a change of it is no change of the user.
    desired.secrets.fields.retain(|(path, _)| *path != property("serverAdminPassword"));
    gaps.retain(|gap| gap.path != property("serverAdminPassword"));
    if Generation::destination(subject).is_some() {
        let problem = Problem::waiting(Reason::SecretNotFound, "Only the operator generates a password");
        gaps.push(Gap { path: property("password"), pointer: "/properties/password".to_owned(), problem });
    }
    Ok(())
}

fn check_user(principal: Principal, subject: &Subject) -> Result<(), Problem> {
    let (spec, UserName { name, .. }) = (subject.spec(), UserName::of(subject));
    match [&spec["localUser"], &spec["aadUser"]].map(Value::is_null) {
        [true, true] => return Err(invalid("spec", "give localUser or aadUser")),
        [false, false] => return Err(invalid("spec.aadUser", "cannot be set together with localUser")),
        _ => {}
    }
    checked(principal, &name, "spec.azureName")?;
    if principal == Principal::MySqlUser && name.chars().count() > 32 {
        let fault = Mistake::advised("MySQL takes at most 32 characters", "shorten it, or give an Entra user an alias");
        return Err(invalid("spec.azureName", fault));
    }
    if !spec["aadUser"].is_null() && UserName::of(subject).host != ANY_HOST {
        return Err(invalid("spec.hostname", "cannot be set for an Entra user, whose account is for every host"));
    }
    if name == admin(subject) || principal == Principal::SqlUser && name.eq_ignore_ascii_case(admin(subject)) {
        return Err(invalid("spec.azureName", "names the admin itself, which would lose its rights and its password"));
    }
    if is_reserved(principal, &name) {
        return Err(invalid("spec.azureName", format!("{name:?} is one of the server's own accounts or roles")));
    }
    if let Some(given) = Generation::destination(subject) {
        let is_admins = given["name"] == spec["localUser"]["serverAdminPassword"]["name"];
        if is_admins || Generation::of(subject).is_none_or(|it| !zaffre_model::names::is_object_name(&it.secret)) {
            return Err(invalid("spec.localUser.password", "a generated password needs a key in a Secret of its own"));
        }
    }
    let (wrong, right) =
        if principal_type(subject) == "service" { ("objectID", "clientID") } else { ("clientID", "objectID") };
    let mut given = spec["aadUser"].as_object().into_iter().flat_map(serde_json::Map::keys);
    if principal == Principal::SqlUser && given.any(|key| key.starts_with(wrong)) {
        let fault = format!("Azure SQL knows a principal of type {} by its {right}", principal_type(subject));
        return Err(invalid(
            "spec.aadUser",
            Mistake::advised(fault, format!("give {right}, or another principalType")),
        ));
    }
    Ok(())
}

fn is_reserved(principal: Principal, name: &str) -> bool {
    let own: &[&str] = match principal {
        Principal::PostgresUser if name.starts_with("pg_") => return true,
        Principal::PostgresUser => &["azure_pg_admin", "azure_superuser", "azuresu", "replication"],
        Principal::MySqlUser => &["azure_superuser", "mysql.infoschema", "mysql.session", "mysql.sys"],
        _ => &["dbo", "guest", "information_schema", "sys"],
    };
    own.contains(&name) || principal == Principal::SqlUser && own.contains(&&*name.to_lowercase())
}

/// Refuses a name that the server would store as another one.
fn checked<'a>(principal: Principal, name: &'a str, field: &str) -> Result<&'a str, Problem> {
    let fault = match principal {
        _ if name.is_empty() || name.contains('\0') => "is empty, or has a NUL character",
        Principal::PostgresUser if name.len() > 63 => "is longer than the 63 bytes that PostgreSQL keeps",
        Principal::PostgresUser => return Ok(name),
        _ if name.ends_with(' ') => "ends in a space, which the server does not keep",
        Principal::MySqlUser if name.chars().any(|sign| sign.len_utf8() > 3) => {
            "has a character that MySQL cannot store in a name"
        }
        Principal::SqlUser if name.encode_utf16().count() > 128 => {
            "is longer than the 128 characters that Azure SQL takes"
        }
        _ => return Ok(name),
    };
    Err(invalid(field, format!("{name:?} {fault}")))
}

/// The listed privileges as the server spells them, with those in `all` in place of `ALL`.
fn privileges(listed: &Value, all: &str) -> Vec<String> {
    let spelt = |word: &Value| match text_of(word).to_uppercase() {
        word if ["ALL", "ALL PRIVILEGES"].contains(&&*word) => all.split(',').map(str::to_owned).collect(),
        // On MySQL it stands for no privilege, and on a schema of PostgreSQL for one.
        word if word == "USAGE" && !all.contains("USAGE") => Vec::new(),
        word => vec![word],
    };
    items(listed).iter().flat_map(spelt).collect()
}

fn on_databases(principal: Principal, given: &Value) -> Result<Names, Problem> {
    let all = if principal == Principal::MySqlUser { ALL_ON_MYSQL_DATABASE } else { "CONNECT,CREATE,TEMPORARY" };
    let mut grants = Vec::new();
    for (database, listed) in given.as_object().into_iter().flatten() {
        checked(principal, database, "spec.databasePrivileges")?;
        let grant = |privilege| Grant { database: database.clone(), schema: None, privilege };
        grants.extend(privileges(listed, all).into_iter().map(grant));
    }
    Ok(grants.into_iter().collect())
}

fn on_schemas(given: &serde_json::Map<String, Value>) -> Result<Names, Problem> {
    let mut grants = Vec::new();
    for (database, schemas) in given {
        for (schema, listed) in schemas.as_object().into_iter().flatten() {
            for name in [database, schema] {
                checked(Principal::PostgresUser, name, "spec.schemaPrivileges")?;
            }
            let grant = |privilege| Grant { database: database.clone(), schema: Some(schema.clone()), privilege };
            grants.extend(privileges(listed, "CREATE,USAGE").into_iter().map(grant));
        }
    }
    Ok(grants.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_name_has_an_id_of_its_own_and_comes_back_from_it() {
        let names = ["app", "App", "%41pp", "a/b", "a\\b", "..", " ", "a@b", "a\n", "É", "é", "K", "\u{212a}"];
        let server =
            "/subscriptions/s/resourceGroups/g/providers/Microsoft.DBforMySQL/flexibleServers/db".parse().unwrap();
        let mut ids = HashSet::new();
        for (name, host) in
            names.into_iter().flat_map(|name| ["%", "b", "10.0.%", "10.0.0.0/8"].map(|host| (name, host)))
        {
            let user = UserName { name: name.into(), host: host.into() };
            let id = ArmId::build(Some(&server), Principal::MySqlUser.arm_type(), &user.in_id(Principal::MySqlUser))
                .unwrap();
            assert_eq!(UserName::at(&ArmId::from_url_path(&id.url_path()).unwrap()), user);
            assert!(ids.insert(id), "{user:?}");
        }
    }
}
