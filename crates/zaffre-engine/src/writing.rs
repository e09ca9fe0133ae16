//! Sending one PUT.

use serde_json::{Value, json};
use zaffre_arm::{ArmError, Method, Permit, Priority, Request};
use zaffre_catalog::quirks;
use zaffre_model::{Action, AzureError, Desired, Naming, Purpose, Secrets};
use zaffre_plan::decide::{self, Write, advice, aftermath};

use crate::precondition::Precondition;
use crate::resource::Resource;
use crate::{Ledger, Notice, Put, Setback, Sight};

impl<L: Ledger> Resource<'_, L> {
    /// Returns once the write has ended and the resource has been seen after it.
    pub(crate) async fn put(
        &mut self,
        desired: &Desired,
        write: &Write,
        etag: Option<String>,
        permit: Option<Permit>,
    ) -> Result<(), Setback> {
        let earlier = self.memory.intent.replace(write.intent.clone());
        let (compared, live) =
            self.compared.as_ref().map_or((desired, self.live()), |(desired, live)| (desired, live.as_ref()));
        let notice = Notice {
            target: self.target,
            live,
            put: Some(Put { desired: compared, write, earlier: earlier.as_ref() }),
            repairs: write.is_repair.then_some(write.paths.as_slice()),
            last_editor: decide::last_editor(self.live()),
            removes: &write.removes,
            ..Notice::new(self.id, write.purpose, write.summary())
        };
        if let Err(problem) = self.announce(&notice).await {
            self.memory.intent = earlier;
            return Err(problem.into());
        }

        let is_create = write.purpose == Purpose::Create;
        let decides_a_race = desired.expects.is_some();
        let precondition = match etag {
            _ if write.is_tags_only => None,
            Some(etag) => Some(Precondition { header: "If-Match", etag, decides_a_race }),
            None => (is_create && quirks::creates_conditionally(&self.arm_type)).then(|| Precondition {
                header: "If-None-Match",
                etag: "*".to_owned(),
                decides_a_race,
            }),
        };
        let mut request = self.request(write);
        self.insist_on(precondition.as_ref(), &mut request);
        let response = self.job.send_write(request, &write.paths, permit).await.map_err(|error| {
            self.count_refusal(precondition, &error);
            let advice = match &error {
                _ if self.session.has_service() => None,
                ArmError::Azure(error) => advice::on_refusal(&self.arm_type, error, &write.mends, &write.carried),
                _ => None,
            };
            let error = match error {
                ArmError::Azure(error) => ArmError::Azure(without_secrets_of(&write.body, error)),
                other => other,
            };
            self.refused(write.purpose, &error, earlier, advice)
        })?;
        if self.is_rehearsal() {
            aftermath::rehearsed(&mut self.memory, write);
            self.sight = Sight::Present(response.body);
            return Ok(());
        }
        aftermath::accepted(&mut self.memory, desired, write, &response.body, response.operation, self.engine.now());
        self.sight = Sight::Unread;
        if let Some(running) = self.running(response.retry_after) {
            return Err(running);
        }
        if is_create && quirks::answers_as_it_reads(&self.arm_type) && response.body.get("id").is_some() {
            self.sight = Sight::Present(response.body);
            return Ok(());
        }
        self.look(desired.has_get, Priority::Change).await.map(drop).map_err(|error| self.setback(&error))
    }

    fn request(&self, write: &Write) -> Request {
        if write.is_tags_only {
            let tags = write.body.get("tags").cloned().unwrap_or_else(|| json!({}));
            // The Tags API has no precondition, and only a merge spares a tag that was added since the read.
            let shown = self.live().and_then(|live| live["tags"].as_object());
            let drops_one = shown.is_some_and(|shown| shown.keys().any(|name| tags.get(name).is_none()));
            let operation = if drops_one { "Replace" } else { "Merge" };
            return self.job.action_request(&Action::on_tags(self.target, operation, &tags));
        }
        let mut body = write.body.clone();
        if let Some(name) = body.get_mut("name").filter(|_| self.target != self.id) {
            *name = self.target.name().into();
        }
        Request {
            body: Some(body),
            has_new_secrets: write.has_new_secrets(),
            ..self.job.write_request(Method::PUT, self.target.url_path(), self.api_version)
        }
    }
}

/// A write carries values that no Secret has told us of, such as a key that someone else has set, and Azure may echo them.
pub(crate) fn without_secrets_of(body: &Value, error: AzureError) -> AzureError {
    let values = Naming::default().secrets_in(body).into_iter().map(str::to_owned).collect();
    AzureError { message: Secrets { values, ..Secrets::default() }.strike_words_from(&error.message), ..error }
}
