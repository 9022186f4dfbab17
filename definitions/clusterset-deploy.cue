import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"vela/http"
	"vela/kube"
)

"clusterset-deploy": {
	type:        "workflow-step"
	description: "Deploys components to the clusters that its policies select, with each cluster's overrides. Nothing changes until every cluster has been checked."
	annotations: category: "Application Delivery"
	labels: scope:         "Application"
}

template: {
	// vela show cannot read a definition that imports vela/builtin, so these
	// calls are declared here.
	#Wait: {#provider: "builtin", #do: "wait", $params: {continue: bool, message: string}}
	#Fail: {#provider: "builtin", #do: "fail", $params: message: string}
	// KubeVela's own kube.#List and its provider use different names for a parameter, so the provider panics.
	#List: {#provider: "kube", #do: "list", $params: {value: {...}, filter: {...}}, ...}

	// The controller creates the rollout. It reads the step's properties from the
	// revision, and refuses unknown fields there.
	find: #List & {$params: {
		value: {apiVersion: "flotilla.oam.dev/v1alpha1", kind: "ClusterSetRollout"}
		filter: {
			namespace: context.namespace
			matchingLabels: {
				"flotilla.oam.dev/application": context.appName
				"flotilla.oam.dev/step":        strings.SliceRunes(hex.Encode(sha256.Sum256(context.stepName)), 0, 8)
			}
		}
	}}

	// Wait while the controller is down, because each failed call uses one of the step's ten retries.
	controller: kube.#Read & {
		$params: value: {apiVersion: "apps/v1", kind: "Deployment", metadata: {name: "flotilla", namespace: "flotilla-system"}}
	}
	if controller.$returns != _|_ {
		if controller.$returns.value.status != _|_ && controller.$returns.value.status.readyReplicas == _|_ {
			outage: #Wait & {$params: {continue: false, message: "waiting for the Deployment flotilla-system/flotilla"}}
		}
	}

	if find.$returns != _|_ {
		let rollouts = [for r in *find.$returns.values.items | [] if r.spec.revision == context.appRevision {r.metadata}]
		if len(rollouts) == 0 {
			absent: #Wait & {$params: {continue: false, message: *find.$returns.err | "waiting for Flotilla to take the revision up"}}
		}
		if len(rollouts) > 0 {
			call: http.#HTTPDo & {$params: {
				method: "POST"
				url:    "http://flotilla.flotilla-system.svc:8080/v1/deploy"
				request: {
					header: "Content-Type": "application/json"
					timeout: "10s"
					body: json.Marshal({rollout: {kind: "ClusterSetRollout", namespace: context.namespace, name: rollouts[0].name, uid: rollouts[0].uid}, stepID: context.stepSessionID})
				}
			}}
			if call.$returns != _|_ {
				verdict: json.Unmarshal(call.$returns.body)
				if verdict.failed {
					fail: #Fail & {$params: message: verdict.message}
				}
				wait: #Wait & {$params: {continue: verdict.done, message: verdict.message}}
			}
		}
	}

	parameter: {
		// +usage=Policies of type clusterset-topology, clusterset-override, clusterset-checks, topology, override or replication, in the order that they apply
		policies: [...string]
		// +usage=Components to deploy. The default is all except those of type vcluster
		components?: [...string]
		// +usage=If false, the step plans the rollout, changes nothing and waits
		enable: *true | bool
		// +usage=Remove the workloads of a cluster that is no longer selected, in a turn of its own
		prune: *false | bool
		// +usage=How the rollout goes through its clusters
		rolloutStrategy?: {
			// +usage=All (at once), Progressive (a sliding window) or ProgressivePerGroup (one ClusterSet after another)
			type: *"All" | string
			// +usage=Selected clusters that go first, one at a time. None of them may fail
			canaries?: [...string]
			// +usage=Clusters that change at a time, as a number or a percentage. The default is 1 for Progressive, and otherwise the whole wave
			maxConcurrency?: int | string
			// +usage=Clusters that may fail, as a number or a percentage. The default is 0
			maxFailures?: int | string
			// +usage=How long a cluster must stay healthy before it counts as complete
			minSuccessTime?: string
			// +usage=How long one cluster may take to become healthy
			progressDeadline: *"10m" | string
			// +usage=How long the whole rollout may take. The default is no limit
			timeout?: string
			// +usage=ClusterSets that wait for flotilla approve
			approveBefore?: [...string]
			// +usage=Halt, or Rollback to the last revision that completed
			onFailure: *"Halt" | string
			// +usage=Move each cluster's requests to the new revision of its Knative Services in steps. The step's checks must pass at each
			traffic?: {
				// +usage=Percentages of the requests that the new revision gets before it gets all. They must rise, from 0 to 100. At 0 only checks reach it
				steps: [...int]
				// +usage=Least time that a cluster stays at each step
				interval: *"1m" | string
			}
		}
	}
}
