# Catch a bad release on the clusters of fleet.yaml: each one gives the new revision 0%, 10%, 50% and then all
# of its traffic. If a check fails at any step, every cluster goes back to the old revision.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: store
  namespace: default
spec:
  components:
    - name: store
      type: knative-service
      properties:
        image: registry.example.com/storefront:1.0
        environment: {GREETING: hello}

  policies:
    - name: where
      type: clusterset-topology
      properties:
        clusterSets: [staging, prod]
    - name: gates
      type: clusterset-checks
      properties:
        checks:
          # These two also run at 0%, before any user reaches the new revision.
          - name: home
            http: {component: store, path: /, contains: hello}
          - name: smoke
            job: {image: registry.example.com/storefront:1.0, command: [/storefront, smoke, hello]}
          # This one judges the requests that the new revision has served.
          - name: errors
            knative: {component: store, minSuccessPercent: 99, maxLatencyP95: 500ms}
          # This one needs the add-on prometheus, with a metric orders_total. Replace the query with your own.
          - name: orders
            clusterSets: [prod]
            prometheus: {query: "sum(rate(orders_total[1m]))", min: 1}

  workflow:
    steps:
      - name: ship
        type: clusterset-deploy
        properties:
          policies: [where, gates]
          rolloutStrategy:
            type: ProgressivePerGroup
            traffic: {steps: [0, 10, 50], interval: 2m}
            onFailure: Rollback
