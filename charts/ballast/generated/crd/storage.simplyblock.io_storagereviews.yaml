---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: storagereviews.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: StorageReview
    listKind: StorageReviewList
    plural: storagereviews
    singular: storagereview
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .spec.question
      name: Question
      type: string
    - jsonPath: .status.plan.verdict
      name: Verdict
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          StorageReview asks the operator about a cluster, and changes no storage. The operator answers
          from a fresh reading, and deletes the review soon after.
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
            description: StorageReviewSpec is one question about one cluster.
            properties:
              after:
                description: After is status.next of the page before.
                maxLength: 36
                type: string
              clusterName:
                description: ClusterName names a StorageCluster in the same namespace.
                maxLength: 253
                minLength: 1
                type: string
              force:
                description: Force plans a restart that has spec.force.
                type: boolean
              nodes:
                description: Nodes are the UUIDs of the nodes to restart at the same
                  time, or of the one to remove.
                items:
                  maxLength: 36
                  type: string
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              question:
                description: Question is what a StorageReview asks.
                enum:
                - Overview
                - Volumes
                - Devices
                - Drain
                - Restart
                - Remove
                - Upgrade
                - EngineUpgrade
                type: string
              thorough:
                description: Thorough has an overview read every disk anew, prove
                  that the backend's answers are not stale, and call the webhook.
                type: boolean
              volume:
                description: Volume narrows the list to the volume with this UUID.
                maxLength: 36
                type: string
              workers:
                description: Workers are to be drained at the same time.
                items:
                  maxLength: 253
                  type: string
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: set
            required:
            - clusterName
            - question
            type: object
            x-kubernetes-validations:
            - message: is immutable; create a new review instead
              rule: self == oldSelf
            - fieldPath: .workers
              message: is required for Drain, and applies to nothing else
              rule: has(self.workers) == (self.question == 'Drain')
            - fieldPath: .nodes
              message: is required for Restart and Remove, and applies to nothing
                else
              rule: has(self.nodes) == (self.question in ['Restart', 'Remove'])
            - fieldPath: .nodes
              message: takes one node for Remove
              rule: self.question != 'Remove' || !has(self.nodes) || size(self.nodes)
                == 1
            - fieldPath: .force
              message: applies only to Restart
              rule: '!has(self.force) || self.question == ''Restart'''
            - message: volume and after apply only to Volumes
              rule: self.question == 'Volumes' || !has(self.volume) && !has(self.after)
            - fieldPath: .thorough
              message: applies only to Overview
              rule: '!has(self.thorough) || self.question == ''Overview'''
          status:
            default:
              observedGeneration: -1
            description: StorageReviewStatus is the answer. It is written once.
            properties:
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
              devices:
                description: Devices are ordered by node.
                items:
                  description: DeviceFacts describe one disk.
                  properties:
                    failed:
                      description: Failed means that it holds data that cannot be
                        read, although its node serves.
                      type: boolean
                    model:
                      type: string
                    node:
                      description: Node is named as in NodeFacts.
                      type: string
                    nodeUUID:
                      type: string
                    pcieAddress:
                      type: string
                    serial:
                      type: string
                    sizeBytes:
                      format: int64
                      type: integer
                    status:
                      description: Status is the backend's word for the disk.
                      type: string
                    usedBytes:
                      description: UsedBytes is absent without a sample.
                      format: int64
                      type: integer
                    uuid:
                      type: string
                  required:
                  - node
                  - nodeUUID
                  - sizeBytes
                  - status
                  - uuid
                  type: object
                type: array
              fitness:
                description: Fitness comes with an overview.
                properties:
                  findings:
                    items:
                      description: Finding is one thing that is wrong with a cluster.
                      properties:
                        area:
                          description: Area is the part of a cluster that a finding
                            is about.
                          type: string
                        cause:
                          description: Cause is a sentence that can stand without
                            the subject.
                          type: string
                        remedy:
                          description: Remedy has the command that fixes it, or else
                            the one that shows more.
                          type: string
                        severity:
                          description: Severity says whether a finding stands against
                            maintenance.
                          type: string
                        subject:
                          description: Subject names what it is about, such as a worker
                            or a PVC.
                          type: string
                      required:
                      - area
                      - cause
                      - remedy
                      - severity
                      - subject
                      type: object
                    type: array
                  image:
                    description: Image is Ballast's own, which a drill's pods run,
                      and PullSecrets are what they pull it with.
                    type: string
                  pullSecrets:
                    items:
                      description: |-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                type: object
              next:
                description: Next is set if another page follows.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              overview:
                description: Overview is a cluster's health.
                properties:
                  canLose:
                    description: |-
                      CanLose is how many more hosts may fail, whichever they are, without an outage. Hosts that
                      are granted to an operation count as lost. It is absent if it is not known.
                    type: integer
                  exposed:
                    description: Exposed names the volumes that survive fewer losses
                      than that.
                    properties:
                      count:
                        type: integer
                      first:
                        items:
                          type: string
                        type: array
                    type: object
                  nodes:
                    items:
                      description: NodeFacts describe one storage node.
                      properties:
                        devices:
                          description: Devices counts the disks in use, of which FailedDevices
                            have failed and are not rebuilt yet.
                          type: integer
                        domain:
                          type: integer
                        failedDevices:
                          type: integer
                        freeSlots:
                          description: FreeSlots is the number of further subsystems
                            that the node can serve.
                          type: integer
                        healthy:
                          type: boolean
                        name:
                          description: Name is the worker's, followed by the start
                            of the UUID where a worker has several nodes.
                          type: string
                        resyncing:
                          type: boolean
                        status:
                          description: Status is the backend's word for the node.
                          type: string
                        totalBytes:
                          format: int64
                          type: integer
                        usedBytes:
                          description: UsedBytes and TotalBytes are absent without
                            a sample.
                          format: int64
                          type: integer
                        uuid:
                          type: string
                        volumes:
                          type: integer
                        worker:
                          type: string
                        zone:
                          description: Zone is as in the StorageNode's status.
                          type: string
                      required:
                      - healthy
                      - name
                      - status
                      - uuid
                      - volumes
                      type: object
                    type: array
                  outdated:
                    description: Outdated names the nodes that do not run their spdkImage
                      yet.
                    properties:
                      count:
                        type: integer
                      first:
                        items:
                          type: string
                        type: array
                    type: object
                  overdueBackups:
                    description: OverdueBackups names the PVCs whose backups are overdue.
                    properties:
                      count:
                        type: integer
                      first:
                        items:
                          type: string
                        type: array
                    type: object
                  rebalancing:
                    type: boolean
                  scheme:
                    description: Scheme reads <data>+<parity>.
                    type: string
                  status:
                    description: Status is the backend's word for the cluster.
                    type: string
                  volumes:
                    type: integer
                required:
                - scheme
                - status
                - volumes
                type: object
              plan:
                description: Plan is what the operator would do if a maintenance were
                  asked for now.
                properties:
                  blockers:
                    items:
                      description: PlanBlocker is one reason to wait.
                      properties:
                        holds:
                          description: Holds are the workers or nodes that it applies
                            to.
                          items:
                            type: string
                          type: array
                        message:
                          description: Message names the cause, the volumes and the
                            remedy.
                          type: string
                      required:
                      - message
                      type: object
                    type: array
                  deadlineSeconds:
                    description: DeadlineSeconds is the cluster's spec.drainDeadlineSeconds.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  estimate:
                    description: Estimate is absent until a node has been restarted
                      or drained.
                    properties:
                      fromDrains:
                        description: FromDrains is false if they were only restarts,
                          which leave out the worker's reboot.
                        type: boolean
                      longestSeconds:
                        format: int64
                        type: integer
                      samples:
                        description: Samples counts the outages.
                        type: integer
                      totalSeconds:
                        format: int64
                        type: integer
                      waveSeconds:
                        description: WaveSeconds is their median, and LongestSeconds
                          their maximum.
                        format: int64
                        type: integer
                    required:
                    - fromDrains
                    - longestSeconds
                    - samples
                    - totalSeconds
                    - waveSeconds
                    type: object
                  notes:
                    description: Notes tell what else is worth knowing.
                    items:
                      type: string
                    type: array
                  omittedVolumes:
                    description: OmittedVolumes counts those that did not fit into
                      the list.
                    type: integer
                  room:
                    description: Room describes the nodes that remain after a removal.
                    items:
                      description: NodeFacts describe one storage node.
                      properties:
                        devices:
                          description: Devices counts the disks in use, of which FailedDevices
                            have failed and are not rebuilt yet.
                          type: integer
                        domain:
                          type: integer
                        failedDevices:
                          type: integer
                        freeSlots:
                          description: FreeSlots is the number of further subsystems
                            that the node can serve.
                          type: integer
                        healthy:
                          type: boolean
                        name:
                          description: Name is the worker's, followed by the start
                            of the UUID where a worker has several nodes.
                          type: string
                        resyncing:
                          type: boolean
                        status:
                          description: Status is the backend's word for the node.
                          type: string
                        totalBytes:
                          format: int64
                          type: integer
                        usedBytes:
                          description: UsedBytes and TotalBytes are absent without
                            a sample.
                          format: int64
                          type: integer
                        uuid:
                          type: string
                        volumes:
                          type: integer
                        worker:
                          type: string
                        zone:
                          description: Zone is as in the StorageNode's status.
                          type: string
                      required:
                      - healthy
                      - name
                      - status
                      - uuid
                      - volumes
                      type: object
                    type: array
                  verdict:
                    description: Verdict says whether a maintenance could begin now.
                    enum:
                    - Go
                    - Blocked
                    type: string
                  volumes:
                    description: Volumes are those that would leave their node, for
                      good or while it is down.
                    items:
                      description: PlannedVolume is a volume and its destination.
                        Nodes are named as in NodeFacts.
                      properties:
                        fate:
                          description: Fate is what becomes of a volume.
                          enum:
                          - Move
                          - FailOver
                          - CutOff
                          - Delete
                          - Stuck
                          type: string
                        from:
                          type: string
                        name:
                          description: Name is the PVC's namespace/name, or else the
                            backend's name.
                          type: string
                        sizeBytes:
                          format: int64
                          type: integer
                        to:
                          type: string
                      required:
                      - fate
                      - from
                      - name
                      - sizeBytes
                      type: object
                    type: array
                  warnings:
                    description: Warnings name risks that do not hold the maintenance.
                    items:
                      type: string
                    type: array
                  waves:
                    description: Waves order an upgrade, once nothing blocks it.
                    items:
                      description: Wave holds workers that may be down together.
                      properties:
                        workers:
                          items:
                            type: string
                          type: array
                      required:
                      - workers
                      type: object
                    type: array
                required:
                - verdict
                type: object
              readAt:
                description: ReadAt is when the reading behind the answer began.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              unlistedDevices:
                description: UnlistedDevices names the nodes whose disks the backend
                  does not list.
                items:
                  type: string
                type: array
              volumes:
                description: Volumes are one page, in the order of their UUIDs.
                items:
                  description: VolumeFacts describe one volume.
                  properties:
                    backupOverdue:
                      type: boolean
                    lastBackup:
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    maxPaths:
                      type: integer
                    moving:
                      type: boolean
                    name:
                      description: Name is the backend's.
                      type: string
                    node:
                      description: Node is the name of its primary, as in NodeFacts.
                      type: string
                    nodeUUID:
                      type: string
                    paths:
                      description: Paths are those that could carry I/O now, out of
                        MaxPaths.
                      type: integer
                    pin:
                      description: Pin is the name of the node that the PVC is pinned
                        to, or "invalid".
                      type: string
                    pool:
                      type: string
                    pvc:
                      description: PVC is namespace/name, if one is bound to the volume.
                      type: string
                    sizeBytes:
                      format: int64
                      type: integer
                    uuid:
                      type: string
                  required:
                  - maxPaths
                  - name
                  - node
                  - nodeUUID
                  - paths
                  - pool
                  - sizeBytes
                  - uuid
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
