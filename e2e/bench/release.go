package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/proxyfleet"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

const rolloutLimit = 90 * time.Second

var errUnfinished = fmt.Errorf("the rollout has not finished after %s", rolloutLimit)

const releaseApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s, namespace: %[2]s}
spec:
  components:
    - {name: settings, type: fleet-config, properties: {data: {version: "%[3]d"}}}
  policies:
    - {name: where, type: clusterset-topology, properties: {clusterSets: [%[4]s], namespace: %[1]s}}
  workflow:
    steps:
      - {name: ship, type: clusterset-deploy, properties: {policies: [where], rolloutStrategy: {%[5]s}}}
`

// A release is an Application that is rolled out again and again.
type release struct {
	proxyfleet.Deployment
	sets, strategy string
	version        int
}

// explain adds the rollout's status to an error, if there is one.
func (r *release) explain(ctx context.Context, err *error) {
	if *err != nil {
		*err = fmt.Errorf("%w\n%s", *err, r.Describe(ctx))
	}
}

// edit writes the next version.
func (r *release) edit(ctx context.Context) error {
	r.version++
	_, err := writeApplication(ctx, r.User, fmt.Appendf(nil, releaseApplication, r.Application, user.Namespace, r.version, r.sets, r.strategy), r.version == 1)
	return err
}

// rollOut edits the Application, and returns how long after the edit each of the given clusters had the new version,
// the soonest first. It watches the clusters themselves.
func (r *release) rollOut(ctx context.Context, clusters proxyfleet.Fleet) ([]time.Duration, error) {
	ctx, stop := context.WithTimeoutCause(ctx, rolloutLimit, errUnfinished)
	defer stop()
	stream := proxyfleet.NewStream()
	if err := proxyfleet.WatchObjects(ctx, r.User, r.Application, stream); err != nil {
		return nil, err
	}
	awaited := sets.New[string]()
	for _, c := range clusters {
		awaited.Insert("settings-" + c.Name)
	}
	began := time.Now()
	if err := r.edit(ctx); err != nil {
		return nil, err
	}

	var arrivals []time.Duration
	for awaited.Len() > 0 {
		event, err := stream.Next(ctx)
		if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		if object := event.Object.(*corev1.ConfigMap); awaited.Has(object.Name) && object.Data["version"] == fmt.Sprint(r.version) {
			awaited.Delete(object.Name)
			arrivals = append(arrivals, event.At.Sub(began))
		}
	}
	slices.Sort(arrivals)
	return arrivals, nil
}

// completeRollout is rollOut, but returns only when the whole workflow has succeeded.
func (r *release) completeRollout(ctx context.Context, clusters proxyfleet.Fleet) ([]time.Duration, error) {
	arrivals, err := r.rollOut(ctx, clusters)
	if err != nil {
		return nil, err
	}
	return arrivals, r.User.AwaitRunning(ctx, r.Application, rolloutLimit)
}

// timePast returns how long a rollout takes to reach the healthy clusters
// while others hang, or rolloutLimit if it takes longer.
func (r *release) timePast(ctx context.Context, healthy, hung proxyfleet.Fleet) (time.Duration, error) {
	arrivals, err := r.rollOut(ctx, healthy)
	if errors.Is(err, errUnfinished) {
		return rolloutLimit, nil
	} else if err != nil {
		return 0, err
	}
	return slices.Max(arrivals), errors.Join(r.awaitReason(ctx, healthy, v1alpha1.ReasonHealthy), r.expectUntouched(ctx, hung))
}

// expectUntouched checks that the hung clusters did not get the new version.
func (r *release) expectUntouched(ctx context.Context, hung proxyfleet.Fleet) error {
	objects, err := proxyfleet.Objects(ctx, r.User, r.Application)
	if err != nil {
		return err
	}
	for _, c := range hung {
		if objects[c.ObjectKey("settings")].Data["version"] == fmt.Sprint(r.version) {
			return fmt.Errorf("%s got version %d, though it should hang", c.Name, r.version)
		}
	}
	return nil
}

// awaitReason waits until the rollout reports all of the given clusters with one reason.
func (r *release) awaitReason(ctx context.Context, clusters proxyfleet.Fleet, reason string) error {
	return user.Await(ctx, rolloutLimit, func() error {
		rollout, err := r.Rollout(ctx)
		if err != nil {
			return err
		}
		for _, c := range clusters {
			reported := func(s v1alpha1.ClusterStatus) bool { return s.Name == c.Name && s.Reason == reason }
			if rollout.Status.ObservedGeneration != rollout.Generation || !slices.ContainsFunc(rollout.Status.Clusters, reported) {
				return fmt.Errorf("%s is not reported %s", c.Name, reason)
			}
		}
		return nil
	})
}
