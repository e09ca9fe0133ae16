//! The names and ranges with which a cluster's network was made.
//!
//! CAPZ's defaults go by a subnet's position in its list and by a count, and stores them in the spec. zaffre adds
//! nothing to a list that a manifest gave, so it keeps them in an annotation instead. Otherwise removing one subnet
//! would rename the gateway of the next, and so release its address. Where nothing is stored, Azure tells.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use zaffre_model::ArmId;

use super::defaults::{fill, implied_subnet, is_default_name, node_range};
use super::spec::{Balancer, Subnet, SubnetRole};
use super::{Layout, id_of, items};

/// The annotation that holds an [`InForce`] as JSON.
pub(crate) const IN_FORCE: &str = "zaffre.dev/names-in-force";

/// This is a stored format: only add to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct InForce {
    /// The AzureCluster's name. The annotation travels with a copy under another name, which it is not about.
    name: String,
    /// The namespaces that the AzureCluster has been in, since its resources bear the one that they were made in.
    pub namespaces: BTreeSet<String>,
    subnets: Vec<MadeSubnet>,
    /// By the name of an outbound load balancer, whether the name of its first address has a number.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    numbers_first_address: BTreeMap<String, bool>,
    /// The name of the API server's public address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_address: Option<String>,
}

/// One subnet that exists. An empty name says that it has no such resource of the cluster's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MadeSubnet {
    name: String,
    role: SubnetRole,
    /// No user has declared it: it is the default subnet of the nodes.
    is_implied: bool,
    cidr_blocks: Vec<String>,
    security_group: String,
    route_table: String,
    /// None while the gateway is disabled, so that the default applies once it no longer is.
    nat_gateway: Option<String>,
    nat_address: String,
}

impl InForce {
    /// What an AzureCluster has stored.
    pub fn of(object: &Value) -> Self {
        let metadata = &object["metadata"];
        let stored =
            metadata["annotations"][IN_FORCE].as_str().and_then(|text| serde_json::from_str::<Self>(text).ok());
        let name = metadata["name"].as_str().unwrap_or_default().to_owned();
        let mut in_force = stored.filter(|stored| stored.name == name).unwrap_or(Self { name, ..Self::default() });
        in_force.namespaces.extend(metadata["namespace"].as_str().map(str::to_owned));
        in_force
    }

    /// The value of the annotation; none while there is nothing to keep.
    pub fn annotation(&self) -> Option<String> {
        serde_json::to_string(self).ok().filter(|_| !self.subnets.is_empty())
    }

    /// A subnet with no name is the one of its role that has a default name.
    fn find(&self, subnet: &Subnet) -> Option<&MadeSubnet> {
        self.subnets.iter().find(|made| match subnet.name.as_str() {
            "" => made.role == subnet.role && is_default_name(&made.name, &self.name),
            name => made.name.eq_ignore_ascii_case(name),
        })
    }

    pub fn knows(&self, subnet: &Subnet) -> bool {
        self.find(subnet).is_some()
    }

    /// Fills in what the spec leaves open of a subnet that exists. Returns whether that decides about its gateway.
    pub fn fill(&self, subnet: &mut Subnet, cluster: &str) -> bool {
        let Some(made) = self.find(subnet) else { return false };
        fill(&mut subnet.name, &made.name);
        if subnet.cidr_blocks.is_empty() {
            subnet.cidr_blocks.clone_from(&made.cidr_blocks);
            subnet.spent_defaults.extend(["addressPrefix", "addressPrefixes"]);
        }
        let gateway = made.nat_gateway.as_ref().filter(|_| !subnet.nat_gateway.disabled);
        let references = [
            ("networkSecurityGroup", &mut subnet.security_group.name, Some(&made.security_group)),
            ("routeTable", &mut subnet.route_table.name, Some(&made.route_table)),
            ("natGateway", &mut subnet.nat_gateway.name, gateway),
        ];
        for (property, given, in_force) in references {
            let Some(in_force) = in_force else { continue };
            // CAPZ and zaffre store their defaults in the spec, where only its form tells one from a user's name.
            if given.is_empty() || given == in_force && is_default_name(given, cluster) {
                subnet.spent_defaults.push(property);
            }
            fill(given, in_force);
        }
        if gateway == Some(&subnet.nat_gateway.name) {
            fill(&mut subnet.nat_gateway.ip.name, &made.nat_address);
        }
        gateway.is_some()
    }

    /// The numbers in the default names and ranges of those of the `subnets` that exist.
    pub fn numbers_taken(&self, subnets: &[Subnet], cluster: &str) -> BTreeSet<u32> {
        let kept = self.kept_subnet(subnets);
        let existing: Vec<_> = subnets.iter().filter(|subnet| self.knows(subnet)).chain(&kept).collect();
        let has_number = |subnet: &&Subnet, number: u32| {
            subnet.name == format!("{cluster}-node-subnet-{number}")
                || subnet.nat_gateway.name == format!("{cluster}-node-natgw-{number}")
                || subnet.cidr_blocks.contains(&node_range(number))
        };
        let candidates = if existing.is_empty() { 0..0 } else { 1..256 };
        candidates.filter(|number| existing.iter().any(|subnet| has_number(subnet, *number))).collect()
    }

    /// The default subnet of the nodes, if the spec has `declared` others in its place. Adding one removes nothing.
    pub fn kept_subnet(&self, declared: &[Subnet]) -> Option<Subnet> {
        let made = self.subnets.iter().find(|made| made.is_implied)?;
        let is_named = declared.iter().any(|subnet| self.find(subnet) == Some(made));
        let mut subnet = Subnet { name: made.name.clone(), role: made.role, ..Subnet::default() };
        self.fill(&mut subnet, "");
        (!is_named && declared.iter().any(Subnet::serves_nodes)).then_some(subnet)
    }

    pub fn numbers_first_address(&self, balancer: &Balancer) -> Option<bool> {
        self.numbers_first_address.get(&balancer.name.to_lowercase()).copied()
    }

    /// Adds the subnets of the cluster's own VNet, as Azure shows it, of which nothing is stored.
    pub fn learn_subnets(&mut self, layout: &Layout, vnet: &Value) {
        let (shown, cluster) = (items(&vnet["properties"]["subnets"]), layout.name.as_str());
        let name_of = |live: &Value| live["name"].as_str().unwrap_or_default().to_owned();
        let is_declared = |name: &str| layout.network().subnets.iter().any(|own| own.name.eq_ignore_ascii_case(name));
        for (at, subnet) in layout.network().subnets.iter().enumerate() {
            let is_nameless = layout.declared_subnets.get(at).is_some_and(|declared| declared.name.is_empty());
            // The default name of a node subnet goes by a position, which it may no longer have.
            let was_elsewhere = |name: String| {
                let is_of_nodes = name.starts_with(&implied_subnet(cluster)) && subnet.role == SubnetRole::Node;
                is_nameless && is_of_nodes && is_default_name(&name, cluster) && !is_declared(&name)
            };
            let live = shown.iter().find(|live| name_of(live).eq_ignore_ascii_case(&subnet.name));
            let live = live.or_else(|| shown.iter().find(|live| was_elsewhere(name_of(live))));
            let Some(live) = live.filter(|_| !self.knows(subnet)) else { continue };
            let properties = &live["properties"];
            let ours = |property: &str, group: &ArmId, wanted: &str| {
                let id = id_of(&properties[property]).filter(|id| id.lies_under(group));
                let name = id.as_ref().map_or("", ArmId::name);
                if name.eq_ignore_ascii_case(wanted) {
                    wanted
                } else if is_default_name(name, cluster) {
                    name
                } else {
                    ""
                }
                .to_owned()
            };
            let blocks = [&properties["addressPrefix"]].into_iter().chain(items(&properties["addressPrefixes"]));
            let mut cidr_blocks: Vec<_> = blocks.filter_map(Value::as_str).map(str::to_owned).collect();
            cidr_blocks.dedup();
            self.subnets.push(MadeSubnet {
                name: name_of(live),
                role: subnet.role,
                is_implied: layout.implies(subnet),
                cidr_blocks,
                security_group: ours("networkSecurityGroup", &layout.vnet_group, &subnet.security_group.name),
                route_table: ours("routeTable", &layout.vnet_group, &subnet.route_table.name),
                nat_gateway: Some(ours("natGateway", &layout.group, &subnet.nat_gateway.name)),
                nat_address: String::new(),
            });
        }
    }

    /// Notes how an outbound load balancer, as Azure shows it, names its first address.
    pub fn learn_balancer(&mut self, balancer: &Balancer, live: &Value) {
        let has = |suffix: &str| {
            let name = format!("{}-frontEnd{suffix}", balancer.name);
            let mut shown = items(&live["properties"]["frontendIPConfigurations"]).iter();
            shown.any(|frontend| frontend["name"].as_str().is_some_and(|own| own.eq_ignore_ascii_case(&name)))
        };
        if has("") != has("-1") {
            self.numbers_first_address.insert(balancer.name.to_lowercase(), has("-1"));
        }
    }

    /// What is in force once the resources are as the `layout` says for which `is_made` holds.
    pub fn after(layout: &Layout, is_made: impl Fn(&ArmId) -> bool) -> Self {
        let before = &layout.in_force;
        let subnet = |subnet: &Subnet| {
            let earlier = before.find(subnet);
            if !layout.subnet_id(&subnet.name).is_ok_and(|id| is_made(&id)) {
                return earlier.cloned();
            }
            Some(MadeSubnet {
                name: subnet.name.clone(),
                role: subnet.role,
                is_implied: layout.implies(subnet) && earlier.is_none_or(|earlier| earlier.is_implied),
                cidr_blocks: subnet.cidr_blocks.clone(),
                security_group: subnet.security_group.name.clone(),
                route_table: subnet.route_table.name.clone(),
                nat_gateway: (!subnet.nat_gateway.disabled).then(|| subnet.nat_gateway.name.clone()),
                nat_address: subnet.nat_gateway.ip.name.clone(),
            })
        };
        let network = layout.network();
        let subnets = network.subnets.iter().chain(&network.kept_subnet).filter_map(subnet).collect();
        let mut after = Self { subnets, ..before.clone() };
        let exists = |balancer: &&Balancer| layout.balancer_id(balancer).is_ok_and(|id| is_made(&id));
        for balancer in layout.outbound_balancers().filter(exists) {
            let numbers = balancer.frontends.first().map(|first| first.name.ends_with("-1"));
            after.numbers_first_address.extend(numbers.map(|numbers| (balancer.name.to_lowercase(), numbers)));
        }
        if let Some(address) = layout.api_balancer().filter(exists).and_then(Balancer::public_ip) {
            after.api_address = Some(address.name.clone());
        }
        after
    }
}
