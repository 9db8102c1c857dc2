legend:
  46c4cecf-dbbe-4742-b64a-396ee8d65279: cluster
  6bdda3c4-d445-412b-be6f-8c14fed5579e: node of worker-1
  aa02943d-2ef8-4893-a7bc-c1f4d4ab945a: node of worker-2
  b034b789-11e5-4076-a91e-9abfb22e13a4: node of worker-3
  ec51c48a-540a-46c0-bfd1-42582fc4f499: node of worker-4
  3135b0b7-5f1a-4520-9f0b-5342bb925792: StorageClusterOps UID
moments:
- at: '2026-12-30T10:30:55.231948811Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: shutdown, clusterRef: simplyblock-cluster}
    status: {claim: {intent: StopCluster, nodes: [6bdda3c4-d445-412b-be6f-8c14fed5579e, aa02943d-2ef8-4893-a7bc-c1f4d4ab945a, b034b789-11e5-4076-a91e-9abfb22e13a4,
          ec51c48a-540a-46c0-bfd1-42582fc4f499], since: '2026-12-30T10:30:55.227721Z'}, clusterName: simplyblock-cluster, clusterUUID: 46c4cecf-dbbe-4742-b64a-396ee8d65279,
      conditions: [{lastTransitionTime: '2026-12-30T10:30:54Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:54Z', message: waiting for the safety budget, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:54Z', message: waiting for
            the safety budget, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '485',
      message: waiting for the safety budget, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:30:55Z', step: shutting-down,
      stepStartedAt: '2026-12-30T10:30:55.212519Z'}
  cluster: {activeOpsRef: op, budget: {readAt: '2026-12-30T10:30:54.855557Z', routes: [{confirmedAt: '2026-12-30T10:30:54.569221Z', hosts: [
            192.0.2.11, 192.0.2.12], node: 6bdda3c4-d445-412b-be6f-8c14fed5579e}, {confirmedAt: '2026-12-30T10:30:54.569221Z',
          hosts: [192.0.2.12, 192.0.2.13], node: aa02943d-2ef8-4893-a7bc-c1f4d4ab945a}, {confirmedAt: '2026-12-30T10:30:54.569221Z',
          hosts: [192.0.2.13, 192.0.2.14], node: b034b789-11e5-4076-a91e-9abfb22e13a4}, {confirmedAt: '2026-12-30T10:30:54.569221Z',
          hosts: [192.0.2.11, 192.0.2.14], node: ec51c48a-540a-46c0-bfd1-42582fc4f499}]}}
- at: '2026-12-30T10:30:55.352440539Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: shutdown, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:30:55.345974Z', sentAt: '2026-12-30T10:30:55.345974Z'}, claim: {intent: StopCluster, nodes: [
          6bdda3c4-d445-412b-be6f-8c14fed5579e, aa02943d-2ef8-4893-a7bc-c1f4d4ab945a, b034b789-11e5-4076-a91e-9abfb22e13a4, ec51c48a-540a-46c0-bfd1-42582fc4f499],
        since: '2026-12-30T10:30:55.227721Z'}, clusterName: simplyblock-cluster, clusterUUID: 46c4cecf-dbbe-4742-b64a-396ee8d65279,
      conditions: [{lastTransitionTime: '2026-12-30T10:30:54Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:54Z', message: waiting for the safety budget, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:54Z', message: waiting for
            the safety budget, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '485',
      disrupted: [6bdda3c4-d445-412b-be6f-8c14fed5579e, aa02943d-2ef8-4893-a7bc-c1f4d4ab945a, b034b789-11e5-4076-a91e-9abfb22e13a4,
        ec51c48a-540a-46c0-bfd1-42582fc4f499], message: waiting for the safety budget, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:30:55Z', step: shutting-down, stepStartedAt: '2026-12-30T10:30:55.345973Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {claims: [{granted: true, holder: {kind: StorageClusterOps, name: op, uid: 3135b0b7-5f1a-4520-9f0b-5342bb925792},
          intent: StopCluster, nodes: [6bdda3c4-d445-412b-be6f-8c14fed5579e, aa02943d-2ef8-4893-a7bc-c1f4d4ab945a, b034b789-11e5-4076-a91e-9abfb22e13a4,
            ec51c48a-540a-46c0-bfd1-42582fc4f499], since: '2026-12-30T10:30:55.227721Z', turn: true}], readAt: '2026-12-30T10:30:55.248827Z',
      routes: [{confirmedAt: '2026-12-30T10:30:54.569221Z', hosts: [192.0.2.11, 192.0.2.12], node: 6bdda3c4-d445-412b-be6f-8c14fed5579e},
        {confirmedAt: '2026-12-30T10:30:54.569221Z', hosts: [192.0.2.12, 192.0.2.13], node: aa02943d-2ef8-4893-a7bc-c1f4d4ab945a},
        {confirmedAt: '2026-12-30T10:30:54.569221Z', hosts: [192.0.2.13, 192.0.2.14], node: b034b789-11e5-4076-a91e-9abfb22e13a4},
        {confirmedAt: '2026-12-30T10:30:54.569221Z', hosts: [192.0.2.11, 192.0.2.14], node: ec51c48a-540a-46c0-bfd1-42582fc4f499}]}}
- at: '2026-12-30T10:30:55.420816483Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: shutdown, clusterRef: simplyblock-cluster}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:30:55.345974Z', sentAt: '2026-12-30T10:30:55.408939Z'}, claim: {intent: StopCluster,
        nodes: [6bdda3c4-d445-412b-be6f-8c14fed5579e, aa02943d-2ef8-4893-a7bc-c1f4d4ab945a, b034b789-11e5-4076-a91e-9abfb22e13a4,
          ec51c48a-540a-46c0-bfd1-42582fc4f499], since: '2026-12-30T10:30:55.227721Z'}, clusterName: simplyblock-cluster, clusterUUID: 46c4cecf-dbbe-4742-b64a-396ee8d65279,
      conditions: [{lastTransitionTime: '2026-12-30T10:30:54Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:54Z', message: 'cluster shutdown request sent, waiting for
            its effect', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:54Z',
          message: 'cluster shutdown request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'True',
          type: Reconciling}], creationRevision: '485', disrupted: [6bdda3c4-d445-412b-be6f-8c14fed5579e, aa02943d-2ef8-4893-a7bc-c1f4d4ab945a,
        b034b789-11e5-4076-a91e-9abfb22e13a4, ec51c48a-540a-46c0-bfd1-42582fc4f499], message: 'cluster shutdown request sent,
        waiting for its effect', observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:30:55Z', step: shutting-down,
      stepStartedAt: '2026-12-30T10:30:55.345973Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {claims: [{granted: true, holder: {kind: StorageClusterOps, name: op, uid: 3135b0b7-5f1a-4520-9f0b-5342bb925792},
          intent: StopCluster, nodes: [6bdda3c4-d445-412b-be6f-8c14fed5579e, aa02943d-2ef8-4893-a7bc-c1f4d4ab945a, b034b789-11e5-4076-a91e-9abfb22e13a4,
            ec51c48a-540a-46c0-bfd1-42582fc4f499], since: '2026-12-30T10:30:55.227721Z', turn: true}], readAt: '2026-12-30T10:30:55.248827Z',
      routes: [{confirmedAt: '2026-12-30T10:30:54.569221Z', hosts: [192.0.2.11, 192.0.2.12], node: 6bdda3c4-d445-412b-be6f-8c14fed5579e},
        {confirmedAt: '2026-12-30T10:30:54.569221Z', hosts: [192.0.2.12, 192.0.2.13], node: aa02943d-2ef8-4893-a7bc-c1f4d4ab945a},
        {confirmedAt: '2026-12-30T10:30:54.569221Z', hosts: [192.0.2.13, 192.0.2.14], node: b034b789-11e5-4076-a91e-9abfb22e13a4},
        {confirmedAt: '2026-12-30T10:30:54.569221Z', hosts: [192.0.2.11, 192.0.2.14], node: ec51c48a-540a-46c0-bfd1-42582fc4f499}]}}
