apiVersion: v1
kind: ServiceAccount
metadata:
  name: traefik
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: traefik-knative
rules:
  - apiGroups: [""]
    resources: [secrets, services]
    verbs: [get, list, watch]
  - apiGroups: [networking.internal.knative.dev]
    resources: [ingresses]
    verbs: [get, list, watch]
  - apiGroups: [networking.internal.knative.dev]
    resources: [ingresses/status]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: traefik-knative
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: traefik-knative}
subjects:
  - {kind: ServiceAccount, name: traefik, namespace: {{ .Release.Namespace }}}
