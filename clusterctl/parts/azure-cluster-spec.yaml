location: ${AZURE_LOCATION}
subscriptionID: ${AZURE_SUBSCRIPTION_ID}
resourceGroup: ${AZURE_RESOURCE_GROUP:=${CLUSTER_NAME}}
identityRef:
  kind: AzureClusterIdentity
  name: ${CLUSTER_IDENTITY_NAME:=${CLUSTER_NAME}}
