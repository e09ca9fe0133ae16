kinds:
  InstanceFailoverGroup:
    type: Microsoft.Sql/locations/instanceFailoverGroups
    versions: [v20250101]
    storage: v20250101
    # A location has no kind, so a spec gives its id in `owner.armId`.
    owner: Microsoft.Resources/resourceGroups
    fields:
      properties.managedInstancePairs.partnerManagedInstanceId: [reference]
      properties.managedInstancePairs.primaryManagedInstanceId: [reference]
  ManagedInstance:
    type: Microsoft.Sql/managedInstances
    versions: [v20250101]
    storage: v20250101
    configMaps:
      fullyQualifiedDomainName: fullyQualifiedDomainName
    fields:
      properties.administrators.login: [fromConfig]
      properties.administrators.sid: [fromConfig]
      properties.administrators.tenantId: [fromConfig]
      properties.instancePoolId: [reference]
      properties.privateEndpointConnections: [wholeInStatus]
      properties.privateEndpointConnections.properties: [nested]
  ManagedInstancesDatabase:
    type: Microsoft.Sql/managedInstances/databases
    versions: [v20250101]
    storage: v20250101
    fields:
      properties.storageContainerSasToken: [plain, fromSecret]
  ManagedInstancesDatabasesTransparentDataEncryption:
    type: Microsoft.Sql/managedInstances/databases/transparentDataEncryption
    versions: [v20250101]
    storage: v20250101
    verbs: [get, put]
  Server:
    type: Microsoft.Sql/servers
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    configMaps:
      fullyQualifiedDomainName: fullyQualifiedDomainName
    fields:
      properties.administrators.login: [fromConfig]
      properties.administrators.sid: [fromConfig]
      properties.administrators.tenantId: [fromConfig]
      properties.privateEndpointConnections: [wholeInStatus]
      properties.privateEndpointConnections.properties: [nested]
  ServersAdministrator:
    type: Microsoft.Sql/servers/administrators
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    fields:
      properties.sid: [fromConfig]
      properties.tenantId: [fromConfig]
  ServersAdvancedThreatProtectionSetting:
    type: Microsoft.Sql/servers/advancedThreatProtectionSettings
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
  ServersAuditingSetting:
    type: Microsoft.Sql/servers/auditingSettings
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
  ServersAzureADOnlyAuthentication:
    type: Microsoft.Sql/servers/azureADOnlyAuthentications
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
  ServersConnectionPolicy:
    type: Microsoft.Sql/servers/connectionPolicies
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
  ServersDatabase:
    type: Microsoft.Sql/servers/databases
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    fields:
      properties.keys: [notInSpec]
      properties.minCapacity: [float]
  ServersDatabasesAdvancedThreatProtectionSetting:
    type: Microsoft.Sql/servers/databases/advancedThreatProtectionSettings
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
  ServersDatabasesAuditingSetting:
    type: Microsoft.Sql/servers/databases/auditingSettings
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
  ServersDatabasesBackupLongTermRetentionPolicy:
    type: Microsoft.Sql/servers/databases/backupLongTermRetentionPolicies
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
  ServersDatabasesBackupShortTermRetentionPolicy:
    type: Microsoft.Sql/servers/databases/backupShortTermRetentionPolicies
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
    fields:
      properties.diffBackupIntervalInHours: [{enum: [12, 24]}]
      properties.diffBackupIntervalInHours@2025-01-01..: [float]
  ServersDatabasesSecurityAlertPolicy:
    type: Microsoft.Sql/servers/databases/securityAlertPolicies
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
    fields:
      properties.storageAccountAccessKey@2025-01-01..: [secret]
  ServersDatabasesTransparentDataEncryption:
    type: Microsoft.Sql/servers/databases/transparentDataEncryption
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
  ServersDatabasesVulnerabilityAssessment:
    type: Microsoft.Sql/servers/databases/vulnerabilityAssessments
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    fields:
      properties.storageAccountAccessKey@2025-01-01..: [secret]
      properties.storageContainerPath: [fromConfig]
      properties.storageContainerSasKey@2025-01-01..: [secret]
  ServersElasticPool:
    type: Microsoft.Sql/servers/elasticPools
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    fields:
      properties.minCapacity: [float]
      properties.perDatabaseSettings.maxCapacity: [float]
      properties.perDatabaseSettings.minCapacity: [float]
  ServersEncryptionProtector:
    type: Microsoft.Sql/servers/encryptionProtector
    versions: [v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
  ServersFailoverGroup:
    type: Microsoft.Sql/servers/failoverGroups
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    fields:
      properties.databases: [reference]
      properties.readOnlyEndpoint.targetServer: [reference]
  ServersFirewallRule:
    type: Microsoft.Sql/servers/firewallRules
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
  ServersIPV6FirewallRule:
    type: Microsoft.Sql/servers/ipv6FirewallRules
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
  ServersKey:
    type: Microsoft.Sql/servers/keys
    versions: [v20211101, v20250101]
    storage: v20250101
  ServersOutboundFirewallRule:
    type: Microsoft.Sql/servers/outboundFirewallRules
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
  ServersSecurityAlertPolicy:
    type: Microsoft.Sql/servers/securityAlertPolicies
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    verbs: [get, put]
    fields:
      properties.storageAccountAccessKey@2025-01-01..: [secret]
  ServersVirtualNetworkRule:
    type: Microsoft.Sql/servers/virtualNetworkRules
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
  ServersVulnerabilityAssessment:
    type: Microsoft.Sql/servers/vulnerabilityAssessments
    versions: [v1api20211101, v20211101, v20250101]
    storage: v20250101
    fields:
      properties.storageAccountAccessKey@2025-01-01..: [secret]
      properties.storageContainerPath: [fromConfig]
      properties.storageContainerSasKey@2025-01-01..: [secret]
