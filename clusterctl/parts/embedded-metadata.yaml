metadata:
  name: ${CLUSTER_NAME}
  annotations:
    serviceoperator.azure.com/credential-from: ${CLUSTER_NAME}-credential
