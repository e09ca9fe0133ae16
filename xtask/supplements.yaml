# Definitions of ARM types that have no type file at any api-version. Remove an entry once upstream has its file.

# The names, types and limits are those of Azure Service Operator's listing of v20260901preview. A property that only its
# status has is read-only. What is required comes from its version for 2026-06-30-preview, less what its sample leaves out.
- provider: Microsoft.RedHatOpenShift
  apiVersion: 2026-09-01-preview
  resources:
    hcpOpenShiftClusters: HcpCluster
    hcpOpenShiftClusters/externalAuths: HcpExternalAuth
    hcpOpenShiftClusters/nodePools: HcpNodePool
  objects:
    HcpCluster:
      id: string readOnly deployTime
      identity: HcpIdentity
      location: string required
      name: string required deployTime pattern=^[a-zA-Z]([-a-zA-Z0-9]{0,52}[a-zA-Z0-9])?$
      properties: HcpClusterProperties
      systemData: HcpSystemData readOnly
      tags: '{string}'
      type: string readOnly deployTime
    HcpClusterProperties:
      api: HcpApi
      autoscaling: HcpClusterAutoscaling
      clusterImageRegistry: HcpImageRegistry
      console: HcpConsole readOnly
      cryptoRestrictions: string openEnum=FIPS|None
      dns: HcpDns
      etcd: HcpEtcd
      imageDigestMirrors: '[HcpImageMirror] maxItems=240'
      ingress: HcpIngress
      network: HcpNetwork
      nodeDrainTimeoutMinutes: integer minimum=0 maximum=10080
      platform: HcpPlatform required
      provisioningState: &state string readOnly openEnum=Accepted|Canceled|Deleting|Failed|Provisioning|Succeeded|Updating
      status: HcpStatus readOnly
      version: HcpVersion required
    HcpApi:
      authorizedCidrs: '[string] maxItems=500'
      url: string readOnly
      visibility: string openEnum=Private|Public
    HcpClusterAutoscaling:
      maxNodeProvisionTimeSeconds: integer minimum=0
      maxNodesTotal: integer minimum=0
      maxPodGracePeriodSeconds: integer minimum=0
      podPriorityThreshold: integer
    HcpImageRegistry:
      state: string openEnum=Disabled|Enabled
    HcpConsole:
      url: string readOnly
    HcpDns:
      baseDomain: string readOnly
      baseDomainPrefix: string maxLength=15 pattern=^[a-z]([-a-z0-9]*[a-z0-9])?$
    HcpEtcd:
      dataEncryption: HcpDataEncryption
    HcpDataEncryption:
      customerManaged: HcpCustomerEncryption
      keyManagementMode: string required openEnum=CustomerManaged
    HcpCustomerEncryption:
      encryptionType: string openEnum=KMS
      kms: HcpKms
    HcpKms:
      activeKey: HcpKmsKey required
      vaultName: string required minLength=1 maxLength=255
      visibility: string openEnum=Private|Public
    HcpKmsKey:
      name: string required minLength=1 maxLength=255
      version: string required minLength=1 maxLength=255
    HcpImageMirror:
      mirrors: '[string] required minItems=1 maxItems=255 maxLength=255'
      source: string required maxLength=255
    HcpIngress:
      type: string openEnum=Disabled|Private|Public
    HcpNetwork:
      hostPrefix: integer
      machineCidr: string
      networkType: string openEnum=OVNKubernetes|Other
      podCidr: string
      serviceCidr: string
    HcpPlatform:
      issuerUrl: string readOnly
      managedResourceGroup: string
      networkSecurityGroupId: string required
      operatorsAuthentication: HcpOperatorsAuthentication required
      outboundType: string openEnum=LoadBalancer
      subnetId: string required
      vnetIntegrationSubnetId: string
    HcpOperatorsAuthentication:
      userAssignedIdentities: HcpOperatorIdentities required
    HcpOperatorIdentities:
      controlPlaneOperators: '{string} required'
      dataPlaneOperators: '{string} required'
      serviceManagedIdentity: string required

    HcpExternalAuth:
      id: string readOnly deployTime
      name: &childName string required deployTime pattern=^[a-zA-Z]([-a-zA-Z0-9]{0,13}[a-zA-Z0-9])?$
      properties: HcpExternalAuthProperties
      systemData: HcpSystemData readOnly
      type: string readOnly deployTime
    HcpExternalAuthProperties:
      claim: HcpClaims required
      clients: '[HcpClient] maxItems=20'
      issuer: HcpIssuer required
      provisioningState: string readOnly openEnum=Accepted|AwaitingSecret|Canceled|Deleting|Failed|Provisioning|Succeeded|Updating
      status: HcpStatus readOnly
    HcpClaims:
      mappings: HcpClaimMappings required
      validationRules: '[HcpClaimRule]'
    HcpClaimMappings:
      groups: HcpGroupClaim
      username: HcpUsernameClaim required
    HcpGroupClaim:
      claim: string required minLength=1 maxLength=256
      prefix: string
    HcpUsernameClaim:
      claim: string required minLength=1 maxLength=256
      prefix: string
      prefixPolicy: string openEnum=NoPrefix|None|Prefix
    HcpClaimRule:
      requiredClaim: HcpRequiredClaim
      type: string openEnum=RequiredClaim
    HcpRequiredClaim:
      claim: string required minLength=1
      requiredValue: string required minLength=1
    HcpClient:
      clientId: string required minLength=1
      component: HcpClientComponent required
      extraScopes: '[string]'
      type: string required openEnum=Confidential|Public
    HcpClientComponent:
      authClientNamespace: string required minLength=1 maxLength=63
      name: string required minLength=1 maxLength=256
    HcpIssuer:
      audiences: '[string] required minItems=1 maxItems=10'
      ca: string
      url: string required

    HcpNodePool:
      id: string readOnly deployTime
      identity: HcpIdentity
      location: string required
      name: *childName
      properties: HcpNodePoolProperties
      systemData: HcpSystemData readOnly
      tags: '{string}'
      type: string readOnly deployTime
    HcpNodePoolProperties:
      autoRepair: boolean
      autoScaling: HcpPoolAutoscaling
      labels: '[HcpLabel]'
      nodeDrainTimeoutMinutes: integer
      platform: HcpPoolPlatform required
      provisioningState: *state
      replicas: integer minimum=0
      status: HcpStatus readOnly
      taints: '[HcpTaint]'
      version: HcpVersion
    HcpPoolAutoscaling:
      max: integer minimum=0
      min: integer minimum=0
    HcpLabel:
      key: string required
      value: string
    HcpPoolPlatform:
      availabilityZone: string
      enableEncryptionAtHost: boolean
      osDisk: HcpOsDisk
      subnetId: string
      vmSize: string required
    HcpOsDisk:
      diskStorageAccountType: string openEnum=Premium_LRS|StandardSSD_LRS|Standard_LRS
      diskType: string openEnum=Ephemeral|Managed
      encryptionSetId: string
      sizeGiB: integer minimum=64 maximum=4095
    HcpTaint:
      effect: string required openEnum=NoExecute|NoSchedule|PreferNoSchedule
      key: string required minLength=1 maxLength=316
      value: string maxLength=63

    HcpVersion:
      channelGroup: string
      id: string required
    HcpIdentity:
      principalId: string readOnly
      tenantId: string readOnly
      type: string required openEnum=None|SystemAssigned|SystemAssigned,UserAssigned|UserAssigned
      userAssignedIdentities: '{HcpUserIdentity}'
    HcpUserIdentity:
      clientId: string readOnly
      principalId: string readOnly
    HcpStatus:
      conditions: '[HcpCondition] readOnly'
    HcpCondition:
      lastTransitionTime: string readOnly
      message: string readOnly
      reason: string readOnly
      status: string readOnly openEnum=False|True|Unknown
      type: string readOnly openEnum=Available|Degraded|Progressing
    HcpSystemData:
      createdAt: string
      createdBy: string
      createdByType: string openEnum=Application|Key|ManagedIdentity|User
      lastModifiedAt: string
      lastModifiedBy: string
      lastModifiedByType: string openEnum=Application|Key|ManagedIdentity|User
