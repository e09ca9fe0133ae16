//! Installs the admission policies that complete some CRDs.

use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::{Api, Client};
use serde_json::Value;
use zaffre_catalog::{Kind, crd};
use zaffre_model::names::FIELD_MANAGER;

use super::present::Present;
use super::{InstallError, TRIES};

pub(super) async fn install(client: &Client, kinds: &[&Kind]) -> Result<(), InstallError> {
    for wanted in kinds.iter().flat_map(|kind| crd::admission_policy(kind)) {
        let [kind, name] = [&wanted["kind"], &wanted["metadata"]["name"]].map(|text| text.as_str().unwrap_or_default());
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("admissionregistration.k8s.io", "v1", kind));
        let updated = update(&Api::all_with(client.clone(), &resource), name, &wanted).await;
        updated.map_err(|error| InstallError::Policy { name: format!("{kind} {name}"), source: error.into() })?;
    }
    Ok(())
}

/// Writes only over the policy that was looked at, so a newer one that came meanwhile is never replaced.
async fn update(api: &Api<DynamicObject>, name: &str, wanted: &Value) -> kube::Result<()> {
    let (kind, mut tries) = (wanted["kind"].as_str(), 1..TRIES);
    loop {
        let mut wanted = wanted.clone();
        match api.get_metadata_opt(name).await?.map(|found| Present::from(found.metadata)) {
            Some(present) if present.is_newer() => {
                let release = present.release;
                tracing::warn!(name, kind, release, "keeping an admission policy that a newer zaffre installed");
                return Ok(());
            }
            Some(present) if present.is_current(&wanted) => return Ok(()),
            Some(present) => wanted["metadata"]["resourceVersion"] = present.resource_version.into(),
            None => {}
        }
        match api.patch(name, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(wanted)).await {
            Err(kube::Error::Api(status)) if status.code == 409 && tries.next().is_some() => {}
            other => return other.map(|_| tracing::info!(name, kind, "installed an admission policy")),
        }
    }
}
