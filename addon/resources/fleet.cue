package main

import (
	"encoding/json"
	"list"
)

// flotilla validate, render and diff read this ConfigMap for users who may not list the Secrets of clusters.
// flotilla ui watches it.

fleetConfigMap: {
	apiVersion: "v1"
	kind:       "ConfigMap"
	metadata: {name: "flotilla-fleet", namespace: systemNamespace}
	// The controller adds the clusters, sets and add-ons.
	data: allowedValues: json.Marshal(parameter.allowedValues)
}

fleetReading: [
	{apiGroups: [""], resources: ["configmaps"], resourceNames: [fleetConfigMap.metadata.name], verbs: ["get", "list", "watch"]},
	// The verb get is left out, because KubeVela can be configured to use it to decide who may use a definition.
	{apiGroups: ["core.oam.dev"], resources: ["componentdefinitions", "traitdefinitions", "definitionrevisions"], verbs: ["list"]},
]

let readerRole = "flotilla-fleet-reader"
let readersBinding = "flotilla-fleet-readers"
let readNamespaces = [systemNamespace, "vela-system"]

// The controller sets the subjects of these bindings to everyone who has one of Flotilla's roles in any namespace.
let fleetGrants = [for namespace in readNamespaces {
	grant & {
		id:     "flotilla-fleet-publisher"
		within: namespace
		allow: [
			{apiGroups: ["rbac.authorization.k8s.io"], resources: ["rolebindings"], resourceNames: [readersBinding], verbs: ["patch"]},
			{apiGroups: ["rbac.authorization.k8s.io"], resources: ["clusterroles"], resourceNames: [readerRole], verbs: ["bind"]},
			if namespace == systemNamespace {
				{apiGroups: [""], resources: ["configmaps"], resourceNames: [fleetConfigMap.metadata.name], verbs: ["get", "patch"]}
			},
		]
	}
}]

let fleetWatching = grant & {
	id: "flotilla-fleet-publisher"
	allow: [
		{apiGroups: ["rbac.authorization.k8s.io"], resources: ["rolebindings"], verbs: ["list", "watch"]},
		{apiGroups: ["flotilla.oam.dev"], resources: ["vclusteraddons"], verbs: ["list", "watch"]},
	]
}

fleetObjects: list.Concat([
	[fleetConfigMap, {apiVersion: rbacVersion, kind: "ClusterRole", metadata: name: readerRole, rules: fleetReading}],
	[for ns in readNamespaces {
		apiVersion: rbacVersion
		kind:       "RoleBinding"
		metadata: {name: readersBinding, namespace: ns}
		roleRef: {apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: readerRole}
	}],
	[for g in fleetGrants for object in g.objects {object}],
	fleetWatching.objects,
])
