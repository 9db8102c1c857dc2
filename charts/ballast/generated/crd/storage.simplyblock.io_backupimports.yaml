---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: backupimports.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: BackupImport
    listKind: BackupImportList
    plural: backupimports
    shortNames:
    - bi
    singular: backupimport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.sourceClusterName
      name: Source
      type: string
    - jsonPath: .spec.targetClusterName
      name: Target
      type: string
    - jsonPath: .status.storageBackupRef
      name: BackupRef
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BackupImport makes StorageBackups of another cluster's backups.
          It copies no data.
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
            description: BackupImportSpec says whose backups a cluster should be able
              to restore.
            properties:
              sourceBackupID:
                description: 'SourceBackupID is the UUID of the one backup to import.
                  Default: all of the bucket''s.'
                maxLength: 4096
                pattern: ^[a-zA-Z0-9_-]{1,128}$
                type: string
              sourceBucket:
                description: SourceBucket is a lost cluster's bucket, simplyblock-backup-<its
                  UUID>, in the target's S3 store.
                maxLength: 128
                type: string
              sourceClusterName:
                description: SourceClusterName names another StorageCluster in this
                  namespace, which uses the same S3 store.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              targetClusterName:
                description: TargetClusterName names the StorageCluster that will
                  restore, in this namespace.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
            required:
            - targetClusterName
            type: object
            x-kubernetes-validations:
            - message: set either sourceBucket or sourceClusterName
              rule: has(self.sourceBucket) != has(self.sourceClusterName)
            - message: sourceClusterName needs sourceBackupID
              rule: has(self.sourceBucket) || has(self.sourceBackupID)
          status:
            default:
              observedGeneration: -1
            description: BackupImportStatus describes what was imported.
            properties:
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
              imported:
                description: Imported counts the backups.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              importedBackupID:
                description: ImportedBackupID and StorageBackupRef are set for an
                  import of one backup.
                type: string
              message:
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              phase:
                description: ImportPhase is how a BackupImport stands.
                type: string
              sourceClusterUUID:
                type: string
              storageBackupRef:
                type: string
              targetClusterUUID:
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
