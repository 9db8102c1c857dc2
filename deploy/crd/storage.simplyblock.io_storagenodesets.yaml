---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: storagenodesets.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: StorageNodeSet
    listKind: StorageNodeSetList
    plural: storagenodesets
    singular: storagenodeset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.totalNodes
      name: Total
      type: integer
    - jsonPath: .status.onlineNodes
      name: Online
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.outdatedWorkers
      name: Outdated
      priority: 1
      type: string
    - jsonPath: .status.offlineNodes
      name: Offline
      priority: 1
      type: integer
    - jsonPath: .status.suspendedNodes
      name: Suspended
      priority: 1
      type: integer
    - jsonPath: .status.creatingNodes
      name: Creating
      priority: 1
      type: integer
    - jsonPath: .status.removedNodes
      name: Removed
      priority: 1
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: StorageNodeSet enrols workers into a storage cluster.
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
            description: StorageNodeSetSpec says which workers serve storage, and
              how.
            properties:
              clusterImage:
                description: 'ClusterImage is the storage-node image. Default: the
                  ControlPlane''s.'
                maxLength: 4096
                type: string
              clusterName:
                description: ClusterName names the StorageCluster, in the same namespace.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              containerResources:
                description: |-
                  ContainerResources are the requests and limits of the storage-node pods' main container.
                  Empty means the defaults, as it does for the init containers.
                properties:
                  claims:
                    description: |-
                      Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container.

                      This field depends on the
                      DynamicResourceAllocation feature gate.

                      This field is immutable. It can only be set for containers.
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: |-
                            Name must match the name of one entry in pod.spec.resourceClaims of
                            the Pod where this field is used. It makes that resource available
                            inside a container.
                          maxLength: 4096
                          type: string
                        request:
                          description: |-
                            Request is the name chosen for a request in the referenced claim.
                            If empty, everything from the claim is made available, otherwise
                            only the result of this request.
                          maxLength: 4096
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 1024
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^[+-]?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Limits describes the maximum amount of compute resources allowed.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    maxProperties: 1024
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^[+-]?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Requests describes the minimum amount of compute resources required.
                      If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                      otherwise to an implementation-defined value. Requests cannot exceed Limits.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    maxProperties: 1024
                    type: object
                type: object
              dataIfname:
                description: DataIfname lists the interfaces for storage traffic.
                items:
                  maxLength: 4096
                  type: string
                maxItems: 64
                type: array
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
                description: EnableCPUTopology is passed to the storage-node pod as
                  CPU_TOPOLOGY_ENABLED.
                type: boolean
              enableJournalDevice:
                description: EnableJournalDevice gives the smallest device to the
                  journal, instead of a partition of each.
                type: boolean
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              expand:
                description: Expand marks nodes that join a cluster which is already
                  active.
                type: boolean
              failureDomainLabel:
                description: FailureDomainLabel is the Node label whose values are
                  the failure domains, such as topology.kubernetes.io/zone.
                maxLength: 317
                type: string
              forceFormat4K:
                description: ForceFormat4K reformats the devices with 4 KiB blocks,
                  which erases them.
                type: boolean
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              imagePullPolicy:
                description: 'ImagePullPolicy applies to the storage-node pods. Default:
                  Always.'
                enum:
                - Always
                - Never
                - IfNotPresent
                type: string
              initContainerResources:
                description: InitContainerResources are those of their init containers.
                properties:
                  claims:
                    description: |-
                      Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container.

                      This field depends on the
                      DynamicResourceAllocation feature gate.

                      This field is immutable. It can only be set for containers.
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: |-
                            Name must match the name of one entry in pod.spec.resourceClaims of
                            the Pod where this field is used. It makes that resource available
                            inside a container.
                          maxLength: 4096
                          type: string
                        request:
                          description: |-
                            Request is the name chosen for a request in the referenced claim.
                            If empty, everything from the claim is made available, otherwise
                            only the result of this request.
                          maxLength: 4096
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 1024
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^[+-]?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Limits describes the maximum amount of compute resources allowed.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    maxProperties: 1024
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^[+-]?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Requests describes the minimum amount of compute resources required.
                      If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                      otherwise to an implementation-defined value. Requests cannot exceed Limits.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    maxProperties: 1024
                    type: object
                type: object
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
                    description: 'PercentPerDevice is the journal''s share of each
                      device. Default: 3.'
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                type: object
              maxParallelNodeAdds:
                default: 1
                description: MaxParallelNodeAdds is the number of workers that are
                  added at once.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              mgmtIfname:
                description: MgmtIfname is the interface for management traffic.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              nodeConfigs:
                additionalProperties:
                  description: NodeOverrides replace a set's settings for one worker.
                    A list is replaced whole.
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
                      description: DriveSizeRange selects devices by size, such as
                        100G-2T, even mounted or partitioned ones.
                      maxLength: 4096
                      type: string
                    enableCpuTopology:
                      description: EnableCPUTopology is passed to the storage-node
                        pod as CPU_TOPOLOGY_ENABLED.
                      type: boolean
                    expand:
                      description: Expand marks nodes that join a cluster which is
                        already active.
                      type: boolean
                    failureDomain:
                      description: FailureDomain is required when the cluster has
                        enableFailureDomains.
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
                      description: PCIeModel selects devices by their exact model,
                        even mounted or partitioned ones.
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
                      description: SPDKProxyImage does the same for the SPDK pod's
                        proxy, and needs a tag.
                      maxLength: 4096
                      type: string
                    spdkSystemMemory:
                      description: SPDKSystemMemory is SPDK's huge-page memory, such
                        as 4G.
                      maxLength: 4096
                      pattern: ^[0-9]+(G|GI|GB|GiB|M|MI|MB|MiB|g|gi|gb|gib|m|mi|mb|mib)?$
                      type: string
                    ubuntuHost:
                      description: UbuntuHost is passed to the storage-node pod as
                        UBUNTU_HOST.
                      type: boolean
                  type: object
                description: NodeConfigs override fields for single workers.
                maxProperties: 200
                type: object
              nodeFailureDomains:
                additionalProperties:
                  format: int32
                  maximum: 2147483647
                  minimum: -2147483648
                  type: integer
                description: NodeFailureDomains maps workers to failure domains.
                maxProperties: 1024
                type: object
              nodesPerSocket:
                description: NodesPerSocket is 1 (the default) or 2.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              openShiftCluster:
                description: OpenShiftCluster tells the storage-node pods that they
                  run on OpenShift, and lets them change machine configs.
                type: boolean
              openShiftMachineConfigPool:
                description: OpenShiftMachineConfigPool is passed to the storage-node
                  pods as OPENSHIFT_MCP. It needs openShiftCluster.
                maxLength: 4096
                type: string
              pcieAllowList:
                description: PCIeAllowList names the only devices to use, such as
                  0000:01:00.0.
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
              replacement:
                description: Replacement, if set, has Ballast move a storage node
                  to a spare worker when its own is removed for good, or is gone.
                properties:
                  workerSelector:
                    description: WorkerSelector picks the workers that may take over.
                      Each needs disks that pass the set's filters, and those are
                      overwritten.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              maxLength: 4096
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              maxLength: 4096
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                maxLength: 4096
                                type: string
                              maxItems: 1024
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        maxItems: 1024
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          maxLength: 4096
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        maxProperties: 1024
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-validations:
                    - message: is empty, which would let Ballast overwrite the disks
                        of any worker; name a label that only storage machines have
                      rule: (has(self.matchLabels) && size(self.matchLabels) > 0)
                        || (has(self.matchExpressions) && size(self.matchExpressions)
                        > 0)
                required:
                - workerSelector
                type: object
              reservedSystemCPU:
                description: ReservedSystemCPU lists the CPUs kept for the system,
                  such as 0,1.
                maxLength: 4096
                type: string
              skipKubeletConfiguration:
                description: SkipKubeletConfiguration is passed to the storage-node
                  pod as SKIP_KUBELET_CONFIGURATION.
                type: boolean
              socketsToUse:
                description: 'SocketsToUse lists NUMA sockets by number. Default:
                  ["0"].'
                items:
                  maxLength: 4096
                  type: string
                maxItems: 64
                type: array
              spdkImage:
                description: 'SPDKImage is the storage engine''s image. Default: the
                  backend''s choice. A running node gets it from the cluster operation
                  upgrade.'
                maxLength: 4096
                type: string
              spdkProxyImage:
                description: SPDKProxyImage does the same for the SPDK pod's proxy,
                  and needs a tag.
                maxLength: 4096
                type: string
              spdkSystemMemory:
                description: SPDKSystemMemory is SPDK's huge-page memory, such as
                  4G.
                maxLength: 4096
                pattern: ^[0-9]+(G|GI|GB|GiB|M|MI|MB|MiB|g|gi|gb|gib|m|mi|mb|mib)?$
                type: string
              tolerations:
                description: Tolerations let the storage-node pods run on tainted
                  workers.
                items:
                  description: |-
                    The pod this Toleration is attached to tolerates any taint that matches
                    the triple <key,value,effect> using the matching operator <operator>.
                  properties:
                    effect:
                      description: |-
                        Effect indicates the taint effect to match. Empty means match all taint effects.
                        When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                      maxLength: 4096
                      type: string
                    key:
                      description: |-
                        Key is the taint key that the toleration applies to. Empty means match all taint keys.
                        If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                      maxLength: 4096
                      type: string
                    operator:
                      description: |-
                        Operator represents a key's relationship to the value.
                        Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                        Exists is equivalent to wildcard for value, so that a pod can
                        tolerate all taints of a particular category.
                        Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                      maxLength: 4096
                      type: string
                    tolerationSeconds:
                      description: |-
                        TolerationSeconds represents the period of time the toleration (which must be
                        of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                        it is not set, which means tolerate the taint forever (do not evict). Zero and
                        negative values will be treated as 0 (evict immediately) by the system.
                      format: int64
                      type: integer
                    value:
                      description: |-
                        Value is the taint value the toleration matches to.
                        If the operator is Exists, the value should be empty, otherwise just a regular string.
                      maxLength: 4096
                      type: string
                  type: object
                maxItems: 256
                type: array
              ubuntuHost:
                description: UbuntuHost is passed to the storage-node pod as UBUNTU_HOST.
                type: boolean
              workerNodes:
                description: WorkerNodes are Kubernetes Node names. Dropping one never
                  removes its storage nodes.
                items:
                  maxLength: 4096
                  type: string
                maxItems: 200
                type: array
                x-kubernetes-list-type: set
            required:
            - clusterName
            type: object
            x-kubernetes-validations:
            - fieldPath: .enableJournalDevice
              message: enableJournalDevice cannot be removed once set
              rule: '!has(oldSelf.enableJournalDevice) || has(self.enableJournalDevice)'
            - fieldPath: .forceFormat4K
              message: forceFormat4K cannot be removed once set
              rule: '!has(oldSelf.forceFormat4K) || has(self.forceFormat4K)'
            - fieldPath: .mgmtIfname
              message: mgmtIfname cannot be removed once set
              rule: '!has(oldSelf.mgmtIfname) || has(self.mgmtIfname)'
            - fieldPath: .nodesPerSocket
              message: nodesPerSocket cannot be removed once set
              rule: '!has(oldSelf.nodesPerSocket) || has(self.nodesPerSocket)'
            - fieldPath: .nodeFailureDomains
              message: failure domains must be 0 or more
              rule: '!has(self.nodeFailureDomains) || self.nodeFailureDomains.all(w,
                self.nodeFailureDomains[w] >= 0)'
            - fieldPath: .nodeConfigs
              message: every key must be listed in workerNodes
              rule: '!has(self.nodeConfigs) || self.nodeConfigs.all(w, has(self.workerNodes)
                && w in self.workerNodes)'
          status:
            default:
              observedGeneration: -1
            description: StorageNodeSetStatus sums up the set's nodes.
            properties:
              agentUpdate:
                description: AgentUpdate is set while storage-node pods run with outdated
                  settings.
                properties:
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
                        description: Override is a person's decision to go ahead in
                          spite of the budget.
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
                  disrupted:
                    description: Disrupted lists the nodes that the operation may
                      have stopped or suspended.
                    items:
                      type: string
                    type: array
                  message:
                    description: Message says what the replacement waits for.
                    type: string
                  podUID:
                    description: PodUID identifies the outdated pod.
                    type: string
                  step:
                    description: Step is the step under way.
                    type: string
                  stepStartedAt:
                    description: StepStartedAt is when that step began.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  worker:
                    type: string
                required:
                - podUID
                - worker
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
              creatingNodes:
                type: integer
              drainCoordination:
                items:
                  description: DrainCoordination is the progress of one worker's drain.
                  properties:
                    activeNodeUUID:
                      type: string
                    hostname:
                      type: string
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
                    startedAt:
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                  required:
                  - hostname
                  - phase
                  - startedAt
                  type: object
                type: array
              latencyMetrics:
                items:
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
                      description: BaselineWorker is the worker that the baseline
                        holds for.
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
                type: array
              nodes:
                description: Nodes is also written by the control plane. Ballast bases
                  no decision on it.
                items:
                  description: NodeSummary is one storage node as its set lists it.
                  properties:
                    cpu:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    devices:
                      description: Devices reads <total>/<online>.
                      type: string
                    failureDomain:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    health:
                      type: boolean
                    hostname:
                      description: Hostname is the worker's name.
                      type: string
                    lvolPort:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    memory:
                      type: string
                    mgmtIp:
                      type: string
                    nvmfPort:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    postedAt:
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    rpcPort:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    status:
                      type: string
                    uptime:
                      type: string
                    uuid:
                      type: string
                    volumes:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                  type: object
                type: array
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              offlineNodes:
                type: integer
              onlineNodes:
                type: integer
              outdatedWorkers:
                description: OutdatedWorkers have a node that does not run its spdkImage
                  or spdkProxyImage yet.
                items:
                  type: string
                type: array
              pendingNodeAdds:
                additionalProperties:
                  format: date-time
                  pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                  type: string
                type: object
              removedNodes:
                type: integer
              schedulingFailedWorkers:
                additionalProperties:
                  type: boolean
                type: object
              suspendedNodes:
                type: integer
              totalNodes:
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
