package main

// These objects isolate vClusters, together with the controller in internal/controller/isolation. They select
// namespaces by label, and so do not need Crossplane.

isolatedNamespaces: matchLabels: "flotilla.oam.dev/isolated": "true"
syncedObjects: matchExpressions: [{key: "vcluster.loft.sh/managed-by", operator: "Exists"}]

isolationAccess: (grant & {
	id: "flotilla-isolation"
	allow: [
		{apiGroups: [""], resources: ["namespaces"], verbs: ["get", "list", "watch", "patch"]},
		{apiGroups: ["networking.k8s.io"], resources: ["networkpolicies"], verbs: ["list", "watch", "create", "update", "delete"]},
		// To keep the public addresses of the hub's nodes and pods out of the rules for the internet.
		{apiGroups: [""], resources: ["nodes", "pods"], verbs: ["list", "watch"]},
		// To read the port of the hub's API server.
		{apiGroups: [""], resources: ["services"], resourceNames: ["kubernetes"], verbs: ["get"]},
		{apiGroups: ["admissionregistration.k8s.io"], resources: ["mutatingwebhookconfigurations"], resourceNames: [isolationWebhook.metadata.name], verbs: ["get", "patch"]},
	]
}).objects

// This webhook fails closed, and is kept when the addon is disabled, as vClusters are. Otherwise a NetworkPolicy
// that is created inside a vCluster could open its isolation.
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
			// Only changes to the spec are sent, so that removing a finalizer or an owner never waits for the controller.
			{name: "edited", expression: "oldObject == null || object.spec != oldObject.spec"},
			{name: "not-the-controller", expression: "request.userInfo.username != 'system:serviceaccount:\(systemNamespace):flotilla'"},
		]
	}, for hook in syncedWebhooks {hook}]
}

// vCluster copies each Service to the hub, where these fields have effects outside its namespace. A Service may
// keep the values that it already has, so that it can still be updated after isolation is turned on.
guardPolicies: "flotilla-isolated-services": {
	matchConstraints: {
		resourceRules: [{apiGroups: [""], apiVersions: ["v1"], resources: ["services"], operations: ["CREATE", "UPDATE"]}]
		namespaceSelector: isolatedNamespaces
		objectSelector:    syncedObjects
	}
	let hasNoSelector = {for o in ["object", "oldObject"] {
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
		expression: "!(\(hasNoSelector.object)) || oldObject != null && \(hasNoSelector.oldObject)"
		reason:     "Forbidden"
		message:    "a NodePort or LoadBalancer Service in an isolated vCluster needs a selector, as its endpoints could otherwise be the pods of others; add one, or use the type ClusterIP"
	}]
}
