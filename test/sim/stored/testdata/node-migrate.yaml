legend:
  868e0ee2-3fef-430c-8fc6-5425cda05bff: cluster
  1a85189a-f7ad-430f-bbc6-356951f4a8b0: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  3c192ce4-a122-4e41-92db-d2a15fdc6bb3: node of worker-2
  68e8a458-3f11-424f-918e-85f1704520d9: node of worker-3
  0b6b5330-4b9b-4965-8fbb-242ce130cb1b: node of worker-4
  135d47b4-8a3f-407b-8ccb-3695da4607df: StorageNodeOps UID
moments:
- at: '2026-12-30T10:28:33.567673152Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {clusterName: simplyblock-cluster, clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff, conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z',
          message: 'waiting for StorageNodeSet simplyblock-node to configure and label worker-5.example.com; if this lasts, its
            Ready condition says why', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:28:33Z',
          message: 'waiting for StorageNodeSet simplyblock-node to configure and label worker-5.example.com; if this lasts, its
            Ready condition says why', observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '486',
      message: 'waiting for StorageNodeSet simplyblock-node to configure and label worker-5.example.com; if this lasts, its Ready
        condition says why', nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, observedGeneration: 1, phase: Running, relocation: {},
      startedAt: '2026-12-30T10:28:33Z', step: Preparing, stepStartedAt: '2026-12-30T10:28:33.548053Z', storageNode: simplyblock-node-53357c,
      subPhase: Preparing, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:28:33.304698Z', routes: [{confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [192.0.2.11,
            192.0.2.14], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b}, {confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [
            192.0.2.11, 192.0.2.12], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:33.67333431Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {claim: {intent: Stop, nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], since: '2026-12-30T10:28:33.667011Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff, conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:33Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '486', message: waiting for the safety budget, nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      observedGeneration: 1, phase: Running, relocation: {labeled: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:28:33Z',
      step: Migrating, stepStartedAt: '2026-12-30T10:28:33.658740Z', storageNode: simplyblock-node-53357c, subPhase: Migrating,
      workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:28:33.304698Z', routes: [{confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [192.0.2.11,
            192.0.2.14], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b}, {confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [
            192.0.2.11, 192.0.2.12], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:33.77468699Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {firstSentAt: '2026-12-30T10:28:33.770085Z', sentAt: '2026-12-30T10:28:33.770086Z'}, callNode: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      claim: {intent: Stop, nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], since: '2026-12-30T10:28:33.667011Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff, conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:33Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '486', disrupted: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], message: waiting
        for the safety budget, nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, observedGeneration: 1, phase: Running, relocation: {
        labeled: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:28:33Z', step: Migrating, stepStartedAt: '2026-12-30T10:28:33.658740Z',
      storageNode: simplyblock-node-53357c, subPhase: Migrating, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 135d47b4-8a3f-407b-8ccb-3695da4607df}, intent: Stop,
          nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], since: '2026-12-30T10:28:33.667011Z', turn: true}], readAt: '2026-12-30T10:28:33.693968Z',
      routes: [{confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [192.0.2.11, 192.0.2.14], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b},
        {confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [192.0.2.11, 192.0.2.12], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0},
        {confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3},
        {confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:33.849304989Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:28:33.770085Z', sentAt: '2026-12-30T10:28:33.844140Z'}, callNode: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      claim: {intent: Stop, nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], since: '2026-12-30T10:28:33.667011Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff, conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z',
          message: 'shutdown request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:33Z', message: 'shutdown request sent, waiting for its effect',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '486', disrupted: [
        1a85189a-f7ad-430f-bbc6-356951f4a8b0], message: 'shutdown request sent, waiting for its effect', nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      observedGeneration: 1, phase: Running, relocation: {labeled: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:28:33Z',
      step: Migrating, stepStartedAt: '2026-12-30T10:28:33.658740Z', storageNode: simplyblock-node-53357c, subPhase: Migrating,
      triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 135d47b4-8a3f-407b-8ccb-3695da4607df}, intent: Stop,
          nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], since: '2026-12-30T10:28:33.667011Z', turn: true}], readAt: '2026-12-30T10:28:33.693968Z',
      routes: [{confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [192.0.2.11, 192.0.2.14], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b},
        {confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [192.0.2.11, 192.0.2.12], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0},
        {confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3},
        {confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:34.419673756Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {callNode: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, claim: {force: true, intent: Start, nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0],
        since: '2026-12-30T10:28:34.400414Z'}, clusterName: simplyblock-cluster, clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff,
      conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z', message: waiting for the safety budget, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:28:33Z', message: waiting for
            the safety budget, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '486',
      disrupted: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], message: waiting for the safety budget, nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      observedGeneration: 1, phase: Running, relocation: {labeled: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:28:33Z',
      step: Restarting, stepStartedAt: '2026-12-30T10:28:34.385331Z', storageNode: simplyblock-node-53357c, subPhase: Migrating,
      workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}], claims: [{granted: true, holder: {kind: StorageNodeOps,
            name: op, uid: 135d47b4-8a3f-407b-8ccb-3695da4607df}, intent: Stop, nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0],
          since: '2026-12-30T10:28:33.667011Z', turn: true}], outages: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, since: '2026-12-30T10:28:33Z'}],
      readAt: '2026-12-30T10:28:33.949900Z', routes: [{confirmedAt: '2026-12-30T10:28:33.995521Z', hosts: [192.0.2.14], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b},
        {confirmedAt: '2026-12-30T10:28:33.995521Z', hosts: [192.0.2.12], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:34.475374572Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {firstSentAt: '2026-12-30T10:28:34.470331Z', sentAt: '2026-12-30T10:28:34.470332Z'}, callNode: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      claim: {force: true, intent: Start, nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], since: '2026-12-30T10:28:34.400414Z'},
      clusterName: simplyblock-cluster, clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff, conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:33Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '486', disrupted: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], message: waiting
        for the safety budget, nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, observedGeneration: 1, phase: Running, relocation: {
        labeled: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:28:33Z', step: Restarting, stepStartedAt: '2026-12-30T10:28:34.385331Z',
      storageNode: simplyblock-node-53357c, subPhase: Migrating, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}], claims: [{force: true, holder: {kind: StorageNodeOps, name: op,
            uid: 135d47b4-8a3f-407b-8ccb-3695da4607df}, intent: Start, nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], since: '2026-12-30T10:28:34.400414Z',
          turn: true}], outages: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, since: '2026-12-30T10:28:33Z'}], readAt: '2026-12-30T10:28:34.426423Z',
      routes: [{confirmedAt: '2026-12-30T10:28:33.995521Z', hosts: [192.0.2.14], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b},
        {confirmedAt: '2026-12-30T10:28:33.995521Z', hosts: [192.0.2.12], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:34.556633764Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:28:34.470331Z', sentAt: '2026-12-30T10:28:34.551825Z'}, callNode: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      claim: {force: true, intent: Start, nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], since: '2026-12-30T10:28:34.400414Z'},
      clusterName: simplyblock-cluster, clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff, conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z',
          message: 'restart request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:33Z', message: 'restart request sent, waiting for its effect',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '486', disrupted: [
        1a85189a-f7ad-430f-bbc6-356951f4a8b0], message: 'restart request sent, waiting for its effect', nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      observedGeneration: 1, phase: Running, relocation: {labeled: true, started: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:28:33Z',
      step: Restarting, stepStartedAt: '2026-12-30T10:28:34.385331Z', storageNode: simplyblock-node-53357c, subPhase: Restarting,
      triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}], claims: [{force: true, holder: {kind: StorageNodeOps, name: op,
            uid: 135d47b4-8a3f-407b-8ccb-3695da4607df}, intent: Start, nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], since: '2026-12-30T10:28:34.400414Z',
          turn: true}], outages: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, since: '2026-12-30T10:28:33Z'}], readAt: '2026-12-30T10:28:34.426423Z',
      routes: [{confirmedAt: '2026-12-30T10:28:33.995521Z', hosts: [192.0.2.14], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b},
        {confirmedAt: '2026-12-30T10:28:33.995521Z', hosts: [192.0.2.12], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:35.338137867Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {firstSentAt: '2026-12-30T10:28:35.318312Z', sentAt: '2026-12-30T10:28:35.318312Z'}, callNode: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      clusterName: simplyblock-cluster, clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff, conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z',
          message: worker-5 (1a85189a) is in_restart, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:28:33Z', message: worker-5 (1a85189a) is in_restart, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '486', disrupted: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], message: worker-5
        (1a85189a) is in_restart, nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, observedGeneration: 1, phase: Running, relocation: {
        labeled: true, started: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:28:33Z', step: Promoting, stepStartedAt: '2026-12-30T10:28:35.302919Z',
      storageNode: simplyblock-node-53357c, subPhase: Promoting, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, resyncing: true}], claims: [{force: true, holder: {kind: StorageNodeOps,
            name: op, uid: 135d47b4-8a3f-407b-8ccb-3695da4607df}, intent: Start, nodes: [1a85189a-f7ad-430f-bbc6-356951f4a8b0],
          since: '2026-12-30T10:28:34.400414Z', turn: true}], outages: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, since: '2026-12-30T10:28:33Z'}],
      readAt: '2026-12-30T10:28:35.290069Z', routes: [{confirmedAt: '2026-12-30T10:28:33.995521Z', hosts: [192.0.2.14], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b},
        {confirmedAt: '2026-12-30T10:28:33.995521Z', hosts: [192.0.2.12], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:35.45089928Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:28:35.318312Z', sentAt: '2026-12-30T10:28:35.415776Z'}, callNode: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      clusterName: simplyblock-cluster, clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff, conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z',
          message: worker-5 (1a85189a) is in_restart, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:28:33Z', message: worker-5 (1a85189a) is in_restart, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '486', disrupted: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], message: worker-5
        (1a85189a) is in_restart, nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, observedGeneration: 1, phase: Running, relocation: {
        labeled: true, promoted: true, started: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:28:33Z', step: Promoting,
      stepStartedAt: '2026-12-30T10:28:35.302919Z', storageNode: simplyblock-node-53357c, subPhase: Promoting, triggered: true,
      workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, resyncing: true}], outages: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
          since: '2026-12-30T10:28:33Z'}], readAt: '2026-12-30T10:28:35.344044Z', routes: [{confirmedAt: '2026-12-30T10:28:33.995521Z',
          hosts: [192.0.2.14], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b}, {confirmedAt: '2026-12-30T10:28:33.995521Z', hosts: [
            192.0.2.12], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}, {confirmedAt: '2026-12-30T10:28:33.051053Z', hosts: [
            192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:35.720498434Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {callNode: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, clusterName: simplyblock-cluster, clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff,
      conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z', message: worker-5 (1a85189a) is in_restart, observedGeneration: 1,
          reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:28:33Z', message: worker-5 (1a85189a)
            is in_restart, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '486',
      disrupted: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], message: worker-5 (1a85189a) is in_restart, nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      observedGeneration: 1, phase: Running, relocation: {labeled: true, promoted: true, relisted: true, started: true, targetIP: 192.0.2.15},
      startedAt: '2026-12-30T10:28:33Z', step: Repointing, stepStartedAt: '2026-12-30T10:28:35.511567Z', storageNode: simplyblock-node-53357c,
      subPhase: Promoting, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, resyncing: true}], outages: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
          since: '2026-12-30T10:28:33Z'}], readAt: '2026-12-30T10:28:35.344044Z', routes: [{confirmedAt: '2026-12-30T10:28:35.537547Z',
          hosts: [192.0.2.14, 192.0.2.15], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b}, {confirmedAt: '2026-12-30T10:28:35.537547Z',
          hosts: [192.0.2.12, 192.0.2.15], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
  setAnnotations: {ballast.simplyblock.io/relisted-by: 135d47b4-8a3f-407b-8ccb-3695da4607df}
- at: '2026-12-30T10:28:35.808350819Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {callNode: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, clusterName: simplyblock-cluster, clusterUUID: 868e0ee2-3fef-430c-8fc6-5425cda05bff,
      conditions: [{lastTransitionTime: '2026-12-30T10:28:33Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:33Z', message: 'waiting until the backend can be read: GET
            /api/v2/clusters/868e0ee2-3fef-430c-8fc6-5425cda05bff/storage-nodes/: the control plane did not answer: EOF', observedGeneration: 1,
          reason: BackendUnavailable, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:28:33Z', message: 'waiting
            until the backend can be read: GET /api/v2/clusters/868e0ee2-3fef-430c-8fc6-5425cda05bff/storage-nodes/: the control
            plane did not answer: EOF', observedGeneration: 1, reason: BackendUnavailable, status: 'True', type: Reconciling}],
      creationRevision: '486', disrupted: [1a85189a-f7ad-430f-bbc6-356951f4a8b0], message: 'waiting until the backend can be read:
        GET /api/v2/clusters/868e0ee2-3fef-430c-8fc6-5425cda05bff/storage-nodes/: the control plane did not answer: EOF', nodeUUID: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
      observedGeneration: 1, phase: Running, relocation: {labeled: true, promoted: true, relisted: true, started: true, targetIP: 192.0.2.15},
      startedAt: '2026-12-30T10:28:33Z', step: Completing, stepStartedAt: '2026-12-30T10:28:35.784062Z', storageNode: simplyblock-node-53357c,
      subPhase: Promoting, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0, resyncing: true}], outages: [{node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0,
          since: '2026-12-30T10:28:33Z'}], readAt: '2026-12-30T10:28:35.344044Z', routes: [{confirmedAt: '2026-12-30T10:28:35.537547Z',
          hosts: [192.0.2.14, 192.0.2.15], node: 0b6b5330-4b9b-4965-8fbb-242ce130cb1b}, {confirmedAt: '2026-12-30T10:28:35.537547Z',
          hosts: [192.0.2.12, 192.0.2.15], node: 1a85189a-f7ad-430f-bbc6-356951f4a8b0}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 3c192ce4-a122-4e41-92db-d2a15fdc6bb3}, {confirmedAt: '2026-12-30T10:28:33.051053Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 68e8a458-3f11-424f-918e-85f1704520d9}]}}
  nodeLocks: {simplyblock-node-53357c: op}
  setAnnotations: {ballast.simplyblock.io/relisted-by: 135d47b4-8a3f-407b-8ccb-3695da4607df}
