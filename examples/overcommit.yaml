# Two vClusters that overcommit, staging more than prod.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: dense}
spec:
  components:
    - {name: dense-staging, type: vcluster, properties: {clusterSet: staging}}
    - {name: dense-prod, type: vcluster, properties: {clusterSet: prod, knativeServing: false}}
    - name: ratios
      type: resource-overcommit
      properties:
        memoryRequestToLimitPercent: 50
        cpuRequestToLimitPercent: 25
        limitCPUToMemoryPercent: 200

  policies:
    - name: where
      type: clusterset-topology
      # The webhook's own namespace is exempt, so it gets a namespace of its own.
      properties: {clusterSets: [staging, prod], namespace: overcommit}
    - name: per-set
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSetName: prod
            componentOverrides:
              - component: ratios
                properties: {memoryRequestToLimitPercent: 75, cpuRequestToLimitPercent: 50}

  workflow:
    steps:
      - {name: clusters, type: join-cluster, properties: {components: [dense-staging, dense-prod]}}
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, per-set]}}
