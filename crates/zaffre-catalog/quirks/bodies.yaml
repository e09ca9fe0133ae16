# Lists with one of these names are sequences in every type. Other lists of a known type are sets.
orderedLists:
  - args
  - cipherSuites
  - columns
  - command
  - commands
  - compositeIndexes[]
  - defaultDocuments
  - dnsServers
  - initContainers
  - ipFamilies
  - nameServers
  - pathRules
  - podCidrs
  - serviceCidrs
  - stages
  - steps
  - transforms

# `fields` gives a trait by path, where `[]` stands for every item of a list. The traits are those of `FieldTrait`.
# Each of the `respellings`, and each field that is `overridden`, has been seen in recorded answers of Azure, unless a
# comment calls it model-labelled.
types:
  Microsoft.ApiManagement/service/apis:
    fields:
      properties.apiRevision: overridden
  Microsoft.ApiManagement/service/authorizationProviders:
    fields:
      properties.oauth2.grantTypes.authorizationCode: keysInAnyCase
      properties.oauth2.grantTypes.authorizationCode.clientSecret: writeOnly
      properties.oauth2.grantTypes.clientCredentials: keysInAnyCase
      properties.oauth2.grantTypes.clientCredentials.clientSecret: writeOnly
  Microsoft.ApiManagement/service/loggers:
    fields:
      properties.credentials: writeOnly
  Microsoft.Authorization/roleAssignments:
    fields:
      properties.roleDefinitionId: lastSegment
  Microsoft.Cache/redis:
    fields:
      properties.redisConfiguration.maxfragmentationmemory-reserved: overridden
      properties.redisConfiguration.maxmemory-delta: overridden
      properties.redisConfiguration.maxmemory-reserved: overridden
  Microsoft.Cdn/profiles/ruleSets/rules:
    fields:
      properties.actions: ordered
  Microsoft.Compute/virtualMachines:
    fields:
      properties.osProfile.customData: writeOnly
      properties.applicationProfile.galleryApplications: ordered
  Microsoft.Compute/virtualMachines/extensions: &extension
    fields:
      properties.protectedSettings: writeOnly
  Microsoft.Compute/virtualMachineScaleSets:
    fields:
      properties.virtualMachineProfile.extensionProfile.extensions: children
      properties.virtualMachineProfile.extensionProfile.extensions[].properties.protectedSettings: writeOnly
      properties.virtualMachineProfile.osProfile.customData: writeOnly
  Microsoft.Compute/virtualMachineScaleSets/extensions: *extension
  Microsoft.ContainerService/managedClusters:
    fields:
      properties.addonProfiles: keysInAnyCase
      properties.agentPoolProfiles: children
      properties.agentPoolProfiles[].tags: tags
    autoscaler: { in: "properties.agentPoolProfiles[]", switch: enableAutoScaling, count: count, minimum: minCount }
  Microsoft.ContainerService/managedClusters/agentPools:
    fields:
      properties.tags: tags
    autoscaler: { in: properties, switch: enableAutoScaling, count: count, minimum: minCount }
  Microsoft.DBforMariaDB/servers:
    fields:
      properties.createMode: writeOnly
  # A value that equals the default makes the source `system-default`. This is model-labelled.
  Microsoft.DBforMySQL/flexibleServers/configurations: &configuration
    fields:
      properties.source: overridden
  Microsoft.DBforMySQL/flexibleServers/databases:
    respellings:
      - { path: properties.charset, sent: utf8, shown: utf8mb3 }
      - { path: properties.collation, sent: utf8, shown: utf8mb3 }
  Microsoft.DBforPostgreSQL/flexibleServers:
    fields:
      properties.maintenanceWindow.customWindow: anyCase
  Microsoft.DBforPostgreSQL/flexibleServers/configurations: *configuration
  Microsoft.DBforPostgreSQL/flexibleServers/databases:
    fields:
      properties.charset: anyCase
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases: &cosmos
    dropsTags: true
    fields:
      properties.options: comparedIfShown
      properties.resource.indexes[].key.keys: ordered
      properties.resource.partitionKey.paths: ordered
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/collections: *cosmos
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/collections/throughputSettings: *cosmos
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/throughputSettings: *cosmos
  Microsoft.DocumentDB/databaseAccounts/mongodbRoleDefinitions:
    fields:
      properties.type: overridden
  Microsoft.DocumentDB/databaseAccounts/mongodbUserDefinitions:
    fields:
      properties.password: writeOnly
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases: *cosmos
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers: *cosmos
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers/storedProcedures: *cosmos
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers/throughputSettings: *cosmos
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers/triggers: *cosmos
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers/userDefinedFunctions: *cosmos
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/throughputSettings: *cosmos
  # These five are model-labelled.
  Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces: *cosmos
  Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces/tables: *cosmos
  Microsoft.DocumentDB/databaseAccounts/gremlinDatabases: *cosmos
  Microsoft.DocumentDB/databaseAccounts/gremlinDatabases/graphs: *cosmos
  Microsoft.DocumentDB/databaseAccounts/tables: *cosmos
  Microsoft.Insights/workbooks:
    fields:
      properties.serializedData: writeOnly
  Microsoft.KeyVault/vaults:
    fields:
      properties.createMode: writeOnly
  Microsoft.KeyVault/vaults/secrets:
    fields:
      properties.value: writeOnly
  Microsoft.KubernetesConfiguration/extensions: &protected
    fields:
      properties.configurationProtectedSettings: writeOnly
  Microsoft.KubernetesConfiguration/fluxConfigurations: *protected
  Microsoft.Kusto/clusters:
    autoscaler: { switch: properties.optimizedAutoscale.isEnabled, count: sku.capacity }
  Microsoft.MachineLearningServices/registries:
    fields:
      properties.regionDetails[].acrDetails[].systemCreatedAcrAccount.acrAccountName: overridden
      properties.regionDetails[].storageAccountDetails[].systemCreatedStorageAccount.storageAccountName: overridden
  Microsoft.MachineLearningServices/workspaces:
    fields:
      properties.allowPublicAccessWhenBehindVnet: overridden
      sku: overridden
  Microsoft.MachineLearningServices/workspaces/computes:
    fields:
      properties.properties.administratorAccount: writeOnly
  Microsoft.MachineLearningServices/workspaces/connections:
    fields:
      properties.value: writeOnly
      properties.valueFormat: writeOnly
  Microsoft.Network/dnsZones/A: &recordSet
    fields:
      properties.metadata: tags
      properties.txtRecords[].value: ordered
  Microsoft.Network/dnsZones/AAAA: *recordSet
  Microsoft.Network/dnsZones/CAA: *recordSet
  Microsoft.Network/dnsZones/CNAME: *recordSet
  Microsoft.Network/dnsZones/MX: *recordSet
  Microsoft.Network/dnsZones/NS: *recordSet
  Microsoft.Network/dnsZones/PTR: *recordSet
  Microsoft.Network/dnsZones/SOA: *recordSet
  Microsoft.Network/dnsZones/SRV: *recordSet
  Microsoft.Network/dnsZones/TXT: *recordSet
  Microsoft.Network/loadBalancers:
    fields:
      properties.inboundNatRules: children
  Microsoft.Network/networkSecurityGroups:
    fields:
      properties.securityRules: children
  Microsoft.Network/privateDnsZones/A: *recordSet
  Microsoft.Network/privateDnsZones/AAAA: *recordSet
  Microsoft.Network/privateDnsZones/CNAME: *recordSet
  Microsoft.Network/privateDnsZones/MX: *recordSet
  Microsoft.Network/privateDnsZones/PTR: *recordSet
  Microsoft.Network/privateDnsZones/SOA: *recordSet
  Microsoft.Network/privateDnsZones/SRV: *recordSet
  Microsoft.Network/privateDnsZones/TXT: *recordSet
  Microsoft.Network/routeTables:
    fields:
      properties.routes: children
  Microsoft.Network/trafficManagerProfiles:
    fields:
      properties.endpoints: children
  Microsoft.Network/virtualNetworks:
    fields:
      properties.subnets: children
      # Sending a peering back would need rights on the remote network.
      properties.virtualNetworkPeerings: childrenKeptIfOmitted
  Microsoft.OperationalInsights/workspaces:
    respellings:
      - { path: properties.sku.name, sent: Standalone, shown: PerGB2018 }
  Microsoft.RedHatOpenShift/openShiftClusters:
    fields:
      properties.clusterProfile.pullSecret: writeOnly
      properties.servicePrincipalProfile.clientSecret: writeOnly
  Microsoft.ServiceBus/namespaces:
    fields:
      properties.zoneRedundant: overridden
  # A partitioned entity shows the size of all its partitions. This is model-labelled.
  Microsoft.ServiceBus/namespaces/queues: &partitioned
    fields:
      properties.maxSizeInMegabytes: overridden
  Microsoft.ServiceBus/namespaces/topics: *partitioned
  Microsoft.SignalRService/signalR:
    fields:
      properties.networkACLs.privateEndpoints: overridden
  # `S0` is shown as `Standard`, and `GP_Gen5_2` as `GP_Gen5`, each with a capacity. This is model-labelled.
  Microsoft.Sql/servers/databases: &objective
    fields:
      sku.name: overridden
  Microsoft.Sql/servers/elasticPools: *objective
  # Azure Service Operator takes the token from a Secret and keeps it out of status.
  Microsoft.Sql/managedInstances/databases:
    fields:
      properties.storageContainerSasToken: writeOnly
  Microsoft.Subscription/aliases:
    fields:
      properties.billingScope: writeOnly
      properties.displayName: writeOnly
      properties.workload: writeOnly
  Microsoft.Synapse/workspaces/bigDataPools:
    autoscaler: { in: properties, switch: autoScale.enabled, count: nodeCount }
  # Azure works the kind of a plan or an app out for itself. This is model-labelled.
  Microsoft.Web/serverfarms:
    fields:
      kind: overridden
  Microsoft.Web/sites: &site
    fields:
      kind: overridden
      properties.siteConfig: comparedIfShown
      properties.siteConfig.appSettings: writeOnly
      properties.siteConfig.connectionStrings: writeOnly
  Microsoft.Web/sites/slots: *site
