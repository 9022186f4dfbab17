package registration

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

func TestOnlyAPreviewStopsWaitingForItsWorkloads(t *testing.T) {
	deleted := metav1.Now()
	r := &v1alpha1.ClusterRegistration{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &deleted}}
	if !waitsForWorkloads(r, deleted.Add(24*time.Hour)) {
		t.Error("a real cluster is detached while it has workloads")
	}
	r.Spec.ForProvider.Labels = map[string]string{v1alpha1.LabelPreview: "pr-7"}
	if !waitsForWorkloads(r, deleted.Add(time.Minute)) || waitsForWorkloads(r, deleted.Add(previewGrace)) {
		t.Errorf("a preview does not wait for exactly %s", previewGrace)
	}
}
