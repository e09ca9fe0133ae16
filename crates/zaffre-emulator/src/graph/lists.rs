//! The owners and members of a group, and the federated credentials of an application.

use std::collections::BTreeMap;

use http::Method;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::replicas::Directory;
use super::{Ask, Sort, bad_request, not_found};
use crate::Refusal;
use crate::id::{guid, is_guid};
use crate::json::text;
use crate::reply::Answer;

const CREDENTIALS: &str = "federatedIdentityCredentials";
const MOST_ITEMS: usize = 20;

/// Users are not emulated, so every GUID but the nil one stands for an object.
fn linked(link: &Value) -> Result<Value, Refusal> {
    let id = text(link).rsplit_once("/directoryObjects/").map_or("", |(_, id)| id);
    let exists = is_guid(id) && id.contains(|sign| !"0-".contains(sign));
    if exists { Ok(json!({ "id": id.to_lowercase() })) } else { Err(not_found(id)) }
}

/// The owners and the members that the create of a group names.
pub(super) fn bound(sent: &Value) -> Result<BTreeMap<String, Vec<Value>>, Refusal> {
    let mut lists = BTreeMap::new();
    for list in ["owners", "members"] {
        let links = sent[format!("{list}@odata.bind")].as_array().into_iter().flatten();
        lists.insert(list.to_owned(), links.map(linked).collect::<Result<Vec<_>, _>>()?);
    }
    if lists.values().map(Vec::len).sum::<usize>() > MOST_ITEMS {
        return Err(bad_request("A resource cannot contain more than '20' link changes."));
    }
    Ok(lists)
}

impl Directory {
    pub(super) fn serve_list(
        &mut self,
        ask: &Ask,
        id: &str,
        (list, rest): (&str, &[&str]),
        now: Timestamp,
    ) -> Result<Answer, Refusal> {
        let is_relation = ask.sort == Sort::Groups && ["owners", "members"].contains(&list);
        if !(is_relation || ask.sort == Sort::Applications && list == CREDENTIALS) {
            return Err(bad_request(format!("Resource not found for the segment '{list}'.")));
        }
        let (mut entry, sent) = (self.seen(ask, id)?.clone(), &ask.call.body);
        let items = entry.lists.entry(list.to_owned()).or_default();
        let position = |items: &[Value], key: &str| {
            items.iter().position(|item| item["id"] == key || item["name"] == key).ok_or_else(|| not_found(key))
        };
        let mut answer = Answer::empty(204);
        match (&ask.call.method, rest) {
            (&Method::GET, []) => {
                // Version 1.0 leaves service principals out.
                let is_hidden =
                    |item: &Value| self.current().any(|it| it.sort == Sort::ServicePrincipals && item["id"] == it.id());
                return Ok(ask.page(
                    items
                        .iter()
                        .filter(|item| ask.call.path.starts_with("/beta") || !is_hidden(item))
                        .cloned()
                        .collect(),
                ));
            }
            (&Method::POST, ["$ref"]) if is_relation => {
                let item = linked(&sent["@odata.id"])?;
                if items.contains(&item) {
                    let message = format!(
                        "One or more added object references already exist for the following modified properties: '{list}'."
                    );
                    return Err(bad_request(message));
                }
                items.push(item);
            }
            (&Method::DELETE, [key, "$ref"]) if is_relation => drop(items.remove(position(items, key)?)),
            (&Method::POST, []) if !is_relation => {
                if ["name", "issuer", "subject", "audiences"].iter().any(|field| sent[field].is_null())
                    || items.len() >= MOST_ITEMS
                {
                    return Err(bad_request(
                        "A credential needs a name, an issuer, a subject and an audience, and 20 are the most.",
                    ));
                }
                if items.iter().any(|it| {
                    it["name"] == sent["name"] || ["issuer", "subject"].iter().all(|field| it[field] == sent[field])
                }) {
                    let message =
                        "A federated identity credential with this name, or this issuer and subject, already exists.";
                    return Err(Refusal::new(409, "Request_MultipleObjectsWithSameKeyValue", message));
                }
                let mut item = sent.clone();
                item["id"] = guid(&format!("credential {id} {}", sent["name"])).into();
                answer = Answer::json(201, &item);
                items.push(item);
            }
            (&Method::PATCH, [key]) if !is_relation => {
                let at = position(items, key)?;
                json_patch::merge(&mut items[at], sent);
            }
            (&Method::DELETE, [key]) if !is_relation => drop(items.remove(position(items, key)?)),
            _ => return Err(bad_request("The request is not supported.")),
        }
        self.store(id, Some(entry), now);
        Ok(answer)
    }
}
