//! ClusterClasses. The objects of a successor have names of their own, which only a patch can make differ between clusters.

use serde_json::{Value, json};
use zaffre_capi::aks::{self, Around, CREDENTIAL_SUFFIX};
use zaffre_capi::contract::Part;
use zaffre_manifest::Manifest;
use zaffre_model::Mistake;
use zaffre_model::json::items;

use super::successor_of;
use crate::offline::kin::Kin;
use crate::offline::review::{Level, Review};

/// Each is a name that comes through the translation as it is, and what Cluster API puts in its place.
const CLUSTER: (&str, &str) = ("zaffrenameofcluster", "{{ .builtin.cluster.name }}");
const POOL: (&str, &str) = ("zaffrenameofpool", "{{ .builtin.machinePool.name }}");

/// One place in which a class names a template.
struct Use<'a> {
    reference: &'a Value,
    /// The `matchResources` of a patch for just that place.
    matching: Value,
}

fn uses(class: &Value) -> Vec<Use<'_>> {
    let spec = &class["spec"];
    let named = |holder, matching| {
        let reference = Value::get(holder, "templateRef").unwrap_or(&holder["ref"]);
        Use { reference, matching }
    };
    let pools = items(&spec["workers"]["machinePools"]).iter().map(|pool| {
        let holder = pool.get("infrastructure").unwrap_or(&pool["template"]["infrastructure"]);
        named(holder, json!({ "machinePoolClass": { "names": [pool["class"]] } }))
    });
    let of_cluster = [
        named(&spec["controlPlane"], json!({ "controlPlane": true })),
        named(&spec["infrastructure"], json!({ "infrastructureCluster": true })),
    ];
    of_cluster.into_iter().chain(pools).filter(|one| successor_of(one.reference).is_some()).collect()
}

fn names<'a>(class: &'a Manifest, reference: &Value, template: &'a Manifest, kin: &Kin<'a>) -> bool {
    kin.namespace_of(class) == kin.namespace_of(template)
        && reference["kind"] == template.kind()
        && reference["name"].as_str() == template.name()
}

/// The content of a template goes into the classes that use it, and so would be lost without one.
pub(super) fn check_use<'a>(template: &'a Manifest, all: &'a [Manifest], kin: &Kin<'a>) -> Result<(), Mistake> {
    let mut classes = all.iter().filter(|one| one.kind() == "ClusterClass");
    let is_used = classes.any(|class| uses(&class.object).iter().any(|one| names(class, one.reference, template, kin)));
    is_used.then_some(()).ok_or(Mistake::advised("no ClusterClass in the files uses it", "add its class"))
}

/// Puts a patch for each deprecated template before those that the class has.
pub(super) fn add_patches<'a>(
    class: &'a Manifest,
    converted: &mut Value,
    all: &'a [Manifest],
    kin: &Kin<'a>,
    review: &mut Review,
) -> Result<(), Mistake> {
    let mut holders = Vec::new();
    for Use { reference, matching } in uses(&class.object) {
        let Some(template) = all.iter().find(|template| names(class, reference, template, kin)) else {
            return Err(format!("the files lack its {} {}", reference["kind"], reference["name"])
                .replace('"', "")
                .into());
        };
        let kind = template.kind().trim_end_matches("Template");
        let name = if matching["machinePoolClass"].is_null() { CLUSTER.0 } else { POOL.0 };
        let spec = &template.object["spec"]["template"]["spec"];
        let holder =
            json!({ "apiVersion": template.api_version(), "kind": kind, "metadata": { "name": name }, "spec": spec });
        holders.push((holder, matching));
    }
    let Some((control_plane, _)) = holders.first() else { return Ok(()) };
    let subscription = kin.around(class).subscription;
    if Part::of_holder(control_plane) != Some(Part::ManagedControlPlane) {
        return Err(Mistake::new("spec.controlPlane", "must name an AzureManagedControlPlaneTemplate"));
    } else if subscription.is_none() && control_plane["spec"]["subscriptionID"].as_str().is_none_or(str::is_empty) {
        return Err(Mistake::advised("its control plane names no subscription", "pass --subscription"));
    }
    let around = Around { cluster: &json!({ "metadata": { "name": CLUSTER.0 } }), control_plane, subscription };
    let definitions = holders.iter().map(|(holder, matching)| definition(holder, matching, around));
    let patch = json!({ "name": "azure-resources", "definitions": definitions.collect::<Result<Vec<_>, _>>()? });
    let own = items(&class.object["spec"]["patches"]);
    converted["spec"]["patches"] = [&patch].into_iter().chain(own).cloned().collect();

    for (index, patch) in own.iter().enumerate() {
        if items(&patch["definitions"]).iter().any(|one| successor_of(&one["selector"]).is_some()) {
            let advice = "work it into the patch azure-resources, since Cluster API refuses the class as it is";
            let fault = Mistake::advised("is for a deprecated template, and is not converted", advice);
            review.add(class, Level::Doubt, Mistake::new(format!("spec.patches[{index}]"), fault));
        }
    }
    let fault = format!("each of its clusters needs a credential Secret named CLUSTER{CREDENTIAL_SUFFIX}");
    review.add(class, Level::Doubt, Mistake::advised(fault, "use the result for new clusters only"));
    Ok(())
}

fn definition(holder: &Value, matching: &Value, around: Around<'_>) -> Result<Value, Mistake> {
    let part = Part::of_holder(holder).expect("each deprecated template is of a holder");
    let resources = Value::from(aks::successor_resources(part, holder, around)?);
    // In JSON each text has quotes, so no name of a cluster can turn into a number.
    let text = format!("{resources:#}\n").replace("{{", r#"{{ "{{" }}"#);
    let template = text.replace(CLUSTER.0, CLUSTER.1).replace(POOL.0, POOL.1);
    let kind = format!("{}Template", part.kind().name);
    Ok(json!({
        "selector": { "apiVersion": holder["apiVersion"], "kind": kind, "matchResources": matching },
        "jsonPatches": [{ "op": "add", "path": "/spec/template/spec/resources", "valueFrom": { "template": template } }],
    }))
}
