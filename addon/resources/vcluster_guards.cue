package main

import (
	"encoding/json"
	"list"
	"strings"
)

// These admission policies limit the values of a vCluster. They are not part of the Composition, because the author of
// an environment could choose an older revision of it.

allowedPaths: [for path in parameter.allowedValues {strings.Split(path, ".")}]

// The maps that lead to allowed paths, each with the keys that it may have.
valueBranches: {
	"": {path: [], keys: {}}
	for allowed in allowedPaths for depth, key in allowed {
		let above = list.Take(allowed, depth)
		let covered = [for other in allowedPaths if json.Marshal(list.Take(above, len(other))) == json.Marshal(other) {other}]
		if len(covered) == 0 {
			(strings.Join(above, ".")): {path: above, keys: (key): true}
		}
	}
}

// An expression for the list of paths in the map v that are not allowed. CEL
// cannot recurse, so it has a term for each branch.
forbiddenValues: strings.Join([for name, branch in valueBranches {
	let nodes = [for depth in list.Range(0, len(branch.path)+1, 1) {strings.Join(["v", for key in list.Take(branch.path, depth) {"['\(key)']"}], "")}]
	let exists = strings.Join(["true", for depth, key in branch.path {"type(\(nodes[depth])) == map && '\(key)' in \(nodes[depth])"}], " && ")
	let node = nodes[len(branch.path)]
	let prefix = strings.Join(list.Concat([["values"], branch.path]), ".")
	let keys = json.Marshal([for key, _ in branch.keys {key}])
	"(!(\(exists)) ? [] : type(\(node)) != map ? ['\(prefix)'] : \(node).filter(k, !(k in \(keys))).map(k, '\(prefix).' + k))"
}], " +\n")

// Values that an object already has are accepted, so that existing vClusters can still be edited after allowedValues
// is shortened.
valuesGuard: {
	scope: {...}
	valuesOf: [string]: string
	policy: scope & {
		variables: [
			{name: "before", expression: "oldObject == null ? [] : \(valuesOf.oldObject)"},
			{name: "forbidden", expression: "(\(valuesOf.object)).filter(v, !(v in variables.before)).map(v,\n\(forbiddenValues)\n).filter(paths, size(paths) > 0)"},
		]
		validations: [{
			expression: "size(variables.forbidden) == 0"
			reason:     "Forbidden"
			messageExpression: """
				'a vCluster may not set ' + variables.forbidden[0].map(path, string(path)).join(', ') +
				'; remove that, or have it added to the addon parameter allowedValues, which has: \(strings.Join(parameter.allowedValues, ", "))'
				"""
		}]
	}
}

ownScope: {
	resources: [...string]
	let names = resources
	scope: matchConstraints: resourceRules: [{apiGroups: ["flotilla.oam.dev"], apiVersions: ["v1alpha1"], resources: names, operations: ["CREATE", "UPDATE"]}]
}

guardPolicies: "flotilla-vcluster-values": (valuesGuard & {
	scope: (ownScope & {resources: ["vclusterenvironments"]}).scope
	valuesOf: {for o in ["object", "oldObject"] {(o): "has(\(o).spec.values) ? [dyn(\(o).spec.values)] : []"}}
}).policy

// The same check for components, so that vela up reports the problem at once.
guardPolicies: "flotilla-component-values": (valuesGuard & {
	scope: guardScope & {
		matchConditions: [
			{name: "edited", expression: "oldObject == null || object.spec != oldObject.spec"},
			{name: "has-vcluster", expression: "object.spec.components.exists(c, c.type.matches('^vcluster(@|$)'))"},
		]
	}
	valuesOf: {for o in ["object", "oldObject"] {
		(o): "\(o).spec.components.filter(c, c.type.matches('^vcluster(@|$)') && c.?properties.?values.hasValue()).map(c, dyn(c.properties.values))"
	}}
}).policy
