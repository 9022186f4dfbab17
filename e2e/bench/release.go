package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/lab/fleet"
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
	fleet.Deployment
	sets, strategy string
	version        int
}

// A turn is when, after the edit, a cluster's child got its spec and was healthy with it.
type turn struct {
	cluster           string
	started, finished time.Duration
}

func lastFinished(turns []turn) time.Duration {
	return slices.MaxFunc(turns, func(a, b turn) int { return cmp.Compare(a.finished, b.finished) }).finished
}

// explain adds the rollout's status to an error, if there is one.
func (r *release) explain(ctx context.Context, err *error) {
	if *err != nil {
		*err = fmt.Errorf("%w\n%s", *err, r.Describe(ctx))
	}
}

// edit writes the next version. It runs no command, whose start-up would be in
// both terms of a ratio and so shrink it.
func (r *release) edit(ctx context.Context) error {
	r.version++
	text, err := yaml.YAMLToJSON(fmt.Appendf(nil, releaseApplication, r.Application, user.Namespace, r.version, r.sets, r.strategy))
	app := &v1beta1.Application{}
	if err = errors.Join(err, yaml.Unmarshal(text, app)); err != nil {
		return err
	}
	if r.version == 1 {
		return r.User.Hub.Create(ctx, app)
	}
	return r.User.Hub.Patch(ctx, app, client.RawPatch(types.MergePatchType, text))
}

// rollOut edits the Application and returns the turns of some clusters, in the
// order that they started, as one watch of the children saw them.
func (r *release) rollOut(ctx context.Context, clusters fleet.Fleet) ([]turn, error) {
	before, err := r.Generations(ctx)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeoutCause(ctx, rolloutLimit, errUnfinished)
	defer stop()
	stream := fleet.NewStream()
	if err := r.WatchChildren(ctx, stream); err != nil {
		return nil, err
	}
	began := time.Now()
	if err := r.edit(ctx); err != nil {
		return nil, err
	}

	var turns []turn
	for left := len(clusters); left > 0; {
		event, err := stream.Next(ctx)
		if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		child := event.Object.(*v1beta1.Application)
		name := fleet.ClusterOf(child)
		if child.Generation <= before[name] || !slices.ContainsFunc(clusters, func(c fleet.Cluster) bool { return c.Name == name }) {
			continue
		}
		i := slices.IndexFunc(turns, func(t turn) bool { return t.cluster == name })
		if i < 0 {
			i, turns = len(turns), append(turns, turn{cluster: name, started: event.At.Sub(began)})
		}
		if turns[i].finished == 0 && fleet.Finished(child) {
			turns[i].finished = event.At.Sub(began)
			left--
		}
	}
	return turns, nil
}

// completeRollout is rollOut, but returns only when the whole workflow has succeeded.
func (r *release) completeRollout(ctx context.Context, clusters fleet.Fleet) ([]turn, error) {
	turns, err := r.rollOut(ctx, clusters)
	if err != nil {
		return nil, err
	}
	return turns, errors.Join(r.User.AwaitRunning(ctx, r.Application, rolloutLimit), r.expectVersion(ctx, clusters, nil))
}

// timePast returns how long a rollout takes to finish on the healthy clusters
// while others hang, or rolloutLimit if it takes longer.
func (r *release) timePast(ctx context.Context, healthy, hung fleet.Fleet) (time.Duration, error) {
	turns, err := r.rollOut(ctx, healthy)
	if errors.Is(err, errUnfinished) {
		return rolloutLimit, nil
	} else if err != nil {
		return 0, err
	}
	return lastFinished(turns), errors.Join(r.awaitReason(ctx, healthy, v1alpha1.ReasonHealthy), r.expectVersion(ctx, healthy, hung))
}

// expectVersion makes sure that what was timed did happen on the clusters.
func (r *release) expectVersion(ctx context.Context, on, notOn fleet.Fleet) error {
	objects, err := fleet.Objects(ctx, r.User, r.Application)
	if err != nil {
		return err
	}
	for i, c := range slices.Concat(on, notOn) {
		if has := objects[c.ObjectKey("settings")].Data["version"]; (has == fmt.Sprint(r.version)) != (i < len(on)) {
			return fmt.Errorf("%s has version %q after the rollout of version %d", c.Name, has, r.version)
		}
	}
	return nil
}

// awaitReason waits until the rollout reports all of some clusters with one reason.
func (r *release) awaitReason(ctx context.Context, clusters fleet.Fleet, reason string) error {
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
