# As Azure Service Operator does, so that removing a list or a map from a spec clears it in Azure.
nullWhenUnset: true
kinds:
  StorageAccount:
    type: Microsoft.Storage/storageAccounts
    versions: [v1api20210401, v20210401, v1api20220901, v20220901, v1api20230101, v20230101, v20250601, v20260601]
    storage: v20250601
    borrow: {'2026-06-01': '2026-04-01'}
    secrets: [blobEndpoint, dfsEndpoint, fileEndpoint, key1, key2, queueEndpoint, tableEndpoint, webEndpoint]
    configMaps:
      blobEndpoint: primaryEndpoints.blob
      dfsEndpoint: primaryEndpoints.dfs
      fileEndpoint: primaryEndpoints.file
      queueEndpoint: primaryEndpoints.queue
      tableEndpoint: primaryEndpoints.table
      webEndpoint: primaryEndpoints.web
    fields:
      properties.allowCrossTenantDelegationSas@2026-06-01..: [{add: boolean}]
      properties.encryption.identity.federatedIdentityClientId@2025-06-01..: [fromConfig]
      properties.encryption.keyvaultproperties.keyname@2025-06-01..: [fromConfig]
      properties.encryption.keyvaultproperties.keyvaulturi@2025-06-01..: [fromConfig]
      properties.encryption.keyvaultproperties.keyversion@2025-06-01..: [fromConfig]
      properties.networkAcls.bypass: [unchecked]
      properties.networkAcls.ipRules.value: [fromConfig]
      properties.networkAcls.ipv6Rules.value: [fromConfig]
      properties.networkAcls.virtualNetworkRules.state@2025-06-01..: [writable]
      properties.sasPolicy.requireUserBoundUserDelegationSas@2026-06-01..: [{add: boolean}]
      properties.sasPolicy.requireUserBoundUserDelegationSasAction@2026-06-01..: [{add: string}, {alsoAllow: [Block, Log, None]}]
      sku.tier@..2023-01-01: [writable]
  StorageAccountsBlobService:
    type: Microsoft.Storage/storageAccounts/blobServices
    versions: [v1api20210401, v20210401, v1api20220901, v20220901, v1api20230101, v20230101, v20250601, v20260601]
    storage: v20250601
    borrow: {'2026-06-01': '2026-04-01'}
    verbs: [get, put]
  StorageAccountsBlobServicesContainer:
    type: Microsoft.Storage/storageAccounts/blobServices/containers
    versions: [v1api20210401, v20210401, v1api20220901, v20220901, v1api20230101, v20230101, v20250601, v20260601]
    storage: v20250601
    borrow: {'2026-06-01': '2026-04-01'}
  StorageAccountsFileService:
    type: Microsoft.Storage/storageAccounts/fileServices
    versions: [v1api20220901, v20220901, v1api20230101, v20230101, v20250601, v20260601]
    storage: v20250601
    borrow: {'2026-06-01': '2026-04-01'}
    verbs: [get, put]
  StorageAccountsFileServicesShare:
    type: Microsoft.Storage/storageAccounts/fileServices/shares
    versions: [v1api20220901, v20220901, v1api20230101, v20230101, v20250601, v20260601]
    storage: v20250601
    borrow: {'2026-06-01': '2026-04-01'}
  StorageAccountsManagementPolicy:
    type: Microsoft.Storage/storageAccounts/managementPolicies
    versions: [v1api20210401, v20210401, v1api20220901, v20220901, v1api20230101, v20230101, v20250601, v20260601]
    storage: v20250601
    borrow: {'2026-06-01': '2026-04-01'}
    fields:
      '*.daysAfterCreationGreaterThan': [floatInStatus]
      '*.daysAfterCreationGreaterThan@..2023-01-01': [{multipleOf: 1}]
      '*.daysAfterLastAccessTimeGreaterThan': [floatInStatus]
      '*.daysAfterLastAccessTimeGreaterThan@..2023-01-01': [{multipleOf: 1}]
      '*.daysAfterLastTierChangeGreaterThan': [floatInStatus]
      '*.daysAfterLastTierChangeGreaterThan@..2023-01-01': [{multipleOf: 1}]
      '*.daysAfterModificationGreaterThan': [floatInStatus]
      '*.daysAfterModificationGreaterThan@..2023-01-01': [{multipleOf: 1}]
  StorageAccountsQueueService:
    type: Microsoft.Storage/storageAccounts/queueServices
    versions: [v1api20210401, v20210401, v1api20220901, v20220901, v1api20230101, v20230101, v20250601, v20260601]
    storage: v20250601
    borrow: {'2026-06-01': '2026-04-01'}
    verbs: [get, put]
  StorageAccountsQueueServicesQueue:
    type: Microsoft.Storage/storageAccounts/queueServices/queues
    versions: [v1api20210401, v20210401, v1api20220901, v20220901, v1api20230101, v20230101, v20250601, v20260601]
    storage: v20250601
    borrow: {'2026-06-01': '2026-04-01'}
  StorageAccountsTableService:
    type: Microsoft.Storage/storageAccounts/tableServices
    versions: [v1api20220901, v20220901, v1api20230101, v20230101, v20250601, v20260601]
    storage: v20250601
    borrow: {'2026-06-01': '2026-04-01'}
    verbs: [get, put]
  StorageAccountsTableServicesTable:
    type: Microsoft.Storage/storageAccounts/tableServices/tables
    versions: [v1api20220901, v20220901, v1api20230101, v20230101, v20250601, v20260601]
    storage: v20250601
    borrow: {'2026-06-01': '2026-04-01'}
