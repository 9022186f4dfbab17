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
	// KubeVela loses the strategy of a patch that stands inside an if.
	// +patchStrategy=jsonPatch
	patch: operations: [if parameter.output != _|_ {
		op:    "replace"
		path:  ""
		value: json.Unmarshal(parameter.output)
	}]

	// Outputs take no JSON patch, so their fields are replaced one by one.
	patchOutputs: {
		for name, text in parameter.outputs {
			(name): {
				for field, value in json.Unmarshal(text) {
					if (value & [...]) != _|_ {
						// +patchStrategy=replace
						(field): value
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
