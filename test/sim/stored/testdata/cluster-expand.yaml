legend:
  875328da-7556-474e-a5fd-4946a29ffd40: cluster
  da3c3e5a-731b-4124-972c-aca5d4cf2376: node of worker-1
  5b7ebe06-76ac-4049-9559-6d02b3891c88: node of worker-2
  0c5a2adf-7926-45ea-9038-53cc1f7f9110: node of worker-3
  355530f7-47e7-4d51-8faf-0b1ccab8feec: node of worker-4
moments:
- at: '2026-12-30T10:37:06.052914916Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: expand, clusterRef: simplyblock-cluster}
    status: {blockers: ['the cluster is not active, is rebalancing, or has a node about to go down; wait for that to end'], clusterName: simplyblock-cluster,
      clusterUUID: 875328da-7556-474e-a5fd-4946a29ffd40, conditions: [{lastTransitionTime: '2026-12-30T10:37:05Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:37:05Z',
          message: 'the cluster cannot be expanded yet: the cluster is not active, is rebalancing, or has a node about to go down;
            wait for that to end', observedGeneration: 1, reason: Blocked, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:37:05Z',
          message: 'the cluster cannot be expanded yet: the cluster is not active, is rebalancing, or has a node about to go down;
            wait for that to end', observedGeneration: 1, reason: Blocked, status: 'True', type: Reconciling}], creationRevision: '534',
      message: 'the cluster cannot be expanded yet: the cluster is not active, is rebalancing, or has a node about to go down;
        wait for that to end', observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:37:06Z', step: expanding, stepStartedAt: '2026-12-30T10:37:06.018813Z'}
  cluster: {activeOpsRef: op, budget: {readAt: '2026-12-30T10:36:54.524028Z', routes: [{confirmedAt: '2026-12-30T10:37:05.805950Z', hosts: [
            192.0.2.13, 192.0.2.14], node: 0c5a2adf-7926-45ea-9038-53cc1f7f9110}, {confirmedAt: '2026-12-30T10:37:05.805950Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 355530f7-47e7-4d51-8faf-0b1ccab8feec}, {confirmedAt: '2026-12-30T10:36:52.489139Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 5b7ebe06-76ac-4049-9559-6d02b3891c88}, {confirmedAt: '2026-12-30T10:36:52.489139Z',
          hosts: [192.0.2.11, 192.0.2.12], node: da3c3e5a-731b-4124-972c-aca5d4cf2376}]}}
- at: '2026-12-30T10:37:06.444674477Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: expand, clusterRef: simplyblock-cluster}
    status: {blockers: ['the cluster is not active, is rebalancing, or has a node about to go down; wait for that to end'], call: {firstSentAt: '2026-12-30T10:37:06.432718Z',
        sentAt: '2026-12-30T10:37:06.432718Z'}, clusterName: simplyblock-cluster, clusterUUID: 875328da-7556-474e-a5fd-4946a29ffd40,
      conditions: [{lastTransitionTime: '2026-12-30T10:37:05Z', message: '', observedGeneration: 1, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:37:05Z', message: 'the cluster cannot be expanded yet: the cluster
            is not active, is rebalancing, or has a node about to go down; wait for that to end', observedGeneration: 1, reason: Blocked,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:37:05Z', message: 'the cluster cannot be expanded
            yet: the cluster is not active, is rebalancing, or has a node about to go down; wait for that to end', observedGeneration: 1,
          reason: Blocked, status: 'True', type: Reconciling}], creationRevision: '534', message: 'the cluster cannot be expanded
        yet: the cluster is not active, is rebalancing, or has a node about to go down; wait for that to end', observedGeneration: 1,
      phase: Running, startedAt: '2026-12-30T10:37:06Z', step: expanding, stepStartedAt: '2026-12-30T10:37:06.018813Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {readAt: '2026-12-30T10:36:54.524028Z', routes: [{confirmedAt: '2026-12-30T10:37:05.805950Z', hosts: [
            192.0.2.13, 192.0.2.14], node: 0c5a2adf-7926-45ea-9038-53cc1f7f9110}, {confirmedAt: '2026-12-30T10:37:05.805950Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 355530f7-47e7-4d51-8faf-0b1ccab8feec}, {confirmedAt: '2026-12-30T10:36:52.489139Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 5b7ebe06-76ac-4049-9559-6d02b3891c88}, {confirmedAt: '2026-12-30T10:36:52.489139Z',
          hosts: [192.0.2.11, 192.0.2.12], node: da3c3e5a-731b-4124-972c-aca5d4cf2376}]}}
- at: '2026-12-30T10:37:06.534720866Z'
  written: clusterOp
  clusterOp:
    metadata: {finalizers: [storage.simplyblock.io/storageclusterops-finalizer], name: op}
    spec: {action: expand, clusterRef: simplyblock-cluster}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:37:06.432718Z', sentAt: '2026-12-30T10:37:06.515149Z'}, clusterName: simplyblock-cluster,
      clusterUUID: 875328da-7556-474e-a5fd-4946a29ffd40, conditions: [{lastTransitionTime: '2026-12-30T10:37:05Z', message: '',
          observedGeneration: 1, reason: Applied, status: 'True', type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:37:05Z',
          message: 'expansion request sent, waiting for its effect', observedGeneration: 1, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:37:05Z', message: 'expansion request sent, waiting for its effect',
          observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '534', message: 'expansion
        request sent, waiting for its effect', observedGeneration: 1, phase: Running, startedAt: '2026-12-30T10:37:06Z', step: expanding,
      stepStartedAt: '2026-12-30T10:37:06.018813Z', triggered: true}
  cluster: {activeOpsRef: op, budget: {readAt: '2026-12-30T10:36:54.524028Z', routes: [{confirmedAt: '2026-12-30T10:37:05.805950Z', hosts: [
            192.0.2.13, 192.0.2.14], node: 0c5a2adf-7926-45ea-9038-53cc1f7f9110}, {confirmedAt: '2026-12-30T10:37:05.805950Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 355530f7-47e7-4d51-8faf-0b1ccab8feec}, {confirmedAt: '2026-12-30T10:36:52.489139Z',
          hosts: [192.0.2.12, 192.0.2.13], node: 5b7ebe06-76ac-4049-9559-6d02b3891c88}, {confirmedAt: '2026-12-30T10:36:52.489139Z',
          hosts: [192.0.2.11, 192.0.2.12], node: da3c3e5a-731b-4124-972c-aca5d4cf2376}]}}
