---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: storagenodeops.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: StorageNodeOps
    listKind: StorageNodeOpsList
    plural: storagenodeops
    shortNames:
    - snops
    singular: storagenodeops
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.storageNodeRef
      name: Node
      type: string
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.subPhase
      name: SubPhase
      type: string
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: StorageNodeOps runs one action on one storage node, once.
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
            description: StorageNodeOpsSpec asks for one action on one node.
            properties:
              action:
                description: NodeAction is what a StorageNodeOps does.
                enum:
                - shutdown
                - restart
                - suspend
                - resume
                - remove
                - migrate
                - remove-device
                - replace-device
                type: string
                x-kubernetes-validations:
                - message: is immutable; create a new request instead
                  rule: self == oldSelf
              activeDeadlineSeconds:
                description: |-
                  ActiveDeadlineSeconds, counted from creation, ends the operation as Failed. Service is
                  restored first. Default: no deadline.
                format: int64
                maximum: 2147483647
                minimum: 1
                type: integer
              device:
                description: |-
                  Device is a disk for remove-device or replace-device to take out even if it still works: its UUID, serial number or PCIe
                  address. Both actions also write off every disk of the node that has failed.
                maxLength: 128
                type: string
                x-kubernetes-validations:
                - message: is immutable; create a new request instead
                  rule: self == oldSelf
              drain:
                description: Drain tunes remove.
                properties:
                  systemVolumeFilterRegex:
                    description: |-
                      SystemVolumeFilterRegex matches the names of volumes to delete instead of move. A volume
                      that has a PV is never deleted. Default: ^sb-fio-baseline-.*
                    maxLength: 4096
                    type: string
                type: object
              force:
                description: Force sets the backend's force flag. It never skips the
                  safety budget.
                type: boolean
              newSsdPcie:
                description: NewSSDPCIe lists further devices to use after migrate
                  or replace-device, such as 0000:01:00.0.
                items:
                  maxLength: 4096
                  pattern: ^([0-9a-fA-F]{4,8}:)?[0-9a-fA-F]{2}:[01][0-9a-fA-F]\.[0-7]$
                  type: string
                maxItems: 256
                type: array
              reattachVolume:
                description: ReattachVolume sets the backend's flag of that name,
                  for restart and migrate.
                type: boolean
              storageNodeRef:
                description: StorageNodeRef is the name of a StorageNode, or <set>-<worker>-s<socket>-n<index>.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable; create a new request instead
                  rule: self == oldSelf
              targetWorkerNode:
                description: TargetWorkerNode is the worker that migrate moves the
                  node to.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable; create a new request instead
                  rule: self == oldSelf
            required:
            - action
            - storageNodeRef
            type: object
            x-kubernetes-validations:
            - fieldPath: .targetWorkerNode
              message: targetWorkerNode cannot be removed once set
              rule: '!has(oldSelf.targetWorkerNode) || has(self.targetWorkerNode)'
            - fieldPath: .targetWorkerNode
              message: is required for action migrate
              optionalOldSelf: true
              rule: oldSelf.hasValue() || self.action != 'migrate' || (has(self.targetWorkerNode)
                && size(self.targetWorkerNode) > 0)
          status:
            default:
              observedGeneration: -1
            description: StorageNodeOpsStatus is the progress and outcome of the action.
            properties:
              blockers:
                description: Blockers name everything that the operation waits for,
                  each with its remedy.
                items:
                  type: string
                type: array
              call:
                description: Call is the step's request to the backend. It is recorded
                  before it is sent.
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
              callNode:
                description: CallNode is the node that Call is about, in a step that
                  covers several.
                type: string
              cancellation:
                description: Cancellation is set while the operation undoes its work.
                properties:
                  cause:
                    description: Cause becomes the final message.
                    type: string
                  since:
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                required:
                - cause
                - since
                type: object
              claim:
                description: Claim is the operation's standing request to the safety
                  budget.
                properties:
                  force:
                    description: Force means that the holder will set the backend's
                      force flag. It skips no rule of the budget.
                    type: boolean
                  intent:
                    description: Intent is what a claimant wants to do to its nodes.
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
                    description: Override is a person's decision to go ahead in spite
                      of the budget.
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
                    description: Worker is set when the nodes go down because their
                      worker is drained.
                    type: string
                required:
                - intent
                - nodes
                - since
                type: object
              clusterName:
                description: ClusterName is the StorageCluster that the operation
                  works on.
                type: string
              clusterUUID:
                description: ClusterUUID lets the operation restore service even if
                  the StorageCluster is deleted.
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
              creationRevision:
                description: CreationRevision orders requests that were created in
                  the same second.
                type: string
              deviceChange:
                description: DeviceChange is set once remove-device or replace-device
                  has looked at the node's disks.
                properties:
                  adopted:
                    description: Adopted means that it was asked to take a new disk
                      into service.
                    type: boolean
                  kept:
                    description: Kept counts the node's other disks that worked at
                      the start.
                    type: integer
                  uuid:
                    description: UUID is the disk that spec.device names.
                    type: string
                  writtenOff:
                    description: WrittenOff means that the backend was asked to rebuild
                      a disk's data.
                    type: boolean
                required:
                - kept
                type: object
              disrupted:
                description: Disrupted lists the nodes that the operation may have
                  stopped or suspended.
                items:
                  type: string
                type: array
              message:
                description: Message says what the operation is doing or waits for.
                type: string
              nodeUUID:
                description: NodeUUID is the backend's node.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              phase:
                description: OpsPhase is the state of a one-shot operation.
                enum:
                - Pending
                - Running
                - Succeeded
                - Failed
                type: string
              relocation:
                description: Relocation is set once the target of a migrate has passed
                  its checks.
                properties:
                  adopted:
                    description: Adopted means that the backend was asked to take
                      in disks that the node had found on its old worker.
                    type: boolean
                  labeled:
                    description: Labeled means that the target has joined the storage
                      plane.
                    type: boolean
                  leftAt:
                    description: LeftAt is when the node was seen to stop serving
                      on its old worker.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  promoted:
                    description: Promoted means that the node's devices on the target
                      have been taken into service.
                    type: boolean
                  relisted:
                    description: Relisted means that the set's workers have been edited.
                      A revert is left alone.
                    type: boolean
                  returns:
                    description: Returns counts the times that the node came back
                      on its old worker instead.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  started:
                    description: Started means that this round's restart on the target
                      may have been sent.
                    type: boolean
                  targetIP:
                    description: TargetIP is the management IP that proves the move.
                      It is set once the target is prepared.
                    type: string
                type: object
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
              storageNode:
                description: StorageNode is the name that storageNodeRef resolved
                  to.
                type: string
              subPhase:
                description: SubPhase is a stage of remove or migrate.
                enum:
                - Validating
                - Suspending
                - Migrating
                - Verifying
                - Removing
                - Preparing
                - Restarting
                - Promoting
                type: string
              triggered:
                description: Triggered means that the current step's request may have
                  been sent.
                type: boolean
              volumesMigrated:
                type: integer
              volumesPending:
                type: integer
              warnings:
                description: Warnings name risks that do not stop the operation.
                items:
                  type: string
                type: array
              workerNode:
                description: WorkerNode is where the node ran when the operation began.
                type: string
            type: object
        type: object
    selectableFields:
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
