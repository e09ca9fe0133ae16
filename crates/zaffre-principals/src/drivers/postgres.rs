//! The statements for PostgreSQL.

use std::collections::{BTreeMap, BTreeSet};

use postgres_protocol::escape::{escape_identifier as identifier, escape_literal as literal};
use postgres_protocol::password;
use zaffre_model::{Problem, Reason};
use zaffre_plan::principals::{Account, Grant, Names, RoleOptions, SignIn};

use super::pool::{Lease, Pool};
use super::{Step, run_all, step, still_needed};
use crate::{Held, Login, Mark, User};

/// Two grants on one database or schema at once fail with "tuple concurrently updated", so each takes this lock first.
const TAKE_TURN: &str = "SELECT pg_advisory_xact_lock(7023485623480932470)";

/// The rows of the role, which `u` then stands for.
fn with_role(user: &User) -> String {
    format!("WITH u AS (SELECT * FROM pg_roles WHERE rolname = {})", literal(&user.name.name))
}

fn in_database(login: &Login, database: &str) -> Login {
    Login { database: database.to_owned(), ..login.clone() }
}

/// An owner has every privilege with no grant, so of those only the wished ones count.
fn note(grants: &mut Option<Names>, wished: Option<&Names>, sort: &str, grant: &Grant) {
    let grant = grant.to_string();
    if let Some(grants) = grants.as_mut().filter(|_| sort != "owner" || Names::of(wished).any(|it| it == grant)) {
        grants.0.insert(grant);
    }
}

pub(super) async fn read(pool: &Pool, login: &Login, user: &User) -> Result<Option<Held>, Problem> {
    read_as(pool, login, user, &user.wish).await
}

async fn read_as(pool: &Pool, login: &Login, user: &User, wish: &Account) -> Result<Option<Held>, Problem> {
    // The creator of a role gets a membership in it that gives no right and cannot be revoked.
    let sql = format!(
        r#"{} SELECT 'role', concat(rolcanlogin::int, rolcreaterole::int, rolcreatedb::int, rolreplication::int,
             (rolcanlogin AND coalesce(rolvaliduntil < now(), false))::int),
             shobj_description(oid, 'pg_authid') FROM u
           UNION ALL SELECT 'member', pg_get_userbyid(m.roleid)::text, NULL FROM u JOIN pg_auth_members m ON m.member = u.oid
             WHERE NOT to_jsonb(m) @> '{{"inherit_option": false, "set_option": false}}'
           UNION ALL SELECT 'label', label, NULL FROM u JOIN pg_shseclabel ON objoid = u.oid AND provider = 'pgaadauth'
           UNION ALL SELECT CASE WHEN datdba = u.oid THEN 'owner' ELSE 'grantee' END, datname::text, a.privilege_type
             FROM u, pg_database, aclexplode(coalesce(datacl, acldefault('d', datdba))) a WHERE a.grantee = u.oid
           UNION ALL SELECT 'schemas', datname::text, NULL FROM u JOIN pg_shdepend ON refobjid = u.oid
             JOIN pg_database d ON d.oid = dbid WHERE classid = 'pg_namespace'::regclass"#,
        with_role(user)
    );
    let rows = pool.lease(login).await?.read(&sql).await?;
    if rows.is_empty() {
        return Ok(None);
    }
    let if_wished = |set: &Option<Names>| set.as_ref().map(|_| Names::default());
    let (database_privileges, schema_privileges) =
        (if_wished(&wish.database_privileges), if_wished(&wish.schema_privileges));
    let mut account = Account { database_privileges, schema_privileges, ..Account::default() };
    let (mut mark, mut roles, mut with_schemas) = (Mark::Absent, BTreeSet::new(), BTreeSet::new());
    let mut is_locked = false;
    for [sort, first, second] in rows {
        match sort.as_str() {
            "role" => {
                let [login, create_role, create_db, replication, has_expired] =
                    std::array::from_fn(|at| first.get(at..=at) == Some("1"));
                is_locked = has_expired;
                (account.role_options, mark) =
                    (Some(RoleOptions { login, create_role, create_db, replication }), Mark::read(&second));
            }
            "member" => drop(roles.insert(first)),
            "label" => {
                let id = first.split(',').find_map(|part| part.trim().strip_prefix("oid="));
                (account.sign_in, account.entra_id) = (SignIn::Entra, id.map(str::to_lowercase));
            }
            "schemas" => drop(with_schemas.insert(first)),
            _ => {
                let grant = Grant { database: first, schema: None, privilege: second };
                note(&mut account.database_privileges, wish.database_privileges.as_ref(), &sort, &grant);
            }
        }
    }
    account.roles = Some(Names(roles));
    let sql = format!(
        "{} SELECT CASE WHEN nspowner = u.oid THEN 'owner' ELSE 'grantee' END, nspname::text, a.privilege_type
         FROM u, pg_namespace, aclexplode(coalesce(nspacl, acldefault('n', nspowner))) a WHERE a.grantee = u.oid",
        with_role(user)
    );
    for database in with_schemas.into_iter().filter(|_| wish.schema_privileges.is_some()) {
        for [sort, schema, privilege] in pool.lease(&in_database(login, &database)).await?.read(&sql).await? {
            let grant = Grant { database: database.clone(), schema: Some(schema), privilege };
            note(&mut account.schema_privileges, wish.schema_privileges.as_ref(), &sort, &grant);
        }
    }
    Ok(Some(Held { account, mark, is_locked, ..Held::default() }))
}

/// The server gets only a hash, so that none of its logs can hold the password.
fn hashed(lease: &Lease, user: &User, text: &str) -> String {
    let is_md5 = lease.variable("password_encryption") == "md5";
    literal(&if is_md5 {
        password::md5(text.as_bytes(), &user.name.name)
    } else {
        password::scram_sha_256(text.as_bytes())
    })
}

fn link_to_entra(user: &User, object_id: &str) -> String {
    let label = format!("aadauth,oid={object_id},type={}", user.access.principal_type);
    format!(r#"SECURITY LABEL FOR "pgaadauth" ON ROLE {} IS {}"#, identifier(&user.name.name), literal(&label))
}

/// The statements of one message succeed or fail together.
pub(super) async fn create(lease: &mut Lease, user: &User, new: &Account) -> Result<(), Problem> {
    let name = identifier(&user.name.name);
    let login = if new.role_options.is_none_or(|options| options.login) { "LOGIN" } else { "NOLOGIN" };
    let create = match (&new.password, &new.entra_id) {
        (Some(password), _) => format!("CREATE ROLE {name} {login} PASSWORD {}", hashed(lease, user, password)),
        (None, Some(object_id)) => format!("CREATE ROLE {name} {login}; {}", link_to_entra(user, object_id)),
        (None, None) => format!("SELECT pgaadauth_create_principal({}, false, false)", literal(&user.name.name)),
    };
    lease
        .run("create the user", &format!("{create}; COMMENT ON ROLE {name} IS {}", literal(&user.mark())))
        .await
        .map(drop)
}

pub(super) async fn change(
    pool: &Pool,
    login: &Login,
    user: &User,
    old: &Account,
    new: &Account,
) -> Result<(), Problem> {
    let name = identifier(&user.name.name);
    let mut by_database = BTreeMap::<String, Vec<Step>>::new();
    let mut add = |database: &str, step| by_database.entry(database.to_owned()).or_default().push(step);
    if let Some(object_id) = new.entra_id.as_ref().filter(|_| new.entra_id != old.entra_id) {
        add(&login.database, step("link the user to Entra", link_to_entra(user, object_id)));
    }
    let switches = |options: RoleOptions| {
        [
            ("LOGIN", options.login),
            ("CREATEROLE", options.create_role),
            ("CREATEDB", options.create_db),
            ("REPLICATION", options.replication),
        ]
    };
    // An admin may not even name an option that it lacks itself.
    let pairs = old
        .role_options
        .zip(new.role_options)
        .into_iter()
        .flat_map(|(old, new)| switches(old).into_iter().zip(switches(new)));
    for (_, (option, is_on)) in pairs.filter(|(old, new)| old != new) {
        let option = format!("{}{option}", if is_on { "" } else { "NO" });
        add(&login.database, step(format!("set {option}"), format!("ALTER ROLE {name} WITH {option}")));
    }
    for (verb, direction, one, other) in [("REVOKE", "FROM", old, new), ("GRANT", "TO", new, old)] {
        for role in Names::only_in(one.roles.as_ref(), other.roles.as_ref()) {
            let purpose = format!("{} the role {role:?}", verb.to_lowercase());
            add(&login.database, step(purpose, format!("{verb} {} {direction} {name}", identifier(role))));
        }
        let on_databases = Names::only_in(one.database_privileges.as_ref(), other.database_privileges.as_ref());
        for text in on_databases.chain(Names::only_in(one.schema_privileges.as_ref(), other.schema_privileges.as_ref()))
        {
            let Grant { database, schema, privilege } = Grant::read(text);
            let (place, target) = match &schema {
                Some(schema) => (&database, format!("SCHEMA {}", identifier(schema))),
                None => (&login.database, format!("DATABASE {}", identifier(&database))),
            };
            let sql = format!("{TAKE_TURN}; {verb} {privilege} ON {target} {direction} {name}");
            add(place, step(format!("{} {text}", verb.to_lowercase()), sql));
        }
    }
    let mut outcome = Ok(());
    for (database, steps) in by_database {
        let run = async { run_all(&mut pool.lease(&in_database(login, &database)).await?, steps).await };
        outcome = outcome.and(run.await);
    }
    outcome
}

pub(super) async fn set_password(lease: &mut Lease, user: &User, password: &str) -> Result<(), Problem> {
    let sql = format!("ALTER ROLE {} PASSWORD {}", identifier(&user.name.name), hashed(lease, user, password));
    lease.run("set the password", &sql).await.map(drop)
}

/// Grants on databases and schemas keep a role from being dropped. They are taken only if nothing else does.
pub(super) async fn remove(pool: &Pool, login: &Login, user: &User) -> Result<(), Problem> {
    let needs = format!(
        "{} SELECT DISTINCT CASE WHEN deptype = 'o' THEN 'owns' ELSE 'has rights on' END, classid::regclass::text,
           (SELECT datname::text FROM pg_database WHERE oid = CASE WHEN dbid = 0 THEN objid ELSE dbid END)
         FROM u JOIN pg_shdepend ON refobjid = u.oid
         WHERE NOT (deptype = 'a' AND classid IN ('pg_database'::regclass, 'pg_namespace'::regclass)) ORDER BY 1 DESC, 2, 3",
        with_role(user)
    );
    if let Some([relation, catalog, database]) = pool.lease(login).await?.read(&needs).await?.first() {
        return Err(still_needed(&match catalog.as_str() {
            "pg_database" => format!("it {relation} the database {database:?}"),
            "pg_namespace" => format!("it {relation} a schema in the database {database:?}"),
            "pg_class" => format!("it {relation} a table, a view or a sequence in the database {database:?}"),
            other => format!("it {relation} something in {other} of the database {database:?}"),
        }));
    }
    let drop_role = format!("DROP ROLE IF EXISTS {}", identifier(&user.name.name));
    let first = pool.lease(login).await?.run("drop the user", &drop_role).await;
    // The server checks the admin's right to the role before it looks for grants.
    if !first
        .as_ref()
        .is_err_and(|problem| problem.reason == Reason::StatementRefused && problem.message.ends_with("(2BP01)"))
    {
        return first.map(drop);
    }
    let all = Account {
        database_privileges: Some(Names::default()),
        schema_privileges: Some(Names::default()),
        ..Account::default()
    };
    if let Some(Held { account, .. }) = read_as(pool, login, user, &all).await? {
        change(pool, login, user, &account, &Account { roles: account.roles.clone(), ..all }).await?;
    }
    pool.lease(login).await?.run("drop the user", &drop_role).await.map(drop)
}
