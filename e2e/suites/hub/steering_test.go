package hub

import (
	"fmt"
	"testing"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// expectStopped lets a stuck cluster finish, and expects the next cluster to stay at the previous version.
func (f *fleetFixture) expectStopped(inFlight, next string) {
	f.Helper()
	f.makeHealthy(inFlight, f.version)
	f.complete(inFlight)
	f.expectRepairedTo(f.version-1, next)
	f.waiting(next, v1alpha1.ReasonPaused, f.version-1)
}

func TestPausingSuspendingAndTerminatingStopFurtherClusters(t *testing.T) {
	const strategy = "rolloutStrategy: {type: Progressive}"
	f := newFleet(t, "stopped", "member1", "member2, member3")
	f.deploy("")

	f.makeUnhealthy("member1", 2)
	f.makeUnhealthy("member2", 2)
	f.release(strategy)
	f.stuck("member1")
	f.runAction(v1alpha1.ActionPause)
	f.expectStopped("member1", "member2")
	f.expectTrue(f.RolloutStatus(f.rollout, v1alpha1.ReasonPaused))
	f.runAction(v1alpha1.ActionResume)

	f.stuck("member2")
	f.Do("vela", "workflow", "suspend", f.name)
	f.expectStopped("member2", "member3")
	f.Do("vela", "workflow", "resume", f.name)
	f.Running(f.name)
	f.expectVersion(2, "member1", "member2", "member3")
	f.expectOneAtATime(f.replay())

	f.makeUnhealthy("member1", 3)
	f.release(strategy)
	f.stuck("member1")
	f.Do("vela", "workflow", "terminate", f.name)
	f.expectStopped("member1", "member2")
}

const rolloutRequest = `{apiVersion: flotilla.oam.dev/v1alpha1, kind: RolloutRequest, metadata: {generateName: NAME-},
  spec: {application: NAME, revision: NAME-v2, %s}}`

func TestAnApproverCanDoNothingButApprove(t *testing.T) {
	const approver = "release-manager"
	f := newFleet(t, "approver", "member1", "member1")
	f.Do("kubectl", "create", "rolebinding", f.name, "--clusterrole=flotilla-approver", "--user="+approver)
	config := f.kubeconfig("hub")
	config.AuthInfos["user"].Impersonate = approver
	asApprover := "--kubeconfig=" + f.kubeconfigFile(config)
	request := func(spec string, args ...string) (string, error) {
		return f.User.RunOn(t.Context(), f.fill(fmt.Sprintf(rolloutRequest, spec)), "kubectl", append([]string{asApprover, "create"}, args...)...)
	}

	f.deploy("")
	f.release("rolloutStrategy: {approveBefore: [NAME-prod]}")
	f.RolloutStatus(f.rollout, v1alpha1.ReasonAwaitingApproval)
	watcher := f.watch()

	// This one is admitted, so the others are refused for how they differ from it.
	_, err := request("action: approve, set: NAME-prod, user: "+approver, "--dry-run=server")
	f.Must(err)
	out, err := request("action: approve, set: NAME-prod, user: admin")
	f.expectExited(out, err, 1, "denied")
	out, err = request("action: rollback, user: " + approver)
	f.expectExited(out, err, 1, "denied")
	out, err = request("action: restart, user: " + approver)
	f.expectExited(out, err, 1, "may not restart")
	out, err = f.User.Run(t.Context(), "flotilla", "rollback", f.name, asApprover)
	f.expectExited(out, err, 1, "rollback")
	out, err = f.User.Run(t.Context(), "kubectl", asApprover, "patch", "applications.core.oam.dev", f.name, "--type=json",
		`--patch=[{"op": "remove", "path": "/spec/workflow/steps/0/properties/rolloutStrategy"}]`)
	f.expectExited(out, err, 1, "forbidden")
	if made := f.requests(); len(made) > 0 {
		t.Fatalf("requests were made: %+v", made)
	}
	f.waiting("member1", v1alpha1.ReasonAwaitingApproval, 1)
	watcher.expectRunning()

	f.runAction(v1alpha1.ActionApprove, "--set=approver-prod", asApprover)
	watcher.expectExit(0)
	f.expectVersion(2, "member1")
	got := f.outcome(2, v1alpha1.OutcomeCompleted).Actions
	if len(got) != 1 || got[0].Action != v1alpha1.ActionApprove || got[0].Set != "approver-prod" || got[0].User != approver {
		t.Errorf("want one approval of approver-prod by %s, got %+v", approver, got)
	}
	f.Must(suite.Contains(f.Do("flotilla", "history", f.name), approver, "approver-prod"))
}
