package node

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/ptr"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// A routeLog has every version of the Knative Services. It watches, because polling could miss a step that was repeated.
type routeLog struct {
	mu       sync.Mutex
	versions map[string][]serviceVersion
	// failedAt is when the status first showed a failed check, by the Application's revision.
	failedAt map[string]time.Time
}

type serviceVersion struct {
	at      time.Time
	service *servingv1.Service
}

// A routeStage is a period in which a revision had one share of the traffic.
type routeStage struct {
	percent int64
	// from is when the route was ready, and until is when the Service asked for another share.
	from, until time.Time
}

func (s routeStage) String() string {
	return fmt.Sprintf("%d%% from %s", s.percent, s.from.Format(time.StampMilli))
}

// watchRoutes records until the test ends.
func (f canaryFixture) watchRoutes() *routeLog {
	f.Helper()
	log := &routeLog{versions: map[string][]serviceVersion{}, failedAt: map[string]time.Time{}}
	var running sync.WaitGroup
	f.Cleanup(running.Wait)
	follow := func(server client.WithWatch, kind client.ObjectList, record func(proxyfleet.Event)) {
		stream := proxyfleet.NewStream()
		f.Must(stream.Watch(f.Context(), server, kind, client.InNamespace(user.Namespace)))
		running.Go(func() {
			if err := log.follow(f.Context(), stream, record); f.Context().Err() == nil {
				f.Error(err)
			}
		})
	}
	for _, cluster := range canaryClusters {
		follow(f.inside[cluster], &servingv1.ServiceList{}, func(e proxyfleet.Event) {
			log.versions[cluster] = append(log.versions[cluster], serviceVersion{e.At, e.Object.(*servingv1.Service)})
		})
	}
	follow(f.User.Hub, &v1alpha1.ClusterSetRolloutList{}, func(e proxyfleet.Event) {
		rollout := e.Object.(*v1alpha1.ClusterSetRollout)
		if revision := rollout.Spec.Revision; log.failedAt[revision].IsZero() && showsFailedCheck(rollout) {
			log.failedAt[revision] = e.At
		}
	})
	return log
}

func (l *routeLog) follow(ctx context.Context, stream proxyfleet.Stream, record func(proxyfleet.Event)) error {
	for {
		event, err := stream.Next(ctx)
		if err != nil {
			return err
		}
		l.mu.Lock()
		record(event)
		l.mu.Unlock()
	}
}

func showsFailedCheck(rollout *v1alpha1.ClusterSetRollout) bool {
	return slices.ContainsFunc(recordOf(rollout, rollout.Spec.Revision).Checks, func(c v1alpha1.CheckRecord) bool { return c.State == v1alpha1.CheckFailed })
}

func (l *routeLog) checkFailedAt(revision string) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failedAt[revision]
}

func (l *routeLog) of(cluster string) []serviceVersion {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.versions[cluster])
}

// stages returns the shares that a revision has had, from when a route first named it.
func (l *routeLog) stages(cluster, revision string) (stages []routeStage) {
	for _, version := range l.of(cluster) {
		service := version.service
		if len(stages) > 0 {
			last := &stages[len(stages)-1]
			if asked, _ := shareIn(service.Spec.Traffic, revision); asked != last.percent && last.until.IsZero() {
				last.until = version.at
			}
		}
		if service.Status.ObservedGeneration != service.Generation || !service.Status.GetCondition(servingv1.ServiceConditionRoutesReady).IsTrue() {
			continue
		}
		percent, named := shareIn(service.Status.Traffic, revision)
		if len(stages) == 0 && named || len(stages) > 0 && stages[len(stages)-1].percent != percent {
			stages = append(stages, routeStage{percent: percent, from: version.at})
		}
	}
	return stages
}

func shareIn(targets []servingv1.TrafficTarget, revision string) (percent int64, named bool) {
	for _, target := range targets {
		if target.RevisionName == revision {
			percent, named = percent+ptr.Deref(target.Percent, 0), true
		}
	}
	return percent, named
}

func percentsOf(stages []routeStage) (percents []int64) {
	for _, stage := range stages {
		percents = append(percents, stage.percent)
	}
	return percents
}
