# The rights of simplyblock's storage-node agents, which start SPDK pods and prepare workers.
# The operator may bind these roles, but does not hold their rights and cannot change them.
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
# Bound in addition for a StorageNodeSet with openShiftCluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: simplyblock-storage-node-openshift-role
rules:
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigs, machineconfigpools, kubeletconfigs]
    verbs: [get, list, watch, create, update, patch]
