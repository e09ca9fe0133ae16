{{- /* Rights of others to zaffre's kinds. */}}
{{- $kinds := include "zaffre.providerKinds" . | fromJsonArray }}
{{- $labels := include "zaffre.labels" . | fromJson }}
{{- if and .Values.rbac.clusterApi (include "zaffre.hasProviderKinds" .) (not (include "zaffre.isTenant" .)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "zaffre.prefix" . }}:cluster-api-core
  labels: {{ merge (dict "cluster.x-k8s.io/aggregate-to-manager" "true") $labels | toJson }}
rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: {{ toJson $kinds }}
    verbs: [get, list, watch, create, update, patch, delete]
{{- end }}

{{- if .Values.rbac.aggregateToDefaultRoles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "zaffre.prefix" . }}:view
  labels: {{ merge (dict "rbac.authorization.k8s.io/aggregate-to-view" "true") $labels | toJson }}
rules:
  - apiGroups: {{ include "zaffre.ownGroups" . }}
    resources: ["*"]
    verbs: [get, list, watch]
  {{- if include "zaffre.hasProviderKinds" . }}
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: {{ toJson $kinds }}
    verbs: [get, list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "zaffre.prefix" . }}:edit
  labels: {{ merge (dict "rbac.authorization.k8s.io/aggregate-to-edit" "true") $labels | toJson }}
# Kinds are named, since "*" would cover the status, which is the operator's.
# Identities are left out, since one can name a Secret of another namespace.
rules:
  {{- range $group, $plurals := include "zaffre.kinds" . | fromJson }}
  - apiGroups: [{{ $group }}]
    resources: {{ without $plurals "azureclusteridentities" | toJson }}
    verbs: [create, update, patch, delete, deletecollection]
  {{- end }}
{{- end }}
