//! Refuses a spec that would move a cluster away from what it has in Azure.
//!
//! An admission policy keeps these fields from changing, but may be missing. Following such an edit would build the
//! cluster a second time, and delete the load balancer and the address that its nodes rely on.

use zaffre_model::{ArmId, Problem};

use super::part::Kind;
use super::{Inventory, Layout};
use crate::zone::ZONE_TYPE;

const PLACE: &str = "spec.resourceGroup or spec.subscriptionID";

pub(super) fn refuse(inventory: &Inventory<'_>) -> Result<(), Problem> {
    let layout = &inventory.layout;
    let has_set = |id: &ArmId, field: &str| {
        inventory.intent(id).is_some_and(|intent| intent.fingerprint.fields.iter().any(|path| path.contains(field)))
    };
    for (kind, id) in inventory.former() {
        match kind {
            Kind::Balancer | Kind::Address | Kind::NatGateway if !id.lies_under(&layout.group) => {
                return Err(changed(PLACE, &id));
            }
            Kind::Vnet if layout.is_taken_over => return Err(changed("spec.networkSpec.vnet", &id)),
            // Only the balancers of the API server have rules of ours.
            Kind::Balancer if has_set(&id, "loadBalancingRules") => {
                let is_enabled = layout.api_balancer().is_some();
                return Err(changed(
                    if is_enabled { "spec.networkSpec.apiServerLB" } else { "spec.controlPlaneEnabled" },
                    &id,
                ));
            }
            _ => {}
        }
    }
    if let Some(zone) = abandoned_zone(inventory) {
        return Err(changed("spec.networkSpec.privateDNSZoneName", &zone));
    }
    let Some(balancer) = layout.api_balancer() else { return Ok(()) };
    if let Some((made, given)) = layout.in_force.api_address.as_ref().zip(balancer.public_ip())
        && !made.eq_ignore_ascii_case(&given.name)
    {
        let field = "The publicIP of spec.networkSpec.apiServerLB.frontendIPs";
        return Err(changed(field, &layout.network_id("publicIPAddresses", made)?));
    }
    let id = layout.balancer_id(balancer)?;
    let of_other_type = if balancer.is_internal() { ".publicIPAddress" } else { ".privateIPAddress" };
    if has_set(&id, of_other_type) { Err(changed("spec.networkSpec.apiServerLB.type", &id)) } else { Ok(()) }
}

/// A zone that the spec no longer names, although the published endpoint resolves through the record there.
fn abandoned_zone(inventory: &Inventory<'_>) -> Option<ArmId> {
    let (wanted, host) = (inventory.zone.as_ref()?.id(), &inventory.layout.spec.control_plane_endpoint.host);
    let zones = inventory.memories.keys().flat_map(ArmId::ancestors).filter(|id| id.is_of_type(ZONE_TYPE));
    let mut others = zones.filter(|zone| !zone.name().eq_ignore_ascii_case(wanted.name()));
    others.find(|zone| host.to_lowercase().ends_with(&format!(".{}", zone.name().to_lowercase())))
}

impl Layout {
    /// A machine that is looked for in another group than its own would count as lost, and be replaced.
    pub fn refuse_unless_in_group(&self, provisioned: Option<&ArmId>) -> Result<(), Problem> {
        let Some(id) = provisioned.filter(|id| !id.lies_under(&self.group)) else { return Ok(()) };
        let message = format!(
            "spec.providerID names {id}, which is not in {}. If the AzureCluster's {PLACE} was changed, change it back",
            self.group
        );
        Err(Problem::invalid(message))
    }
}

fn changed(field: &str, made: &ArmId) -> Problem {
    let message = format!(
        "{field} cannot change, since the cluster has {made}. Change it back; nothing is written or deleted until then"
    );
    Problem::invalid(message)
}
