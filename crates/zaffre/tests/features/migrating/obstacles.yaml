apiVersion: resources.azure.com/v1api20200601storage
kind: ResourceGroup
metadata: {name: ancient}
spec: {originalVersion: v1beta20200601, location: westeurope}
---
apiVersion: resources.azure.com/v1api20200601storage
kind: ResourceGroup
metadata: {name: odd}
spec: {originalVersion: v1api20200601, location: westeurope, $propertyBag: {Colour: blue}}
---
apiVersion: resources.azure.com/v1api20200601storage
kind: ResourceGroup
metadata: {name: unready, annotations: {serviceoperator.azure.com/credential-from: lost}}
spec: {originalVersion: v1api20200601, location: westeurope}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aso
  namespace: azureserviceoperator-system
  labels: {helm.toolkit.fluxcd.io/name: aso, helm.toolkit.fluxcd.io/namespace: default}
  annotations:
    meta.helm.sh/release-name: aso
    meta.helm.sh/release-namespace: azureserviceoperator-system
    argocd.argoproj.io/tracking-id: platform:apps/Deployment:azureserviceoperator-system/aso
spec:
  selector: {matchLabels: {app: aso}}
  template:
    metadata: {labels: {app: aso}}
    spec: {containers: [{name: manager, image: "example.com/k8s/azureserviceoperator:v2.20.0"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: sh.helm.release.v1.aso.v1, namespace: azureserviceoperator-system, labels: {owner: helm, name: aso}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: aso, namespace: default}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: platform, namespace: default}
spec: {syncPolicy: {automated: {prune: true}}}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: controller-leader-election-capz}
spec: {holderIdentity: laptop, leaseDurationSeconds: 15, renewTime: "2999-01-01T00:00:00.000000Z"}
