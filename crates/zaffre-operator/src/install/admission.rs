//! Installs the admission policies that complete the CRDs. The operator is safe without them, so it only warns.

use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::{Api, Client};
use serde_json::Value;
use zaffre_catalog::crd::{AdmissionPolicy, DIGEST};
use zaffre_model::names::FIELD_MANAGER;

use super::present::Present;
use super::{InstallError, TRIES};

/// Brings the policies up to date, and returns those that are now as this release has them.
pub(super) async fn install<'a>(
    client: &Client,
    policies: &'a [AdmissionPolicy],
) -> Result<Vec<&'a AdmissionPolicy>, InstallError> {
    let mut installed = Vec::new();
    for policy in policies {
        let ([rules, binding], name) = (&policy.objects, &policy.name);
        let both = async { Ok([update(client, name, rules).await?, update(client, name, binding).await?]) };
        match both.await {
            Ok(are_ours) => installed.extend((are_ours == [true; 2]).then_some(policy)),
            // The rights are those of an older chart, or the API server has no such policies.
            Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => warn(name, &status.message),
            Err(error) => {
                return Err(InstallError::Policy { name: format!("admission policy {name}"), source: error.into() });
            }
        }
    }
    Ok(installed)
}

/// For an operator that leaves the policies to others.
pub(super) async fn warn_of_missing(client: &Client, policies: &[AdmissionPolicy]) {
    for policy in policies {
        if let Some(why) = flaw(client, policy).await {
            warn(&policy.name, &why);
        }
    }
}

/// Why the policy or its binding may not be that of this release or a later one.
pub(super) async fn flaw(client: &Client, AdmissionPolicy { name, objects, .. }: &AdmissionPolicy) -> Option<String> {
    for wanted in objects {
        let digest = wanted["metadata"]["annotations"][DIGEST].as_str();
        return Some(match find(&api_of(client, wanted), name).await {
            Ok(Some(present)) if present.is_newer() || present.digest.as_deref() == digest => continue,
            Ok(Some(_)) => format!("the {} is not this release's", kind_of(wanted)),
            Ok(None) => format!("there is no such {}", kind_of(wanted)),
            Err(kube::Error::Api(status)) => status.message,
            Err(error) => error.to_string(),
        });
    }
    None
}

pub(super) fn warn(name: &str, why: &str) {
    tracing::warn!(
        name,
        why,
        "an admission policy may not be in force, so the API server may accept mistakes and changes to fixed fields; \
         apply what `zaffre crds --admission-policies` prints"
    );
}

fn kind_of(object: &Value) -> &str {
    object["kind"].as_str().unwrap_or_default()
}

fn api_of(client: &Client, object: &Value) -> Api<DynamicObject> {
    let kind = GroupVersionKind::gvk("admissionregistration.k8s.io", "v1", kind_of(object));
    Api::all_with(client.clone(), &ApiResource::from_gvk(&kind))
}

async fn find(api: &Api<DynamicObject>, name: &str) -> kube::Result<Option<Present>> {
    Ok(api.get_metadata_opt(name).await?.map(|found| found.metadata.into()))
}

/// Writes only over the object that was looked at, so a newer one that came meanwhile is never replaced.
///
/// Returns whether the object is now the wanted one.
async fn update(client: &Client, name: &str, wanted: &Value) -> kube::Result<bool> {
    let (api, kind, mut tries) = (api_of(client, wanted), kind_of(wanted), 1..TRIES);
    loop {
        let mut wanted = wanted.clone();
        match find(&api, name).await? {
            Some(present) if present.is_newer() => {
                let release = present.release;
                tracing::warn!(name, kind, release, "keeping an admission policy that a newer zaffre installed");
                return Ok(false);
            }
            Some(present) if present.is_current(&wanted) => return Ok(true),
            Some(present) => wanted["metadata"]["resourceVersion"] = present.resource_version.into(),
            None => {}
        }
        match api.patch(name, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(wanted)).await {
            Ok(_) => {
                tracing::info!(name, kind, "installed an admission policy");
                return Ok(true);
            }
            Err(kube::Error::Api(status)) if status.code == 409 && tries.next().is_some() => {}
            Err(error) => return Err(error),
        }
    }
}
