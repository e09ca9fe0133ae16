kinds:
  Namespace:
    type: Microsoft.ServiceBus/namespaces
    versions: [v1api20210101preview, v20210101preview, v1api20211101, v20211101, v1api20221001preview, v20221001preview, v1api20240101, v20240101]
    storage: v1api20240101
    secrets: [endpoint, primaryConnectionString, primaryKey, secondaryConnectionString, secondaryKey]
    fields:
      properties.privateEndpointConnections: [notInSpec]
  NamespacesAuthorizationRule:
    type: Microsoft.ServiceBus/namespaces/AuthorizationRules
    versions: [v1api20210101preview, v20210101preview, v1api20211101, v20211101, v1api20221001preview, v20221001preview, v1api20240101, v20240101]
    storage: v1api20240101
    secrets: [primaryConnectionString, primaryKey, secondaryConnectionString, secondaryKey]
  NamespacesQueue:
    type: Microsoft.ServiceBus/namespaces/queues
    versions: [v1api20210101preview, v20210101preview, v1api20211101, v20211101, v1api20221001preview, v20221001preview, v1api20240101, v20240101]
    storage: v1api20240101
    fields:
      properties.status: [notInSpec]
  NamespacesTopic:
    type: Microsoft.ServiceBus/namespaces/topics
    versions: [v1api20210101preview, v20210101preview, v1api20211101, v20211101, v1api20221001preview, v20221001preview, v1api20240101, v20240101]
    storage: v1api20240101
    fields:
      properties.status: [notInSpec]
  NamespacesTopicsSubscription:
    type: Microsoft.ServiceBus/namespaces/topics/subscriptions
    versions: [v1api20210101preview, v20210101preview, v1api20211101, v20211101, v1api20221001preview, v20221001preview, v1api20240101, v20240101]
    storage: v1api20240101
    fields:
      properties.status: [notInSpec]
  NamespacesTopicsSubscriptionsRule:
    type: Microsoft.ServiceBus/namespaces/topics/subscriptions/rules
    versions: [v1api20210101preview, v20210101preview, v1api20211101, v20211101, v1api20221001preview, v20221001preview, v1api20240101, v20240101]
    storage: v1api20240101
  QueueAuthorizationRule:
    type: Microsoft.ServiceBus/namespaces/queues/authorizationRules
    versions: [v20240101]
    storage: v20240101
    secrets: [primaryConnectionString, primaryKey, secondaryConnectionString, secondaryKey]
  TopicAuthorizationRule:
    type: Microsoft.ServiceBus/namespaces/topics/authorizationRules
    versions: [v1api20240101, v20240101]
    storage: v1api20240101
    secrets: [primaryConnectionString, primaryKey, secondaryConnectionString, secondaryKey]
