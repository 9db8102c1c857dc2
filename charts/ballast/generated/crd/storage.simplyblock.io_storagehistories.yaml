---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: storagehistories.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: StorageHistory
    listKind: StorageHistoryList
    plural: storagehistories
    singular: storagehistory
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.droppedUntil
      name: Dropped Until
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: StorageHistory is one part of the history of a namespace's storage
          clusters. Ballast writes it, and `kubectl ballast history` shows it.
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
          status:
            default:
              observedGeneration: -1
            description: StorageHistoryStatus holds the entries.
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
              droppedUntil:
                description: DroppedUntil is the latest end of an entry that had to
                  make room. Up to then, the history may have gaps.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              entries:
                description: Entries are in the order in which Ballast first saw them.
                items:
                  description: 'HistoryEntry is one piece of work: what was done,
                    who asked for it, and how it went.'
                  properties:
                    askedAt:
                      description: AskedAt is when the requester was last seen to
                        ask. No later entry of that name is credited to a signature
                        from before then.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    cluster:
                      description: Cluster is the name of the StorageCluster, if the
                        request led to one.
                      type: string
                    endedAt:
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    kind:
                      description: |-
                        Kind, Namespace and Name are those of the request. A drain has the kind Node. An override has the kind Override, and the name of
                        its worker or operation.
                      type: string
                    message:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    nodes:
                      description: Nodes are the storage nodes concerned.
                      items:
                        description: HistoryNode names a storage node, which may be
                          gone by now.
                        properties:
                          name:
                            description: Name is that of its StorageNode.
                            type: string
                          uuid:
                            type: string
                        type: object
                      type: array
                    outcome:
                      description: Outcome is empty while the work goes on.
                      type: string
                    pvcs:
                      description: PVCs are the claims concerned, each as namespace/name.
                      items:
                        type: string
                      type: array
                    releasedAt:
                      description: ReleasedAt is when a drain let its worker go.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    requester:
                      description: Requester is the authenticated user, the drain
                        or policy that caused it, or "unknown".
                      type: string
                    startedAt:
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    uid:
                      description: UID tells entries apart.
                      type: string
                    waits:
                      description: Waits say where the time went, oldest first. Of
                        many, the longest are kept.
                      items:
                        description: HistoryWait is a stretch of time that work spent
                          in one step, for one reason.
                        properties:
                          reason:
                            description: Reason is the last that the status said in
                              that time.
                            type: string
                          seconds:
                            description: Seconds is how long it took. It is unset
                              while the wait lasts.
                            format: int64
                            type: integer
                          startedAt:
                            format: date-time
                            pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                            type: string
                          step:
                            description: Step is the step or phase.
                            type: string
                        required:
                        - startedAt
                        type: object
                      type: array
                    what:
                      description: What says in a few words what was done.
                      type: string
                    workers:
                      description: Workers are the workers concerned.
                      items:
                        type: string
                      type: array
                  required:
                  - kind
                  - name
                  - requester
                  - startedAt
                  - uid
                  - what
                  type: object
                type: array
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
