package notify

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/ledger"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

// deleteApplication does what the rollout controller does, and then restarts the controller.
func (h *hub) deleteApplication() {
	must(h, h.tombstones.Add(h.Context(), ledger.Tombstone{
		Namespace: h.app.Namespace, Name: h.app.Name, UID: h.app.UID, Labels: h.app.Labels,
		Milestones: h.rollout.Status.Milestones, Repairs: h.rollout.Status.Drift,
	}))
	must(h, errors.Join(h.Delete(h.Context(), h.rollout), h.Delete(h.Context(), h.app)))
	h.restart()
}

func (h *hub) repair(cluster string) {
	record := rollout.NewDriftRecord(cluster, v1alpha1.ObjectReference{Kind: "Service", Name: "web"}, "Service web had been deleted", h.clock)
	h.rollout.Status.Drift = rollout.MergeDrift([]v1alpha1.DriftRecord{record}, h.rollout.Status.Drift)
	must(h, h.Update(h.Context(), h.rollout))
}

func (h *hub) expectSent(want string) {
	h.Helper()
	var got []string
	for _, m := range h.sent {
		got = append(got, fmt.Sprint(m.Subject.Revision, m.Clusters))
	}
	if fmt.Sprint(got) != want {
		h.Errorf("want the messages %s, got %s", want, got)
	}
}

func (h *hub) expectTombstones(want int) {
	h.Helper()
	var secrets corev1.SecretList
	must(h, h.List(h.Context(), &secrets, client.HasLabels{"flotilla.oam.dev/tombstone"}))
	if len(secrets.Items) != want {
		h.Errorf("want %d tombstones, got %d", want, len(secrets.Items))
	}
}

func TestTheLastEventsOfADeletedApplicationAreSentAfterARestart(t *testing.T) {
	h := newHub(t)
	h.app.Labels = map[string]string{"team": "shop"}
	must(t, h.Update(t.Context(), h.app))
	h.edit(func(t *v1alpha1.NotificationTarget) {
		t.Spec.ApplicationSelector = &metav1.LabelSelector{MatchLabels: h.app.Labels}
	})
	h.happen("v1")
	h.runFor(pollInterval)
	h.repair("first")
	h.runFor(pollInterval)
	h.repair("grouped")
	h.runFor(pollInterval)
	h.happen("v2")
	h.expectSent("[v1[] [first]]")

	h.deleteApplication()
	h.clock = h.clock.Add(10 * time.Second)
	h.runFor(2 * pollInterval)
	h.expectSent("[v1[] [first] [grouped] v2[]]")
	h.expectTombstones(0)
}

func TestASuccessorOfTheSameNameHidesNoEvent(t *testing.T) {
	h := newHub(t)
	h.happen("old")
	h.deleteApplication()
	h.app.UID, h.app.ResourceVersion, h.rollout.ResourceVersion, h.rollout.Status.Milestones = "successor", "", "", nil
	must(t, errors.Join(h.Create(t.Context(), h.app), h.Create(t.Context(), h.rollout)))
	h.happen("new")
	h.runFor(time.Minute)
	h.expectSent("[old[] new[]]")
}

func TestATombstoneWaitsOnlyUntilItsEventsAreQueued(t *testing.T) {
	invalid := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "tier", Operator: "Is"}}}
	begin := func(t *testing.T) *hub {
		h := newHub(t)
		h.edit(func(t *v1alpha1.NotificationTarget) { t.Spec.ApplicationSelector = invalid })
		h.happen("v1")
		h.deleteApplication()
		h.runFor(time.Minute)
		h.expectTombstones(1)
		return h
	}
	t.Run("ADeadReceiver", func(t *testing.T) {
		h := begin(t)
		h.alwaysAnswer(unavailable)
		h.edit(func(t *v1alpha1.NotificationTarget) { t.Spec.ApplicationSelector = nil })
		h.step()
		h.expectStatus("False DeliveryFailed pending=1")
		h.expectTombstones(0)
	})
	t.Run("ATargetThatIsNeverMended", func(t *testing.T) {
		h := begin(t)
		h.clock = h.clock.Add(keepTombstone)
		h.step()
		h.expectTombstones(0)
	})
	t.Run("NoTarget", func(t *testing.T) {
		h := begin(t)
		must(t, errors.Join(h.Delete(t.Context(), h.target()), h.sweep(t.Context())))
		h.expectTombstones(0)
	})
}
