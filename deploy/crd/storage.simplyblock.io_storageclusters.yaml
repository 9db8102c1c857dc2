---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: storageclusters.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: StorageCluster
    listKind: StorageClusterList
    plural: storageclusters
    singular: storagecluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .status.uuid
      name: UUID
      type: string
    - jsonPath: .status.configured
      name: Configured
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: StorageCluster is a simplyblock storage cluster.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: StorageClusterSpec describes a simplyblock cluster. The backend
              takes most of it only at creation.
            properties:
              action:
                description: |-
                  Action is how simplyblock's operator 26.3 takes a cluster action. Ballast keeps the field, but
                  acts only on a StorageClusterOps.
                enum:
                - activate
                - expand
                - shutdown
                - start
                - restart
                - node-recycle
                type: string
              backup:
                description: Backup names the S3 store for backups.
                properties:
                  credentialsSecretRef:
                    description: CredentialsSecretRef names a Secret with the keys
                      access_key_id and secret_access_key.
                    properties:
                      name:
                        maxLength: 4096
                        type: string
                    required:
                    - name
                    type: object
                  localEndpoint:
                    description: LocalEndpoint is the URL of the S3 store.
                    maxLength: 4096
                    pattern: ^https?://[a-zA-Z0-9.-]+(:[0-9]{1,5})?(/.*)?$
                    type: string
                  localTesting:
                    description: LocalTesting is passed on as local_testing.
                    type: boolean
                  secondaryTarget:
                    description: SecondaryTarget is passed on as secondary_target.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  snapshotBackups:
                    description: SnapshotBackups is passed on as snapshot_backups.
                    type: boolean
                  withCompression:
                    description: WithCompression is passed on as with_compression.
                    type: boolean
                required:
                - credentialsSecretRef
                type: object
              clientDataIfname:
                description: ClientDataIfname is the interface that clients use for
                  data.
                maxLength: 4096
                type: string
              criticalThreshold:
                description: CriticalThreshold is the usage at which the backend refuses
                  writes or new volumes.
                properties:
                  capacity:
                    description: Capacity applies to the bytes in use.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  provisionedCapacity:
                    description: ProvisionedCapacity applies to the sum of volume
                      sizes, and may exceed 100.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                type: object
              deletionPolicy:
                description: 'DeletionPolicy Delete also deletes the backend''s cluster,
                  if that is empty. Default: Retain.'
                enum:
                - Retain
                - Delete
                type: string
              drainDeadlineSeconds:
                description: |-
                  DrainDeadlineSeconds is how long the platform waits for a drain before it fails the upgrade
                  or takes the worker anyway. Ballast warns before that, but does not give way.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              enableFailureDomains:
                description: EnableFailureDomains spreads data over failure domains.
                  Every worker then needs one.
                type: boolean
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              enableNodeAffinity:
                description: EnableNodeAffinity keeps a volume's data near its node.
                type: boolean
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              fabricType:
                description: 'FabricType is the NVMe-oF transport. Default: tcp.'
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              hashicorpVaultSettings:
                description: HashicorpVaultSettings names the Vault that keeps encryption
                  keys.
                properties:
                  baseURL:
                    description: BaseURL must use https; the backend refuses http.
                    maxLength: 4096
                    pattern: ^https?://[a-zA-Z0-9.-]+(:[0-9]{1,5})?(/.*)?$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              maxConcurrentWorkerRestarts:
                description: |-
                  MaxConcurrentWorkerRestarts is the number of workers that drains may have down or
                  resyncing at once. Default: 1. It never lifts what the safety budget allows.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              maxHugePagesSize:
                description: MaxHugePagesSize is the huge-page memory of each node,
                  such as 16Gi. A bare number means GB.
                maxLength: 4096
                type: string
              maxSubsystemCount:
                description: MaxSubsystemCount is the number of NVMe-oF subsystems
                  that each node can serve.
                format: int32
                maximum: 75
                minimum: 10
                type: integer
              nodeManagerFeatures:
                description: NodeManagerFeatures switches Node Guard on.
                properties:
                  nodeGuard:
                    description: |-
                      NodeGuard, even if empty, runs a guard on each storage worker and releases a worker only
                      while volumes have replicas. Options: MINIMUM_REPLICAS=<n> (default 1) and
                      WATCH_ALL_VOLUMES=<true|false> (default false), separated by commas.
                    maxLength: 128
                    type: string
                    x-kubernetes-validations:
                    - messageExpression: '''option "'' + self.split('','').filter(o,
                        !o.matches(''^ *(MINIMUM_REPLICAS *= *[0-9]{1,3}|WATCH_ALL_VOLUMES
                        *= *(?i:true|false))? *$''))[0] + ''" is unknown or malformed;
                        use MINIMUM_REPLICAS=<number> and WATCH_ALL_VOLUMES=<true|false>,
                        separated by commas'''
                      rule: self.split(',').all(o, o.matches('^ *(MINIMUM_REPLICAS
                        *= *[0-9]{1,3}|WATCH_ALL_VOLUMES *= *(?i:true|false))? *$'))
                  terminationGracePeriodSeconds:
                    description: 'TerminationGracePeriodSeconds is how long a deleted
                      guard may hold on. Default: one day.'
                    format: int64
                    minimum: 1
                    type: integer
                type: object
              nodeRecycle:
                description: NodeRecycle belongs to Action, and has no effect either.
                properties:
                  refreshSNodeAPI:
                    description: RefreshSNodeAPI replaces each worker's storage-node
                      pod while its nodes are down.
                    type: boolean
                type: object
              nvmfBasePort:
                description: 'NVMfBasePort is the first port for NVMe-oF. Default:
                  4420.'
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              rpcBasePort:
                description: 'RPCBasePort is the first port for SPDK''s RPC. Default:
                  8080.'
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              snodeApiPort:
                description: 'SNodeAPIPort is passed to the backend, but the storage-node
                  pod listens on 5000 regardless. Default: 50001.'
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              stripe:
                description: 'Stripe is the erasure coding scheme. Default: 1+1.'
                properties:
                  dataChunks:
                    description: 'DataChunks is the number of data chunks in a stripe.
                      Default: 1.'
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  parityChunks:
                    description: ParityChunks is the number of hosts that the cluster
                      can lose at once.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
                - message: dataChunks+parityChunks must be one of 1+0, 1+1, 2+1, 4+1,
                    1+2, 2+2 and 4+2
                  rule: '[has(self.dataChunks) ? self.dataChunks : 1, has(self.parityChunks)
                    ? self.parityChunks : 1] in [[1,0],[1,1],[2,1],[4,1],[1,2],[2,2],[4,2]]'
              vcpuCount:
                description: VCPUCount is the number of SPDK cores of each node.
                format: int32
                maximum: 2147483647
                minimum: 6
                type: integer
              volumeAutoPlacement:
                description: VolumeAutoPlacement configures automatic rebalancing.
                properties:
                  defaultCoolDownSeconds:
                    description: 'DefaultCoolDownSeconds is how long a volume stays
                      after a migration. Default: 600.'
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  enabled:
                    description: 'Enabled switches rebalancing on. It needs latencyBenchmarkEnabled.
                      Default: false.'
                    type: boolean
                  evaluationInterval:
                    description: 'EvaluationInterval is the time between cycles. Default:
                      60s.'
                    maxLength: 4096
                    type: string
                  imbalanceThreshold:
                    description: 'ImbalanceThreshold is the percentage above its baseline
                      latency at which a node is hot. Default: 80.'
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  iopsWeight:
                    description: 'IOPSWeight is what one operation a second adds to
                      a volume''s score. Default: 1.'
                    type: number
                  latencyBenchmarkEnabled:
                    description: 'LatencyBenchmarkEnabled has each node''s latency
                      probed. Default: false.'
                    type: boolean
                  latencyBenchmarkInterval:
                    description: 'LatencyBenchmarkInterval is the time between a node''s
                      probes. Default: 5m.'
                    maxLength: 4096
                    type: string
                  maxVolumeMigrationsPerCycle:
                    description: 'MaxVolumeMigrationsPerCycle counts each volume of
                      a shared subsystem. Default: 10.'
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  metricsBackend:
                    description: 'MetricsBackend is where the volumes'' I/O is read.
                      Default: prometheus.'
                    enum:
                    - controlplane
                    - prometheus
                    - uniform
                    type: string
                  migrationEnabled:
                    description: 'MigrationEnabled false makes a dry run, which plans
                      but moves nothing. Default: true.'
                    type: boolean
                  minHotColdDifferencePct:
                    description: 'MinHotColdDifferencePct is how many points a target
                      must be below the source. Default: 20.'
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  prometheusURL:
                    description: PrometheusURL is required for the prometheus backend.
                    maxLength: 4096
                    type: string
                  storageNodeCandidateCount:
                    description: 'StorageNodeCandidateCount is how many of the hottest
                      nodes a cycle tries to relieve. Default: 3.'
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  throughputWeight:
                    description: 'ThroughputWeight is what one MB a second adds to
                      it. Default: 0.1.'
                    type: number
                type: object
              volumeMigrationSettings:
                description: VolumeMigrationSettings governs all VolumeMigrations
                  of this cluster.
                properties:
                  dataRealignment:
                    description: DataRealignment configures the backend's rebalance
                      after volumes have moved.
                    properties:
                      enabled:
                        description: 'Enabled false stops all realignments, requested
                          ones too. Default: true.'
                        type: boolean
                      interval:
                        description: 'Interval is the least time between two of them.
                          Default: 10m.'
                        maxLength: 4096
                        type: string
                      minMoves:
                        description: 'MinMoves is how many volume moves call for one.
                          Default: 1.'
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                    type: object
                  enabled:
                    description: 'Enabled false leaves new VolumeMigrations Pending.
                      Default: true.'
                    type: boolean
                  maxConcurrent:
                    description: 'MaxConcurrent is the number of migrations that may
                      run in the cluster. Default: 16.'
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  maxConcurrentPerNode:
                    description: 'MaxConcurrentPerNode is the number that may have
                      one node as source or target. Default: 8.'
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  rebalancerImage:
                    description: RebalancerImage names simplyblock's helper image.
                      Ballast's Jobs run Ballast's own.
                    maxLength: 4096
                    type: string
                type: object
              warningThreshold:
                description: WarningThreshold is the usage at which the backend warns.
                properties:
                  capacity:
                    description: Capacity applies to the bytes in use.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  provisionedCapacity:
                    description: ProvisionedCapacity applies to the sum of volume
                      sizes, and may exceed 100.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                type: object
            required:
            - maxSubsystemCount
            - vcpuCount
            type: object
            x-kubernetes-validations:
            - fieldPath: .enableFailureDomains
              message: enableFailureDomains cannot be removed once set
              rule: '!has(oldSelf.enableFailureDomains) || has(self.enableFailureDomains)'
            - fieldPath: .enableNodeAffinity
              message: enableNodeAffinity cannot be removed once set
              rule: '!has(oldSelf.enableNodeAffinity) || has(self.enableNodeAffinity)'
            - fieldPath: .fabricType
              message: fabricType cannot be removed once set
              rule: '!has(oldSelf.fabricType) || has(self.fabricType)'
            - fieldPath: .hashicorpVaultSettings
              message: hashicorpVaultSettings cannot be removed once set
              rule: '!has(oldSelf.hashicorpVaultSettings) || has(self.hashicorpVaultSettings)'
            - fieldPath: .nvmfBasePort
              message: nvmfBasePort cannot be removed once set
              rule: '!has(oldSelf.nvmfBasePort) || has(self.nvmfBasePort)'
            - fieldPath: .rpcBasePort
              message: rpcBasePort cannot be removed once set
              rule: '!has(oldSelf.rpcBasePort) || has(self.rpcBasePort)'
            - fieldPath: .snodeApiPort
              message: snodeApiPort cannot be removed once set
              rule: '!has(oldSelf.snodeApiPort) || has(self.snodeApiPort)'
            - fieldPath: .stripe
              message: stripe cannot be removed once set
              rule: '!has(oldSelf.stripe) || has(self.stripe)'
          status:
            default:
              observedGeneration: -1
            description: StorageClusterStatus mirrors the backend's cluster and holds
              the safety budget's ledger.
            properties:
              actionStatus:
                description: ActionStatus is what simplyblock's operator 26.3 recorded
                  of spec.action. Ballast never changes it.
                properties:
                  action:
                    type: string
                  message:
                    type: string
                  nodeUUID:
                    type: string
                  observedGeneration:
                    format: int64
                    type: integer
                  state:
                    description: State is running, success or failed.
                    type: string
                  subPhase:
                    type: string
                  triggered:
                    type: boolean
                  updatedAt:
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  volumesMigrated:
                    type: integer
                  volumesPending:
                    type: integer
                type: object
              activation:
                description: Activation is set while Ballast waits for the first activation.
                properties:
                  attempts:
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  requestedAt:
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                required:
                - attempts
                - requestedAt
                type: object
              activeOpsRef:
                description: ActiveOpsRef names the cluster-wide operation that is
                  running.
                type: string
              backupKeys:
                description: BackupKeys is a fingerprint of the S3 keys that the backend
                  holds.
                type: string
              backupSource:
                description: BackupSource is set while the cluster restores another
                  cluster's backups.
                properties:
                  clusterUUID:
                    description: ClusterUUID is the other cluster's.
                    type: string
                  message:
                    description: Message says what the phase waits for.
                    type: string
                  phase:
                    description: SourcePhase is how far a cluster has turned to another
                      cluster's bucket.
                    type: string
                required:
                - clusterUUID
                - phase
                type: object
              budget:
                description: Budget is the ledger of who may disrupt the cluster now,
                  and who waits.
                properties:
                  charges:
                    description: Charges are the nodes that are down, or not yet back
                      in sync.
                    items:
                      description: Charge is a node that counts against the budget.
                      properties:
                        calmSince:
                          description: CalmSince is when the node first looked in
                            sync. The charge ends a settle time later.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        downSince:
                          description: DownSince is when the node was last seen to
                            stop serving.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        idle:
                          description: Idle means that the node went down in a cluster
                            shutdown, in sync and with no volume in use.
                          type: boolean
                        node:
                          type: string
                        resumed:
                          description: Resumed means that the node was only suspended
                            and resumed, and so has missed no write.
                          type: boolean
                        resyncing:
                          description: Resyncing is set once the node is up again,
                            until its data is back in sync.
                          type: boolean
                        since:
                          description: Since is when the node was first seen out.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                      required:
                      - node
                      type: object
                    type: array
                  claims:
                    description: Claims are the standing requests and their answers,
                      oldest first.
                    items:
                      description: ClaimStatus is the budget's answer to a claim.
                      properties:
                        blockers:
                          description: Blockers name everything that the claim waits
                            for, each with its remedy.
                          items:
                            type: string
                          type: array
                        force:
                          description: Force means that the holder will set the backend's
                            force flag. It skips no rule of the budget.
                          type: boolean
                        granted:
                          description: Granted means that the nodes are charged to
                            the budget on the holder's behalf.
                          type: boolean
                        holder:
                          description: Holder identifies the object behind a claim.
                          properties:
                            kind:
                              type: string
                            name:
                              type: string
                            uid:
                              description: |-
                                UID is a type that holds unique ID values, including UUIDs.  Because we
                                don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                                intent and helps make sure that UIDs and names do not get conflated.
                              type: string
                          required:
                          - kind
                          - name
                          - uid
                          type: object
                        intent:
                          description: Intent is what a claimant wants to do to its
                            nodes.
                          enum:
                          - Stop
                          - Start
                          - Remove
                          - StopCluster
                          type: string
                        nodes:
                          description: Nodes are storage node UUIDs.
                          items:
                            type: string
                          type: array
                        overridden:
                          description: Overridden means that the grant rests on the
                            override, and ends with it.
                          type: boolean
                        override:
                          description: Override is a person's decision to go ahead
                            in spite of the budget.
                          properties:
                            reason:
                              type: string
                            until:
                              format: date-time
                              pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                              type: string
                          required:
                          - until
                          type: object
                        since:
                          description: Since orders the queue.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        turn:
                          description: Turn means that the holder may send its call
                            now. One claim at most has the turn.
                          type: boolean
                        worker:
                          description: Worker is set when the nodes go down because
                            their worker is drained.
                          type: string
                      required:
                      - holder
                      - intent
                      - nodes
                      - since
                      type: object
                    type: array
                  devicesOut:
                    description: DevicesOut are the failed disks that may yet come
                      back.
                    items:
                      description: DeviceOut is a disk that has failed while its node
                        serves. It misses writes, so the node is charged if the disk
                        works again.
                      properties:
                        device:
                          type: string
                        node:
                          type: string
                        since:
                          description: Since is when the disk was first seen out.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                      required:
                      - device
                      - node
                      - since
                      type: object
                    type: array
                  knownRebalance:
                    description: KnownRebalance is set while a rebalance lasts or
                      is due, whose cause is known but is no charge or migration of
                      this ledger.
                    type: boolean
                  migrations:
                    description: Migrations are the VolumeMigrations that may use
                      the backend now, followed by those that are next in line.
                    items:
                      description: AdmittedMigration is a place taken in the migration
                        queue.
                      properties:
                        inLine:
                          description: InLine marks a removal's migration that starts
                            by itself once enough of those before it have ended.
                          type: boolean
                        name:
                          type: string
                        source:
                          description: Source and Target are node UUIDs.
                          type: string
                        target:
                          type: string
                        uid:
                          description: |-
                            UID is a type that holds unique ID values, including UUIDs.  Because we
                            don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                            intent and helps make sure that UIDs and names do not get conflated.
                          type: string
                        volume:
                          description: Volume is the volume's UUID.
                          type: string
                      required:
                      - name
                      - uid
                      type: object
                    type: array
                  migrationsPaused:
                    description: MigrationsPaused says why no other migration is admitted,
                      whatever the limits allow.
                    type: string
                  outages:
                    description: Outages are the latest planned ones, by which upgrades
                      are estimated.
                    items:
                      description: Outage is the time for which a node was charged
                        after a granted shutdown.
                      properties:
                        drain:
                          description: Drain means that its worker was drained.
                          type: boolean
                        node:
                          type: string
                        since:
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        until:
                          description: Until is when the node was back in sync.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                      required:
                      - node
                      - since
                      type: object
                    type: array
                  overrides:
                    description: Overrides are the last ten that were used.
                    items:
                      description: OverrideRecord tells of an override that was used.
                      properties:
                        holder:
                          description: Holder identifies the object behind a claim.
                          properties:
                            kind:
                              type: string
                            name:
                              type: string
                            uid:
                              description: |-
                                UID is a type that holds unique ID values, including UUIDs.  Because we
                                don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                                intent and helps make sure that UIDs and names do not get conflated.
                              type: string
                          required:
                          - kind
                          - name
                          - uid
                          type: object
                        reason:
                          type: string
                        until:
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        usedAt:
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        waived:
                          description: Waived are the blockers that it set aside.
                          items:
                            type: string
                          type: array
                      required:
                      - holder
                      - until
                      - usedAt
                      type: object
                    type: array
                  queuedMigrations:
                    description: QueuedMigrations is the number that wait, including
                      those that are next in line.
                    type: integer
                  readAt:
                    description: ReadAt is the time of the backend reading behind
                      the last change to this ledger.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  realigning:
                    description: |-
                      Realigning holds grants and migrations back while a data realignment has been requested, but
                      may not show in the backend yet.
                    type: boolean
                  rebalanceCausedAt:
                    description: RebalanceCausedAt is when Ballast last knew of a
                      cause for a rebalance. The backend may show one only some time
                      afterwards.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  routes:
                    description: Routes list, for each node, the hosts that the users
                      of its volumes hold paths to.
                    items:
                      description: |-
                        Route lists the hosts through which workers reach one node's volumes. A path counts only once a
                        Job has seen it in the kernel of every worker that has one of those volumes mounted.
                      properties:
                        checked:
                          description: |-
                            Checked holds a fingerprint of each mount that a Job has checked: of its pod, its volume, and
                            the time since which its worker has been up and Ready.
                          items:
                            type: string
                          type: array
                        checkedAt:
                          description: CheckedAt is when Jobs last found the paths
                            of all mounts live, but for those on workers that are
                            not Ready.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        checkedWithout:
                          description: CheckedWithout is the host that those Jobs
                            left out, if any.
                          type: string
                        confirmedAt:
                          description: ConfirmedAt is when the route last gained a
                            host. One that turned online later has to be connected
                            again.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        connected:
                          description: Connected are the hosts that every mount in
                            checked has a path to.
                          items:
                            type: string
                          type: array
                        hosts:
                          description: |-
                            Hosts are the management IPs that the budget counts on: those in connected, or none while
                            some mount has never been checked.
                          items:
                            type: string
                          type: array
                        node:
                          type: string
                        recheck:
                          description: Recheck is set by an operation that is about
                            to take one of the hosts away, until the other paths have
                            passed or failed.
                          properties:
                            since:
                              format: date-time
                              pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                              type: string
                            without:
                              description: Without is the management IP of the host
                                that is leaving. Its own paths may be broken.
                              type: string
                          required:
                          - since
                          - without
                          type: object
                        unreached:
                          description: Unreached are the workers that need a Job,
                            but are not Ready.
                          items:
                            type: string
                          type: array
                      required:
                      - confirmedAt
                      - node
                      type: object
                    type: array
                  unknownResync:
                    description: UnknownResync is set while a rebalance lasts whose
                      cause this budget has not seen, so that nodes may be behind
                      without a charge.
                    type: boolean
                type: object
              clusterName:
                type: string
              conditions:
                description: Conditions always include Ready. Reconciling and Stalled
                  are present only while true.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              configured:
                type: boolean
              created:
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              createdWith:
                description: |-
                  CreatedWith holds, as field=value, the settings that the backend takes only at creation
                  and does not show, as they were when the cluster was created or adopted.
                items:
                  type: string
                type: array
              drains:
                description: Drains are the workers that have been asked for, until
                  they are back in sync.
                items:
                  description: WorkerDrain is the progress of one worker's drain.
                  properties:
                    annotated:
                      description: Annotated means that the worker was last seen with
                        the release annotation, which keeps it released until that
                        is removed.
                      type: boolean
                    blockers:
                      description: Blockers name everything that the drain waits for,
                        each with its remedy.
                      items:
                        type: string
                      type: array
                    call:
                      description: Call is the step's request to the backend. It is
                        recorded before it is sent.
                      properties:
                        accepted:
                          description: Accepted means that the backend acknowledged
                            an attempt, which proves no effect.
                          type: boolean
                        deadline:
                          description: Deadline is set while the latest attempt has
                            no answer. After it, that attempt is no longer sent or
                            waited for.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        error:
                          description: Error is the outcome of the latest attempt,
                            if it failed.
                          type: string
                        firstSentAt:
                          description: FirstSentAt is the time of the first attempt.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        refusals:
                          description: Refusals counts the attempts that the backend
                            turned down.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        refused:
                          description: Refused means that the backend turned the latest
                            attempt down.
                          type: boolean
                        sentAt:
                          description: SentAt is the time of the latest attempt.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                      required:
                      - firstSentAt
                      - sentAt
                      type: object
                    callNode:
                      description: CallNode is the node that Call is about, in a step
                        that covers several.
                      type: string
                    claim:
                      description: Claim is the operation's standing request to the
                        safety budget.
                      properties:
                        force:
                          description: Force means that the holder will set the backend's
                            force flag. It skips no rule of the budget.
                          type: boolean
                        intent:
                          description: Intent is what a claimant wants to do to its
                            nodes.
                          enum:
                          - Stop
                          - Start
                          - Remove
                          - StopCluster
                          type: string
                        nodes:
                          description: Nodes are storage node UUIDs.
                          items:
                            type: string
                          type: array
                        override:
                          description: Override is a person's decision to go ahead
                            in spite of the budget.
                          properties:
                            reason:
                              type: string
                            until:
                              format: date-time
                              pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                              type: string
                          required:
                          - until
                          type: object
                        since:
                          description: Since orders the queue.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        worker:
                          description: Worker is set when the nodes go down because
                            their worker is drained.
                          type: string
                      required:
                      - intent
                      - nodes
                      - since
                      type: object
                    cordoned:
                      description: Cordoned means that the worker was last seen cordoned,
                        so that an uncordon ends the request.
                      type: boolean
                    disrupted:
                      description: Disrupted lists the nodes that the operation may
                        have stopped or suspended.
                      items:
                        type: string
                      type: array
                    message:
                      type: string
                    phase:
                      description: DrainPhase is the stage of a worker's drain.
                      enum:
                      - detected
                      - shutdown_called
                      - draining
                      - restart_called
                      - complete
                      - failed
                      type: string
                    serving:
                      description: Serving are the nodes that were up when the drain
                        was asked for.
                      items:
                        type: string
                      type: array
                    startedAt:
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    step:
                      description: Step is the step under way.
                      type: string
                    stepStartedAt:
                      description: StepStartedAt is when that step began.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    suspended:
                      description: Suspended are the nodes to suspend again afterwards.
                      items:
                        type: string
                      type: array
                    vanished:
                      description: Vanished means that the worker's Node has been
                        deleted.
                      type: boolean
                    warnings:
                      description: Warnings name risks that do not hold the drain.
                      items:
                        type: string
                      type: array
                    worker:
                      type: string
                  required:
                  - phase
                  - startedAt
                  - worker
                  type: object
                type: array
              erasureCodingScheme:
                description: ErasureCodingScheme reads <data>x<parity>.
                type: string
              fulfilledRequests:
                description: FulfilledRequests are the latest StorageClusterOps from
                  Git that were carried out.
                items:
                  description: FulfilledRequest remembers an operation beyond its
                    deletion.
                  properties:
                    action:
                      type: string
                    completedAt:
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    name:
                      type: string
                    uid:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                  required:
                  - action
                  - completedAt
                  - name
                  - uid
                  type: object
                type: array
              lastDataRealignmentAt:
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              lastUpdated:
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              maxConcurrentWorkerRestarts:
                description: MaxConcurrentWorkerRestarts is the limit in force.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              maxFaultTolerance:
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              mgmtNodes:
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              nodeRecycleStatus:
                description: NodeRecycleStatus is that operator's progress in a node-recycle.
                properties:
                  currentNodes:
                    description: CurrentNodes go down together.
                    items:
                      type: string
                    type: array
                  nodePhase:
                    description: NodePhase is shutting-down, snode-refresh, restarting,
                      verifying or rebalancing.
                    type: string
                  pendingNodes:
                    description: PendingNodes include the current ones.
                    items:
                      type: string
                    type: array
                  phaseTriggered:
                    description: PhaseTriggered means that the phase's request may
                      have been sent.
                    type: boolean
                  processedNodes:
                    items:
                      type: string
                    type: array
                type: object
              nqn:
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              pathsRechecked:
                description: PathsRechecked is the value of the annotation recheck-paths
                  for which the confirmed paths were last discarded.
                type: string
              phase:
                description: Phase is "creation" until the UUID is known.
                type: string
              realignedGeneration:
                format: int64
                type: integer
              realignment:
                description: Realignment is the state of the next or latest data realignment.
                properties:
                  call:
                    description: Call is the request to the backend. It is recorded
                      before it is sent.
                    properties:
                      accepted:
                        description: Accepted means that the backend acknowledged
                          an attempt, which proves no effect.
                        type: boolean
                      deadline:
                        description: Deadline is set while the latest attempt has
                          no answer. After it, that attempt is no longer sent or waited
                          for.
                        format: date-time
                        pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                        type: string
                      error:
                        description: Error is the outcome of the latest attempt, if
                          it failed.
                        type: string
                      firstSentAt:
                        description: FirstSentAt is the time of the first attempt.
                        format: date-time
                        pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                        type: string
                      refusals:
                        description: Refusals counts the attempts that the backend
                          turned down.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      refused:
                        description: Refused means that the backend turned the latest
                          attempt down.
                        type: boolean
                      sentAt:
                        description: SentAt is the time of the latest attempt.
                        format: date-time
                        pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                        type: string
                    required:
                    - firstSentAt
                    - sentAt
                    type: object
                  pendingSince:
                    description: PendingSince starts the interval of a cluster that
                      has never been realigned.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  servedTrigger:
                    description: |-
                      ServedTrigger is a value of the trigger annotation that has been acted on, until the
                      annotation is removed.
                    type: string
                type: object
              rebalancing:
                type: boolean
              rebalancingMetrics:
                description: RebalancingMetrics summarise the last evaluation of the
                  nodes' load.
                properties:
                  avgDeviationPct:
                    type: number
                  coolestNodeUUID:
                    type: string
                  cycle:
                    description: Cycle is the reasoning of the last evaluation.
                    properties:
                      at:
                        format: date-time
                        pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                        type: string
                      number:
                        description: Number counts the cycles since rebalancing was
                          switched on.
                        format: int64
                        type: integer
                      observedGeneration:
                        description: ObservedGeneration is that of the spec which
                          the cycle followed.
                        format: int64
                        type: integer
                      outcome:
                        description: CycleOutcome is what a cycle of the rebalancer
                          came to.
                        enum:
                        - Balanced
                        - Migrating
                        - DryRun
                        - Deferred
                        - Paused
                        - Unmeasured
                        - InvalidSpec
                        type: string
                      plan:
                        description: Plan is the same in a dry run.
                        items:
                          description: PlannedMove is one migration of a plan.
                          properties:
                            pvName:
                              type: string
                            pvc:
                              description: PVC reads namespace/name.
                              type: string
                            score:
                              type: number
                            sourceDeviationPct:
                              description: SourceDeviationPct is predicted for when
                                this move and those before it are done.
                              type: number
                            sourceNodeUUID:
                              type: string
                            targetDeviationPct:
                              description: TargetDeviationPct is predicted likewise.
                              type: number
                            targetNodeUUID:
                              type: string
                            volumes:
                              description: Volumes is the number that share the subsystem,
                                and so move together.
                              type: integer
                          required:
                          - pvName
                          - score
                          - sourceDeviationPct
                          - sourceNodeUUID
                          - targetDeviationPct
                          - targetNodeUUID
                          - volumes
                          type: object
                        type: array
                      reasons:
                        description: Reasons say why nothing, or nothing more, moves.
                        items:
                          type: string
                        type: array
                    required:
                    - at
                    - number
                    - observedGeneration
                    - outcome
                    type: object
                  hottestNodeUUID:
                    type: string
                  imbalancePercent:
                    type: number
                  lastEvaluatedAt:
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  lastMigrationAt:
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  maxDeviationPct:
                    type: number
                  nodeMetrics:
                    items:
                      description: NodeLoad is one node's part of RebalancingMetrics.
                      properties:
                        lastUpdated:
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        latencyDeviationPct:
                          type: number
                        nodeUUID:
                          type: string
                        volumeCount:
                          type: integer
                      required:
                      - lastUpdated
                      - latencyDeviationPct
                      - nodeUUID
                      - volumeCount
                      type: object
                    type: array
                  recentMoves:
                    description: RecentMoves are the migrations that ended lately,
                      whoever asked for them. Cool-downs run from these.
                    items:
                      description: RecentMove remembers a VolumeMigration beyond its
                        deletion.
                      properties:
                        endedAt:
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        rebalanced:
                          description: Rebalanced is true if the rebalancer asked
                            for the move, and it completed.
                          type: boolean
                        sourceNodeUUID:
                          type: string
                        subsystemNQN:
                          type: string
                        targetNodeUUID:
                          type: string
                        uid:
                          description: |-
                            UID is a type that holds unique ID values, including UUIDs.  Because we
                            don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                            intent and helps make sure that UIDs and names do not get conflated.
                          type: string
                      required:
                      - endedAt
                      - sourceNodeUUID
                      - subsystemNQN
                      - targetNodeUUID
                      - uid
                      type: object
                    type: array
                required:
                - avgDeviationPct
                - coolestNodeUUID
                - hottestNodeUUID
                - imbalancePercent
                - maxDeviationPct
                type: object
              replacements:
                description: Replacements are the workers that have gone or are going,
                  and whose storage nodes have yet to move.
                items:
                  description: WorkerReplacement is how the replacement of one worker
                    stands.
                  properties:
                    message:
                      description: Message says what is happening, or what is awaited.
                      type: string
                    phase:
                      description: ReplacementPhase is the stage of a worker's replacement.
                      type: string
                    spare:
                      description: Spare is the worker that takes over, once there
                        is one.
                      type: string
                    worker:
                      type: string
                  required:
                  - message
                  - phase
                  - worker
                  type: object
                type: array
              status:
                description: Status is the backend's word for the cluster, such as
                  active or degraded.
                type: string
              storageNodes:
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              subPhase:
                description: SubPhase is "creating" until the UUID is known.
                type: string
              uuid:
                type: string
              volumeMoveGeneration:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
