package hub

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/suites/suite"
)

// deadline is short enough to wait for, and long enough for a healthy cluster on a busy machine.
const deadline = 20 * time.Second

var withDeadline = "progressDeadline: " + deadline.String()

// waiting waits until a cluster is waiting for its turn with the given reason, and expects it to have the given
// version.
func (f *fleetFixture) waiting(cluster, reason string, version int) {
	f.Helper()
	f.expectRevision(f.ClusterStatus(f.rollout, cluster, v1alpha1.ClusterInProgress, reason), version)
	f.expectVersion(version, cluster)
}

// stuck waits until a cluster is in its turn, and is unhealthy at the latest version.
func (f *fleetFixture) stuck(cluster string) {
	f.Helper()
	unhealthy := fmt.Sprintf("version %d is sick", f.version)
	f.expectRevision(f.ClusterStatus(f.rollout, cluster, v1alpha1.ClusterInProgress, v1alpha1.ReasonProgressing, unhealthy), f.version)
}

// complete waits until a cluster is reported as complete at the latest version, and expects it to have that version.
func (f *fleetFixture) complete(cluster string) {
	f.Helper()
	f.expectRevision(f.ClusterStatus(f.rollout, cluster, v1alpha1.ClusterComplete, v1alpha1.ReasonHealthy), f.version)
	f.expectVersion(f.version, cluster)
}

func (f *fleetFixture) expectRevision(c v1alpha1.ClusterStatus, version int) {
	f.Helper()
	if want := f.revision(version); c.Revision != want {
		f.Fatalf("want %s at revision %s, got %+v", c.Name, want, c)
	}
}

// expectTrue expects exactly the given conditions to be true.
func (f *fleetFixture) expectTrue(status v1alpha1.ClusterSetRolloutStatus, conditions ...string) {
	f.Helper()
	var got []string
	for _, c := range status.Conditions {
		if c.Status == metav1.ConditionTrue {
			got = append(got, c.Type)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(conditions)), slices.Sorted(slices.Values(got))); diff != "" {
		f.Errorf("the true conditions differ (-want +got):\n%s", diff)
	}
}

// outcome waits until the history has the given outcome for a version, and returns its record.
func (f *fleetFixture) outcome(version int, want v1alpha1.Outcome) v1alpha1.RevisionRecord {
	f.Helper()
	var found v1alpha1.RevisionRecord
	f.Rollout(f.rollout, func(r *v1alpha1.ClusterSetRollout) error {
		for _, found = range slices.Backward(r.Status.History) {
			if found.Revision == f.revision(version) && found.Outcome == want {
				return nil
			}
		}
		return fmt.Errorf("the history does not have %s as %s", f.revision(version), want)
	})
	return found
}

// begun reports whether the workflow has reached a rollout. Until then, its clusters are shown as the previous
// revision left them.
func begun(r *v1alpha1.ClusterSetRollout) bool {
	ready := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && (ready.Reason != v1alpha1.ReasonPending || r.Status.StartedAt != nil)
}

// replay returns every status since the rollout of the latest version began.
func (f *fleetFixture) replay() []suite.Frame {
	f.Helper()
	return slices.DeleteFunc(f.Replay(f.recording, f.revision(f.version)), func(frame suite.Frame) bool { return !begun(frame.ClusterSetRollout) })
}

// expectNotBefore expects a cluster to have entered a state at the latest version, but not before the given time.
func (f *fleetFixture) expectNotBefore(earliest time.Time, cluster string, state v1alpha1.ClusterState) {
	f.Helper()
	frames := f.replay()
	i := slices.IndexFunc(frames, func(frame suite.Frame) bool { return suite.Entry(frame.Status, cluster).State == state })
	if i < 0 {
		f.Fatalf("%s was never %s", cluster, state)
	}
	// The API keeps times in whole seconds.
	if early := earliest.Sub(frames[i].At); early > time.Second {
		f.Errorf("%s was %s too early, by %s\n%s", cluster, state, early, suite.DescribeRollout(frames[i].ClusterSetRollout))
	}
}

// expectOneAtATime expects at least one status to show a cluster in its turn, and no status to show two.
func (f *fleetFixture) expectOneAtATime(frames []suite.Frame) {
	f.Helper()
	seen := false
	for _, frame := range frames {
		inFlight := slices.DeleteFunc(frame.Status.AllClusters(), func(c v1alpha1.ClusterStatus) bool {
			return c.Reason != v1alpha1.ReasonProgressing && c.Reason != v1alpha1.ReasonSoaking
		})
		if len(inFlight) > 1 {
			f.Fatalf("%d clusters had their turn at once\n%s", len(inFlight), suite.DescribeRollout(frame.ClusterSetRollout))
		}
		seen = seen || len(inFlight) == 1
	}
	if !seen {
		f.Error("no status showed a cluster in its turn")
	}
}
