# Rights on the hub, with KubeVela's authentication on, for a tenant that is
# confined to the namespace default, and for an administrator of the fleet.
# The tenant may promote its rollouts. Only the administrator may write DeploymentWindows or bypass them.
# For someone who only needs to look into a cluster, see developer.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenant, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flotilla-deployer}
subjects:
  - {kind: User, name: tenant}
  - {kind: ServiceAccount, name: pipeline, namespace: default}
---
# Grant this only with KubeVela's authentication on: then the gateway passes the tenant's
# name on, and the member's own rules apply. With it off, any verb here gives the hub's
# own access to the member, every Secret included.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reach-member}
rules:
  - {apiGroups: [cluster.core.oam.dev], resources: [clustergateways/proxy], resourceNames: [member], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tenant-reach-member}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reach-member}
subjects:
  - {kind: User, name: tenant}
  - {kind: ServiceAccount, name: pipeline, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fleet-admin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flotilla-fleet-administrator}
subjects:
  - {kind: User, name: fleet-admin}
---
# For the kubeconfigs, the Secrets to copy and the credentials of MetricSources that are kept in this namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: fleet-admin, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
  - {kind: User, name: fleet-admin}
