{{- $values := .Values }}
{{- $metrics := $values.metrics }}
{{- $isLimited := eq $values.rateLimit.mode "bucket" }}
{{- $account := $values.clusterApi.serviceAccount }}
{{- $variables := dict
  "ALLOW_MULTI_ENV_MANAGEMENT" $values.allowMultiEnvManagement
  "AZURE_AUTHORITY_HOST" $values.azureAuthorityHost
  "AZURE_OPERATOR_MODE" $values.azureOperatorMode
  "AZURE_RESOURCE_MANAGER_AUDIENCE" $values.azureResourceManagerAudience
  "AZURE_RESOURCE_MANAGER_ENDPOINT" $values.azureResourceManagerEndpoint
  "AZURE_SYNC_PERIOD" $values.azureSyncPeriod
  "AZURE_TARGET_NAMESPACES" (join "," $values.azureTargetNamespaces)
  "AZURE_USER_AGENT_SUFFIX" $values.azureUserAgentSuffix
  "AZURE_WORKLOAD_IDENTITY_AUTH_MODE" $values.workloadIdentityAuthMode
  "DEFAULT_RECONCILE_POLICY" $values.defaultReconcilePolicy
  "MAX_CONCURRENT_RECONCILES" $values.maxConcurrentReconciles
  "RATE_LIMIT_BUCKET_SIZE" (and $isLimited $values.rateLimit.bucketSize)
  "RATE_LIMIT_MODE" (and $isLimited "bucket")
  "RATE_LIMIT_QPS" (and $isLimited $values.rateLimit.qps)
  "TLS_MIN_VERSION" $values.tlsMinVersion
  "USE_WORKLOAD_IDENTITY_AUTH" $values.useWorkloadIdentityAuth
  "ZAFFRE_CLUSTER_SERVICE_ACCOUNT" (and $account.name (print (default "" (and $account.namespace (print $account.namespace "/"))) $account.name))
  "ZAFFRE_STRICT_CREDENTIALS" $values.strictCredentials
}}
{{- $flags := dict
  "crd-labels" (join "," $values.crdLabels)
  "crd-management" (and (not (include "zaffre.installsCrds" .)) "none")
  "crd-pattern" (join ";" $values.crdPattern)
  "feature-gates" $values.clusterApi.featureGates
  "health-addr" ":8081"
  "json-logging" $values.useJSONLogging
  "leader-elect" true
  "leader-elect-lease-duration" $values.leaderElection.leaseDuration
  "leader-elect-renew-deadline" $values.leaderElection.renewDeadline
  "leader-elect-retry-period" $values.leaderElection.retryPeriod
  "metrics-addr" (and $metrics.enable (default (print ":" $metrics.port) (tpl $metrics.address .)))
  "metrics-cert-dir" (and $metrics.certificateSecret "/var/run/secrets/metrics")
  "provider-contract" $values.clusterApi.contract
  "read-only" $values.readOnly
  "secure-metrics" (and $metrics.enable $metrics.secure)
  "watch-filter" $values.clusterApi.watchFilter
}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "zaffre.metadata" . | nindent 2 }}
  {{- with $values.deploymentAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  replicas: {{ $values.replicaCount }}
  revisionHistoryLimit: {{ $values.revisionHistoryLimit }}
  selector:
    matchLabels: {{ include "zaffre.selector" . }}
  template:
    metadata:
      labels: {{ merge (include "zaffre.labels" . | fromJson) $values.podLabels | toJson }}
      # A pod reads its variables once, so a new credential must replace it.
      annotations: {{ merge (dict "zaffre.dev/credential-digest" (include "zaffre.credential" . | sha256sum)) $values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ include "zaffre.serviceAccount" . | toJson }}
      {{- range $field, $value := dict
        "affinity" $values.affinity
        "imagePullSecrets" $values.image.pullSecrets
        "nodeSelector" $values.nodeSelector
        "priorityClassName" $values.priorityClassName
        "securityContext" $values.podSecurityContext
        "tolerations" $values.tolerations
      }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ include "zaffre.selector" . }}
      containers:
        - name: manager
          image: {{ include "zaffre.image" . | toJson }}
          imagePullPolicy: {{ $values.image.pullPolicy }}
          command: [/zaffre, run]
          args:
            {{- range $flag, $value := $flags }}
            {{- if $value }}
            - {{ print "--" $flag "=" $value | toJson }}
            {{- end }}
            {{- end }}
            {{- range $values.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          envFrom:
            - secretRef:
                name: aso-controller-settings
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            {{- range $name, $value := $variables }}
            {{- if $value }}
            - name: {{ $name }}
              value: {{ print $value | toJson }}
            {{- end }}
            {{- end }}
            {{- range $values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - name: health
              containerPort: 8081
            {{- if $metrics.enable }}
            - name: metrics
              containerPort: {{ $metrics.port }}
            {{- end }}
          {{- range $probe, $path := dict "liveness" "/healthz" "readiness" "/readyz" "startup" "/healthz" }}
          {{- with get $values.probes $probe }}
          {{ $probe }}Probe: {{ merge (dict "httpGet" (dict "path" $path "port" "health")) . | toJson }}
          {{- end }}
          {{- end }}
          {{- with $values.resources }}
          resources: {{ toJson . }}
          {{- end }}
          {{- with $values.securityContext }}
          securityContext: {{ toJson . }}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: azure-identity
              mountPath: /var/run/secrets/tokens
              readOnly: true
            {{- if $metrics.certificateSecret }}
            - name: metrics-certificate
              mountPath: /var/run/secrets/metrics
              readOnly: true
            {{- end }}
            {{- range $values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: azure-identity
          projected:
            sources:
              - serviceAccountToken:
                  audience: {{ toJson $values.workloadIdentityAudience }}
                  expirationSeconds: 3600
                  path: azure-identity
        {{- with $metrics.certificateSecret }}
        - name: metrics-certificate
          secret:
            secretName: {{ toJson . }}
        {{- end }}
        {{- range $values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}

{{- if and $values.podDisruptionBudget.enabled (ne (print $values.replicaCount) "1") }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "zaffre.metadata" . | nindent 2 }}
spec:
  minAvailable: {{ toJson $values.podDisruptionBudget.minAvailable }}
  unhealthyPodEvictionPolicy: {{ default "AlwaysAllow" $values.podDisruptionBudget.unhealthyPodEvictionPolicy }}
  selector:
    matchLabels: {{ include "zaffre.selector" . }}
{{- end }}
