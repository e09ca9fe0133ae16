//! Owners, members and federated credentials, which Graph reads and writes one by one.

use serde_json::{Value, json};
use zaffre_arm::{ArmError, Method, Request};
use zaffre_model::json::{items, text};
use zaffre_model::{Pace, Problem, Reason};
use zaffre_plan::principals::directory::{FEDERATED, RELATIONS};

use super::{Directory, not_replicated, unless_missing};

/// A create takes no more owners and members together.
const MOST_BOUND: usize = 20;
const CREDENTIAL_FIELDS: [&str; 5] = ["name", "issuer", "subject", "audiences", "description"];

/// Graph reads only the end of such a link, in every cloud.
fn link_to(item: &Value) -> String {
    format!("https://graph.microsoft.com/v1.0/directoryObjects/{}", text(&item["name"]))
}

/// Adds to the create of a group as many relatives as it takes. The owners come first, since the right to edit may rest on them.
pub(super) fn bind(body: &mut Value, wanted: &Value) {
    let mut room = MOST_BOUND;
    for list in RELATIONS {
        let links: Vec<_> = items(&wanted[list]).iter().take(room).map(link_to).collect();
        room -= links.len();
        if !links.is_empty() {
            body[format!("{list}@odata.bind")] = links.into();
        }
    }
}

fn named<'a>(list: &'a Value, like: &Value) -> Option<&'a Value> {
    items(list).iter().find(|item| text(&item["name"]).eq_ignore_ascii_case(text(&like["name"])))
}

fn only_in<'a>(one: &'a Value, other: &'a Value) -> impl Iterator<Item = &'a Value> {
    items(one).iter().filter(|item| named(other, item).is_none())
}

fn credential(item: &Value) -> Value {
    CREDENTIAL_FIELDS
        .into_iter()
        .filter(|field| !item[*field].is_null() && item[*field] != "")
        .map(|field| (field, item[field].clone()))
        .collect()
}

impl Directory {
    /// None if Graph does not know the object.
    pub(super) async fn read_list(&self, shown: &Value, list: &str) -> Result<Option<Value>, ArmError> {
        let mut request = Request::new(Method::GET, format!("{}/{list}", self.path_of(shown)), "");
        if list != FEDERATED {
            // Version 1.0 leaves service principals out of these lists.
            request.path = request.path.replacen("/v1.0", "/beta", 1);
            request.query.push(("$select".into(), "id".into()));
        }
        let item = |item: &Value| if list == FEDERATED { credential(item) } else { json!({ "name": item["id"] }) };
        Ok(unless_missing(self.session.graph_list(&request).await)?.map(|all| all.iter().map(item).collect()))
    }

    pub(super) async fn write_list(
        &self,
        shown: &Value,
        list: &str,
        new: &Value,
        cause: &Request,
    ) -> Result<(), ArmError> {
        let (path, old) = (format!("{}/{list}", self.path_of(shown)), &shown["properties"][list]);
        if list == FEDERATED {
            return self.write_credentials(&path, old, new, cause).await;
        }
        let failed = |verb: &str, item: &Value, why: &dyn std::fmt::Display| {
            let message = format!("Cannot {verb} the {list} {}: {why}", text(&item["name"]));
            ArmError::from(Problem::warning(Reason::GraphRelationshipReconcileFailed, message, Pace::Normal))
        };
        let mut outcome = Ok(());
        for item in only_in(new, old) {
            let link = json!({ "@odata.id": link_to(item) });
            match self.ask(cause, Method::POST, format!("{path}/$ref"), Some(link)).await {
                Ok(Some(_)) => {}
                // The read may have been older than an earlier addition.
                Err(ArmError::Azure(error)) if error.message.contains("already exist") => {}
                Ok(None) => {
                    outcome = outcome.and(Err(failed("add to", item, &"Entra does not show an object of that id")));
                }
                Err(ArmError::Azure(error)) => outcome = outcome.and(Err(failed("add to", item, &error))),
                Err(other) => return Err(other),
            }
        }
        // A mistyped id must not leave the group with no owner.
        let may_remove = outcome.is_ok() || list != "owners";
        for item in only_in(old, new).filter(|_| may_remove && new.is_array()) {
            match self.ask(cause, Method::DELETE, format!("{path}/{}/$ref", text(&item["name"])), None).await {
                Ok(_) => {}
                Err(ArmError::Azure(error)) => outcome = outcome.and(Err(failed("take from", item, &error))),
                Err(other) => return Err(other),
            }
        }
        outcome
    }

    async fn write_credentials(&self, path: &str, old: &Value, new: &Value, cause: &Request) -> Result<(), ArmError> {
        let path_of = |item: &Value| format!("{path}/{}", text(&item["name"]));
        // No two may have the same issuer and subject, so one that is renamed has to go first.
        for item in only_in(old, new) {
            self.ask(cause, Method::DELETE, path_of(item), None).await?;
        }
        for item in items(new).iter().map(credential) {
            let sent = match named(old, &item) {
                Some(held) if *held == item => continue,
                Some(held) if held["name"] != item["name"] => {
                    let message =
                        format!("The federated credential is spelt {} in Entra, which cannot change", held["name"]);
                    return Err(Problem::warning(Reason::FieldCannotChange, message, Pace::Slow).into());
                }
                Some(held) => {
                    let changed = CREDENTIAL_FIELDS.into_iter().filter(|field| held[*field] != item[*field]);
                    let body = changed.map(|field| (field, item[field].clone())).collect();
                    self.ask(cause, Method::PATCH, path_of(held), Some(body)).await
                }
                None => self.ask(cause, Method::POST, path.to_owned(), Some(item)).await,
            };
            sent?.ok_or_else(not_replicated)?;
        }
        Ok(())
    }
}
