package main

// What isolates vClusters, beside the controller in internal/controller/isolation. It
// goes by the labels of namespaces, and so needs no Crossplane.

isolatedNamespaces: matchLabels: "flotilla.oam.dev/isolated": "true"
syncedObjects: matchExpressions: [{key: "vcluster.loft.sh/managed-by", operator: "Exists"}]

isolationAccess: (grant & {
	id: "flotilla-isolation"
	allow: [
		{apiGroups: [""], resources: ["namespaces"], verbs: ["get", "list", "watch", "patch"]},
		{apiGroups: ["networking.k8s.io"], resources: ["networkpolicies"], verbs: ["list", "watch", "create", "update", "delete"]},
		// For the port of the hub's API server.
		{apiGroups: [""], resources: ["services"], resourceNames: ["kubernetes"], verbs: ["get"]},
		{apiGroups: ["admissionregistration.k8s.io"], resources: ["mutatingwebhookconfigurations"], resourceNames: [isolationWebhook.metadata.name], verbs: ["get", "patch"]},
	]
}).objects

// It refuses while the controller does not answer, and outlives the addon as vClusters
// do. Otherwise a NetworkPolicy that is made inside a vCluster could open its isolation.
isolationWebhook: {
	apiVersion: "admissionregistration.k8s.io/v1"
	kind:       "MutatingWebhookConfiguration"
	metadata: name: "flotilla-isolation"
	webhooks: [{
		name: "synced-policies.flotilla.oam.dev"
		clientConfig: service: webhookService & {path: "/isolation/synced-policy"}
		rules: [{apiGroups: ["networking.k8s.io"], apiVersions: ["v1"], resources: ["networkpolicies"], operations: ["CREATE", "UPDATE"]}]
		namespaceSelector:  isolatedNamespaces
		objectSelector:     syncedObjects
		failurePolicy:      "Fail"
		reinvocationPolicy: "IfNeeded"
		timeoutSeconds:     10
		sideEffects:        "None"
		admissionReviewVersions: ["v1"]
		matchConditions: [
			// So that removing a finalizer or an owner never waits for the controller.
			{name: "edited", expression: "oldObject == null || object.spec != oldObject.spec"},
			{name: "not-the-controller", expression: "request.userInfo.username != 'system:serviceaccount:\(systemNamespace):flotilla'"},
		]
	}, for hook in syncedWebhooks {hook}]
}

// vCluster copies each Service to the hub, where these fields reach beyond its namespace.
// What a Service already has passes, so that isolating a vCluster strands none.
guardPolicies: "flotilla-isolated-services": {
	matchConstraints: {
		resourceRules: [{apiGroups: [""], apiVersions: ["v1"], resources: ["services"], operations: ["CREATE", "UPDATE"]}]
		namespaceSelector: isolatedNamespaces
		objectSelector:    syncedObjects
	}
	let relays = {for o in ["object", "oldObject"] {
		(o): "\(o).spec.?type.orValue('') in ['NodePort', 'LoadBalancer'] && size(\(o).spec.?selector.orValue({})) == 0"
	}}
	variables: [{name: "dnsAnnotations", expression: """
		object.metadata.?annotations.orValue({}).filter(key, key.matches('^external-dns[.](alpha[.])?kubernetes[.]io/') &&
		  (oldObject == null || oldObject.metadata.?annotations[?key].orValue('') != object.metadata.annotations[key]))
		"""}]
	validations: [{
		expression: "object.spec.?externalIPs.orValue([]).all(ip, oldObject != null && ip in oldObject.spec.?externalIPs.orValue([]))"
		reason:     "Forbidden"
		message:    "a Service in an isolated vCluster may not set externalIPs, which would take traffic that is meant for others; remove them, and use publish on the vCluster"
	}, {
		expression: "size(variables.dnsAnnotations) == 0"
		reason:     "Forbidden"
		messageExpression: """
			'a Service in an isolated vCluster may not have the annotation ' + string(variables.dnsAnnotations[0]) +
			', with which it could take the DNS names of others; remove it, and use domain and publish on the vCluster'
			"""
	}, {
		expression: "!(\(relays.object)) || oldObject != null && \(relays.oldObject)"
		reason:     "Forbidden"
		message:    "a NodePort or LoadBalancer Service in an isolated vCluster needs a selector, as its endpoints could otherwise be the pods of others; add one, or use the type ClusterIP"
	}]
}
