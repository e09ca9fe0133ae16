kinds:
  Api:
    type: Microsoft.ApiManagement/service/apis
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
    fields:
      properties.apiType: [notInStatus]
      properties.format: [notInStatus]
      properties.sourceApiId: [reference]
      properties.translateRequiredQueryParameters: [notInStatus]
      properties.value: [notInStatus]
      properties.wsdlSelector: [notInStatus]
  ApiDiagnostic:
    type: Microsoft.ApiManagement/service/apis/diagnostics
    versions: [v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
    fields:
      properties.sampling.percentage: [floatInStatus]
  ApiPolicy:
    type: Microsoft.ApiManagement/service/apis/policies
    versions: [v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
  ApiVersionSet:
    type: Microsoft.ApiManagement/service/apiVersionSets
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
  AuthorizationProvider:
    type: Microsoft.ApiManagement/service/authorizationProviders
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    fields:
      properties.oauth2.grantTypes.authorizationCode: [inStatus, secretMap]
      properties.oauth2.grantTypes.clientCredentials: [inStatus, secretMap]
  AuthorizationProvidersAuthorization:
    type: Microsoft.ApiManagement/service/authorizationProviders/authorizations
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    fields:
      properties.error: [notInSpec]
      properties.parameters: [inStatus, secretMap]
      properties.status: [notInSpec]
  AuthorizationProvidersAuthorizationsAccessPolicy:
    type: Microsoft.ApiManagement/service/authorizationProviders/authorizations/accessPolicies
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    fields:
      properties.objectId: [fromConfig]
      properties.tenantId: [fromConfig]
  Backend:
    type: Microsoft.ApiManagement/service/backends
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501, v20250301preview]
    storage: v20240501
    verbs: [get, head, put, delete]
  Certificate:
    type: Microsoft.ApiManagement/service/certificates
    versions: [v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
    fields:
      properties.data: [secret]
      properties.keyVault.identityClientId: [fromConfig]
  Diagnostic:
    type: Microsoft.ApiManagement/service/diagnostics
    versions: [v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
    fields:
      properties.sampling.percentage: [floatInStatus]
  Group:
    type: Microsoft.ApiManagement/service/groups
    versions: [v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
  Logger:
    type: Microsoft.ApiManagement/service/loggers
    versions: [v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
    fields:
      properties.credentials: [inStatus, secretMap]
  NamedValue:
    type: Microsoft.ApiManagement/service/namedValues
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
    fields:
      properties.keyVault.identityClientId: [fromConfig]
  Policy:
    type: Microsoft.ApiManagement/service/policies
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
  PolicyFragment:
    type: Microsoft.ApiManagement/service/policyFragments
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
  Product:
    type: Microsoft.ApiManagement/service/products
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
  ProductApi:
    type: Microsoft.ApiManagement/service/products/apis
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    verbs: [head, put, delete]
  ProductGroup:
    type: Microsoft.ApiManagement/service/products/groups
    versions: [v20240501]
    storage: v20240501
    verbs: [head, put, delete]
  ProductPolicy:
    type: Microsoft.ApiManagement/service/products/policies
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
  Service:
    type: Microsoft.ApiManagement/service
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    fields:
      properties.additionalLocations.publicIpAddressId: [reference]
      properties.certificates.certificate.expiry: [fromConfig]
      properties.certificates.certificate.subject: [fromConfig]
      properties.certificates.certificate.thumbprint: [fromConfig]
      properties.hostnameConfigurations.certificate.expiry: [fromConfig]
      properties.hostnameConfigurations.certificate.subject: [fromConfig]
      properties.hostnameConfigurations.certificate.thumbprint: [fromConfig]
      properties.hostnameConfigurations.identityClientId: [fromConfig]
      properties.privateEndpointConnections: [notInSpec]
      properties.publicIpAddressId: [reference]
  ServiceGateway:
    type: Microsoft.ApiManagement/service/gateways
    versions: [v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
    secrets: [primaryKey, secondaryKey]
  ServiceGatewayApi:
    type: Microsoft.ApiManagement/service/gateways/apis
    versions: [v20240501]
    storage: v20240501
    verbs: [head, put, delete]
    fields:
      properties: [notInStatus]
  ServiceGatewayCertificateAuthority:
    type: Microsoft.ApiManagement/service/gateways/certificateAuthorities
    versions: [v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
  ServiceGatewayHostnameConfiguration:
    type: Microsoft.ApiManagement/service/gateways/hostnameConfigurations
    versions: [v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
    fields:
      properties.certificateId: [reference]
  Subscription:
    type: Microsoft.ApiManagement/service/subscriptions
    versions: [v1api20220801, v20220801, v1api20230501preview, v20230501preview, v1api20240501, v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
    secrets: [primaryKey, secondaryKey]
    fields:
      properties.ownerId: [reference]
      properties.primaryKey: [secret]
      properties.secondaryKey: [secret]
  User:
    type: Microsoft.ApiManagement/service/users
    versions: [v20240501]
    storage: v20240501
    verbs: [get, head, put, delete]
    fields:
      properties.appType: [notInStatus]
      properties.confirmation: [notInStatus]
      properties.identities.id: [plain]
