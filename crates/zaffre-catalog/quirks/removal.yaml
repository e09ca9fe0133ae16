# What the guard knows of types.

# The types that can be made again from a spec with nothing lost, by provider. The list is model-labelled from ARM's type
# definitions. Any other type may hold data, keys, an address or a principal id. A resource group is as what it holds.
replaceable:
  Microsoft.AlertsManagement:
    - prometheusRuleGroups
    - smartDetectorAlertRules
  Microsoft.ApiManagement:
    - service/apiVersionSets
    - service/apis/diagnostics
    - service/apis/policies
    - service/diagnostics
    - service/gateways/apis
    - service/policies
    - service/policyFragments
    - service/products/apis
    - service/products/groups
    - service/products/policies
  Microsoft.App:
    - containerApps/authConfigs
  Microsoft.Authorization:
    - locks
    - policyExemptions
    - roleAssignments
  Microsoft.Cache:
    - redis/accessPolicies
    - redis/accessPolicyAssignments
    - redis/firewallRules
    - redis/patchSchedules
    - redisEnterprise/databases/accessPolicyAssignments
  Microsoft.Cdn:
    - profiles/afdEndpoints/routes
    - profiles/originGroups
    - profiles/originGroups/origins
    - profiles/ruleSets
    - profiles/ruleSets/rules
    - profiles/securityPolicies
  Microsoft.Compute:
    - availabilitySets
    - virtualMachineScaleSets/extensions
    - virtualMachineScaleSets/virtualMachines
    - virtualMachines/extensions
  Microsoft.ContainerRegistry:
    - registries/cacheRules
  Microsoft.ContainerService:
    - fleets/autoUpgradeProfiles
    - fleets/updateStrategies
    - managedClusters/maintenanceConfigurations
    - managedClusters/trustedAccessRoleBindings
  Microsoft.DBforMariaDB:
    - servers/configurations
  Microsoft.DBforMySQL:
    - flexibleServers/administrators
    - flexibleServers/configurations
    - flexibleServers/firewallRules
  Microsoft.DBforPostgreSQL:
    - flexibleServers/administrators
    - flexibleServers/advancedThreatProtectionSettings
    - flexibleServers/configurations
    - flexibleServers/firewallRules
  Microsoft.DocumentDB:
    - databaseAccounts/mongodbDatabases/collections/throughputSettings
    - databaseAccounts/mongodbDatabases/throughputSettings
    - databaseAccounts/mongodbRoleDefinitions
    - databaseAccounts/sqlDatabases/containers/storedProcedures
    - databaseAccounts/sqlDatabases/containers/throughputSettings
    - databaseAccounts/sqlDatabases/containers/triggers
    - databaseAccounts/sqlDatabases/containers/userDefinedFunctions
    - databaseAccounts/sqlDatabases/throughputSettings
    - databaseAccounts/sqlRoleAssignments
    - mongoClusters/firewallRules
  Microsoft.Insights:
    - actionGroups
    - activityLogAlerts
    - autoscaleSettings
    - dataCollectionRuleAssociations
    - diagnosticSettings
    - metricAlerts
    - webtests
  Microsoft.Kusto:
    - clusters/databases/principalAssignments
    - clusters/principalAssignments
  Microsoft.ManagedIdentity:
    - userAssignedIdentities/federatedIdentityCredentials
  Microsoft.Network:
    - applicationGatewayWebApplicationFirewallPolicies
    - applicationSecurityGroups
    - dnsForwardingRulesets/forwardingRules
    - dnsForwardingRulesets/virtualNetworkLinks
    - dnsZones/A
    - dnsZones/AAAA
    - dnsZones/CAA
    - dnsZones/CNAME
    - dnsZones/MX
    - dnsZones/NS
    - dnsZones/PTR
    - dnsZones/SRV
    - dnsZones/TXT
    - firewallPolicies/ruleCollectionGroups
    - frontDoorWebApplicationFirewallPolicies
    - loadBalancers/inboundNatRules
    - natGateways
    - networkSecurityGroups
    - networkSecurityGroups/securityRules
    - networkWatchers/flowLogs
    - privateDnsZones/A
    - privateDnsZones/AAAA
    - privateDnsZones/CNAME
    - privateDnsZones/MX
    - privateDnsZones/PTR
    - privateDnsZones/SRV
    - privateDnsZones/TXT
    - privateDnsZones/virtualNetworkLinks
    - privateEndpoints/privateDnsZoneGroups
    - routeTables
    - routeTables/routes
    - trafficManagerProfiles/azureEndpoints
    - trafficManagerProfiles/externalEndpoints
    - trafficManagerProfiles/nestedEndpoints
    - virtualNetworks
    - virtualNetworks/subnets
    - virtualNetworks/virtualNetworkPeerings
  Microsoft.ServiceBus:
    - namespaces/topics/subscriptions/rules
  Microsoft.Sql:
    - servers/administrators
    - servers/advancedThreatProtectionSettings
    - servers/auditingSettings
    - servers/azureADOnlyAuthentications
    - servers/connectionPolicies
    - servers/databases/advancedThreatProtectionSettings
    - servers/databases/auditingSettings
    - servers/databases/securityAlertPolicies
    - servers/databases/vulnerabilityAssessments
    - servers/firewallRules
    - servers/ipv6FirewallRules
    - servers/outboundFirewallRules
    - servers/securityAlertPolicies
    - servers/virtualNetworkRules
    - servers/vulnerabilityAssessments
  Microsoft.Storage:
    - storageAccounts/managementPolicies
  Microsoft.Web:
    - sites/sourcecontrols

# What Azure puts into a group for the sake of another resource. A VM's disks, like all that has `managedBy`, need no entry.
byProducts:
  # These two come with the first Application Insights component of a group, and outlast it.
  Microsoft.AlertsManagement/smartDetectorAlertRules: {nameStart: "Failure Anomalies - "}
  Microsoft.Insights/actionGroups: {nameStart: Application Insights Smart Detection}
  Microsoft.Network/networkInterfaces: {makerAt: [/properties/privateEndpoint/id, /properties/privateLinkService/id]}

# Where a body lists the disks that outlast the resource. They lose their `managedBy` with it.
disksAt:
  Microsoft.Compute/virtualMachines: [/properties/storageProfile/osDisk, /properties/storageProfile/dataDisks]

# Children with names of their own that the create of their parent makes. They are made if the parent is.
madeWithParent:
  - Microsoft.ContainerService/managedClusters/agentPools
