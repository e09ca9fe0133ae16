files:
  - path: /etc/kubernetes/azure.json
    permissions: "0644"
    contentFrom:
      secret:
        name: ${CLUSTER_NAME}-workers-azure-json
        key: worker-node-azure.json
joinConfiguration:
  # include node-registration.yaml
