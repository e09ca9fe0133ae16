# Types whose absence is not a plain 404. Each has its source.
#
# "pulumi" is provider/pkg/openapi/defaults/defaultResourcesState.go in pulumi/pulumi-azure-native at 89e1a692ae.
# "azurerm" names a file under internal/services in hashicorp/terraform-provider-azurerm at 69697b7fe6.

# A GET of one that does not exist is answered with 403.
forbiddenWhenAbsent:
  Microsoft.Management/managementGroups: azurerm managementgroup/management_group_resource.go

# These exist as soon as their parent does, and a DELETE, if there is one, only resets them.
# Cosmos DB's throughput settings come only with a parent that was created with throughput of its own.
settings:
  Microsoft.ApiManagement/service/policies: pulumi
  Microsoft.ApiManagement/service/portalsettings: model-labelled
  Microsoft.DBforMariaDB/servers/configurations: pulumi
  Microsoft.DBforMySQL/flexibleServers/advancedThreatProtectionSettings: model-labelled
  Microsoft.DBforMySQL/flexibleServers/configurations: pulumi; azurerm mysql/mysql_flexible_server_configuration_resource.go
  Microsoft.DBforPostgreSQL/flexibleServers/advancedThreatProtectionSettings: model-labelled
  Microsoft.DBforPostgreSQL/flexibleServers/configurations: azurerm postgres/postgresql_flexible_server_configuration_resource.go
  Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces/tables/throughputSettings: model-labelled
  Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces/throughputSettings: model-labelled
  Microsoft.DocumentDB/databaseAccounts/gremlinDatabases/graphs/throughputSettings: model-labelled
  Microsoft.DocumentDB/databaseAccounts/gremlinDatabases/throughputSettings: model-labelled
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/collections/throughputSettings: model-labelled
  Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/throughputSettings: model-labelled
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers/throughputSettings: model-labelled
  Microsoft.DocumentDB/databaseAccounts/sqlDatabases/throughputSettings: model-labelled
  Microsoft.DocumentDB/databaseAccounts/tables/throughputSettings: model-labelled
  Microsoft.EventHub/namespaces/networkRuleSets: pulumi
  Microsoft.Insights/components/currentbillingfeatures: pulumi
  Microsoft.Insights/components/pricingPlans: model-labelled
  Microsoft.Insights/components/ProactiveDetectionConfigs: pulumi
  Microsoft.Relay/namespaces/networkRuleSets: model-labelled
  Microsoft.Resources/tags: pulumi
  Microsoft.Security/advancedThreatProtectionSettings: pulumi
  Microsoft.Security/defenderForStorageSettings: pulumi
  Microsoft.Security/pricings: azurerm securitycenter/security_center_subscription_pricing_resource.go
  Microsoft.ServiceBus/namespaces/networkRuleSets: pulumi
  Microsoft.Sql/managedInstances/databases/transparentDataEncryption: model-labelled
  Microsoft.Sql/servers/advancedThreatProtectionSettings: model-labelled
  Microsoft.Sql/servers/advisors: pulumi
  Microsoft.Sql/servers/auditingSettings: pulumi
  Microsoft.Sql/servers/automaticTuning: model-labelled
  Microsoft.Sql/servers/azureADOnlyAuthentications: pulumi
  Microsoft.Sql/servers/connectionPolicies: model-labelled
  Microsoft.Sql/servers/databases/advancedThreatProtectionSettings: model-labelled
  Microsoft.Sql/servers/databases/advisors: pulumi
  Microsoft.Sql/servers/databases/auditingSettings: pulumi
  Microsoft.Sql/servers/databases/automaticTuning: model-labelled
  Microsoft.Sql/servers/databases/backupLongTermRetentionPolicies: pulumi
  Microsoft.Sql/servers/databases/backupShortTermRetentionPolicies: pulumi
  Microsoft.Sql/servers/databases/dataMaskingPolicies: pulumi
  Microsoft.Sql/servers/databases/extendedAuditingSettings: pulumi
  Microsoft.Sql/servers/databases/geoBackupPolicies: pulumi
  Microsoft.Sql/servers/databases/securityAlertPolicies: pulumi
  Microsoft.Sql/servers/databases/transparentDataEncryption: pulumi
  Microsoft.Sql/servers/databases/vulnerabilityAssessments: model-labelled
  Microsoft.Sql/servers/devOpsAuditingSettings: azurerm mssql/mssql_server_microsoft_support_auditing_policy_resource.go
  Microsoft.Sql/servers/encryptionProtector: pulumi
  Microsoft.Sql/servers/extendedAuditingSettings: pulumi
  Microsoft.Sql/servers/securityAlertPolicies: pulumi
  Microsoft.Sql/servers/sqlVulnerabilityAssessments: pulumi
  Microsoft.Sql/servers/vulnerabilityAssessments: pulumi
  Microsoft.Storage/storageAccounts/blobServices: pulumi
  Microsoft.Storage/storageAccounts/fileServices: pulumi
  Microsoft.Storage/storageAccounts/queueServices: pulumi
  Microsoft.Storage/storageAccounts/tableServices: pulumi
  Microsoft.Synapse/workspaces/auditingSettings: model-labelled
  Microsoft.Synapse/workspaces/azureADOnlyAuthentications: model-labelled
  Microsoft.Synapse/workspaces/dedicatedSQLminimalTlsSettings: model-labelled
  Microsoft.Synapse/workspaces/extendedAuditingSettings: model-labelled
  Microsoft.Synapse/workspaces/managedIdentitySqlControlSettings: model-labelled
  Microsoft.Synapse/workspaces/securityAlertPolicies: model-labelled
  Microsoft.Synapse/workspaces/sqlPools/auditingSettings: model-labelled
  Microsoft.Synapse/workspaces/sqlPools/extendedAuditingSettings: model-labelled
  Microsoft.Synapse/workspaces/sqlPools/securityAlertPolicies: model-labelled
  Microsoft.Synapse/workspaces/sqlPools/transparentDataEncryption: pulumi
  Microsoft.Web/sites/basicPublishingCredentialsPolicies: pulumi
  Microsoft.Web/sites/config: pulumi for some names; model-labelled for the rest
  Microsoft.Web/sites/networkConfig: pulumi
  Microsoft.Web/sites/slots/basicPublishingCredentialsPolicies: pulumi
  Microsoft.Web/sites/slots/config: pulumi for some names; model-labelled for the rest
  Microsoft.Web/sites/slots/networkConfig: pulumi
  Microsoft.Web/sites/sourcecontrols: pulumi
