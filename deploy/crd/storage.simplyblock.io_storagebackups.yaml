---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: storagebackups.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: StorageBackup
    listKind: StorageBackupList
    plural: storagebackups
    singular: storagebackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.pvcRef.name
      name: PVC
      type: string
    - jsonPath: .status.backupID
      name: BackupID
      type: string
    - jsonPath: .status.snapshotName
      name: Snapshot
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.verifiedAt
      name: Verified
      priority: 1
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: StorageBackup is one restore point of a PVC, kept in S3.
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
            description: StorageBackupSpec asks for one backup of a PVC.
            properties:
              activeDeadlineSeconds:
                description: 'ActiveDeadlineSeconds fails a backup that has run for
                  this long. Default: four hours.'
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              clusterName:
                description: 'ClusterName names the StorageCluster: in this namespace,
                  or else in the operator''s.'
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              deletionPolicy:
                description: |-
                  DeletionPolicy Delete destroys all of the volume's backups, if this object is its last.
                  Default: Retain.
                enum:
                - Retain
                - Delete
                type: string
              pvcRef:
                description: PVCRef names the PVC to back up. It is read once, when
                  the backup starts.
                properties:
                  name:
                    maxLength: 4096
                    type: string
                  namespace:
                    description: Namespace defaults to the object's. Only an object
                      in the cluster's namespace may name another.
                    maxLength: 4096
                    type: string
                required:
                - name
                type: object
              snapshotName:
                description: |-
                  SnapshotName names the snapshot to take. If the volume has one of that name, it is backed
                  up instead. Default: backup-<name>.
                maxLength: 4096
                type: string
              sourceClusterUUID:
                description: SourceClusterUUID marks an object that a BackupImport
                  made. Nothing is created or deleted for it.
                maxLength: 4096
                type: string
            required:
            - clusterName
            type: object
          status:
            default:
              observedGeneration: -1
            description: StorageBackupStatus describes the backup and what it was
              made from.
            properties:
              allowedHosts:
                items:
                  additionalProperties:
                    type: string
                  type: object
                type: array
              apiStatus:
                description: APIStatus is the backend's own word for the phase.
                type: string
              backupID:
                type: string
              clusterUUID:
                type: string
              completedAt:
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
              createdAt:
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              fsType:
                type: string
              lvolID:
                type: string
              lvolName:
                type: string
              message:
                type: string
              nodeID:
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              phase:
                description: BackupPhase is how a StorageBackup stands.
                type: string
              poolName:
                type: string
              poolUUID:
                type: string
              prevBackupID:
                type: string
              pvName:
                type: string
              pvcNamespace:
                type: string
              s3ID:
                description: S3ID is the backup's number, which rises with each backup.
                format: int64
                type: integer
              size:
                description: Size is the volume's, in bytes. A restore must request
                  at least as much.
                format: int64
                type: integer
              snapshotBorrowed:
                description: SnapshotBorrowed is true if the snapshot was there before,
                  so that Ballast never deletes it.
                type: boolean
              snapshotID:
                type: string
              snapshotName:
                type: string
              snapshotTakenAt:
                description: |-
                  SnapshotTakenAt is when Ballast learnt that its own snapshot exists. It is cleared when that
                  snapshot is given up, to be taken again.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              sourceClusterUUID:
                type: string
              startedAt:
                description: StartedAt is when the backup left the queue.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              unansweredAt:
                description: |-
                  UnansweredAt is set while the backend may be working on a request for this backup that it has
                  not answered. No other backup of the cluster is asked for meanwhile.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              verifiedAt:
                description: VerifiedAt is when a test restore of this backup last
                  succeeded.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              volumeMode:
                description: VolumeMode is the source PV's, and the default of a restore.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
