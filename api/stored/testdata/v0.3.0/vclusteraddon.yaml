apiVersion: flotilla.oam.dev/v1alpha1
kind: VClusterAddOn
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"flotilla.oam.dev/v1alpha1","kind":"VClusterAddOn","metadata":{"annotations":{},"name":"greeter"},"spec":{"after":["crossplane"],"chart":{"name":"greeter","pullSecretRef":{"name":"greeter-login","namespace":"crossplane-system"},"repository":"oci://registry.example.com/team/charts","values":{"greeting":"hello from ${cluster.name}.${cluster.domain}"},"version":"1.0.0"},"conditions":[{"apiVersion":"helm.crossplane.io/v1beta1","resource":"releases"}],"deployments":["greeter"],"namespace":"greeter","onWith":["prometheus"],"requires":["knative-serving"],"services":[{"name":"greeter","path":"/","port":80}],"unless":["istio"],"valuesWith":{"prometheus":{"metrics":true}},"versionOf":"knative-serving"}}
  creationTimestamp: "2026-12-27T13:37:24Z"
  generation: 1
  name: greeter
  resourceVersion: "2642"
  uid: 0b4316aa-c5ef-44f5-a6aa-ccf474577f0a
spec:
  after:
  - crossplane
  chart:
    name: greeter
    pullSecretRef:
      name: greeter-login
      namespace: crossplane-system
    repository: oci://registry.example.com/team/charts
    values:
      greeting: hello from ${cluster.name}.${cluster.domain}
    version: 1.0.0
  conditions:
  - apiVersion: helm.crossplane.io/v1beta1
    resource: releases
  deployments:
  - greeter
  namespace: greeter
  onWith:
  - prometheus
  requires:
  - knative-serving
  services:
  - name: greeter
    path: /
    port: 80
  unless:
  - istio
  valuesWith:
    prometheus:
      metrics: true
  versionOf: knative-serving
