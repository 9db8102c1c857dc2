legend:
  d4d635ea-d0bf-4ebe-9a4d-0cfa25dc5d0c: cluster
  8f4769b9-b24d-407e-b3ff-98a25044fd08: node of worker-1
  69cc231f-a946-4c44-aa4f-b27878da92f6: node of worker-2
  2c1e97a7-36bd-4b3c-97c3-f1c2b64d4381: node of worker-3
  95ab5828-4970-41a1-b3b3-1107d583ae8f: node of worker-4
  cdeed9ea-f479-4cb1-98ce-3b9c12ee2ecb: StorageClusterOps UID
moments:
- at: '2026-12-30T10:32:14.425398712Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: start, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:32:14.113165Z', sentAt: '2026-12-30T10:32:14.113165Z'}, cancellation: {cause: the operation
          was deleted, since: '2026-12-30T10:32:14.383008Z'}, claim: {intent: Start, nodes: [2c1e97a7-36bd-4b3c-97c3-f1c2b64d4381,
          69cc231f-a946-4c44-aa4f-b27878da92f6, 8f4769b9-b24d-407e-b3ff-98a25044fd08, 95ab5828-4970-41a1-b3b3-1107d583ae8f], since: '2026-12-30T10:32:13.663229Z'},
      clusterName: simplyblock-cluster, clusterUUID: d4d635ea-d0bf-4ebe-9a4d-0cfa25dc5d0c, conditions: [{lastTransitionTime: '2026-12-30T10:32:12Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:32:12Z',
          message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:32:12Z', message: 'restoring
            service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '533', disrupted: [2c1e97a7-36bd-4b3c-97c3-f1c2b64d4381, 69cc231f-a946-4c44-aa4f-b27878da92f6,
        8f4769b9-b24d-407e-b3ff-98a25044fd08, 95ab5828-4970-41a1-b3b3-1107d583ae8f], message: 'restoring service before ending:
        waiting for the last request to take effect or lapse', observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:32:13Z',
      step: Settling, stepStartedAt: '2026-12-30T10:32:14.383009Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 2c1e97a7-36bd-4b3c-97c3-f1c2b64d4381}, {node: 69cc231f-a946-4c44-aa4f-b27878da92f6},
        {node: 8f4769b9-b24d-407e-b3ff-98a25044fd08}, {node: 95ab5828-4970-41a1-b3b3-1107d583ae8f}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: cdeed9ea-f479-4cb1-98ce-3b9c12ee2ecb}, intent: Start, nodes: [2c1e97a7-36bd-4b3c-97c3-f1c2b64d4381,
            69cc231f-a946-4c44-aa4f-b27878da92f6, 8f4769b9-b24d-407e-b3ff-98a25044fd08, 95ab5828-4970-41a1-b3b3-1107d583ae8f],
          since: '2026-12-30T10:32:13.663229Z', turn: true}], readAt: '2026-12-30T10:32:13.605572Z', routes: [{confirmedAt: '2026-12-30T10:32:12.133293Z',
          node: 2c1e97a7-36bd-4b3c-97c3-f1c2b64d4381}, {confirmedAt: '2026-12-30T10:32:12.133293Z', node: 69cc231f-a946-4c44-aa4f-b27878da92f6},
        {confirmedAt: '2026-12-30T10:32:12.133293Z', node: 8f4769b9-b24d-407e-b3ff-98a25044fd08}, {confirmedAt: '2026-12-30T10:32:12.133293Z',
          node: 95ab5828-4970-41a1-b3b3-1107d583ae8f}]}}
