legend:
  fcb2886d-d62e-4074-867b-e048b71f061c: cluster
  e4b5d2b4-8d76-4980-861a-94c9cabb3442: node of worker-1
  0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f: node of worker-2
  23fea7a8-e797-44cf-9559-24658558ea1d: node of worker-3
  33e6a2c5-2e9f-4719-b662-b06510ff5162: node of worker-4
  039ba5cb-be5d-4cf6-b5a9-5ed69efeb6a6: StorageClusterOps UID
moments:
- at: '2026-12-30T10:32:37.698678008Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {claim: {intent: StopCluster, nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
          e4b5d2b4-8d76-4980-861a-94c9cabb3442], since: '2026-12-30T10:32:37.681509Z'}, clusterName: simplyblock-cluster, clusterUUID: fcb2886d-d62e-4074-867b-e048b71f061c,
      conditions: [{lastTransitionTime: '2026-12-30T10:32:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: waiting for the safety budget, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: waiting for
            the safety budget, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '455',
      message: waiting for the safety budget, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:32:37Z', step: shutting-down,
      stepStartedAt: '2026-12-30T10:32:37.644573Z'}
  cluster: {activeOpsRef: op, budget: {readAt: '2026-12-30T10:32:36.886162Z', routes: [{confirmedAt: '2026-12-30T10:32:36.647163Z', hosts: [
            192.0.2.12, 192.0.2.13], node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f}, {confirmedAt: '2026-12-30T10:32:36.647163Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 23fea7a8-e797-44cf-9559-24658558ea1d}, {confirmedAt: '2026-12-30T10:32:36.647163Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 33e6a2c5-2e9f-4719-b662-b06510ff5162}, {confirmedAt: '2026-12-30T10:32:36.647163Z',
          hosts: [192.0.2.11, 192.0.2.12], node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}]}}
- at: '2026-12-30T10:32:37.929914547Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:32:37.915228Z', sentAt: '2026-12-30T10:32:37.915228Z'}, claim: {intent: StopCluster, nodes: [
          0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162, e4b5d2b4-8d76-4980-861a-94c9cabb3442],
        since: '2026-12-30T10:32:37.681509Z'}, clusterName: simplyblock-cluster, clusterUUID: fcb2886d-d62e-4074-867b-e048b71f061c,
      conditions: [{lastTransitionTime: '2026-12-30T10:32:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: waiting for the safety budget, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: waiting for
            the safety budget, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '455',
      disrupted: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
        e4b5d2b4-8d76-4980-861a-94c9cabb3442], message: waiting for the safety budget, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:32:37Z', step: shutting-down, stepStartedAt: '2026-12-30T10:32:37.915227Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {claims: [{granted: true, holder: {kind: StorageClusterOps, name: op, uid: 039ba5cb-be5d-4cf6-b5a9-5ed69efeb6a6},
          intent: StopCluster, nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
            e4b5d2b4-8d76-4980-861a-94c9cabb3442], since: '2026-12-30T10:32:37.681509Z', turn: true}], readAt: '2026-12-30T10:32:37.744904Z',
      routes: [{confirmedAt: '2026-12-30T10:32:36.647163Z', hosts: [192.0.2.12, 192.0.2.13], node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f},
        {confirmedAt: '2026-12-30T10:32:36.647163Z', hosts: [192.0.2.13, 192.0.2.14], node: 23fea7a8-e797-44cf-9559-24658558ea1d},
        {confirmedAt: '2026-12-30T10:32:36.647163Z', hosts: [192.0.2.11, 192.0.2.14], node: 33e6a2c5-2e9f-4719-b662-b06510ff5162},
        {confirmedAt: '2026-12-30T10:32:36.647163Z', hosts: [192.0.2.11, 192.0.2.12], node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}]}}
- at: '2026-12-30T10:32:38.086589152Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:32:37.915228Z', sentAt: '2026-12-30T10:32:38.070868Z'}, claim: {intent: StopCluster,
        nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
          e4b5d2b4-8d76-4980-861a-94c9cabb3442], since: '2026-12-30T10:32:37.681509Z'}, clusterName: simplyblock-cluster, clusterUUID: fcb2886d-d62e-4074-867b-e048b71f061c,
      conditions: [{lastTransitionTime: '2026-12-30T10:32:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: 'cluster shutdown request sent, waiting for
            its effect', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:32:37Z',
          message: 'cluster shutdown request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'True',
          type: Reconciling}], creationRevision: '455', disrupted: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d,
        33e6a2c5-2e9f-4719-b662-b06510ff5162, e4b5d2b4-8d76-4980-861a-94c9cabb3442], message: 'cluster shutdown request sent,
        waiting for its effect', observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:32:37Z', step: shutting-down,
      stepStartedAt: '2026-12-30T10:32:37.915227Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {claims: [{granted: true, holder: {kind: StorageClusterOps, name: op, uid: 039ba5cb-be5d-4cf6-b5a9-5ed69efeb6a6},
          intent: StopCluster, nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
            e4b5d2b4-8d76-4980-861a-94c9cabb3442], since: '2026-12-30T10:32:37.681509Z', turn: true}], readAt: '2026-12-30T10:32:37.744904Z',
      routes: [{confirmedAt: '2026-12-30T10:32:36.647163Z', hosts: [192.0.2.12, 192.0.2.13], node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f},
        {confirmedAt: '2026-12-30T10:32:36.647163Z', hosts: [192.0.2.13, 192.0.2.14], node: 23fea7a8-e797-44cf-9559-24658558ea1d},
        {confirmedAt: '2026-12-30T10:32:36.647163Z', hosts: [192.0.2.11, 192.0.2.14], node: 33e6a2c5-2e9f-4719-b662-b06510ff5162},
        {confirmedAt: '2026-12-30T10:32:36.647163Z', hosts: [192.0.2.11, 192.0.2.12], node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}]}}
- at: '2026-12-30T10:32:40.44349895Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {claim: {intent: Start, nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
          e4b5d2b4-8d76-4980-861a-94c9cabb3442], since: '2026-12-30T10:32:40.274714Z'}, clusterName: simplyblock-cluster, clusterUUID: fcb2886d-d62e-4074-867b-e048b71f061c,
      conditions: [{lastTransitionTime: '2026-12-30T10:32:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: waiting for the safety budget, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: waiting for
            the safety budget, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '455',
      disrupted: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
        e4b5d2b4-8d76-4980-861a-94c9cabb3442], message: waiting for the safety budget, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:32:37Z', step: starting, stepStartedAt: '2026-12-30T10:32:40.240332Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f}, {node: 23fea7a8-e797-44cf-9559-24658558ea1d},
        {node: 33e6a2c5-2e9f-4719-b662-b06510ff5162}, {node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}], claims: [{blockers: ['the
              backend stops or starts one node at a time, and is busy with worker-4_8084 (33e6a2c5); wait for it'], granted: true,
          holder: {kind: StorageClusterOps, name: op, uid: 039ba5cb-be5d-4cf6-b5a9-5ed69efeb6a6}, intent: StopCluster, nodes: [
            0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
            e4b5d2b4-8d76-4980-861a-94c9cabb3442], since: '2026-12-30T10:32:37.681509Z'}], readAt: '2026-12-30T10:32:39.615244Z',
      routes: [{confirmedAt: '2026-12-30T10:32:39.354834Z', node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f}, {confirmedAt: '2026-12-30T10:32:39.819680Z',
          node: 23fea7a8-e797-44cf-9559-24658558ea1d}, {confirmedAt: '2026-12-30T10:32:39.819680Z', node: 33e6a2c5-2e9f-4719-b662-b06510ff5162},
        {confirmedAt: '2026-12-30T10:32:39.354834Z', node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}]}}
- at: '2026-12-30T10:32:40.765605823Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:32:40.758781Z', sentAt: '2026-12-30T10:32:40.758781Z'}, claim: {intent: Start, nodes: [
          0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162, e4b5d2b4-8d76-4980-861a-94c9cabb3442],
        since: '2026-12-30T10:32:40.274714Z'}, clusterName: simplyblock-cluster, clusterUUID: fcb2886d-d62e-4074-867b-e048b71f061c,
      conditions: [{lastTransitionTime: '2026-12-30T10:32:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: waiting for the safety budget, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: waiting for
            the safety budget, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '455',
      disrupted: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
        e4b5d2b4-8d76-4980-861a-94c9cabb3442], message: waiting for the safety budget, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:32:37Z', step: starting, stepStartedAt: '2026-12-30T10:32:40.758779Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f}, {node: 23fea7a8-e797-44cf-9559-24658558ea1d},
        {node: 33e6a2c5-2e9f-4719-b662-b06510ff5162}, {node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: 039ba5cb-be5d-4cf6-b5a9-5ed69efeb6a6}, intent: Start, nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f,
            23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162, e4b5d2b4-8d76-4980-861a-94c9cabb3442],
          since: '2026-12-30T10:32:40.274714Z', turn: true}], readAt: '2026-12-30T10:32:40.709207Z', routes: [{confirmedAt: '2026-12-30T10:32:39.354834Z',
          node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f}, {confirmedAt: '2026-12-30T10:32:39.819680Z', node: 23fea7a8-e797-44cf-9559-24658558ea1d},
        {confirmedAt: '2026-12-30T10:32:39.819680Z', node: 33e6a2c5-2e9f-4719-b662-b06510ff5162}, {confirmedAt: '2026-12-30T10:32:39.354834Z',
          node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}]}}
- at: '2026-12-30T10:32:40.82886893Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:32:40.758781Z', sentAt: '2026-12-30T10:32:40.814904Z'}, claim: {intent: Start,
        nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
          e4b5d2b4-8d76-4980-861a-94c9cabb3442], since: '2026-12-30T10:32:40.274714Z'}, clusterName: simplyblock-cluster, clusterUUID: fcb2886d-d62e-4074-867b-e048b71f061c,
      conditions: [{lastTransitionTime: '2026-12-30T10:32:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: 'cluster start request sent, waiting for its
            effect', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:32:37Z',
          message: 'cluster start request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'True',
          type: Reconciling}], creationRevision: '455', disrupted: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d,
        33e6a2c5-2e9f-4719-b662-b06510ff5162, e4b5d2b4-8d76-4980-861a-94c9cabb3442], message: 'cluster start request sent, waiting
        for its effect', observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:32:37Z', step: starting, stepStartedAt: '2026-12-30T10:32:40.758779Z',
      triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f}, {node: 23fea7a8-e797-44cf-9559-24658558ea1d},
        {node: 33e6a2c5-2e9f-4719-b662-b06510ff5162}, {node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: 039ba5cb-be5d-4cf6-b5a9-5ed69efeb6a6}, intent: Start, nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f,
            23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162, e4b5d2b4-8d76-4980-861a-94c9cabb3442],
          since: '2026-12-30T10:32:40.274714Z', turn: true}], readAt: '2026-12-30T10:32:40.709207Z', routes: [{confirmedAt: '2026-12-30T10:32:39.354834Z',
          node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f}, {confirmedAt: '2026-12-30T10:32:39.819680Z', node: 23fea7a8-e797-44cf-9559-24658558ea1d},
        {confirmedAt: '2026-12-30T10:32:39.819680Z', node: 33e6a2c5-2e9f-4719-b662-b06510ff5162}, {confirmedAt: '2026-12-30T10:32:39.354834Z',
          node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}]}}
- at: '2026-12-30T10:32:41.482369559Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {claim: {intent: Start, nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
          e4b5d2b4-8d76-4980-861a-94c9cabb3442], since: '2026-12-30T10:32:40.274714Z'}, clusterName: simplyblock-cluster, clusterUUID: fcb2886d-d62e-4074-867b-e048b71f061c,
      conditions: [{lastTransitionTime: '2026-12-30T10:32:37Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: the backend is starting the nodes, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:32:37Z', message: the backend
            is starting the nodes, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '455',
      disrupted: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
        e4b5d2b4-8d76-4980-861a-94c9cabb3442], message: the backend is starting the nodes, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:32:37Z', step: awaiting-start, stepStartedAt: '2026-12-30T10:32:41.286497Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f}, {node: 23fea7a8-e797-44cf-9559-24658558ea1d},
        {node: 33e6a2c5-2e9f-4719-b662-b06510ff5162}, {node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: 039ba5cb-be5d-4cf6-b5a9-5ed69efeb6a6}, intent: Start, nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f,
            23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162, e4b5d2b4-8d76-4980-861a-94c9cabb3442],
          since: '2026-12-30T10:32:40.274714Z', turn: true}], readAt: '2026-12-30T10:32:40.709207Z', routes: [{confirmedAt: '2026-12-30T10:32:39.354834Z',
          node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f}, {confirmedAt: '2026-12-30T10:32:39.819680Z', node: 23fea7a8-e797-44cf-9559-24658558ea1d},
        {confirmedAt: '2026-12-30T10:32:39.819680Z', node: 33e6a2c5-2e9f-4719-b662-b06510ff5162}, {confirmedAt: '2026-12-30T10:32:39.354834Z',
          node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}]}}
- at: '2026-12-30T10:32:46.260423783Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: restart, clusterRef: simplyblock-cluster}
    status: {clusterName: simplyblock-cluster, clusterUUID: fcb2886d-d62e-4074-867b-e048b71f061c, conditions: [{lastTransitionTime: '2026-12-30T10:32:37Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:32:37Z',
          message: 'the nodes have started, but are not back in sync: the backend is rebalancing; delete this operation to stop
            waiting', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:32:37Z',
          message: 'the nodes have started, but are not back in sync: the backend is rebalancing; delete this operation to stop
            waiting', observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '455',
      disrupted: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
        e4b5d2b4-8d76-4980-861a-94c9cabb3442], message: 'the nodes have started, but are not back in sync: the backend is rebalancing;
        delete this operation to stop waiting', observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:32:37Z', step: awaiting-sync,
      stepStartedAt: '2026-12-30T10:32:45.987079Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, resyncing: true}, {node: 23fea7a8-e797-44cf-9559-24658558ea1d,
          resyncing: true}, {node: 33e6a2c5-2e9f-4719-b662-b06510ff5162, resyncing: true}, {node: e4b5d2b4-8d76-4980-861a-94c9cabb3442,
          resyncing: true}], claims: [{holder: {kind: StorageClusterOps, name: op, uid: 039ba5cb-be5d-4cf6-b5a9-5ed69efeb6a6},
          intent: Start, nodes: [0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f, 23fea7a8-e797-44cf-9559-24658558ea1d, 33e6a2c5-2e9f-4719-b662-b06510ff5162,
            e4b5d2b4-8d76-4980-861a-94c9cabb3442], since: '2026-12-30T10:32:40.274714Z'}], readAt: '2026-12-30T10:32:45.378351Z',
      routes: [{confirmedAt: '2026-12-30T10:32:39.354834Z', node: 0af0ce15-46a7-4f6f-ae64-1b7b0bc94e1f}, {confirmedAt: '2026-12-30T10:32:39.819680Z',
          node: 23fea7a8-e797-44cf-9559-24658558ea1d}, {confirmedAt: '2026-12-30T10:32:39.819680Z', node: 33e6a2c5-2e9f-4719-b662-b06510ff5162},
        {confirmedAt: '2026-12-30T10:32:39.354834Z', node: e4b5d2b4-8d76-4980-861a-94c9cabb3442}]}}
