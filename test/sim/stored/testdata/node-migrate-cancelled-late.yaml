legend:
  d7765d18-3c01-440a-b5e8-d7755ed2e8af: cluster
  8bb29a4c-c957-466e-9c51-b012499baca1: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  83631dbd-87d8-4d80-b49d-8a5e23c47fd9: node of worker-2
  8d7a9933-b6c0-44be-802d-a2e89214e0da: node of worker-3
  67a569ea-e70f-40d3-b1dd-adb0b2071331: node of worker-4
  c2d0ddb3-1c98-40c9-9229-e4e56913ae99: StorageNodeOps UID
moments:
- at: '2026-12-30T10:30:46.116298722Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {firstSentAt: '2026-12-30T10:30:46.014318Z', sentAt: '2026-12-30T10:30:46.014319Z'}, callNode: 8bb29a4c-c957-466e-9c51-b012499baca1,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:46.108978Z'}, claim: {force: true, intent: Start,
        nodes: [8bb29a4c-c957-466e-9c51-b012499baca1], since: '2026-12-30T10:30:45.926286Z'}, clusterName: simplyblock-cluster,
      clusterUUID: d7765d18-3c01-440a-b5e8-d7755ed2e8af, conditions: [{lastTransitionTime: '2026-12-30T10:30:44Z', message: '',
          observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:44Z',
          message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:44Z', message: 'restoring
            service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '461', disrupted: [8bb29a4c-c957-466e-9c51-b012499baca1], message: 'restoring
        service before ending: waiting for the last request to take effect or lapse', nodeUUID: 8bb29a4c-c957-466e-9c51-b012499baca1,
      observedGeneration: 2, phase: Running, relocation: {labeled: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:30:44Z',
      step: Settling, stepStartedAt: '2026-12-30T10:30:46.108980Z', storageNode: simplyblock-node-53357c, subPhase: Migrating,
      triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 8bb29a4c-c957-466e-9c51-b012499baca1}], claims: [{force: true, holder: {kind: StorageNodeOps, name: op,
            uid: c2d0ddb3-1c98-40c9-9229-e4e56913ae99}, intent: Start, nodes: [8bb29a4c-c957-466e-9c51-b012499baca1], since: '2026-12-30T10:30:45.926286Z',
          turn: true}], outages: [{node: 8bb29a4c-c957-466e-9c51-b012499baca1, since: '2026-12-30T10:30:45Z'}], readAt: '2026-12-30T10:30:45.957312Z',
      routes: [{confirmedAt: '2026-12-30T10:30:45.557506Z', hosts: [192.0.2.14], node: 67a569ea-e70f-40d3-b1dd-adb0b2071331},
        {confirmedAt: '2026-12-30T10:30:44.423297Z', hosts: [192.0.2.12, 192.0.2.13], node: 83631dbd-87d8-4d80-b49d-8a5e23c47fd9},
        {confirmedAt: '2026-12-30T10:30:45.557506Z', hosts: [192.0.2.12], node: 8bb29a4c-c957-466e-9c51-b012499baca1}, {confirmedAt: '2026-12-30T10:30:44.423297Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 8d7a9933-b6c0-44be-802d-a2e89214e0da}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:30:47.251477232Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {callNode: 8bb29a4c-c957-466e-9c51-b012499baca1, cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:46.108978Z'},
      claim: {force: true, intent: Start, nodes: [8bb29a4c-c957-466e-9c51-b012499baca1], since: '2026-12-30T10:30:45.926286Z'},
      clusterName: simplyblock-cluster, clusterUUID: d7765d18-3c01-440a-b5e8-d7755ed2e8af, conditions: [{lastTransitionTime: '2026-12-30T10:30:44Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:44Z',
          message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:44Z', message: 'restoring
            service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '461', disrupted: [8bb29a4c-c957-466e-9c51-b012499baca1], message: 'restoring
        service before ending: waiting for the last request to take effect or lapse', nodeUUID: 8bb29a4c-c957-466e-9c51-b012499baca1,
      observedGeneration: 2, phase: Running, relocation: {labeled: true, relisted: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:30:44Z',
      step: RepointingAnyway, stepStartedAt: '2026-12-30T10:30:47.033439Z', storageNode: simplyblock-node-53357c, subPhase: Migrating,
      workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 8bb29a4c-c957-466e-9c51-b012499baca1, resyncing: true}], claims: [{force: true, holder: {kind: StorageNodeOps,
            name: op, uid: c2d0ddb3-1c98-40c9-9229-e4e56913ae99}, intent: Start, nodes: [8bb29a4c-c957-466e-9c51-b012499baca1],
          since: '2026-12-30T10:30:45.926286Z'}], outages: [{node: 8bb29a4c-c957-466e-9c51-b012499baca1, since: '2026-12-30T10:30:45Z'}],
      readAt: '2026-12-30T10:30:47.053837Z', routes: [{confirmedAt: '2026-12-30T10:30:46.917232Z', hosts: [192.0.2.14, 192.0.2.15],
          node: 67a569ea-e70f-40d3-b1dd-adb0b2071331}, {confirmedAt: '2026-12-30T10:30:44.423297Z', hosts: [192.0.2.12, 192.0.2.13],
          node: 83631dbd-87d8-4d80-b49d-8a5e23c47fd9}, {confirmedAt: '2026-12-30T10:30:47.151922Z', hosts: [192.0.2.12, 192.0.2.15],
          node: 8bb29a4c-c957-466e-9c51-b012499baca1}, {confirmedAt: '2026-12-30T10:30:44.423297Z', hosts: [192.0.2.13, 192.0.2.14],
          node: 8d7a9933-b6c0-44be-802d-a2e89214e0da}]}}
  nodeLocks: {simplyblock-node-53357c: op}
  setAnnotations: {ballast.simplyblock.io/relisted-by: c2d0ddb3-1c98-40c9-9229-e4e56913ae99}
- at: '2026-12-30T10:30:47.369045518Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {firstSentAt: '2026-12-30T10:30:47.362323Z', sentAt: '2026-12-30T10:30:47.362324Z'}, callNode: 8bb29a4c-c957-466e-9c51-b012499baca1,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:46.108978Z'}, clusterName: simplyblock-cluster,
      clusterUUID: d7765d18-3c01-440a-b5e8-d7755ed2e8af, conditions: [{lastTransitionTime: '2026-12-30T10:30:44Z', message: '',
          observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:44Z',
          message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:44Z', message: 'restoring
            service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '461', disrupted: [8bb29a4c-c957-466e-9c51-b012499baca1], message: 'restoring
        service before ending: waiting for the last request to take effect or lapse', nodeUUID: 8bb29a4c-c957-466e-9c51-b012499baca1,
      observedGeneration: 2, phase: Running, relocation: {labeled: true, relisted: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:30:44Z',
      step: PromotingAnyway, stepStartedAt: '2026-12-30T10:30:47.357380Z', storageNode: simplyblock-node-53357c, subPhase: Migrating,
      triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 8bb29a4c-c957-466e-9c51-b012499baca1, resyncing: true}], claims: [{force: true, holder: {kind: StorageNodeOps,
            name: op, uid: c2d0ddb3-1c98-40c9-9229-e4e56913ae99}, intent: Start, nodes: [8bb29a4c-c957-466e-9c51-b012499baca1],
          since: '2026-12-30T10:30:45.926286Z'}], outages: [{node: 8bb29a4c-c957-466e-9c51-b012499baca1, since: '2026-12-30T10:30:45Z'}],
      readAt: '2026-12-30T10:30:47.053837Z', routes: [{confirmedAt: '2026-12-30T10:30:46.917232Z', hosts: [192.0.2.14, 192.0.2.15],
          node: 67a569ea-e70f-40d3-b1dd-adb0b2071331}, {confirmedAt: '2026-12-30T10:30:44.423297Z', hosts: [192.0.2.12, 192.0.2.13],
          node: 83631dbd-87d8-4d80-b49d-8a5e23c47fd9}, {confirmedAt: '2026-12-30T10:30:47.151922Z', hosts: [192.0.2.12, 192.0.2.15],
          node: 8bb29a4c-c957-466e-9c51-b012499baca1}, {confirmedAt: '2026-12-30T10:30:44.423297Z', hosts: [192.0.2.13, 192.0.2.14],
          node: 8d7a9933-b6c0-44be-802d-a2e89214e0da}]}}
  nodeLocks: {simplyblock-node-53357c: op}
  setAnnotations: {ballast.simplyblock.io/relisted-by: c2d0ddb3-1c98-40c9-9229-e4e56913ae99}
- at: '2026-12-30T10:30:47.461182076Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:30:47.362323Z', sentAt: '2026-12-30T10:30:47.447624Z'}, callNode: 8bb29a4c-c957-466e-9c51-b012499baca1,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:46.108978Z'}, clusterName: simplyblock-cluster,
      clusterUUID: d7765d18-3c01-440a-b5e8-d7755ed2e8af, conditions: [{lastTransitionTime: '2026-12-30T10:30:44Z', message: '',
          observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:44Z',
          message: 'restoring service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:44Z', message: 'restoring
            service before ending: waiting for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '461', disrupted: [8bb29a4c-c957-466e-9c51-b012499baca1], message: 'restoring
        service before ending: waiting for the last request to take effect or lapse', nodeUUID: 8bb29a4c-c957-466e-9c51-b012499baca1,
      observedGeneration: 2, phase: Running, relocation: {labeled: true, promoted: true, relisted: true, targetIP: 192.0.2.15},
      startedAt: '2026-12-30T10:30:44Z', step: PromotingAnyway, stepStartedAt: '2026-12-30T10:30:47.357380Z', storageNode: simplyblock-node-53357c,
      subPhase: Migrating, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 8bb29a4c-c957-466e-9c51-b012499baca1, resyncing: true}], outages: [{node: 8bb29a4c-c957-466e-9c51-b012499baca1,
          since: '2026-12-30T10:30:45Z'}], readAt: '2026-12-30T10:30:47.371031Z', routes: [{confirmedAt: '2026-12-30T10:30:46.917232Z',
          hosts: [192.0.2.14, 192.0.2.15], node: 67a569ea-e70f-40d3-b1dd-adb0b2071331}, {confirmedAt: '2026-12-30T10:30:44.423297Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 83631dbd-87d8-4d80-b49d-8a5e23c47fd9}, {confirmedAt: '2026-12-30T10:30:47.151922Z',
          hosts: [192.0.2.12, 192.0.2.15], node: 8bb29a4c-c957-466e-9c51-b012499baca1}, {confirmedAt: '2026-12-30T10:30:44.423297Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 8d7a9933-b6c0-44be-802d-a2e89214e0da}]}}
  nodeLocks: {simplyblock-node-53357c: op}
  setAnnotations: {ballast.simplyblock.io/relisted-by: c2d0ddb3-1c98-40c9-9229-e4e56913ae99}
- at: '2026-12-30T10:30:47.580548514Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {callNode: 8bb29a4c-c957-466e-9c51-b012499baca1, cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:46.108978Z'},
      clusterName: simplyblock-cluster, clusterUUID: d7765d18-3c01-440a-b5e8-d7755ed2e8af, conditions: [{lastTransitionTime: '2026-12-30T10:30:44Z',
          message: '', observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:44Z',
          message: 'restoring service before ending: waiting until the backend can be read: GET /api/v2/clusters/d7765d18-3c01-440a-b5e8-d7755ed2e8af/storage-nodes/:
            the control plane did not answer: EOF', observedGeneration: 2, reason: BackendUnavailable, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:30:44Z', message: 'restoring service before ending: waiting until the backend can
            be read: GET /api/v2/clusters/d7765d18-3c01-440a-b5e8-d7755ed2e8af/storage-nodes/: the control plane did not answer:
            EOF', observedGeneration: 2, reason: BackendUnavailable, status: 'True', type: Reconciling}], creationRevision: '461',
      disrupted: [8bb29a4c-c957-466e-9c51-b012499baca1], message: 'restoring service before ending: waiting until the backend
        can be read: GET /api/v2/clusters/d7765d18-3c01-440a-b5e8-d7755ed2e8af/storage-nodes/: the control plane did not answer:
        EOF', nodeUUID: 8bb29a4c-c957-466e-9c51-b012499baca1, observedGeneration: 2, phase: Running, relocation: {labeled: true,
        promoted: true, relisted: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:30:44Z', step: CompletingAnyway, stepStartedAt: '2026-12-30T10:30:47.547868Z',
      storageNode: simplyblock-node-53357c, subPhase: Migrating, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 8bb29a4c-c957-466e-9c51-b012499baca1, resyncing: true}], outages: [{node: 8bb29a4c-c957-466e-9c51-b012499baca1,
          since: '2026-12-30T10:30:45Z'}], readAt: '2026-12-30T10:30:47.371031Z', routes: [{confirmedAt: '2026-12-30T10:30:46.917232Z',
          hosts: [192.0.2.14, 192.0.2.15], node: 67a569ea-e70f-40d3-b1dd-adb0b2071331}, {confirmedAt: '2026-12-30T10:30:44.423297Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 83631dbd-87d8-4d80-b49d-8a5e23c47fd9}, {confirmedAt: '2026-12-30T10:30:47.151922Z',
          hosts: [192.0.2.12, 192.0.2.15], node: 8bb29a4c-c957-466e-9c51-b012499baca1}, {confirmedAt: '2026-12-30T10:30:44.423297Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 8d7a9933-b6c0-44be-802d-a2e89214e0da}]}}
  nodeLocks: {simplyblock-node-53357c: op}
  setAnnotations: {ballast.simplyblock.io/relisted-by: c2d0ddb3-1c98-40c9-9229-e4e56913ae99}
