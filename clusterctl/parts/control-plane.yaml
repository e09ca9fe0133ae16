apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      vmSize: ${AZURE_CONTROL_PLANE_MACHINE_TYPE:=Standard_D2s_v3}
      # etcd lies on this disk.
      osDisk:
        osType: Linux
        diskSizeGB: 256
        managedDisk:
          storageAccountType: Premium_LRS
      sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64:=""}
      # include node-identity.yaml
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}
spec:
  version: ${KUBERNETES_VERSION}
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs:
          - name: cloud-provider
            value: external
          - name: cluster-name
            value: ${CLUSTER_NAME}
          - name: allocate-node-cidrs
            value: "false"
    files:
      - path: /etc/kubernetes/azure.json
        permissions: "0644"
        contentFrom:
          secret:
            name: ${CLUSTER_NAME}-control-plane-azure-json
            key: control-plane-azure.json
    initConfiguration:
      # include node-registration.yaml
    joinConfiguration:
      # include node-registration.yaml
