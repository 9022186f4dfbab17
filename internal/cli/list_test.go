package cli

import "testing"

func TestList(t *testing.T) {
	const (
		applications = "/apis/core.oam.dev/v1beta1/namespaces/default/applications"
		ours         = "/apis/flotilla.oam.dev/v1alpha1/namespaces/default/"
		none         = "{items: []}"
	)
	hub := staticHub{
		applications: `items:
- metadata: {name: shop, namespace: default, generation: 2}
  spec: {components: [], workflow: {steps: [{name: ship, type: clusterset-deploy}]}}
  status: {observedGeneration: 2, status: runningWorkflow, latestRevision: {name: shop-v10}, workflow: {appRevision: shop-v10}}
- metadata: {name: blog, namespace: default, generation: 1}`,
		ours + "clustersetrollouts": `items:
- metadata: {name: shop-ship, namespace: default}
  spec: {application: shop, step: ship, revision: shop-v10}
  status:
    applicationGeneration: 2
    conditions: [{type: Ready, status: "False", reason: AwaitingApproval, message: "1 of 2 clusters complete; set prod waits for approval"}]
    waves: [{name: prod, unapproved: [prod]}]
    clusters: [{name: a, state: complete, revision: shop-v10}, {name: b, state: inProgress, revision: shop-v9}]`,
		ours + "clusterinventories": `items:
- metadata: {namespace: default}
  spec: {application: shop, components: [{objects: [{images: ["web:9", "web:10", "worker:1"]}]}]}`,
	}
	hub.expect(t, "list HUB", `
NAME  REVISION  RUNNING           STATE       COMPLETE  IMAGES           WAITING FOR
blog  -         -                 InProgress  -         -                waiting for KubeVela to take up the latest change
shop  shop-v10  shop-v9,shop-v10  InProgress  1/2       web:10,web:9,+1  step "ship": AwaitingApproval: 1 of 2 clusters complete; set prod waits for a...
`, "")
	everywhere := staticHub{
		"/apis/core.oam.dev/v1beta1/applications":            hub[applications],
		"/apis/flotilla.oam.dev/v1alpha1/clustersetrollouts": none, "/apis/flotilla.oam.dev/v1alpha1/clusterinventories": none,
	}
	hub.runCases(t, map[string]staticCase{
		"Wide": {
			reason: "Nothing is cut, and the next command is there.", line: "list -o wide HUB",
			want: result{stdout: `web:10,web:9,worker:1  flotilla approve shop --set prod -n default --revision shop-v10  step "ship": AwaitingApproval: 1 of 2 clusters complete; set prod waits for approval`},
		},
		"Everywhere": {reason: "-A adds the namespace.", line: "list -A HUB", changes: everywhere, want: result{stdout: "default    shop"}},
		"None":       {reason: "It is no error.", line: "list HUB", changes: staticHub{applications: none}, want: result{stderr: `No Applications found in namespace "default".`}},
		"NoneAsJSON": {reason: "A script gets a list.", line: "list -o json HUB", changes: staticHub{applications: none}, want: result{stdout: `"applications": []`}},
		"Forbidden": {
			reason: "The error names the role.", line: "list HUB", changes: staticHub{ours + "clusterinventories": forbidden},
			want: result{status: exitFailure, stderr: `flotilla-viewer in namespace "default"`},
		},
	})
}
