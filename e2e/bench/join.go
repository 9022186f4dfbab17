package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"

	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/workflow"
)

const (
	joinSamples = 5
	firstPort   = 7443
	// backedOff is how long a step waits before its endpoint opens. KubeVela then
	// polls it so rarely that only Flotilla's wake can meet the target.
	backedOff = 15 * time.Second
)

const joinApplication = `apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: %[1]s}
spec:
  components: []
  workflow:
    steps:
      - {name: join, type: join-cluster, properties: {name: %[1]s, kubeconfigSecretRef: {name: %[1]s}}}
      - {name: next, type: print-message-in-status, properties: {message: joined}}
`

var begun = []string{string(workflowv1alpha1.WorkflowStepPhaseRunning), string(workflowv1alpha1.WorkflowStepPhaseSucceeded)}

// measureJoins joins the hub's own API server, under new names, through
// endpoints that start to accept connections at a known moment.
func measureJoins(ctx context.Context, u *user.User) ([]measure, error) {
	joined, next := measure{name: "endpoint reachable -> joined"}, measure{name: "joined -> next step starts"}
	for i := range joinSamples {
		opened, usable, started, err := joinOnce(ctx, u, fmt.Sprint("bench-", i), firstPort+i)
		if err != nil {
			return nil, err
		}
		joined.samples, next.samples = append(joined.samples, usable.Sub(opened)), append(next.samples, started.Sub(usable))
	}
	return []measure{joined, next}, nil
}

func joinOnce(ctx context.Context, u *user.User, name string, port int) (opened, usable, started time.Time, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	timeline, endpoint, err := startJoin(ctx, u, name, port)
	if err != nil {
		return opened, usable, started, err
	}
	opened = time.Now()
	if err := endpoint.Open(ctx); err != nil {
		return opened, usable, started, err
	}
	usable, joinErr := reached(ctx, timeline, user.SubjectRegistration+name, user.StateUsable)
	started, nextErr := reached(ctx, timeline, user.SubjectStep+"next", begun...)
	_, err = u.Run(ctx, "kubectl", "delete", "application", name)
	return opened, usable, started, errors.Join(joinErr, nextErr, err)
}

// startJoin returns when the step has long been waiting for its endpoint.
func startJoin(ctx context.Context, u *user.User, name string, port int) (*user.Timeline, user.LateEndpoint, error) {
	config, err := u.Kubeconfig("hub")
	if err != nil {
		return nil, user.LateEndpoint{}, err
	}
	endpoint, err := user.NewLateEndpoint(config, port)
	if err != nil {
		return nil, endpoint, err
	}
	timeline, err := u.Follow(ctx, name, nil)
	if err = errors.Join(err, u.StoreKubeconfig(ctx, name, config)); err != nil {
		return nil, endpoint, err
	}
	if _, err := u.RunOn(ctx, fmt.Sprintf(joinApplication, name), "vela", "up"); err != nil {
		return nil, endpoint, err
	}
	return timeline, endpoint, user.Await(ctx, time.Minute, func() error {
		app, err := u.Application(ctx, name)
		if step := workflow.Statuses(app)["join"]; err == nil && step.LastExecuteTime.Sub(step.FirstExecuteTime.Time) < backedOff {
			err = errors.New(user.Describe(app))
		}
		return err
	})
}
