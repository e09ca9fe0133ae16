//! What a generated spec can name: owners, identities, Secrets and ConfigMaps.

use serde_json::json;
use zaffre_catalog::{Kind, Owner};
use zaffre_emulator::Cloud;
use zaffre_model::{ArmId, Problem, Reason};
use zaffre_plan::{Input, Lookup, ObjectRef};

use crate::rig::group;

/// How many identities and inputs there are.
pub const POOL: usize = 4;

pub fn identity(index: usize) -> ArmId {
    ArmId::build(Some(&group("ours")), "Microsoft.ManagedIdentity/userAssignedIdentities", &format!("user{index}"))
        .unwrap()
}

pub fn make_identities(cloud: &mut Cloud) {
    for id in std::iter::once(group("ours")).chain((0..POOL).map(identity)) {
        cloud.put(id.as_str(), json!({"location": "westus2"})).unwrap();
    }
}

/// Makes all that lies above a resource of this kind, and returns its owner.
pub fn make_owner(cloud: &mut Cloud, kind: &Kind) -> Option<ArmId> {
    let owner = match kind.owner {
        Owner::None => return None,
        Owner::Kind(owner) if owner.kind != "ResourceGroup" => zaffre_catalog::kind(owner.group, owner.kind).unwrap(),
        // A location is no resource, so there is nothing to make.
        Owner::Kind(_) if kind.arm_type.contains("/locations/") => {
            return ArmId::build(Some(&group("ours")), kind.arm_type.rsplit_once('/')?.0, "westus2").ok();
        }
        Owner::Kind(_) | Owner::Any => return Some(group("ours")),
    };
    let name =
        owner.storage.fixed_name.unwrap_or(if owner.arm_type.ends_with("Zones") { "a.example" } else { "above" });
    let id = ArmId::build(make_owner(cloud, owner).as_ref(), owner.arm_type, name).unwrap();
    let body = json!({
        "location": if owner.arm_type.ends_with("Zones") { "global" } else { "westus2" },
        "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}},
    });
    // An owner that needs more than this is missing, and the kind then counts as refused.
    cloud.put(id.as_str(), body).ok();
    Some(id)
}

/// Secrets and ConfigMaps, named by number. Specs name resources by id.
pub struct Inputs(Vec<Input>);

impl Inputs {
    pub fn new() -> Self {
        let input =
            |index| Input { uid: format!("uid{index}"), data: [("key".into(), format!("input{index}").into())].into() };
        Self((0..POOL).map(input).collect())
    }
}

impl Lookup for Inputs {
    fn owner(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        self.reference(object)
    }

    fn reference(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        Err(Problem::error(Reason::read("NoObjects"), format!("{object} does not exist")))
    }

    fn secret(&self, name: &str) -> Option<&Input> {
        self.0.get(name.parse::<usize>().ok()?)
    }

    fn config_map(&self, name: &str) -> Option<&Input> {
        self.secret(name)
    }
}
