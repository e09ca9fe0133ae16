kinds:
  Linker:
    type: Microsoft.ServiceLinker/linkers
    versions: [v20240401]
    storage: v20240401
    fields:
      properties.authInfo.(easyAuthMicrosoftEntraID).clientId: [fromConfig]
      properties.authInfo.(servicePrincipalCertificate).clientId: [fromConfig]
      properties.authInfo.(servicePrincipalCertificate).principalId: [fromConfig]
      properties.authInfo.(servicePrincipalSecret).clientId: [fromConfig]
      properties.authInfo.(servicePrincipalSecret).principalId: [fromConfig]
      properties.authInfo.(userAssignedIdentity).clientId: [fromConfig]
      properties.authInfo.(userAssignedIdentity).subscriptionId: [fromConfig]
      properties.configurationInfo.configurationStore.appConfigurationId: [reference]
      properties.secretStore.keyVaultId: [reference]
