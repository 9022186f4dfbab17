apiVersion: flotilla.oam.dev/v1alpha1
kind: PreviewEnvironment
metadata:
  creationTimestamp: "2027-01-01T06:26:15Z"
  finalizers:
  - flotilla.oam.dev/preview
  generation: 7
  name: pr-7
  namespace: default
spec:
  application:
    components:
    - name: bazaar-staging
      properties:
        clusterSet: staging
        labels:
          region: eu
      type: vcluster
    - name: credentials
      properties:
        objects:
        - name: real-password
          resource: secrets
      type: ref-objects
    - name: migrate
      properties:
        cmd:
        - /bin/sh
        - -c
        - "true"
        image: registry.example.com/storefront:crashes
      type: task
    - name: archive
      properties:
        image: registry.example.com/storefront:1.0
      traits:
      - properties:
          pvc:
          - mountPath: /data
            name: archive
            resources:
              requests:
                storage: 10Mi
        type: storage
      type: worker
    - dependsOn:
      - credentials
      name: storefront
      properties:
        environment:
          GREETING: hello
          PASSWORD:
            secretKeyRef:
              key: password
              name: preview-password
        image: registry.example.com/storefront:1.0
        port: 8080
      type: knative-service
    policies:
    - name: where
      properties:
        clusterSets:
        - staging
        - prod
      type: clusterset-topology
    - name: per-set
      properties:
        clusterSetOverrides:
        - clusterSetName: staging
          componentOverrides:
          - component: storefront
            properties:
              environment:
                GREETING: updated in ${cluster.labels.region}
              image: registry.example.com/storefront:crashes
        - clusterSetName: prod
          componentOverrides:
          - component: storefront
            properties:
              environment:
                GREETING: prod
      type: clusterset-override
    workflow:
      steps:
      - name: clusters
        properties:
          components:
          - bazaar-staging
        type: join-cluster
      - name: schema
        properties:
          components:
          - migrate
          policies:
          - where
        type: clusterset-deploy
      - name: wait
        type: suspend
      - name: ship
        properties:
          components:
          - credentials
          - archive
          - storefront
          policies:
          - where
          - per-set
          rolloutStrategy:
            approveBefore:
            - staging
            minSuccessTime: 1h
            type: ProgressivePerGroup
        type: clusterset-deploy
  images:
    storefront: registry.example.com/storefront:2.0
  like: staging
  sleep:
    asleep: false
    time: "2027-01-01T06:29:02Z"
  ttl: 5h0m0s
status:
  applicationGeneration: 5
  cluster: pr-7-66c125e4
  conditions:
  - lastTransitionTime: "2027-01-01T06:29:28Z"
    message: ""
    observedGeneration: 7
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2027-01-01T06:26:15Z"
    message: ""
    observedGeneration: 7
    reason: Accepted
    status: "True"
    type: Accepted
  contentDigest: b9504d8718016892ea6cf685c0af335f9e257efa3cd8483f95a50aa498fcfa39
  expiresAt: "2027-01-01T11:26:15Z"
  latestExpiry: "2027-01-08T06:26:15Z"
  leftOut:
  - component "credentials", because a preview cannot read the hub's objects; its
    Secrets are those of the PreviewPolicy
  message: every workload is ready
  observedGeneration: 7
  phase: Ready
  urls:
    storefront: http://storefront-default.pr-7-66c125e4.previews.example.com
