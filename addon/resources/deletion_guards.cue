package main

import "encoding/json"

// These guards keep a vCluster and its data from being deleted by accident. Most decisions depend on other objects, so
// the controller's webhook makes them.

guardHook: {
	check: string
	on: {group: string, operation: string, resources: [...string]}
	hook: {
		name: *"\(check).flotilla.oam.dev" | string
		clientConfig: service: webhookService & {path: "/guard/\(check)"}
		rules: [{apiGroups: [on.group], apiVersions: ["*"], resources: on.resources, operations: [on.operation]}, ...]
		timeoutSeconds: 10
		sideEffects:    "None"
		admissionReviewVersions: ["v1"]
		...
	}
}

notYetDeleted: {name: "not-yet-deleted", expression: "!has(oldObject.metadata.deletionTimestamp)"}

hadVCluster: {name: "had-vcluster", expression: """
	oldObject.spec.components.exists(c, c.type.matches('^(vcluster|flotilla-cluster)(@|$)')) ||
	oldObject.?status.?appliedResources.orValue([]).exists(r, r.?kind.orValue('') == 'VClusterEnvironment')
	"""}

isComposed: matchExpressions: [{key: "crossplane.io/composite", operator: "Exists"}]

// The deletion of a namespace cannot be undone, so a refusal would only leave the namespace terminating forever.
notWithTheNamespace: {name: "not-with-the-namespace", expression: "request.userInfo.username != 'system:serviceaccount:kube-system:namespace-controller'"}

let isChart = "c.type.matches('^helmchart(@|$)')"

// True if no step makes KubeVela itself apply a component. In that case the controller checks everything that is
// deployed when it runs again.
let onlyOurSteps = """
	(size(object.spec.?workflow.?steps.orValue([])) > 0 && \(stepGroups.object).all(g, g.all(s,
	  s.type.matches('^(clusterset-deploy|join-cluster|suspend|step-group|notification)(@|$)'))))
	"""

// True for an edit of an Application in which Flotilla has deployed a chart, if KubeVela may act on the edit without
// Flotilla, or if the edit may rename a chart.
let mayLoseChart = """
	('flotilla.oam.dev/workloads' in oldObject.metadata.?finalizers.orValue([]) && oldObject.spec.components.exists(c, \(isChart) &&
	  (!\(onlyOurSteps) || !object.spec.components.exists(now, now.name == c.name))))
	"""

let chartHandover = guardHook & {
	check: "chart-handover"
	on: {group: "core.oam.dev", operation: "UPDATE", resources: ["applications"]}
	hook: matchConditions: [
		{name: "edited", expression: "object.spec != oldObject.spec"},
		{name: "has-chart", expression: "object.spec.components.exists(c, \(isChart))"},
		_,
	]
}

// These webhooks are removed with the addon. While the controller is down, they refuse only the requests that no later
// check could stop.
earlyRefusals: [for guard in [
	guardHook & {
		check: "application-update"
		on: {group: "core.oam.dev", operation: "UPDATE", resources: ["applications"]}
		hook: matchConditions: [{name: "edited", expression: "object.spec != oldObject.spec"}, hadVCluster]
		hook: failurePolicy: "Ignore" // The webhook environment-deletion still protects the vCluster.
	},
	chartHandover & {hook: {
		matchConditions: [_, _, {name: "may-lose-chart", expression: mayLoseChart}]
		failurePolicy: "Fail"
	}},
	chartHandover & {hook: {
		name: "chart-delegation.flotilla.oam.dev"
		matchConditions: [_, _, {name: "stays-with-flotilla", expression: "!\(mayLoseChart)"}]
		failurePolicy: "Ignore"
	}},
	if parameter.vclusters {
		guardHook & {
			check: "application-deletion"
			on: {group: "core.oam.dev", operation: "DELETE", resources: ["applications"]}
			hook: {matchConditions: [notYetDeleted, hadVCluster, notWithTheNamespace], failurePolicy: "Fail"}
		}
	},
	if parameter.vclusters {
		guardHook & {
			check: "namespace-deletion"
			on: {group: "", operation: "DELETE", resources: ["namespaces"]}
			// Only the controller knows which namespaces have vClusters, and this webhook must not block the deletion
			// of all other namespaces.
			hook: {matchConditions: [notYetDeleted], failurePolicy: "Ignore"}
		}
	},
] {guard.hook}, addedTraitsHook]

// A definition cannot see the traits that an override policy adds, so under KubeVela's steps only the webhook can refuse them.
addedTraitsHook: {
	name: "added-traits.applications.flotilla.oam.dev"
	clientConfig: service: webhookService & {path: "/applications"}
	rules:          guardScope.matchConstraints.resourceRules
	failurePolicy:  "Fail"
	timeoutSeconds: 10
	sideEffects:    "None"
	admissionReviewVersions: ["v1"]
	matchConditions: [
		{name: "edited", expression: "oldObject == null || object.spec != oldObject.spec"},
		{name: "has-knative-service", expression: """
			object.spec.components.exists(c, c.type == 'knative-service' ||
			  c.type == 'webservice' && request.namespace in \(json.Marshal(parameter.knativeWebserviceNamespaces)))
			"""},
		{name: "adds-traits", expression: """
			object.spec.?policies.orValue([]).exists(p, p.type == 'override' && p.?properties.?components.orValue([]).exists(c, has(c.traits)))
			"""},
		{name: "has-other-steps", expression: "!\(onlyOurSteps)"},
	]
}

// These webhooks refuse requests while the controller is unreachable. Like vClusters, they stay when the addon is
// disabled.
vclusterWebhook: {
	apiVersion: "admissionregistration.k8s.io/v1"
	kind:       "ValidatingWebhookConfiguration"
	metadata: name: "flotilla-vclusters"
	webhooks: [for guard in [
		guardHook & {
			check: "environment-deletion"
			on: {group: "flotilla.oam.dev", operation: "DELETE", resources: ["vclusterenvironments"]}
			hook: matchConditions: [notYetDeleted]
		},
		guardHook & {
			check: "environment-update"
			on: {group: "flotilla.oam.dev", operation: "UPDATE", resources: ["vclusterenvironments"]}
			hook: matchConditions: [{name: "values-edited", expression: "object.?spec.?values != oldObject.?spec.?values"}]
		},
		{hook: {
			name: "environment-sleep.flotilla.oam.dev"
			clientConfig: service: webhookService & {path: "/environment-sleep"}
			rules: [{apiGroups: ["flotilla.oam.dev"], apiVersions: ["*"], resources: ["vclusterenvironments"], operations: ["CREATE", "UPDATE"]}]
			timeoutSeconds: 10
			sideEffects:    "None"
			admissionReviewVersions: ["v1"]
			matchConditions: [{name: "sleep-edited", expression: "object.?spec.?sleep.hasValue() && (oldObject == null || object.?spec.?sleep != oldObject.?spec.?sleep)"}]
		}},
		guardHook & {
			check: "service-deletion"
			on: {group: "", operation: "DELETE", resources: ["services"]}
			hook: {
				namespaceSelector: isComposed
				objectSelector: matchLabels: app: "vcluster"
				matchConditions: [{name: "of-the-vcluster", expression: "request.namespace == 'vcluster-' + oldObject.metadata.name"}, notWithTheNamespace]
			}
		},
		guardHook & {
			check: "part-deletion"
			on: {group: "", operation: "DELETE", resources: ["namespaces", "secrets", "services"]}
			hook: {
				rules: [_, for group, kinds in {
					"networking.k8s.io": ["ingresses"]
					"gateway.networking.k8s.io": ["httproutes"]
					"flotilla.oam.dev": ["clusterregistrations"]
					"helm.crossplane.io": ["releases", "providerconfigs"]
				} {apiGroups: [group], apiVersions: ["*"], resources: kinds, operations: ["DELETE"]}]
				objectSelector: isComposed
				matchConditions: [
					notYetDeleted,
					{name: "of-a-vcluster", expression: "oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'VClusterEnvironment')"},
					{name: "not-the-controller", expression: "request.userInfo.username != 'system:serviceaccount:\(systemNamespace):flotilla'"},
				]
			}
		},
	] {guard.hook & {failurePolicy: "Fail"}}]
}

// A StatefulSet that was installed with the retention policy Delete owns its claims, and
// changing that value would restart the vCluster. So the claim itself is guarded.
guardPolicies: "flotilla-vcluster-volume": {
	matchConstraints: {
		resourceRules: [{apiGroups: [""], apiVersions: ["v1"], resources: ["persistentvolumeclaims"], operations: ["DELETE"]}]
		namespaceSelector: isComposed
		objectSelector: matchLabels: app: "vcluster"
	}
	variables: [{name: "cluster", expression: "string(oldObject.metadata.labels[?'release'].orValue(''))"}]
	validations: [{
		expression: """
			request.namespace != 'vcluster-' + variables.cluster || oldObject.?status.?phase.orValue('') != 'Bound' ||
			  namespaceObject.status.phase == 'Terminating'
			"""
		reason: "Forbidden"
		messageExpression: """
			'this claim holds all the data of vCluster ' + variables.cluster +
			', and goes with its namespace; to delete the vCluster, delete its Application or VClusterEnvironment'
			"""
	}]
}
