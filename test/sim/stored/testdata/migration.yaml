legend:
  b476ce85-26e0-400e-9ad1-be0053c6111e: cluster
  8976063f-d85d-4e96-b694-4e91de1fd3b5: pool
  656f5ecf-ac3e-4c48-8347-3109c73ac4c9: node of worker-1
  7b705c0e-cdd6-43d1-8e64-58f800453908: node of worker-2
  ec2631fa-11d6-461d-9391-aca02b1a9d6e: node of worker-3
  d869a9fb-0ba3-4df5-964a-f736f670256b: node of worker-4
  pvc-4cd3388b-43d7-46f9-b196-73a8c558c697: PV
  78ba5566-4470-49a9-bb66-93addf3e2ee0: volume
  228f8d79-a0b7-42c0-bf57-bb3729debbe1: VolumeMigration UID
  12789b4c-bbbc-44aa-bcf3-f79283dc1a6e: backend migration
  vmig-validate-12789b4cbbbc44aabcf3-worker-5-46f2093e: validation Job
moments:
- at: '2026-12-30T10:35:46.191923508Z'
  written: migration
  migration:
    metadata: {name: op}
    spec: {pvName: pvc-4cd3388b-43d7-46f9-b196-73a8c558c697, targetNodeUUID: d869a9fb-0ba3-4df5-964a-f736f670256b}
    status: {clusterUUID: b476ce85-26e0-400e-9ad1-be0053c6111e, conditions: [{lastTransitionTime: '2026-12-30T10:35:46Z', message: 'queued;
            at most 16 migrations run at once, 8 per node', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:35:46Z', message: 'queued; at most 16 migrations run at once, 8 per node', observedGeneration: 1,
          reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '458', memberCount: 1, message: 'queued;
        at most 16 migrations run at once, 8 per node', observedGeneration: 1, phase: Pending, poolUUID: 8976063f-d85d-4e96-b694-4e91de1fd3b5,
      queued: true, sourceNodeUUID: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9, subsystemNQN: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0',
      volumeUUID: 78ba5566-4470-49a9-bb66-93addf3e2ee0}
  cluster: {budget: {readAt: '2026-12-30T10:35:45.700540Z', routes: [{confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11,
            192.0.2.12], node: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9}, {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [
            192.0.2.12, 192.0.2.13], node: 7b705c0e-cdd6-43d1-8e64-58f800453908}, {confirmedAt: '2026-12-30T10:35:45.486405Z',
          hosts: [192.0.2.11, 192.0.2.14], node: d869a9fb-0ba3-4df5-964a-f736f670256b}, {confirmedAt: '2026-12-30T10:35:45.486405Z',
          hosts: [192.0.2.13, 192.0.2.14], node: ec2631fa-11d6-461d-9391-aca02b1a9d6e}]}}
- at: '2026-12-30T10:35:46.419850631Z'
  written: migration
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {pvName: pvc-4cd3388b-43d7-46f9-b196-73a8c558c697, targetNodeUUID: d869a9fb-0ba3-4df5-964a-f736f670256b}
    status: {clusterUUID: b476ce85-26e0-400e-9ad1-be0053c6111e, conditions: [{lastTransitionTime: '2026-12-30T10:35:46Z', message: 'queued;
            at most 16 migrations run at once, 8 per node', observedGeneration: 1, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:35:46Z', message: 'queued; at most 16 migrations run at once, 8 per node', observedGeneration: 1,
          reason: Progressing, status: 'True', type: Reconciling}], creationRevision: '458', memberCount: 1, message: 'queued;
        at most 16 migrations run at once, 8 per node', observedGeneration: 1, phase: Pending, poolUUID: 8976063f-d85d-4e96-b694-4e91de1fd3b5,
      prepare: {firstSentAt: '2026-12-30T10:35:46.398799Z', sentAt: '2026-12-30T10:35:46.398800Z'}, queued: true, sourceNodeUUID: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9,
      subsystemNQN: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0',
      volumeUUID: 78ba5566-4470-49a9-bb66-93addf3e2ee0}
  cluster: {budget: {migrations: [{name: op, source: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9, target: d869a9fb-0ba3-4df5-964a-f736f670256b,
          uid: 228f8d79-a0b7-42c0-bf57-bb3729debbe1, volume: 78ba5566-4470-49a9-bb66-93addf3e2ee0}], readAt: '2026-12-30T10:35:46.149580Z',
      routes: [{confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11, 192.0.2.12], node: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.12, 192.0.2.13], node: 7b705c0e-cdd6-43d1-8e64-58f800453908},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11, 192.0.2.14], node: d869a9fb-0ba3-4df5-964a-f736f670256b},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.13, 192.0.2.14], node: ec2631fa-11d6-461d-9391-aca02b1a9d6e}]}}
- at: '2026-12-30T10:35:46.533253266Z'
  written: migration
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {pvName: pvc-4cd3388b-43d7-46f9-b196-73a8c558c697, targetNodeUUID: d869a9fb-0ba3-4df5-964a-f736f670256b}
    status: {clusterUUID: b476ce85-26e0-400e-9ad1-be0053c6111e, conditions: [{lastTransitionTime: '2026-12-30T10:35:46Z', message: connecting
            the new paths on worker-5.example.com, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:35:46Z', message: connecting the new paths on worker-5.example.com, observedGeneration: 1,
          reason: Progressing, status: 'True', type: Reconciling}], connections: [{ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.14,
          keepAliveTmo: 4, nqn: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0',
          nrIoQueues: 3, port: 4428, reconnectDelay: 2, transport: tcp}, {ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.11, keepAliveTmo: 4,
          nqn: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0', nrIoQueues: 3,
          port: 4428, reconnectDelay: 2, transport: tcp}], creationRevision: '458', memberCount: 1, message: connecting the new
        paths on worker-5.example.com, migrationUUID: 12789b4c-bbbc-44aa-bcf3-f79283dc1a6e, observedGeneration: 1, phase: Validating,
      poolUUID: 8976063f-d85d-4e96-b694-4e91de1fd3b5, prepare: {accepted: true, firstSentAt: '2026-12-30T10:35:46.398799Z', sentAt: '2026-12-30T10:35:46.507917Z'},
      queued: true, sourceNodeUUID: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9, startedAt: '2026-12-30T10:35:46Z', subsystemNQN: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0',
      validationJobs: [{jobName: vmig-validate-12789b4cbbbc44aabcf3-worker-5-46f2093e, node: worker-5.example.com}], volumeUUID: 78ba5566-4470-49a9-bb66-93addf3e2ee0}
  cluster: {budget: {migrations: [{name: op, source: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9, target: d869a9fb-0ba3-4df5-964a-f736f670256b,
          uid: 228f8d79-a0b7-42c0-bf57-bb3729debbe1, volume: 78ba5566-4470-49a9-bb66-93addf3e2ee0}], readAt: '2026-12-30T10:35:46.149580Z',
      routes: [{confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11, 192.0.2.12], node: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.12, 192.0.2.13], node: 7b705c0e-cdd6-43d1-8e64-58f800453908},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11, 192.0.2.14], node: d869a9fb-0ba3-4df5-964a-f736f670256b},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.13, 192.0.2.14], node: ec2631fa-11d6-461d-9391-aca02b1a9d6e}]}}
- at: '2026-12-30T10:35:46.877588781Z'
  written: migration
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {pvName: pvc-4cd3388b-43d7-46f9-b196-73a8c558c697, targetNodeUUID: d869a9fb-0ba3-4df5-964a-f736f670256b}
    status: {clusterUUID: b476ce85-26e0-400e-9ad1-be0053c6111e, conditions: [{lastTransitionTime: '2026-12-30T10:35:46Z', message: connecting
            the new paths on worker-5.example.com, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready},
        {lastTransitionTime: '2026-12-30T10:35:46Z', message: connecting the new paths on worker-5.example.com, observedGeneration: 1,
          reason: Progressing, status: 'True', type: Reconciling}], connections: [{ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.14,
          keepAliveTmo: 4, nqn: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0',
          nrIoQueues: 3, port: 4428, reconnectDelay: 2, transport: tcp}, {ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.11, keepAliveTmo: 4,
          nqn: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0', nrIoQueues: 3,
          port: 4428, reconnectDelay: 2, transport: tcp}], continue: {firstSentAt: '2026-12-30T10:35:46.865423Z', sentAt: '2026-12-30T10:35:46.865424Z'},
      creationRevision: '458', memberCount: 1, message: connecting the new paths on worker-5.example.com, migrationUUID: 12789b4c-bbbc-44aa-bcf3-f79283dc1a6e,
      observedGeneration: 1, phase: Validating, poolUUID: 8976063f-d85d-4e96-b694-4e91de1fd3b5, prepare: {accepted: true, firstSentAt: '2026-12-30T10:35:46.398799Z',
        sentAt: '2026-12-30T10:35:46.507917Z'}, queued: true, sourceNodeUUID: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9, startedAt: '2026-12-30T10:35:46Z',
      subsystemNQN: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0',
      validationJobs: [{jobName: vmig-validate-12789b4cbbbc44aabcf3-worker-5-46f2093e, node: worker-5.example.com, succeeded: true}],
      volumeUUID: 78ba5566-4470-49a9-bb66-93addf3e2ee0}
  cluster: {budget: {migrations: [{name: op, source: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9, target: d869a9fb-0ba3-4df5-964a-f736f670256b,
          uid: 228f8d79-a0b7-42c0-bf57-bb3729debbe1, volume: 78ba5566-4470-49a9-bb66-93addf3e2ee0}], readAt: '2026-12-30T10:35:46.149580Z',
      routes: [{confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11, 192.0.2.12], node: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.12, 192.0.2.13], node: 7b705c0e-cdd6-43d1-8e64-58f800453908},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11, 192.0.2.14], node: d869a9fb-0ba3-4df5-964a-f736f670256b},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.13, 192.0.2.14], node: ec2631fa-11d6-461d-9391-aca02b1a9d6e}]}}
- at: '2026-12-30T10:35:47.01048582Z'
  written: migration
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {pvName: pvc-4cd3388b-43d7-46f9-b196-73a8c558c697, targetNodeUUID: d869a9fb-0ba3-4df5-964a-f736f670256b}
    status: {clusterUUID: b476ce85-26e0-400e-9ad1-be0053c6111e, conditions: [{lastTransitionTime: '2026-12-30T10:35:46Z', message: the
            backend is copying, observedGeneration: 1, reason: Progressing, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:35:46Z',
          message: the backend is copying, observedGeneration: 1, reason: Progressing, status: 'True', type: Reconciling}], connections: [
        {ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.14, keepAliveTmo: 4, nqn: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0',
          nrIoQueues: 3, port: 4428, reconnectDelay: 2, transport: tcp}, {ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.11, keepAliveTmo: 4,
          nqn: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0', nrIoQueues: 3,
          port: 4428, reconnectDelay: 2, transport: tcp}], continue: {accepted: true, firstSentAt: '2026-12-30T10:35:46.865423Z',
        sentAt: '2026-12-30T10:35:46.996965Z'}, creationRevision: '458', memberCount: 1, message: the backend is copying, migrationUUID: 12789b4c-bbbc-44aa-bcf3-f79283dc1a6e,
      observedGeneration: 1, phase: Running, poolUUID: 8976063f-d85d-4e96-b694-4e91de1fd3b5, prepare: {accepted: true, firstSentAt: '2026-12-30T10:35:46.398799Z',
        sentAt: '2026-12-30T10:35:46.507917Z'}, queued: true, sourceNodeUUID: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9, startedAt: '2026-12-30T10:35:46Z',
      subsystemNQN: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0',
      validationJobs: [{jobName: vmig-validate-12789b4cbbbc44aabcf3-worker-5-46f2093e, node: worker-5.example.com, succeeded: true}],
      volumeUUID: 78ba5566-4470-49a9-bb66-93addf3e2ee0}
  cluster: {budget: {migrations: [{name: op, source: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9, target: d869a9fb-0ba3-4df5-964a-f736f670256b,
          uid: 228f8d79-a0b7-42c0-bf57-bb3729debbe1, volume: 78ba5566-4470-49a9-bb66-93addf3e2ee0}], readAt: '2026-12-30T10:35:46.149580Z',
      routes: [{confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11, 192.0.2.12], node: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.12, 192.0.2.13], node: 7b705c0e-cdd6-43d1-8e64-58f800453908},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11, 192.0.2.14], node: d869a9fb-0ba3-4df5-964a-f736f670256b},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.13, 192.0.2.14], node: ec2631fa-11d6-461d-9391-aca02b1a9d6e}]}}
- at: '2026-12-30T10:35:48.23885269Z'
  written: migration
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {pvName: pvc-4cd3388b-43d7-46f9-b196-73a8c558c697, targetNodeUUID: d869a9fb-0ba3-4df5-964a-f736f670256b}
    status: {clusterUUID: b476ce85-26e0-400e-9ad1-be0053c6111e, completedAt: '2026-12-30T10:35:48Z', conditions: [{lastTransitionTime: '2026-12-30T10:35:48Z',
          message: the volume is on worker-4_8084 (d869a9fb), observedGeneration: 1, reason: Succeeded, status: 'True', type: Ready}],
      creationRevision: '458', memberCount: 1, message: the volume is on worker-4_8084 (d869a9fb), migrationUUID: 12789b4c-bbbc-44aa-bcf3-f79283dc1a6e,
      observedGeneration: 1, phase: Completed, poolUUID: 8976063f-d85d-4e96-b694-4e91de1fd3b5, progress: 2/2, sourceNodeUUID: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9,
      startedAt: '2026-12-30T10:35:46Z', subsystemNQN: 'nqn.2023-02.io.simplyblock:b476ce85-26e0-400e-9ad1-be0053c6111e:lvol:78ba5566-4470-49a9-bb66-93addf3e2ee0',
      volumeUUID: 78ba5566-4470-49a9-bb66-93addf3e2ee0}
  cluster: {budget: {migrations: [{name: op, source: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9, target: d869a9fb-0ba3-4df5-964a-f736f670256b,
          uid: 228f8d79-a0b7-42c0-bf57-bb3729debbe1, volume: 78ba5566-4470-49a9-bb66-93addf3e2ee0}], readAt: '2026-12-30T10:35:46.149580Z',
      routes: [{confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11, 192.0.2.12], node: 656f5ecf-ac3e-4c48-8347-3109c73ac4c9},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.12, 192.0.2.13], node: 7b705c0e-cdd6-43d1-8e64-58f800453908},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.11, 192.0.2.14], node: d869a9fb-0ba3-4df5-964a-f736f670256b},
        {confirmedAt: '2026-12-30T10:35:45.486405Z', hosts: [192.0.2.13, 192.0.2.14], node: ec2631fa-11d6-461d-9391-aca02b1a9d6e}]}}
