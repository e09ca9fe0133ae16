{{- /* Rights to what lies in no namespace. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "zaffre.prefix" . }}:cluster
  labels: {{ include "zaffre.labels" . }}
rules:
  # To find the kinds to serve, to choose a contract by the CRD of Cluster, and to delete nothing in Azure when a CRD is deleted.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
  {{- if include "zaffre.installsCrds" . }}
  # Kubernetes cannot limit a create to names.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [create]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [patch]
    resourceNames:
      {{- range $group, $plurals := include "zaffre.kinds" . | fromJson }}
      {{- range $plurals }}
      - {{ . }}.{{ $group }}
      {{- end }}
      {{- end }}
  {{- end }}
  # An operator that installs no CRDs still warns of a policy that is missing.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames:
      {{- $hasProviderKinds := include "zaffre.hasProviderKinds" . }}
      {{- range .Files.Get "files/admission-policies.json" | fromJsonArray }}
      {{- if or $hasProviderKinds (not (regexMatch "^(azure|cluster-api)" .)) }}
      - {{ . }}
      {{- end }}
      {{- end }}
    verbs: {{ if include "zaffre.installsCrds" . }}[get, create, patch]{{ else }}[get]{{ end }}
  {{- if include "zaffre.reconciles" . }}
  # For their policy annotations. No Role can allow a watch of them.
  - apiGroups: [""]
    resources: [namespaces]
    {{- with .Values.azureTargetNamespaces }}
    resourceNames: {{ toJson . }}
    {{- end }}
    verbs: [get, list, watch]
  {{- end }}
  {{- if and .Values.metrics.enable .Values.metrics.secure }}
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "zaffre.prefix" . }}:cluster
  labels: {{ include "zaffre.labels" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "zaffre.prefix" . }}:cluster
subjects: {{ include "zaffre.subjects" . }}
