# What the webhooks of ASO and CAPZ refuse in single kinds, as far as a pass or Azure refuses it too and the object alone tells.
#
# `kinds` gives the field at which the paths start in each kind. A rule is a path, a CEL expression and a message. The
# expression must hold for each value at the path, which it calls `it`, and is not asked where the path is unset. In a
# path, `[]` passes through a list. The expression calls the innermost item `item`, and the start `spec`.

- group: communication.azure.com
  kinds: {Domain: spec}
  rules:
    - - domainManagement
      - it != 'AzureManaged' || spec.?azureName.orValue('').lowerAscii() == 'azuremanageddomain' || object.metadata.name == 'azuremanageddomain'
      - AzureManaged needs the azureName AzureManagedDomain

- group: communication.azure.com
  kinds: {SenderUsername: spec}
  rules:
    - - username
      - it.lowerAscii() in [dyn(spec.?azureName.orValue('').lowerAscii()), object.metadata.name]
      - must equal the name in Azure

- group: dbformysql.azure.com
  kinds: {User: spec}
  rules: &one-way-in
    - [aadUser, "!has(spec.localUser)", cannot be set together with localUser]

- group: dbforpostgresql.azure.com
  kinds: {User: spec}
  rules: *one-way-in

- group: sql.azure.com
  kinds: {User: spec}
  rules: *one-way-in

- group: entra.azure.com
  kinds: {SecurityGroup: spec}
  rules:
    - ["members[]", &named-once "size(it) == 1", &named-once-words each needs either objectID or objectIDFromConfig]
    - ["owners[]", *named-once, *named-once-words]

- group: infrastructure.cluster.x-k8s.io
  kinds: {AzureCluster: metadata}
  rules:
    - [name, "it.matches('^[a-z0-9][a-z0-9-]{0,42}[a-z0-9]$')", "must be 2 to 44 lower-case letters and digits, with dashes only inside"]

- group: infrastructure.cluster.x-k8s.io
  kinds: {AzureCluster: spec, AzureClusterTemplate: spec.template.spec}
  rules:
    - [identityRef, "it.?kind.orValue('') == 'AzureClusterIdentity'", its kind must be AzureClusterIdentity]
    - [resourceGroup, &group "it.matches('^[-\\\\w.()]*$')", &group-words "must be a name of letters, digits and any of -_.()"]
    - [bastionSpec.azureBastion, "!it.?enableTunneling.orValue(false) || it.?sku.orValue('') == 'Standard'", enableTunneling needs the sku Standard]
    - [networkSpec.vnet.resourceGroup, *group, *group-words]
    - ["networkSpec.vnet.cidrBlocks[]", &range "it.matches('^([0-9]{1,3}([.][0-9]{1,3}){3}|[0-9a-fA-F.:]*:[0-9a-fA-F.:]*)/[0-9]{1,3}$')", must be ranges such as 10.0.0.0/16]
    - ["networkSpec.subnets[].name", "it.matches('^[-\\\\w.]*$')", "a name must have only letters, digits and any of -_."]
    - ["networkSpec.subnets[].name", "it == '' || spec.networkSpec.subnets.exists_one(other, other.name == it)", two subnets have the same name]
    - ["networkSpec.subnets[].securityGroup.securityRules[]", "it.?priority.orValue(0) >= 100 && it.priority <= 4096", a security rule's priority must be from 100 to 4096]
    - ["networkSpec.subnets[].securityGroup.securityRules[]", "it.?source.orValue('') == '' || size(it.?sources.orValue([])) == 0", a security rule cannot have both source and sources]
    - ["networkSpec.subnets[].serviceEndpoints[].service", "it.matches('^Microsoft[.][a-zA-Z0-9.]+$')", a service endpoint needs a name such as Microsoft.Storage]
    - ["networkSpec.subnets[].serviceEndpoints[].locations", "size(it) > 0 && it.all(region, region.matches('^([a-z0-9]+|[*])$'))", "a service endpoint must list regions such as westus2, or *"]
    - ["networkSpec.subnets[].privateEndpoints[]", &connected "size(it.?privateLinkServiceConnections.orValue([])) > 0", &connected-words a private endpoint needs privateLinkServiceConnections]
    - [networkSpec.privateDNSZoneName, "it == '' || !spec.?controlPlaneEnabled.orValue(true) || spec.networkSpec.?apiServerLB.?type.orValue('') == 'Internal'", &internal needs an apiServerLB of type Internal]
    - [networkSpec.privateDNSZoneResourceGroup, "it == '' || spec.networkSpec.?privateDNSZoneName.orValue('') != ''", needs privateDNSZoneName]
    - [networkSpec.apiServerLB.idleTimeoutInMinutes, &timeout "it >= 4 && it <= 30 || !spec.?controlPlaneEnabled.orValue(true)", &timeout-words must be from 4 to 30]
    - [networkSpec.apiServerLB.sku, "it in ['', 'Standard'] || !spec.?controlPlaneEnabled.orValue(true)", must be Standard]
    - [networkSpec.apiServerLB.type, "it in ['', 'Public', 'Internal'] || !spec.?controlPlaneEnabled.orValue(true)", must be Public or Internal]
    - [networkSpec.apiServerLB.privateLinks, "size(it) == 0 || spec.networkSpec.apiServerLB.type == 'Internal'", *internal]
    - [networkSpec.apiServerLB.privateLinks, size(it) <= 8, can have at most 8 items]
    - ["networkSpec.apiServerLB.privateLinks[]", "size(it.?natIPConfigurations.orValue([]) + it.?natIpConfigurations.orValue([])) > 0", a link needs natIPConfigurations]
    - [networkSpec.controlPlaneOutboundLB, "spec.networkSpec.?apiServerLB.?type.orValue('') == 'Internal' || !spec.?controlPlaneEnabled.orValue(true)", *internal]
    - [networkSpec.controlPlaneOutboundLB.idleTimeoutInMinutes, *timeout, *timeout-words]
    - [networkSpec.controlPlaneOutboundLB.frontendIPsCount, "it <= 16 || !spec.?controlPlaneEnabled.orValue(true)", must be from 0 to 16]

- group: infrastructure.cluster.x-k8s.io
  kinds: {AzureMachine: spec, AzureMachineTemplate: spec.template.spec, AzureMachinePool: spec}
  rules:
    - [userAssignedIdentities, "size(it) == 0 || spec.?identity.orValue('') == 'UserAssigned'", needs identity UserAssigned]
    - [identity, "it != 'UserAssigned' || size(spec.?userAssignedIdentities.orValue([])) > 0", UserAssigned needs userAssignedIdentities]
    - [roleAssignmentName, "it == '' || spec.?identity.orValue('') == 'SystemAssigned'", needs identity SystemAssigned]

- group: infrastructure.cluster.x-k8s.io
  kinds: {AzureMachine: spec, AzureMachineTemplate: spec.template.spec, AzureMachinePool: spec.template}
  rules:
    - [image, size(it) == 1, "must have exactly one of id, marketplace, computeGallery and sharedGallery"]
    - [image.computeGallery, "(it.?subscriptionID.orValue('') == '') == (it.?resourceGroup.orValue('') == '')", "must have both subscriptionID and resourceGroup, or neither"]
    - [osDisk.diskSizeGB, it >= 1 && it <= 2048, must be from 1 to 2048]
    - [osDisk.managedDisk.storageAccountType, "it != 'UltraSSD_LRS'", UltraSSD_LRS is for data disks only]
    - [osDisk.managedDisk.diskEncryptionSet, "!has(spec.osDisk.diffDiskSettings)", cannot be set for an ephemeral disk]
    - [osDisk.managedDisk.securityProfile, "!has(it.diskEncryptionSet) || it.?securityEncryptionType.orValue('') == 'DiskWithVMGuestState'", a diskEncryptionSet needs securityEncryptionType DiskWithVMGuestState]
    - [osDisk.managedDisk.securityProfile.securityEncryptionType, "spec.?securityProfile.?securityType.orValue('') == 'ConfidentialVM' && spec.securityProfile.?uefiSettings.?vTpmEnabled.orValue(false)", needs securityType ConfidentialVM and vTpmEnabled]
    - ["dataDisks[].diskSizeGB", it >= 4 && it <= 32767, a disk's size must be from 4 to 32767]
    - ["dataDisks[].lun", "it >= 0 && it <= 63 && spec.dataDisks.exists_one(other, other.?lun.orValue(-1) == it)", "each disk needs a lun of its own, from 0 to 63"]
    - ["dataDisks[].cachingType", "it in ['', 'None'] || item.?managedDisk.?storageAccountType.orValue('') != 'UltraSSD_LRS'", cachingType must be None for UltraSSD_LRS]
    - [diagnostics.boot, "(it.?userManaged.?storageAccountURI.orValue('') != '') == (it.storageAccountType == 'UserManaged')", "userManaged must be set if storageAccountType is UserManaged, and only then"]
    - [subnetName, "it == '' || size(spec.?networkInterfaces.orValue([])) == 0 || spec.networkInterfaces[0].?subnetName.orValue('') in [dyn(''), it]", cannot be set beside networkInterfaces]
    - [vmExtensions, "size(it) == 0 || !spec.?disableExtensionOperations.orValue(false)", must be empty if disableExtensionOperations is true]
    - [sshPublicKey, &key "it.matches('^[A-Za-z0-9+/=\\\\s]*$')", &key-words "must be an SSH public key, in base64"]
    - [terminateNotificationTimeout, it >= 5 && it <= 15, must be from 5 to 15]

- group: infrastructure.cluster.x-k8s.io
  kinds: {AzureMachinePool: spec}
  rules:
    - [strategy.rollingUpdate, "!(it.?maxSurge.orValue(1) in [0]) || !(it.?maxUnavailable.orValue(0) in [0])", maxUnavailable cannot be 0 if maxSurge is 0]

- group: infrastructure.cluster.x-k8s.io
  kinds: {AzureManagedControlPlane: spec, AzureManagedControlPlaneTemplate: spec.template.spec}
  rules:
    - [version, "it.matches('^v?[0-9]+[.][0-9]+[.][0-9]+')", must be a version such as v1.34.1]
    - [sshPublicKey, *key, *key-words]
    - [identity, "(it.type == 'UserAssigned') == (it.?userAssignedIdentityResourceID.orValue('') != '')", "userAssignedIdentityResourceID must be set if type is UserAssigned, and only then"]
    - [networkPluginMode, "it != 'overlay' || spec.networkPlugin != 'kubenet'", overlay cannot be used with the networkPlugin kubenet]
    - [disableLocalAccounts, "!it || has(spec.aadProfile)", needs aadProfile]
    - [loadBalancerProfile, "size(it.filter(name, name in ['managedOutboundIPs', 'outboundIPPrefixes', 'outboundIPs'] && it[name] != [])) <= 1", "takes only one of managedOutboundIPs, outboundIPPrefixes and outboundIPs"]
    - [virtualNetwork.cidrBlock, *range, must be a range such as 10.0.0.0/8]
    - [virtualNetwork.subnet.cidrBlock, *range, must be a range such as 10.240.0.0/16]
    - ["virtualNetwork.subnet.privateEndpoints[]", *connected, *connected-words]
    - ["extensions[].version", "!item.autoUpgradeMinorVersion", a version needs autoUpgradeMinorVersion false]
    - ["extensions[].scope", "has(it.releaseNamespace) != has(it.targetNamespace) && has(it.releaseNamespace) == (it.scopeType == 'Cluster')", "the scope Cluster takes releaseNamespace, and Namespace takes targetNamespace"]
    - [securityProfile.azureKeyVaultKms, "spec.?identity.?type.orValue('') == 'UserAssigned'", needs an identity of type UserAssigned]
    - [securityProfile.workloadIdentity.enabled, "!it || spec.?oidcIssuerProfile.?enabled.orValue(false)", needs oidcIssuerProfile.enabled]
    - [networkDataplane, "it != 'cilium' || spec.?networkPluginMode.orValue('') == 'overlay' && spec.?networkPolicy.orValue('') == 'cilium'", cilium needs networkPluginMode overlay and networkPolicy cilium]
    - [networkPolicy, "it != 'cilium' || spec.?networkDataplane.orValue('cilium') == 'cilium'", cilium needs the networkDataplane cilium]

- group: infrastructure.cluster.x-k8s.io
  kinds: {AzureManagedMachinePool: spec, AzureManagedMachinePoolTemplate: spec.template.spec}
  rules:
    - [name, "it == '' || it.matches(spec.osType == 'Windows' ? '^[a-z][a-z0-9]{0,5}$' : '^[a-z][a-z0-9]{0,11}$')", "must be a lower-case letter and then letters and digits, up to 12 for Linux and 6 for Windows"]
    - [maxPods, it >= 10 && it <= 250, must be from 10 to 250]
    - [osType, "it == 'Linux' || spec.mode != 'System'", must be Linux for a pool of mode System]
    - [nodeLabels, "it.all(name, !name.startsWith('kubernetes.azure.com'))", cannot have names under kubernetes.azure.com]
    - [nodePublicIPPrefixID, "it == '' || spec.?enableNodePublicIP.orValue(false)", needs enableNodePublicIP]
    - [kubeletConfig, "it.?imageGcLowThreshold.orValue(0) <= it.?imageGcHighThreshold.orValue(100)", imageGcLowThreshold cannot be above imageGcHighThreshold]
    - [linuxOSConfig.swapFileSizeMB, "!spec.?kubeletConfig.?failSwapOn.orValue(true)", needs kubeletConfig.failSwapOn false]
