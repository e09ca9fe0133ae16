//! Creating a resource whose name a soft-deleted one may still hold.

use zaffre_catalog::quirks::SoftDelete;
use zaffre_model::{Action, Answer, ArmId, Desired, Facts, Pace, Preparation, Problem, Query, Reason};

use super::{Stop, text_at};
use crate::render::{invalid, remove};

/// A create mode that ARM does not know, and that is settled by a look at the deleted resources.
pub(super) struct Revival {
    rule: &'static SoftDelete,
    purges: bool,
}

impl Revival {
    /// Takes the create mode out of the body, if it is one of ours. An update then carries none.
    pub(super) fn take_from(desired: &mut Desired, rule: &'static SoftDelete) -> Option<Self> {
        let purges = match text_at(&desired.body, &rule.mode)? {
            "createOrRecover" => false,
            "purgeThenCreate" => true,
            _ => return None,
        };
        remove(&mut desired.body, &rule.mode);
        Some(Self { rule, purges })
    }

    pub(super) fn place(&self) -> &str {
        &self.rule.mode
    }

    pub(super) fn preparation(&self, desired: &Desired, facts: &Facts) -> Result<Preparation, Stop> {
        let Desired { id, api_version, .. } = desired;
        let answer = |asked: &ArmId| {
            // Without the right to see deleted resources, the create is tried, and Azure refuses a name that one holds.
            let query = Query { may_be_forbidden: asked != id, ..Query::get(asked, api_version) };
            facts.answer(&query).ok_or(Stop::Ask(query))
        };
        let with_mode = |mode: &str| Preparation {
            overrides: vec![(self.rule.mode.clone(), mode.into())],
            ..Preparation::default()
        };
        // Reading deleted resources takes rights on the subscription, which the upkeep of a live one must not need.
        if *answer(id)? != Answer::NotFound {
            return Ok(with_mode("default"));
        }
        let deleted_id = self.deleted_id(desired).ok_or_else(|| {
            Stop::Refuse(invalid("spec.location", "is needed to look for a soft-deleted resource of this name"))
        })?;
        let Answer::Found(deleted) = answer(&deleted_id)? else { return Ok(with_mode("default")) };
        if self.purges {
            let path = format!("{}/purge", deleted_id.url_path());
            let action = Some(Action { path, api_version: api_version.clone(), body: None });
            return Ok(Preparation { action, ..with_mode("default") });
        }
        match text_at(deleted, &self.rule.original_id).and_then(|original| original.parse::<ArmId>().ok()) {
            Some(original) if original != *id => {
                let message = format!(
                    "the soft-deleted {original} holds this name and can be recovered only into its own resource \
                     group; use that group or another name, or purge it"
                );
                Err(Stop::Refuse(Problem::warning(Reason::Failed, message, Pace::Slow)))
            }
            _ => Ok(Preparation { is_partial: true, ..with_mode("recover") }),
        }
    }

    fn deleted_id(&self, desired: &Desired) -> Option<ArmId> {
        let provider = desired.id.levels().last()?.provider?;
        let location = desired.body["location"].as_str()?.replace(' ', "").to_lowercase();
        let subscription = ArmId::of_subscription(desired.id.subscription()?).ok()?;
        let region = ArmId::build(Some(&subscription), &format!("{provider}/locations"), &location).ok()?;
        ArmId::build(Some(&region), &format!("{provider}/locations/{}", self.rule.collection), desired.id.name()).ok()
    }
}
