package admission

import (
	"context"
	"fmt"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/helm"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
)

// A chartGuard refuses to move a chart to KubeVela's built-in steps while its objects have generated values, such
// as passwords. KubeVela renders a chart on the hub, where Helm's lookup cannot find them, so it would replace
// them all.
type chartGuard struct{ ledgers ledger.Store }

// mayMoveChartToKubeVela reports whether an edit may move a chart from a clusterset-deploy step to a built-in
// step, or cause it to be delegated.
func mayMoveChartToKubeVela(old, updated *v1beta1.Application) bool {
	steps := plan.Steps(updated)
	return len(plan.Steps(old)) > 0 && slices.ContainsFunc(updated.Spec.Components, func(c common.ApplicationComponent) bool {
		hasTraits := func(s *plan.Step) bool { return s.MayHaveTraits(c.Name) }
		return helm.IsChart(c.Type) && (MayApply(updated, c.Name) || len(steps) == 0 || render.PassesData(c, updated.Spec.Components) || slices.ContainsFunc(steps, hasTraits))
	})
}

func (g chartGuard) applicationUpdate(ctx context.Context, old, updated *v1beta1.Application) error {
	if err := checkReleasesKept(old, updated); err != nil || !mayMoveChartToKubeVela(old, updated) {
		return err
	}
	releases, err := g.ledgers.GeneratingReleases(ctx, old)
	if len(releases) == 0 {
		return err
	}
	hub, err := fleet.ReadHub(ctx, g.ledgers.Reader, version.Info{})
	if err != nil {
		return err
	}
	var inventories v1alpha1.ClusterInventoryList
	if err := g.ledgers.Reader.List(ctx, &inventories, client.InNamespace(old.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: old.Name}); err != nil {
		return fmt.Errorf("cannot list the Application's ClusterInventories: %w", err)
	}
	clusters := hub.Fleet()
	delegating, err := g.delegatingTraits(ctx, updated, clusters)
	if err != nil {
		return err
	}
	return checkMovedCharts(old, updated, clusters, deployed(releases, inventories.Items), delegating)
}

// delegatingTraits reports, for each trait type on an Application's charts, whether it causes the chart to be
// delegated.
func (g chartGuard) delegatingTraits(ctx context.Context, app *v1beta1.Application, clusters fleet.Fleet) (map[string]bool, error) {
	var types []string
	for _, c := range app.Spec.Components {
		if helm.IsChart(c.Type) {
			for _, onCluster := range plan.TraitTypes(app, clusters, c.Name) {
				types = append(types, onCluster...)
			}
		}
	}
	slices.Sort(types)
	delegating := map[string]bool{}
	for _, name := range slices.Compact(types) {
		definition, err := source.ReadTrait(ctx, g.ledgers.Reader, app, name)
		if err != nil {
			return nil, err
		}
		delegating[name] = definition != nil && render.Delegates(definition)
	}
	return delegating, nil
}

// deployed returns the releases that their clusters' inventories list as applied by Flotilla.
func deployed(releases []ledger.GeneratingRelease, inventories []v1alpha1.ClusterInventory) []ledger.GeneratingRelease {
	components := map[string][]v1alpha1.InventoryComponent{}
	for _, inventory := range inventories {
		components[inventory.Spec.Cluster] = inventory.Spec.Components
	}
	return slices.DeleteFunc(releases, func(r ledger.GeneratingRelease) bool {
		return !slices.ContainsFunc(components[r.Cluster], func(c v1alpha1.InventoryComponent) bool {
			return c.Name == r.Component && helm.IsChart(c.Type) && !c.Delegated
		})
	})
}

func checkMovedCharts(old, updated *v1beta1.Application, clusters fleet.Fleet, releases []ledger.GeneratingRelease, delegating map[string]bool) error {
	before, after := plan.BuiltInStepsDeploy(old, clusters), plan.BuiltInStepsDeploy(updated, clusters)
	for _, c := range updated.Spec.Components {
		if !helm.IsChart(c.Type) || helm.MayRegenerate(updated.Annotations, c.Name) {
			continue
		}
		release := releaseOf(c)
		passesData, traits := render.PassesData(c, updated.Spec.Components), plan.TraitTypes(updated, clusters, c.Name)
		for _, r := range releases {
			delegated := passesData || slices.ContainsFunc(traits[r.Cluster], func(trait string) bool { return delegating[trait] })
			moved := delegated || after(r.Cluster, c.Name) && !before(r.Cluster, r.Component)
			if moved && (r.Component == c.Name || r.Release == release) {
				return refuse("after this edit KubeVela would install the chart itself, and would replace the passwords or other values that component %s has generated, in %s on cluster %s. "+
					"First deploy a revision under clusterset-deploy that gives the chart those values, or names an existing Secret. "+
					"To accept new ones, add the annotation %s: %[1]s", c.Name, input.AbbreviateList(r.Objects), r.Cluster, helm.AnnotationRegenerate)
			}
		}
	}
	return nil
}
