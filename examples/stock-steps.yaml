# A vCluster and a Service for it and the hub, with only KubeVela's built-in steps.
# The hub needs Knative Serving, and the addon knativeWebserviceNamespaces={default}.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: kiosk
  namespace: default
spec:
  components:
    - name: annex
      type: vcluster
      properties: {name: annex, knativeServing: true, istio: false}
    - name: kiosk
      type: webservice
      properties:
        image: registry.example.com/storefront:1.0
        port: 80
        environment: {GREETING: welcome}

  policies:
    - name: here-and-there
      type: topology
      properties:
        clusters: [local, annex]

  workflow:
    steps:
      - name: create
        type: apply-component
        properties: {component: annex}
      - name: pause
        type: suspend
        properties: {duration: 5m}
      - name: ship
        type: deploy
        properties:
          policies: [here-and-there]
