//! What matters of a CRD or an admission policy that is in the cluster.

use std::collections::BTreeMap;

use kube::api::ObjectMeta;
use serde_json::Value;
use zaffre_catalog::{Contract, crd};

const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug)]
pub(super) struct Present {
    pub resource_version: Option<String>,
    labels: BTreeMap<String, String>,
    /// None unless zaffre made it.
    pub digest: Option<String>,
    pub release: String,
    pub is_terminating: bool,
}

impl From<ObjectMeta> for Present {
    fn from(metadata: ObjectMeta) -> Self {
        let mut annotations = metadata.annotations.unwrap_or_default();
        Self {
            resource_version: metadata.resource_version,
            labels: metadata.labels.unwrap_or_default(),
            digest: annotations.remove(crd::DIGEST),
            release: annotations.remove(crd::RELEASE).unwrap_or_default(),
            is_terminating: metadata.deletion_timestamp.is_some(),
        }
    }
}

impl Present {
    /// Whether a later release has installed it.
    pub fn is_newer(&self) -> bool {
        is_newer(&self.release, RELEASE)
    }

    /// The release counts even where the spec is the same, since it is what keeps older releases from writing.
    pub fn is_current(&self, wanted: &Value) -> bool {
        let metadata = &wanted["metadata"];
        let mut labels = metadata["labels"].as_object().into_iter().flatten();
        let contract = Contract::declared(|label| metadata["labels"].get(label).is_some());
        self.release == RELEASE
            && self.digest.as_deref() == metadata["annotations"][crd::DIGEST].as_str()
            && contract.is_none_or(|contract| self.contract() == Some(contract))
            && labels.all(|(key, value)| self.labels.get(key).is_some_and(|label| value == label))
    }

    pub fn contract(&self) -> Option<Contract> {
        Contract::declared(|label| self.labels.contains_key(label))
    }
}

/// Compares releases such as `1.2.3`. A pre-release comes before its release, and build metadata does not count.
fn is_newer(release: &str, than: &str) -> bool {
    fn parts(text: &str) -> Vec<Result<u64, &str>> {
        text.split('.').map(|part| part.parse().map_err(|_| part)).collect()
    }
    let rank = |release| {
        let release = str::split(release, '+').next().unwrap_or_default();
        let (numbers, pre_release) =
            release.split_once('-').map_or((release, None), |(left, right)| (left, Some(right)));
        let numbers: Vec<_> = parts(numbers).into_iter().map(Result::ok).collect();
        (numbers, pre_release.is_none(), pre_release.map(parts))
    };
    rank(release) > rank(than)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_compare_as_semantic_versions() {
        let ascending =
            ["", "0.1.0", "0.9.0", "0.10.0-beta.3", "0.10.0-rc.2", "0.10.0-rc.10", "0.10.0", "0.10.1+a-b", "1.0.0"];
        for (left, older) in ascending.iter().enumerate() {
            for (right, newer) in ascending.iter().enumerate() {
                assert_eq!(is_newer(newer, older), right > left, "{newer} against {older}");
            }
        }
    }
}
