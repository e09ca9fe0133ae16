//! What a pass over a database user or an Entra object needs beside what every pass does: a service in ARM's place.

mod directory;
mod password;
mod server;

use std::sync::Arc;

use zaffre_arm::Session;
use zaffre_engine::{Sight, Standing};
use zaffre_model::names::record;
use zaffre_model::{ArmId, Desired, Principal, Problem, Rules};
use zaffre_plan::ObjectRecipe;
use zaffre_plan::principals::{Access, Account, Generation, Names, UserName};
use zaffre_principals::{Directory, User, Users};

pub(super) use self::directory::locate;
use self::password::Password;
use super::draft::Draft;
use super::neighbours::Neighbours;

/// The way to an object's resource, which for most kinds is just the session.
pub(super) struct Reach {
    pub session: Session,
    users: Option<Arc<Users>>,
    password: Option<Password>,
}

/// Puts a generated password into the recipe, before that is compared with those of other objects.
pub(super) async fn supply_password(
    draft: &Draft<'_>,
    recipe: &mut ObjectRecipe,
    rules: &mut Rules,
) -> Result<Option<Password>, Problem> {
    let Some(wish) = Generation::of(&draft.subject()).filter(|_| !draft.controller.is_command()) else {
        return Ok(None);
    };
    Password::prepare(draft, wish, recipe, rules).await.map(Some)
}

/// Whether the object has set a field under `properties`, and has yet to take it back.
fn was_set(draft: &Draft<'_>, field: &str) -> bool {
    let (path, memory) = (format!("properties.{field}"), draft.memory());
    memory
        .intent
        .iter()
        .flat_map(|intent| intent.fingerprint.fields.iter().chain(&intent.unsent))
        .any(|it| it.starts_with(&path))
}

impl Reach {
    /// `desired` is none where the resource is only read or deleted. The Secrets must have been read.
    pub async fn of(
        (draft, neighbours): (&Draft<'_>, &Neighbours<'_>),
        (id, desired): (&ArmId, Option<&Desired>),
        session: &Session,
        password: Option<Password>,
    ) -> Result<Self, Problem> {
        let Some(principal) = draft.record.key.kind.principal() else {
            return Ok(Self { session: session.clone(), users: None, password });
        };
        if !principal.is_user() {
            // A group's list that the spec no longer has is left alone, as one is that it never had.
            let cares_for = |list: &str| {
                let is_set = |desired: &Desired| !desired.body["properties"][list].is_null();
                desired.is_some_and(|it| is_set(it) || principal == Principal::Application && was_set(draft, list))
            };
            let was_there = draft.record.existing_id() == Some(id) && draft.memory().outcome.in_flight.is_none();
            let service = Directory::new(principal, session.clone(), cares_for, was_there);
            return Ok(Self { session: session.with_service(Arc::new(service)), users: None, password });
        }
        let mut wish = desired.map(|desired| Account::in_body(&desired.body)).transpose()?.unwrap_or_default();
        for (field, set) in
            [("databasePrivileges", &mut wish.database_privileges), ("schemaPrivileges", &mut wish.schema_privileges)]
        {
            *set = set.take().or_else(|| (desired.is_some() && was_set(draft, field)).then(Names::default));
        }
        let user = User {
            name: UserName::at(id),
            access: neighbours.look(|lookup| Access::of(&draft.subject(), lookup)),
            wish,
            installation: draft.controller.settings.defaults.installation_id.clone(),
            is_generated: password.is_some(),
            kept_password: password.as_ref().and_then(Password::kept),
        };
        let server = server::of(draft, id, session).await;
        let users = Arc::new(Users::new(
            (principal, id.clone()),
            user,
            server,
            session.clone(),
            draft.controller.databases.clone(),
        ));
        Ok(Self { session: session.with_service(users.clone()), users: Some(users), password })
    }

    /// Stores what has come of the pass and is no part of the status.
    pub async fn finish(self, draft: &Draft<'_>, standing: Option<&Standing>) -> Result<(), Problem> {
        if let Some(Sight::Present(live)) =
            standing.map(|standing| &standing.sight).filter(|_| self.session.has_service())
            && let Some(object_id) = live["systemData"]["objectId"].as_str().filter(|_| draft.findings().id.is_some())
        {
            draft.annotate(record::RESOURCE_ID, Some(object_id));
        }
        match self.password.zip(self.users) {
            Some((password, users)) => password.finish(draft, users.has_set_password()).await,
            None => Ok(()),
        }
    }
}
