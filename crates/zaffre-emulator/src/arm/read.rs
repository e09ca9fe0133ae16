//! GET of a resource or a list.

use serde_json::{Value, json};

use super::Call;
use super::filter::Filter;
use super::gateway::{LOCK, not_found};
use crate::habits::{self, Absent};
use crate::id::{GROUP, Id, SUBSCRIPTION};
use crate::reply::Answer;
use crate::store::{Presence, Resource};
use crate::{Cloud, Refusal, json};

/// The list of every top-level resource in a scope.
const ALL_RESOURCES: &str = "microsoft.resources/resources";
/// Types whose list also holds those that apply from above and those below.
const INHERITED: [&str; 2] = [LOCK, "microsoft.authorization/roleassignments"];

impl Cloud {
    pub(super) fn serve_get(&mut self, call: &Call, id: &Id) -> Result<Answer, Refusal> {
        self.check_scope_exists(&id.parent(), id.kind())?;
        match (self.read(id), habits::of(id.kind()).absent) {
            (Ok(view), _) => Ok(Answer::resource(200, &view)),
            (Err(not_found), Absent::NotFound) => Err(not_found),
            (Err(_), Absent::Forbidden) => Err(call.forbidden(id.type_name(), id)),
            (Err(_), Absent::NoContent) => Ok(Answer::empty(204)),
        }
    }

    pub(super) fn read(&mut self, id: &Id) -> Result<Value, Refusal> {
        let view = self.store.view(self.existing(id)?);
        if self.store.lagging.remove(id.key()) { Err(not_found(id)) } else { Ok(view) }
    }

    pub(super) fn list(&self, call: &Call, scope: &Id, type_name: &str, version: &str) -> Result<Answer, Refusal> {
        let kind = type_name.to_lowercase();
        if kind != ALL_RESOURCES {
            self.definition(type_name, version)?;
        }
        self.check_scope_exists(scope, &kind)?;
        if INHERITED.contains(&kind.as_str()) {
            let at_scope = Filter::of(call, &kind)?.is_at_scope();
            let applies = |resource: &&Resource| {
                resource.id.kind() == kind
                    && (resource.id.parent().holds(scope.key()) || (!at_scope && scope.holds(resource.id.key())))
            };
            return self.filtered_page(call, &kind, self.store.all().filter(applies));
        }
        let belongs = |resource: &&Resource| {
            let id = &resource.id;
            if kind != ALL_RESOURCES && id.kind() != kind {
                return false;
            }
            let parent = id.parent();
            let in_scope = parent.key() == scope.key() || (scope.kind() == SUBSCRIPTION && parent.kind() == GROUP);
            in_scope && (kind != ALL_RESOURCES || (parent.kind() == GROUP && resource.body["location"].is_string()))
        };
        self.filtered_page(call, &kind, self.store.below(scope).filter(belongs))
    }

    /// One page of those that pass the request's filter.
    pub(crate) fn filtered_page<'a>(
        &self,
        call: &Call,
        kind: &str,
        resources: impl Iterator<Item = &'a Resource>,
    ) -> Result<Answer, Refusal> {
        let filter = Filter::of(call, kind)?;
        Ok(self.page(call, resources.filter(|resource| filter.passes(resource))))
    }

    /// One page of resources, which come in the order of their ids.
    pub(crate) fn page<'a>(&self, call: &Call, resources: impl Iterator<Item = &'a Resource>) -> Answer {
        let top = call.parameter("$top").and_then(|top| top.parse().ok());
        let size = top.unwrap_or(usize::MAX).min(self.settings.page_size).max(1);
        // The token is the last id served, so that deleting an item between pages skips no other.
        let after = call.parameter("$skipToken").unwrap_or_default();
        let mut rest = resources.filter(|resource| resource.presence != Presence::Hidden && resource.id.key() > after);
        let page: Vec<_> = rest.by_ref().take(size).collect();

        let mut body = json!({ "value": page.iter().map(|resource| self.store.view(resource)).collect::<Vec<_>>() });
        if let (Some(last), Some(_)) = (page.last(), rest.next()) {
            let query = url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(call.query.iter().filter(|(key, _)| !key.eq_ignore_ascii_case("$skipToken")))
                .append_pair("$skipToken", last.id.key())
                .finish();
            json::set(&mut body, "/nextLink", format!("{}{}?{query}", call.origin, call.encoded_path));
        }
        Answer::json(200, &body)
    }
}
