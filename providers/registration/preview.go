package registration

import (
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// previewGrace is how long the workloads of a preview environment have to end by themselves.
const previewGrace = 2 * time.Minute

// waitsForWorkloads reports whether a registration that is being deleted still waits for its cluster's Applications. A
// preview's developer could otherwise keep it forever with a finalizer, and its workloads go with the vCluster anyway.
func waitsForWorkloads(r *v1alpha1.ClusterRegistration, now time.Time) bool {
	return r.Spec.ForProvider.Labels[v1alpha1.LabelPreview] == "" || now.Before(r.DeletionTimestamp.Add(previewGrace))
}
