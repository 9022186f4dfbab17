package cli

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
)

// checkChartsAsKubeVela returns the reasons why KubeVela's webhook would refuse the Application. That webhook
// fetches and renders each component's chart as it is written, without applying policies.
func (in inputs) checkChartsAsKubeVela(ctx context.Context) (problems input.Problems) {
	hub, _ := in.Inventory.Fleet().Get(fleet.Hub)
	in.charts.fetcher.Local = in.charts.local
	for i, spec := range in.App.Spec.Components {
		use, isChart := render.WrittenChartUse(in.Revision, spec, field.NewPath("spec", "components").Index(i).Child("properties"))
		if !isChart {
			continue
		}
		archive, fetchProblems := in.charts.fetcher.FetchAsKubeVela(ctx, in.App.HubAfterApply(in.Hub), use, in.charts.sources)
		if problems = append(problems, fetchProblems...); archive == nil {
			continue
		}
		if err := render.TryChartAsKubeVela(use, archive, hub.Version); err != nil {
			problems = append(problems, input.ProblemAt(use.Path,
				"component %q: KubeVela's webhook would refuse the chart, which it renders for the hub with the component's values alone, "+
					"without valuesFrom, policies or lookup: %v, here or in the chart's values.yaml", spec.Name, err))
		}
	}
	return problems
}
