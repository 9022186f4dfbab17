package suite

import (
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-oam/flotilla/api/v1alpha1"
	"github.com/flotilla-oam/flotilla/e2e/user"
)

// A Frame is one version of a rollout.
type Frame struct {
	*v1alpha1.ClusterSetRollout
	// At is when the watch reported it, which is no earlier than it was written.
	At time.Time
}

// A Recording has every version of one rollout, so that a test can show that a state never occurred, even briefly.
type Recording struct {
	rollout string
	mu      sync.Mutex
	frames  []Frame
}

// Record watches a rollout, which need not exist yet, until the test ends.
func (t Test) Record(rollout string) *Recording {
	t.Helper()
	watch, err := t.User.Hub.Watch(t.Context(), &v1alpha1.ClusterSetRolloutList{}, &client.ListOptions{
		Namespace: user.Namespace, FieldSelector: fields.OneTermEqualSelector("metadata.name", rollout),
		// With Debian's etcd, a watch from the very latest version of an idle kind times out.
		Raw: &metav1.ListOptions{ResourceVersion: "0"},
	})
	t.Must(err)
	recording := &Recording{rollout: rollout}
	go func() {
		for event := range watch.ResultChan() {
			if r, ok := event.Object.(*v1alpha1.ClusterSetRollout); ok {
				recording.mu.Lock()
				recording.frames = append(recording.frames, Frame{r, time.Now()})
				recording.mu.Unlock()
			}
		}
	}()
	return recording
}

// Replay waits until a recording has caught up, and returns in order the frames whose status is about one revision.
// There is at least one.
func (t Test) Replay(recording *Recording, revision string) []Frame {
	t.Helper()
	var frames []Frame
	current := t.Rollout(recording.rollout, func(*v1alpha1.ClusterSetRollout) error { return nil })
	t.Eventually(func() error {
		recording.mu.Lock()
		defer recording.mu.Unlock()
		frames = slices.Clone(recording.frames)
		if !slices.ContainsFunc(frames, func(f Frame) bool { return f.ResourceVersion == current.ResourceVersion }) {
			return fmt.Errorf("the watch has not reported version %s of rollout %s", current.ResourceVersion, current.Name)
		}
		return nil
	})
	frames = slices.DeleteFunc(frames, func(f Frame) bool {
		return f.Spec.Revision != revision || f.Status.ObservedGeneration != f.Generation
	})
	if len(frames) == 0 {
		t.Fatalf("no status was about revision %s\n%s", revision, DescribeRollout(current))
	}
	return frames
}
