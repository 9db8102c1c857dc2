legend:
  2081c6aa-6dc5-4781-a1aa-d3ee9c573113: cluster
moments:
- at: '2026-12-30T10:37:18.532752302Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: activate, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:37:18.394915Z', sentAt: '2026-12-30T10:37:18.394915Z'}, cancellation: {cause: the operation
          was deleted, since: '2026-12-30T10:37:18.514153Z'}, clusterName: simplyblock-cluster, clusterUUID: 2081c6aa-6dc5-4781-a1aa-d3ee9c573113,
      conditions: [{lastTransitionTime: '2026-12-30T10:37:17Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:37:18Z', message: 'restoring service before ending: waiting
            for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:37:18Z', message: 'restoring service before ending: waiting for the last request to
            take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '401',
      message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
      phase: Running, startedAt: '2026-12-30T10:37:18Z', step: Settling, stepStartedAt: '2026-12-30T10:37:18.514154Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {readAt: '2026-12-30T10:37:18.247209Z'}}
