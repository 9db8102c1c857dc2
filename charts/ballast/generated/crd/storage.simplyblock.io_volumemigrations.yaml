---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: volumemigrations.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: VolumeMigration
    listKind: VolumeMigrationList
    plural: volumemigrations
    shortNames:
    - vmig
    singular: volumemigration
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.pvName
      name: PV
      type: string
    - jsonPath: .spec.targetNodeUUID
      name: Target Node
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.memberCount
      name: Volumes
      priority: 1
      type: integer
    - jsonPath: .status.progress
      name: Progress
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: VolumeMigration moves a volume to another storage node while
          it stays in use.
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
            description: VolumeMigrationSpec asks to move one volume, with all that
              share its subsystem.
            properties:
              abort:
                description: Abort cancels a migration that is Pending or Validating.
                  A Running one must finish.
                type: boolean
              pvName:
                description: PVName names a PersistentVolume of simplyblock's CSI
                  driver.
                maxLength: 4096
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: is immutable; create a new request instead
                  rule: self == oldSelf
              targetNodeUUID:
                description: TargetNodeUUID is the UUID of the storage node to move
                  to.
                maxLength: 4096
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: is immutable; create a new request instead
                  rule: self == oldSelf
            required:
            - pvName
            - targetNodeUUID
            type: object
          status:
            default:
              observedGeneration: -1
            description: VolumeMigrationStatus is the progress and outcome of the
              move.
            properties:
              blockers:
                description: Blockers name everything that the migration waits for,
                  each with its remedy.
                items:
                  type: string
                type: array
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
              connections:
                description: Connections are the paths that every consumer's worker
                  needs before the cutover.
                items:
                  description: Connection is one NVMe-oF path. Times are in seconds.
                  properties:
                    ctrlLossTmo:
                      type: integer
                    fastIOFailTmo:
                      type: integer
                    ip:
                      type: string
                    keepAliveTmo:
                      type: integer
                    nqn:
                      type: string
                    nrIoQueues:
                      type: integer
                    port:
                      type: integer
                    reconnectDelay:
                      type: integer
                    transport:
                      type: string
                  required:
                  - ip
                  - nqn
                  - port
                  - transport
                  type: object
                type: array
              continue:
                description: Continue is the request that starts the copy.
                properties:
                  accepted:
                    description: Accepted means that the backend acknowledged an attempt,
                      which proves no effect.
                    type: boolean
                  deadline:
                    description: Deadline is set while the latest attempt has no answer.
                      After it, that attempt is no longer sent or waited for.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  error:
                    description: Error is the outcome of the latest attempt, if it
                      failed.
                    type: string
                  firstSentAt:
                    description: FirstSentAt is the time of the first attempt.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  refusals:
                    description: Refusals counts the attempts that the backend turned
                      down.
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
              creationRevision:
                description: CreationRevision orders requests that were created in
                  the same second.
                type: string
              deferredSince:
                description: DeferredSince is when the backend first turned the migration
                  down for the time being.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              errorMessage:
                description: ErrorMessage says why it failed.
                type: string
              hopeless:
                description: Hopeless means that another attempt would fail the same
                  way, whatever its target.
                type: boolean
              memberCount:
                description: MemberCount is the number of volumes that move together.
                type: integer
              message:
                description: Message says what the migration is doing or waits for.
                type: string
              migrationUUID:
                description: MigrationUUID is the backend's migration.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              phase:
                description: MigrationPhase is the state of a VolumeMigration.
                enum:
                - Pending
                - Validating
                - Running
                - Completed
                - Failed
                - Aborted
                type: string
              poolUUID:
                type: string
              prepare:
                description: Prepare is the request that builds the target side.
                properties:
                  accepted:
                    description: Accepted means that the backend acknowledged an attempt,
                      which proves no effect.
                    type: boolean
                  deadline:
                    description: Deadline is set while the latest attempt has no answer.
                      After it, that attempt is no longer sent or waited for.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  error:
                    description: Error is the outcome of the latest attempt, if it
                      failed.
                    type: string
                  firstSentAt:
                    description: FirstSentAt is the time of the first attempt.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  refusals:
                    description: Refusals counts the attempts that the backend turned
                      down.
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
              progress:
                description: Progress reads <copied>/<total> snapshots, or the backend's
                  phase where it counts none.
                type: string
              queued:
                description: Queued means that only the migration queue stands between
                  this migration and the backend.
                type: boolean
              rollback:
                description: Rollback is set while the target side and its paths are
                  being removed.
                properties:
                  cause:
                    type: string
                  then:
                    description: Then is Failed, Aborted, or Pending for another attempt.
                    enum:
                    - Pending
                    - Validating
                    - Running
                    - Completed
                    - Failed
                    - Aborted
                    type: string
                required:
                - cause
                - then
                type: object
              sourceNodeUUID:
                type: string
              startedAt:
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              subsystemNQN:
                type: string
              validationJobs:
                items:
                  description: ValidationJob connects and checks the new paths on
                    one worker.
                  properties:
                    jobName:
                      type: string
                    node:
                      type: string
                    succeeded:
                      type: boolean
                  required:
                  - jobName
                  - node
                  type: object
                type: array
              volumeUUID:
                type: string
            type: object
        type: object
    selectableFields:
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
