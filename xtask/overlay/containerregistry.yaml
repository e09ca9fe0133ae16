kinds:
  Registry:
    type: Microsoft.ContainerRegistry/registries
    versions: [v1api20210901, v20210901, v1api20230701, v20230701, v20251101]
    storage: v1api20230701
    fields:
      identity.principalId@..2021-09-01: [plain]
      properties.encryption.keyVaultProperties.identity@2023-07-01..: [fromConfig]
  RegistryCacheRule:
    type: Microsoft.ContainerRegistry/registries/cacheRules
    versions: [v20251101]
    storage: v20251101
  RegistryReplication:
    type: Microsoft.ContainerRegistry/registries/replications
    versions: [v1api20230701, v20230701, v20251101]
    storage: v1api20230701
