package hub

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/internal/view"
)

func TestAFailingCanaryHaltsTheRestUntilARetry(t *testing.T) {
	f := newFleet(t, "canary", "member1", "member2")
	f.deploy("")
	other := f.settings("member1")

	f.makeUnhealthy("member2", 2)
	f.release("rolloutStrategy: {canaries: [member2], maxFailures: 1, " + withDeadline + "}")
	f.ClusterStatus(f.rollout, "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonDeadlineExceeded, "version 2 is sick")
	status := f.RolloutStatus(f.rollout, v1alpha1.ReasonClustersFailed, "member2")
	f.expectTrue(status, v1alpha1.ConditionStalled)
	f.waiting("member1", v1alpha1.ReasonHalted, 1)
	f.Fails(f.name, "member2")
	f.watch().expectExit(1, "member2", "version 2 is sick")
	var report view.Status
	f.Must(json.Unmarshal([]byte(f.Do("flotilla", "status", f.name, "-o", "json")), &report))
	if report.State != view.Failed || report.Revision != f.revision(2) || len(report.Rollouts) != 1 {
		t.Errorf("want one rollout of %s that has failed, got %+v", f.revision(2), report)
	}
	for _, frame := range f.replay() {
		if s := frame.Status; len(s.CanaryClusters) != 1 || s.CanaryClusters[0].Name != "member2" || len(s.Clusters) != 1 {
			t.Fatalf("want each cluster listed once, and the canary apart\n%s", suite.DescribeRollout(frame.ClusterSetRollout))
		}
	}

	// A cluster that joins meanwhile gets the revision that completed.
	f.defineSet("prod", "member2", "member3")
	f.Eventually(func() error { return f.hasVersion("member3", 1) })
	f.expectGreeting("member3", "hello from member3")
	f.expectUnwritten("member1", other)

	// The canary recovers by itself, but the step stays halted until the retry.
	f.makeHealthy("member2", 2)
	f.ClusterStatus(f.rollout, "member2", v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy)
	f.runAction(v1alpha1.ActionRetry, "--cluster=member2")
	f.Succeeds(f.name)
	f.expectVersion(2, "member1", "member2", "member3")
	f.expectTrue(f.RolloutStatus(f.rollout, v1alpha1.ReasonHealthy), v1alpha1.ConditionReady)
	f.outcome(2, v1alpha1.OutcomeCompleted)
	f.Running(f.name)
}

func TestOnlyUnbrokenHealthOfTheNewVersionCounts(t *testing.T) {
	const soak = 12 * time.Second
	strategy := fmt.Sprintf("rolloutStrategy: {minSuccessTime: %s}", soak)
	f := newFleet(t, "soak", "member1", "member1")
	f.deploy("")

	f.makeUnhealthy("member1", 2)
	f.release(strategy)
	f.stuck("member1")
	for _, frame := range f.replay() {
		c := suite.Entry(frame.Status, "member1")
		if c.State == v1alpha1.ClusterComplete || c.Reason == v1alpha1.ReasonSoaking ||
			c.Revision == f.revision(2) && c.Components["settings"] == v1alpha1.ComponentCompliant {
			t.Fatalf("the health of version 1 counted for version 2\n%s", suite.DescribeRollout(frame.ClusterSetRollout))
		}
	}

	f.makeHealthy("member1", 2)
	f.ClusterStatus(f.rollout, "member1", v1alpha1.ClusterInProgress, v1alpha1.ReasonSoaking)
	f.makeUnhealthy("member1", 2)
	f.stuck("member1")
	healed := time.Now()
	f.makeHealthy("member1", 2)
	f.complete("member1")
	f.expectNotBefore(healed.Add(soak), "member1", v1alpha1.ClusterComplete)
	f.Running(f.name)

	released := time.Now()
	f.deploy(strategy)
	f.expectNotBefore(released.Add(soak), "member1", v1alpha1.ClusterComplete)
}

func TestANewRevisionKeepsTheWindowAndNeedsItsOwnApproval(t *testing.T) {
	const strategy = "rolloutStrategy: {type: ProgressivePerGroup, maxConcurrency: 1, approveBefore: [NAME-prod]}"
	f := newFleet(t, "overtaken", "member1, member2", "member3")
	f.deploy("")
	prod := f.settings("member3")

	f.makeUnhealthy("member2", 2)
	f.makeUnhealthy("member2", 3)
	f.release(strategy)
	f.complete("member1")
	f.stuck("member2")
	f.runAction(v1alpha1.ActionApprove, "--set=overtaken-prod")
	f.expectOneAtATime(f.replay())

	// member1 is first in the order, but member2 still has the only slot.
	f.release(strategy)
	f.stuck("member2")
	f.waiting("member1", v1alpha1.ReasonPending, 2)
	f.expectRepairedTo(2, "member1")
	f.outcome(2, v1alpha1.OutcomeSuperseded)

	f.makeHealthy("member2", 3)
	f.complete("member2")
	f.complete("member1")
	status := f.RolloutStatus(f.rollout, v1alpha1.ReasonAwaitingApproval, "overtaken-prod")
	want := []v1alpha1.WaveStatus{
		{Name: "overtaken-staging", MaxConcurrency: 1, Summary: v1alpha1.RolloutSummary{Total: 2, Complete: 2}},
		{Name: "overtaken-prod", MaxConcurrency: 1, Unapproved: []string{"overtaken-prod"}, Summary: v1alpha1.RolloutSummary{Total: 1, InProgress: 1}},
	}
	if diff := cmp.Diff(want, status.Waves); diff != "" {
		t.Errorf("the waves differ (-want +got):\n%s", diff)
	}
	f.waiting("member3", v1alpha1.ReasonAwaitingApproval, 1)
	f.expectUnwritten("member3", prod)

	f.runAction(v1alpha1.ActionApprove, "--set=overtaken-prod")
	f.Running(f.name)
	f.expectVersion(3, "member1", "member2", "member3")
	f.expectOneAtATime(f.replay())
}

func TestADisabledStepWaitsAndAnUnapprovedOneTimesOut(t *testing.T) {
	const timeout = 10 * time.Second
	f := newFleet(t, "held", "member1", "member2")
	f.deploy("")
	prod := f.settings("member2")

	f.release("enable: false")
	f.expectTrue(f.RolloutStatus(f.rollout, v1alpha1.ReasonDisabled))
	f.waiting("member1", v1alpha1.ReasonDisabled, 1)
	f.waiting("member2", v1alpha1.ReasonDisabled, 1)
	f.expectRepairedTo(1, "member1")
	f.AwaitStatusContains(f.name, "Details: runningWorkflow")

	released := time.Now()
	f.release(fmt.Sprintf("enable: true, rolloutStrategy: {approveBefore: [NAME-prod], timeout: %s}", timeout))
	f.expectTrue(f.RolloutStatus(f.rollout, v1alpha1.ReasonTimedOut), v1alpha1.ConditionStalled)
	if took := time.Since(released); took < timeout-time.Second {
		t.Errorf("the rollout timed out after %s, want %s", took, timeout)
	}
	f.Fails(f.name)
	f.Eventually(func() error { return f.hasVersion("member1", 3) })
	f.expectUnwritten("member2", prod)
}

func TestDependsOnAppliesInsideEachCluster(t *testing.T) {
	f := newFleet(t, "ordered", "member1", "member2")
	f.edit("{name: settings, type:", "{name: settings, dependsOn: [database], type:")
	f.edit("  policies:\n", `    - {name: database, type: NAME-settings, properties: {version: "VERSION"}}`+"\n  policies:\n")
	f.deploy("")
	dependent := f.settings("member2")

	f.setUnhealthy("member2", "database", 2, true)
	f.release("")
	f.complete("member1")
	f.Rollout(f.rollout, func(r *v1alpha1.ClusterSetRollout) error {
		want := map[string]v1alpha1.ComponentState{"database": v1alpha1.ComponentNonCompliant, "settings": v1alpha1.ComponentNotApplied}
		if diff := cmp.Diff(want, suite.Entry(r.Status, "member2").Components); diff != "" {
			return fmt.Errorf("the components of member2 differ (-want +got):\n%s", diff)
		}
		return nil
	})
	f.ClusterStatus(f.rollout, "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "database")
	f.expectUnwritten("member2", dependent)

	f.setUnhealthy("member2", "database", 2, false)
	f.complete("member2")
}

func TestARolloutGoesInTheOrderOfItsPlan(t *testing.T) {
	type wave struct {
		Name           string   `json:"name"`
		Clusters       []string `json:"clusters"`
		MaxConcurrency int      `json:"maxConcurrency"`
		Approval       bool     `json:"approval"`
	}
	// With no soak, a turn could end before any status had shown it.
	const strategy = "rolloutStrategy: {type: ProgressivePerGroup, canaries: [member3], minSuccessTime: 2s, approveBefore: [NAME-prod]}"
	// The order is the reverse of the names' order, and member1 is ordered by the last of its sets.
	f := newFleet(t, "planned", "member1, member2, member3", "member1")
	var plan struct {
		Waves []wave `json:"waves"`
	}
	f.Must(json.Unmarshal([]byte(f.flotilla(f.text(strategy), "plan", "-o", "json")), &plan))
	want := []wave{
		{"canaries", []string{"member3"}, 1, false},
		{"planned-staging", []string{"member2"}, 1, false},
		{"planned-prod", []string{"member1"}, 1, true},
	}
	if diff := cmp.Diff(want, plan.Waves); diff != "" {
		t.Fatalf("the plan differs (-want +got):\n%s", diff)
	}

	f.release(strategy)
	f.RolloutStatus(f.rollout, v1alpha1.ReasonAwaitingApproval)
	f.Must(f.settingsAbsent("member1"))
	f.runAction(v1alpha1.ActionApprove, "--set=planned-prod")
	f.Running(f.name)

	var order []string
	frames := f.replay()
	for _, frame := range frames {
		for _, c := range frame.Status.AllClusters() {
			if step := c.Wave + " " + c.Name; c.State == v1alpha1.ClusterComplete && !slices.Contains(order, step) {
				order = append(order, step)
			}
		}
	}
	if diff := cmp.Diff([]string{"canaries member3", "planned-staging member2", "planned-prod member1"}, order); diff != "" {
		t.Errorf("the clusters completed in another order (-want +got):\n%s", diff)
	}
	f.expectOneAtATime(frames)
}
