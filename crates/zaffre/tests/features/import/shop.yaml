apiVersion: resources.azure.com/v1api20200601
kind: ResourceGroup
metadata:
  annotations:
    serviceoperator.azure.com/reconcile-policy: detach-on-delete
    zaffre.dev/imported: "true"
  name: shop
spec:
  azureName: shop
  location: westeurope
---
apiVersion: network.azure.com/v20250301
kind: RouteTable
metadata:
  annotations:
    serviceoperator.azure.com/reconcile-policy: detach-on-delete
    zaffre.dev/imported: "true"
  name: egress
spec:
  azureName: Egress
  disableBgpRoutePropagation: false
  location: westeurope
  owner:
    name: shop
  tags:
    live: "yes"
---
apiVersion: network.azure.com/v20250301
kind: VirtualNetwork
metadata:
  annotations:
    serviceoperator.azure.com/reconcile-policy: detach-on-delete
    zaffre.dev/imported: "true"
  name: net
spec:
  addressSpace:
    addressPrefixes:
    - 10.0.0.0/16
  azureName: net
  enableDdosProtection: false
  location: westeurope
  owner:
    name: shop
---
apiVersion: network.azure.com/v20250301
kind: VirtualNetworksSubnet
metadata:
  annotations:
    serviceoperator.azure.com/reconcile-policy: detach-on-delete
    zaffre.dev/imported: "true"
  name: net-default
spec:
  addressPrefix: 10.0.1.0/24
  azureName: default
  owner:
    name: net
  privateEndpointNetworkPolicies: Disabled
  privateLinkServiceNetworkPolicies: Enabled
  routeTable:
    reference:
      group: network.azure.com
      kind: RouteTable
      name: egress
---
apiVersion: zaffre.dev/v1
kind: ArmResource
metadata:
  annotations:
    serviceoperator.azure.com/reconcile-policy: detach-on-delete
    zaffre.dev/imported: "true"
  name: orders
spec:
  apiVersion: "2026-01-01"
  azureName: orders
  body:
    location: westeurope
    sku:
      name: Standard
  owner:
    name: shop
  type: Microsoft.Relay/namespaces
