apiVersion: flotilla.oam.dev/v1alpha1
kind: ClusterSetRollout
metadata:
  annotations:
    app.oam.dev/last-applied-configuration: '{"apiVersion":"flotilla.oam.dev/v1alpha1","kind":"ClusterSetRollout","metadata":{"labels":{"app.oam.dev/cluster":"","app.oam.dev/name":"shop","app.oam.dev/namespace":"default","oam.dev/render-hash":"b2d8daac0535f1c4"},"name":"shop-ship","namespace":"default"},"spec":{"application":"shop","revision":"shop-v1","step":"ship"}}'
    app.oam.dev/last-applied-time: "2026-12-27T13:37:24Z"
  creationTimestamp: "2026-12-27T13:37:24Z"
  finalizers:
  - flotilla.oam.dev/workloads
  generation: 1
  labels:
    app.oam.dev/cluster: ""
    app.oam.dev/name: shop
    app.oam.dev/namespace: default
    oam.dev/render-hash: b2d8daac0535f1c4
  name: shop-ship
  namespace: default
  resourceVersion: "2806"
  uid: 4009ce45-a60b-4887-833f-3a64eac58f07
spec:
  application: shop
  revision: shop-v1
  step: ship
status:
  canaryClusters:
  - components:
      settings: compliant
    name: member1
    reason: Healthy
    revision: shop-v1
    state: complete
    wave: canaries
  clusters:
  - components:
      settings: compliant
    name: member2
    reason: Healthy
    revision: shop-v1
    state: complete
    wave: prod
  completedAt: "2026-12-27T13:37:31Z"
  conditions:
  - lastTransitionTime: "2026-12-27T13:37:31Z"
    message: 2 of 2 clusters complete
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-27T13:37:24Z"
    message: 2 of 2 clusters complete
    observedGeneration: 1
    reason: Healthy
    status: "False"
    type: Stalled
  history:
  - actions:
    - action: approve
      at: "2026-12-27T13:37:28Z"
      set: prod
      user: admin
    endedAt: "2026-12-27T13:37:31Z"
    outcome: Completed
    revision: shop-v1
    startedAt: "2026-12-27T13:37:24Z"
  observedGeneration: 1
  startedAt: "2026-12-27T13:37:24Z"
  summary:
    complete: 2
    failed: 0
    inProgress: 0
    total: 2
  waves:
  - maxConcurrency: 1
    name: canaries
    summary:
      complete: 1
      failed: 0
      inProgress: 0
      total: 1
  - maxConcurrency: 1
    name: prod
    summary:
      complete: 1
      failed: 0
      inProgress: 0
      total: 1
