# An update sends back every writable field that Azure shows and the spec does not set. These are the exceptions.
# Paths start at the body's root, and `[]` stands for each item of a list. In one rule it means the same item.
#
# In a source, `azurerm` is hashicorp/terraform-provider-azurerm at 69697b7, with files under internal/services.
# `recordings` are settled answers of real Azure from the tests of Azure Service Operator.
# What is `model-labelled` comes from a model's general knowledge, and no source confirms it.

# A list item that has no `name` is known by these keys to be the same item after an edit.
itemKeys: [id, objectId, lun, service, category, categoryGroup, locationName, hostName, server]

# A write may give a value to only one of these sibling keys, so the others are not carried when the spec sets one.
# They come from azurerm's network/subnet_resource.go and network/network_security_rule_resource.go.
exclusiveKeys:
  - [addressPrefix, addressPrefixes]
  - [sourcePortRange, sourcePortRanges]
  - [destinationPortRange, destinationPortRanges]
  - [sourceAddressPrefix, sourceAddressPrefixes, sourceApplicationSecurityGroups]
  - [destinationAddressPrefix, destinationAddressPrefixes, destinationApplicationSecurityGroups]

# A block that has one of these keys only points at its secret, so it is carried although it is listed under `hidesSecret`.
secretReferences: [keyVaultUrl, identity]

everyType:
  source: ARM's type definitions mostly flag createMode write-only; recordings of plans, scale sets and MariaDB show SKU fields that Azure filled in
  createOnly: [properties.createMode]
  follows: { sku.tier: [sku.name], sku.size: [sku.name], sku.family: [sku.name] }

types:
  Microsoft.ApiManagement/service:
    source: azurerm apimanagement/api_management_resource.go (restore); the rest is model-labelled
    createOnly: [properties.restore]
    keptIfOmitted: [properties.privateEndpointConnections]
    follows:
      properties.virtualNetworkConfiguration: [properties.virtualNetworkType]
  Microsoft.ApiManagement/service/apis:
    source: model-labelled
    createOnly: [properties.sourceApiId]
  Microsoft.ApiManagement/service/certificates:
    source: azurerm apimanagement/api_management_workspace_certificate_resource.go clears each for a workspace; that they exclude each other is model-labelled
    exclusive:
      - [properties.data, properties.keyVault]
  Microsoft.ApiManagement/service/namedValues:
    source: model-labelled
    exclusive:
      - [properties.value, properties.keyVault]
  Microsoft.App/containerApps:
    source: azurerm containerapps/container_app_resource.go (secrets); microsoft/azure-container-apps issue 1278 (suffix)
    # Leaving the secrets out removes them. Only the action listSecrets gives their values.
    hidesSecret: ["properties.configuration.secrets[]"]
    follows:
      # A changed template makes a new revision, whose suffix must not have been used before.
      properties.template.revisionSuffix: [properties.template]
  Microsoft.App/jobs:
    source: azurerm containerapps/container_app_job_resource.go (secrets); the triggers are model-labelled
    hidesSecret: ["properties.configuration.secrets[]"]
    follows:
      properties.configuration.eventTriggerConfig: [properties.configuration.triggerType]
      properties.configuration.manualTriggerConfig: [properties.configuration.triggerType]
      properties.configuration.scheduleTriggerConfig: [properties.configuration.triggerType]
  Microsoft.App/managedEnvironments:
    source: azurerm containerapps/container_app_environment_custom_domain_resource.go
    # The destination beside this block is still carried, so that logging is never turned off unasked.
    hidesSecret: [properties.appLogsConfiguration.logAnalyticsConfiguration]
  Microsoft.Authorization/roleAssignments:
    source: model-labelled
    follows:
      properties.principalType: [properties.principalId]
  Microsoft.Cache/redis:
    source: Azure/azure-cli redis/custom.py; azurerm redis/redis_cache_resource.go; MicrosoftDocs/azure-docs pull request 103743
    # Azure shows these with `AccountKey=[key hidden]`.
    hidesSecret:
      - properties.redisConfiguration.aof-storage-connection-string-0
      - properties.redisConfiguration.aof-storage-connection-string-1
      - properties.redisConfiguration.rdb-storage-connection-string
    follows:
      properties.redisConfiguration.maxfragmentationmemory-reserved: [properties.sku]
      properties.redisConfiguration.maxmemory-delta: [properties.sku]
      properties.redisConfiguration.maxmemory-reserved: [properties.sku]
      properties.replicasPerMaster: [properties.replicasPerPrimary]
      properties.replicasPerPrimary: [properties.replicasPerMaster]
  Microsoft.CognitiveServices/accounts:
    source: ARM's type definition flags restore write-only; that it counts only at creation is model-labelled
    createOnly: [properties.restore]
  Microsoft.CognitiveServices/accounts/deployments:
    source: recordings show currentCapacity unasked; the rules are model-labelled
    keptIfOmitted: [properties.currentCapacity]
    follows:
      properties.model.version: [properties.model.name]
    grows:
      - field: properties.model.version
        way: any
        while: properties.versionUpgradeOption
        is: [OnceNewDefaultVersionAvailable, OnceCurrentVersionExpired]
  Microsoft.Compute/disks:
    source: recordings show the tier and the limits unasked; what they follow is model-labelled
    follows:
      properties.tier: [properties.diskSizeGB, sku.name]
      # These do not follow the size, since the owner of an Ultra or Premium v2 disk chooses them.
      properties.diskIOPSReadWrite: [sku.name, properties.tier]
      properties.diskMBpsReadWrite: [sku.name, properties.tier]
      properties.diskIOPSReadOnly: [sku.name]
      properties.diskMBpsReadOnly: [sku.name]
      properties.diskAccessId: [properties.networkAccessPolicy]
  Microsoft.Compute/virtualMachines:
    source: azurerm compute/linux_virtual_machine_resource.go (hosts); the rest is model-labelled
    follows:
      properties.billingProfile: [properties.priority]
      properties.evictionPolicy: [properties.priority]
      properties.hardwareProfile.vmSizeProperties: [properties.hardwareProfile.vmSize]
      # These describe the attached disk, and are wrong for another one.
      properties.storageProfile.osDisk.name: &osDisk [properties.storageProfile.osDisk.managedDisk.id]
      properties.storageProfile.osDisk.diskSizeGB: *osDisk
      properties.storageProfile.osDisk.managedDisk.storageAccountType: *osDisk
      properties.storageProfile.dataDisks[].name: &dataDisk ["properties.storageProfile.dataDisks[].managedDisk.id"]
      properties.storageProfile.dataDisks[].diskSizeGB: *dataDisk
      properties.storageProfile.dataDisks[].managedDisk.storageAccountType: *dataDisk
    exclusive:
      - [properties.host, properties.hostGroup]
      - - properties.storageProfile.imageReference.publisher
        - properties.storageProfile.imageReference.id
        - properties.storageProfile.imageReference.sharedGalleryImageId
        - properties.storageProfile.imageReference.communityGalleryImageId
      - - properties.storageProfile.imageReference.offer
        - properties.storageProfile.imageReference.id
        - properties.storageProfile.imageReference.sharedGalleryImageId
        - properties.storageProfile.imageReference.communityGalleryImageId
      - - properties.storageProfile.imageReference.sku
        - properties.storageProfile.imageReference.id
        - properties.storageProfile.imageReference.sharedGalleryImageId
        - properties.storageProfile.imageReference.communityGalleryImageId
      - - properties.storageProfile.imageReference.version
        - properties.storageProfile.imageReference.id
        - properties.storageProfile.imageReference.sharedGalleryImageId
        - properties.storageProfile.imageReference.communityGalleryImageId
  Microsoft.Compute/virtualMachineScaleSets:
    source: azurerm compute/linux_virtual_machine_scale_set_resource.go (an image by id or by name); the rest is model-labelled
    follows:
      properties.virtualMachineProfile.hardwareProfile.vmSizeProperties: [sku.name]
    grows: &autoscaled
      - { field: sku.capacity, way: any, elsewhere: autoscaleSetting }
    exclusive:
      - - properties.virtualMachineProfile.storageProfile.imageReference.publisher
        - properties.virtualMachineProfile.storageProfile.imageReference.id
        - properties.virtualMachineProfile.storageProfile.imageReference.sharedGalleryImageId
        - properties.virtualMachineProfile.storageProfile.imageReference.communityGalleryImageId
      - - properties.virtualMachineProfile.storageProfile.imageReference.offer
        - properties.virtualMachineProfile.storageProfile.imageReference.id
        - properties.virtualMachineProfile.storageProfile.imageReference.sharedGalleryImageId
        - properties.virtualMachineProfile.storageProfile.imageReference.communityGalleryImageId
      - - properties.virtualMachineProfile.storageProfile.imageReference.sku
        - properties.virtualMachineProfile.storageProfile.imageReference.id
        - properties.virtualMachineProfile.storageProfile.imageReference.sharedGalleryImageId
        - properties.virtualMachineProfile.storageProfile.imageReference.communityGalleryImageId
      - - properties.virtualMachineProfile.storageProfile.imageReference.version
        - properties.virtualMachineProfile.storageProfile.imageReference.id
        - properties.virtualMachineProfile.storageProfile.imageReference.sharedGalleryImageId
        - properties.virtualMachineProfile.storageProfile.imageReference.communityGalleryImageId
  Microsoft.Compute/virtualMachineScaleSets/virtualMachines:
    source: cilium/cilium pull request 19697
    # Sending it back needs rights on the image's gallery.
    keptIfOmitted: [properties.storageProfile.imageReference]
  Microsoft.ContainerInstance/containerGroups:
    source: azurerm containers/container_group_resource.go (storage and workspace keys); the other two are model-labelled
    hidesSecret:
      - properties.diagnostics.logAnalytics
      - properties.imageRegistryCredentials[]
      - properties.volumes[].azureFile
      - properties.volumes[].secret
  Microsoft.ContainerService/managedClusters:
    source: azurerm containers/kubernetes_cluster_resource.go and kubernetes_cluster_node_pool_resource.go (outbound choices, counts, node image); identity, AAD, address ranges, policy and versions are model-labelled
    # AKS wants a version for all pools or for none (Azure/AKS pull request 2889). A pool that the spec lists with no
    # version follows the control plane, and the others keep theirs.
    allOrNone:
      properties.agentPoolProfiles[].orchestratorVersion: properties.kubernetesVersion
    # The support plan does not follow the tier, so that a lower tier cannot end long-term support unasked.
    keptIfOmitted:
      - properties.agentPoolProfiles[].nodeImageVersion
      - properties.networkProfile.loadBalancerProfile.effectiveOutboundIPs
      - properties.networkProfile.natGatewayProfile.effectiveOutboundIPs
    follows:
      properties.aadProfile.clientAppID: [properties.aadProfile.managed]
      properties.aadProfile.serverAppID: [properties.aadProfile.managed]
      properties.aadProfile.serverAppSecret: [properties.aadProfile.managed]
      properties.agentPoolProfiles[].maxCount: ["properties.agentPoolProfiles[].enableAutoScaling"]
      properties.agentPoolProfiles[].minCount: ["properties.agentPoolProfiles[].enableAutoScaling"]
      properties.agentPoolProfiles[].orchestratorVersion: [properties.kubernetesVersion]
      properties.networkProfile.loadBalancerProfile: [properties.networkProfile.outboundType]
      properties.networkProfile.natGatewayProfile: [properties.networkProfile.outboundType]
      properties.networkProfile.networkPolicy: [properties.networkProfile.networkDataplane]
      # Azure shows both forms of a range and accepts both while they agree.
      properties.networkProfile.podCidr: [properties.networkProfile.podCidrs]
      properties.networkProfile.podCidrs: [properties.networkProfile.podCidr]
      properties.networkProfile.serviceCidr: [properties.networkProfile.serviceCidrs]
      properties.networkProfile.serviceCidrs: [properties.networkProfile.serviceCidr]
      # Azure accepts this block without its secret.
      properties.servicePrincipalProfile: [identity.type]
    exclusive:
      - - properties.networkProfile.loadBalancerProfile.managedOutboundIPs
        - properties.networkProfile.loadBalancerProfile.outboundIPPrefixes
        - properties.networkProfile.loadBalancerProfile.outboundIPs
    grows:
      - field: properties.kubernetesVersion
        way: version
        while: properties.autoUpgradeProfile.upgradeChannel
        is: [patch, stable, rapid]
      - field: properties.agentPoolProfiles[].orchestratorVersion
        way: version
        while: properties.autoUpgradeProfile.upgradeChannel
        is: [patch, stable, rapid]
  Microsoft.ContainerService/managedClusters/agentPools:
    source: azurerm containers/kubernetes_cluster_node_pool_resource.go; kubernetes-sigs/cluster-api-provider-azure issue 1883 (a lower version is refused)
    keptIfOmitted: [properties.nodeImageVersion]
    follows:
      properties.maxCount: [properties.enableAutoScaling]
      properties.minCount: [properties.enableAutoScaling]
    grows:
      - field: properties.orchestratorVersion
        way: version
        elsewhere: parent
        while: properties.autoUpgradeProfile.upgradeChannel
        is: [patch, stable, rapid]
  Microsoft.DBforMariaDB/servers:
    source: recordings show sku.capacity unasked; growth is model-labelled
    follows:
      sku.capacity: [sku.name]
    grows:
      - { field: properties.storageProfile.storageMB, way: number, while: properties.storageProfile.storageAutogrow, is: [Enabled] }
  Microsoft.DBforMySQL/flexibleServers:
    source: azurerm mysql/mysql_flexible_server_resource.go (zones); recordings show iops unasked; the rest is model-labelled
    createOnly: [properties.importSourceProperties, properties.restorePointInTime, properties.sourceServerResourceId]
    # Writing the role is the command that promotes a replica.
    keptIfOmitted: [properties.replicationRole]
    follows:
      properties.highAvailability.standbyAvailabilityZone: [properties.highAvailability.mode]
      properties.storage.iops: [sku.name, properties.storage.storageSizeGB, properties.storage.autoIoScaling]
    grows:
      - { field: properties.storage.storageSizeGB, way: number, while: properties.storage.autoGrow, is: [Enabled] }
      - { field: properties.storage.iops, way: number, while: properties.storage.autoGrow, is: [Enabled], canShrink: true }
      - &zone { field: properties.availabilityZone, way: any, while: properties.highAvailability.mode, is: [ZoneRedundant] }
      - &standbyZone
        field: properties.highAvailability.standbyAvailabilityZone
        way: any
        while: properties.highAvailability.mode
        is: [ZoneRedundant]
  Microsoft.DBforPostgreSQL/flexibleServers:
    source: azurerm postgres/postgresql_flexible_server_resource.go (sources, tier, zones); recordings show iops and the roles unasked; growth and leaving out the roles are model-labelled
    createOnly: [properties.pointInTimeUTC, properties.sourceServerResourceId]
    # Writing a role is the command that promotes a replica.
    keptIfOmitted: [properties.replica, properties.replicationRole]
    follows:
      properties.highAvailability.standbyAvailabilityZone: [properties.highAvailability.mode]
      properties.storage.iops: [properties.storage.storageSizeGB, properties.storage.tier, properties.storage.type]
      properties.storage.tier: [properties.storage.storageSizeGB, properties.storage.type]
    grows:
      - { field: properties.storage.storageSizeGB, way: number, while: properties.storage.autoGrow, is: [Enabled] }
      # A grown disk gets the tier of its new size, and tiers are not numbers.
      - { field: properties.storage.tier, way: any, while: properties.storage.autoGrow, is: [Enabled] }
      - { field: properties.storage.iops, way: number, while: properties.storage.autoGrow, is: [Enabled], canShrink: true }
      - *zone
      - *standbyZone
  Microsoft.Devices/IotHubs: &endpointConnections
    source: model-labelled
    # The connections belong to their private endpoints.
    keptIfOmitted: [properties.privateEndpointConnections]
  Microsoft.DocumentDB/databaseAccounts:
    source: Azure/azure-rest-api-specs pull request 9897 (the parameters define a restore); the rest is model-labelled
    # azurerm repeats these in an update, and no recording shows whether Azure needs that.
    createOnly: [properties.restoreParameters]
    keptIfOmitted: [properties.backupPolicy.migrationState, properties.customerManagedKeyStatus]
    follows:
      properties.backupPolicy.continuousModeProperties: [properties.backupPolicy.type]
      properties.backupPolicy.periodicModeProperties: [properties.backupPolicy.type]
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases: &restored
    source: model-labelled
    createOnly: [properties.resource.createMode, properties.resource.restoreParameters]
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/collections: *restored
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/collections/throughputSettings: &throughput
    source: recordings of updates send only one, and Azure shows a throughput beside autoscale settings
    exclusive:
      - [properties.resource.throughput, properties.resource.autoscaleSettings]
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/throughputSettings: *throughput
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases: *restored
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers: *restored
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers/throughputSettings: *throughput
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/throughputSettings: *throughput
  Microsoft.DocumentDB/mongoClusters:
    source: ARM's type definition flags both write-only; that they count only at creation is model-labelled
    createOnly: [properties.replicaParameters, properties.restoreParameters]
  Microsoft.EventHub/namespaces:
    source: azurerm eventhub/eventhub_namespace_resource.go, which cites its issue 10244 (the maximum); the rest is model-labelled
    keptIfOmitted: [properties.privateEndpointConnections]
    follows:
      properties.maximumThroughputUnits: [properties.isAutoInflateEnabled]
    grows:
      - { field: sku.capacity, way: number, while: properties.isAutoInflateEnabled, is: [true], canShrink: true }
  Microsoft.EventHub/namespaces/eventhubs:
    source: azurerm eventhub/eventhub_resource.go; recordings show the hours unasked
    follows:
      properties.messageRetentionInDays: [properties.retentionDescription]
      properties.retentionDescription.retentionTimeInHours:
        [properties.messageRetentionInDays, properties.retentionDescription.cleanupPolicy]
      properties.retentionDescription.tombstoneRetentionTimeInHours: [properties.retentionDescription.cleanupPolicy]
  Microsoft.Insights/components:
    source: recordings show IngestionMode unasked; what it follows is model-labelled
    follows:
      properties.IngestionMode: [properties.WorkspaceResourceId]
  Microsoft.Insights/dataCollectionRuleAssociations:
    source: azurerm monitor/monitor_data_collection_rule_association_resource.go clears each; that they exclude each other is model-labelled
    exclusive:
      - [properties.dataCollectionEndpointId, properties.dataCollectionRuleId]
  Microsoft.KeyVault/vaults:
    source: ARM's type definition does not flag these read-only; that Azure alone sets them is model-labelled
    keptIfOmitted: [properties.provisioningState, properties.vaultUri]
  Microsoft.KubernetesConfiguration/extensions:
    source: model-labelled
    follows:
      properties.version: [properties.autoUpgradeMinorVersion]
  Microsoft.Network/applicationGateways:
    source: azurerm network/application_gateway_resource.go (listeners, redirects); the SKU, TLS policy, address and picked host names are model-labelled
    follows:
      properties.sku.tier: [properties.sku.name]
      properties.sslPolicy.cipherSuites: [properties.sslPolicy.policyType, properties.sslPolicy.policyName]
      properties.sslPolicy.minProtocolVersion: [properties.sslPolicy.policyType, properties.sslPolicy.policyName]
      properties.sslPolicy.policyName: [properties.sslPolicy.policyType]
      properties.backendHttpSettingsCollection[].properties.hostName:
        - properties.backendHttpSettingsCollection[].properties.pickHostNameFromBackendAddress
      properties.frontendIPConfigurations[].properties.privateIPAddress:
        - properties.frontendIPConfigurations[].properties.subnet
      properties.probes[].properties.host:
        - properties.probes[].properties.pickHostNameFromBackendHttpSettings
    exclusive:
      - [properties.sku.capacity, properties.autoscaleConfiguration]
      - - properties.httpListeners[].properties.hostName
        - properties.httpListeners[].properties.hostNames
      - - properties.redirectConfigurations[].properties.targetListener
        - properties.redirectConfigurations[].properties.targetUrl
      - - properties.requestRoutingRules[].properties.redirectConfiguration
        - properties.requestRoutingRules[].properties.backendAddressPool
      - - properties.requestRoutingRules[].properties.redirectConfiguration
        - properties.requestRoutingRules[].properties.backendHttpSettings
      - - properties.urlPathMaps[].properties.defaultRedirectConfiguration
        - properties.urlPathMaps[].properties.defaultBackendAddressPool
      - - properties.urlPathMaps[].properties.defaultRedirectConfiguration
        - properties.urlPathMaps[].properties.defaultBackendHttpSettings
      - - properties.urlPathMaps[].properties.pathRules[].properties.redirectConfiguration
        - properties.urlPathMaps[].properties.pathRules[].properties.backendAddressPool
      - - properties.urlPathMaps[].properties.pathRules[].properties.redirectConfiguration
        - properties.urlPathMaps[].properties.pathRules[].properties.backendHttpSettings
  Microsoft.Network/dnsZones/A:
    source: azurerm dns/dns_a_record_resource.go
    exclusive:
      - [properties.ARecords, properties.targetResource]
  Microsoft.Network/dnsZones/AAAA:
    source: azurerm dns/dns_aaaa_record_resource.go
    exclusive:
      - [properties.AAAARecords, properties.targetResource]
  Microsoft.Network/dnsZones/CNAME:
    source: azurerm dns/dns_cname_record_resource.go
    exclusive:
      - [properties.CNAMERecord, properties.targetResource]
  Microsoft.Network/loadBalancers:
    source: recordings show privateIPAddress unasked; the rules are model-labelled
    follows:
      properties.frontendIPConfigurations[].properties.privateIPAddress:
        - properties.frontendIPConfigurations[].properties.subnet
        - properties.frontendIPConfigurations[].properties.publicIPAddress
      # Azure shows a rule's pool in both forms.
      properties.loadBalancingRules[].properties.backendAddressPool:
        - properties.loadBalancingRules[].properties.backendAddressPools
      properties.loadBalancingRules[].properties.backendAddressPools:
        - properties.loadBalancingRules[].properties.backendAddressPool
      properties.probes[].properties.requestPath:
        - properties.probes[].properties.protocol
    exclusive:
      - - properties.frontendIPConfigurations[].properties.publicIPAddress
        - properties.frontendIPConfigurations[].properties.publicIPPrefix
        - properties.frontendIPConfigurations[].properties.subnet
  Microsoft.Network/networkInterfaces:
    source: recordings show privateIPAddress unasked; what it follows is model-labelled
    follows:
      properties.ipConfigurations[].properties.privateIPAddress:
        - properties.ipConfigurations[].properties.subnet.id
  Microsoft.Network/publicIPAddresses:
    source: recordings show fqdn unasked; what it follows is model-labelled
    follows:
      properties.dnsSettings.fqdn: [properties.dnsSettings.domainNameLabel]
  Microsoft.Network/routeTables:
    source: model-labelled
    follows:
      properties.routes[].properties.nextHopIpAddress: ["properties.routes[].properties.nextHopType"]
  Microsoft.Network/routeTables/routes:
    source: model-labelled
    follows:
      properties.nextHopIpAddress: [properties.nextHopType]
  Microsoft.Network/trafficmanagerprofiles/AzureEndpoints:
    source: recordings show both unasked; what they follow is model-labelled
    follows:
      properties.endpointLocation: [properties.targetResourceId]
      properties.target: [properties.targetResourceId]
  Microsoft.Network/virtualNetworkGateways:
    source: recordings show the migration status unasked; the rules are model-labelled
    keptIfOmitted: [properties.virtualNetworkGatewayMigrationStatus]
    follows:
      properties.sku.tier: [properties.sku.name]
  Microsoft.Network/virtualNetworks/subnets:
    source: azurerm network/subnet_resource.go
    follows:
      properties.addressPrefix: [properties.ipamPoolPrefixAllocations]
      properties.addressPrefixes: [properties.ipamPoolPrefixAllocations]
  Microsoft.Network/virtualNetworks/virtualNetworkPeerings:
    source: recordings show all four unasked; that leaving them out loses nothing is model-labelled
    keptIfOmitted:
      - properties.peeringState
      - properties.peeringSyncLevel
      - properties.remoteAddressSpace
      - properties.remoteVirtualNetworkAddressSpace
  Microsoft.OperationalInsights/workspaces:
    source: recordings show provisioningState unasked; the reservation is model-labelled
    keptIfOmitted: [properties.provisioningState]
    follows:
      properties.sku.capacityReservationLevel: [properties.sku.name]
  Microsoft.Relay/namespaces: *endpointConnections
  Microsoft.ServiceBus/namespaces: *endpointConnections
  Microsoft.ServiceBus/namespaces/topics/subscriptions/rules:
    source: recordings show a SQL filter unasked; that a rule has only one filter is model-labelled
    exclusive:
      - [properties.sqlFilter, properties.correlationFilter]
  Microsoft.Sql/servers:
    source: azurerm mssql/mssql_server_resource.go (a PUT cannot change Entra-only sign-in); recordings show retentionDays as -1, and Azure/azure-cli issue 32741 its refusal; that both are kept is model-labelled
    keptIfOmitted: [properties.administrators, properties.retentionDays]
  Microsoft.Sql/servers/databases:
    source: ARM's type definition flags the sources write-only; azurerm mssql/mssql_database_resource.go (pool, maintenance); the rest is model-labelled
    createOnly:
      - properties.longTermRetentionBackupResourceId
      - properties.recoverableDatabaseId
      - properties.recoveryServicesRecoveryPointId
      - properties.restorableDroppedDatabaseId
      - properties.restorePointInTime
      - properties.sampleName
      - properties.sourceDatabaseDeletionDate
      - properties.sourceDatabaseId
      - properties.sourceResourceId
    # These two steer a migration to Hyperscale.
    keptIfOmitted: [properties.manualCutover, properties.performCutover]
    follows:
      sku: [properties.elasticPoolId]
      sku.capacity: &offer [sku.name, sku.tier, properties.elasticPoolId]
      properties.autoPauseDelay: *offer
      properties.highAvailabilityReplicaCount: *offer
      properties.licenseType: *offer
      properties.maxSizeBytes: *offer
      properties.readScale: *offer
      properties.minCapacity: [sku.name, sku.tier, sku.capacity, properties.elasticPoolId]
      properties.elasticPoolId: [sku.name]
      properties.maintenanceConfigurationId: [properties.elasticPoolId]
  Microsoft.Sql/servers/elasticPools:
    source: recordings show maxSizeBytes unasked; the rules are model-labelled
    follows:
      sku.capacity: [sku.name]
      properties.licenseType: [sku.name]
      properties.maxSizeBytes: [sku.name]
      properties.perDatabaseSettings: [sku.name]
  Microsoft.Sql/servers/failoverGroups:
    source: model-labelled
    follows:
      properties.readWriteEndpoint.failoverWithDataLossGracePeriodMinutes: [properties.readWriteEndpoint.failoverPolicy]
  Microsoft.Storage/storageAccounts:
    source: azurerm storage/storage_account_resource.go (large shares); the rest is model-labelled
    # Azure refuses `Disabled` even where it shows it, and `Enabled` cannot be undone.
    keptIfOmitted: [properties.largeFileSharesState]
    follows:
      properties.azureFilesIdentityBasedAuthentication.activeDirectoryProperties:
        - properties.azureFilesIdentityBasedAuthentication.directoryServiceOptions
      properties.encryption.identity: [properties.encryption.keySource]
      properties.encryption.keyvaultproperties: [properties.encryption.keySource]
      properties.encryption.keyvaultproperties.keyversion:
        - properties.encryption.keyvaultproperties.keyname
        - properties.encryption.keyvaultproperties.keyvaulturi
  Microsoft.Synapse/workspaces: *endpointConnections
  Microsoft.Web/serverfarms:
    source: model-labelled
    grows: *autoscaled
  Microsoft.Web/sites:
    source: pulumi/pulumi-azure-native customresources/custom_webapp.go and recordings (a GET shows only part of siteConfig); azurerm appservice/linux_web_app_resource.go (settings held twice); that an omitted siteConfig is kept is model-labelled
    createOnly: [properties.cloningInfo]
    patched: [properties.siteConfig]
    follows:
      properties.publicNetworkAccess: [properties.siteConfig.publicNetworkAccess]
      properties.vnetRouteAllEnabled: [properties.siteConfig.vnetRouteAllEnabled]
  Microsoft.Web/sites/slots:
    source: as for Microsoft.Web/sites
    createOnly: [properties.cloningInfo]
    patched: [properties.siteConfig]
    follows:
      properties.publicNetworkAccess: [properties.siteConfig.publicNetworkAccess]
