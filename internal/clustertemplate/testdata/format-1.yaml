apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata:
  name: eu-cni
spec:
  clusterSelector:
    matchLabels:
      cni: calico
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  labels:
    cni: calico
  name: eu-main
spec:
  since: "2026-01-01T00:00:00Z"
