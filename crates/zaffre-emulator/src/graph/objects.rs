//! Searching, creating, reading, updating and deleting the objects themselves.

use std::collections::BTreeMap;

use http::Method;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::replicas::{Directory, Entry};
use super::{Ask, bad_request, lists};
use crate::Refusal;
use crate::id::{guid, is_guid};
use crate::json::text;
use crate::reply::Answer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Sort {
    Groups,
    Applications,
    ServicePrincipals,
}

impl Sort {
    pub fn named(collection: &str) -> Option<Self> {
        serde_json::from_value(collection.into()).ok()
    }

    /// Every field, with what it shows when it was never set.
    fn blank(self) -> Value {
        let uris = json!({ "redirectUris": [] });
        match self {
            Self::Groups => json!({
                "displayName": null, "description": null, "mailNickname": null, "mailEnabled": null, "securityEnabled": null,
                "groupTypes": [], "isAssignableToRole": null, "uniqueName": null,
            }),
            Self::Applications => json!({
                "displayName": null, "description": null, "signInAudience": "AzureADMyOrg", "groupMembershipClaims": null,
                "isFallbackPublicClient": null, "identifierUris": [], "tags": [], "spa": uris, "publicClient": uris, "uniqueName": null,
                "web": { "redirectUris": [], "implicitGrantSettings": { "enableIdTokenIssuance": false, "enableAccessTokenIssuance": false } },
            }),
            Self::ServicePrincipals => json!({ "appId": null, "displayName": null, "notes": null, "tags": [] }),
        }
    }

    fn required(self) -> &'static [&'static str] {
        match self {
            Self::Groups => &["displayName", "mailNickname", "mailEnabled", "securityEnabled"],
            Self::Applications => &["displayName"],
            Self::ServicePrincipals => &["appId"],
        }
    }
}

/// Lays the fields of a request over an object. A null stays, since Graph shows every field.
fn overlay(object: &mut Value, sent: &Value) -> Result<(), Refusal> {
    for (name, value) in sent.as_object().into_iter().flatten().filter(|(name, _)| !name.ends_with("@odata.bind")) {
        match object.get_mut(name).filter(|_| value != "") {
            Some(inner) if inner.is_object() => overlay(inner, value)?,
            Some(field) => *field = value.clone(),
            None => return Err(bad_request(format!("Invalid value specified for property '{name}'."))),
        }
    }
    Ok(())
}

impl Directory {
    pub(super) fn search(&self, ask: &Ask) -> Result<Answer, Refusal> {
        let parse = |filter: &str| {
            let (field, quoted) = filter.split_once(" eq ")?;
            let inner = quoted
                .strip_prefix('\'')?
                .strip_suffix('\'')
                .filter(|inner| !inner.replace("''", "").contains('\''))?;
            Some((field.to_owned(), inner.replace("''", "'").to_lowercase()))
        };
        let invalid = || Refusal::new(400, "BadRequest", "Invalid filter clause.");
        let filter = ask.call.parameter("$filter").map(|filter| parse(filter).ok_or_else(invalid)).transpose()?;
        let fits =
            |body: &&Value| filter.as_ref().is_none_or(|(field, value)| text(&body[field]).to_lowercase() == *value);
        Ok(ask.page(self.all(ask, ask.as_of).map(|entry| &entry.body).filter(fits).cloned().collect()))
    }

    /// `key` is the field and the value that an upsert has named the object by.
    pub(super) fn create(&mut self, ask: &Ask, key: Option<(&str, &str)>, now: Timestamp) -> Result<Answer, Refusal> {
        let (sent, tenant, mut body) = (&ask.call.body, &ask.call.caller.tenant, ask.sort.blank());
        overlay(&mut body, sent)?;
        if let Some((field, value)) = key {
            body[field] = value.into();
        }
        if let Some(field) = ask.sort.required().iter().find(|field| body[**field].is_null()) {
            return Err(bad_request(format!("A value is required for property '{field}'.")));
        }
        let is_twin = |entry: &Entry, field: &str| {
            entry.sort == ask.sort
                && entry.tenant == *tenant
                && !body[field].is_null()
                && entry.body[field] == body[field]
        };
        if self.current().chain(&self.deleted).any(|entry| is_twin(entry, "uniqueName")) {
            return Err(bad_request("Another object with the same value for property uniqueName already exists."));
        }
        if self.current().any(|entry| is_twin(entry, "appId")) {
            let message = "The service principal cannot be created, because its name is already in use.";
            return Err(Refusal::new(409, "Request_MultipleObjectsWithSameKeyValue", message));
        }
        let lists = if ask.sort == Sort::Groups { lists::bound(sent)? } else { BTreeMap::new() };
        self.made += 1;
        match ask.sort {
            Sort::Groups if body["groupTypes"] == json!(["Unified"]) => body["mailEnabled"] = true.into(),
            Sort::Groups => {}
            Sort::Applications => body["appId"] = guid(&format!("application {}", self.made)).into(),
            Sort::ServicePrincipals if !is_guid(text(&body["appId"])) => {
                return Err(bad_request("The appId is not valid."));
            }
            // An application that is not here stands for one of another tenant.
            Sort::ServicePrincipals => {
                let own = self
                    .current()
                    .find(|entry| entry.sort == Sort::Applications && entry.body["appId"] == body["appId"]);
                let name = own.map_or("Application".into(), |application| application.body["displayName"].clone());
                body["displayName"] = Some(body["displayName"].take()).filter(Value::is_string).unwrap_or(name);
            }
        }
        let id = guid(&format!("directory object {}", self.made));
        body["id"] = id.as_str().into();
        let answer = Answer::json(201, &body);
        self.store(&id, Some(Entry { tenant: tenant.clone(), sort: ask.sort, body, lists }), now);
        Ok(answer)
    }

    pub(super) fn serve_object(&mut self, ask: &Ask, id: &str, now: Timestamp) -> Result<Answer, Refusal> {
        let (mut entry, sent) = (self.seen(ask, id)?.clone(), &ask.call.body);
        match ask.call.method {
            Method::GET => return Ok(Answer::json(200, &entry.body)),
            Method::PATCH => {
                let is_changed = |field: &&str| sent.get(*field).is_some_and(|value| *value != entry.body[*field]);
                if let Some(field) =
                    ["id", "appId", "uniqueName", "isAssignableToRole", "groupTypes"].into_iter().find(is_changed)
                {
                    return Err(bad_request(format!("Property '{field}' is read-only and cannot be set.")));
                }
                overlay(&mut entry.body, sent)?;
                self.store(id, Some(entry), now);
            }
            Method::DELETE => {
                // An application takes its principal in its own tenant along.
                let is_its_principal = |other: &&Entry| {
                    ask.sort == Sort::Applications
                        && other.tenant == entry.tenant
                        && other.body["appId"] == entry.body["appId"]
                };
                let going: Vec<_> = self.current().filter(is_its_principal).map(|it| it.id().to_owned()).collect();
                going
                    .iter()
                    .map(String::as_str)
                    .filter(|other| *other != id)
                    .chain([id])
                    .for_each(|id| self.store(id, None, now));
            }
            _ => {
                return Err(Refusal::new(
                    405,
                    "Request_BadRequest",
                    "Specified HTTP method is not allowed for the request target.",
                ));
            }
        }
        Ok(Answer::empty(204))
    }
}
