//! Cluster API's provider contract, and the statuses of CAPZ's objects under either version of it.

use serde_json::Value;
use zaffre_catalog::Contract;

use super::api::{Api, each};
use super::crds::{self, Crd, Stage};
use super::survey::Survey;

/// The contract that the operator will choose too. zaffre has CRDs already if an earlier run was interrupted.
pub(super) async fn choose(api: &Api, survey: &Survey) -> anyhow::Result<Contract> {
    let own = survey.crds.iter().filter(|crd| crd.stage == Stage::Zaffre && crd.is_of_capz());
    let declared = |crd: &Crd| Contract::declared(|label| crd.outline["metadata"]["labels"].get(label).is_some());
    let core = api.find(&crds::path(Contract::CORE_CRD)).await?;
    Ok(Contract::automatic(core.as_ref(), own.filter_map(declared)))
}

/// Gives each status the shape of the contract, before the CRD declares that.
pub(super) async fn restate(api: &Api, crd: &Crd, contract: Contract) -> anyhow::Result<()> {
    let edit = |object: &mut Value| {
        object.get_mut("status").into_iter().for_each(|status| zaffre_capi::restate(status, contract));
        Ok(())
    };
    let restate_one = async |object| {
        let path = crd.path_of(object, &crd.storage);
        api.rewrite([&path, &format!("{path}/status")], edit).await
    };
    each(&crd.objects, restate_one).await.map(drop)
}
