package hub

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// expectRestored expects a cluster's settings to be the object that they were, with the content that they had.
func (f *fleetFixture) expectRestored(cluster string, before *corev1.ConfigMap) {
	f.Helper()
	type content struct {
		UID          types.UID
		Data, Labels map[string]string
	}
	contentOf := func(c *corev1.ConfigMap) content {
		labels := maps.Clone(c.Labels)
		maps.DeleteFunc(labels, func(key, _ string) bool { return strings.Contains(key, "oam.dev/") })
		return content{c.UID, c.Data, labels}
	}
	if diff := cmp.Diff(contentOf(before), contentOf(f.settings(cluster))); diff != "" {
		f.Errorf("the ConfigMap on %s differs (-before +now):\n%s", cluster, diff)
	}
}

func TestAFailedRevisionIsRolledBackToOneThatKubeVelaNoLongerKeeps(t *testing.T) {
	f := newFleet(t, "undone", "member1", "member2")
	f.deploy("")
	staging, prod := f.settings("member1"), f.settings("member2")
	extraAbsent := func(cluster string) error { return f.Absent(f.Cluster(cluster), f.name, "extra", &batchv1.Job{}) }

	f.edit(`{data: {greeting: "hello from`, `{metadata: {labels: {tier: gold}}, data: {added: more, greeting: "goodbye from`)
	f.edit("  policies:\n", "    - "+component("extra", job("extra", waits))+"\n  policies:\n")
	// The approval delays the failure until the good revision has been deleted.
	f.release("rolloutStrategy: {type: ProgressivePerGroup, approveBefore: [NAME-prod], onFailure: Rollback}")
	watcher := f.watch()
	f.endJob("member1", "extra", batchv1.JobComplete)
	f.complete("member1")
	f.Do("kubectl", "delete", "applicationrevision", f.revision(1))
	f.runAction(v1alpha1.ActionApprove, "--set=undone-prod")
	f.ClusterStatus(f.rollout, "member2", v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, "Job undone/extra: it has not completed yet")
	f.expectGreeting("member2", "goodbye from member2")
	watcher.expectRunning()
	f.endJob("member2", "extra", batchv1.JobFailed)

	status := f.RolloutStatus(f.rollout, v1alpha1.ReasonRolledBack, "member2", f.revision(1))
	f.expectTrue(status, v1alpha1.ConditionStalled, v1alpha1.ConditionRolledBack)
	f.expectRestored("member1", staging)
	f.expectRestored("member2", prod)
	f.expectRevision(f.ClusterStatus(f.rollout, "member1", v1alpha1.ClusterComplete, v1alpha1.ReasonRolledBack), 1)
	f.expectRevision(f.ClusterStatus(f.rollout, "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonRolledBack), 1)
	f.Eventually(func() error { return extraAbsent("member1") })
	f.Eventually(func() error { return extraAbsent("member2") })
	f.Must(f.Absent(f.User.Hub, user.Namespace, f.revision(1), &v1beta1.ApplicationRevision{}))
	f.Must(f.User.AwaitFailure(t.Context(), f.name, limit))
	f.AwaitStatusContains(f.name, f.revision(1))
	watcher.expectExit(1, "member2")
	f.Must(suite.Contains(f.outcome(2, v1alpha1.OutcomeRolledBack).Message, "member2"))

	// Neither the end of the failed Job nor a new cluster brings the bad revision back.
	f.defineSet("prod", "member2", "member3")
	f.Eventually(func() error { return f.hasVersion("member3", 1) })
	f.expectGreeting("member3", "hello from member3")
	f.expectRepairedTo(1, "member1")
	f.Must(extraAbsent("member3"))
	over := false
	for _, frame := range f.replay() {
		over = over || meta.IsStatusConditionTrue(frame.Status.Conditions, v1alpha1.ConditionRolledBack)
		if over && slices.ContainsFunc(frame.Status.AllClusters(), func(c v1alpha1.ClusterStatus) bool { return c.Revision == f.revision(2) }) {
			t.Fatalf("the bad revision was tried again\n%s", suite.DescribeRollout(frame.ClusterSetRollout))
		}
	}

	f.edit("    - "+component("extra", job("extra", waits))+"\n", "")
	f.deploy("")
	f.expectVersion(3, "member1", "member2", "member3")
	f.expectTrue(f.RolloutStatus(f.rollout, v1alpha1.ReasonHealthy), v1alpha1.ConditionReady)
}

// halted waits until a rollout has stalled without rolling back, with a message that contains every fragment.
func (f fixture) halted(fragments ...string) {
	f.Helper()
	r := f.Rollout(f.name+"-ship", func(r *v1alpha1.ClusterSetRollout) error {
		if !meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionStalled) {
			return errors.New("the rollout has not stalled")
		}
		return suite.Contains(meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionStalled).Message, fragments...)
	})
	if meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionRolledBack) {
		f.Errorf("the rollout reports a rollback\n%s", suite.DescribeRollout(r))
	}
	f.Fails(f.name, fragments...)
}

func TestWithNoEarlierRevisionARollbackHalts(t *testing.T) {
	f := parallel(t, "first-try")
	f.ExplainFailure(f.name)
	f.Up(f.Edit(f.fill(webApplication), "{policies:", "{rolloutStrategy: {onFailure: Rollback, progressDeadline: 5s}, policies:"))
	f.halted("member1", "no earlier revision")
	f.Eventually(func() error {
		_, err := f.User.Run(t.Context(), "kubectl", "--context=member1", "--namespace="+f.name, "get", "deployment", "web")
		return err
	})
}

func TestARollbackNeedsNoDefinitionOnTheHub(t *testing.T) {
	f := newFleet(t, "undefined", "member1", "member1")
	f.deploy("")
	before := f.settings("member1")

	f.defineType("undefined-successor")
	f.edit("type: NAME-settings", "type: NAME-successor")
	f.makeUnhealthy("member1", 2)
	f.release("")
	f.stuck("member1")
	f.Do("kubectl", "delete", "componentdefinition", "undefined-settings", "--namespace=vela-system")
	f.runAction(v1alpha1.ActionRollback)
	f.RolloutStatus(f.rollout, v1alpha1.ReasonRolledBack, f.revision(1))
	f.expectRestored("member1", before)

	// Nor does the health policy of the revision that is back.
	f.makeUnhealthy("member1", 1)
	f.Rollout(f.rollout, func(r *v1alpha1.ClusterSetRollout) error {
		return suite.Contains(suite.Entry(r.Status, "member1").Message, "version 1 is sick")
	})
}

func TestARollbackSurvivesAChangeOfDefinition(t *testing.T) {
	f := newFleet(t, "redefined", "member1", "member1")
	withOutput := func(name string) string {
		return fmt.Sprintf(`outputs: %[1]s: {apiVersion: "v1", kind: "Secret", metadata: name: "%[1]s", type: "Opaque"}`, name)
	}
	secretAbsent := func(name string) error { return f.Absent(f.Cluster("member1"), f.name, name, &corev1.Secret{}) }
	f.defineType("redefined-settings", withOutput("old"))
	f.deploy("")
	before := f.settings("member1")

	f.defineType("redefined-settings", withOutput("new"), `output: data: added: "more"`)
	f.deploy("")
	f.Eventually(func() error { return secretAbsent("old") })
	if secretAbsent("new") == nil {
		t.Fatal("version 2 was not rendered with the changed definition")
	}

	f.runAction(v1alpha1.ActionRollback)
	f.RolloutStatus(f.rollout, v1alpha1.ReasonRolledBack)
	f.expectRestored("member1", before)
	f.Do("kubectl", "--context=member1", "--namespace="+f.name, "get", "secret", "old")
	f.Eventually(func() error { return secretAbsent("new") })
}

func TestARollbackByHandIsRecordedAndCanBeUndone(t *testing.T) {
	f := newFleet(t, "by-hand", "member1", "member2")
	f.deploy("")
	staging, prod := f.settings("member1"), f.settings("member2")
	f.edit("hello from", "goodbye from")
	f.deploy("")

	f.runAction(v1alpha1.ActionRollback)
	f.expectTrue(f.RolloutStatus(f.rollout, v1alpha1.ReasonRolledBack, f.revision(1)), v1alpha1.ConditionStalled, v1alpha1.ConditionRolledBack)
	f.expectRestored("member1", staging)
	f.expectRestored("member2", prod)
	if got := f.outcome(2, v1alpha1.OutcomeRolledBack).Actions; len(got) != 1 || got[0].Action != v1alpha1.ActionRollback || got[0].User != "admin" {
		t.Errorf("want one rollback by admin, got %+v", got)
	}
	f.Must(suite.Contains(f.Do("flotilla", "history", f.name), f.revision(1), f.revision(2), "admin"))

	f.runAction(v1alpha1.ActionRetry)
	f.expectTrue(f.RolloutStatus(f.rollout, v1alpha1.ReasonHealthy), v1alpha1.ConditionReady)
	f.expectVersion(2, "member1", "member2")
	f.expectGreeting("member2", "goodbye from member2")
	f.Succeeds(f.name)

	// A rollout that is in progress goes back to the last revision that completed, and changes no cluster that was
	// waiting.
	prod = f.settings("member2")
	f.makeUnhealthy("member1", 3)
	f.release("rolloutStrategy: {type: Progressive}")
	f.stuck("member1")
	f.runAction(v1alpha1.ActionRollback)
	f.RolloutStatus(f.rollout, v1alpha1.ReasonRolledBack, f.revision(2))
	f.expectVersion(2, "member1")
	f.expectUnwritten("member2", prod)
	f.Must(f.User.AwaitFailure(t.Context(), f.name, limit))
}
