apiVersion: storage.simplyblock.io/v1alpha1
kind: StorageNodeSet
metadata:
  name: simplyblock-node
  namespace: simplyblock
spec:
  clusterName: simplyblock-cluster
  mgmtIfname: eth0
  maxParallelNodeAdds: 4
  workerNodes:
    - worker-1.example.com
    - worker-2.example.com
    - worker-3.example.com
    - worker-4.example.com
