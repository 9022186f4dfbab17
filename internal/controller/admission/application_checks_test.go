package admission_test

import (
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/internal/controller/admission"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func TestChecksAndTrafficStepsAtAdmission(t *testing.T) {
	const (
		webservice = "type: webservice, properties: {image: web}"
		knative    = "type: knative-service, properties: {image: web}"
		http       = "http: {component: web}"
		errorRate  = "knative: {component: web, minSuccessPercent: 99}"
		steps      = "traffic: {steps: [0, 10]}"
	)
	cases := map[string]struct {
		component, check, strategy string
		knativeNamespaces          []string
		// want is a part of the only problem, or empty if there is none.
		want string
	}{
		"Valid":             {component: knative, check: errorRate, strategy: steps},
		"KnativeWebservice": {component: webservice, check: errorRate, strategy: steps, knativeNamespaces: []string{"default"}},
		"UnknownType":       {component: "type: ours", check: errorRate, strategy: steps},
		"NotKnative":        {component: webservice, check: errorRate, want: `component "web" has no Knative Service`},
		"NothingToRoute":    {component: webservice, check: http, strategy: steps, want: "the step deploys no Knative Service"},
		"OwnTraffic":        {component: "type: knative-service, properties: {image: web, traffic: [{percent: 100}]}", check: http, strategy: steps, want: "sets its own traffic"},
		"UnknownComponent":  {component: knative, check: "http: {component: wbe}", want: `no component "wbe"; did you mean "web"?`},
		"BadQuery":          {component: knative, check: "prometheus: {query: 'sum(', min: 1}", want: "not valid PromQL"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			revision := sourcetest.Revision(t, `components: [{name: web, `+tc.component+`}]
policies: [{name: where, type: clusterset-topology, properties: {clusters: [a]}}, {name: gates, type: clusterset-checks, properties: {checks: [{name: c, `+tc.check+`}]}}]
workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [where, gates], rolloutStrategy: {`+tc.strategy+`}}}]}`)
			problems := admission.Check(&revision.Spec.Application, tc.knativeNamespaces...)
			if len(problems) != min(1, len(tc.want)) || !strings.Contains(problems.Error(), tc.want) {
				t.Errorf("want the problem %q, got [%v]", tc.want, problems)
			}
		})
	}
}
