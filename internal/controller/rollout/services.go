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
	// detailRollout marks an entry of an Application's status.services as ours.
	detailRollout = "clusterSetRollout"
	// detailFailure tells an entry that has failed from one that is not healthy yet. The health checks in examples/pipelines read it.
	detailFailure = "failure"
	// unreadSuffix gives an entry a name that is no component's. KubeVela drops it unread, and we put it back.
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

// servicesOf returns our entries for the Application's status.services, which is
// where vela status looks for health, and what KubeVela derives the phase from.
//
// KubeVela renders a component for each entry at every reconcile, and kubectl
// shows only the first. So there is one entry to a component, naming its worst
// cluster, with the unhealthy first.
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
		if rollback := result.Record.Run.Rollback; rollback != nil && in.LastGood != nil && deployed {
			s.Details[detailFailure] = v1alpha1.ReasonRolledBack
			// Healthy as it may be, what runs is not what the Application says.
			s.Healthy, s.Message = false, fmt.Sprintf("%s was given up for %s: %s", in.Latest.Name, in.LastGood.Name, rollback.Cause)
		}
		s.WorkloadHealthy, s.Message = s.Healthy, rollout.Truncate(s.Message, maxServiceMessage)
		// KubeVela applies the PostDispatch traits of a healthy entry, and its rendering calls providers.
		written := slices.ContainsFunc(prepared.revision.Spec.Application.Spec.Components, func(w common.ApplicationComponent) bool { return w.Name == c.Spec.Name })
		if !written || s.Healthy && (c.CallsProvider() || c.InstallsChart() || c.HasPostDispatchTrait()) {
			s.Name += unreadSuffix
		} else if c.InstallsChart() {
			// It would install the chart on the hub. With a namespace that cannot exist it gives up first, and believes the entry.
			s.Namespace = s.Cluster + "/" + s.Namespace
		}
		if deployed {
			services = append(services, s)
		}
	}
	// What KubeVela must not read reaches the phase through an entry that it does.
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

// seemsHealthy reports what KubeVela will make of an Application's services.
func seemsHealthy(services []service) bool {
	return !slices.ContainsFunc(services, func(s service) bool { return !s.Healthy && isReadByKubeVela(s) })
}

func serviceOf(component string, latest *rollout.Revision, rollouts []*v1alpha1.ClusterSetRollout, locate urlDescriber) (service, bool) {
	s := service{Name: component}
	worst, healthy := -1, map[string]bool{}
	var urls []string
	var culprit v1alpha1.ClusterStatus
	var failed bool
	for _, r := range rollouts {
		step := latest.Step(r.Spec.Step)
		for _, c := range r.Status.AllClusters() {
			state, gets := c.Components[component]
			if !gets || step == nil || c.Reason == v1alpha1.ReasonDeparted || c.Reason == v1alpha1.ReasonPruning {
				continue
			}
			// A cluster that has failed over something that no component of today's has must not pass for healthy.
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
				worst, culprit, s.Details = rank, c, map[string]string{detailRollout: r.Name}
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
	for _, is := range healthy {
		if is {
			count++
		}
	}
	// KubeVela sends a request to the entry's cluster, and one that hangs would tie up its workers.
	if culprit.Reason != v1alpha1.ReasonUnreachable {
		s.Cluster = culprit.Name
	}
	s.Healthy, s.Message = worst == 0, fmt.Sprintf("healthy on %d of %d clusters", count, len(healthy))
	if !s.Healthy {
		s.Message += fmt.Sprintf("; %s: %s", culprit.Name, culprit.Message)
	} else if len(urls) > 0 {
		s.Message += ": " + input.SomeNames(urls)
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

// writeServices tries again at once after a conflict, or the workflow could end with the health of a moment ago.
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
		// KubeVela derives the phase from the services, but only when it looks.
		healthy := seemsHealthy(changed.Status.Services)
		if kubevela.WorkflowSucceeded(changed) && healthy != (changed.Status.Phase == common.ApplicationRunning) {
			kubevela.MarkWoken(changed, "healthy on every cluster: "+strconv.FormatBool(healthy))
		}
	})
}
