# With authentication on, KubeVela's chart leaves this right out, and without it
# the cluster gateway serves no request.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cluster-gateway-admission}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cluster-gateway-admission}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-gateway-admission}
subjects:
  - {kind: ServiceAccount, name: kubevela-vela-core, namespace: vela-system}
