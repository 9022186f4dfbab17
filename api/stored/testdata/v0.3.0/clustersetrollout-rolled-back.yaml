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
  resourceVersion: "2980"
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
    reason: RolledBack
    revision: shop-v1
    state: complete
    wave: canaries
  clusters:
  - components:
      settings: compliant
    message: 'failed at shop-v2: not healthy within 8s: settings: not healthy'
    name: member2
    reason: RolledBack
    revision: shop-v1
    state: failed
    wave: prod
  conditions:
  - lastTransitionTime: "2026-12-27T13:37:33Z"
    message: 'rolled back to shop-v1: 1 of 2 clusters failed: member2 (not healthy
      within 8s: settings: not healthy); change the Application, or run flotilla retry
      shop'
    observedGeneration: 2
    reason: RolledBack
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-27T13:37:45Z"
    message: 'rolled back to shop-v1: 1 of 2 clusters failed: member2 (not healthy
      within 8s: settings: not healthy); change the Application, or run flotilla retry
      shop'
    observedGeneration: 2
    reason: RolledBack
    status: "True"
    type: Stalled
  - lastTransitionTime: "2026-12-27T13:37:45Z"
    message: 'rolled back to shop-v1: 1 of 2 clusters failed: member2 (not healthy
      within 8s: settings: not healthy); change the Application, or run flotilla retry
      shop'
    observedGeneration: 2
    reason: RolledBack
    status: "True"
    type: RolledBack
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
    - action: resume
      at: "2026-12-27T13:37:36Z"
      user: admin
    - action: approve
      at: "2026-12-27T13:37:37Z"
      set: prod
      user: admin
    - action: pause
      at: "2026-12-27T13:37:46Z"
      user: admin
    endedAt: "2026-12-27T13:37:45Z"
    message: '1 of 2 clusters failed: member2 (not healthy within 8s: settings: not
      healthy)'
    outcome: RolledBack
    revision: shop-v2
    startedAt: "2026-12-27T13:37:33Z"
  observedGeneration: 2
  startedAt: "2026-12-27T13:37:33Z"
  summary:
    complete: 1
    failed: 1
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
      complete: 0
      failed: 1
      inProgress: 0
      total: 1
