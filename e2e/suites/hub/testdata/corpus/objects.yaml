# Plain objects: replaced, moved, cut down and excluded, through fragments and selectors.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - name: config
      type: k8s-objects
      properties:
        objects:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: first}, data: {a: "1", b: "2"}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: second}, data: {c: "3"}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: third}, data: {d: "4"}}
          - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME}, rules: []}
    - name: debug
      type: k8s-objects
      dependsOn: [config]
      properties:
        objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: debug}}]
    - name: nightly
      type: cron-task
      properties: {image: "job:1", schedule: "0 3 * * *"}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [NAME-staging, NAME-prod], namespace: NAME}}
    - name: per-set
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - name: lean
            excludeComponents: [debug]
            manifestOverrides:
              - resourceIdentifier: {name: second}
                override: {specOverride: [{op: remove, path: /data}]}
          - clusterSetName: NAME-prod
            extends: [lean]
            manifestOverrides:
              - resourceIdentifier: {name: first}
                override:
                  replaceManifest: {data: {only: "$${cluster.name} is ${cluster.name}"}}
              - resourceIdentifier: {name: third}
                override: {metadataOverride: {namespace: NAME-other}}
              - resourceIdentifier: {kind: CronJob}
                override:
                  specOverride: [{op: add, path: /spec/startingDeadlineSeconds, value: 9007199254740993}]
          - clusterSelector: {matchExpressions: [{key: no-such-label, operator: DoesNotExist}]}
            manifestOverrides:
              - resourceIdentifier: {kind: ClusterRole}
                override: {metadataOverride: {labels: {cluster: "${cluster.name}"}}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, per-set]}}
