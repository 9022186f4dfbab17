apiVersion: flotilla.oam.dev/v1alpha1
kind: ClusterSetRollout
metadata:
  name: shop-ship
  namespace: default
spec:
  application: shop
  revision: shop-v2
  step: ship
status:
  clusters:
  - checks:
    - failures: 1
      limit: status 200
      name: home
      passes: 2
      state: Running
      value: status 200
    name: c01
    reason: Checking
    revision: shop-v2
    state: inProgress
    traffic:
      nextStepAt: "2030-01-07T12:02:00Z"
      percent: 10
    wave: staging
  history:
  - actions:
    - action: bypass
      at: "2030-01-07T11:00:00Z"
      reason: The checkout is down
      user: admin
    - action: promote
      at: "2030-01-07T11:01:00Z"
      full: true
      user: admin
    checks:
    - cluster: c01
      failures: 2
      limit: status 200
      name: home
      state: Failed
      step: ship
      trafficPercent: 0
      value: status 500
    endedAt: "2030-01-07T11:02:00Z"
    outcome: RolledBack
    revision: shop-v1
    startedAt: "2030-01-07T10:59:00Z"
  summary:
    complete: 0
    failed: 0
    inProgress: 1
    total: 1
