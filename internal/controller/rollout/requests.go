package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// An Application keeps this many answered requests. The answer to a dry run is large and soon out of date.
const (
	maxAnsweredRequests = 50
	maxAnsweredDryRuns  = 5
)

func isUnanswered(r *v1alpha1.RolloutRequest) bool { return r.Status.Answer == "" }

func (r *Reconciler) answerRequests(ctx context.Context, seen *appObjects, state *appState, access access, in rollout.Input, result rollout.Result) error {
	in.Record = result.Record
	for _, request := range seen.requests {
		if request.Spec.DryRun && slices.ContainsFunc(in.Application.Requests, func(due rollout.Request) bool { return due.UID == request.UID }) {
			r.startDryRun(ctx, seen.app, state, access, in, request.DeepCopy())
		}
	}
	return r.writeAnswers(ctx, seen.requests, result.Answers)
}

// writeAnswers writes the answers to their requests, and deletes the oldest answered requests beyond the limits.
func (r *Reconciler) writeAnswers(ctx context.Context, requests []*v1alpha1.RolloutRequest, answers map[types.UID]v1alpha1.RolloutRequestStatus) error {
	var errs []error
	room := map[bool]int{false: maxAnsweredRequests, true: maxAnsweredDryRuns}
	for _, request := range requests {
		room[request.Spec.DryRun]--
	}
	for _, request := range requests {
		room[request.Spec.DryRun]++
		if answer, answered := answers[request.UID]; answered {
			request.Status = answer
			errs = append(errs, client.IgnoreNotFound(r.hub.Status().Update(ctx, request)))
		} else if !isUnanswered(request) && room[request.Spec.DryRun] <= 0 {
			errs = append(errs, client.IgnoreNotFound(r.hub.Delete(ctx, request)))
		}
	}
	return errors.Join(errs...)
}

// refuseRequests refuses the unanswered requests of an Application that has no rollout.
func (r *Reconciler) refuseRequests(ctx context.Context, seen *appObjects) error {
	why := "does not exist, is being deleted or has no revision yet"
	if seen.app != nil && seen.app.DeletionTimestamp == nil && !hasDeployStep(seen.app) {
		why = "has no clusterset-deploy step"
	}
	answers := map[types.UID]v1alpha1.RolloutRequestStatus{}
	for _, request := range seen.requests {
		if isUnanswered(request) {
			answers[request.UID] = v1alpha1.RolloutRequestStatus{Answer: v1alpha1.AnswerRefused, Message: fmt.Sprintf("Application %q %s", request.Spec.Application, why)}
		}
	}
	return r.writeAnswers(ctx, seen.requests, answers)
}
