package main

import "list"

rbacVersion: "rbac.authorization.k8s.io/v1"
readVerbs: ["get", "list", "watch"]

// A grant is a role and its binding, in one namespace or in all.
grant: {
	id:     string
	within: *"" | string
	allow: [...]
	to: *{kind: "ServiceAccount", name: "flotilla", namespace: systemNamespace} | {...}

	let roleKind = [if within == "" {"ClusterRole"}, "Role"][0]
	let meta = {name: id, if within != "" {namespace: within}}
	objects: [
		{apiVersion: rbacVersion, kind: roleKind, metadata: meta, rules: allow},
		{
			apiVersion: rbacVersion
			kind:       "\(roleKind)Binding"
			metadata:   meta
			roleRef: {apiGroup: "rbac.authorization.k8s.io", kind: roleKind, name: id}
			subjects: [to]
		},
	]
}

controllerRules: [
	{apiGroups: ["flotilla.oam.dev"], resources: ["clustersets"], verbs: readVerbs},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clustersetrollouts"], verbs: list.Concat([readVerbs, ["update"]])},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clusterregistrations"], verbs: list.Concat([readVerbs, ["patch"]])},
	{apiGroups: ["flotilla.oam.dev"], resources: ["rolloutrequests"], verbs: list.Concat([readVerbs, ["delete"]])},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clustersetrollouts/status", "clusterregistrations/status", "rolloutrequests/status"], verbs: ["update"]},
	{apiGroups: [""], resources: ["events"], verbs: ["create", "patch"]},
	{apiGroups: ["core.oam.dev"], resources: ["applications"], verbs: list.Concat([readVerbs, ["create", "update", "delete"]])},
	{apiGroups: ["core.oam.dev"], resources: ["applications/status"], verbs: ["patch"]},
	{apiGroups: ["core.oam.dev"], resources: ["applicationrevisions"], verbs: ["get"]},
	// To see whether a rollback has its definitions, and what a deploy step left to hand over.
	{apiGroups: ["core.oam.dev"], resources: ["componentdefinitions", "traitdefinitions"], verbs: ["list", "watch"]},
	{apiGroups: ["core.oam.dev"], resources: ["resourcetrackers"], verbs: ["list"]},
	// To probe clusters, to have Knative look at crashing pods, and to create a
	// missing target namespace, which may be on the hub.
	{apiGroups: ["cluster.core.oam.dev"], resources: ["clustergateways/proxy"], verbs: ["get", "create", "patch"]},
	{apiGroups: [""], resources: ["namespaces"], verbs: ["get", "create"]},
	// To have the hub's Knative look at them too, by an annotation. This can change no spec.
	{apiGroups: ["apps"], resources: ["deployments"], verbs: ["list"]},
	{apiGroups: ["apps"], resources: ["deployments/status"], verbs: ["patch"]},
	// A registration may name a kubeconfig in any namespace, and a rollout to the
	// hub marks the keys that its ConfigMaps and Secrets lose.
	{apiGroups: [""], resources: ["configmaps", "secrets"], verbs: ["get", "patch"]},
	// To see a kubeconfig or the source of a copy change. Only metadata is asked for.
	{apiGroups: [""], resources: ["secrets"], verbs: ["list", "watch"]},
	{apiGroups: ["admissionregistration.k8s.io"], resources: ["validatingwebhookconfigurations"], resourceNames: ["flotilla"], verbs: ["get", "patch"]},
	if parameter.vclusters for rule in teardownRules {rule},
	if parameter.impersonateUsers {
		{apiGroups: [""], resources: ["users", "groups", "serviceaccounts"], verbs: ["impersonate"]}
	},
]

teardownRules: [
	{apiGroups: ["flotilla.oam.dev"], resources: ["vclusterenvironments"], verbs: list.Concat([readVerbs, ["patch", "delete"]])},
	{apiGroups: ["flotilla.oam.dev"], resources: ["vclusterenvironments/status"], verbs: ["patch"]},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clusterregistrations"], verbs: ["delete"]},
	{apiGroups: ["helm.crossplane.io"], resources: ["releases"], verbs: ["get", "patch", "delete"]},
	{apiGroups: ["helm.crossplane.io"], resources: ["providerconfigs"], verbs: ["get", "delete"]},
	{apiGroups: [""], resources: ["namespaces"], verbs: ["patch", "delete"]},
]

controllerGrants: [
	grant & {id: "flotilla", allow: controllerRules},
	grant & {
		id:     "flotilla-clusters"
		within: "vela-system"
		allow: [{apiGroups: [""], resources: ["secrets"], verbs: ["create", "update", "delete"]}]
	},
	grant & {
		id:     "flotilla-own"
		within: systemNamespace
		allow: [
			{apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["get", "create", "update"]},
			{apiGroups: [""], resources: ["secrets"], verbs: ["create", "update", "delete"]},
		]
	},
	// Steps, which run as their Application's user, wait while the controller is down.
	grant & {
		id:     "flotilla-availability"
		within: systemNamespace
		allow: [{apiGroups: ["apps"], resources: ["deployments"], resourceNames: ["flotilla"], verbs: ["get"]}]
		to: {apiGroup: "rbac.authorization.k8s.io", kind: "Group", name: "system:authenticated"}
	},
]

controllerAccess: [
	{apiVersion: "v1", kind: "ServiceAccount", metadata: {name: "flotilla", namespace: systemNamespace}},
	for g in controllerGrants for object in g.objects {object},
]
