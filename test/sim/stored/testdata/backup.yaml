legend:
  c8e4b449-a0fb-4a7c-97dc-d99ec33fb78f: cluster
  f4a2a06d-2b33-4ac1-a235-4494365bad9a: pool
  1f5871c1-b0d4-47e9-b3f8-f71da4bfdd0c: node of worker-1
  pvc-8e776ade-1100-4a37-a8e0-cbba796d06ae: PV
  57fd84d2-8f92-426e-bd93-5067af16a6d8: volume
  b860a2a3-2677-4ebf-8216-f44fa6fa1536: snapshot
  d05d1425-7917-44a3-bfa0-cb0265a3bf5a: backend backup
moments:
- at: '2026-12-30T10:36:15.227666335Z'
  written: backup
  backup:
    metadata: {finalizers: [storage.simplyblock.io/storagebackup-finalizer], name: op}
    spec: {clusterName: simplyblock-cluster, pvcRef: {name: data}}
    status: {observedGeneration: -1}
- at: '2026-12-30T10:36:15.384785534Z'
  written: backup
  backup:
    metadata: {finalizers: [storage.simplyblock.io/storagebackup-finalizer], name: op}
    spec: {clusterName: simplyblock-cluster, pvcRef: {name: data}}
    status: {clusterUUID: c8e4b449-a0fb-4a7c-97dc-d99ec33fb78f, conditions: [{lastTransitionTime: '2026-12-30T10:36:15Z', message: taking
            the snapshot, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:36:15Z',
          message: taking the snapshot, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], fsType: xfs,
      lvolID: 57fd84d2-8f92-426e-bd93-5067af16a6d8, message: taking the snapshot, observedGeneration: 1, phase: InProgress, poolName: production-pool,
      poolUUID: f4a2a06d-2b33-4ac1-a235-4494365bad9a, pvName: pvc-8e776ade-1100-4a37-a8e0-cbba796d06ae, pvcNamespace: simplyblock,
      snapshotName: backup-op, startedAt: '2026-12-30T10:36:15Z', volumeMode: Filesystem}
- at: '2026-12-30T10:36:15.482525199Z'
  written: backup
  backup:
    metadata: {finalizers: [storage.simplyblock.io/storagebackup-finalizer], name: op}
    spec: {clusterName: simplyblock-cluster, pvcRef: {name: data}}
    status: {apiStatus: pending, backupID: d05d1425-7917-44a3-bfa0-cb0265a3bf5a, clusterUUID: c8e4b449-a0fb-4a7c-97dc-d99ec33fb78f, conditions: [
        {lastTransitionTime: '2026-12-30T10:36:15Z', message: copying snapshot backup-op to S3, observedGeneration: 1, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:36:15Z', message: copying snapshot backup-op to S3,
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], createdAt: '2026-12-30T10:36:15Z',
      fsType: xfs, lvolID: 57fd84d2-8f92-426e-bd93-5067af16a6d8, lvolName: pvc-8e776ade-1100-4a37-a8e0-cbba796d06ae, message: copying
        snapshot backup-op to S3, nodeID: 1f5871c1-b0d4-47e9-b3f8-f71da4bfdd0c, observedGeneration: 1, phase: InProgress, poolName: production-pool,
      poolUUID: f4a2a06d-2b33-4ac1-a235-4494365bad9a, pvName: pvc-8e776ade-1100-4a37-a8e0-cbba796d06ae, pvcNamespace: simplyblock,
      s3ID: 1, size: 1073741824, snapshotID: b860a2a3-2677-4ebf-8216-f44fa6fa1536, snapshotName: backup-op, sourceClusterUUID: c8e4b449-a0fb-4a7c-97dc-d99ec33fb78f,
      startedAt: '2026-12-30T10:36:15Z', volumeMode: Filesystem}
- at: '2026-12-30T10:36:16.312508267Z'
  written: backup
  backup:
    metadata: {finalizers: [storage.simplyblock.io/storagebackup-finalizer], name: op}
    spec: {clusterName: simplyblock-cluster, pvcRef: {name: data}}
    status: {apiStatus: completed, backupID: d05d1425-7917-44a3-bfa0-cb0265a3bf5a, clusterUUID: c8e4b449-a0fb-4a7c-97dc-d99ec33fb78f,
      completedAt: '2026-12-30T10:36:16Z', conditions: [{lastTransitionTime: '2026-12-30T10:36:16Z', message: '', observedGeneration: 1,
          reason: Succeeded, status: 'True', type: Ready}], createdAt: '2026-12-30T10:36:15Z', fsType: xfs, lvolID: 57fd84d2-8f92-426e-bd93-5067af16a6d8,
      lvolName: pvc-8e776ade-1100-4a37-a8e0-cbba796d06ae, nodeID: 1f5871c1-b0d4-47e9-b3f8-f71da4bfdd0c, observedGeneration: 1,
      phase: Done, poolName: production-pool, poolUUID: f4a2a06d-2b33-4ac1-a235-4494365bad9a, pvName: pvc-8e776ade-1100-4a37-a8e0-cbba796d06ae,
      pvcNamespace: simplyblock, s3ID: 1, size: 1073741824, snapshotID: b860a2a3-2677-4ebf-8216-f44fa6fa1536, snapshotName: backup-op,
      sourceClusterUUID: c8e4b449-a0fb-4a7c-97dc-d99ec33fb78f, startedAt: '2026-12-30T10:36:15Z', volumeMode: Filesystem}
