package main

import (
	"encoding/json"
	"list"
	"strings"
)

// KubeVela records everything that it applies, so it never gets the pull Secret's value. Instead, a pod in vela-system
// keeps the copies up to date. That pod can use the original Secret to pull its own image.

withPullSecret: parameter.pullSecret != _|_

// The composition function uses this name too.
pullSecretCopy: "flotilla-pull"
pullSecretRefs: [if withPullSecret {name: pullSecretCopy}]

let copier = "flotilla-pull-secret"
let copyNamespaces = [systemNamespace, if parameter.vclusters {"\(parameter.crossplaneNamespace)"}]

pullSecretObjects: [if withPullSecret for object in list.Concat([pullSecretAccess, [pullSecretCopier]]) {object}]

pullSecretAccess: list.Concat([
	[{apiVersion: "v1", kind: "ServiceAccount", metadata: {name: copier, namespace: "vela-system"}} & cloudIdentity],
	[for g in [
		grant & {
			id:     "\(copier)-reader"
			within: "vela-system"
			allow: [{apiGroups: [""], resources: ["secrets"], resourceNames: [parameter.pullSecret], verbs: readVerbs}]
		},
		for namespace in copyNamespaces {
			grant & {
				id:     "\(copier)-writer"
				within: namespace
				allow: [{apiGroups: [""], resources: ["secrets"], resourceNames: [pullSecretCopy, for name in chartLogins {name}], verbs: ["create", "patch"]}]
			}
		},
	] for object in (g & {to: {kind: "ServiceAccount", name: copier, namespace: "vela-system"}}).objects {object}],
])

pullSecretCopier: {
	let podLabels = {"app.kubernetes.io/name": copier}

	apiVersion: "apps/v1"
	kind:       "Deployment"
	metadata: {name: copier, namespace: "vela-system"}
	spec: selector: matchLabels: podLabels
	spec: template: {
		metadata: labels: podLabels
		spec: {
			serviceAccountName: copier
			securityContext:    restrictedPod
			imagePullSecrets: [{name: parameter.pullSecret}]
			containers: [{
				name:  "copier"
				image: controller.properties.image
				args: [
					"copy-pull-secret",
					"--source=vela-system/\(parameter.pullSecret)",
					for namespace in copyNamespaces {"--copy=\(namespace)/\(pullSecretCopy)"},
					for host, login in chartLogins {"--login=\(host)=\(parameter.crossplaneNamespace)/\(login)"},
				]
				securityContext: restrictedContainer & {readOnlyRootFilesystem: true}
				resources: {requests: {cpu: "5m", memory: "64Mi"}, limits: memory: "256Mi"}
				readinessProbe: httpGet: {path: "/readyz", port: 8083}
			}]
		}
	}
}

// These checks run first, so that a wrong Secret changes nothing. The first step outputs only their result, and never
// the Secret.
pullSecretChecks: [if withPullSecret for step in [{
	name: "read-pull-secret"
	type: "read-object"
	properties: {apiVersion: "v1", kind: "Secret", namespace: "vela-system", name: parameter.pullSecret}
	outputs: [{name: "usable", valueFrom: """
		import ("encoding/base64", "strings")
		[
		  if output.$returns.value.type == _|_ {false},
		  if output.$returns.value.type != _|_ if output.$returns.value.type != "kubernetes.io/dockerconfigjson" {false},
		  if output.$returns.value.data[".dockerconfigjson"] != _|_ for host in \(json.Marshal(loginHosts))
		    if !strings.Contains("\\(base64.Decode(null, output.$returns.value.data[".dockerconfigjson"]))", host) {false},
		  true,
		][0]
		"""}]
}, failingStep & {
	name: "check-pull-secret"
	inputs: [{from: "usable"}]
	"if": "inputs.usable != true"
	properties: components: [{name: strings.Join([
		"the pull Secret vela-system/\(parameter.pullSecret), of the type kubernetes.io/dockerconfigjson",
		if len(loginHosts) > 0 {", with a login for \(strings.Join(loginHosts, " and "))"},
		"; make it with kubectl create secret docker-registry \(parameter.pullSecret) --namespace vela-system",
		", and then run vela workflow restart addon-flotilla --namespace vela-system",
	], "")}]
}] {step}]

let loginHosts = [for host, _ in chartLogins {strings.TrimPrefix(host, "registry-1.")}]
