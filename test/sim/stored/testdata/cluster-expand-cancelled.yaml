legend:
  c4529aa9-ea28-49d3-a85d-80de7157d4f8: cluster
  9649667f-d3b9-4b94-9164-f0d8fe495fd5: node of worker-1
  4a784483-d8c9-4644-9738-92b1d3c41480: node of worker-2
  5169b50d-7e37-46bc-b419-212b07a9362b: node of worker-3
  73a7acba-2b97-48fb-904e-bd034aef3ffa: node of worker-4
moments:
- at: '2026-12-30T10:37:42.247907063Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: expand, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:37:42.185568Z', sentAt: '2026-12-30T10:37:42.185568Z'}, cancellation: {cause: the operation
          was deleted, since: '2026-12-30T10:37:42.243677Z'}, clusterName: simplyblock-cluster, clusterUUID: c4529aa9-ea28-49d3-a85d-80de7157d4f8,
      conditions: [{lastTransitionTime: '2026-12-30T10:37:41Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:37:41Z', message: 'restoring service before ending: waiting
            for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:37:41Z', message: 'restoring service before ending: waiting for the last request to
            take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '530',
      message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
      phase: Running, startedAt: '2026-12-30T10:37:41Z', step: Settling, stepStartedAt: '2026-12-30T10:37:42.243680Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {readAt: '2026-12-30T10:37:31.493100Z', routes: [{confirmedAt: '2026-12-30T10:37:28.759687Z', hosts: [
            192.0.2.12, 192.0.2.13], node: 4a784483-d8c9-4644-9738-92b1d3c41480}, {confirmedAt: '2026-12-30T10:37:41.608517Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 5169b50d-7e37-46bc-b419-212b07a9362b}, {confirmedAt: '2026-12-30T10:37:41.608517Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 73a7acba-2b97-48fb-904e-bd034aef3ffa}, {confirmedAt: '2026-12-30T10:37:28.759687Z',
          hosts: [192.0.2.11, 192.0.2.12], node: 9649667f-d3b9-4b94-9164-f0d8fe495fd5}]}}
