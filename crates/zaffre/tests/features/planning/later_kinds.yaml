apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata: {name: plum}
spec:
  location: northeurope
---
apiVersion: managedidentity.azure.com/v1api20230131
kind: UserAssignedIdentity
metadata: {name: plum-identity}
spec:
  owner: {name: plum}
  location: northeurope
---
apiVersion: network.azure.com/v1api20240301
kind: VirtualNetwork
metadata: {name: plum-net}
spec:
  owner: {name: plum}
  location: northeurope
  addressSpace: {addressPrefixes: [10.4.0.0/16]}
---
apiVersion: network.azure.com/v1api20240301
kind: VirtualNetworksSubnet
metadata: {name: plum-subnet}
spec:
  owner: {name: plum-net}
  addressPrefix: 10.4.0.0/24
---
apiVersion: network.azure.com/v1api20240301
kind: NetworkSecurityGroup
metadata: {name: plum-rules}
spec:
  owner: {name: plum}
  location: northeurope
---
apiVersion: eventhub.azure.com/v20240101
kind: Namespace
metadata: {name: plum-events}
spec:
  owner: {name: plum}
  location: northeurope
---
apiVersion: servicebus.azure.com/v20240101
kind: Namespace
metadata: {name: plum-bus}
spec:
  owner: {name: plum}
  location: northeurope
---
apiVersion: servicebus.azure.com/v20240101
kind: NamespacesQueue
metadata: {name: orders}
spec:
  owner: {name: plum-bus}
---
apiVersion: servicebus.azure.com/v20240101
kind: QueueAuthorizationRule
metadata: {name: sender}
spec:
  owner: {name: orders}
  rights: [Send]
---
apiVersion: dbforpostgresql.azure.com/v20240801
kind: FlexibleServer
metadata: {name: plum-postgres}
spec:
  owner: {name: plum}
  location: northeurope
---
apiVersion: devices.azure.com/v20210702
kind: IotHub
metadata: {name: plum-hub}
spec:
  owner: {name: plum}
  location: northeurope
  sku: {name: S1, capacity: 1}
---
apiVersion: containerregistry.azure.com/v20230701
kind: Registry
metadata: {name: plumolder}
spec:
  owner: {name: plum}
  location: northeurope
  sku: {name: Basic}
---
apiVersion: containerregistry.azure.com/v20251101
kind: Registry
metadata: {name: plumimages}
spec:
  owner: {name: plum}
  location: northeurope
  sku: {name: Premium}
  roleAssignmentMode: AbacRepositoryPermissions
---
apiVersion: containerregistry.azure.com/v20251101
kind: RegistryCacheRule
metadata: {name: mirror}
spec:
  owner: {name: plumimages}
  sourceRepository: registry.example/base
  targetRepository: base
---
apiVersion: containerservice.azure.com/v1api20231001
kind: ManagedCluster
metadata: {name: plum-older}
spec:
  owner: {name: plum}
  location: northeurope
  dnsPrefix: plum-older
  identity: {type: SystemAssigned}
  agentPoolProfiles: [{name: system, mode: System, count: 1, vmSize: Standard_D2s_v3}]
---
apiVersion: containerservice.azure.com/v1api20231001
kind: ManagedClustersAgentPool
metadata: {name: work}
spec:
  owner: {name: plum-older}
  mode: User
  count: 2
  vmSize: Standard_D2s_v3
---
apiVersion: containerservice.azure.com/v20260501
kind: ManagedCluster
metadata: {name: plum-aks}
spec:
  owner: {name: plum}
  location: northeurope
  dnsPrefix: plum-aks
  identity: {type: SystemAssigned}
  agentPoolProfiles: [{name: system, mode: System, count: 1, vmSize: Standard_D2s_v3}]
---
apiVersion: containerservice.azure.com/v20260501
kind: IdentityBinding
metadata: {name: binding}
spec:
  owner: {name: plum-aks}
  properties:
    managedIdentity:
      resourceReference: {group: managedidentity.azure.com, kind: UserAssignedIdentity, name: plum-identity}
---
apiVersion: eventgrid.azure.com/v20250215
kind: Namespace
metadata: {name: plum-grid}
spec:
  owner: {name: plum}
  location: northeurope
  sku: {name: Standard, capacity: 2}
---
apiVersion: eventgrid.azure.com/v20250215
kind: NamespaceTopic
metadata: {name: alerts}
spec:
  owner: {name: plum-grid}
  eventRetentionInDays: 3
---
apiVersion: keyvault.azure.com/v1api20230701
kind: Vault
metadata: {name: plum-vault}
spec:
  owner: {name: plum}
  location: northeurope
  properties: {tenantId: SUBSCRIPTION, sku: {family: A, name: standard}, enableRbacAuthorization: true}
---
apiVersion: keyvault.azure.com/v20230701
kind: VaultKey
metadata: {name: signing}
spec:
  owner: {name: plum-vault}
  properties: {kty: EC, curveName: P-384}
  operatorSpec: {createMode: default, deleteMode: detach}
---
apiVersion: portal.azure.com/v20250401preview
kind: Dashboard
metadata: {name: plum-board}
spec:
  owner: {name: plum}
  location: northeurope
  properties: {lenses: [{order: 1, parts: [{position: {x: 1, "y": 2, rowSpan: 3, colSpan: 4}}]}]}
---
apiVersion: storage.azure.com/v20260601
kind: StorageAccount
metadata: {name: plumfiles}
spec:
  owner: {name: plum}
  location: northeurope
  kind: StorageV2
  sku: {name: Standard_ZRS}
  accessTier: Smart
  allowCrossTenantDelegationSas: true
---
apiVersion: web.azure.com/v20260715
kind: ServerFarm
metadata: {name: plum-plan}
spec:
  owner: {name: plum}
  location: northeurope
  sku: {name: P1v3}
---
apiVersion: web.azure.com/v20260715
kind: Site
metadata: {name: plum-site}
spec:
  owner: {name: plum}
  location: northeurope
  serverFarmReference: {group: web.azure.com, kind: ServerFarm, name: plum-plan}
  platformReleaseChannel: Extended
  aiIntegration: {mcp: {servers: [{name: tools, toolList: [search]}]}}
---
apiVersion: servicelinker.azure.com/v20240401
kind: Linker
metadata: {name: files}
spec:
  owner: {group: web.azure.com, kind: Site, name: plum-site}
  authInfo: {accessKey: {authType: accessKey, permissions: [Read]}}
  targetService:
    azureResource:
      type: AzureResource
      reference: {group: storage.azure.com, kind: StorageAccount, name: plumfiles}
---
apiVersion: sql.azure.com/v20250101
kind: ManagedInstance
metadata: {name: plum-sql}
spec:
  owner: {name: plum}
  location: northeurope
  vCores: 8
  subnetReference: {group: network.azure.com, kind: VirtualNetworksSubnet, name: plum-subnet}
---
apiVersion: sql.azure.com/v20250101
kind: ManagedInstancesDatabase
metadata: {name: ledger}
spec:
  owner: {name: plum-sql}
  location: northeurope
---
apiVersion: sql.azure.com/v20250101
kind: ManagedInstancesDatabasesTransparentDataEncryption
metadata: {name: ledger}
spec:
  owner: {name: ledger}
  state: Disabled
---
apiVersion: sql.azure.com/v20250101
kind: InstanceFailoverGroup
metadata: {name: plum-pair}
spec:
  owner: {armId: /subscriptions/SUBSCRIPTION/resourceGroups/plum/providers/Microsoft.Sql/locations/northeurope}
  partnerRegions: [{location: westeurope}]
  readWriteEndpoint: {failoverPolicy: Manual}
  managedInstancePairs:
    - primaryManagedInstanceReference: {group: sql.azure.com, kind: ManagedInstance, name: plum-sql}
      partnerManagedInstanceReference: {armId: /subscriptions/SUBSCRIPTION/resourceGroups/plum/providers/Microsoft.Sql/managedInstances/far}
---
apiVersion: redhatopenshift.azure.com/v20260901preview
kind: HcpOpenShiftCluster
metadata: {name: plum-shift}
spec:
  owner: {name: plum}
  location: northeurope
  properties:
    version: {id: '4.20'}
    platform:
      subnetReference: {group: network.azure.com, kind: VirtualNetworksSubnet, name: plum-subnet}
      networkSecurityGroupReference: {group: network.azure.com, kind: NetworkSecurityGroup, name: plum-rules}
      operatorsAuthentication:
        userAssignedIdentities:
          serviceManagedIdentityReference: &identity {group: managedidentity.azure.com, kind: UserAssignedIdentity, name: plum-identity}
          controlPlaneOperatorsReferences: {ingress: *identity}
          dataPlaneOperatorsReferences: {image-registry: *identity}
---
apiVersion: redhatopenshift.azure.com/v20260901preview
kind: HcpOpenShiftClustersNodePool
metadata: {name: workers}
spec:
  owner: {name: plum-shift}
  location: northeurope
  properties: {replicas: 2, platform: {vmSize: Standard_D8s_v3}}
---
apiVersion: redhatopenshift.azure.com/v20260901preview
kind: HcpOpenShiftClustersExternalAuth
metadata: {name: login}
spec:
  owner: {name: plum-shift}
  properties:
    issuer: {url: "https://login.example", audiences: [console]}
    claim: {mappings: {username: {claim: email}}}
