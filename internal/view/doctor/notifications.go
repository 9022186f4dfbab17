package doctor

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

var targetsRef = ref{apiVersion: v1alpha1.GroupVersion.String(), kind: v1alpha1.KindNotificationTarget}

// checkTargets reports the NotificationTargets that are not ready. They are warnings, because no rollout depends on one.
func checkTargets(f fact[[]v1alpha1.NotificationTarget]) []Finding {
	switch {
	case f.notFound() || f.err == nil && len(f.value) == 0:
		return []Finding{newFinding(OK, "the hub has no NotificationTargets")}
	case f.err != nil:
		return []Finding{readFailure(f.err, "list NotificationTargets")}
	}
	var findings []Finding
	for _, target := range f.value {
		if ready := meta.FindStatusCondition(target.Status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Status == metav1.ConditionFalse {
			findings = append(findings, newFinding(Warning, "NotificationTarget %s is not ready (%d pending): %s", target.Name, target.Status.Pending, ready.Message).
				withFix("correct that, and try it with flotilla notify test %s", target.Name))
		}
	}
	if len(findings) == 0 {
		return []Finding{newFinding(OK, "no NotificationTarget reports a failure")}
	}
	return findings
}
