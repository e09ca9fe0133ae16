//! Installs and upgrades CRDs, and finds out which kinds to serve.

mod admission;
mod audit;
mod contract;
mod in_force;
mod present;
mod rights;
mod served;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use futures::{StreamExt as _, TryStreamExt as _, stream};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ObjectMeta, Patch, PatchParams, PostParams};
use kube::core::Request;
use kube::{Api, Client};
use serde::de::IgnoredAny;
use serde_json::Value;
use zaffre_catalog::{Contract, ContractChoice, Kind, KindName, Pattern, crd, kind_names, typed};
use zaffre_kube::{ApiServer, Detail};
use zaffre_model::names::FIELD_MANAGER;
use zaffre_object::ApiError;

pub use self::audit::{Audit, CrdState};
use self::present::Present;
use crate::cluster::CRDS;

/// CRDs written at once. Each is held in memory meanwhile.
const WRITES_AT_ONCE: usize = 4;
/// Tries for one CRD or policy, which other operators may be writing too.
const TRIES: u32 = 5;

/// What to do about CRDs.
#[derive(Clone, Debug, Default)]
pub struct CrdOptions {
    /// The kinds to install, besides those that are installed already.
    pub pattern: Pattern,
    /// Whether CRDs may be written at all.
    pub is_managed: bool,
    /// Labels to put on every CRD.
    pub labels: BTreeMap<String, String>,
    /// The provider contract that the CRDs of Cluster API's kinds declare.
    pub contract: ContractChoice,
}

/// What the operator is to serve.
pub(crate) struct Installed {
    pub kinds: Vec<&'static Kind>,
    pub contract: Contract,
}

/// Why there are no CRDs to serve.
#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("no CRD of zaffre is installed; name the kinds to install, as in --crd-pattern 'resources.azure.com/*'")]
    NoPattern,
    #[error("no CRD of zaffre is installed, and --crd-management is none; install some with `zaffre crds`")]
    Unmanaged,
    #[error(
        "CRD {0} was not installed by zaffre, most likely by Azure Service Operator or CAPZ, and replacing it would \
         make its objects unreadable; take the installation over with `zaffre migrate`, or leave the kind out of \
         --crd-pattern"
    )]
    Foreign(String),
    #[error(
        "CRD {name} declares another contract than {contract}, and --crd-management is none; apply what \
         `zaffre crds --provider-contract={contract}` prints, or change --provider-contract"
    )]
    OtherContract { name: String, contract: Contract },
    #[error("cannot read CRD {} to choose a contract; allow that, or set --provider-contract", Contract::CORE_CRD)]
    Core(#[source] Box<kube::Error>),
    #[error("cannot list CRDs")]
    List(#[source] ApiError),
    #[error("cannot install CRD {name}")]
    Write { name: String, source: Box<kube::Error> },
    #[error("cannot install {name}")]
    Policy { name: String, source: Box<kube::Error> },
    #[error("the API server does not serve CRD {0}; see the conditions in its status")]
    NotEstablished(String),
}

/// Brings the CRDs up to date, and returns the kinds to serve once the API server serves them.
pub(crate) async fn install(client: &Client, options: &CrdOptions) -> Result<Installed, InstallError> {
    for glob in options.pattern.unmatched() {
        tracing::warn!("{glob:?} in --crd-pattern matches no kind");
    }
    let present = list(client).await.map_err(InstallError::List)?;
    let mut chosen = choose(options, present)?;
    rights::leave_out_forbidden(client, options, &mut chosen).await;
    let kinds: Vec<_> = chosen.iter().map(|(kind, _)| *kind).collect();
    warn_of_newer(&chosen);
    let contract = contract::settle(client, options, &chosen).await?;
    let policies = crd::admission_policies(kinds.iter().copied());
    if !options.is_managed {
        admission::warn_of_missing(client, &policies).await;
        return Ok(Installed { kinds: served::among(client, kinds).await?, contract });
    }
    // The policies come first, since an update takes from a CRD the rules that earlier releases put there.
    let installed = admission::install(client, &policies).await?;
    let writes = stream::iter(chosen).map(Ok);
    writes
        .try_for_each_concurrent(WRITES_AT_ONCE, |(kind, present)| update(client, kind, present, options, contract))
        .await?;
    let kinds = served::among(client, kinds).await?;
    in_force::wait(client, installed).await;
    Ok(Installed { kinds, contract })
}

fn warn_of_newer(chosen: &[(&Kind, Option<Present>)]) {
    let newer = || chosen.iter().filter_map(|(kind, found)| Some((kind, found.as_ref().filter(|it| it.is_newer())?)));
    if let Some((kind, Present { release, .. })) = newer().next() {
        let (count, example) = (newer().count(), crd_name(kind));
        tracing::warn!(count, example, release, "keeping CRDs that a newer zaffre installed");
    }
}

async fn list(client: &Client) -> Result<HashMap<String, Present>, ApiError> {
    let reduce = |mut crd: Value| {
        let metadata: ObjectMeta = serde_json::from_value(crd["metadata"].take()).ok()?;
        Some((metadata.name.clone()?, metadata.into()))
    };
    Ok(ApiServer::new(client.clone()).list_as(CRDS, Detail::Metadata, &[], reduce).await?.into_iter().collect())
}

/// The kinds to serve. It refuses before anything is written.
fn choose(
    options: &CrdOptions,
    mut present: HashMap<String, Present>,
) -> Result<Vec<(&'static Kind, Option<Present>)>, InstallError> {
    let asked_for: Vec<&KindName> = options.pattern.kinds().collect();
    let mut chosen = Vec::new();
    let (mut foreign, mut missing) = (Vec::new(), Vec::new());
    for kind in known(&present, &asked_for) {
        let name = format!("{}.{}", kind.plural, kind.group);
        match (present.remove(&name), asked_for.contains(&kind)) {
            (Some(Present { digest: None, .. }), true) => return Err(InstallError::Foreign(name)),
            (Some(Present { digest: None, .. }), false) => foreign.push(name),
            (None, true) if !options.is_managed => missing.push(name),
            (None, false) => {}
            (found, _) => chosen.push((kind.load(), found)),
        }
    }
    if let Some(example) = foreign.first() {
        tracing::warn!(
            count = foreign.len(),
            example,
            "leaving alone CRDs that zaffre did not install; see `zaffre migrate`"
        );
    }
    if let Some(example) = missing.first() {
        tracing::warn!(count = missing.len(), example, "not installing CRDs, since --crd-management is none");
    }
    match (chosen.is_empty(), options.is_managed, options.pattern.is_empty()) {
        (true, false, _) => Err(InstallError::Unmanaged),
        (true, true, true) => Err(InstallError::NoPattern),
        _ => Ok(chosen),
    }
}

/// The catalog's kinds, with the typed kinds of each group that has a CRD or is asked for.
fn known(present: &HashMap<String, Present>, asked_for: &[&'static KindName]) -> Vec<&'static KindName> {
    let installed = present.keys().filter_map(|name| Some(name.split_once('.')?.1));
    let groups: BTreeSet<_> = installed.chain(asked_for.iter().map(|kind| kind.group)).collect();
    kind_names().iter().chain(groups.into_iter().flat_map(typed::names_in)).collect()
}

async fn update(
    client: &Client,
    kind: &Kind,
    mut present: Option<Present>,
    options: &CrdOptions,
    contract: Contract,
) -> Result<(), InstallError> {
    if rights::keeps_its_crd(client, options, kind).await {
        return Ok(());
    }
    let name = crd_name(kind);
    let failed = |error: kube::Error| InstallError::Write { name: name.clone(), source: error.into() };
    let mut tries = 0;
    loop {
        let mut wanted = crd::definition(kind, contract);
        for (key, value) in &options.labels {
            wanted["metadata"]["labels"][key] = value.as_str().into();
        }
        match &present {
            Some(Present { digest: None, .. }) => return Err(InstallError::Foreign(name)),
            // The objects of one that is being removed still need their finalizers taken off, so the kind is served.
            Some(present) if present.is_newer() || present.is_terminating || present.is_current(&wanted) => {
                return Ok(());
            }
            _ => {}
        }
        tries += 1;
        match write(client, &name, wanted, present.as_ref()).await {
            Ok(()) => {
                tracing::info!(crd = name, "{} a CRD", if present.is_some() { "updated" } else { "installed" });
                return Ok(());
            }
            Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409 | 500) && tries < TRIES => {
                let found = Api::<CustomResourceDefinition>::all(client.clone()).get_metadata_opt(&name).await;
                present = found.map_err(failed)?.map(|crd| crd.metadata.into());
            }
            Err(error) => return Err(failed(error)),
        }
    }
}

fn crd_name(kind: &Kind) -> String {
    format!("{}.{}", kind.plural, kind.group)
}

/// Writes only over the CRD that was looked at, so a newer one that came meanwhile is never replaced.
async fn write(client: &Client, name: &str, mut wanted: Value, present: Option<&Present>) -> kube::Result<()> {
    let crds = Request::new(CRDS);
    let field_manager = Some(FIELD_MANAGER.to_owned());
    let request = if let Some(present) = present {
        wanted["metadata"]["resourceVersion"] = present.resource_version.clone().into();
        // Cluster API goes by the newest contract that a CRD declares, so a label that is not wanted must go.
        if let Some(labels) = wanted["metadata"]["labels"].as_object_mut() {
            for contract in Contract::ALL {
                labels.entry(contract.label()).or_insert(Value::Null);
            }
        }
        crds.patch(name, &PatchParams { field_manager, ..PatchParams::default() }, &Patch::Merge(wanted))
    } else {
        let body = wanted.to_string();
        drop(wanted);
        crds.create(&PostParams { field_manager, dry_run: false }, body.into_bytes())
    };
    client.request::<IgnoredAny>(request.map_err(kube::Error::BuildRequest)?).await.map(drop)
}

/// Reads `--crd-labels`: `key=value` pairs, separated by commas or semicolons.
pub fn parse_crd_labels(text: &str) -> Result<BTreeMap<String, String>, String> {
    let pairs = text.split([',', ';']).map(str::trim).filter(|pair| !pair.is_empty());
    pairs
        .map(|pair| match pair.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
            None | Some(("", _)) => Err(format!("expected key=value, not {pair:?}")),
            Some((key, _)) if crd::LABELS.iter().any(|(own, _)| *own == key) => Err(format!("{key} is set by zaffre")),
            Some((key, value)) => Ok((key.to_owned(), value.to_owned())),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_pairs_and_never_our_own() {
        let labels = parse_crd_labels("cluster.x-k8s.io/provider=azure, empty=;").unwrap();
        assert_eq!(Value::from_iter(labels), serde_json::json!({"cluster.x-k8s.io/provider": "azure", "empty": ""}));
        for text in ["team", "=a", "app.kubernetes.io/name=other"] {
            assert!(parse_crd_labels(text).is_err(), "{text}");
        }
    }
}
