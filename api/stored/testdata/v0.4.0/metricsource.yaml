apiVersion: flotilla.oam.dev/v1alpha1
kind: MetricSource
metadata:
  name: central
spec:
  address: https://prometheus.example.com
  namespaces:
  - default
  secretRef:
    name: prometheus
    namespace: default
