package main

// These guards keep an expiry policy from deleting an Application that its user meant to keep.

let isExpiry = "p.type.matches('^flotilla-expiry(@|$)')"

// Names are left out, because KubeVela's own updates add them.
let expiriesOf = {
	for app in ["object", "oldObject"] {
		(app): "\(app).?spec.?policies.orValue([]).filter(p, \(isExpiry)).map(p, [dyn(p.type), dyn(p.?properties.orValue({}))])"
	}
}

// A time in the past would delete the Application as soon as the controller is back, so this webhook must answer.
// Removing the policy does not need it.
expiryHook: {
	name: "expiry.applications.flotilla.oam.dev"
	clientConfig: service: webhookService & {path: "/expiry"}
	rules:          guardScope.matchConstraints.resourceRules
	failurePolicy:  "Fail"
	timeoutSeconds: 10
	sideEffects:    "None"
	admissionReviewVersions: ["v1"]
	matchConditions: [
		{name: "has-expiry", expression: "object.?spec.?policies.orValue([]).exists(p, \(isExpiry))"},
		{name: "expiry-edited", expression: "oldObject == null || \(expiriesOf.object) != \(expiriesOf.oldObject)"},
	]
}

// The controller deletes only the version that it has judged. So an extension is either stored first and wins, or is
// refused here.
guardPolicies: "flotilla-expiry-too-late": guardScope & {
	matchConditions: [{name: "being-deleted", expression: "oldObject != null && has(oldObject.metadata.deletionTimestamp)"}]
	validations: [{
		expression: "\(expiriesOf.object) == \(expiriesOf.oldObject)"
		message:    "the Application is already being deleted, so its expiry can no longer be changed; wait until it is gone, and then create it again"
	}]
}

// The controller reads only the policies that an Application has in its own spec.
guardPolicies: "flotilla-referred-expiry": {
	matchConstraints: resourceRules: [{
		apiGroups: ["core.oam.dev"]
		apiVersions: ["v1alpha1"]
		resources: ["policies"]
		operations: ["CREATE", "UPDATE"]
	}]
	matchConditions: [{name: "edited", expression: "oldObject == null || object.type != oldObject.type"}]
	validations: [{
		expression: "![object].exists(p, \(isExpiry))"
		message:    "an expiry in a Policy object would delete nothing; write it in the Application's policies"
	}]
}
