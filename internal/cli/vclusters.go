package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/internal/controller/admission"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/plan/expiry"
	"github.com/flotilla-oam/flotilla/internal/plan/override"
	"github.com/flotilla-oam/flotilla/internal/plan/source"
	"github.com/flotilla-oam/flotilla/internal/view/vclusterpreview"
)

// withOwnClusters returns the fleet with the clusters that the Application creates, and the problems for which the
// hub would refuse those clusters.
func (in inputs) withOwnClusters(ctx context.Context) (fleet.Fleet, input.Problems) {
	clusters, problems := source.WithOwnClusters(ctx, in.Inventory, in.Revision)
	vclusters := vclusterpreview.Render(ctx, in.Revision)
	if len(vclusters) == 0 {
		return clusters, problems
	}
	rules := &in.Inventory.VClusters
	if in.Hub != nil {
		var err error
		if rules, err = readVClusterRules(ctx, in.Hub); err != nil {
			in.Warn("the values and add-ons of vClusters are not checked: %v", err)
		}
	}
	return clusters, append(problems, vclusterpreview.Check(vclusters, in.renderOnHub(ctx, in.current(ctx)), rules)...)
}

// current returns the Application as it is on the hub. The result is empty if it does not exist or cannot be read.
func (in inputs) current(ctx context.Context) *v1beta1.Application {
	app := &v1beta1.Application{}
	if in.Hub == nil {
		return app
	}
	if err := in.Hub.Get(ctx, client.ObjectKeyFromObject(in.App.Application), app); client.IgnoreNotFound(err) != nil {
		in.Warn("cannot read the Application from the hub, so changes to its existing vClusters are not checked: %v", err)
	}
	return app
}

// renderOnHub renders an Application's vClusters with the hub's own definitions.
func (in inputs) renderOnHub(ctx context.Context, app *v1beta1.Application) []vclusterpreview.VCluster {
	definitions := source.NewDefinitions()
	definitions.AddCatalog(in.Catalog, app.Namespace)
	if unpinned := definitions.Pin(ctx, source.Application{Application: app}, in.Hub); len(unpinned) > 0 {
		in.Warn("the hub's Application is rendered with current definitions: %v", unpinned)
	}
	return vclusterpreview.Render(ctx, definitions.Revision(app))
}

// refusals returns why the hub would refuse to change its Application into this one.
func (in inputs) refusals(ctx context.Context, current *v1beta1.Application) []string {
	if in.Hub == nil {
		return nil
	}
	refusals, err := vclusterpreview.Refusals(ctx, in.Hub, current, in.App.Application)
	if err != nil {
		in.Warn("cannot check who uses each vCluster and what its volume allows, so the hub may still refuse the edit: %v", err)
	}
	return refusals
}

// checkEdit returns the problems for which KubeVela's webhook or Flotilla's would refuse the edit.
func (in inputs) checkEdit(ctx context.Context) input.Problems {
	problems, current := in.checkChartsAsKubeVela(ctx), in.current(ctx)
	if refused := expiry.EditOf(current, in.App.Application, time.Now()).Refusals(); len(refused) > 0 {
		return append(problems, refused...) // A dry run would only repeat it.
	}
	for _, refusal := range in.refusals(ctx, current) {
		problems = append(problems, input.ProblemAt(field.NewPath("spec", "components"), "the hub would refuse this edit: %s", refusal))
	}
	return problems
}

// warnOfUnapplied warns about vClusters that the hub would accept, but that no step creates.
func (in inputs) warnOfUnapplied() {
	for _, c := range in.App.Spec.Components {
		if kubevela.IsVCluster(c) && !admission.MayApply(in.App.Application, c.Name) {
			in.Warn("no step creates the vCluster of component %q; list it in the components of a join-cluster step", c.Name)
		}
	}
}

// planRendered returns what flotilla render prints. For an Application that only creates clusters, that is the
// VClusterEnvironment of each.
func (in inputs) planRendered(ctx context.Context) ([]plan.Outcome, error) {
	clusters, outcomes, err := in.planValid(ctx)
	if err != nil || !plan.OnlyCreatesClusters(in.App.Application) {
		return outcomes, err
	}
	vclusters := slices.DeleteFunc(vclusterpreview.Render(ctx, in.Revision), func(v vclusterpreview.VCluster) bool { return !v.Applied })
	for _, v := range vclusters {
		cluster, _ := clusters.Get(v.Environment.GetName())
		object := plan.Object{Object: &override.Object{Rendered: v.Environment, Final: v.Environment}, OnHub: true}
		outcomes = append(outcomes, plan.Outcome{Cluster: cluster, Parts: []plan.Part{{Component: v.Component, Objects: []plan.Object{object}}}})
	}
	slices.SortFunc(outcomes, func(a, b plan.Outcome) int { return strings.Compare(a.Cluster.Name, b.Cluster.Name) })
	return outcomes, nil
}

// planCompared plans what flotilla diff compares.
func (in inputs) planCompared(ctx context.Context) ([]plan.Outcome, error) {
	if app := in.App.Application; len(app.Spec.Components) == 0 && len(plan.Steps(app)) == 0 {
		return nil, nil // The Application is empty, as it is after its last vCluster is dropped.
	}
	_, outcomes, problems := in.planAll(ctx)
	return outcomes, in.App.Document.Locate(problems).OrNil()
}

// side returns the Application as one side of a comparison of vClusters.
func (in inputs) side(ctx context.Context) vclusterpreview.Side {
	return vclusterpreview.SideOf(in.App.Application, vclusterpreview.Render(ctx, in.Revision))
}

// sideOnHub returns the vClusters in the spec of the hub's Application or, if live is set, those that exist on the
// hub.
func (in inputs) sideOnHub(ctx context.Context, current *v1beta1.Application, live bool) (vclusterpreview.Side, error) {
	if !live || !admission.HasVClusters(current) && !admission.HasVClusters(in.App.Application) {
		return vclusterpreview.SideOf(current, in.renderOnHub(ctx, current)), nil
	}
	environments, err := vclusterpreview.ReadLive(ctx, in.Hub, client.ObjectKeyFromObject(in.App.Application))
	if apierrors.IsForbidden(err) {
		in.Warn("vClusters are compared with the hub's Application, because you may not list vclusterenvironments")
		return in.sideOnHub(ctx, current, false)
	}
	return vclusterpreview.Side{Application: current, Environments: environments}, err
}
