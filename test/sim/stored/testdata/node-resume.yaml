legend:
  ce5f7a8d-3ec1-4795-9504-228b72a8baa8: cluster
  56e25338-cd72-44ab-9591-b8f4716ec98d: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  58e65b3a-6aa8-4d77-9cbf-ef31e35baa8a: node of worker-2
  565b5ad8-1a2c-4474-808a-028af5b5ebc4: node of worker-3
  096a36e5-30a0-4c19-b93d-f51208b8efb0: node of worker-4
moments:
- at: '2026-12-30T10:29:49.329095407Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: resume, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:29:49.316637Z', sentAt: '2026-12-30T10:29:49.316638Z'}, clusterName: simplyblock-cluster,
      clusterUUID: ce5f7a8d-3ec1-4795-9504-228b72a8baa8, conditions: [{lastTransitionTime: '2026-12-30T10:29:49Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:49Z',
          message: starting, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:29:49Z',
          message: starting, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '476',
      nodeUUID: 56e25338-cd72-44ab-9591-b8f4716ec98d, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:29:49Z',
      step: Resuming, stepStartedAt: '2026-12-30T10:29:49.309007Z', storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:29:47.616591Z', routes: [{confirmedAt: '2026-12-30T10:29:47.901015Z', hosts: [192.0.2.11,
            192.0.2.14], node: 096a36e5-30a0-4c19-b93d-f51208b8efb0}, {confirmedAt: '2026-12-30T10:29:47.901015Z', hosts: [
            192.0.2.13, 192.0.2.14], node: 565b5ad8-1a2c-4474-808a-028af5b5ebc4}, {confirmedAt: '2026-12-30T10:29:47.901015Z',
          hosts: [192.0.2.11, 192.0.2.12], node: 56e25338-cd72-44ab-9591-b8f4716ec98d}, {confirmedAt: '2026-12-30T10:29:47.901015Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 58e65b3a-6aa8-4d77-9cbf-ef31e35baa8a}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:29:49.424529448Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: resume, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:29:49.316637Z', sentAt: '2026-12-30T10:29:49.408618Z'}, clusterName: simplyblock-cluster,
      clusterUUID: ce5f7a8d-3ec1-4795-9504-228b72a8baa8, conditions: [{lastTransitionTime: '2026-12-30T10:29:49Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:49Z',
          message: 'resume request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:29:49Z', message: 'resume request sent, waiting for its effect', observedGeneration: 1,
          reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '476', message: 'resume request sent, waiting
        for its effect', nodeUUID: 56e25338-cd72-44ab-9591-b8f4716ec98d, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:29:49Z',
      step: Resuming, stepStartedAt: '2026-12-30T10:29:49.309007Z', storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:29:47.616591Z', routes: [{confirmedAt: '2026-12-30T10:29:47.901015Z', hosts: [192.0.2.11,
            192.0.2.14], node: 096a36e5-30a0-4c19-b93d-f51208b8efb0}, {confirmedAt: '2026-12-30T10:29:47.901015Z', hosts: [
            192.0.2.13, 192.0.2.14], node: 565b5ad8-1a2c-4474-808a-028af5b5ebc4}, {confirmedAt: '2026-12-30T10:29:47.901015Z',
          hosts: [192.0.2.11, 192.0.2.12], node: 56e25338-cd72-44ab-9591-b8f4716ec98d}, {confirmedAt: '2026-12-30T10:29:47.901015Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 58e65b3a-6aa8-4d77-9cbf-ef31e35baa8a}]}}
  nodeLocks: {simplyblock-node-53357c: op}
