"resource-overcommit": {
	type:        "component"
	description: "An admission webhook that sets the requests of new pods from their limits, in namespaces that opt in. One for each cluster."
	attributes: {
		workload: type: "autodetects.core.oam.dev"
		status: {
			// The servers report their state in annotations of the MutatingWebhookConfiguration, the output named
			// registration.
			healthPolicy: #"""
				_status: *context.output.status | {}
				_report: *context.outputs.registration.metadata.annotations | {}
				_wanted: *_status.desiredNumberScheduled | *context.output.spec.replicas | 0
				_ready: *_status.numberReady | *_status.readyReplicas | 0
				_updated: *_status.updatedNumberScheduled | *_status.updatedReplicas | 0
				_rolledOut: (*_status.observedGeneration | 0) == context.output.metadata.generation && _wanted > 0 && _ready == _wanted && _updated == _wanted
				_ratiosObserved: (*_report["flotilla.oam.dev/observed"] | "") == context.outputs.ratios.metadata.resourceVersion
				isHealth: _rolledOut && _ratiosObserved && (*_report["flotilla.oam.dev/trouble"] | "") == ""
				"""#
			customStatus: #"""
				_status: *context.output.status | {}
				_report: *context.outputs.registration.metadata.annotations | {}
				_problem: *_report["flotilla.oam.dev/trouble"] | ""
				_ready: *_status.numberReady | *_status.readyReplicas | 0
				message: [
					if _problem != "" {_problem},
					if (*_status.desiredNumberScheduled | 1) == 0 {"no node has a control-plane role label; use mode Service"},
					if _ready == 0 {"no server is ready; see \(context.output.kind) \(context.output.metadata.name)"},
					"\(_ready) serving, with the ratios \(*_report["flotilla.oam.dev/ratios"] | "unknown")",
				][0]
				"""#
		}
	}
}

template: {
	// The names are fixed, so that a cluster has only one webhook, and renaming the component replaces only its pods.
	_name:         "flotilla-overcommit"
	_group:        "admission.autoscaling.openshift.io"
	_registration: "clusterresourceoverrides.\(_group)"
	_localhost:    parameter.mode == "Localhost"
	_instance:     "\(context.namespace)/\(context.name)/\(parameter.mode)/\(_port)"
	_labels: {"app.kubernetes.io/name": _name, "flotilla.oam.dev/mode": parameter.mode}
	_maxPercent: {memoryRequestToLimitPercent: 100, cpuRequestToLimitPercent: 100, limitCPUToMemoryPercent: 10000}

	// The firewall of a managed control plane is often open for 9443. Localhost mode passes no firewall, and uses
	// another port because 9443 may be taken on a control-plane node, as it is by k0s.
	_port: [if parameter.port != _|_ {parameter.port}, if _localhost {9400}, 9443][0]

	errs: [
		for ratio, maxPercent in _maxPercent if parameter[ratio] != _|_ if parameter[ratio] < 1 || parameter[ratio] > maxPercent {
			"\(ratio) is \(parameter[ratio]); give a whole number from 1 to \(maxPercent), or leave it out"
		},
		if _port < 1024 || _port > 65535 {
			"port is \(_port); give one from 1024 to 65535"
		},
	]

	// The kubelet runs on the host's network, so its probes can reach 127.0.0.1.
	_probe: {scheme: "HTTPS", port: _port, if _localhost {host: "127.0.0.1"}}
	_pod: {
		serviceAccountName: _name
		// The image has a numeric user, so none is set here, and OpenShift can assign its own.
		securityContext: runAsNonRoot: true
		if parameter.imagePullSecrets != _|_ {
			imagePullSecrets: [for secret in parameter.imagePullSecrets {name: secret}]
		}
		containers: [{
			name:  "webhook"
			image: parameter.image
			args: [
				"--namespace=\(context.namespace)", "--config-map=\(context.name)", "--instance=\(_instance)", "--port=\(_port)",
				if _localhost {"--daemon-set=\(_name)"},
				if !_localhost {"--service=\(_name)"},
			]
			env: [{name: "GOMEMLIMIT", value: "64MiB"}]
			ports: [{name: "https", containerPort: _port, if _localhost {hostPort: _port}}]
			readinessProbe: {httpGet: _probe & {path: "/readyz"}, periodSeconds: 2, timeoutSeconds: 5}
			livenessProbe: {httpGet: _probe & {path: "/healthz"}, timeoutSeconds: 5, failureThreshold: 6}
			resources: {requests: {cpu: "50m", memory: "40Mi"}, limits: memory: "128Mi"}
			securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: drop: ["ALL"]}
		}]
	}

	output: {
		apiVersion: "apps/v1"
		metadata: name: _name
		spec: {
			selector: matchLabels: _labels
			template: {
				// vela logs and vela exec find pods by the component.
				metadata: labels: {_labels, "app.oam.dev/component": context.name}
				spec: _pod
			}
		}
		if _localhost {
			kind: "DaemonSet"
			spec: template: spec: {
				hostNetwork:       true
				priorityClassName: "system-node-critical"
				tolerations: [{operator: "Exists"}]
				affinity: nodeAffinity: requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorTerms: [
					for role in ["control-plane", "master"] {matchExpressions: [{key: "node-role.kubernetes.io/\(role)", operator: "Exists"}]},
				]
			}
		}
		if !_localhost {
			kind: "Deployment"
			spec: replicas: 2
			spec: template: spec: {
				// OpenShift's hostnetwork SCC allows no seccomp profile, so only Service mode sets one.
				securityContext: seccompProfile: type: "RuntimeDefault"
				topologySpreadConstraints: [{maxSkew: 1, topologyKey: "kubernetes.io/hostname", whenUnsatisfiable: "ScheduleAnyway", labelSelector: matchLabels: _labels}]
			}
		}
	}

	_rbac: "rbac.authorization.k8s.io"
	_self: {kind: "ServiceAccount", name: _name, namespace: context.namespace}
	_roles: {
		server: {scope: "Cluster", to: _self, rules: [
			{apiGroups: [""], resources: ["limitranges"], verbs: ["list", "watch"]},
			{apiGroups: ["admissionregistration.k8s.io"], resources: ["mutatingwebhookconfigurations"], resourceNames: [_registration], verbs: ["list", "watch", "update"]},
		]}

		// The servers patch the ConfigMap only as a dry run, to find out whether the API server can reach the webhook.
		settings: {scope: "", to: _self, rules: [{apiGroups: [""], resources: ["configmaps"], resourceNames: [context.name], verbs: ["list", "watch", "patch"]}]}
		if _localhost {
			hostnetwork: {scope: "", to: _self, rules: [
				{apiGroups: ["security.openshift.io"], resources: ["securitycontextconstraints"], resourceNames: ["hostnetwork"], verbs: ["use"]},
				{apiGroups: ["apps"], resources: ["daemonsets"], resourceNames: [_name], verbs: ["get"]},
			]}
			reviewer: {scope: "Cluster", to: _self, rules: [
				{apiGroups: ["authentication.k8s.io"], resources: ["tokenreviews"], verbs: ["create"]},
				{apiGroups: ["authorization.k8s.io"], resources: ["subjectaccessreviews"], verbs: ["create"]},
			]}

			// An API server calls webhooks with no credentials, unless it has been given some.
			caller: {scope: "Cluster", to: {apiGroup: _rbac, kind: "User", name: "system:anonymous"}, rules: [
				{apiGroups: [_group], resources: ["clusterresourceoverrides"], verbs: ["create"]},
			]}
		}
	}

	outputs: {
		// KubeVela never removes a key from a ConfigMap, so a ratio that is off has an empty value.
		ratios: {
			apiVersion: "v1"
			kind:       "ConfigMap"
			metadata: name: context.name
			data: {for ratio, _ in _maxPercent {(ratio): [if parameter[ratio] != _|_ {"\(parameter[ratio])"}, ""][0]}}
		}

		// The servers add the webhook once they are ready. KubeVela's drift repair restores only the fields that are set
		// here.
		registration: {
			apiVersion: "admissionregistration.k8s.io/v1"
			kind:       "MutatingWebhookConfiguration"
			metadata: {name: _registration, annotations: "flotilla.oam.dev/instance": _instance}
		}
		account: {apiVersion: "v1", kind: "ServiceAccount", metadata: name: _name}
		for purpose, role in _roles {
			"\(purpose)-role": {apiVersion: "\(_rbac)/v1", kind: "\(role.scope)Role", metadata: name: "\(_name)-\(purpose)", rules: role.rules}
			"\(purpose)-binding": {
				apiVersion: "\(_rbac)/v1"
				kind:       "\(role.scope)RoleBinding"
				metadata: name: "\(_name)-\(purpose)"
				roleRef: {apiGroup: _rbac, kind: "\(role.scope)Role", name: "\(_name)-\(purpose)"}
				subjects: [role.to]
			}
		}
		if !_localhost {
			service: {apiVersion: "v1", kind: "Service", metadata: name: _name, spec: {selector: _labels, ports: [{name: "https", port: 443, targetPort: "https"}]}}
			budget: {apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: name: _name, spec: {maxUnavailable: 1, selector: matchLabels: _labels}}
		}
	}

	parameter: close({
		// +usage=Memory request as a percentage of the memory limit, from 1 to 100
		memoryRequestToLimitPercent?: int
		// +usage=CPU limit as a percentage of the memory limit, where 100 is one core for each GiB, from 1 to 10000
		limitCPUToMemoryPercent?: int
		// +usage=CPU request as a percentage of the CPU limit, from 1 to 100
		cpuRequestToLimitPercent?: int
		// +usage=Service suits managed clusters and vClusters. Localhost runs beside each API server, and needs no pod network
		mode: *"Service" | "Localhost"
		// +usage=Port of the server. The default is 9443, or in Localhost mode 9400, which must be free on every control-plane node
		port?: int
		// +usage=Image of the server. The addon sets the default from its registry
		image: *"registry.invalid/flotilla-overcommit" | string
		// +usage=Secrets for pulling that image
		imagePullSecrets?: [...string]
	})
}
