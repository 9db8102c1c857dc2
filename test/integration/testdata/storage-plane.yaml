# The least that the control plane needs in order to add storage nodes on three workers.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: simplyblock-storage-node-sa
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agents
spec:
  selector:
    matchLabels: {app: storage-node}
  template:
    metadata:
      labels: {app: storage-node}
    spec:
      hostNetwork: true
      containers:
        - {name: agent, image: example.com/agent}
---
apiVersion: v1
kind: Service
metadata:
  name: simplyblock-storage-node-api
spec:
  clusterIP: None
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: agents
  labels:
    kubernetes.io/service-name: simplyblock-storage-node-api
addressType: IPv4
endpoints:
  - {hostname: worker-1, addresses: [192.0.2.11]}
  - {hostname: worker-2, addresses: [192.0.2.12]}
  - {hostname: worker-3, addresses: [192.0.2.13]}
