package rollout

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// sendRandomRequest sometimes requests a cluster's pause or resume, a rollback to a named revision, or a restart.
func (s *simulation) sendRandomRequest() {
	switch s.IntN(60) {
	case 0:
		s.send(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionPause, Cluster: s.pick(s.fleet())})
	case 1, 2, 3, 4, 5:
		if paused := s.record.pausedClusters(); len(paused) > 0 {
			s.send(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionResume, Cluster: s.pick(paused)})
		}
	case 6:
		s.send(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRollback, To: s.revisions[s.IntN(len(s.revisions))].Name})
	case 7, 8:
		s.send(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRestart})
	case 9:
		s.send(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRestart, Cluster: s.pick(s.fleet()), Component: s.pick(slices.Sorted(maps.Keys(s.draft.components)))})
	}
}

// takeAnswers consumes the answers to requests. A user who is told that a cluster is paused changes all of
// its objects by hand.
func (s *simulation) takeAnswers(result Result) error {
	var waiting []Request
	for _, r := range s.app.Requests {
		switch answer := result.Answers[r.UID]; {
		case answer.Answer == "":
			waiting = append(waiting, r)
		case answer.Answer != v1alpha1.AnswerAccepted:
		case r.Action == v1alpha1.ActionPause && result.decision.isPaused(r.Cluster):
			c := s.clusters[r.Cluster]
			if c.mayBeWriting && !c.inventory.Empty() {
				return fmt.Errorf("the pause of %s was answered before a pass had been made under it", r.Cluster)
			}
			c.pauseConfirmed = true
			for ref, live := range c.objects {
				live.byHand = true
				c.objects[ref] = live
				s.seen["manual fix"]++
			}
		case r.Action == v1alpha1.ActionResume && r.Cluster != "":
			s.clusters[r.Cluster].pauseConfirmed = result.decision.isPaused(r.Cluster)
		case r.To != "":
			s.seen["rollback to a named revision"]++
		}
	}
	s.app.Requests = waiting
	return nil
}

// checkHotFix expects a paused cluster to stay as it is until someone names it, or deletes the Application.
func (s *simulation) checkHotFix(cluster string, before map[v1alpha1.ObjectReference]liveObject) error {
	c := s.clusters[cluster]
	if c.pauseConfirmed && !s.app.Deleting && !maps.Equal(before, c.objects) {
		return fmt.Errorf("it is paused, and went from %v to %v", before, c.objects)
	}
	return nil
}

// checkPausedStatus checks that a cluster with a manual fix is never complete, and that a paused cluster does not fail.
func (s *simulation) checkPausedStatus(in Input, step *Step, c v1alpha1.ClusterStatus) error {
	pause, paused := s.record.PausedClusters[c.Name]
	if paused && !strings.Contains(c.Message, "paused by "+pause.By+" since") {
		return errors.New("it does not say who has paused the cluster")
	}
	before, after := in.Record.Run, s.record.Run
	if paused && before.Revision == after.Revision && len(step.Problems) == 0 && before.Steps[step.Name].Turns[c.Name].Phase != TurnFailed &&
		after.Steps[step.Name].Turns[c.Name].Phase == TurnFailed {
		return errors.New("it failed while it was paused")
	}
	if c.State != v1alpha1.ClusterComplete || !step.selects(c.Name) {
		return nil
	}
	for _, existing := range s.clusters[c.Name].inventory.Components {
		for _, o := range existing.Objects {
			if state := c.Components[existing.Name]; state != "" && state != v1alpha1.ComponentAsleep && s.clusters[c.Name].objects[o.ObjectReference].byHand {
				return fmt.Errorf("%s was changed by hand", o.ObjectReference)
			}
		}
	}
	return nil
}

// checkRestarts expects a workload to restart only when someone has asked, and then once.
func (s *simulation) checkRestarts(cluster string, before map[v1alpha1.ObjectReference]liveObject) error {
	restart := s.record.Run.Restart
	for ref, live := range s.clusters[cluster].objects {
		switch was := before[ref]; {
		case live.stamp == was.stamp:
		case restart == nil || restart.Cluster != "" && restart.Cluster != cluster:
			return fmt.Errorf("%s was restarted, though nobody asked", ref)
		case was.stamp >= restart.stampFor("", "") && len(restart.Retried) == 0:
			return fmt.Errorf("%s was restarted twice", ref)
		default:
			s.seen["restart"]++
		}
	}
	return nil
}

// checkRestartTurns checks that a restart obeys the steps, gates and limits, and completes only after every
// cluster has restarted.
func (s *simulation) checkRestartTurns(in Input, result Result) error {
	restart, earlierCompleted := result.Record.Run.Restart, true
	for _, step := range result.decision.restarts {
		running := 0
		for cluster, turn := range step.Turns {
			if inFlight(turn) && !turn.Missed {
				running++
			}
			old := in.Record.Run.Restart
			switch begins := step.Admits(cluster) && (old == nil || old.Request != restart.Request || !old.Steps[step.Name].Admits(cluster)); {
			case !begins:
			case result.Record.paused() || !earlierCompleted || step.Halt != "" && old.Steps[step.Name].Turns[cluster].Phase == "":
				return fmt.Errorf("%s restarts during a pause, after a failure, or before an earlier step has", cluster)
			case cluster == "d" && len(step.ApproveBefore) > 0 && len(restart.Approved) == 0 && !step.Completed():
				return errors.New("d restarts without approval")
			}
		}
		if limit := step.schedule.Limit; limit > 0 && running > limit && !step.Completed() {
			return fmt.Errorf("%d clusters restart at once", running)
		}
		earlierCompleted = earlierCompleted && step.Completed()
		if err := s.checkRestarted(step); restart.Outcome == v1alpha1.OutcomeCompleted && err != nil {
			return err
		}
	}
	return nil
}

func (s *simulation) checkRestarted(step *stepRestart) error {
	for cluster, components := range step.workloads {
		for _, c := range components {
			for _, o := range c.Objects {
				if live := s.clusters[cluster].objects[o.ObjectReference]; IsRestartable(o.ObjectReference) && live.stamp < step.Record.Run.Restart.stampFor("", "") {
					return fmt.Errorf("the restart has completed without %s on %s", o.ObjectReference, cluster)
				}
			}
		}
	}
	return nil
}

func TestARollbackGoesOverSeveralRevisionsAndForwardAgain(t *testing.T) {
	s := newScenario(t)
	s.deploy("web", "web")
	s.deploy("queue", "queue", "claim-queue")
	s.ship()
	s.deploy("search", "search")
	s.ship()
	// Revisions that never complete must not push the completed ones out of the record.
	for range 2 * maxShownRevisions {
		s.draft.steps[0].invalid = true
		s.publish()
		s.await("the revision", func() bool { return s.record.Run.Revision == s.latest().ID })
	}
	s.deploy("extra", "extra")
	s.ship()
	latest := s.latest().Name

	if a := s.rollBackTo("app-v20"); a.Answer != v1alpha1.AnswerRefused || !strings.Contains(a.Message, "app-v1, app-v2, app-v3, "+latest) {
		t.Errorf("want a revision that failed to be refused with the list, got %+v", a)
	}
	forecast := DryRun(s.input(), Request{"dry", v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRollback, Revision: latest, To: "app-v1", DryRun: true}})
	if got := namesOf(forecast.Changes["b"].After); !slices.Equal(got, []string{"web", "db"}) || !strings.Contains(fmt.Sprint(forecast.Notes), "claim-queue") {
		t.Errorf("want the forecast to have the components of app-v1, and to note the claim that stays, got %v and %v", got, forecast.Notes)
	}

	s.rollBackTo("app-v1")
	s.awaitObjects(v1alpha1.ReasonRolledBack, "web", "settings", "db", "claim", "claim-queue")
	if unfinished := s.record.unfinishedRevisions(); !slices.Contains(unfinished, "app-v2") || slices.Contains(unfinished, "app-v1") {
		t.Errorf("want what app-v2 adopted to be released, and not what app-v1 did, got %v", unfinished)
	}
	s.rollBackTo("app-v2")
	s.awaitObjects(v1alpha1.ReasonRolledBack, "web", "db", "claim", "queue", "claim-queue")
	if status := s.statuses["ship"]; status.RolledBackTo != "app-v2" || !status.History[0].Kept || len(status.History) != maxShownRevisions+3 {
		t.Errorf("want the status to report app-v2, the last revisions and the kept ones, got %+v", status)
	}

	s.rollBackTo(latest)
	s.awaitObjects(v1alpha1.ReasonHealthy, "web", "db", "claim", "queue", "claim-queue", "search", "extra")
	if got := s.record.LastGood(s.latest().ID); got.ID != "app-v2" {
		t.Errorf("the last good revision is %s, want the one that ran before", got.ID)
	}
}

func TestTheLastTenRevisionsAreKeptAndTheOneThatRanBefore(t *testing.T) {
	s := newScenario(t)
	for range maxKept {
		s.draft.versions["web"]++
		s.ship()
	}
	if a := s.rollBackTo("app-v1"); a.Answer != v1alpha1.AnswerRefused {
		t.Errorf("want the eleventh to be refused, got %+v", a)
	}
	s.rollBackTo("app-v2")
	s.awaitObjects(v1alpha1.ReasonRolledBack, "web", "settings", "db", "claim")
	s.ship()
	if a := s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionRollback}); !strings.HasSuffix(a.Message, "to app-v2") || len(s.record.Kept) != maxKept+1 {
		t.Errorf("want a rollback to app-v2, which is kept besides the last ten, got %+v and %v", a, s.record.keptNames())
	}
}

func TestARolloutWaitsForAPausedClusterAndSaysSo(t *testing.T) {
	s := newScenario(t)
	s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionPause, Cluster: "b"})
	if a := s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionResume}); !strings.Contains(a.Message, "flotilla resume app --cluster b") {
		t.Errorf("want a plain resume to leave the cluster paused, got %+v", a)
	}
	s.draft.versions["web"]++
	s.publish()
	s.awaitObjects(v1alpha1.ReasonClusterPaused, "web", "settings", "db", "claim")
	if got := s.statuses["ship"].Clusters[1]; got.Revision != "app-v1" || got.State != v1alpha1.ClusterInProgress {
		t.Errorf("want b to wait at app-v1, got %+v", got)
	}
	s.answerTo(v1alpha1.RolloutRequestSpec{Action: v1alpha1.ActionResume, Cluster: "b"})
	s.awaitObjects(v1alpha1.ReasonHealthy, "web", "settings", "db", "claim")
}

func (s *simulation) send(spec v1alpha1.RolloutRequestSpec) types.UID {
	spec.Application, spec.Revision, spec.User = "app", s.latest().Name, "someone"
	uid := types.UID(s.newName("request"))
	s.app.Requests = append(s.app.Requests, Request{uid, spec})
	return uid
}
