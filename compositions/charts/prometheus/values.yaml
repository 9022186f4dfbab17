image:
  registry: quay.io
  repository: prometheus/prometheus
  # The default is the chart's appVersion.
  tag: ""

scrapeInterval: 30s

# Further entries of Prometheus's scrape_configs.
scrapeConfigs: []

# Samples are kept until either limit is reached. They are lost when the pod is deleted.
retention: {time: 2d, size: 1GB}

# Leaves the user ID for the platform to assign.
openshift: false

resources:
  requests: {cpu: 20m, memory: 128Mi}
  limits: {memory: 1Gi}
