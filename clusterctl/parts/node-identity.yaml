identity: UserAssigned
userAssignedIdentities:
  - providerID: azure://${AZURE_NODE_IDENTITY_ID}
