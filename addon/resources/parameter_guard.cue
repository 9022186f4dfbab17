package main

import (
	"encoding/json"
	"list"
	"strings"
)

// Unlike vela addon upgrade, vela addon enable drops the stored parameters that it is not given again, and the
// template cannot tell which command is running. So the Application lists the parameters that it was given, and the
// API server refuses a shorter list. The Application is the first object that the command writes, so a refusal changes
// nothing.

let givenKey = "flotilla.oam.dev/parameters"
let resetKey = "flotilla.oam.dev/reset"

parameterRecord: {
	(givenKey): strings.Join(list.SortStrings(givenParameters), ",")
	if parameter.reset != _|_ {(resetKey): strings.Join(parameter.reset, ",")}
}

// A parameter was given, even with its default value, if it cannot be unified with any other value.
givenParameters: [
	for name, value in parameter if name != "reset"
	let isMap = (value & {}) != _|_
	let isList = (value & [...]) != _|_
	let isBool = (value & bool) != _|_
	if [
		if isMap {len(value) > 0},
		if isList {{other: value & [for item in value {item}, _]} == _|_},
		if isBool {{other: value & !value} == _|_},
		if !isMap && !isList && !isBool {{other: value & !=json.Unmarshal(json.Marshal(value))} == _|_},
	][0] {name},
]

guardPolicies: "flotilla-parameters": {
	matchConstraints: {
		resourceRules: [{apiGroups: ["core.oam.dev"], apiVersions: ["v1beta1"], resources: ["applications"], resourceNames: ["addon-flotilla"], operations: ["UPDATE"]}]
		namespaceSelector: matchLabels: "kubernetes.io/metadata.name": "vela-system"
	}
	matchConditions: [{name: "recorded", expression: "[object, oldObject].all(o, o.metadata.?annotations[?'\(givenKey)'].hasValue())"}]
	variables: [{name: "dropped", expression: """
		string(oldObject.metadata.annotations['\(givenKey)']).split(',').filter(name,
		  !(name in string(object.metadata.annotations['\(givenKey)']).split(',')) &&
		  !(name in string(object.metadata.annotations[?'\(resetKey)'].orValue('')).split(',')))
		"""}]
	validations: [{
		expression: "size(variables.dropped) == 0"
		messageExpression: """
			'this would reset the parameters ' + variables.dropped.join(', ') +
			'; run vela addon upgrade, which keeps them, or if that is meant, add "reset={' + variables.dropped.join(',') + '}"'
			"""
	}]
}
