# The rights of Node Guard, which watches its own pod for the operator's verdict.
# The operator may bind this role in a StorageCluster's namespace, but cannot change it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-node-manager
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, watch]
