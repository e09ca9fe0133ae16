# A value that Azure Service Operator's chart has too keeps its name and meaning.
# An empty value leaves the operator's default, which docs/settings.md gives.

image:
  # Required: the image without its tag. docs/install.md says how to build and push it.
  repositoryBase: ""
  # Defaults to the chart's appVersion.
  tag: ""
  # The whole reference, as with a digest, in place of the two above. It may be a template.
  repository: ""
  pullPolicy: IfNotPresent
  # A list of {name: SECRET}.
  pullSecrets: []

# The kinds to install: globs on <group>/<Kind>, as a list or separated by ";". A first installation needs some.
# One that matches no kind of Cluster API also gives no rights to those.
crdPattern: ""
# Labels for every CRD: key=value, as a list or separated by ",".
crdLabels: ""
# With false the operator may only read CRDs. Install them with `zaffre crds --admission-policies`.
installCRDs: true

# The global credential goes into the Secret aso-controller-settings. With false, that Secret is yours to create.
# Each of its keys becomes a variable of the operator, unless a value in this file sets the same one.
createAzureOperatorSecret: true
azureSubscriptionID: ""
azureTenantID: ""
azureAdditionalTenants: ""
azureClientID: ""
azureClientSecret: ""
azureClientCertificate: ""
azureClientCertificatePassword: ""
useWorkloadIdentityAuth: false
# The audience of the pod's token. The sovereign clouds have their own.
workloadIdentityAudience: api://AzureADTokenExchange

# strict: a credential Secret with workload identity signs in as a service account of its own namespace.
# relaxed: it signs in with the pod's token, so any namespace can use any identity that trusts the pod.
# Empty is strict, unless the Secret aso-controller-settings says otherwise.
workloadIdentityAuthMode: ""
# No global credential; a namespace signs in as one of its own service accounts.
strictCredentials: false
# The names of the service accounts, in any served namespace, that the operator may get a token for.
workloadServiceAccounts: [aso-workload]

azureAuthorityHost: ""
azureResourceManagerEndpoint: ""
azureResourceManagerAudience: ""
allowMultiEnvManagement: false
azureUserAgentSuffix: ""

# The namespaces to serve, which must exist. The operator then has rights to the objects of these alone.
azureTargetNamespaces: []
# "webhooks" only keeps the CRDs. "watchers" and "both" reconcile.
azureOperatorMode: ""
multitenant:
  # One release of mode "webhooks" keeps the CRDs, and each tenant has a release of mode "watchers".
  enable: false

azureSyncPeriod: ""
# manage, skip or detach-on-delete.
defaultReconcilePolicy: ""
# 0 leaves the default.
maxConcurrentReconciles: 0
rateLimit:
  # "bucket" limits passes to qps a second, in bursts of bucketSize.
  mode: disabled
  qps: 5
  bucketSize: 100
# Write nothing to Azure.
readOnly: false
useJSONLogging: false

clusterApi:
  # auto, v1beta1 or v1beta2. With auto, a new installation has CAPZ's v1beta1 while Cluster API serves that.
  contract: auto
  # As in EdgeZone=true,APIServerILB=true.
  featureGates: ""
  watchFilter: ""
  # The account that AzureClusterIdentities of type WorkloadIdentity sign in as, if not the pod's own.
  # Their federated credentials name capz-manager in capz-system if they were made for CAPZ.
  serviceAccount:
    create: true
    name: ""
    # Defaults to the release's. Another one must exist.
    namespace: ""

serviceAccount:
  create: true
  # Defaults to azureserviceoperator-default, which existing federated credentials name; without create, to default.
  name: ""
  annotations: {}

rbac:
  # With false the operator has no right to Clusters, Machines and MachinePools, and so cannot be their provider.
  clusterApi: true
  # Adds zaffre's kinds to Kubernetes' roles view, edit and admin.
  aggregateToDefaultRoles: false

# VersionTLS12 or VersionTLS13, for secure metrics.
tlsMinVersion: ""
metrics:
  enable: true
  # HTTPS, for callers who may get /metrics.
  secure: true
  port: 8443
  # Defaults to that port on every interface. It may be a template.
  address: ""
  # A Secret with tls.crt and tls.key. Without it the certificate is self-signed.
  certificateSecret: ""
  # The service accounts to admit to secure metrics: a list of {name, namespace}.
  readers: []
  # These two need the CRDs of the Prometheus operator.
  serviceMonitor:
    enable: false
    labels: {}
    interval: 30s
    tlsConfig:
      insecureSkipVerify: true
  prometheusRule:
    enable: false
    labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enable: false
    labels:
      grafana_dashboard: "1"

networkPolicies:
  # Admits probes and scrapes, and lets the operator reach DNS, HTTPS, API servers and the instance metadata service.
  enable: false
  kubernetesApiPort: 6443
  kubernetesApiCIDR: 0.0.0.0/0
  # Where the servers of database users lie. An empty text closes the port.
  mysqlCIDR: 0.0.0.0/0
  postgresqlCIDR: 0.0.0.0/0
  sqlCIDR: 0.0.0.0/0
  # More egress rules, as for a proxy or a collector of traces.
  extraEgress: []

replicaCount: 2
revisionHistoryLimit: 10
# A single replica gets none, since it would block every drain.
podDisruptionBudget:
  enabled: true
  minAvailable: 50%
  # Or IfHealthyBudget.
  unhealthyPodEvictionPolicy: AlwaysAllow
# The pace of the election, as durations such as 15s.
leaderElection:
  leaseDuration: ""
  renewDeadline: ""
  retryPeriod: ""
# The timing of each probe, in Kubernetes' own fields. One with no field is left out.
probes:
  startup: {}
  liveness:
    timeoutSeconds: 5
  readiness:
    timeoutSeconds: 5

resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi

podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  runAsUser: 65532
  runAsGroup: 65532
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
priorityClassName: ""
deploymentAnnotations: {}
podAnnotations: {}
podLabels: {}

# More flags of `zaffre run`, and more variables, as in {name: ZAFFRE_DEFAULT_DRIFT, value: report}.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
