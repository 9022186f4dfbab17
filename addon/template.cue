package main

import "list"

// Parts are installed in order, each after the previous one is healthy. A part with keep stays when the addon is
// disabled: removing it would delete vClusters, or the records of what was deployed.
part: {
	name: string
	component: {...}
	keep: *false | bool
	policies: [...]
	step: {...}
}

componentPart: part & {
	name:      string
	namespace: *"vela-system" | string
	step: {
		type: "apply-component"
		properties: component: name
		if namespace != "vela-system" {properties: "namespace": namespace}
	}
}

// KubeVela's webhook has 10 s, and by default half a core, to admit the Application.
// It evaluates all of spec.components once for each component and trait, but no policy.
// So the component has only a marker, and an override policy adds the objects.
objectsPart: part & {
	partName=name: string
	objects: [...]

	// The marker is never kept, because KubeVela does not apply a healthy
	// component again if all of its objects are.
	let marker = {apiVersion: "v1", kind: "ConfigMap", metadata: name: partName}
	let items = list.Concat([objects, [marker]])
	component: {type: "k8s-objects", properties: objects: [marker]}
	policies: [{
		name: partName
		type: "override"
		properties: {selector: [partName], components: [{name: partName, properties: objects: items}]}
	}]
	step: {type: "deploy", properties: policies: [partName]}
}

// The addon's own definitions do not exist yet when KubeVela admits it. This is the only built-in step that fails at
// once with a message that we can choose, because it prints the components' names.
failingStep: {type: "deploy-components", properties: components: [...{policies: []}]}

withProviderHelm: parameter.vclusters && [if parameter.installProviderHelm != _|_ {parameter.installProviderHelm}, parameter.installCrossplane][0]

namespaces: [
	systemNamespaceObject,
	// The copy of the pull Secret must be there before Crossplane's pods.
	if withPullSecret && parameter.vclusters && parameter.installCrossplane && !list.Contains([systemNamespace, "vela-system", "kube-system"], parameter.crossplaneNamespace) {
		{apiVersion: "v1", kind: "Namespace", metadata: name: parameter.crossplaneNamespace}
	},
]

parts: [
	objectsPart & {name: "flotilla-api", objects: list.Concat([namespaces, embedded.crds]), keep: true},
	objectsPart & {name: "flotilla-guards", objects: list.Concat([guards, [isolationWebhook]]), keep: true},
	objectsPart & {name: "flotilla-access", objects: list.Concat([
		controllerAccess,
		isolationAccess,
		peoplesRoles,
		fleetObjects,
		clusterAccessObjects,
		ownStepObjects,
		pullSecretObjects,
		if parameter.vclusters {networkProbe},
		[webhook, overcommitDefinition, doctorConfigMap],
	])},
	if parameter.vclusters && parameter.installCrossplane {
		componentPart & {name: "flotilla-crossplane", component: crossplane, keep: true}
	},
	if parameter.vclusters {
		objectsPart & {name: "flotilla-composition", objects: list.Concat([
			[crossplaneAccess, embedded.xrd, composition],
			function,
			if withProviderHelm {providerHelm},
		]), keep: true}
	},
	// The controller is ready only when provider-helm's kinds are served.
	componentPart & {name: "flotilla", component: controller, namespace: systemNamespace},
	if withProviderHelm {
		objectsPart & {name: "flotilla-provider-config", objects: [hubProviderConfig], keep: true}
	},
	// This part is last, so that a namespace that does not exist yet does not delay the others.
	if len(knativeWebservices) > 0 {
		objectsPart & {name: "flotilla-knative-webservice", objects: knativeWebservices}
	},
]

// KubeVela looks for a definition beside the Application before it looks in vela-system.
knativeWebservices: [
	for namespace, _ in {for name in parameter.knativeWebserviceNamespaces {(name): true}} {
		embedded.knativeWebservice & {metadata: "namespace": namespace}
	},
]

kept: [for p in parts if p.keep {p.name}]

output: {
	// KubeVela's error names the first field that has no value.
	if "\(parameter.registry)" == _|_ {
		"add registry=REGISTRY, which is where you pushed the images to": string
	}
	if list.Contains(parameter.knativeWebserviceNamespaces, "vela-system") {
		"take vela-system out of knativeWebserviceNamespaces, as it holds KubeVela's own webservice": string
	}
	for mistake in registryMistakes {(mistake): string}
	apiVersion: "core.oam.dev/v1beta1"
	kind:       "Application"
	metadata: annotations: parameterRecord
	spec: {
		components: [for p in parts {p.component & {name: p.name}}]
		policies: [
			{
				name: "keep"
				type: "garbage-collect"
				properties: rules: [
					{selector: resourceTypes: ["ConfigMap"], strategy: "onAppUpdate"},
					{selector: componentNames: kept, strategy: "never"},
				]
			},
			{
				name: "take-back"
				type: "take-over"
				properties: rules: [{selector: componentNames: kept}]
			},
			for p in parts for policy in p.policies {policy},
		]
		// KubeVela takes a step for finished if an earlier one has read an object with the step's name. So no step has a part's name.
		workflow: steps: list.Concat([parameterChecks, pullSecretChecks, [for p in parts {p.step & {name: "install-\(p.name)"}}]])
	}
}
