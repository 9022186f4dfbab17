image:
  registry: gcr.io
  repository: knative-releases/knative.dev/serving/cmd

# Upstream asks for 600m in all, which every vCluster would reserve on the hub.
cpuRequest: 30m

# Entries for the ConfigMaps config-NAME, by NAME.
config: {}
