kinds:
  Namespace:
    type: Microsoft.EventHub/namespaces
    versions: [v1api20211101, v20211101, v1api20240101, v20240101]
    storage: v1api20240101
    secrets: [primaryConnectionString, primaryKey, secondaryConnectionString, secondaryKey]
    fields:
      properties.privateEndpointConnections: [notInSpec]
  NamespacesAuthorizationRule:
    type: Microsoft.EventHub/namespaces/authorizationRules
    versions: [v1api20211101, v20211101, v1api20240101, v20240101]
    storage: v1api20240101
    secrets: [primaryConnectionString, primaryKey, secondaryConnectionString, secondaryKey]
  NamespacesEventhub:
    type: Microsoft.EventHub/namespaces/eventhubs
    versions: [v1api20211101, v20211101, v1api20240101, v20240101]
    storage: v1api20240101
    fields:
      properties.status: [notInSpec]
  NamespacesEventhubsAuthorizationRule:
    type: Microsoft.EventHub/namespaces/eventhubs/authorizationRules
    versions: [v1api20211101, v20211101, v1api20240101, v20240101]
    storage: v1api20240101
    secrets: [primaryConnectionString, primaryKey, secondaryConnectionString, secondaryKey]
  NamespacesEventhubsConsumerGroup:
    type: Microsoft.EventHub/namespaces/eventhubs/consumergroups
    versions: [v1api20211101, v20211101, v1api20240101, v20240101]
    storage: v1api20240101
