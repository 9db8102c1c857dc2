legend:
  26aaf2b0-9df8-4e42-a1f2-6876b20c3e2c: cluster
  cb6a323a-0863-46ed-bb9a-011e7bdb1e22: node of worker-1
  30a20589-128c-4659-87b6-b325ab34eb27: node of worker-2
  8c59beee-9038-4d95-a9fb-bb0e9232dba5: node of worker-3
  e8a0922b-d999-468a-8bf4-b4ad525fa847: node of worker-4
  35812467-02b5-4a63-b426-8b37396f8d34: StorageClusterOps UID
moments:
- at: '2026-12-30T10:34:43.667222736Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {call: {firstSentAt: '2026-12-30T10:34:43.567375Z', sentAt: '2026-12-30T10:34:43.567376Z'}, callNode: cb6a323a-0863-46ed-bb9a-011e7bdb1e22,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:34:43.656941Z'}, claim: {intent: Stop, nodes: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22],
        since: '2026-12-30T10:34:43.427399Z'}, clusterName: simplyblock-cluster, clusterUUID: 26aaf2b0-9df8-4e42-a1f2-6876b20c3e2c,
      conditions: [{lastTransitionTime: '2026-12-30T10:34:43Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:43Z', message: 'restoring service before ending: waiting
            for the last request to take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:34:43Z', message: 'restoring service before ending: waiting for the last request to
            take effect or lapse', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '486',
      disrupted: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22], message: 'restoring service before ending: waiting for the last request
        to take effect or lapse', nodeRollingRestartStatus: {currentNodes: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22], nodePhase: shutting-down,
        pendingNodes: [30a20589-128c-4659-87b6-b325ab34eb27, 8c59beee-9038-4d95-a9fb-bb0e9232dba5, cb6a323a-0863-46ed-bb9a-011e7bdb1e22,
          e8a0922b-d999-468a-8bf4-b4ad525fa847], phaseTriggered: true}, observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:34:43Z',
      step: Settling, stepStartedAt: '2026-12-30T10:34:43.656943Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {claims: [{granted: true, holder: {kind: StorageClusterOps, name: op, uid: 35812467-02b5-4a63-b426-8b37396f8d34},
          intent: Stop, nodes: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22], since: '2026-12-30T10:34:43.427399Z', turn: true}], readAt: '2026-12-30T10:34:43.460217Z',
      routes: [{confirmedAt: '2026-12-30T10:34:42.961005Z', hosts: [192.0.2.12, 192.0.2.13], node: 30a20589-128c-4659-87b6-b325ab34eb27},
        {confirmedAt: '2026-12-30T10:34:42.961005Z', hosts: [192.0.2.13, 192.0.2.14], node: 8c59beee-9038-4d95-a9fb-bb0e9232dba5},
        {confirmedAt: '2026-12-30T10:34:42.961005Z', hosts: [192.0.2.11, 192.0.2.12], node: cb6a323a-0863-46ed-bb9a-011e7bdb1e22},
        {confirmedAt: '2026-12-30T10:34:42.961005Z', hosts: [192.0.2.11, 192.0.2.14], node: e8a0922b-d999-468a-8bf4-b4ad525fa847}]}}
- at: '2026-12-30T10:34:44.599818887Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {callNode: cb6a323a-0863-46ed-bb9a-011e7bdb1e22, cancellation: {cause: the operation was deleted, since: '2026-12-30T10:34:43.656941Z'},
      claim: {intent: Start, nodes: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22], since: '2026-12-30T10:34:44.584537Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 26aaf2b0-9df8-4e42-a1f2-6876b20c3e2c, conditions: [{lastTransitionTime: '2026-12-30T10:34:43Z', message: '',
          observedGeneration: 2, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:43Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:34:43Z', message: 'restoring service before ending:
            waiting for the safety budget', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '486',
      disrupted: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22], message: 'restoring service before ending: waiting for the safety budget',
      nodeRollingRestartStatus: {currentNodes: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22], nodePhase: shutting-down, pendingNodes: [
          30a20589-128c-4659-87b6-b325ab34eb27, 8c59beee-9038-4d95-a9fb-bb0e9232dba5, cb6a323a-0863-46ed-bb9a-011e7bdb1e22, e8a0922b-d999-468a-8bf4-b4ad525fa847]},
      observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:34:43Z', step: StartingAgain, stepStartedAt: '2026-12-30T10:34:44.572985Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: cb6a323a-0863-46ed-bb9a-011e7bdb1e22}], claims: [{granted: true, holder: {kind: StorageClusterOps,
            name: op, uid: 35812467-02b5-4a63-b426-8b37396f8d34}, intent: Stop, nodes: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22],
          since: '2026-12-30T10:34:43.427399Z', turn: true}], outages: [{node: cb6a323a-0863-46ed-bb9a-011e7bdb1e22, since: '2026-12-30T10:34:43Z'}],
      readAt: '2026-12-30T10:34:43.835891Z', routes: [{confirmedAt: '2026-12-30T10:34:42.961005Z', hosts: [192.0.2.12, 192.0.2.13],
          node: 30a20589-128c-4659-87b6-b325ab34eb27}, {confirmedAt: '2026-12-30T10:34:42.961005Z', hosts: [192.0.2.13, 192.0.2.14],
          node: 8c59beee-9038-4d95-a9fb-bb0e9232dba5}, {confirmedAt: '2026-12-30T10:34:43.955945Z', hosts: [192.0.2.12], node: cb6a323a-0863-46ed-bb9a-011e7bdb1e22},
        {confirmedAt: '2026-12-30T10:34:43.955945Z', hosts: [192.0.2.14], node: e8a0922b-d999-468a-8bf4-b4ad525fa847}]}}
- at: '2026-12-30T10:34:44.712740019Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {call: {firstSentAt: '2026-12-30T10:34:44.700971Z', sentAt: '2026-12-30T10:34:44.700971Z'}, callNode: cb6a323a-0863-46ed-bb9a-011e7bdb1e22,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:34:43.656941Z'}, claim: {intent: Start, nodes: [
          cb6a323a-0863-46ed-bb9a-011e7bdb1e22], since: '2026-12-30T10:34:44.584537Z'}, clusterName: simplyblock-cluster, clusterUUID: 26aaf2b0-9df8-4e42-a1f2-6876b20c3e2c,
      conditions: [{lastTransitionTime: '2026-12-30T10:34:43Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:43Z', message: 'restoring service before ending: waiting
            for the safety budget', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:34:43Z',
          message: 'restoring service before ending: waiting for the safety budget', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '486', disrupted: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22], message: 'restoring
        service before ending: waiting for the safety budget', nodeRollingRestartStatus: {currentNodes: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22],
        nodePhase: shutting-down, pendingNodes: [30a20589-128c-4659-87b6-b325ab34eb27, 8c59beee-9038-4d95-a9fb-bb0e9232dba5, cb6a323a-0863-46ed-bb9a-011e7bdb1e22,
          e8a0922b-d999-468a-8bf4-b4ad525fa847]}, observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:34:43Z', step: StartingAgain,
      stepStartedAt: '2026-12-30T10:34:44.572985Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: cb6a323a-0863-46ed-bb9a-011e7bdb1e22}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: 35812467-02b5-4a63-b426-8b37396f8d34}, intent: Start, nodes: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22],
          since: '2026-12-30T10:34:44.584537Z', turn: true}], outages: [{node: cb6a323a-0863-46ed-bb9a-011e7bdb1e22, since: '2026-12-30T10:34:43Z'}],
      readAt: '2026-12-30T10:34:44.611606Z', routes: [{confirmedAt: '2026-12-30T10:34:42.961005Z', hosts: [192.0.2.12, 192.0.2.13],
          node: 30a20589-128c-4659-87b6-b325ab34eb27}, {confirmedAt: '2026-12-30T10:34:42.961005Z', hosts: [192.0.2.13, 192.0.2.14],
          node: 8c59beee-9038-4d95-a9fb-bb0e9232dba5}, {confirmedAt: '2026-12-30T10:34:43.955945Z', hosts: [192.0.2.12], node: cb6a323a-0863-46ed-bb9a-011e7bdb1e22},
        {confirmedAt: '2026-12-30T10:34:43.955945Z', hosts: [192.0.2.14], node: e8a0922b-d999-468a-8bf4-b4ad525fa847}]}}
- at: '2026-12-30T10:34:44.775225458Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:34:44.700971Z', sentAt: '2026-12-30T10:34:44.765584Z'}, callNode: cb6a323a-0863-46ed-bb9a-011e7bdb1e22,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:34:43.656941Z'}, claim: {intent: Start, nodes: [
          cb6a323a-0863-46ed-bb9a-011e7bdb1e22], since: '2026-12-30T10:34:44.584537Z'}, clusterName: simplyblock-cluster, clusterUUID: 26aaf2b0-9df8-4e42-a1f2-6876b20c3e2c,
      conditions: [{lastTransitionTime: '2026-12-30T10:34:43Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:43Z', message: 'restoring service before ending: restart
            request sent, waiting for its effect', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:34:43Z', message: 'restoring service before ending: restart request sent, waiting
            for its effect', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '486',
      disrupted: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22], message: 'restoring service before ending: restart request sent, waiting
        for its effect', nodeRollingRestartStatus: {currentNodes: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22], nodePhase: shutting-down,
        pendingNodes: [30a20589-128c-4659-87b6-b325ab34eb27, 8c59beee-9038-4d95-a9fb-bb0e9232dba5, cb6a323a-0863-46ed-bb9a-011e7bdb1e22,
          e8a0922b-d999-468a-8bf4-b4ad525fa847], phaseTriggered: true}, observedGeneration: 2, phase: Running, startedAt: '2026-12-30T10:34:43Z',
      step: StartingAgain, stepStartedAt: '2026-12-30T10:34:44.572985Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: cb6a323a-0863-46ed-bb9a-011e7bdb1e22}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: 35812467-02b5-4a63-b426-8b37396f8d34}, intent: Start, nodes: [cb6a323a-0863-46ed-bb9a-011e7bdb1e22],
          since: '2026-12-30T10:34:44.584537Z', turn: true}], outages: [{node: cb6a323a-0863-46ed-bb9a-011e7bdb1e22, since: '2026-12-30T10:34:43Z'}],
      readAt: '2026-12-30T10:34:44.611606Z', routes: [{confirmedAt: '2026-12-30T10:34:42.961005Z', hosts: [192.0.2.12, 192.0.2.13],
          node: 30a20589-128c-4659-87b6-b325ab34eb27}, {confirmedAt: '2026-12-30T10:34:42.961005Z', hosts: [192.0.2.13, 192.0.2.14],
          node: 8c59beee-9038-4d95-a9fb-bb0e9232dba5}, {confirmedAt: '2026-12-30T10:34:43.955945Z', hosts: [192.0.2.12], node: cb6a323a-0863-46ed-bb9a-011e7bdb1e22},
        {confirmedAt: '2026-12-30T10:34:43.955945Z', hosts: [192.0.2.14], node: e8a0922b-d999-468a-8bf4-b4ad525fa847}]}}
