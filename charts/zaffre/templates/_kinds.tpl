{{- /* The API groups that hold only zaffre's kinds. */}}
{{- define "zaffre.ownGroups" -}}
{{- $kinds := merge (.Files.Get "files/kinds.json" | fromJson) (.Files.Get "files/typed-kinds.json" | fromJson) }}
{{- omit $kinds "infrastructure.cluster.x-k8s.io" | keys | sortAlpha | toJson }}
{{- end }}

{{- /* zaffre's kinds in the group that it shares with other providers of Cluster API. */}}
{{- define "zaffre.providerKinds" -}}
{{ get (.Files.Get "files/kinds.json" | fromJson) "infrastructure.cluster.x-k8s.io" | toJson }}
{{- end }}

{{- /* Some text unless crdPattern is given and matches none of those kinds. Its globs become one regular expression. */}}
{{- define "zaffre.hasProviderKinds" -}}
{{- $globs := join ";" .Values.crdPattern | replace " " "" | replace "\n" "" }}
{{- $wildcards := $globs | replace "." "[.]" | replace "?" "." | replace "*" ".*" | replace "[!" "[^" }}
{{- $choices := $wildcards | replace "{" "(" | replace "}" ")" | replace "," "|" | replace ";" "|" }}
{{- if not (replace ";" "" $globs) }}yes{{ end }}
{{- range .Files.Get "files/cluster-api-kinds.json" | fromJsonArray }}
{{- if regexMatch (print "(?i)^(" $choices ")$") . }}yes{{ end }}
{{- end }}
{{- end }}

{{- /* The plurals of the typed kinds, by the API groups that crdPattern spells out. The last entry only ends the list. */}}
{{- define "zaffre.typedKinds" -}}
{{- $globs := join ";" .Values.crdPattern | replace " " "" | replace "\n" "" }}
{
{{- range $group, $plurals := .Files.Get "files/typed-kinds.json" | fromJson }}
{{- $provider := $group | replace ".zaffre.dev" "" | replace "." "[.]" }}
{{- if regexMatch (print "(?i)(^|;)" $provider "([.]zaffre[.]dev)?/") $globs }}{{ toJson $group }}: {{ toJson $plurals }},{{ end }}
{{- end }} "": []}
{{- end }}

{{- /* The plurals of the kinds that the chart gives rights to, by their API group. */}}
{{- define "zaffre.kinds" -}}
{{- $kinds := merge (.Files.Get "files/kinds.json" | fromJson) (omit (include "zaffre.typedKinds" . | fromJson) "") }}
{{- if include "zaffre.hasProviderKinds" . }}{{ toJson $kinds }}
{{- else }}{{ omit $kinds "infrastructure.cluster.x-k8s.io" | toJson }}
{{- end }}
{{- end }}
