package hub

import (
	"strings"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

var lastTwo = []string{"member2", "member3"}

func TestADepartedClusterKeepsItsWorkloadsUntilItIsPruned(t *testing.T) {
	s := newShop(t, "departing", "member2, member3")
	s.oneStep("")
	s.ship()
	before := s.snapshot(lastTwo, shopObjects...)

	// One leaves its set, and an edit excludes the other.
	s.defineSet("prod", "member1, member3")
	s.departed("member2")
	s.policies.put(topology("prod", "clusterSets: [NAME-staging, NAME-prod], exclude: [member3], namespace: NAME"))
	s.ship()
	for _, cluster := range lastTwo {
		s.expectRevision(s.departed(cluster, "its workloads stay until you run flotilla prune NAME --cluster "+cluster), 1)
	}
	if got, want := s.RolloutStatus(s.rollout, v1alpha1.ReasonHealthy).Summary, (v1alpha1.RolloutSummary{Total: 1, Complete: 1, Departed: 2}); got != want {
		t.Errorf("the summary is %+v, want %+v", got, want)
	}
	before.expectUnwritten()
	if answer := s.request(v1alpha1.ActionPrune, "member1"); answer.Answer != v1alpha1.AnswerRefused || suite.Contains(answer.Message, "has not departed") != nil {
		t.Errorf("want the prune of a selected cluster to be refused, got %+v", answer)
	}

	data, other := s.snapshot(only("member2"), theClaim), s.snapshot(only("member3"), shopObjects...)
	s.prune("member2")
	s.awaitGone(only("member2"), theSettings, theDeployment, theJob)
	s.departed("member2", "only retained objects are left")
	retained := s.retained("prod", "member2", theClaim)
	data.expectKept()
	s.expectRepairedTo(1, "member3")
	other.expectKept()

	command := strings.Fields(retained[0].Command)
	s.Do(command[0], command[1:]...)
	s.unlisted("member2")
	s.Eventually(func() error { return s.inventoryAbsent("member2") })
}

func TestAMistypedSelectorRemovesNothing(t *testing.T) {
	s := newShop(t, "mistyped", "member2, member3")
	s.oneStep(needsApproval)
	s.shipApproved()
	prod := s.snapshot(lastTwo, shopObjects...)

	s.runAction(v1alpha1.ActionPause)
	s.policies.put(topology("prod", "clusterSets: [NAME-staging, NAME-prod], clusterSelector: {matchLabels: {tier: glod}}, allowEmpty: true, namespace: NAME"))
	s.submit()
	s.departed("member2")
	s.departed("member3")
	s.expectRepairedTo(1, "member1")
	prod.expectUnwritten()

	s.runAction(v1alpha1.ActionResume)
	s.shipped()
	s.expectRepairedTo(1, "member1")
	prod.expectUnwritten()
}

func TestPruningTakesATurn(t *testing.T) {
	const strategy = "rolloutStrategy: {type: Progressive, maxConcurrency: 1, approveBefore: [NAME-prod]}"
	for name, properties := range map[string]string{"by-property": "prune: true, " + strategy, "by-request": strategy} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "pruned-"+name, "member2, member3")
			s.oneStep(properties)
			s.shipApproved()
			workloads, data := s.snapshot(lastTwo, shopObjects...), s.snapshot(lastTwo, theClaim)

			s.policies.put(topology("prod", "clusterSets: [NAME-staging, NAME-prod], exclude: [member2, member3], allowEmpty: true, namespace: NAME"))
			s.ship()
			if properties == strategy {
				s.prune("")
			}
			for _, cluster := range lastTwo {
				s.departed(cluster, "to be pruned", "run flotilla approve NAME --set NAME-prod --revision NAME-v")
			}
			workloads.expectUnwritten()

			s.runAction(v1alpha1.ActionPause)
			s.approve()
			s.expectRepairedTo(1, "member2")
			s.departed("member2", "to be pruned", "paused by admin")
			workloads.expectKept()

			release, next := s.holdDeletion("member2", theDeployment), s.snapshot(only("member3"), shopObjects...)
			s.runAction(v1alpha1.ActionResume)
			s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonPruning, "Deployment NAME/web", "the finalizer example.com/hold")
			s.departed("member3", "to be pruned", "waiting for its turn")
			next.expectUnwritten()

			release()
			s.awaitGone(lastTwo, theSettings, theDeployment, theJob)
			s.retained("prod", "member3", theClaim)
			data.expectKept()
		})
	}
}
