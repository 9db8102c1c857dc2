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
            description: StorageHistoryStatus holds the entries.
            properties:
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
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
