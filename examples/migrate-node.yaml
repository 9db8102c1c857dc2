apiVersion: storage.simplyblock.io/v1alpha1
kind: StorageNodeOps
metadata:
  name: migrate-worker-1
  namespace: simplyblock
spec:
  storageNodeRef: simplyblock-node-worker-1.example.com-s0-n0
  action: migrate
  # A Ready worker without storage. Do not list it in the StorageNodeSet first.
  targetWorkerNode: worker-5.example.com
