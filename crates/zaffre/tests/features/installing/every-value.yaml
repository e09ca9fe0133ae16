image:
  repositoryBase: registry.example/zaffre
  tag: "1"
  repository: "{{ .Values.image.repositoryBase }}:{{ .Values.image.tag }}-mine"
  pullPolicy: Always
  pullSecrets: [{name: pull}]
crdPattern: [resources.azure.com/*, network.azure.com/*, Microsoft.Relay/*, microsoft.maps.zaffre.dev/Account]
crdLabels: a=b,c=d
azureSubscriptionID: subscription
azureTenantID: tenant
azureAdditionalTenants: a,b
azureClientID: client
azureClientSecret: "<\"é\": & {{ }}\n#"
azureClientCertificate: |
  two
  lines
azureClientCertificatePassword: "007"
useWorkloadIdentityAuth: yes
workloadIdentityAudience: api://AzureADTokenExchangeChina
workloadIdentityAuthMode: relaxed
workloadServiceAccounts: [a, "no"]
azureAuthorityHost: https://login.example
azureResourceManagerEndpoint: https://arm.example
azureResourceManagerAudience: https://audience.example
allowMultiEnvManagement: true
azureUserAgentSuffix: "a: <b> 'c' #d"
azureTargetNamespaces: [a, "123", a]
azureOperatorMode: both
azureSyncPeriod: 1h30m
maxConcurrentReconciles: 4
rateLimit: {mode: bucket, qps: 0.5}
readOnly: true
useJSONLogging: true
clusterApi:
  contract: v1beta1
  featureGates: EdgeZone=true
  watchFilter: blue
  serviceAccount: {name: capz-manager, namespace: capz-system}
serviceAccount: {name: mine, annotations: {a: "true"}}
rbac: {aggregateToDefaultRoles: true}
aadPodIdentity: {enable: false}
metrics:
  profiling: false
  port: 9443
  address: 0.0.0.0:{{ .Values.metrics.port }}
  certificateSecret: metrics
  readers: [{name: prometheus, namespace: monitoring}]
  serviceMonitor: {enable: true, labels: {release: a}}
  prometheusRule: {enable: true, labels: {release: a}}
  dashboard: {enable: true}
networkPolicies: {enable: true, kubernetesApiPort: 443, extraEgress: [{ports: [{port: 3128}]}]}
replicaCount: 3
podDisruptionBudget: {minAvailable: 1, unhealthyPodEvictionPolicy: IfHealthyBudget}
leaderElection: {leaseDuration: 30s, renewDeadline: 20s, retryPeriod: 4s}
probes: {startup: {failureThreshold: 12}, liveness: {periodSeconds: 20}}
defaultReconcilePolicy: detach-on-delete
tlsMinVersion: VersionTLS13
resources: {limits: {cpu: 0.5, memory: null}}
securityContext: {runAsUser: 1000000000}
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]
affinity: {nodeAffinity: {}}
priorityClassName: high
deploymentAnnotations: {a: b}
podAnnotations: {a: "1", empty: ""}
podLabels: {app.kubernetes.io/name: other, team: a}
extraArgs: [--v=3]
extraEnv: [{name: A, value: "off"}]
extraVolumes: [{name: ca, configMap: {name: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /ca}]
