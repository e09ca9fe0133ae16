//! The users of a database server: the order of the steps, which is the same for every dialect.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use parking_lot::Mutex;
use secrecy::SecretString;
use serde_json::{Value, json};
use zaffre_arm::{ArmError, Request, Response, Service, Session};
use zaffre_model::names::OWNER_TAG;
use zaffre_model::{ArmId, Pace, Principal, Problem, Reason};
use zaffre_plan::decide::list_paths;
use zaffre_plan::principals::{Access, Account, Names, SignIn, UserName};

use crate::{answer, ensure_allowed, not_found};

const MARK: &str = "zaffre";

/// Whatever runs statements on database servers.
#[async_trait]
pub trait Databases: Send + Sync {
    /// The user as the server has it, with the sets that its wish has.
    async fn read(&self, login: &Login, user: &User) -> Result<Option<Held>, Problem>;
    /// Makes the user with its mark and its password or identity, and with no rights. Fails if it exists.
    async fn create(&self, login: &Login, user: &User, new: &Account) -> Result<(), Problem>;
    /// Gives and takes what differs. A statement that is refused does not stop the others.
    async fn change(&self, login: &Login, user: &User, old: &Held, new: &Account) -> Result<(), Problem>;
    /// Replaces the password.
    async fn set_password(&self, login: &Login, user: &User, password: &str) -> Result<(), Problem>;
    /// Drops the user, if it exists.
    async fn remove(&self, login: &Login, user: &User) -> Result<(), Problem>;
}

/// An admin's way into one database.
#[derive(Clone)]
pub struct Login {
    /// What sort of server it is.
    pub principal: Principal,
    /// The server's name, which its certificate must have.
    pub host: String,
    /// The database.
    pub database: String,
    /// The admin's name.
    pub admin: String,
    /// The admin's password or token.
    pub proof: SecretString,
    /// Whether that is a token.
    pub is_token: bool,
}

/// The user in question.
pub struct User {
    /// What the server calls it.
    pub name: UserName,
    /// Who administers it, and who it is in Entra.
    pub access: Access,
    /// What the spec asks. It tells which sets to read, and how to spell what the server takes in any case.
    pub wish: Account,
    /// The installation that makes it, if that has an id.
    pub installation: Option<String>,
    /// Its password is generated, so that nobody knows a new one before it is in place.
    pub is_generated: bool,
    /// The password that is to keep working beside the new one, where the server can keep two.
    pub kept_password: Option<String>,
}

impl User {
    /// The text that marks the user as zaffre's work.
    pub fn mark(&self) -> String {
        self.installation.as_ref().map_or(MARK.to_owned(), |installation| format!("{MARK}:{installation}"))
    }
}

/// Who a server says has made a user.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    /// The server has no place for a mark.
    #[default]
    Impossible,
    /// It was not zaffre.
    Absent,
    /// It was zaffre, with this installation id if it had one.
    Present(Option<String>),
}

impl Mark {
    /// Reads the text that the server has in the mark's place.
    pub fn read(text: &str) -> Self {
        match text.strip_prefix(MARK).map(|rest| (rest, rest.strip_prefix(':'))) {
            Some(("", _)) => Self::Present(None),
            Some((_, Some(installation))) => Self::Present(Some(installation.to_owned())),
            _ => Self::Absent,
        }
    }
}

/// A user as a server has it.
#[derive(Clone, Default)]
pub struct Held {
    /// Its rights.
    pub account: Account,
    /// Who has made it.
    pub mark: Mark,
    /// Whether the server lets it sign in no more, whatever its password and its rights.
    pub is_locked: bool,
    /// MySQL keeps a grant under a pattern. These are the patterns of each grant in the account.
    pub patterns: BTreeMap<String, Vec<String>>,
}

/// What ARM says of a user's server.
pub enum Server {
    /// It has this name.
    At(String),
    /// It is gone, or the user's database is.
    Gone,
    /// It is stopped, or its name is not known.
    Unusable(Problem),
}

/// One object's way to its user.
pub struct Users {
    id: ArmId,
    principal: Principal,
    user: User,
    server: Server,
    session: Session,
    databases: Arc<dyn Databases>,
    shown: Mutex<Option<Held>>,
    has_set_password: AtomicBool,
    is_locked: AtomicBool,
}

impl Users {
    /// The service for the user at `id`. The session signs in for an admin who has no password.
    pub fn new(
        (principal, id): (Principal, ArmId),
        user: User,
        server: Server,
        session: Session,
        databases: Arc<dyn Databases>,
    ) -> Self {
        let (shown, has_set_password, is_locked) = Default::default();
        Self { id, principal, user, server, session, databases, shown, has_set_password, is_locked }
    }

    /// Whether the server has taken the body's password in this pass.
    pub fn has_set_password(&self) -> bool {
        self.has_set_password.load(Ordering::Relaxed)
    }

    /// Whether the last read has shown a user who is locked.
    pub fn is_locked(&self) -> bool {
        self.is_locked.load(Ordering::Relaxed)
    }

    async fn login(&self) -> Result<Login, ArmError> {
        let host = match &self.server {
            Server::At(host) => host.clone(),
            Server::Gone => {
                return Err(not_found("ParentResourceNotFound", "The user's server or database does not exist"));
            }
            Server::Unusable(problem) => return Err(problem.clone().into()),
        };
        let domain = self.session.credential().cloud.database_domain();
        let (database, audience) = match self.principal {
            Principal::SqlUser => (self.id.parent().map(|it| it.name().to_owned()), format!("https://{domain}/")),
            other => (
                (other == Principal::PostgresUser).then(|| "postgres".to_owned()),
                format!("https://ossrdbms-aad.{domain}"),
            ),
        };
        let Access { admin, admin_password, .. } = &self.user.access;
        let proof = match admin_password {
            Some(password) => password.clone()?.into(),
            None => self.session.kept_token_for(&audience).await?,
        };
        let (principal, database, is_token) = (self.principal, database.unwrap_or_default(), admin_password.is_none());
        Ok(Login { principal, host, database, admin: admin.clone(), proof, is_token })
    }

    fn body_of(&self, held: &Held) -> Value {
        let mut body = json!({ "id": self.id, "name": self.id.name(), "properties": held.account });
        if held.mark != Mark::Impossible {
            body["systemData"] = Principal::marking(held.mark != Mark::Absent);
        }
        if let Mark::Present(Some(installation)) = &held.mark {
            body["tags"] = json!({ OWNER_TAG: installation });
        }
        body
    }

    async fn read_again(&self, login: &Login) -> Result<Held, Problem> {
        let gone = || {
            Problem::warning(Reason::RightsNotApplied, "The server does not show the user after a write", Pace::Normal)
        };
        self.databases.read(login, &self.user).await?.ok_or_else(gone)
    }

    async fn create(&self, login: &Login, new: &Account) -> Result<(), ArmError> {
        if let Err(problem) = self.databases.create(login, &self.user, new).await {
            let is_refused = problem.reason != Reason::ServerUnreachable;
            return Err(if is_refused { problem.into() } else { after_a_change(problem) });
        }
        self.has_set_password.store(new.password.is_some(), Ordering::Relaxed);
        let rest = async { self.set_rights(login, &self.read_again(login).await?, new).await };
        rest.await.map_err(after_a_change)
    }

    async fn update(&self, login: &Login, old: &Held, new: &Account, request: &Request) -> Result<(), Problem> {
        let can_be_linked = self.principal == Principal::PostgresUser && new.entra_id.is_some();
        let is_another =
            old.account.sign_in != new.sign_in || new.entra_id.is_some() && old.account.entra_id != new.entra_id;
        if is_another && !can_be_linked {
            let way =
                if old.account.sign_in == SignIn::Local { "with a password" } else { "as another principal of Entra" };
            let message = format!(
                "The server has a user of this name who signs in {way}, and that cannot change. Drop that user, or give this one another name"
            );
            return Err(Problem::warning(Reason::FieldCannotChange, message, Pace::Slow));
        }
        let set_password = async || {
            if let Some(password) = new.password.as_ref().filter(|_| request.has_new_secrets) {
                self.databases.set_password(login, &self.user, password).await?;
                self.has_set_password.store(true, Ordering::Relaxed);
            }
            Ok(())
        };
        // A refused right must not hold up a password that clients have already, nor a refused password a revocation.
        let early = if self.user.is_generated { Ok(()) } else { set_password().await };
        early.and(self.set_rights(login, old, new).await)?;
        if self.user.is_generated { set_password().await } else { Ok(()) }
    }

    /// A server takes some statements with no more than a warning, and changes nothing. So the rights are read back.
    async fn set_rights(&self, login: &Login, old: &Held, new: &Account) -> Result<(), Problem> {
        if differences(&old.account, new).is_empty() {
            return Ok(());
        }
        self.databases.change(login, &self.user, old, new).await?;
        let left = differences(&self.read_again(login).await?.account, new);
        if left.is_empty() {
            return Ok(());
        }
        let message = format!(
            "The server took the statements, and the user {}. The admin may lack the right to give that, or another role has granted it",
            list_paths(&left)
        );
        Err(Problem::warning(Reason::RightsNotApplied, message, Pace::Normal))
    }
}

/// How the user differs from what is wanted, in words that complete "the user".
fn differences(held: &Account, wanted: &Account) -> Vec<String> {
    fn sets(account: &Account) -> [Option<&Names>; 4] {
        [&account.roles, &account.privileges, &account.database_privileges, &account.schema_privileges]
            .map(Option::as_ref)
    }
    let mut words = Vec::new();
    for (held, wanted) in sets(held).into_iter().zip(sets(wanted)) {
        words.extend(Names::only_in(wanted, held).map(|name| format!("lacks {name}")));
        words.extend(Names::only_in(held, wanted).map(|name| format!("still has {name}")));
    }
    words.extend(
        (wanted.role_options.is_some() && held.role_options != wanted.role_options)
            .then(|| "has other options".to_owned()),
    );
    words.extend(
        (wanted.entra_id.is_some() && held.entra_id != wanted.entra_id).then(|| "has another identity".to_owned()),
    );
    words
}

fn after_a_change(problem: Problem) -> ArmError {
    ArmError::Service { problem: problem.into(), retry_after: None, has_effect: true }
}

#[async_trait]
impl Service for Users {
    /// It covers the list of users too, which ARM would refuse.
    fn covers(&self, path: &str) -> bool {
        let own = self.id.url_path();
        path.eq_ignore_ascii_case(&own) || own.rsplit_once('/').is_some_and(|(list, _)| path.eq_ignore_ascii_case(list))
    }

    async fn send(&self, request: Request) -> Result<Response, ArmError> {
        if ArmId::from_url_path(&request.path).is_none() {
            return Ok(answer(json!([])));
        }
        let login = &self.login().await?;
        if request.method.is_safe() {
            let held = self.databases.read(login, &self.user).await?;
            let body = held.as_ref().map(|held| self.body_of(held));
            self.is_locked.store(held.as_ref().is_some_and(|held| held.is_locked), Ordering::Relaxed);
            *self.shown.lock() = held;
            return body.map(answer).ok_or_else(|| not_found("NotFound", "The server has no such user"));
        }
        ensure_allowed(&request)?;
        let shown = self.shown.lock().take();
        match (request.body.as_ref().map(Account::in_body).transpose()?, shown) {
            (Some(new), None) => self.create(login, &new).await?,
            (Some(new), Some(old)) => self.update(login, &old, &new, &request).await.map_err(after_a_change)?,
            (None, Some(_)) => self.databases.remove(login, &self.user).await?,
            // No read has shown a user that the guard could have weighed.
            (None, None) => {}
        }
        Ok(answer(Value::Null))
    }
}
