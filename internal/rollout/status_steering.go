package rollout

import (
	"maps"
	"slices"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxProspectClusters is how many clusters a prospect names.
const maxProspectClusters = 20

// steeringStatus returns what requests would do now. It asks the code that answers them, so the two cannot disagree.
func (d *decision) steeringStatus() *v1alpha1.SteeringStatus {
	if d.steering != nil || len(d.steps) == 0 {
		return d.steering
	}
	d.steering = &v1alpha1.SteeringStatus{
		ApplicationUID:   d.Record.Parent,
		Sequence:         d.Record.Sequence,
		Paused:           d.Record.paused(),
		PausedBy:         d.Record.PausedBy,
		UnapprovedPrunes: d.unapprovedPrunes(),
		RollbackTargets:  d.rollbackTargets(),
		PromoteFull:      d.fullPromotionProspect(),
		Retry:            d.retryProspect(),
		Restart:          d.restartProspect(),
	}
	d.steering.Promote, d.steering.Waits = d.promotionProspect()
	return d.steering
}

func prospectOf(a answer, clusters []string) v1alpha1.Prospect {
	if a.Answer == v1alpha1.AnswerRefused {
		return v1alpha1.Prospect{Refusal: Truncate(a.Message, maxClusterMessage)}
	}
	clusters = sortedSet(clusters)
	return v1alpha1.Prospect{Clusters: clusters[:min(len(clusters), maxProspectClusters)], ClusterCount: int32(len(clusters))}
}

func (d *decision) unapprovedPrunes() []string {
	var sets []string
	for cluster, w := range d.pruneWaits {
		if w.reason == v1alpha1.ReasonAwaitingApproval {
			sets = append(sets, d.pruneGates(d.Clusters[cluster])...)
		}
	}
	return sortedSet(sets)
}

// rollbackTargets returns the kept revisions that do not run, newest first. Those that a rollback has abandoned come last.
func (d *decision) rollbackTargets() []string {
	var good, abandoned []string
	for _, kept := range slices.Backward(d.Record.Kept) {
		switch name := kept.Name(); {
		case kept.ID == d.Latest.ID || kept.ID == d.desiredRevision().ID:
		case d.Record.FindKept(name).ID != kept.ID: // A request with this name would get a later revision.
		case kept.Abandoned:
			abandoned = append(abandoned, name)
		default:
			good = append(good, name)
		}
	}
	return append(good, abandoned...)
}

func (d *decision) promotionProspect() (v1alpha1.Prospect, *v1alpha1.WaitTimes) {
	if refusal := d.checkPromotion(false); refusal.Answer != "" {
		return prospectOf(refusal, nil), nil
	}
	var clusters []string
	var times v1alpha1.WaitTimes
	for _, s := range d.steps {
		for cluster, turn := range d.Record.Run.Steps[s.Name].Turns {
			if !s.isWaiting(turn) {
				continue
			}
			start := waitStart(turn)
			if len(clusters) == 0 || start.Before(&times.FirstStartedAt) {
				times.FirstStartedAt = start
			}
			if start.After(times.LastStartedAt.Time) {
				times.LastStartedAt = start
			}
			clusters = append(clusters, cluster)
		}
	}
	return prospectOf(answer{}, clusters), &times
}

func (d *decision) fullPromotionProspect() v1alpha1.Prospect {
	refusal := d.checkPromotion(true)
	if refusal.Answer == "" && d.Record.Run.Promoted {
		refusal = refuse("revision %s already skips its traffic steps and soaks", d.Latest.Name)
	}
	return prospectOf(refusal, nil)
}

func (d *decision) retryProspect() v1alpha1.Prospect {
	a := d.trial().answer(Request{RolloutRequestSpec: v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRetry, Revision: d.Latest.Name}})
	if a.Answer == "" {
		return v1alpha1.Prospect{Refusal: "KubeVela has not ended the failed step yet", Deferred: !d.rollbackInProgress()}
	}
	var failed []string
	switch run := d.Record.Run; {
	case run.Restart.failed():
		for _, step := range run.Restart.Steps {
			if step.Halt != "" {
				failed = append(failed, step.Failed()...)
			}
		}
	case !d.Record.hasRollback():
		for _, s := range d.steps {
			failed = slices.AppendSeq(append(failed, run.Steps[s.Name].Failed()...), maps.Keys(run.Refused[s.Name]))
		}
	}
	return prospectOf(a, failed)
}

func (d *decision) restartProspect() v1alpha1.Prospect {
	clusters, components, refusal := d.checkRestart(Request{})
	prospect := prospectOf(refusal, clusters)
	prospect.Components = components
	return prospect
}

// trial returns a decision that can answer a request without changing d. It is as the next decision will begin.
func (d *decision) trial() *decision {
	trial := &decision{Input: d.Input}
	trial.Record = d.Record.clone()
	for _, s := range d.steps {
		trial.steps = append(trial.steps, &stepRollout{decision: trial, Step: s.Step, revision: s.revision})
	}
	return trial
}
