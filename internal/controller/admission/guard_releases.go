package admission

import (
	"cmp"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
)

// MayLoseChartValues reports whether the guard of charts may refuse an edit.
func MayLoseChartValues(old, now *v1beta1.Application) bool {
	return checkReleasesKept(old, now) != nil || mayHandChartBack(old, now)
}

// checkReleasesKept refuses to rename a chart's component if its release would be renamed with it.
// Most charts name their objects after the release, so they would start again with empty volumes and new passwords.
func checkReleasesKept(old, now *v1beta1.Application) error {
	if len(plan.Steps(old)) == 0 {
		return nil
	}
	for _, gone := range chartsOnlyIn(old, now) {
		was := read[helm.Properties](gone.Properties)
		if slices.ContainsFunc(now.Spec.Components, func(c common.ApplicationComponent) bool {
			return helm.IsChart(c.Type) && releaseOf(c) == releaseOf(gone)
		}) {
			continue
		}
		for _, added := range chartsOnlyIn(now, old) {
			is := read[helm.Properties](added.Properties)
			sameChart := is.Chart.Source == was.Chart.Source && is.Chart.RepoURL == was.Chart.RepoURL
			if sameChart && is.Release.Name == "" && !helm.MayRegenerate(now.Annotations, added.Name) {
				return refuse("renaming component %s to %s would rename its release, and so replace the chart's objects, with empty volumes and new passwords. "+
					"To keep them, set release.name: %s. To start anew, add the annotation %s: %[2]s", gone.Name, added.Name, releaseOf(gone), helm.AnnotationRegenerate)
			}
		}
	}
	return nil
}

func releaseOf(c common.ApplicationComponent) string {
	return cmp.Or(read[helm.Properties](c.Properties).Release.Name, c.Name)
}

// chartsOnlyIn returns the charts of an Application whose names another has no component of.
func chartsOnlyIn(app, other *v1beta1.Application) []common.ApplicationComponent {
	return slices.DeleteFunc(slices.Clone(app.Spec.Components), func(c common.ApplicationComponent) bool {
		return !helm.IsChart(c.Type) || slices.ContainsFunc(other.Spec.Components, func(o common.ApplicationComponent) bool { return o.Name == c.Name })
	})
}
