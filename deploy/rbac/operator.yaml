# The operator's identity. role.yaml, which is generated, holds its rights.
# simplyblock's control plane grants its admin rights to an account of this name.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: simplyblock-operator
  namespace: simplyblock
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ballast
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ballast
subjects:
  - kind: ServiceAccount
    name: simplyblock-operator
    namespace: simplyblock
---
# Repeat this binding, and the Role, in every other namespace that holds a StorageCluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ballast
  namespace: simplyblock
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: ballast
subjects:
  - kind: ServiceAccount
    name: simplyblock-operator
    namespace: simplyblock
