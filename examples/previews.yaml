# Lets the namespace default have preview environments, and the user dana create them.
apiVersion: flotilla.oam.dev/v1alpha1
kind: PreviewPolicy
metadata: {name: default}
spec:
  namespaces: [default]
  maxPerNamespace: 5
  maxTTL: 168h
  domain: previews.example.com
  quota: {requests.cpu: "4", requests.memory: 8Gi}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: previewers, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flotilla-previewer}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: dana}
