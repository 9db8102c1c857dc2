legend:
  5557baac-0b0d-435a-b2df-6a447bceb527: cluster
  6bd27732-9877-4308-8c4c-dda80abb2a53: pool
  daba9f12-1bee-457b-88b1-7a30c1bffbd7: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  63e1f3d3-7273-426c-9fd6-1ff08d591e24: node of worker-2
  69d08ecc-2e8f-4059-baf7-1670c6d50030: node of worker-3
  6e58d342-160a-4ed3-aec1-9ce4d7c0a685: node of worker-4
  pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840: PV
  6029a20d-2a26-4a2a-a76d-cd69bb309176: volume
  6c0e2477-cb37-459b-b677-1bba78242021: StorageNodeOps UID
  70a0a781-3035-4404-ac50-4ad38acddf2f: VolumeMigration UID
  28bff6f3-8e9b-4c19-a81d-7e4d9c590bd4: backend migration
  vmig-validate-28bff6f38e9b4c19a81d-worker-5-caa21034: validation Job
moments:
- at: '2026-12-30T10:28:23.679224062Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {claim: {intent: Remove, nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:23Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:23Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:23Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '508', message: waiting for the safety budget, nodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:23Z', step: Validating, stepStartedAt: '2026-12-30T10:28:23.664737Z',
      storageNode: simplyblock-node-53357c, subPhase: Validating, volumesMigrated: 0, volumesPending: 1, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:28:23.384400Z', routes: [{confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.12,
            192.0.2.13], node: 63e1f3d3-7273-426c-9fd6-1ff08d591e24}, {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [
            192.0.2.13, 192.0.2.14], node: 69d08ecc-2e8f-4059-baf7-1670c6d50030}, {confirmedAt: '2026-12-30T10:28:23.153792Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685}, {confirmedAt: '2026-12-30T10:28:23.153792Z',
          hosts: [192.0.2.11, 192.0.2.12], node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:23.789407381Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:28:23.784848Z', sentAt: '2026-12-30T10:28:23.784848Z'}, callNode: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      claim: {intent: Remove, nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:23Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:23Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:23Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '508', disrupted: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], message: waiting
        for the safety budget, nodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:23Z',
      step: Suspending, stepStartedAt: '2026-12-30T10:28:23.780129Z', storageNode: simplyblock-node-53357c, subPhase: Suspending,
      triggered: true, volumesMigrated: 0, volumesPending: 1, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}, intent: Remove,
          nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}], readAt: '2026-12-30T10:28:23.745695Z',
      routes: [{confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.12, 192.0.2.13], node: 63e1f3d3-7273-426c-9fd6-1ff08d591e24},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.13, 192.0.2.14], node: 69d08ecc-2e8f-4059-baf7-1670c6d50030},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.14], node: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.12], node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:23.868259439Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:28:23.784848Z', sentAt: '2026-12-30T10:28:23.863314Z'}, callNode: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      claim: {intent: Remove, nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:23Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:23Z',
          message: 'suspend request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:23Z', message: 'suspend request sent, waiting for its effect',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '508', disrupted: [
        daba9f12-1bee-457b-88b1-7a30c1bffbd7], message: 'suspend request sent, waiting for its effect', nodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:23Z', step: Suspending, stepStartedAt: '2026-12-30T10:28:23.780129Z',
      storageNode: simplyblock-node-53357c, subPhase: Suspending, triggered: true, volumesMigrated: 0, volumesPending: 1, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}, intent: Remove,
          nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}], readAt: '2026-12-30T10:28:23.745695Z',
      routes: [{confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.12, 192.0.2.13], node: 63e1f3d3-7273-426c-9fd6-1ff08d591e24},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.13, 192.0.2.14], node: 69d08ecc-2e8f-4059-baf7-1670c6d50030},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.14], node: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.12], node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:24.183065231Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {callNode: daba9f12-1bee-457b-88b1-7a30c1bffbd7, claim: {intent: Remove, nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'},
      clusterName: simplyblock-cluster, clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:23Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:23Z',
          message: 'moving volumes off the node: 0 done, 1 to go', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:23Z', message: 'moving volumes off the node: 0 done, 1 to go',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '508', disrupted: [
        daba9f12-1bee-457b-88b1-7a30c1bffbd7], message: 'moving volumes off the node: 0 done, 1 to go', nodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:23Z', step: Migrating, stepStartedAt: '2026-12-30T10:28:23.978053Z',
      storageNode: simplyblock-node-53357c, subPhase: Migrating, volumesMigrated: 0, volumesPending: 1, workerNode: worker-1.example.com}
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], labels: {storage.simplyblock.io/drain-node: daba9f12-1bee-457b-88b1-7a30c1bffbd7},
      name: drain-daba9f12-pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840, ownerReferences: [{apiVersion: storage.simplyblock.io/v1alpha1,
          blockOwnerDeletion: true, controller: true, kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}]}
    spec: {pvName: pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840, targetNodeUUID: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685}
    status: {clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:24Z', message: 'queued;
            at most 16 migrations run at once, 8 per node', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:28:24Z', message: 'queued; at most 16 migrations run at once, 8 per node', observedGeneration: 1,
          reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '524', memberCount: 1, message: 'queued;
        at most 16 migrations run at once, 8 per node', observedGeneration: 1, phase: Pending, poolUUID: 6bd27732-9877-4308-8c4c-dda80abb2a53,
      queued: true, sourceNodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7, subsystemNQN: 'nqn.2023-02.io.simplyblock:5557baac-0b0d-435a-b2df-6a447bceb527:lvol:6029a20d-2a26-4a2a-a76d-cd69bb309176',
      volumeUUID: 6029a20d-2a26-4a2a-a76d-cd69bb309176}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}, intent: Remove,
          nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}], readAt: '2026-12-30T10:28:23.745695Z',
      routes: [{confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.12, 192.0.2.13], node: 63e1f3d3-7273-426c-9fd6-1ff08d591e24},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.13, 192.0.2.14], node: 69d08ecc-2e8f-4059-baf7-1670c6d50030},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.14], node: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.12], node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:24.587616909Z'
  written: migration
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {callNode: daba9f12-1bee-457b-88b1-7a30c1bffbd7, claim: {intent: Remove, nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'},
      clusterName: simplyblock-cluster, clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:23Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:23Z',
          message: 'moving volumes off the node: 0 done, 1 to go', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:23Z', message: 'moving volumes off the node: 0 done, 1 to go',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '508', disrupted: [
        daba9f12-1bee-457b-88b1-7a30c1bffbd7], message: 'moving volumes off the node: 0 done, 1 to go', nodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:23Z', step: Migrating, stepStartedAt: '2026-12-30T10:28:23.978053Z',
      storageNode: simplyblock-node-53357c, subPhase: Migrating, volumesMigrated: 0, volumesPending: 1, workerNode: worker-1.example.com}
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], labels: {storage.simplyblock.io/drain-node: daba9f12-1bee-457b-88b1-7a30c1bffbd7},
      name: drain-daba9f12-pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840, ownerReferences: [{apiVersion: storage.simplyblock.io/v1alpha1,
          blockOwnerDeletion: true, controller: true, kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}]}
    spec: {pvName: pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840, targetNodeUUID: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685}
    status: {clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:24Z', message: the
            backend is copying, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:28:24Z',
          message: the backend is copying, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], connections: [
        {ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.14, keepAliveTmo: 4, nqn: 'nqn.2023-02.io.simplyblock:5557baac-0b0d-435a-b2df-6a447bceb527:lvol:6029a20d-2a26-4a2a-a76d-cd69bb309176',
          nrIoQueues: 3, port: 4428, reconnectDelay: 2, transport: tcp}, {ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.11, keepAliveTmo: 4,
          nqn: 'nqn.2023-02.io.simplyblock:5557baac-0b0d-435a-b2df-6a447bceb527:lvol:6029a20d-2a26-4a2a-a76d-cd69bb309176', nrIoQueues: 3,
          port: 4428, reconnectDelay: 2, transport: tcp}], continue: {accepted: true, firstSentAt: '2026-12-30T10:28:24.545782Z',
        sentAt: '2026-12-30T10:28:24.582998Z'}, creationRevision: '524', memberCount: 1, message: the backend is copying, migrationUUID: 28bff6f3-8e9b-4c19-a81d-7e4d9c590bd4,
      observedGeneration: 1, phase: Running, poolUUID: 6bd27732-9877-4308-8c4c-dda80abb2a53, prepare: {accepted: true, firstSentAt: '2026-12-30T10:28:24.291439Z',
        sentAt: '2026-12-30T10:28:24.382206Z'}, queued: true, sourceNodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7, startedAt: '2026-12-30T10:28:24Z',
      subsystemNQN: 'nqn.2023-02.io.simplyblock:5557baac-0b0d-435a-b2df-6a447bceb527:lvol:6029a20d-2a26-4a2a-a76d-cd69bb309176',
      validationJobs: [{jobName: vmig-validate-28bff6f38e9b4c19a81d-worker-5-caa21034, node: worker-5.example.com, succeeded: true}],
      volumeUUID: 6029a20d-2a26-4a2a-a76d-cd69bb309176}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}, intent: Remove,
          nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}], migrations: [{name: drain-daba9f12-pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840,
          source: daba9f12-1bee-457b-88b1-7a30c1bffbd7, target: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685, uid: 70a0a781-3035-4404-ac50-4ad38acddf2f,
          volume: 6029a20d-2a26-4a2a-a76d-cd69bb309176}], readAt: '2026-12-30T10:28:24.041407Z', routes: [{confirmedAt: '2026-12-30T10:28:23.153792Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 63e1f3d3-7273-426c-9fd6-1ff08d591e24}, {confirmedAt: '2026-12-30T10:28:23.153792Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 69d08ecc-2e8f-4059-baf7-1670c6d50030}, {confirmedAt: '2026-12-30T10:28:23.153792Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685}, {confirmedAt: '2026-12-30T10:28:23.153792Z',
          hosts: [192.0.2.11, 192.0.2.12], node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:25.683911907Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:28:25.659053Z', sentAt: '2026-12-30T10:28:25.659053Z'}, callNode: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      claim: {intent: Remove, nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:23Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:23Z',
          message: 'moving volumes off the node: 1 done, 0 to go', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:23Z', message: 'moving volumes off the node: 1 done, 0 to go',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '508', disrupted: [
        daba9f12-1bee-457b-88b1-7a30c1bffbd7], message: 'moving volumes off the node: 1 done, 0 to go', nodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:23Z', step: Verifying, stepStartedAt: '2026-12-30T10:28:25.650403Z',
      storageNode: simplyblock-node-53357c, subPhase: Verifying, triggered: true, volumesMigrated: 1, volumesPending: 0, workerNode: worker-1.example.com}
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], labels: {storage.simplyblock.io/drain-node: daba9f12-1bee-457b-88b1-7a30c1bffbd7},
      name: drain-daba9f12-pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840, ownerReferences: [{apiVersion: storage.simplyblock.io/v1alpha1,
          blockOwnerDeletion: true, controller: true, kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}]}
    spec: {pvName: pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840, targetNodeUUID: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685}
    status: {clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, completedAt: '2026-12-30T10:28:25Z', conditions: [{lastTransitionTime: '2026-12-30T10:28:25Z',
          message: the volume is on worker-4_8084 (6e58d342), observedGeneration: 1, reason: Succeeded, status: 'True', type: Ready}],
      creationRevision: '524', memberCount: 1, message: the volume is on worker-4_8084 (6e58d342), migrationUUID: 28bff6f3-8e9b-4c19-a81d-7e4d9c590bd4,
      observedGeneration: 1, phase: Completed, poolUUID: 6bd27732-9877-4308-8c4c-dda80abb2a53, progress: 2/2, sourceNodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      startedAt: '2026-12-30T10:28:24Z', subsystemNQN: 'nqn.2023-02.io.simplyblock:5557baac-0b0d-435a-b2df-6a447bceb527:lvol:6029a20d-2a26-4a2a-a76d-cd69bb309176',
      volumeUUID: 6029a20d-2a26-4a2a-a76d-cd69bb309176}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}, intent: Remove,
          nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}], readAt: '2026-12-30T10:28:25.542481Z',
      routes: [{confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.12, 192.0.2.13], node: 63e1f3d3-7273-426c-9fd6-1ff08d591e24},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.13, 192.0.2.14], node: 69d08ecc-2e8f-4059-baf7-1670c6d50030},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.14], node: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.12], node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:25.895836945Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:28:25.659053Z', sentAt: '2026-12-30T10:28:25.778946Z'}, callNode: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      claim: {intent: Remove, nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:23Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:23Z',
          message: 'request to delete system volumes sb-fio-baseline-1 sent, waiting for its effect', observedGeneration: 1, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:28:23Z', message: 'request to delete system volumes
            sb-fio-baseline-1 sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}],
      creationRevision: '508', disrupted: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], message: 'request to delete system volumes sb-fio-baseline-1
        sent, waiting for its effect', nodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:28:23Z', step: Verifying, stepStartedAt: '2026-12-30T10:28:25.650403Z', storageNode: simplyblock-node-53357c,
      subPhase: Verifying, triggered: true, volumesMigrated: 1, volumesPending: 0, workerNode: worker-1.example.com}
  migration:
    metadata: {labels: {storage.simplyblock.io/drain-node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}, name: drain-daba9f12-pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840,
      ownerReferences: [{apiVersion: storage.simplyblock.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: StorageNodeOps,
          name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}]}
    spec: {pvName: pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840, targetNodeUUID: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685}
    status: {clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, completedAt: '2026-12-30T10:28:25Z', conditions: [{lastTransitionTime: '2026-12-30T10:28:25Z',
          message: the volume is on worker-4_8084 (6e58d342), observedGeneration: 1, reason: Succeeded, status: 'True', type: Ready}],
      creationRevision: '524', memberCount: 1, message: the volume is on worker-4_8084 (6e58d342), migrationUUID: 28bff6f3-8e9b-4c19-a81d-7e4d9c590bd4,
      observedGeneration: 1, phase: Completed, poolUUID: 6bd27732-9877-4308-8c4c-dda80abb2a53, progress: 2/2, sourceNodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      startedAt: '2026-12-30T10:28:24Z', subsystemNQN: 'nqn.2023-02.io.simplyblock:5557baac-0b0d-435a-b2df-6a447bceb527:lvol:6029a20d-2a26-4a2a-a76d-cd69bb309176',
      volumeUUID: 6029a20d-2a26-4a2a-a76d-cd69bb309176}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}, intent: Remove,
          nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}], readAt: '2026-12-30T10:28:25.542481Z',
      routes: [{confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.12, 192.0.2.13], node: 63e1f3d3-7273-426c-9fd6-1ff08d591e24},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.13, 192.0.2.14], node: 69d08ecc-2e8f-4059-baf7-1670c6d50030},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.14], node: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.12], node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:26.355878103Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:28:26.351069Z', sentAt: '2026-12-30T10:28:26.351069Z'}, callNode: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      claim: {intent: Remove, nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:23Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:23Z',
          message: waiting for the backend to delete sb-fio-baseline-1, observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:23Z', message: waiting for the backend to delete sb-fio-baseline-1,
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '508', disrupted: [
        daba9f12-1bee-457b-88b1-7a30c1bffbd7], message: waiting for the backend to delete sb-fio-baseline-1, nodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:23Z', step: Removing, stepStartedAt: '2026-12-30T10:28:26.340050Z',
      storageNode: simplyblock-node-53357c, subPhase: Removing, triggered: true, volumesMigrated: 1, volumesPending: 0, workerNode: worker-1.example.com}
  migration:
    metadata: {labels: {storage.simplyblock.io/drain-node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}, name: drain-daba9f12-pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840,
      ownerReferences: [{apiVersion: storage.simplyblock.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: StorageNodeOps,
          name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}]}
    spec: {pvName: pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840, targetNodeUUID: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685}
    status: {clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, completedAt: '2026-12-30T10:28:25Z', conditions: [{lastTransitionTime: '2026-12-30T10:28:25Z',
          message: the volume is on worker-4_8084 (6e58d342), observedGeneration: 1, reason: Succeeded, status: 'True', type: Ready}],
      creationRevision: '524', memberCount: 1, message: the volume is on worker-4_8084 (6e58d342), migrationUUID: 28bff6f3-8e9b-4c19-a81d-7e4d9c590bd4,
      observedGeneration: 1, phase: Completed, poolUUID: 6bd27732-9877-4308-8c4c-dda80abb2a53, progress: 2/2, sourceNodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      startedAt: '2026-12-30T10:28:24Z', subsystemNQN: 'nqn.2023-02.io.simplyblock:5557baac-0b0d-435a-b2df-6a447bceb527:lvol:6029a20d-2a26-4a2a-a76d-cd69bb309176',
      volumeUUID: 6029a20d-2a26-4a2a-a76d-cd69bb309176}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}, intent: Remove,
          nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}], readAt: '2026-12-30T10:28:25.542481Z',
      routes: [{confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.12, 192.0.2.13], node: 63e1f3d3-7273-426c-9fd6-1ff08d591e24},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.13, 192.0.2.14], node: 69d08ecc-2e8f-4059-baf7-1670c6d50030},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.14], node: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.12], node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:26.38668505Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:28:26.351069Z', sentAt: '2026-12-30T10:28:26.381724Z'}, callNode: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      claim: {intent: Remove, nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, conditions: [{lastTransitionTime: '2026-12-30T10:28:23Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:23Z',
          message: 'removal request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:23Z', message: 'removal request sent, waiting for its effect',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '508', disrupted: [
        daba9f12-1bee-457b-88b1-7a30c1bffbd7], message: 'removal request sent, waiting for its effect', nodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:23Z', step: Removing, stepStartedAt: '2026-12-30T10:28:26.340050Z',
      storageNode: simplyblock-node-53357c, subPhase: Removing, triggered: true, volumesMigrated: 1, volumesPending: 0, workerNode: worker-1.example.com}
  migration:
    metadata: {labels: {storage.simplyblock.io/drain-node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}, name: drain-daba9f12-pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840,
      ownerReferences: [{apiVersion: storage.simplyblock.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: StorageNodeOps,
          name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}]}
    spec: {pvName: pvc-8c764aa7-aaa7-49a1-8303-68b675c6e840, targetNodeUUID: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685}
    status: {clusterUUID: 5557baac-0b0d-435a-b2df-6a447bceb527, completedAt: '2026-12-30T10:28:25Z', conditions: [{lastTransitionTime: '2026-12-30T10:28:25Z',
          message: the volume is on worker-4_8084 (6e58d342), observedGeneration: 1, reason: Succeeded, status: 'True', type: Ready}],
      creationRevision: '524', memberCount: 1, message: the volume is on worker-4_8084 (6e58d342), migrationUUID: 28bff6f3-8e9b-4c19-a81d-7e4d9c590bd4,
      observedGeneration: 1, phase: Completed, poolUUID: 6bd27732-9877-4308-8c4c-dda80abb2a53, progress: 2/2, sourceNodeUUID: daba9f12-1bee-457b-88b1-7a30c1bffbd7,
      startedAt: '2026-12-30T10:28:24Z', subsystemNQN: 'nqn.2023-02.io.simplyblock:5557baac-0b0d-435a-b2df-6a447bceb527:lvol:6029a20d-2a26-4a2a-a76d-cd69bb309176',
      volumeUUID: 6029a20d-2a26-4a2a-a76d-cd69bb309176}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 6c0e2477-cb37-459b-b677-1bba78242021}, intent: Remove,
          nodes: [daba9f12-1bee-457b-88b1-7a30c1bffbd7], since: '2026-12-30T10:28:23.671752Z'}], readAt: '2026-12-30T10:28:25.542481Z',
      routes: [{confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.12, 192.0.2.13], node: 63e1f3d3-7273-426c-9fd6-1ff08d591e24},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.13, 192.0.2.14], node: 69d08ecc-2e8f-4059-baf7-1670c6d50030},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.14], node: 6e58d342-160a-4ed3-aec1-9ce4d7c0a685},
        {confirmedAt: '2026-12-30T10:28:23.153792Z', hosts: [192.0.2.11, 192.0.2.12], node: daba9f12-1bee-457b-88b1-7a30c1bffbd7}]}}
  nodeLocks: {simplyblock-node-53357c: op}
