# Where the values of `operatorSpec.secrets` and `.configMaps` come from, unless they are copies from status.
# Each entry names a document with `from` (see `Origin`), and gives the path in it of each value.
# In a path, `[0]` is an item by position, and `[field=text]` the first whose field has that text, or none.
Microsoft.ApiManagement/service/gateways:
  - from: { post: listKeys }
    values: { primaryKey: primary, secondaryKey: secondary }
Microsoft.ApiManagement/service/subscriptions:
  - from: { post: listSecrets }
    values: &keys { primaryKey: primaryKey, secondaryKey: secondaryKey }
Microsoft.AppConfiguration/configurationStores:
  - from: { postPaged: listKeys }
    values:
      primaryConnectionString: "[name=Primary].connectionString"
      primaryKey: "[name=Primary].value"
      primaryKeyID: "[name=Primary].id"
      primaryReadOnlyConnectionString: "[name=Primary Read Only].connectionString"
      primaryReadOnlyKey: "[name=Primary Read Only].value"
      primaryReadOnlyKeyID: "[name=Primary Read Only].id"
      secondaryConnectionString: "[name=Secondary].connectionString"
      secondaryKey: "[name=Secondary].value"
      secondaryKeyID: "[name=Secondary].id"
      secondaryReadOnlyConnectionString: "[name=Secondary Read Only].connectionString"
      secondaryReadOnlyKey: "[name=Secondary Read Only].value"
      secondaryReadOnlyKeyID: "[name=Secondary Read Only].id"
Microsoft.Cache/redis:
  - { from: { post: listKeys }, values: *keys }
  - from: body
    values: { hostName: properties.hostName, port: properties.port, sslPort: properties.sslPort }
Microsoft.Cache/redisEnterprise/databases:
  - { from: { post: listKeys }, values: *keys }
Microsoft.CognitiveServices/accounts: &numberedKeys
  - from: { post: listKeys }
    values: { key1: key1, key2: key2 }
Microsoft.Communication/communicationServices: &ownConnection
  - from: { post: listKeys }
    values: &connection
      primaryConnectionString: primaryConnectionString
      primaryKey: primaryKey
      secondaryConnectionString: secondaryConnectionString
      secondaryKey: secondaryKey
Microsoft.ContainerService/fleets:
  - from: { post: listCredentials }
    base64: true
    values: { userCredentials: "kubeconfigs[0].value" }
Microsoft.ContainerService/managedClusters:
  - from: { post: listClusterAdminCredential }
    base64: true
    values: { adminCredentials: "kubeconfigs[0].value" }
  - from: { post: listClusterUserCredential }
    base64: true
    values: { userCredentials: "kubeconfigs[0].value" }
Microsoft.DBforMariaDB/servers: &server
  - from: body
    values: { fullyQualifiedDomainName: properties.fullyQualifiedDomainName }
Microsoft.DBforMySQL/flexibleServers: *server
Microsoft.DBforPostgreSQL/flexibleServers: *server
Microsoft.Devices/IotHubs:
  - from: { postPaged: listkeys }
    values:
      devicePrimaryKey: "[keyName=device].primaryKey"
      deviceSecondaryKey: "[keyName=device].secondaryKey"
      iotHubOwnerPrimaryKey: "[keyName=iothubowner].primaryKey"
      iotHubOwnerSecondaryKey: "[keyName=iothubowner].secondaryKey"
      registryReadPrimaryKey: "[keyName=registryRead].primaryKey"
      registryReadSecondaryKey: "[keyName=registryRead].secondaryKey"
      registryReadWritePrimaryKey: "[keyName=registryReadWrite].primaryKey"
      registryReadWriteSecondaryKey: "[keyName=registryReadWrite].secondaryKey"
      servicePrimaryKey: "[keyName=service].primaryKey"
      serviceSecondaryKey: "[keyName=service].secondaryKey"
Microsoft.DocumentDB/databaseAccounts:
  - from: { post: listKeys }
    values:
      primaryMasterKey: primaryMasterKey
      primaryReadonlyMasterKey: primaryReadonlyMasterKey
      secondaryMasterKey: secondaryMasterKey
      secondaryReadonlyMasterKey: secondaryReadonlyMasterKey
  - from: body
    values: { documentEndpoint: properties.documentEndpoint }
# The actions of these two, and of a queue's rules, are in ARM's type definitions.
Microsoft.EventGrid/namespaces: *numberedKeys
Microsoft.EventGrid/namespaces/topics: *numberedKeys
Microsoft.EventGrid/topics: *numberedKeys
Microsoft.EventHub/namespaces:
  - &rootRule { from: { post: authorizationRules/RootManageSharedAccessKey/listKeys }, values: *connection }
Microsoft.EventHub/namespaces/authorizationRules: *ownConnection
Microsoft.EventHub/namespaces/eventhubs/authorizationRules: *ownConnection
Microsoft.MachineLearningServices/workspaces:
  - from: { post: listKeys }
    values:
      appInsightsInstrumentationKey: appInsightsInstrumentationKey
      containerRegistryPassword: containerRegistryCredentials.passwords[name=password].value
      containerRegistryPassword2: containerRegistryCredentials.passwords[name=password2].value
      containerRegistryUserName: containerRegistryCredentials.username
      primaryNotebookAccessKey: notebookAccessKeys.primaryAccessKey
      secondaryNotebookAccessKey: notebookAccessKeys.secondaryAccessKey
      userStorageKey: userStorageKey
Microsoft.ManagedIdentity/userAssignedIdentities:
  - from: body
    values: { clientId: properties.clientId, principalId: properties.principalId, tenantId: properties.tenantId }
  - from: id
    values: { subscriptionId: subscriptionId }
Microsoft.Network/privateEndpoints:
  - from: { linked: { id: "properties.networkInterfaces[0].id", apiVersion: "2024-03-01" } }
    values: { primaryNicPrivateIpAddress: "properties.ipConfigurations[0].properties.privateIPAddress" }
Microsoft.NotificationHubs/namespaces:
  - *rootRule
Microsoft.NotificationHubs/namespaces/notificationHubs:
  - { from: { post: authorizationRules/DefaultFullSharedAccessSignature/listKeys }, values: *connection }
Microsoft.OperationalInsights/workspaces:
  - from: { post: sharedKeys }
    values: { primarySharedKey: primarySharedKey, secondarySharedKey: secondarySharedKey }
Microsoft.RedHatOpenShift/openShiftClusters:
  - from: { post: listAdminCredentials }
    values: { adminCredentials: kubeconfig }
  - from: { post: listCredentials }
    values: { username: kubeadminUsername, password: kubeadminPassword }
Microsoft.Search/searchServices:
  - from: { post: listAdminKeys }
    values: { adminPrimaryKey: primaryKey, adminSecondaryKey: secondaryKey }
  - from: { postPaged: listQueryKeys }
    values: { queryKey: "[name=].key" }
Microsoft.ServiceBus/namespaces:
  - *rootRule
  - from: body
    values: { endpoint: properties.serviceBusEndpoint }
Microsoft.ServiceBus/namespaces/authorizationRules: *ownConnection
Microsoft.ServiceBus/namespaces/queues/authorizationRules: *ownConnection
Microsoft.ServiceBus/namespaces/topics/authorizationRules: *ownConnection
Microsoft.SignalRService/signalR: *ownConnection
Microsoft.Storage/storageAccounts:
  - from: { post: listKeys }
    values: { key1: "keys[keyName=key1].value", key2: "keys[keyName=key2].value" }
  - from: body
    values:
      blobEndpoint: properties.primaryEndpoints.blob
      dfsEndpoint: properties.primaryEndpoints.dfs
      fileEndpoint: properties.primaryEndpoints.file
      queueEndpoint: properties.primaryEndpoints.queue
      tableEndpoint: properties.primaryEndpoints.table
      webEndpoint: properties.primaryEndpoints.web
