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
	{apiGroups: ["flotilla.oam.dev"], resources: ["clustersets", "deploymentwindows", "notificationtargets"], verbs: readVerbs},
	{apiGroups: ["flotilla.oam.dev"], resources: ["metricsources"], verbs: ["get"]},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clustersetrollouts", "clusterinventories"], verbs: list.Concat([readVerbs, ["create", "update", "delete"]])},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clusterregistrations"], verbs: list.Concat([readVerbs, ["patch"]])},
	{apiGroups: ["flotilla.oam.dev"], resources: ["policymarkers"], verbs: ["delete"]},
	{apiGroups: ["flotilla.oam.dev"], resources: ["rolloutrequests"], verbs: list.Concat([readVerbs, ["delete"]])},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clustersetrollouts/status", "clusterregistrations/status", "rolloutrequests/status", "notificationtargets/status"], verbs: ["update"]},
	{apiGroups: [""], resources: ["events"], verbs: ["create", "patch"]},
	// For the finalizer, and for the Applications that components are delegated to.
	{apiGroups: ["core.oam.dev"], resources: ["applications"], verbs: list.Concat([readVerbs, ["create", "update", "patch", "delete"]])},
	{apiGroups: ["core.oam.dev"], resources: ["applications/status"], verbs: ["patch"]},
	{apiGroups: ["core.oam.dev"], resources: ["applicationrevisions"], verbs: ["get", "list"]},
	// To read trait definitions: a revision does not contain the traits that only componentOverrides use.
	{apiGroups: ["core.oam.dev"], resources: ["traitdefinitions", "definitionrevisions"], verbs: ["get", "list"]},
	// To take over the objects that a deploy step applied. Otherwise KubeVela would delete them.
	{apiGroups: ["core.oam.dev"], resources: ["resourcetrackers"], verbs: ["list", "update"]},
	// To probe clusters.
	{apiGroups: ["cluster.core.oam.dev"], resources: ["clustergateways/proxy"], verbs: ["get"]},
	// Workloads are read, written and checked as the service account that an Application names, or else as vela-core's.
	{apiGroups: [""], resources: ["serviceaccounts"], verbs: ["impersonate"]},
	// A registration, a MetricSource and a NotificationTarget may each name Secrets in any namespace.
	// The controller watches only the metadata of Secrets to notice changes.
	{apiGroups: [""], resources: ["secrets"], verbs: readVerbs},
	{apiGroups: ["admissionregistration.k8s.io"], resources: ["validatingwebhookconfigurations"], resourceNames: ["flotilla"], verbs: ["get", "patch"]},
	// To report why a vCluster's pods do not run, and to find the pods of the network probe.
	{apiGroups: [""], resources: ["pods", "events", "persistentvolumeclaims"], verbs: ["list"]},
	{apiGroups: ["storage.k8s.io"], resources: ["storageclasses"], verbs: ["list"]},
	if parameter.vclusters for rule in list.Concat([teardownRules, previewRules]) {rule},
	if parameter.impersonateUsers {
		{apiGroups: [""], resources: ["users", "groups"], verbs: ["impersonate"]}
	},
]

teardownRules: [
	{apiGroups: ["flotilla.oam.dev"], resources: ["vclusterenvironments"], verbs: list.Concat([readVerbs, ["patch", "delete"]])},
	{apiGroups: ["flotilla.oam.dev"], resources: ["vclusterenvironments/status"], verbs: ["patch"]},
	{apiGroups: ["flotilla.oam.dev"], resources: ["clusterregistrations"], verbs: ["delete"]},
	{apiGroups: ["helm.crossplane.io"], resources: ["releases"], verbs: ["get", "patch", "delete"]},
	{apiGroups: ["helm.crossplane.io"], resources: ["providerconfigs"], verbs: ["get", "delete"]},
	// To migrate a vCluster of Flotilla 0.1.0 to a copy of its CompositionRevision.
	{apiGroups: ["apiextensions.crossplane.io"], resources: ["compositionrevisions"], verbs: ["get", "create"]},
	{apiGroups: [""], resources: ["namespaces"], verbs: ["get", "patch", "delete"]},
	// To stop the pods of a vCluster that sleeps.
	{apiGroups: [""], resources: ["pods"], verbs: ["deletecollection"]},
	// To see when a vCluster's control plane is gone, and to keep and expand its volume.
	{apiGroups: ["apps"], resources: ["statefulsets"], verbs: ["list", "watch"]},
	{apiGroups: [""], resources: ["persistentvolumeclaims"], verbs: ["list", "watch", "patch"]},
	{apiGroups: ["storage.k8s.io"], resources: ["storageclasses"], verbs: ["get"]},
	{apiGroups: ["admissionregistration.k8s.io"], resources: ["validatingwebhookconfigurations"], resourceNames: [vclusterWebhook.metadata.name], verbs: ["get", "patch"]},
]

previewRules: [
	{apiGroups: ["flotilla.oam.dev"], resources: ["previewpolicies"], verbs: readVerbs},
	{apiGroups: ["flotilla.oam.dev"], resources: ["previewenvironments"], verbs: list.Concat([readVerbs, ["patch", "delete"]])},
	{apiGroups: ["flotilla.oam.dev"], resources: ["previewenvironments/status"], verbs: ["update"]},
	{apiGroups: ["flotilla.oam.dev"], resources: ["vclusterenvironments"], verbs: ["create"]},
	// A preview's Application acts as a service account that can reach only its own cluster.
	{apiGroups: ["rbac.authorization.k8s.io"], resources: ["roles", "rolebindings", "clusterroles", "clusterrolebindings"], verbs: ["create", "patch", "delete"]},
	// The controller grants these rights to that account, and so must have them itself.
	{apiGroups: ["cluster.core.oam.dev"], resources: ["clustergateways/proxy"], verbs: ["create", "update", "patch", "delete"]},
	{apiGroups: ["flotilla.oam.dev"], resources: ["policymarkers"], verbs: ["get", "create", "update", "patch"]},
]

controllerGrants: [
	grant & {id: "flotilla", allow: controllerRules},
	grant & {
		id:     "flotilla-clusters"
		within: "vela-system"
		allow: [
			{apiGroups: [""], resources: ["secrets"], verbs: ["create", "update", "patch", "delete"]},
			// For the gateway's proxy variables, with which a joining cluster is probed.
			{apiGroups: [""], resources: ["pods"], verbs: ["list"]},
			{apiGroups: [""], resources: ["configmaps"], verbs: ["get"]},
			// To read vela-core's limits on kinds and namespaces, and the identity that it acts as.
			{apiGroups: ["apps"], resources: ["deployments"], verbs: ["list", "watch"]},
		]
	},
	grant & {
		id:     "flotilla-own"
		within: systemNamespace
		allow: [
			{apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["get", "create", "update"]},
			{apiGroups: [""], resources: ["secrets"], verbs: ["create", "update", "delete"]},
			{apiGroups: [""], resources: ["configmaps"], resourceNames: [doctorConfigMap.metadata.name], verbs: ["get", "patch"]},
		]
	},
	// Steps run as their Application's user, and read the controller's Deployment so that they can wait while it is
	// down.
	grant & {
		id:     "flotilla-availability"
		within: systemNamespace
		allow: [{apiGroups: ["apps"], resources: ["deployments"], resourceNames: ["flotilla"], verbs: ["get"]}]
		to: {apiGroup: "rbac.authorization.k8s.io", kind: "Group", name: "system:authenticated"}
	},
]

controllerAccess: [
	{apiVersion: "v1", kind: "ServiceAccount", metadata: {name: "flotilla", namespace: systemNamespace}} & cloudIdentity,
	for g in controllerGrants for object in g.objects {object},
]
