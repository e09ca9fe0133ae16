# As Azure Service Operator does, so that removing a list or a map from a spec clears it in Azure.
nullWhenUnset: true
kinds:
  Fleet:
    type: Microsoft.ContainerService/fleets
    versions: [v1api20250301]
    storage: v1api20250301
    secrets: [userCredentials]
  FleetsAutoUpgradeProfile:
    type: Microsoft.ContainerService/fleets/autoUpgradeProfiles
    versions: [v1api20250301]
    storage: v1api20250301
  FleetsMember:
    type: Microsoft.ContainerService/fleets/members
    versions: [v1api20250301]
    storage: v1api20250301
  FleetsUpdateRun:
    type: Microsoft.ContainerService/fleets/updateRuns
    versions: [v1api20250301]
    storage: v1api20250301
    fields:
      properties.managedClusterUpdate.nodeImageSelection.customNodeImageVersions: [notInSpec]
  FleetsUpdateStrategy:
    type: Microsoft.ContainerService/fleets/updateStrategies
    versions: [v1api20250301]
    storage: v1api20250301
  IdentityBinding:
    type: Microsoft.ContainerService/managedClusters/identityBindings
    versions: [v20260501]
    storage: v20260501
    fields:
      properties: [nested]
  MaintenanceConfiguration:
    type: Microsoft.ContainerService/managedClusters/maintenanceConfigurations
    versions: [v1api20240901, v1api20250801, v20251002preview, v20260501]
    storage: v1api20250801
  ManagedCluster:
    type: Microsoft.ContainerService/managedClusters
    versions: [v1api20231001, v1api20231102preview, v1api20240402preview, v1api20240901, v1api20250801, v20251002preview, v20260501]
    storage: v1api20250801
    secrets: [adminCredentials, userCredentials]
    configMaps:
      oidcIssuerProfile: oidcIssuerProfile.issuerURL
      principalId@..2025-08-01: identity.principalId
      principalId@2026-05-01..: identity.principalId
    fields:
      properties.aadProfile.serverAppSecret@..2025-08-01: [secret]
      properties.agentPoolProfiles.capacityReservationGroupID@..2025-08-01: [reference]
      properties.agentPoolProfiles.networkProfile.applicationSecurityGroups: [reference]
      properties.agentPoolProfiles.nodeLabels: [emptyWhenUnset]
      properties.agentPoolProfiles.nodeTaints: [emptyWhenUnset]
      properties.agentPoolProfiles.proximityPlacementGroupID: [reference]
      properties.agentPoolProfiles.spotMaxPrice: [float]
      properties.agentPoolProfiles.tags: [emptyWhenUnset]
      properties.apiServerAccessProfile.subnetId@..2024-04-02-preview: [plain]
      properties.identityProfile.clientId: [fromConfig]
      properties.identityProfile.objectId: [fromConfig]
      properties.podIdentityProfile.userAssignedIdentities.identity.clientId: [fromConfig]
      properties.podIdentityProfile.userAssignedIdentities.identity.objectId: [fromConfig]
      properties.securityProfile.customCATrustCertificates: [{type: '[string]'}]
      properties.securityProfile.defender.securityGating.identities.identity.clientId: [fromConfig]
      properties.securityProfile.defender.securityGating.identities.identity.objectId: [fromConfig]
      properties.servicePrincipalProfile.secret@..2025-08-01: [secret]
      tags: [emptyWhenUnset]
  ManagedClustersAgentPool:
    type: Microsoft.ContainerService/managedClusters/agentPools
    versions: [v1api20231001, v1api20231102preview, v1api20240402preview, v1api20240901, v1api20250801, v20251002preview, v20260501]
    storage: v1api20250801
    fields:
      properties.capacityReservationGroupID@..2025-08-01: [reference]
      properties.networkProfile.applicationSecurityGroups: [reference]
      properties.nodeLabels: [emptyWhenUnset]
      properties.nodeTaints: [emptyWhenUnset]
      properties.proximityPlacementGroupID: [reference]
      properties.spotMaxPrice: [float]
      properties.tags: [emptyWhenUnset]
  TrustedAccessRoleBinding:
    type: Microsoft.ContainerService/managedClusters/trustedAccessRoleBindings
    versions: [v1api20231001, v1api20240402preview, v1api20240901, v1api20250801, v20251002preview, v20260501]
    storage: v1api20250801
