---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: storagenodes.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: StorageNode
    listKind: StorageNodeList
    plural: storagenodes
    shortNames:
    - sn
    singular: storagenode
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.workerNode
      name: Worker
      type: string
    - jsonPath: .spec.socketId
      name: Socket
      type: string
    - jsonPath: .spec.nodeIndex
      name: NodeIdx
      type: integer
    - jsonPath: .status.failureDomain
      name: FD
      priority: 1
      type: integer
    - jsonPath: .status.uuid
      name: UUID
      type: string
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .status.health
      name: Health
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: StorageNode is one storage node of the backend.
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
            description: StorageNodeSpec places one storage node. Set, worker and
              socket index identify it; its name does not.
            properties:
              nodeIndex:
                description: NodeIndex counts the nodes of one socket.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              overrides:
                description: Overrides win over the set's settings.
                properties:
                  deviceNames:
                    description: DeviceNames selects devices by name, such as nvme0n1.
                      It cannot be combined with a model or a size.
                    items:
                      maxLength: 4096
                      type: string
                    maxItems: 1024
                    type: array
                  driveSizeRange:
                    description: DriveSizeRange selects devices by size, such as 100G-2T,
                      even mounted or partitioned ones.
                    maxLength: 4096
                    type: string
                  enableCpuTopology:
                    description: EnableCPUTopology is passed to the storage-node pod
                      as CPU_TOPOLOGY_ENABLED.
                    type: boolean
                  expand:
                    description: Expand marks nodes that join a cluster which is already
                      active.
                    type: boolean
                  failureDomain:
                    description: FailureDomain is required when the cluster has enableFailureDomains.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  journalManager:
                    description: JournalManager tunes the journal.
                    properties:
                      count:
                        description: 'Count is the number of journal copies. Default:
                          what the cluster''s scheme needs.'
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      percentPerDevice:
                        description: 'PercentPerDevice is the journal''s share of
                          each device. Default: 3.'
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                    type: object
                  pcieAllowList:
                    description: PCIeAllowList names the only devices to use, such
                      as 0000:01:00.0.
                    items:
                      maxLength: 4096
                      type: string
                    maxItems: 1024
                    type: array
                  pcieDenyList:
                    description: PCIeDenyList names devices to leave alone. It cannot
                      be combined with any other filter.
                    items:
                      maxLength: 4096
                      type: string
                    maxItems: 1024
                    type: array
                  pcieModel:
                    description: PCIeModel selects devices by their exact model, even
                      mounted or partitioned ones.
                    maxLength: 4096
                    type: string
                  reservedSystemCPU:
                    description: ReservedSystemCPU lists the CPUs kept for the system,
                      such as 0,1.
                    maxLength: 4096
                    type: string
                  skipKubeletConfiguration:
                    description: SkipKubeletConfiguration is passed to the storage-node
                      pod as SKIP_KUBELET_CONFIGURATION.
                    type: boolean
                  spdkImage:
                    description: 'SPDKImage is the storage engine''s image. Default:
                      the backend''s choice. A running node gets it from the cluster
                      operation upgrade.'
                    maxLength: 4096
                    type: string
                  spdkProxyImage:
                    description: SPDKProxyImage does the same for the SPDK pod's proxy,
                      and needs a tag.
                    maxLength: 4096
                    type: string
                  spdkSystemMemory:
                    description: SPDKSystemMemory is SPDK's huge-page memory, such
                      as 4G.
                    maxLength: 4096
                    pattern: ^[0-9]+(G|GI|GB|GiB|M|MI|MB|MiB|g|gi|gb|gib|m|mi|mb|mib)?$
                    type: string
                  ubuntuHost:
                    description: UbuntuHost is passed to the storage-node pod as UBUNTU_HOST.
                    type: boolean
                type: object
              socketId:
                description: SocketID is the NUMA socket.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              socketIndex:
                description: 'SocketIndex counts the nodes of one worker. Default:
                  0.'
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              storageNodeSetRef:
                description: StorageNodeSetRef names the StorageNodeSet, in the same
                  namespace.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              workerNode:
                description: WorkerNode is the Kubernetes Node. Only the operator
                  may change it.
                maxLength: 4096
                type: string
            required:
            - storageNodeSetRef
            - workerNode
            type: object
            x-kubernetes-validations:
            - fieldPath: .nodeIndex
              message: nodeIndex cannot be removed once set
              rule: '!has(oldSelf.nodeIndex) || has(self.nodeIndex)'
            - fieldPath: .socketId
              message: socketId cannot be removed once set
              rule: '!has(oldSelf.socketId) || has(self.socketId)'
            - fieldPath: .socketIndex
              message: socketIndex cannot be removed once set
              rule: '!has(oldSelf.socketIndex) || has(self.socketIndex)'
          status:
            default:
              observedGeneration: -1
            description: StorageNodeStatus mirrors the backend's node.
            properties:
              activeOpsRef:
                description: ActiveOpsRef names the StorageNodeOps that holds this
                  node's lock.
                type: string
              add:
                description: Add is the last request to add the node's worker.
                properties:
                  expansion:
                    description: Expansion means that the cluster was active already.
                    type: boolean
                  failed:
                    description: Failed means that the request has ended without making
                      the node.
                    type: boolean
                  failureDomain:
                    description: FailureDomain is the number that the worker was added
                      with.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  firstRequestedAt:
                    description: FirstRequestedAt is set once the request has been
                      repeated.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  requestedAt:
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  settings:
                    description: Settings holds what the worker was added with, as
                      field=value.
                    items:
                      type: string
                    type: array
                  task:
                    description: Task is the UUID of the backend's task, once its
                      reply has arrived.
                    type: string
                  trouble:
                    description: Trouble is the last sign that the request is not
                      going well.
                    type: string
                required:
                - requestedAt
                type: object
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
              deviceLostAt:
                description: DeviceLostAt is when the latest of its failed disks was
                  first seen so.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              engine:
                description: Engine is what the node's SPDK pod last ran.
                properties:
                  spdkImage:
                    type: string
                  spdkProxyImage:
                    type: string
                type: object
              expansionRecorded:
                description: |-
                  ExpansionRecorded means that the backend was asked to record this node, which joined by
                  expansion, as one that the cluster may be activated with after an outage.
                type: boolean
              failureDomain:
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              formerUUIDs:
                description: FormerUUIDs are the worker's removed nodes, which this
                  one was enrolled again to replace.
                items:
                  type: string
                type: array
              fulfilledRequests:
                description: |-
                  FulfilledRequests are the latest operations from Git that were carried out on this node.
                  If a GitOps tool creates one of them again, it is not repeated.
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
              health:
                type: boolean
              hostname:
                description: Hostname is the backend's name for the node.
                type: string
              latencyMetrics:
                description: 'LatencyMetrics is a node''s write latency: its baseline,
                  and on a StorageNode the latest probe.'
                properties:
                  baselineMeasuredAt:
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  baselineP50NS:
                    format: int64
                    type: integer
                  baselineP99NS:
                    format: int64
                    type: integer
                  baselineWorker:
                    description: BaselineWorker is the worker that the baseline holds
                      for.
                    type: string
                  measuredAt:
                    description: MeasuredAt is when the latest probe began.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  nodeUUID:
                    type: string
                  p50NS:
                    format: int64
                    type: integer
                  p99NS:
                    format: int64
                    type: integer
                required:
                - nodeUUID
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              ports:
                description: NodePorts are where a node listens.
                properties:
                  lvol:
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  management:
                    description: Management is an IP address.
                    type: string
                  nvmeof:
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  rpc:
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                type: object
              postedAt:
                description: PostedAt is when Ballast asked the backend to add the
                  node.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              recordRequestedAt:
                description: RecordRequestedAt is when the first of the two requests
                  for that was sent.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              resources:
                description: NodeResources are what a node has and holds.
                properties:
                  cpu:
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  devices:
                    description: Devices reads <total>/<online>.
                    type: string
                  failedDevices:
                    description: FailedDevices counts the disks that have failed or
                      gone missing, and whose data has not been rebuilt.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  memory:
                    type: string
                  volumes:
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                type: object
              retiredDevices:
                description: RetiredDevices are the disks whose data was rebuilt,
                  and that have not worked since. The backend can forget that.
                items:
                  description: RetiredDevice is a disk that holds no data.
                  properties:
                    uuid:
                      description: UUID is the backend's.
                      type: string
                    workingSince:
                      description: WorkingSince is set while the disk looks well again.
                        If that lasts, it no longer counts as retired.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                  required:
                  - uuid
                  type: object
                type: array
              status:
                description: Status is the backend's word for the node, such as online
                  or removed.
                type: string
              uptime:
                type: string
              uuid:
                type: string
              zone:
                description: Zone is the value of the set's failureDomainLabel, or
                  else of topology.kubernetes.io/zone, that the worker last had.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
