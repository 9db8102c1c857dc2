# The rights of simplyblock's storage-node agents, which start SPDK pods and prepare workers.
# The operator can neither bind nor change these roles. They are bound cluster-wide, because an agent
# also lists pods in the namespaces default and kube-system.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: simplyblock-storage-node-role
rules:
  - apiGroups: [""]
    resources: [pods, pods/exec]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, update, patch]
---
# Only OpenShift has these kinds, so elsewhere this grants nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: simplyblock-storage-node-openshift-role
rules:
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigs, machineconfigpools, kubeletconfigs]
    verbs: [get, list, watch, create, update, patch]
---
# Add a subject for every other namespace that holds a StorageCluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-storage-node
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: simplyblock-storage-node-role
subjects:
  - kind: ServiceAccount
    name: simplyblock-storage-node-sa
    namespace: simplyblock
---
# Add a subject for every other namespace that holds a StorageCluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast-storage-node-openshift
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: simplyblock-storage-node-openshift-role
subjects:
  - kind: ServiceAccount
    name: simplyblock-storage-node-sa
    namespace: simplyblock
