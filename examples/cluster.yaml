apiVersion: storage.simplyblock.io/v1alpha1
kind: StorageCluster
metadata:
  name: simplyblock-cluster
  namespace: simplyblock
spec:
  stripe: # Survives the loss of one host.
    dataChunks: 1
    parityChunks: 1
  vcpuCount: 8
  maxSubsystemCount: 75
