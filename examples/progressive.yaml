# A careful rollout over the clusters of fleet.yaml: a canary, then one ClusterSet after another,
# with a soak on each cluster, an approval before prod, and a rollback if any cluster fails.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: catalog
  namespace: default
spec:
  components:
    - name: catalog
      type: knative-service
      properties:
        image: registry.example.com/catalog:1.0

  policies:
    - name: where
      type: clusterset-topology
      properties:
        clusterSets: [staging, prod]

  workflow:
    steps:
      - name: ship
        type: clusterset-deploy
        properties:
          policies: [where]
          rolloutStrategy:
            type: ProgressivePerGroup
            canaries: [staging-1]
            maxConcurrency: 50%
            minSuccessTime: 2m
            progressDeadline: 5m
            approveBefore: [prod]
            onFailure: Rollback
