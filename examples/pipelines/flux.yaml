# A Kustomization that is Ready only once its KubeVela Applications have rolled
# out as they are now written. See docs/how-to/use-a-pipeline.md.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: shop}
  path: ./deploy
  interval: 10m
  prune: true
  wait: true
  # Long enough for every wave and approval.
  timeout: 1h
  healthCheckExprs:
    - apiVersion: core.oam.dev/v1beta1
      kind: Application
      # The status is about an earlier edit, or an earlier publishVersion.
      inProgress: >-
        has(metadata.deletionTimestamp) ||
        status.?observedGeneration.orValue(0) != metadata.generation ||
        metadata.?annotations[?'app.oam.dev/publishVersion'].optMap(version, version != status.?workflow.?appRevision.orValue('')).orValue(false)
      # The workflow has failed, or a component has since. Flotilla reports whether its own components have failed or are still in progress.
      failed: >-
        status.?status.orValue('') in ['workflowFailed', 'workflowTerminated'] ||
        status.?status.orValue('') in ['running', 'unhealthy'] && status.?services.orValue([]).exists(s,
          !s.healthy && (s.?details.?failure.hasValue() || !s.?details.?clusterSetRollout.hasValue()))
      current: >-
        status.?status.orValue('') == 'running' && status.?services.orValue([]).all(s, s.healthy)
