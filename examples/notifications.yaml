# Who is told what. Each Secret has the receiver's URL in address, and the webhook's also has a signing key in key.
# docs/how-to/get-notified.md shows how to create them.
apiVersion: flotilla.oam.dev/v1alpha1
kind: NotificationTarget
metadata:
  name: releases
spec:
  type: Slack
  secretRef: {namespace: vela-system, name: slack-releases}
  namespaces: [default]
  events: [AwaitingApproval, Succeeded, Failed, RolledBack]
---
apiVersion: flotilla.oam.dev/v1alpha1
kind: NotificationTarget
metadata:
  name: operations
spec:
  type: Teams
  secretRef: {namespace: vela-system, name: teams-operations}
  events: [ClusterUnreachable, CredentialsExpiring]
  clusterSelector:
    matchLabels: {region: eu}
---
# With no selector, a target gets every event.
apiVersion: flotilla.oam.dev/v1alpha1
kind: NotificationTarget
metadata:
  name: audit
spec:
  type: Webhook
  secretRef: {namespace: vela-system, name: webhook-audit}
