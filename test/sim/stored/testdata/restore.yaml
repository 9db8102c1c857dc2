legend:
  c99ce944-cf43-4741-a870-0e4792fc6e68: cluster
  f990aa88-b63b-411e-8b14-28bfcee679b9: pool
  8a5e1c32-c612-4eae-8e3c-2aab4d8ca742: node of worker-1
  101e3eb3-46c2-4991-8cf8-10e4992c509a: volume
  0c993c43-87d5-48d0-954c-92998d833b60: backend backup
  5b39bf68-5f9d-4cba-afc7-6ed1f25aec2f: BackupRestore UID
  9256a8ae-3847-4410-93e8-9e0e0612ad20: restored volume
moments:
- at: '2026-12-30T10:36:29.825216752Z'
  written: restore
  restore:
    metadata: {finalizers: [ballast.simplyblock.io/unclaimed-volume], name: op}
    spec: {backupRef: {name: before}, clusterName: simplyblock-cluster, pvcTemplate: {metadata: {name: op}, spec: {resources: {requests: {
              storage: 1Gi}}}}, targetNode: 8a5e1c32-c612-4eae-8e3c-2aab4d8ca742}
    status: {observedGeneration: -1}
- at: '2026-12-30T10:36:30.004551328Z'
  written: restore
  restore:
    metadata: {finalizers: [ballast.simplyblock.io/unclaimed-volume], name: op}
    spec: {backupRef: {name: before}, clusterName: simplyblock-cluster, pvcTemplate: {metadata: {name: op}, spec: {resources: {requests: {
              storage: 1Gi}}}}, targetNode: 8a5e1c32-c612-4eae-8e3c-2aab4d8ca742}
    status: {backupID: 0c993c43-87d5-48d0-954c-92998d833b60, clusterUUID: c99ce944-cf43-4741-a870-0e4792fc6e68, conditions: [{lastTransitionTime: '2026-12-30T10:36:29Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:36:29Z',
          message: asking for the restore, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:36:29Z',
          message: asking for the restore, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], fsType: xfs,
      message: asking for the restore, observedGeneration: 1, phase: InProgress, poolName: production-pool, poolUUID: f990aa88-b63b-411e-8b14-28bfcee679b9,
      pvcName: op, pvcNamespace: simplyblock, sourceClusterUUID: c99ce944-cf43-4741-a870-0e4792fc6e68, sourceLvolID: 101e3eb3-46c2-4991-8cf8-10e4992c509a,
      startedAt: '2026-12-30T10:36:29Z', volumeMode: Filesystem}
- at: '2026-12-30T10:36:30.077335919Z'
  written: restore
  restore:
    metadata: {finalizers: [ballast.simplyblock.io/unclaimed-volume], name: op}
    spec: {backupRef: {name: before}, clusterName: simplyblock-cluster, pvcTemplate: {metadata: {name: op}, spec: {resources: {requests: {
              storage: 1Gi}}}}, targetNode: 8a5e1c32-c612-4eae-8e3c-2aab4d8ca742}
    status: {backupID: 0c993c43-87d5-48d0-954c-92998d833b60, clusterUUID: c99ce944-cf43-4741-a870-0e4792fc6e68, conditions: [{lastTransitionTime: '2026-12-30T10:36:29Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:36:29Z',
          message: copying backup before from S3, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:36:29Z', message: copying backup before from S3, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], fsType: xfs, message: copying backup before from S3, observedGeneration: 1, phase: InProgress,
      poolName: production-pool, poolUUID: f990aa88-b63b-411e-8b14-28bfcee679b9, pvcName: op, pvcNamespace: simplyblock, restoredLvolID: 9256a8ae-3847-4410-93e8-9e0e0612ad20,
      sourceClusterUUID: c99ce944-cf43-4741-a870-0e4792fc6e68, sourceLvolID: 101e3eb3-46c2-4991-8cf8-10e4992c509a, startedAt: '2026-12-30T10:36:29Z',
      volumeMode: Filesystem}
- at: '2026-12-30T10:36:31.016474999Z'
  written: restore
  restore:
    metadata: {finalizers: [ballast.simplyblock.io/unclaimed-volume], name: op}
    spec: {backupRef: {name: before}, clusterName: simplyblock-cluster, pvcTemplate: {metadata: {name: op}, spec: {resources: {requests: {
              storage: 1Gi}}}}, targetNode: 8a5e1c32-c612-4eae-8e3c-2aab4d8ca742}
    status: {backupID: 0c993c43-87d5-48d0-954c-92998d833b60, clusterUUID: c99ce944-cf43-4741-a870-0e4792fc6e68, conditions: [{lastTransitionTime: '2026-12-30T10:36:29Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:36:29Z',
          message: making the PVC, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:36:29Z',
          message: making the PVC, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], fsType: xfs,
      message: making the PVC, observedGeneration: 1, phase: PVCBinding, poolName: production-pool, poolUUID: f990aa88-b63b-411e-8b14-28bfcee679b9,
      pvcName: op, pvcNamespace: simplyblock, restoredLvolID: 9256a8ae-3847-4410-93e8-9e0e0612ad20, sourceClusterUUID: c99ce944-cf43-4741-a870-0e4792fc6e68,
      sourceLvolID: 101e3eb3-46c2-4991-8cf8-10e4992c509a, startedAt: '2026-12-30T10:36:29Z', volumeMode: Filesystem}
- at: '2026-12-30T10:36:31.718444354Z'
  written: restore
  restore:
    metadata: {finalizers: [ballast.simplyblock.io/unclaimed-volume], name: op}
    spec: {backupRef: {name: before}, clusterName: simplyblock-cluster, pvcTemplate: {metadata: {name: op}, spec: {resources: {requests: {
              storage: 1Gi}}}}, targetNode: 8a5e1c32-c612-4eae-8e3c-2aab4d8ca742}
    status: {backupID: 0c993c43-87d5-48d0-954c-92998d833b60, clusterUUID: c99ce944-cf43-4741-a870-0e4792fc6e68, completedAt: '2026-12-30T10:36:31Z',
      conditions: [{lastTransitionTime: '2026-12-30T10:36:29Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:36:31Z', message: PVC op holds the data of backup before, observedGeneration: 1,
          reason: Succeeded, status: 'True', type: Ready}], fsType: xfs, message: PVC op holds the data of backup before, observedGeneration: 1,
      phase: Done, poolName: production-pool, poolUUID: f990aa88-b63b-411e-8b14-28bfcee679b9, pvName: restore-5b39bf68-5f9d-4cba-afc7-6ed1f25aec2f,
      pvcName: op, pvcNamespace: simplyblock, restoredLvolID: 9256a8ae-3847-4410-93e8-9e0e0612ad20, sourceClusterUUID: c99ce944-cf43-4741-a870-0e4792fc6e68,
      sourceLvolID: 101e3eb3-46c2-4991-8cf8-10e4992c509a, startedAt: '2026-12-30T10:36:29Z', volumeMode: Filesystem}
