//! POST of an action, such as `listKeys`.

use serde_json::{Map, Value};
use zaffre_catalog::arm::Shape;

use super::Call;
use crate::habits::Subject;
use crate::id::{Id, last_segment};
use crate::operations::Work;
use crate::reply::Answer;
use crate::{Cloud, Refusal, habits, providers};

/// How deep a made-up answer goes, since definitions can contain themselves.
const MAX_DEPTH: usize = 6;

impl Cloud {
    pub(super) fn act(&mut self, call: &Call, id: &Id, type_name: &str, version: &str) -> Result<Answer, Refusal> {
        let action = last_segment(type_name).to_lowercase();
        let definition = self.definition(id.type_name(), version)?;
        let resource = self.existing(id)?;
        self.check_locks(call, id)?;
        if self.operations.on(id).is_some_and(|operation| operation.work == Work::Create) {
            return Err(providers::of(id.kind()).not_provisioned(id));
        }
        if let Some(outcome) = providers::of(id.kind()).act(&self.settings, resource, &action) {
            return outcome.map(|body| Answer::json(200, &body));
        }
        if action == "reapply" && id.kind() == "microsoft.compute/virtualmachines" {
            self.store.get_mut(id).into_iter().for_each(|machine| machine.set_state("Succeeded"));
            return Ok(Answer::json(200, &Value::Null));
        }
        if let Some(template) = habits::of(id.kind()).actions.get(&action) {
            return Ok(Answer::json(200, &resource.subject().expand(template)));
        }
        match definition.and_then(|definition| definition.action(&action)) {
            Some(known) => Ok(Answer::json(200, &invent(&resource.subject(), known.output, &action, 0))),
            None => Err(Refusal::new(404, "NotFound", format!("'{}' has no action '{action}'.", id.type_name()))),
        }
    }
}

/// A stable value of the right shape, for an action that `habits.yaml` does not spell out.
fn invent(subject: &Subject<'_>, shape: Shape, label: &str, depth: usize) -> Value {
    let inner = |shape, key| invent(subject, shape, &format!("{label}.{key}"), depth + 1);
    match shape {
        Shape::String(limits) => limits.values.first().cloned().unwrap_or_else(|| subject.guid(label).into()),
        Shape::Boolean => false.into(),
        Shape::Number(_) => 0.into(),
        Shape::Array(item, _) if depth < MAX_DEPTH => vec![inner(*item, "0")].into(),
        Shape::Object(object) if depth < MAX_DEPTH => {
            let fields = object.properties.iter().filter(|property| property.name != "nextLink");
            fields.map(|property| (property.name, inner(property.shape, property.name))).collect()
        }
        Shape::Array(..) => Value::Array(Vec::new()),
        Shape::Any | Shape::Map(_) | Shape::Object(_) => Map::new().into(),
    }
}
