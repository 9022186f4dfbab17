package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

const tiers = `clusters:
- {name: s1, labels: {cluster.open-cluster-management.io/clusterset: staging}}
- {name: p1, labels: {cluster.open-cluster-management.io/clusterset: prod}}
- {name: p2, labels: {cluster.open-cluster-management.io/clusterset: prod}}
- {name: p3, labels: {cluster.open-cluster-management.io/clusterset: prod}}
- {name: lone}`

// schedule describes the waves of a strategy, or else its problems.
func schedule(t *testing.T, strategy string) string {
	t.Helper()
	app := &sourcetest.Revision(t, `components: [{name: one, type: named}]
policies:
- {name: sets, type: clusterset-topology, properties: {clusterSets: [staging, prod]}}
- {name: extra, type: clusterset-topology, properties: {clusters: [lone]}}
workflow: {steps: [{name: s, type: clusterset-deploy, properties: {policies: [sets, extra], rolloutStrategy: {`+strategy+`}}}]}`, named).Spec.Application
	step := plan.Steps(app)[0]
	targets, problems := step.Select(sourcetest.Fleet(t, tiers))
	if len(problems) > 0 {
		return problems.Error()
	}
	var words []string
	s := step.Schedule(targets)
	for _, wave := range s.Waves {
		words = append(words, fmt.Sprintf("%s%v/%d%s", wave.Name, wave.Clusters, wave.MaxConcurrency, strings.Repeat("?", len(wave.Gates))))
	}
	return fmt.Sprintf("%s limit=%d failures=%d", strings.Join(words, " "), s.Limit, s.MaxFailures)
}

func TestSchedule(t *testing.T) {
	cases := map[string]struct{ reason, strategy, want string }{
		"Default":     {"All clusters go at once, by name.", "", "all[lone p1 p2 p3 s1]/5 limit=0 failures=0"},
		"Progressive": {"One goes at a time.", "type: Progressive", "all[lone p1 p2 p3 s1]/1 limit=1 failures=0"},
		"Percentages": {
			"Percentages are of all selected clusters, rounded up.",
			"type: Progressive, canaries: [s1], maxConcurrency: 41%, maxFailures: 1%", "canaries[s1]/1 all[lone p1 p2 p3]/3 limit=3 failures=1",
		},
		"PerGroup": {
			"Sets go as listed, and clusters in none go last.",
			"type: ProgressivePerGroup, maxConcurrency: 50%", "staging[s1]/1 prod[p1 p2 p3]/2 others[lone]/1 limit=2 failures=0",
		},
		"Canaries": {
			"Canaries go in the listed order, and a set with only canaries has no wave.",
			"type: ProgressivePerGroup, canaries: [s1, p2]", "canaries[s1 p2]/1 prod[p1 p3]/2 others[lone]/1 limit=0 failures=0",
		},
		"Approval": {
			"A set that needs approval keeps no other cluster waiting.", "approveBefore: [staging]", "all[lone p1 p2 p3]/4 staging[s1]/1? limit=0 failures=0",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, schedule(t, tc.strategy)); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestInvalidStrategiesAreRefused(t *testing.T) {
	for strategy, want := range map[string]string{
		"type: progressive":                 `did you mean "Progressive"?`,
		"onFailure: rollback":               `did you mean "Rollback"?`,
		"maxConcurrency: 0":                 "write a whole number from 1",
		"maxConcurrency: 0%":                "a percentage from 1% to 100%",
		`maxConcurrency: "2"`:               "with no quotes",
		"maxFailures: 101%":                 "a percentage from 0% to 100%",
		"maxFailures: -1":                   "write a whole number from 0",
		"minSuccessTime: -1s":               "must not be negative",
		"progressDeadline: 0s":              "must be a positive duration",
		"timeout: 1m, minSuccessTime: 1m":   "leaves no time for even one cluster",
		"canaries: [p1, p1]":                "listed twice",
		"canaries: [lones]":                 `did you mean "lone"?`,
		"approveBefore: [prd]":              `did you mean "prod"?`,
		"progressDeadline: half an hour":    "progressDeadline",
		"type: Progressive, maxConcurency:": `did you mean "maxConcurrency"?`,
	} {
		if got := schedule(t, strategy); !strings.Contains(got, want) || !strings.Contains(got, "rolloutStrategy") {
			t.Errorf("{%s} must be refused at its place with %q, but got: %s", strategy, want, got)
		}
	}
}
