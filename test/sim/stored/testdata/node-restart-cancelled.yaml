legend:
  a46f052b-81aa-4dca-af84-2b2909a8fd7d: cluster
  f072fba1-b613-44c9-8c22-d08190c70698: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  8e0ea024-d354-4d59-b078-6d32a121c08b: node of worker-2
  d833e350-096f-4a49-8d8a-d18bb25686de: node of worker-3
  4869b06e-acf8-4fc8-b761-c5b495f9ff1d: node of worker-4
  64382eb1-bd61-4374-93df-1fbc829910aa: StorageNodeOps UID
moments:
- at: '2026-12-30T10:28:42.821356792Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:28:42.722363Z', sentAt: '2026-12-30T10:28:42.722363Z'}, callNode: f072fba1-b613-44c9-8c22-d08190c70698,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:28:42.814663Z'}, claim: {intent: Stop, nodes: [f072fba1-b613-44c9-8c22-d08190c70698],
        since: '2026-12-30T10:28:42.607450Z'}, clusterName: simplyblock-cluster, clusterUUID: a46f052b-81aa-4dca-af84-2b2909a8fd7d,
      conditions: [{lastTransitionTime: '2026-12-30T10:28:42Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:42Z', message: 'restoring service before ending: waiting
            for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:28:42Z', message: 'restoring service before ending: waiting for the last request to
            take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '489',
      disrupted: [f072fba1-b613-44c9-8c22-d08190c70698], message: 'restoring service before ending: waiting for the last request
        to take effect or lapse', nodeUUID: f072fba1-b613-44c9-8c22-d08190c70698, observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:28:42Z',
      step: Settling, stepStartedAt: '2026-12-30T10:28:42.814664Z', storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 64382eb1-bd61-4374-93df-1fbc829910aa}, intent: Stop,
          nodes: [f072fba1-b613-44c9-8c22-d08190c70698], since: '2026-12-30T10:28:42.607450Z', turn: true}], readAt: '2026-12-30T10:28:42.627702Z',
      routes: [{confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.11, 192.0.2.14], node: 4869b06e-acf8-4fc8-b761-c5b495f9ff1d},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.12, 192.0.2.13], node: 8e0ea024-d354-4d59-b078-6d32a121c08b},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.13, 192.0.2.14], node: d833e350-096f-4a49-8d8a-d18bb25686de},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.11, 192.0.2.12], node: f072fba1-b613-44c9-8c22-d08190c70698}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:43.733545216Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {callNode: f072fba1-b613-44c9-8c22-d08190c70698, cancellation: {cause: the operation was deleted, since: '2026-12-30T10:28:42.814663Z'},
      claim: {intent: Start, nodes: [f072fba1-b613-44c9-8c22-d08190c70698], since: '2026-12-30T10:28:43.729191Z'}, clusterName: simplyblock-cluster,
      clusterUUID: a46f052b-81aa-4dca-af84-2b2909a8fd7d, conditions: [{lastTransitionTime: '2026-12-30T10:28:42Z', message: '',
          observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:42Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:28:42Z', message: 'restoring service before ending:
            waiting for the safety budget', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '489',
      disrupted: [f072fba1-b613-44c9-8c22-d08190c70698], message: 'restoring service before ending: waiting for the safety budget',
      nodeUUID: f072fba1-b613-44c9-8c22-d08190c70698, observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:28:42Z',
      step: StartingAgain, stepStartedAt: '2026-12-30T10:28:43.726317Z', storageNode: simplyblock-node-53357c, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: f072fba1-b613-44c9-8c22-d08190c70698}], claims: [{granted: true, holder: {kind: StorageNodeOps,
            name: op, uid: 64382eb1-bd61-4374-93df-1fbc829910aa}, intent: Stop, nodes: [f072fba1-b613-44c9-8c22-d08190c70698],
          since: '2026-12-30T10:28:42.607450Z', turn: true}], outages: [{node: f072fba1-b613-44c9-8c22-d08190c70698, since: '2026-12-30T10:28:42Z'}],
      readAt: '2026-12-30T10:28:42.868591Z', routes: [{confirmedAt: '2026-12-30T10:28:42.935133Z', hosts: [192.0.2.14], node: 4869b06e-acf8-4fc8-b761-c5b495f9ff1d},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.12, 192.0.2.13], node: 8e0ea024-d354-4d59-b078-6d32a121c08b},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.13, 192.0.2.14], node: d833e350-096f-4a49-8d8a-d18bb25686de},
        {confirmedAt: '2026-12-30T10:28:42.935133Z', hosts: [192.0.2.12], node: f072fba1-b613-44c9-8c22-d08190c70698}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:43.775791864Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:28:43.771397Z', sentAt: '2026-12-30T10:28:43.771398Z'}, callNode: f072fba1-b613-44c9-8c22-d08190c70698,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:28:42.814663Z'}, claim: {intent: Start, nodes: [
          f072fba1-b613-44c9-8c22-d08190c70698], since: '2026-12-30T10:28:43.729191Z'}, clusterName: simplyblock-cluster, clusterUUID: a46f052b-81aa-4dca-af84-2b2909a8fd7d,
      conditions: [{lastTransitionTime: '2026-12-30T10:28:42Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:42Z', message: 'restoring service before ending: waiting
            for the safety budget', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:28:42Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '489', disrupted: [f072fba1-b613-44c9-8c22-d08190c70698], message: 'restoring
        service before ending: waiting for the safety budget', nodeUUID: f072fba1-b613-44c9-8c22-d08190c70698, observedGeneration: 2,
      phase: Running, startedAt: '2026-12-30T10:28:42Z', step: StartingAgain, stepStartedAt: '2026-12-30T10:28:43.726317Z', storageNode: simplyblock-node-53357c,
      triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: f072fba1-b613-44c9-8c22-d08190c70698}], claims: [{holder: {kind: StorageNodeOps, name: op, uid: 64382eb1-bd61-4374-93df-1fbc829910aa},
          intent: Start, nodes: [f072fba1-b613-44c9-8c22-d08190c70698], since: '2026-12-30T10:28:43.729191Z', turn: true}],
      outages: [{node: f072fba1-b613-44c9-8c22-d08190c70698, since: '2026-12-30T10:28:42Z'}], readAt: '2026-12-30T10:28:43.741501Z',
      routes: [{confirmedAt: '2026-12-30T10:28:42.935133Z', hosts: [192.0.2.14], node: 4869b06e-acf8-4fc8-b761-c5b495f9ff1d},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.12, 192.0.2.13], node: 8e0ea024-d354-4d59-b078-6d32a121c08b},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.13, 192.0.2.14], node: d833e350-096f-4a49-8d8a-d18bb25686de},
        {confirmedAt: '2026-12-30T10:28:42.935133Z', hosts: [192.0.2.12], node: f072fba1-b613-44c9-8c22-d08190c70698}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:43.870568984Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:28:43.771397Z', sentAt: '2026-12-30T10:28:43.865331Z'}, callNode: f072fba1-b613-44c9-8c22-d08190c70698,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:28:42.814663Z'}, claim: {intent: Start, nodes: [
          f072fba1-b613-44c9-8c22-d08190c70698], since: '2026-12-30T10:28:43.729191Z'}, clusterName: simplyblock-cluster, clusterUUID: a46f052b-81aa-4dca-af84-2b2909a8fd7d,
      conditions: [{lastTransitionTime: '2026-12-30T10:28:42Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:42Z', message: 'restoring service before ending: restart
            request sent, waiting for its effect', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:28:42Z', message: 'restoring service before ending: restart request sent, waiting
            for its effect', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '489',
      disrupted: [f072fba1-b613-44c9-8c22-d08190c70698], message: 'restoring service before ending: restart request sent, waiting
        for its effect', nodeUUID: f072fba1-b613-44c9-8c22-d08190c70698, observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:28:42Z',
      step: StartingAgain, stepStartedAt: '2026-12-30T10:28:43.726317Z', storageNode: simplyblock-node-53357c, triggered: true,
      workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: f072fba1-b613-44c9-8c22-d08190c70698}], claims: [{holder: {kind: StorageNodeOps, name: op, uid: 64382eb1-bd61-4374-93df-1fbc829910aa},
          intent: Start, nodes: [f072fba1-b613-44c9-8c22-d08190c70698], since: '2026-12-30T10:28:43.729191Z', turn: true}],
      outages: [{node: f072fba1-b613-44c9-8c22-d08190c70698, since: '2026-12-30T10:28:42Z'}], readAt: '2026-12-30T10:28:43.741501Z',
      routes: [{confirmedAt: '2026-12-30T10:28:42.935133Z', hosts: [192.0.2.14], node: 4869b06e-acf8-4fc8-b761-c5b495f9ff1d},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.12, 192.0.2.13], node: 8e0ea024-d354-4d59-b078-6d32a121c08b},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.13, 192.0.2.14], node: d833e350-096f-4a49-8d8a-d18bb25686de},
        {confirmedAt: '2026-12-30T10:28:42.935133Z', hosts: [192.0.2.12], node: f072fba1-b613-44c9-8c22-d08190c70698}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:44.612989401Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {clusterName: simplyblock-cluster, clusterUUID: a46f052b-81aa-4dca-af84-2b2909a8fd7d, completedAt: '2026-12-30T10:28:44Z',
      conditions: [{lastTransitionTime: '2026-12-30T10:28:42Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:42Z', message: the operation was deleted, observedGeneration: 2,
          reason: Failed, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:28:44Z', message: the operation was
            deleted, observedGeneration: 2, reason: Failed, status: 'True', type: Stalled}], creationRevision: '489', message: the
        operation was deleted, nodeUUID: f072fba1-b613-44c9-8c22-d08190c70698, observedGeneration: 2, phase: Failed, startedAt: '2026-12-30T10:28:42Z',
      storageNode: simplyblock-node-53357c, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: f072fba1-b613-44c9-8c22-d08190c70698}], claims: [{holder: {kind: StorageNodeOps, name: op, uid: 64382eb1-bd61-4374-93df-1fbc829910aa},
          intent: Start, nodes: [f072fba1-b613-44c9-8c22-d08190c70698], since: '2026-12-30T10:28:43.729191Z', turn: true}],
      outages: [{node: f072fba1-b613-44c9-8c22-d08190c70698, since: '2026-12-30T10:28:42Z'}], readAt: '2026-12-30T10:28:43.741501Z',
      routes: [{confirmedAt: '2026-12-30T10:28:42.935133Z', hosts: [192.0.2.14], node: 4869b06e-acf8-4fc8-b761-c5b495f9ff1d},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.12, 192.0.2.13], node: 8e0ea024-d354-4d59-b078-6d32a121c08b},
        {confirmedAt: '2026-12-30T10:28:42.089737Z', hosts: [192.0.2.13, 192.0.2.14], node: d833e350-096f-4a49-8d8a-d18bb25686de},
        {confirmedAt: '2026-12-30T10:28:42.935133Z', hosts: [192.0.2.12], node: f072fba1-b613-44c9-8c22-d08190c70698}]}}
  nodeLocks: {simplyblock-node-53357c: op}
