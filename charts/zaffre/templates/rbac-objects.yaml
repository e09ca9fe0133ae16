{{- /* Rights in the served namespaces, and in the operator's own. */}}
{{- if include "zaffre.reconciles" . }}
{{- $role := print (include "zaffre.prefix" .) ":objects" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels: {{ include "zaffre.labels" . }}
rules:
  # An owner that is deleted deletes the objects under it.
  - apiGroups: {{ include "zaffre.ownGroups" . }}
    resources: ["*"]
    verbs: [get, list, watch, patch, delete]
  # Where owner references are guarded, those objects may block their owner's deletion only with this.
  - apiGroups: {{ include "zaffre.ownGroups" . }}
    resources: ["*/finalizers"]
    verbs: [update]
  {{- if include "zaffre.hasProviderKinds" . }}
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: {{ include "zaffre.providerKinds" . }}
    verbs: [get, list, watch, patch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources:
      {{- range include "zaffre.providerKinds" . | fromJsonArray }}
      - {{ . }}/status
      {{- end }}
    verbs: [patch]
  {{- end }}
  # The operator deletes neither. Where owner references are guarded, giving an export its owner back takes that right.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- with .Values.workloadServiceAccounts }}
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: {{ toJson . }}
    verbs: [create]
  {{- end }}
  {{- if and .Values.rbac.clusterApi (include "zaffre.hasProviderKinds" .) }}
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machines, machinepools]
    verbs: [get, list, watch]
  # A pool follows its autoscaler, keeps an object for each instance, and retires one by deleting its Machine.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinepools]
    verbs: [patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [delete]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [azuremachinepoolmachines]
    verbs: [create, delete]
  # Where owner references are guarded, those objects may block their pool's deletion only with this.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [azuremachinepools/finalizers]
    verbs: [update]
  # The kinds of AKS write the objects that they embed.
  - apiGroups: {{ include "zaffre.ownGroups" . }}
    resources: ["*"]
    verbs: [create, update]
  # To adopt an AKS cluster.
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinepools]
    verbs: [create]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [azureasomanagedclusters, azureasomanagedcontrolplanes, azureasomanagedmachinepools]
    verbs: [create]
  {{- end }}

{{- /* With no namespace listed, one binding without a namespace covers all. */}}
{{- range default (list "") (uniq .Values.azureTargetNamespaces) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $role }}
  {{- with . }}
  namespace: {{ toJson . }}
  {{- end }}
  labels: {{ include "zaffre.labels" $ }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role }}
subjects: {{ include "zaffre.subjects" $ }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "zaffre.metadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [zaffre]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [zaffre-freeze]
    verbs: [list, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "zaffre.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: zaffre
subjects: {{ include "zaffre.subjects" . }}
{{- end }}
