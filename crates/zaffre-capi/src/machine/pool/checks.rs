//! The rules of an AzureMachinePool that its schema cannot hold.

use serde_json::Value;
use zaffre_model::Mistake;

use super::REPLACE_ON_EDIT;
use super::rollout::Amount;
use super::spec::{self, MISFIT};
use crate::Gates;
use crate::machine::checks::check_scale_set;

/// Everything that is wrong with an AzureMachinePool.
pub fn check_pool(object: &Value, gates: Gates) -> Vec<Mistake> {
    let mistake = |path: &str, message: &str| Mistake::new(format!("spec{path}"), message);
    if !gates.machine_pool {
        return vec![mistake("", "is not acted on while the feature gate MachinePool is off")];
    }
    let Some((machine, own)) = spec::parse(&object["spec"]) else { return vec![mistake("", MISFIT)] };
    let mut mistakes = check_scale_set(&machine);
    let mut require = |holds: bool, path: &str, message| mistakes.extend((!holds).then(|| mistake(path, message)));
    require(!own.location.is_empty(), ".location", "cannot be empty");
    let holds = own.platform_fault_domain_count.is_none_or(|count| count >= 1);
    require(holds, ".platformFaultDomainCount", "must be at least 1");
    let holds = own.template.terminate_notification_timeout.is_none_or(|minutes| (5..=15).contains(&minutes));
    require(holds, ".template.terminateNotificationTimeout", "must be from 5 to 15");
    match spec::strategy(&object["spec"]) {
        Ok(strategy) => {
            let holds = [strategy.max_surge, strategy.max_unavailable] != [Amount::Count(0); 2];
            require(holds, ".strategy.rollingUpdate.maxUnavailable", "cannot be 0 if maxSurge is 0");
        }
        Err(field) => {
            let path = format!(".strategy.rollingUpdate.{field}");
            require(false, &path, "must be a number that is not negative, or a percentage such as 25%");
        }
    }
    let given = &object["metadata"]["annotations"][REPLACE_ON_EDIT];
    if !matches!(given.as_str(), None | Some("true" | "false")) {
        let path = format!("metadata.annotations.{REPLACE_ON_EDIT}");
        mistakes.push(Mistake::new(path, "must be true or false"));
    }
    mistakes
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_mistake_is_named_by_its_place_in_a_pool() {
        let rolling = |update: Value| json!({ "strategy": { "rollingUpdate": update } });
        let cases = [
            (json!({}), None),
            (rolling(json!({ "maxSurge": "0%", "maxUnavailable": 0 })), None),
            (rolling(json!({ "maxSurge": 0 })), Some("spec.strategy.rollingUpdate.maxUnavailable")),
            (rolling(json!({ "maxSurge": -1 })), Some("spec.strategy.rollingUpdate.maxSurge")),
            (rolling(json!({ "maxUnavailable": "2" })), Some("spec.strategy.rollingUpdate.maxUnavailable")),
            (json!({ "identity": "UserAssigned" }), Some("spec.userAssignedIdentities")),
            (json!({ "platformFaultDomainCount": 0 }), Some("spec.platformFaultDomainCount")),
            (json!({ "template": { "sshPublicKey": "key" } }), Some("spec.template.sshPublicKey")),
            (
                json!({ "template": { "terminateNotificationTimeout": 16 } }),
                Some("spec.template.terminateNotificationTimeout"),
            ),
        ];
        for (mut spec, expected) in cases {
            spec["location"] = "westus2".into();
            let mistakes = check_pool(&json!({ "spec": spec }), Gates::default());
            let paths: Vec<_> = mistakes.iter().map(|mistake| mistake.path.as_str()).collect();
            assert_eq!(paths, Vec::from_iter(expected), "{spec}");
        }
    }
}
