apiVersion: storage.simplyblock.io/v1alpha1
kind: StorageClusterOps
metadata:
  name: rolling-restart
  namespace: simplyblock
spec:
  clusterRef: simplyblock-cluster
  action: node-rolling-restart
