{{- /* Values that would have no effect, or not the one that was meant. */}}
{{- define "zaffre.refusals" }}
{{- $values := .Values }}
{{- $image := include "zaffre.image" . }}
{{- if not $image }}
- image.repositoryBase is required: the name of zaffre's image without its tag; docs/install.md says how to build it
{{- else if contains "/azureserviceoperator:" $image }}
- image names Azure Service Operator's image, {{ $image }}; name zaffre's
{{- end }}
{{- if $values.webhook }}
- webhook: zaffre has no webhooks; remove it
{{- end }}
{{- if $values.go }}
- go: zaffre is no Go program; remove it, and bound memory with resources.limits
{{- end }}
{{- if and $values.aadPodIdentity $values.aadPodIdentity.enable }}
- aadPodIdentity.enable: AAD Pod Identity is retired; set useWorkloadIdentityAuth instead
{{- end }}
{{- if $values.metrics.profiling }}
- metrics.profiling: zaffre has no Go profiler; remove it
{{- end }}
{{- if and (include "zaffre.credential" .) (not $values.createAzureOperatorSecret) }}
- createAzureOperatorSecret is false, so the global credential belongs in your own Secret aso-controller-settings; remove it from the values
{{- end }}
{{- if and (include "zaffre.credential" .) (not $values.azureSubscriptionID) }}
- azureSubscriptionID is empty, so there is no global credential; set it, or remove the other parts of that credential
{{- end }}
{{- if and $values.strictCredentials (or $values.azureSubscriptionID $values.clusterApi.serviceAccount.name) }}
- strictCredentials allows neither a global credential nor clusterApi.serviceAccount; remove them, or turn it off
{{- end }}
{{- if and (or $values.crdPattern $values.crdLabels) (not (include "zaffre.installsCrds" .)) }}
- crdPattern and crdLabels: this release installs no CRDs, since it is a tenant or installCRDs is false; remove them
{{- end }}
{{- if and $values.multitenant.enable (include "zaffre.reconciles" .) (not (include "zaffre.isTenant" .)) }}
- multitenant.enable needs azureOperatorMode: webhooks for the release that keeps the CRDs, or watchers for a tenant
{{- end }}
{{- if and (include "zaffre.isTenant" .) (not $values.azureTargetNamespaces) }}
- a tenant needs azureTargetNamespaces, or it would act on the objects of every other tenant
{{- end }}
{{- with $values.metrics }}
{{- if and .serviceMonitor.enable (not .enable) }}
- metrics.serviceMonitor.enable needs metrics.enable
{{- end }}
{{- if and (or .certificateSecret .readers) (not (and .enable .secure)) }}
- metrics.certificateSecret and metrics.readers need metrics.enable and metrics.secure
{{- end }}
{{- end }}
{{- end }}

{{- with include "zaffre.refusals" . }}
{{- fail (print "these values cannot be used:" .) }}
{{- end }}
