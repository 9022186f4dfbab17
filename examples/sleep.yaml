# A vCluster that runs only on working days, from 07:00 to 20:00 in Berlin.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: office
  namespace: default
spec:
  components:
    - name: office
      type: vcluster
      properties:
        sleep: {schedule: "0 20 * * 1-5", wake: "0 7 * * 1-5", timeZone: Europe/Berlin}
    - name: storefront
      type: knative-service
      properties:
        image: registry.example.com/storefront:1.0
        port: 8080
        environment: {GREETING: hello}

  policies:
    - name: where
      type: clusterset-topology
      properties:
        clusters: [office]

  workflow:
    steps:
      - name: clusters
        type: join-cluster
        properties:
          components: [office]
      - name: ship
        type: clusterset-deploy
        properties:
          policies: [where]
