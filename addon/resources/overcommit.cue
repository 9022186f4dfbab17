package main

import (
	"encoding/json"
	"strings"
)

// The definition resource-overcommit, with its default image changed to the one in this installation's registry.
overcommitDefinition: {
	let plain = json.Unmarshal(embedded.overcommit)
	let image = json.Marshal("\(parameter.registry)/flotilla-overcommit:v\(context.metadata.version)")

	apiVersion: plain.apiVersion
	kind:       plain.kind
	metadata: {name: plain.metadata.name, namespace: "vela-system", annotations: plain.metadata.annotations}
	spec: {
		for field, value in plain.spec if field != "schematic" {(field): value}
		schematic: cue: template: strings.Replace(plain.spec.schematic.cue.template, #""registry.invalid/flotilla-overcommit""#, image, 1)
	}
}
