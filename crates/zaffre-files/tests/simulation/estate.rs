//! The things that stories are about: their manifests, and their resources in Azure.

use std::sync::LazyLock;

use serde_json::{Value, json};
use zaffre_emulator::SUBSCRIPTION_ID;
use zaffre_model::ArmId;
use zaffre_pass::{CoreKind, Place, Sort};

use self::Thing::*;

/// An edition chooses one of three values, the first being none, for a tag and for one other field.
pub const EDITIONS: u8 = 9;
pub const PASSWORD_SECRET: &str = "password";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
const TEAM_ID: &str = "/providers/Microsoft.Graph/groups/team";
const LOCATION: &str = "westus2";

/// One set of objects. The objects of every stack name the same resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stack {
    Shop,
    /// The same objects in another namespace.
    Blue,
    /// Objects of other names in the namespace of `Shop`.
    Renamed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thing {
    Group,
    Net,
    Front,
    Back,
    Files,
    Logs,
    Zone,
    Record,
    Link,
    /// A server whose password comes from a Secret.
    Database,
    /// A cache whose version Azure respells.
    Cache,
    /// A cluster with a group of its own. Its resource is its VNet.
    Cluster,
    /// A cluster in `Group`.
    Guest,
    /// A machine of `Cluster`. Its resource is its VM.
    Machine,
    /// A user on `Database`, with the same password.
    Login,
    /// A group in Entra. Its id here stands for whichever one Entra or zaffre has chosen.
    Team,
}

/// An optional field, by its JSON Pointers in a spec and in Azure.
pub struct Field {
    pub in_spec: &'static str,
    pub in_azure: &'static str,
    /// None of them is what Azure shows where the field is unset.
    pub values: [Value; 2],
}

struct Facts {
    thing: Thing,
    sort: Sort,
    name: &'static str,
    id: ArmId,
    /// What every spec sets, and the same in Azure's form.
    spec: Value,
    body: Value,
    fields: Vec<Field>,
}

static FACTS: LazyLock<Vec<Facts>> = LazyLock::new(|| Thing::ALL.into_iter().map(Facts::of).collect());

pub fn id(below_subscription: &str) -> ArmId {
    format!("/subscriptions/{SUBSCRIPTION_ID}/resourceGroups/{below_subscription}").parse().unwrap()
}

/// The network that a zone's link leads to, which is there from the start.
pub fn hub() -> ArmId {
    id("hub/providers/Microsoft.Network/virtualNetworks/hub")
}

/// Sets the value at a JSON Pointer, with any objects that are missing on the way.
pub fn set(body: &mut Value, pointer: &str, value: Value) {
    *pointer.split('/').skip(1).fold(body, |object, key| &mut object[key]) = value;
}

impl Facts {
    fn of(thing: Thing) -> Self {
        let (group, kind, name, collection) = thing.names();
        let (properties, mut body) = thing.basics();
        let mut spec = body.clone();
        json_patch::merge(&mut spec, &properties);
        body["properties"] = properties;
        if thing == Link {
            spec["virtualNetwork"] = json!({ "reference": { "armId": hub() } });
        }
        let tag = if thing.is_of_cluster() { "/additionalTags/team" } else { "/tags/team" };
        let tag = Field { in_spec: tag, in_azure: "/tags/team", values: ["a".into(), "b".into()] };
        let takes_tags = body.get("location").is_some() && !thing.is_of_cluster();
        let fields = takes_tags.then_some(tag).into_iter().chain(thing.field()).chain(thing.members()).collect();
        let suffix = if matches!(thing, Cluster | Guest) { "-vnet" } else { "" };
        Self {
            thing,
            sort: Sort::Own(group, kind),
            name,
            id: if thing == Team { TEAM_ID.parse().unwrap() } else { id(&format!("{collection}{name}{suffix}")) },
            spec,
            body,
            fields,
        }
    }
}

impl Thing {
    pub const ALL: [Self; 16] = [
        Group, Net, Front, Back, Files, Logs, Zone, Record, Link, Database, Cache, Cluster, Guest, Machine, Login, Team,
    ];

    /// The API group, the kind, the name in Azure, and the path that leads from the subscription's groups to that name.
    fn names(self) -> (&'static str, &'static str, &'static str, String) {
        let in_group = |rest: &str| format!("main/providers/Microsoft.{rest}/");
        let network = |kind, name, rest: &str| ("network.azure.com", kind, name, in_group(&format!("Network/{rest}")));
        let subnet = |name| network("VirtualNetworksSubnet", name, "virtualNetworks/net/subnets");
        let account = |name| ("storage.azure.com", "StorageAccount", name, in_group("Storage/storageAccounts"));
        let of_cluster =
            |kind, name, rest: &str| (INFRASTRUCTURE, kind, name, format!("demo/providers/Microsoft.{rest}/"));
        match self {
            Group => ("resources.azure.com", "ResourceGroup", "main", String::new()),
            Net => network("VirtualNetwork", "net", "virtualNetworks"),
            Front => subnet("front"),
            Back => subnet("back"),
            Files => account("files"),
            Logs => account("logs"),
            Zone => network("PrivateDnsZone", "shop.internal", "privateDnsZones"),
            Record => network("PrivateDnsZonesARecord", "www", "privateDnsZones/shop.internal/A"),
            Link => network(
                "PrivateDnsZonesVirtualNetworkLink",
                "link",
                "privateDnsZones/shop.internal/virtualNetworkLinks",
            ),
            Database => ("dbformysql.azure.com", "FlexibleServer", "database", in_group("DBforMySQL/flexibleServers")),
            Cache => ("cache.azure.com", "Redis", "cache", in_group("Cache/redis")),
            Cluster => of_cluster("AzureCluster", "demo", "Network/virtualNetworks"),
            Guest => (INFRASTRUCTURE, "AzureCluster", "guest", in_group("Network/virtualNetworks")),
            Machine => of_cluster("AzureMachine", "worker", "Compute/virtualMachines"),
            Login => ("dbformysql.azure.com", "User", "app", in_group("DBforMySQL/flexibleServers/database/users")),
            Team => ("entra.azure.com", "SecurityGroup", "team", String::new()),
        }
    }

    /// What every body has under `properties`, and what it has beside those.
    fn basics(self) -> (Value, Value) {
        let (located, global) = (json!({ "location": LOCATION }), json!({ "location": "global" }));
        let identity = json!({ "kind": "AzureClusterIdentity", "name": "login", "namespace": "system" });
        match self {
            Group => (json!({}), located),
            Net => (json!({ "addressSpace": { "addressPrefixes": ["10.0.0.0/16"] } }), located),
            Front => (json!({ "addressPrefix": "10.0.1.0/24" }), json!({})),
            Back => (json!({ "addressPrefix": "10.0.2.0/24" }), json!({})),
            Files | Logs => {
                (json!({}), json!({ "location": LOCATION, "kind": "StorageV2", "sku": { "name": "Standard_LRS" } }))
            }
            Zone => (json!({}), global),
            Record => (json!({ "ttl": 30 }), json!({})),
            Link => (json!({ "virtualNetwork": { "id": hub() }, "registrationEnabled": false }), global),
            Database => (json!({ "administratorLogin": "me" }), located),
            Cache => (json!({ "sku": { "name": "Basic", "family": "C", "capacity": 0 } }), located),
            Login => (json!({}), json!({})),
            Team => (json!({ "displayName": "team", "mailNickname": "team" }), json!({})),
            Cluster => (json!({ "identityRef": identity }), located),
            Guest => (json!({ "identityRef": identity, "resourceGroup": "main" }), located),
            Machine => {
                (json!({ "vmSize": "Standard_D2s_v3", "osDisk": { "osType": "Linux", "diskSizeGB": 64 } }), json!({}))
            }
        }
    }

    fn field(self) -> Option<Field> {
        let field = |in_azure: &'static str, values| {
            Some(Field { in_spec: &in_azure["/properties".len()..], in_azure, values })
        };
        let addresses = |address: &str| json!([{ "ipv4Address": address }]);
        match self {
            Net => field("/properties/flowTimeoutInMinutes", [5.into(), 10.into()]),
            Front | Back => {
                field("/properties/privateEndpointNetworkPolicies", ["Enabled".into(), "RouteTableEnabled".into()])
            }
            Files | Logs => field("/properties/allowedCopyScope", ["AAD".into(), "PrivateLink".into()]),
            Record => field("/properties/aRecords", [addresses("10.0.0.1"), addresses("10.0.0.2")]),
            Database => field("/properties/backup/backupRetentionDays", [14.into(), 21.into()]),
            Cache => field("/properties/redisVersion", ["6".into(), "7.2".into()]),
            Cluster | Guest => Some(Field {
                in_spec: "/additionalTags/team",
                in_azure: "/tags/team",
                values: ["a".into(), "b".into()],
            }),
            Login => field("/properties/privileges", [json!(["SELECT"]), json!(["INSERT"])]),
            Team => field("/properties/description", ["a".into(), "b".into()]),
            Group | Zone | Link | Machine => None,
        }
    }

    fn members(self) -> Option<Field> {
        let values = [1, 2].map(|last| json!([{ "objectID": format!("00000000-0000-4000-8000-00000000000{last}") }]));
        (self == Team).then_some(Field { in_spec: "/members", in_azure: "/properties/members", values })
    }

    fn facts(self) -> &'static Facts {
        &FACTS[self as usize]
    }

    /// The thing that the spec of an object names.
    pub fn of(object: &Value) -> Option<Self> {
        let spec = &object["spec"];
        let name =
            spec["azureName"].as_str().or(spec["displayName"].as_str()).or(object["metadata"]["name"].as_str())?;
        let is_it =
            |facts: &&Facts| facts.name == name && matches!(facts.sort, Sort::Own(_, kind) if object["kind"] == kind);
        FACTS.iter().find(is_it).map(|facts| facts.thing)
    }

    pub fn at(id: &ArmId) -> Option<Self> {
        let id = if id.is_of_type("Microsoft.Graph/groups") { Team.id() } else { id };
        FACTS.iter().find(|facts| facts.id == *id).map(|facts| facts.thing)
    }

    pub fn id(self) -> &'static ArmId {
        &self.facts().id
    }

    pub fn name(self) -> &'static str {
        self.facts().name
    }

    pub fn sort(self) -> Sort {
        self.facts().sort
    }

    pub fn fields(self) -> &'static [Field] {
        &self.facts().fields
    }

    /// The body with which an outsider creates the resource.
    pub fn body(self) -> Value {
        self.facts().body.clone()
    }

    pub fn owner(self) -> Option<Self> {
        match self {
            Group | Cluster | Guest | Machine | Team => None,
            Login => Some(Database),
            Front | Back => Some(Net),
            Record | Link => Some(Zone),
            Net | Files | Logs | Zone | Database | Cache => Some(Group),
        }
    }

    /// Another thing of the same kind under the same owner.
    pub fn sibling(self) -> Option<Self> {
        [(Front, Back), (Back, Front), (Files, Logs), (Logs, Files)]
            .into_iter()
            .find(|pair| pair.0 == self)
            .map(|pair| pair.1)
    }

    pub fn is_of_cluster(self) -> bool {
        matches!(self, Cluster | Guest | Machine)
    }

    /// Whether it can be made again from its spec with nothing lost.
    pub fn is_replaceable(self) -> bool {
        matches!(self, Group | Net | Front | Back | Record | Link)
    }
}

impl Stack {
    pub fn namespace(self) -> &'static str {
        if self == Self::Blue { "blue" } else { "shop" }
    }

    fn name_of(self, thing: Thing) -> String {
        format!("{}{}", if self == Self::Renamed { "new-" } else { "" }, thing.name())
    }

    pub fn place(self, thing: Thing) -> Place {
        thing.sort().at(self.namespace(), &self.name_of(thing))
    }

    /// The object that people delete to be rid of the thing, which for a part of a cluster is Cluster API's own.
    pub fn handle(self, thing: Thing) -> Place {
        match thing {
            Cluster | Guest => Place { sort: Sort::Core(CoreKind::Cluster), ..self.place(thing) },
            Machine => Place { sort: Sort::Core(CoreKind::Machine), ..self.place(thing) },
            _ => self.place(thing),
        }
    }

    pub fn manifest(self, thing: Thing, edition: u8) -> Value {
        let (mut spec, name) = (thing.facts().spec.clone(), self.name_of(thing));
        for (field, choice) in thing.fields().iter().zip([edition % 3, edition / 3]) {
            if choice > 0 {
                set(&mut spec, field.in_spec, field.values[usize::from(choice - 1)].clone());
            }
        }
        if let Some(owner) = thing.owner() {
            spec["owner"] = json!({ "name": self.name_of(owner) });
        }
        if self == Self::Renamed && thing != Team {
            spec["azureName"] = thing.name().into();
        }
        let password = json!({ "name": PASSWORD_SECRET, "key": "value" });
        if thing == Database {
            spec["administratorLoginPassword"] = password;
        } else if thing == Login {
            spec["localUser"] =
                json!({ "serverAdminUsername": "me", "serverAdminPassword": password, "password": password });
        }
        if matches!(thing, Files | Logs) && edition % 2 == 1 {
            spec["operatorSpec"] = json!({ "secrets": { "key1": { "name": name, "key": "key" } } });
        }
        object_at(&self.place(thing), json!({ "spec": spec }))
    }

    /// The objects that are applied along with the thing's own, unless they exist.
    pub fn companions(self, thing: Thing) -> Vec<Value> {
        let secret =
            |name, value| object_at(&Sort::Secret.at(self.namespace(), name), json!({ "data": { "value": value } }));
        let Sort::Own(group, kind) = thing.sort() else { unreachable!() };
        let infrastructure = json!({ "apiGroup": group, "kind": kind, "name": thing.name() });
        let core = |mut spec: Value| {
            spec["infrastructureRef"] = infrastructure.clone();
            object_at(&self.handle(thing), json!({ "spec": spec }))
        };
        let mut companions = vec![object_at(&Sort::Namespace.at("", self.namespace()), json!({}))];
        match thing {
            Database | Login => companions.push(secret(PASSWORD_SECRET, "Zmlyc3Q=")),
            Cluster | Guest => companions.push(core(json!({}))),
            Machine => {
                let spec =
                    json!({ "clusterName": "demo", "version": "v1.34.1", "bootstrap": { "dataSecretName": "boot" } });
                companions.extend([secret("boot", "I2Nsb3VkLWNvbmZpZw=="), core(spec)]);
            }
            _ => {}
        }
        companions
    }
}

/// The objects that are there from the start.
pub fn fixtures() -> [Value; 2] {
    let spec = json!({ "type": "WorkloadIdentity", "tenantID": "t", "clientID": "c", "allowedNamespaces": {} });
    let identity = Sort::Own(INFRASTRUCTURE, "AzureClusterIdentity").at("system", "login");
    [object_at(&Sort::Namespace.at("", "system"), json!({})), object_at(&identity, json!({ "spec": spec }))]
}

/// Gives `content` the type and the name of the object at a place.
pub fn object_at(place: &Place, mut content: Value) -> Value {
    let (api_version, kind) = match place.sort {
        Sort::Own(group, kind) => (format!("{group}/{}", place.sort.kind().unwrap().storage.name), kind.to_owned()),
        Sort::Core(kind) => ("cluster.x-k8s.io/v1beta2".to_owned(), kind.to_string()),
        other => ("v1".to_owned(), format!("{other:?}")),
    };
    (content["apiVersion"], content["kind"]) = (api_version.into(), kind.into());
    content["metadata"]["name"] = json!(place.name);
    if place.sort != Sort::Namespace {
        content["metadata"]["namespace"] = json!(place.namespace);
    }
    content
}
