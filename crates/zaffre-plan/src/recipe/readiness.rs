//! Resources that are provisioned before they are of use.

use serde_json::Value;
use zaffre_catalog::quirks::Readiness;
use zaffre_model::{Action, Desired, Pace, Problem, Reason, Secrets};

use super::text_at;

/// The resource, or the item in it, whose state is not yet the right one.
pub(super) struct Unready<'a> {
    rule: &'a Readiness,
    holder: &'a Value,
    state: &'a str,
}

pub(super) fn check<'a>(rule: &'a Readiness, live: &'a Value) -> Option<Unready<'a>> {
    let holders = match &rule.each {
        Some(list) => live.pointer(list)?.as_array()?.as_slice(),
        None => std::slice::from_ref(live),
    };
    holders.iter().find_map(|holder| {
        let state = text_at(holder, &rule.state)?;
        let is = |word: &String| word.eq_ignore_ascii_case(state);
        (rule.pending.iter().any(is) || !rule.required.iter().all(is)).then_some(Unready { rule, holder, state })
    })
}

impl Unready<'_> {
    pub(super) fn problem(&self, secrets: &Secrets) -> Problem {
        let Self { rule, holder, state } = self;
        let name = rule.each.as_ref().and(holder["name"].as_str()).map(|name| format!(" {name:?}"));
        let required = rule.required.as_ref().map(|required| format!(", not {required}"));
        let said = ["code", "message"].into_iter().filter_map(|key| self.error(key));
        let finding = format!("{}{} is {state}{}", rule.what, name.unwrap_or_default(), required.unwrap_or_default());
        let message = [finding.as_str()].into_iter().chain(said).collect::<Vec<_>>().join(": ");
        Problem::warning(Reason::PostReconciliationFailure, secrets.strike_from(&message), Pace::Normal)
    }

    pub(super) fn remedy(&self, desired: &Desired) -> Option<Action> {
        let remedy = self.rule.remedy.as_ref()?;
        let applies = remedy.state.eq_ignore_ascii_case(self.state)
            && self.error("code")?.to_lowercase().contains(&remedy.code_contains.to_lowercase());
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
