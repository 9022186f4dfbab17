# Rights on a cluster that the tenant of hub.yaml deploys to. The role edit also covers checks in this
# namespace, which use proxies, forward ports and run Jobs. With Knative, see member-knative.yaml too.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenant, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
  - {kind: User, name: tenant}
  - {kind: ServiceAccount, name: pipeline, namespace: default}
