//! The versions of Cluster API's provider contract, and the rule that chooses between them.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

/// The version of Cluster API's provider contract, which decides the shape of a status.
///
/// The default serves code that stores no status. Whatever does must go by [`Contract::automatic`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contract {
    /// What CAPZ declares, and Cluster API reads until v1.16.
    V1Beta1,
    /// The current one.
    #[default]
    V1Beta2,
}

impl Contract {
    /// Every contract, from the oldest to the newest.
    pub const ALL: [Self; 2] = [Self::V1Beta1, Self::V1Beta2];
    /// The name of the CRD of Cluster, whose versions tell which contracts the installed Cluster API reads.
    pub const CORE_CRD: &str = "clusters.cluster.x-k8s.io";

    /// The label by which a CRD declares the contract.
    pub fn label(self) -> &'static str {
        match self {
            Self::V1Beta1 => "cluster.x-k8s.io/v1beta1",
            Self::V1Beta2 => "cluster.x-k8s.io/v1beta2",
        }
    }

    /// The contract of a CRD with such labels. Of several, Cluster API goes by the newest.
    pub fn declared(has_label: impl Fn(&str) -> bool) -> Option<Self> {
        Self::ALL.into_iter().rfind(|contract| has_label(contract.label()))
    }

    /// The contract for a cluster with this [CRD of Cluster](Self::CORE_CRD), where zaffre's own CRDs declare these.
    ///
    /// Programs that are built on CAPZ's Go types can read only `v1beta1`, so a new installation starts with that. An
    /// existing one keeps what its users know, for as long as Cluster API reads it.
    pub fn automatic(core_crd: Option<&Value>, declared: impl IntoIterator<Item = Self>) -> Self {
        let serves_v1beta1 = |crd: &Value| {
            let mut versions = crd["spec"]["versions"].as_array().into_iter().flatten();
            versions.any(|version| version["name"] == "v1beta1" && version["served"] == true)
        };
        if core_crd.is_some_and(|crd| !serves_v1beta1(crd)) {
            return Self::V1Beta2;
        }
        declared.into_iter().max().unwrap_or(Self::V1Beta1)
    }
}

impl fmt::Display for Contract {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.label().rsplit('/').next().unwrap_or_default())
    }
}

/// The value of `--provider-contract`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ContractChoice {
    /// What [`Contract::automatic`] gives.
    #[default]
    Auto,
    /// This one, whatever the cluster has.
    Fixed(Contract),
}

impl FromStr for ContractChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = Contract::ALL.into_iter().find(|contract| contract.to_string() == text);
        named.map(Self::Fixed).or((text == "auto").then_some(Self::Auto)).ok_or("expected auto, v1beta1 or v1beta2")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Contract::{V1Beta1, V1Beta2};
    use super::*;

    #[test]
    fn the_declared_contract_stays_for_as_long_as_cluster_api_reads_it() {
        let core = |versions: &[(&str, bool)]| {
            let versions = versions.iter().map(|(name, served)| json!({"name": name, "served": served}));
            Some(json!({"spec": {"versions": versions.collect::<Value>()}}))
        };
        let both = core(&[("v1beta1", true), ("v1beta2", true)]);
        let rows: [(_, &[Contract], _); 9] = [
            (None, &[], V1Beta1),
            (None, &[V1Beta2], V1Beta2),
            (core(&[("v1beta1", true)]), &[], V1Beta1),
            (both.clone(), &[], V1Beta1),
            (both.clone(), &[V1Beta1], V1Beta1),
            (both.clone(), &[V1Beta2], V1Beta2),
            (both, &[V1Beta2, V1Beta1], V1Beta2),
            (core(&[("v1beta1", false), ("v1beta2", true)]), &[V1Beta1], V1Beta2),
            (core(&[("v1beta2", true)]), &[], V1Beta2),
        ];
        for (core, declared, expected) in rows {
            assert_eq!(
                Contract::automatic(core.as_ref(), declared.iter().copied()),
                expected,
                "{core:?}, {declared:?}"
            );
        }
    }
}
