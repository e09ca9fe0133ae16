//! The plan for programs.

use serde_json::{Value, json};
use zaffre_plan::compare::Edit;

use zaffre_files::{Action, Entry, Plan};

pub(super) fn document(plan: &Plan) -> Value {
    json!({
        "summary": {
            "create": plan.count(Action::Create),
            "update": plan.count(Action::Update),
            "delete": plan.count(Action::Delete),
            "keep": plan.count(Action::Keep),
            "none": plan.count(Action::None),
        },
        "resources": plan.entries().map(resource).collect::<Value>(),
        "warnings": plan.findings.warnings.iter().chain(&plan.obstacles).collect::<Vec<_>>(),
        "errors": plan.findings.errors,
    })
}

fn resource(Entry { resource, change }: &Entry) -> Value {
    let field = |Edit { path, old, new, is_left_out, is_immutable }: &Edit| json!({ "path": path, "old": old, "new": new, "leftOut": is_left_out, "immutable": is_immutable });
    json!({
        "action": change.action,
        "apiVersion": resource.manifest.api_version(),
        "kind": resource.manifest.kind(),
        "namespace": resource.namespace(),
        "name": resource.name(),
        "id": change.id,
        "fields": change.edits.iter().map(field).collect::<Value>(),
        "knownLater": change.known_later,
        "alsoDeletes": change.takes,
        "notes": change.notes,
    })
}
