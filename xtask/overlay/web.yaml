kinds:
  ServerFarm:
    type: Microsoft.Web/serverfarms
    versions: [v1api20220301, v20220301, v20250501, v20260715]
    storage: v20250501
    borrow: {'2025-05-01': '2025-03-01', '2026-07-15': '2025-03-01'}
    fields:
      systemData@2025-05-01..: [notInSpec, {add: {createdAt: string, createdBy: string, createdByType: string, lastModifiedAt: string, lastModifiedBy: string, lastModifiedByType: string}}]
  Site:
    type: Microsoft.Web/sites
    versions: [v1api20220301, v20220301, v20250501, v20260715]
    storage: v20250501
    borrow: {'2025-05-01': '2025-03-01', '2026-07-15': '2025-03-01'}
    fields:
      properties.aiIntegration@2026-07-15..: [{add: {apiSpecPath: string, mcp: {servers: [{description: string, enabled: boolean, endpoint: string, name: string, toolList: [string]}]}, siteAuth: {audience: string, issuer: string, jwksUri: string, scopes: [string], wellKnownOpenIdConfiguration: string}}}]
      properties.functionAppConfig.deployment.storage.value: [uri]
      properties.functionAppConfig.runtime.name@2026-07-15..: [{alsoAllow: [go]}]
      properties.functionAppConfig.siteUpdateStrategy@2025-05-01..: [{add: {type: string}}]
      properties.maintenanceEnabled@2026-07-15..: [{add: boolean}]
      properties.outboundVnetRouting.managedIdentityTraffic@2026-07-15..: [{add: boolean}]
      properties.platformReleaseChannel@2026-07-15..: [{add: string}, {alsoAllow: [Extended, Latest, Standard]}]
      properties.resourceConfig.cpu: [float]
      properties.siteConfig.experiments.rampUpRules.changeStep: [float]
      properties.siteConfig.experiments.rampUpRules.maxReroutePercentage: [float]
      properties.siteConfig.experiments.rampUpRules.minReroutePercentage: [float]
      properties.siteConfig.experiments.rampUpRules.reroutePercentage: [float]
      properties.siteConfig.limits.maxPercentageCpu: [float]
      properties.siteScopedCertificatesEnabled@2026-07-15..: [{add: boolean}]
      systemData@2025-05-01..: [notInSpec, {add: {createdAt: string, createdBy: string, createdByType: string, lastModifiedAt: string, lastModifiedBy: string, lastModifiedByType: string}}]
  SitesSourcecontrol:
    type: Microsoft.Web/sites/sourcecontrols
    versions: [v1api20220301, v20220301, v20250501, v20260715]
    storage: v20250501
    borrow: {'2025-05-01': '2025-03-01', '2026-07-15': '2025-03-01'}
    fields:
      systemData@2025-05-01..: [notInSpec, {add: {createdAt: string, createdBy: string, createdByType: string, lastModifiedAt: string, lastModifiedBy: string, lastModifiedByType: string}}]
