# An Application with gates that a preview must skip, and parts that it must leave out.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: bazaar, namespace: default}
spec:
  components:
    - {name: bazaar-staging, type: vcluster, properties: {clusterSet: staging, labels: {region: eu}}}
    - {name: credentials, type: ref-objects, properties: {objects: [{resource: secrets, name: real-password}]}}
    - name: migrate
      type: task
      properties: {image: "registry.example.com/storefront:crashes", cmd: [/bin/sh, -c, "true"]}
    - name: archive
      type: worker
      properties: {image: "registry.example.com/storefront:1.0"}
      traits: [{type: storage, properties: {pvc: [{name: archive, mountPath: /data, resources: {requests: {storage: 10Mi}}}]}}]
    - name: storefront
      type: knative-service
      dependsOn: [credentials]
      properties:
        image: registry.example.com/storefront:1.0
        port: 8080
        environment: {GREETING: hello, PASSWORD: {secretKeyRef: {name: preview-password, key: password}}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [staging, prod]}}
    - name: per-set
      type: clusterset-override
      properties:
        clusterSetOverrides:
          - clusterSetName: staging
            componentOverrides:
              - component: storefront
                properties: {image: "registry.example.com/storefront:crashes", environment: {GREETING: "staging in ${cluster.labels.region}"}}
          - clusterSetName: prod
            componentOverrides: [{component: storefront, properties: {environment: {GREETING: prod}}}]
  workflow:
    steps:
      - {name: clusters, type: join-cluster, properties: {components: [bazaar-staging]}}
      - {name: schema, type: clusterset-deploy, properties: {policies: [where], components: [migrate]}}
      - {name: wait, type: suspend}
      - name: ship
        type: clusterset-deploy
        properties:
          policies: [where, per-set]
          components: [credentials, archive, storefront]
          rolloutStrategy: {type: ProgressivePerGroup, approveBefore: [staging], minSuccessTime: 1h}
