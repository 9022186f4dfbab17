package main

import "list"

// These admission policies keep anyone from gaining rights through Flotilla. An update needs rights only for the sets
// and Secrets that it adds, so that other users can still edit the object.

let clusterScope = (ownScope & {resources: ["vclusterenvironments", "clusterregistrations"]}).scope & {
	// The two kinds have the same fields. In a registration they are under forProvider.
	variables: [
		for o in ["object", "oldObject"] {name: o, expression: "\(o) == null ? dyn({}) : dyn(\(o).spec).?forProvider.orValue(dyn(\(o).spec))"},
		// If the kubeconfig changes, the name refers to a different cluster.
		{name: "sameCluster", expression: "oldObject != null && variables.oldObject.?kubeconfigSecretRef == variables.object.?kubeconfigSecretRef"},
		...
	]
}

let setLabel = "'cluster.open-cluster-management.io/clusterset'"

// An expression for the set that a cluster's own fields name, or for ''.
let namedSet = {
	for o in ["object", "oldObject"] {
		(o): "(variables.\(o).?clusterSet.orValue('') != '' ? variables.\(o).clusterSet : variables.\(o).?labels[?\(setLabel)].orValue(''))"
	}
}

// An expression for whether the ClusterSet params selects a cluster. The type of its
// credentials is not known yet, so any requirement of that label counts as met. No set selects a preview's cluster.
let selected = {
	for o in ["object", "oldObject"] {
		let unknown = "'cluster.core.oam.dev/cluster-credential-type'"
		let label = {
			for key in ["k", "e.key"] {
				(key): "(\(key) == \(setLabel) && \(namedSet[o]) != '' ? optional.of(\(namedSet[o])) : variables.\(o).?labels[?\(key)])"
			}
		}
		(o): """
			variables.\(o).?labels[?'flotilla.oam.dev/preview'].orValue('') == '' &&
			(\(o).metadata.name in params.?spec.?clusters.orValue([]) || params.?spec.?clusterSelector.hasValue() &&
			  params.spec.clusterSelector.?matchLabels.orValue({}).all(k, k == \(unknown) ||
			    \(label.k) == optional.of(params.spec.clusterSelector.matchLabels[k])) &&
			  params.spec.clusterSelector.?matchExpressions.orValue([]).all(e, e.key == \(unknown) ||
			    (e.operator in ['In', 'Exists']) == (\(label["e.key"]).hasValue() &&
			      (e.operator in ['Exists', 'DoesNotExist'] || \(label["e.key"]).value() in e.?values.orValue([])))))
			"""
	}
}

joinRule: {
	set:    string
	unless: string
	validation: {
		expression: "\(unless) ||\nauthorizer.group('flotilla.oam.dev').resource('clustersets').name(\(set)).check('join').allowed()"
		reason:     "Forbidden"
		messageExpression: """
			request.userInfo.username + ' may not put a cluster in the set ' + string(\(set)) +
			'; that takes the verb join on clustersets/' + string(\(set)) + ', which the ClusterRole flotilla-fleet-administrator has'
			"""
	}
}

guardPolicies: "flotilla-named-set": clusterScope & {
	validations: [(joinRule & {
		set:    namedSet.object
		unless: "\(namedSet.object) == '' || variables.sameCluster && \(namedSet.object) == \(namedSet.oldObject)"
	}).validation]
}

// The API server runs this policy once for each ClusterSet.
guardPolicies: "flotilla-selecting-set": clusterScope & {
	paramKind: {apiVersion: "flotilla.oam.dev/v1alpha1", kind: "ClusterSet"}
	validations: [(joinRule & {
		set:    "params.metadata.name"
		unless: "!(\(selected.object)) || variables.sameCluster && \(selected.oldObject)"
	}).validation]
}

guardPolicies: "flotilla-set-members": (ownScope & {resources: ["clustersets"]}).scope & {
	validations: [(joinRule & {
		set: "object.metadata.name"
		unless: """
			(!object.?spec.?clusterSelector.hasValue() || oldObject != null && object.spec.?clusterSelector == oldObject.?spec.?clusterSelector) &&
			  object.?spec.?clusters.orValue([]).all(c, oldObject != null && c in oldObject.?spec.?clusters.orValue([]))
			"""
	}).validation]
}

secretRule: {
	secret: string
	unless: string
	so:     string
	validation: {
		expression: "\(unless) ||\nauthorizer.group('').resource('secrets').namespace(\(secret).namespace).name(\(secret).name).check('get').allowed()"
		reason:     "Forbidden"
		messageExpression: """
			request.userInfo.username + ' may not get the Secret ' + string(\(secret).namespace) + '/' + string(\(secret).name) +
			', and so may not \(so), or ask for that right'
			"""
	}
}

guardPolicies: "flotilla-kubeconfig": clusterScope & {
	validations: [(secretRule & {
		secret: "variables.object.kubeconfigSecretRef"
		unless: "!has(variables.object.kubeconfigSecretRef) || variables.sameCluster"
		so:     "join a cluster with it; name another in kubeconfigSecretRef"
	}).validation]
}

guardPolicies: "flotilla-tls-secret": (ownScope & {resources: ["vclusterenvironments"]}).scope & {
	validations: [(secretRule & {
		secret: "object.spec.publish.tlsSecret"
		// Any change to publish is checked again, because another way of publishing may copy the Secret into the
		// vCluster.
		unless: "!object.?spec.?publish.?tlsSecret.hasValue() || oldObject != null && oldObject.?spec.?publish == object.spec.?publish"
		so:     "publish with it; name another in publish.tlsSecret"
	}).validation]
}

// Another address would receive the credentials, and another namespace could query with them.
guardPolicies: "flotilla-metric-secret": (ownScope & {resources: ["metricsources"]}).scope & {
	validations: [(secretRule & {
		secret: "object.spec.secretRef"
		unless: """
			!has(object.spec.secretRef) || oldObject != null &&
			  oldObject.spec.?secretRef == object.spec.?secretRef && oldObject.spec.address == object.spec.address &&
			  ('*' in oldObject.spec.?namespaces.orValue([]) || object.spec.?namespaces.orValue([]).all(n, n in oldObject.spec.?namespaces.orValue([])))
			"""
		so: "query a server with it; name another in secretRef"
	}).validation]
}

guardPolicies: "flotilla-notification-secret": (ownScope & {resources: ["notificationtargets"]}).scope & {
	validations: [(secretRule & {
		secret: "object.spec.secretRef"
		unless: "oldObject != null && oldObject.spec.secretRef == object.spec.secretRef && oldObject.spec.type == object.spec.type"
		so:     "send notifications with it; name another in secretRef"
	}).validation]
}

// An expression may call the authorizer only twice, so each of the 16 entries has its own expression.
let copiedSecretRules = [for i in list.Range(0, 16, 1) {
	(secretRule & {
		secret: "variables.now[\(i)]"
		unless: "size(variables.now) <= \(i) || variables.now[\(i)] in variables.before"
		so:     "have it copied; remove it from secrets"
	}).validation
}]

guardPolicies: "flotilla-copied-secrets": clusterScope & {
	variables: [_, _, _,
		{name: "now", expression: "variables.object.?secrets.orValue([])"},
		{name: "before", expression: "variables.sameCluster ? variables.oldObject.?secrets.orValue([]) : []"},
	]
	validations: copiedSecretRules
}

// The developers of another namespace could read the copies, so adding a namespace needs the rights again.
guardPolicies: "flotilla-preview-secrets": (ownScope & {resources: ["previewpolicies"]}).scope & {
	variables: [
		{name: "now", expression: "dyn(object.spec).?secrets.orValue([])"},
		{name: "before", expression: """
			oldObject != null && object.spec.namespaces.all(n, n in oldObject.spec.namespaces) ? dyn(oldObject.spec).?secrets.orValue([]) : []
			"""},
	]
	validations: copiedSecretRules
}

// With authentication on, KubeVela acts as the user who last wrote an Application. The controller must never become
// that user, except when it removes its finalizer from a deleted Application.
guardPolicies: "flotilla-own-identity": guardScope & {
	let isOurs = {
		for o in ["object", "oldObject"] {
			(o): "\(o).metadata.?annotations[?'app.oam.dev/username'].orValue('') == 'system:serviceaccount:\(systemNamespace):flotilla'"
		}
	}
	matchConditions: [{name: "as-the-controller", expression: isOurs.object}]
	validations: [{
		expression: "oldObject != null && object.spec == oldObject.spec && (\(isOurs.oldObject) || has(object.metadata.deletionTimestamp))"
		reason:     "Forbidden"
		message:    "the Application is older than KubeVela's authentication, and has no user to act as; apply it again"
	}]
}

// RBAC cannot limit the right to create to some names, so this keeps the controller's rights for previews to previews.
guardPolicies: "flotilla-only-previews": {
	matchConstraints: resourceRules: [
		{apiGroups: ["rbac.authorization.k8s.io"], apiVersions: ["v1"], resources: ["*"], operations: ["CREATE", "UPDATE", "DELETE"]},
		{apiGroups: ["flotilla.oam.dev"], apiVersions: ["v1alpha1"], resources: ["vclusterenvironments"], operations: ["CREATE"]},
	]
	matchConditions: [{name: "the-controller", expression: "request.userInfo.username == 'system:serviceaccount:\(systemNamespace):flotilla'"}]
	validations: [{
		expression: """
			request.resource.resource == 'vclusterenvironments' ? object.metadata.?labels[?'flotilla.oam.dev/preview'].hasValue() :
			  request.name.startsWith('flotilla-preview-') || request.name == 'flotilla-fleet-readers' || request.?namespace.orValue('') == '\(systemNamespace)'
			"""
		reason:  "Forbidden"
		message: "outside its own namespace, Flotilla's controller may write only the roles and vClusters of previews"
	}]
}
