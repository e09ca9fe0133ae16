//! The resources of a cluster, and what each waits for.

use serde_json::Value;
use zaffre_model::names::CLUSTER_TAG;
use zaffre_model::{ArmId, ClusterTags, Desired, FieldPath, Step};

pub(crate) const NETWORK_VERSION: &str = "2024-03-01";
const GROUP_VERSION: &str = "2020-06-01";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Group,
    Vnet,
    SecurityGroup,
    RouteTable,
    Address,
    NatGateway,
    Subnet,
    Peering,
    Balancer,
    PrivateLink,
    PrivateEndpoint,
    Bastion,
}

impl Kind {
    /// Each kind, its ARM type's last word, and its condition.
    pub const ALL: [(Self, &str, &str); 12] = [
        (Self::Group, "resourceGroups", "ResourceGroupReady"),
        (Self::Vnet, "virtualNetworks", "VNetReady"),
        (Self::SecurityGroup, "networkSecurityGroups", "SecurityGroupsReady"),
        (Self::RouteTable, "routeTables", "RouteTablesReady"),
        (Self::Address, "publicIPAddresses", "PublicIPsReady"),
        (Self::NatGateway, "natGateways", "NATGatewaysReady"),
        (Self::Subnet, "subnets", "SubnetsReady"),
        (Self::Peering, "virtualNetworkPeerings", "VnetPeeringReady"),
        (Self::Balancer, "loadBalancers", "LoadBalancersReady"),
        (Self::PrivateLink, "privateLinkServices", "PrivateLinksReady"),
        (Self::PrivateEndpoint, "privateEndpoints", "PrivateEndpointsReady"),
        (Self::Bastion, "bastionHosts", "BastionHostReady"),
    ];

    pub fn of(id: &ArmId) -> Option<Self> {
        let collection = id.levels().last()?.collection;
        Self::ALL.iter().find(|(_, own, _)| own.eq_ignore_ascii_case(collection)).map(|(kind, ..)| *kind)
    }

    pub fn api_version(self) -> &'static str {
        if self == Self::Group { GROUP_VERSION } else { NETWORK_VERSION }
    }

    pub fn has_tags(self) -> bool {
        !matches!(self, Self::Subnet | Self::Peering)
    }

    /// Whether it comes with a VNet, so that a cluster which borrows its VNet has none.
    pub fn comes_with_vnet(self) -> bool {
        matches!(self, Self::SecurityGroup | Self::RouteTable)
    }
}

/// One resource of a cluster.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub kind: Kind,
    pub desired: Desired,
    /// The parts that must exist first.
    pub needs: Vec<ArmId>,
}

impl Part {
    /// Whatever is empty in `body` is left out.
    pub fn new(kind: Kind, id: ArmId, mut body: Value, needs: Vec<ArmId>) -> Self {
        prune(&mut body);
        Self { kind, desired: Desired::new(id, kind.api_version(), body), needs }
    }

    pub fn id(&self) -> &ArmId {
        &self.desired.id
    }

    /// Leaves these properties to others, so that a write does not reset them.
    pub fn leaving(mut self, properties: &[&str]) -> Self {
        self.desired.ignored.extend(properties.iter().map(|name| FieldPath::of_keys(["properties", name])));
        self
    }

    /// Says that these properties hold defaults, which are set on create and never enforced.
    pub fn with_defaults(mut self, properties: &[&str]) -> Self {
        self.desired.defaults.extend(properties.iter().map(|name| FieldPath::of_keys(["properties", name])));
        self
    }

    /// Says the same of some properties of the named item of a list or, with none, of the whole item.
    pub fn with_defaults_in(mut self, list: &str, item: &str, properties: &[&str]) -> Self {
        let key = |name: &str| Step::Key(name.to_owned());
        let item = vec![key("properties"), key(list), Step::Named(item.to_owned())];
        let within = |name: &&str| FieldPath([item.clone(), vec![key("properties"), key(name)]].concat());
        self.desired.defaults.extend(properties.iter().map(within));
        self.desired.defaults.extend(properties.is_empty().then_some(FieldPath(item)));
        self
    }

    /// Adds tags that CAPZ does not set. Only a create carries them, so that taking over from CAPZ needs no write.
    pub fn first_tagged<'a>(mut self, tags: impl IntoIterator<Item = (&'a String, &'a String)>) -> Self {
        let is_free = |name: &str| {
            self.desired.body["tags"].get(name).is_none()
                && ClusterTags::cluster_in(name).is_none()
                && name != CLUSTER_TAG
        };
        let tags = tags.into_iter().filter(|(name, _)| is_free(name));
        let overrides = tags.map(|(name, value)| (format!("/tags/{name}"), value.as_str().into())).collect();
        self.desired.on_create.overrides = overrides;
        self
    }
}

/// Removes the fields that are null or empty. The value of a tag may be empty.
pub(super) fn prune(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(prune),
        Value::Object(fields) => fields.retain(|key, field| {
            if key != "tags" {
                prune(field);
            }
            !is_empty(field)
        }),
        _ => {}
    }
}

pub(super) fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
