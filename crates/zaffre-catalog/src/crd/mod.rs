//! CustomResourceDefinitions that need no webhook.
//!
//! Conversion is `None`, so every version sees the same stored object, and each has room for the fields of all.
//! What a mutating or validating webhook would do is left to admission policies and to the operator.

mod admission;
mod cluster_api;
mod identity;
mod immutability;
mod mistakes;
mod schema;

use serde_json::{Value, json};
use zaffre_model::{Digest, Principal};

use crate::{Contract, Kind, Version};
pub use admission::{AdmissionPolicy, admission_policies};
use schema::Part;

/// The annotation that holds a digest of the CRD's spec. It also tells zaffre's CRDs from ASO's.
pub const DIGEST: &str = "zaffre.dev/crd-digest";
/// The annotation that holds the release of zaffre that made the CRD.
pub const RELEASE: &str = "zaffre.dev/crd-release";
/// The labels of every CRD but Cluster API's, by which tools made for ASO find them.
pub const LABELS: [(&str, &str); 2] = [
    ("app.kubernetes.io/name", "azure-service-operator"),
    ("app.kubernetes.io/version", concat!("v", env!("CARGO_PKG_VERSION"))),
];
/// `clusterctl move` sees only kinds with this label. An object that it leaves behind would be deleted with its owner.
const SEEN_BY_CLUSTERCTL: &str = "clusterctl.cluster.x-k8s.io";

/// The CRD of a kind, with every served version. The contract bears only on the kinds of Cluster API.
pub fn definition(kind: &Kind, contract: Contract) -> Value {
    let (labels, categories, versions) = if kind.is_cluster_api() {
        let versions = kind.versions.iter().map(|version| cluster_api::served(kind, version)).collect();
        (cluster_api::labels(kind, contract), json!(["cluster-api"]), versions)
    } else {
        let service = kind
            .group
            .trim_end_matches(".azure.com")
            .trim_end_matches(".zaffre.dev")
            .trim_end_matches(".dev")
            .replace('.', "");
        let versions: Vec<_> = kind.versions.iter().map(|version| served(kind, version)).collect();
        let former_name = (kind.principal() == Some(Principal::Group)).then_some("aad");
        let categories = ["azure", &service].into_iter().chain(former_name).collect();
        (LABELS.into_iter().chain([(SEEN_BY_CLUSTERCTL, "")]).collect(), categories, versions)
    };
    let mut spec = json!({
        "group": kind.group,
        "scope": "Namespaced",
        "conversion": {"strategy": "None"},
        "names": {
            "kind": kind.name,
            "listKind": format!("{}List", kind.name),
            "plural": kind.plural,
            "singular": kind.name.to_lowercase(),
            "categories": categories,
        },
    });
    if let Some(short_name) = kind.short_name {
        spec["names"]["shortNames"] = json!([short_name]);
    }
    // Large values are assigned, since `json!` would copy them.
    spec["versions"] = versions.into();
    let mut crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": format!("{}.{}", kind.plural, kind.group),
            "labels": labels,
            "annotations": {DIGEST: Digest::of(&spec), RELEASE: env!("CARGO_PKG_VERSION")},
        },
    });
    crd["spec"] = spec;
    crd
}

/// The columns that show the Ready condition.
fn ready_columns() -> Value {
    let column = |(name, field): (&str, &str)| {
        let path = format!(".status.conditions[?(@.type=='Ready')].{field}");
        json!({"name": name, "type": "string", "jsonPath": path})
    };
    [("Ready", "status"), ("Severity", "severity"), ("Reason", "reason"), ("Message", "message")].map(column).into()
}

fn served(kind: &Kind, version: &Version) -> Value {
    let mut served = json!({
        "name": version.name,
        "served": true,
        "storage": version.name == kind.storage.name,
        "subresources": {"status": {}},
        "additionalPrinterColumns": ready_columns(),
        "schema": {"openAPIV3Schema": {
            "type": "object",
            "description": description(kind, version),
            "properties": {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}},
        }},
    });
    let root = &mut served["schema"]["openAPIV3Schema"];
    root["properties"]["spec"] = schema::of(Part::Spec, kind, version);
    root["properties"]["status"] = status(kind, version);
    served
}

fn description(kind: &Kind, version: &Version) -> String {
    const REFERENCE: &str = "https://learn.microsoft.com/azure/templates/";
    match version.arm_type.to_lowercase().split_once('/') {
        _ if kind.principal().is_some_and(Principal::is_user) => "A user of a database, made over SQL.".to_owned(),
        _ if kind.principal().is_some() => "An object in Entra, made through Microsoft Graph.".to_owned(),
        Some((provider, types)) if !kind.is_generic() => {
            let Version { arm_type, api_version, .. } = version;
            format!(
                "An Azure resource of type {arm_type}, at api-version {api_version}. See {REFERENCE}{provider}/{api_version}/{types}"
            )
        }
        _ => format!("An Azure resource of any type and api-version. See {REFERENCE}"),
    }
}

fn status(kind: &Kind, version: &Version) -> Value {
    let mut status = schema::of(Part::Status, kind, version);
    // Tools such as Flux take an object with no observedGeneration for done.
    status["default"] = json!({"observedGeneration": -1});
    let fields = &mut status["properties"];
    fields["observedGeneration"] = json!({"type": "integer", "format": "int64", "default": -1});
    fields["id"] = json!({"type": "string", "description": "The resource's ARM id."});
    fields["zaffre"] = memory();
    fields["conditions"] = conditions(&["lastTransitionTime", "reason", "status", "type"]);
    status
}

fn memory() -> Value {
    json!({
        "type": "object",
        "description": "What the operator remembers between passes.",
        "x-kubernetes-preserve-unknown-fields": true,
    })
}

fn conditions(required: &[&str]) -> Value {
    let text = json!({"type": "string"});
    json!({"type": "array", "items": {
        "type": "object",
        "required": required,
        "properties": {
            "type": text,
            "status": text,
            "severity": text,
            "reason": text,
            "message": text,
            "lastTransitionTime": {"type": "string", "format": "date-time"},
            "observedGeneration": {"type": "integer", "format": "int64"},
        },
    }})
}
