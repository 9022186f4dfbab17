package hub

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// event waits until the rollout has an Event of the given type and reason, that contains every fragment.
func (f *fleetFixture) event(eventType, reason string, fragments ...string) {
	f.Helper()
	f.Eventually(func() error {
		var events corev1.EventList
		about := client.MatchingFields{"involvedObject.kind": "ClusterSetRollout", "involvedObject.name": f.rollout}
		if err := f.User.Hub.List(f.Context(), &events, client.InNamespace(user.Namespace), about); err != nil {
			return err
		}
		var others []string
		for _, e := range events.Items {
			if e.Type == eventType && e.Reason == reason && suite.Contains(e.Message, fragments...) == nil {
				return nil
			}
			others = append(others, e.Type+" "+e.Reason+": "+e.Message)
		}
		return fmt.Errorf("no %s Event %s says %q:\n%s", eventType, reason, fragments, strings.Join(others, "\n"))
	})
}

func TestHealthIsFollowedAcrossNamespaces(t *testing.T) {
	f := newFleet(t, "scattered", "member1", "member1")
	f.defineType("scattered-settings", `outputs: aside: {apiVersion: "v1", kind: "Secret", metadata: name: "aside"}`)
	f.edit("  workflow:\n", "              - {resourceIdentifier: {kind: Secret}, override: {metadataOverride: {namespace: NAME-aside}}}\n  workflow:\n")
	f.deploy("")
	f.Do("kubectl", "--context=member1", "--namespace=scattered-aside", "get", "secret", "aside")

	f.makeUnhealthy("member1", 1)
	f.ClusterStatus(f.rollout, "member1", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "version 1 is sick")
	f.makeHealthy("member1", 1)
	f.complete("member1")
}

func TestStatusIsNotRewrittenUntilAWorkloadBreaks(t *testing.T) {
	f := newFleet(t, "reported", "member1", "member2")
	f.deploy("")
	f.release("rolloutStrategy: {onFailure: Rollback}")
	f.Do("kubectl", "wait", "--for=condition=Ready", "--timeout="+limit.String(), "clustersetrollout/"+f.rollout)
	f.expectVersion(2, "member1", "member2")
	f.Running(f.name)
	f.outcome(2, v1alpha1.OutcomeCompleted)
	table := strings.Join(strings.Fields(f.Do("kubectl", "get", "clustersetrollout", f.rollout)), " ")
	f.Must(suite.Contains(table, "NAME REVISION READY REASON CLUSTERS COMPLETE FAILED AGE reported-ship reported-v2 True Healthy 2 2 0 "))
	f.event(corev1.EventTypeNormal, v1alpha1.ReasonProgressing)
	f.event(corev1.EventTypeNormal, v1alpha1.ReasonHealthy)

	// Two repairs span a whole interval, in which objects are checked and clusters are probed.
	resting := len(f.replay()) - 1
	f.expectRepairedTo(2, "member1")
	f.expectRepairedTo(2, "member1")
	frames := f.replay()[resting:]
	for _, frame := range frames {
		if diff := cmp.Diff(frames[0].Status, frame.Status, cmpopts.IgnoreFields(frame.Status, "Drift")); diff != "" {
			t.Fatalf("the status was rewritten although only drift was repaired (-before +after):\n%s", diff)
		}
	}
	if writes := len(frames) - 1; writes > 2 {
		t.Errorf("the status was written %d times, want at most once for each of the two repairs", writes)
	}

	f.makeUnhealthy("member2", 2)
	broken := f.ClusterStatus(f.rollout, "member2", v1alpha1.ClusterFailed, v1alpha1.ReasonUnhealthy, "version 2 is sick")
	if state := broken.Components["settings"]; state != v1alpha1.ComponentNonCompliant {
		t.Errorf("the component is %s, want nonCompliant", state)
	}
	f.event(corev1.EventTypeWarning, v1alpha1.ReasonUnhealthy, "member2")
	f.AwaitStatusContains(f.name, "Healthy: ❌", "Details: unhealthy")
	f.Must(suite.Contains(f.Do("flotilla", "status", f.name), "member2", "version 2 is sick"))

	f.makeHealthy("member2", 2)
	f.complete("member2")
	f.AwaitStatusContains(f.name, "Healthy: ✅", "Details: running")
	for _, frame := range f.replay() {
		if meta.FindStatusCondition(frame.Status.Conditions, v1alpha1.ConditionRolledBack) != nil {
			t.Fatalf("a failure after the rollout began a rollback\n%s", suite.DescribeRollout(frame.ClusterSetRollout))
		}
	}
}
