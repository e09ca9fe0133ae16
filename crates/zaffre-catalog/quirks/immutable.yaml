# What cannot change in the spec of a Cluster API kind. `src/crd/immutability.rs` explains the keys.

AzureClusterIdentity:
  fixed: [type]

AzureCluster:
  correctable: true
  fixed:
    - azureEnvironment
    - bastionSpec.azureBastion
    - cloudProviderConfigOverrides
    - controlPlaneEndpoint
    - location
    - networkSpec.apiServerLB.availabilityZones
    - networkSpec.apiServerLB.idleTimeoutInMinutes
    - networkSpec.apiServerLB.name
    - networkSpec.apiServerLB.sku
    - networkSpec.apiServerLB.type
    - networkSpec.controlPlaneOutboundLB
    - networkSpec.nodeOutboundLB.availabilityZones
    - networkSpec.nodeOutboundLB.frontendIPs
    - networkSpec.nodeOutboundLB.id
    - networkSpec.nodeOutboundLB.idleTimeoutInMinutes
    - networkSpec.nodeOutboundLB.name
    - networkSpec.nodeOutboundLB.sku
    - networkSpec.nodeOutboundLB.type
    - networkSpec.privateDNSZone
    - networkSpec.privateDNSZoneName
    - networkSpec.privateDNSZoneResourceGroup
    - networkSpec.subnets.cidrBlocks
    - networkSpec.subnets.natGateway.name
    - networkSpec.subnets.routeTable.name
    - networkSpec.subnets.securityGroup.name
    - resourceGroup
    - subscriptionID
  fields:
    bastionSpec.azureBastion: {onceSet: true, presence: true}
    bastionSpec.azureBastion.name: {implied: "$it == $name + '-azure-bastion'"}
    bastionSpec.azureBastion.publicIP.name: {implied: "$it == $name + '-azure-bastion-pip'"}
    bastionSpec.azureBastion.subnet.cidrBlocks: &bastion-range {implied: "$it == ['10.255.255.224/27']"}
    bastionSpec.azureBastion.subnet.id: &derived {implied: 'true'}
    bastionSpec.azureBastion.subnet.name: &bastion-name {implied: "$it == 'AzureBastionSubnet'"}
    bastionSpec.azureBastion.subnet.role: &bastion-role {implied: "$it == 'bastion'"}
    controlPlaneEndpoint.host: *derived
    controlPlaneEndpoint.port: {implied: 'true', zeroIsUnset: true}
    networkSpec.apiServerLB.frontendIPs:
      holds: >-
        !$spec.?networkSpec.?apiServerLB.?frontendIPs.hasValue() || $spec.networkSpec.apiServerLB.frontendIPs.all(a,
        !has(a.privateIP) || a.privateIP == '' || ($other.?networkSpec.?apiServerLB.?frontendIPs.hasValue()
        && $other.networkSpec.apiServerLB.frontendIPs.exists(b, has(b.privateIP) && b.privateIP != '')
        ? $other.networkSpec.apiServerLB.frontendIPs.exists(b, has(b.privateIP) && b.privateIP == a.privateIP)
        : a.privateIP == '10.0.0.100'))
      message: the private address cannot change
      mostItems: 16
    networkSpec.apiServerLB.idleTimeoutInMinutes: &four {implied: $it == 4}
    networkSpec.apiServerLB.name:
      implied: >-
        $it == $name + ($spec.networkSpec.apiServerLB.type == 'Internal' ? '-internal-lb' : '-public-lb')
    networkSpec.apiServerLB.sku: &standard {implied: "$it == 'Standard'"}
    networkSpec.apiServerLB.type: &public {implied: "$it == 'Public'"}
    networkSpec.controlPlaneOutboundLB: {presence: true}
    networkSpec.controlPlaneOutboundLB.backendPool.name: {implied: "$it == $name + '-outbound-lb-outboundBackendPool'"}
    networkSpec.controlPlaneOutboundLB.frontendIPs: *derived
    networkSpec.controlPlaneOutboundLB.name: {implied: "$it == $name + '-outbound-lb'"}
    networkSpec.nodeOutboundLB: {onceSet: true}
    networkSpec.nodeOutboundLB.frontendIPs:
      implied: 'true'
      unless: >-
        !$new.?networkSpec.?nodeOutboundLB.hasValue()
        || $new.networkSpec.nodeOutboundLB.frontendIPsCount != $old.networkSpec.nodeOutboundLB.frontendIPsCount
        || has($new.networkSpec.nodeOutboundLB.frontendIPs) && has($old.networkSpec.nodeOutboundLB.frontendIPs)
        && size($old.networkSpec.nodeOutboundLB.frontendIPs) != $old.networkSpec.nodeOutboundLB.frontendIPsCount
    networkSpec.nodeOutboundLB.idleTimeoutInMinutes: *four
    networkSpec.nodeOutboundLB.name: {implied: $it == $name}
    networkSpec.nodeOutboundLB.sku: *standard
    networkSpec.nodeOutboundLB.type: *public
    networkSpec.privateDNSZone: {implied: "$it == 'System'"}
    # Setting it is the way out of a ZoneNameConflict.
    networkSpec.privateDNSZoneResourceGroup:
      unless: >-
        $old.?networkSpec.?privateDNSZoneResourceGroup.orValue('') == ''
        && $old.?controlPlaneEndpoint.?host.orValue('') == ''
    networkSpec.subnets: {mostItems: 64}
    networkSpec.subnets.cidrBlocks:
      implied: &subnet-range size($it) == 1 && $it[0].startsWith('10.') && $it[0].endsWith('.0.0/16')
      # The ranges in a borrowed VNet are only a copy of Azure's.
      unless: >-
        !has($old.networkSpec.vnet) || !has($old.networkSpec.vnet.tags)
        || !('sigs.k8s.io_cluster-api-provider-azure_cluster_' + $name in $old.networkSpec.vnet.tags)
    # Only the subnets of IPv4 nodes have a gateway by default.
    networkSpec.subnets.natGateway.name:
      implied: >-
        $it.startsWith($name + '-node-natgw') || $it == $name + '-natgw' || $item.role == 'control-plane'
        || has($item.cidrBlocks) && size($item.cidrBlocks) > 1
    # The control plane shares the table of the first node subnet, whatever its name.
    networkSpec.subnets.routeTable.name:
      implied: >-
        $item.role == 'control-plane' || $it == $name + ($item.role == 'node' ? '-node-routetable' : '-routetable')
    networkSpec.subnets.securityGroup.name:
      implied: >-
        $it == $name + ($item.role == 'node' ? '-node-nsg' : $item.role == 'cluster' ? '-nsg' : '-controlplane-nsg')
    resourceGroup: {implied: $it == $name}

AzureClusterTemplate:
  template: true
  fields:
    azureEnvironment: {implied: "$it == 'AzurePublicCloud'"}
    bastionSpec.azureBastion: {presence: true}
    bastionSpec.azureBastion.subnet.cidrBlocks: *bastion-range
    bastionSpec.azureBastion.subnet.name: *bastion-name
    bastionSpec.azureBastion.subnet.role: *bastion-role
    networkSpec.apiServerLB.idleTimeoutInMinutes: *four
    networkSpec.apiServerLB.sku: *standard
    networkSpec.apiServerLB.type: *public
    networkSpec.controlPlaneOutboundLB: {presence: true}
    networkSpec.controlPlaneOutboundLB.idleTimeoutInMinutes: *four
    networkSpec.controlPlaneOutboundLB.sku: *standard
    networkSpec.controlPlaneOutboundLB.type: *public
    networkSpec.nodeOutboundLB.idleTimeoutInMinutes: *four
    networkSpec.nodeOutboundLB.sku: *standard
    networkSpec.nodeOutboundLB.type: *public
    networkSpec.subnets: {mostItems: 64, implied: "$it.all(subnet, subnet.name == '')"}
    networkSpec.subnets.cidrBlocks: {implied: *subnet-range}
    networkSpec.vnet.cidrBlocks: {implied: "$it == ['10.0.0.0/8']"}

AzureMachine:
  correctable: true
  fixed:
    - acceleratedNetworking
    - allocatePublicIP
    - capacityReservationGroupID
    - dataDisks
    - diagnostics
    - disableExtensionOperations
    - disableVMBootstrapExtension
    - enableIPForwarding
    - identity
    - image
    - networkInterfaces
    - osDisk
    - roleAssignmentName
    - securityProfile
    - spotVMOptions
    - sshPublicKey
    - subnetName
    - systemAssignedIdentityRole
    - userAssignedIdentities
    - virtualMachineScaleSetID
  fields: &machine
    # CAPZ moves this field, `subnetName` and `roleAssignmentName` into their successors.
    acceleratedNetworking: *derived
    dataDisks: {mostItems: 64}
    dataDisks.cachingType:
      implied: >-
        $it == ($item.?managedDisk.?storageAccountType.orValue('') == 'UltraSSD_LRS' ? 'None' : 'ReadWrite')
    dataDisks.lun: {implied: $it < size($spec.dataDisks)}
    diagnostics.boot.storageAccountType: {implied: "$it == 'Managed'"}
    disableVMBootstrapExtension: {onceSet: true, implied: $it}
    networkInterfaces:
      mostItems: 16
      implied: size($it) == 1 && $it[0].?privateIPConfigs.orValue(1) <= 1
    networkInterfaces.acceleratedNetworking: *derived
    networkInterfaces.privateIPConfigs: {implied: $it == 1, zeroIsUnset: true}
    networkInterfaces.subnetName: *derived
    roleAssignmentName: *derived
    spotVMOptions: {presence: true}
    spotVMOptions.evictionPolicy: {implied: "$it == (has($spec.osDisk.diffDiskSettings) ? 'Delete' : 'Deallocate')"}
    sshPublicKey: *derived
    subnetName: *derived
    systemAssignedIdentityRole.definitionID: {implied: "$it.endsWith('/b24988ac-6180-42a0-ab88-20f7382dd24c')"}
    systemAssignedIdentityRole.name: *derived
    systemAssignedIdentityRole.scope: {implied: "$it.matches('^/subscriptions/[^/]+/?$')"}

AzureMachineTemplate:
  template: true
  rotated: true
  fields: *machine

AzureManagedControlPlane:
  correctable: true
  fixed:
    - azureEnvironment
    - dnsPrefix
    - dnsServiceIP
    - httpProxyConfig
    - loadBalancerSKU
    - location
    - networkDataplane
    - networkPlugin
    - networkPolicy
    - nodeResourceGroupName
    - outboundType
    - resourceGroupName
    - sshPublicKey
    - subscriptionID
    - virtualNetwork.cidrBlock
    - virtualNetwork.name
    - virtualNetwork.resourceGroup
    - virtualNetwork.subnet.cidrBlock
    - virtualNetwork.subnet.name
  fields:
    azureEnvironment: {implied: "$it == 'AzurePublicCloud'"}
    dnsPrefix: {implied: $it == $name}
    nodeResourceGroupName:
      implied: "$it.startsWith('MC_') && $it.endsWith('_' + $name + '_' + $spec.location)"
    resourceGroupName:
      implied: "$it == object.metadata.?labels[?'cluster.x-k8s.io/cluster-name'].orValue($name)"
    # CAPZ has stored a key and a subscription where a manifest has none.
    sshPublicKey: *derived
    subscriptionID: *derived
    virtualNetwork.cidrBlock: {implied: "$it in ['10.0.0.0/8', '10.224.0.0/12']"}
    virtualNetwork.name: {implied: $it == $name}
    virtualNetwork.resourceGroup: {implied: $it == $spec.?resourceGroupName.orValue($it)}
    virtualNetwork.subnet.cidrBlock: {implied: "$it in ['10.240.0.0/16', '10.224.0.0/16']"}
    virtualNetwork.subnet.name: {implied: $it == $name}

AzureManagedMachinePool:
  correctable: true
  fixed:
    - availabilityZones
    - enableEncryptionAtHost
    - enableFIPS
    - enableNodePublicIP
    - enableUltraSSD
    - kubeletConfig
    - kubeletDiskType
    - linuxOSConfig
    - maxPods
    - name
    - nodePublicIPPrefixID
    - osDiskSizeGB
    - osDiskType
    - osType
    - scaleSetPriority
    - sku
    - subnetName
  fields:
    name: {implied: $it == $name}
    # CAPZ has stored the control plane's subnet here.
    subnetName: *derived
