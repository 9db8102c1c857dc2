legend:
  268a822a-f986-406e-91fc-daca1e57e086: cluster
moments:
- at: '2026-12-30T10:36:41.945932777Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: activate, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:36:41.931161Z', sentAt: '2026-12-30T10:36:41.931161Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 268a822a-f986-406e-91fc-daca1e57e086, conditions: [{lastTransitionTime: '2026-12-30T10:36:41Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:36:41Z',
          message: starting, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:36:41Z',
          message: starting, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '417',
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:36:41Z', step: activating, stepStartedAt: '2026-12-30T10:36:41.915791Z',
      triggered: true}
  cluster: {activeOpsRef: op, budget: {readAt: '2026-12-30T10:36:41.727709Z'}}
- at: '2026-12-30T10:36:42.030233392Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: activate, clusterRef: simplyblock-cluster}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:36:41.931161Z', sentAt: '2026-12-30T10:36:42.010063Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 268a822a-f986-406e-91fc-daca1e57e086, conditions: [{lastTransitionTime: '2026-12-30T10:36:41Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:36:41Z',
          message: 'activation request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:36:41Z', message: 'activation request sent, waiting for its effect',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '417', message: 'activation
        request sent, waiting for its effect', observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:36:41Z', step: activating,
      stepStartedAt: '2026-12-30T10:36:41.915791Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {readAt: '2026-12-30T10:36:41.727709Z'}}
