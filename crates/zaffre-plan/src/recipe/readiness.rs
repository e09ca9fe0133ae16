//! Resources that are provisioned and yet of no use, or of which there is something to tell.

use serde_json::Value;
use zaffre_catalog::quirks::{self, Readiness};
use zaffre_model::{Action, ArmId, Desired, Pace, Problem, Reason, Secrets};

/// The state that a rule looks at, in the resource or in one of its items.
pub(super) struct Finding<'a> {
    rule: &'static Readiness,
    holder: &'a Value,
    state: String,
}

fn findings<'a>(id: &ArmId, live: &'a Value) -> impl Iterator<Item = Finding<'a>> + use<'a> {
    quirks::readiness(&id.arm_type()).iter().flat_map(move |rule| {
        let holders = match &rule.each {
            Some(list) => live.pointer(list).and_then(Value::as_array).map_or(&[][..], Vec::as_slice),
            None => std::slice::from_ref(live),
        };
        holders.iter().filter_map(move |holder| {
            let state = holder.pointer(&rule.state).filter(|state| !state.is_null())?;
            Some(Finding { rule, holder, state: state.as_str().map_or_else(|| state.to_string(), str::to_owned) })
        })
    })
}

/// The first state that keeps the resource from being Ready.
pub(super) fn check<'a>(id: &ArmId, live: &'a Value) -> Option<Finding<'a>> {
    findings(id, live)
        .find(|it| it.rule.pending.iter().any(|word| it.is(word)) || !it.rule.required.iter().all(|word| it.is(word)))
}

/// What is worth telling of the resource although it is Ready.
pub(super) fn notes(id: &ArmId, live: &Value, secrets: &Secrets) -> Vec<String> {
    let state = quirks::state(&id.arm_type(), live);
    let stopped =
        state.is_switched_off().then(|| format!("The resource is {}, and must be started to be of use", state.word));
    let noted = findings(id, live).filter(|it| it.rule.noted.iter().any(|word| it.is(word)));
    stopped.into_iter().chain(noted.map(|finding| finding.words(secrets))).collect()
}

impl Finding<'_> {
    fn is(&self, word: &str) -> bool {
        word.eq_ignore_ascii_case(&self.state)
    }

    fn words(&self, secrets: &Secrets) -> String {
        let Self { rule, holder, state } = self;
        let name = rule.each.as_ref().and(holder["name"].as_str()).map(|name| format!(" {name:?}"));
        let required = rule.required.as_ref().map(|required| format!(", not {required}"));
        let said = ["code", "message"].into_iter().filter_map(|key| self.error(key));
        let verdict = if self.is("true") { "pending" } else { state };
        let finding = format!("{}{} is {verdict}{}", rule.what, name.unwrap_or_default(), required.unwrap_or_default());
        let message = [finding.as_str()].into_iter().chain(said).collect::<Vec<_>>().join(": ");
        let advice = rule.advice.as_ref().map(|advice| format!(". {}", advice.trim_end_matches('.')));
        secrets.strike_from(&(message + &advice.unwrap_or_default()))
    }

    pub(super) fn problem(&self, secrets: &Secrets) -> Problem {
        Problem::warning(Reason::PostReconciliationFailure, self.words(secrets), Pace::Normal)
    }

    pub(super) fn remedy(&self, desired: &Desired) -> Option<Action> {
        let remedy = self.rule.remedy.as_ref()?;
        let applies =
            self.is(&remedy.state) && self.error("code")?.to_lowercase().contains(&remedy.code_contains.to_lowercase());
        applies.then(|| Action {
            path: format!("{}/{}", desired.id.url_path(), remedy.action),
            api_version: desired.api_version.clone(),
            body: remedy.body.clone(),
        })
    }

    fn error(&self, key: &str) -> Option<&str> {
        self.holder.pointer(self.rule.error.as_ref()?)?[key].as_str()
    }
}
