//! Which Entra object an object stands for. It is settled before the first write, and stored like any id.

use std::sync::Arc;

use jiff::SignedDuration;
use serde_json::Value;
use zaffre_arm::Session;
use zaffre_engine::Setback;
use zaffre_model::json::{items, text};
use zaffre_model::{Answer, ArmId, Pace, Principal, Problem, Query, Reason};
use zaffre_plan::decide::list_paths;
use zaffre_plan::principals::directory::{Sought, key_of, principal_name};
use zaffre_principals::Directory;

use crate::pass::draft::Draft;
use crate::pass::neighbours::Neighbours;

/// For so long after a create, Entra may not show the object, or may take it for a rival of itself.
const REPLICATED_WITHIN: SignedDuration = SignedDuration::from_mins(10);

struct Search<'a> {
    draft: &'a Draft<'a>,
    principal: Principal,
    session: Session,
    sought: Sought,
}

/// The id of the object's resource, and a session that can read it. None if a command cannot know it yet.
pub(in crate::pass) async fn locate(
    draft: &Draft<'_>,
    neighbours: &Neighbours<'_>,
    principal: Principal,
    session: &Session,
) -> Result<Option<(ArmId, Session)>, Setback> {
    let Some(sought) = neighbours.look(|lookup| Sought::of(&draft.subject(), lookup))? else { return Ok(None) };
    let session = session.with_service(Arc::new(Directory::new(principal, session.clone(), |_| false, false)));
    let search = Search { draft, principal, session, sought };
    Ok(Some((search.id_named(&search.name().await?)?, search.session)))
}

impl Search<'_> {
    fn id_named(&self, name: &str) -> Result<ArmId, Problem> {
        ArmId::build(None, self.principal.arm_type(), name).map_err(|error| Problem::invalid(error.to_string()))
    }

    async fn ask(&self, query: Query) -> Result<Option<Value>, Setback> {
        let answer = self.draft.read(&self.session, &[query]).await?.pop();
        Ok(if let Some(Answer::Found(body)) = answer { Some(body) } else { None })
    }

    async fn read(&self, name: &str) -> Result<Option<Value>, Setback> {
        self.ask(Query::get(&self.id_named(name)?, "v1")).await
    }

    async fn name(&self) -> Result<String, Setback> {
        let (record, memory, tenant) = (&self.draft.record, self.draft.memory(), &self.session.credential().tenant);
        let stored = record.face.id.as_ref().map(|id| id.name().to_owned());
        if let Some(app_id) = &self.sought.app_id {
            // A credential may come to spell its tenant another way.
            return Ok(stored
                .filter(|name| name.starts_with(app_id))
                .unwrap_or_else(|| principal_name(app_id, tenant)));
        }
        let is_taken = memory.outcome.failure.as_ref().is_some_and(|it| it.problem.reason == Reason::UniqueNameTaken);
        let sent = memory.intent.as_ref().and_then(|intent| intent.created);
        let is_recent = sent.is_some_and(|sent| self.draft.controller.now() < sent + REPLICATED_WITHIN);
        if is_taken && !is_recent {
            // An earlier create whose answer was lost was refused too, or what it made has been deleted.
            self.draft.findings().memory.outcome.create_answered = sent;
        }
        let is_being_made = is_recent || !is_taken && sent.is_some() && memory.outcome.create_answered != sent;
        if let Some(stored) = &stored
            && (record.face.exists
                || is_being_made
                || memory.outcome.in_flight.is_some()
                || memory.origin.is_some() && self.read(stored).await?.is_some())
        {
            return Ok(stored.clone());
        }
        if let Some(object_id) =
            self.sought.object_id.as_ref().filter(|_| self.principal != Principal::ServicePrincipal)
        {
            match self.read(object_id).await? {
                Some(found) => return Ok(text(&found["name"]).to_owned()),
                // The annotation of an object that has never been seen is the user's word, and no guess may replace that.
                None if stored.is_none() => {
                    let message = format!(
                        "Entra has no object {object_id}, which the annotation resource-id names. Correct or remove that"
                    );
                    return Err(Problem::warning(Reason::AzureResourceNotFound, message, Pace::Normal).into());
                }
                None => {}
            }
        }
        if let Some(found) = self.by_display_name().await? {
            return Ok(found);
        }
        if self.principal == Principal::ServicePrincipal {
            let message = "Entra has no service principal of this display name, and creating one needs spec.appId";
            return Err(Problem::warning(Reason::AzureResourceNotFound, message, Pace::Normal).into());
        }
        match stored {
            Some(stored) if is_taken => self.key_after(&stored).await,
            Some(stored) if memory.origin.is_some() => Ok(stored),
            stored => self.new_key(stored).await,
        }
    }

    /// A file has no memory, so under `AlwaysCreate` it stands for what zaffre has made under its display name.
    async fn by_display_name(&self) -> Result<Option<String>, Setback> {
        let Sought { display_name, always_creates, .. } = &self.sought;
        let searches = !always_creates || !self.draft.controller.is_remembered();
        let Some(name) = display_name.as_ref().filter(|_| searches) else { return Ok(None) };
        let found = self.ask(Directory::search(self.principal, name)).await?.unwrap_or_default();
        let found: Vec<_> = items(&found).iter().filter(|it| !always_creates || !Principal::is_unmarked(it)).collect();
        if found.len() <= 1 {
            return Ok(found.first().map(|only| text(&only["name"]).to_owned()));
        }
        let ids: Vec<_> = found.iter().map(|it| text(&it["systemData"]["objectId"]).to_owned()).collect();
        let way_on = match self.principal {
            Principal::ServicePrincipal => "Set spec.appId".to_owned(),
            _ => format!("To choose one, annotate this object with {}=ID", zaffre_model::names::record::RESOURCE_ID),
        };
        let message = format!("Entra has {} objects called {name:?}: {}. {way_on}", ids.len(), list_paths(&ids));
        Err(Problem::warning(Reason::AmbiguousName, message, Pace::Normal).into())
    }

    /// Whoever wants one display name at the same moment comes to the same key, and so to one object.
    async fn new_key(&self, stored: Option<String>) -> Result<String, Setback> {
        let (record, name) = (&self.draft.record, self.sought.display_name.clone().unwrap_or_default().to_lowercase());
        let is_apart = self.sought.always_creates && self.draft.controller.is_remembered();
        let usual =
            key_of(&[&self.session.credential().tenant.to_lowercase(), &name, if is_apart { &record.uid } else { "" }]);
        let spare = key_of(&[&usual, &record.uid]);
        Ok(if stored.as_ref() != Some(&spare) && self.is_free(&usual).await? { usual } else { spare })
    }

    /// The successor of a key that a deleted object holds. It goes by the time, so that objects which have shared the one
    /// key come to share the next, and none has to try the key of each object that has ever had the name.
    async fn key_after(&self, taken: &str) -> Result<String, Setback> {
        let period = self.draft.controller.now().as_second() / REPLICATED_WITHIN.as_secs();
        let next = key_of(&[taken, &period.to_string()]);
        Ok(if self.is_free(&next).await? { next } else { key_of(&[taken, &self.draft.record.uid]) })
    }

    /// A key stays with an object that has been renamed since.
    async fn is_free(&self, key: &str) -> Result<bool, Setback> {
        let name = self.sought.display_name.as_deref().unwrap_or_default().to_lowercase();
        Ok(self.read(key).await?.is_none_or(|it| text(&it["properties"]["displayName"]).to_lowercase() == name))
    }
}
