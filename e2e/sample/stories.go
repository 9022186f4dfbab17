package sample

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// The Applications, by the state that they stay in.
var (
	Healthy          = client.ObjectKey{Namespace: "shop", Name: "catalog"}
	UnderWay         = client.ObjectKey{Namespace: "shop", Name: "storefront"}
	AwaitingApproval = client.ObjectKey{Namespace: "payments", Name: "checkout"}
	RolledBack       = client.ObjectKey{Namespace: "payments", Name: "billing"}
	Drifted          = client.ObjectKey{Namespace: "platform", Name: "search"}
	Unreachable      = client.ObjectKey{Namespace: "platform", Name: "edge-cache"}
)

// A story is what happens to an Application after its first revision has completed.
type story struct {
	application client.ObjectKey
	state       string
	then        func(*sample, context.Context, client.ObjectKey) error
}

var stories = []story{
	{UnderWay, "under way", (*sample).shiftTraffic},
	{AwaitingApproval, "waiting for approval", editUntil(v1alpha1.ReasonAwaitingApproval)},
	{RolledBack, "rolled back", editUntil(v1alpha1.ReasonRolledBack)},
	{Drifted, "drifted", (*sample).drift},
	{Unreachable, "unreachable", (*sample).disconnect},
	{Healthy, "healthy", editUntil(v1alpha1.ReasonHealthy)},
	{client.ObjectKey{Namespace: "shop", Name: "recommendations"}, "healthy", nil},
}

func (s *sample) play(ctx context.Context, member client.Client, story story) error {
	app := story.application
	if err := errors.Join(createNamespace(ctx, s.Hub, app.Namespace), createNamespace(ctx, member, app.Namespace)); err != nil {
		return err
	}
	if err := s.release(ctx, app, 1); err != nil {
		return err
	}
	if err := s.await(ctx, app, hasCompleted); err != nil || story.then == nil {
		return err
	}
	return story.then(s, ctx, app)
}

func editUntil(reason string) func(*sample, context.Context, client.ObjectKey) error {
	return func(s *sample, ctx context.Context, app client.ObjectKey) error {
		if err := s.release(ctx, app, 2); err != nil {
			return err
		}
		return s.await(ctx, app, hasReason(reason))
	}
}

// shiftTraffic promotes the second revision through staging, and leaves the first clusters of prod-eu at 50%.
func (s *sample) shiftTraffic(ctx context.Context, app client.ObjectKey) error {
	if err := s.release(ctx, app, 2); err != nil {
		return err
	}
	for _, step := range []trafficStep{{"staging", 10}, {"staging", 50}, {"prod-eu", 10}} {
		if err := s.await(ctx, app, step.isReached); err != nil {
			return err
		}
		if _, err := s.Run(ctx, "flotilla", "promote", app.Name, "--namespace="+app.Namespace); err != nil {
			return err
		}
	}
	return s.await(ctx, app, trafficStep{"prod-eu", 50}.isReached)
}

type trafficStep struct {
	wave    string
	percent int32
}

// isReached waits for as many clusters as the Application's maxConcurrency, with their checks passed.
func (step trafficStep) isReached(r *v1alpha1.ClusterSetRollout) error {
	const maxConcurrency = 4
	waiting := 0
	for _, c := range r.Status.AllClusters() {
		checking := slices.ContainsFunc(c.Checks, func(check v1alpha1.CheckStatus) bool { return check.State != v1alpha1.CheckPassed })
		if c.Wave == step.wave && c.Traffic != nil && c.Traffic.Percent == step.percent && c.Traffic.NextStepAt != nil && !checking {
			waiting++
		}
	}
	if waiting < maxConcurrency {
		return fmt.Errorf("%d clusters of %s wait at %d%%, want %d", waiting, step.wave, step.percent, maxConcurrency)
	}
	return nil
}

func (s *sample) drift(ctx context.Context, app client.ObjectKey) error {
	if err := s.editByHand(ctx); err != nil {
		return err
	}
	return s.await(ctx, app, func(r *v1alpha1.ClusterSetRollout) error {
		if len(r.Status.Drift) == 0 {
			return errors.New("no drift is reported")
		}
		return nil
	})
}

func (s *sample) editByHand(ctx context.Context) error {
	_, err := s.Run(ctx, "kubectl", "--context="+memberName, "--namespace="+DriftedCluster,
		"patch", "configmap", Drifted.Name, `--patch={"data": {"logLevel": "debug"}}`)
	return err
}

func (s *sample) disconnect(ctx context.Context, app client.ObjectKey) error {
	s.proxies[UnreachableCluster].Disconnect()
	return s.await(ctx, app, func(r *v1alpha1.ClusterSetRollout) error {
		if !slices.ContainsFunc(r.Status.AllClusters(), func(c v1alpha1.ClusterStatus) bool { return c.Reason == v1alpha1.ReasonUnreachable }) {
			return errors.New("no cluster is reported unreachable")
		}
		return nil
	})
}
