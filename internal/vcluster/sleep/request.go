package sleep

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// Request asks a vCluster to sleep or to wake, and returns its environment.
func Request(ctx context.Context, hub client.Client, name string, request v1alpha1.SleepRequest) (*v1alpha1.VClusterEnvironment, error) {
	env := &v1alpha1.VClusterEnvironment{}
	switch err := hub.Get(ctx, client.ObjectKey{Name: name}, env); {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, fmt.Errorf("the hub has no vCluster %q, and only a vCluster can sleep; see flotilla cluster list", name)
	case err != nil:
		return nil, fmt.Errorf("cannot read vCluster %s: %w", name, err)
	case env.DeletionTimestamp != nil:
		return nil, fmt.Errorf("vCluster %s is being deleted", name)
	}
	if err := CheckVolumes(env.Spec.Values); err != nil && request.Asleep {
		return nil, fmt.Errorf("vCluster %s cannot sleep: %w", name, err)
	}
	before := env.DeepCopy()
	env.SetSleepRequest(request)
	if err := hub.Patch(ctx, env, client.MergeFrom(before)); err != nil {
		return nil, fmt.Errorf("cannot record the request on vCluster %s: %w", name, err)
	}
	return env, nil
}

// Await waits until a vCluster is asleep, or awake and ready. It calls report whenever what it waits for changes.
func Await(ctx context.Context, hub client.Reader, name string, asleep bool, report func(waitingFor string)) error {
	var last string
	err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		waitingFor, err := readProgress(ctx, hub, name, asleep)
		if waitingFor != "" && waitingFor != last {
			last = waitingFor
			report(last)
		}
		return waitingFor == "", err
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("stopped waiting for vCluster %s, but the request still holds; it was at %s: %w", name, last, context.Cause(ctx))
	}
	return err
}

// readProgress returns what a request waits for, or "" once it has been carried out.
func readProgress(ctx context.Context, hub client.Reader, name string, asleep bool) (string, error) {
	env, registration := &v1alpha1.VClusterEnvironment{}, &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := hub.Get(ctx, client.ObjectKey{Name: name}, env); err != nil {
		return "", fmt.Errorf("cannot read vCluster %s: %w", name, err)
	}
	if err := hub.Get(ctx, client.ObjectKey{Name: name}, registration); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("cannot read the ClusterRegistration %s: %w", name, err)
	}
	state := registration.SleepState()
	phase, stage := state.Phase, env.Status.Stage
	refusal, refused := env.Refusal()
	switch request := env.SleepRequest(); {
	case env.DeletionTimestamp != nil:
		return "", fmt.Errorf("vCluster %s is being deleted", name)
	case request != nil && request.Asleep != asleep:
		return "", fmt.Errorf("someone has since made the opposite request for vCluster %s", name)
	case asleep && state.Problem != "" && request != nil && !request.Time.After(state.GaveUpAt):
		return "", fmt.Errorf("vCluster %s could not fall asleep, and stays awake for now: %s", name, state.Problem)
	// The stage does not change while the spec is invalid.
	case asleep && phase == v1alpha1.PhaseAsleep && (stage == v1alpha1.StageAsleep || refused):
		return "", nil
	case !asleep && !phase.Dormant() && stage == v1alpha1.StageReady:
		return "", nil
	case refused && !phase.Dormant():
		return "", fmt.Errorf("vCluster %s is awake, but not ready, because its spec is invalid: %s", name, refusal)
	case env.Status.Failed:
		return "", fmt.Errorf("vCluster %s has failed at the stage %s: %s", name, stage, env.Status.Message)
	case stage == v1alpha1.StageReady && asleep && !phase.Dormant():
		if users := keptAwakeBy(ctx, hub, name); len(users) > 0 {
			return "Ready: it stays awake for the rollout of " + input.AbbreviateList(users), nil
		}
		return "Ready: waiting for Flotilla's controller", nil
	}
	return stage + ": " + env.Status.Message, nil
}

// keptAwakeBy returns the Applications that have work on a vCluster, as far as the caller may see them.
func keptAwakeBy(ctx context.Context, hub client.Reader, name string) []string {
	var rollouts v1alpha1.ClusterSetRolloutList
	_ = hub.List(ctx, &rollouts) // Without the list, the message only says less.
	var users []string
	for _, r := range rollouts.Items {
		if slices.Contains(r.Status.KeepsAwake, name) {
			users = append(users, r.Namespace+"/"+r.Spec.Application)
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}
