//! How the CRDs and admission policies of a cluster compare with this release's. It only reads.

use kube::Client;
use zaffre_catalog::{Kind, crd};

use super::present::Present;
use super::{admission, known, list};

/// How one CRD compares with this release's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrdState {
    /// It is this release's.
    Current,
    /// An operator of this release would update it.
    Outdated,
    /// A later release has installed it.
    Newer,
    /// It is being deleted.
    Terminating,
    /// zaffre has not installed it.
    Foreign,
}

/// What a cluster has of zaffre's installation.
#[derive(Debug)]
pub struct Audit {
    /// Each kind of the catalog that has a CRD.
    pub crds: Vec<(&'static Kind, CrdState)>,
    /// The name of each admission policy that zaffre's CRDs call for, with what is wrong with it.
    pub policies: Vec<(String, Option<String>)>,
}

impl Audit {
    /// Reads the cluster.
    pub async fn of(client: &Client) -> Result<Self, zaffre_object::ApiError> {
        let present = list(client).await?;
        let found = known(&present, &[]).into_iter().filter_map(|name| {
            let crd = present.get(&format!("{}.{}", name.plural, name.group))?;
            Some((name.load(), state(name.load(), crd)))
        });
        let mut audit = Self { crds: found.collect(), policies: Vec::new() };
        for policy in crd::admission_policies(audit.own_kinds()) {
            let flaw = admission::flaw(client, &policy).await;
            audit.policies.push((policy.name, flaw));
        }
        Ok(audit)
    }

    /// The kinds whose CRD zaffre has installed.
    pub fn own_kinds(&self) -> impl Iterator<Item = &'static Kind> {
        self.crds.iter().filter(|(_, state)| *state != CrdState::Foreign).map(|(kind, _)| *kind)
    }
}

fn state(kind: &Kind, present: &Present) -> CrdState {
    if present.digest.is_none() {
        CrdState::Foreign
    } else if present.is_terminating {
        CrdState::Terminating
    } else if present.is_newer() {
        CrdState::Newer
    } else if present.is_current(&crd::definition(kind, present.contract().unwrap_or_default())) {
        CrdState::Current
    } else {
        CrdState::Outdated
    }
}
