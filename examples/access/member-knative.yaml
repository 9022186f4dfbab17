# More rights for the tenant of member.yaml, on a cluster with Knative Serving. They let an http check
# start a revision that has scaled to zero, by calling Knative's activator.
# The activator reaches every revision on the cluster, in any namespace. If the tenant must not
# call those, leave this file out, and keep at least one replica of each Service that is checked.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: call-activator, namespace: knative-serving}
rules:
  - {apiGroups: [""], resources: [services/proxy], resourceNames: ["activator-service:80"], verbs: [get]}
  # These two are only for a check whose path ends in a slash, as the default path does. The gateway cannot
  # proxy such a path, so the check forwards a port. The second rule allows that for every pod in this namespace.
  - {apiGroups: [""], resources: [services, endpoints], resourceNames: [activator-service], verbs: [get]}
  - {apiGroups: [""], resources: [pods/portforward], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenant-call-activator, namespace: knative-serving}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: call-activator}
subjects:
  - {kind: User, name: tenant}
  - {kind: ServiceAccount, name: pipeline, namespace: default}
