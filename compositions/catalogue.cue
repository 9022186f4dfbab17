package main

// The add-ons that are installed inside every vCluster.
catalogue: [string]: {
	namespace: string
	chart: {repository: string, name: string, version: string, values: {...}}
	// Add-ons that must serve before this one is installed.
	after: [...string]
	// Deployments that are available when the add-on serves.
	deployments: [...string]
}

ownChart: {
	repository: "oci://\(parameter.registry)/charts"
	version:    context.metadata.version
	if parameter.chartPullSecret != _|_ {
		pullSecretRef: {namespace: parameter.crossplaneNamespace, name: parameter.chartPullSecret}
	}
	values: {
		if parameter.imageMirror != _|_ {
			image: registry: parameter.imageMirror
		}
	}
}

catalogue: {
	"knative-serving": {
		namespace: "knative-serving"
		chart: ownChart & {
			name: "knative-serving"
			values: config: {
				network: "ingress-class": "traefik.ingress.networking.knative.dev"
				domain: "vcluster.internal": ""
			}
		}
		deployments: ["activator", "autoscaler", "controller", "webhook"]
	}
	traefik: {
		namespace: "traefik"
		chart: ownChart & {name: "traefik"}
		// It watches Knative's Ingress kind from the moment that it starts.
		after: ["knative-serving"]
		deployments: ["traefik"]
	}
}
