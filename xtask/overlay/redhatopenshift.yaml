kinds:
  HcpOpenShiftCluster:
    type: Microsoft.RedHatOpenShift/hcpOpenShiftClusters
    versions: [v20260901preview]
    storage: v20260901preview
    fields:
      properties: [nested]
      properties.platform.networkSecurityGroupId: [reference]
      properties.platform.operatorsAuthentication.userAssignedIdentities.controlPlaneOperators: [reference]
      properties.platform.operatorsAuthentication.userAssignedIdentities.dataPlaneOperators: [reference]
      properties.platform.operatorsAuthentication.userAssignedIdentities.serviceManagedIdentity: [reference]
      properties.version.id: [plain]
  HcpOpenShiftClustersExternalAuth:
    type: Microsoft.RedHatOpenShift/hcpOpenShiftClusters/externalAuths
    versions: [v20260901preview]
    storage: v20260901preview
    fields:
      properties: [nested]
      properties.issuer.url: [uri]
  HcpOpenShiftClustersNodePool:
    type: Microsoft.RedHatOpenShift/hcpOpenShiftClusters/nodePools
    versions: [v20260901preview]
    storage: v20260901preview
    fields:
      properties: [nested]
      properties.platform.osDisk.encryptionSetId: [reference]
      properties.version.id: [plain]
  OpenShiftCluster:
    type: Microsoft.RedHatOpenShift/openShiftClusters
    versions: [v1api20231122]
    storage: v1api20231122
    secrets: [adminCredentials, password, username]
    fields:
      properties.clusterProfile.pullSecret: [secret]
      properties.provisioningState: [notInSpec]
      properties.servicePrincipalProfile.clientId: [fromConfig]
      properties.servicePrincipalProfile.clientSecret: [secret]
