# A private cluster whose API server is CLUSTER_NAME.PRIVATE_DNS_ZONE, in a zone that other clusters use too.
# Its VNet is peered with the management cluster's, so each such cluster needs a NETWORK_PREFIX of its own, as in 10.7.
# include cluster.yaml
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: ${CLUSTER_NAME}
  annotations:
    zaffre.dev/private-dns-record: ${CLUSTER_NAME}
spec:
  # include azure-cluster-spec.yaml
  networkSpec:
    privateDNSZoneName: ${PRIVATE_DNS_ZONE}
    privateDNSZoneResourceGroup: ${PRIVATE_DNS_RESOURCE_GROUP}
    vnet:
      name: ${CLUSTER_NAME}-vnet
      cidrBlocks:
        - ${NETWORK_PREFIX}.0.0/16
      peerings:
        - resourceGroup: ${MANAGEMENT_VNET_RESOURCE_GROUP}
          remoteVnetName: ${MANAGEMENT_VNET}
    subnets:
      - name: control-plane
        role: control-plane
        cidrBlocks:
          - ${NETWORK_PREFIX}.0.0/24
      - name: workers
        role: node
        cidrBlocks:
          - ${NETWORK_PREFIX}.16.0/20
    apiServerLB:
      type: Internal
      frontendIPs:
        - name: api-server
          privateIP: ${NETWORK_PREFIX}.0.100
    controlPlaneOutboundLB:
      frontendIPsCount: 1
---
# include control-plane.yaml
    # An internal load balancer cannot be reached from its own backends, so each talks to its own API server.
    # The first has none to join and does so at once; the others do once they have joined.
    preKubeadmCommands:
      - test ! -e /run/kubeadm/kubeadm.yaml || echo 127.0.0.1 ${CLUSTER_NAME}.${PRIVATE_DNS_ZONE} >>/etc/hosts
    postKubeadmCommands:
      - test -e /run/kubeadm/kubeadm.yaml || echo 127.0.0.1 ${CLUSTER_NAME}.${PRIVATE_DNS_ZONE} >>/etc/hosts
---
# include machine-deployment.yaml
