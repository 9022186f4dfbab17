package main

import (
	"encoding/json"
	"list"
	"strings"
)

// A hub with Flotilla 0.3.0 has no guard for its parameters (see parameter_guard.cue), and
// vela addon enable overwrites their record. But the installed objects still show them.
// These steps read those objects, and stop the workflow if it would reset a parameter.

// Each source has, by parameter, a CUE expression for the value that 0.3.0 was given.
// In it, `live` is the object. It must fail to evaluate if the parameter was not set.
let sources = [
	{
		name: "controller"
		object: {apiVersion: "apps/v1", kind: "Deployment", namespace: systemNamespace, name: "flotilla"}
		let container = "live.spec.template.spec.containers[0]"
		let flags = {
			for flag in ["vclusters", "impersonate-users", "health-interval", "log-level", "knative-webservice-namespace"] {
				(flag): "[for arg in \(container).args if strings.HasPrefix(arg, \"--\(flag)=\") {strings.TrimPrefix(arg, \"--\(flag)=\")}]"
			}
		}
		values: {
			vclusters:                   "\(flags.vclusters)[0] == \"true\""
			impersonateUsers:            "\(flags["impersonate-users"])[0] == \"true\""
			healthInterval:              "\(flags["health-interval"])[0]"
			logLevel:                    "\(flags["log-level"])[0]"
			knativeWebserviceNamespaces: flags["knative-webservice-namespace"]
			controllerMemory:            "\(container).resources.limits.memory"
		}
	},
	if parameter.vclusters for source in vclusterSources {source},
]

let vclusterSources = [
	{
		name: "composition"
		object: {apiVersion: composition.apiVersion, kind: "Composition", name: composition.metadata.name}
		let input = "live.spec.pipeline[0].input"
		values: {
			for name in ["providerConfig", "ingressClass", "ingressAnnotations", "loadBalancerAnnotations"] {(name): "\(input).\(name)"}
			defaultAddons:   "\(input).defaultAddOns"
			imageMirror:     "\(input).vcluster.values.controlPlane.advanced.defaultImageRegistry"
			chartMirror:     "(\(input).vcluster.repository & !=\"https://charts.loft.sh\")"
			chartPullSecret: "[for addOn in \(input).addOns if addOn.name == \"traefik\" {addOn.chart.pullSecretRef.name}][0]"
		}
	},
	{
		name: "guard"
		object: {apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingAdmissionPolicy", name: "flotilla-vcluster-values"}
		values: allowedValues: #"strings.Split(strings.TrimSuffix(strings.Split(live.spec.validations[0].messageExpression, "which has: ")[1], "'"), ", ")"#
	},
	{
		name: "crossplane"
		object: {apiVersion: rbacVersion, kind: "ClusterRoleBinding", name: "crossplane"}
		values: {
			installCrossplane:   #"live.metadata.labels["app.kubernetes.io/instance"] == "flotilla-crossplane""#
			crossplaneNamespace: "live.subjects[0].namespace"
		}
	},
	{
		name: "provider"
		object: {apiVersion: "pkg.crossplane.io/v1", kind: "Provider", name: "provider-helm"}
		let isOurs = #"live.spec.runtimeConfigRef.name == "flotilla-provider-helm""#
		values: {
			installProviderHelm: isOurs
			providerHelmVersion: "[if \(isOurs) {strings.Split(live.spec.package, \"provider-helm:\")[1]}][0]"
		}
	},
]

let mayChange = list.Concat([givenParameters, [if parameter.reset != _|_ for name in parameter.reset {name}]])

// The new value of each parameter, as JSON.
let planned = {
	for name, value in parameter if name != "installProviderHelm" {(name): json.Marshal(value)}
	installProviderHelm: json.Marshal(withProviderHelm)
}

parameterChecks: [
	// Each step adds the parameters that it finds to those that the previous step found.
	for i, source in sources {
		name:       "read-installed-\(source.name)"
		type:       "read-object"
		properties: source.object & {if i == 0 {dropped: ""}}
		if i > 0 {
			inputs: [{from: "unguarded"}, {from: "dropped\(i-1)", parameterKey: "dropped"}]
			"if": "inputs.unguarded == true"
		}
		let checked = {for name, value in source.values if !list.Contains(mayChange, name) {(name): value}}
		outputs: [
			{name: "dropped\(i)", valueFrom: """
				import ("encoding/json", "strings")
				let live = output.$returns.value
				let planned = \(json.Marshal({for name, text in planned if checked[name] != _|_ {(name): text}}))
				let installed = {
				\(strings.Join([for name, value in checked {"if (\(value)) != _|_ {\(name): \(value)}"}], "\n"))
				}
				strings.Join([
				  parameter.dropped,
				  for name, value in installed if json.Marshal(value) != (*planned[name] | "") {" " + name + "=" + json.Marshal(value)},
				], "")
				"""},
			if i == 0 {
				{name: "unguarded", valueFrom: #"(*output.$returns.value.spec.template.spec.containers[0].image | "") =~ ":v0[.]3[.]0$""#}
			},
		]
	},
	failingStep & {
		let dropped = "dropped\(len(sources)-1)"
		name: "check-parameters"
		inputs: [{from: "unguarded"}, {from: dropped, parameterKey: "components[1].name"}]
		"if": "inputs.unguarded == true && inputs.\(dropped) != \"\""
		properties: components: [
			{name: "the parameters that the installed Flotilla has and this command would reset"},
			{},
			{name: "so the upgrade has not begun; run vela addon upgrade with those parameters, or name them in reset={...} to reset them"},
		]
	},
]
