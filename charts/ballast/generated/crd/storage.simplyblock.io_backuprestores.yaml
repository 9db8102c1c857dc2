---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: backuprestores.storage.simplyblock.io
spec:
  group: storage.simplyblock.io
  names:
    kind: BackupRestore
    listKind: BackupRestoreList
    plural: backuprestores
    shortNames:
    - br
    singular: backuprestore
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.backupRef.name
      name: Backup
      type: string
    - jsonPath: .status.pvcName
      name: PVC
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
        description: BackupRestore restores a backup into a new PVC, which outlives
          it.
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
            description: BackupRestoreSpec asks for a backup's data in a new PVC.
            properties:
              backupRef:
                description: BackupRef names a StorageBackup in this namespace.
                properties:
                  name:
                    maxLength: 4096
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: is immutable
                  rule: self.name == oldSelf.name
              clusterName:
                description: 'ClusterName names the StorageCluster: in this namespace,
                  or else in the operator''s.'
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              pvcTemplate:
                description: PVCTemplate describes the new PVC. What it leaves out
                  is as it was in the PVC that was backed up.
                properties:
                  metadata:
                    description: PVCMetadata is what a template may say of a PVC's
                      metadata.
                    properties:
                      annotations:
                        additionalProperties:
                          maxLength: 4096
                          type: string
                        maxProperties: 1024
                        type: object
                      labels:
                        additionalProperties:
                          maxLength: 4096
                          type: string
                        maxProperties: 1024
                        type: object
                      name:
                        description: Name defaults to <restore>-restored.
                        maxLength: 4096
                        type: string
                      namespace:
                        description: Namespace defaults to the restore's. Only a restore
                          in the cluster's namespace may name another.
                        maxLength: 63
                        type: string
                    type: object
                  spec:
                    description: |-
                      PersistentVolumeClaimSpec describes the common attributes of storage devices
                      and allows a Source for provider-specific attributes
                    properties:
                      accessModes:
                        description: |-
                          accessModes contains the desired access modes the volume should have.
                          More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#access-modes-1
                        items:
                          maxLength: 4096
                          type: string
                        maxItems: 1024
                        type: array
                        x-kubernetes-list-type: atomic
                      dataSource:
                        description: |-
                          dataSource field can be used to specify either:
                          * An existing VolumeSnapshot object (snapshot.storage.k8s.io/VolumeSnapshot)
                          * An existing PVC (PersistentVolumeClaim)
                          If the provisioner or an external controller can support the specified data source,
                          it will create a new volume based on the contents of the specified data source.
                          dataSource contents will be copied to dataSourceRef, and dataSourceRef contents will be
                          copied to dataSource when dataSourceRef.namespace is not specified.
                          If the namespace is specified, then dataSourceRef will not be copied to dataSource.
                        properties:
                          apiGroup:
                            description: |-
                              APIGroup is the group for the resource being referenced.
                              If APIGroup is not specified, the specified Kind must be in the core API group.
                              For any other third-party types, APIGroup is required.
                            maxLength: 4096
                            type: string
                          kind:
                            description: Kind is the type of resource being referenced
                            maxLength: 4096
                            type: string
                          name:
                            description: Name is the name of resource being referenced
                            maxLength: 4096
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                        x-kubernetes-map-type: atomic
                      dataSourceRef:
                        description: |-
                          dataSourceRef specifies the object from which to populate the volume with data, if a non-empty
                          volume is desired. This may be any object from a non-empty API group (non
                          core object) or a PersistentVolumeClaim object.
                          When this field is specified, volume binding will only succeed if the type of
                          the specified object matches some installed volume populator or dynamic
                          provisioner.
                          This field will replace the functionality of the dataSource field and as such
                          if both fields are non-empty, they must have the same value. For backwards
                          compatibility, when namespace isn't specified in dataSourceRef,
                          both fields (dataSource and dataSourceRef) will be set to the same
                          value automatically if one of them is empty and the other is non-empty.
                          When namespace is specified in dataSourceRef,
                          dataSource isn't set to the same value and must be empty.
                          There are three important differences between dataSource and dataSourceRef:
                          * While dataSource only allows two specific types of objects, dataSourceRef
                            allows any non-core object, as well as PersistentVolumeClaim objects.
                          * While dataSource ignores disallowed values (dropping them), dataSourceRef
                            preserves all values, and generates an error if a disallowed value is
                            specified.
                          * While dataSource only allows local objects, dataSourceRef allows objects
                            in any namespaces.
                          (Alpha) Using the namespace field of dataSourceRef requires the CrossNamespaceVolumeDataSource feature gate to be enabled.
                        properties:
                          apiGroup:
                            description: |-
                              APIGroup is the group for the resource being referenced.
                              If APIGroup is not specified, the specified Kind must be in the core API group.
                              For any other third-party types, APIGroup is required.
                            maxLength: 4096
                            type: string
                          kind:
                            description: Kind is the type of resource being referenced
                            maxLength: 4096
                            type: string
                          name:
                            description: Name is the name of resource being referenced
                            maxLength: 4096
                            type: string
                          namespace:
                            description: |-
                              Namespace is the namespace of resource being referenced
                              Note that when a namespace is specified, a gateway.networking.k8s.io/ReferenceGrant object is required in the referent namespace to allow that namespace's owner to accept the reference. See the ReferenceGrant documentation for details.
                              (Alpha) This field requires the CrossNamespaceVolumeDataSource feature gate to be enabled.
                            maxLength: 4096
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      resources:
                        description: |-
                          resources represents the minimum resources the volume should have.
                          Users are allowed to specify resource requirements
                          that are lower than previous value but must still be higher than capacity recorded in the
                          status field of the claim.
                          More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#resources
                        properties:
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
                      selector:
                        description: selector is a label query over volumes to consider
                          for binding.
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
                      storageClassName:
                        description: |-
                          storageClassName is the name of the StorageClass required by the claim.
                          More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#class-1
                        maxLength: 4096
                        type: string
                      volumeAttributesClassName:
                        description: |-
                          volumeAttributesClassName may be used to set the VolumeAttributesClass used by this claim.
                          If specified, the CSI driver will create or update the volume with the attributes defined
                          in the corresponding VolumeAttributesClass. This has a different purpose than storageClassName,
                          it can be changed after the claim is created. An empty string or nil value indicates that no
                          VolumeAttributesClass will be applied to the claim. If the claim enters an Infeasible error state,
                          this field can be reset to its previous value (including nil) to cancel the modification.
                          If the resource referred to by volumeAttributesClass does not exist, this PersistentVolumeClaim will be
                          set to a Pending state, as reflected by the modifyVolumeStatus field, until such as a resource
                          exists.
                          More info: https://kubernetes.io/docs/concepts/storage/volume-attributes-classes/
                        maxLength: 4096
                        type: string
                      volumeMode:
                        description: |-
                          volumeMode defines what type of volume is required by the claim.
                          Value of Filesystem is implied when not included in claim spec.
                        maxLength: 4096
                        type: string
                      volumeName:
                        description: volumeName is the binding reference to the PersistentVolume
                          backing this claim.
                        maxLength: 4096
                        type: string
                    type: object
                required:
                - spec
                type: object
              targetNode:
                description: TargetNode is the UUID of an online storage node.
                maxLength: 4096
                type: string
              targetPool:
                description: 'TargetPool is a pool''s name or UUID. Default: the backup''s
                  pool.'
                maxLength: 4096
                type: string
              test:
                description: |-
                  Test restores to a scratch volume, records the result on the backup and deletes the volume.
                  It makes no PVC.
                type: boolean
            required:
            - backupRef
            - clusterName
            - pvcTemplate
            type: object
            x-kubernetes-validations:
            - message: test is immutable
              rule: (has(self.test) && self.test) == (has(oldSelf.test) && oldSelf.test)
          status:
            default:
              observedGeneration: -1
            description: BackupRestoreStatus describes the restore and what it made.
            properties:
              awaitedPVName:
                description: AwaitedPVName is set if the PVC was left by an earlier
                  restore, and waits for a PV of that name.
                type: string
              backupID:
                type: string
              bucket:
                description: Bucket, Size and SourcePVC are the backup's.
                type: string
              chainLength:
                description: ChainLength is how many backups the restore reads.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              clusterUUID:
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
              discardedLvolID:
                description: DiscardedLvolID is a volume that may lack data. It is
                  deleted, and the restore begins again.
                type: string
              fsType:
                type: string
              message:
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              phase:
                description: RestorePhase is how a BackupRestore stands.
                type: string
              poolName:
                type: string
              poolUUID:
                type: string
              pvName:
                type: string
              pvcName:
                type: string
              pvcNamespace:
                type: string
              pvcUID:
                description: PVCUID is set once the PVC exists. It is Pending until
                  the data is there.
                type: string
              request:
                description: Request is the last request for the restore.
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
              restoredLvolID:
                type: string
              servingNodes:
                description: ServingNodes are the UUIDs of the volume's node and its
                  standbys, when the copying began.
                items:
                  type: string
                type: array
              size:
                format: int64
                type: integer
              sourceClusterUUID:
                type: string
              sourceLvolID:
                type: string
              sourcePVC:
                description: BackedUpPVC is what a backup remembers of its PVC, so
                  that a restore needs neither the PVC nor its namespace.
                properties:
                  accessModes:
                    items:
                      type: string
                    type: array
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations are those that name the BackupPolicy
                      and the QoS limits.
                    type: object
                  encrypted:
                    description: Encrypted is true for a volume that the backend encrypts.
                      Its keys are not recorded.
                    type: boolean
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels are the first 100, by their keys.
                    type: object
                  mountOptions:
                    items:
                      type: string
                    type: array
                  name:
                    type: string
                  namespace:
                    type: string
                  parameters:
                    additionalProperties:
                      type: string
                    description: Parameters are those of the StorageClass, as they
                      were when the volume was made.
                    type: object
                  policy:
                    description: Policy is the BackupPolicy that the PVC followed.
                    properties:
                      name:
                        type: string
                      namespace:
                        type: string
                      namespaceUID:
                        description: NamespaceUID tells the namespace from a later
                          one of its name.
                        type: string
                      spec:
                        description: BackupPolicySpec says when to back up, and what
                          to keep.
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
                            description: 'ClusterName names the StorageCluster: in
                              this namespace, or else in the operator''s.'
                            type: string
                            x-kubernetes-validations:
                            - message: is immutable
                              rule: self == oldSelf
                          hooks:
                            description: Hooks freeze the application while its snapshots
                              are taken. They apply only to PVCs in this namespace.
                            properties:
                              container:
                                description: Container runs the commands. It may be
                                  left out for a pod that has only one.
                                maxLength: 63
                                type: string
                              freeze:
                                description: Freeze must return once the application
                                  has stopped writing.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              thaw:
                                description: Thaw lets it write again. It runs even
                                  if Freeze fails, and may run twice.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              timeoutSeconds:
                                description: 'TimeoutSeconds is when the pod thaws
                                  by itself, counted from the start of Freeze. Default:
                                  30.'
                                format: int32
                                maximum: 300
                                minimum: 1
                                type: integer
                            required:
                            - freeze
                            - thaw
                            type: object
                          maxAge:
                            description: MaxAge caps the age of scheduled backups,
                              such as 7d. The newest good one always stays.
                            maxLength: 32
                            pattern: ^[1-9]\d*[mhdw]$
                            type: string
                            x-kubernetes-validations:
                            - messageExpression: '''wrong at position %d: write a
                                whole number from 1 and one of m, h, d or w; example:
                                7d''.format([self.find(''^([1-9][0-9]*[mhdw]?)?'').size()
                                + 1])'
                              rule: self.matches('^[1-9][0-9]*[mhdw]$')
                          maxVersions:
                            description: MaxVersions caps the scheduled backups kept
                              per PVC, and thins the finest tier first.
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
                            - messageExpression: '''the pair at position %d is not
                                interval,count with numbers from 1 and a unit of m,
                                h, d or w; example: 15m,4 60m,11 24h,7''.format([self.find(''^(0*[1-9][0-9]*[mhdw],0*[1-9][0-9]*(
                                +|$))*'').size() + 1])'
                              rule: self.matches('^(0*[1-9][0-9]*[mhdw],0*[1-9][0-9]*(
                                +|$))+$')
                          selector:
                            description: Selector picks the PVCs of one application,
                              in this namespace. A PVC's annotation wins over it.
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
                                      type: string
                                    operator:
                                      description: |-
                                        operator represents a key's relationship to a set of values.
                                        Valid operators are In, NotIn, Exists and DoesNotExist.
                                      type: string
                                    values:
                                      description: |-
                                        values is an array of string values. If the operator is In or NotIn,
                                        the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                        the values array must be empty. This array is replaced during a strategic
                                        merge patch.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              matchLabels:
                                additionalProperties:
                                  type: string
                                description: |-
                                  matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                  map is equivalent to an element of matchExpressions, whose key field is "key", the
                                  operator is "In", and the values array contains only "value". The requirements are ANDed.
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          testRestoreInterval:
                            description: TestRestoreInterval, such as 7d, has each
                              PVC's newest backup restored to a scratch volume.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - messageExpression: '''wrong at position %d: write a
                                whole number from 1 and one of m, h, d or w; example:
                                7d''.format([self.find(''^([1-9][0-9]*[mhdw]?)?'').size()
                                + 1])'
                              rule: self.matches('^[1-9][0-9]*[mhdw]$')
                        required:
                        - clusterName
                        type: object
                    required:
                    - name
                    - namespace
                    - namespaceUID
                    - spec
                    type: object
                  qos:
                    description: QoS holds the volume's own limits.
                    properties:
                      iops:
                        type: integer
                      readMB:
                        type: integer
                      readWriteMB:
                        type: integer
                      writeMB:
                        type: integer
                    type: object
                  reclaimPolicy:
                    description: ReclaimPolicy and MountOptions are the PV's.
                    type: string
                  storageClassName:
                    type: string
                required:
                - name
                - namespace
                type: object
              startedAt:
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              storageClassName:
                description: StorageClassName is the new PVC's.
                type: string
              volumeMode:
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
