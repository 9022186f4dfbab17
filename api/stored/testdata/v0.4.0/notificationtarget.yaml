apiVersion: flotilla.oam.dev/v1alpha1
kind: NotificationTarget
metadata:
  name: releases
spec:
  applicationSelector:
    matchLabels:
      team: shop
  events:
  - AwaitingApproval
  - Failed
  namespaces:
  - default
  secretRef:
    name: releases
    namespace: default
  type: Slack
