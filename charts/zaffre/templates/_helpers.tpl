{{- /* `zaffre manifests` renders these templates too, and knows the functions in crates/zaffre/src/chart/functions.rs. */}}

{{- define "zaffre.labels" -}}
{{ toJson (dict "app.kubernetes.io/name" "zaffre" "app.kubernetes.io/version" .Chart.AppVersion) }}
{{- end }}

{{- define "zaffre.selector" -}}
{"app.kubernetes.io/name": "zaffre"}
{{- end }}

{{- /* The metadata of an object in the release's namespace, which holds one installation at most. */}}
{{- define "zaffre.metadata" -}}
name: zaffre
namespace: {{ toJson .Release.Namespace }}
labels: {{ include "zaffre.labels" . }}
{{- end }}

{{- /* Begins the names that installations must not share. clusterctl deletes a ClusterRole only if it begins with "NAMESPACE-". */}}
{{- define "zaffre.prefix" -}}
{{ .Release.Namespace }}-zaffre
{{- end }}

{{- define "zaffre.serviceAccount" -}}
{{- if .Values.serviceAccount.name }}{{ .Values.serviceAccount.name }}
{{- else if .Values.serviceAccount.create }}azureserviceoperator-default
{{- else }}default
{{- end }}
{{- end }}

{{- define "zaffre.subjects" -}}
{{ toJson (list (dict "kind" "ServiceAccount" "name" (include "zaffre.serviceAccount" .) "namespace" .Release.Namespace)) }}
{{- end }}

{{- define "zaffre.image" -}}
{{- with .Values.image }}
{{- if .repository }}{{ tpl .repository $ }}
{{- else if .repositoryBase }}{{ .repositoryBase }}:{{ default $.Chart.AppVersion .tag }}
{{- end }}
{{- end }}
{{- end }}

{{- /* These three give some text for yes, and none for no. */}}
{{- define "zaffre.isTenant" -}}
{{ if and .Values.multitenant.enable (eq .Values.azureOperatorMode "watchers") }}yes{{ end }}
{{- end }}

{{- define "zaffre.installsCrds" -}}
{{ if and .Values.installCRDs (not (include "zaffre.isTenant" .)) }}yes{{ end }}
{{- end }}

{{- define "zaffre.reconciles" -}}
{{ if ne .Values.azureOperatorMode "webhooks" }}yes{{ end }}
{{- end }}

{{- /* The data of the global credential's Secret. */}}
{{- define "zaffre.credential" -}}
{{- $keys := dict
  "AZURE_SUBSCRIPTION_ID" .Values.azureSubscriptionID
  "AZURE_TENANT_ID" .Values.azureTenantID
  "AZURE_ADDITIONAL_TENANTS" .Values.azureAdditionalTenants
  "AZURE_CLIENT_ID" .Values.azureClientID
  "AZURE_CLIENT_SECRET" .Values.azureClientSecret
  "AZURE_CLIENT_CERTIFICATE" .Values.azureClientCertificate
  "AZURE_CLIENT_CERTIFICATE_PASSWORD" .Values.azureClientCertificatePassword
}}
{{- range $key, $value := $keys }}
{{- if $value }}
{{ $key }}: {{ b64enc $value | toJson }}
{{- end }}
{{- end }}
{{- end }}
