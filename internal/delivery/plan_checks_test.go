package delivery_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

func TestChecksAndTrafficStepsArePlannedButAreNoContent(t *testing.T) {
	planStep := func(policies, properties string) *rollout.Step {
		revision := sourcetest.Revision(t, `components: [{name: web, type: knative-service, properties: {image: web}}]
policies: [{name: where, type: clusterset-topology, properties: {clusters: [a]}}, `+policies+`]
workflow: {steps: [{name: ship, type: clusterset-deploy, properties: {`+properties+`}}]}`)
		planned, err := delivery.Plan(t.Context(), &revision.Spec.Application, plan.Planners(revision), fleet.Inventory{Clusters: []fleet.Cluster{{Name: "a"}}}, []byte("key"))
		if err != nil {
			t.Fatal(err)
		}
		if problems := planned.Steps[0].Problems; len(problems) > 0 {
			t.Fatal(problems)
		}
		return planned.Steps[0]
	}
	plain := planStep("", "policies: [where]")
	gated := planStep("{name: gates, type: clusterset-checks, properties: {checks: [{name: home, http: {component: web}}]}}",
		"policies: [where, gates], rolloutStrategy: {traffic: {steps: [0, 10, 100], interval: 2m}}")

	if diff := cmp.Diff(rollout.TrafficSteps{Percents: []int{0, 10}, Interval: 2 * time.Minute}, gated.Traffic); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	placement := gated.Placements["a"]
	if len(placement.Checks) != 1 || len(placement.Components) != 1 {
		t.Fatalf("want one check and one component, got %+v", placement)
	}
	placement.Checks = nil
	if diff := cmp.Diff(plain.Placements["a"], placement); diff != "" {
		t.Errorf("the checks changed the rest of the placement:\n%s", diff)
	}
}
