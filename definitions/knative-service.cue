import "list"

"knative-service": {
	type:        "component"
	description: "An HTTP container run by Knative Serving. It is healthy only when its newest revision is ready."
	attributes: {
		workload: type: "autodetects.core.oam.dev"
		status: {
			// Knative stays Ready on the old revision for a moment after a change.
			healthPolicy: #"""
				_status: *context.output.status | {}
				_ready: [for c in *_status.conditions | [] if c.type == "Ready" && c.status == "True" {c}]
				isHealth: len(_ready) == 1 &&
					(*_status.observedGeneration | 0) == context.output.metadata.generation &&
					(*_status.latestReadyRevisionName | "none") == (*_status.latestCreatedRevisionName | "")
				"""#
			// Of the conditions, ConfigurationsReady is the one that tells of a crash.
			customStatus: #"""
				_status: *context.output.status | {}
				_amiss: [
					for wanted in ["ConfigurationsReady", "RoutesReady", "Ready"]
					for c in *_status.conditions | [] if c.type == wanted && c.status != "True" {
						"\(*c.reason | "Waiting"): \(*c.message | "\(c.type) is \(c.status)")"
					},
				]
				message: [
					if (*_status.observedGeneration | 0) != context.output.metadata.generation {"waiting for Knative to see the change"},
					for text in _amiss {text},
					"ready at \(*_status.url | "no address yet")",
				][0]
				"""#
		}
	}
}

template: {
	output: {
		apiVersion: "serving.knative.dev/v1"
		kind:       "Service"
		metadata: name: context.name
		spec: template: spec: containers: [{
			name:  context.name
			image: parameter.image
			ports: [{containerPort: parameter.port}]
			if parameter.command != _|_ {
				command: parameter.command
			}
			if parameter.args != _|_ {
				args: parameter.args
			}
			if parameter.environment != _|_ {
				// Sorted, so that reordering the map makes no new revision.
				env: [for key in list.SortStrings([for key, _ in parameter.environment {key}]) {
					name:  key
					value: parameter.environment[key]
				}]
			}
		}]
	}

	parameter: close({
		// +usage=Container image to run
		image: string
		// +usage=Port that the container listens on
		port: *8080 | int & >0 & <65536
		// +usage=Command to run instead of the image's entrypoint
		command?: [...string]
		// +usage=Arguments of the command
		args?: [...string]
		// +usage=Environment variables, as a map from name to value
		environment?: [string]: string
	})
}
