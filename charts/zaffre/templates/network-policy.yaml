{{- with .Values.networkPolicies }}
{{- if .enable }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "zaffre.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ include "zaffre.selector" $ }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: health}, {port: metrics}]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 443}]
    - ports: [{port: {{ .kubernetesApiPort }}}]
      to: [{ipBlock: {cidr: {{ toJson .kubernetesApiCIDR }}}}]
    {{- if $.Values.rbac.clusterApi }}
    # Machine pools list the Nodes of their clusters.
    - ports: [{port: 6443}]
    {{- end }}
    # Managed identities.
    - ports: [{port: 80}]
      to: [{ipBlock: {cidr: 169.254.169.254/32}}]
    {{- with .mysqlCIDR }}
    - ports: [{port: 3306}]
      to: [{ipBlock: {cidr: {{ toJson . }}}}]
    {{- end }}
    {{- with .postgresqlCIDR }}
    - ports: [{port: 5432}]
      to: [{ipBlock: {cidr: {{ toJson . }}}}]
    {{- end }}
    {{- with .sqlCIDR }}
    # Azure SQL's gateway sends clients inside Azure on to one of the higher ports.
    - ports: [{port: 1433}, {port: 11000, endPort: 11999}]
      to: [{ipBlock: {cidr: {{ toJson . }}}}]
    {{- end }}
    {{- range .extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
