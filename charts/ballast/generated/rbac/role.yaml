---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - events
  - serviceaccounts
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - nodes/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  verbs:
  - create
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - simplyblock-operator-mutating-webhook-configuration
  resources:
  - mutatingwebhookconfigurations
  verbs:
  - get
  - list
  - update
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - simplyblock-operator-validating-webhook-configuration
  resources:
  - validatingwebhookconfigurations
  verbs:
  - get
  - list
  - update
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - list
  - watch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  verbs:
  - list
  - patch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - list
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - karpenter.sh
  resources:
  - nodeclaims
  verbs:
  - list
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  verbs:
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - storageclasses
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - storage.simplyblock.io
  resources:
  - backupchains
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - storage.simplyblock.io
  resources:
  - backupchains/status
  - backupimports/finalizers
  - backupimports/status
  - backuppolicies/status
  - backuprestores/status
  - backupsets/status
  - controlplanes/status
  - lvols/status
  - storageclusterops/status
  - storageclusters/finalizers
  - storagehistories/status
  - storagenodeops/finalizers
  - storagenodeops/status
  - storagenodes/finalizers
  - storagenodes/status
  - storagenodesets/finalizers
  - storagenodesets/status
  - storagepools/status
  - storagereviews/status
  - tasks/status
  - volumemigrations/finalizers
  - volumemigrations/status
  verbs:
  - update
- apiGroups:
  - storage.simplyblock.io
  resources:
  - backupimports
  - controlplanes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - storage.simplyblock.io
  resources:
  - backuppolicies
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - storage.simplyblock.io
  resources:
  - backuprestores
  - backupsets
  - storagebackups
  - storagenodeops
  - storagenodes
  - volumemigrations
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - storage.simplyblock.io
  resources:
  - lvols
  verbs:
  - create
  - get
  - list
  - watch
- apiGroups:
  - storage.simplyblock.io
  resources:
  - pools
  - replicationpairs
  - replicationpolicies
  - replicationslots
  - snapshotreplications
  verbs:
  - list
  - patch
- apiGroups:
  - storage.simplyblock.io
  resources:
  - replicationops
  verbs:
  - list
- apiGroups:
  - storage.simplyblock.io
  resources:
  - storagebackups/status
  - storageclusters/status
  verbs:
  - patch
  - update
- apiGroups:
  - storage.simplyblock.io
  resources:
  - storageclusterops
  - storageclusters
  - storagenodesets
  - storagepools
  - tasks
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - storage.simplyblock.io
  resources:
  - storagehistories
  verbs:
  - create
  - get
  - list
- apiGroups:
  - storage.simplyblock.io
  resources:
  - storagereviews
  verbs:
  - delete
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ballast
  namespace: simplyblock
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - delete
  - patch
- apiGroups:
  - ""
  resourceNames:
  - ballast-webhook-probe
  resources:
  - pods/eviction
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - pods/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - get
  - update
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  - services
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - apps
  resources:
  - daemonsets
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - apps
  resourceNames:
  - simplyblock-admin-control
  resources:
  - deployments
  verbs:
  - get
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - delete
  - deletecollection
- apiGroups:
  - cert-manager.io
  resources:
  - certificates
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - update
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - create
  - delete
  - update
- apiGroups:
  - rbac.authorization.k8s.io
  resourceNames:
  - ballast-node-manager
  resources:
  - clusterroles
  verbs:
  - bind
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  verbs:
  - create
