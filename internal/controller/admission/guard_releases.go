package admission

import (
	"cmp"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
)

// MayLoseChartValues reports whether the webhook may refuse an edit because a chart would lose its generated
// values.
func MayLoseChartValues(old, updated *v1beta1.Application) bool {
	return checkReleasesKept(old, updated) != nil || mayMoveChartToKubeVela(old, updated)
}

// checkReleasesKept refuses to rename a chart's component if its release would be renamed with it.
// Most charts name their objects after the release, so they would start again with empty volumes and new passwords.
func checkReleasesKept(old, updated *v1beta1.Application) error {
	if len(plan.Steps(old)) == 0 {
		return nil
	}
	for _, removed := range chartsOnlyIn(old, updated) {
		removedProperties := decodeLenient[helm.Properties](removed.Properties)
		if slices.ContainsFunc(updated.Spec.Components, func(c common.ApplicationComponent) bool {
			return helm.IsChart(c.Type) && releaseOf(c) == releaseOf(removed)
		}) {
			continue
		}
		for _, added := range chartsOnlyIn(updated, old) {
			addedProperties := decodeLenient[helm.Properties](added.Properties)
			sameChart := addedProperties.Chart.Source == removedProperties.Chart.Source && addedProperties.Chart.RepoURL == removedProperties.Chart.RepoURL
			if sameChart && addedProperties.Release.Name == "" && !helm.MayRegenerate(updated.Annotations, added.Name) {
				return refuse("renaming component %s to %s would rename its release, and so replace the chart's objects, with empty volumes and new passwords. "+
					"To keep them, set release.name: %s. To start again with new ones, add the annotation %s: %[2]s", removed.Name, added.Name, releaseOf(removed), helm.AnnotationRegenerate)
			}
		}
	}
	return nil
}

func releaseOf(c common.ApplicationComponent) string {
	return cmp.Or(decodeLenient[helm.Properties](c.Properties).Release.Name, c.Name)
}

// chartsOnlyIn returns the chart components of app for which other has no component of the same name.
func chartsOnlyIn(app, other *v1beta1.Application) []common.ApplicationComponent {
	return slices.DeleteFunc(slices.Clone(app.Spec.Components), func(c common.ApplicationComponent) bool {
		return !helm.IsChart(c.Type) || slices.ContainsFunc(other.Spec.Components, func(o common.ApplicationComponent) bool { return o.Name == c.Name })
	})
}
