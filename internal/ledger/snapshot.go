package ledger

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/oam-dev/kubevela/apis/core.oam.dev/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// maxKept allows one rollback after a revision has completed.
	maxKept = 2
	// maxPacked leaves room in a Secret for the turns of thousands of clusters.
	maxPacked = 300 << 10
)

// A Snapshot is a revision that completed. KubeVela may have collected its own copy.
type Snapshot struct {
	// ID has more than the revision's name, because KubeVela uses a name again.
	ID string `json:"id"`
	// Steps names the clusterset-deploy steps that ran.
	Steps          []string `json:"steps,omitempty"`
	ServiceAccount string   `json:"serviceAccount,omitempty"`
	// Packed is the ApplicationRevision, with its definitions.
	Packed []byte `json:"packed"`
}

// Pack returns a revision in the form that a Snapshot holds.
func Pack(revision *v1beta1.ApplicationRevision) ([]byte, error) {
	data, err := json.Marshal(&v1beta1.ApplicationRevision{
		ObjectMeta: metav1.ObjectMeta{Name: revision.Name, Namespace: revision.Namespace, Labels: revision.Labels, Annotations: revision.Annotations},
		Spec:       revision.Spec,
	})
	return compress(data), err
}

// Unpack returns the revision.
func (s *Snapshot) Unpack() (*v1beta1.ApplicationRevision, error) {
	revision := &v1beta1.ApplicationRevision{}
	data, err := decompress(s.Packed)
	if err == nil {
		err = json.Unmarshal(data, revision)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the kept revision %s: %w", s.ID, err)
	}
	return revision, nil
}

// Complete ends the run well, and makes its revision the one to go back to.
func (l *Ledger) Complete(s Snapshot) {
	l.Run.Completed, l.Run.Baseline = true, nil
	l.Run.Touched, l.Touched = l.Touched, map[string][]string{}
	if len(s.Packed) > maxPacked {
		l.Kept = nil // They are no longer the last that completed.
		return
	}
	l.Kept = append(slices.DeleteFunc(l.Kept, func(kept Snapshot) bool { return kept.ID == s.ID }), s)
	l.Kept = last(l.Kept, maxKept)
}

// Reopen undoes Complete.
func (l *Ledger) Reopen() {
	l.Kept = l.earlier(l.Run.Revision)
	maps.Copy(l.Touched, l.Run.Touched)
	l.Run.Completed, l.Run.Touched = false, nil
}

// Baseline returns the revision that a rollback of the latest would go to, or nil.
func (l *Ledger) Baseline(latest string) *Snapshot {
	if earlier := l.earlier(latest); len(earlier) > 0 {
		return &earlier[len(earlier)-1]
	}
	return nil
}

// Completed returns the snapshot of the run's own revision, if it has completed and was kept.
func (l *Ledger) Completed() *Snapshot {
	if !l.Run.Completed || len(l.Kept) == 0 {
		return nil
	}
	return &l.Kept[len(l.Kept)-1]
}

func (l *Ledger) earlier(latest string) []Snapshot {
	if l.HasCompleted(latest) && len(l.Kept) > 0 {
		return l.Kept[:len(l.Kept)-1]
	}
	return l.Kept
}

// HasCompleted reports whether the run is of a revision, and has completed.
func (l *Ledger) HasCompleted(revision string) bool {
	return l.Run.Revision == revision && l.Run.Completed
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
