legend:
  588124c8-6731-4b88-b09a-a2a0f9a19ad2: cluster
  f8bfb6e4-8e66-483c-88b1-23c539b8cbe0: node of worker-1
  2719b96e-fd11-4b9b-9fac-d6fe6782d84f: node of worker-2
  082f18b9-a4a0-41aa-8d52-0f50c0cf7d01: node of worker-3
  35123474-9e7a-4bba-8ae4-6806d041b7a4: node of worker-4
  839ce62a-0954-4b75-a1f1-3f9029935390: StorageClusterOps UID
moments:
- at: '2026-12-30T10:31:07.383531365Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: shutdown, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:31:07.236317Z', sentAt: '2026-12-30T10:31:07.236317Z'}, cancellation: {cause: the operation
          was deleted, since: '2026-12-30T10:31:07.373214Z'}, claim: {intent: StopCluster, nodes: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01,
          2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], since: '2026-12-30T10:31:06.997187Z'},
      clusterName: simplyblock-cluster, clusterUUID: 588124c8-6731-4b88-b09a-a2a0f9a19ad2, conditions: [{lastTransitionTime: '2026-12-30T10:31:06Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:06Z',
          message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:31:06Z', message: 'restoring
            service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '480', disrupted: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01, 2719b96e-fd11-4b9b-9fac-d6fe6782d84f,
        35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], message: 'restoring service before ending:
        waiting for the last request to take effect or lapse', observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:31:06Z',
      step: Settling, stepStartedAt: '2026-12-30T10:31:07.373215Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {claims: [{granted: true, holder: {kind: StorageClusterOps, name: op, uid: 839ce62a-0954-4b75-a1f1-3f9029935390},
          intent: StopCluster, nodes: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01, 2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4,
            f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], since: '2026-12-30T10:31:06.997187Z', turn: true}], readAt: '2026-12-30T10:31:07.053672Z',
      routes: [{confirmedAt: '2026-12-30T10:31:06.148957Z', hosts: [192.0.2.13, 192.0.2.14], node: 082f18b9-a4a0-41aa-8d52-0f50c0cf7d01},
        {confirmedAt: '2026-12-30T10:31:06.148957Z', hosts: [192.0.2.12, 192.0.2.13], node: 2719b96e-fd11-4b9b-9fac-d6fe6782d84f},
        {confirmedAt: '2026-12-30T10:31:06.148957Z', hosts: [192.0.2.11, 192.0.2.14], node: 35123474-9e7a-4bba-8ae4-6806d041b7a4},
        {confirmedAt: '2026-12-30T10:31:06.148957Z', hosts: [192.0.2.11, 192.0.2.12], node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}]}}
- at: '2026-12-30T10:31:08.289688911Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: shutdown, clusterRef: simplyblock-cluster}
    status: {cancellation: {cause: the operation was deleted, since: '2026-12-30T10:31:07.373214Z'}, claim: {intent: StopCluster, nodes: [
          082f18b9-a4a0-41aa-8d52-0f50c0cf7d01, 2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0],
        since: '2026-12-30T10:31:06.997187Z'}, clusterName: simplyblock-cluster, clusterUUID: 588124c8-6731-4b88-b09a-a2a0f9a19ad2,
      conditions: [{lastTransitionTime: '2026-12-30T10:31:06Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:06Z', message: 'restoring service before ending: the backend
            is stopping the nodes', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:31:06Z',
          message: 'restoring service before ending: the backend is stopping the nodes', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '480', disrupted: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01, 2719b96e-fd11-4b9b-9fac-d6fe6782d84f,
        35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], message: 'restoring service before ending:
        the backend is stopping the nodes', observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:31:06Z', step: AwaitingStop,
      stepStartedAt: '2026-12-30T10:31:08.252414Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}], claims: [{granted: true, holder: {kind: StorageClusterOps,
            name: op, uid: 839ce62a-0954-4b75-a1f1-3f9029935390}, intent: StopCluster, nodes: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01,
            2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0],
          since: '2026-12-30T10:31:06.997187Z', turn: true}], readAt: '2026-12-30T10:31:07.603407Z', routes: [{confirmedAt: '2026-12-30T10:31:06.148957Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 082f18b9-a4a0-41aa-8d52-0f50c0cf7d01}, {confirmedAt: '2026-12-30T10:31:06.148957Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 2719b96e-fd11-4b9b-9fac-d6fe6782d84f}, {confirmedAt: '2026-12-30T10:31:07.809764Z',
          hosts: [192.0.2.14], node: 35123474-9e7a-4bba-8ae4-6806d041b7a4}, {confirmedAt: '2026-12-30T10:31:07.809764Z', hosts: [
            192.0.2.12], node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}]}}
- at: '2026-12-30T10:31:15.540671542Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: shutdown, clusterRef: simplyblock-cluster}
    status: {cancellation: {cause: the operation was deleted, since: '2026-12-30T10:31:07.373214Z'}, claim: {intent: Start, nodes: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01,
          2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], since: '2026-12-30T10:31:15.502141Z'},
      clusterName: simplyblock-cluster, clusterUUID: 588124c8-6731-4b88-b09a-a2a0f9a19ad2, conditions: [{lastTransitionTime: '2026-12-30T10:31:06Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:06Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:31:06Z', message: 'restoring service before ending:
            waiting for the safety budget', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '480',
      disrupted: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01, 2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4,
        f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2,
      phase: Running, startedAt: '2026-12-30T10:31:06Z', step: StartingAgain, stepStartedAt: '2026-12-30T10:31:15.488106Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 082f18b9-a4a0-41aa-8d52-0f50c0cf7d01}, {node: 2719b96e-fd11-4b9b-9fac-d6fe6782d84f},
        {node: 35123474-9e7a-4bba-8ae4-6806d041b7a4}, {node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}], claims: [{granted: true,
          holder: {kind: StorageClusterOps, name: op, uid: 839ce62a-0954-4b75-a1f1-3f9029935390}, intent: StopCluster, nodes: [
            082f18b9-a4a0-41aa-8d52-0f50c0cf7d01, 2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4,
            f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], since: '2026-12-30T10:31:06.997187Z', turn: true}], readAt: '2026-12-30T10:31:13.424027Z',
      routes: [{confirmedAt: '2026-12-30T10:31:13.560483Z', node: 082f18b9-a4a0-41aa-8d52-0f50c0cf7d01}, {confirmedAt: '2026-12-30T10:31:11.533458Z',
          node: 2719b96e-fd11-4b9b-9fac-d6fe6782d84f}, {confirmedAt: '2026-12-30T10:31:13.560483Z', node: 35123474-9e7a-4bba-8ae4-6806d041b7a4},
        {confirmedAt: '2026-12-30T10:31:09.575671Z', node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}]}}
- at: '2026-12-30T10:31:15.686209084Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: shutdown, clusterRef: simplyblock-cluster}
    status: {call: {firstSentAt: '2026-12-30T10:31:15.678178Z', sentAt: '2026-12-30T10:31:15.678178Z'}, cancellation: {cause: the operation
          was deleted, since: '2026-12-30T10:31:07.373214Z'}, claim: {intent: Start, nodes: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01,
          2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], since: '2026-12-30T10:31:15.502141Z'},
      clusterName: simplyblock-cluster, clusterUUID: 588124c8-6731-4b88-b09a-a2a0f9a19ad2, conditions: [{lastTransitionTime: '2026-12-30T10:31:06Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:06Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:31:06Z', message: 'restoring service before ending:
            waiting for the safety budget', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '480',
      disrupted: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01, 2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4,
        f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2,
      phase: Running, startedAt: '2026-12-30T10:31:06Z', step: StartingAgain, stepStartedAt: '2026-12-30T10:31:15.678173Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 082f18b9-a4a0-41aa-8d52-0f50c0cf7d01}, {node: 2719b96e-fd11-4b9b-9fac-d6fe6782d84f},
        {node: 35123474-9e7a-4bba-8ae4-6806d041b7a4}, {node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: 839ce62a-0954-4b75-a1f1-3f9029935390}, intent: Start, nodes: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01,
            2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0],
          since: '2026-12-30T10:31:15.502141Z', turn: true}], readAt: '2026-12-30T10:31:15.566527Z', routes: [{confirmedAt: '2026-12-30T10:31:13.560483Z',
          node: 082f18b9-a4a0-41aa-8d52-0f50c0cf7d01}, {confirmedAt: '2026-12-30T10:31:11.533458Z', node: 2719b96e-fd11-4b9b-9fac-d6fe6782d84f},
        {confirmedAt: '2026-12-30T10:31:13.560483Z', node: 35123474-9e7a-4bba-8ae4-6806d041b7a4}, {confirmedAt: '2026-12-30T10:31:09.575671Z',
          node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}]}}
- at: '2026-12-30T10:31:15.777156502Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: shutdown, clusterRef: simplyblock-cluster}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:31:15.678178Z', sentAt: '2026-12-30T10:31:15.764674Z'}, cancellation: {
        cause: the operation was deleted, since: '2026-12-30T10:31:07.373214Z'}, claim: {intent: Start, nodes: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01,
          2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], since: '2026-12-30T10:31:15.502141Z'},
      clusterName: simplyblock-cluster, clusterUUID: 588124c8-6731-4b88-b09a-a2a0f9a19ad2, conditions: [{lastTransitionTime: '2026-12-30T10:31:06Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:06Z',
          message: 'restoring service before ending: cluster start request sent, waiting for its effect', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:31:06Z', message: 'restoring
            service before ending: cluster start request sent, waiting for its effect', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '480', disrupted: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01, 2719b96e-fd11-4b9b-9fac-d6fe6782d84f,
        35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], message: 'restoring service before ending:
        cluster start request sent, waiting for its effect', observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:31:06Z',
      step: StartingAgain, stepStartedAt: '2026-12-30T10:31:15.678173Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 082f18b9-a4a0-41aa-8d52-0f50c0cf7d01}, {node: 2719b96e-fd11-4b9b-9fac-d6fe6782d84f},
        {node: 35123474-9e7a-4bba-8ae4-6806d041b7a4}, {node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: 839ce62a-0954-4b75-a1f1-3f9029935390}, intent: Start, nodes: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01,
            2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0],
          since: '2026-12-30T10:31:15.502141Z', turn: true}], readAt: '2026-12-30T10:31:15.566527Z', routes: [{confirmedAt: '2026-12-30T10:31:13.560483Z',
          node: 082f18b9-a4a0-41aa-8d52-0f50c0cf7d01}, {confirmedAt: '2026-12-30T10:31:11.533458Z', node: 2719b96e-fd11-4b9b-9fac-d6fe6782d84f},
        {confirmedAt: '2026-12-30T10:31:13.560483Z', node: 35123474-9e7a-4bba-8ae4-6806d041b7a4}, {confirmedAt: '2026-12-30T10:31:09.575671Z',
          node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}]}}
- at: '2026-12-30T10:31:16.138623711Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: shutdown, clusterRef: simplyblock-cluster}
    status: {cancellation: {cause: the operation was deleted, since: '2026-12-30T10:31:07.373214Z'}, claim: {intent: Start, nodes: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01,
          2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], since: '2026-12-30T10:31:15.502141Z'},
      clusterName: simplyblock-cluster, clusterUUID: 588124c8-6731-4b88-b09a-a2a0f9a19ad2, conditions: [{lastTransitionTime: '2026-12-30T10:31:06Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:31:06Z',
          message: 'restoring service before ending: the backend is starting the nodes', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:31:06Z', message: 'restoring service before ending:
            the backend is starting the nodes', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}],
      creationRevision: '480', disrupted: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01, 2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4,
        f8bfb6e4-8e66-483c-88b1-23c539b8cbe0], message: 'restoring service before ending: the backend is starting the nodes',
      observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:31:06Z', step: AwaitingStart, stepStartedAt: '2026-12-30T10:31:16.038212Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 082f18b9-a4a0-41aa-8d52-0f50c0cf7d01}, {node: 2719b96e-fd11-4b9b-9fac-d6fe6782d84f},
        {node: 35123474-9e7a-4bba-8ae4-6806d041b7a4}, {node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: 839ce62a-0954-4b75-a1f1-3f9029935390}, intent: Start, nodes: [082f18b9-a4a0-41aa-8d52-0f50c0cf7d01,
            2719b96e-fd11-4b9b-9fac-d6fe6782d84f, 35123474-9e7a-4bba-8ae4-6806d041b7a4, f8bfb6e4-8e66-483c-88b1-23c539b8cbe0],
          since: '2026-12-30T10:31:15.502141Z', turn: true}], readAt: '2026-12-30T10:31:15.566527Z', routes: [{confirmedAt: '2026-12-30T10:31:13.560483Z',
          node: 082f18b9-a4a0-41aa-8d52-0f50c0cf7d01}, {confirmedAt: '2026-12-30T10:31:11.533458Z', node: 2719b96e-fd11-4b9b-9fac-d6fe6782d84f},
        {confirmedAt: '2026-12-30T10:31:13.560483Z', node: 35123474-9e7a-4bba-8ae4-6806d041b7a4}, {confirmedAt: '2026-12-30T10:31:09.575671Z',
          node: f8bfb6e4-8e66-483c-88b1-23c539b8cbe0}]}}
