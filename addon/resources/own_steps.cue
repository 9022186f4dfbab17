package main

// The provider's CueX package, for steps that users write. vela-core loads it only when it starts, and until then the
// webhook refuses Applications with such a step.

ownStepObjects: [
	{
		apiVersion: "cue.oam.dev/v1alpha1"
		kind:       "Package"
		metadata: {name: "flotilla", namespace: "vela-system"}
		spec: {
			path: "ext/flotilla"
			provider: {protocol: "http", endpoint: "http://flotilla.\(systemNamespace).svc:8080/v1"}
			templates: "flotilla.cue": embedded.providerPackage
		}
	},
	for g in [
		grant & {id: "flotilla-own-steps", allow: [{apiGroups: ["core.oam.dev"], resources: ["workflowstepdefinitions", "workflows"], verbs: ["get"]}]},
		// The controller creates a TraitDefinition only as a dry run, which shows whether the package is loaded.
		grant & {id: "flotilla-own-steps", within: systemNamespace, allow: [{apiGroups: ["core.oam.dev"], resources: ["traitdefinitions"], verbs: ["create"]}]},
	] for object in g.objects {object},
]

// This webhook also receives Applications that do not use Flotilla, and those must not wait for the controller.
ownStepsHook: {
	name: "own-steps.flotilla.oam.dev"
	clientConfig: service: webhookService & {path: "/own-steps"}
	rules:          guardScope.matchConstraints.resourceRules
	failurePolicy:  "Ignore"
	timeoutSeconds: 10
	sideEffects:    "None"
	admissionReviewVersions: ["v1"]
	matchConditions: [
		{name: "starts-a-workflow", expression: """
			oldObject == null || object.spec != oldObject.spec ||
			object.metadata.?annotations[?'app.oam.dev/publishVersion'].orValue('') != oldObject.metadata.?annotations[?'app.oam.dev/publishVersion'].orValue('')
			"""},
		{name: "may-have-own-steps", expression: """
			object.spec.?workflow.?ref.hasValue() || \(stepGroups.object).exists(g, g.exists(s,
			  !(s.type in ['apply-component', 'clusterset-deploy', 'deploy', 'join-cluster', 'step-group', 'suspend'])))
			"""},
	]
}
