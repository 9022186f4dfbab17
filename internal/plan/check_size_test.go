package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/source/sourcetest"
)

func TestAStepWhoseStatusCouldNotBeStoredIsRefused(t *testing.T) {
	var components string
	for i := range 5 {
		components += fmt.Sprintf("{name: twenty-letters-long%d, type: named},", i)
	}
	revision := sourcetest.Revision(t, fmt.Sprintf(
		"components: [%s]\npolicies: [%s]\nworkflow: {steps: [{name: ship, type: clusterset-deploy, properties: {policies: [all]}}]}", components, onAll), named)
	planFor := func(size int) plan.Plan {
		clusters := make([]fleet.Cluster, size)
		for i := range clusters {
			clusters[i] = fleet.Cluster{Name: fmt.Sprintf("twenty-letters-%05d", i), Labels: map[string]string{v1alpha1.LabelClusterSet: "prod"}}
		}
		return plan.Planners(revision)[0].Plan(t.Context(), fleet.New(clusters, nil))
	}

	if p := planFor(3500); len(p.Problems) > 0 || len(p.Placements[3499].Parts) != 5 {
		t.Errorf("3,500 clusters with 5 components are within the limit, but: %v", p.Problems)
	}
	grown := planFor(4100)
	if len(grown.Problems) != 1 || slices.ContainsFunc(grown.Placements, func(p plan.Placement) bool { return len(p.Parts) != 5 }) {
		t.Errorf("just past the limit, the step has a problem but no cluster has; got %v", grown.Problems)
	}
	refused := planFor(10000)
	for _, want := range []string{"the status of 10000 clusters needs", "the limit of 1280", "holds about 40", "several steps", "spec.workflow.steps[0]"} {
		if len(refused.Problems) != 1 || !strings.Contains(refused.Problems.Error(), want) {
			t.Errorf("want one problem that says %q, got %v", want, refused.Problems)
		}
	}
	if p := refused.Placements[0]; len(p.Parts) > 0 || len(p.Problems) == 0 {
		t.Errorf("a cluster of a refused step was rendered, or would lose what it has: %+v", p)
	}
}
