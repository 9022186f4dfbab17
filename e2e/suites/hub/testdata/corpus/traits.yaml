# Every kind of change, on a workload, its outputs and its traits' outputs.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: NAME
  labels: {team: shop}
  annotations: {example.com/owner: платформа}
spec:
  components:
    - name: web
      type: webservice
      properties: {image: "web:1", ports: [{port: 80, expose: true}], env: [{name: A, value: "1"}]}
      traits:
        - {type: hpa, properties: {max: 4}}
        - {type: service-account, properties: {name: web, create: true, privileges: [{verbs: [get], apiGroups: [""], resources: [pods]}]}}
    - name: worker
      type: worker
      properties: {image: "worker:1"}
      traits:
        - {type: expose, properties: {ports: [{port: 9000}]}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [NAME-staging, NAME-prod], namespace: NAME}}
    - name: per-set
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSetName: NAME-prod
            manifestOverrides:
              - resourceIdentifier: {kind: Deployment, name: web}
                override:
                  mergePatch:
                    spec:
                      replicas: 2
                      template:
                        spec:
                          containers: [{name: web, env: [{name: TEXT, value: '\(x) ${y} {{z}} 日本語'}, {name: A, $patch: delete}]}]
              - resourceIdentifier: {kind: Service, component: web}
                override:
                  specOverride: [{op: replace, path: /spec/ports/0/port, value: 8080}]
                  metadataOverride: {name: front, labels: {team: null}}
              - resourceIdentifier: {kind: Service, component: worker}
                override:
                  metadataOverride: {annotations: {example.com/cluster: "${cluster.name}"}}
              - resourceIdentifier: {kind: HorizontalPodAutoscaler}
                override:
                  mergePatch: {spec: {maxReplicas: 9}}
              - resourceIdentifier: {kind: Role}
                override:
                  specOverride: [{op: add, path: /rules/-, value: {apiGroups: [""], resources: [services], verbs: [list]}}]
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where, per-set]}}
