//! Embedded objects that create their resource if Azure lacks it, and only read one that someone else has made.

use serde_json::Value;
use zaffre_model::names::{record, setting};
use zaffre_model::{ClusterTags, Reason};

use super::{Entry, resume};

/// With the value `true` on an embedded object, this annotation asks for that. The object itself never gets it.
pub const BORROW: &str = "zaffre.dev/borrow-existing";

/// Whose the resource of such an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tenure {
    /// It is the cluster's.
    Own,
    /// Azure lacks it.
    Missing,
    /// It is someone else's, or has not been read yet.
    Borrowed,
}

/// Whether a body or a status bears the ownership tag of the cluster with this name.
pub fn is_tagged_for(cluster_name: &str, body: &Value) -> bool {
    ClusterTags::owners_of(body).any(|owner| owner.eq_ignore_ascii_case(cluster_name))
}

impl Tenure {
    /// By the object as Kubernetes has it, which may be null. A subnet has no tags, and is judged by its `network`.
    pub fn of(object: &Value, network: &Value, cluster_name: &str) -> Self {
        let mut object = object.clone();
        resume(&mut object);
        let annotations = &object["metadata"]["annotations"];
        let is_skipped = annotations[setting::RECONCILE_POLICY] == "skip";
        let is_guarded = annotations[setting::ADOPTION] == "refuse";
        let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
        let ready = conditions.find(|condition| condition["type"] == "Ready").unwrap_or(&Value::Null);
        let shows = |reason: Reason| ready["reason"] == reason.as_str();

        let is_tagged = [&object, network].iter().any(|one| is_tagged_for(cluster_name, &one["status"]));
        if is_tagged || annotations[record::INTENT].is_string() && !(is_skipped && is_guarded) {
            Self::Own
        } else if shows(Reason::AzureResourceNotFound) || is_guarded && !is_skipped && !shows(Reason::AdoptionRefused) {
            Self::Missing
        } else {
            Self::Borrowed
        }
    }

    /// Gives the entry the policies that fit.
    ///
    /// Until it is known to be the cluster's, it adopts nothing, since someone may make the resource after it was read.
    pub fn govern(self, entry: &mut Entry) {
        let policies: &[_] = match self {
            Self::Own => &[],
            Self::Missing => &[(setting::ADOPTION, "refuse")],
            Self::Borrowed => &[(setting::ADOPTION, "refuse"), (setting::RECONCILE_POLICY, "skip")],
        };
        for (name, value) in policies {
            entry.object["metadata"]["annotations"][name] = (*value).into();
            entry.inherited.retain(|inherited| inherited != name);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_resource_is_the_clusters_only_by_its_tag_or_by_having_been_made_for_it() {
        let object = |annotations: &[(&str, &str)], reason: &str, owner: &str| {
            let annotations: Value = annotations.iter().copied().collect();
            let tags = json!({ format!("sigs.k8s.io_cluster-api-provider-azure_cluster_{owner}"): "owned" });
            let status = json!({ "tags": tags, "conditions": [{ "type": "Ready", "reason": reason }] });
            json!({ "metadata": { "annotations": annotations }, "status": status })
        };
        let (skip, refuse, intent) =
            ((setting::RECONCILE_POLICY, "skip"), (setting::ADOPTION, "refuse"), (record::INTENT, "{}"));
        let cases = [
            (Value::Null, Tenure::Borrowed),
            (object(&[skip, refuse], "Succeeded", "elm"), Tenure::Borrowed),
            (object(&[skip, refuse], "Succeeded", "oak"), Tenure::Own),
            (object(&[skip, refuse], "AzureResourceNotFound", ""), Tenure::Missing),
            (object(&[refuse], "Reconciling", ""), Tenure::Missing),
            (object(&[refuse], "AdoptionRefused", "elm"), Tenure::Borrowed),
            (object(&[refuse, intent], "Reconciling", ""), Tenure::Own),
            (object(&[skip, intent], "Succeeded", ""), Tenure::Own),
            (object(&[skip, refuse, intent], "Succeeded", ""), Tenure::Borrowed),
        ];
        for (object, expected) in cases {
            assert_eq!(Tenure::of(&object, &Value::Null, "oak"), expected, "{object}");
        }
        let subnet = object(&[skip, refuse], "Succeeded", "");
        assert_eq!(Tenure::of(&subnet, &object(&[], "Succeeded", "oak"), "oak"), Tenure::Own);
    }
}
