---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: backupchains.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: BackupChain
    listKind: BackupChainList
    plural: backupchains
    singular: backupchain
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.pvcNamespace
      name: PVC-Namespace
      type: string
    - jsonPath: .status.pvcName
      name: PVC
      type: string
    - jsonPath: .status.policy
      name: Policy
      type: string
    - jsonPath: .status.restorePoints
      name: Points
      type: integer
    - jsonPath: .status.lastGoodBackup
      name: Last-Good
      type: string
    - jsonPath: .status.lastVerifiedBackup
      name: Last-Verified
      type: string
    - jsonPath: .status.conditions[?(@.type=="Overdue")].status
      name: Overdue
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          BackupChain is Ballast's record of one volume's backups. It bears the volume's UUID as its name,
          and Ballast creates it in the cluster's namespace.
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
            description: BackupChainSpec says whose volume it is.
            properties:
              clusterName:
                description: ClusterName names the StorageCluster, in the same namespace.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
            required:
            - clusterName
            type: object
          status:
            default:
              observedGeneration: -1
            description: BackupChainStatus tells how well a volume is protected, and
              holds what Ballast must remember for it.
            properties:
              attachedAt:
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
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
              damaged:
                description: |-
                  Damaged are the backups that would not restore the volume's data, and so neither would any that
                  builds on them.
                items:
                  description: DamagedBackup is a backup that the backend calls completed,
                    but that lacks data or has another's.
                  properties:
                    backupID:
                      type: string
                    cause:
                      type: string
                  required:
                  - backupID
                  - cause
                  type: object
                type: array
              dropped:
                description: Dropped are the backups that were thinned or deleted
                  on purpose, and which the backend still holds.
                items:
                  description: BackupSpan covers a volume's backups from one S3ID
                    to another.
                  properties:
                    from:
                      format: int64
                      type: integer
                    oldest:
                      description: Oldest is when the first of them was made.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    to:
                      format: int64
                      type: integer
                  required:
                  - from
                  - oldest
                  - to
                  type: object
                type: array
              foldAge:
                description: FoldAge is set while the backend is told to fold. It
                  is how old the backups to fold were when that began.
                pattern: ^(1?\d{1,6}h)?(\d{1,2}m)?\d{1,3}(\.\d+)?[mµn]?s$
                type: string
              foldVersions:
                description: FoldVersions is how many backups the backend is told
                  to leave.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              foreignPolicy:
                description: ForeignPolicy names a policy of the backend's own that
                  applies to the volume.
                type: string
              keptBackTo:
                description: KeptBackTo names the backup that keeps the chain from
                  being folded any further.
                type: string
              lastGoodBackup:
                description: LastGoodBackup is the RFC 3339 time of the newest backup
                  that is Done, or "never".
                type: string
              lastRunAt:
                description: LastRunAt and LastTestAt are when the schedule last began
                  a backup and a test restore.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              lastTestAt:
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              lastVerifiedBackup:
                description: LastVerifiedBackup is that of the newest backup that
                  has passed a test restore, or "never".
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              policy:
                description: Policy is the namespace/name of the BackupPolicy that
                  the PVC follows.
                type: string
              pvcName:
                type: string
              pvcNamespace:
                description: PVCNamespace and PVCName name the volume's PVC, or the
                  last one that it had.
                type: string
              restorePoints:
                description: RestorePoints counts the backups that are Done.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              snapshots:
                description: Snapshots are those that Ballast will delete, once a
                  newer one is backed up or the volume is gone.
                items:
                  description: OwnedSnapshot is a snapshot that was taken for a backup.
                  properties:
                    id:
                      type: string
                    poolUUID:
                      type: string
                    s3ID:
                      description: S3ID is that of its backup, if it has a good one.
                      format: int64
                      type: integer
                  required:
                  - id
                  - poolUUID
                  type: object
                type: array
              spared:
                description: Spared are the manual ones among them, which are kept
                  from a fold for a week after their deletion.
                items:
                  description: SparedBackup is a manual backup whose object may have
                    been deleted by mistake.
                  properties:
                    createdAt:
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    deletedAt:
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    s3ID:
                      format: int64
                      type: integer
                  required:
                  - createdAt
                  - deletedAt
                  - s3ID
                  type: object
                type: array
              suspect:
                description: Suspect is set from when a restore fails until one of
                  that backup, or of a later one, succeeds.
                properties:
                  failedBackupID:
                    description: FailedBackupID and FailedS3ID name the newest backup
                      that the backend could not read back.
                    type: string
                  failedS3ID:
                    format: int64
                    type: integer
                  s3ID:
                    description: S3ID is that of the oldest suspect backup.
                    format: int64
                    type: integer
                  since:
                    description: Since is when the first restore failed.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                required:
                - failedBackupID
                - failedS3ID
                - s3ID
                - since
                type: object
              tiers:
                description: Tiers count the scheduled ones among them.
                items:
                  description: BackupTier counts the restore points that one pair
                    of the schedule keeps.
                  properties:
                    interval:
                      type: string
                    kept:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                  required:
                  - interval
                  - kept
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
