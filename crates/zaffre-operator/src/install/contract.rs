//! Settles the provider contract for one start of the operator.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{Api, Client};
use serde_json::json;
use zaffre_catalog::{Contract, ContractChoice, Kind};

use super::present::Present;
use super::{CrdOptions, InstallError, crd_name};

/// The contract that statuses follow, and that the CRDs declare once they are up to date.
pub(super) async fn settle(
    client: &Client,
    options: &CrdOptions,
    chosen: &[(&Kind, Option<Present>)],
) -> Result<Contract, InstallError> {
    if !chosen.iter().any(|(kind, _)| kind.is_cluster_api()) {
        return Ok(Contract::default());
    }
    let installed = chosen.iter().filter(|(kind, _)| kind.is_cluster_api());
    let installed: Vec<_> = installed.filter_map(|(kind, found)| Some((*kind, found.as_ref()?))).collect();
    // The operator cannot change what these declare.
    let kept: Vec<_> = installed.iter().filter(|(_, found)| !options.is_managed || found.is_newer()).collect();
    let contract = match options.contract {
        ContractChoice::Fixed(contract) => contract,
        ContractChoice::Auto => {
            let core = Api::<CustomResourceDefinition>::all(client.clone()).get_opt(Contract::CORE_CRD).await;
            let core = core.map_err(|error| InstallError::Core(error.into()))?.map(|crd| json!(crd));
            let wanted = Contract::automatic(core.as_ref(), installed.iter().filter_map(|(_, found)| found.contract()));
            let followed = kept.iter().filter_map(|(_, found)| found.contract()).max().unwrap_or(wanted);
            if followed != wanted {
                tracing::warn!(
                    "following CRDs that declare the contract {followed}, though {wanted} is due; apply what \
                     `zaffre crds --provider-contract={wanted}` prints, and restart the operator"
                );
            }
            followed
        }
    };
    let others = || kept.iter().filter(|(_, found)| found.contract() != Some(contract));
    if let Some((kind, _)) = others().find(|(_, found)| !found.is_newer()) {
        return Err(InstallError::OtherContract { name: crd_name(kind), contract });
    }
    if let Some((kind, _)) = others().next() {
        let example = crd_name(kind);
        tracing::warn!(example, "CRDs of a newer zaffre declare another contract; change --provider-contract");
    }
    tracing::info!(%contract, "following Cluster API's provider contract");
    Ok(contract)
}
