//! Where in ARM an object's resource lies.

use serde_json::Value;
use uuid::Uuid;
use zaffre_catalog::{DefaultName, GroupKind, Kind, Owner, Scope, arm, quirks};
use zaffre_model::names::record;
use zaffre_model::{ArmId, ArmIdError, KNOWN_LATER, Mistake, Problem, Reason};

use super::source::{Entry, Store, Target};
use super::{Dependency, Lookup, ObjectRef, Subject, invalid, met_at, text};

const OWNER: &str = "spec.owner";
const NAME: &str = "spec.azureName";
/// The type of the links from a private DNS zone to VNets.
pub const LINK_TYPE: &str = "Microsoft.Network/privateDnsZones/virtualNetworkLinks";
const NAME_FROM_CONFIG: &str = "spec.azureNameFromConfig";
const RESOURCE_GROUP: GroupKind = GroupKind { group: "resources.azure.com", kind: "ResourceGroup" };
/// ASO's, so that a generated name stays the same when zaffre takes over.
const UUID_NAMESPACE: Uuid = uuid::uuid!("9a329043-7ad7-4b1c-812f-9c7a93d6392a");

/// What the credential and the settings say about ids.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// The credential's subscription.
    pub subscription: &'a str,
    /// Whether a resource may lie in another one.
    pub allow_other_subscriptions: bool,
}

impl Context<'_> {
    /// Refuses an id that the credential is not meant for.
    pub fn admit(&self, id: &ArmId) -> Result<(), Problem> {
        let own = self.subscription;
        match id.subscription() {
            Some(other) if !self.allow_other_subscriptions && !other.eq_ignore_ascii_case(own) => {
                let fault = format!("{id} is not in the credential's subscription {own}");
                let mistake = Mistake::advised(fault, format!("use a credential for {other}"));
                Err(Problem::error(Reason::SubscriptionMismatch, mistake))
            }
            _ => Ok(()),
        }
    }
}

/// Where an object's resource lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Located {
    /// The id.
    pub id: ArmId,
    /// The name, if it came from a ConfigMap and so is to be pinned.
    pub name_from_config: Option<String>,
}

enum Parent {
    Tenant,
    Subscription,
    Owner(Target),
}

enum Name<'a> {
    Given(&'a str),
    Pinned(&'a str),
    /// That of a database user or an Entra object; none until Entra has been searched.
    OfPrincipal(Option<String>),
    FromConfig(Entry),
    Default,
}

/// What a spec tells by itself of where its resource lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site<Object = ObjectRef> {
    /// What the resource lies under.
    pub above: Above<Object>,
    /// The resource's name; none while that is still to be read from a ConfigMap.
    pub name: Option<Box<str>>,
}

/// What a resource lies under.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Above<Object> {
    /// The tenant.
    Tenant,
    /// The subscription of the object's credential.
    Subscription,
    /// The resource with this id.
    Id(ArmId),
    /// The resource of this object.
    Object(Object),
}

/// Where the spec alone places its resource; none if the owner or the name has a mistake.
pub fn site(subject: &Subject) -> Option<Site> {
    let parent = parent(subject).ok()?;
    let name = match name(subject).ok()? {
        Name::Given(name) | Name::Pinned(name) => Some(name.into()),
        Name::OfPrincipal(name) => Some(name.as_deref().unwrap_or(KNOWN_LATER).into()),
        Name::FromConfig(_) => None,
        Name::Default => Some(default_name(subject, &parent).ok()?.into()),
    };
    let above = match parent {
        Parent::Tenant => Above::Tenant,
        Parent::Subscription => Above::Subscription,
        Parent::Owner(Target::Id(id)) => Above::Id(id.parse().ok()?),
        Parent::Owner(Target::Object(owner)) => Above::Object(owner),
    };
    Some(Site { above, name })
}

/// The id of the object's resource, from its owner and its name alone.
pub fn locate(subject: &Subject, lookup: &dyn Lookup, context: &Context) -> Result<Located, Problem> {
    let (parent, name) = (parent(subject)?, name(subject)?);
    let owner = match &parent {
        Parent::Tenant => None,
        Parent::Subscription => {
            Some(ArmId::of_subscription(context.subscription).map_err(|error| invalid("the subscription id", error))?)
        }
        Parent::Owner(Target::Id(id)) => Some(id.parse::<ArmId>().map_err(|error| invalid("spec.owner.armId", error))?),
        Parent::Owner(Target::Object(object)) => Some(lookup.owner(object).map_err(|problem| met_at(OWNER, problem))?),
    };
    let is_from_config = matches!(name, Name::Pinned(_) | Name::FromConfig(_));
    let name = match name {
        Name::Given(name) | Name::Pinned(name) => name.to_owned(),
        Name::FromConfig(entry) => entry.read(lookup, NAME_FROM_CONFIG)?.0.as_str().unwrap_or_default().to_owned(),
        Name::OfPrincipal(name) => name.unwrap_or_else(|| KNOWN_LATER.to_owned()),
        Name::Default => default_name(subject, &parent)?,
    };
    let id = ArmId::build(owner.as_ref(), subject.arm_type(), &name).map_err(|error| match error {
        ArmIdError::WrongOwner { .. } => invalid(OWNER, error),
        ArmIdError::Malformed(_) => invalid("spec.type", error),
        _ => invalid(if is_from_config { NAME_FROM_CONFIG } else { NAME }, error),
    })?;
    if subject.kind.scope == Scope::ResourceGroup && !lies_in_group(&id) {
        return Err(invalid(OWNER, format!("{id} would not lie directly in a resource group")));
    }
    context.admit(&id).map_err(|problem| met_at(OWNER, problem))?;
    Ok(Located { id, name_from_config: is_from_config.then_some(name) })
}

/// Whether the resource is in a group, and not attached to another resource there.
fn lies_in_group(id: &ArmId) -> bool {
    id.resource_group().is_some() && id.levels().filter(|level| level.provider.is_some()).count() == 1
}

pub(super) fn dependencies(subject: &Subject) -> Vec<Dependency> {
    let mut dependencies = Vec::new();
    if let Ok(Parent::Owner(Target::Object(owner))) = parent(subject) {
        dependencies.push(Dependency::Owner(owner));
    }
    if let Ok(Name::FromConfig(entry)) = name(subject) {
        dependencies.push(entry.dependency());
    }
    dependencies
}

fn parent(subject: &Subject) -> Result<Parent, Problem> {
    let given = &subject.spec()["owner"];
    match subject.kind.owner {
        _ if subject.kind.is_unreviewed() => generic_parent(subject, given),
        Owner::None if subject.kind.scope == Scope::Tenant => Ok(Parent::Tenant),
        Owner::None => Ok(Parent::Subscription),
        Owner::Any => Target::parse(given, OWNER, None).map(Parent::Owner),
        Owner::Kind(usual) => {
            let target = Target::parse(given, OWNER, Some(usual))?;
            // The id of any other kind is checked once it is known.
            let is_allowed = |owner: &ObjectRef| {
                (&*owner.group, &*owner.kind) == (usual.group, usual.kind)
                    || zaffre_catalog::kind(&owner.group, &owner.kind).is_some_and(Kind::is_unreviewed)
            };
            match &target {
                Target::Object(owner) if !is_allowed(owner) => {
                    Err(invalid(OWNER, format!("{owner} is neither a {} nor an ArmResource", usual.kind)))
                }
                _ => Ok(Parent::Owner(target)),
            }
        }
    }
}

fn generic_parent(subject: &Subject, owner: &Value) -> Result<Parent, Problem> {
    let usual = if let Owner::Kind(usual) = subject.kind.owner { usual } else { RESOURCE_GROUP };
    match (owner.is_null(), text(subject.spec(), "scope")) {
        (false, None) => Target::parse(owner, OWNER, Some(usual)).map(Parent::Owner),
        (false, Some(_)) => Err(invalid("spec.scope", "cannot be set together with owner")),
        (true, Some("subscription")) => Ok(Parent::Subscription),
        (true, Some("tenant")) => Ok(Parent::Tenant),
        (true, Some(_)) => Err(invalid("spec.scope", "must be subscription or tenant")),
        // A forgotten owner must not put a lock or a policy on the whole subscription.
        (true, None) => only_scope(subject).ok_or_else(|| invalid(OWNER, "give an owner, or set spec.scope")),
    }
}

/// The parent, where the catalog knows that the type can have no other.
fn only_scope(subject: &Subject) -> Option<Parent> {
    let scopes = arm::resource_type(subject.arm_type(), subject.api_version())?.scopes;
    let none = arm::Scopes::default();
    let only_tenant = (scopes == arm::Scopes { tenant: true, ..none }).then_some(Parent::Tenant);
    only_tenant.or((scopes == arm::Scopes { subscription: true, ..none }).then_some(Parent::Subscription))
}

fn name<'a>(subject: &Subject<'a>) -> Result<Name<'a>, Problem> {
    if let Some(principal) = subject.kind.principal() {
        return Ok(Name::OfPrincipal(crate::principals::name_in_id(principal, subject)));
    }
    if let Some(name) = subject.annotation(record::LINK_NAME).filter(|_| subject.arm_type() == LINK_TYPE) {
        return Ok(Name::Given(name));
    }
    let from_config = Some(&subject.spec()["azureNameFromConfig"]).filter(|given| !given.is_null());
    let is_chosen = |name: &&str| subject.annotation(record::GENERATED_NAME) != Some(name);
    let given = subject.version.fixed_name.or(text(subject.spec(), "azureName").filter(is_chosen));
    match (given, subject.annotation(record::AZURE_NAME_FROM_CONFIG), from_config) {
        (Some(_), None, Some(_)) => Err(invalid(NAME_FROM_CONFIG, "cannot be set together with azureName")),
        (Some(name), _, None) => Ok(Name::Given(name)),
        (_, Some(pinned), Some(_)) => Ok(Name::Pinned(pinned)),
        (None, None, Some(entry)) => Entry::one(Store::ConfigMap, entry, NAME_FROM_CONFIG).map(Name::FromConfig),
        (None, _, None) => Ok(Name::Default),
    }
}

fn default_name(subject: &Subject, parent: &Parent) -> Result<String, Problem> {
    let name = subject.metadata("name");
    if subject.version.default_name == DefaultName::MetadataName || Uuid::try_parse(name).is_ok() {
        return Ok(name.to_owned());
    }
    // The seed of a generated name changes with the version or with a restore.
    if let Some(stored) = subject.annotation(record::RESOURCE_ID).and_then(|id| id.parse::<ArmId>().ok()) {
        return Ok(stored.name().to_owned());
    }
    generated_name(subject, parent)
}

/// The other id that the resource at `id` may have, if its type is replaced on an edit and nobody chose its name.
///
/// A replacement creates the new resource under whichever of the two is free, so that the old one can go afterwards.
pub(crate) fn spare_id(subject: &Subject, id: &ArmId) -> Option<ArmId> {
    if subject.version.default_name == DefaultName::MetadataName || !quirks::is_replaced(subject.arm_type()) {
        return None;
    }
    let is_generated = match name(subject).ok()? {
        Name::Default => Uuid::try_parse(subject.metadata("name")).is_err(),
        // ASO stores the name that it has generated in the spec.
        Name::Given(name) => generated_name(subject, &parent(subject).ok()?).ok()? == name,
        Name::Pinned(_) | Name::OfPrincipal(_) | Name::FromConfig(_) => false,
    };
    let name = Uuid::new_v5(&UUID_NAMESPACE, id.name().to_lowercase().as_bytes()).to_string();
    ArmId::build(id.parent().as_ref(), subject.arm_type(), &name).ok().filter(|_| is_generated)
}

fn generated_name(subject: &Subject, parent: &Parent) -> Result<String, Problem> {
    let (namespace, name) = (subject.metadata("namespace"), subject.metadata("name"));
    let owner = match parent {
        Parent::Owner(Target::Object(owner)) => format!("{}/{}:{namespace}/{}", owner.group, owner.kind, owner.name),
        Parent::Owner(Target::Id(id)) if !subject.version.name.starts_with("v1api") => id.clone(),
        _ => format!("/:{namespace}/"),
    };
    let stable = format!("{owner}:{}/{}:{namespace}/{name}", subject.kind.name, subject.kind.group);
    let seed = match text(&subject.spec()["operatorSpec"], "namingConvention").map(str::to_lowercase).as_deref() {
        None | Some("stable") => stable,
        Some("random") => format!("{stable}:{}", subject.metadata("uid")),
        Some(_) => return Err(invalid("spec.operatorSpec.namingConvention", "must be stable or random")),
    };
    Ok(Uuid::new_v5(&UUID_NAMESPACE, seed.as_bytes()).to_string())
}
