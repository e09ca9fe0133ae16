//! The body of a scale set, but for its capacity and its bootstrap data.

use serde_json::{Value, json};
use zaffre_model::{Desired, FieldPath, Intent, Problem, Step};

use super::spec::ScaleSet;
use crate::machine::interfaces::{POOLS, is_dual_stack};
use crate::machine::profile::{self, FirstBoot, Source};
use crate::machine::spec::Interface;
use crate::machine::{COMPUTE_VERSION, extensions, given, items, text, without_nulls};
use crate::skus::Sku;

/// What others, such as Kubernetes' cloud provider, attach to the instances' addresses.
const ATTACHED_BY_OTHERS: [&str; 3] =
    ["applicationGatewayBackendAddressPools", "applicationSecurityGroups", "loadBalancerInboundNatPools"];
const ADDRESSES: &str = "networkProfile.networkInterfaceConfigurations.[].properties.ipConfigurations.[].properties";

/// The place of keys joined by dots below the `virtualMachineProfile`, where `[]` is every item of a list.
pub(super) fn in_profile(path: &str) -> FieldPath {
    let keys = ["properties", "virtualMachineProfile"].into_iter().chain(path.split('.'));
    FieldPath(keys.map(|key| if key == "[]" { Step::Each } else { Step::Key(key.to_owned()) }).collect())
}

/// The scale set as the pool's spec describes it. `live` is null for a scale set that does not exist.
pub(super) fn desired(set: &ScaleSet, image: &Source, size: Option<Sku<'_>>, live: &Value) -> Result<Desired, Problem> {
    let (subject, own) = (&set.subject, &set.own);
    let (spec, is_flexible) = (&subject.spec, own.is_flexible());
    let shown = &live["properties"]["virtualMachineProfile"]["networkProfile"]["networkInterfaceConfigurations"];
    let interfaces = (spec.network_interfaces.iter().enumerate())
        .map(|(index, given)| interface(set, index, given, size, &shown[index]["properties"]));
    let mut interfaces = interfaces.collect::<Result<Vec<_>, _>>()?;

    let mut ignored = Vec::from(ATTACHED_BY_OTHERS.map(|list| in_profile(&format!("{ADDRESSES}.{list}"))));
    let joined = items(&shown[0]["properties"]["ipConfigurations"][0]["properties"][POOLS]);
    let outbound = outbound_pool(set)?;
    let lacks_ours =
        outbound.as_ref().is_some_and(|ours| !joined.iter().any(|it| ours.eq_ignore_ascii_case(text(&it["id"]))));
    // The cloud provider adds its own pools, so the list is left alone while ours is in it.
    let others = joined.iter().filter(|_| lacks_ours).cloned();
    let pools = outbound.map(|id| others.chain([json!({ "id": id })]).collect::<Vec<_>>());
    interfaces[0]["properties"]["ipConfigurations"][0]["properties"][POOLS] = json!(pools);
    ignored.extend((!lacks_ours).then(|| in_profile(&format!("{ADDRESSES}.{POOLS}"))));
    // A key that nobody gave is no reason to replace the instances.
    ignored.extend((!set.has_key).then(|| in_profile("osProfile.linuxConfiguration.ssh")));

    let mut profile = machine_profile(set, image, size);
    profile["networkProfile"] = json!({ "networkApiVersion": is_flexible.then_some("2020-11-01"), "networkInterfaceConfigurations": interfaces });
    let body = json!({
        "location": own.location,
        "zones": (!set.zones.is_empty()).then_some(&set.zones),
        "sku": { "name": spec.profile.vm_size, "tier": "Standard" },
        "plan": image.plan,
        "identity": profile::identity(spec.identity, &spec.user_assigned_identities),
        "tags": subject.tags(&subject.id, Some("node")),
        "properties": {
            "orchestrationMode": if is_flexible { "Flexible" } else { "Uniform" },
            "singlePlacementGroup": false,
            "overprovision": (!is_flexible).then_some(false),
            "upgradePolicy": (!is_flexible).then(|| json!({ "mode": "Manual" })),
            "platformFaultDomainCount": own.platform_fault_domain_count.or(is_flexible.then_some(1)),
            // Azure refuses it for fewer zones.
            "zoneBalance": own.zone_balance.filter(|_| set.zones.len() > 1),
            "additionalCapabilities": spec.profile.additional_capabilities(),
            "virtualMachineProfile": profile,
        },
    });
    Ok(Desired { ignored, is_taken_over: false, ..subject.desired(&subject.id, COMPUTE_VERSION, without_nulls(body)) })
}

/// Azure keeps an identity that a write leaves out, such as one that a policy has assigned.
pub(super) fn take_back_identity(model: &mut Desired, earlier: Option<&Intent>, live: &Value) {
    let was_ours = earlier.is_some_and(|intent| intent.fingerprint.fields.iter().any(|it| it.starts_with("identity")));
    if was_ours && model.body["identity"].is_null() && live["identity"]["type"].as_str().is_some_and(|it| it != "None")
    {
        model.body["identity"] = json!({ "type": "None" });
    }
}

fn machine_profile(set: &ScaleSet, image: &Source, size: Option<Sku<'_>>) -> Value {
    let (subject, spec) = (&set.subject, &set.subject.spec);
    let mut profile = spec.profile.properties(subject.name(), image, &FirstBoot::default());
    profile["osProfile"]["computerNamePrefix"] = subject.name().into();
    profile["osProfile"]["customData"].take();
    profile["osProfile"]["allowExtensionOperations"].take();
    let storage = &mut profile["storageProfile"];
    storage["osDisk"]["name"].take();
    for disk in storage["dataDisks"].as_array_mut().into_iter().flatten().filter(|disk| disk["caching"] == "") {
        disk["caching"].take();
    }
    let watch = extensions::bootstrap_watch(subject, size);
    let all = (spec.vm_extensions.iter().chain(&watch))
        .map(|extension| json!({ "name": extension.name, "properties": extensions::properties(extension) }));
    let all: Vec<_> = all.collect();
    profile["extensionProfile"] = json!((!all.is_empty()).then(|| json!({ "extensions": all })));
    profile["scheduledEventsProfile"] = json!(set.own.template.terminate_notification_timeout.map(|minutes| {
        json!({ "terminateNotificationProfile": { "enable": true, "notBeforeTimeout": format!("PT{minutes}M") } })
    }));
    profile
}

/// Where the default of a field can no longer be told, what Azure has `shown` stays.
fn interface(
    set: &ScaleSet,
    index: usize,
    interface: &Interface,
    size: Option<Sku<'_>>,
    shown: &Value,
) -> Result<Value, Problem> {
    let layout = &set.subject.layout;
    let shown_subnet = text(&shown["ipConfigurations"][0]["properties"]["subnet"]["id"]).rsplit('/').next();
    // The cluster's only node subnet is a default, which must not move the pool when the cluster gets another.
    let default_of_set = shown_subnet.and_then(given).filter(|_| !set.names_subnet[index]);
    let subnet_name = default_of_set.or(given(&interface.subnet_name)).ok_or_else(|| {
        let message = format!(
            "spec.template.networkInterfaces[{index}].subnetName must be set, since the cluster has not exactly one \
             subnet for nodes"
        );
        Problem::invalid(message)
    })?;
    let subnet = json!({ "id": layout.subnet_id(subnet_name)? });
    let address = |name: String, version: &str, is_primary: Option<bool>| {
        let properties = json!({ "primary": is_primary, "privateIPAddressVersion": version, "subnet": subnet });
        json!({ "name": name, "properties": properties })
    };
    let mut addresses: Vec<_> = (0..interface.private_ip_configs)
        .map(|number| address(format!("ipConfig{number}"), "IPv4", (number == 0).then_some(true)))
        .collect();
    addresses.extend(is_dual_stack(layout, subnet_name).then(|| address("ipConfigv6".into(), "IPv6", Some(false))));
    let can_accelerate = size.map(|size| profile::has(size, "AcceleratedNetworkingEnabled"));
    let is_accelerated =
        interface.accelerated_networking.or(can_accelerate).or(shown["enableAcceleratedNetworking"].as_bool());
    Ok(json!({ "name": format!("{}-nic-{index}", set.subject.name()), "properties": {
        "primary": (index == 0).then_some(true),
        "enableAcceleratedNetworking": is_accelerated,
        "enableIPForwarding": true,
        "ipConfigurations": addresses,
    } }))
}

/// The id of the nodes' outbound backend pool. Unlike a lone machine, a scale set joins it even behind a NAT gateway.
fn outbound_pool(set: &ScaleSet) -> Result<Option<String>, Problem> {
    let layout = &set.subject.layout;
    let Some(balancer) = &layout.network().node_outbound_lb else { return Ok(None) };
    let id = layout.balancer_id(balancer)?;
    Ok(Some(format!("{id}/backendAddressPools/{}", balancer.backend_pool.name)))
}
