kinds:
  FlexibleServer:
    type: Microsoft.DBforPostgreSQL/flexibleServers
    versions: [v1api20210601, v20210601, v1api20220120preview, v20220120preview, v1api20221201, v20221201, v1api20230601preview, v20230601preview, v1api20240801, v20240801, v20250801]
    storage: v20250801
    secrets: [fullyQualifiedDomainName]
    configMaps:
      fullyQualifiedDomainName@2022-01-20-preview..: fullyQualifiedDomainName
    fields:
      properties.authConfig.tenantId@2025-08-01..: [fromConfig]
      properties.dataEncryption.geoBackupEncryptionKeyStatus@..2024-08-01: [writable]
      properties.dataEncryption.geoBackupKeyURI: [fromConfig]
      properties.dataEncryption.geoBackupUserAssignedIdentityId@2024-08-01..: [reference]
      properties.dataEncryption.primaryEncryptionKeyStatus@..2024-08-01: [writable]
      properties.dataEncryption.primaryKeyURI: [fromConfig]
      properties.dataEncryption.primaryUserAssignedIdentityId@2024-08-01..: [reference]
  FlexibleServersAdministrator:
    type: Microsoft.DBforPostgreSQL/flexibleServers/administrators
    versions: [v20250801]
    storage: v20250801
    fields:
      name: [fromConfig]
      properties.principalName: [fromConfig]
      properties.tenantId: [fromConfig]
  FlexibleServersAdvancedThreatProtectionSettings:
    type: Microsoft.DBforPostgreSQL/flexibleServers/advancedThreatProtectionSettings
    plural: flexibleserversadvancedthreatprotectionsettings
    versions: [v1api20240801, v20240801, v20250801]
    storage: v20250801
    verbs: [get, put]
  FlexibleServersBackup:
    type: Microsoft.DBforPostgreSQL/flexibleServers/backups
    versions: [v1api20240801, v20240801, v20250801]
    storage: v20250801
  FlexibleServersConfiguration:
    type: Microsoft.DBforPostgreSQL/flexibleServers/configurations
    versions: [v1api20210601, v20210601, v1api20220120preview, v20220120preview, v1api20221201, v20221201, v1api20230601preview, v20230601preview, v1api20240801, v20240801, v20250801]
    storage: v20250801
    verbs: [get, put]
  FlexibleServersDatabase:
    type: Microsoft.DBforPostgreSQL/flexibleServers/databases
    versions: [v1api20210601, v20210601, v1api20220120preview, v20220120preview, v1api20221201, v20221201, v1api20230601preview, v20230601preview, v1api20240801, v20240801, v20250801]
    storage: v20250801
  FlexibleServersFirewallRule:
    type: Microsoft.DBforPostgreSQL/flexibleServers/firewallRules
    versions: [v1api20210601, v20210601, v1api20220120preview, v20220120preview, v1api20221201, v20221201, v1api20230601preview, v20230601preview, v1api20240801, v20240801, v20250801]
    storage: v20250801
  FlexibleServersVirtualEndpoint:
    type: Microsoft.DBforPostgreSQL/flexibleServers/virtualendpoints
    versions: [v1api20240801, v20240801, v20250801]
    storage: v20250801
