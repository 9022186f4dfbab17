package main

// The steps' definitions call the provider at flotilla.flotilla-system:8080.
systemNamespace: "flotilla-system"

systemNamespaceObject: {
	apiVersion: "v1"
	kind:       "Namespace"
	metadata: {name: systemNamespace, labels: "pod-security.kubernetes.io/enforce": "restricted"}
}

controller: {
	type: "webservice"
	properties: {
		image: "\(parameter.registry)/flotilla-controller:v\(context.metadata.version)"
		args: [
			"--namespace=\(systemNamespace)",
			"--vclusters=\(parameter.vclusters)",
			"--impersonate-users=\(parameter.impersonateUsers)",
		]
		ports: [{name: "provider", port: 8080, expose: true}, {name: "metrics", port: 8082}]
		readinessProbe: {httpGet: {path: "/readyz", port: 8081}, periodSeconds: 2}
	}
	traits: [
		{type: "scaler", properties: replicas: 2},
		{
			type: "json-patch"
			properties: operations: [
				for field, setting in controllerPod {op: "add", path: "/spec/template/spec/\(field)", value: setting},
			]
		},
	]
}

controllerPod: {
	serviceAccountName: "flotilla"
	securityContext: {runAsNonRoot: true, seccompProfile: type: "RuntimeDefault"}
	"containers/0/securityContext": {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: drop: ["ALL"]}
	"containers/0/resources": {requests: {cpu: "50m", memory: "128Mi"}, limits: memory: "1Gi"}
	topologySpreadConstraints: [{
		maxSkew:           1
		topologyKey:       "kubernetes.io/hostname"
		whenUnsatisfiable: "ScheduleAnyway"
		labelSelector: matchLabels: "app.oam.dev/component": "flotilla"
	}]
}

// For people's own steps. vela-core loads it only when it starts.
cuexPackage: {
	apiVersion: "cue.oam.dev/v1alpha1"
	kind:       "Package"
	metadata: {name: "flotilla", namespace: "vela-system"}
	spec: {
		path: "ext/flotilla"
		provider: {protocol: "http", endpoint: "http://flotilla.\(systemNamespace):8080/v1"}
		templates: "flotilla.cue": embedded.providerPackage
	}
}
