//! Real database servers, each through its own driver and dialect.

mod connection;
mod mysql;
mod pool;
mod postgres;
mod sql_server;

use async_trait::async_trait;
use zaffre_model::{Pace, Principal, Problem, Reason};
use zaffre_plan::principals::Account;

use self::pool::{Lease, Pool};
use crate::{Databases, Held, Login, User};

/// The variable that sends connections to other addresses, as `NAME=HOST:PORT` between commas.
pub const ADDRESSES: &str = "ZAFFRE_DATABASE_ADDRESSES";

/// The connections of a process to database servers. It costs nothing until the first is made.
#[derive(Default)]
pub struct Drivers(Pool);

#[async_trait]
impl Databases for Drivers {
    async fn read(&self, login: &Login, user: &User) -> Result<Option<Held>, Problem> {
        match login.principal {
            Principal::MySqlUser => mysql::read(&mut self.0.lease(login).await?, user).await,
            Principal::PostgresUser => postgres::read(&self.0, login, user).await,
            _ => sql_server::read(&mut self.0.lease(login).await?, user).await,
        }
    }

    async fn create(&self, login: &Login, user: &User, new: &Account) -> Result<(), Problem> {
        let lease = &mut self.0.lease(login).await?;
        match login.principal {
            Principal::MySqlUser => mysql::create(lease, user, new).await,
            Principal::PostgresUser => postgres::create(lease, user, new).await,
            _ => sql_server::create(lease, user, new).await,
        }
    }

    async fn change(&self, login: &Login, user: &User, old: &Held, new: &Account) -> Result<(), Problem> {
        match login.principal {
            Principal::MySqlUser => {
                let lease = &mut self.0.lease(login).await?;
                let steps = mysql::changes(lease, user, old, new);
                run_all(lease, steps).await
            }
            Principal::PostgresUser => postgres::change(&self.0, login, user, &old.account, new).await,
            _ => run_all(&mut self.0.lease(login).await?, sql_server::changes(user, &old.account, new)).await,
        }
    }

    async fn set_password(&self, login: &Login, user: &User, password: &str) -> Result<(), Problem> {
        let lease = &mut self.0.lease(login).await?;
        match login.principal {
            Principal::MySqlUser => mysql::set_password(lease, user, password).await,
            Principal::PostgresUser => postgres::set_password(lease, user, password).await,
            _ => sql_server::set_password(lease, user, password).await,
        }
    }

    async fn remove(&self, login: &Login, user: &User) -> Result<(), Problem> {
        match login.principal {
            Principal::MySqlUser => mysql::remove(&mut self.0.lease(login).await?, user).await,
            Principal::PostgresUser => postgres::remove(&self.0, login, user).await,
            _ => sql_server::remove(&mut self.0.lease(login).await?, user).await,
        }
    }
}

/// A statement, and what it is for in words that follow "to".
struct Step {
    purpose: String,
    sql: String,
}

fn step(purpose: impl Into<String>, sql: String) -> Step {
    Step { purpose: purpose.into(), sql }
}

/// Runs every step that the connection lasts for, and fails as the first one has.
async fn run_all(lease: &mut Lease, steps: Vec<Step>) -> Result<(), Problem> {
    let mut outcome = Ok(());
    for Step { purpose, sql } in steps {
        match lease.run(&purpose, &sql).await {
            Err(problem) if problem.reason == Reason::ServerUnreachable => return Err(problem),
            result => outcome = outcome.and(result.map(drop)),
        }
    }
    outcome
}

fn still_needed(why: &str) -> Problem {
    let message = format!(
        "The user is not dropped, since {why}. Give that to another user, or annotate this object with {}=detach-on-delete",
        zaffre_model::names::setting::RECONCILE_POLICY
    );
    Problem::warning(Reason::UserStillNeeded, message, Pace::Normal)
}

/// The wished name that a server which ignores case means by `name`, or else that name itself.
fn as_wished<'a>(name: &'a str, mut wished: impl Iterator<Item = &'a str>) -> &'a str {
    wished.find(|wished| wished.to_lowercase() == name.to_lowercase()).unwrap_or(name)
}
