package main

import (
	"list"
	"strings"
)

// The add-ons that a vCluster can have. An entry is the spec of a VClusterAddOn,
// and docs/reference/api.md explains its fields.
catalogue: [string]: {
	namespace: string
	chart: {repository: string, name: string, version: string, values: {...}}
}

hostOf: {
	location: string
	host:     strings.Split(strings.TrimPrefix(strings.TrimPrefix(location, "oci://"), "https://"), "/")[0]
	// Docker Hub has several host names. Helm's documentation uses this one.
	forCharts: [if host =~ "^(index\\.)?docker\\.io$" {"registry-1.docker.io"}, host][0]
}

// This is empty if the registry parameter is missing. The addon reports that with its own error.
registryLocation: [if "\(parameter.registry)" != _|_ {parameter.registry}, ""][0]
registryChartHost: (hostOf & {location: registryLocation}).forCharts

// Docker Hub does not allow a repository path deeper than ACCOUNT/NAME.
onDockerHub: registryChartHost == "registry-1.docker.io"
ownChartRepository: [
	if onDockerHub {"oci://\(registryChartHost)/\(strings.Join(list.Drop(strings.Split(registryLocation, "/"), 1), "/"))"},
	"oci://\(registryLocation)/charts",
][0]

// chartLogins has, for each host, the name of the login Secret in Crossplane's namespace that is created
// from pullSecret.
chartLogins: {
	if parameter.pullSecret != _|_ && parameter.vclusters {
		let named = [if parameter.chartLoginHosts != _|_ {parameter.chartLoginHosts}, [if parameter.chartPullSecret == _|_ {registryChartHost}]][0]
		for name in named if name != "" {
			let host = (hostOf & {location: name}).forCharts
			(host): "flotilla-login-\(strings.ToLower(strings.Replace(host, ":", "-", -1)))"
		}
	}
}

// loginAt has the login for a repository. A password is sent only to the host that it is for.
loginAt: {
	repository: string
	let host = (hostOf & {location: repository}).forCharts
	let names = [
		if parameter.chartPullSecret != _|_ && host == registryChartHost {parameter.chartPullSecret},
		for known, name in chartLogins if known == host {name},
	]
	login: {
		if len(names) > 0 {
			pullSecretRef: {namespace: parameter.crossplaneNamespace, name: names[0]}
		}
	}
}

mirrorLogin: {
	if parameter.chartMirror != _|_ {
		(loginAt & {repository: parameter.chartMirror}).login
	}
}

// ownChart is the base of the entries whose chart is in compositions/charts.
ownChart: (loginAt & {repository: ownChartRepository}).login & {
	repository: ownChartRepository
	version:    context.metadata.version
	values: {
		if parameter.imageMirror != _|_ {
			image: registry: parameter.imageMirror
		}
	}
}

// upstreamChart is the base of the entries with a third party's chart. It uses the chart mirror, if there is one.
upstreamChart: mirrorLogin & {
	if parameter.chartMirror != _|_ {
		repository: parameter.chartMirror
	}
}

// mirrored maps each upstream image registry to the registry to use.
mirrored: {
	for host in ["docker.io", "ecr-public.aws.com", "quay.io", "xpkg.crossplane.io"] {
		(host): *parameter.imageMirror | host
	}
}

// With onOpenShift, the platform assigns user IDs. If a chart has no setting for that, we set its security
// context to false, because KubeVela's patches would drop a null.
onOpenShift: *parameter.openshift | false

// cloudRegistries are the hosts of the addon's registries to which nodes log in with their cloud identity:
// ECR, Artifact Registry and ACR. A vCluster's pods cannot use that identity.
cloudRegistries: [
	if parameter.pullSecret == _|_
	for location in [parameter.registry, *parameter.imageMirror | ""]
	let host = strings.Split(location+"/", "/")[0]
	if host =~ #"\.dkr[.-]ecr(-fips)?\.[-a-z0-9]+\.(amazonaws\.com(\.cn)?|on\.aws)$|(^|\.)gcr\.io$|-docker\.pkg\.dev$|\.azurecr\.(io|cn|us)$"# {host},
]

catalogue: "knative-serving": {
	namespace: "knative-serving"
	chart: ownChart & {
		name: "knative-serving"
		values: config: {
			network: "ingress-class":    "traefik.ingress.networking.knative.dev"
			domain: "${cluster.domain}": ""
		}
		for host in cloudRegistries {
			values: skipTagResolving: (host): true
		}
	}
	valuesWith: {
		istio: config: network: "ingress-class":               "istio.ingress.networking.knative.dev"
		prometheus: config: observability: "metrics-protocol": "prometheus"
	}
	deployments: ["activator", "autoscaler", "controller", "webhook"]
	services: [{name: "controller", port: 8080, path: "/readiness"}]
}

catalogue: traefik: {
	namespace: "traefik"
	chart: ownChart & {
		name: "traefik"
		if onOpenShift {
			values: openshift: true
		}
	}
	onWith: ["knative-serving"]
	unless: ["istio"]
	// Traefik watches Knative's Ingress kind as soon as it starts, but needs none of its pods.
	requires: ["knative-serving"]
	waitFor: "Installed"
	deployments: ["traefik"]
	services: [{name: "traefik-health", port: 80, path: "/ping"}]
}

istioChart: upstreamChart & {
	repository: *"https://blob.istio.io/istio-release/charts" | string
	version:    "1.30.8"
	if onOpenShift {
		values: global: platform: "openshift"
	}
}

catalogue: "istio-base": {
	namespace: "istio-system"
	chart: istioChart & {name: "base"}
	versionOf: "istio"
	// This chart runs no pods. It only installs Istio's CRDs.
	conditions: [for kind in ["gateways", "virtualservices"] {apiVersion: "networking.istio.io/v1", resource: kind}]
}

catalogue: istio: {
	namespace: "istio-system"
	chart: istioChart & {
		name: "istiod"
		values: {
			// A vCluster has no metrics API.
			autoscaleEnabled: false
			// With a single replica, a PodDisruptionBudget would block the draining of its node.
			global: defaultPodDisruptionBudget: enabled: false
			// The chart's default is a registry that Istio is retiring.
			global: hub: "\(mirrored["docker.io"])/istio"
			// A sidecar needs NET_ADMIN, which Pod Security baseline forbids.
			global: proxy: autoInject: "disabled"
			// Each leader election writes to the API server every few seconds.
			env: ENABLE_LEADER_ELECTION: "false"
			resources: requests: {cpu: "50m", memory: "256Mi"}
		}
	}
	requires: ["istio-base"]
	deployments: ["istiod"]
	services: [{name: "istiod", port: 15014, path: "/version"}]
}

catalogue: "istio-gateway": {
	namespace: "istio-system"
	chart: istioChart & {
		name: "gateway"
		values: {
			// net-istio looks for this name.
			name: "istio-ingressgateway"
			service: type:        "ClusterIP"
			autoscaling: enabled: false
			resources: requests: cpu: "20m"
		}
	}
	versionOf: "istio"
	onWith: ["istio"]
	// istiod sets the image of the gateway's pods when they are created.
	requires: ["istio"]
	deployments: ["istio-ingressgateway"]
	services: [{name: "istio-ingressgateway", port: 15021, path: "/healthz/ready"}]
}

catalogue: "net-istio": {
	namespace: "knative-serving"
	chart: ownChart & {name: "net-istio"}
	onWith: ["istio", "knative-serving"]
	requires: ["istio-gateway", "knative-serving"]
	deployments: ["net-istio-controller"]
}

catalogue: "argo-cd": {
	namespace: "argocd"
	chart: upstreamChart & {
		repository: *"https://argoproj.github.io/argo-helm" | string
		name:       "argo-cd"
		version:    "10.1.1"
		values: {
			fullnameOverride: "argocd"
			global: image: repository: "\(mirrored["quay.io"])/argoproj/argocd"
			redis: image: repository:  "\(mirrored["ecr-public.aws.com"])/docker/library/redis"
			// Dex and notifications do nothing until they are configured.
			dex: enabled:           false
			notifications: enabled: false
			// The controller is a StatefulSet. Its metrics Service gives the readiness check something to call.
			controller: metrics: enabled: true
			if onOpenShift {
				openshift: enabled:     true
				redis: securityContext: false
			}
		}
	}
	deployments: ["argocd-applicationset-controller", "argocd-redis", "argocd-repo-server", "argocd-server"]
	services: [{name: "argocd-application-controller-metrics", port: 8082, path: "/healthz"}]
}

catalogue: crossplane: {
	namespace: "crossplane-system"
	chart: upstreamChart & {
		repository: *"https://charts.crossplane.io/stable" | string
		name:       "crossplane"
		version:    "2.3.4"
		values: {
			image: repository: "\(mirrored["xpkg.crossplane.io"])/crossplane/crossplane"
			// Each program has one replica, and leader election would write every 2 seconds.
			deploymentStrategy: "Recreate"
			leaderElection:     false
			rbacManager: leaderElection: false
			resourcesCrossplane: {requests: {cpu: "30m", memory: "128Mi"}, limits: cpu: "1"}
			resourcesRBACManager: {requests: {cpu: "10m", memory: "64Mi"}, limits: cpu: "1"}
			if onOpenShift {
				securityContextCrossplane:  false
				securityContextRBACManager: false
			}
		}
	}
	valuesWith: prometheus: metrics: enabled: true
	deployments: ["crossplane", "crossplane-rbac-manager"]
	// The Providers in provider.packages exist before Crossplane itself starts.
	conditions: [{apiVersion: "pkg.crossplane.io/v1", resource: "providers", type: "Healthy"}]
}

catalogue: prometheus: {
	namespace: "observability"
	chart: ownChart & {
		name: "prometheus"
		if onOpenShift {
			values: openshift: true
		}
	}
	deployments: ["prometheus"]
	services: [{name: "prometheus", port: 9090, path: "/-/ready"}]
}

catalogue: observability: {
	namespace: "observability"
	chart: upstreamChart & {
		repository: *"https://grafana-community.github.io/helm-charts" | string
		name:       "grafana"
		version:    "12.11.1"
		values: {
			fullnameOverride: "grafana"
			global: imageRegistry:  mirrored["docker.io"]
			testFramework: enabled: false
			"grafana.ini": analytics: {check_for_updates: false, reporting_enabled: false}
			datasources: "prometheus.yaml": {
				apiVersion: 1
				datasources: [{name: "Prometheus", type: "prometheus", access: "proxy", url: "http://prometheus:9090", isDefault: true}]
			}
			resources: requests: {cpu: "20m", memory: "128Mi"}
			if onOpenShift {
				securityContext: false
			}
		}
	}
	requires: ["prometheus"]
	deployments: ["grafana"]
	services: [{name: "grafana", port: 80, path: "/api/health"}]
}
