legend:
  cf296074-1109-4bd4-8e15-72786628c10b: cluster
  da1a25a2-66aa-4206-a468-0111142d46aa: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  bb14322f-2ceb-41e5-bdea-2d418db962fe: node of worker-2
  82da313e-23be-4673-af0b-afa2a7707a31: node of worker-3
  8d838eda-a64d-4bdf-b45a-94c5fb4849b2: node of worker-4
  670eceba-9f0d-4239-a070-801ac150bf3b: StorageNodeOps UID
moments:
- at: '2026-12-30T10:38:31.271247358Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:38:30.906399Z', sentAt: '2026-12-30T10:38:30.906399Z'}, callNode: da1a25a2-66aa-4206-a468-0111142d46aa,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:38:31.196701Z'}, claim: {intent: Remove, nodes: [
          da1a25a2-66aa-4206-a468-0111142d46aa], since: '2026-12-30T10:38:30.542529Z'}, clusterName: simplyblock-cluster, clusterUUID: cf296074-1109-4bd4-8e15-72786628c10b,
      conditions: [{lastTransitionTime: '2026-12-30T10:38:30Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:38:30Z', message: 'restoring service before ending: waiting
            for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:38:30Z', message: 'restoring service before ending: waiting for the last request to
            take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '468',
      disrupted: [da1a25a2-66aa-4206-a468-0111142d46aa], message: 'restoring service before ending: waiting for the last request
        to take effect or lapse', nodeUUID: da1a25a2-66aa-4206-a468-0111142d46aa, observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:38:30Z',
      step: Settling, stepStartedAt: '2026-12-30T10:38:31.196702Z', storageNode: simplyblock-node-53357c, subPhase: Suspending,
      triggered: true, volumesMigrated: 0, volumesPending: 1, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 670eceba-9f0d-4239-a070-801ac150bf3b}, intent: Remove,
          nodes: [da1a25a2-66aa-4206-a468-0111142d46aa], since: '2026-12-30T10:38:30.542529Z'}], readAt: '2026-12-30T10:38:30.619867Z',
      routes: [{confirmedAt: '2026-12-30T10:38:28.816681Z', hosts: [192.0.2.13, 192.0.2.14], node: 82da313e-23be-4673-af0b-afa2a7707a31},
        {confirmedAt: '2026-12-30T10:38:28.816681Z', hosts: [192.0.2.11, 192.0.2.14], node: 8d838eda-a64d-4bdf-b45a-94c5fb4849b2},
        {confirmedAt: '2026-12-30T10:38:28.816681Z', hosts: [192.0.2.12, 192.0.2.13], node: bb14322f-2ceb-41e5-bdea-2d418db962fe},
        {confirmedAt: '2026-12-30T10:38:28.816681Z', hosts: [192.0.2.11, 192.0.2.12], node: da1a25a2-66aa-4206-a468-0111142d46aa}]}}
  nodeLocks: {simplyblock-node-53357c: op}
