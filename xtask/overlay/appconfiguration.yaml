kinds:
  ConfigurationStore:
    type: Microsoft.AppConfiguration/configurationStores
    versions: [v1api20220501, v20220501, v20240601]
    storage: v20240601
    secrets:
      - primaryConnectionString
      - primaryKey
      - primaryKeyID
      - primaryReadOnlyConnectionString
      - primaryReadOnlyKey
      - primaryReadOnlyKeyID
      - secondaryConnectionString
      - secondaryKey
      - secondaryKeyID
      - secondaryReadOnlyConnectionString
      - secondaryReadOnlyKey
      - secondaryReadOnlyKeyID
    fields:
      properties.privateEndpointConnections@2024-06-01..: [wholeInStatus]
  KeyValue:
    type: Microsoft.AppConfiguration/configurationStores/keyValues
    versions: [v20240601]
    storage: v20240601
  Replica:
    type: Microsoft.AppConfiguration/configurationStores/replicas
    versions: [v20240601]
    storage: v20240601
  Snapshot:
    type: Microsoft.AppConfiguration/configurationStores/snapshots
    versions: [v20240601]
    storage: v20240601
    verbs: [get, put]
