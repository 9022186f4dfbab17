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

// A chartGuard refuses to hand a chart to KubeVela's own steps while its objects have generated values.
// KubeVela renders a chart on the hub, where not even lookup finds them, so it would replace every one.
type chartGuard struct{ ledgers ledger.Store }

// mayHandChartBack reports whether an edit may move a chart from a clusterset-deploy step to one of KubeVela's own, or have it delegated.
func mayHandChartBack(old, now *v1beta1.Application) bool {
	steps := plan.Steps(now)
	return len(plan.Steps(old)) > 0 && slices.ContainsFunc(now.Spec.Components, func(c common.ApplicationComponent) bool {
		hasTraits := func(s *plan.Step) bool { return s.MayHaveTraits(c.Name) }
		return helm.IsChart(c.Type) && (MayApply(now, c.Name) || len(steps) == 0 || render.PassesData(c, now.Spec.Components) || slices.ContainsFunc(steps, hasTraits))
	})
}

func (g chartGuard) applicationUpdate(ctx context.Context, old, now *v1beta1.Application) error {
	if err := checkReleasesKept(old, now); err != nil || !mayHandChartBack(old, now) {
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
	fleet := hub.Fleet()
	delegating, err := g.delegatingTraits(ctx, now, fleet)
	if err != nil {
		return err
	}
	return checkHandedBack(old, now, fleet, deployed(releases, inventories.Items), delegating)
}

// delegatingTraits says of the type of each trait of an Application's charts whether it has them delegated.
func (g chartGuard) delegatingTraits(ctx context.Context, app *v1beta1.Application, fleet fleet.Fleet) (map[string]bool, error) {
	var types []string
	for _, c := range app.Spec.Components {
		if helm.IsChart(c.Type) {
			for _, onCluster := range plan.TraitTypes(app, fleet, c.Name) {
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

// deployed leaves out the releases that their clusters have never got, or no longer have.
func deployed(releases []ledger.GeneratingRelease, inventories []v1alpha1.ClusterInventory) []ledger.GeneratingRelease {
	held := map[string][]v1alpha1.InventoryComponent{}
	for _, inventory := range inventories {
		held[inventory.Spec.Cluster] = inventory.Spec.Components
	}
	return slices.DeleteFunc(releases, func(r ledger.GeneratingRelease) bool {
		return !slices.ContainsFunc(held[r.Cluster], func(c v1alpha1.InventoryComponent) bool {
			return c.Name == r.Component && helm.IsChart(c.Type) && !c.Delegated
		})
	})
}

func checkHandedBack(old, now *v1beta1.Application, fleet fleet.Fleet, releases []ledger.GeneratingRelease, delegating map[string]bool) error {
	before, after := plan.StockDeploys(old, fleet), plan.StockDeploys(now, fleet)
	for _, c := range now.Spec.Components {
		if !helm.IsChart(c.Type) || helm.MayRegenerate(now.Annotations, c.Name) {
			continue
		}
		release := releaseOf(c)
		passesData, traits := render.PassesData(c, now.Spec.Components), plan.TraitTypes(now, fleet, c.Name)
		for _, r := range releases {
			delegated := passesData || slices.ContainsFunc(traits[r.Cluster], func(trait string) bool { return delegating[trait] })
			handedBack := delegated || after(r.Cluster, c.Name) && !before(r.Cluster, r.Component)
			if handedBack && (r.Component == c.Name || r.Release == release) {
				return refuse("after this edit KubeVela would install the chart itself, and would make anew the passwords or other values that component %s has generated, in %s on cluster %s. "+
					"First deploy a revision under clusterset-deploy that gives the chart those values, or names an existing Secret. "+
					"To accept new ones, add the annotation %s: %[1]s", c.Name, input.SomeNames(r.Objects), r.Cluster, helm.AnnotationRegenerate)
			}
		}
	}
	return nil
}
