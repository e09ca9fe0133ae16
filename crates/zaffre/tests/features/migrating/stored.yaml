# Objects in the shape in which ASO stores them, each after the manifest that was applied, if there was one.
apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata: {name: shop}
spec: {location: westeurope, tags: {team: shop}}
---
apiVersion: resources.azure.com/v1api20200601storage
kind: ResourceGroup
metadata: {name: shop}
spec: {originalVersion: v1api20200601, azureName: shop, location: westeurope, tags: {team: shop}}
---
apiVersion: containerservice.azure.com/v20251002preview
kind: ManagedCluster
metadata: {name: aks}
spec:
  owner: {name: shop}
  location: westeurope
  dnsPrefix: aks
  identity: {type: SystemAssigned}
  enableNamespaceResources: true
  agentPoolProfiles: [{name: system, mode: System, count: 1, vmSize: Standard_D2s_v3, podIPAllocationMode: StaticBlock}]
  networkProfile: {kubeProxyConfig: {enabled: true, mode: IPVS}}
---
apiVersion: containerservice.azure.com/v20260501storage
kind: ManagedCluster
metadata: {name: aks}
spec:
  originalVersion: v20251002preview
  azureName: aks
  owner: {name: shop}
  location: westeurope
  dnsPrefix: aks
  identity: {type: SystemAssigned}
  $propertyBag: {EnableNamespaceResources: "true"}
  agentPoolProfiles:
    - {name: system, mode: System, count: 1, vmSize: Standard_D2s_v3, $propertyBag: {PodIPAllocationMode: StaticBlock}}
  networkProfile:
    $propertyBag: {KubeProxyConfig: '{"mode":"IPVS","$propertyBag":{"Enabled":"true"}}'}
---
apiVersion: sql.azure.com/v1api20211101
kind: Server
metadata: {name: orders}
spec:
  owner: {name: shop}
  location: westeurope
  minimalTlsVersion: "1.2"
  administratorLogin: boss
  administratorLoginPassword: {name: orders, key: password}
---
apiVersion: sql.azure.com/v1api20211101storage
kind: Server
metadata: {name: orders}
spec:
  originalVersion: v1api20211101
  azureName: orders
  owner: {name: shop}
  location: westeurope
  minimalTlsVersion: "1.2"
  administratorLogin: boss
  administratorLoginPassword: {name: orders, key: password}
---
# Stored as v2.8 does, at a version that is no longer ASO's hub. Its kind has the name of one of Kubernetes'.
apiVersion: servicebus.azure.com/v1api20221001preview
kind: Namespace
metadata: {name: orders-bus}
spec: {owner: {name: shop}, location: westeurope, sku: {name: Premium}, minimumTlsVersion: "1.2", premiumMessagingPartitions: 2}
---
apiVersion: servicebus.azure.com/v1api20211101storage
kind: Namespace
metadata: {name: orders-bus}
spec:
  originalVersion: v1api20221001preview
  azureName: orders-bus
  owner: {name: shop}
  location: westeurope
  sku: {name: Premium}
  $propertyBag: {MinimumTlsVersion: "1.2", PremiumMessagingPartitions: "2"}
---
# A user's own, in the group that CAPZ has made.
apiVersion: network.azure.com/v1api20201101
kind: RouteTable
metadata: {name: extra}
spec: {owner: {name: fleet}, location: westeurope}
---
apiVersion: network.azure.com/v1api20240301storage
kind: RouteTable
metadata: {name: extra}
spec: {originalVersion: v1api20201101, azureName: extra, owner: {name: fleet}, location: westeurope}
---
apiVersion: resources.azure.com/v1api20200601storage
kind: ResourceGroup
metadata: {name: fleet, labels: {cluster.x-k8s.io/cluster-name: fleet}}
spec: {originalVersion: v1api20200601, azureName: fleet, location: westeurope}
---
apiVersion: network.azure.com/v1api20240301storage
kind: VirtualNetwork
metadata: {name: fleet-vnet, labels: {cluster.x-k8s.io/cluster-name: fleet}}
spec:
  originalVersion: v1api20201101
  azureName: fleet-vnet
  owner: {name: fleet}
  location: westeurope
  addressSpace: {addressPrefixes: [10.0.0.0/8]}
