package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	stagingAndProd = `clusters:
- {name: a, labels: {cluster.open-cluster-management.io/clusterset: staging, zone: eu.1}}
- {name: b, labels: {cluster.open-cluster-management.io/clusterset: prod}}`
	onBoth     = "{name: both, type: clusterset-topology, properties: {clusterSets: [staging, prod]}},"
	storefront = "{name: web, type: knative-service, properties: {image: web}},"
	backend    = "{name: api, type: webservice, properties: {image: api, ports: [{port: 8080, expose: true}]}},"
	home       = "{name: home, http: {component: web}}"
)

// perKey renders a Service for each replication key.
const perKey = `"per-key": {type: "component", attributes: workload: type: "autodetects.core.oam.dev"}
template: {
	output: {apiVersion: "v1", kind: "Service", metadata: name: "\(context.name)-\(context.replicaKey)", spec: {selector: app: context.name, ports: [{port: 80}]}}
	parameter: {}
}`

func gates(checks string) string {
	return "{name: gates, type: clusterset-checks, properties: {checks: [" + checks + "]}},"
}

// services returns a component named api with a Service for each pair of a name and the rest of a spec.
func services(namesAndSpecs ...string) string {
	var objects string
	for i := 0; i < len(namesAndSpecs); i += 2 {
		objects += fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: api}, %s}},", namesAndSpecs[i], namesAndSpecs[i+1])
	}
	return "{name: api, type: k8s-objects, properties: {objects: [" + objects + "]}},"
}

func specOf(components, policies string, steps ...string) string {
	var written string
	for i, properties := range steps {
		written += fmt.Sprintf("{name: s%d, type: clusterset-deploy, properties: {%s}},", i, properties)
	}
	return fmt.Sprintf("components: [%s]\npolicies: [%s]\nworkflow: {steps: [%s]}", components, policies, written)
}

func turnsOf(t *testing.T, spec string) []plan.Outcome {
	t.Helper()
	outcomes, problems := plan.AllSteps(t.Context(), sourcetest.Revision(t, spec, perKey), sourcetest.Fleet(t, stagingAndProd))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return outcomes
}

// checkTargets is like check, but want has a line for each cluster with its checks and what they call.
func checkTargets(t *testing.T, cases map[string]planCase) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			outcomes, problems := plan.AllSteps(t.Context(), sourcetest.Revision(t, specOf(tc.components, tc.policies, tc.steps...), perKey), sourcetest.Fleet(t, stagingAndProd))
			got := strings.NewReplacer("(at spec.", "(at ", ".properties.clusterSetOverrides", "", ".properties.checks", "", "workflow.", "", `policy "gates", cluster`, "cluster", `policy "gates": `, "").Replace(problems.Error())
			if len(problems) == 0 {
				var lines []string
				for _, outcome := range outcomes {
					line := outcome.Cluster.Name + ":"
					for _, turn := range outcome.Turns {
						for _, c := range turn.Checks {
							line += " " + c.Name + "=" + targetOf(c)
						}
						if len(turn.Traffic.Percents) > 0 {
							line += fmt.Sprintf(" %v", turn.Traffic)
						}
					}
					lines = append(lines, line)
				}
				got = strings.Join(lines, "\n")
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func targetOf(c rollout.Check) string {
	var target rollout.CheckTarget
	switch {
	case c.HTTP != nil:
		target = c.HTTP.Target
	case c.Knative != nil:
		target = c.Knative.Target
	case c.Job != nil && c.Job.Target != nil:
		target = *c.Job.Target
	case c.Job != nil:
		return c.Job.Namespace
	default:
		return "query"
	}
	if target.Knative {
		return target.Namespace + "/" + target.Name
	}
	return fmt.Sprintf("%s/%s:%d", target.Namespace, target.Name, target.Port)
}

func TestChecksGetTheirDefaults(t *testing.T) {
	outcomes := turnsOf(t, specOf(storefront, onA+gates(home+`,
  {name: errors, knative: {component: web, minSuccessPercent: 99.5, maxLatencyP95: 300ms}},
  {name: orders, interval: 30s, count: 2, failureLimit: 0, prometheus: {source: central, query: 'sum(rate(orders_total[1m]))', min: 0, max: 1000000}},
  {name: smoke, job: {image: smoke, command: [./run], imagePullSecrets: [login]}}`), "policies: [a, gates]"))
	web := rollout.CheckTarget{Namespace: "default", Name: "web", Knative: true}
	want := []rollout.Check{
		{Name: "home", Interval: 10 * time.Second, Count: 3, FailureLimit: 1, Limit: "status 200", HTTP: &rollout.HTTPCheck{Target: web, Path: "/", Status: 200}},
		{
			Name: "errors", Interval: 10 * time.Second, Count: 3, FailureLimit: 1, Limit: "at least 99.5% succeed, p95 at most 300ms",
			Knative: &rollout.KnativeCheck{Target: web, MinSuccessPercent: 99.5, MaxLatencyP95: 300 * time.Millisecond, MinRequests: 20},
		},
		{
			Name: "orders", Interval: 30 * time.Second, Count: 2, Limit: "from 0 to 1000000",
			Prometheus: &rollout.PrometheusCheck{Source: "central", Query: "sum(rate(orders_total[1m]))", Min: new(0.0), Max: new(1e6)},
		},
		{Name: "smoke", Interval: time.Minute, Count: 1, Limit: "the job succeeds", Job: &rollout.JobCheck{Namespace: "default", Image: "smoke", Command: []string{"./run"}, ImagePullSecrets: []string{"login"}, Target: &web}},
	}
	if diff := cmp.Diff(want, outcomes[0].Turns[0].Checks); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestPlaceholdersInChecksStayText(t *testing.T) {
	outcomes := turnsOf(t, specOf(storefront, onBoth+gates(`
  {name: home, http: {component: web, path: '/${cluster.labels.zone | default "x/y?z"}?q=${cluster.labels.zone | default "a&b c"}', contains: 'on ${cluster.name}'}},
  {name: up, prometheus: {query: 'up{zone=~"${cluster.labels.zone | default "\"} or up{"}"}', min: 1}},
  {name: smoke, job: {image: smoke, command: ['${cluster.name}'], args: ['$${cluster.name}'], env: {WHERE: 'in ${cluster.name}'}}}`), "policies: [both, gates]"))
	var got [][]string
	for _, outcome := range outcomes {
		c := outcome.Turns[0].Checks
		got = append(got, []string{c[0].HTTP.Path, c[0].HTTP.Contains, c[0].Limit, c[1].Prometheus.Query, c[2].Job.Command[0], c[2].Job.Args[0], c[2].Job.Env["WHERE"]})
	}
	want := [][]string{
		{"/eu.1?q=eu.1", "on a", `status 200 with "on a"`, `up{zone=~"eu\\.1"}`, "a", "${cluster.name}", "in a"},
		{"/x%2Fy%3Fz?q=a%26b+c", "on b", `status 200 with "on b"`, `up{zone=~"\"\\} or up\\{"}`, "b", "${cluster.name}", "in b"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestWhatChecksCall(t *testing.T) {
	const (
		callAPI = "{name: c, http: {component: api}}"
		smoke   = "{name: smoke, job: {image: smoke}}"
		worker  = "{name: w, type: worker, properties: {image: w}},"
	)
	onlyA, everywhere := []string{"policies: [a, gates]"}, []string{"policies: [both, p, gates]"}
	noWebInProd := changes("p", "{clusterSetName: prod, excludeComponents: [web]}")
	checkTargets(t, map[string]planCase{
		"Renamed": {
			"The final object counts.", storefront, onBoth + changes("p", rename("web", "shop")) + gates(home), everywhere, "a: home=default/web\nb: home=default/shop",
		},
		"Sets": {
			"A check runs only in its sets.", storefront, onBoth + gates("{name: home, clusterSets: [prod], http: {component: web}}"), []string{"policies: [both, gates]"}, "a:\nb: home=default/web",
		},
		"UnknownSet": {
			"A misspelled set would turn the check off.", storefront, onA + gates("{name: home, clusterSets: [prd], http: {component: web}}"), onlyA,
			`set "prd" has no member and no ClusterSet object, so check "home" would never run there; did you mean "prod"? (at policies[1][0].clusterSets[0])`,
		},
		"Excluded": {
			"An excluded component has no check, and a job does not turn to another.", storefront + backend, onBoth + noWebInProd + gates(home+","+smoke+","+callAPI), everywhere,
			"a: home=default/web smoke=default/web c=default/api:8080\nb: c=default/api:8080",
		},
		"AllExcluded": {
			"The checks that call no component still judge the cluster.", worker,
			onBoth + changes("p", "{clusterSetName: prod, excludeComponents: [w]}") + gates(smoke+", {name: up, prometheus: {query: up, min: 1}}"), everywhere,
			"a: smoke=default up=query\nb: smoke=default up=query",
		},
		"Namespaces": {
			"Each namespace gets the check, but a query is asked once.", storefront, onA + inOther + gates(home+", {name: up, prometheus: {query: up, min: 1}}"), []string{"policies: [a, other, gates]"},
			"a: home/default=default/web home/other=other/web up=query",
		},
		"Replicas": {
			"Each replica gets the check.", "{name: api, type: per-key}", onA + "{name: r, type: replication, properties: {selector: [api], keys: [blue, green]}}," + gates(callAPI), []string{"policies: [a, r, gates]"},
			"a: c/api-blue=default/api-blue:80 c/api-green=default/api-green:80",
		},
		"EarlierStep": {
			"A component of an earlier step is found, unless it is excluded there.", storefront + backend, onBoth + noWebInProd + gates(home),
			[]string{"policies: [both, p], components: [web]", "policies: [both, gates], components: [api]"}, "a: home=default/web\nb:",
		},
		"EarlierStepElsewhere": {
			"The check is not silently dropped.", storefront + backend, onA + onBoth + gates(home), []string{"policies: [a], components: [web]", "policies: [both, gates], components: [api]"},
			`cluster b: neither this step nor an earlier one deploys component "web" to the cluster; limit the check with clusterSets (at policies[2][0].http.component)`,
		},
		"LaterStep": {
			"It is not there yet.", storefront + backend, onA + gates(home), []string{"policies: [a, gates], components: [api]", "policies: [a], components: [web]"},
			`neither step "s0" nor an earlier clusterset-deploy step deploys component "web"; list the policy in the step that deploys it (at policies[1][0].http.component)`,
		},
		"UsualPort": {
			"A headless twin and other ports are passed over.",
			services("twin", "clusterIP: None, ports: [{name: http, port: 80}]", "main", "ports: [{name: metrics, port: 9090}, {name: http, port: 80}]"),
			onA + gates(callAPI+", {name: m, http: {component: api, port: 9090}}"), onlyA, "a: c=default/main:80 m=default/main:9090",
		},
		"SeveralPorts": {
			"Nothing is guessed.", services("one", "ports: [{port: 80}]", "two", "ports: [{port: 81}]"), onA + gates(callAPI), onlyA,
			`cluster a: component "api" can be called at one:80, two:81; set port to choose one (at policies[1][0].http.component)`,
		},
		"WrongPort": {
			"The ports are listed.", backend, onA + gates("{name: c, http: {component: api, port: 80}}"), onlyA,
			`cluster a: component "api" has no Service with port 80; set port to that of api:8080 (at policies[1][0].http.component)`,
		},
		"PortOfKnative": {
			"It would be ignored.", storefront, onA + gates("{name: c, http: {component: web, port: 80}}"), onlyA,
			`cluster a: component "web" is a Knative Service, which has only one port; remove port (at policies[1][0].http.component)`,
		},
		"ExternalName": {
			"An Application cannot choose a host.", services("out", "type: ExternalName, externalName: example.com, ports: [{port: 80}]"), onA + gates(callAPI), onlyA,
			`cluster a: component "api" has no Knative Service, and no Service that selects pods on a TCP port; expose one of its ports, or name another component (at policies[1][0].http.component)`,
		},
		"NotKnative": {
			"Only Knative has these metrics.", backend, onA + gates("{name: c, knative: {component: api, minSuccessPercent: 99}}"), onlyA,
			`cluster a: component "api" has no Knative Service, and a knative check reads Knative's own metrics; use an http, prometheus or job check, or a component of type knative-service (at policies[1][0].knative.component)`,
		},
		"JobWithService":    {"Without a Knative Service, the only Service is the default.", backend + worker, onA + gates(smoke), onlyA, "a: smoke=default/api:8080"},
		"JobWithoutService": {"It runs beside the step's objects.", worker, onA + inOther + gates(smoke), []string{"policies: [a, other, gates]"}, "a: smoke/default=default smoke/other=other"},
		"JobWithSeveral": {
			"Nothing is guessed.", storefront + "{name: cart, type: knative-service, properties: {image: cart}}", onA + gates(smoke), onlyA,
			"cluster a: the job's URL could lead to any of the components web, cart; set component to choose one (at policies[1][0].job)",
		},
		"MissingLabel": {
			"Only the cluster without it has the problem.", storefront, onBoth + gates("{name: c, http: {component: web, path: '/${cluster.labels.zone}'}}"), []string{"policies: [both, gates]"},
			`cluster b: ${cluster.labels.zone}: the cluster has no label "zone"; label it, or add | default "TEXT" (at policies[1][0].http.path)`,
		},
		"ValueLeavesThePath": {
			"A path is checked again with its values.", storefront, onA + gates(`{name: c, http: {component: web, path: '/${cluster.labels.up | default ".."}/x'}}`), onlyA,
			`cluster a: the path has "..", as text or in escapes; write a plain absolute path, such as /healthz or /search?q=shoes (at policies[1][0].http.path)`,
		},
		"Unused": {
			"No step lists the policy.", storefront, onA + gates(home), []string{"policies: [a]"},
			`no clusterset-deploy step uses policy "gates", so KubeVela would ignore it; list it in a step's policies, or remove it (at policies[1])`,
		},
	})
}

func TestTrafficSteps(t *testing.T) {
	const (
		strategy   = ", rolloutStrategy: {traffic: {steps: [0, 10, 100]}}"
		ownTraffic = "sets its own traffic, but the step's rolloutStrategy.traffic routes its requests; remove one of the two"
	)
	longest := strings.Repeat("w", 63-len("candidate--default"))
	plain, overridden := []string{"policies: [a]" + strategy}, []string{"policies: [both, p]" + strategy}
	patch := func(spec string) string { return "{override: {mergePatch: {spec: " + spec + "}}}" }
	checkTargets(t, map[string]planCase{
		"Excluded": {
			"100 is the last stage of every turn, and a cluster without a Knative Service has no steps.", storefront + backend,
			onBoth + changes("p", "{clusterSetName: prod, excludeComponents: [web]}"), overridden, "a: {[0 10] 1m0s}\nb:",
		},
		"ExcludedEverywhere": {
			"The step stays valid whichever clusters it selects.", storefront + backend, onBoth + changes("p", "{clusterSelector: {}, excludeComponents: [web]}"), overridden, "a:\nb:",
		},
		"NoKnativeService": {
			"Nothing could be routed.", backend, onA, plain,
			"the step deploys no Knative Service, and only those can split their requests; remove traffic, or use a component of type knative-service (at steps[0].properties.rolloutStrategy.traffic)",
		},
		"Property": {
			"The component's own traffic is refused.", "{name: web, type: knative-service, properties: {image: web, traffic: [{percent: 100}]}}", onA, plain,
			`component "web" ` + ownTraffic + " (at components[0].properties.traffic)",
		},
		"ComponentOverride": {
			"So is an override's.", storefront, onBoth + changes("p", "{clusterSetName: prod, componentOverrides: [{component: web, properties: {traffic: [{percent: 100}]}}]}"), overridden,
			`policy "p", set "prod": component "web" ` + ownTraffic + " (at policies[1][0].componentOverrides[0].properties.traffic)",
		},
		"ManifestOverride": {
			"The problem is at the override that set the field, not at the last one.", storefront,
			onBoth + changes("p", "{clusterSetName: prod, manifestOverrides: ["+patch("{traffic: [{percent: 100, latestRevision: true}]}")+", "+patch("{template: {spec: {timeoutSeconds: 5}}}")+"]}"), overridden,
			`policy "p", set "prod", cluster b, Service default/web: the Knative Service ` + ownTraffic + " (at policies[1][0].manifestOverrides[0].override.mergePatch)",
		},
		"NamedByATrait": {
			"A named revision is refused, whatever set it.",
			"{name: web, type: knative-service, properties: {image: web}, traits: [{type: json-merge-patch, properties: {spec: {template: {metadata: {name: web-one}}}}}]}", onA, plain,
			"cluster a, Service default/web: the Knative Service names its revision, but the step's rolloutStrategy.traffic needs Knative to name each one; remove one of the two (at components[0])",
		},
		"LongestName": {
			"The new revision's host name just fits.", "{name: " + longest + ", type: knative-service, properties: {image: web}}", onA, plain, "a: {[0 10] 1m0s}",
		},
		"NameTooLong": {
			"Knative could not route the new revision's tag.", "{name: " + longest + "s, type: knative-service, properties: {image: web}}", onA, plain,
			"cluster a, Service default/" + longest + "s: traffic steps give the new revision a host name that can begin with candidate-" + longest +
				"s-default, which is longer than 63 characters; shorten the Knative Service's name or namespace by 1 (at components[0])",
		},
		"OtherStep": {
			"A Service of another step may route its own requests.", storefront + "{name: own, type: knative-service, properties: {image: web, traffic: [{percent: 100}]}}", onA,
			[]string{"policies: [a], components: [own]", "policies: [a], components: [web]" + strategy}, "a: {[0 10] 1m0s}",
		},
	})
}

func TestDelegatedComponentsHaveNoChecksOrTrafficSteps(t *testing.T) {
	const delegated = "{name: web, type: knative-service, properties: {image: web}, inputs: [{from: x, parameterKey: image}]}"
	for step, policies := range map[string]string{"policies: [a, gates]": onA + gates(home), "policies: [a], rolloutStrategy: {traffic: {steps: [10]}}": onA} {
		_, problems := plan.AllSteps(t.Context(), sourcetest.Revision(t, specOf(delegated, policies, step)), sourcetest.Fleet(t, stagingAndProd))
		if len(problems) != 1 || !strings.Contains(problems[0].Message, `component "web" is delegated to KubeVela`) {
			t.Errorf("%s: want the delegated component refused, got %v", step, problems)
		}
	}
}

func TestAClusterHasALimitOfChecks(t *testing.T) {
	var checks string
	for i := range 16 {
		checks += fmt.Sprintf("{name: c%d, http: {component: api}},", i)
	}
	checkTargets(t, map[string]planCase{"Replicas": {
		"Each replica counts.", "{name: api, type: per-key}", onA + "{name: r, type: replication, properties: {selector: [api], keys: [k1, k2, k3, k4]}}," + gates(checks), []string{"policies: [a, r, gates]"},
		"cluster a: with one check for each namespace and replica, the cluster has more than the limit of 60; remove some checks, or share the components among several steps (at policies[2][15])",
	}})
}

func TestChecksCountTowardsTheSizeOfTheStatus(t *testing.T) {
	clusters := make([]fleet.Cluster, 2000)
	for i := range clusters {
		clusters[i] = fleet.Cluster{Name: fmt.Sprintf("c%d", i), Labels: map[string]string{v1alpha1.LabelClusterSet: "prod"}}
	}
	var checks string
	for i := range 20 {
		checks += fmt.Sprintf("{name: c%d, http: {component: web}},", i)
	}
	revision := sourcetest.Revision(t, specOf(storefront, onAll+gates(checks), "policies: [all]", "policies: [all, gates]"))
	for i, planner := range plan.Planners(revision) {
		problems := planner.Plan(t.Context(), fleet.New(clusters, nil)).Problems
		if refused := strings.Contains(problems.Error(), "the status of 2000 clusters needs"); refused != (i == 1) {
			t.Errorf("want only the step with checks refused, but step %d has the problems [%v]", i, problems)
		}
	}
}
