legend:
  4bb0116f-7b4e-44cc-ac5d-eab8f3a9df27: cluster
  7ae2ea10-26f7-46b1-a74f-28a7d0b60b79: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  30fc0bda-7de7-4268-8141-9e4744629788: node of worker-2
  86377e19-81fb-4b79-ad54-cef9f2b508fc: node of worker-3
  170cb901-8e95-4863-9568-db0d4c844778: node of worker-4
  95728f1b-a3b9-4138-9d6d-965c75d4ef59: StorageNodeOps UID
moments:
- at: '2026-12-30T10:30:33.103002861Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {firstSentAt: '2026-12-30T10:30:32.888802Z', sentAt: '2026-12-30T10:30:32.888802Z'}, callNode: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:33.031296Z'}, claim: {intent: Stop, nodes: [7ae2ea10-26f7-46b1-a74f-28a7d0b60b79],
        since: '2026-12-30T10:30:32.617651Z'}, clusterName: simplyblock-cluster, clusterUUID: 4bb0116f-7b4e-44cc-ac5d-eab8f3a9df27,
      conditions: [{lastTransitionTime: '2026-12-30T10:30:32Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:32Z', message: 'restoring service before ending: waiting
            for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:30:32Z', message: 'restoring service before ending: waiting for the last request to
            take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '451',
      disrupted: [7ae2ea10-26f7-46b1-a74f-28a7d0b60b79], message: 'restoring service before ending: waiting for the last request
        to take effect or lapse', nodeUUID: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79, observedGeneration: 2, phase: Running, relocation: {
        labeled: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:30:32Z', step: Settling, stepStartedAt: '2026-12-30T10:30:33.031298Z',
      storageNode: simplyblock-node-53357c, subPhase: Migrating, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 95728f1b-a3b9-4138-9d6d-965c75d4ef59}, intent: Stop,
          nodes: [7ae2ea10-26f7-46b1-a74f-28a7d0b60b79], since: '2026-12-30T10:30:32.617651Z', turn: true}], readAt: '2026-12-30T10:30:32.654991Z',
      routes: [{confirmedAt: '2026-12-30T10:30:31.711038Z', hosts: [192.0.2.11, 192.0.2.14], node: 170cb901-8e95-4863-9568-db0d4c844778},
        {confirmedAt: '2026-12-30T10:30:31.711038Z', hosts: [192.0.2.12, 192.0.2.13], node: 30fc0bda-7de7-4268-8141-9e4744629788},
        {confirmedAt: '2026-12-30T10:30:31.711038Z', hosts: [192.0.2.11, 192.0.2.12], node: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79},
        {confirmedAt: '2026-12-30T10:30:31.711038Z', hosts: [192.0.2.13, 192.0.2.14], node: 86377e19-81fb-4b79-ad54-cef9f2b508fc}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:30:33.938940545Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {callNode: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79, cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:33.031296Z'},
      claim: {intent: Start, nodes: [7ae2ea10-26f7-46b1-a74f-28a7d0b60b79], since: '2026-12-30T10:30:33.924468Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 4bb0116f-7b4e-44cc-ac5d-eab8f3a9df27, conditions: [{lastTransitionTime: '2026-12-30T10:30:32Z', message: '',
          observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:32Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:32Z', message: 'restoring service before ending:
            waiting for the safety budget', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '451',
      disrupted: [7ae2ea10-26f7-46b1-a74f-28a7d0b60b79], message: 'restoring service before ending: waiting for the safety budget',
      nodeUUID: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79, observedGeneration: 2, phase: Running, relocation: {labeled: true, targetIP: 192.0.2.15},
      startedAt: '2026-12-30T10:30:32Z', step: StartingAgain, stepStartedAt: '2026-12-30T10:30:33.903847Z', storageNode: simplyblock-node-53357c,
      subPhase: Migrating, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79}], claims: [{granted: true, holder: {kind: StorageNodeOps,
            name: op, uid: 95728f1b-a3b9-4138-9d6d-965c75d4ef59}, intent: Stop, nodes: [7ae2ea10-26f7-46b1-a74f-28a7d0b60b79],
          since: '2026-12-30T10:30:32.617651Z', turn: true}], outages: [{node: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79, since: '2026-12-30T10:30:33Z'}],
      readAt: '2026-12-30T10:30:33.121151Z', routes: [{confirmedAt: '2026-12-30T10:30:33.384759Z', hosts: [192.0.2.14], node: 170cb901-8e95-4863-9568-db0d4c844778},
        {confirmedAt: '2026-12-30T10:30:31.711038Z', hosts: [192.0.2.12, 192.0.2.13], node: 30fc0bda-7de7-4268-8141-9e4744629788},
        {confirmedAt: '2026-12-30T10:30:33.384759Z', hosts: [192.0.2.12], node: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79}, {confirmedAt: '2026-12-30T10:30:31.711038Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 86377e19-81fb-4b79-ad54-cef9f2b508fc}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:30:34.127598293Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {firstSentAt: '2026-12-30T10:30:34.112426Z', sentAt: '2026-12-30T10:30:34.112427Z'}, callNode: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:33.031296Z'}, claim: {intent: Start, nodes: [
          7ae2ea10-26f7-46b1-a74f-28a7d0b60b79], since: '2026-12-30T10:30:33.924468Z'}, clusterName: simplyblock-cluster, clusterUUID: 4bb0116f-7b4e-44cc-ac5d-eab8f3a9df27,
      conditions: [{lastTransitionTime: '2026-12-30T10:30:32Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:32Z', message: 'restoring service before ending: waiting
            for the safety budget', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:32Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '451', disrupted: [7ae2ea10-26f7-46b1-a74f-28a7d0b60b79], message: 'restoring
        service before ending: waiting for the safety budget', nodeUUID: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79, observedGeneration: 2,
      phase: Running, relocation: {labeled: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:30:32Z', step: StartingAgain,
      stepStartedAt: '2026-12-30T10:30:33.903847Z', storageNode: simplyblock-node-53357c, subPhase: Migrating, triggered: true,
      workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79}], claims: [{holder: {kind: StorageNodeOps, name: op, uid: 95728f1b-a3b9-4138-9d6d-965c75d4ef59},
          intent: Start, nodes: [7ae2ea10-26f7-46b1-a74f-28a7d0b60b79], since: '2026-12-30T10:30:33.924468Z', turn: true}],
      outages: [{node: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79, since: '2026-12-30T10:30:33Z'}], readAt: '2026-12-30T10:30:33.984591Z',
      routes: [{confirmedAt: '2026-12-30T10:30:33.384759Z', hosts: [192.0.2.14], node: 170cb901-8e95-4863-9568-db0d4c844778},
        {confirmedAt: '2026-12-30T10:30:31.711038Z', hosts: [192.0.2.12, 192.0.2.13], node: 30fc0bda-7de7-4268-8141-9e4744629788},
        {confirmedAt: '2026-12-30T10:30:33.384759Z', hosts: [192.0.2.12], node: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79}, {confirmedAt: '2026-12-30T10:30:31.711038Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 86377e19-81fb-4b79-ad54-cef9f2b508fc}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:30:34.222591498Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: migrate, storageNodeRef: simplyblock-node-53357c, targetWorkerNode: worker-5.example.com}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:30:34.112426Z', sentAt: '2026-12-30T10:30:34.203061Z'}, callNode: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:33.031296Z'}, claim: {intent: Start, nodes: [
          7ae2ea10-26f7-46b1-a74f-28a7d0b60b79], since: '2026-12-30T10:30:33.924468Z'}, clusterName: simplyblock-cluster, clusterUUID: 4bb0116f-7b4e-44cc-ac5d-eab8f3a9df27,
      conditions: [{lastTransitionTime: '2026-12-30T10:30:32Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:32Z', message: 'restoring service before ending: restart
            request sent, waiting for its effect', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:30:32Z', message: 'restoring service before ending: restart request sent, waiting
            for its effect', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '451',
      disrupted: [7ae2ea10-26f7-46b1-a74f-28a7d0b60b79], message: 'restoring service before ending: restart request sent, waiting
        for its effect', nodeUUID: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79, observedGeneration: 2, phase: Running, relocation: {
        labeled: true, targetIP: 192.0.2.15}, startedAt: '2026-12-30T10:30:32Z', step: StartingAgain, stepStartedAt: '2026-12-30T10:30:33.903847Z',
      storageNode: simplyblock-node-53357c, subPhase: Migrating, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79}], claims: [{holder: {kind: StorageNodeOps, name: op, uid: 95728f1b-a3b9-4138-9d6d-965c75d4ef59},
          intent: Start, nodes: [7ae2ea10-26f7-46b1-a74f-28a7d0b60b79], since: '2026-12-30T10:30:33.924468Z', turn: true}],
      outages: [{node: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79, since: '2026-12-30T10:30:33Z'}], readAt: '2026-12-30T10:30:33.984591Z',
      routes: [{confirmedAt: '2026-12-30T10:30:33.384759Z', hosts: [192.0.2.14], node: 170cb901-8e95-4863-9568-db0d4c844778},
        {confirmedAt: '2026-12-30T10:30:31.711038Z', hosts: [192.0.2.12, 192.0.2.13], node: 30fc0bda-7de7-4268-8141-9e4744629788},
        {confirmedAt: '2026-12-30T10:30:33.384759Z', hosts: [192.0.2.12], node: 7ae2ea10-26f7-46b1-a74f-28a7d0b60b79}, {confirmedAt: '2026-12-30T10:30:31.711038Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 86377e19-81fb-4b79-ad54-cef9f2b508fc}]}}
  nodeLocks: {simplyblock-node-53357c: op}
