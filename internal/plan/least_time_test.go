package plan_test

import (
	"testing"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

func TestLeastTimeOfAWave(t *testing.T) {
	const query = "{name: q, prometheus: {query: 'rate(x[2m])', min: 1}}"
	cases := map[string]struct {
		reason, checks, strategy string
		atOnce                   int
		want                     time.Duration
	}{
		"Count":      {"The first measurement is taken at once.", home, "", 2, 20 * time.Second},
		"OneAtATime": {"The second cluster waits for the first.", home, "", 1, 40 * time.Second},
		"Soak":       {"Checks run during the soak.", home, "minSuccessTime: 1m", 2, time.Minute},
		"Knative":    {"The first look is only a baseline.", "{name: k, knative: {component: web, minSuccessPercent: 99}}", "", 2, 30 * time.Second},
		"Steps":      {"At 0% no query is asked. Later stages wait for its range.", query, "traffic: {steps: [0, 10], interval: 30s}", 2, (30 + 140 + 140) * time.Second},
		"Uneven":     {"A check counts only where it runs.", "{name: h, clusterSets: [prod], http: {component: web}}", "minSuccessTime: 5s", 1, 25 * time.Second},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			turns := plan.TurnsIn(turnsOf(t, specOf(storefront, onBoth+gates(tc.checks), "policies: [both, gates], rolloutStrategy: {"+tc.strategy+"}")), "s0")
			if got := plan.LeastWaveTime(rollout.Wave{Clusters: []string{"a", "b"}, MaxConcurrency: tc.atOnce}, turns); got != tc.want {
				t.Errorf("%s\nwant %s, got %s", tc.reason, tc.want, got)
			}
		})
	}
}

func TestLeastTimeOfAWorkflow(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"steps: [{name: a}, {name: b}, {name: c}]":                                       7,
		"steps: [{name: g, subSteps: [{name: a}, {name: b}]}, {name: c}]":                6,
		"steps: [{name: g, mode: StepByStep, subSteps: [{name: a}, {name: b}]}]":         3,
		"{mode: {steps: DAG}, steps: [{name: a}, {name: b}, {name: c, dependsOn: [a]}]}": 5,
	} {
		var workflow v1beta1.Workflow
		if err := yaml.UnmarshalStrict([]byte(text), &workflow); err != nil {
			t.Fatal(err)
		}
		if got := plan.LeastWorkflowTime(&workflow, map[string]time.Duration{"a": 1, "b": 2, "c": 4}); got != want {
			t.Errorf("%s: want %d, got %d", text, want, got)
		}
	}
}
