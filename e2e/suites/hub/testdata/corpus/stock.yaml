# KubeVela's own policies beside Flotilla's, over two steps that share a cluster.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: NAME}
spec:
  components:
    - {name: api, type: webservice, properties: {image: "api:1"}}
    - name: flags
      type: k8s-objects
      properties:
        objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {fast: "no"}}]
  policies:
    - {name: both, type: topology, properties: {clusters: [member1, member2], namespace: NAME}}
    - {name: prod, type: clusterset-topology, properties: {clusterSets: [NAME-prod], namespace: NAME}}
    - name: newer
      type: override
      properties:
        components: [{name: api, properties: {image: "api:2"}, traits: [{type: scaler, properties: {replicas: 3}}]}]
    - name: per-set
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSetName: NAME-prod
            manifestOverrides:
              - resourceIdentifier: {kind: Deployment}
                override:
                  specOverride:
                    - {op: test, path: /spec/replicas, value: 3}
                    - {op: copy, from: /spec/replicas, path: /spec/revisionHistoryLimit}
  workflow:
    steps:
      - {name: flags, type: clusterset-deploy, properties: {policies: [both], components: [flags]}}
      - {name: api, type: clusterset-deploy, properties: {policies: [prod, newer, per-set], components: [api]}}
