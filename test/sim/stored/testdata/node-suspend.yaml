legend:
  d54a63c0-7525-4629-bfb1-9f70982126fd: cluster
  eab612a8-d39f-48f3-a925-549bbd124f06: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  50845ba2-dee3-431c-b322-91b5d9c683ae: node of worker-2
  6ac64cb2-7613-4749-b73a-6ba2a06d0418: node of worker-3
  f53577c1-f49d-4de6-a612-d060869d24ad: node of worker-4
moments:
- at: '2026-12-30T10:29:22.261645188Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: suspend, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:29:22.229975Z', sentAt: '2026-12-30T10:29:22.229975Z'}, callNode: eab612a8-d39f-48f3-a925-549bbd124f06,
      clusterName: simplyblock-cluster, clusterUUID: d54a63c0-7525-4629-bfb1-9f70982126fd, conditions: [{lastTransitionTime: '2026-12-30T10:29:22Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:22Z',
          message: starting, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:29:22Z',
          message: starting, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '451',
      disrupted: [eab612a8-d39f-48f3-a925-549bbd124f06], nodeUUID: eab612a8-d39f-48f3-a925-549bbd124f06, observedGeneration: 1,
      phase: Running, startedAt: '2026-12-30T10:29:22Z', step: Suspending, stepStartedAt: '2026-12-30T10:29:22.216575Z', storageNode: simplyblock-node-53357c,
      triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:29:21.126161Z', routes: [{confirmedAt: '2026-12-30T10:29:21.699364Z', hosts: [192.0.2.12,
            192.0.2.13], node: 50845ba2-dee3-431c-b322-91b5d9c683ae}, {confirmedAt: '2026-12-30T10:29:21.699364Z', hosts: [
            192.0.2.13, 192.0.2.14], node: 6ac64cb2-7613-4749-b73a-6ba2a06d0418}, {confirmedAt: '2026-12-30T10:29:21.699364Z',
          hosts: [192.0.2.11, 192.0.2.12], node: eab612a8-d39f-48f3-a925-549bbd124f06}, {confirmedAt: '2026-12-30T10:29:21.699364Z',
          hosts: [192.0.2.11, 192.0.2.14], node: f53577c1-f49d-4de6-a612-d060869d24ad}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:29:22.356570947Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: suspend, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:29:22.229975Z', sentAt: '2026-12-30T10:29:22.331524Z'}, callNode: eab612a8-d39f-48f3-a925-549bbd124f06,
      clusterName: simplyblock-cluster, clusterUUID: d54a63c0-7525-4629-bfb1-9f70982126fd, conditions: [{lastTransitionTime: '2026-12-30T10:29:22Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:22Z',
          message: 'suspend request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:29:22Z', message: 'suspend request sent, waiting for its effect',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '451', disrupted: [
        eab612a8-d39f-48f3-a925-549bbd124f06], message: 'suspend request sent, waiting for its effect', nodeUUID: eab612a8-d39f-48f3-a925-549bbd124f06,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:29:22Z', step: Suspending, stepStartedAt: '2026-12-30T10:29:22.216575Z',
      storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:29:21.126161Z', routes: [{confirmedAt: '2026-12-30T10:29:21.699364Z', hosts: [192.0.2.12,
            192.0.2.13], node: 50845ba2-dee3-431c-b322-91b5d9c683ae}, {confirmedAt: '2026-12-30T10:29:21.699364Z', hosts: [
            192.0.2.13, 192.0.2.14], node: 6ac64cb2-7613-4749-b73a-6ba2a06d0418}, {confirmedAt: '2026-12-30T10:29:21.699364Z',
          hosts: [192.0.2.11, 192.0.2.12], node: eab612a8-d39f-48f3-a925-549bbd124f06}, {confirmedAt: '2026-12-30T10:29:21.699364Z',
          hosts: [192.0.2.11, 192.0.2.14], node: f53577c1-f49d-4de6-a612-d060869d24ad}]}}
  nodeLocks: {simplyblock-node-53357c: op}
