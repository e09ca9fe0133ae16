{{- /* The API groups that hold only zaffre's kinds. */}}
{{- define "zaffre.ownGroups" -}}
{{ omit (.Files.Get "files/kinds.json" | fromJson) "infrastructure.cluster.x-k8s.io" | keys | sortAlpha | toJson }}
{{- end }}

{{- /* zaffre's kinds in the group that it shares with other providers of Cluster API. */}}
{{- define "zaffre.providerKinds" -}}
{{ get (.Files.Get "files/kinds.json" | fromJson) "infrastructure.cluster.x-k8s.io" | toJson }}
{{- end }}
