# A developer who may look into one namespace of one cluster, and read no Secret:
#   flotilla cluster kubeconfig shop-staging --role view -n default --ttl 8h
# It works with KubeVela's authentication on or off.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: view-shop-staging}
rules:
  - {apiGroups: [flotilla.oam.dev], resources: [clusteraccesses], verbs: [create, get, list]}
  # The verbs are the roles, view and edit. A name is CLUSTER/NAMESPACE, or CLUSTER for any namespace.
  - {apiGroups: [flotilla.oam.dev], resources: [clusteraccesses], resourceNames: [shop-staging/default], verbs: [view]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: developer-view-shop-staging}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view-shop-staging}
subjects:
  - {kind: User, name: developer}
---
# For flotilla status, diff, logs and urls, which read the Applications in this namespace of the hub.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: developer, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flotilla-viewer}
subjects:
  - {kind: User, name: developer}
