//! The CRDs of Cluster API's kinds, which differ between the provider contracts only in a label.

use serde_json::{Value, json};

use super::immutability;
use super::schema::{self, Part};
use crate::{Column, Contract, Kind, Version};

pub(super) fn labels(kind: &Kind, contract: Contract) -> Value {
    json!({
        contract.label(): kind.storage.name,
        "cluster.x-k8s.io/provider": "infrastructure-azure",
        super::SEEN_BY_CLUSTERCTL: "",
    })
}

pub(super) fn served(kind: &Kind, version: &Version) -> Value {
    let is_stored = version.name == kind.storage.name;
    let mut spec = schema::of(Part::Spec, kind, version);
    immutability::limit_lists(kind, &mut spec);
    let mut served = json!({
        "name": version.name,
        "served": true,
        "storage": is_stored,
        "schema": {"openAPIV3Schema": {
            "type": "object",
            "description": "A kind of the Cluster API provider for Azure. Its fields are those of CAPZ.",
            "properties": {
                "apiVersion": {"type": "string"},
                "kind": {"type": "string"},
                "metadata": {"type": "object"},
                "spec": spec,
            },
        }},
    });
    // The topology controller leaves out a spec that would be empty.
    if version.spec.fields.iter().any(|field| field.required) {
        served["schema"]["openAPIV3Schema"]["required"] = json!(["spec"]);
    }
    if !is_stored {
        let Kind { group, name, storage, .. } = kind;
        served["deprecated"] = true.into();
        served["deprecationWarning"] =
            format!("{group}/{} {name} is deprecated; use {}, which has the same fields", version.name, storage.name)
                .into();
    } else if kind.name.starts_with("AzureManaged") {
        served["deprecated"] = true.into();
        served["deprecationWarning"] =
            format!("{} is deprecated and still works; `zaffre convert` prints its successor", kind.name).into();
    }
    if !kind.columns.is_empty() {
        served["additionalPrinterColumns"] = kind.columns.iter().map(column).collect();
    } else if version.status.field("ready").is_some() {
        served["additionalPrinterColumns"] = super::ready_columns();
    }
    if !version.status.fields.is_empty() {
        served["subresources"] = json!({"status": {}});
        served["schema"]["openAPIV3Schema"]["properties"]["status"] = status(kind);
    }
    served
}

fn column(column: &Column) -> Value {
    let mut shown = json!({"name": column.name, "type": column.data_type, "jsonPath": column.json_path});
    if column.is_wide {
        shown["priority"] = 1.into();
    }
    shown
}

/// CAPZ's status, with what the newer contract and the operator add to it.
fn status(kind: &Kind) -> Value {
    let mut status = schema::of(Part::Status, kind, kind.storage);
    let has = |name| kind.storage.status.field(name).is_some();
    let fields = &mut status["properties"];
    if has("conditions") || has("ready") {
        fields["conditions"] = super::conditions(&["status", "type"]);
        fields["observedGeneration"] = json!({"type": "integer", "format": "int64"});
    }
    if has("ready") {
        fields["initialization"] = json!({"type": "object", "properties": {"provisioned": {"type": "boolean"}}});
        fields["zaffre"] = super::memory();
    }
    // Only a control plane has this field.
    if has("initialized") {
        fields["initialization"]["properties"]["controlPlaneInitialized"] = json!({"type": "boolean"});
        fields["externalManagedControlPlane"] = json!({"type": "boolean"});
    }
    if kind.storage.spec.field("failureDomain").is_some() {
        fields["failureDomain"] = json!({"type": "string"});
    }
    // The schema takes both shapes, since statuses are stored in the old one when the contract changes. The API server
    // empties a stored value that does not fit its type, and drops the object's managedFields at the next write.
    if has("failureDomains") {
        fields["failureDomains"] = json!({
            "description": "A map by name under the provider contract v1beta1, and a list under v1beta2.",
            "x-kubernetes-preserve-unknown-fields": true,
        });
    }
    status
}
