kinds:
  Vault:
    type: Microsoft.KeyVault/vaults
    versions: [v1api20210401preview, v1api20230701]
    storage: v1api20230701
    fields:
      properties: [nested]
      properties.accessPolicies.applicationId: [fromConfig]
      properties.accessPolicies.objectId: [fromConfig]
      properties.accessPolicies.tenantId: [fromConfig]
      properties.createMode: [{alsoAllow: [createOrRecover, purgeThenCreate]}]
      properties.privateEndpointConnections: [wholeInStatus]
      properties.tenantId: [fromConfig]
  VaultKey:
    type: Microsoft.KeyVault/vaults/keys
    versions: [v20230701]
    storage: v20230701
    verbs: [get, put]
    options: {createMode: [default], deleteMode: [detach]}
    fields:
      properties: [nestedInSpec]
      properties.release_policy.data: [{pattern: '^[-A-Za-z0-9_]*={0,2}$'}]
