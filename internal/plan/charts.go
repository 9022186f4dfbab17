package plan

import (
	"slices"
	"sync"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/render/helmchart"
)

// An Option provides what a revision's charts are rendered from. Without any option, chart components are opaque.
type Option func(*render.Charts)

// WithCharts provides the charts and values that were fetched for ChartUses.
func WithCharts(sources *helm.Sources) Option {
	return func(c *render.Charts) { c.Sources = sources }
}

// WithClusters lets charts see each cluster's API versions and look up its objects.
func WithClusters(clusters helmchart.Clusters) Option {
	return func(c *render.Charts) { c.Clusters = clusters }
}

// ChartUses returns everything that must be fetched to plan or preview a revision.
func ChartUses(revision *v1beta1.ApplicationRevision) []helm.Use {
	var uses []helm.Use
	for _, p := range plannersOf(revision, PreviewedSteps(&revision.Spec.Application), nil) {
		uses = append(uses, p.ChartUses()...)
	}
	return uses
}

// ChartUses returns everything that must be fetched to plan the step.
func (p *Planner) ChartUses() []helm.Use {
	var uses []helm.Use
	for _, component := range p.prepared {
		for _, t := range p.topologies {
			if use, isChart := component.ChartUse(p.propertiesPath(component.Spec.Name), t.Namespace); isChart {
				uses = append(uses, use)
			}
		}
		uses = append(uses, p.otherChartUses(component.Spec.Name)...)
	}
	return uses
}

// UseCharts sets what the step's charts are rendered from. It replaces any earlier setting.
func (p *Planner) UseCharts(charts render.Charts) {
	for _, component := range p.prepared {
		component.UseCharts(charts, p.propertiesPath(component.Spec.Name))
	}
	for _, v := range p.varied {
		v.useCharts(charts)
	}
}

func (s *Step) propertiesPath(component string) *field.Path {
	return s.componentPath(component).Child("properties")
}

// chartTarget returns the target as a chart sees it: the cluster, and the final
// objects of the parts before the chart.
func chartTarget(target Target, earlier []Part) helmchart.Target {
	return helmchart.Target{Cluster: target.Cluster, Earlier: sync.OnceValue(func() []map[string]any {
		var objects []*override.Object
		for _, part := range earlier {
			for _, o := range part.Objects {
				objects = append(objects, &override.Object{Component: o.Component, Rendered: o.Rendered, Final: o.Rendered})
			}
		}
		_ = target.overrides.Apply(objects, nil) // Problems are reported later, when all parts are rendered.
		var finals []map[string]any
		for _, o := range slices.DeleteFunc(objects, func(o *override.Object) bool { return target.overrides.Excludes(o.Component) }) {
			finals = append(finals, o.Final.Object)
		}
		return finals
	})}
}
