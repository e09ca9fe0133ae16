//! Cluster API's provider contract, and the statuses of CAPZ's objects under either version of it.

use serde_json::{Map, Value, json};
use zaffre_catalog::Contract;

use super::api::{Api, each};
use super::crds::{self, Crd};
use super::{items, remove, text};

/// The newest contract that the installed Cluster API reads. It serves its own kinds at a version of that name.
pub(super) async fn installed(api: &Api) -> anyhow::Result<Contract> {
    let Some(core) = api.find(&crds::path("clusters.cluster.x-k8s.io")).await? else { return Ok(Contract::default()) };
    let is_newer = |version: &Value| version["name"] == "v1beta2" && version["served"] == true;
    Ok(if items(&core["spec"]["versions"]).iter().any(is_newer) { Contract::V1Beta2 } else { Contract::V1Beta1 })
}

pub(super) fn name(contract: Contract) -> &'static str {
    contract.label().rsplit('/').next().unwrap_or_default()
}

/// Gives each status the shape of the contract, before the CRD declares that.
pub(super) async fn restate(api: &Api, crd: &Crd, contract: Contract) -> anyhow::Result<()> {
    let edit = |object: &mut Value| {
        object.get_mut("status").into_iter().for_each(|status| reshape(status, contract));
        Ok(())
    };
    let restate_one = async |object| {
        let path = crd.path_of(object, &crd.storage);
        api.rewrite([&path, &format!("{path}/status")], edit).await
    };
    each(&crd.objects, restate_one).await.map(drop)
}

fn reshape(status: &mut Value, contract: Contract) {
    match (contract, &status["failureDomains"]) {
        (Contract::V1Beta2, Value::Object(by_name)) => {
            let named = |(name, domain): (&String, &Value)| {
                let mut domain = domain.clone();
                domain["name"] = json!(name);
                domain
            };
            status["failureDomains"] = by_name.iter().map(named).collect();
        }
        (Contract::V1Beta1, Value::Array(list)) => {
            let keyed = |mut domain: Value| Some((text(&remove(&mut domain, "", "name")?).to_owned(), domain));
            status["failureDomains"] = list.iter().cloned().filter_map(keyed).collect::<Map<_, _>>().into();
        }
        _ => {}
    }
    for (old, new) in [("ready", "provisioned"), ("initialized", "controlPlaneInitialized")] {
        if contract == Contract::V1Beta2 && status[old] == true {
            status["initialization"][new] = true.into();
        }
    }
}
