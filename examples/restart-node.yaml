apiVersion: storage.simplyblock.io/v1alpha1
kind: StorageNodeOps
metadata:
  name: restart-worker-2
  namespace: simplyblock
spec:
  # A name from `kubectl get storagenodes`, or <set>-<worker>-s<socket>-n<index>.
  storageNodeRef: simplyblock-node-worker-2.example.com-s0-n0
  action: restart
