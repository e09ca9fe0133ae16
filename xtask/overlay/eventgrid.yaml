kinds:
  Domain:
    type: Microsoft.EventGrid/domains
    versions: [v1api20200601, v20200601, v20250215]
    storage: v20200601
    fields:
      identity.principalId: [notInSpec]
      identity.tenantId: [notInSpec]
  DomainsTopic:
    type: Microsoft.EventGrid/domains/topics
    versions: [v1api20200601, v20200601, v20250215]
    storage: v20200601
  EventSubscription:
    type: Microsoft.EventGrid/eventSubscriptions
    versions: [v1api20200601, v20200601, v20250215]
    storage: v20200601
    fields:
      '*.(StorageQueue).properties.queueName': [fromConfig]
      '*.(WebHook).properties.azureActiveDirectoryApplicationIdOrUri': [fromConfig]
      properties.filter.advancedFilters.(NumberGreaterThan).value: [float]
      properties.filter.advancedFilters.(NumberGreaterThanOrEquals).value: [float]
      properties.filter.advancedFilters.(NumberIn).values: [float]
      properties.filter.advancedFilters.(NumberInRange).values: [float]
      properties.filter.advancedFilters.(NumberLessThan).value: [float]
      properties.filter.advancedFilters.(NumberLessThanOrEquals).value: [float]
      properties.filter.advancedFilters.(NumberNotIn).values: [float]
      properties.filter.advancedFilters.(NumberNotInRange).values: [float]
  Namespace:
    type: Microsoft.EventGrid/namespaces
    versions: [v20250215]
    storage: v20250215
    secrets: [key1, key2]
    fields:
      identity.principalId: [notInSpec]
      identity.tenantId: [notInSpec]
      properties.minimumTlsVersionAllowed: [notInSpec]
      properties.privateEndpointConnections: [notInSpec]
  NamespaceTopic:
    type: Microsoft.EventGrid/namespaces/topics
    versions: [v20250215]
    storage: v20250215
    secrets: [key1, key2]
  Topic:
    type: Microsoft.EventGrid/topics
    versions: [v1api20200601, v20200601, v20250215]
    storage: v20200601
    secrets: [key1, key2]
    configMaps:
      endpoint: endpoint
    fields:
      identity.principalId: [notInSpec]
      identity.tenantId: [notInSpec]
