//! Azure as it would be after the writes that are planned so far.

use std::collections::BTreeMap;

use serde_json::Value;
use zaffre_model::{Answer, ArmId, Query, QueryKind};

/// The resources that would be created, with their bodies, and those that would be deleted, with none.
#[derive(Default)]
pub(super) struct Foreseen(BTreeMap<ArmId, Option<Value>>);

impl Foreseen {
    /// Gives the body that the resource is taken to have.
    pub fn create(&mut self, id: &ArmId, mut body: Value) -> Value {
        body["id"] = id.as_str().into();
        body["name"] = id.name().into();
        body["type"] = id.arm_type().into();
        body["etag"] = crate::offline::KNOWN_LATER.into();
        if body["properties"].is_null() || body["properties"].is_object() {
            body["properties"]["provisioningState"] = "Succeeded".into();
        }
        if body["identity"].is_object() {
            body["identity"]["principalId"] = crate::offline::KNOWN_LATER.into();
        }
        self.0.insert(id.clone(), Some(body.clone()));
        body
    }

    pub fn creates(&self, id: &ArmId) -> bool {
        self.0.get(id).is_some_and(Option::is_some)
    }

    pub fn delete(&mut self, id: &ArmId) {
        self.0.insert(id.clone(), None);
    }

    /// Whether Azure has nothing to say, since what is asked for lies in something that would be created or deleted.
    pub fn covers(&self, query: &Query) -> bool {
        let path = query.path.to_lowercase();
        self.0.keys().any(|id| {
            path.strip_prefix(&id.url_path().to_lowercase())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    }

    /// What Azure would answer, given what it answers today.
    pub fn amend(&self, query: &Query, today: Answer) -> Answer {
        let is_at = |id: &ArmId, path: &str| id.url_path().eq_ignore_ascii_case(path);
        let own = |path: &str| self.0.iter().find(|(id, _)| is_at(id, path)).and_then(|(_, body)| body.clone());
        let children = |path: &str| -> Vec<_> {
            let under = self.0.iter().filter(|(id, _)| id.parent().is_some_and(|parent| is_at(&parent, path)));
            under.filter_map(|(id, body)| Some((id.levels().last()?.collection, body.clone()?))).collect()
        };
        if query.kind == QueryKind::List {
            let (parent, collection) = query.path.rsplit_once('/').unwrap_or_default();
            let mut items = match today {
                Answer::Found(Value::Array(items)) => items,
                _ if own(parent).is_some() => Vec::new(),
                other => return other,
            };
            let id_of = |item: &Value| item["id"].as_str()?.parse::<ArmId>().ok();
            items.retain(|item| id_of(item).is_none_or(|id| !self.0.contains_key(&id)));
            let new = children(parent).into_iter().filter(|(own, _)| collection == "ALL" || *own == collection);
            return Answer::Found(items.into_iter().chain(new.map(|(_, body)| body)).collect());
        }
        let Some(mut body) = own(&query.path) else { return today };
        for (collection, child) in children(&query.path) {
            if let Some(properties) = body["properties"].as_object_mut() {
                let list = properties.entry(collection).or_insert(Value::Null);
                *list = list.as_array().into_iter().flatten().cloned().chain([child]).collect();
            }
        }
        Answer::Found(body)
    }
}
