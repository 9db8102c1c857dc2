legend:
  0b156de8-afa3-4dfb-8f23-0a8a46dc3ec5: cluster
  c8a0954b-65a1-488a-9b48-457c83a2476d: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  60c4693c-f397-44ea-a9b3-e5ed2f2a3c1b: node of worker-2
  6cc7a7c7-e250-4f72-a7d3-5e6d5626add4: node of worker-3
  b02374c1-90dc-4b5e-8f0b-990cd022987b: node of worker-4
  1ac8eafa-22f7-4317-b18f-98a9e94ee566: StorageNodeOps UID
moments:
- at: '2026-12-30T10:29:07.638040155Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: shutdown, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:29:07.447937Z', sentAt: '2026-12-30T10:29:07.447937Z'}, callNode: c8a0954b-65a1-488a-9b48-457c83a2476d,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:29:07.618728Z'}, claim: {intent: Stop, nodes: [c8a0954b-65a1-488a-9b48-457c83a2476d],
        since: '2026-12-30T10:29:07.237926Z'}, clusterName: simplyblock-cluster, clusterUUID: 0b156de8-afa3-4dfb-8f23-0a8a46dc3ec5,
      conditions: [{lastTransitionTime: '2026-12-30T10:29:06Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:06Z', message: 'restoring service before ending: waiting
            for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:29:06Z', message: 'restoring service before ending: waiting for the last request to
            take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '450',
      disrupted: [c8a0954b-65a1-488a-9b48-457c83a2476d], message: 'restoring service before ending: waiting for the last request
        to take effect or lapse', nodeUUID: c8a0954b-65a1-488a-9b48-457c83a2476d, observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:29:07Z',
      step: Settling, stepStartedAt: '2026-12-30T10:29:07.618730Z', storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 1ac8eafa-22f7-4317-b18f-98a9e94ee566}, intent: Stop,
          nodes: [c8a0954b-65a1-488a-9b48-457c83a2476d], since: '2026-12-30T10:29:07.237926Z', turn: true}], readAt: '2026-12-30T10:29:07.285417Z',
      routes: [{confirmedAt: '2026-12-30T10:29:06.492973Z', hosts: [192.0.2.12, 192.0.2.13], node: 60c4693c-f397-44ea-a9b3-e5ed2f2a3c1b},
        {confirmedAt: '2026-12-30T10:29:06.492973Z', hosts: [192.0.2.13, 192.0.2.14], node: 6cc7a7c7-e250-4f72-a7d3-5e6d5626add4},
        {confirmedAt: '2026-12-30T10:29:06.492973Z', hosts: [192.0.2.11, 192.0.2.14], node: b02374c1-90dc-4b5e-8f0b-990cd022987b},
        {confirmedAt: '2026-12-30T10:29:06.492973Z', hosts: [192.0.2.11, 192.0.2.12], node: c8a0954b-65a1-488a-9b48-457c83a2476d}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:29:08.577504204Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: shutdown, storageNodeRef: simplyblock-node-53357c}
    status: {callNode: c8a0954b-65a1-488a-9b48-457c83a2476d, cancellation: {cause: the operation was deleted, since: '2026-12-30T10:29:07.618728Z'},
      claim: {intent: Start, nodes: [c8a0954b-65a1-488a-9b48-457c83a2476d], since: '2026-12-30T10:29:08.536717Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 0b156de8-afa3-4dfb-8f23-0a8a46dc3ec5, conditions: [{lastTransitionTime: '2026-12-30T10:29:06Z', message: '',
          observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:06Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:29:06Z', message: 'restoring service before ending:
            waiting for the safety budget', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '450',
      disrupted: [c8a0954b-65a1-488a-9b48-457c83a2476d], message: 'restoring service before ending: waiting for the safety budget',
      nodeUUID: c8a0954b-65a1-488a-9b48-457c83a2476d, observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:29:07Z',
      step: StartingAgain, stepStartedAt: '2026-12-30T10:29:08.482426Z', storageNode: simplyblock-node-53357c, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: c8a0954b-65a1-488a-9b48-457c83a2476d}], claims: [{granted: true, holder: {kind: StorageNodeOps,
            name: op, uid: 1ac8eafa-22f7-4317-b18f-98a9e94ee566}, intent: Stop, nodes: [c8a0954b-65a1-488a-9b48-457c83a2476d],
          since: '2026-12-30T10:29:07.237926Z', turn: true}], outages: [{node: c8a0954b-65a1-488a-9b48-457c83a2476d, since: '2026-12-30T10:29:08Z'}],
      readAt: '2026-12-30T10:29:08.024991Z', routes: [{confirmedAt: '2026-12-30T10:29:06.492973Z', hosts: [192.0.2.12, 192.0.2.13],
          node: 60c4693c-f397-44ea-a9b3-e5ed2f2a3c1b}, {confirmedAt: '2026-12-30T10:29:06.492973Z', hosts: [192.0.2.13, 192.0.2.14],
          node: 6cc7a7c7-e250-4f72-a7d3-5e6d5626add4}, {confirmedAt: '2026-12-30T10:29:08.481728Z', hosts: [192.0.2.14], node: b02374c1-90dc-4b5e-8f0b-990cd022987b},
        {confirmedAt: '2026-12-30T10:29:08.481728Z', hosts: [192.0.2.12], node: c8a0954b-65a1-488a-9b48-457c83a2476d}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:29:08.842091901Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: shutdown, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:29:08.830108Z', sentAt: '2026-12-30T10:29:08.830108Z'}, callNode: c8a0954b-65a1-488a-9b48-457c83a2476d,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:29:07.618728Z'}, claim: {intent: Start, nodes: [
          c8a0954b-65a1-488a-9b48-457c83a2476d], since: '2026-12-30T10:29:08.536717Z'}, clusterName: simplyblock-cluster, clusterUUID: 0b156de8-afa3-4dfb-8f23-0a8a46dc3ec5,
      conditions: [{lastTransitionTime: '2026-12-30T10:29:06Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:06Z', message: 'restoring service before ending: waiting
            for the safety budget', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:29:06Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '450', disrupted: [c8a0954b-65a1-488a-9b48-457c83a2476d], message: 'restoring
        service before ending: waiting for the safety budget', nodeUUID: c8a0954b-65a1-488a-9b48-457c83a2476d, observedGeneration: 2,
      phase: Running, startedAt: '2026-12-30T10:29:07Z', step: StartingAgain, stepStartedAt: '2026-12-30T10:29:08.482426Z', storageNode: simplyblock-node-53357c,
      triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: c8a0954b-65a1-488a-9b48-457c83a2476d}], claims: [{holder: {kind: StorageNodeOps, name: op, uid: 1ac8eafa-22f7-4317-b18f-98a9e94ee566},
          intent: Start, nodes: [c8a0954b-65a1-488a-9b48-457c83a2476d], since: '2026-12-30T10:29:08.536717Z', turn: true}],
      outages: [{node: c8a0954b-65a1-488a-9b48-457c83a2476d, since: '2026-12-30T10:29:08Z'}], readAt: '2026-12-30T10:29:08.628906Z',
      routes: [{confirmedAt: '2026-12-30T10:29:06.492973Z', hosts: [192.0.2.12, 192.0.2.13], node: 60c4693c-f397-44ea-a9b3-e5ed2f2a3c1b},
        {confirmedAt: '2026-12-30T10:29:06.492973Z', hosts: [192.0.2.13, 192.0.2.14], node: 6cc7a7c7-e250-4f72-a7d3-5e6d5626add4},
        {confirmedAt: '2026-12-30T10:29:08.481728Z', hosts: [192.0.2.14], node: b02374c1-90dc-4b5e-8f0b-990cd022987b}, {confirmedAt: '2026-12-30T10:29:08.481728Z',
          hosts: [192.0.2.12], node: c8a0954b-65a1-488a-9b48-457c83a2476d}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:29:08.922252964Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: shutdown, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:29:08.830108Z', sentAt: '2026-12-30T10:29:08.905988Z'}, callNode: c8a0954b-65a1-488a-9b48-457c83a2476d,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:29:07.618728Z'}, claim: {intent: Start, nodes: [
          c8a0954b-65a1-488a-9b48-457c83a2476d], since: '2026-12-30T10:29:08.536717Z'}, clusterName: simplyblock-cluster, clusterUUID: 0b156de8-afa3-4dfb-8f23-0a8a46dc3ec5,
      conditions: [{lastTransitionTime: '2026-12-30T10:29:06Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:29:06Z', message: 'restoring service before ending: restart
            request sent, waiting for its effect', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:29:06Z', message: 'restoring service before ending: restart request sent, waiting
            for its effect', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '450',
      disrupted: [c8a0954b-65a1-488a-9b48-457c83a2476d], message: 'restoring service before ending: restart request sent, waiting
        for its effect', nodeUUID: c8a0954b-65a1-488a-9b48-457c83a2476d, observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:29:07Z',
      step: StartingAgain, stepStartedAt: '2026-12-30T10:29:08.482426Z', storageNode: simplyblock-node-53357c, triggered: true,
      workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: c8a0954b-65a1-488a-9b48-457c83a2476d}], claims: [{holder: {kind: StorageNodeOps, name: op, uid: 1ac8eafa-22f7-4317-b18f-98a9e94ee566},
          intent: Start, nodes: [c8a0954b-65a1-488a-9b48-457c83a2476d], since: '2026-12-30T10:29:08.536717Z', turn: true}],
      outages: [{node: c8a0954b-65a1-488a-9b48-457c83a2476d, since: '2026-12-30T10:29:08Z'}], readAt: '2026-12-30T10:29:08.628906Z',
      routes: [{confirmedAt: '2026-12-30T10:29:06.492973Z', hosts: [192.0.2.12, 192.0.2.13], node: 60c4693c-f397-44ea-a9b3-e5ed2f2a3c1b},
        {confirmedAt: '2026-12-30T10:29:06.492973Z', hosts: [192.0.2.13, 192.0.2.14], node: 6cc7a7c7-e250-4f72-a7d3-5e6d5626add4},
        {confirmedAt: '2026-12-30T10:29:08.481728Z', hosts: [192.0.2.14], node: b02374c1-90dc-4b5e-8f0b-990cd022987b}, {confirmedAt: '2026-12-30T10:29:08.481728Z',
          hosts: [192.0.2.12], node: c8a0954b-65a1-488a-9b48-457c83a2476d}]}}
  nodeLocks: {simplyblock-node-53357c: op}
