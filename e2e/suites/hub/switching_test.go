package hub

import (
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// startWithBuiltInStep deploys to member2 with KubeVela's built-in step. It returns that step, and the equivalent Flotilla
// step.
func (s *shop) startWithBuiltInStep() (builtIn, flotilla parts) {
	s.create("member2", namespace("NAME"))
	s.policies = parts{"{name: prod, type: topology, properties: {clusters: [member2], namespace: NAME}}"}
	builtIn, flotilla = parts{"{name: prod, type: deploy, properties: {policies: [prod]}}"}, parts{step("prod", "")}
	s.steps = builtIn
	s.apply()
	s.Running(s.name)
	return builtIn, flotilla
}

func TestAComponentMovesToDeployBeforeASuspend(t *testing.T) {
	s := newShop(t, "to-stock", "member2")
	s.policies = parts{topology("prod", "clusters: [member2], namespace: NAME")}
	s.steps = parts{step("prod", "")}
	s.ship()
	before := s.snapshot(only("member2"), theDeployment)
	s.policies.put("{name: there, type: topology, properties: {clusters: [member2], namespace: NAME}}", "{name: only-web, type: override, properties: {selector: [web]}}")
	s.steps = parts{
		"{name: stock, type: deploy, properties: {policies: [there, only-web]}}", "{name: wait, type: suspend}",
		step("prod", "components: [settings, data, setup]"),
	}
	s.submit()
	const version = "spec.template.metadata.labels.version"
	s.awaitField("member2", theDeployment, version, "2")
	s.awaitNextCheck("member2", theSettings)
	s.AwaitStatusContains(s.name, "workflowSuspending") // Any sooner, there would be nothing to resume.
	s.Do("vela", "workflow", "resume", s.name)
	s.shipped()
	s.awaitNextCheck("member2", theSettings)
	s.expectField("member2", theDeployment, version, "2")
	before.expectKept()
}

func TestRevertingASwitchToFlotillaLeavesNothingToPrune(t *testing.T) {
	s := newShop(t, "revert", "member2")
	builtIn, _ := s.startWithBuiltInStep()
	before := s.snapshot(only("member2"), shopObjects...)
	s.steps = parts{step("prod", "enable: false")}
	s.submit()
	s.RolloutStatus(s.rollout, v1alpha1.ReasonDisabled)
	s.steps, s.version = builtIn, 0
	s.apply()
	s.Running(s.name)
	s.awaitRolloutsOf()
	s.Must(s.inventoryAbsent("member2"))
	before.expectKept()
}

func TestASwitchWhoseSetComesLateKeepsARenamedClaim(t *testing.T) {
	s := newShop(t, "late-set", "member2")
	_, flotilla := s.startWithBuiltInStep()
	before := s.snapshot(only("member2"), shopObjects...)
	s.components.drop("data")
	s.components.put(component("database", claim("data")))
	s.policies, s.steps = parts{topology("prod", "clusterSets: [NAME-late], namespace: NAME")}, flotilla
	s.submit()
	s.RolloutStatus(s.rollout, v1alpha1.ReasonInvalidPlan)
	s.Fails(s.name)
	s.defineSet("late", "member2")
	s.entry("prod", "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonPending)
	s.runAction(v1alpha1.ActionRetry)
	s.shipped()
	s.Eventually(s.collectedByKubeVela)
	before.expectKept()
}
