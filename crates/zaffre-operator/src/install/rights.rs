//! Passes over installed kinds to which the chart gives no rights, since its pattern does not name them.
//!
//! It gives none to the kinds of Cluster API if a pattern is given and matches none of them. Their CRDs may be installed
//! all the same, as by another installation, and the first list of such a kind would never end.

use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::api::PostParams;
use kube::{Api, Client};
use zaffre_catalog::{CLUSTER_API_GROUP, Kind, typed};

use super::present::Present;
use super::{CrdOptions, crd_name};

pub(super) async fn leave_out_forbidden(
    client: &Client,
    CrdOptions { pattern, is_managed, .. }: &CrdOptions,
    chosen: &mut Vec<(&Kind, Option<Present>)>,
) {
    if !is_managed || pattern.is_empty() || pattern.kinds().any(|kind| kind.group == CLUSTER_API_GROUP) {
        return;
    }
    let Some(example) = chosen.iter().find(|(kind, _)| kind.is_cluster_api()).map(|(kind, _)| crd_name(kind)) else {
        return;
    };
    if is_forbidden(client, &example).await {
        tracing::warn!(
            example,
            "leaving the kinds of Cluster API alone, for lack of rights; to serve them, add \
             '{CLUSTER_API_GROUP}/*' to the chart's crdPattern"
        );
        chosen.retain(|(kind, _)| !kind.is_cluster_api());
    }
}

/// Whether this is a typed kind that has left the pattern. It is still served, with its CRD as it is.
pub(super) async fn keeps_its_crd(client: &Client, options: &CrdOptions, kind: &Kind) -> bool {
    if !typed::is_group(kind.group) || options.pattern.kinds().any(|asked| asked.group == kind.group) {
        return false;
    }
    let name = crd_name(kind);
    let is_kept = is_forbidden(client, &name).await;
    if is_kept {
        tracing::warn!(name, "not upgrading a CRD, for lack of rights; add its provider to the chart's crdPattern");
    }
    is_kept
}

/// The right to the CRD comes and goes with those to the objects, and does not depend on the served namespaces.
async fn is_forbidden(client: &Client, crd: &str) -> bool {
    let wanted = ResourceAttributes {
        verb: Some("patch".to_owned()),
        group: Some("apiextensions.k8s.io".to_owned()),
        resource: Some("customresourcedefinitions".to_owned()),
        name: Some(crd.to_owned()),
        ..ResourceAttributes::default()
    };
    let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(wanted), ..Default::default() };
    let review = SelfSubjectAccessReview { spec, ..Default::default() };
    let answer = Api::all(client.clone()).create(&PostParams::default(), &review).await;
    answer.is_ok_and(|review| review.status.is_some_and(|status| !status.allowed))
}
