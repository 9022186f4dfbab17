package rollout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/internal/controller/telemetry"
	"github.com/flotilla-oam/flotilla/internal/input"
	"github.com/flotilla-oam/flotilla/internal/rollout"
)

const maxEventMessage = 1024

// newRecorder returns an event recorder with a separate rate limit for each reason. The manager's recorder
// would use up its budget on progress events before a rollout failed.
func newRecorder(ctx context.Context, mgr ctrl.Manager) (record.EventRecorder, error) {
	core, err := corev1client.NewForConfig(mgr.GetConfig())
	if err != nil {
		return nil, err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		SpamKeyFunc: func(e *corev1.Event) string { return string(e.InvolvedObject.UID) + e.Reason }, QPS: 0.1,
	}))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: core.Events("")})
	return broadcaster.NewRecorder(mgr.GetScheme(), corev1.EventSource{Component: "flotilla"}), nil
}

// A transition is a change of reason, in the form of an Event.
type transition struct{ eventType, reason, message string }

// transitions returns the changes between two statuses: one for each group of clusters with the same new
// reason, a failed check or a new share of traffic, and then one for the rollout itself.
func transitions(before, after v1alpha1.ClusterSetRolloutStatus) []transition {
	was := map[string]v1alpha1.ClusterStatus{}
	for _, c := range before.AllClusters() {
		was[c.Name] = c
	}
	quoted, failed := map[string][]string{}, map[string]bool{}
	for _, c := range after.AllClusters() {
		if telemetry.TrafficShifted(was[c.Name], c) {
			quoted[v1alpha1.ReasonTrafficShifted] = append(quoted[v1alpha1.ReasonTrafficShifted],
				fmt.Sprintf("%s (the new revision gets %d%%)", c.Name, c.Traffic.Percent))
		}
		// A rollback begins in the decision in which a check fails, so the cluster may never show that reason.
		if c.Reason != v1alpha1.ReasonCheckFailed {
			for _, check := range telemetry.NewlyFailedChecks(was[c.Name], c) {
				quoted[v1alpha1.ReasonCheckFailed] = append(quoted[v1alpha1.ReasonCheckFailed],
					fmt.Sprintf("%s (check %s: %s; the limit is %s)", c.Name, check.Name, cmp.Or(check.Value, check.Message), check.Limit))
				failed[v1alpha1.ReasonCheckFailed] = true
			}
		}
		if c.Reason == was[c.Name].Reason && c.State == was[c.Name].State || c.Reason == v1alpha1.ReasonPending {
			continue
		}
		if c.Message != "" {
			c.Name += " (" + c.Message + ")"
		}
		quoted[c.Reason] = append(quoted[c.Reason], c.Name)
		failed[c.Reason] = failed[c.Reason] || c.State == v1alpha1.ClusterFailed || c.Reason == v1alpha1.ReasonUnreachable
	}
	var all []transition
	add := func(warning bool, reason, message string) {
		kind := corev1.EventTypeNormal
		if warning {
			kind = corev1.EventTypeWarning
		}
		all = append(all, transition{kind, reason, rollout.Truncate(message, maxEventMessage)})
	}
	for _, reason := range slices.Sorted(maps.Keys(quoted)) {
		add(failed[reason], reason, "cluster "+input.AbbreviateList(quoted[reason]))
	}
	old := meta.FindStatusCondition(before.Conditions, v1alpha1.ConditionReady)
	ready := meta.FindStatusCondition(after.Conditions, v1alpha1.ConditionReady)
	if old == nil || old.Reason != ready.Reason || old.ObservedGeneration != ready.ObservedGeneration {
		stalled := meta.IsStatusConditionTrue(after.Conditions, v1alpha1.ConditionStalled)
		add(stalled || ready.Reason == v1alpha1.ReasonRecordLost || ready.Reason == v1alpha1.ReasonRollingBack, ready.Reason, ready.Message)
	}
	return all
}
