# The chart's values for infrastructure-components.yaml. clusterctl fills the variables, which have CAPZ's names.
crdPattern:
  - infrastructure.cluster.x-k8s.io/*
  - resources.azure.com/ResourceGroup
  - containerservice.azure.com/ManagedCluster*
  - containerservice.azure.com/MaintenanceConfiguration
  # An AzureManagedControlPlane needs these too.
  - containerservice.azure.com/FleetsMember
  - kubernetesconfiguration.azure.com/Extension
  - network.azure.com/PrivateEndpoint
  - network.azure.com/VirtualNetwork
  - network.azure.com/VirtualNetworksSubnet
  - ${ADDITIONAL_ASO_CRDS:=resources.azure.com/ResourceGroup}
azureResourceManagerEndpoint: ${AZURE_RESOURCE_MANAGER_ENDPOINT:=""}
azureResourceManagerAudience: ${AZURE_RESOURCE_MANAGER_AUDIENCE:=""}
azureAuthorityHost: ${AZURE_AUTHORITY_HOST:=""}
extraEnv:
  - name: AZURE_SYNC_PERIOD
    value: ${AZURE_SYNC_PERIOD:=""}
clusterApi:
  featureGates: "MachinePool=${EXP_MACHINE_POOL:=true},EdgeZone=${EXP_EDGEZONE:=false},APIServerILB=${EXP_APISERVER_ILB:=false},\
    SkipMachinePoolModelReconciliation=${EXP_SKIP_MACHINE_POOL_MODEL_RECONCILIATION:=false}"
  serviceAccount:
    name: capz-manager
tolerations:
  - key: node-role.kubernetes.io/control-plane
    effect: NoSchedule
