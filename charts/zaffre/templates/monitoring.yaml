{{- $metrics := .Values.metrics }}
{{- $labels := include "zaffre.labels" . }}
{{- if $metrics.enable }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "zaffre.metadata" . | nindent 2 }}
spec:
  selector: {{ include "zaffre.selector" . }}
  ports:
    - name: metrics
      port: {{ $metrics.port }}
      targetPort: metrics
{{- end }}

{{- with $metrics.readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "zaffre.prefix" $ }}:metrics
  labels: {{ $labels }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "zaffre.prefix" $ }}:metrics
  labels: {{ $labels }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "zaffre.prefix" $ }}:metrics
subjects:
  {{- range . }}
  - {{ merge (dict "kind" "ServiceAccount") . | toJson }}
  {{- end }}
{{- end }}

{{- if $metrics.serviceMonitor.enable }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: zaffre
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ merge (fromJson $labels) $metrics.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{ include "zaffre.selector" . }}
  endpoints:
    - port: metrics
      interval: {{ toJson $metrics.serviceMonitor.interval }}
      {{- if $metrics.secure }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig: {{ toJson $metrics.serviceMonitor.tlsConfig }}
      {{- end }}
{{- end }}

{{- if $metrics.prometheusRule.enable }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: zaffre
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ merge (fromJson $labels) $metrics.prometheusRule.labels | toJson }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}

{{- if $metrics.dashboard.enable }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: zaffre-dashboard
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ merge (fromJson $labels) $metrics.dashboard.labels | toJson }}
data:
  zaffre.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
