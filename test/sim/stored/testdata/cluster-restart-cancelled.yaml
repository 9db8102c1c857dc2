legend:
  58859ff2-73d5-4a86-87ef-ee566e1f1957: cluster
  822b5f2e-b391-469f-838e-306989567995: node of worker-1
  53cb2dd6-c387-4905-ab1b-dd0b6ee134ce: node of worker-2
  3d06ffa7-06c7-4e43-b765-9b3b047a60d1: node of worker-3
  f1885bfa-2bef-40c9-9806-6e61ed6352f6: node of worker-4
  eee29aa4-56e3-48c2-a060-e8f6fcd62850: StorageClusterOps UID
moments:
- at: '2026-12-30T10:33:20.985808631Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:33:20.060602Z', sentAt: '2026-12-30T10:33:20.060603Z'}, cancellation: {cause: the operation
          was deleted, since: '2026-12-30T10:33:20.697887Z'}, claim: {intent: StopCluster, nodes: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1,
          53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6], since: '2026-12-30T10:33:18.976962Z'},
      clusterName: simplyblock-cluster, clusterUUID: 58859ff2-73d5-4a86-87ef-ee566e1f1957, conditions: [{lastTransitionTime: '2026-12-30T10:33:17Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:33:17Z',
          message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:33:17Z', message: 'restoring
            service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '471', disrupted: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1, 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce,
        822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6], message: 'restoring service before ending:
        waiting for the last request to take effect or lapse', observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:33:18Z',
      step: Settling, stepStartedAt: '2026-12-30T10:33:20.697888Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {claims: [{granted: true, holder: {kind: StorageClusterOps, name: op, uid: eee29aa4-56e3-48c2-a060-e8f6fcd62850},
          intent: StopCluster, nodes: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1, 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995,
            f1885bfa-2bef-40c9-9806-6e61ed6352f6], since: '2026-12-30T10:33:18.976962Z', turn: true}], readAt: '2026-12-30T10:33:19.156567Z',
      routes: [{confirmedAt: '2026-12-30T10:33:15.152654Z', hosts: [192.0.2.13, 192.0.2.14], node: 3d06ffa7-06c7-4e43-b765-9b3b047a60d1},
        {confirmedAt: '2026-12-30T10:33:15.152654Z', hosts: [192.0.2.12, 192.0.2.13], node: 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce},
        {confirmedAt: '2026-12-30T10:33:15.152654Z', hosts: [192.0.2.11, 192.0.2.12], node: 822b5f2e-b391-469f-838e-306989567995},
        {confirmedAt: '2026-12-30T10:33:15.152654Z', hosts: [192.0.2.11, 192.0.2.14], node: f1885bfa-2bef-40c9-9806-6e61ed6352f6}]}}
- at: '2026-12-30T10:33:22.30497356Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {cancellation: {cause: the operation was deleted, since: '2026-12-30T10:33:20.697887Z'}, claim: {intent: StopCluster, nodes: [
          3d06ffa7-06c7-4e43-b765-9b3b047a60d1, 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6],
        since: '2026-12-30T10:33:18.976962Z'}, clusterName: simplyblock-cluster, clusterUUID: 58859ff2-73d5-4a86-87ef-ee566e1f1957,
      conditions: [{lastTransitionTime: '2026-12-30T10:33:17Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:33:17Z', message: 'restoring service before ending: the backend
            is stopping the nodes', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:33:17Z',
          message: 'restoring service before ending: the backend is stopping the nodes', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '471', disrupted: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1, 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce,
        822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6], message: 'restoring service before ending:
        the backend is stopping the nodes', observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:33:18Z', step: AwaitingStop,
      stepStartedAt: '2026-12-30T10:33:21.783972Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 822b5f2e-b391-469f-838e-306989567995}], claims: [{granted: true, holder: {kind: StorageClusterOps,
            name: op, uid: eee29aa4-56e3-48c2-a060-e8f6fcd62850}, intent: StopCluster, nodes: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1,
            53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6],
          since: '2026-12-30T10:33:18.976962Z', turn: true}], readAt: '2026-12-30T10:33:20.695034Z', routes: [{confirmedAt: '2026-12-30T10:33:15.152654Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 3d06ffa7-06c7-4e43-b765-9b3b047a60d1}, {confirmedAt: '2026-12-30T10:33:15.152654Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce}, {confirmedAt: '2026-12-30T10:33:15.152654Z',
          hosts: [192.0.2.11, 192.0.2.12], node: 822b5f2e-b391-469f-838e-306989567995}, {confirmedAt: '2026-12-30T10:33:15.152654Z',
          hosts: [192.0.2.11, 192.0.2.14], node: f1885bfa-2bef-40c9-9806-6e61ed6352f6}]}}
- at: '2026-12-30T10:33:30.021009928Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {cancellation: {cause: the operation was deleted, since: '2026-12-30T10:33:20.697887Z'}, claim: {intent: Start, nodes: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1,
          53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6], since: '2026-12-30T10:33:29.484314Z'},
      clusterName: simplyblock-cluster, clusterUUID: 58859ff2-73d5-4a86-87ef-ee566e1f1957, conditions: [{lastTransitionTime: '2026-12-30T10:33:17Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:33:17Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:33:17Z', message: 'restoring service before ending:
            waiting for the safety budget', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '471',
      disrupted: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1, 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995,
        f1885bfa-2bef-40c9-9806-6e61ed6352f6], message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2,
      phase: Running, startedAt: '2026-12-30T10:33:18Z', step: StartingAgain, stepStartedAt: '2026-12-30T10:33:29.337864Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 3d06ffa7-06c7-4e43-b765-9b3b047a60d1}, {node: 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce},
        {node: 822b5f2e-b391-469f-838e-306989567995}, {node: f1885bfa-2bef-40c9-9806-6e61ed6352f6}], claims: [{blockers: ['the
              backend stops or starts one node at a time, and is busy with worker-4_8084 (f1885bfa); wait for it'], granted: true,
          holder: {kind: StorageClusterOps, name: op, uid: eee29aa4-56e3-48c2-a060-e8f6fcd62850}, intent: StopCluster, nodes: [
            3d06ffa7-06c7-4e43-b765-9b3b047a60d1, 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995,
            f1885bfa-2bef-40c9-9806-6e61ed6352f6], since: '2026-12-30T10:33:18.976962Z'}], readAt: '2026-12-30T10:33:26.662678Z',
      routes: [{confirmedAt: '2026-12-30T10:33:28.011277Z', node: 3d06ffa7-06c7-4e43-b765-9b3b047a60d1}, {confirmedAt: '2026-12-30T10:33:25.390157Z',
          node: 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce}, {confirmedAt: '2026-12-30T10:33:24.051983Z', node: 822b5f2e-b391-469f-838e-306989567995},
        {confirmedAt: '2026-12-30T10:33:28.011277Z', node: f1885bfa-2bef-40c9-9806-6e61ed6352f6}]}}
- at: '2026-12-30T10:33:32.078187649Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:33:31.999696Z', sentAt: '2026-12-30T10:33:31.999696Z'}, cancellation: {cause: the operation
          was deleted, since: '2026-12-30T10:33:20.697887Z'}, claim: {intent: Start, nodes: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1,
          53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6], since: '2026-12-30T10:33:29.484314Z'},
      clusterName: simplyblock-cluster, clusterUUID: 58859ff2-73d5-4a86-87ef-ee566e1f1957, conditions: [{lastTransitionTime: '2026-12-30T10:33:17Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:33:17Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:33:17Z', message: 'restoring service before ending:
            waiting for the safety budget', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '471',
      disrupted: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1, 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995,
        f1885bfa-2bef-40c9-9806-6e61ed6352f6], message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2,
      phase: Running, startedAt: '2026-12-30T10:33:18Z', step: StartingAgain, stepStartedAt: '2026-12-30T10:33:31.999694Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 3d06ffa7-06c7-4e43-b765-9b3b047a60d1}, {node: 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce},
        {node: 822b5f2e-b391-469f-838e-306989567995}, {node: f1885bfa-2bef-40c9-9806-6e61ed6352f6}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: eee29aa4-56e3-48c2-a060-e8f6fcd62850}, intent: Start, nodes: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1,
            53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6],
          since: '2026-12-30T10:33:29.484314Z', turn: true}], readAt: '2026-12-30T10:33:31.563401Z', routes: [{confirmedAt: '2026-12-30T10:33:28.011277Z',
          node: 3d06ffa7-06c7-4e43-b765-9b3b047a60d1}, {confirmedAt: '2026-12-30T10:33:25.390157Z', node: 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce},
        {confirmedAt: '2026-12-30T10:33:24.051983Z', node: 822b5f2e-b391-469f-838e-306989567995}, {confirmedAt: '2026-12-30T10:33:28.011277Z',
          node: f1885bfa-2bef-40c9-9806-6e61ed6352f6}]}}
- at: '2026-12-30T10:33:33.094869902Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:33:31.999696Z', sentAt: '2026-12-30T10:33:32.778666Z'}, cancellation: {
        cause: the operation was deleted, since: '2026-12-30T10:33:20.697887Z'}, claim: {intent: Start, nodes: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1,
          53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6], since: '2026-12-30T10:33:29.484314Z'},
      clusterName: simplyblock-cluster, clusterUUID: 58859ff2-73d5-4a86-87ef-ee566e1f1957, conditions: [{lastTransitionTime: '2026-12-30T10:33:17Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:33:17Z',
          message: 'restoring service before ending: cluster start request sent, waiting for its effect', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:33:17Z', message: 'restoring
            service before ending: cluster start request sent, waiting for its effect', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '471', disrupted: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1, 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce,
        822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6], message: 'restoring service before ending:
        cluster start request sent, waiting for its effect', observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:33:18Z',
      step: StartingAgain, stepStartedAt: '2026-12-30T10:33:31.999694Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 3d06ffa7-06c7-4e43-b765-9b3b047a60d1}, {node: 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce},
        {node: 822b5f2e-b391-469f-838e-306989567995}, {node: f1885bfa-2bef-40c9-9806-6e61ed6352f6}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: eee29aa4-56e3-48c2-a060-e8f6fcd62850}, intent: Start, nodes: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1,
            53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6],
          since: '2026-12-30T10:33:29.484314Z', turn: true}], readAt: '2026-12-30T10:33:31.563401Z', routes: [{confirmedAt: '2026-12-30T10:33:28.011277Z',
          node: 3d06ffa7-06c7-4e43-b765-9b3b047a60d1}, {confirmedAt: '2026-12-30T10:33:25.390157Z', node: 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce},
        {confirmedAt: '2026-12-30T10:33:24.051983Z', node: 822b5f2e-b391-469f-838e-306989567995}, {confirmedAt: '2026-12-30T10:33:28.011277Z',
          node: f1885bfa-2bef-40c9-9806-6e61ed6352f6}]}}
- at: '2026-12-30T10:33:36.268735831Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {cancellation: {cause: the operation was deleted, since: '2026-12-30T10:33:20.697887Z'}, claim: {intent: Start, nodes: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1,
          53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6], since: '2026-12-30T10:33:29.484314Z'},
      clusterName: simplyblock-cluster, clusterUUID: 58859ff2-73d5-4a86-87ef-ee566e1f1957, conditions: [{lastTransitionTime: '2026-12-30T10:33:17Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:33:17Z',
          message: 'restoring service before ending: the backend is starting the nodes', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:33:17Z', message: 'restoring service before ending:
            the backend is starting the nodes', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}],
      creationRevision: '471', disrupted: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1, 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995,
        f1885bfa-2bef-40c9-9806-6e61ed6352f6], message: 'restoring service before ending: the backend is starting the nodes',
      observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:33:18Z', step: AwaitingStart, stepStartedAt: '2026-12-30T10:33:35.386516Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 3d06ffa7-06c7-4e43-b765-9b3b047a60d1}, {node: 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce},
        {node: 822b5f2e-b391-469f-838e-306989567995}, {node: f1885bfa-2bef-40c9-9806-6e61ed6352f6}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: eee29aa4-56e3-48c2-a060-e8f6fcd62850}, intent: Start, nodes: [3d06ffa7-06c7-4e43-b765-9b3b047a60d1,
            53cb2dd6-c387-4905-ab1b-dd0b6ee134ce, 822b5f2e-b391-469f-838e-306989567995, f1885bfa-2bef-40c9-9806-6e61ed6352f6],
          since: '2026-12-30T10:33:29.484314Z', turn: true}], readAt: '2026-12-30T10:33:31.563401Z', routes: [{confirmedAt: '2026-12-30T10:33:28.011277Z',
          node: 3d06ffa7-06c7-4e43-b765-9b3b047a60d1}, {confirmedAt: '2026-12-30T10:33:34.297235Z', hosts: [192.0.2.12], node: 53cb2dd6-c387-4905-ab1b-dd0b6ee134ce},
        {confirmedAt: '2026-12-30T10:33:34.297235Z', hosts: [192.0.2.11, 192.0.2.12], node: 822b5f2e-b391-469f-838e-306989567995},
        {confirmedAt: '2026-12-30T10:33:34.297235Z', hosts: [192.0.2.11], node: f1885bfa-2bef-40c9-9806-6e61ed6352f6}]}}
