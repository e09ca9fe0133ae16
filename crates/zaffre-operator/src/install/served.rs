//! Waits until the API server serves the kinds.

use std::collections::BTreeSet;
use std::time::Duration;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{Api, Client};
use tokio::time::Instant;
use zaffre_catalog::Kind;

use super::present::Present;
use super::{InstallError, crd_name};

const POLL: Duration = Duration::from_millis(100);
const TIMEOUT: Duration = Duration::from_mins(5);

/// Gives the kinds once they are served, without those that a newer release no longer serves at our version.
///
/// Discovery lists a CRD once it is Established, and is far smaller than the CRDs themselves.
pub(super) async fn among(client: &Client, kinds: Vec<&'static Kind>) -> Result<Vec<&'static Kind>, InstallError> {
    let deadline = Instant::now() + TIMEOUT;
    let (mut listed, mut served) = (BTreeSet::new(), Vec::new());
    'kinds: for kind in kinds {
        let api_version = format!("{}/{}", kind.group, kind.storage.name);
        let key = (api_version.clone(), kind.plural.to_owned());
        while !listed.contains(&key) {
            // Any failure is tried again: the group itself is not found at first.
            let resources = client.list_api_group_resources(&api_version).await.unwrap_or_default().resources;
            listed.extend(resources.into_iter().map(|resource| (api_version.clone(), resource.name)));
            if listed.contains(&key) {
                break;
            } else if is_withdrawn(client, kind).await.unwrap_or_default() {
                let (crd, version) = (crd_name(kind), kind.storage.name);
                tracing::warn!(crd, version, "leaving a kind alone, since a newer zaffre no longer serves the version");
                continue 'kinds;
            } else if Instant::now() > deadline {
                return Err(InstallError::NotEstablished(crd_name(kind)));
            }
            tokio::time::sleep(POLL).await;
        }
        served.push(kind);
    }
    Ok(served)
}

async fn is_withdrawn(client: &Client, kind: &Kind) -> kube::Result<bool> {
    let (api, name) = (Api::<CustomResourceDefinition>::all(client.clone()), crd_name(kind));
    if !Present::from(api.get_metadata(&name).await?.metadata).is_newer() {
        return Ok(false);
    }
    let versions = api.get(&name).await?.spec.versions;
    Ok(!versions.iter().any(|version| version.served && version.name == kind.storage.name))
}
