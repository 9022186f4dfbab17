apiVersion: flotilla.oam.dev/v1alpha1
kind: VClusterEnvironment
metadata:
  annotations:
    app.oam.dev/last-applied-configuration: '{"apiVersion":"flotilla.oam.dev/v1alpha1","kind":"VClusterEnvironment","metadata":{"annotations":{"app.oam.dev/last-applied-time":"2026-12-27T13:26:03Z","oam.dev/kubevela-version":"v1.11.0"},"labels":{"app.oam.dev/app-revision-hash":"c9570cbf53db9a37","app.oam.dev/appRevision":"steady-v1","app.oam.dev/cluster":"local","app.oam.dev/component":"steady","app.oam.dev/name":"steady","app.oam.dev/namespace":"default","app.oam.dev/resourceType":"WORKLOAD","oam.dev/render-hash":"46dbe336f1e53feb","workload.oam.dev/type":"vcluster"},"name":"steady"},"spec":{"clusterSet":"steady-first","deletionPolicy":"Delete","join":{"attempts":3,"dnsTimeout":"5m"}}}'
    app.oam.dev/last-applied-time: "2026-12-27T13:26:03Z"
    oam.dev/kubevela-version: v1.11.0
  creationTimestamp: "2026-12-27T13:26:03Z"
  finalizers:
  - composite.apiextensions.crossplane.io
  - flotilla.oam.dev/teardown
  generation: 6
  labels:
    app.oam.dev/app-revision-hash: c9570cbf53db9a37
    app.oam.dev/appRevision: steady-v1
    app.oam.dev/cluster: local
    app.oam.dev/component: steady
    app.oam.dev/name: steady
    app.oam.dev/namespace: default
    app.oam.dev/resourceType: WORKLOAD
    crossplane.io/composite: steady
    oam.dev/render-hash: 46dbe336f1e53feb
    workload.oam.dev/type: vcluster
  name: steady
  resourceVersion: "2765"
  uid: 90d26c57-b07b-4f59-a03f-ac0c3a8dfc3c
spec:
  clusterSet: steady-first
  crossplane:
    compositionRef:
      name: vclusterenvironments.flotilla.oam.dev
    compositionRevisionRef:
      name: vclusterenvironments.flotilla.oam.dev-f85c645
    compositionUpdatePolicy: Manual
    resourceRefs:
    - apiVersion: flotilla.oam.dev/v1alpha1
      kind: ClusterRegistration
      name: steady
    - apiVersion: helm.crossplane.io/v1beta1
      kind: ProviderConfig
      name: vcluster.steady
    - apiVersion: helm.crossplane.io/v1beta1
      kind: Release
      name: vcluster.steady
    - apiVersion: helm.crossplane.io/v1beta1
      kind: Release
      name: vcluster.steady.knative-serving
    - apiVersion: helm.crossplane.io/v1beta1
      kind: Release
      name: vcluster.steady.traefik
    - apiVersion: v1
      kind: Namespace
      name: vcluster-steady
  deletionPolicy: Delete
  join:
    attempts: 3
    dnsTimeout: 5m
status:
  conditions:
  - lastTransitionTime: "2026-12-27T13:26:04Z"
    reason: ValidSpec
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-27T13:27:48Z"
    observedGeneration: 6
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-27T13:27:59Z"
    observedGeneration: 6
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-27T13:27:47Z"
    observedGeneration: 6
    reason: WatchCircuitClosed
    status: "True"
    type: Responsive
  credentialsExpireAt: "2027-12-27T13:26:19Z"
  endpoint: https://steady.vcluster-steady.svc:443
  failed: false
  message: joined, and its add-ons serve
  observedGeneration: 6
  stage: Ready
  version: 0.36.1
