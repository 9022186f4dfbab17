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

	// The controller reads the step's properties from the revision, and refuses
	// unknown fields there.
	_rollout: {
		apiVersion: "flotilla.oam.dev/v1alpha1"
		kind:       "ClusterSetRollout"
		metadata: {
			name: context.appName + "-" + [
				if context.stepName =~ "^[-a-z0-9]{0,99}[a-z0-9]$" {context.stepName},
				strings.SliceRunes(hex.Encode(sha256.Sum256(context.stepName)), 0, 8),
			][0]
			namespace: context.namespace
		}
	}

	apply: kube.#Apply & {
		$params: value: _rollout & {spec: {application: context.appName, revision: context.appRevision, step: context.stepName}}
	}
	read: kube.#Read & {$params: value: _rollout}

	// A call that finds nobody there would spend one of the step's ten retries.
	controller: kube.#Read & {
		$params: value: {apiVersion: "apps/v1", kind: "Deployment", metadata: {name: "flotilla", namespace: "flotilla-system"}}
	}
	if controller.$returns != _|_ {
		if controller.$returns.value.status != _|_ && controller.$returns.value.status.readyReplicas == _|_ {
			outage: #Wait & {$params: {continue: false, message: "waiting for the Deployment flotilla-system/flotilla"}}
		}
	}

	if read.$returns != _|_ {
		call: http.#HTTPDo & {$params: {
			method: "POST"
			url:    "http://flotilla.flotilla-system:8080/v1/deploy"
			request: {
				header: "Content-Type": "application/json"
				timeout: "10s"
				body: json.Marshal({rollout: _rollout.metadata & {kind: _rollout.kind, uid: *read.$returns.value.metadata.uid | ""}})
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

	parameter: {
		// +usage=Policies of type clusterset-topology, clusterset-override, topology or override, in the order that they apply
		policies: [...string]
		// +usage=Components to deploy. The default is all but the vcluster ones
		components?: [...string]
		// +usage=False plans the rollout, changes nothing and waits
		enable: *true | bool
		// +usage=Remove the workloads of a cluster as soon as it is no longer selected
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
		}
	}
}
