legend:
  5137c90c-435e-41de-9d81-6bcc8dbc9a62: cluster
  aeb21cfd-b220-4056-a030-8ff2bc5c36fa: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  1a9fce48-0fed-41fa-a026-58c0bbdd5f14: node of worker-2
  a3e56084-a96a-4628-85eb-2414f54c6e11: node of worker-3
  32870c9a-fc37-4651-abfa-d60369930eb9: node of worker-4
moments:
- at: '2026-12-30T10:30:01.303690315Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: resume, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:30:01.138258Z', sentAt: '2026-12-30T10:30:01.138258Z'}, cancellation: {cause: the operation
          was deleted, since: '2026-12-30T10:30:01.272297Z'}, clusterName: simplyblock-cluster, clusterUUID: 5137c90c-435e-41de-9d81-6bcc8dbc9a62,
      conditions: [{lastTransitionTime: '2026-12-30T10:30:00Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:00Z', message: 'restoring service before ending: waiting
            for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:30:00Z', message: 'restoring service before ending: waiting for the last request to
            take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '466',
      message: 'restoring service before ending: waiting for the last request to take effect or lapse', nodeUUID: aeb21cfd-b220-4056-a030-8ff2bc5c36fa,
      observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:30:01Z', step: Settling, stepStartedAt: '2026-12-30T10:30:01.272299Z',
      storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:30:00.323474Z', routes: [{confirmedAt: '2026-12-30T10:29:59.966464Z', hosts: [192.0.2.12,
            192.0.2.13], node: 1a9fce48-0fed-41fa-a026-58c0bbdd5f14}, {confirmedAt: '2026-12-30T10:29:59.966464Z', hosts: [
            192.0.2.11, 192.0.2.14], node: 32870c9a-fc37-4651-abfa-d60369930eb9}, {confirmedAt: '2026-12-30T10:29:59.966464Z',
          hosts: [192.0.2.13, 192.0.2.14], node: a3e56084-a96a-4628-85eb-2414f54c6e11}, {confirmedAt: '2026-12-30T10:29:59.966464Z',
          hosts: [192.0.2.11, 192.0.2.12], node: aeb21cfd-b220-4056-a030-8ff2bc5c36fa}]}}
  nodeLocks: {simplyblock-node-53357c: op}
