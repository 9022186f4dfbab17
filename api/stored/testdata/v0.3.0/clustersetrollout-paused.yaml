apiVersion: flotilla.oam.dev/v1alpha1
kind: ClusterSetRollout
metadata:
  annotations:
    app.oam.dev/last-applied-configuration: '{"apiVersion":"flotilla.oam.dev/v1alpha1","kind":"ClusterSetRollout","metadata":{"labels":{"app.oam.dev/cluster":"","app.oam.dev/name":"shop","app.oam.dev/namespace":"default","oam.dev/render-hash":"5704ee1a325d8261"},"name":"shop-ship","namespace":"default"},"spec":{"application":"shop","revision":"shop-v2","step":"ship"}}'
    app.oam.dev/last-applied-time: "2026-12-27T13:37:24Z"
  creationTimestamp: "2026-12-27T13:37:24Z"
  finalizers:
  - flotilla.oam.dev/workloads
  generation: 2
  labels:
    app.oam.dev/cluster: ""
    app.oam.dev/name: shop
    app.oam.dev/namespace: default
    oam.dev/render-hash: 5704ee1a325d8261
  name: shop-ship
  namespace: default
  resourceVersion: "2874"
  uid: 4009ce45-a60b-4887-833f-3a64eac58f07
spec:
  application: shop
  revision: shop-v2
  step: ship
status:
  canaryClusters:
  - components:
      settings: compliant
    name: member1
    reason: Healthy
    revision: shop-v2
    state: complete
    wave: canaries
  clusters:
  - components:
      settings: notApplied
    message: paused by admin; run flotilla resume shop
    name: member2
    reason: Paused
    revision: shop-v1
    state: inProgress
    wave: prod
  conditions:
  - lastTransitionTime: "2026-12-27T13:37:33Z"
    message: 1 of 2 clusters complete; paused by admin; run flotilla resume shop
    observedGeneration: 2
    reason: Paused
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-27T13:37:24Z"
    message: 1 of 2 clusters complete; paused by admin; run flotilla resume shop
    observedGeneration: 2
    reason: Paused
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
  - actions:
    - action: pause
      at: "2026-12-27T13:37:36Z"
      user: admin
    outcome: InProgress
    revision: shop-v2
    startedAt: "2026-12-27T13:37:33Z"
  observedGeneration: 2
  startedAt: "2026-12-27T13:37:33Z"
  summary:
    complete: 1
    failed: 0
    inProgress: 1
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
      complete: 0
      failed: 0
      inProgress: 1
      total: 1
    unapproved:
    - prod
