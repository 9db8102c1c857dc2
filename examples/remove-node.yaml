apiVersion: storage.simplyblock.io/v1alpha1
kind: StorageNodeOps
metadata:
  name: retire-worker-1
  namespace: simplyblock
spec:
  storageNodeRef: simplyblock-node-worker-1.example.com-s0-n0
  action: remove
