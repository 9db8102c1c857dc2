legend:
  d5772a41-6c0b-4f94-9310-0d165443e483: cluster
  1b942621-c917-4330-80cf-3deb7787c934: pool
  c04df63e-e938-4db1-a25f-6ffe68eace36: node of worker-1
  36b40349-35b1-4d4f-bf93-4939198bac74: node of worker-2
  6e0cd288-f6cd-4e00-b9dd-576760812e49: node of worker-3
  0ae2da6f-461d-4eea-b050-225eb96258af: node of worker-4
  pvc-9d97d8c0-f75d-4007-9c6a-fec715442b3d: PV
  fd05fb41-a68d-4043-b543-ef8e68b435c8: volume
  213f2109-1cd2-4ff8-a31e-e58d821efc1b: VolumeMigration UID
  439f0caf-c2c2-49cf-9a26-de0ac6368fa5: backend migration
  vmig-validate-439f0cafc2c249cf9a26-worker-5-d48d32ea: validation Job
moments:
- at: '2026-12-30T10:36:01.562534646Z'
  written: migration
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {abort: true, pvName: pvc-9d97d8c0-f75d-4007-9c6a-fec715442b3d, targetNodeUUID: 0ae2da6f-461d-4eea-b050-225eb96258af}
    status: {clusterUUID: d5772a41-6c0b-4f94-9310-0d165443e483, conditions: [{lastTransitionTime: '2026-12-30T10:36:00Z', message: 'rolling
            back (aborted by spec.abort): cancelling in the backend', observedGeneration: 2, reason: Progressing, status: 'False',
          type: Ready}, {lastTransitionTime: '2026-12-30T10:36:00Z', message: 'rolling back (aborted by spec.abort): cancelling
            in the backend', observedGeneration: 2, reason: Progressing, status: 'True', type: Reconciling}], connections: [{
          ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.14, keepAliveTmo: 4, nqn: 'nqn.2023-02.io.simplyblock:d5772a41-6c0b-4f94-9310-0d165443e483:lvol:fd05fb41-a68d-4043-b543-ef8e68b435c8',
          nrIoQueues: 3, port: 4428, reconnectDelay: 2, transport: tcp}, {ctrlLossTmo: 60, fastIOFailTmo: 8, ip: 192.0.2.11, keepAliveTmo: 4,
          nqn: 'nqn.2023-02.io.simplyblock:d5772a41-6c0b-4f94-9310-0d165443e483:lvol:fd05fb41-a68d-4043-b543-ef8e68b435c8', nrIoQueues: 3,
          port: 4428, reconnectDelay: 2, transport: tcp}], creationRevision: '449', memberCount: 1, message: 'rolling back (aborted
        by spec.abort): cancelling in the backend', migrationUUID: 439f0caf-c2c2-49cf-9a26-de0ac6368fa5, observedGeneration: 2,
      phase: Validating, poolUUID: 1b942621-c917-4330-80cf-3deb7787c934, prepare: {accepted: true, firstSentAt: '2026-12-30T10:36:01.244561Z',
        sentAt: '2026-12-30T10:36:01.370991Z'}, queued: true, rollback: {cause: aborted by spec.abort, then: Aborted}, sourceNodeUUID: c04df63e-e938-4db1-a25f-6ffe68eace36,
      startedAt: '2026-12-30T10:36:01Z', subsystemNQN: 'nqn.2023-02.io.simplyblock:d5772a41-6c0b-4f94-9310-0d165443e483:lvol:fd05fb41-a68d-4043-b543-ef8e68b435c8',
      validationJobs: [{jobName: vmig-validate-439f0cafc2c249cf9a26-worker-5-d48d32ea, node: worker-5.example.com}], volumeUUID: fd05fb41-a68d-4043-b543-ef8e68b435c8}
  cluster: {budget: {migrations: [{name: op, source: c04df63e-e938-4db1-a25f-6ffe68eace36, target: 0ae2da6f-461d-4eea-b050-225eb96258af,
          uid: 213f2109-1cd2-4ff8-a31e-e58d821efc1b, volume: fd05fb41-a68d-4043-b543-ef8e68b435c8}], readAt: '2026-12-30T10:36:00.724214Z',
      routes: [{confirmedAt: '2026-12-30T10:36:00.264390Z', hosts: [192.0.2.11, 192.0.2.14], node: 0ae2da6f-461d-4eea-b050-225eb96258af},
        {confirmedAt: '2026-12-30T10:36:00.264390Z', hosts: [192.0.2.12, 192.0.2.13], node: 36b40349-35b1-4d4f-bf93-4939198bac74},
        {confirmedAt: '2026-12-30T10:36:00.264390Z', hosts: [192.0.2.13, 192.0.2.14], node: 6e0cd288-f6cd-4e00-b9dd-576760812e49},
        {confirmedAt: '2026-12-30T10:36:00.264390Z', hosts: [192.0.2.11, 192.0.2.12], node: c04df63e-e938-4db1-a25f-6ffe68eace36}]}}
- at: '2026-12-30T10:36:01.975551467Z'
  written: migration
  migration:
    metadata: {finalizers: [ballast.simplyblock.io/restore-service], name: op}
    spec: {abort: true, pvName: pvc-9d97d8c0-f75d-4007-9c6a-fec715442b3d, targetNodeUUID: 0ae2da6f-461d-4eea-b050-225eb96258af}
    status: {clusterUUID: d5772a41-6c0b-4f94-9310-0d165443e483, completedAt: '2026-12-30T10:36:01Z', conditions: [{lastTransitionTime: '2026-12-30T10:36:00Z',
          message: aborted by spec.abort, observedGeneration: 2, reason: Aborted, status: 'False', type: Ready}, {lastTransitionTime: '2026-12-30T10:36:01Z',
          message: aborted by spec.abort, observedGeneration: 2, reason: Aborted, status: 'True', type: Stalled}], creationRevision: '449',
      memberCount: 1, message: aborted by spec.abort, migrationUUID: 439f0caf-c2c2-49cf-9a26-de0ac6368fa5, observedGeneration: 2,
      phase: Aborted, poolUUID: 1b942621-c917-4330-80cf-3deb7787c934, sourceNodeUUID: c04df63e-e938-4db1-a25f-6ffe68eace36, startedAt: '2026-12-30T10:36:01Z',
      subsystemNQN: 'nqn.2023-02.io.simplyblock:d5772a41-6c0b-4f94-9310-0d165443e483:lvol:fd05fb41-a68d-4043-b543-ef8e68b435c8',
      volumeUUID: fd05fb41-a68d-4043-b543-ef8e68b435c8}
  cluster: {budget: {migrations: [{name: op, source: c04df63e-e938-4db1-a25f-6ffe68eace36, target: 0ae2da6f-461d-4eea-b050-225eb96258af,
          uid: 213f2109-1cd2-4ff8-a31e-e58d821efc1b, volume: fd05fb41-a68d-4043-b543-ef8e68b435c8}], readAt: '2026-12-30T10:36:00.724214Z',
      routes: [{confirmedAt: '2026-12-30T10:36:00.264390Z', hosts: [192.0.2.11, 192.0.2.14], node: 0ae2da6f-461d-4eea-b050-225eb96258af},
        {confirmedAt: '2026-12-30T10:36:00.264390Z', hosts: [192.0.2.12, 192.0.2.13], node: 36b40349-35b1-4d4f-bf93-4939198bac74},
        {confirmedAt: '2026-12-30T10:36:00.264390Z', hosts: [192.0.2.13, 192.0.2.14], node: 6e0cd288-f6cd-4e00-b9dd-576760812e49},
        {confirmedAt: '2026-12-30T10:36:00.264390Z', hosts: [192.0.2.11, 192.0.2.12], node: c04df63e-e938-4db1-a25f-6ffe68eace36}]}}
