# Where a recheck may find a resource without a GET of its own. What it finds there can only say "unchanged", so an item
# that lacks a field of the spec or of the status costs a GET and nothing else.

# Providers and types whose list shows what a GET does. An entry covers the types under it.
alike:
  # Recorded answers were equal, for Network in every type that was compared.
  - Microsoft.Compute/availabilitySets
  - Microsoft.Compute/disks
  - Microsoft.KeyVault/vaults
  - Microsoft.ManagedIdentity/userAssignedIdentities
  - Microsoft.Network
  - Microsoft.Resources/resourceGroups
  - Microsoft.Storage/storageAccounts
  # Assumed, with no recording: plain settings, with no instance view and nothing to expand.
  - Microsoft.AlertsManagement/prometheusRuleGroups
  - Microsoft.Authorization/roleAssignments
  - Microsoft.Cache/redis/firewallRules
  - Microsoft.Compute/diskEncryptionSets
  - Microsoft.Compute/images
  - Microsoft.Compute/snapshots
  - Microsoft.ContainerRegistry/registries
  - Microsoft.DBforMySQL/flexibleServers/databases
  - Microsoft.DBforMySQL/flexibleServers/firewallRules
  - Microsoft.DBforPostgreSQL/flexibleServers/databases
  - Microsoft.DBforPostgreSQL/flexibleServers/firewallRules
  - Microsoft.EventGrid/domains
  - Microsoft.EventGrid/topics
  - Microsoft.EventHub/namespaces
  - Microsoft.Insights/actionGroups
  - Microsoft.Insights/activityLogAlerts
  - Microsoft.Insights/metricAlerts
  - Microsoft.Insights/scheduledQueryRules
  - Microsoft.OperationalInsights/workspaces
  - Microsoft.ServiceBus/namespaces
  - Microsoft.Sql/servers/firewallRules
  - Microsoft.Sql/servers/virtualNetworkRules

# Exceptions to those, where no list is known to show everything.
unlike:
  - Microsoft.KeyVault/vaults/keys
  - Microsoft.KeyVault/vaults/secrets
  - Microsoft.Network/trafficManagerProfiles
  - Microsoft.Network/virtualNetworkGateways
  - Microsoft.Storage/storageAccounts/managementPolicies

# By parent type, the last segment of its child types:
#   inBody     the parent's body holds each of them whole, in the list of that name under `properties`
#   together   one list, by its last segment, holds all of these types
children:
  Microsoft.Network/loadBalancers:
    inBody: [backendAddressPools, inboundNatRules]
  Microsoft.Network/networkSecurityGroups:
    inBody: [securityRules]
  Microsoft.Network/privateDnsZones:
    together:
      ALL: [A, AAAA, CNAME, MX, PTR, SOA, SRV, TXT]
  Microsoft.Network/routeTables:
    inBody: [routes]
  Microsoft.Network/virtualNetworks:
    inBody: [subnets, virtualNetworkPeerings]
