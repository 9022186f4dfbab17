package main

import "encoding/json"

// The steps' definitions call the provider at flotilla.flotilla-system.svc:8080.
systemNamespace: "flotilla-system"

systemNamespaceObject: {
	apiVersion: "v1"
	kind:       "Namespace"
	metadata: {name: systemNamespace, labels: "pod-security.kubernetes.io/enforce": "restricted"}
}

// AKS needs the label value "true", which the vela command line parses as a boolean.
identityLabels: {for key, value in parameter.serviceAccountLabels {(key): "\(value)"}}

// cloudIdentity is for the service accounts of the pods that pull from the registry.
cloudIdentity: metadata: {
	if len(parameter.serviceAccountAnnotations) > 0 {annotations: parameter.serviceAccountAnnotations}
	if len(identityLabels) > 0 {labels: identityLabels}
}

controller: {
	type: "webservice"
	properties: {
		image: "\(parameter.registry)/flotilla-controller:v\(context.metadata.version)"
		args: [
			"--namespace=\(systemNamespace)",
			"--vclusters=\(parameter.vclusters)",
			"--impersonate-users=\(parameter.impersonateUsers)",
			"--health-interval=\(parameter.healthInterval)",
			"--log-level=\(parameter.logLevel)",
			for namespace in parameter.knativeWebserviceNamespaces {"--knative-webservice-namespace=\(namespace)"},
		]
		ports: [{name: "provider", port: 8080, expose: true}, {name: "webhook", port: webhookService.port, expose: true}, {name: "metrics", port: 8082}]
		readinessProbe: {httpGet: {path: "/readyz", port: 8081}, periodSeconds: 2}
		if len(identityLabels) > 0 {labels: identityLabels}
	}
	traits: [{
		type: "json-patch"
		properties: operations: [
			{op: "add", path: "/spec/replicas", value: 2},
			for field, setting in controllerPod {op: "add", path: "/spec/template/spec/\(field)", value: setting},
		]
	}]
}

controllerPod: {
	serviceAccountName: "flotilla"
	securityContext:    restrictedPod
	if withPullSecret {imagePullSecrets: pullSecretRefs}
	"containers/0/securityContext": restrictedContainer & {readOnlyRootFilesystem: true}
	"containers/0/resources": {requests: {cpu: "50m", memory: "128Mi"}, limits: memory: parameter.controllerMemory}
	topologySpreadConstraints: [{
		maxSkew:           1
		topologyKey:       "kubernetes.io/hostname"
		whenUnsatisfiable: "ScheduleAnyway"
		labelSelector: matchLabels: "app.oam.dev/component": "flotilla"
	}]
}

// KubeVela's own webhook uses this port, so the control plane's firewall already allows it.
webhookService: {namespace: systemNamespace, name: "flotilla", port: 9443}

// The controller fills in the CA. The steps refuse the same problems as the webhook, so requests can be admitted while
// the webhook is down.
webhook: {
	apiVersion: "admissionregistration.k8s.io/v1"
	kind:       "ValidatingWebhookConfiguration"
	metadata: name: "flotilla"
	webhooks: [{
		name: "applications.flotilla.oam.dev"
		clientConfig: service: webhookService & {path: "/applications"}
		rules:          guardScope.matchConstraints.resourceRules
		failurePolicy:  "Ignore"
		timeoutSeconds: 5
		sideEffects:    "None"
		admissionReviewVersions: ["v1"]
		matchConditions: [
			{name: "edited", expression: "oldObject == null || object.spec != oldObject.spec"},
			{name: "no-child", expression: "!object.metadata.?labels['flotilla.oam.dev/parent'].hasValue()"},
			{name: "uses-flotilla", expression: """
				\(stepGroups.object).exists(g, g.exists(s, s.type.matches('^(join-cluster|clusterset-deploy)(@|$)'))) ||
				object.spec.components.exists(c, c.type == 'knative-service' || c.type.matches('^vcluster(@|$)') && c.?properties.?sleep.hasValue()) ||
				request.namespace in \(json.Marshal(parameter.knativeWebserviceNamespaces))
				"""},
		]
	}, ownStepsHook, windowHook, expiryHook, for hook in earlyRefusals {hook}]
}

// A freeze can be added or lifted while the controller is down. A window with a mistake then closes its sets.
windowHook: {
	name: "deploymentwindows.flotilla.oam.dev"
	clientConfig: service: webhookService & {path: "/deploymentwindows"}
	rules: [{apiGroups: ["flotilla.oam.dev"], apiVersions: ["v1alpha1"], resources: ["deploymentwindows"], operations: ["CREATE", "UPDATE"]}]
	failurePolicy:  "Ignore"
	timeoutSeconds: 5
	sideEffects:    "None"
	admissionReviewVersions: ["v1"]
	// A finalizer can still be removed from a window that has a mistake.
	matchConditions: [{name: "edited", expression: "oldObject == null || object.spec != oldObject.spec"}]
}
