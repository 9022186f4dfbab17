apiVersion: flotilla.oam.dev/v1alpha1
kind: ClusterSet
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"flotilla.oam.dev/v1alpha1","kind":"ClusterSet","metadata":{"annotations":{},"name":"prod"},"spec":{"clusterSelector":{"matchExpressions":[{"key":"region","operator":"In","values":["eu","us"]}],"matchLabels":{"tier":"prod"}},"clusters":["member2"]}}
  creationTimestamp: "2026-12-27T13:37:24Z"
  generation: 1
  name: prod
  resourceVersion: "2641"
  uid: f69003cd-77b1-4812-b601-7e505872fed8
spec:
  clusterSelector:
    matchExpressions:
    - key: region
      operator: In
      values:
      - eu
      - us
    matchLabels:
      tier: prod
  clusters:
  - member2
