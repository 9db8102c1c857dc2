legend:
  7cbc1fed-c1ea-4e84-9b8b-824c7fcd73d6: node of worker-1
  08720267-b1a2-4ec7-9f6c-71f55ba07846: node of worker-2
  edadb443-e050-4dfc-9531-4867c6bbd949: node of worker-3
  9c5f9eef-6e4b-4e6e-a6a9-9cb03bba9ac1: node of worker-4
moments:
- at: '2026-12-30T10:34:54.133121981Z'
  written: clusterOp
  clusterOp:
    metadata: {name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:34:54.117016Z', sentAt: '2026-12-30T10:34:54.117017Z'}, conditions: [{lastTransitionTime: '2026-12-30T10:34:54Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:54Z',
          message: starting, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:34:54Z',
          message: starting, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '471',
      nodeRollingRestartStatus: {nodePhase: shutting-down, pendingNodes: [7cbc1fed-c1ea-4e84-9b8b-824c7fcd73d6, 08720267-b1a2-4ec7-9f6c-71f55ba07846,
          edadb443-e050-4dfc-9531-4867c6bbd949, 9c5f9eef-6e4b-4e6e-a6a9-9cb03bba9ac1]}, observedGeneration: 1, phase: Running,
      step: taking-over, stepStartedAt: '2026-12-30T10:34:54.117016Z', triggered: true}
  cluster: {budget: {readAt: '2026-12-30T10:34:53.546386Z', routes: [{confirmedAt: '2026-12-30T10:34:53.361179Z', hosts: [192.0.2.12,
            192.0.2.13], node: 08720267-b1a2-4ec7-9f6c-71f55ba07846}, {confirmedAt: '2026-12-30T10:34:53.361179Z', hosts: [
            192.0.2.11, 192.0.2.12], node: 7cbc1fed-c1ea-4e84-9b8b-824c7fcd73d6}, {confirmedAt: '2026-12-30T10:34:53.361179Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 9c5f9eef-6e4b-4e6e-a6a9-9cb03bba9ac1}, {confirmedAt: '2026-12-30T10:34:53.361179Z',
          hosts: [192.0.2.13, 192.0.2.14], node: edadb443-e050-4dfc-9531-4867c6bbd949}]}}
