package hub

import (
	"context"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// A link is a network path to one of the test's own clusters, which the test can break.
type link struct {
	fixture
	endpoint user.LateEndpoint
	// cut closes the port and every connection.
	cut context.CancelFunc
}

// joinByLink joins a member again, under another name, through a port that no other test uses.
func (f fixture) joinByLink(cluster, member string, port int) *link {
	f.Helper()
	config := f.kubeconfig(member)
	endpoint, err := user.NewLateEndpoint(config, port)
	f.Must(err)
	l := &link{fixture: f, endpoint: endpoint, cut: func() {}}
	l.restore()
	f.joinProd(cluster, config)
	return l
}

func (l *link) restore() { l.serve(l.endpoint.Open) }
func (l *link) hang()    { l.serve(l.endpoint.Hang) }

func (l *link) serve(listen func(context.Context) error) {
	l.Helper()
	l.cut()
	ctx, cut := context.WithCancel(l.Context())
	l.cut = cut
	l.Must(listen(ctx))
}

func TestDeadAndHungClustersFailAloneAndCatchUp(t *testing.T) {
	// Both are sorted before member1 by name.
	const dead, hung = "adrift-dead", "adrift-hung"
	f := newFleet(t, "adrift", "member1", "")
	toDead, toHung := f.joinByLink(dead, "member2", ownPort()), f.joinByLink(hung, "member3", ownPort())
	unreachable := func() {
		t.Helper()
		// Whatever is released meanwhile, they are shown at the revision that they have.
		f.expectRevision(f.ClusterStatus(f.rollout, dead, v1alpha1.ClusterFailed, v1alpha1.ReasonUnreachable), 1)
		f.expectRevision(f.ClusterStatus(f.rollout, hung, v1alpha1.ClusterFailed, v1alpha1.ReasonUnreachable), 1)
	}
	f.deploy("")

	toDead.cut()
	toHung.hang()
	unreachable()
	f.AwaitStatusContains(f.name, "Healthy: ❌", "Details: unhealthy", "healthy on 1 of 3 clusters")

	// Two failures exceed the limit, but the reachable cluster is not delayed.
	released := time.Now()
	f.release("rolloutStrategy: {maxFailures: 1, " + withDeadline + "}")
	f.complete("member1")
	f.expectTrue(f.RolloutStatus(f.rollout, v1alpha1.ReasonClustersFailed, dead, hung), v1alpha1.ConditionStalled)
	unreachable()
	f.expectNotBefore(released.Add(deadline), dead, v1alpha1.ClusterFailed)
	f.expectNotBefore(released.Add(deadline), hung, v1alpha1.ClusterFailed)
	f.Fails(f.name, dead, hung)

	// 50% of three is rounded up. Each cluster frees its slot when it fails.
	f.release(`rolloutStrategy: {type: Progressive, maxConcurrency: 2, maxFailures: "50%", ` + withDeadline + "}")
	status := f.RolloutStatus(f.rollout, v1alpha1.ReasonFailuresTolerated)
	f.expectTrue(status, v1alpha1.ConditionReady)
	if diff := cmp.Diff(v1alpha1.RolloutSummary{Total: 3, Complete: 1, Failed: 2}, status.Summary); diff != "" {
		t.Errorf("the summary differs (-want +got):\n%s", diff)
	}
	f.complete("member1")
	f.Succeeds(f.name)
	unreachable()
	f.expectVersion(1, "member2", "member3") // These are the same API servers, by their own names.

	toDead.restore()
	toHung.restore()
	f.complete(dead)
	f.complete(hung)
	f.RolloutStatus(f.rollout, v1alpha1.ReasonHealthy)
	f.Running(f.name)
}

func TestDeletionExplainsHowToGiveUpOnAnUnreachableCluster(t *testing.T) {
	const lost = "abandoned-lost"
	f := newFleet(t, "abandoned", "member1", "")
	toLost := f.joinByLink(lost, "member2", ownPort())
	f.deploy("")

	toLost.cut()
	f.ClusterStatus(f.rollout, lost, v1alpha1.ClusterFailed, v1alpha1.ReasonUnreachable)
	f.Do("vela", "delete", f.name, "--yes", "--wait=false")
	f.Eventually(func() error { return f.settingsAbsent("member1") })
	f.RolloutStatus(f.rollout, v1alpha1.ReasonDeleting, lost, "vela cluster detach")

	f.Do("vela", "cluster", "detach", lost)
	f.Eventually(func() error { return f.Absent(f.User.Hub, user.Namespace, f.name, &v1beta1.Application{}) })
	f.Eventually(func() error { return f.Absent(f.User.Hub, user.Namespace, f.rollout, &v1alpha1.ClusterSetRollout{}) })
	f.Eventually(func() error { return f.inventoryAbsent(lost) })
	f.expectVersion(1, "member2")
}
