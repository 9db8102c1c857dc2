legend:
  6ff78388-5eb1-4707-9cde-7b5f312a3f82: cluster
  dc37f6b8-0ae7-4f3e-90b7-4036626073f5: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  a63c7686-ca21-4594-9323-b7616c10476b: node of worker-2
  1e24b477-29da-4526-9aa0-2d062369fa17: node of worker-3
  ee542d83-4480-40df-8f54-a76d1affd9ca: node of worker-4
  453f6c9e-09bc-4ffb-acfd-fa7fba879724: StorageNodeOps UID
moments:
- at: '2026-12-30T10:28:15.430979714Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {conditions: [{lastTransitionTime: '2026-12-30T10:28:15Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:15Z', message: starting, observedGeneration: 1, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:28:15Z', message: starting, observedGeneration: 1,
          reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '485', observedGeneration: 1, phase: Pending,
      storageNode: simplyblock-node-53357c}
  cluster: {budget: {readAt: '2026-12-30T10:28:15.283234Z', routes: [{confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.13,
            192.0.2.14], node: 1e24b477-29da-4526-9aa0-2d062369fa17}, {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [
            192.0.2.12, 192.0.2.13], node: a63c7686-ca21-4594-9323-b7616c10476b}, {confirmedAt: '2026-12-30T10:28:14.943280Z',
          hosts: [192.0.2.11, 192.0.2.12], node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5}, {confirmedAt: '2026-12-30T10:28:14.943280Z',
          hosts: [192.0.2.11, 192.0.2.14], node: ee542d83-4480-40df-8f54-a76d1affd9ca}]}}
- at: '2026-12-30T10:28:15.540407084Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {claim: {intent: Stop, nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:15.536407Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 6ff78388-5eb1-4707-9cde-7b5f312a3f82, conditions: [{lastTransitionTime: '2026-12-30T10:28:15Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:15Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:15Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '485', message: waiting for the safety budget, nodeUUID: dc37f6b8-0ae7-4f3e-90b7-4036626073f5,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:15Z', step: Stopping, stepStartedAt: '2026-12-30T10:28:15.532552Z',
      storageNode: simplyblock-node-53357c, workerNode: worker-1.example.com}
  cluster: {budget: {readAt: '2026-12-30T10:28:15.283234Z', routes: [{confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.13,
            192.0.2.14], node: 1e24b477-29da-4526-9aa0-2d062369fa17}, {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [
            192.0.2.12, 192.0.2.13], node: a63c7686-ca21-4594-9323-b7616c10476b}, {confirmedAt: '2026-12-30T10:28:14.943280Z',
          hosts: [192.0.2.11, 192.0.2.12], node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5}, {confirmedAt: '2026-12-30T10:28:14.943280Z',
          hosts: [192.0.2.11, 192.0.2.14], node: ee542d83-4480-40df-8f54-a76d1affd9ca}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:15.661915709Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:28:15.652502Z', sentAt: '2026-12-30T10:28:15.652502Z'}, callNode: dc37f6b8-0ae7-4f3e-90b7-4036626073f5,
      claim: {intent: Stop, nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:15.536407Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 6ff78388-5eb1-4707-9cde-7b5f312a3f82, conditions: [{lastTransitionTime: '2026-12-30T10:28:15Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:15Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:15Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '485', disrupted: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], message: waiting
        for the safety budget, nodeUUID: dc37f6b8-0ae7-4f3e-90b7-4036626073f5, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:15Z',
      step: Stopping, stepStartedAt: '2026-12-30T10:28:15.532552Z', storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 453f6c9e-09bc-4ffb-acfd-fa7fba879724}, intent: Stop,
          nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:15.536407Z', turn: true}], readAt: '2026-12-30T10:28:15.555779Z',
      routes: [{confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.13, 192.0.2.14], node: 1e24b477-29da-4526-9aa0-2d062369fa17},
        {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.12, 192.0.2.13], node: a63c7686-ca21-4594-9323-b7616c10476b},
        {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.11, 192.0.2.12], node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5},
        {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.11, 192.0.2.14], node: ee542d83-4480-40df-8f54-a76d1affd9ca}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:15.734905985Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:28:15.652502Z', sentAt: '2026-12-30T10:28:15.730196Z'}, callNode: dc37f6b8-0ae7-4f3e-90b7-4036626073f5,
      claim: {intent: Stop, nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:15.536407Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 6ff78388-5eb1-4707-9cde-7b5f312a3f82, conditions: [{lastTransitionTime: '2026-12-30T10:28:15Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:15Z',
          message: 'shutdown request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:15Z', message: 'shutdown request sent, waiting for its effect',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '485', disrupted: [
        dc37f6b8-0ae7-4f3e-90b7-4036626073f5], message: 'shutdown request sent, waiting for its effect', nodeUUID: dc37f6b8-0ae7-4f3e-90b7-4036626073f5,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:15Z', step: Stopping, stepStartedAt: '2026-12-30T10:28:15.532552Z',
      storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 453f6c9e-09bc-4ffb-acfd-fa7fba879724}, intent: Stop,
          nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:15.536407Z', turn: true}], readAt: '2026-12-30T10:28:15.555779Z',
      routes: [{confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.13, 192.0.2.14], node: 1e24b477-29da-4526-9aa0-2d062369fa17},
        {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.12, 192.0.2.13], node: a63c7686-ca21-4594-9323-b7616c10476b},
        {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.11, 192.0.2.12], node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5},
        {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.11, 192.0.2.14], node: ee542d83-4480-40df-8f54-a76d1affd9ca}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:16.268011138Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {callNode: dc37f6b8-0ae7-4f3e-90b7-4036626073f5, claim: {intent: Start, nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:16.253834Z'},
      clusterName: simplyblock-cluster, clusterUUID: 6ff78388-5eb1-4707-9cde-7b5f312a3f82, conditions: [{lastTransitionTime: '2026-12-30T10:28:15Z',
          message: '', observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:15Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:15Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '485', disrupted: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], message: waiting
        for the safety budget, nodeUUID: dc37f6b8-0ae7-4f3e-90b7-4036626073f5, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:15Z',
      step: Starting, stepStartedAt: '2026-12-30T10:28:16.251038Z', storageNode: simplyblock-node-53357c, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5}], claims: [{granted: true, holder: {kind: StorageNodeOps,
            name: op, uid: 453f6c9e-09bc-4ffb-acfd-fa7fba879724}, intent: Stop, nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5],
          since: '2026-12-30T10:28:15.536407Z', turn: true}], outages: [{node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5, since: '2026-12-30T10:28:15Z'}],
      readAt: '2026-12-30T10:28:15.831445Z', routes: [{confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.13, 192.0.2.14],
          node: 1e24b477-29da-4526-9aa0-2d062369fa17}, {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.12, 192.0.2.13],
          node: a63c7686-ca21-4594-9323-b7616c10476b}, {confirmedAt: '2026-12-30T10:28:15.897859Z', hosts: [192.0.2.12], node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5},
        {confirmedAt: '2026-12-30T10:28:15.897859Z', hosts: [192.0.2.14], node: ee542d83-4480-40df-8f54-a76d1affd9ca}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:16.311929461Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:28:16.307503Z', sentAt: '2026-12-30T10:28:16.307503Z'}, callNode: dc37f6b8-0ae7-4f3e-90b7-4036626073f5,
      claim: {intent: Start, nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:16.253834Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 6ff78388-5eb1-4707-9cde-7b5f312a3f82, conditions: [{lastTransitionTime: '2026-12-30T10:28:15Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:15Z',
          message: waiting for the safety budget, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {
          lastTransitionTime: '2026-12-30T10:28:15Z', message: waiting for the safety budget, observedGeneration: 1, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '485', disrupted: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], message: waiting
        for the safety budget, nodeUUID: dc37f6b8-0ae7-4f3e-90b7-4036626073f5, observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:15Z',
      step: Starting, stepStartedAt: '2026-12-30T10:28:16.251038Z', storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5}], claims: [{holder: {kind: StorageNodeOps, name: op, uid: 453f6c9e-09bc-4ffb-acfd-fa7fba879724},
          intent: Start, nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:16.253834Z', turn: true}],
      outages: [{node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5, since: '2026-12-30T10:28:15Z'}], readAt: '2026-12-30T10:28:16.275337Z',
      routes: [{confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.13, 192.0.2.14], node: 1e24b477-29da-4526-9aa0-2d062369fa17},
        {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.12, 192.0.2.13], node: a63c7686-ca21-4594-9323-b7616c10476b},
        {confirmedAt: '2026-12-30T10:28:15.897859Z', hosts: [192.0.2.12], node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5}, {confirmedAt: '2026-12-30T10:28:15.897859Z',
          hosts: [192.0.2.14], node: ee542d83-4480-40df-8f54-a76d1affd9ca}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:16.401537568Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:28:16.307503Z', sentAt: '2026-12-30T10:28:16.397217Z'}, callNode: dc37f6b8-0ae7-4f3e-90b7-4036626073f5,
      claim: {intent: Start, nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:16.253834Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 6ff78388-5eb1-4707-9cde-7b5f312a3f82, conditions: [{lastTransitionTime: '2026-12-30T10:28:15Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:15Z',
          message: 'restart request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:28:15Z', message: 'restart request sent, waiting for its effect',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '485', disrupted: [
        dc37f6b8-0ae7-4f3e-90b7-4036626073f5], message: 'restart request sent, waiting for its effect', nodeUUID: dc37f6b8-0ae7-4f3e-90b7-4036626073f5,
      observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:28:15Z', step: Starting, stepStartedAt: '2026-12-30T10:28:16.251038Z',
      storageNode: simplyblock-node-53357c, triggered: true, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5}], claims: [{holder: {kind: StorageNodeOps, name: op, uid: 453f6c9e-09bc-4ffb-acfd-fa7fba879724},
          intent: Start, nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:16.253834Z', turn: true}],
      outages: [{node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5, since: '2026-12-30T10:28:15Z'}], readAt: '2026-12-30T10:28:16.275337Z',
      routes: [{confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.13, 192.0.2.14], node: 1e24b477-29da-4526-9aa0-2d062369fa17},
        {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.12, 192.0.2.13], node: a63c7686-ca21-4594-9323-b7616c10476b},
        {confirmedAt: '2026-12-30T10:28:15.897859Z', hosts: [192.0.2.12], node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5}, {confirmedAt: '2026-12-30T10:28:15.897859Z',
          hosts: [192.0.2.14], node: ee542d83-4480-40df-8f54-a76d1affd9ca}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:28:17.142441611Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: restart, storageNodeRef: simplyblock-node-53357c}
    status: {clusterName: simplyblock-cluster, clusterUUID: 6ff78388-5eb1-4707-9cde-7b5f312a3f82, completedAt: '2026-12-30T10:28:17Z',
      conditions: [{lastTransitionTime: '2026-12-30T10:28:15Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:28:17Z', message: the node has restarted and is online, observedGeneration: 1,
          reason: Succeeded, status: 'True', type: Ready}], creationRevision: '485', message: the node has restarted and is online,
      nodeUUID: dc37f6b8-0ae7-4f3e-90b7-4036626073f5, observedGeneration: 1, phase: Succeeded, startedAt: '2026-12-30T10:28:15Z',
      storageNode: simplyblock-node-53357c, workerNode: worker-1.example.com}
  cluster: {budget: {charges: [{node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5}], claims: [{holder: {kind: StorageNodeOps, name: op, uid: 453f6c9e-09bc-4ffb-acfd-fa7fba879724},
          intent: Start, nodes: [dc37f6b8-0ae7-4f3e-90b7-4036626073f5], since: '2026-12-30T10:28:16.253834Z', turn: true}],
      outages: [{node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5, since: '2026-12-30T10:28:15Z'}], readAt: '2026-12-30T10:28:16.275337Z',
      routes: [{confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.13, 192.0.2.14], node: 1e24b477-29da-4526-9aa0-2d062369fa17},
        {confirmedAt: '2026-12-30T10:28:14.943280Z', hosts: [192.0.2.12, 192.0.2.13], node: a63c7686-ca21-4594-9323-b7616c10476b},
        {confirmedAt: '2026-12-30T10:28:15.897859Z', hosts: [192.0.2.12], node: dc37f6b8-0ae7-4f3e-90b7-4036626073f5}, {confirmedAt: '2026-12-30T10:28:15.897859Z',
          hosts: [192.0.2.14], node: ee542d83-4480-40df-8f54-a76d1affd9ca}]}}
  nodeLocks: {simplyblock-node-53357c: op}
