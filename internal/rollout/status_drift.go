package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
)

// maxDriftRecords is the most repairs that a status lists.
const maxDriftRecords = 20

// NewDriftRecord returns the status entry for a repair.
func NewDriftRecord(cluster string, object v1alpha1.ObjectReference, message string, at time.Time) v1alpha1.DriftRecord {
	return v1alpha1.DriftRecord{Cluster: cluster, Object: object.String(), Message: Truncate(message, maxClusterMessage), RepairedAt: apiTime(at)}
}

// MergeDrift returns the latest repair of each object in two lists, newest first. Merging a list again changes nothing.
func MergeDrift(newer, older []v1alpha1.DriftRecord) []v1alpha1.DriftRecord {
	all := slices.Concat(newer, older)
	slices.SortStableFunc(all, func(a, b v1alpha1.DriftRecord) int {
		return cmp.Or(b.RepairedAt.Compare(a.RepairedAt.Time), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Object, b.Object))
	})
	var latest []v1alpha1.DriftRecord
	for _, d := range all {
		listed := slices.ContainsFunc(latest, func(other v1alpha1.DriftRecord) bool { return other.Cluster == d.Cluster && other.Object == d.Object })
		if !listed && len(latest) < maxDriftRecords {
			latest = append(latest, d)
		}
	}
	return latest
}
