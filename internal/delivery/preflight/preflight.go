package preflight

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/delivery"
	"github.com/flotilla-oam/flotilla/internal/fleet"
	"github.com/flotilla-oam/flotilla/internal/fleet/gateway"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/plan"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const concurrentClusters = 32

// A Check is the preflight of one revision.
type Check struct {
	Hub      delivery.Hub
	Client   client.Client
	Revision *v1beta1.ApplicationRevision
	// Options supply the revision's charts.
	Options []plan.Option
	// Registered are the hub's clusters. Fleet also has those that the Application will create.
	Registered fleet.Inventory
	Fleet      fleet.Fleet
}

// A Result has the answers of all clusters.
type Result struct {
	Problems input.Problems
	// Checked counts the clusters that were fully checked. Unchecked lists the others, sorted by name.
	Checked   int
	Unchecked []Unchecked
	// Warnings describe where the caller's rights may make the result differ from the controller's.
	Warnings []string
}

// Unchecked is a cluster that could not be checked. The controller would not wait for its preflight either.
type Unchecked struct {
	Cluster string `json:"cluster"`
	Reason  string `json:"reason"`
}

// A run is the state of one call of Check.Run.
type run struct {
	Check
	app        *v1beta1.Application
	key        []byte
	steps      []*rollout.Step
	registered fleet.Fleet
	// target has every field set except the cluster.
	target      delivery.Target
	inventories map[string]v1alpha1.ClusterInventorySpec
	warnings    []string
}

// A clusterResult is the result for one cluster. It is complete only if unchecked is empty.
type clusterResult struct {
	problems  input.Problems
	unchecked string
}

// Run runs the preflight, and changes nothing. It returns an error if the caller
// cannot run it, for example because of missing rights.
func (c Check) Run(ctx context.Context) (Result, error) {
	r := &run{Check: c, app: &c.Revision.Spec.Application, key: delivery.NewKey(), registered: c.Registered.Fleet()}
	clusters, problems, err := r.plan(ctx)
	if err != nil || len(problems) > 0 {
		return Result{Problems: problems}, err
	}
	if err := errors.Join(r.chooseTarget(ctx), r.readInventories(ctx)); err != nil {
		return Result{}, err
	}
	results := make([]clusterResult, len(clusters))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentClusters)
	for i, cluster := range clusters {
		group.Go(func() (err error) {
			results[i], err = r.checkCluster(groupCtx, cluster)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	result := Result{Warnings: r.warnings}
	for i, v := range results {
		if result.Problems = append(result.Problems, v.problems...); v.unchecked != "" {
			result.Unchecked = append(result.Unchecked, Unchecked{clusters[i], v.unchecked})
		} else {
			result.Checked++
		}
	}
	result.Problems = result.Problems.Grouped()
	return result, ctx.Err()
}

// plan fills in the steps, and returns the clusters that they select.
func (r *run) plan(ctx context.Context) (clusters []string, problems input.Problems, err error) {
	planners := plan.Planners(r.Revision, r.Options...)
	if len(planners) == 0 {
		return nil, nil, errors.New("only clusterset-deploy steps have a preflight, and the Application has none; leave out --server")
	}
	inventory := fleet.Inventory{Sets: r.Registered.Sets, CRDs: r.Fleet.CRDs}
	for _, name := range r.Fleet.Names() {
		cluster, _ := r.Fleet.Get(name)
		inventory.Clusters = append(inventory.Clusters, cluster)
	}
	revision, err := delivery.Plan(ctx, r.app, planners, inventory, r.key)
	if err != nil {
		return nil, nil, err
	}
	r.steps = revision.Steps
	for _, step := range r.steps {
		clusters, problems = slices.AppendSeq(clusters, maps.Keys(step.Placements)), append(problems, step.Problems...)
	}
	slices.Sort(clusters)
	return slices.Compact(clusters), problems.Grouped(), nil
}

func (r *run) readInventories(ctx context.Context) error {
	var list v1alpha1.ClusterInventoryList
	switch err := r.Client.List(ctx, &list, client.InNamespace(r.app.Namespace), client.MatchingLabels{v1alpha1.LabelApplication: r.app.Name}); {
	case apierrors.IsForbidden(err):
		r.warn("objects that would not change are tried too, because you may not list clusterinventories in namespace %q", r.app.Namespace)
	case err != nil:
		return fmt.Errorf("cannot list what is deployed: %w", err)
	}
	r.inventories = map[string]v1alpha1.ClusterInventorySpec{}
	for _, inventory := range list.Items {
		r.inventories[inventory.Spec.Cluster] = inventory.Spec
	}
	return nil
}

func (r *run) warn(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

// checkCluster dry-runs one cluster's steps in order. Each step assumes that the
// earlier ones are about to be deployed.
func (r *run) checkCluster(ctx context.Context, cluster string) (clusterResult, error) {
	if _, registered := r.registered.Get(cluster); !registered {
		return clusterResult{unchecked: "the Application has not created or joined it yet"}, nil
	}
	if err := r.checkGatewayRights(ctx, cluster); err != nil {
		return clusterResult{}, err
	}
	// A cluster that forbids the ping is reachable, and the dry runs will show what it refuses.
	if err := gateway.Ping(ctx, r.Hub.ConfigAs(fleet.Hub, r.target.Identity), cluster); err != nil && !apierrors.IsForbidden(err) {
		return clusterResult{unchecked: "it does not answer: " + err.Error()}, nil
	}
	target := r.target
	target.Cluster = cluster
	syncer, err := delivery.NewSyncer(r.Hub, target, r.key)
	if err != nil {
		return clusterResult{}, err
	}
	var v clusterResult
	inventory := r.inventories[cluster]
	for _, step := range r.steps {
		components := step.Placements[cluster].Components
		refusals, err := syncer.DryRun(ctx, inventory, components)
		if err != nil {
			v.unchecked = "it could not check " + err.Error()
		}
		for _, refusal := range refusals {
			p := r.problemFor(refusal)
			p.Clusters = []string{cluster}
			v.problems = append(v.problems, p)
		}
		inventory = rollout.Put(inventory, components, time.Now())
	}
	return v, nil
}

// problemFor converts a refusal to a problem that points at its component in the Application.
func (r *run) problemFor(refusal delivery.Refusal) input.Problem {
	at := field.NewPath("spec", "components")
	// A component that only an override policy adds is not in this list.
	if i := slices.IndexFunc(r.app.Spec.Components, func(c common.ApplicationComponent) bool { return c.Name == refusal.Component }); i >= 0 {
		at = at.Index(i)
	}
	return input.Problem{Path: at.String(), Object: refusal.Object, Message: refusal.Reason}
}
