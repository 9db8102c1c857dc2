---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: storagepools.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: StoragePool
    listKind: StoragePoolList
    plural: storagepools
    singular: storagepool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .status.uuid
      name: UUID
      type: string
    - jsonPath: .spec.capacityLimit
      name: Capacity
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: StoragePool is a pool of volumes with its StorageClass.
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
            description: StoragePoolSpec describes a pool and its StorageClass.
            properties:
              action:
                description: Action is accepted for compatibility and has no effect.
                maxLength: 4096
                type: string
              allowedNodes:
                description: |-
                  AllowedNodes are the workers that may use the pool's volumes. It needs dhchap. A worker
                  that is taken off the list keeps its access until no pod there uses the pool.
                items:
                  maxLength: 4096
                  type: string
                maxItems: 5000
                type: array
              capacityLimit:
                description: 'CapacityLimit bounds the sum of volume sizes, such as
                  10T or 500GiB. Default: unlimited.'
                maxLength: 4096
                type: string
              clusterName:
                description: ClusterName names the StorageCluster, in the same namespace.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              deletionPolicy:
                description: 'DeletionPolicy Delete also deletes the backend''s pool,
                  if that is empty. Default: Retain.'
                enum:
                - Retain
                - Delete
                type: string
              dhchap:
                default: false
                description: DHCHAP makes hosts authenticate.
                type: boolean
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              logicalVolumeMaxSize:
                description: LogicalVolumeMaxSize bounds each volume. After creation
                  it can be removed, but not set or changed.
                maxLength: 4096
                type: string
              qos:
                description: |-
                  QoS limits the whole pool, and ties its new volumes to one node. Only a new pool can be given
                  QoS, and its limits can only be raised.
                properties:
                  iops:
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  throughput:
                    description: Throughput holds limits in megabytes a second.
                    properties:
                      read:
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      readWrite:
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      write:
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                    type: object
                type: object
              status:
                description: Status is accepted for compatibility and has no effect.
                maxLength: 4096
                type: string
              storageClassParameters:
                default: {}
                description: StorageClassParameters apply to new volumes. Changing
                  them replaces the StorageClass.
                properties:
                  compression:
                    default: "False"
                    maxLength: 4096
                    type: string
                  encryption:
                    default: false
                    type: boolean
                  fabric:
                    default: tcp
                    description: Fabric is the NVMe-oF transport of new volumes. If
                      the cluster lacks it, the cluster's is used.
                    maxLength: 4096
                    type: string
                  filesystem:
                    default: xfs
                    description: Filesystem is what new volumes are formatted with.
                    enum:
                    - ext4
                    - xfs
                    type: string
                  lvolPriorityClass:
                    default: "0"
                    maxLength: 4096
                    type: string
                  maxNamespacePerSubsys:
                    default: "1"
                    description: MaxNamespacePerSubsys above 1 makes volumes share
                      a subsystem, and so migrate together.
                    maxLength: 4096
                    type: string
                  qosRMbytes:
                    default: "0"
                    description: QoSRMBytes limits reads, in megabytes a second.
                    maxLength: 4096
                    type: string
                  qosRwIops:
                    default: "0"
                    description: QoSRWIOPS limits operations a second. 0 means unlimited,
                      here and in the other limits.
                    maxLength: 4096
                    type: string
                  qosRwMbytes:
                    default: "0"
                    description: QoSRWMBytes limits reads and writes together, in
                      megabytes a second.
                    maxLength: 4096
                    type: string
                  qosWMbytes:
                    default: "0"
                    description: QoSWMBytes limits writes, in megabytes a second.
                    maxLength: 4096
                    type: string
                  replicate:
                    default: false
                    type: boolean
                  tune2fsReservedBlocks:
                    description: Tune2fsReservedBlocks is a percentage for ext4. Empty
                      skips the tuning.
                    maxLength: 4096
                    type: string
                type: object
            required:
            - clusterName
            type: object
            x-kubernetes-validations:
            - fieldPath: .dhchap
              message: dhchap cannot be removed once set
              rule: '!has(oldSelf.dhchap) || has(self.dhchap)'
          status:
            default:
              observedGeneration: -1
            description: StoragePoolStatus mirrors the backend's pool.
            properties:
              allowedNodes:
                description: AllowedNodes are the workers that the backend admits.
                items:
                  type: string
                type: array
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
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              qos:
                description: QoS holds the limits in force.
                properties:
                  host:
                    description: Host is the UUID of the storage node on which the
                      backend makes all of the pool's volumes. It is known once the
                      pool has had one.
                    type: string
                  iops:
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  throughput:
                    description: Throughput holds limits in megabytes a second.
                    properties:
                      read:
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      readWrite:
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      write:
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                    type: object
                type: object
              restriction:
                description: Restriction is what the condition Restricted is worked
                  out from.
                properties:
                  admittedAt:
                    additionalProperties:
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    description: AdmittedAt holds, by name, the workers that were
                      admitted after some volume was made.
                    type: object
                  subsystems:
                    description: Subsystems are the NVMe subsystems of the pool's
                      volumes.
                    items:
                      description: RestrictedSubsystem is an NVMe subsystem that should
                        admit only a pool's hosts.
                      properties:
                        createdAt:
                          description: CreatedAt is absent if the subsystem's age
                            is not known.
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                        nodes:
                          description: Nodes are the UUIDs of the storage nodes that
                            served it when it was first seen.
                          items:
                            type: string
                          type: array
                        nqn:
                          type: string
                        open:
                          description: Open means that some node may serve it to any
                            host.
                          type: boolean
                      required:
                      - nqn
                      type: object
                    type: array
                type: object
              status:
                type: string
              unenforcedLimits:
                additionalProperties:
                  format: int64
                  type: integer
                description: |-
                  UnenforcedLimits holds, by field, the spec's limits that the backend did not have when the pool
                  was adopted. Each waits for an edit, or for the annotation ballast.simplyblock.io/enforce-limits.
                type: object
              uuid:
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
