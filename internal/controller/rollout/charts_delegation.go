package rollout

import (
	"context"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// protectGeneratedValues returns the latest revision, with a problem wherever it would delegate to KubeVela a
// chart that has generated values. The webhook reports this earlier, but it may have been down, and it does
// not see edits to a trait's definition.
func (r *Reconciler) protectGeneratedValues(ctx context.Context, app *v1beta1.Application, in rollout.Input) (*rollout.Revision, error) {
	isHandedOver := func(cluster string, c v1alpha1.InventoryComponent) bool {
		return c.Delegated && helm.IsChart(c.Type) && !helm.MayRegenerate(app.Annotations, c.Name) &&
			slices.ContainsFunc(in.Clusters[cluster].Inventory.Components, func(existing v1alpha1.InventoryComponent) bool {
				return existing.Name == c.Name && helm.IsChart(existing.Type) && !existing.Delegated
			})
	}
	for _, s := range in.Latest.Steps {
		for cluster, p := range s.Placements {
			if slices.ContainsFunc(p.Components, func(c v1alpha1.InventoryComponent) bool { return isHandedOver(cluster, c) }) {
				releases, err := r.ledgers.GeneratingReleases(ctx, app)
				return withHandoverProblems(in.Latest, releases, isHandedOver), err
			}
		}
	}
	return in.Latest, nil
}

// withHandoverProblems returns a copy of a revision with a problem for each release that it would hand over
// to KubeVela.
func withHandoverProblems(planned *rollout.Revision, releases []ledger.GeneratingRelease, isHandedOver func(string, v1alpha1.InventoryComponent) bool) *rollout.Revision {
	refused := planned.Clone()
	for _, s := range refused.Steps {
		for _, release := range releases {
			p := s.Placements[release.Cluster]
			if !slices.ContainsFunc(p.Components, func(c v1alpha1.InventoryComponent) bool {
				return c.Name == release.Component && isHandedOver(release.Cluster, c)
			}) {
				continue
			}
			found := input.ProblemAt(field.NewPath("spec", "components"),
				"component %s is now delegated to KubeVela, which would regenerate the passwords or other values in %s; "+
					"undo what delegates it, such as an input or an edit to a trait's definition, or to accept new ones add the annotation %s: %[1]s and run flotilla retry",
				release.Component, input.AbbreviateList(release.Objects), helm.AnnotationRegenerate)
			found.Clusters = []string{release.Cluster}
			p.Components, p.Content, p.Problems = nil, "", input.Problems{found}
			s.Placements[release.Cluster], s.Problems = p, append(slices.Clip(s.Problems), found)
		}
		s.Problems = s.Problems.Grouped()
	}
	return refused
}
