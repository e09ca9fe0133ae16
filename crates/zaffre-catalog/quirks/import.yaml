# What `zaffre import` looks for, and what it passes over. `typeEnd` matches the end of an ARM type, in any case.

# Child types that a manifest should not hold: instances come and go, and a secret is nothing but its value.
# Azure Service Operator marks keys as not importable, since no manifest can make the same key again.
notSought:
  - Microsoft.Compute/virtualMachineScaleSets/virtualMachines
  - Microsoft.KeyVault/vaults/keys
  - Microsoft.KeyVault/vaults/secrets
  # These lists are mostly Azure's own entries, past runs, or another view of what a manifest holds. They are model-labelled.
  - Microsoft.ApiManagement/service/apis/operations
  - Microsoft.ApiManagement/service/notifications
  - Microsoft.ApiManagement/service/templates
  - Microsoft.Automation/automationAccounts/connectionTypes
  - Microsoft.Automation/automationAccounts/jobs
  - Microsoft.Automation/automationAccounts/modules
  - Microsoft.Automation/automationAccounts/runtimeEnvironments
  - Microsoft.ContainerService/managedClusters/agentPools/machines
  - Microsoft.Insights/components/ProactiveDetectionConfigs
  - Microsoft.Network/loadBalancers/backendAddressPools
  - Microsoft.OperationalInsights/workspaces/savedSearches
  - Microsoft.OperationalInsights/workspaces/tables
  - Microsoft.Sql/servers/advisors
  - Microsoft.Sql/servers/databases/advisors
  - Microsoft.Sql/servers/databases/extendedAuditingSettings
  - Microsoft.Sql/servers/databases/schemas/tables/columns/sensitivityLabels
  - Microsoft.Sql/servers/extendedAuditingSettings
  - Microsoft.Web/sites/config
  - Microsoft.Web/sites/deployments
  - Microsoft.Web/sites/functions
  - Microsoft.Web/sites/slots/config
  - Microsoft.Web/sites/slots/deployments
  - Microsoft.Web/sites/slots/functions

# Extension types, and what each is looked for on:
#   onRoot: whatever was asked for, since its list also holds those that lie deeper
#   onTopLevel: groups, and the resources directly in them
#   onTypeEnds: types whose name ends so
extensions:
  - {type: Microsoft.Authorization/locks, onRoot: true}
  - {type: Microsoft.Authorization/policyAssignments, onRoot: true}
  - {type: Microsoft.Authorization/roleAssignments, onRoot: true, onTopLevel: true}
  - {type: Microsoft.EventGrid/eventSubscriptions, onTopLevel: true, onTypeEnds: [/topics]}
  - {type: Microsoft.Insights/dataCollectionRuleAssociations, onTopLevel: true}
  - {type: Microsoft.Insights/diagnosticSettings, onTopLevel: true, onTypeEnds: [Services, /databases]}
  - {type: Microsoft.KubernetesConfiguration/extensions, onTypeEnds: [/managedClusters]}
  - {type: Microsoft.KubernetesConfiguration/fluxConfigurations, onTypeEnds: [/managedClusters]}

# Resources that come with their parent.
builtInNames:
  - {typeEnd: dnsZones/NS, names: ["@"]}
  - {typeEnd: dnsZones/SOA, names: ["@"]}
  - {typeEnd: /eventhubs/consumergroups, names: [$Default]}
  - {typeEnd: /namespaces/authorizationRules, names: [RootManageSharedAccessKey]}
  - {typeEnd: MySQL/flexibleServers/databases, names: [information_schema, mysql, performance_schema, sys]}
  - {typeEnd: PostgreSQL/flexibleServers/databases, names: [azure_maintenance, azure_sys, postgres]}
  - {typeEnd: Microsoft.Sql/servers/databases, names: [master]}

# Resources that say that Azure made them, by a key of `properties`. With no `value`, any but false counts, and with
# `sameAs`, the value of that other key. Settings that nobody can write, or that are as Azure made them, are among them.
builtInMarks:
  - {typeEnd: /configurations, key: isReadOnly, value: true}
  - {typeEnd: /configurations, key: isReadOnly, value: "True"}
  - {typeEnd: /configurations, key: value, sameAs: defaultValue}
  - {typeEnd: /advancedThreatProtectionSettings, key: state, value: Disabled}
  - {typeEnd: /auditingSettings, key: state, value: Disabled}
  - {typeEnd: /azureADOnlyAuthentications, key: azureADOnlyAuthentication, value: false}
  - {typeEnd: /connectionPolicies, key: connectionType, value: Default}
  - {typeEnd: /securityAlertPolicies, key: state, value: Disabled}
  - {typeEnd: /configurations, key: source, value: system-default}
  - {typeEnd: /flexibleServers/backups, key: backupType, value: Full}
  - {typeEnd: /networkInterfaces, key: privateEndpoint}
  - {typeEnd: /networkInterfaces, key: privateLinkService}
  - {typeEnd: /privateDnsZones/A, key: isAutoRegistered}
  - {typeEnd: /redis/accessPolicies, key: type, value: BuiltIn}
  - {typeEnd: /service/groups, key: builtIn}

# Settings that always exist, with the `properties` that they have until someone changes them. A setting that shows
# nothing else is passed over, unless something lies under it. The values are from ASO's recordings, or model-labelled.
defaultSettings:
  - typeEnd: /backupLongTermRetentionPolicies
    properties: {weeklyRetention: PT0S, monthlyRetention: PT0S, yearlyRetention: PT0S, weekOfYear: 0}
  - {typeEnd: /backupShortTermRetentionPolicies, properties: {retentionDays: 7, diffBackupIntervalInHours: 12}}
  - {typeEnd: /backupShortTermRetentionPolicies, properties: {retentionDays: 7, diffBackupIntervalInHours: 24}}
  - {typeEnd: /blobServices, properties: {deleteRetentionPolicy: {enabled: false, allowPermanentDelete: false}}}
  - typeEnd: /encryptionProtector
    properties: {serverKeyType: ServiceManaged, serverKeyName: ServiceManaged, autoRotationEnabled: false}
  - {typeEnd: /fileServices, properties: {shareDeleteRetentionPolicy: {enabled: true, days: 7}}}
  - {typeEnd: /queueServices, properties: {}}
  - {typeEnd: /tableServices, properties: {}}
  - {typeEnd: /transparentDataEncryption, properties: {state: Enabled}}
  - {typeEnd: /vulnerabilityAssessments, properties: {recurringScans: {isEnabled: false, emailSubscriptionAdmins: true}}}
