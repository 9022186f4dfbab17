package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/common"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
	"github.com/flotilla-oam/flotilla/internal/plan/render"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const (
	// detailRollout marks an entry of an Application's status.services as written by Flotilla.
	detailRollout = "clusterSetRollout"
	// detailFailure distinguishes an entry that has failed from one that is not healthy yet. The health
	// checks in examples/pipelines read it.
	detailFailure = "failure"
	// unreadSuffix gives an entry a name that no component has. KubeVela removes such an entry without
	// reading it, and Flotilla adds it again.
	unreadSuffix      = " (rollout)"
	maxServiceMessage = 600
)

// severity orders component states from best to worst.
var severity = []v1alpha1.ComponentState{
	v1alpha1.ComponentCompliant, v1alpha1.ComponentNotApplied, v1alpha1.ComponentNonCompliant, v1alpha1.ComponentTimeout,
}

type service = common.ApplicationComponentStatus

func isFlotillaEntry(s service) bool { return s.Details[detailRollout] != "" }

func isReadByKubeVela(s service) bool { return !strings.HasSuffix(s.Name, unreadSuffix) }

// servicesOf returns Flotilla's entries for the Application's status.services. That is where vela status
// finds health, and what KubeVela derives the phase from.
//
// KubeVela renders a component for each entry at every reconcile, and kubectl shows only the first entry. So
// each component has one entry, which names its worst cluster, and unhealthy entries come first.
func servicesOf(prepared *preparedRevision, in rollout.Input, result rollout.Result, rollouts []*v1alpha1.ClusterSetRollout, locate urlDescriber) []service {
	var components []*render.Component
	for _, planner := range prepared.planners {
		for _, c := range planner.Prepared() {
			if !slices.ContainsFunc(components, func(other *render.Component) bool { return other.Spec.Name == c.Spec.Name }) {
				components = append(components, c)
			}
		}
	}
	var services []service
	for _, c := range components {
		s, deployed := serviceOf(c.Spec.Name, in.Latest, rollouts, locate)
		if in.Clusters[s.Cluster].Sleep.Phase.Dormant() {
			s.Cluster = "" // As for an unreachable cluster, KubeVela must send it no request.
		}
		if rollback := result.Record.Run.Rollback; rollback != nil && in.LastGood != nil && deployed {
			s.Details[detailFailure] = v1alpha1.ReasonRolledBack
			// The clusters may be healthy, but they do not run what the Application specifies.
			s.Healthy, s.Message = false, fmt.Sprintf("%s was abandoned for a rollback to %s: %s", in.Latest.Name, in.LastGood.Name, rollback.Cause)
		}
		s.WorkloadHealthy, s.Message = s.Healthy, rollout.Truncate(s.Message, maxServiceMessage)
		// KubeVela would apply the PostDispatch traits of a healthy entry, and call providers while it
		// renders the component.
		inSpec := isWrittenAs(prepared.revision.Spec.Application.Spec.Components, c.Spec)
		if !inSpec || s.Healthy && (c.CallsProvider() || c.InstallsChart() || c.HasPostDispatchTrait()) {
			s.Name += unreadSuffix
		} else if c.InstallsChart() {
			// KubeVela would install the chart on the hub. With an invalid namespace it stops before that,
			// and trusts the entry.
			s.Namespace = s.Cluster + "/" + s.Namespace
		}
		if deployed {
			services = append(services, s)
		}
	}
	// An unhealthy entry that KubeVela must not read affects the phase through an entry that it does read.
	unread := slices.IndexFunc(services, func(s service) bool { return !s.Healthy && !isReadByKubeVela(s) })
	if read := slices.IndexFunc(services, isReadByKubeVela); unread >= 0 && read >= 0 && seemsHealthy(services) {
		services[read].Healthy, services[read].WorkloadHealthy = false, false
		services[read].Message += "; but " + strings.TrimSuffix(services[unread].Name, unreadSuffix) + " is not"
	}
	slices.SortStableFunc(services, func(a, b service) int {
		return cmp.Compare(strconv.FormatBool(a.Healthy), strconv.FormatBool(b.Healthy))
	})
	return services
}

// isWrittenAs reports whether the Application's own component of that name uses no definition that the planned one
// does not. KubeVela renders the former, so an override policy could otherwise hide a chart or a provider from these checks.
func isWrittenAs(written []common.ApplicationComponent, planned common.ApplicationComponent) bool {
	isDropped := func(t common.ApplicationTrait) bool {
		return !slices.ContainsFunc(planned.Traits, func(kept common.ApplicationTrait) bool { return kept.Type == t.Type })
	}
	return slices.ContainsFunc(written, func(w common.ApplicationComponent) bool {
		return w.Name == planned.Name && w.Type == planned.Type && !slices.ContainsFunc(w.Traits, isDropped)
	})
}

// seemsHealthy reports whether KubeVela will consider the Application healthy, given its services.
func seemsHealthy(services []service) bool {
	return !slices.ContainsFunc(services, func(s service) bool { return !s.Healthy && isReadByKubeVela(s) })
}

// serviceOf returns a component's entry, and false if no cluster gets the component.
func serviceOf(component string, latest *rollout.Revision, rollouts []*v1alpha1.ClusterSetRollout, locate urlDescriber) (service, bool) {
	s := service{Name: component}
	worst, healthy, asleep := -1, map[string]bool{}, map[string]bool{}
	var urls []string
	var worstCluster v1alpha1.ClusterStatus
	var failed bool
	for _, r := range rollouts {
		step := latest.Step(r.Spec.Step)
		for _, c := range r.Status.AllClusters() {
			state, gets := c.Components[component]
			if !gets || step == nil || c.Reason == v1alpha1.ReasonDeparted || c.Reason == v1alpha1.ReasonPruning {
				continue
			}
			if state == v1alpha1.ComponentAsleep {
				state, asleep[c.Name] = v1alpha1.ComponentCompliant, true
			}
			// A failed cluster must not appear healthy, even if no current component caused the failure.
			if c.State == v1alpha1.ClusterFailed && !slices.ContainsFunc(severity[1:], func(bad v1alpha1.ComponentState) bool { return hasState(c, bad) }) {
				state = v1alpha1.ComponentNonCompliant
			}
			failed = failed || c.State == v1alpha1.ClusterFailed && state != v1alpha1.ComponentCompliant
			was, seen := healthy[c.Name]
			healthy[c.Name] = state == v1alpha1.ComponentCompliant && (was || !seen)
			if url := c.URLs[component]; url != "" && !seen {
				urls = append(urls, locate(c.Name, url))
			}
			if rank := slices.Index(severity, state); rank > worst {
				worst, worstCluster, s.Details = rank, c, map[string]string{detailRollout: r.Name}
				for _, planned := range step.Placements[c.Name].Components {
					s.Namespace = planned.Namespace
				}
			}
		}
	}
	if failed {
		s.Details[detailFailure] = v1alpha1.ReasonClustersFailed
	}
	count := 0
	for cluster, is := range healthy {
		if is && !asleep[cluster] {
			count++
		}
	}
	// KubeVela sends a request to the entry's cluster, and a request that hangs would block its workers.
	if worstCluster.Reason != v1alpha1.ReasonUnreachable {
		s.Cluster = worstCluster.Name
	}
	s.Healthy, s.Message = worst == 0, fmt.Sprintf("healthy on %d of %d clusters", count, len(healthy))
	if len(asleep) > 0 {
		s.Message += fmt.Sprintf(", and asleep on %d", len(asleep))
	}
	if !s.Healthy {
		s.Message += fmt.Sprintf("; %s: %s", worstCluster.Name, worstCluster.Message)
	} else if len(urls) > 0 {
		s.Message += ": " + input.AbbreviateList(urls)
	}
	return s, worst >= 0
}

func hasState(c v1alpha1.ClusterStatus, state v1alpha1.ComponentState) bool {
	for _, has := range c.Components {
		if has == state {
			return true
		}
	}
	return false
}

// writeServices writes Flotilla's entries to status.services. It retries a conflict at once, because the
// workflow could otherwise end with out-of-date health.
func (r *Reconciler) writeServices(ctx context.Context, app *v1beta1.Application, ours []service) error {
	err := r.patchServices(ctx, app, ours)
	if !apierrors.IsConflict(err) {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		fresh := &v1beta1.Application{}
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(app), fresh); err != nil || fresh.UID != app.UID || kubevela.LatestRevision(fresh) != kubevela.LatestRevision(app) {
			return client.IgnoreNotFound(err)
		}
		return r.patchServices(ctx, fresh, ours)
	})
}

func (r *Reconciler) patchServices(ctx context.Context, app *v1beta1.Application, ours []service) error {
	written := slices.DeleteFunc(slices.Clone(app.Status.Services), func(s service) bool { return !isFlotillaEntry(s) })
	if !kubevela.WorkflowIsCurrent(app) || equality.Semantic.DeepEqual(ours, written) {
		return nil
	}
	return kubevela.TryPatchStatus(ctx, r.hub, app, func(changed *v1beta1.Application) {
		changed.Status.Services = append(ours, slices.DeleteFunc(changed.Status.Services, isFlotillaEntry)...)
		// KubeVela derives the phase from the services, but only when it reconciles.
		healthy := seemsHealthy(changed.Status.Services)
		if kubevela.WorkflowSucceeded(changed) && healthy != (changed.Status.Phase == common.ApplicationRunning) {
			kubevela.MarkWoken(changed, "healthy on every cluster: "+strconv.FormatBool(healthy))
		}
	})
}
