# An AKS cluster with one system pool.
# The identity needs a federated credential for this account, which the clusters of a namespace share.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: aso-workload
---
apiVersion: v1
kind: Secret
metadata:
  name: ${CLUSTER_NAME}-credential
  labels:
    clusterctl.cluster.x-k8s.io/move: "true"
# With no password or certificate, this is a workload identity.
stringData:
  AZURE_SUBSCRIPTION_ID: ${AZURE_SUBSCRIPTION_ID}
  AZURE_TENANT_ID: ${AZURE_TENANT_ID}
  AZURE_CLIENT_ID: ${AZURE_CLIENT_ID}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    name: ${CLUSTER_NAME}
  controlPlaneRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  resources:
    - apiVersion: resources.azure.com/v1api20200601
      kind: ResourceGroup
      # include embedded-metadata.yaml
      spec:
        azureName: ${AZURE_RESOURCE_GROUP:=${CLUSTER_NAME}}
        location: ${AZURE_LOCATION}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlane
metadata:
  name: ${CLUSTER_NAME}
spec:
  version: ${KUBERNETES_VERSION}
  resources:
    - apiVersion: containerservice.azure.com/v1api20240901
      kind: ManagedCluster
      # include embedded-metadata.yaml
      spec:
        owner:
          name: ${CLUSTER_NAME}
        location: ${AZURE_LOCATION}
        dnsPrefix: ${CLUSTER_NAME}
        identity:
          type: SystemAssigned
        networkProfile:
          networkPlugin: azure
          networkPluginMode: overlay
        oidcIssuerProfile:
          enabled: true
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePool
metadata:
  name: ${CLUSTER_NAME}-system
spec:
  resources:
    - apiVersion: containerservice.azure.com/v1api20240901
      kind: ManagedClustersAgentPool
      # include embedded-metadata.yaml
      spec:
        owner:
          name: ${CLUSTER_NAME}
        azureName: system
        mode: System
        type: VirtualMachineScaleSets
        vmSize: ${AZURE_NODE_MACHINE_TYPE:=Standard_D2s_v3}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: ${CLUSTER_NAME}-system
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      # AKS sets up its nodes itself.
      bootstrap:
        dataSecretName: ""
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureASOManagedMachinePool
        name: ${CLUSTER_NAME}-system
