{{- if .Values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "zaffre.serviceAccount" . | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ include "zaffre.labels" . }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- end }}

{{- if .Values.createAzureOperatorSecret }}
---
apiVersion: v1
kind: Secret
metadata:
  name: aso-controller-settings
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ include "zaffre.labels" . }}
type: Opaque
{{- with include "zaffre.credential" . }}
data: {{- nindent 2 . }}
{{- end }}
{{- end }}

{{- $account := .Values.clusterApi.serviceAccount }}
{{- if $account.name }}
{{- $namespace := default .Release.Namespace $account.namespace }}
{{- $isThePods := and (eq $namespace .Release.Namespace) (eq $account.name (include "zaffre.serviceAccount" .)) }}
{{- if and $account.create (not $isThePods) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ toJson $account.name }}
  namespace: {{ toJson $namespace }}
  labels: {{ include "zaffre.labels" . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "zaffre.prefix" . }}:cluster-account
  namespace: {{ toJson $namespace }}
  labels: {{ include "zaffre.labels" . }}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [{{ toJson $account.name }}]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "zaffre.prefix" . }}:cluster-account
  namespace: {{ toJson $namespace }}
  labels: {{ include "zaffre.labels" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "zaffre.prefix" . }}:cluster-account
subjects: {{ include "zaffre.subjects" . }}
{{- end }}
