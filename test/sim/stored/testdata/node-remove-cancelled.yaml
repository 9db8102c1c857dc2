legend:
  31721641-2509-4a31-8ebc-bed1aeb26f7d: cluster
  0e42fde6-4f63-4f64-bb4f-e2192c97e49a: pool
  adafefb5-1a86-4c96-a736-4cabd5a383be: node of worker-1
  simplyblock-node-53357c: StorageNode of worker-1
  dd52fd64-e287-4ac7-b5a1-e1c3a435ea0b: node of worker-2
  717a51a2-8a85-4d45-8cdb-450724293d0d: node of worker-3
  67739f93-74bc-4bb4-b07f-c334069b8bbc: node of worker-4
  pvc-a0621b71-c00c-41cd-825a-72e2723f2be5: PV
  1fab1aa2-c858-4571-ac17-adc1e5c2feb9: volume
  2fe0373f-6deb-4478-9651-7f09b7f1773a: StorageNodeOps UID
  0ca0ad10-9ccf-4393-a03d-fec6e57b4366: VolumeMigration UID
  c0f0a16f-ab58-43ad-9e2c-875b3d418321: backend migration
  vmig-validate-c0f0a16fab5843ad9e2c-worker-5-dd8ed28b: validation Job
moments:
- at: '2026-12-30T10:30:17.904425128Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {call: {firstSentAt: '2026-12-30T10:30:17.862814Z', sentAt: '2026-12-30T10:30:17.862815Z'}, callNode: adafefb5-1a86-4c96-a736-4cabd5a383be,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:17.695075Z'}, claim: {intent: Remove, nodes: [
          adafefb5-1a86-4c96-a736-4cabd5a383be], since: '2026-12-30T10:30:15.913075Z'}, clusterName: simplyblock-cluster, clusterUUID: 31721641-2509-4a31-8ebc-bed1aeb26f7d,
      conditions: [{lastTransitionTime: '2026-12-30T10:30:15Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:15Z', message: 'moving volumes off the node: 0 done, 1 to
            go', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:15Z',
          message: 'moving volumes off the node: 0 done, 1 to go', observedGeneration: 1, reason: Progressing, status: 'True',
          type: Reconciling}], creationRevision: '486', disrupted: [adafefb5-1a86-4c96-a736-4cabd5a383be], message: 'moving volumes
        off the node: 0 done, 1 to go', nodeUUID: adafefb5-1a86-4c96-a736-4cabd5a383be, observedGeneration: 1, phase: Running,
      startedAt: '2026-12-30T10:30:15Z', step: ResumingAgain, stepStartedAt: '2026-12-30T10:30:17.818859Z', storageNode: simplyblock-node-53357c,
      subPhase: Migrating, triggered: true, volumesMigrated: 0, volumesPending: 1, workerNode: worker-1.example.com}
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], labels: {storage.simplyblock.io/drain-node: adafefb5-1a86-4c96-a736-4cabd5a383be},
      name: drain-adafefb5-pvc-a0621b71-c00c-41cd-825a-72e2723f2be5, ownerReferences: [{apiVersion: storage.simplyblock.io/v1alpha1,
          blockOwnerDeletion: true, controller: true, kind: StorageNodeOps, name: op, uid: 2fe0373f-6deb-4478-9651-7f09b7f1773a}]}
    spec: {pvName: pvc-a0621b71-c00c-41cd-825a-72e2723f2be5, targetNodeUUID: 67739f93-74bc-4bb4-b07f-c334069b8bbc}
    status: {clusterUUID: 31721641-2509-4a31-8ebc-bed1aeb26f7d, conditions: [{lastTransitionTime: '2026-12-30T10:30:16Z', message: 'the
            backend is copying; too late to abort, since cancelling a running copy could lose data', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:16Z', message: 'the backend is copying; too late
            to abort, since cancelling a running copy could lose data', observedGeneration: 2, reason: Progressing, status: 'True',
          type: Reconciling}], connections: [{ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.14, keepAliveTmo: 4, nqn: 'nqn.2023-02.io.simplyblock:31721641-2509-4a31-8ebc-bed1aeb26f7d:lvol:1fab1aa2-c858-4571-ac17-adc1e5c2feb9',
          nrIoQueues: 3, port: 4428, reconnectDelay: 2, transport: tcp}, {ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.11, keepAliveTmo: 4,
          nqn: 'nqn.2023-02.io.simplyblock:31721641-2509-4a31-8ebc-bed1aeb26f7d:lvol:1fab1aa2-c858-4571-ac17-adc1e5c2feb9', nrIoQueues: 3,
          port: 4428, reconnectDelay: 2, transport: tcp}], continue: {accepted: true, firstSentAt: '2026-12-30T10:30:17.553541Z',
        sentAt: '2026-12-30T10:30:17.694021Z'}, creationRevision: '501', memberCount: 1, message: 'the backend is copying; too
        late to abort, since cancelling a running copy could lose data', migrationUUID: c0f0a16f-ab58-43ad-9e2c-875b3d418321,
      observedGeneration: 2, phase: Running, poolUUID: 0e42fde6-4f63-4f64-bb4f-e2192c97e49a, prepare: {accepted: true, firstSentAt: '2026-12-30T10:30:17.145017Z',
        sentAt: '2026-12-30T10:30:17.217202Z'}, queued: true, sourceNodeUUID: adafefb5-1a86-4c96-a736-4cabd5a383be, startedAt: '2026-12-30T10:30:17Z',
      subsystemNQN: 'nqn.2023-02.io.simplyblock:31721641-2509-4a31-8ebc-bed1aeb26f7d:lvol:1fab1aa2-c858-4571-ac17-adc1e5c2feb9',
      validationJobs: [{jobName: vmig-validate-c0f0a16fab5843ad9e2c-worker-5-dd8ed28b, node: worker-5.example.com, succeeded: true}],
      volumeUUID: 1fab1aa2-c858-4571-ac17-adc1e5c2feb9}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 2fe0373f-6deb-4478-9651-7f09b7f1773a}, intent: Remove,
          nodes: [adafefb5-1a86-4c96-a736-4cabd5a383be], since: '2026-12-30T10:30:15.913075Z'}], migrations: [{name: drain-adafefb5-pvc-a0621b71-c00c-41cd-825a-72e2723f2be5,
          source: adafefb5-1a86-4c96-a736-4cabd5a383be, target: 67739f93-74bc-4bb4-b07f-c334069b8bbc, uid: 0ca0ad10-9ccf-4393-a03d-fec6e57b4366,
          volume: 1fab1aa2-c858-4571-ac17-adc1e5c2feb9}], readAt: '2026-12-30T10:30:16.880207Z', routes: [{confirmedAt: '2026-12-30T10:30:14.682943Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 67739f93-74bc-4bb4-b07f-c334069b8bbc}, {confirmedAt: '2026-12-30T10:30:14.682943Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 717a51a2-8a85-4d45-8cdb-450724293d0d}, {confirmedAt: '2026-12-30T10:30:14.682943Z',
          hosts: [192.0.2.11, 192.0.2.12], node: adafefb5-1a86-4c96-a736-4cabd5a383be}, {confirmedAt: '2026-12-30T10:30:14.682943Z',
          hosts: [192.0.2.12, 192.0.2.13], node: dd52fd64-e287-4ac7-b5a1-e1c3a435ea0b}]}}
  nodeLocks: {simplyblock-node-53357c: op}
- at: '2026-12-30T10:30:18.064650512Z'
  written: nodeOp
  nodeOp:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {action: remove, storageNodeRef: simplyblock-node-53357c}
    status: {call: {accepted: true, firstSentAt: '2026-12-30T10:30:17.862814Z', sentAt: '2026-12-30T10:30:18.004574Z'}, callNode: adafefb5-1a86-4c96-a736-4cabd5a383be,
      cancellation: {cause: the operation was deleted, since: '2026-12-30T10:30:17.695075Z'}, claim: {intent: Remove, nodes: [
          adafefb5-1a86-4c96-a736-4cabd5a383be], since: '2026-12-30T10:30:15.913075Z'}, clusterName: simplyblock-cluster, clusterUUID: 31721641-2509-4a31-8ebc-bed1aeb26f7d,
      conditions: [{lastTransitionTime: '2026-12-30T10:30:15Z', message: '', observedGeneration: 2, reason: Applied, status: 'True',
          type: SpecApplied}, {lastTransitionTime: '2026-12-30T10:30:15Z', message: 'restoring service before ending: resume request
            sent, waiting for its effect', observedGeneration: 2, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:15Z',
          message: 'restoring service before ending: resume request sent, waiting for its effect', observedGeneration: 2, reason: Progressing,
          status: 'True', type: Reconciling}], creationRevision: '486', disrupted: [adafefb5-1a86-4c96-a736-4cabd5a383be], message: 'restoring
        service before ending: resume request sent, waiting for its effect', nodeUUID: adafefb5-1a86-4c96-a736-4cabd5a383be, observedGeneration: 2,
      phase: Running, startedAt: '2026-12-30T10:30:15Z', step: ResumingAgain, stepStartedAt: '2026-12-30T10:30:17.818859Z', storageNode: simplyblock-node-53357c,
      subPhase: Migrating, triggered: true, volumesMigrated: 0, volumesPending: 1, workerNode: worker-1.example.com}
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], labels: {storage.simplyblock.io/drain-node: adafefb5-1a86-4c96-a736-4cabd5a383be},
      name: drain-adafefb5-pvc-a0621b71-c00c-41cd-825a-72e2723f2be5, ownerReferences: [{apiVersion: storage.simplyblock.io/v1alpha1,
          blockOwnerDeletion: true, controller: true, kind: StorageNodeOps, name: op, uid: 2fe0373f-6deb-4478-9651-7f09b7f1773a}]}
    spec: {pvName: pvc-a0621b71-c00c-41cd-825a-72e2723f2be5, targetNodeUUID: 67739f93-74bc-4bb4-b07f-c334069b8bbc}
    status: {clusterUUID: 31721641-2509-4a31-8ebc-bed1aeb26f7d, conditions: [{lastTransitionTime: '2026-12-30T10:30:16Z', message: 'the
            backend is copying; too late to abort, since cancelling a running copy could lose data', observedGeneration: 2, reason: Progressing,
          status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:30:16Z', message: 'the backend is copying; too late
            to abort, since cancelling a running copy could lose data', observedGeneration: 2, reason: Progressing, status: 'True',
          type: Reconciling}], connections: [{ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.14, keepAliveTmo: 4, nqn: 'nqn.2023-02.io.simplyblock:31721641-2509-4a31-8ebc-bed1aeb26f7d:lvol:1fab1aa2-c858-4571-ac17-adc1e5c2feb9',
          nrIoQueues: 3, port: 4428, reconnectDelay: 2, transport: tcp}, {ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.11, keepAliveTmo: 4,
          nqn: 'nqn.2023-02.io.simplyblock:31721641-2509-4a31-8ebc-bed1aeb26f7d:lvol:1fab1aa2-c858-4571-ac17-adc1e5c2feb9', nrIoQueues: 3,
          port: 4428, reconnectDelay: 2, transport: tcp}], continue: {accepted: true, firstSentAt: '2026-12-30T10:30:17.553541Z',
        sentAt: '2026-12-30T10:30:17.694021Z'}, creationRevision: '501', memberCount: 1, message: 'the backend is copying; too
        late to abort, since cancelling a running copy could lose data', migrationUUID: c0f0a16f-ab58-43ad-9e2c-875b3d418321,
      observedGeneration: 2, phase: Running, poolUUID: 0e42fde6-4f63-4f64-bb4f-e2192c97e49a, prepare: {accepted: true, firstSentAt: '2026-12-30T10:30:17.145017Z',
        sentAt: '2026-12-30T10:30:17.217202Z'}, queued: true, sourceNodeUUID: adafefb5-1a86-4c96-a736-4cabd5a383be, startedAt: '2026-12-30T10:30:17Z',
      subsystemNQN: 'nqn.2023-02.io.simplyblock:31721641-2509-4a31-8ebc-bed1aeb26f7d:lvol:1fab1aa2-c858-4571-ac17-adc1e5c2feb9',
      validationJobs: [{jobName: vmig-validate-c0f0a16fab5843ad9e2c-worker-5-dd8ed28b, node: worker-5.example.com, succeeded: true}],
      volumeUUID: 1fab1aa2-c858-4571-ac17-adc1e5c2feb9}
  cluster: {budget: {claims: [{granted: true, holder: {kind: StorageNodeOps, name: op, uid: 2fe0373f-6deb-4478-9651-7f09b7f1773a}, intent: Remove,
          nodes: [adafefb5-1a86-4c96-a736-4cabd5a383be], since: '2026-12-30T10:30:15.913075Z'}], migrations: [{name: drain-adafefb5-pvc-a0621b71-c00c-41cd-825a-72e2723f2be5,
          source: adafefb5-1a86-4c96-a736-4cabd5a383be, target: 67739f93-74bc-4bb4-b07f-c334069b8bbc, uid: 0ca0ad10-9ccf-4393-a03d-fec6e57b4366,
          volume: 1fab1aa2-c858-4571-ac17-adc1e5c2feb9}], readAt: '2026-12-30T10:30:16.880207Z', routes: [{confirmedAt: '2026-12-30T10:30:14.682943Z',
          hosts: [192.0.2.11, 192.0.2.14], node: 67739f93-74bc-4bb4-b07f-c334069b8bbc}, {confirmedAt: '2026-12-30T10:30:14.682943Z',
          hosts: [192.0.2.13, 192.0.2.14], node: 717a51a2-8a85-4d45-8cdb-450724293d0d}, {confirmedAt: '2026-12-30T10:30:14.682943Z',
          hosts: [192.0.2.11, 192.0.2.12], node: adafefb5-1a86-4c96-a736-4cabd5a383be}, {confirmedAt: '2026-12-30T10:30:14.682943Z',
          hosts: [192.0.2.12, 192.0.2.13], node: dd52fd64-e287-4ac7-b5a1-e1c3a435ea0b}]}}
  nodeLocks: {simplyblock-node-53357c: op}
