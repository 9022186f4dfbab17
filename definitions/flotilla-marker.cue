"flotilla-marker": {
	type:        "trait"
	description: "Used by Flotilla in child Applications: gives a component one object, on the hub, that no garbage-collect rule keeps."
	labels: "ui-hidden": "true"
	attributes: {
		appliesToWorkloads: ["*"]
		podDisruptive:    false
		controlPlaneOnly: true
	}
}

template: {
	outputs: "flotilla-marker": {
		apiVersion: "v1"
		kind:       "ConfigMap"
		metadata: name: parameter.name
	}

	parameter: {
		// +usage=Name of the ConfigMap
		name: string
	}
}
