package registration

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestUnavailable(t *testing.T) {
	deployment := func(name string, observed int64, replicas, updated, available int32) []appsv1.Deployment {
		return []appsv1.Deployment{{
			ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 2},
			Status:     appsv1.DeploymentStatus{ObservedGeneration: observed, Replicas: replicas, UpdatedReplicas: updated, AvailableReplicas: available},
		}}
	}
	missing := []string{"webhook"}
	cases := map[string]struct {
		reason string
		found  []appsv1.Deployment
		want   []string
	}{
		"Serving":      {"One current pod is enough.", deployment("webhook", 2, 3, 3, 1), nil},
		"Absent":       {"Another Deployment is no substitute.", deployment("controller", 2, 1, 1, 1), missing},
		"Starting":     {"No pod is available.", deployment("webhook", 2, 1, 1, 0), missing},
		"ScaledToZero": {"Nothing serves.", deployment("webhook", 2, 0, 0, 0), missing},
		"StaleStatus":  {"The status is from before an upgrade.", deployment("webhook", 1, 1, 1, 1), missing},
		"OnlyOldPod":   {"The new pod may be crashing while the old one serves.", deployment("webhook", 2, 2, 1, 1), missing},
		"OldAndNewPod": {"A new pod serves beside the old.", deployment("webhook", 2, 2, 1, 2), nil},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, unavailableDeployments([]string{"webhook"}, tc.found)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
