//! What a pass over a database user or an Entra object needs beside what every pass does: a service in ARM's place.

mod directory;
mod password;
mod server;

use std::sync::Arc;
use std::time::Duration;

use zaffre_arm::Session;
use zaffre_engine::{Sight, Standing};
use zaffre_model::names::{record, setting};
use zaffre_model::{ArmId, Desired, Pace, Policy, Principal, Problem, Purpose, Reason, Rules};
use zaffre_object::Meta;
use zaffre_plan::ObjectRecipe;
use zaffre_plan::principals::directory::RELATIONS;
use zaffre_plan::principals::{Access, Account, Generation, Names, UserName};
use zaffre_principals::{Directory, User, Users};

pub(super) use self::directory::locate;
use self::password::Password;
pub(super) use self::password::keep_secret;
use super::draft::Draft;
use super::neighbours::Neighbours;

/// Entra may go on showing a deleted object for so long.
const SHOWN_AFTER_DELETION: Duration = Duration::from_mins(1);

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

/// A group's list that the spec no longer has is left alone, as one is that it never had.
fn forget_dropped_relations(draft: &Draft<'_>, desired: &Desired) {
    let Some(intent) = &mut draft.findings().memory.intent else { return };
    for list in RELATIONS.into_iter().filter(|list| desired.body["properties"][list].is_null()) {
        let path = format!("properties.{list}");
        intent.fingerprint.fields.retain(|field| !field.starts_with(&path));
        intent.unsent.retain(|field| !field.starts_with(&path));
    }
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
            if let Some(desired) = desired {
                forget_dropped_relations(draft, desired);
            }
            let cares_for = |list: &str| {
                let is_set = |desired: &Desired| !desired.body["properties"][list].is_null();
                desired.is_some_and(|it| is_set(it) || principal == Principal::Application && was_set(draft, list))
            };
            let was_there = match draft.memory().outcome.in_flight {
                Some(written) => written.purpose == Purpose::Update,
                None => draft.record.existing_id() == Some(id),
            };
            let service = Directory::new(principal, session.clone(), cares_for, was_there);
            return Ok(Self { session: session.with_service(Arc::new(service)), users: None, password });
        }
        let mut wish = desired.map(|desired| Account::in_body(&desired.body)).transpose()?.unwrap_or_default();
        for (field, set) in
            [("databasePrivileges", &mut wish.database_privileges), ("schemaPrivileges", &mut wish.schema_privileges)]
        {
            *set = set.take().or_else(|| (desired.is_some() && was_set(draft, field)).then(Names::default));
        }
        let mut access = neighbours.look(|lookup| Access::of(&draft.subject(), lookup));
        if let Some(Err(problem)) = access.admin_password.as_mut().filter(|_| Meta::of(&draft.object).is_deleting()) {
            // A namespace that is being deleted loses its Secrets first, and takes no new one.
            problem.message = format!(
                "{}. To drop the user, restore it; to keep the user, annotate this object with {}=detach-on-delete",
                problem.message,
                setting::RECONCILE_POLICY
            );
        }
        let user = User {
            name: UserName::at(id),
            access,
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
            let is_young = |created| draft.controller.now() < created + SHOWN_AFTER_DELETION;
            if !draft.record.face.exists || Meta::of(&draft.object).created().is_some_and(is_young) {
                // What was found may have been deleted a moment before, and must not be Ready for a whole sync period.
                draft.findings().due_in = Some(SHOWN_AFTER_DELETION);
            }
        }
        let Some(users) = self.users else { return Ok(()) };
        if let Some(password) = self.password {
            password.finish(draft, users.has_set_password()).await?;
        }
        let is_settled = standing.is_some_and(|standing| standing.result.is_ok());
        let is_managed = draft.controller.store.world(|world| world.policy(&draft.record)) != Some(Policy::Skip);
        if is_settled && is_managed && users.is_locked() {
            // Someone may have locked it on purpose, so it is not unlocked.
            let message = "The user cannot sign in, since it is locked on the server, or its password has expired";
            return Err(Problem::warning(Reason::UserLocked, message, Pace::Normal));
        }
        Ok(())
    }
}
