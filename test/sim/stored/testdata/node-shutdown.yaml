legend:
  db040f53-1f9c-4c43-8c63-c4bfb9be351a: cluster
  c19a2226-fe02-47fa-99b6-b081785cdf3e: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  c2f8ae30-949c-4b22-a0bf-0b4c46cdf0d6: node of worker-2
  c29c717c-cff4-4547-bec8-63ed84ec759e: node of worker-3
  df9e89a1-55dc-40f6-be75-e5d4e07bad3b: node of worker-4
  7b6c5cb8-9e37-413a-9039-a33fa690a849: StorageNodeOps UID
moments:
- at: '2026-12-30T10:28:51.459552141Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: shutdown, storageNodeRef: simplyblock-node-53357c}
    status: {claim: {intent: Stop, nodes: [c19a2226-fe02-47fa-99b6-b081785cdf3e], since: '2026-12-30T10:28:51.451750Z'}, clusterName: simplyblock-cluster,
      clusterUUID: db040f53-1f9c-4c43-8c63-c4bfb9be351a, conditions: [{lastTransitionTime: '2026-12-30T10:28:51Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:51Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:51Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '492', message: waiting for the safety budget, nodeUUID: c19a2226-fe02-47fa-99b6-b081785cdf3e,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:51Z', step: Stopping, stepStartedAt: '2026-12-30T10:28:51.440602Z',
      storageNode: simplyblock-node-53357c, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:28:51.144497Z', routes: [{confirmedAt: '2026-12-30T10:28:50.911583Z', hosts: [192.0.2.11,
            192.0.2.12], node: c19a2226-fe02-47fa-99b6-b081785cdf3e}, {confirmedAt: '2026-12-30T10:28:50.911583Z', hosts: [
            192.0.2.13, 192.0.2.14], node: c29c717c-cff4-4547-bec8-63ed84ec759e}, {confirmedAt: '2026-12-30T10:28:50.911583Z',
          hosts: [192.0.2.12, 192.0.2.13], node: c2f8ae30-949c-4b22-a0bf-0b4c46cdf0d6}, {confirmedAt: '2026-12-30T10:28:50.911583Z',
          hosts: [192.0.2.11, 192.0.2.14], node: df9e89a1-55dc-40f6-be75-e5d4e07bad3b}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:51.564966567Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: shutdown, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:28:51.559620Z', sentAt: '2026-12-30T10:28:51.559620Z'}, callNode: c19a2226-fe02-47fa-99b6-b081785cdf3e,
      claim: {intent: Stop, nodes: [c19a2226-fe02-47fa-99b6-b081785cdf3e], since: '2026-12-30T10:28:51.451750Z'}, clusterName: simplyblock-cluster,
      clusterUUID: db040f53-1f9c-4c43-8c63-c4bfb9be351a, conditions: [{lastTransitionTime: '2026-12-30T10:28:51Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:51Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:51Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '492', disrupted: [c19a2226-fe02-47fa-99b6-b081785cdf3e], message: waiting
        for the safety budget, nodeUUID: c19a2226-fe02-47fa-99b6-b081785cdf3e, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:51Z',
      step: Stopping, stepStartedAt: '2026-12-30T10:28:51.440602Z', storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 7b6c5cb8-9e37-413a-9039-a33fa690a849}, intent: Stop,
          nodes: [c19a2226-fe02-47fa-99b6-b081785cdf3e], since: '2026-12-30T10:28:51.451750Z', turn: true}], readAt: '2026-12-30T10:28:51.478300Z',
      routes: [{confirmedAt: '2026-12-30T10:28:50.911583Z', hosts: [192.0.2.11, 192.0.2.12], node: c19a2226-fe02-47fa-99b6-b081785cdf3e},
        {confirmedAt: '2026-12-30T10:28:50.911583Z', hosts: [192.0.2.13, 192.0.2.14], node: c29c717c-cff4-4547-bec8-63ed84ec759e},
        {confirmedAt: '2026-12-30T10:28:50.911583Z', hosts: [192.0.2.12, 192.0.2.13], node: c2f8ae30-949c-4b22-a0bf-0b4c46cdf0d6},
        {confirmedAt: '2026-12-30T10:28:50.911583Z', hosts: [192.0.2.11, 192.0.2.14], node: df9e89a1-55dc-40f6-be75-e5d4e07bad3b}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:51.659219804Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: shutdown, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:28:51.559620Z', sentAt: '2026-12-30T10:28:51.637583Z'}, callNode: c19a2226-fe02-47fa-99b6-b081785cdf3e,
      claim: {intent: Stop, nodes: [c19a2226-fe02-47fa-99b6-b081785cdf3e], since: '2026-12-30T10:28:51.451750Z'}, clusterName: simplyblock-cluster,
      clusterUUID: db040f53-1f9c-4c43-8c63-c4bfb9be351a, conditions: [{lastTransitionTime: '2026-12-30T10:28:51Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:51Z',
          message: 'shutdown request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:51Z', message: 'shutdown request sent, waiting for its effect',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '492', disrupted: [
        c19a2226-fe02-47fa-99b6-b081785cdf3e], message: 'shutdown request sent, waiting for its effect', nodeUUID: c19a2226-fe02-47fa-99b6-b081785cdf3e,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:51Z', step: Stopping, stepStartedAt: '2026-12-30T10:28:51.440602Z',
      storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 7b6c5cb8-9e37-413a-9039-a33fa690a849}, intent: Stop,
          nodes: [c19a2226-fe02-47fa-99b6-b081785cdf3e], since: '2026-12-30T10:28:51.451750Z', turn: true}], readAt: '2026-12-30T10:28:51.478300Z',
      routes: [{confirmedAt: '2026-12-30T10:28:50.911583Z', hosts: [192.0.2.11, 192.0.2.12], node: c19a2226-fe02-47fa-99b6-b081785cdf3e},
        {confirmedAt: '2026-12-30T10:28:50.911583Z', hosts: [192.0.2.13, 192.0.2.14], node: c29c717c-cff4-4547-bec8-63ed84ec759e},
        {confirmedAt: '2026-12-30T10:28:50.911583Z', hosts: [192.0.2.12, 192.0.2.13], node: c2f8ae30-949c-4b22-a0bf-0b4c46cdf0d6},
        {confirmedAt: '2026-12-30T10:28:50.911583Z', hosts: [192.0.2.11, 192.0.2.14], node: df9e89a1-55dc-40f6-be75-e5d4e07bad3b}]}}
  nodeLocks: {simplyblock-node-53357c: op}
