legend:
  2a3655ca-899a-46c7-b5ad-ebd9e0fb3506: cluster
  9b54a3db-4a59-4429-a13f-209888805b51: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  382538af-0a44-4ea1-9428-576ab432b416: node of worker-2
  d367dcf8-04f5-4631-bcb6-c0833e20e390: node of worker-3
  77437a69-2403-4db1-a6fb-fbc865743dbe: node of worker-4
  42979737-278c-439b-9e20-21b0989e7ec4: StorageNodeOps UID
moments:
- at: '2026-12-30T10:38:54.075649728Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {callNode: 9b54a3db-4a59-4429-a13f-209888805b51, cancellation: {cause: the operation was deleted, since: '2026-12-30T10:38:52.110475Z'},
      claim: {force: true, intent: Start, nodes: [9b54a3db-4a59-4429-a13f-209888805b51], since: '2026-12-30T10:38:51.139375Z'},
      clusterName: simplyblock-cluster, clusterUUID: 2a3655ca-899a-46c7-b5ad-ebd9e0fb3506, conditions: [{lastTransitionTime: '2026-12-30T10:38:48Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:38:48Z',
          message: 'restoring service before ending: worker-5 (9b54a3db) is in_restart', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:38:48Z', message: 'restoring service before ending:
            worker-5 (9b54a3db) is in_restart', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}],
      creationRevision: '449', disrupted: [9b54a3db-4a59-4429-a13f-209888805b51], message: 'restoring service before ending: worker-5
        (9b54a3db) is in_restart', nodeUUID: 9b54a3db-4a59-4429-a13f-209888805b51, observedGeneration: 2, phase: Running, relocation: {
        labeled: true, relisted: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:38:48Z', step: StartingAgain, stepStartedAt: '2026-12-30T10:38:53.905435Z',
      storageNode: simplyblock-node-53357c, subPhase: Migrating, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 9b54a3db-4a59-4429-a13f-209888805b51}], claims: [{force: true, holder: {kind: StorageNodeOps, name: op,
            uid: 42979737-278c-439b-9e20-21b0989e7ec4}, intent: Start, nodes: [9b54a3db-4a59-4429-a13f-209888805b51], since: '2026-12-30T10:38:51.139375Z'}],
      outages: [{node: 9b54a3db-4a59-4429-a13f-209888805b51, since: '2026-12-30T10:38:50Z'}], readAt: '2026-12-30T10:38:53.274439Z',
      routes: [{confirmedAt: '2026-12-30T10:38:48.232463Z', hosts: [192.0.2.12, 192.0.2.13], node: 382538af-0a44-4ea1-9428-576ab432b416},
        {confirmedAt: '2026-12-30T10:38:51.267426Z', hosts: [192.0.2.14], node: 77437a69-2403-4db1-a6fb-fbc865743dbe}, {confirmedAt: '2026-12-30T10:38:51.267426Z',
          hosts: [192.0.2.12], node: 9b54a3db-4a59-4429-a13f-209888805b51}, {confirmedAt: '2026-12-30T10:38:48.232463Z', hosts: [
            192.0.2.13, 192.0.2.14], node: d367dcf8-04f5-4631-bcb6-c0833e20e390}]}}
  nodeLocks: {simplyblock-node-53357c: op}
  setAnnotations: {ballast.simplyblock.io/relisted-by: 42979737-278c-439b-9e20-21b0989e7ec4}
