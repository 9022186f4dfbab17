package cli

import (
	"fmt"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

const (
	shopApp     = "/apis/core.oam.dev/v1beta1/namespaces/default/applications/shop"
	delegates   = "/apis/core.oam.dev/v1beta1/namespaces/default/applications?flotilla.oam.dev/parent=shop"
	inventories = "/apis/flotilla.oam.dev/v1alpha1/namespaces/default/clusterinventories?flotilla.oam.dev/application=shop"
	core        = "/api/v1/namespaces/default/"
)

var (
	trackers    = fmt.Sprintf("/apis/core.oam.dev/v1beta1/resourcetrackers?app.oam.dev/name in (shop,%s),app.oam.dev/namespace=default", v1alpha1.NameForCluster("shop", "prod"))
	knative     = gatewayPath("prod") + "/apis/serving.knative.dev/v1/namespaces/default/services/front"
	knativePods = gatewayPath("prod") + core + "pods?serving.knative.dev/service=front"
	deployment  = "/apis/apps/v1/namespaces/default/deployments/api"

	// On the hub, KubeVela has applied a Deployment and Flotilla a Service. A Knative Service on prod is
	// delegated.
	shopHub = staticHub{
		shopApp: `{metadata: {name: shop, namespace: default}, status: {appliedResources: [
			{apiVersion: apps/v1, kind: Deployment, namespace: default, name: api},]}}`,
		inventories: `items: [{spec: {cluster: prod, components: [{objects: [{apiVersion: v1, kind: Service, namespace: default, name: api, onHub: true}]}]}}]`,
		delegates: `{items: [{metadata: {name: ` + v1alpha1.NameForCluster("shop", "prod") + `, labels: {flotilla.oam.dev/parent: shop, flotilla.oam.dev/cluster: prod}},
			status: {appliedResources: [{cluster: prod, apiVersion: serving.knative.dev/v1, kind: Service, namespace: default, name: front}]}}]}`,
		trackers:       forbidden,
		fleetConfigMap: fleetWith("{}"),

		deployment:            object("Deployment", "api", "spec: {selector: {matchLabels: {app: api}}}"),
		core + "services/api": object("Service", "api", "spec: {selector: {app: api}, ports: [{port: 80}]}"),
		core + "pods?app=api": `{items: [{metadata: {name: api-1, namespace: default}, spec: {containers: [{name: api}]},
			status: {containerStatuses: [{name: api, state: {running: {}}}]}}]}`,
		core + "pods/api-1/log": "2026-03-02T09:00:00Z asked with QUERY",

		knative: object("Service", "front", `status: {url: "http://front.example.com", conditions: [{type: Ready, status: "True"}],
			traffic: [{revisionName: front-2, percent: 100}, {revisionName: front-1, tag: old, url: "http://old-front.example.com"}]}`),
		knativePods: `{items: [{metadata: {name: front-2-a, namespace: default, labels: {serving.knative.dev/revision: front-2}},
			spec: {containers: [{name: front}, {name: queue-proxy}]},
			status: {containerStatuses: [{name: front, state: {running: {}}}, {name: queue-proxy, state: {running: {}}}]}}]}`,
		gatewayPath("prod") + core + "pods/front-2-a/log": "2026-03-02T09:00:00Z open\n2026-03-02T09:00:01Z   for business\n",
	}
	crashed = staticHub{knativePods: "items: []", knative: object("Service", "front", `status: {conditions: [
		{type: Ready, status: "False", reason: RevisionMissing}, {type: ConfigurationsReady, status: "False", reason: RevisionFailed, message: "no\nshelves"}]}`)}
)

func object(kind, name, fields string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: default, labels: {app.oam.dev/component: %[2]s}}, %s}", kind, name, fields)
}

func TestURLs(t *testing.T) {
	t.Parallel()
	const urls = "urls HUB shop"
	shopHub.expect(t, urls, `
CLUSTER  COMPONENT  URL                           NOTES
local    api        http://api.default.svc:80     inside the cluster only
prod     front      http://front.example.com
prod     front      http://old-front.example.com  tag old; scaled to zero: a request starts it

To reach what is not published, run:
  flotilla port-forward shop --cluster local -n default
`, "")
	shopHub.with(staticHub{knativePods: forbidden}).expect(t, urls+" --cluster prod", `
CLUSTER  COMPONENT  URL                           NOTES
prod     front      http://front.example.com
prod     front      http://old-front.example.com  tag old
`, "")
	shopHub.runCases(t, map[string]staticCase{
		"Idle": {"JSON says that the Service is scaled to zero.", urls + " -o json", staticHub{knativePods: "items: []"}, result{0, "\"http://front.example.com\",\n      \"published\": true,\n      \"scaledToZero\": true", ""}},
		"NewerKnative": {
			"Fields that our Knative library does not know are ignored.", urls,
			staticHub{knative: object("Service", "front", `spec: {future: true}, status: {url: "http://front.example.com", future: {a: 1}}`)},
			result{0, "http://front.example.com", ""},
		},
		"Crashed": {"A crashed Service is not shown as scaled to zero.", urls, crashed, result{0, " not ready: RevisionFailed: no shelves\n", ""}},
		"NoPod":   {"A Service without pods gets a note.", urls, staticHub{core + "pods?app=api": "items: []"}, result{0, "no pod is behind it", ""}},
		"Gone":    {"A missing object is reported.", urls, staticHub{knative: ""}, result{0, "Service default/front does not exist", ""}},
		"Outage":  {"The other clusters are still shown.", urls, staticHub{gatewayPath("prod"): broken}, result{1, "api.default.svc", `cluster "prod": it is down`}},
		"Refused": {"No role of Flotilla's would help.", urls, staticHub{gatewayPath("prod"): forbidden}, result{1, "", "API group cluster.core.oam.dev\n"}},
		"Earlier": {
			"What an earlier revision deployed still runs.", urls + " --cluster old",
			staticHub{
				trackers: `items: [{spec: {managedResources: [{cluster: old, apiVersion: v1, kind: Service, namespace: default, name: api}]}}]`,
				gatewayPath("old") + core + "services/api": object("Service", "api", "spec: {ports: [{port: 443}]}"),
			},
			result{0, "https://api.default.svc:443", ""},
		},
		"Dropped": {
			"What an edit has dropped runs until it is removed.", urls + " --cluster old",
			staticHub{
				inventories: `items: [{spec: {cluster: old, dropped: [{objects: [{apiVersion: v1, kind: Service, namespace: default, name: api}]}]}}]`,
				gatewayPath("old") + core + "services/api": object("Service", "api", "spec: {ports: [{port: 443}]}"),
			},
			result{0, "https://api.default.svc:443", ""},
		},
		"Typo":    {"The nearest cluster is offered.", urls + " --cluster prd", nil, result{1, "", `no URL on cluster "prd"; did you mean "prod"?`}},
		"Missing": {"The name is wrong.", urls, staticHub{shopApp: ""}, result{1, "", `there is no Application "shop"`}},
		"TooEarly": {
			"Nothing is deployed yet.", urls,
			staticHub{shopApp: "metadata: {name: shop, namespace: default}", delegates: "items: []", inventories: "items: []", "/apis/core.oam.dev/v1beta1/resourcetrackers?app.oam.dev/name in (shop),app.oam.dev/namespace=default": "items: []"},
			result{1, "", "vela status shop -n default"},
		},
		"Clusters": {"Those with URLs are offered.", "__complete " + urls + " --cluster ''", nil, result{0, "local\nprod\n:4\n", ""}},
	})
}

func TestLogs(t *testing.T) {
	t.Parallel()
	const logs, onProd, onHub = "logs HUB shop", "logs HUB shop --cluster prod", "logs HUB shop --cluster local"
	shopHub.expect(t, onProd, "[front-2-a/front] open\n[front-2-a/front]   for business\n", "")
	shopHub.expect(t, onHub+" --tail 5 --since 1.5s --timestamps --prefix=false", "2026-03-02T09:00:00Z asked with container=api&sinceSeconds=2&tailLines=5&timestamps=true\n", "")
	shopHub.with(staticHub{knativePods: "items: []"}).expect(t, onProd, "",
		"Service default/front is scaled to zero, and its logs went with its pods; a request starts one, and flotilla urls shows how to reach it\n")
	waiting := func(status string) staticHub {
		return staticHub{core + "pods?app=api": `items: [{metadata: {name: api-1, namespace: default}, spec: {containers: [{name: api}]}, status: {` + status + `}}]`}
	}
	crashLoop := waiting("containerStatuses: [{name: api, state: {waiting: {}}, lastState: {terminated: {}}}]")
	shopHub.runCases(t, map[string]staticCase{
		"Sidecar":   {"It can be asked for.", onProd + " --container queue-proxy", nil, result{0, "[front-2-a/queue-proxy] open", ""}},
		"Crashed":   {"Knative's condition has the container's last output.", onProd, crashed, result{0, "", "has no pod, and is not ready: RevisionFailed: no shelves"}},
		"CrashLoop": {"The last run has a log.", onHub, crashLoop, result{0, "[api-1/api] asked", ""}},
		"Previous":  {"It is passed on.", onHub + " -p", crashLoop, result{0, "previous=true", ""}},
		"FirstRun":  {"There is none before it.", onHub + " -p", nil, result{0, "", "api-1/api has not restarted"}},
		"NoImage": {
			"The reason is shown instead of the log.", onHub, waiting("containerStatuses: [{name: api, state: {waiting: {reason: ErrImagePull, message: denied}}}]"),
			result{0, "", "api-1/api has not started: ErrImagePull: denied"},
		},
		"NoNode": {
			"The scheduler's reason is shown instead of the log.", onHub, waiting(`conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no room}]`),
			result{0, "", "has not started: Unschedulable: no room"},
		},
		"NoReplicas": {
			"A Deployment may be at zero too.", onHub,
			staticHub{deployment: object("Deployment", "api", "spec: {replicas: 0, selector: {matchLabels: {app: none}}}"), core + "pods?app=none": "items: []"},
			result{0, "", "Deployment default/api is scaled to zero"},
		},
		"WhichCluster":   {"The user must choose the cluster.", logs, nil, result{1, "", "shop runs on local, prod; choose one with --cluster"}},
		"WrongCluster":   {"The nearest is offered.", logs + " --cluster prd", nil, result{1, "", `did you mean "prod"?`}},
		"WrongComponent": {"An unknown component fails even with --follow.", onProd + " -f --component frnt", nil, result{1, "", `did you mean "front"?`}},
		"WrongContainer": {"The nearest is offered.", onProd + " --container queue-prxy", nil, result{1, "", `did you mean "queue-proxy"?`}},
		"Refused":        {"The error says to ask for the right in the cluster.", onHub, staticHub{core + "pods/api-1/log": forbidden}, result{1, "", "ask for that right there\n"}},
		"RefusedFollow":  {"A missing right is not retried.", onHub + " -f", staticHub{core + "pods/api-1/log": forbidden}, result{1, "", "ask for that right there\n"}},
	})
}
