//! A password that zaffre generates and rotates.
//!
//! A new password is stored beside the Secret's key before it is sent, and moves to that key once the server has it. So
//! a crash loses none, and the key never holds one that does not work yet.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use serde_json::json;
use uuid::Uuid;
use zaffre_model::json::{items, text};
use zaffre_model::names::record::PASSWORD_SET;
use zaffre_model::{Pace, Problem, Reason, Rules};
use zaffre_object::if_found;
use zaffre_plan::compare::WRITE_ONLY_FIELDS;
use zaffre_plan::exports::{Export, Exports};
use zaffre_plan::principals::Generation;
use zaffre_plan::{ObjectRecipe, decide};

use crate::pass::draft::Draft;
use crate::pass::metadata;
use crate::{Sort, exports};

pub(in crate::pass) struct Password {
    wish: Generation,
    secret_uid: String,
    /// The one that clients have.
    current: Option<String>,
    /// The one that is on its way to the server.
    next: Option<String>,
    set_at: Option<Timestamp>,
}

impl Password {
    pub(super) async fn prepare(
        draft: &Draft<'_>,
        wish: Generation,
        recipe: &mut ObjectRecipe,
        rules: &mut Rules,
    ) -> Result<Self, Problem> {
        let mut password = Self::read(draft, wish).await?;
        // A rotation that cannot end would only pile up behind whatever is wrong.
        let is_due = draft.record.is_ready && password.time_left(draft.controller.now()) == Some(Duration::ZERO);
        if password.next.is_none() && (password.current.is_none() || is_due) {
            match &rules.hold {
                None => password.next = Some(generate()),
                Some(hold) if password.current.is_none() => return Err(decide::held(hold, "generate the password")),
                Some(_) => {}
            }
        }
        // This also fails for a Secret that is someone else's.
        password.store(draft).await?;
        if password.secret_uid.is_empty() {
            password = Self::read(draft, password.wish).await?;
        }
        let value = password.next.as_ref().or(password.current.as_ref()).ok_or_else(|| unstored(&password.wish))?;
        recipe.fill_password(&password.secret_uid, value);
        if password.next.is_some() {
            // Only a write in this very pass proves that the server has it.
            rules.is_imported = false;
            draft
                .findings()
                .memory
                .intent
                .iter_mut()
                .for_each(|intent| _ = intent.unsent.insert(WRITE_ONLY_FIELDS.to_owned()));
        }
        Ok(password)
    }

    pub(super) fn kept(&self) -> Option<String> {
        self.current.clone().filter(|_| self.next.is_some())
    }

    /// Hands a new password to the clients if the server has taken it, and sets the time of the next rotation.
    pub(super) async fn finish(mut self, draft: &Draft<'_>, is_set: bool) -> Result<(), Problem> {
        if self.next.is_some() {
            if !is_set {
                let message =
                    "The server has not been sent the generated password, since this object does not write the user";
                return Err(Problem::warning(Reason::SecretNotFound, message, Pace::Normal));
            }
            (self.current, self.set_at) = (self.next.take(), Some(draft.controller.now()));
            self.store(draft).await?;
        }
        // A rotation that is due and was not begun waits for Ready or for the brake, and so must not spin.
        draft.findings().due_in = self.time_left(draft.controller.now()).map(|left| left.max(Duration::from_secs(1)));
        Ok(())
    }

    fn time_left(&self, now: Timestamp) -> Option<Duration> {
        let age =
            self.set_at.map_or(Duration::MAX, |then| Duration::try_from(now.duration_since(then)).unwrap_or_default());
        Some(self.wish.period?.saturating_sub(age))
    }

    async fn read(draft: &Draft<'_>, wish: Generation) -> Result<Self, Problem> {
        let found =
            if_found(draft.controller.host.get(&Sort::Secret.at(&draft.record.key.namespace, &wish.secret)).await);
        let found = found.map_err(|error| error.while_trying_to(&format!("read Secret {}", wish.secret)))?;
        let Secret { metadata, data, .. } = found.and_then(|it| serde_json::from_value(it).ok()).unwrap_or_default();
        let value = |key: &str| String::from_utf8(data.as_ref()?.get(key)?.0.clone()).ok().filter(|it| !it.is_empty());
        Ok(Self {
            secret_uid: metadata.uid.unwrap_or_default(),
            current: value(&wish.key),
            next: value(&next_key(&wish)),
            set_at: metadata.annotations.and_then(|all| all.get(PASSWORD_SET)?.parse().ok()),
            wish,
        })
    }

    async fn store(&self, draft: &Draft<'_>) -> Result<(), Problem> {
        let values = [(self.wish.key.clone(), &self.current), (next_key(&self.wish), &self.next)];
        let export = Export {
            data: values.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect(),
            annotations: self.set_at.map(|time| (PASSWORD_SET.to_owned(), time.to_string())).into_iter().collect(),
            ..Export::default()
        };
        let exports = Exports { secrets: BTreeMap::from([(self.wish.secret.clone(), export)]), ..Exports::default() };
        let (host, record) = (&*draft.controller.host, &draft.record);
        exports::write(host, &metadata::reference_to(record), &record.key.namespace, &exports).await
    }
}

/// Unties the Secret from an object that leaves its user on the server, since it has the only copy of the password.
pub(in crate::pass) async fn keep_secret(draft: &Draft<'_>) -> Result<(), Problem> {
    let Some(wish) = Generation::of(&draft.subject()).filter(|_| !draft.controller.is_command()) else { return Ok(()) };
    let (host, place) = (&draft.controller.host, Sort::Secret.at(&draft.record.key.namespace, &wish.secret));
    let untie = async {
        let Some(secret) = if_found(host.get(&place).await)? else { return Ok(()) };
        let owners = items(&secret["metadata"]["ownerReferences"]);
        let others: Vec<_> = owners.iter().filter(|owner| owner["uid"] != *draft.record.uid).collect();
        if others.len() == owners.len() {
            return Ok(());
        }
        let version = text(&secret["metadata"]["resourceVersion"]);
        host.patch_metadata(&place, version, json!({ "ownerReferences": others })).await.map(drop)
    };
    untie.await.map_err(|error| error.while_trying_to(&format!("keep Secret {}", wish.secret)))
}

fn next_key(wish: &Generation) -> String {
    format!("{}.next", wish.key)
}

fn unstored(wish: &Generation) -> Problem {
    Problem::warning(Reason::SecretNotFound, format!("Secret {:?} was emptied meanwhile", wish.secret), Pace::Fast)
}

/// It has over 170 random bits, needs no quoting in a URL, and has each class of character that Azure SQL asks for.
fn generate() -> String {
    let random = [Uuid::new_v4().into_bytes(), Uuid::new_v4().into_bytes()].concat();
    format!("Az9-{}", BASE64_URL_SAFE_NO_PAD.encode(&random[..24]))
}
