package main

// These admission policies refuse edits that KubeVela would accept although they lose something, and requests that
// exceed the caller's rights. The API server runs them, so they also work while Flotilla is down.
guards: [
	for name, policy in guardPolicies for object in [
		{kind: "ValidatingAdmissionPolicy", spec: policy},
		{kind: "ValidatingAdmissionPolicyBinding", spec: {
			policyName: name
			validationActions: ["Deny"]
			if policy.paramKind != _|_ {paramRef: {selector: {}, parameterNotFoundAction: "Allow"}}
		}},
	] {object & {apiVersion: "admissionregistration.k8s.io/v1", metadata: "name": name}},
	if parameter.vclusters {vclusterWebhook},
]

guardScope: matchConstraints: resourceRules: [{
	apiGroups: ["core.oam.dev"]
	apiVersions: ["v1beta1"]
	resources: ["applications"]
	operations: ["CREATE", "UPDATE"]
}]

// Each step of an Application, as a list of itself and its sub-steps.
stepGroups: {
	for app in ["object", "oldObject"] {
		(app): "\(app).spec.?workflow.?steps.orValue([]).map(s, [dyn(s)] + s.?subSteps.orValue([]))"
	}
}

let stepPolicyTypes = "['clusterset-topology', 'clusterset-override', 'clusterset-checks']"

guardPolicies: "flotilla-unused-policy": guardScope & {
	matchConditions: [
		{name: "edited", expression: "oldObject == null || object.spec != oldObject.spec"},
		{name: "has-flotilla-policy", expression: "object.spec.?policies.orValue([]).exists(p, p.type in \(stepPolicyTypes))"},
	]
	variables: [
		{name: "groups", expression: stepGroups.object},
		{name: "unused", expression: """
			object.spec.policies.filter(p, p.type in \(stepPolicyTypes) &&
			  !variables.groups.exists(g, g.exists(s, s.type == 'clusterset-deploy' && p.?name.orValue('') in s.?properties.?policies.orValue([])))
			).map(p, string(p.?name.orValue('')))
			"""},
	]
	validations: [{
		expression: "size(variables.unused) == 0"
		messageExpression: """
			'no clusterset-deploy step uses policy ' + variables.unused.join(', ') +
			', so KubeVela would ignore it; list it in the policies of such a step, or remove it'
			"""
	}]
}

// The controller reads only the steps that an Application has in its own spec.
guardPolicies: "flotilla-referred-workflow": {
	matchConstraints: resourceRules: [{
		apiGroups: ["core.oam.dev"]
		apiVersions: ["v1alpha1"]
		resources: ["workflows"]
		operations: ["CREATE", "UPDATE"]
	}]
	matchConditions: [{name: "edited", expression: "oldObject == null || object.?steps.orValue([]) != oldObject.?steps.orValue([])"}]
	validations: [{
		expression: "!object.?steps.orValue([]).exists(g, ([dyn(g)] + g.?subSteps.orValue([])).exists(s, s.type.matches('^clusterset-deploy(@|$)')))"
		message:    "a clusterset-deploy step in a Workflow object would never start; write the steps in the Application, in place of workflow.ref"
	}]
}

guardPolicies: "flotilla-dropped-vcluster": guardScope & {
	matchConditions: [
		{name: "edited", expression: "oldObject != null && object.spec != oldObject.spec"},
		{name: "had-vcluster", expression: "oldObject != null && oldObject.spec.components.exists(c, c.type.matches('^vcluster(@|$)'))"},
	]
	variables: [
		// Orphan counts as consent only after a finished workflow has applied it to the VClusterEnvironment.
		{name: "consents", expression: """
			oldObject.?status.?observedGeneration.orValue(0) == oldObject.metadata.generation &&
			  oldObject.?status.?workflow.?finished.orValue(false) ? ['Delete', 'Orphan'] : ['Delete']
			"""},
		// The webhook refuses the edits of steps and policies that have the same effect.
		{name: "dropped", expression: """
			oldObject.spec.components.filter(old, old.type.matches('^vcluster(@|$)') && !(old.?properties.?deletionPolicy.orValue('') in variables.consents) &&
			  !object.spec.components.exists(now, now.type.matches('^vcluster(@|$)') &&
			    now.?properties.?name.orValue(now.name) == old.?properties.?name.orValue(old.name))
			).map(c, string(c.name))
			"""},
	]
	validations: [{
		expression: "size(variables.dropped) == 0"
		messageExpression: """
			'this update would delete the vCluster of component ' + variables.dropped.join(', ') +
			' and its data; if that is meant, first apply the Application with deletionPolicy: Delete on the component' +
			'; to keep it, apply deletionPolicy: Orphan and let the workflow finish'
			"""
	}]
}

// The same guard for a cluster that was made from a template. Here flotilla cluster records the consent.
guardPolicies: "flotilla-dropped-cluster": guardScope & {
	matchConditions: [
		{name: "edited", expression: "oldObject != null && object.spec != oldObject.spec"},
		{name: "had-cluster", expression: "oldObject != null && oldObject.spec.components.exists(c, c.type == 'flotilla-cluster')"},
	]
	variables: [for name, app in {before: "oldObject", after: "object"} {
		"name": name
		expression: """
			\(app).spec.components.filter(c, c.type == 'flotilla-cluster').map(c, c.properties.objects[0]).
			  map(o, string(o.kind) + ' ' + string(o.metadata.?namespace.orValue('')) + '/' + string(o.metadata.name))
			"""
	}]
	validations: [{
		expression: """
			variables.before.all(cluster, cluster in variables.after) ||
			  object.metadata.?annotations[?'flotilla.oam.dev/may-drop'].orValue('') == string(oldObject.metadata.generation)
			"""
		message: "this update would delete a cluster that was made from a template; change it with flotilla cluster promote or sync, which ask first"
	}]
}

guardPolicies: "flotilla-rollout-request": {
	matchConstraints: resourceRules: [{
		apiGroups: ["flotilla.oam.dev"]
		apiVersions: ["v1alpha1"]
		resources: ["rolloutrequests"]
		operations: ["CREATE"]
	}]
	validations: [{
		expression:        "object.spec.user == request.userInfo.username"
		reason:            "Forbidden"
		messageExpression: "'spec.user must be your own name, ' + request.userInfo.username"
	}, {
		expression: """
			authorizer.group('flotilla.oam.dev').resource('rolloutrequests').namespace(request.namespace).
			  name(object.spec.application).check(object.spec.action).allowed()
			"""
		reason: "Forbidden"
		messageExpression: """
			request.userInfo.username + ' may not ' + object.spec.action + ' the rollouts of ' + object.spec.application +
			'; that takes the verb ' + object.spec.action + ' on rolloutrequests, which the ClusterRole ' +
			(object.spec.action == 'bypass' ? 'flotilla-fleet-administrator' : 'flotilla-operator') + ' has'
			"""
	}]
}
