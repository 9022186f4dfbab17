package hub

import (
	"strings"
	"testing"
)

func TestLeavingOneOfTwoNamespacesKeepsItsWorkloads(t *testing.T) {
	for name, steps := range map[string]parts{"steps": {step("staging", ""), step("prod", "")}, "topologies": {step("prod", "", "staging")}} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, "two-"+name, "member1, member2")
			s.policies.put(topology("prod", "clusterSets: [NAME-prod], namespace: NAME-live"))
			s.steps = steps
			s.ship()
			live, staging := s.snapshot(only("member1"), liveObjects...), s.snapshot(only("member1"), shopObjects...)

			s.defineSet("prod", "member2")
			s.expectPrinted("status NAME", "flotilla prune "+s.name+" --cluster member1")
			s.awaitNextCheck("member1", theSettings)
			live.expectKept()

			listing := s.Do("flotilla", "prune", s.name, "--yes")
			if !strings.Contains(listing, s.name+"-live/web") || strings.Contains(listing, s.name+"/web") {
				t.Errorf("want the second namespace alone to be listed, got:\n%s", listing)
			}
			s.awaitGone(only("member1"), liveObjects...)
			staging.expectKept()
		})
	}
}

func TestOneStepsPruneLeavesAnotherStepsWorkloads(t *testing.T) {
	s := newShop(t, "prune-leak", "member2, member3")
	s.policies.put(topology("staging", "clusterSets: [NAME-prod], namespace: NAME"))
	s.steps.put(step("staging", "prune: true, components: [settings]"), step("prod", "components: [web, data, setup]"))
	s.ship()
	before := s.snapshot(only("member3"), theDeployment)
	s.defineSet("prod", "member2")
	s.awaitGone(only("member3"), theSettings)
	s.awaitNextCheck("member3", theDeployment)
	before.expectKept()
}

func TestRenamingAStepPrunesNoDepartedCluster(t *testing.T) {
	s := newShop(t, "prune-rename", "member2, member3")
	s.steps.put(step("staging", "prune: true"))
	s.ship()
	before := s.snapshot(only("member3"), theDeployment)
	s.defineSet("prod", "member2")
	s.departed("member3", "its workloads stay")
	s.steps = parts{s.steps[0], "{name: production, type: clusterset-deploy, properties: {policies: [prod]}}"}
	s.ship()
	s.departed("member3", "its workloads stay")
	s.awaitNextCheck("member3", theSettings)
	before.expectKept()
}

func TestAPromotedClusterIsNotPrunedByItsOldStep(t *testing.T) {
	s := newShop(t, "promoted", "member2")
	s.defineSet("staging", "member1, member3")
	s.steps.put(step("staging", "prune: true"))
	s.ship()
	before := s.snapshot(only("member3"), theDeployment)
	s.defineSet("prod", "member2, member3")
	s.complete("member3")
	s.defineSet("staging", "member1")
	s.awaitNextCheck("member3", theSettings)

	s.defineSet("prod", "member2")
	s.departed("member3", "its workloads stay")
	s.awaitNextCheck("member3", theSettings)
	before.expectKept()
}

func TestRenamesKeepWhatAClusterHasFromAStepThatItLeft(t *testing.T) {
	s := newShop(t, "left-rename", "member1, member2")
	s.steps.put(step("staging", "components: [settings]"), step("prod", "components: [web, data, setup]"))
	s.ship()
	before := s.snapshot(only("member1"), theDeployment)
	s.defineSet("prod", "member2")
	s.departed("member1", "its workloads stay")
	s.components.drop("web")
	s.components.put(component("frontend", deployment("web", works)))
	s.steps = parts{s.steps[0], "{name: production, type: clusterset-deploy, properties: {policies: [prod], components: [frontend, data, setup]}}"}
	s.ship()
	s.departed("member1", "its workloads stay")
	s.awaitNextCheck("member1", theSettings)
	before.expectKept()
}
