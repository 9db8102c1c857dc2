---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: backuppolicies.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: BackupPolicy
    listKind: BackupPolicyList
    plural: backuppolicies
    singular: backuppolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .spec.maxVersions
      name: MaxVersions
      type: integer
    - jsonPath: .spec.maxAge
      name: MaxAge
      type: string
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
        description: BackupPolicy backs up the PVCs that it selects, or that name
          it in an annotation. Their backups outlive it.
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
            description: BackupPolicySpec says when to back up, and what to keep.
            properties:
              activeDeadlineSeconds:
                description: |-
                  ActiveDeadlineSeconds fails a scheduled backup that has run for this long, so that the
                  schedule goes on. Default: four hours.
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
              hooks:
                description: Hooks freeze the application while its snapshots are
                  taken. They apply only to PVCs in this namespace.
                properties:
                  container:
                    description: Container runs the commands. It may be left out for
                      a pod that has only one.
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
              maxAge:
                description: MaxAge caps the age of scheduled backups, such as 7d.
                  The newest good one always stays.
                maxLength: 32
                pattern: ^[1-9]\d*[mhdw]$
                type: string
                x-kubernetes-validations:
                - messageExpression: '''wrong at position %d: write a whole number
                    from 1 and one of m, h, d or w; example: 7d''.format([self.find(''^([1-9][0-9]*[mhdw]?)?'').size()
                    + 1])'
                  rule: self.matches('^[1-9][0-9]*[mhdw]$')
              maxVersions:
                description: MaxVersions caps the scheduled backups kept per PVC,
                  and thins the finest tier first.
                type: integer
                x-kubernetes-validations:
                - message: must not be negative; 0 means no cap
                  rule: self >= 0
              schedule:
                description: |-
                  Schedule lists interval,count pairs with rising intervals, such as "15m,4 60m,11 24h,7".
                  Backups are made at the first interval, and each pair keeps count of them, an interval apart.
                maxLength: 256
                pattern: ^(\d+[mhdw],\d+)( +\d+[mhdw],\d+)*$
                type: string
                x-kubernetes-validations:
                - messageExpression: '''the pair at position %d is not interval,count
                    with numbers from 1 and a unit of m, h, d or w; example: 15m,4
                    60m,11 24h,7''.format([self.find(''^(0*[1-9][0-9]*[mhdw],0*[1-9][0-9]*(
                    +|$))*'').size() + 1])'
                  rule: self.matches('^(0*[1-9][0-9]*[mhdw],0*[1-9][0-9]*( +|$))+$')
              selector:
                description: Selector picks the PVCs of one application, in this namespace.
                  A PVC's annotation wins over it.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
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
              testRestoreInterval:
                description: TestRestoreInterval, such as 7d, has each PVC's newest
                  backup restored to a scratch volume.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - messageExpression: '''wrong at position %d: write a whole number
                    from 1 and one of m, h, d or w; example: 7d''.format([self.find(''^([1-9][0-9]*[mhdw]?)?'').size()
                    + 1])'
                  rule: self.matches('^[1-9][0-9]*[mhdw]$')
            required:
            - clusterName
            type: object
          status:
            default:
              observedGeneration: -1
            description: BackupPolicyStatus lists the PVCs that follow the policy.
              Their BackupChains tell how each fares.
            properties:
              attachedLvols:
                items:
                  description: AttachedLvol is a volume that follows a policy.
                  properties:
                    lvolID:
                      type: string
                    pvcName:
                      type: string
                    pvcNamespace:
                      type: string
                  required:
                  - lvolID
                  - pvcName
                  - pvcNamespace
                  type: object
                type: array
              clusterUUID:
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
              lastSet:
                description: LastSet is the newest BackupSet in this namespace that
                  has ended.
                properties:
                  caveat:
                    description: 'Caveat says why they may not restore the application:
                      they lack one of its PVCs, or its freeze failed.'
                    type: string
                  consistent:
                    description: Consistent is true if the policy's hooks kept the
                      application frozen for all of them.
                    type: boolean
                  name:
                    type: string
                  phase:
                    description: SetPhase is how a BackupSet stands.
                    type: string
                  spread:
                    description: Spread is the most that can lie between the first
                      snapshot and the last.
                    pattern: ^(1?\d{1,6}h)?(\d{1,2}m)?\d{1,3}(\.\d+)?[mµn]?s$
                    type: string
                  takenAt:
                    description: TakenAt is when they were asked for.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                required:
                - name
                - phase
                type: object
              message:
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              phase:
                description: PolicyPhase is how a BackupPolicy stands.
                type: string
              policyID:
                description: PolicyID is the backend policy that simplyblock's operator
                  made, until Ballast has replaced it.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
