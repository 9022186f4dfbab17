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
	// Both maps are by whether a request is a dry run. The requests are oldest first.
	limit, newer := map[bool]int{false: maxAnsweredRequests, true: maxAnsweredDryRuns}, map[bool]int{}
	for _, request := range requests {
		newer[request.Spec.DryRun]++
	}
	var errs []error
	for _, request := range requests {
		dryRun := request.Spec.DryRun
		newer[dryRun]--
		if answer, answered := answers[request.UID]; answered {
			request.Status = answer
			errs = append(errs, client.IgnoreNotFound(r.hub.Status().Update(ctx, request)))
		} else if !isUnanswered(request) && newer[dryRun] >= limit[dryRun] {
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
			answers[request.UID] = v1alpha1.RolloutRequestStatus{
				Answer:  v1alpha1.AnswerRefused,
				Message: fmt.Sprintf("Application %q %s", request.Spec.Application, why),
			}
		}
	}
	return r.writeAnswers(ctx, seen.requests, answers)
}

// oldestUnanswered returns the UID of the oldest unanswered request for an action, or "".
func oldestUnanswered(requests []*v1alpha1.RolloutRequest, action v1alpha1.Action) types.UID {
	for _, r := range requests {
		if isUnanswered(r) && r.Spec.Action == action {
			return r.UID
		}
	}
	return ""
}
