//! The resources that a story can be about, and the specs that they can have.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use zaffre_model::{ArmId, Desired, Digest, FieldPath, Updates};

use crate::rig::group;

/// The value of each optional field that is set, by JSON Pointer.
pub type Spec = BTreeMap<&'static str, Value>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Shown,
    WriteOnly,
    Secret,
}

/// An optional field. None of its values is what Azure shows where it is unset.
pub struct Field {
    pub pointer: &'static str,
    pub values: Vec<Value>,
    pub visibility: Visibility,
}

/// A resource that an object can stand for.
pub struct Slot {
    pub id: ArmId,
    pub api_version: &'static str,
    /// What every spec sets.
    base: Value,
    pub fields: Vec<Field>,
    updates: Updates,
}

/// Resources, parents first, and the ids and bodies of what others may put beside them.
pub struct Scenery {
    pub slots: Vec<Slot>,
    pub neighbours: Vec<(ArmId, Value)>,
    /// What is there from the start.
    pub backdrop: Vec<(ArmId, Value)>,
}

/// Values that Azure shows as others.
const REWRITTEN: [(&str, &str); 3] = [("utf8", "utf8mb3"), ("Standalone", "PerGB2018"), ("6", "6.0")];

pub fn as_shown(value: &Value) -> Value {
    REWRITTEN.iter().find(|(sent, _)| value == sent).map_or_else(|| value.clone(), |(_, shown)| json!(shown))
}

/// Sets the value at a JSON Pointer, with any objects that are missing on the way.
pub fn set(body: &mut Value, pointer: &str, value: Value) {
    *pointer.split('/').skip(1).fold(body, |object, key| &mut object[key]) = value;
}

impl Slot {
    fn new(id: ArmId, api_version: &'static str, base: Value) -> Self {
        let slot = Self { id, api_version, base, fields: Vec::new(), updates: Updates::Whole };
        if slot.takes_tags() { slot.shown("/tags/team", ["a", "b"]).shown("/tags/stage", ["x", "y"]) } else { slot }
    }

    fn with(mut self, visibility: Visibility, pointer: &'static str, values: [impl Into<Value>; 2]) -> Self {
        self.fields.push(Field { pointer, values: values.map(Into::into).into(), visibility });
        self
    }

    fn shown(self, pointer: &'static str, values: [impl Into<Value>; 2]) -> Self {
        self.with(Visibility::Shown, pointer, values)
    }

    pub fn takes_tags(&self) -> bool {
        self.base.get("location").is_some()
    }

    pub fn any_spec(&self, rng: &mut Rng) -> Spec {
        (self.fields.iter())
            .filter_map(|field| Some((field.pointer, field.values.get(rng.usize(..3))?.clone())))
            .collect()
    }

    pub fn desired(&self, spec: &Spec) -> Desired {
        let mut desired = Desired::new(self.id.clone(), self.api_version, self.base.clone());
        desired.updates = self.updates;
        for field in &self.fields {
            let Some(value) = spec.get(field.pointer) else { continue };
            set(&mut desired.body, field.pointer, value.clone());
            if field.visibility == Visibility::Secret {
                desired.secrets.fields.push((FieldPath::of_keys(field.pointer.split('/').skip(1)), Digest::of(value)));
            }
        }
        desired
    }
}

fn under(parent: &ArmId, rest: &str) -> ArmId {
    format!("{parent}/{rest}").parse().unwrap()
}

fn in_group(rest: &str) -> ArmId {
    under(&group("ours"), &format!("providers/{rest}"))
}

fn network_body() -> Value {
    json!({"location": "westus2", "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}})
}

impl Scenery {
    pub fn any(rng: &mut Rng) -> Self {
        let mut scenery = [network, zone, database, services][rng.usize(..4)]();
        scenery.slots.insert(0, Slot::new(group("ours"), "2020-06-01", json!({"location": "westus2"})));
        scenery.neighbours.push((in_group("Microsoft.Network/routeTables/theirs"), json!({"location": "westus2"})));
        scenery
    }
}

fn network() -> Scenery {
    let id = in_group("Microsoft.Network/virtualNetworks/net");
    let range = |index: u8| json!({"properties": {"addressPrefix": format!("10.0.{index}.0/24")}});
    let endpoints = |service: &str| json!([{"service": service}]);
    let subnet = |index: u8| {
        Slot::new(under(&id, &format!("subnets/subnet{index}")), "2024-03-01", range(index))
            .shown("/properties/serviceEndpoints", [endpoints("Microsoft.Sql"), endpoints("Microsoft.Storage")])
            .shown("/properties/privateEndpointNetworkPolicies", ["Enabled", "RouteTableEnabled"])
    };
    let network = Slot::new(id.clone(), "2024-03-01", network_body())
        .shown("/properties/flowTimeoutInMinutes", [5, 10])
        .shown("/properties/dhcpOptions/dnsServers", [json!(["10.0.0.4"]), json!(["10.0.0.5", "10.0.0.4"])]);
    let neighbours = vec![(under(&id, "subnets/theirs"), range(9))];
    Scenery { slots: vec![network, subnet(1), subnet(2)], neighbours, backdrop: Vec::new() }
}

fn zone() -> Scenery {
    let id = in_group("Microsoft.Network/privateDnsZones/example.internal");
    let network = under(&group("hub"), "providers/Microsoft.Network/virtualNetworks/hub");
    let addresses = |address: &str| json!([{"ipv4Address": address}]);
    let link = json!({"location": "global", "properties": {"virtualNetwork": {"id": network}}});
    let slots = vec![
        Slot::new(id.clone(), "2024-06-01", json!({"location": "global"})),
        Slot::new(under(&id, "virtualNetworkLinks/link"), "2024-06-01", link),
        Slot::new(under(&id, "A/record"), "2024-06-01", json!({"properties": {"ttl": 30}}))
            .shown("/properties/aRecords", [addresses("10.0.0.1"), addresses("10.0.0.2")])
            .shown("/properties/metadata/note", ["a", "b"]),
    ];
    let theirs = json!({"properties": {"ttl": 60, "aRecords": addresses("10.0.0.9")}});
    let backdrop = vec![(group("hub"), json!({"location": "westus2"})), (network, network_body())];
    Scenery { slots, neighbours: vec![(under(&id, "A/theirs"), theirs)], backdrop }
}

fn database() -> Scenery {
    let id = in_group("Microsoft.DBforMySQL/flexibleServers/server");
    let slots = vec![
        Slot::new(id.clone(), "2023-12-30", json!({"location": "westus2", "properties": {"administratorLogin": "me"}}))
            .shown("/properties/backup/backupRetentionDays", [7, 14])
            .with(Visibility::Secret, "/properties/administratorLoginPassword", ["first", "second"]),
        Slot::new(under(&id, "databases/data"), "2023-12-30", json!({"properties": {}}))
            .shown("/properties/charset", ["utf8", "latin1"]),
    ];
    Scenery {
        slots,
        neighbours: vec![(under(&id, "databases/theirs"), json!({"properties": {}}))],
        backdrop: Vec::new(),
    }
}

/// One type for each of the other ways in which Azure answers a write, and one of which only the tags are kept up.
fn services() -> Scenery {
    let located = || json!({"location": "westus2", "properties": {}});
    let slots = vec![
        Slot::new(in_group("Microsoft.Cache/redis/cache"), "2023-08-01", located())
            .shown("/properties/redisVersion", ["6", "7.2"])
            .with(Visibility::Secret, "/properties/redisConfiguration/rdb-storage-connection-string", ["k1", "k2"]),
        Slot::new(in_group("Microsoft.OperationalInsights/workspaces/logs"), "2021-06-01", located())
            .shown("/properties/sku/name", ["Standalone", "Free"]),
        Slot::new(in_group("Microsoft.Web/sites/site"), "2022-03-01", located()).with(
            Visibility::WriteOnly,
            "/properties/siteConfig/documentRoot",
            ["one", "two"],
        ),
        Slot {
            updates: Updates::Tags,
            ..Slot::new(in_group("Microsoft.Network/publicIPAddresses/address"), "2024-03-01", located())
        },
    ];
    Scenery { slots, neighbours: Vec::new(), backdrop: Vec::new() }
}
