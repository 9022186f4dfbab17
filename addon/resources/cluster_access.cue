package main

// The objects behind developers' kubeconfigs. The controller itself registers the APIService that those use.

let accessGrants = [
	grant & {
		id: "flotilla-cluster-access"
		allow: [
			{apiGroups: ["flotilla.oam.dev"], resources: ["clusteraccesses"], verbs: ["get", "list", "watch", "patch", "delete"]},
			{apiGroups: ["flotilla.oam.dev"], resources: ["clusteraccesses/status"], verbs: ["patch"]},
			{apiGroups: ["apiregistration.k8s.io"], resources: ["apiservices"], resourceNames: ["v1alpha1.access.flotilla.oam.dev"], verbs: ["get", "create", "patch", "delete"]},
		]
	},
	grant & {
		id:     "flotilla-cluster-access"
		within: systemNamespace
		allow: [
			{apiGroups: [""], resources: ["serviceaccounts"], verbs: ["create", "delete"]},
			{apiGroups: ["rbac.authorization.k8s.io"], resources: ["roles", "rolebindings"], verbs: ["create", "delete"]},
			// The controller grants these two rights to each ClusterAccess, and so must have them itself.
			{apiGroups: [""], resources: ["serviceaccounts/token"], verbs: ["create"]},
			{apiGroups: ["access.flotilla.oam.dev"], resources: ["connections/proxy"], verbs: ["get", "create", "update", "patch", "delete"]},
		]
	},
	// To recognise the hub's API server.
	grant & {
		id:     "flotilla-cluster-access"
		within: "kube-system"
		allow: [{apiGroups: [""], resources: ["configmaps"], resourceNames: ["extension-apiserver-authentication"], verbs: readVerbs}]
	},
]

clusterAccessObjects: [for g in accessGrants for object in g.objects {object}]

guardPolicies: "flotilla-cluster-access": {
	matchConstraints: resourceRules: [{
		apiGroups: ["flotilla.oam.dev"]
		apiVersions: ["v1alpha1"]
		resources: ["clusteraccesses"]
		operations: ["CREATE"]
	}]
	variables: [{name: "place", expression: "string(object.spec.cluster) + '/' + string(dyn(object.spec)['namespace'])"}]
	validations: [{
		expression:        "object.spec.user == request.userInfo.username"
		reason:            "Forbidden"
		messageExpression: "'spec.user must be your own name, ' + request.userInfo.username"
	}, {
		expression: """
			authorizer.group('flotilla.oam.dev').resource('clusteraccesses').name(variables.place).check(object.spec.role).allowed() ||
			authorizer.group('flotilla.oam.dev').resource('clusteraccesses').name(object.spec.cluster).check(object.spec.role).allowed()
			"""
		reason: "Forbidden"
		messageExpression: """
			request.userInfo.username + ' may not ' + string(object.spec.role) + ' ' + variables.place + '; that takes the verb ' + string(object.spec.role) +
			' on clusteraccesses, for the name ' + variables.place + ' or ' + string(object.spec.cluster)
			"""
	}]
}
