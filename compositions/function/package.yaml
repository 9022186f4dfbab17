apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: flotilla-function
  annotations:
    meta.crossplane.io/description: Composes Flotilla's VClusterEnvironments.
spec:
  capabilities: [composition]
