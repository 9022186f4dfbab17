package rollout

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/input"
)

// An answer is the response to a request. It is empty if the request cannot be answered yet.
type answer = v1alpha1.RolloutRequestStatus

func accept(format string, args ...any) answer {
	return answer{Answer: v1alpha1.AnswerAccepted, Message: fmt.Sprintf(format, args...)}
}

func refuse(format string, args ...any) answer {
	return answer{Answer: v1alpha1.AnswerRefused, Message: fmt.Sprintf(format, args...)}
}

// answerRequests applies each new request to the record, and stores its answer there.
func (d *decision) answerRequests() {
	record, requests := &d.Record, d.Application.Requests
	maps.DeleteFunc(record.Answers, func(uid types.UID, _ answer) bool {
		return !slices.ContainsFunc(requests, func(r Request) bool { return r.UID == uid })
	})
	for _, r := range requests {
		if _, answered := record.Answers[r.UID]; answered || r.DryRun {
			continue
		}
		a := d.answer(r)
		if a.Answer == v1alpha1.AnswerAccepted {
			record.recordAction(r.RolloutRequestSpec, d.Now)
			record.Sequence++
		}
		if a.Answer != "" {
			record.Answers[r.UID] = a
		}
	}
}

// readyAnswers returns the answers that may be written. The answer to a cluster's pause waits until writes to
// the cluster have really stopped.
func (d *decision) readyAnswers() map[types.UID]answer {
	due := maps.Clone(d.Record.Answers)
	for _, r := range d.Application.Requests {
		if d.pauseIsPending(r) {
			delete(due, r.UID)
		}
	}
	return due
}

func (d *decision) answer(r Request) answer {
	switch {
	case d.Latest == nil:
		return refuse("Application %q does not exist, is being deleted or has no revision yet", r.Application)
	case !d.meets(r.Precondition):
		return d.refuseOutdated(r)
	case r.Action == v1alpha1.ActionPause && r.Cluster != "":
		return d.pauseCluster(r.Cluster, r.User)
	case r.Action == v1alpha1.ActionResume && r.Cluster != "":
		return d.resumeCluster(r.Cluster)
	case r.Action == v1alpha1.ActionResume:
		return d.resume()
	case len(d.steps) == 0 && r.Action != v1alpha1.ActionPrune && r.Action != v1alpha1.ActionBypass:
		return refuse("Application %q has no clusterset-deploy step", r.Application)
	case r.Action == v1alpha1.ActionPause:
		d.Record.PausedBy = r.User
		return accept("paused; no further cluster starts until flotilla resume %s", r.Application)
	case r.Revision != d.Latest.Name:
		return refuse("the request is for revision %s, but the latest is %s; review that revision, and ask again", r.Revision, d.Latest.Name)
	case r.Action == v1alpha1.ActionApprove:
		return d.approve(r.Set)
	case r.Action == v1alpha1.ActionRetry && d.Record.Run.Restart.failed():
		return d.retryRestart(r.Cluster)
	case r.Action == v1alpha1.ActionRetry:
		return d.retry(r.Cluster)
	case r.Action == v1alpha1.ActionPrune:
		return d.requestPrune(r.Cluster)
	case r.Action == v1alpha1.ActionRestart:
		return d.requestRestart(r)
	case r.Action == v1alpha1.ActionPromote:
		return d.promote(r)
	case r.Action == v1alpha1.ActionBypass:
		return d.bypass()
	case r.To != "":
		return d.rollBackTo(r.To, r.User)
	}
	return d.rollBackToLastGood(r.User)
}

// approve approves a set for the unfinished restart if there is one, and otherwise for the latest revision.
func (d *decision) approve(set string) answer {
	revision, approved, subject := d.Latest, &d.Record.Run.Approved, "revision"
	if restart := d.Record.Run.Restart; restart.unfinished() {
		revision, approved, subject = d.desiredRevision(), &restart.Approved, "the restart of revision"
	}
	var gates []string
	for _, s := range revision.Steps {
		gates = append(gates, s.ApproveBefore...)
	}
	if !slices.Contains(gates, set) {
		return refuse("set %q is not listed in approveBefore by any step of revision %s%s", set, revision.Name, input.Suggest(set, gates))
	}
	if !slices.Contains(*approved, set) {
		*approved = append(*approved, set)
	}
	return accept("approved set %s for %s %s", set, subject, revision.Name)
}

func (d *decision) requestPrune(cluster string) answer {
	run := &d.Record.Run
	var departed []string
	for _, name := range slices.Sorted(maps.Keys(d.Clusters)) {
		if dep, _ := d.departureOf(name); dep.removable() {
			departed = append(departed, name)
		}
	}
	switch {
	case !run.Completed:
		return refuse("revision %s has not completed, and a rollback may need the departed clusters; prune after a revision has completed", d.Latest.Name)
	case cluster != "" && !slices.Contains(departed, cluster):
		return refuse("cluster %q has not departed, or has nothing left to prune%s", cluster, input.Suggest(cluster, departed))
	case len(departed) == 0:
		return refuse("no cluster has departed, or has anything left to prune")
	case cluster != "":
		departed = []string{cluster}
	}
	run.Prune = append(without(run.Prune, departed), departed...)
	return accept("pruning %s; see flotilla status %s", input.AbbreviateList(departed), d.Application.Name)
}
