# The right to run a BackupPolicy's hooks. Nothing binds it: a namespace's owner grants it to the operator with a RoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-backup-hooks
rules:
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
