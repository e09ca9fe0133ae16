# What Azure's words for a state mean. They are compared in any case, and a word in no list is not done.
# A whole word wins over an ending, so Warning is done and Deleting is not merely busy.
#
# The general lists sort every value of `properties.provisioningState` in ARM's type definitions and in the recordings of
# Azure Service Operator's tests. The sorting is model-labelled. In the recordings, Created (Service Bus), Pending
# (container groups) and Running (Kusto) are followed by Succeeded, while SQL's outbound firewall rules rest at Ready.
# Words that say nothing, such as Unknown and NotSpecified, are in no list.
# Dequeued, Enqueued, Error, Inaccessible, Missing, MovingResources and Warning are in neither, and are model-labelled.
general:
  done:
    - Activated
    - Active
    - Approved
    - Completed
    - Connected
    - Enabled
    - Merged
    - Moved
    - Online
    - Provisioned
    - Ready
    - Registered
    - Split
    - Started
    - Succeeded
    - SucceededWithIssues
    - Updated
    - WaitForRemoteCompletion
    - Warning
  # These are the words that the endings do not cover.
  busy:
    - Accepted
    - ActivitiesStored
    - AutoContinue
    - AwaitingManualAction
    - CheckingQuota
    - ConfiguringAAD
    - ConfiguringApplication
    - ConfirmedResourceHold
    - ConnectionTypeImported
    - ContentDownloaded
    - ContentRetrieved
    - ContentStored
    - ContentValidated
    - Created
    - CreatingArtifacts
    - Deferred
    - DeletingResources
    - Dequeued
    - Enqueued
    - Escalated
    - ExternalPrivateKey
    - HumanIntervention
    - Incomplete
    - InfrastructureSetupComplete
    - Initial
    - Initialized
    - InstallingApplication
    - InternallyReady
    - MigratingApplicationData
    - ModuleDataStored
    - ModuleImportRunbookComplete
    - MovingResources
    - New
    - NotStarted
    - PendingResourceHold
    - ProvisioningAccount
    - ProvisioningResources
    - ReadyForDnsSwitch
    - RecoveringScaleFailure
    - RegisteringDns
    - ResolvingDNS
    - RunningImportModuleRunbook
    - RunningValidations
    - SecurityDomainRestore
    - StartingImportModuleRunbook
    - SystemMaintenance
    - Uninitialized
    - UpdatingByProxy
    - UpdatingDenyAssignments
    - UpgradeRequested
    - ValidateSubscriptionQuotaBegin
    - ValidateSubscriptionQuotaEnd
    - WaitingOnCertificateOrder
  busyEndings: [ing, inprogress]
  failed:
    - AccessDenied
    - AzureServiceUnauthorizedToAccessKeyVault
    - Canceled
    - Cancelled
    - Degraded
    - DeleteError
    - DeletionFailure
    - Disconnected
    - Error
    - FailedToStart
    - FailedToStop
    - InternalError
    - Invalid
    - InvalidResponse
    - KeyVaultDoesNotExist
    - KeyVaultSecretDoesNotExist
    - Missing
    - OperationNotPermittedOnKeyVault
    - PartialComplete
    - PartiallyConnected
    - PartiallySucceeded
    - Rejected
    - TimedOut
    - TransientFailure
    - UnknownError
  failedEndings: [failed]
  # These last until someone ends them.
  stopped:
    - Deprovisioned
    - Disabled
    - Expired
    - IdleDueToMirroredChannelResourceDeletion
    - IdleDueToMirroredPartnerTopicDeletion
    - Inaccessible
    - Locked
    - NotAvailable
    - Offline
    - Paused
    - SoftDeleted
    - Stopped
    - Suspended
    - Unregistered
    - Warned
  deleting:
    - Deleted
    - Deleting
    - DeletingArtifacts
    - DeletingByProxy
    - DeletionSuccess
    - Deprovisioning
    - Dropping
    - PendingDeletion
    - ScheduledForDelete
    - Unprovisioning

# Of the stopped states, these are the ones that someone has chosen. They leave Ready true while no write is due.
switchedOff: [Stopped]

# A type's lists win over the general ones. With a `field`, which is a JSON Pointer, they hold for that field alone, and
# provisioningState is still read by the general lists: a Kusto cluster is Running in one when at rest, and in the other
# when at work.
types:
  Microsoft.ApiManagement/service/gateways/apis:
    source: ARM's type definition, in which this is the only value
    done: [Created]
  Microsoft.AppConfiguration/configurationStores/snapshots:
    source: ARM's type definition; Ready is recorded
    field: /properties/status
    done: [Archived, Ready]
  Microsoft.Cache/redisEnterprise: &enterprise
    source: ARM's type definition; Running is recorded at rest
    field: /properties/resourceState
    done: [Running]
  Microsoft.Cache/redisEnterprise/databases: *enterprise
  # Here provisioningState tells whether the domain has HTTPS.
  Microsoft.Cdn/profiles/endpoints/customDomains:
    source: ARM's type definition
    done: [Disabled, Enabled]
  # An agent pool is not listed, because its power state is set by a PUT.
  Microsoft.ContainerService/managedClusters:
    source: ARM's type definition; Running is recorded at rest; that a stopped cluster refuses writes is model-labelled
    field: /properties/powerState/code
    done: [Running]
    stopped: [Stopped]
  Microsoft.DBforMariaDB/servers:
    source: ARM's type definition; Ready is recorded
    field: /properties/userVisibleState
    done: [Ready]
  Microsoft.DBforMySQL/flexibleServers:
    source: ARM's type definition; Ready is recorded
    field: /properties/state
    done: [Ready]
    stopped: [Disabled, Stopped]
  Microsoft.DBforPostgreSQL/flexibleServers:
    source: ARM's type definition; Ready and Updating are recorded (Test_DBForPostgreSQL_FlexibleServer_20240801_CRUD)
    field: /properties/state
    done: [Ready]
    stopped: [Disabled, Inaccessible, Stopped]
  Microsoft.DocumentDB/mongoClusters:
    source: ARM's type definition; Ready is recorded
    field: /properties/clusterStatus
    done: [Ready]
    stopped: [Stopped]
  Microsoft.Kusto/clusters:
    source: ARM's type definition; Running is recorded at rest
    field: /properties/state
    done: [Running]
    failed: [Unavailable]
    stopped: [Migrated, Stopped]
  # The secret that it awaits is made in the cluster, by someone else.
  Microsoft.RedHatOpenShift/hcpOpenShiftClusters/externalAuths:
    source: Azure Service Operator's listing of the type; the sorting is model-labelled
    busy: [AwaitingSecret]
  # A degraded service still answers, and changing its size is one way to mend it.
  Microsoft.Search/searchServices:
    source: ARM's type definition; running is recorded at rest
    field: /properties/status
    done: [degraded, running]
  # A serverless database pauses and resumes by itself, so none of those states is a fault.
  Microsoft.Sql/servers/databases:
    source: >-
      ARM's type definition; hashicorp/terraform-provider-azurerm, mssql_database_resource.go, waits for Online; the rest
      of the sorting is model-labelled
    field: /properties/status
    done: [AutoClosed, Online, Paused, Pausing, Resuming, Standby]
    busy: [OfflineChangingDwPerformanceTiers, OnlineChangingDwPerformanceTiers]
    failed: [EmergencyMode, RecoveryPending, Suspect]
    stopped: [Disabled, Inaccessible, Offline, OfflineSecondary, Shutdown, Stopped]
  Microsoft.Sql/servers/elasticPools: &sql
    source: ARM's type definition; Ready is recorded
    field: /properties/state
    done: [Ready]
  Microsoft.Sql/servers/virtualNetworkRules: *sql
  # Here provisioningState tells whether the runtime runs, and a new one rests until it is started or registered.
  Microsoft.Synapse/workspaces/integrationRuntimes:
    source: ARM's type definition; the sorting is model-labelled
    done: [Initial, Limited, NeedRegistration, Offline, Stopped]
