//! The statements for MySQL.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use zaffre_model::Problem;
use zaffre_plan::principals::{Account, Grant, Names, SignIn};

use super::pool::Lease;
use super::{Step, as_wished, step};
use crate::{Held, Mark, User};

const ALL: &str = "ALL";
const GRANT_OPTION: &str = "GRANT OPTION";
/// The server lists the parts of `ALL` one by one, and each version has others. No lesser grant has all of these.
const SIGNS_OF_ALL: [&str; 12] = [
    "ALTER",
    "CREATE",
    "CREATE TABLESPACE",
    "CREATE USER",
    "DELETE",
    "DROP",
    "FILE",
    "INSERT",
    "SELECT",
    "SHUTDOWN",
    "SUPER",
    "UPDATE",
];

fn literal(text: &str) -> String {
    mysql_async::Value::from(text).as_sql(false)
}

fn account(user: &User) -> String {
    format!("{}@{}", literal(&user.name.name), literal(&user.name.host))
}

/// Whether the server can mark an account and keep two passwords for it.
fn is_recent(lease: &Lease) -> bool {
    let numbers = lease.variable("version").split(['.', '-']).take(3).map(|number| number.parse().unwrap_or(0));
    numbers.ge([8_u32, 0, 21])
}

/// The pattern that matches only this database. With partial revokes, a grant takes every character as it is.
fn pattern_of(lease: &Lease, database: &str) -> String {
    if lease.variable("partial_revokes") == "ON" {
        return database.to_owned();
    }
    database.replace('\\', r"\\").replace('_', r"\_").replace('%', r"\%")
}

/// What a grant under a pattern is called in an account.
fn database_of(lease: &Lease, pattern: &str, wished: &[String], is_ours: bool) -> String {
    let ignores_case = lease.variable("lower_case_table_names") != "0";
    let is_it = |text: &str| text == pattern || ignores_case && as_wished(pattern, [text].into_iter()) == text;
    // ASO has sent each name as a pattern, and taking its users over must change nothing.
    if let Some(name) = wished.iter().find(|name| is_it(&pattern_of(lease, name)) || !is_ours && is_it(name)) {
        return name.clone();
    }
    let plain = pattern.replace(r"\_", "_").replace(r"\%", "%");
    if pattern_of(lease, &plain) == pattern { plain } else { format!("{pattern}(pattern)") }
}

pub(super) async fn read(lease: &mut Lease, user: &User) -> Result<Option<Held>, Problem> {
    let (name, host, has_marks) = (&user.name.name, &user.name.host, is_recent(lease));
    let mark = if has_marks { "JSON_UNQUOTE(JSON_EXTRACT(User_attributes, '$.metadata.madeBy'))" } else { "NULL" };
    let found = format!(
        "SELECT plugin = 'aad_auth', {mark}, account_locked FROM mysql.user WHERE User = {} AND Host = {}",
        literal(name),
        literal(host)
    );
    let Some([is_of_entra, mark, locked]) = lease.read(&found).await?.pop() else { return Ok(None) };
    let mut held = Held { mark: if has_marks { Mark::read(&mark) } else { Mark::Impossible }, ..Held::default() };
    held.is_locked = locked == "Y";
    // These tables compare without case, and accounts do not.
    let of_user = format!("CAST(GRANTEE AS BINARY) = CAST({} AS BINARY)", literal(&format!("'{name}'@'{host}'")));
    let grants = format!(
        "SELECT PRIVILEGE_TYPE, IS_GRANTABLE, NULL FROM information_schema.USER_PRIVILEGES WHERE {of_user} UNION ALL \
         SELECT PRIVILEGE_TYPE, IS_GRANTABLE, TABLE_SCHEMA FROM information_schema.SCHEMA_PRIVILEGES WHERE {of_user}"
    );
    let wished: Vec<_> = Names::of(user.wish.database_privileges.as_ref()).map(|it| Grant::read(it).database).collect();
    let mut global = BTreeSet::new();
    for [privilege, is_grantable, pattern] in lease.read(&grants).await? {
        let option = (is_grantable == "YES").then(|| GRANT_OPTION.to_owned());
        for privilege in Some(privilege).filter(|it| it != "USAGE").into_iter().chain(option) {
            if pattern.is_empty() {
                global.insert(privilege);
                continue;
            }
            let database = database_of(lease, &pattern, &wished, matches!(held.mark, Mark::Present(_)));
            let patterns = held.patterns.entry(Grant { database, schema: None, privilege }.to_string()).or_default();
            patterns.extend((!patterns.contains(&pattern)).then(|| pattern.clone()));
        }
    }
    if Names::of(user.wish.privileges.as_ref()).any(|it| it == ALL)
        && SIGNS_OF_ALL.iter().all(|it| global.contains(*it))
    {
        global.retain(|it| it == GRANT_OPTION || Names::of(user.wish.privileges.as_ref()).any(|wished| wished == it));
        global.insert(ALL.to_owned());
    }
    held.account = Account {
        sign_in: if is_of_entra == "1" { SignIn::Entra } else { SignIn::Local },
        privileges: Some(Names(global)),
        database_privileges: Some(held.patterns.keys().collect()),
        ..Account::default()
    };
    Ok(Some(held))
}

pub(super) async fn create(lease: &mut Lease, user: &User, new: &Account) -> Result<(), Problem> {
    let mark =
        is_recent(lease).then(|| format!(" ATTRIBUTE {}", literal(&json!({ "madeBy": user.mark() }).to_string())));
    if let Some(password) = &new.password {
        let sql =
            format!("CREATE USER {} IDENTIFIED BY {}{}", account(user), literal(password), mark.unwrap_or_default());
        return lease.run("create the user", &sql).await.map(drop);
    }
    let sql = format!("CREATE AADUSER {} AS {}", literal(&user.access.entra_name), literal(&user.name.name));
    lease.run("create the user", &sql).await?;
    if let Some(mark) = mark {
        // A user that is left without the mark counts as adopted, which errs on the safe side.
        lease.run("mark the user", &format!("ALTER USER {}{mark}", account(user))).await.ok();
    }
    Ok(())
}

pub(super) fn changes(lease: &Lease, user: &User, old: &Held, new: &Account) -> Vec<Step> {
    // By whether it is a grant, and by its level. What is taken goes first, since a narrower grant may replace it.
    let mut groups = BTreeMap::<(bool, String), Vec<String>>::new();
    let mut add = |is_grant, pattern: Option<&str>, privilege: &str| {
        let level = pattern.map_or("*.*".to_owned(), |pattern| format!("`{}`.*", pattern.replace('`', "``")));
        groups.entry((is_grant, level)).or_default().push(privilege.to_owned());
    };
    let (held, wanted) = (old.account.privileges.as_ref(), new.privileges.as_ref());
    let wants_all = Names::of(wanted).any(|it| it == ALL);
    Names::only_in(held, wanted).filter(|it| !wants_all || *it == GRANT_OPTION).for_each(|it| add(false, None, it));
    Names::only_in(wanted, held).for_each(|it| add(true, None, it));
    let (held, wanted) = (old.account.database_privileges.as_ref(), new.database_privileges.as_ref());
    for grant in Names::only_in(held, wanted) {
        old.patterns[grant].iter().for_each(|pattern| add(false, Some(pattern), &Grant::read(grant).privilege));
    }
    for Grant { database, privilege, .. } in Names::only_in(wanted, held).map(Grant::read) {
        // Only one row of the grant table counts for a database, so a further privilege joins the row that is there.
        let rows = old.patterns.iter().filter(|(grant, _)| Grant::read(grant).database == database);
        let patterns: BTreeSet<_> = rows.flat_map(|(_, patterns)| patterns.clone()).collect();
        let usual = patterns.is_empty().then(|| pattern_of(lease, &database));
        patterns.into_iter().chain(usual).for_each(|pattern| add(true, Some(&pattern), &privilege));
    }
    let statements = |((is_grant, level), privileges): ((bool, String), Vec<String>)| {
        let (verb, direction) = if is_grant { ("GRANT", "TO") } else { ("REVOKE", "FROM") };
        // `ALL` cannot stand in a list.
        let lists = if privileges.iter().any(|it| it == ALL) { privileges } else { vec![privileges.join(", ")] };
        let one = |list| {
            step(
                format!("{} {list} on {level}", verb.to_lowercase()),
                format!("{verb} {list} ON {level} {direction} {}", account(user)),
            )
        };
        lists.into_iter().map(one).collect::<Vec<_>>()
    };
    groups.into_iter().flat_map(statements).collect()
}

pub(super) async fn set_password(lease: &mut Lease, user: &User, password: &str) -> Result<(), Problem> {
    const PURPOSE: &str = "set the password";
    let set = |password: &str| format!("ALTER USER {} IDENTIFIED BY {}", account(user), literal(password));
    if !is_recent(lease) {
        return lease.run(PURPOSE, &set(password)).await.map(drop);
    }
    let Some(kept) = &user.kept_password else {
        lease.run(PURPOSE, &set(password)).await?;
        return lease
            .run("discard the former password", &format!("ALTER USER {} DISCARD OLD PASSWORD", account(user)))
            .await
            .map(drop);
    };
    // After a try that was cut short, the new password is the current one, and would be kept in the old one's place.
    // A server that forbids the reuse of passwords refuses this.
    lease.run(PURPOSE, &set(kept)).await.ok();
    lease.run(PURPOSE, &format!("{} RETAIN CURRENT PASSWORD", set(password))).await.map(drop)
}

pub(super) async fn remove(lease: &mut Lease, user: &User) -> Result<(), Problem> {
    lease.run("drop the user", &format!("DROP USER IF EXISTS {}", account(user))).await.map(drop)
}
