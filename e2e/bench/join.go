package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	workflowv1alpha1 "github.com/kubevela/workflow/api/v1alpha1"
	"k8s.io/apimachinery/pkg/util/wait"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
	"github.com/flotilla-oam/flotilla/internal/kubevela"
)

const (
	joinSamples = 5
	nameSamples = 3
	firstPort   = 7443
	// backedOff is how long a step waits before its endpoint opens. By then KubeVela polls the step so rarely that the
	// target can be met only if Flotilla triggers a reconcile.
	backedOff = 15 * time.Second
	// unresolvedFor is how long a join tries to resolve its endpoint's name before the name is published.
	unresolvedFor = 30 * time.Second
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
// endpoints that start to accept connections, or to resolve, at a known moment.
func measureJoins(ctx context.Context, u *user.User) ([]measure, error) {
	joined, next := measure{name: "endpoint reachable -> joined"}, measure{name: "joined -> next step starts"}
	for i := range joinSamples {
		opened, usable, started, err := joinOnce(ctx, u, fmt.Sprint("bench-", i), firstPort+i)
		if err != nil {
			return nil, err
		}
		joined.samples, next.samples = append(joined.samples, usable.Sub(opened)), append(next.samples, started.Sub(usable))
	}
	named := measure{name: "a late name resolves on the hub -> joined"}
	for i := range nameSamples {
		took, err := joinByLateName(ctx, u, fmt.Sprint("bench-name-", i))
		if err != nil {
			return nil, err
		}
		named.samples = append(named.samples, took)
	}
	return []measure{joined, next, named}, nil
}

func joinOnce(ctx context.Context, u *user.User, name string, port int) (opened, usable, started time.Time, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	config, err := u.Kubeconfig("hub")
	if err != nil {
		return opened, usable, started, err
	}
	endpoint, err := user.NewLateEndpoint(config, port)
	if err != nil {
		return opened, usable, started, err
	}
	timeline, err := startJoin(ctx, u, name, config)
	if err != nil {
		return opened, usable, started, err
	}
	if err := awaitBackoff(ctx, u, name); err != nil {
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

// joinByLateName returns the time from when the hub first resolves a cluster's name until the cluster is joined.
func joinByLateName(ctx context.Context, u *user.User, name string) (time.Duration, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	config, err := u.Kubeconfig("hub")
	if err != nil {
		return 0, err
	}
	host := fmt.Sprintf("%s-%d.lab.test", name, time.Now().Unix()) // Names that an earlier run published still resolve.
	late, err := user.NewLateName(config, host)
	if err != nil {
		return 0, err
	}
	timeline, err := startJoin(ctx, u, name, config)
	if err != nil {
		return 0, err
	}
	asking, err := reached(ctx, timeline, user.SubjectRegistration+name, string(v1alpha1.StageDNS))
	if err != nil {
		return 0, err
	}
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-time.After(time.Until(asking.Add(unresolvedFor))):
	}
	// Counting from the last failed lookup overstates Flotilla's delay, and never understates it.
	denied := time.Now()
	if err := u.Publish(late); err != nil {
		return 0, err
	}
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		asked := time.Now()
		_, err := net.DefaultResolver.LookupHost(ctx, host)
		if err != nil {
			denied = asked
		}
		return err == nil, nil
	}); err != nil {
		return 0, fmt.Errorf("%s does not resolve: %w", host, err)
	}
	usable, joinErr := reached(ctx, timeline, user.SubjectRegistration+name, user.StateUsable)
	_, err = u.Run(ctx, "kubectl", "delete", "application", name)
	return usable.Sub(denied), errors.Join(joinErr, err)
}

func startJoin(ctx context.Context, u *user.User, name string, config *clientcmdapi.Config) (*user.Timeline, error) {
	timeline, err := u.Follow(ctx, name, nil)
	if err = errors.Join(err, u.StoreKubeconfig(ctx, name, config)); err != nil {
		return nil, err
	}
	_, err = u.RunOn(ctx, fmt.Sprintf(joinApplication, name), "vela", "up")
	return timeline, err
}

// awaitBackoff returns once KubeVela has been polling an Application's join for backedOff.
func awaitBackoff(ctx context.Context, u *user.User, name string) error {
	return user.Await(ctx, time.Minute+backedOff, func() error {
		app, err := u.Application(ctx, name)
		if err != nil {
			return err
		}
		if step := kubevela.CurrentStepStatuses(app)["join"]; step.LastExecuteTime.Sub(step.FirstExecuteTime.Time) < backedOff {
			return errors.New(user.Describe(app))
		}
		return nil
	})
}
