package rollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func statusOf(w world) v1alpha1.ClusterSetRolloutStatus {
	w.advance()
	return decideStatus(w, w.rollout("deploy"))
}

// outline has a line with the true conditions and their reason, and then one for each cluster.
func outline(status v1alpha1.ClusterSetRolloutStatus) []string {
	var head []string
	for _, c := range status.Conditions {
		if c.Status == metav1.ConditionTrue {
			head = append(head, c.Type)
		}
	}
	lines := []string{strings.Join(append(head, meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady).Reason), " ")}
	for _, c := range status.AllClusters() {
		line := fmt.Sprintf("%s %s %s", c.Name, c.State, c.Reason)
		for _, name := range slices.Sorted(maps.Keys(c.Components)) {
			line += fmt.Sprintf(" %s=%s", name, c.Components[name])
		}
		lines = append(lines, line)
	}
	return lines
}

func refused(cluster, why string) event {
	return func(w *world) { w.refused = map[string]error{cluster: errors.New(why)} }
}

func TestDecideStatus(t *testing.T) {
	const (
		aHealthy = "a complete Healthy web=compliant"
		bHealthy = "b complete Healthy web=compliant"
		aWritten = "a inProgress Progressing web=notApplied"
		bWritten = "b inProgress Progressing web=notApplied"
	)
	begun := func(w *world) { then(edited("shop-v1", onBoth("web:1")), reached("deploy"))(w) }
	bSlow := then(begun, reconciled, applied("a"), applied("b", "web"), reconciled)
	updated := func(w *world) { then(running, edited("shop-v2", onBoth("web:2")), reached("deploy"))(w) }
	cases := map[string]struct {
		reason string
		world  world
		want   []string
	}{
		"FirstRollout": {
			reason: "Every selected cluster is listed from the start.",
			world:  story(begun),
			want:   []string{"Progressing", aWritten, bWritten},
		},
		"Complete": {
			reason: "A rollout is ready when every cluster is healthy.",
			world:  story(running),
			want:   []string{"Ready Healthy", aHealthy, bHealthy},
		},
		"AllExcluded": {
			reason: "A cluster that gets nothing is not waited for.",
			world:  story(edited("shop-v1", onlyA("")), reached("deploy")),
			want:   []string{"Ready Healthy", "a complete Healthy"},
		},
		"InvalidPlan": {
			reason: "The step fails, while the clusters go on running the old revision.",
			world:  story(running, edited("shop-v2", faulty(onBoth("web:2"), "b")), reached("deploy")),
			want:   []string{"Stalled InvalidPlan", aHealthy, bHealthy},
		},
		"UnknownStep": {
			reason: "A step that the revision lacks would otherwise wait for ever.",
			world:  story(edited("shop-v1"), reached("deploy")),
			want:   []string{"Stalled InvalidPlan"},
		},
		"StepNotReached": {
			reason: "The clusters are listed, but nothing has begun.",
			world:  story(edited("shop-v1", onlyA("web:1")), pointed("deploy", "shop-v1")),
			want:   []string{"Pending", "a inProgress Pending web=notApplied"},
		},
		"RevisionNotSeen": {
			reason: "Healthy clusters do not make ready a revision that the cache has not seen.",
			world:  story(running, pointed("deploy", "shop-v2"), reconciled),
			want:   []string{"Pending", aHealthy, bHealthy},
		},
		"AwaitingItsTurn": {
			reason: "A completed rollout follows health until its step comes round again.",
			world:  story(running, edited("shop-v2", onBoth("web:2"))),
			want:   []string{"Ready Healthy", aHealthy, bHealthy},
		},
		"SupersededUnfinished": {
			reason: "A rollout that never reached a cluster does not complete by being overtaken.",
			world:  story(down("b"), begun, reconciled, applied("a"), edited("shop-v2", onBoth("web:2"))),
			want:   []string{"Pending", aHealthy},
		},
		"SupersededByRename": {
			reason: "The new name's version must not count for the old, should the edit be undone.",
			world:  story(running, deployed("shop-v2", planned("renamed", gives{"a": "web:2", "b": "web:2"}))),
			want:   []string{"Pending", aHealthy, bHealthy},
		},
		"OrphanAdopted": {
			reason: "A new parent's first revision has the old one's name, and is checked all the same.",
			world:  story(running, parentGone, reconciled, parentCreated, edited("shop-v1", faulty(onBoth("web:2"), "b")), reached("deploy")),
			want:   []string{"Stalled InvalidPlan", aHealthy, bHealthy},
		},
		"OldHealthBeforeWrite": {
			reason: "The old version's health does not count while the child is being written.",
			world:  story(updated),
			want:   []string{"Progressing", aWritten, bWritten},
		},
		"OldHealthAfterWrite": {
			reason: "Nor does it count when KubeVela has seen the generation but not restarted the workflow.",
			world:  story(updated, reconciled, func(w *world) { w.children["a"].Status.ObservedGeneration = w.children["a"].Generation }),
			want:   []string{"Progressing", aWritten, bWritten},
		},
		"SharedChild": {
			reason: "A step answers only for its own components.",
			world: story(edited("shop-v1", onlyA("web:1"), planned("data", gives{"a": "db:1"})),
				reached("deploy"), reached("data"), reconciled, applied("a", "db")),
			want: []string{"Ready Healthy", aHealthy},
		},
		"BeforeDeadline": {
			reason: "A slow cluster has until its deadline.",
			world:  story(bSlow, after(deadline-time.Second)),
			want:   []string{"Progressing", aHealthy, "b inProgress Progressing web=nonCompliant"},
		},
		"AtDeadline": {
			reason: "Then it fails alone.",
			world:  story(bSlow, after(deadline)),
			want:   []string{"Stalled ClustersFailed", aHealthy, "b failed DeadlineExceeded web=timeout"},
		},
		"HealthyAfterDeadline": {
			reason: "A failure is not for good.",
			world:  story(bSlow, after(deadline), reconciled, applied("b")),
			want:   []string{"Ready Healthy", aHealthy, bHealthy},
		},
		"LateJoiner": {
			reason: "A late joiner's time counts from its own child.",
			world:  story(deployed("shop-v1", onlyA("web:1")), after(time.Hour), replanned(onBoth("web:1")), reconciled, after(time.Minute)),
			want:   []string{"Progressing", aHealthy, bWritten},
		},
		"LateJoinerInvalid": {
			reason: "Once started, a problem fails only its own cluster.",
			world:  story(deployed("shop-v1", onlyA("web:1")), replanned(faulty(onBoth("web:1"), "b"))),
			want:   []string{"Stalled ClustersFailed", aHealthy, "b failed InvalidPlan web=notApplied"},
		},
		"Unreachable": {
			reason: "A cluster that does not answer has until the deadline too.",
			world:  story(down("b"), begun, reconciled, applied("a")),
			want:   []string{"Progressing", aHealthy, "b inProgress Unreachable web=notApplied"},
		},
		"UnreachableAtDeadline": {
			reason: "It fails although it never had a child.",
			world:  story(down("b"), begun, reconciled, applied("a"), after(deadline)),
			want:   []string{"Stalled ClustersFailed", aHealthy, "b failed Unreachable web=timeout"},
		},
		"ChildRefused": {
			reason: "A refusal is reported on its cluster.",
			world:  story(begun, refused("b", "forbidden")),
			want:   []string{"Progressing", aWritten, "b inProgress ApplyFailed web=notApplied"},
		},
		"ChildStuckDeleting": {
			reason: "A child that will not go cannot hold the step for ever.",
			world:  story(bSlow, childDeleted("b"), after(deadline)),
			want:   []string{"Stalled ClustersFailed", aHealthy, "b failed DeadlineExceeded web=timeout"},
		},
		"BreaksAfterCompletion": {
			reason: "There is no deadline to wait out after the rollout.",
			world:  story(running, broke("b", "0/1 ready")),
			want:   []string{"Stalled ClustersFailed", aHealthy, "b failed Unhealthy web=nonCompliant"},
		},
		"DiesAfterCompletion": {
			reason: "A child stays healthy when its cluster dies, but the rollout does not.",
			world:  story(running, down("b")),
			want:   []string{"Stalled ClustersFailed", aHealthy, "b failed Unreachable web=nonCompliant"},
		},
		"ControllerRestarted": {
			reason: "Until the first probe, a cluster stands as it did.",
			world:  story(running, unprobed("b")),
			want:   []string{"Ready Healthy", aHealthy, bHealthy},
		},
		"ControllerRestartedOutdated": {
			reason: "But not if it is now to get something else.",
			world:  story(running, unprobed("b"), replanned(planned("deploy", gives{"a": "web:1", "b": "web:2"}))),
			want:   []string{"Progressing", aHealthy, "b inProgress Pending web=notApplied"},
		},
		"Departed": {
			reason: "A departed cluster is reported, and does not count.",
			world:  story(bDeparted, down("b")),
			want:   []string{"Ready Healthy", aHealthy, "b complete Departed web=compliant"},
		},
		"DepartedAndRolloutRecreated": {
			reason: "A rollout that lost its status finds its departed clusters again.",
			world:  story(bDeparted, rolloutsGone, pointed("deploy", "shop-v1")),
			want:   []string{"Ready Healthy", aHealthy, "b complete Departed web=compliant"},
		},
		"Returned": {
			reason: "Correcting the label is enough.",
			world:  story(bDeparted, replanned(onBoth("web:1"))),
			want:   []string{"Ready Healthy", aHealthy, bHealthy},
		},
		"SetEmptiedMidway": {
			reason: "A rollout does not succeed because the set that it waited for lost its members.",
			world:  story(bSlow, replanned(faulty(onlyA("web:1")))),
			want:   []string{"Stalled InvalidPlan", aHealthy, "b complete Departed web=nonCompliant"},
		},
		"Leaving": {
			reason: "A cluster that is being removed has not departed.",
			world:  story(running, replanned(onlyA("web:1")), leaves("b")),
			want:   []string{"Ready Healthy", aHealthy},
		},
		"Deleting": {
			reason: "A rollout that is going is not ready.",
			world:  story(running, parentDeleted(), rolloutDeleted("deploy"), reconciled),
			want:   []string{"Deleting", aWritten, bWritten},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := tc.world
			if diff := cmp.Diff(tc.want, outline(statusOf(w))); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
			// Each write of status brings another reconcile, so they must come to an end.
			then(reconciled, reconciled)(&w)
			settled := w.rollout("deploy").Status.DeepCopy()
			w.now = w.now.Add(time.Second / 2)
			if diff := cmp.Diff(*settled, statusOf(w)); diff != "" {
				t.Errorf("The status changed though nothing else did.\n-before, +after:\n%s", diff)
			}
		})
	}
}

func TestStatusInFull(t *testing.T) {
	w := story(edited("shop-v1", onBoth("web:1")), reached("deploy"))
	began := metav1.NewTime(w.now)
	then(reconciled, after(time.Minute), applied("a"), applied("b"), reconciled)(&w)
	completed := metav1.NewTime(w.now)
	then(after(time.Hour), replanned(onlyA("web:1")))(&w)

	const message = "1 of 1 clusters complete"
	compliant := map[string]v1alpha1.ComponentState{"web": v1alpha1.ComponentCompliant}
	want := v1alpha1.ClusterSetRolloutStatus{
		ObservedGeneration: 1, StartedAt: &began, CompletedAt: &completed,
		Conditions: []metav1.Condition{
			{Type: "Ready", Status: "True", Reason: "Healthy", Message: message, ObservedGeneration: 1, LastTransitionTime: completed},
			{Type: "Stalled", Status: "False", Reason: "Healthy", Message: message, ObservedGeneration: 1, LastTransitionTime: began},
		},
		Summary: v1alpha1.RolloutSummary{Total: 1, Complete: 1, Departed: 1},
		Waves:   []v1alpha1.WaveStatus{{Name: "all", MaxConcurrency: 1, Summary: v1alpha1.RolloutSummary{Total: 1, Complete: 1}}},
		History: []v1alpha1.RevisionRecord{{Revision: "shop-v1", Outcome: "Completed", StartedAt: began, EndedAt: &completed}},
		Clusters: []v1alpha1.ClusterStatus{
			{Name: "a", State: "complete", Reason: "Healthy", Revision: "shop-v1", Wave: "all", Components: compliant},
			{
				Name: "b", State: "complete", Reason: "Departed", Revision: "shop-v1", Components: compliant,
				Message: "no longer selected; its workloads stay until the Application changes",
			},
		},
	}
	if diff := cmp.Diff(want, statusOf(w)); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestClusterMessage(t *testing.T) {
	cases := map[string]struct {
		reason string
		world  world
		want   string
	}{
		"AtLimit": {
			reason: "A message that fits is whole.",
			world:  story(running, broke("a", strings.Repeat("x", 507))),
			want:   "web: " + strings.Repeat("x", 507),
		},
		"Clipped": {
			reason: "A long message is cut, and not inside a character.",
			world:  story(running, broke("a", "x"+strings.Repeat("é", 600))),
			want:   "web: x" + strings.Repeat("é", 251) + "...",
		},
		"Refusal": {
			reason: "The same refusal reads the same each time.",
			world:  story(edited("shop-v1", onlyA("web:1")), reached("deploy"), refused("a", "denied: no such trait (requestUID=6f1c-42)")),
			want:   "denied: no such trait",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, statusOf(tc.world).Clusters[0].Message); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestConditionMessageIsClipped(t *testing.T) {
	s := onlyA("web:1")
	s.problems = slices.Repeat(mistake, 1000)
	for _, c := range statusOf(story(edited("shop-v1", s), reached("deploy"))).Conditions {
		if len(c.Message) != maxConditionMessage || !strings.HasPrefix(c.Message, "no cluster was changed: a mistake") {
			t.Errorf("%s has a message of %d bytes: %.60s", c.Type, len(c.Message), c.Message)
		}
	}
}

func TestAFinishedRolloutWarnsOfWhatWouldStopTheNext(t *testing.T) {
	ready := meta.FindStatusCondition(statusOf(story(running, replanned(faulty(onBoth("web:1"))))).Conditions, v1alpha1.ConditionReady)
	if ready.Status != metav1.ConditionTrue || !strings.Contains(ready.Message, "the next revision will be refused: a mistake (at spec)") {
		t.Errorf("want a ready rollout that names the problem, got %+v", ready)
	}
}

func TestTheStatusOfALargeFailingFleetFitsInOneObject(t *testing.T) {
	const size, etcdLimit = 3500, 1536 << 10
	clusters, why := gives{}, map[string]error{}
	for i := range size {
		name := fmt.Sprintf("twenty-letters-%05d", i)
		clusters[name], why[name] = "web:1 db:1 queue:1 cache:1 proxy:1", errors.New(strings.Repeat("<", 2*maxClusterMessage))
	}
	w := story(edited("shop-v1", planned("deploy", clusters)), reached("deploy"))
	w.advance()
	w.refused, w.now = why, w.now.Add(deadline)
	status := statusOf(w)
	stored, err := json.Marshal(status)
	if err != nil || len(stored) > etcdLimit || len(status.Clusters) != size || status.Summary.Failed != size {
		t.Errorf("the status takes %d bytes, and lists %d clusters, of which %d have failed: %v", len(stored), len(status.Clusters), status.Summary.Failed, err)
	}
}
