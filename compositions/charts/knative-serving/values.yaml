image:
  registry: gcr.io
  repository: knative-releases/knative.dev/serving/cmd

# Upstream requests 600m in total, which every vCluster would reserve on the hub.
cpuRequest: 30m

# Each program has one replica, so it needs no leader election. Turn this on before you add replicas. It
# renews about 20 Leases every 10 seconds.
leaderElection: false

# Registries, as HOST: true, whose tags Knative leaves for the nodes to resolve.
skipTagResolving: {}

# Entries for the ConfigMaps config-NAME, by NAME.
config:
  # A ResourceQuota admits a pod only if every container has these, queue-proxy too.
  deployment:
    queue-sidecar-cpu-request: 25m
    queue-sidecar-cpu-limit: 500m
    queue-sidecar-memory-request: 32Mi
    queue-sidecar-memory-limit: 256Mi
  # KubeVela's traits and knative-service's parameters set these fields, which Knative refuses by default.
  features:
    kubernetes.containerspec-addcapabilities: enabled
    kubernetes.podspec-affinity: enabled
    kubernetes.podspec-fieldref: enabled
    kubernetes.podspec-hostaliases: enabled
    kubernetes.podspec-init-containers: enabled
    kubernetes.podspec-persistent-volume-claim: enabled
    kubernetes.podspec-persistent-volume-write: enabled
    kubernetes.podspec-securitycontext: enabled
    kubernetes.podspec-tolerations: enabled
    kubernetes.podspec-topologyspreadconstraints: enabled
    multi-container-probing: enabled
  # The knative checks of a rollout read these metrics, which queue-proxy then serves on port 9091.
  observability:
    request-metrics-protocol: prometheus
