package hub

import (
	"errors"
	"testing"

	"github.com/oam-dev/kubevela/pkg/oam"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// workflowStates each bring the next version of a shop to some state.
var workflowStates = map[string]func(*shop){
	"succeeded": (*shop).ship,
	"running":   (*shop).stallInProd,
	"unapproved": func(s *shop) {
		s.steps.put(step("prod", needsApproval))
		s.submit()
		s.waiting("member2", v1alpha1.ReasonAwaitingApproval, 1)
	},
	"paused": func(s *shop) {
		s.runAction(v1alpha1.ActionPause)
		s.submit()
		s.entry("staging", "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonPaused)
	},
	"suspended": func(s *shop) {
		s.steps = append(parts{"{name: hold, type: suspend}"}, s.steps...)
		s.submit()
		s.AwaitStatusContains(s.name, "workflowSuspending")
	},
	"terminated": func(s *shop) {
		s.stallInProd()
		s.Do("vela", "workflow", "terminate", s.name)
		s.Must(s.User.AwaitFailure(s.Context(), s.name, limit))
	},
	"failed": func(s *shop) {
		s.migrate(fails)
		s.submit()
		s.Must(s.User.AwaitFailure(s.Context(), s.name, limit))
	},
	"rolled-back": func(s *shop) {
		s.migrate(fails.on("member2"))
		s.bothSteps(rollsBack)
		s.submit()
		s.rolledBack()
	},
	"without-rollouts": func(s *shop) {
		s.stallInProd()
		s.deleteRollouts()
	},
}

func (s *shop) stallInProd() {
	s.Helper()
	s.migrate(waits.on("member2"))
	s.submit()
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Job NAME/migration-2: it has not completed yet")
}

func (s *shop) deleteRollouts() {
	s.Helper()
	for _, r := range s.rollouts() {
		s.Must(s.User.Hub.Delete(s.Context(), &r))
	}
}

func TestDeletingAnApplicationRemovesWhatItMade(t *testing.T) {
	for state, reach := range workflowStates {
		t.Run(state, func(t *testing.T) {
			s := newShop(t, "deleted-"+state, "member2")
			s.ship()
			namespaces := s.snapshot(firstTwo, "Namespace/NAME")
			s.components.put(component("data", claim("data-2")))
			reach(s)

			s.remove()
			s.Must(s.missing(firstTwo, append([]string{"PersistentVolumeClaim/data-2", "Job/migration-2"}, shopObjects...)...))
			namespaces.expectKept()
		})
	}
}

func TestDeletingARolloutChangesNoWorkload(t *testing.T) {
	s := newShop(t, "rolloutless", "member2")
	s.ship()
	before := s.snapshot(firstTwo, shopObjects...)
	deleted := s.Rollout(s.rollout, func(*v1alpha1.ClusterSetRollout) error { return nil })

	s.deleteRollouts()
	s.Rollout(s.rollout, func(r *v1alpha1.ClusterSetRollout) error {
		if r.UID == deleted.UID {
			return errors.New("the rollout has not been made again")
		}
		return nil
	})
	s.complete("member2")
	s.outcome(1, v1alpha1.OutcomeCompleted)
	before.expectUnwritten()
}

func TestOrphanedWorkloadsStayAndBelongToNobody(t *testing.T) {
	s := newShop(t, "orphaned", "member2")
	s.ship()
	before := s.snapshot(firstTwo, shopObjects...)

	s.Do("vela", "delete", s.name, "--orphan", "--yes")
	s.awaitRemoved()
	before.expectKept()
	for _, cluster := range firstTwo {
		for _, object := range shopObjects {
			s.expectField(cluster, object, ownerLabel, unset)
			s.expectField(cluster, object, "metadata.labels["+oam.LabelAppNamespace+"]", unset)
		}
	}

	s.policies.put(policy("take-over", rulesFor("ConfigMap, Deployment, PersistentVolumeClaim, Job", "")))
	s.apply()
	s.Running(s.name)
	s.expectVersion(2, firstTwo...)
	before.expectKept()
}
