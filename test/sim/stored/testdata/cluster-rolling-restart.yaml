legend:
  28075a0f-215d-45db-be89-0930cf00800b: cluster
  4f426c06-96aa-4aa3-9902-de0df671d6f9: node of worker-1
  cf08cf82-5013-4914-ad22-84c7188db9aa: node of worker-2
  b80d9418-9f7a-4f47-b28e-6c4ce547b240: node of worker-3
  a96eee5b-b4b5-4b48-87c8-0e950eb604d5: node of worker-4
  e2a25d7c-c820-478c-81b0-0fc600ac219a: StorageClusterOps UID
moments:
- at: '2026-12-30T10:34:11.861981453Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {conditions: [{lastTransitionTime: '2026-12-30T10:34:11Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:11Z', message: starting, observedGeneration: 1, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:34:11Z', message: starting, observedGeneration: 1,
          reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '458', observedGeneration: 1, phase: Pending}
  cluster: {budget: {readAt: '2026-12-30T10:34:08.985452Z', routes: [{confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [192.0.2.11,
            192.0.2.12], node: 4f426c06-96aa-4aa3-9902-de0df671d6f9}, {confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [
            192.0.2.11, 192.0.2.14], node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5}, {confirmedAt: '2026-12-30T10:34:10.472572Z',
          hosts: [192.0.2.13, 192.0.2.14], node: b80d9418-9f7a-4f47-b28e-6c4ce547b240}, {confirmedAt: '2026-12-30T10:34:10.472572Z',
          hosts: [192.0.2.12, 192.0.2.13], node: cf08cf82-5013-4914-ad22-84c7188db9aa}]}}
- at: '2026-12-30T10:34:18.073708102Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {callNode: 4f426c06-96aa-4aa3-9902-de0df671d6f9, claim: {intent: Stop, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], since: '2026-12-30T10:34:17.773104Z'},
      clusterName: simplyblock-cluster, clusterUUID: 28075a0f-215d-45db-be89-0930cf00800b, conditions: [{lastTransitionTime: '2026-12-30T10:34:11Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:11Z',
          message: 1 of 4 nodes restarted; waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:34:11Z', message: 1 of 4 nodes restarted; waiting for the safety budget,
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '458', message: 1
        of 4 nodes restarted; waiting for the safety budget, nodeRollingRestartStatus: {currentNodes: [cf08cf82-5013-4914-ad22-84c7188db9aa],
        nodePhase: shutting-down, pendingNodes: [a96eee5b-b4b5-4b48-87c8-0e950eb604d5, b80d9418-9f7a-4f47-b28e-6c4ce547b240, cf08cf82-5013-4914-ad22-84c7188db9aa],
        processedNodes: [4f426c06-96aa-4aa3-9902-de0df671d6f9]}, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:34:11Z',
      step: shutting-down, stepStartedAt: '2026-12-30T10:34:17.033465Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: 4f426c06-96aa-4aa3-9902-de0df671d6f9}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: e2a25d7c-c820-478c-81b0-0fc600ac219a}, intent: Start, nodes: [4f426c06-96aa-4aa3-9902-de0df671d6f9],
          since: '2026-12-30T10:34:15.185216Z', turn: true}], outages: [{node: 4f426c06-96aa-4aa3-9902-de0df671d6f9, since: '2026-12-30T10:34:13Z'}],
      readAt: '2026-12-30T10:34:15.526175Z', routes: [{confirmedAt: '2026-12-30T10:34:15.184831Z', hosts: [192.0.2.12], node: 4f426c06-96aa-4aa3-9902-de0df671d6f9},
        {confirmedAt: '2026-12-30T10:34:15.184831Z', hosts: [192.0.2.14], node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5}, {confirmedAt: '2026-12-30T10:34:10.472572Z',
          hosts: [192.0.2.13, 192.0.2.14], node: b80d9418-9f7a-4f47-b28e-6c4ce547b240}, {confirmedAt: '2026-12-30T10:34:10.472572Z',
          hosts: [192.0.2.12, 192.0.2.13], node: cf08cf82-5013-4914-ad22-84c7188db9aa}]}}
- at: '2026-12-30T10:34:19.583951698Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {blockers: ['the workers that use simplyblock/data have yet to connect their new paths; wait for the paths-connect Jobs, or
          see the StorageCluster''s events'], call: {firstSentAt: '2026-12-30T10:34:19.550243Z', sentAt: '2026-12-30T10:34:19.550244Z'},
      callNode: cf08cf82-5013-4914-ad22-84c7188db9aa, claim: {intent: Stop, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], since: '2026-12-30T10:34:17.773104Z'},
      clusterName: simplyblock-cluster, clusterUUID: 28075a0f-215d-45db-be89-0930cf00800b, conditions: [{lastTransitionTime: '2026-12-30T10:34:11Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:11Z',
          message: '1 of 4 nodes restarted; waiting for the safety budget: the workers that use simplyblock/data have yet to connect
            their new paths; wait for the paths-connect Jobs, or see the StorageCluster''s events', observedGeneration: 1, reason: Blocked,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:34:11Z', message: '1 of 4 nodes restarted; waiting
            for the safety budget: the workers that use simplyblock/data have yet to connect their new paths; wait for the paths-connect
            Jobs, or see the StorageCluster''s events', observedGeneration: 1, reason: Blocked, status: 'True', type: Reconciling}],
      creationRevision: '458', disrupted: [cf08cf82-5013-4914-ad22-84c7188db9aa], message: '1 of 4 nodes restarted; waiting for
        the safety budget: the workers that use simplyblock/data have yet to connect their new paths; wait for the paths-connect
        Jobs, or see the StorageCluster''s events', nodeRollingRestartStatus: {currentNodes: [cf08cf82-5013-4914-ad22-84c7188db9aa],
        nodePhase: shutting-down, pendingNodes: [a96eee5b-b4b5-4b48-87c8-0e950eb604d5, b80d9418-9f7a-4f47-b28e-6c4ce547b240, cf08cf82-5013-4914-ad22-84c7188db9aa],
        processedNodes: [4f426c06-96aa-4aa3-9902-de0df671d6f9]}, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:34:11Z',
      step: shutting-down, stepStartedAt: '2026-12-30T10:34:17.033465Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {claims: [{granted: true, holder: {kind: StorageClusterOps, name: op, uid: e2a25d7c-c820-478c-81b0-0fc600ac219a},
          intent: Stop, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], since: '2026-12-30T10:34:17.773104Z', turn: true}], outages: [
        {node: 4f426c06-96aa-4aa3-9902-de0df671d6f9, since: '2026-12-30T10:34:13Z', until: '2026-12-30T10:34:18Z'}], readAt: '2026-12-30T10:34:19.350278Z',
      routes: [{confirmedAt: '2026-12-30T10:34:19.088830Z', hosts: [192.0.2.11, 192.0.2.12], node: 4f426c06-96aa-4aa3-9902-de0df671d6f9},
        {confirmedAt: '2026-12-30T10:34:19.088830Z', hosts: [192.0.2.11, 192.0.2.14], node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5},
        {confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [192.0.2.13, 192.0.2.14], node: b80d9418-9f7a-4f47-b28e-6c4ce547b240},
        {confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [192.0.2.12, 192.0.2.13], node: cf08cf82-5013-4914-ad22-84c7188db9aa}]}}
- at: '2026-12-30T10:34:19.921481481Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:34:19.550243Z', sentAt: '2026-12-30T10:34:19.843392Z'}, callNode: cf08cf82-5013-4914-ad22-84c7188db9aa,
      claim: {intent: Stop, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], since: '2026-12-30T10:34:17.773104Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 28075a0f-215d-45db-be89-0930cf00800b, conditions: [{lastTransitionTime: '2026-12-30T10:34:11Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:11Z',
          message: '1 of 4 nodes restarted; shutdown request sent, waiting for its effect', observedGeneration: 1, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:34:11Z', message: '1 of 4 nodes restarted; shutdown
            request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}],
      creationRevision: '458', disrupted: [cf08cf82-5013-4914-ad22-84c7188db9aa], message: '1 of 4 nodes restarted; shutdown request
        sent, waiting for its effect', nodeRollingRestartStatus: {currentNodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], nodePhase: shutting-down,
        pendingNodes: [a96eee5b-b4b5-4b48-87c8-0e950eb604d5, b80d9418-9f7a-4f47-b28e-6c4ce547b240, cf08cf82-5013-4914-ad22-84c7188db9aa],
        phaseTriggered: true, processedNodes: [4f426c06-96aa-4aa3-9902-de0df671d6f9]}, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:34:11Z', step: shutting-down, stepStartedAt: '2026-12-30T10:34:17.033465Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {claims: [{granted: true, holder: {kind: StorageClusterOps, name: op, uid: e2a25d7c-c820-478c-81b0-0fc600ac219a},
          intent: Stop, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], since: '2026-12-30T10:34:17.773104Z', turn: true}], outages: [
        {node: 4f426c06-96aa-4aa3-9902-de0df671d6f9, since: '2026-12-30T10:34:13Z', until: '2026-12-30T10:34:18Z'}], readAt: '2026-12-30T10:34:19.350278Z',
      routes: [{confirmedAt: '2026-12-30T10:34:19.088830Z', hosts: [192.0.2.11, 192.0.2.12], node: 4f426c06-96aa-4aa3-9902-de0df671d6f9},
        {confirmedAt: '2026-12-30T10:34:19.088830Z', hosts: [192.0.2.11, 192.0.2.14], node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5},
        {confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [192.0.2.13, 192.0.2.14], node: b80d9418-9f7a-4f47-b28e-6c4ce547b240},
        {confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [192.0.2.12, 192.0.2.13], node: cf08cf82-5013-4914-ad22-84c7188db9aa}]}}
- at: '2026-12-30T10:34:20.684297953Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {callNode: cf08cf82-5013-4914-ad22-84c7188db9aa, clusterName: simplyblock-cluster, clusterUUID: 28075a0f-215d-45db-be89-0930cf00800b,
      conditions: [{lastTransitionTime: '2026-12-30T10:34:11Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:11Z', message: '1 of 4 nodes restarted; shutdown request
            sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:34:11Z',
          message: '1 of 4 nodes restarted; shutdown request sent, waiting for its effect', observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '458', disrupted: [cf08cf82-5013-4914-ad22-84c7188db9aa], message: '1
        of 4 nodes restarted; shutdown request sent, waiting for its effect', nodeRollingRestartStatus: {currentNodes: [cf08cf82-5013-4914-ad22-84c7188db9aa],
        nodePhase: shutting-down, pendingNodes: [a96eee5b-b4b5-4b48-87c8-0e950eb604d5, b80d9418-9f7a-4f47-b28e-6c4ce547b240, cf08cf82-5013-4914-ad22-84c7188db9aa],
        phaseTriggered: true, processedNodes: [4f426c06-96aa-4aa3-9902-de0df671d6f9]}, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:34:11Z', step: snode-refresh, stepStartedAt: '2026-12-30T10:34:20.460841Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: cf08cf82-5013-4914-ad22-84c7188db9aa}], claims: [{granted: true, holder: {kind: StorageClusterOps,
            name: op, uid: e2a25d7c-c820-478c-81b0-0fc600ac219a}, intent: Stop, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa],
          since: '2026-12-30T10:34:17.773104Z', turn: true}], outages: [{node: 4f426c06-96aa-4aa3-9902-de0df671d6f9, since: '2026-12-30T10:34:13Z',
          until: '2026-12-30T10:34:18Z'}, {node: cf08cf82-5013-4914-ad22-84c7188db9aa, since: '2026-12-30T10:34:19Z'}], readAt: '2026-12-30T10:34:19.917258Z',
      routes: [{confirmedAt: '2026-12-30T10:34:19.088830Z', hosts: [192.0.2.11, 192.0.2.12], node: 4f426c06-96aa-4aa3-9902-de0df671d6f9},
        {confirmedAt: '2026-12-30T10:34:19.088830Z', hosts: [192.0.2.11, 192.0.2.14], node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5},
        {confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [192.0.2.13, 192.0.2.14], node: b80d9418-9f7a-4f47-b28e-6c4ce547b240},
        {confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [192.0.2.12, 192.0.2.13], node: cf08cf82-5013-4914-ad22-84c7188db9aa}]}}
- at: '2026-12-30T10:34:23.444468117Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {callNode: cf08cf82-5013-4914-ad22-84c7188db9aa, claim: {intent: Start, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], since: '2026-12-30T10:34:23.347125Z'},
      clusterName: simplyblock-cluster, clusterUUID: 28075a0f-215d-45db-be89-0930cf00800b, conditions: [{lastTransitionTime: '2026-12-30T10:34:11Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:11Z',
          message: 1 of 4 nodes restarted; waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:34:11Z', message: 1 of 4 nodes restarted; waiting for the safety budget,
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '458', disrupted: [
        cf08cf82-5013-4914-ad22-84c7188db9aa], message: 1 of 4 nodes restarted; waiting for the safety budget, nodeRollingRestartStatus: {
        currentNodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], nodePhase: restarting, pendingNodes: [a96eee5b-b4b5-4b48-87c8-0e950eb604d5,
          b80d9418-9f7a-4f47-b28e-6c4ce547b240, cf08cf82-5013-4914-ad22-84c7188db9aa], processedNodes: [4f426c06-96aa-4aa3-9902-de0df671d6f9]},
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:34:11Z', step: restarting, stepStartedAt: '2026-12-30T10:34:23.203628Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: cf08cf82-5013-4914-ad22-84c7188db9aa}], claims: [{granted: true, holder: {kind: StorageClusterOps,
            name: op, uid: e2a25d7c-c820-478c-81b0-0fc600ac219a}, intent: Stop, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa],
          since: '2026-12-30T10:34:17.773104Z', turn: true}], outages: [{node: 4f426c06-96aa-4aa3-9902-de0df671d6f9, since: '2026-12-30T10:34:13Z',
          until: '2026-12-30T10:34:18Z'}, {node: cf08cf82-5013-4914-ad22-84c7188db9aa, since: '2026-12-30T10:34:19Z'}], readAt: '2026-12-30T10:34:19.917258Z',
      routes: [{confirmedAt: '2026-12-30T10:34:20.492862Z', hosts: [192.0.2.11], node: 4f426c06-96aa-4aa3-9902-de0df671d6f9},
        {confirmedAt: '2026-12-30T10:34:19.088830Z', hosts: [192.0.2.11, 192.0.2.14], node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5},
        {confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [192.0.2.13, 192.0.2.14], node: b80d9418-9f7a-4f47-b28e-6c4ce547b240},
        {confirmedAt: '2026-12-30T10:34:20.492862Z', hosts: [192.0.2.13], node: cf08cf82-5013-4914-ad22-84c7188db9aa}]}}
- at: '2026-12-30T10:34:24.004411064Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {call: {firstSentAt: '2026-12-30T10:34:23.964678Z', sentAt: '2026-12-30T10:34:23.964679Z'}, callNode: cf08cf82-5013-4914-ad22-84c7188db9aa,
      claim: {intent: Start, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], since: '2026-12-30T10:34:23.347125Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 28075a0f-215d-45db-be89-0930cf00800b, conditions: [{lastTransitionTime: '2026-12-30T10:34:11Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:11Z',
          message: 1 of 4 nodes restarted; waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:34:11Z', message: 1 of 4 nodes restarted; waiting for the safety budget,
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '458', disrupted: [
        cf08cf82-5013-4914-ad22-84c7188db9aa], message: 1 of 4 nodes restarted; waiting for the safety budget, nodeRollingRestartStatus: {
        currentNodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], nodePhase: restarting, pendingNodes: [a96eee5b-b4b5-4b48-87c8-0e950eb604d5,
          b80d9418-9f7a-4f47-b28e-6c4ce547b240, cf08cf82-5013-4914-ad22-84c7188db9aa], processedNodes: [4f426c06-96aa-4aa3-9902-de0df671d6f9]},
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:34:11Z', step: restarting, stepStartedAt: '2026-12-30T10:34:23.203628Z',
      triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: cf08cf82-5013-4914-ad22-84c7188db9aa}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: e2a25d7c-c820-478c-81b0-0fc600ac219a}, intent: Start, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa],
          since: '2026-12-30T10:34:23.347125Z', turn: true}], outages: [{node: 4f426c06-96aa-4aa3-9902-de0df671d6f9, since: '2026-12-30T10:34:13Z',
          until: '2026-12-30T10:34:18Z'}, {node: cf08cf82-5013-4914-ad22-84c7188db9aa, since: '2026-12-30T10:34:19Z'}], readAt: '2026-12-30T10:34:23.758472Z',
      routes: [{confirmedAt: '2026-12-30T10:34:20.492862Z', hosts: [192.0.2.11], node: 4f426c06-96aa-4aa3-9902-de0df671d6f9},
        {confirmedAt: '2026-12-30T10:34:19.088830Z', hosts: [192.0.2.11, 192.0.2.14], node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5},
        {confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [192.0.2.13, 192.0.2.14], node: b80d9418-9f7a-4f47-b28e-6c4ce547b240},
        {confirmedAt: '2026-12-30T10:34:20.492862Z', hosts: [192.0.2.13], node: cf08cf82-5013-4914-ad22-84c7188db9aa}]}}
- at: '2026-12-30T10:34:24.309469328Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:34:23.964678Z', sentAt: '2026-12-30T10:34:24.204465Z'}, callNode: cf08cf82-5013-4914-ad22-84c7188db9aa,
      claim: {intent: Start, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], since: '2026-12-30T10:34:23.347125Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 28075a0f-215d-45db-be89-0930cf00800b, conditions: [{lastTransitionTime: '2026-12-30T10:34:11Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:11Z',
          message: '1 of 4 nodes restarted; restart request sent, waiting for its effect', observedGeneration: 1, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:34:11Z', message: '1 of 4 nodes restarted; restart
            request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}],
      creationRevision: '458', disrupted: [cf08cf82-5013-4914-ad22-84c7188db9aa], message: '1 of 4 nodes restarted; restart request
        sent, waiting for its effect', nodeRollingRestartStatus: {currentNodes: [cf08cf82-5013-4914-ad22-84c7188db9aa], nodePhase: restarting,
        pendingNodes: [a96eee5b-b4b5-4b48-87c8-0e950eb604d5, b80d9418-9f7a-4f47-b28e-6c4ce547b240, cf08cf82-5013-4914-ad22-84c7188db9aa],
        phaseTriggered: true, processedNodes: [4f426c06-96aa-4aa3-9902-de0df671d6f9]}, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:34:11Z', step: restarting, stepStartedAt: '2026-12-30T10:34:23.203628Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {charges: [{node: cf08cf82-5013-4914-ad22-84c7188db9aa}], claims: [{holder: {kind: StorageClusterOps,
            name: op, uid: e2a25d7c-c820-478c-81b0-0fc600ac219a}, intent: Start, nodes: [cf08cf82-5013-4914-ad22-84c7188db9aa],
          since: '2026-12-30T10:34:23.347125Z', turn: true}], outages: [{node: 4f426c06-96aa-4aa3-9902-de0df671d6f9, since: '2026-12-30T10:34:13Z',
          until: '2026-12-30T10:34:18Z'}, {node: cf08cf82-5013-4914-ad22-84c7188db9aa, since: '2026-12-30T10:34:19Z'}], readAt: '2026-12-30T10:34:23.758472Z',
      routes: [{confirmedAt: '2026-12-30T10:34:20.492862Z', hosts: [192.0.2.11], node: 4f426c06-96aa-4aa3-9902-de0df671d6f9},
        {confirmedAt: '2026-12-30T10:34:19.088830Z', hosts: [192.0.2.11, 192.0.2.14], node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5},
        {confirmedAt: '2026-12-30T10:34:10.472572Z', hosts: [192.0.2.13, 192.0.2.14], node: b80d9418-9f7a-4f47-b28e-6c4ce547b240},
        {confirmedAt: '2026-12-30T10:34:20.492862Z', hosts: [192.0.2.13], node: cf08cf82-5013-4914-ad22-84c7188db9aa}]}}
- at: '2026-12-30T10:34:33.673498992Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {callNode: a96eee5b-b4b5-4b48-87c8-0e950eb604d5, clusterName: simplyblock-cluster, clusterUUID: 28075a0f-215d-45db-be89-0930cf00800b,
      conditions: [{lastTransitionTime: '2026-12-30T10:34:11Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:11Z', message: 4 of 4 nodes restarted; waiting until all
            are back in sync, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:34:11Z',
          message: 4 of 4 nodes restarted; waiting until all are back in sync, observedGeneration: 1, reason: Progressing, status: 'True',
          type: Reconciling}], creationRevision: '458', message: 4 of 4 nodes restarted; waiting until all are back in sync, nodeRollingRestartStatus: {
        nodePhase: rebalancing, processedNodes: [4f426c06-96aa-4aa3-9902-de0df671d6f9, cf08cf82-5013-4914-ad22-84c7188db9aa, b80d9418-9f7a-4f47-b28e-6c4ce547b240,
          a96eee5b-b4b5-4b48-87c8-0e950eb604d5]}, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:34:11Z', step: rebalancing,
      stepStartedAt: '2026-12-30T10:34:33.607134Z'}
  cluster: {activeOpsRef: op, budget: {charges: [{node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5, resyncing: true}], claims: [{holder: {
            kind: StorageClusterOps, name: op, uid: e2a25d7c-c820-478c-81b0-0fc600ac219a}, intent: Start, nodes: [a96eee5b-b4b5-4b48-87c8-0e950eb604d5],
          since: '2026-12-30T10:34:32.572755Z', turn: true}], outages: [{node: 4f426c06-96aa-4aa3-9902-de0df671d6f9, since: '2026-12-30T10:34:13Z',
          until: '2026-12-30T10:34:18Z'}, {node: cf08cf82-5013-4914-ad22-84c7188db9aa, since: '2026-12-30T10:34:19Z', until: '2026-12-30T10:34:27Z'},
        {node: b80d9418-9f7a-4f47-b28e-6c4ce547b240, since: '2026-12-30T10:34:28Z', until: '2026-12-30T10:34:31Z'}, {node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5,
          since: '2026-12-30T10:34:31Z'}], readAt: '2026-12-30T10:34:33.520925Z', routes: [{confirmedAt: '2026-12-30T10:34:27.786071Z',
          hosts: [192.0.2.11, 192.0.2.12], node: 4f426c06-96aa-4aa3-9902-de0df671d6f9}, {confirmedAt: '2026-12-30T10:34:32.007344Z',
          hosts: [192.0.2.11], node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5}, {confirmedAt: '2026-12-30T10:34:32.007344Z', hosts: [
            192.0.2.13], node: b80d9418-9f7a-4f47-b28e-6c4ce547b240}, {confirmedAt: '2026-12-30T10:34:30.388673Z', hosts: [
            192.0.2.12, 192.0.2.13], node: cf08cf82-5013-4914-ad22-84c7188db9aa}]}}
- at: '2026-12-30T10:34:34.564444503Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: node-rolling-restart, clusterRef: simplyblock-cluster, nodeRollingRestart: {refreshSNodeAPI: true}}
    status: {clusterName: simplyblock-cluster, clusterUUID: 28075a0f-215d-45db-be89-0930cf00800b, completedAt: '2026-12-30T10:34:34Z',
      conditions: [{lastTransitionTime: '2026-12-30T10:34:11Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:34:34Z', message: all nodes have restarted and are in sync,
          observedGeneration: 1, reason: Succeeded, status: 'True', type: Ready}], creationRevision: '458', message: all nodes
        have restarted and are in sync, nodeRollingRestartStatus: {processedNodes: [4f426c06-96aa-4aa3-9902-de0df671d6f9, cf08cf82-5013-4914-ad22-84c7188db9aa,
          b80d9418-9f7a-4f47-b28e-6c4ce547b240, a96eee5b-b4b5-4b48-87c8-0e950eb604d5]}, observedGeneration: 1, phase: Succeeded,
      startedAt: '2026-12-30T10:34:11Z'}
  cluster: {activeOpsRef: op, budget: {outages: [{node: 4f426c06-96aa-4aa3-9902-de0df671d6f9, since: '2026-12-30T10:34:13Z', until: '2026-12-30T10:34:18Z'},
        {node: cf08cf82-5013-4914-ad22-84c7188db9aa, since: '2026-12-30T10:34:19Z', until: '2026-12-30T10:34:27Z'}, {node: b80d9418-9f7a-4f47-b28e-6c4ce547b240,
          since: '2026-12-30T10:34:28Z', until: '2026-12-30T10:34:31Z'}, {node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5, since: '2026-12-30T10:34:31Z',
          until: '2026-12-30T10:34:34Z'}], readAt: '2026-12-30T10:34:34.534842Z', routes: [{confirmedAt: '2026-12-30T10:34:27.786071Z',
          hosts: [192.0.2.11, 192.0.2.12], node: 4f426c06-96aa-4aa3-9902-de0df671d6f9}, {confirmedAt: '2026-12-30T10:34:33.606950Z',
          hosts: [192.0.2.11, 192.0.2.14], node: a96eee5b-b4b5-4b48-87c8-0e950eb604d5}, {confirmedAt: '2026-12-30T10:34:33.606950Z',
          hosts: [192.0.2.13, 192.0.2.14], node: b80d9418-9f7a-4f47-b28e-6c4ce547b240}, {confirmedAt: '2026-12-30T10:34:30.388673Z',
          hosts: [192.0.2.12, 192.0.2.13], node: cf08cf82-5013-4914-ad22-84c7188db9aa}]}}
