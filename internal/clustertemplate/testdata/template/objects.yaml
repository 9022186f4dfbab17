{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: main, labels: {cni: calico}}}
---
{apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSet, metadata: {name: cni}, spec: {clusterSelector: {matchLabels: {cni: calico}}}}
