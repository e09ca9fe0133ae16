//! What an AzureCluster says about its zone: CAPZ's three fields, and zaffre's annotations.

use serde_json::Value;
use zaffre_model::{ArmId, Mistake, Problem};

use super::Member;
use crate::Context;

const SUBSCRIPTION: &str = "zaffre.dev/private-dns-subscription";
/// The annotation that names the AzureClusterIdentity for the zone.
pub const IDENTITY: &str = "zaffre.dev/private-dns-identity";
pub(crate) const RECORD_NAME: &str = "zaffre.dev/private-dns-record";
pub(super) const LINKS: &str = "zaffre.dev/private-dns-links";
/// The ARM id of the record, from the time that it first resolved.
pub(crate) const READY: &str = "zaffre.dev/private-dns-ready";
/// What a newcomer has seen of the links.
pub(crate) const JOINING: &str = "zaffre.dev/private-dns-joining";
/// The ARM id of the zone, once a teardown is done with it.
pub(crate) const LEFT: &str = "zaffre.dev/private-dns-left";

/// The annotations that users set.
pub const ANNOTATIONS: [&str; 4] = [SUBSCRIPTION, IDENTITY, RECORD_NAME, LINKS];

/// The type of a private DNS zone.
pub const ZONE_TYPE: &str = "Microsoft.Network/privateDnsZones";
/// CAPZ's only record name.
pub(super) const USUAL_NAME: &str = "apiserver";
pub(super) const LONGEST_LABEL: usize = 63;
const LONGEST_HOST: usize = 253;

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub zone: ArmId,
    pub group: ArmId,
    /// The zone has CAPZ's default name and place.
    pub is_default: bool,
    /// The VNets to link; none under `links: none`.
    pub vnets: Option<Vec<ArmId>>,
    /// The record's name, where it is not for zaffre to choose.
    pub fixed_name: Option<String>,
    /// The record has resolved before.
    pub was_ready: bool,
    pub is_published: bool,
    /// The zone that a teardown is done with.
    pub left: Option<ArmId>,
    pub joining: Option<String>,
    /// A setting that contradicts the published endpoint. It must not stand in the way of a teardown.
    pub contradiction: Option<Problem>,
}

impl Settings {
    pub(super) fn read(context: Context<'_>, member: &Member) -> Result<Option<Self>, Problem> {
        let object = Object(context.azure_cluster);
        object.check()?;
        if !object.has_zone() {
            return Ok(None);
        }
        let group = object.zone_group(context.subscription)?.unwrap_or_else(|| member.group.clone());
        let zone = zone_id(&group, context)?;
        let endpoint = object.spec("/controlPlaneEndpoint/host");
        let resolved = object.id(READY);
        let published = endpoint.and_then(|host| name_in(host, zone.name()));
        let asked = object.annotation(RECORD_NAME).map(str::to_lowercase);
        let is_kept = |record: &&ArmId| record.lies_under(&zone) && (endpoint.is_some() || asked.is_none());
        let kept = resolved.as_ref().filter(is_kept).map(|record| record.name().to_lowercase());
        let fixed_name = published.or(kept).or(asked.clone());

        let contradiction = match (&resolved, &fixed_name) {
            (Some(record), _) if endpoint.is_some() && !record.lies_under(&zone) => {
                Some(format!("The published endpoint's record is {record}, and cannot move to the zone {zone}"))
            }
            (_, Some(name)) if asked.as_ref().is_some_and(|asked| asked != name) => {
                Some(format!("The endpoint fixes the record's name as {name:?}; correct or remove {RECORD_NAME}"))
            }
            (_, Some(name)) if !is_record_name(name) || name.len() + 1 + zone.name().len() > LONGEST_HOST => {
                Some(format!("{name:?} cannot be the name of a record in the zone {}", zone.name()))
            }
            _ => None,
        };
        let is_resolved = |record: &ArmId| {
            record.lies_under(&zone) && fixed_name.as_ref().is_some_and(|name| record.name().eq_ignore_ascii_case(name))
        };
        Ok(Some(Self {
            is_default: group == member.group && zone.name().eq_ignore_ascii_case(&default_name(context)),
            vnets: object.further_vnets()?.map(|further| distinct(member, further)),
            was_ready: resolved.as_ref().is_some_and(is_resolved),
            is_published: endpoint.is_some(),
            left: object.id(LEFT),
            joining: object.annotation(JOINING).map(str::to_owned),
            contradiction: contradiction.map(Problem::invalid),
            fixed_name,
            zone,
            group,
        }))
    }
}

/// The endpoint of a private cluster whose DNS is left to someone else.
pub fn default_host(context: Context<'_>) -> String {
    format!("{USUAL_NAME}.{}", zone_name(context))
}

/// The record of an AzureCluster's endpoint, once it has resolved.
pub fn resolved_record(azure_cluster: &Value) -> Option<ArmId> {
    Object(azure_cluster).id(READY)
}

/// The VNets that an AzureCluster links besides its own and its peers; none if it links none at all.
pub fn further_vnets(azure_cluster: &Value) -> Option<Vec<ArmId>> {
    Object(azure_cluster).further_vnets().ok()?
}

/// A zone that lies in another subscription, or has an identity of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delegation {
    /// An AzureClusterIdentity, as `name` or `namespace/name`; none for the cluster's own.
    pub identity: Option<String>,
    /// The zone's subscription.
    pub subscription: String,
    zone: ArmId,
    /// The zone's group, unless the cluster writes it too.
    group: Option<ArmId>,
}

impl Delegation {
    /// Whether the zone's identity signs a request for this path.
    pub fn covers(&self, url_path: &str) -> bool {
        let path = url_path.to_lowercase();
        let rest = path.strip_prefix(&self.zone.url_path().to_lowercase());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            || self.group.as_ref().is_some_and(|group| group.url_path().eq_ignore_ascii_case(url_path))
    }
}

/// Checks the zone's annotations, and says who signs the zone's requests, unless the cluster's credential does.
pub fn delegation(context: Context<'_>) -> Result<Option<Delegation>, Problem> {
    let object = Object(context.azure_cluster);
    object.check()?;
    let (identity, subscription) = (object.annotation(IDENTITY), object.annotation(SUBSCRIPTION));
    let subscription = subscription.filter(|other| !other.eq_ignore_ascii_case(context.subscription));
    if identity.is_none() && subscription.is_none() {
        return Ok(None);
    }
    let Some(group) = object.zone_group(context.subscription)? else { return Ok(None) };
    let own_group = object.spec("/resourceGroup").or(object.0["metadata"]["name"].as_str());
    let mut own_groups = own_group.into_iter().chain(object.spec("/networkSpec/vnet/resourceGroup"));
    let is_own = subscription.is_none() && own_groups.any(|own| own.eq_ignore_ascii_case(group.name()));
    Ok(Some(Delegation {
        identity: identity.map(str::to_owned),
        subscription: subscription.unwrap_or(context.subscription).to_owned(),
        zone: zone_id(&group, context)?,
        group: (!is_own).then_some(group),
    }))
}

#[derive(Clone, Copy)]
struct Object<'a>(&'a Value);

impl<'a> Object<'a> {
    fn spec(self, pointer: &str) -> Option<&'a str> {
        self.0["spec"].pointer(pointer)?.as_str().filter(|text| !text.is_empty())
    }

    /// An empty value counts as none, since that is what a template makes of a variable that is not set.
    fn annotation(self, name: &str) -> Option<&'a str> {
        self.0["metadata"]["annotations"][name].as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    fn id(self, annotation: &str) -> Option<ArmId> {
        self.annotation(annotation)?.parse().ok()
    }

    fn has_zone(self) -> bool {
        self.spec("/networkSpec/apiServerLB/type") == Some("Internal")
            && self.spec("/networkSpec/privateDNSZone") != Some("None")
    }

    fn check(self) -> Result<(), Problem> {
        let first_set = |names: &[&'static str]| names.iter().copied().find(|name| self.annotation(name).is_some());
        if let Some(name) = first_set(&ANNOTATIONS).filter(|_| !self.has_zone()) {
            let fault = format!(
                "{name} has no effect unless spec.networkSpec.apiServerLB.type is Internal and privateDNSZone is not None"
            );
            return Err(Problem::invalid(Mistake::advised(fault, "remove it")));
        }
        let has_group = self.spec("/networkSpec/privateDNSZoneResourceGroup").is_some();
        if let Some(name) = first_set(&[SUBSCRIPTION, IDENTITY]).filter(|_| !has_group) {
            return Err(Problem::invalid(format!("{name} needs spec.networkSpec.privateDNSZoneResourceGroup")));
        }
        self.check_form(SUBSCRIPTION, is_guid, "a subscription id")?;
        self.check_form(IDENTITY, is_object_name, "an AzureClusterIdentity, as NAME or NAMESPACE/NAME")?;
        self.check_form(RECORD_NAME, is_record_name, "labels of letters, digits, _ and -, joined by dots")?;
        self.further_vnets().map(drop)
    }

    fn check_form(self, name: &str, is_valid: fn(&str) -> bool, form: &str) -> Result<(), Problem> {
        let wrong = self.annotation(name).filter(|value| !is_valid(value));
        wrong.map_or(Ok(()), |value| Err(Problem::invalid(format!("{name} is {value:?}, and must be {form}"))))
    }

    fn zone_group(self, own_subscription: &str) -> Result<Option<ArmId>, Problem> {
        let Some(name) = self.spec("/networkSpec/privateDNSZoneResourceGroup") else { return Ok(None) };
        ArmId::of_subscription(self.annotation(SUBSCRIPTION).unwrap_or(own_subscription))
            .and_then(|subscription| ArmId::build(Some(&subscription), "Microsoft.Resources/resourceGroups", name))
            .map(Some)
            .map_err(|error| Problem::invalid(Mistake::new("spec.networkSpec.privateDNSZoneResourceGroup", error)))
    }

    /// The VNets to link besides CAPZ's; none if there are to be no links at all.
    fn further_vnets(self) -> Result<Option<Vec<ArmId>>, Problem> {
        let text = self.annotation(LINKS).unwrap_or_default();
        if text == "none" {
            return Ok(None);
        }
        let vnet = |item: &str| {
            (item.parse().ok().filter(|id: &ArmId| id.is_of_type("Microsoft.Network/virtualNetworks"))).ok_or_else(
                || Problem::invalid(format!("{LINKS} has {item:?}, and must be auto, none, or ARM ids of VNets")),
            )
        };
        let items = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|item| !matches!(*item, "" | "auto"));
        items.map(vnet).collect::<Result<_, _>>().map(Some)
    }
}

fn default_name(context: Context<'_>) -> String {
    format!("{}.capz.io", context.cluster_name())
}

fn zone_name(context: Context<'_>) -> String {
    let given = Object(context.azure_cluster).spec("/networkSpec/privateDNSZoneName");
    given.map_or_else(|| default_name(context), str::to_owned)
}

fn zone_id(group: &ArmId, context: Context<'_>) -> Result<ArmId, Problem> {
    ArmId::build(Some(group), ZONE_TYPE, &zone_name(context))
        .map_err(|error| Problem::invalid(Mistake::new("spec.networkSpec.privateDNSZoneName", error)))
}

/// The name of the record that answers for `host`, if that lies in the zone.
fn name_in(host: &str, zone: &str) -> Option<String> {
    let host = host.trim_end_matches('.').to_lowercase();
    match host.strip_suffix(&zone.to_lowercase())? {
        "" => Some("@".to_owned()),
        front => front.strip_suffix('.').map(str::to_owned),
    }
}

fn distinct(member: &Member, further: Vec<ArmId>) -> Vec<ArmId> {
    let mut vnets = vec![member.vnet.clone()];
    for vnet in member.peers.iter().cloned().chain(further) {
        if !vnets.contains(&vnet) {
            vnets.push(vnet);
        }
    }
    vnets
}

pub(crate) fn is_guid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

fn is_object_name(text: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c))
    };
    text.splitn(2, '/').all(is_name)
}

fn is_record_name(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=LONGEST_LABEL).contains(&label.len())
            && label.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    text == "@" || text.split('.').all(is_label)
}
