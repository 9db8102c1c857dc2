---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: backupsets.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: BackupSet
    listKind: BackupSetList
    plural: backupsets
    singular: backupset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.policyName
      name: Policy
      type: string
    - jsonPath: .status.spread
      name: Spread
      type: string
    - jsonPath: .status.consistent
      name: Consistent
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BackupSet backs up several PVCs as of one moment. Their StorageBackups
          outlive it.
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
            description: BackupSetSpec asks for one run of a BackupPolicy.
            properties:
              clusterName:
                description: 'ClusterName names the StorageCluster: in this namespace,
                  or else in the operator''s.'
                maxLength: 253
                type: string
              policyName:
                description: 'PolicyName names the BackupPolicy: in this namespace,
                  or else in the cluster''s.'
                maxLength: 253
                minLength: 1
                type: string
              pvcs:
                description: 'PVCs are in this namespace. Default: all that follow
                  the policy.'
                items:
                  maxLength: 253
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
            required:
            - clusterName
            - policyName
            type: object
            x-kubernetes-validations:
            - message: is immutable
              rule: self == oldSelf
          status:
            default:
              observedGeneration: -1
            description: BackupSetStatus describes the run.
            properties:
              caveat:
                description: 'Caveat says why they may not restore the application:
                  they lack one of its PVCs, or its freeze failed.'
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
              consistent:
                description: Consistent is true if the policy's hooks kept the application
                  frozen for all of them.
                type: boolean
              frozen:
                description: Frozen is set while pods may be frozen.
                properties:
                  hooks:
                    description: BackupHooks are shell commands that run in each pod
                      that uses one of the PVCs. The container needs sh, sleep and
                      timeout.
                    properties:
                      container:
                        description: Container runs the commands. It may be left out
                          for a pod that has only one.
                        maxLength: 63
                        type: string
                      freeze:
                        description: Freeze must return once the application has stopped
                          writing.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      thaw:
                        description: Thaw lets it write again. It runs even if Freeze
                          fails, and may run twice.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      timeoutSeconds:
                        description: 'TimeoutSeconds is when the pod thaws by itself,
                          counted from the start of Freeze. Default: 30.'
                        format: int32
                        maximum: 300
                        minimum: 1
                        type: integer
                    required:
                    - freeze
                    - thaw
                    type: object
                  pods:
                    items:
                      description: FrozenPod names a pod in the set's namespace.
                      properties:
                        name:
                          type: string
                        uid:
                          description: |-
                            UID is a type that holds unique ID values, including UUIDs.  Because we
                            don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                            intent and helps make sure that UIDs and names do not get conflated.
                          type: string
                      required:
                      - name
                      - uid
                      type: object
                    type: array
                  since:
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  thawingSince:
                    description: ThawingSince is when Ballast first tried to run the
                      thaw again.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                required:
                - hooks
                - pods
                - since
                type: object
              members:
                items:
                  description: SetMember is one PVC of a set.
                  properties:
                    backup:
                      description: Backup names its StorageBackup.
                      type: string
                    pvc:
                      type: string
                    snapshotID:
                      description: SnapshotID is set if its snapshot was taken with
                        the others.
                      type: string
                  required:
                  - backup
                  - pvc
                  type: object
                type: array
              message:
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              phase:
                description: SetPhase is how a BackupSet stands.
                type: string
              problem:
                description: Problem says why the set will fail, although its backups
                  may succeed one by one.
                type: string
              spread:
                description: Spread is the most that can lie between the first snapshot
                  and the last.
                pattern: ^(1?\d{1,6}h)?(\d{1,2}m)?\d{1,3}(\.\d+)?[mµn]?s$
                type: string
              takenAt:
                description: TakenAt is when they were asked for.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
