# Argo CD health checks for Ballast's kinds. This is a patch, not a whole ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file argocd.yaml
data:
  resource.customizations.health.storage.simplyblock.io_BackupChain: &health |
    local status = obj.status or {}
    local ready, stalled
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" then
        ready = condition
      elseif condition.type == "Stalled" and condition.status == "True" then
        stalled = condition
      end
    end
    if ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Ballast has not seen this version yet"}
    elseif stalled ~= nil then
      return {status = "Degraded", message = stalled.message}
    elseif ready.status == "True" then
      return {status = "Healthy", message = ready.message}
    end
    return {status = "Progressing", message = ready.message}
  resource.customizations.health.storage.simplyblock.io_BackupImport: *health
  resource.customizations.health.storage.simplyblock.io_BackupPolicy: *health
  resource.customizations.health.storage.simplyblock.io_BackupRestore: *health
  resource.customizations.health.storage.simplyblock.io_BackupSet: *health
  resource.customizations.health.storage.simplyblock.io_ControlPlane: *health
  resource.customizations.health.storage.simplyblock.io_Lvol: *health
  resource.customizations.health.storage.simplyblock.io_StorageBackup: *health
  resource.customizations.health.storage.simplyblock.io_StorageCluster: *health
  resource.customizations.health.storage.simplyblock.io_StorageClusterOps: *health
  resource.customizations.health.storage.simplyblock.io_StorageHistory: *health
  resource.customizations.health.storage.simplyblock.io_StorageNode: *health
  resource.customizations.health.storage.simplyblock.io_StorageNodeOps: *health
  resource.customizations.health.storage.simplyblock.io_StorageNodeSet: *health
  resource.customizations.health.storage.simplyblock.io_StoragePool: *health
  resource.customizations.health.storage.simplyblock.io_StorageReview: *health
  resource.customizations.health.storage.simplyblock.io_Task: *health
  resource.customizations.health.storage.simplyblock.io_VolumeMigration: *health
