//! What the operator would write for the objects of a cluster that it takes over, for `migrate`.

use json_patch::merge;
use serde_json::{Value, json};
use zaffre_capi::{Gates, contract};
use zaffre_engine::{Nature, Setback, Standing};
use zaffre_model::Problem;
use zaffre_object::{Defaults, Key};
use zaffre_pass::{Command, label};
use zaffre_plan::decide::list_paths;

use super::azure::Azure;
use super::plan::{Action, Change};
use super::planning::Planner;
use super::stage::Setting;

/// What the first passes over one object would come to.
pub struct Foresight {
    /// Each write in words, such as `update subnets/nodes (properties.addressPrefix)`.
    pub writes: Vec<String>,
    /// The differences from the spec that would stay as Azure has them.
    pub leftovers: Vec<String>,
    /// What the object would report.
    pub trouble: Option<Problem>,
}

impl Azure {
    /// Rehearses the passes over the objects that `keys` name, in that order. `objects` has those and all that they read.
    pub async fn foresee(&self, objects: Vec<Value>, keys: &[Key], gates: Gates) -> Vec<Result<Foresight, Problem>> {
        let command = Command { is_remembered: true, vouches_for_secrets: false };
        let (planner, mut found) =
            (Planner::new(self, Setting { defaults: Defaults::default(), gates, command }), Vec::new());
        for mut object in objects {
            // A cluster that is paused for the migration will be resumed.
            merge(&mut object["metadata"], &json!({ "annotations": { contract::PAUSED: null } }));
            object.get_mut("spec").and_then(Value::as_object_mut).and_then(|spec| spec.remove("paused"));
            planner.stage.put_stored(object);
        }
        for key in keys {
            let account = planner.rehearse(key).await;
            let changes = planner.recorder.take(key).changes(&account.resources, false);
            let is_failure = |it: &&Setback| it.nature != Nature::Progress && !account.leaves_for(&it.problem.reason);
            let trouble = account.of_recipe.as_ref().filter(|setback| setback.nature != Nature::Progress);
            found.push(match account.setbacks.iter().find(is_failure) {
                Some(failure) => Err(failure.problem.clone()),
                None => Ok(Foresight {
                    writes: changes.iter().filter(|change| change.is_write()).map(in_words).collect(),
                    leftovers: account.resources.iter().flat_map(leftovers).collect(),
                    trouble: trouble.map(|setback| setback.problem.clone()),
                }),
            });
        }
        found
    }
}

fn in_words(change: &Change) -> String {
    let paths: Vec<_> = change.edits.iter().filter(|edit| !edit.is_left_out).map(|edit| edit.path.clone()).collect();
    match change.action {
        Action::Create => format!("create {}", label(&change.id)),
        Action::Delete => format!("delete {}", label(&change.id)),
        _ if paths.is_empty() => format!("update {}", label(&change.id)),
        _ => format!("update {} ({})", label(&change.id), list_paths(&paths)),
    }
}

fn leftovers(Standing { id, memory, .. }: &Standing) -> impl Iterator<Item = String> {
    memory
        .intent
        .iter()
        .flat_map(|intent| &intent.inherited)
        .map(|difference| format!("{}: {}", label(id), difference.path))
}
