# Fields that Azure refuses to change, or ignores, once a resource exists. A field that a PUT can change in one direction
# is not listed, so the list is not complete. A path covers all that lies below it, and `[]` stands for each list item.
#
# `replaced` marks the types that hold no data and whose whole meaning is those fields. They are deleted and created anew.
#
# In a source, "azurerm" names a file under internal/services in hashicorp/terraform-provider-azurerm at 69697b7fe6 that
# marks the field ForceNew. Terraform is often stricter than Azure, and the choice among its marks is model-labelled.
everyType: [location, extendedLocation]
types:
  Microsoft.App/containerApps:
    source: azurerm containerapps/container_app_resource.go
    fields: [properties.environmentId, properties.managedEnvironmentId]
  Microsoft.App/jobs:
    source: azurerm containerapps/container_app_job_resource.go
    fields: [properties.environmentId]
  Microsoft.App/managedEnvironments:
    source: azurerm containerapps/container_app_environment_resource.go
    fields:
      - properties.infrastructureResourceGroup
      - properties.vnetConfiguration.infrastructureSubnetId
      - properties.vnetConfiguration.internal
      - properties.zoneRedundant
  Microsoft.AppConfiguration/configurationStores:
    source: azurerm appconfiguration/app_configuration_resource.go
    fields: [properties.softDeleteRetentionInDays]
  Microsoft.AppConfiguration/configurationStores/snapshots:
    source: model-labelled
    fields: [properties.compositionType, properties.filters]
  # Azure answers RoleAssignmentUpdateNotPermitted. The condition and the description can change.
  Microsoft.Authorization/roleAssignments:
    source: azurerm authorization/role_assignment_resource.go; Azure/azure-service-operator#4206
    replaced: true
    fields: [properties.principalId, properties.roleDefinitionId]
  Microsoft.Cache/redis:
    source: azurerm redis/redis_cache_resource.go
    fields: [properties.staticIP, properties.subnetId]
  Microsoft.Cache/redis/linkedServers:
    source: azurerm redis/redis_linked_server_resource.go
    fields: [properties.linkedRedisCacheId, properties.serverRole]
  Microsoft.Cdn/profiles/customDomains:
    source: azurerm cdn/cdn_frontdoor_custom_domain_resource.go
    fields: [properties.hostName]
  # The model's version can change.
  Microsoft.CognitiveServices/accounts/deployments:
    source: azurerm cognitive/cognitive_deployment_resource.go
    fields: [properties.model.format, properties.model.name]
  Microsoft.Communication/communicationServices:
    source: azurerm communication/communication_service_resource.go
    fields: [properties.dataLocation]
  Microsoft.Communication/emailServices:
    source: azurerm communication/email_communication_service_resource.go
    fields: [properties.dataLocation]
  Microsoft.Communication/emailServices/domains:
    source: azurerm communication/email_communication_service_domain_resource.go
    fields: [properties.domainManagement]
  Microsoft.Compute/availabilitySets:
    source: azurerm compute/availability_set_resource.go
    fields: [properties.platformFaultDomainCount, properties.platformUpdateDomainCount]
  Microsoft.Compute/capacityReservationGroups:
    source: azurerm compute/capacity_reservation_group_resource.go; ARM's type definition
    fields: [zones, properties.reservationType]
  Microsoft.Compute/capacityReservationGroups/capacityReservations:
    source: azurerm compute/capacity_reservation_resource.go
    fields: [sku.name, zones]
  Microsoft.Compute/diskEncryptionSets:
    source: azurerm compute/disk_encryption_set_resource.go
    fields: [properties.encryptionType]
  Microsoft.Compute/disks:
    source: azurerm compute/managed_disk_resource.go; ARM's type definition
    fields: [zones, properties.creationData]
  Microsoft.Compute/images:
    source: azurerm compute/image_resource.go
    fields: [properties.hyperVGeneration]
  Microsoft.Compute/snapshots:
    source: azurerm compute/snapshot_resource.go; ARM's type definition
    fields: [properties.creationData, properties.incremental]
  Microsoft.Compute/virtualMachines:
    source: azurerm compute/linux_virtual_machine_resource.go; ARM's type definition; the image and the OS disk are model-labelled
    fields:
      - zones
      - properties.availabilitySet
      - properties.osProfile.adminUsername
      - properties.osProfile.computerName
      - properties.osProfile.customData
      - properties.osProfile.linuxConfiguration.disablePasswordAuthentication
      - properties.osProfile.linuxConfiguration.provisionVMAgent
      - properties.platformFaultDomain
      - properties.storageProfile.imageReference
      - properties.storageProfile.osDisk.diffDiskSettings
      - properties.storageProfile.osDisk.osType
  # An extension is not replaced, because creating one may run its script again.
  Microsoft.Compute/virtualMachines/extensions:
    source: azurerm compute/virtual_machine_extension_resource.go; the type is model-labelled
    fields: [properties.publisher, properties.type]
  # Zones can be added.
  Microsoft.Compute/virtualMachineScaleSets:
    source: azurerm compute/linux_virtual_machine_scale_set_resource.go; the orchestration mode is model-labelled
    fields:
      - properties.orchestrationMode
      - properties.platformFaultDomainCount
      - properties.virtualMachineProfile.osProfile.adminUsername
      - properties.virtualMachineProfile.osProfile.computerNamePrefix
      - properties.virtualMachineProfile.priority
  # A PUT can change the images and the environment.
  Microsoft.ContainerInstance/containerGroups:
    source: azurerm containers/container_group_resource.go
    fields:
      - zones
      - properties.containers[].properties.resources.requests
      - properties.osType
      - properties.restartPolicy
      - properties.subnetIds
  Microsoft.ContainerService/fleets/members:
    source: model-labelled
    fields: [properties.clusterResourceId]
  # The network plugin, the pod range, the outbound type and the SSH key can each change in some cases.
  Microsoft.ContainerService/managedClusters:
    source: azurerm containers/kubernetes_cluster_resource.go; ARM's type definition
    fields:
      - properties.diskEncryptionSetID
      - properties.dnsPrefix
      - properties.enableRBAC
      - properties.fqdnSubdomain
      - properties.linuxProfile.adminUsername
      - properties.networkProfile.dnsServiceIP
      - properties.networkProfile.serviceCidr
      - properties.nodeResourceGroup
      - properties.windowsProfile.adminUsername
  # The size of the machines can change in place (Azure/AKS#5839).
  Microsoft.ContainerService/managedClusters/agentPools:
    source: azurerm containers/kubernetes_cluster_node_pool_resource.go; ARM's type definition; the disk size and the subnet are model-labelled
    fields:
      - properties.gpuInstanceProfile
      - properties.hostGroupID
      - properties.nodePublicIPPrefixID
      - properties.osDiskSizeGB
      - properties.osDiskType
      - properties.osType
      - properties.proximityPlacementGroupID
      - properties.scaleSetEvictionPolicy
      - properties.scaleSetPriority
      - properties.spotMaxPrice
      - properties.vnetSubnetID
  Microsoft.ContainerService/managedClusters/trustedAccessRoleBindings:
    source: azurerm containers/kubernetes_cluster_trusted_access_role_binding_resource.go
    replaced: true
    fields: [properties.sourceResourceId]
  Microsoft.Databricks/workspaces:
    source: azurerm databricks/databricks_workspace_resource.go
    fields: [properties.managedResourceGroupId, properties.parameters.storageAccountName]
  Microsoft.DataProtection/backupVaults:
    source: azurerm dataprotection/data_protection_backup_vault_resource.go
    fields:
      - properties.storageSettings[].datastoreType
  Microsoft.DataProtection/backupVaults/backupInstances:
    source: azurerm dataprotection/data_protection_backup_instance_disk_resource.go
    fields: [properties.dataSourceInfo.resourceID]
  Microsoft.DBforMariaDB/servers:
    source: ARM's type definition
    fields: [properties.administratorLogin]
  Microsoft.DBforMySQL/flexibleServers:
    source: azurerm mysql/mysql_flexible_server_resource.go; ARM's type definition
    fields: [properties.administratorLogin, properties.databasePort, properties.lowerCaseTableNames]
  Microsoft.DBforPostgreSQL/flexibleServers:
    source: azurerm postgres/postgresql_flexible_server_resource.go; ARM's type definition
    fields: [properties.administratorLogin, properties.backup.geoRedundantBackup]
  Microsoft.DBforPostgreSQL/flexibleServers/databases:
    source: azurerm postgres/postgresql_flexible_server_database_resource.go
    fields: [properties.charset, properties.collation]
  Microsoft.DocumentDB/cassandraClusters:
    source: azurerm cosmos/cosmosdb_cassandra_cluster_resource.go
    fields: [properties.delegatedManagementSubnetId]
  Microsoft.DocumentDB/cassandraClusters/dataCenters:
    source: azurerm cosmos/cosmosdb_cassandra_datacenter_resource.go
    fields: [properties.dataCenterLocation, properties.delegatedSubnetId]
  Microsoft.DocumentDB/databaseAccounts:
    source: azurerm cosmos/cosmosdb_account_resource.go; ARM's type definition
    fields: [kind, properties.enableFreeTier]
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/collections:
    source: azurerm cosmos/cosmosdb_mongo_collection_resource.go
    fields: [properties.resource.shardKey]
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers:
    source: azurerm cosmos/cosmosdb_sql_container_resource.go
    fields:
      - properties.resource.partitionKey.kind
      - properties.resource.partitionKey.paths
      - properties.resource.uniqueKeyPolicy
  # The role definition can change.
  Microsoft.DocumentDB/databaseAccounts/sqlRoleAssignments:
    source: "azurerm cosmos/cosmosdb_sql_role_assignment_resource.go; pulumi/pulumi-azure-native#2253 and #3711"
    replaced: true
    fields: [properties.principalId, properties.scope]
  Microsoft.DocumentDB/mongoClusters:
    source: azurerm mongocluster/mongo_cluster_resource.go
    fields: [properties.administrator.userName]
  Microsoft.EventGrid/domains:
    source: azurerm eventgrid/eventgrid_domain_resource.go
    fields: [properties.inputSchema, properties.inputSchemaMapping]
  Microsoft.EventGrid/systemTopics:
    source: azurerm eventgrid/eventgrid_system_topic_resource.go
    fields: [properties.source, properties.topicType]
  Microsoft.EventGrid/topics:
    source: azurerm eventgrid/eventgrid_topic_resource.go
    fields: [properties.inputSchema, properties.inputSchemaMapping]
  Microsoft.EventHub/namespaces:
    source: azurerm eventhub/eventhub_namespace_resource.go
    fields: [properties.clusterArmId]
  # The higher tiers can add partitions.
  Microsoft.EventHub/namespaces/eventhubs:
    source: azurerm eventhub/eventhub_resource.go
    fields: [properties.retentionDescription.cleanupPolicy]
  Microsoft.Insights/scheduledQueryRules:
    source: azurerm monitor/monitor_scheduled_query_rules_alert_v2_resource.go
    fields: [properties.scopes]
  Microsoft.KeyVault/vaults:
    source: model-labelled
    fields: [properties.softDeleteRetentionInDays]
  Microsoft.KubernetesConfiguration/extensions:
    source: azurerm containers/kubernetes_cluster_extension_resource.go
    fields: [properties.extensionType, properties.scope]
  Microsoft.KubernetesConfiguration/fluxConfigurations:
    source: azurerm containers/kubernetes_flux_configuration_resource.go
    fields: [properties.namespace, properties.scope]
  Microsoft.Kusto/clusters:
    source: azurerm kusto/kusto_cluster_resource.go
    fields: [properties.enableDoubleEncryption]
  Microsoft.MachineLearningServices/workspaces:
    source: azurerm machinelearning/machine_learning_workspace_resource.go; ARM's type definition
    fields: [properties.hbiWorkspace, properties.keyVault, properties.storageAccount]
  Microsoft.NetApp/netAppAccounts/capacityPools:
    source: ARM's type definition
    fields: [properties.encryptionType]
  Microsoft.NetApp/netAppAccounts/capacityPools/volumes:
    source: azurerm netapp/netapp_volume_resource.go
    fields: [properties.creationToken, properties.subnetId]
  Microsoft.Network/applicationGateways:
    source: azurerm network/application_gateway_resource.go
    fields: [zones]
  Microsoft.Network/azureFirewalls:
    source: azurerm firewall/firewall_resource.go
    fields: [properties.sku.name]
  Microsoft.Network/bastionHosts:
    source: azurerm network/bastion_host_resource.go
    fields: [zones]
  Microsoft.Network/dnsForwardingRulesets/virtualNetworkLinks:
    source: azurerm privatednsresolver/private_dns_resolver_virtual_network_link_resource.go; ARM's type definition
    replaced: true
    fields: [properties.virtualNetwork]
  Microsoft.Network/dnsResolvers:
    source: azurerm privatednsresolver/private_dns_resolver_resource.go; ARM's type definition
    fields: [properties.virtualNetwork]
  Microsoft.Network/dnsResolvers/inboundEndpoints:
    source: azurerm privatednsresolver/private_dns_resolver_inbound_endpoint_resource.go
    fields:
      - properties.ipConfigurations[].subnet
  Microsoft.Network/dnsResolvers/outboundEndpoints:
    source: azurerm privatednsresolver/private_dns_resolver_outbound_endpoint_resource.go
    fields: [properties.subnet]
  Microsoft.Network/loadBalancers:
    source: azurerm loadbalancer/lb_resource.go
    fields: [sku]
  Microsoft.Network/natGateways:
    source: azurerm network/nat_gateway_resource.go
    fields: [sku, zones]
  Microsoft.Network/privateDnsZones/virtualNetworkLinks:
    source: azurerm privatedns/private_dns_zone_virtual_network_link_resource.go
    replaced: true
    fields: [properties.virtualNetwork]
  Microsoft.Network/privateEndpoints:
    source: azurerm network/private_endpoint_resource.go
    fields:
      - properties.customNetworkInterfaceName
      - properties.manualPrivateLinkServiceConnections[].properties.groupIds
      - properties.manualPrivateLinkServiceConnections[].properties.privateLinkServiceId
      - properties.privateLinkServiceConnections[].properties.groupIds
      - properties.privateLinkServiceConnections[].properties.privateLinkServiceId
      - properties.subnet.id
  # A Basic address can become Standard.
  Microsoft.Network/publicIPAddresses:
    source: azurerm network/public_ip_resource.go
    fields: [sku.tier, zones, properties.publicIPAddressVersion, properties.publicIPPrefix]
  Microsoft.Network/publicIPPrefixes:
    source: azurerm network/public_ip_prefix_resource.go
    fields: [sku, zones, properties.customIPPrefix, properties.prefixLength, properties.publicIPAddressVersion]
  Microsoft.Network/trafficManagerProfiles:
    source: azurerm trafficmanager/traffic_manager_profile_resource.go
    fields: [properties.dnsConfig.relativeName]
  Microsoft.Network/virtualNetworkGateways:
    source: azurerm network/virtual_network_gateway_resource.go
    fields: [properties.gatewayType, properties.vpnType]
  # Azure answers ChangingRemoteVirtualNetworkNotAllowed.
  Microsoft.Network/virtualNetworks/virtualNetworkPeerings:
    source: azurerm network/virtual_network_peering_resource.go
    replaced: true
    fields: [properties.remoteVirtualNetwork]
  Microsoft.RedHatOpenShift/openShiftClusters:
    source: azurerm redhatopenshift/redhat_openshift_cluster_resource.go
    fields:
      - properties.apiserverProfile.visibility
      - properties.clusterProfile.domain
      - properties.clusterProfile.fipsValidatedModules
      - properties.clusterProfile.resourceGroupId
      - properties.masterProfile.subnetId
      - properties.networkProfile.podCidr
      - properties.networkProfile.serviceCidr
  Microsoft.Search/searchServices:
    source: azurerm search/search_service_resource.go
    fields: [properties.hostingMode]
  Microsoft.ServiceBus/namespaces:
    source: azurerm servicebus/servicebus_namespace_resource.go
    fields: [properties.premiumMessagingPartitions]
  Microsoft.ServiceBus/namespaces/queues:
    source: azurerm servicebus/servicebus_queue_resource.go
    fields: [properties.enablePartitioning, properties.requiresDuplicateDetection, properties.requiresSession]
  Microsoft.ServiceBus/namespaces/topics:
    source: azurerm servicebus/servicebus_topic_resource.go
    fields: [properties.enablePartitioning, properties.requiresDuplicateDetection]
  Microsoft.ServiceBus/namespaces/topics/subscriptions:
    source: azurerm servicebus/servicebus_subscription_resource.go
    fields: [properties.requiresSession]
  Microsoft.Sql/servers:
    source: azurerm mssql/mssql_server_resource.go; ARM's type definition
    fields: [properties.administratorLogin]
  Microsoft.Sql/servers/databases:
    source: azurerm mssql/mssql_database_resource.go; ARM's type definition; the catalog's collation is model-labelled
    fields: [properties.catalogCollation, properties.collation, properties.isLedgerOn]
  # The kind and the redundancy can change in some cases.
  Microsoft.Storage/storageAccounts:
    source: azurerm storage/storage_account_resource.go; ARM's type definition
    fields:
      - properties.dnsEndpointType
      - properties.encryption.requireInfrastructureEncryption
      - properties.encryption.services.queue.keyType
      - properties.encryption.services.table.keyType
      - properties.immutableStorageWithVersioning.enabled
      - properties.isHnsEnabled
      - properties.isNfsV3Enabled
  Microsoft.Storage/storageAccounts/blobServices/containers:
    source: azurerm storage/storage_container_resource.go
    fields: [properties.defaultEncryptionScope, properties.denyEncryptionScopeOverride]
  Microsoft.Storage/storageAccounts/fileServices/shares:
    source: azurerm storage/storage_share_resource.go; ARM's type definition
    fields: [properties.enabledProtocols]
  Microsoft.Synapse/workspaces:
    source: azurerm synapse/synapse_workspace_resource.go
    fields:
      - properties.defaultDataLakeStorage.accountUrl
      - properties.defaultDataLakeStorage.filesystem
      - properties.managedVirtualNetwork
      - properties.sqlAdministratorLogin
  # These two say which operating system the plan runs.
  Microsoft.Web/serverfarms:
    source: azurerm appservice/service_plan_resource.go
    fields: [properties.hyperV, properties.reserved]
