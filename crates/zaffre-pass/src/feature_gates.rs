//! CAPZ's `--feature-gates`.

use std::str::FromStr;

use zaffre_capi::Gates;

use crate::settings::parse_bool;

/// The gates that CAPZ accepts and that mean nothing here, by the reason.
const WITHOUT_MEANING: [(&[&str], &str); 2] = [
    (&["AKS", "AKSResourceHealth", "ASOAPI"], "the kinds of AKS are served if their CRDs are installed"),
    (
        &[
            "ClusterResourceSet",
            "ClusterTopology",
            "InPlaceUpdates",
            "KubeadmBootstrapFormatIgnition",
            "MachineSetPreflightChecks",
            "MachineTaintPropagation",
            "MachineWaitForVolumeDetachConsiderVolumeAttachments",
            "PriorityQueue",
            "ReconcilerRateLimiting",
            "RuntimeSDK",
        ],
        "it belongs to Cluster API's own controllers",
    ),
];

/// A list such as `EdgeZone=true,MachinePool=false`.
#[derive(Clone, Debug, Default)]
pub struct FeatureGates {
    /// Those that bear on recipes.
    pub gates: Gates,
    /// What to tell the user about the others.
    pub notes: Vec<String>,
}

impl FromStr for FeatureGates {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parsed = Self::default();
        for pair in text.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').ok_or_else(|| format!("expected Gate=true, not {pair:?}"))?;
            let is_on = parse_bool(value.trim()).map_err(|reason| format!("{pair:?}: {reason}"))?;
            match name.trim() {
                "APIServerILB" => parsed.gates.api_server_ilb = is_on,
                "EdgeZone" => parsed.gates.edge_zone = is_on,
                "MachinePool" => parsed.gates.machine_pool = is_on,
                "SkipMachinePoolModelReconciliation" => parsed.gates.keeps_outdated_instances = is_on,
                name => {
                    let known = WITHOUT_MEANING.iter().find(|(names, _)| names.contains(&name));
                    let (_, reason) = known.ok_or_else(|| {
                        let effective = "APIServerILB, EdgeZone, MachinePool and SkipMachinePoolModelReconciliation";
                        format!("there is no gate {name:?}; {effective} have an effect")
                    })?;
                    parsed.notes.push(format!("the feature gate {name} has no effect: {reason}"));
                }
            }
        }
        Ok(parsed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gate_is_set_noted_or_refused() {
        let parsed: FeatureGates = "MachinePool=false, EdgeZone=true,ASOAPI=true,APIServerILB=1,".parse().unwrap();
        assert_eq!(
            parsed.gates,
            Gates { machine_pool: false, edge_zone: true, api_server_ilb: true, ..Gates::default() }
        );
        assert!(matches!(&parsed.notes[..], [note] if note.starts_with("the feature gate ASOAPI has no effect")));
        for text in ["EdgeZone", "EdgeZone=yes", "edgezone=true"] {
            assert!(text.parse::<FeatureGates>().is_err(), "{text}");
        }
    }
}
