apiVersion: flotilla.oam.dev/v1alpha1
kind: ClusterRegistration
metadata:
  annotations:
    crossplane.io/composition-resource-name: registration
    flotilla.oam.dev/spec: 40489f26f83c97a2
  creationTimestamp: "2026-12-27T13:26:04Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  labels:
    app.oam.dev/name: steady
    app.oam.dev/namespace: default
    crossplane.io/composite: steady
  name: steady
  ownerReferences:
  - apiVersion: flotilla.oam.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: VClusterEnvironment
    name: steady
    uid: 90d26c57-b07b-4f59-a03f-ac0c3a8dfc3c
  resourceVersion: "2760"
  uid: f4fe9119-7b36-45ed-8467-5aa52111f1e6
spec:
  forProvider:
    attempts: 3
    checks:
    - deployments:
      - activator
      - autoscaler
      - controller
      - webhook
      name: knative-serving
      namespace: knative-serving
      services:
      - name: controller
        path: /readiness
        port: 8080
    - deployments:
      - traefik
      name: traefik
      namespace: traefik
      services:
      - name: traefik-health
        path: /ping
        port: 80
    clusterSet: steady-first
    dnsTimeout: 5m
    kubeconfigSecretRef:
      key: config
      name: vc-steady
      namespace: vcluster-steady
status:
  atProvider:
    credentialsExpireAt: "2027-12-27T13:26:19Z"
    endpoint: https://steady.vcluster-steady.svc:443
    passedChecks:
    - knative-serving
    - traefik
    stage: Joined
    startedAt: "2026-12-27T13:26:43Z"
    try: 0a721e0cac5b
  conditions:
  - lastTransitionTime: "2026-12-27T13:27:59Z"
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-27T13:26:43Z"
    reason: NotDue
    status: "False"
    type: CredentialsExpiring
  - lastTransitionTime: "2026-12-27T13:26:04Z"
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  observedGeneration: 1
