# Resources that are provisioned and yet of no use, or of which there is something to tell. Places are JSON Pointers.
# A state under `pending`, or any but the `required` one, makes Ready false. One under `noted` is only told in its message,
# where a state of `true` reads "pending".
# A state in which a new resource rests until an outside party acts is only noted. The advice is model-labelled.

Microsoft.ApiManagement/service/authorizationProviders/authorizations:
  - source: Azure Service Operator's recordings, in which a new authorization rests at Error
    what: the authorization
    state: /properties/status
    noted: [Error]
    error: /properties/error
    advice: Sign in to the provider and give consent.

Microsoft.App/containerApps:
  - source: ARM's type definition
    what: the app
    state: /properties/runningStatus
    noted: [Stopped, Suspended]
    advice: Start it if it should run.

Microsoft.Cdn/profiles/customDomains:
  - source: ARM's type definition
    what: the validation of the domain
    state: /properties/domainValidationState
    pending: [InternalError, Rejected, TimedOut]
    noted: [Pending, PendingRevalidation, RefreshingValidationToken, Submitting]
    advice: Publish a current validation token in the domain's _dnsauth TXT record.

Microsoft.Cdn/profiles/endpoints:
  - source: ARM's type definition
    what: the endpoint
    state: /properties/resourceState
    noted: [Stopped]
    advice: Start it if it should serve.

Microsoft.Cdn/profiles/originGroups/origins:
  - source: ARM's type definition
    what: the private link
    state: /properties/sharedPrivateLinkResource/status
    pending: [Disconnected, Rejected, Timeout]
    noted: [Pending]
    advice: The owner of the origin must approve the connection, or a new one if this one has ended.

Microsoft.Compute/disks:
  - source: ARM's type definition
    what: the disk
    state: /properties/diskState
    noted: [ActiveUpload, ReadyToUpload]
    advice: Finish the upload and revoke its access before attaching the disk.

Microsoft.ContainerService/managedClusters/agentPools:
  - source: ARM's type definition
    what: the pool
    state: /properties/powerState/code
    noted: [Stopped]
    advice: Start the pool, or its cluster, if it should run.

Microsoft.DatabaseWatcher/watchers:
  - source: Azure Service Operator's recordings, in which a new watcher rests at Stopped
    what: the watcher
    state: /properties/status
    noted: [Stopped]
    advice: Start it to collect data.

Microsoft.DatabaseWatcher/watchers/sharedPrivateLinkResources: &shared-link
  - source: ARM's type definition
    what: the connection
    state: /properties/status
    pending: [Disconnected, Rejected]
    noted: [Pending]
    advice: The owner of the target must approve the connection, or a new one if this one has ended.

Microsoft.DataProtection/backupVaults/backupInstances:
  - source: ARM's type definition; Azure Service Operator's recordings show ConfiguringProtection and ProtectionError
    what: the protection status
    state: /properties/protectionStatus/status
    pending: [ConfiguringProtection, ConfiguringProtectionFailed, UpdatingProtection, SoftDeleting, SoftDeleted, ProtectionError]
    noted: [ProtectionStopped]
    error: /properties/protectionStatus/errorDetails
    remedy: {state: ProtectionError, codeContains: UserError, action: sync, body: {syncType: Default}}

Microsoft.DBforMySQL/flexibleServers/configurations:
  - &restart
    source: ARM's type definition
    what: a restart
    state: /properties/isConfigPendingRestart
    noted: ["true"]
    advice: Restart the server for the value to take effect.

Microsoft.DBforPostgreSQL/flexibleServers:
  - &replication
    source: ARM's type definition
    what: the replication
    state: /properties/replica/replicationState
    pending: [Broken]
    advice: Create the replica anew, or promote it.
  - source: ARM's type definition
    what: the encryption key
    state: /properties/dataEncryption/primaryEncryptionKeyStatus
    noted: [Invalid]
    advice: Give the server's identity access to a valid key.

Microsoft.DBforPostgreSQL/flexibleServers/configurations:
  - *restart

Microsoft.DocumentDB/mongoClusters:
  - *replication

Microsoft.KubernetesConfiguration/fluxConfigurations:
  - source: ARM's type definition; in Azure Service Operator's recordings a new configuration is Non-Compliant
    what: the cluster
    state: /properties/complianceState
    noted: [Non-Compliant, Pending, Suspended]
    advice: Look at the statuses of the configuration's Flux objects.

Microsoft.Logic/workflows:
  - source: ARM's type definition
    what: the workflow
    state: /properties/state
    noted: [Suspended]
    advice: Find out why Azure suspended it, then enable it.

# A compute instance holds its own properties one level down.
Microsoft.MachineLearningServices/workspaces/computes:
  - source: ARM's type definition
    what: the instance
    state: /properties/properties/state
    pending: [CreateFailed, SetupFailed, Unusable, UserSetupFailed]
    advice: Restart the instance, or create it anew.

Microsoft.Network/applicationGateways:
  - source: ARM's type definition
    what: the gateway
    state: /properties/operationalState
    noted: [Stopped]
    advice: Start it if it should serve.

Microsoft.Network/connections:
  - source: ARM's type definition
    what: the connection
    state: /properties/connectionStatus
    noted: [Connecting, NotConnected]
    advice: Set up the other end with the same key and policy.

Microsoft.Network/dnsResolvers:
  - source: ARM's type definition; Connected is recorded
    what: the resolver
    state: /properties/dnsResolverState
    pending: [Disconnected]
    advice: Check that its virtual network still exists.

Microsoft.Network/privateDnsZones/virtualNetworkLinks:
  - source: ARM's type definition; Azure/azure-libraries-for-net's recording ManagePrivateDnsTest shows it after provisioning
    what: the link
    state: /properties/virtualNetworkLinkState
    pending: [InProgress]
    advice: Azure completes it by itself, which can take minutes.

Microsoft.Network/privateEndpoints:
  # Azure Service Operator also waits for a manual connection to be approved.
  - source: ARM's type definition
    what: the connection
    each: /properties/manualPrivateLinkServiceConnections
    state: /properties/privateLinkServiceConnectionState/status
    required: Approved
    advice: The owner of the target must approve it, and a rejected or disconnected endpoint must be created anew.
  - source: ARM's type definition gives the place; the states are model-labelled
    what: the connection
    each: /properties/privateLinkServiceConnections
    state: /properties/privateLinkServiceConnectionState/status
    pending: [Disconnected, Rejected]
    noted: [Pending]
    advice: The owner of the target must approve it, and a rejected or disconnected endpoint must be created anew.

# Probes decide these states, and a target may come up long after its endpoint.
Microsoft.Network/trafficManagerProfiles/azureEndpoints: &probed
  - source: ARM's type definition
    what: the endpoint
    state: /properties/endpointMonitorStatus
    noted: [Degraded, Stopped]
    advice: Check that the target runs and answers the profile's probe.
Microsoft.Network/trafficManagerProfiles/externalEndpoints: *probed
Microsoft.Network/trafficManagerProfiles/nestedEndpoints: *probed

Microsoft.Network/virtualNetworks/virtualNetworkPeerings:
  - source: ARM's type definition; in Azure Service Operator's recordings a new peering rests at Initiated
    what: the peering
    state: /properties/peeringState
    pending: [Disconnected]
    advice: Delete it and create both sides anew.
  - source: Azure Service Operator's recordings, in which a new peering rests at Initiated
    what: the peering
    state: /properties/peeringState
    noted: [Initiated]
    advice: Create the peering from the remote network.
  - source: ARM's type definition
    what: the peering's address space
    state: /properties/peeringSyncLevel
    noted: [LocalAndRemoteNotInSync, LocalNotInSync, RemoteNotInSync]
    advice: Sync the peering on each side that is behind.

Microsoft.OperationalInsights/workspaces:
  - source: ARM's type definition
    what: the ingestion
    state: /properties/workspaceCapping/dataIngestionStatus
    noted: [ForceOff, OverQuota, SubscriptionSuspended]
    advice: Check the daily quota and the subscription.

Microsoft.Search/searchServices:
  - source: ARM's type definition
    what: the service
    state: /properties/status
    noted: [degraded]
    advice: Some of its search units are not healthy, so it may be slow or drop requests.

Microsoft.Search/searchServices/sharedPrivateLinkResources: *shared-link

Microsoft.SignalRService/signalR/sharedPrivateLinkResources:
  - source: ARM's type definition
    what: the connection
    state: /properties/status
    pending: [Disconnected, Rejected, Timeout]
    noted: [Pending]
    advice: The owner of the target must approve the connection, or a new one if this one has ended.

Microsoft.Storage/storageAccounts:
  - source: ARM's type definition
    what: the primary location
    state: /properties/statusOfPrimary
    noted: [unavailable]
    advice: Wait for the region to recover, or fail over.

Microsoft.Subscription/aliases:
  - source: ARM's type definition
    what: the acceptance of ownership
    state: /properties/acceptOwnershipState
    pending: [Expired]
    noted: [Pending]
    advice: The new owner must accept the subscription before the request expires.

Microsoft.Web/sites: &site
  - source: ARM's type definition gives the place; Running is recorded; Stopped is model-labelled
    what: the app
    state: /properties/state
    noted: [Stopped]
    advice: Start it if it should run.
  - source: ARM's type definition
    what: the app's quota
    state: /properties/usageState
    noted: [Exceeded]
    advice: Wait for the quota to be reset, or move to a larger plan.
Microsoft.Web/sites/slots: *site
