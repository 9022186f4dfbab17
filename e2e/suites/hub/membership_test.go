package hub

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// request makes a request of the latest version, as the commands do, and returns the answer.
func (f *fleetFixture) request(action v1alpha1.Action, cluster string) v1alpha1.RolloutRequestStatus {
	f.Helper()
	r := &v1alpha1.RolloutRequest{
		ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, GenerateName: f.name + "-"},
		Spec:       v1alpha1.RolloutRequestSpec{Application: f.name, Revision: f.revision(f.version), Action: action, Cluster: cluster, User: "admin"},
	}
	f.Must(f.User.Hub.Create(f.Context(), r))
	f.Eventually(func() error {
		err := f.User.Hub.Get(f.Context(), client.ObjectKeyFromObject(r), r)
		if err == nil && r.Status.Answer == "" {
			return fmt.Errorf("%s has not been answered", action)
		}
		return err
	})
	return r.Status
}

// prune asks for the workloads of one departed cluster to be removed or, with no name, those of all.
func (f *fleetFixture) prune(cluster string) {
	f.Helper()
	if answer := f.request(v1alpha1.ActionPrune, cluster); answer.Answer != v1alpha1.AnswerAccepted {
		f.Fatalf("the prune was refused: %s", answer.Message)
	}
}

// unlisted waits until the rollout no longer lists a cluster, even as departed.
func (f *fleetFixture) unlisted(cluster string) {
	f.Helper()
	f.Rollout(f.rollout, func(r *v1alpha1.ClusterSetRollout) error {
		if suite.Entry(r.Status, cluster).Name != "" {
			return fmt.Errorf("%s is still listed", cluster)
		}
		return nil
	})
}

func TestClustersJoinAndAreDetachedInMidRollout(t *testing.T) {
	const strategy, visitor = "rolloutStrategy: {type: Progressive}", "roaming-visitor"
	f := newFleet(t, "roaming", "member1", "member1")
	f.deploy("")

	f.makeUnhealthy("member1", 2)
	f.release(strategy)
	f.stuck("member1")
	f.joinProd(visitor, f.kubeconfig("member2"))
	f.ClusterStatus(f.rollout, visitor, v1alpha1.ClusterInProgress, v1alpha1.ReasonPending)
	f.Must(f.settingsAbsent("member2"))
	f.makeHealthy("member1", 2)
	f.Running(f.name)
	f.complete(visitor)
	f.expectGreeting(visitor, "hello from "+visitor)
	f.expectOneAtATime(f.replay())

	// A detached cluster does not block the rollout, and keeps its objects.
	f.makeUnhealthy(visitor, 3)
	f.release(strategy)
	f.stuck(visitor)
	left := f.settings("member2")
	f.Do("vela", "cluster", "detach", visitor)
	f.Running(f.name)
	if summary := f.RolloutStatus(f.rollout, v1alpha1.ReasonHealthy).Summary; summary.Total != 1 {
		t.Errorf("want member1 alone to be counted, got %+v", summary)
	}

	f.deploy(strategy)
	f.expectRevision(f.ClusterStatus(f.rollout, visitor, v1alpha1.ClusterComplete, v1alpha1.ReasonDeparted, "no longer registered"), 3)
	f.prune(visitor)
	f.unlisted(visitor)
	f.Eventually(func() error { return f.inventoryAbsent(visitor) })
	f.expectUnwritten("member2", left)
}

func TestClustersChangeSetWithinTheWindowAndArePruned(t *testing.T) {
	f := newFleet(t, "regrouped", "member1, member2", "member3")
	f.release("prune: true, rolloutStrategy: {type: Progressive, minSuccessTime: 2s, approveBefore: [NAME-prod]}")
	f.RolloutStatus(f.rollout, v1alpha1.ReasonAwaitingApproval)
	f.runAction(v1alpha1.ActionApprove, "--set=regrouped-prod")
	f.Running(f.name)
	first, second, third := f.settings("member1"), f.settings("member2"), f.settings("member3")
	before := len(f.replay())

	f.defineSet("prod", "member1", "member2", "member3")
	for _, cluster := range []string{"member1", "member2"} {
		f.Eventually(func() error { return suite.Contains(f.settings(cluster).Data["greeting"], "hello from "+cluster) })
		f.complete(cluster)
	}
	f.expectOneAtATime(f.replay()[before:])
	f.expectUnwritten("member3", third)

	f.defineSet("prod", "member1")
	f.Eventually(func() error { return f.settingsAbsent("member3") })
	f.unlisted("member3")
	f.Eventually(func() error {
		if greeting := f.settings("member2").Data["greeting"]; greeting != "hello" {
			return fmt.Errorf("member2 has left prod, and still has the greeting %q", greeting)
		}
		return nil
	})
	f.RolloutStatus(f.rollout, v1alpha1.ReasonHealthy)
	f.expectSameObject("member1", first)
	f.expectSameObject("member2", second)
}
