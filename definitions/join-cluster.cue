import (
	"encoding/json"
	"list"
	"strings"
	"vela/http"
	"vela/kube"
)

"join-cluster": {
	type:        "workflow-step"
	description: "Creates vClusters side by side, or joins an existing cluster, and ends when all are usable."
	annotations: category: "Application Delivery"
	labels: scope:         "Application"
}

template: {
	// vela show cannot read a definition that imports vela/builtin or vela/oam, so these
	// calls are declared here.
	#Wait: {#provider: "builtin", #do: "wait", $params: {continue: bool, message: string}}
	#Fail: {#provider: "builtin", #do: "fail", $params: message: string}
	#LoadComponents: {#provider: "oam", #do: "load", $params: {}, ...}
	#ApplyComponent: {#provider: "oam", #do: "component-apply", $params: {cluster: "", namespace: "", value: {...}}, waitHealthy: false, ...}

	load: #LoadComponents

	_components: *parameter.components | []
	_existing: parameter.kubeconfigSecretRef != _|_
	_limits: {dnsTimeout: parameter.dnsTimeout, attempts: parameter.attempts}
	_duration: "^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$"
	_fields: ["components", "name", "kubeconfigSecretRef", "clusterSet", "labels", "dnsTimeout", "attempts", "timeout"]

	if load.$returns.value != _|_ {
		let loaded = load.$returns.value
		let mistakes = [
			for key, _ in parameter if !list.Contains(_fields, key) {
				"unknown field \"\(key)\"; choose from \(strings.Join(_fields, ", "))"
			},
			for key, _ in *parameter.kubeconfigSecretRef | {} if key != "name" && key != "key" {
				"unknown field \"kubeconfigSecretRef.\(key)\"; choose from name, key"
			},
			for key in ["dnsTimeout", "timeout"] if parameter[key] !~ _duration {
				"\(key) \"\(parameter[key])\" is not a duration such as 5m"
			},
			if parameter.attempts < 1 {
				"attempts must be at least 1"
			},
			if (len(_components) > 0) == _existing || _existing && parameter.name == _|_ {
				"set either components, or name and kubeconfigSecretRef"
			},
			for key, _ in parameter if !_existing && list.Contains(["name", "clusterSet", "labels"], key) {
				"\(key) is for an existing cluster; set it on the vcluster component"
			},
			for name in _components if (*loaded[name].type | "") !~ "^vcluster(@|$)" {
				"the Application has no component \"\(name)\" of type vcluster; correct components"
			},
		]
		if len(mistakes) > 0 {
			refuse: #Fail & {$params: message: strings.Join(mistakes, "; ")}
		}

		if len(mistakes) == 0 {
			create: {
				for name in _components {
					(name): #ApplyComponent & {
						$params: value: {
							for key, value in loaded[name] if key != "properties" {(key): value}
							properties: {
								for key, value in *loaded[name].properties | {} if key != "join" {(key): value}
								join: _limits
							}
						}
					}
				}
				if _existing {
					(parameter.name): kube.#Apply & {$params: value: {
						apiVersion: "flotilla.oam.dev/v1alpha1"
						kind:       "ClusterRegistration"
						metadata: name: parameter.name
						spec: forProvider: _limits & {
							kubeconfigSecretRef: parameter.kubeconfigSecretRef & {namespace: context.namespace}
							for key, value in parameter if key == "clusterSet" || key == "labels" {(key): value}
						}
					}}
				}
			}

			let joining = [
				for component in _components {kind: "VClusterEnvironment", name: *loaded[component].properties.name | component},
				if _existing {kind: "ClusterRegistration", name: parameter.name},
			]
			read: {
				for cluster in joining {
					(cluster.name): kube.#Read & {
						$params: value: {apiVersion: "flotilla.oam.dev/v1alpha1", kind: cluster.kind, metadata: name: cluster.name}
					}
				}
			}

			// Wait while the controller is down, because each failed call uses one of the step's ten retries.
			controller: kube.#Read & {
				$params: value: {apiVersion: "apps/v1", kind: "Deployment", metadata: {name: "flotilla", namespace: "flotilla-system"}}
			}
			if controller.$returns != _|_ {
				if controller.$returns.value.status != _|_ && controller.$returns.value.status.readyReplicas == _|_ {
					outage: #Wait & {$params: {continue: false, message: "waiting for the Deployment flotilla-system/flotilla"}}
				}
				let references = [for cluster in joining {cluster & {uid: *read[cluster.name].$returns.value.metadata.uid | ""}}]
				register: call: http.#HTTPDo & {$params: {
					method: "POST"
					url:    "http://flotilla.flotilla-system.svc:8080/v1/register"
					request: {
						header: "Content-Type": "application/json"
						timeout: "10s"
						body: json.Marshal({clusters: references, timeout: parameter.timeout, step: context.stepName})
					}
				}}
				if register.call.$returns != _|_ {
					verdict: json.Unmarshal(register.call.$returns.body)
					if verdict.failed {
						fail: #Fail & {$params: message: verdict.message}
					}
					wait: #Wait & {$params: {continue: verdict.done, message: verdict.message}}
				}
			}
		}
	}

	parameter: {
		// +usage=Components of type vcluster to create
		components?: [...string]
		// +usage=Name to join an existing cluster under
		name?: string
		// +usage=Secret, in the Application's namespace, with the kubeconfig of an existing cluster
		kubeconfigSecretRef?: {
			// +usage=Name of the Secret
			name: string
			// +usage=Key that holds the kubeconfig
			key: *"kubeconfig" | string
		}
		// +usage=ClusterSet that the existing cluster joins
		clusterSet?: string
		// +usage=Labels of the existing cluster
		labels?: [string]: string
		// +usage=How long an endpoint may take to resolve and accept connections
		dnsTimeout: *"5m" | string
		// +usage=How many times a request to the API server may fail before the join fails
		attempts: *3 | int
		// +usage=How long the whole step may take
		timeout: *"15m" | string
	}
}
