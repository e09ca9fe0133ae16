kinds:
  IotHub:
    type: Microsoft.Devices/IotHubs
    versions: [v1api20210702, v20210702]
    storage: v1api20210702
    secrets:
      - devicePrimaryKey
      - deviceSecondaryKey
      - iotHubOwnerPrimaryKey
      - iotHubOwnerSecondaryKey
      - registryReadPrimaryKey
      - registryReadSecondaryKey
      - registryReadWritePrimaryKey
      - registryReadWriteSecondaryKey
      - servicePrimaryKey
      - serviceSecondaryKey
    fields:
      '*.connectionString': [secret]
      etag: [notInSpec]
      properties: [nested]
      properties.authorizationPolicies.primaryKey: [notInSpec, notInStatus]
      properties.authorizationPolicies.secondaryKey: [notInSpec, notInStatus]
      properties.privateEndpointConnections: [notInSpec]
