//! The statements for Azure SQL. No statement on a user takes parameters, so names and passwords are quoted here.

use std::collections::BTreeSet;

use uuid::Uuid;
use zaffre_model::Problem;
use zaffre_plan::principals::{Account, Names, SignIn};

use super::pool::Lease;
use super::{Step, as_wished, step, still_needed};
use crate::{Held, Mark, User};

/// The codes with which the server refuses to drop the owner of a schema, an object, a type or a role.
const IS_AN_OWNER: [&str; 4] = ["(15138)", "(15183)", "(15184)", "(15421)"];

fn identifier(name: &str) -> String {
    format!("[{}]", name.replace(']', "]]"))
}

/// A backslash before a line break joins two lines, and is dropped with the break.
fn literal(text: &str) -> String {
    format!("N'{}'", text.replace('\'', "''").replace("\\\r\n", "\\\\\r\n\r\n").replace("\\\n", "\\\\\n\n"))
}

pub(super) async fn read(lease: &mut Lease, user: &User) -> Result<Option<Held>, Problem> {
    let sql = format!(
        "SELECT CONVERT(nvarchar(200), CONCAT(RTRIM(u.type), CONVERT(varchar(180), u.sid, 2))), CONVERT(nvarchar(400), m.value), r.name
         FROM sys.database_principals u
         LEFT JOIN sys.extended_properties m ON m.class = 4 AND m.major_id = u.principal_id AND m.name = 'madeBy'
         LEFT JOIN sys.database_role_members l ON l.member_principal_id = u.principal_id
         LEFT JOIN sys.database_principals r ON r.principal_id = l.role_principal_id
         WHERE u.type <> 'R' AND u.name = {}",
        literal(&user.name.name)
    );
    let rows = lease.read(&sql).await?;
    let Some([identity, mark, _]) = rows.first() else { return Ok(None) };
    let sid = identity.strip_prefix(['E', 'X']);
    // The SID of a principal of Entra is its GUID, with the first three parts in the reverse order of bytes.
    let entra_id = sid
        .and_then(|sid| Uuid::try_parse(sid.get(..32)?).ok())
        .map(|sid| Uuid::from_bytes_le(sid.into_bytes()).to_string());
    let roles = rows.iter().map(|[.., role]| role).filter(|role| !role.is_empty());
    let roles: BTreeSet<_> =
        roles.map(|role| as_wished(role, Names::of(user.wish.roles.as_ref())).to_owned()).collect();
    let sign_in = if sid.is_some() { SignIn::Entra } else { SignIn::Local };
    let account = Account { sign_in, entra_id, roles: Some(Names(roles)), ..Account::default() };
    Ok(Some(Held { account, mark: Mark::read(mark), ..Held::default() }))
}

pub(super) async fn create(lease: &mut Lease, user: &User, new: &Account) -> Result<(), Problem> {
    let how = match (&new.password, new.entra_id.as_ref().and_then(|id| Uuid::try_parse(id).ok())) {
        (Some(password), _) => format!("WITH PASSWORD = {}", literal(password)),
        (None, Some(id)) => {
            let sort = if user.access.principal_type == "group" { 'X' } else { 'E' };
            format!("WITH SID = 0x{:X}, TYPE = {sort}", Uuid::from_bytes(id.to_bytes_le()).simple())
        }
        (None, None) => "FROM EXTERNAL PROVIDER".to_owned(),
    };
    let name = &user.name.name;
    let sql = format!(
        "BEGIN TRANSACTION; CREATE USER {} {how}; \
         EXEC sp_addextendedproperty @name = N'madeBy', @value = {}, @level0type = N'USER', @level0name = {}; COMMIT",
        identifier(name),
        literal(&user.mark()),
        literal(name)
    );
    lease.run("create the user", &sql).await.map(drop)
}

pub(super) fn changes(user: &User, old: &Account, new: &Account) -> Vec<Step> {
    let (name, mut steps) = (identifier(&user.name.name), Vec::new());
    for (verb, words, one, other) in [("DROP", "take the user from", old, new), ("ADD", "add the user to", new, old)] {
        let statement = |role| {
            step(format!("{words} the role {role:?}"), format!("ALTER ROLE {} {verb} MEMBER {name}", identifier(role)))
        };
        steps.extend(Names::only_in(one.roles.as_ref(), other.roles.as_ref()).map(statement));
    }
    steps
}

pub(super) async fn set_password(lease: &mut Lease, user: &User, password: &str) -> Result<(), Problem> {
    let sql = format!("ALTER USER {} WITH PASSWORD = {}", identifier(&user.name.name), literal(password));
    lease.run("set the password", &sql).await.map(drop)
}

pub(super) async fn remove(lease: &mut Lease, user: &User) -> Result<(), Problem> {
    match lease.run("drop the user", &format!("DROP USER IF EXISTS {}", identifier(&user.name.name))).await {
        Err(problem) if IS_AN_OWNER.iter().any(|code| problem.message.ends_with(code)) => {
            Err(still_needed("it owns a schema, an object or a role in the database"))
        }
        result => result.map(drop),
    }
}
