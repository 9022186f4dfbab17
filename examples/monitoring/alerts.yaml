# Prometheus rules for Flotilla. Scrape the port named metrics of each of the controller's pods.
# Each rule leaves out the labels of the pod, so that a change of leader does not restart an alert's timer.
groups:
  - name: flotilla
    rules:
      - alert: FlotillaHasNoLeader
        expr: absent(flotilla_leader == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No replica of Flotilla's controller leads, or none is scraped. No rollout or join moves.
          cure: flotilla doctor

      - alert: FlotillaRolloutStalled
        expr: max by (application_namespace, application, rollout) (flotilla_rollout_stalled or flotilla_rollout_reason{reason="RecordLost"}) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The rollout {{ $labels.rollout }} cannot finish without help."
          cure: "flotilla status {{ $labels.application }} -n {{ $labels.application_namespace }}"

      - alert: FlotillaRolloutSlow
        expr: max by (application_namespace, application, rollout) (flotilla_rollout_reason{reason=~"Progressing|RollingBack"})
        for: 2h
        labels: {severity: info}
        annotations:
          summary: "The rollout {{ $labels.rollout }} has been under way for two hours."
          cure: "flotilla status {{ $labels.application }} -n {{ $labels.application_namespace }}"

      # This also covers the failures that maxFailures allows, which do not stall the rollout.
      - alert: FlotillaRolloutHasFailedClusters
        expr: max by (application_namespace, application, rollout) (flotilla_rollout_clusters{state="failed"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The rollout {{ $labels.rollout }} has failed on {{ $value }} of its clusters."
          cure: "flotilla status {{ $labels.application }} -n {{ $labels.application_namespace }}"

      - alert: FlotillaJoinFailed
        expr: max by (registration, stage) (flotilla_join_unready{state="failed"})
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The join of {{ $labels.registration }} has given up at the stage {{ $labels.stage }}."
          cure: "kubectl get clusterregistration {{ $labels.registration }}"

      - alert: FlotillaJoinNotReady
        expr: max by (registration) (flotilla_join_unready{state!="failed"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.registration }} has not been ready for half an hour."
          cure: "kubectl get clusterregistration {{ $labels.registration }}"

      - alert: FlotillaClustersUnreachable
        expr: max(flotilla_clusters{reach="down"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The hub cannot reach {{ $value }} of its clusters."
          cure: flotilla doctor

      - alert: FlotillaCredentialsExpiring
        expr: min(flotilla_credentials_expiry_time_seconds) - time() < 14 * 24 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A cluster's credentials end within two weeks, or have ended.
          cure: flotilla doctor
