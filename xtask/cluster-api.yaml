# The kinds to take from CAPZ's CRD files, and where zaffre's schemas differ. See docs/catalog.md.
kinds:
  - AzureASOManagedCluster
  - AzureASOManagedClusterTemplate
  - AzureASOManagedControlPlane
  - AzureASOManagedControlPlaneTemplate
  - AzureASOManagedMachinePool
  - AzureASOManagedMachinePoolTemplate
  - AzureCluster
  - AzureClusterIdentity
  - AzureClusterTemplate
  - AzureMachine
  - AzureMachinePool
  - AzureMachinePoolMachine
  - AzureMachineTemplate
  - AzureManagedCluster
  - AzureManagedClusterTemplate
  - AzureManagedControlPlane
  - AzureManagedControlPlaneTemplate
  - AzureManagedMachinePool
  - AzureManagedMachinePoolTemplate

fields:
  # CAPZ requires these only after its webhook has filled them in.
  AzureClusterTemplate.spec.template.spec.location: {optional: true}
  AzureMachineTemplate.spec.template.spec.vmSize: {optional: true}
  AzureManagedControlPlaneTemplate.spec.template.spec.location: {optional: true}
  AzureManagedControlPlaneTemplate.spec.template.spec.version: {optional: true}
  '*.resourceGroupName': {optional: true}
  '*.virtualNetwork.name': {optional: true}
  '*.virtualNetwork.subnet.name': {optional: true}
  '*.vnet.name': {optional: true}
  '*.securityGroup.name': {optional: true}
  '*.routeTable.name': {optional: true}
  '*.natGateway.name': {optional: true}
  '*.natGateway.ip.name': {optional: true}
  '*.publicIP.name': {optional: true}
  '*.securityRules.description': {optional: true}
  '*.securityRules.direction': {default: Inbound}
  '*.azureBastion.subnet.name': {default: AzureBastionSubnet}
  '*.azureBastion.subnet.role': {default: bastion}

  # A key needs a default to be optional. The role tells apart subnets that have no name.
  '*.subnets': {listKeys: [name, role]}
  '*.subnets.name': {default: ''}
  # Atomic in CAPZ, where applying a manifest again conflicts with the defaults that were stored in the items.
  '*.dataDisks': {listKeys: [nameSuffix]}
  '*.peerings': {listKeys: [remoteVnetName]}
  '*.frontendIPs': {listKeys: [name]}

  AzureCluster.spec.azureEnvironment: {default: AzurePublicCloud}
  AzureCluster.spec.networkSpec.apiServerLB.idleTimeoutInMinutes: {default: 4}
  AzureCluster.spec.networkSpec.apiServerLB.sku: {default: Standard}
  AzureCluster.spec.networkSpec.apiServerLB.type: {default: Public}
  AzureCluster.spec.networkSpec.controlPlaneOutboundLB.frontendIPsCount: {default: 1}
  AzureCluster.spec.networkSpec.controlPlaneOutboundLB.idleTimeoutInMinutes: {default: 4}
  AzureCluster.spec.networkSpec.controlPlaneOutboundLB.sku: {default: Standard}
  AzureCluster.spec.networkSpec.controlPlaneOutboundLB.type: {default: Public}
  AzureCluster.spec.networkSpec.nodeOutboundLB.frontendIPsCount: {default: 1}
  AzureCluster.spec.networkSpec.nodeOutboundLB.idleTimeoutInMinutes: {default: 4}
  AzureCluster.spec.networkSpec.nodeOutboundLB.sku: {default: Standard}
  AzureCluster.spec.networkSpec.nodeOutboundLB.type: {default: Public}
  AzureMachine.spec.diagnostics: {default: {}}
  AzureMachine.spec.diagnostics.boot: {default: {storageAccountType: Managed}}

added:
  # CAPZ has neither of these.
  '*.peerings.subscriptionID': {type: string}
  '*.subnets.natGateway.disabled': {type: boolean}

  # From CAPZ's pull request 6274. Giant Swarm's fork, where the field began, spells the addresses in the second way.
  AzureCluster.spec.networkSpec.apiServerLB.privateLinks:
    type: array
    items:
      type: object
      required: [lbFrontendIPConfigNames, name]
      properties:
        name: {type: string}
        lbFrontendIPConfigNames: &texts {type: array, items: {type: string}}
        allowedSubscriptions: *texts
        autoApprovedSubscriptions: *texts
        enableProxyProtocol: {type: boolean}
        natIPConfigurations: &addresses
          type: array
          items:
            type: object
            required: [allocationMethod, subnet]
            properties:
              allocationMethod: {type: string, enum: [Static, Dynamic]}
              privateIPAddress: {type: string}
              subnet: {type: string}
        natIpConfigurations: *addresses
