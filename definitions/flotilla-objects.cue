import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
)

"flotilla-objects": {
	type:        "trait"
	description: "Used by the upgrade from 0.3.0: keeps a delegated component's objects as that release planned them, until the component changes."
	labels: "ui-hidden": "true"
	attributes: {
		appliesToWorkloads: ["*"]
		podDisruptive: false
	}
}

template: {
	_patch: operations: [if parameter.output != _|_ {
		op:    "replace"
		path:  ""
		value: json.Unmarshal(parameter.output)
	}]

	// KubeVela loses the strategy of a patch that stands inside an if, or that is
	// written as patch: operations: [...], where the comment goes to the inner field.
	// +patchStrategy=jsonPatch
	patch: _patch

	// A delegated Application renders with the current definitions, whose outputs may not be the planned ones.
	_rendered: {if context.outputs != _|_ for name, _ in context.outputs {(name): true}}
	outputs: {
		for name, text in parameter.outputs if _rendered[name] == _|_ && !parameter.late {
			(name): json.Unmarshal(text)
		}
	}

	// Outputs do not accept a JSON patch, so their fields are replaced one by one. KubeVela
	// replaces a plain list only where there was one, so a list is written as a default.
	patchOutputs: {
		for name, text in parameter.outputs {
			(name): {
				for field, value in json.Unmarshal(text) {
					if (value & [...]) != _|_ {
						// +patchStrategy=retainKeys
						(field): *value | null
					}
					if (value & [...]) == _|_ {
						// +patchStrategy=retainKeys
						(field): value
					}
				}
			}
		}

		// No trait can remove an output, so one that was not planned becomes an empty ConfigMap.
		for name, _ in _rendered if parameter.outputs[name] == _|_ {
			(name): {
				for field, _ in context.outputs[name] if field !~ "^(apiVersion|kind|metadata)$" {
					// +patchStrategy=retainKeys
					(field): null
				}

				// +patchStrategy=retainKeys
				apiVersion: "v1"
				// +patchStrategy=retainKeys
				kind: "ConfigMap"
				// +patchStrategy=retainKeys
				metadata: {
					"name":    "unused-" + strings.SliceRunes(hex.Encode(sha256.Sum256("\(context.appName)/\(context.name)/\(name)")), 0, 12)
					namespace: [if parameter.namespace != _|_ {parameter.namespace}, context.namespace][0]
				}
			}
		}
	}

	parameter: {
		// +usage=The workload, as JSON
		output?: string
		// +usage=The other objects, as JSON, by their keys in outputs
		outputs: [string]: string
		// +usage=The target namespace, if it is not the Application's
		namespace?: string
		// +usage=Whether some outputs are left for flotilla-late-objects
		late: *false | bool
	}
}
