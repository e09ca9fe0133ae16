# Argo CD's health check for zaffre's kinds, as a patch of its settings:
#
#   kubectl --namespace argocd patch configmap argocd-cm --patch-file contrib/argocd/health.yaml
data:
  resource.customizations: |
    "*.azure.com/*": &zaffre
      health.lua: |
        -- Argo CD gives a script no string library.
        local waits = {
          AzureResourceNotFound = true,
          ConfigMapNotFound = true,
          ExternallyManagedControlPlane = true,
          ReferenceNotFound = true,
          SecretNotFound = true,
          WaitingForBootstrapData = true,
          WaitingForClusterInfrastructure = true,
          WaitingForOwner = true,
        }
        local holds = {Frozen = true, ReadOnly = true}
        local managed_by = "cluster.x-k8s.io/managed-by"

        local metadata, status, conditions = obj.metadata, obj.status or {}, {}
        for _, condition in ipairs(status.conditions or {}) do
          conditions[condition.type] = condition
        end
        local ready, paused = conditions.Ready, conditions.Paused

        if metadata.deletionTimestamp == nil then
          if (metadata.annotations or {})[managed_by] or (metadata.labels or {})[managed_by] then
            return {status = status.ready and "Healthy" or "Progressing", message = "Managed by another controller"}
          end
          if paused ~= nil and paused.status == "True" then
            return {status = "Suspended", message = "Paused"}
          end
        end
        if ready == nil then
          -- Other operators have kinds under azure.com too. Until its first pass, one of zaffre's shows -1.
          local is_of_cluster_api = obj.apiVersion == "infrastructure.cluster.x-k8s.io/v1beta1"
            or obj.apiVersion == "infrastructure.cluster.x-k8s.io/v1alpha1"
          if status.observedGeneration ~= -1 and not is_of_cluster_api then
            return {status = "Healthy"}
          end
          return {status = "Progressing", message = "Waiting for the operator"}
        end
        if (ready.observedGeneration or metadata.generation) ~= metadata.generation then
          return {status = "Progressing", message = "Waiting for the operator to see the change"}
        end

        local health = {status = "Degraded", message = ready.reason}
        if ready.reason ~= nil and ready.message ~= nil then
          health.message = ready.reason .. ": " .. ready.message
        end
        if ready.status == "True" then
          health.status = metadata.deletionTimestamp == nil and "Healthy" or "Progressing"
        elseif holds[ready.reason] then
          health.status = "Suspended"
        elseif ready.severity ~= "Error" and (ready.severity ~= "Warning" or waits[ready.reason]) then
          health.status = "Progressing"
        end
        return health
    zaffre.dev/ArmResource: *zaffre
    infrastructure.cluster.x-k8s.io/AzureCluster: *zaffre
    infrastructure.cluster.x-k8s.io/AzureMachine: *zaffre
    infrastructure.cluster.x-k8s.io/AzureMachinePool: *zaffre
    infrastructure.cluster.x-k8s.io/AzureMachinePoolMachine: *zaffre
    infrastructure.cluster.x-k8s.io/AzureASOManagedCluster: *zaffre
    infrastructure.cluster.x-k8s.io/AzureASOManagedControlPlane: *zaffre
    infrastructure.cluster.x-k8s.io/AzureASOManagedMachinePool: *zaffre
    infrastructure.cluster.x-k8s.io/AzureManagedCluster: *zaffre
    infrastructure.cluster.x-k8s.io/AzureManagedControlPlane: *zaffre
    infrastructure.cluster.x-k8s.io/AzureManagedMachinePool: *zaffre
