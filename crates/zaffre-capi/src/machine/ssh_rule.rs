//! The NAT rule that leads SSH from the API load balancer to a control-plane machine.

use serde_json::{Value, json};
use zaffre_model::{ArmId, Desired, FieldPath, Pace, Problem, Query, Reason, Severity};

use super::subject::Subject;
use super::{NETWORK_VERSION, items, text};
use crate::round::{Round, Step};

pub(super) const CONDITION: &str = "InboundNATRulesReady";

pub(super) fn keep(subject: &Subject, round: &mut Round<'_>) -> Step {
    let Some(id) = subject.ssh_rule_id()? else { return Ok(()) };
    let frontend = subject.layout.api_balancer().and_then(|balancer| balancer.frontends.first());
    let (Some(balancer_id), Some(frontend)) = (id.parent(), frontend) else {
        return Err(round.block(CONDITION, Problem::invalid("The API load balancer has no frontend")));
    };
    let query = Query::get(&balancer_id, NETWORK_VERSION);
    let Some(balancer) = round.read(query.clone())? else {
        let message = format!("The API load balancer {} does not exist", balancer_id.name());
        return Err(
            round.block(CONDITION, Problem::warning(Reason::WaitingForClusterInfrastructure, message, Pace::Normal))
        );
    };
    let own = items(&balancer["properties"]["inboundNatRules"]).iter().find(|rule| is_named(rule, &id));
    let own = own.and_then(|rule| rule["properties"]["frontendPort"].as_u64());
    let own = own.filter(|port| subject.is_established() || !is_taken(balancer, *port, &id));
    let Some(port) =
        own.or_else(|| std::iter::once(22).chain(2201..=2219).find(|port| !is_taken(balancer, *port, &id)))
    else {
        let message = format!("The SSH ports 22 and 2201 to 2219 of {} are all in use", balancer_id.name());
        return Err(round.block(CONDITION, Problem::warning(Reason::NoFreeSSHPort, message, Pace::Slow)));
    };
    let body = json!({ "name": id.name(), "properties": {
        "protocol": "Tcp",
        "frontendIPConfiguration": { "id": format!("{balancer_id}/frontendIPConfigurations/{}", frontend.name) },
        "frontendPort": port,
        "backendPort": 22,
        "enableFloatingIP": false,
        "idleTimeoutInMinutes": 4,
    } });
    let defaults = ["enableFloatingIP", "idleTimeoutInMinutes"].map(|name| FieldPath::of_keys(["properties", name]));
    let kept =
        round.keep(Desired { defaults: defaults.into(), ..subject.desired(&id, NETWORK_VERSION, body) }).map(drop);
    round.judge(CONDITION, std::slice::from_ref(&id));

    // Another machine may have chosen the same port since the balancer was read.
    let was_refused = round.facts.problems.get(&id).is_some_and(|problem| problem.severity != Severity::Info);
    if own.is_none()
        && (kept.is_ok() || was_refused)
        && round.read(query.again())?.is_some_and(|balancer| is_taken(balancer, port, &id))
    {
        let message = format!("Another machine took SSH port {port} first; choosing the next");
        return Err(round.block(CONDITION, Problem::info(Reason::Reconciling, message)));
    }
    kept
}

fn is_named(rule: &Value, id: &ArmId) -> bool {
    text(&rule["name"]).eq_ignore_ascii_case(id.name())
}

fn is_taken(balancer: &Value, port: u64, own: &ArmId) -> bool {
    let has_port = |rule: &Value| {
        let number = |field: &str| rule["properties"][field].as_u64();
        let range = number("frontendPortRangeStart").zip(number("frontendPortRangeEnd"));
        number("frontendPort") == Some(port) || range.is_some_and(|(first, last)| (first..=last).contains(&port))
    };
    items(&balancer["properties"]["inboundNatRules"]).iter().any(|rule| has_port(rule) && !is_named(rule, own))
        || items(&balancer["properties"]["loadBalancingRules"]).iter().any(has_port)
}
