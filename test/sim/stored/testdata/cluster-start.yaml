legend:
  5787f254-7da6-4929-8a0d-aff442b7f46f: cluster
  2a6bc642-19c5-405a-907d-1f9a2c4b7d60: node of worker-1
  eca8776f-96c4-4884-8842-7a7be7d600be: node of worker-2
  920f932b-5d97-4b69-96ac-34f67a2c200a: node of worker-3
  cf7443eb-c310-4d82-a1d8-a90524077aff: node of worker-4
  e97f99da-0576-4a5e-8314-f595bfc9ca2b: StorageClusterOps UID
moments:
- at: '2026-12-30T10:31:37.968361666Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: start, clusterRef: simplyblock-cluster}
    status: {claim: {intent: Start, nodes: [2a6bc642-19c5-405a-907d-1f9a2c4b7d60, 920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff,
          eca8776f-96c4-4884-8842-7a7be7d600be], since: '2026-12-30T10:31:37.957486Z'}, clusterName: simplyblock-cluster, clusterUUID: 5787f254-7da6-4929-8a0d-aff442b7f46f,
      conditions: [{lastTransitionTime: '2026-12-30T10:31:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:37Z', message: waiting for the safety budget, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:31:37Z', message: waiting for
            the safety budget, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '548',
      message: waiting for the safety budget, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:31:37Z', step: starting,
      stepStartedAt: '2026-12-30T10:31:37.941549Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 2a6bc642-19c5-405a-907d-1f9a2c4b7d60}, {node: 920f932b-5d97-4b69-96ac-34f67a2c200a},
        {node: cf7443eb-c310-4d82-a1d8-a90524077aff}, {node: eca8776f-96c4-4884-8842-7a7be7d600be}], readAt: '2026-12-30T10:31:37.497123Z',
      routes: [{confirmedAt: '2026-12-30T10:31:35.700282Z', node: 2a6bc642-19c5-405a-907d-1f9a2c4b7d60}, {confirmedAt: '2026-12-30T10:31:36.689499Z',
          node: 920f932b-5d97-4b69-96ac-34f67a2c200a}, {confirmedAt: '2026-12-30T10:31:36.689499Z', node: cf7443eb-c310-4d82-a1d8-a90524077aff},
        {confirmedAt: '2026-12-30T10:31:36.183294Z', node: eca8776f-96c4-4884-8842-7a7be7d600be}]}}
- at: '2026-12-30T10:31:38.079928098Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: start, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:31:38.068937Z', sentAt: '2026-12-30T10:31:38.068937Z'}, claim: {intent: Start, nodes: [
          2a6bc642-19c5-405a-907d-1f9a2c4b7d60, 920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff, eca8776f-96c4-4884-8842-7a7be7d600be],
        since: '2026-12-30T10:31:37.957486Z'}, clusterName: simplyblock-cluster, clusterUUID: 5787f254-7da6-4929-8a0d-aff442b7f46f,
      conditions: [{lastTransitionTime: '2026-12-30T10:31:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:37Z', message: waiting for the safety budget, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:31:37Z', message: waiting for
            the safety budget, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '548',
      disrupted: [2a6bc642-19c5-405a-907d-1f9a2c4b7d60, 920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff,
        eca8776f-96c4-4884-8842-7a7be7d600be], message: waiting for the safety budget, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:31:37Z', step: starting, stepStartedAt: '2026-12-30T10:31:38.068935Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 2a6bc642-19c5-405a-907d-1f9a2c4b7d60}, {node: 920f932b-5d97-4b69-96ac-34f67a2c200a},
        {node: cf7443eb-c310-4d82-a1d8-a90524077aff}, {node: eca8776f-96c4-4884-8842-7a7be7d600be}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: e97f99da-0576-4a5e-8314-f595bfc9ca2b}, intent: Start, nodes: [2a6bc642-19c5-405a-907d-1f9a2c4b7d60,
            920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff, eca8776f-96c4-4884-8842-7a7be7d600be],
          since: '2026-12-30T10:31:37.957486Z', turn: true}], readAt: '2026-12-30T10:31:37.941563Z', routes: [{confirmedAt: '2026-12-30T10:31:35.700282Z',
          node: 2a6bc642-19c5-405a-907d-1f9a2c4b7d60}, {confirmedAt: '2026-12-30T10:31:36.689499Z', node: 920f932b-5d97-4b69-96ac-34f67a2c200a},
        {confirmedAt: '2026-12-30T10:31:36.689499Z', node: cf7443eb-c310-4d82-a1d8-a90524077aff}, {confirmedAt: '2026-12-30T10:31:36.183294Z',
          node: eca8776f-96c4-4884-8842-7a7be7d600be}]}}
- at: '2026-12-30T10:31:38.157780311Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: start, clusterRef: simplyblock-cluster}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:31:38.068937Z', sentAt: '2026-12-30T10:31:38.147100Z'}, claim: {intent: Start,
        nodes: [2a6bc642-19c5-405a-907d-1f9a2c4b7d60, 920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff,
          eca8776f-96c4-4884-8842-7a7be7d600be], since: '2026-12-30T10:31:37.957486Z'}, clusterName: simplyblock-cluster, clusterUUID: 5787f254-7da6-4929-8a0d-aff442b7f46f,
      conditions: [{lastTransitionTime: '2026-12-30T10:31:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:37Z', message: 'cluster start request sent, waiting for its
            effect', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:31:37Z',
          message: 'cluster start request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'True',
          type: Reconciling}], creationRevision: '548', disrupted: [2a6bc642-19c5-405a-907d-1f9a2c4b7d60, 920f932b-5d97-4b69-96ac-34f67a2c200a,
        cf7443eb-c310-4d82-a1d8-a90524077aff, eca8776f-96c4-4884-8842-7a7be7d600be], message: 'cluster start request sent, waiting
        for its effect', observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:31:37Z', step: starting, stepStartedAt: '2026-12-30T10:31:38.068935Z',
      triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 2a6bc642-19c5-405a-907d-1f9a2c4b7d60}, {node: 920f932b-5d97-4b69-96ac-34f67a2c200a},
        {node: cf7443eb-c310-4d82-a1d8-a90524077aff}, {node: eca8776f-96c4-4884-8842-7a7be7d600be}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: e97f99da-0576-4a5e-8314-f595bfc9ca2b}, intent: Start, nodes: [2a6bc642-19c5-405a-907d-1f9a2c4b7d60,
            920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff, eca8776f-96c4-4884-8842-7a7be7d600be],
          since: '2026-12-30T10:31:37.957486Z', turn: true}], readAt: '2026-12-30T10:31:37.941563Z', routes: [{confirmedAt: '2026-12-30T10:31:35.700282Z',
          node: 2a6bc642-19c5-405a-907d-1f9a2c4b7d60}, {confirmedAt: '2026-12-30T10:31:36.689499Z', node: 920f932b-5d97-4b69-96ac-34f67a2c200a},
        {confirmedAt: '2026-12-30T10:31:36.689499Z', node: cf7443eb-c310-4d82-a1d8-a90524077aff}, {confirmedAt: '2026-12-30T10:31:36.183294Z',
          node: eca8776f-96c4-4884-8842-7a7be7d600be}]}}
- at: '2026-12-30T10:31:38.446939353Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: start, clusterRef: simplyblock-cluster}
    status: {claim: {intent: Start, nodes: [2a6bc642-19c5-405a-907d-1f9a2c4b7d60, 920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff,
          eca8776f-96c4-4884-8842-7a7be7d600be], since: '2026-12-30T10:31:37.957486Z'}, clusterName: simplyblock-cluster, clusterUUID: 5787f254-7da6-4929-8a0d-aff442b7f46f,
      conditions: [{lastTransitionTime: '2026-12-30T10:31:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:37Z', message: the backend is starting the nodes, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:31:37Z', message: the backend
            is starting the nodes, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '548',
      disrupted: [2a6bc642-19c5-405a-907d-1f9a2c4b7d60, 920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff,
        eca8776f-96c4-4884-8842-7a7be7d600be], message: the backend is starting the nodes, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:31:37Z', step: awaiting-start, stepStartedAt: '2026-12-30T10:31:38.347574Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 2a6bc642-19c5-405a-907d-1f9a2c4b7d60}, {node: 920f932b-5d97-4b69-96ac-34f67a2c200a},
        {node: cf7443eb-c310-4d82-a1d8-a90524077aff}, {node: eca8776f-96c4-4884-8842-7a7be7d600be}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: e97f99da-0576-4a5e-8314-f595bfc9ca2b}, intent: Start, nodes: [2a6bc642-19c5-405a-907d-1f9a2c4b7d60,
            920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff, eca8776f-96c4-4884-8842-7a7be7d600be],
          since: '2026-12-30T10:31:37.957486Z', turn: true}], readAt: '2026-12-30T10:31:37.941563Z', routes: [{confirmedAt: '2026-12-30T10:31:35.700282Z',
          node: 2a6bc642-19c5-405a-907d-1f9a2c4b7d60}, {confirmedAt: '2026-12-30T10:31:36.689499Z', node: 920f932b-5d97-4b69-96ac-34f67a2c200a},
        {confirmedAt: '2026-12-30T10:31:36.689499Z', node: cf7443eb-c310-4d82-a1d8-a90524077aff}, {confirmedAt: '2026-12-30T10:31:36.183294Z',
          node: eca8776f-96c4-4884-8842-7a7be7d600be}]}}
- at: '2026-12-30T10:31:44.206518135Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: start, clusterRef: simplyblock-cluster}
    status: {clusterName: simplyblock-cluster, clusterUUID: 5787f254-7da6-4929-8a0d-aff442b7f46f, conditions: [{lastTransitionTime: '2026-12-30T10:31:37Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:37Z',
          message: the nodes have started; waiting until they are back in sync, observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:31:37Z', message: the nodes have started; waiting until they are back
            in sync, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '548',
      disrupted: [2a6bc642-19c5-405a-907d-1f9a2c4b7d60, 920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff,
        eca8776f-96c4-4884-8842-7a7be7d600be], message: the nodes have started; waiting until they are back in sync, observedGeneration: 1,
      phase: Running, startedAt: '2026-12-30T10:31:37Z', step: awaiting-sync, stepStartedAt: '2026-12-30T10:31:43.713046Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 2a6bc642-19c5-405a-907d-1f9a2c4b7d60, resyncing: true}, {node: 920f932b-5d97-4b69-96ac-34f67a2c200a,
          resyncing: true}, {node: cf7443eb-c310-4d82-a1d8-a90524077aff}, {node: eca8776f-96c4-4884-8842-7a7be7d600be, resyncing: true}],
      claims: [{holder: {kind: StorageClusterOps, name: op, uid: e97f99da-0576-4a5e-8314-f595bfc9ca2b}, intent: Start, nodes: [
            2a6bc642-19c5-405a-907d-1f9a2c4b7d60, 920f932b-5d97-4b69-96ac-34f67a2c200a, cf7443eb-c310-4d82-a1d8-a90524077aff,
            eca8776f-96c4-4884-8842-7a7be7d600be], since: '2026-12-30T10:31:37.957486Z'}], readAt: '2026-12-30T10:31:40.272608Z',
      routes: [{confirmedAt: '2026-12-30T10:31:43.712928Z', hosts: [192.0.2.11, 192.0.2.12], node: 2a6bc642-19c5-405a-907d-1f9a2c4b7d60},
        {confirmedAt: '2026-12-30T10:31:43.712928Z', hosts: [192.0.2.13, 192.0.2.14], node: 920f932b-5d97-4b69-96ac-34f67a2c200a},
        {confirmedAt: '2026-12-30T10:31:43.712928Z', hosts: [192.0.2.11, 192.0.2.14], node: cf7443eb-c310-4d82-a1d8-a90524077aff},
        {confirmedAt: '2026-12-30T10:31:43.712928Z', hosts: [192.0.2.12, 192.0.2.13], node: eca8776f-96c4-4884-8842-7a7be7d600be}]}}
