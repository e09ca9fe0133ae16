apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: fir}
spec:
  clusterNetwork: {services: {cidrBlocks: [192.168.0.0/16]}}
  controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, name: brain}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedCluster, name: ground}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata: {name: brain}
spec:
  location: westeurope
  version: v1.34.1
  identityRef: {kind: AzureClusterIdentity, name: login}
  additionalTags: {team: a}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedCluster, metadata: {name: ground}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: workers}
spec:
  clusterName: fir
  replicas: 2
  template:
    spec:
      clusterName: fir
      version: v1.34.1
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: hands}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata: {name: hands}
spec: {mode: System, sku: Standard_D2s_v3}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: login}
spec: {type: WorkloadIdentity, tenantID: tenant, clientID: client, allowedNamespaces: {}}
