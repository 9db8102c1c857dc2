---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: storageclusterops.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: StorageClusterOps
    listKind: StorageClusterOpsList
    plural: storageclusterops
    shortNames:
    - scops
    singular: storageclusterops
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterRef
      name: Cluster
      type: string
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .status.phase
      name: Phase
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
        description: StorageClusterOps runs one action on a whole cluster, once.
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
            description: StorageClusterOpsSpec asks for one action on a whole cluster.
            properties:
              action:
                description: ClusterAction is what a StorageClusterOps does.
                enum:
                - activate
                - expand
                - shutdown
                - start
                - restart
                - node-rolling-restart
                - upgrade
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
              clusterRef:
                description: ClusterRef names the StorageCluster, in the same namespace.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable; create a new request instead
                  rule: self == oldSelf
              nodeRollingRestart:
                description: NodeRollingRestart tunes node-rolling-restart.
                properties:
                  refreshSNodeAPI:
                    description: RefreshSNodeAPI replaces each worker's storage-node
                      pod while its nodes are down.
                    type: boolean
                type: object
            required:
            - action
            - clusterRef
            type: object
          status:
            default:
              observedGeneration: -1
            description: StorageClusterOpsStatus is the progress and outcome of the
              action.
            properties:
              backendBusyAt:
                description: BackendBusyAt is about when a start last saw the backend
                  at work on a node.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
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
              disrupted:
                description: Disrupted lists the nodes that the operation may have
                  stopped or suspended.
                items:
                  type: string
                type: array
              engineChanges:
                description: EngineChanges are the images that an upgrade gives each
                  node, as the sets named them when it began.
                items:
                  description: EngineChange is the upgrade of one node.
                  properties:
                    from:
                      description: From is empty if it was not known.
                      properties:
                        spdkImage:
                          type: string
                        spdkProxyImage:
                          type: string
                      type: object
                    node:
                      description: Node is a UUID.
                      type: string
                    to:
                      description: Engine is the images of a storage node's SPDK pod.
                      properties:
                        spdkImage:
                          type: string
                        spdkProxyImage:
                          type: string
                      type: object
                  required:
                  - node
                  - to
                  type: object
                type: array
              message:
                description: Message says what the operation is doing or waits for.
                type: string
              nodeRollingRestartStatus:
                description: NodeRollingRestartStatus is the progress of a rolling
                  restart or an upgrade. Nodes are UUIDs.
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
              startedAt:
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              startedNodes:
                description: |-
                  StartedNodes are the UUIDs of the nodes that a start has seen come up. The backend stops and
                  starts them once more by itself.
                items:
                  type: string
                type: array
              step:
                description: Step is the step under way.
                type: string
              stepStartedAt:
                description: StepStartedAt is when that step began.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              triggered:
                description: Triggered means that the current step's request may have
                  been sent.
                type: boolean
            type: object
        type: object
    selectableFields:
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
