# How ARM types differ, by namespace or type in lower case. The fields are those of `Habits` in habits.rs.
#
# Placeholders in templates: <name>, <root> (the top-level resource's name), <group>, <location>, <tenant>,
# <at POINTER> (a string of the body), and <guid LABEL>, <hash LABEL> and <key LABEL>, which are the same for as long
# as the resource exists. A string that starts with `base64:` is encoded.
#
# The `adds` of storage accounts, PostgreSQL servers, and Service Bus are the defaults that Azure Service Operator recorded.
#
# Unless an entry says otherwise, `settings` and their values are from provider/pkg/openapi/defaults in
# pulumi/pulumi-azure-native, and the spelling of their names is from Azure Service Operator's recordings.

microsoft.apimanagement/service:
  style: {put: asyncOperation, delete: accepted, location: display}
  adds: {properties: {gatewayUrl: "https://<root>.azure-api.net"}}
microsoft.apimanagement/service/apis:
  style: {delete: accepted}
microsoft.apimanagement/service/gateways:
  style: {}
  actions:
    listkeys: {primary: <key 1>, secondary: <key 2>}
microsoft.apimanagement/service/gateways/apis: {refuses: [GET]}
microsoft.apimanagement/service/products: {style: {}}
microsoft.apimanagement/service/products/apis: {refuses: [GET]}
microsoft.apimanagement/service/products/groups: {refuses: [GET]}
microsoft.apimanagement/service/subscriptions:
  style: {}
  actions:
    listsecrets: &two-keys {primaryKey: <key 1>, secondaryKey: <key 2>}

microsoft.app:
  style: {put: asyncOperation, delete: location, location: display}
microsoft.app/containerapps:
  adds:
    properties:
      latestRevisionName: <name>--<hash revision>
      latestRevisionFqdn: <name>--<hash revision>.<location>.azurecontainerapps.io
      eventStreamEndpoint: https://<location>.azurecontainerapps.dev/containerApps/<name>/eventstream
microsoft.app/containerapps/authconfigs: {style: {}}
microsoft.app/jobs:
  adds: {properties: {eventStreamEndpoint: "https://<location>.azurecontainerapps.dev/jobs/<name>/eventstream"}}
microsoft.app/managedenvironments:
  adds: {properties: {defaultDomain: <hash domain>.<location>.azurecontainerapps.io}}

microsoft.appconfiguration/configurationstores:
  style: {put: asyncOperation}
  adds: {properties: {endpoint: "https://<root>.azconfig.io"}}
  actions:
    listkeys:
      value:
        - name: Primary
          id: <hash 1>
          value: <key 1>
          connectionString: Endpoint=https://<root>.azconfig.io;Id=<hash 1>;Secret=<key 1>
          readOnly: false
        - name: Secondary
          id: <hash 2>
          value: <key 2>
          connectionString: Endpoint=https://<root>.azconfig.io;Id=<hash 2>;Secret=<key 2>
          readOnly: false
        - name: Primary Read Only
          id: <hash 3>
          value: <key 3>
          connectionString: Endpoint=https://<root>.azconfig.io;Id=<hash 3>;Secret=<key 3>
          readOnly: true
        - name: Secondary Read Only
          id: <hash 4>
          value: <key 4>
          connectionString: Endpoint=https://<root>.azconfig.io;Id=<hash 4>;Secret=<key 4>
          readOnly: true

microsoft.authorization/locks: {notFound: LockNotFound}
microsoft.authorization/roleassignments:
  notFound: RoleAssignmentNotFound
  adds: {properties: {principalType: ServicePrincipal}}
microsoft.authorization/roledefinitions:
  notFound: RoleDefinitionDoesNotExist
  adds: {properties: {type: CustomRole}}

microsoft.batch/batchaccounts:
  style: {put: location, delete: location}
  adds: {properties: {accountEndpoint: <root>.<location>.batch.azure.com}}

microsoft.cache:
  style: {put: asyncOperation, delete: accepted, location: display}
microsoft.cache/redis:
  style: {put: provisioningState, delete: location, location: display}
  adds: {properties: {hostName: <root>.redis.cache.windows.net, port: 6379, sslPort: 6380, enableNonSslPort: false}}
  rewrites: {/properties/redisVersion: {"4": "4.0", "6": "6.0"}}
  actions: {listkeys: *two-keys}
microsoft.cache/redis/firewallrules: {style: {put: syncWithLocation}}
microsoft.cache/redis/patchschedules: {style: {}}
microsoft.cache/redisenterprise:
  adds: {properties: {hostName: <root>.<location>.redisenterprise.cache.azure.net}}
microsoft.cache/redisenterprise/databases:
  adds: {properties: {port: 10000}}
  actions: {listkeys: *two-keys}

microsoft.cdn:
  style: {put: asyncOperation, delete: accepted, location: display, lowerCaseId: true}
microsoft.cdn/profiles/afdendpoints:
  adds: {properties: {hostName: <name>-<hash host>.z01.azurefd.net}}

microsoft.cognitiveservices/accounts:
  style: {put: asyncOperation, etag: quoted}
  adds:
    properties:
      endpoint: https://<root>.cognitiveservices.azure.com/
      endpoints: {OpenAI Language Model Instance API: "https://<root>.openai.azure.com/"}
  actions:
    listkeys: &numbered-keys {key1: <key 1>, key2: <key 2>}

microsoft.communication:
  style: {put: asyncOperation, delete: accepted}
microsoft.communication/communicationservices:
  adds: {properties: {hostName: <root>.communication.azure.com}}
  actions:
    listkeys:
      primaryKey: <key 1>
      secondaryKey: <key 2>
      primaryConnectionString: endpoint=https://<root>.communication.azure.com/;accesskey=<key 1>
      secondaryConnectionString: endpoint=https://<root>.communication.azure.com/;accesskey=<key 2>

microsoft.compute:
  style: {put: asyncOperation, delete: accepted}
microsoft.compute/availabilitysets: {style: {}}
microsoft.compute/disks:
  style: {put: accepted, delete: accepted}
  adds: {properties: {diskState: Unattached, uniqueId: <guid disk>}}
microsoft.compute/snapshots:
  style: {put: accepted, delete: accepted}
microsoft.compute/virtualmachines:
  adds: {properties: {vmId: <guid machine>}}
  # This is model-labelled.
  exclusive: [[/properties/availabilitySet, /properties/virtualMachineScaleSet]]
microsoft.compute/virtualmachinescalesets:
  style: {put: asyncOperation, delete: accepted, etag: quoted}
  adds: {properties: {uniqueId: <guid set>}}
  lists:
    - {at: /properties/virtualMachineProfile/extensionProfile/extensions, segment: extensions, leftOut: deletedIfListed}

microsoft.containerinstance:
  style: {put: asyncOperation}

microsoft.containerregistry/registries:
  style: {delete: location}
  adds: {properties: {loginServer: <root>.azurecr.io, adminUserEnabled: false}}

microsoft.containerservice:
  style: {put: asyncOperation, delete: accepted}
microsoft.containerservice/fleets:
  style: {put: asyncOperation, delete: accepted}
  actions:
    listcredentials:
      kubeconfigs:
        - name: clusterUser
          value: |
            base64:apiVersion: v1
            kind: Config
            clusters: [{name: hub, cluster: {server: "https://<root>-<hash host>.hcp.<location>.azmk8s.io:443"}}]
            users: [{name: clusterUser, user: {token: "<key user>"}}]
            contexts: [{name: hub, context: {cluster: hub, user: clusterUser}}]
            current-context: hub
microsoft.containerservice/managedclusters:
  style: {put: asyncOperation, delete: accepted, lowerCaseId: true}
  lists:
    - {at: /properties/agentPoolProfiles, segment: agentPools, leftOut: kept, flat: true}
  adds:
    properties:
      fqdn: <root>-<hash host>.hcp.<location>.azmk8s.io
      nodeResourceGroup: MC_<group>_<name>_<location>
      powerState: {code: Running}
      enableRBAC: true
  addsIf:
    /properties/oidcIssuerProfile/enabled:
      properties: {oidcIssuerProfile: {issuerURL: "https://<location>.oic.prod-aks.azure.com/<tenant>/<guid issuer>/"}}
    /identity/type:
      properties: {identityProfile: {kubeletidentity: {clientId: <guid kubelet>, objectId: <guid kubelet object>}}}
  actions:
    listclusteradmincredential:
      kubeconfigs:
        - name: clusterAdmin
          value: |
            base64:apiVersion: v1
            kind: Config
            clusters: [{name: <root>, cluster: {server: "https://<at /properties/fqdn>:443"}}]
            users: [{name: clusterAdmin, user: {token: "<key admin>"}}]
            contexts: [{name: <root>, context: {cluster: <root>, user: clusterAdmin}}]
            current-context: <root>
    listclusterusercredential:
      kubeconfigs:
        - name: clusterUser
          value: |
            base64:apiVersion: v1
            kind: Config
            clusters: [{name: <root>, cluster: {server: "https://<at /properties/fqdn>:443"}}]
            users: [{name: clusterUser, user: {token: "<key user>"}}]
            contexts: [{name: <root>, context: {cluster: <root>, user: clusterUser}}]
            current-context: <root>
microsoft.containerservice/managedclusters/agentpools:
  notFound: NotFound
  adds: {properties: {powerState: {code: Running}, osType: Linux, mode: User}}
microsoft.containerservice/managedclusters/maintenanceconfigurations: {style: {}}

microsoft.databasewatcher/watchers:
  style: {put: asyncOperation, delete: accepted}

microsoft.dataprotection/backupvaults:
  style: {put: asyncOperation, delete: accepted}
microsoft.dataprotection/backupvaults/backupinstances:
  adds: {properties: {protectionStatus: {status: ProtectionConfigured}, currentProtectionState: ProtectionConfigured}}
microsoft.dataprotection/backupvaults/backuppolicies: {style: {}}

microsoft.dbformariadb/servers:
  style: {put: accepted, delete: accepted}
  adds: {properties: {fullyQualifiedDomainName: <root>.mariadb.database.azure.com, userVisibleState: Ready}}
# https://github.com/pulumi/pulumi-azure-native/issues/808, and that provider's check before a create.
microsoft.dbformysql/servers/privateendpointconnections: {absent: noContent}
microsoft.dbformysql/flexibleservers:
  style: {put: accepted, delete: accepted, location: display}
  adds: {properties: {fullyQualifiedDomainName: <root>.mysql.database.azure.com, state: Ready}}
microsoft.dbformysql/flexibleservers/databases:
  rewrites: {/properties/charset: {utf8: utf8mb3}}
microsoft.dbforpostgresql/flexibleservers:
  style: {put: accepted, delete: accepted, location: display}
  adds:
    properties:
      fullyQualifiedDomainName: <root>.postgres.database.azure.com
      state: Ready
      privateEndpointConnections: []
      network: {publicNetworkAccess: Enabled}
      dataEncryption: {type: SystemManaged}
      authConfig: {activeDirectoryAuth: Disabled, passwordAuth: Enabled}
      backup: {backupRetentionDays: 7, geoRedundantBackup: Disabled}
      highAvailability: {mode: Disabled, state: NotEnabled}
      maintenanceWindow: {customWindow: Disabled, dayOfWeek: 0, startHour: 0, startMinute: 0}
  # Azure has hundreds of configurations. The default of `pgaudit.log` is recorded, and the rest is model-labelled.
  settings:
    advancedThreatProtectionSettings/Default: &disabled {properties: {state: Disabled}}
    configurations/max_connections:
      properties:
        {value: "100", defaultValue: "100", source: system-default, isDynamicConfig: false, isConfigPendingRestart: false}
    configurations/pgaudit.log:
      properties:
        {value: none, defaultValue: none, source: system-default, isDynamicConfig: true, isConfigPendingRestart: false}
microsoft.dbforpostgresql/flexibleservers/databases:
  rewrites: {/properties/charset: {utf8: UTF8}}

microsoft.devices/iothubs:
  style: {put: asyncOperation, delete: accepted, etag: bare}
  adds: {properties: {hostName: <root>.azure-devices.net, state: Active}}
  actions:
    listkeys:
      value:
        - {keyName: iothubowner, primaryKey: <key 1>, secondaryKey: <key 2>, rights: "RegistryWrite, ServiceConnect, DeviceConnect"}
        - {keyName: service, primaryKey: <key 3>, secondaryKey: <key 4>, rights: ServiceConnect}
        - {keyName: device, primaryKey: <key 5>, secondaryKey: <key 6>, rights: DeviceConnect}
        - {keyName: registryRead, primaryKey: <key 7>, secondaryKey: <key 8>, rights: RegistryRead}
        - {keyName: registryReadWrite, primaryKey: <key 9>, secondaryKey: <key 10>, rights: RegistryWrite}

microsoft.documentdb:
  style: {put: accepted, delete: accepted, location: display}
microsoft.documentdb/mongoclusters:
  adds: {properties: {connectionString: "mongodb+srv://{user}:{password}@<root>.mongocluster.cosmos.azure.com/?tls=true"}}
microsoft.documentdb/databaseaccounts:
  adds: {properties: {documentEndpoint: "https://<root>.documents.azure.com:443/"}}
  actions:
    listkeys:
      primaryMasterKey: <key 1>
      secondaryMasterKey: <key 2>
      primaryReadonlyMasterKey: <key 3>
      secondaryReadonlyMasterKey: <key 4>
# This is model-labelled.
microsoft.documentdb/databaseaccounts/mongodbdatabases: &throughput
  exclusive: [[/properties/options/throughput, /properties/options/autoscaleSettings]]
microsoft.documentdb/databaseaccounts/mongodbdatabases/collections: *throughput
microsoft.documentdb/databaseaccounts/sqldatabases: *throughput
microsoft.documentdb/databaseaccounts/sqldatabases/containers: *throughput

microsoft.eventgrid:
  style: {put: asyncOperation, delete: accepted}
microsoft.eventgrid/domains:
  adds: &event-endpoint {properties: {endpoint: "https://<root>.<location>-1.eventgrid.azure.net/api/events"}}
  actions: {listkeys: *numbered-keys}
# The actions of namespaces and their topics are from ARM's type definitions.
microsoft.eventgrid/namespaces:
  actions: {listkeys: *numbered-keys}
microsoft.eventgrid/namespaces/topics:
  actions: {listkeys: *numbered-keys}
microsoft.eventgrid/topics:
  adds: *event-endpoint
  actions: {listkeys: *numbered-keys}

microsoft.eventhub/namespaces: &namespace
  style: {put: provisioningState, delete: accepted, location: display}
  adds:
    properties:
      serviceBusEndpoint: https://<root>.servicebus.windows.net:443/
      status: Active
      metricId: "<guid metrics>:<root>"
      minimumTlsVersion: "1.2"
      publicNetworkAccess: Enabled
      disableLocalAuth: false
  comesWith:
    authorizationRules/RootManageSharedAccessKey: &all-rights {properties: {rights: [Listen, Manage, Send]}}
microsoft.eventhub/namespaces/authorizationrules: &access-rule
  style: {}
  actions:
    listkeys:
      keyName: <name>
      primaryKey: <key 1>
      secondaryKey: <key 2>
      primaryConnectionString: Endpoint=sb://<root>.servicebus.windows.net/;SharedAccessKeyName=<name>;SharedAccessKey=<key 1>
      secondaryConnectionString: Endpoint=sb://<root>.servicebus.windows.net/;SharedAccessKeyName=<name>;SharedAccessKey=<key 2>
microsoft.eventhub/namespaces/eventhubs: {style: {}}
microsoft.eventhub/namespaces/eventhubs/authorizationrules: *access-rule

microsoft.insights/components:
  style: {etag: quoted}
  adds:
    properties:
      AppId: <guid application>
      InstrumentationKey: <guid instrumentation>
      ConnectionString: InstrumentationKey=<guid instrumentation>;IngestionEndpoint=https://<location>.in.applicationinsights.azure.com/
microsoft.insights/diagnosticsettings: {style: {lowerCaseId: true}}

microsoft.keyvault/vaults:
  nameTaken: VaultAlreadyExists
  adds: {properties: {vaultUri: "https://<root>.vault.azure.net/", enableSoftDelete: true}}

microsoft.kubernetesconfiguration:
  style: {put: asyncOperation, delete: asyncOperation}
microsoft.kubernetesconfiguration/extensions:
  adds: {properties: {aksAssignedIdentity: {principalId: <guid principal>}}}

microsoft.kusto:
  style: {put: asyncOperation, delete: accepted, location: display}
microsoft.kusto/clusters:
  adds:
    properties:
      state: Running
      uri: https://<root>.<location>.kusto.windows.net
      dataIngestionUri: https://ingest-<root>.<location>.kusto.windows.net

microsoft.machinelearningservices:
  style: {put: accepted, delete: accepted}
microsoft.machinelearningservices/registries:
  adds:
    properties:
      discoveryUrl: https://<location>.api.azureml.ms/registrymanagement/v1.0/registries/<name>/discovery
      mlFlowRegistryUri: azureml://<location>.api.azureml.ms/mlflow/v1.0/registries/<name>
microsoft.machinelearningservices/workspaces:
  adds: {properties: {discoveryUrl: "https://<location>.api.azureml.ms/discovery"}}
  actions:
    listkeys:
      userStorageKey: <key storage>
      userStorageArmId: <at /properties/storageAccount>
      appInsightsInstrumentationKey: <guid insights>
      notebookAccessKeys: {primaryAccessKey: <key 1>, secondaryAccessKey: <key 2>}
      containerRegistryCredentials:
        username: <root>
        passwords: [{name: password, value: <key 3>}, {name: password2, value: <key 4>}]
microsoft.machinelearningservices/workspaces/computes:
  style: {put: asyncOperation, delete: asyncOperation}
microsoft.machinelearningservices/workspaces/connections: {style: {}}

microsoft.managedidentity/userassignedidentities:
  style: {put: syncWithLocation, lowerCaseId: true}
  adds: {properties: {clientId: <guid client>, principalId: <guid principal>, tenantId: <tenant>}}

# https://github.com/Azure/azure-rest-api-specs/issues/9549, as terraform-provider-azurerm cites it.
microsoft.management/managementgroups: {absent: forbidden}

microsoft.network:
  style: {put: asyncOperation, patch: sync, delete: accepted, etag: weak, oneAtATime: true}
microsoft.network/dnsforwardingrulesets:
  style: {put: accepted, delete: accepted, etag: quoted}
microsoft.network/dnsforwardingrulesets/forwardingrules: {style: {etag: quoted}}
microsoft.network/dnsresolvers:
  style: {put: accepted, delete: accepted, etag: quoted}
microsoft.network/dnszones:
  style: {etag: bare}
  adds: {properties: {zoneType: Public, nameServers: [ns1-01.azure-dns.com., ns2-01.azure-dns.net.]}}
microsoft.network/frontdoorwebapplicationfirewallpolicies: {style: {location: display}}
microsoft.network/loadbalancers:
  inUse: LoadBalancerInUse
  adds: {sku: {name: Basic, tier: Regional}, properties: {resourceGuid: <guid resource>}}
  lists:
    - {at: /properties/backendAddressPools, segment: backendAddressPools}
    - {at: /properties/inboundNatRules, segment: inboundNatRules}
microsoft.network/loadbalancers/inboundnatrules:
  notFound: NotFound
  adds: {properties: {idleTimeoutInMinutes: 4, enableFloatingIP: false}}
microsoft.network/natgateways: {inUse: InUseNatGatewayCannotBeDeleted}
microsoft.network/networkinterfaces:
  inUse: NicInUse
  adds: {properties: {resourceGuid: <guid resource>, enableIPForwarding: false}}
microsoft.network/networksecuritygroups:
  inUse: InUseNetworkSecurityGroupCannotBeDeleted
  adds: {properties: {resourceGuid: <guid resource>}}
  lists:
    - {at: /properties/securityRules, segment: securityRules}
microsoft.network/networksecuritygroups/securityrules:
  notFound: NotFound
  adds: {properties: {sourcePortRanges: [], destinationPortRanges: []}}
  # The prefixes are from https://github.com/Azure/azure-rest-api-specs/issues/1591, and the rest is model-labelled.
  exclusive:
    - [/properties/sourceAddressPrefix, /properties/sourceAddressPrefixes, /properties/sourceApplicationSecurityGroups]
    - - /properties/destinationAddressPrefix
      - /properties/destinationAddressPrefixes
      - /properties/destinationApplicationSecurityGroups
    - [/properties/sourcePortRange, /properties/sourcePortRanges]
    - [/properties/destinationPortRange, /properties/destinationPortRanges]
microsoft.network/privatednszones:
  style: {put: accepted, delete: accepted, etag: bare}
  adds:
    properties:
      maxNumberOfRecordSets: 25000
      maxNumberOfVirtualNetworkLinks: 1000
      maxNumberOfVirtualNetworkLinksWithRegistration: 100
  comesWith:
    SOA/@:
      properties:
        fqdn: <root>.
        ttl: 3600
        isAutoRegistered: false
        soaRecord:
          email: azureprivatedns-host.microsoft.com
          host: azureprivatedns.net
          serialNumber: 1
          refreshTime: 3600
          retryTime: 300
          expireTime: 2419200
          minimumTtl: 10
microsoft.network/privatednszones/a: &record-set {style: {etag: bare}, notFound: NotFound}
microsoft.network/privatednszones/aaaa: *record-set
microsoft.network/privatednszones/cname: *record-set
microsoft.network/privatednszones/mx: *record-set
microsoft.network/privatednszones/ptr: *record-set
microsoft.network/privatednszones/soa: *record-set
microsoft.network/privatednszones/srv: *record-set
microsoft.network/privatednszones/txt: *record-set
microsoft.network/privatednszones/virtualnetworklinks:
  style: {put: accepted, delete: accepted, etag: quoted}
  outlivesParent: true
  adds: {properties: {registrationEnabled: false, virtualNetworkLinkState: Completed}}
microsoft.network/privatelinkservices:
  adds: {properties: {alias: <name>.<guid alias>.<location>.azure.privatelinkservice}}
microsoft.network/publicipaddresses:
  inUse: PublicIPAddressCannotBeDeleted
  adds: {properties: {resourceGuid: <guid resource>, publicIPAddressVersion: IPv4, idleTimeoutInMinutes: 4, ipTags: []}}
  addsIf:
    /properties/dnsSettings/domainNameLabel:
      properties: {dnsSettings: {fqdn: <at /properties/dnsSettings/domainNameLabel>.<location>.cloudapp.azure.com}}
microsoft.network/routetables:
  inUse: InUseRouteTableCannotBeDeleted
  adds: {properties: {resourceGuid: <guid resource>, disableBgpRoutePropagation: false}}
  lists:
    - {at: /properties/routes, segment: routes}
microsoft.network/routetables/routes: {notFound: NotFound}
microsoft.network/trafficmanagerprofiles:
  style: {}
  adds: {properties: {dnsConfig: {fqdn: <at /properties/dnsConfig/relativeName>.trafficmanager.net}}}
microsoft.network/virtualnetworks:
  adds: {properties: {resourceGuid: <guid resource>, enableDdosProtection: false}}
  lists:
    - {at: /properties/subnets, segment: subnets}
    - {at: /properties/virtualNetworkPeerings, segment: virtualNetworkPeerings, leftOut: deletedIfListed}
microsoft.network/virtualnetworks/subnets:
  notFound: NotFound
  inUse: InUseSubnetCannotBeDeleted
  adds:
    properties: {delegations: [], privateEndpointNetworkPolicies: Disabled, privateLinkServiceNetworkPolicies: Enabled}
microsoft.network/virtualnetworks/virtualnetworkpeerings:
  notFound: NotFound
  adds:
    properties:
      allowVirtualNetworkAccess: true
      allowForwardedTraffic: false
      allowGatewayTransit: false
      useRemoteGateways: false

microsoft.notificationhubs/namespaces: *namespace
microsoft.notificationhubs/namespaces/authorizationrules: *access-rule
microsoft.notificationhubs/namespaces/notificationhubs:
  style: {location: display}
  comesWith: {authorizationRules/DefaultFullSharedAccessSignature: *all-rights}
microsoft.notificationhubs/namespaces/notificationhubs/authorizationrules: *access-rule

microsoft.operationalinsights/workspaces:
  style: {put: asyncOperation, etag: quoted}
  adds: {properties: {customerId: <guid customer>, retentionInDays: 30}}
  rewrites: {/properties/sku/name: {Standalone: PerGB2018}}
  actions:
    sharedkeys: {primarySharedKey: <key 1>, secondarySharedKey: <key 2>}

microsoft.redhatopenshift/openshiftclusters:
  style: {put: asyncOperation, delete: accepted}
  actions:
    listcredentials: {kubeadminUsername: kubeadmin, kubeadminPassword: <key admin>}
    listadmincredentials:
      kubeconfig: |
        base64:apiVersion: v1
        kind: Config
        clusters: [{name: <root>, cluster: {server: "https://api.<root>.<location>.aroapp.io:6443"}}]
        users: [{name: admin, user: {token: "<key token>"}}]
        contexts: [{name: admin, context: {cluster: <root>, user: admin}}]
        current-context: admin

microsoft.resources/resourcegroups:
  style: {delete: location}

microsoft.search/searchservices:
  style: {put: provisioningState, location: display}
  adds: {properties: {status: running}}
  rewrites: {/properties/provisioningState: {Succeeded: succeeded, Creating: provisioning, Updating: provisioning}}
  actions:
    listadminkeys: *two-keys
    listquerykeys: {value: [{name: null, key: <key query>}], nextLink: null}

microsoft.servicebus/namespaces: *namespace
microsoft.servicebus/namespaces/authorizationrules: *access-rule
microsoft.servicebus/namespaces/queues:
  style: {}
  adds:
    properties:
      status: Active
      lockDuration: PT1M
      maxDeliveryCount: 10
      maxMessageSizeInKilobytes: 256
      maxSizeInMegabytes: 1024
      defaultMessageTimeToLive: P14D
      autoDeleteOnIdle: P10675199DT2H48M5.4775807S
      duplicateDetectionHistoryTimeWindow: PT10M
      requiresDuplicateDetection: false
      requiresSession: false
      deadLetteringOnMessageExpiration: false
      enableBatchedOperations: true
      enablePartitioning: false
      enableExpress: false
      sizeInBytes: 0
      messageCount: 0
      countDetails:
        activeMessageCount: 0
        deadLetterMessageCount: 0
        scheduledMessageCount: 0
        transferMessageCount: 0
        transferDeadLetterMessageCount: 0
microsoft.servicebus/namespaces/queues/authorizationrules: *access-rule
microsoft.servicebus/namespaces/topics: {style: {}}
microsoft.servicebus/namespaces/topics/authorizationrules: *access-rule

microsoft.signalrservice/signalr:
  style: {put: asyncOperation, delete: accepted}
  adds: {properties: {hostName: <root>.service.signalr.net}}
  actions:
    listkeys:
      primaryKey: <key 1>
      secondaryKey: <key 2>
      primaryConnectionString: Endpoint=https://<root>.service.signalr.net;AccessKey=<key 1>;Version=1.0;
      secondaryConnectionString: Endpoint=https://<root>.service.signalr.net;AccessKey=<key 2>;Version=1.0;

# The property is in ARM's type definition. The form of its value is model-labelled.
microsoft.sql/managedinstances:
  adds: {properties: {fullyQualifiedDomainName: <root>.<hash zone>.database.windows.net}}
microsoft.sql/servers:
  style: {put: accepted, delete: accepted}
  adds: {properties: {fullyQualifiedDomainName: <root>.database.windows.net, state: Ready}}
  settings:
    auditingSettings/Default: *disabled
    azureADOnlyAuthentications/Default: {properties: {azureADOnlyAuthentication: false}}
    encryptionProtector/current: {properties: {serverKeyType: ServiceManaged}}
    securityAlertPolicies/Default: *disabled
    vulnerabilityAssessments/Default: {properties: {recurringScans: {isEnabled: false, emailSubscriptionAdmins: true}}}
    # These two are model-labelled.
    advancedThreatProtectionSettings/Default: *disabled
    connectionPolicies/default: {properties: {connectionType: Default}}
microsoft.sql/servers/databases:
  settings:
    auditingSettings/Default: *disabled
    securityAlertPolicies/Default: *disabled
    # `weekOfYear` and `diffBackupIntervalInHours` are as recorded after a PUT that left them out.
    backupLongTermRetentionPolicies/default:
      properties: {weeklyRetention: PT0S, monthlyRetention: PT0S, yearlyRetention: PT0S, weekOfYear: 0}
    backupShortTermRetentionPolicies/default: {properties: {retentionDays: 7, diffBackupIntervalInHours: 12}}
    # The values of these two are model-labelled.
    advancedThreatProtectionSettings/Default: *disabled
    transparentDataEncryption/Current: {properties: {state: Enabled}}
microsoft.sql/servers/firewallrules: {style: {}}
microsoft.sql/servers/ipv6firewallrules: {style: {}}
microsoft.sql/servers/outboundfirewallrules:
  rewrites: {/properties/provisioningState: {Succeeded: Ready}}

microsoft.storage/storageaccounts:
  style: {put: location}
  nameTaken: StorageAccountAlreadyTaken
  adds:
    properties:
      primaryLocation: <location>
      statusOfPrimary: available
      supportsHttpsTrafficOnly: true
      allowCrossTenantReplication: false
      minimumTlsVersion: TLS1_2
      accessTier: Hot
      privateEndpointConnections: []
      networkAcls: {bypass: AzureServices, defaultAction: Allow, ipRules: [], virtualNetworkRules: []}
      encryption:
        keySource: Microsoft.Storage
        services: {blob: {keyType: Account, enabled: true}, file: {keyType: Account, enabled: true}}
      primaryEndpoints:
        blob: https://<root>.blob.core.windows.net/
        dfs: https://<root>.dfs.core.windows.net/
        file: https://<root>.file.core.windows.net/
        queue: https://<root>.queue.core.windows.net/
        table: https://<root>.table.core.windows.net/
        web: https://<root>.z5.web.core.windows.net/
  settings:
    blobServices/default: {properties: {}}
    fileServices/default: {properties: {}}
    queueServices/default: {properties: {}}
    tableServices/default: {properties: {}}
  actions:
    listkeys:
      keys: [{keyName: key1, value: <key 1>, permissions: FULL}, {keyName: key2, value: <key 2>, permissions: FULL}]
microsoft.storage/storageaccounts/blobservices: &storage-service {style: {}, refuses: [DELETE]}
microsoft.storage/storageaccounts/blobservices/containers: {style: {etag: quoted}, notFound: ContainerNotFound}
microsoft.storage/storageaccounts/fileservices: *storage-service
microsoft.storage/storageaccounts/fileservices/shares: {style: {etag: quoted}, notFound: ShareNotFound}
microsoft.storage/storageaccounts/managementpolicies: {style: {}}
microsoft.storage/storageaccounts/queueservices: *storage-service
microsoft.storage/storageaccounts/tableservices: *storage-service

microsoft.subscription/aliases:
  style: {put: provisioningState}
  notFound: SubscriptionAliasNotFound
  adds: {properties: {subscriptionId: <guid subscription>}}

microsoft.synapse:
  style: {put: asyncOperation, delete: accepted}

microsoft.web:
  style: {location: display}
microsoft.web/sites:
  adds: {properties: {defaultHostName: <root>.azurewebsites.net, state: Running}}
  settings: &site-settings
    config/web:
      properties:
        # Azure Service Operator recorded these for a site that was made with no `siteConfig`.
        acrUseManagedIdentityCreds: false
        alwaysOn: false
        functionAppScaleLimit: 0
        http20Enabled: false
        linuxFxVersion: ""
        minimumElasticInstanceCount: 0
        numberOfWorkers: 1
        # These are model-labelled.
        ftpsState: FtpsOnly
        minTlsVersion: "1.2"
        remoteDebuggingEnabled: false
        scmMinTlsVersion: "1.2"
        webSocketsEnabled: false
microsoft.web/sites/config: {needsNoDefinition: true}
microsoft.web/sites/slots:
  settings: *site-settings

# Settings of a parent, which go only when the parent does.
microsoft.appconfiguration/configurationstores/snapshots: &setting {refuses: [DELETE]}
microsoft.dbformariadb/servers/configurations: *setting
microsoft.dbformysql/flexibleservers/configurations: *setting
microsoft.dbforpostgresql/flexibleservers/advancedthreatprotectionsettings: *setting
microsoft.dbforpostgresql/flexibleservers/configurations: *setting
microsoft.documentdb/databaseaccounts/mongodbdatabases/collections/throughputsettings: *setting
microsoft.documentdb/databaseaccounts/mongodbdatabases/throughputsettings: *setting
microsoft.documentdb/databaseaccounts/sqldatabases/containers/throughputsettings: *setting
microsoft.documentdb/databaseaccounts/sqldatabases/throughputsettings: *setting
microsoft.insights/components/pricingplans: *setting
microsoft.quota/quotas: *setting
microsoft.sql/servers/advancedthreatprotectionsettings: *setting
microsoft.sql/servers/auditingsettings: *setting
microsoft.sql/servers/connectionpolicies: *setting
microsoft.sql/servers/databases/advancedthreatprotectionsettings: *setting
microsoft.sql/servers/databases/auditingsettings: *setting
microsoft.sql/servers/databases/backuplongtermretentionpolicies: *setting
microsoft.sql/servers/databases/backupshorttermretentionpolicies: *setting
microsoft.sql/servers/databases/securityalertpolicies: *setting
microsoft.sql/servers/databases/transparentdataencryption: *setting
microsoft.sql/servers/encryptionprotector: *setting
microsoft.sql/servers/securityalertpolicies: *setting
