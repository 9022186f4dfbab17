package hub

import (
	"errors"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// deploymentWindow closes the members of NAME-prod to every Application. So that set must have no shared cluster.
const deploymentWindow = `{apiVersion: flotilla.oam.dev/v1alpha1, kind: DeploymentWindow, metadata: {name: NAME},
  spec: {clusterSets: [NAME-prod], description: stocktaking, %s}}`

func TestAFreezeHoldsRolloutsButNoRollbackOrRepair(t *testing.T) {
	const prod, reason = "frozen-shop", "the checkout is down"
	f := newFleet(t, "frozen", "member1", prod)
	f.joinProd(prod, f.kubeconfig("member2"))
	f.deploy("")
	f.complete(prod)
	f.deploy("")

	lastDay := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 7)
	opens := lastDay.AddDate(0, 0, 1).Format(time.RFC3339)
	f.deleteAtEnd(&v1alpha1.DeploymentWindow{ObjectMeta: metav1.ObjectMeta{Name: f.name}})
	f.Apply(f.fill(fmt.Sprintf(deploymentWindow, "deny: [{to: "+lastDay.Format(time.DateOnly)+"}]")))
	f.Must(suite.Contains(f.Do("kubectl", "get", "deploymentwindow", f.name), "frozen-prod", "stocktaking"))

	f.runAction(v1alpha1.ActionRollback)
	f.RolloutStatus(f.rollout, v1alpha1.ReasonRolledBack, f.revision(1))
	f.expectVersion(1, "member1", prod)

	f.release("rolloutStrategy: {timeout: " + deadline.String() + "}")
	f.complete("member1")
	f.ClusterStatus(f.rollout, prod, v1alpha1.ClusterInProgress, v1alpha1.ReasonOutsideWindow, "DeploymentWindow frozen", "stocktaking", opens)
	held := time.Now()
	f.Eventually(func() error {
		if time.Since(held) < deadline {
			return errors.New("the rollout has not yet waited for as long as its timeout")
		}
		return nil
	})
	f.expectRepairedTo(1, prod)
	f.expectTrue(f.RolloutStatus(f.rollout, v1alpha1.ReasonOutsideWindow, opens))

	out, err := f.User.RunOn(t.Context(), f.fill(fmt.Sprintf(rolloutRequest, "action: bypass, user: admin")), "kubectl", "create")
	f.expectExited(out, err, 1, "bypass needs a reason")
	f.runAction(v1alpha1.ActionBypass, "--reason="+reason)
	f.complete(prod)
	got := f.outcome(3, v1alpha1.OutcomeCompleted).Actions
	if len(got) != 1 || got[0].Action != v1alpha1.ActionBypass || got[0].Reason != reason || got[0].User != "admin" {
		t.Errorf("want one bypass by admin, with its reason, got %+v", got)
	}
	f.Must(suite.Contains(f.Do("flotilla", "history", f.name), reason))

	// The bypass was for one revision.
	f.release("")
	f.complete("member1")
	f.waiting(prod, v1alpha1.ReasonOutsideWindow, 3)
	f.Do("kubectl", "delete", "deploymentwindow", f.name)
	f.complete(prod)
	f.Running(f.name)
}

func TestAnInvalidWindowIsRefused(t *testing.T) {
	f := parallel(t, "misdated")
	periods := `allow: [{schedule: "0 25 * * *", duration: 8h, timeZone: Berlin}], deny: [{from: 2030-01-02, to: 2030-01-01}]`
	out, err := f.User.RunOn(t.Context(), f.fill(fmt.Sprintf(deploymentWindow, periods)), "kubectl", "create", "--dry-run=server")
	f.expectExited(out, err, 1, "spec.allow[0].schedule", "use five fields", "spec.allow[0].timeZone", "IANA", "spec.deny[0].to", "later than from")
}
