package main

// These admission policies keep the controller's records of an Application from being lost or forged.

let controllerUser = "system:serviceaccount:\(systemNamespace):flotilla"
let unprotected = "flotilla.oam.dev/unprotected"

let keepRecord = {
	what: string
	validation: {
		expression: "request.operation != 'DELETE' || request.userInfo.username == '\(controllerUser)' || oldObject.metadata.?annotations[?'\(unprotected)'].orValue('') == 'true'"
		reason:     "Forbidden"
		message:    "\(what), and Flotilla deletes it with the Application; to delete it all the same, first annotate it with \(unprotected)=true"
	}
}

guardPolicies: "flotilla-ledger": {
	matchConstraints: {
		resourceRules: [{apiGroups: [""], apiVersions: ["v1"], resources: ["secrets"], operations: ["DELETE"]}]
		objectSelector: matchLabels: "flotilla.oam.dev/ledger":               "true"
		namespaceSelector: matchLabels: "kubernetes.io/metadata.name": systemNamespace
	}
	// Whoever deletes the controller's namespace intends to delete the records too.
	matchConditions: [notWithTheNamespace]
	validations: [(keepRecord & {what: "this Secret has the pauses, approvals and rollback targets of an Application"}).validation]
}

guardPolicies: "flotilla-inventory": {
	matchConstraints: resourceRules: [{
		apiGroups: ["flotilla.oam.dev"]
		apiVersions: ["v1alpha1"]
		resources: ["clusterinventories"]
		operations: ["CREATE", "UPDATE", "DELETE"]
	}]
	matchConditions: [{name: "not-the-controller", expression: "request.userInfo.username != '\(controllerUser)'"}]
	validations: [
		(keepRecord & {what: "this ClusterInventory is the only list of what an Application has on a cluster"}).validation,
		{
			// The content of an inventory is applied as the Application's user, so a right in the Application's
			// namespace is not enough to write one.
			expression: "request.operation == 'DELETE' || authorizer.group('flotilla.oam.dev').resource('clusterinventories').check('update').allowed()"
			reason:     "Forbidden"
			message:    "only Flotilla writes ClusterInventories; change the Application instead"
		},
	]
}

// KubeVela removes its two finalizers together. The finalizer that orphans the workloads must stay until Flotilla has
// seen it. Otherwise Flotilla would delete the workloads.
guardPolicies: "flotilla-orphan": guardScope & {
	matchConditions: [{name: "orphaned", expression: """
		oldObject != null && has(oldObject.metadata.deletionTimestamp) && 'app.oam.dev/orphan-resource' in oldObject.metadata.?finalizers.orValue([])
		"""}]
	validations: [{
		expression: "'app.oam.dev/orphan-resource' in object.metadata.?finalizers.orValue([]) || !('flotilla.oam.dev/workloads' in object.metadata.?finalizers.orValue([]))"
		message:    "Flotilla has yet to let go of the Application's workloads; see its ClusterSetRollouts"
	}]
}
