# Types whose recipe needs more than a PUT and a DELETE. Places are JSON Pointers into ARM's body.
# The mechanisms are described in src/quirks/mechanisms.rs.

Microsoft.ApiManagement/service/products:
  deletion:
    query: {deleteSubscriptions: "true"}
    ifMatch: "*"

Microsoft.Authorization/roleAssignments:
  builtInRole: /properties/roleDefinitionId

Microsoft.Communication/emailServices/domains:
  nameWhen: {at: /properties/domainManagement, is: AzureManaged, name: AzureManagedDomain}

Microsoft.Communication/emailServices/domains/senderUsernames:
  nameEquals: /properties/username

Microsoft.DocumentDB/databaseAccounts/mongodbDatabases: &throughput
  shownIn:
    child: throughputSettings/default
    areModes: true
    places:
      /properties/options/throughput: /properties/resource/throughput
      /properties/options/autoscaleSettings: /properties/resource/autoscaleSettings
Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/collections: *throughput
Microsoft.DocumentDB/databaseAccounts/sqlDatabases: *throughput
Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers: *throughput
Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces: *throughput
Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces/tables: *throughput
Microsoft.DocumentDB/databaseAccounts/gremlinDatabases: *throughput
Microsoft.DocumentDB/databaseAccounts/gremlinDatabases/graphs: *throughput
Microsoft.DocumentDB/databaseAccounts/tables: *throughput

Microsoft.KeyVault/vaults:
  softDelete: {mode: /properties/createMode, collection: deletedVaults, originalId: /properties/vaultId}

# ARM cannot delete a key, and Azure Service Operator's default `deleteMode` leaves it in its vault.
Microsoft.KeyVault/vaults/keys:
  deletion: {detaches: true}

Microsoft.Network/virtualNetworks/subnets:
  statusLimit: {list: ipConfigurations, items: 2000}

Microsoft.Subscription/aliases:
  subscription: /properties/subscriptionId

Microsoft.Web/sites: &site
  shownIn:
    child: config/web
    places: {/properties/siteConfig: /properties}
Microsoft.Web/sites/slots: *site
