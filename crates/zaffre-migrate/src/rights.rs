//! Whether the user may make the writes. A refusal half way would leave the cluster with no operator that can run.

use serde_json::json;

use super::api::{Api, each};
use super::crds::Crd;
use super::report::Report;
use super::text;

const REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
/// What both ways need, as a verb, a group and a resource.
const ALWAYS: [[&str; 3]; 4] = [
    ["update", "apiextensions.k8s.io", "customresourcedefinitions"],
    ["update", "apiextensions.k8s.io", "customresourcedefinitions/status"],
    ["update", "", "secrets"],
    ["update", "", "configmaps"],
];
const WEBHOOKS: [&str; 2] = ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"];
/// Whoever lacks the right to one kind is likely to lack dozens.
const NAMED: usize = 3;

/// The verb with each resource of webhook configurations.
pub(super) fn to_webhooks(verb: &str) -> [[&str; 2]; 2] {
    WEBHOOKS.map(|plural| [verb, plural])
}

/// Adds a blocker unless the user may rewrite these CRDs and their objects, and use each verb on its admission resource.
pub(super) async fn check<'a>(
    api: &Api,
    crds: impl Iterator<Item = &'a Crd>,
    to_admission: &[[&'a str; 2]],
    report: &mut Report,
) -> anyhow::Result<()> {
    let of_admission = to_admission.iter().map(|&[verb, plural]| [verb, "admissionregistration.k8s.io", plural]);
    let of_objects = crds
        .filter(|crd| !crd.objects.is_empty())
        .map(|crd| ["update", crd.group(), text(&crd.outline["spec"]["names"]["plural"])]);
    let refusal = async |[verb, group, path]: [&str; 3]| {
        let (resource, subresource) = path.split_once('/').unwrap_or((path, ""));
        let wanted = json!({ "verb": verb, "group": group, "resource": resource, "subresource": subresource });
        let review = api.create(REVIEWS, &json!({ "spec": { "resourceAttributes": wanted } })).await?;
        Ok((review["status"]["allowed"] != true).then(|| format!("{verb} {path}")))
    };
    let needed = ALWAYS.into_iter().chain(of_admission).chain(of_objects);
    let mut refused: Vec<_> = each(needed, refusal).await?.into_iter().flatten().collect();
    if refused.len() > NAMED {
        let others = refused.split_off(NAMED).len();
        refused.push(format!("and {others} more"));
    }
    let blocker = format!("This needs the rights of a cluster administrator. You may not {}", refused.join(", "));
    report.blockers.extend((!refused.is_empty()).then_some(blocker));
    Ok(())
}
