//! A machine with every default filled in, and the names that follow from it.

use serde::Deserialize;
use serde_json::Value;
use zaffre_model::{ArmId, Desired, Problem};

use super::spec::{Spec, arm_id_in};
use super::{Machine, defaults, given, profile, text};
use crate::cluster::{Layout, id_under};
use crate::tags::{self, Tags};
use crate::{Context, Memories};

const LONGEST_WINDOWS_NAME: usize = 15;
const VIRTUAL_MACHINE: &str = "Microsoft.Compute/virtualMachines";
pub(super) const AVAILABILITY_SET: &str = "Microsoft.Compute/availabilitySets";

pub(super) struct Subject {
    pub layout: Layout,
    pub spec: Spec,
    /// The id of the virtual machine, or of the scale set.
    pub id: ArmId,
    pub is_control_plane: bool,
    pub zone: Option<String>,
    /// The machines that it shares an availability set with, where it needs one.
    peers: Option<String>,
}

impl Subject {
    pub fn new(context: Context<'_>, machine: Machine<'_>, memories: &Memories) -> Result<Self, Problem> {
        let (layout, Machine { machine, azure_machine, .. }) = (Layout::new(context)?, machine);
        let mut spec = parse(&azure_machine["spec"]).map_err(|fault| Problem::invalid(format!("The spec {fault}")))?;
        layout.refuse_unless_in_group(arm_id_in(&spec.provider_id).parse().ok().as_ref())?;
        defaults::apply_own(&mut spec);
        let name = vm_name(text(&azure_machine["metadata"]["name"]), &spec);
        let mut id = id_under(&layout.group, VIRTUAL_MACHINE, &name)?;
        // An edit of `providerID` must neither give up the machine's VM nor hand it the VM of another machine.
        if !spec.provider_id.is_empty() && !memories.contains_key(&id) {
            let mut held = memories.iter().filter(|(_, memory)| memory.intent.is_some()).map(|(id, _)| id);
            id = held.find(|held| held.is_of_type(VIRTUAL_MACHINE)).cloned().unwrap_or(id);
        }
        // Cluster API copies a Machine's labels, which so outlive it.
        let label = |name: &str| {
            let key = format!("cluster.x-k8s.io/{name}");
            [machine, azure_machine].into_iter().find_map(|object| object["metadata"]["labels"][&key].as_str())
        };
        let is_control_plane = label("control-plane").is_some();
        let peers = is_control_plane.then_some("control-plane");
        let peers = peers.or_else(|| label("deployment-name")).or_else(|| label("set-name")).map(str::to_owned);
        let zone = given(text(&machine["spec"]["failureDomain"])).or(given(&spec.failure_domain)).map(str::to_owned);
        let mut subject = Self { layout, spec, id, is_control_plane, zone, peers };
        defaults::apply_placed(&mut subject);
        Ok(subject)
    }

    /// The scale set of a pool's workers. `spec` has its own defaults already.
    pub fn of_scale_set(layout: Layout, spec: Spec, id: ArmId) -> Self {
        let mut subject = Self { layout, spec, id, is_control_plane: false, zone: None, peers: None };
        defaults::apply_placed(&mut subject);
        subject
    }

    pub fn name(&self) -> &str {
        self.id.name()
    }

    /// Whether the VM has once been there. Only the spec tells, since a move loses the status.
    pub fn is_established(&self) -> bool {
        !self.spec.provider_id.is_empty()
    }

    /// Whether `providerID` names the machine's VM.
    pub fn is_named_in_spec(&self) -> bool {
        arm_id_in(&self.spec.provider_id).parse::<ArmId>().is_ok_and(|id| id == self.id)
    }

    /// The provider ID of a resource in its group, such as `virtualMachines/name`.
    ///
    /// The cloud provider gives a node this spelling, and Cluster API compares the two as text.
    pub fn provider_id_of(&self, path: &str) -> String {
        let group = &self.layout.group;
        let [subscription, group] = [group.subscription().unwrap_or_default(), group.name()].map(str::to_lowercase);
        format!("azure:///subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.Compute/{path}")
    }

    pub fn owns(&self, live: &Value) -> bool {
        self.layout.owner.own(live)
    }

    /// One of the machine's resources, which a create signs and a take-over leaves as it is.
    pub fn desired(&self, id: &ArmId, api_version: &str, body: Value) -> Desired {
        let is_taken_over = self.is_established() && self.layout.is_taken_over;
        tags::signed(&self.layout.owner, Desired { is_taken_over, ..Desired::new(id.clone(), api_version, body) })
    }

    /// The primary one comes first.
    pub fn interface_ids(&self) -> Result<Vec<ArmId>, Problem> {
        let count = self.spec.network_interfaces.len();
        let suffix = |index| if count > 1 { format!("-{index}") } else { String::new() };
        let id = |index| self.layout.network_id("networkInterfaces", &format!("{}-nic{}", self.name(), suffix(index)));
        (0..count).map(id).collect()
    }

    pub fn public_address_id(&self) -> Result<Option<ArmId>, Problem> {
        let id = || self.layout.network_id("publicIPAddresses", &format!("pip-{}", self.name()));
        self.spec.allocate_public_ip.then(id).transpose()
    }

    pub fn ssh_rule_id(&self) -> Result<Option<ArmId>, Problem> {
        let Some(balancer) = self.layout.api_balancer().filter(|_| self.is_control_plane) else { return Ok(None) };
        let balancer = self.layout.balancer_id(balancer)?;
        id_under(&balancer, "Microsoft.Network/loadBalancers/inboundNatRules", self.name()).map(Some)
    }

    pub fn disk_ids(&self) -> Result<Vec<ArmId>, Problem> {
        let suffixes = self.spec.profile.data_disks.iter().map(|disk| disk.name_suffix.as_str());
        let id =
            |suffix| id_under(&self.layout.group, "Microsoft.Compute/disks", &profile::disk_name(self.name(), suffix));
        suffixes.chain([profile::OS_DISK]).map(id).collect()
    }

    /// The availability set that it joins if the region has no zones.
    pub fn availability_set_id(&self) -> Result<Option<ArmId>, Problem> {
        let is_placed_otherwise = self.zone.is_some()
            || self.spec.profile.spot.is_some()
            || self.layout.spec.extended_location.is_some()
            || !self.spec.scale_set_id.is_empty();
        let Some(peers) = self.peers.as_ref().filter(|_| !is_placed_otherwise) else { return Ok(None) };
        id_under(&self.layout.group, AVAILABILITY_SET, &format!("{}_{peers}-as", self.layout.owner.name)).map(Some)
    }

    /// The cluster's additional tags, the machine's, and the one that the cloud provider looks for.
    pub fn additional_tags(&self) -> Tags {
        let mut tags = self.layout.spec.additional_tags.clone();
        tags.extend(self.spec.additional_tags.clone());
        tags.insert(format!("kubernetes.io_cluster_{}", self.layout.owner.name), "owned".to_owned());
        tags
    }

    pub fn tags(&self, id: &ArmId, role: Option<&str>) -> Tags {
        tags::owned(&self.layout.owner, Some(id.name()), role, &self.additional_tags())
    }
}

/// The error does not say what serde does, which could repeat a protected setting.
pub(super) fn parse(spec: &Value) -> Result<Spec, &'static str> {
    Spec::deserialize(spec).map_err(|_| "does not fit the schema of an AzureMachine")
}

fn vm_name(object_name: &str, spec: &Spec) -> String {
    if let Ok(id) = arm_id_in(&spec.provider_id).parse::<ArmId>() {
        return id.name().to_owned();
    }
    let is_too_long = spec.profile.is_windows() && object_name.len() > LONGEST_WINDOWS_NAME;
    match (object_name.get(..9), object_name.get(object_name.len().saturating_sub(5)..)) {
        (Some(start), Some(end)) if is_too_long => format!("{}-{end}", start.strip_suffix('-').unwrap_or(start)),
        _ => object_name.to_owned(),
    }
}
