# The operator's image, which its guards and Jobs run too. A digest wins over the tag.
image:
  repository: ballast
  tag: "" # Default: the chart's appVersion.
  digest: ""
  pullPolicy: IfNotPresent
# The full name of the image with fio. Latency probes need it.
probeImage: ""
# For the operator, guards and Jobs. Each Secret must also exist in every namespace of clusterNamespaces.
imagePullSecrets: []

replicas: 2

serviceAccount:
  create: true
  # simplyblock's control plane gives its admin rights to the account of this name.
  name: simplyblock-operator
  annotations: {}

# Further namespaces that hold StorageClusters. They must exist.
clusterNamespaces: []

controlPlane:
  # Default: the Service simplyblock-webappapi in the release's namespace.
  url: ""
  # A Secret whose key `token` is used instead of the service account's token.
  tokenSecret: ""

# TLS to the control plane and the storage nodes. Set it as in simplyblock's chart.
tls:
  enabled: false
  # Needs the provider cert-manager.
  mutual: false
  provider: cert-manager # or openshift
  # With cert-manager: a Secret with ca.crt, tls.crt and tls.key. Default: one from simplyblock's issuer.
  existingSecret: ""

webhook:
  # Without cert-manager the operator issues and renews the certificate itself.
  certManager:
    enabled: false
    # Default: an authority of the chart's own. Another issuer must fill in ca.crt.
    issuerRef: {}

metrics:
  enabled: true
  # HTTPS, for those bound to the ClusterRole ballast-metrics-reader.
  secure: true
  # Service accounts to bind to it, each as {namespace, name}.
  readers: []
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

uninstall:
  # How long `helm uninstall` waits for operations and drains to end before it refuses.
  waitSeconds: 120

resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    memory: 1Gi
# OpenShift assigns users itself: set runAsUser and runAsGroup to null there.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}
machines:
  # A Secret whose key "value" is a kubeconfig of Cluster API's management cluster, if the Machines are not in this one.
  kubeconfigSecret: ""
# Further flags and variables of the operator.
extraArgs: []
extraEnv: []
