import "encoding/json"

"flotilla-objects": {
	type:        "trait"
	description: "Used by Flotilla in child Applications: replaces a component's objects with the ones planned for the cluster."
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

	// Outputs take no JSON patch, so their fields are replaced one by one. KubeVela
	// replaces a plain list only where there was one, so a list goes as a default.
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
	}

	parameter: {
		// +usage=The workload, as JSON
		output?: string
		// +usage=The other objects, as JSON, by their keys in outputs
		outputs: [string]: string
	}
}
